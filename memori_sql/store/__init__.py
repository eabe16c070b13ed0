"""All database access. The layers above hold a `Connection` only to hand it back to these modules."""

from sqlalchemy import Connection

__all__ = ["Connection"]
