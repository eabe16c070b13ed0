"""One line gives a text-to-SQL application a memory, kept in plain SQLite or Postgres tables."""

from memori_sql.assistant import Answer, Assistant
from memori_sql.errors import MemoriError
from memori_sql.facade import Memori, disable, enable
from memori_sql.identity import paused, scope
from memori_sql.model import Memory
from memori_sql.provider import ProviderConfig
from memori_sql.results import Check, Edge, Explanation, Health, Influence, Policy, Recall, Schema, Upkeep, Verdict
from memori_sql.settings import Settings

__all__ = [
    "Answer",
    "Assistant",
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
    "Recall",
    "Schema",
    "Settings",
    "Upkeep",
    "Verdict",
    "disable",
    "enable",
    "paused",
    "scope",
]
