"""One line gives a text-to-SQL application a memory, kept in plain SQLite or Postgres tables."""

from memori_sql.api import Memori, disable, enable
from memori_sql.apps.assistant import Answer, Assistant
from memori_sql.apps.assistant.trials import Trial
from memori_sql.apps.tools import Tools
from memori_sql.errors import MemoriError, RuleError
from memori_sql.identity import paused, scope
from memori_sql.provider import ProviderConfig
from memori_sql.results import (
    Attempt,
    Check,
    Edge,
    Explanation,
    Health,
    Influence,
    Policy,
    QueryLog,
    Recall,
    Schema,
    Score,
    Stats,
    Suggestion,
    Upkeep,
    Verdict,
)
from memori_sql.settings import Settings
from memori_sql.types import Memory

__all__ = [
    "Answer",
    "Assistant",
    "Attempt",
    "Check",
    "Edge",
    "Explanation",
    "Health",
    "Influence",
    "Memori",
    "MemoriError",
    "Memory",
    "Policy",
    "ProviderConfig",
    "QueryLog",
    "Recall",
    "RuleError",
    "Schema",
    "Score",
    "Settings",
    "Stats",
    "Suggestion",
    "Tools",
    "Trial",
    "Upkeep",
    "Verdict",
    "disable",
    "enable",
    "paused",
    "scope",
]
