"""One line gives a text-to-SQL application a memory, kept in plain SQLite or Postgres tables."""

from memori_sql.errors import MemoriError
from memori_sql.facade import Memori, disable, enable
from memori_sql.identity import paused, scope
from memori_sql.model import Edge, Health, Memory, Recall, Upkeep
from memori_sql.provider import ProviderConfig
from memori_sql.settings import Settings

__all__ = [
    "Edge",
    "Health",
    "Memori",
    "MemoriError",
    "Memory",
    "ProviderConfig",
    "Recall",
    "Settings",
    "Upkeep",
    "disable",
    "enable",
    "paused",
    "scope",
]
