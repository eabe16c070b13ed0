"""Runs one statement that only reads. The parser and the connection each refuse anything else."""

import re
import threading
import time
from collections.abc import Collection
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, NamedTuple

import sqlglot
from sqlalchemy import Engine, event
from sqlalchemy.exc import DBAPIError
from sqlglot import exp

from memori_sql.errors import MemoriError
from memori_sql.sql import hazards, parser, sessions, sources
from memori_sql.system.threads import Pool

_WRITES = (exp.DML, exp.DDL, exp.Into, exp.Lock, exp.Command, exp.NextValueFor, exp.QueryTransform)
_LOCKS = re.compile(r"(?i)updlock|xlock|tablockx?|holdlock|serializable|repeatableread")  # SQL Server's hints
# These may work out or send every row before the first is fetched, and they have LIMIT.
_NEED_A_LIMIT = frozenset(
    "mysql postgres duckdb snowflake bigquery databricks spark redshift clickhouse trino athena starrocks".split()  # noqa: SIM905
)
_GRACE_SECONDS = 2.0


class QueryError(MemoriError):
    """The statement was refused, failed or took too long. Another statement may do better."""


class Rows(NamedTuple):
    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    truncated: bool


def refuse_unless_read_only(sql: str, dialect: str, allowed_functions: Collection[str] = ()) -> None:
    """Where the connection cannot refuse a write, a function must be known to be harmless, or be allowed by name."""
    known = parser.known_dialect(dialect)
    parsed = parser.parse(sql, known)
    if parsed is None:
        raise QueryError("it is not exactly one SQL statement that can be parsed")
    if cause := hazards.hidden_code(sql, parsed, known):
        raise QueryError(f"only a SELECT statement is allowed, and {cause}")
    if not isinstance(parsed.tree, exp.Query) or any(map(_changes_something, parsed.tree.walk())):
        raise QueryError("only a SELECT statement that changes nothing is allowed")
    for table in parsed.tree.find_all(exp.Table):
        if table.name.lower().startswith(sources.OWN_TABLES):
            raise QueryError("the memory's own tables may not be read")
        if hazards.reads_a_file(table, known):
            raise QueryError("reading a file is not allowed")
    is_restricted = sessions.can_be_read_only("postgresql" if known == "postgres" else dialect)
    for call in (it for it in hazards.calls(parsed.tree) if it.name not in allowed_functions):
        if call.acts:
            raise QueryError(f"the function {call.name} is not allowed")
        must_be_known = not is_restricted or (known == "duckdb" and call.gives_a_table)  # many of which read files
        if must_be_known and not call.is_known_to_compute(known):
            raise QueryError(f"the function {call.name} is not known to be harmless, and is not in allowed_functions")


def _changes_something(node: exp.Expr) -> bool:
    if isinstance(node, exp.WithTableHint):
        return any(_LOCKS.fullmatch(it.name) for it in node.expressions)
    if isinstance(node, exp.Column):
        return bool(node.table) and node.name.lower() == "nextval"
    return isinstance(node, _WRITES) or (isinstance(node, exp.PropertyEQ) and isinstance(node.this, exp.Parameter))


def with_row_limit(sql: str, dialect: str, most: int) -> str:
    """The query with a LIMIT of `most` rows or fewer. It stays as it is where that could change the first rows."""
    known = parser.known_dialect(dialect)
    parsed = parser.parse(sql, known) if known in _NEED_A_LIMIT else None
    if parsed is None or not isinstance(query := parsed.tree, exp.Query):
        return sql
    while isinstance(query, exp.Subquery) and not any(query.args.get(it) for it in ("limit", "offset", "order")):
        if not query.unnest().args.get("limit"):
            break
        query = query.this
    if limit := query.args.get("limit"):
        count, options = limit.args.get("count") or limit.expression, limit.args.get("limit_options")
        is_a_count = count and count.is_int and not limit.expressions and not (options and options.args.get("percent"))
        if is_a_count and "start" in count.meta and int(count.name) > most:
            return f"{sql[: count.meta['start']]}{most}{sql[count.meta['end'] + 1 :]}"
        return sql
    if any(query.args.get(it) for it in ("offset", "settings", "format", "locks")):  # LIMIT would go before these
        return sql
    end = max(it.end for it in sqlglot.tokenize(sql, dialect=parsed.dialect) if it.text != ";" or it.end > it.start)
    limited = f"{sql[: end + 1]}\nLIMIT {most}"
    again = parser.parse(limited, parsed.dialect)
    return limited if again and again.tree.args.get("limit") else sql  # ClickHouse limits a union's last part alone


