"""The public API. It checks arguments and calls down; the logic lives in the layers below."""

from memori_sql.api.base import Who
from memori_sql.api.instance import Memori, caller_of, disable, enable, runtime_of

__all__ = ["Memori", "Who", "caller_of", "disable", "enable", "runtime_of"]
