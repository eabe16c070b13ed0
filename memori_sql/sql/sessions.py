"""Sets a connection up for one query: read-only and with a time limit on the server, as far as its database allows."""

import math
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from memori_sql.errors import log
from memori_sql.sql import sources

_SQLITE_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_READ_ONLY = {
    "postgresql": ("SET TRANSACTION READ ONLY",),
    "mysql": ("START TRANSACTION READ ONLY",),
    "mariadb": ("START TRANSACTION READ ONLY",),
    "oracle": ("SET TRANSACTION READ ONLY",),
    "duckdb": ("ROLLBACK", "BEGIN TRANSACTION READ ONLY"),
}


class _TimeLimit(NamedTuple):
    setting: str  # a statement, less its value
    per_second: int  # the value's unit
    showing: str | None = None  # a statement that gives the present value, unless the rollback restores it


_TIME_LIMITS = {
    "postgresql": _TimeLimit("SET LOCAL statement_timeout =", 1000),
    "mysql": _TimeLimit("SET SESSION max_execution_time =", 1000, "SELECT @@SESSION.max_execution_time AS value"),
    "mariadb": _TimeLimit("SET SESSION max_statement_time =", 1, "SELECT @@SESSION.max_statement_time AS value"),
    "snowflake": _TimeLimit(
        "ALTER SESSION SET STATEMENT_TIMEOUT_IN_SECONDS =",
        1,
        "SHOW PARAMETERS LIKE 'STATEMENT_TIMEOUT_IN_SECONDS' IN SESSION",
    ),
}


def can_be_read_only(dialect: str) -> bool:
    """`dialect` is SQLAlchemy's name."""
    return dialect == "sqlite" or dialect in _READ_ONLY


@contextmanager
def restricted(connection: Connection, seconds: float) -> Iterator[None]:
    """Whatever happens inside is rolled back, and the connection is left as it was found."""
    name, driver = connection.dialect.name, connection.connection.driver_connection
    with ExitStack() as undoing:
        undoing.callback(connection.rollback)
        if isinstance(driver, sqlite3.Connection):
            driver.set_authorizer(_authorize)
            undoing.callback(driver.set_authorizer, None)
        elif name not in _READ_ONLY:
            log.warning(
                "a %s connection cannot be made read-only from here: connect with a role that can only read", name
            )
        elif name == "postgresql":
            connection.execution_options(isolation_level="READ COMMITTED")  # in case the engine commits by itself
        for statement in _READ_ONLY.get(name, ()):
            connection.exec_driver_sql(statement)
        if limit := _TIME_LIMITS.get("mariadb" if getattr(connection.dialect, "is_mariadb", False) else name):
            _set_limit(connection, limit, seconds, undoing)
        yield


def _set_limit(connection: Connection, limit: _TimeLimit, seconds: float, undoing: ExitStack) -> None:
    value = max(1, math.ceil(seconds * limit.per_second))
    if limit.showing is None:
        connection.exec_driver_sql(f"{limit.setting} {value}")
        return
    try:
        before = float(connection.exec_driver_sql(limit.showing).mappings().one()["value"])
        if not 0 < before < value:  # a shorter limit of the server's own stays
            connection.exec_driver_sql(f"{limit.setting} {value}")
            undoing.callback(_restore, connection, f"{limit.setting} {int(before) if before.is_integer() else before}")
    except SQLAlchemyError as error:  # other databases speak MySQL's protocol, and lack its settings
        log.warning("the server takes no time limit: %s", sources.cause(error, connection.engine.url))


def _restore(connection: Connection, statement: str) -> None:
    with suppress(SQLAlchemyError):
        connection.exec_driver_sql(statement)
        return
    connection.invalidate()  # so that the application does not get it from the pool with our limit


def _authorize(action: int, name: str | None, *_: object) -> int:
    """Opening a virtual table, such as json_each or a full-text index, asks for two things that change nothing."""
    opens = (action, name) in ((sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version"))
    is_own = action == sqlite3.SQLITE_READ and (name or "").lower().startswith(sources.OWN_TABLES)
    return sqlite3.SQLITE_OK if (opens or action in _SQLITE_READS) and not is_own else sqlite3.SQLITE_DENY