def run(engine: Engine, sql: str, *, seconds: float, most_rows: int) -> Rows:
    """In a thread, so that the caller's wait ends even if neither the server nor the driver can stop the query."""
    running = _Running(engine, with_row_limit(sql, engine.dialect.name, most_rows + 1), seconds, most_rows)
    if engine.url.database in (None, "", ":memory:") and engine.dialect.name in ("sqlite", "duckdb"):
        timer = threading.Timer(seconds, running.interrupt)  # another thread would find another database
        timer.daemon = True
        timer.start()
        try:
            return running.rows()
        finally:
            timer.cancel()
    pool = Pool("assistant", 2)
    result = pool.submit(running.rows)
    try:
        if not wait([result], seconds).done:
            pool.submit(running.interrupt)  # which may hang too
    finally:
        pool.close()
    if wait([result], _GRACE_SECONDS).done:
        return result.result()
    if not running.was_sent:
        raise QueryError(f"the database gave no connection within {seconds:g} s")
    raise QueryError(f"the query took more than {seconds:g} s and could not be stopped: it may still be running")


class _Running:
    """One query, which another thread may interrupt."""

    def __init__(self, engine: Engine, sql: str, seconds: float, most_rows: int) -> None:
        self._engine, self._sql, self._seconds, self._most_rows = engine, sql, seconds, most_rows
        self._deadline = time.monotonic() + seconds
        self._handles: list[Any] = []  # the driver's connection and cursor, while the query runs
        self.was_sent = False

    def rows(self) -> Rows:
        with sources.connected(self._engine) as connection, sessions.restricted(connection, self._left()):
            handles = self._handles = [connection.connection.driver_connection]
            event.listen(connection, "before_cursor_execute", lambda _, cursor, *__: handles.append(cursor))
            try:
                if self._left() <= 0:
                    raise QueryError(f"the database gave no connection within {self._seconds:g} s")
                self.was_sent = True
                # With no_parameters, BigQuery's dialect drops the job's limit on bytes.
                streaming = {"stream_results": True, "no_parameters": connection.dialect.name != "bigquery"}
                with connection.exec_driver_sql(self._sql, execution_options=streaming) as result:
                    columns, rows = tuple(result.keys()), result.fetchmany(self._most_rows + 1)
            except DBAPIError as error:
                is_stopped = self._left() <= 0 and not error.connection_invalidated
                cause = sources.cause(error, self._engine.url)
                raise QueryError(f"the query was stopped after {self._seconds:g} s" if is_stopped else cause) from None
            finally:
                self._handles = []
                is_late = self._left() <= 0
        if is_late:  # MySQL may end a query at its limit with no error, and with a wrong value
            raise QueryError(f"the query took more than {self._seconds:g} s")
        return Rows(columns, tuple(map(tuple, rows[: self._most_rows])), len(rows) > self._most_rows)

    def interrupt(self) -> None:
        for handle in list(self._handles):
            with suppress(Exception):  # each driver has errors of its own, and the caller sees whether the query ends
                (getattr(handle, "interrupt", None) or handle.cancel)()
                return

    def _left(self) -> float:
        return self._deadline - time.monotonic()
