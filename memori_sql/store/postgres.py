"""Postgres: psycopg 3, searched with tsvector and GIN.

No lock or setting outlives a transaction, and statements are prepared only on a direct connection, so a pooler in
transaction mode can stand in between.
"""

import hashlib
import math
import selectors
import time
from collections.abc import Generator, Sequence
from typing import Any

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event
from sqlalchemy.exc import DisconnectionError

from memori_sql.errors import InvalidInputError
from memori_sql.settings import DatabaseSettings

POSTINGS = """
    SELECT memories, (
        SELECT '[' || coalesce(string_agg(coalesce(ids, '[]'), ',' ORDER BY place), '') || ']'
        FROM memori_postings(ARRAY(SELECT left(owner, 10) || unnest(CAST(:terms AS text[]))))
        WITH ORDINALITY AS found (term, ids, place)
    ) FROM memori_owners WHERE owner = ANY(:owners)"""
BEST = """
    SELECT CAST(found.id AS bigint) FROM memori_owners,
        memori_postings(ARRAY(SELECT left(owner, 10) || unnest(CAST(:terms AS text[])))),
        json_array_length(CAST(ids AS json)) AS holders, json_array_elements_text(CAST(ids AS json)) AS found (id)
    WHERE owner = ANY(:owners) GROUP BY 1 ORDER BY sum(1000000 / (holders + 10)) DESC, 1 DESC LIMIT :most"""


def make_engine(url: URL, settings: DatabaseSettings) -> Engine:
    try:
        import psycopg
    except ImportError:
        raise InvalidInputError(
            "database_connect: Postgres needs psycopg 3. Install memori_sql's `postgres` extra "
            '(pip install ".[postgres]" in its folder), or run: pip install "psycopg[binary]"'
        ) from None

    class ImpatientConnection(psycopg.Connection[Any]):
        """Gives up on a server that has gone silent, which no server-side timeout can do."""

        def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
            try:
                return super().wait(_until(time.monotonic() + settings.timeout_seconds, gen), *args, **kwargs)
            except TimeoutError:
                self.pgconn.finish()
                raise psycopg.OperationalError(f"no answer within {settings.timeout_seconds:g} s") from None

    defaults = {"connect_timeout": math.ceil(settings.timeout_seconds), "application_name": "memori_sql"}
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args={"prepare_threshold": None, "client_encoding": "utf8"}
        | {name: value for name, value in defaults.items() if name not in url.query},
        isolation_level="AUTOCOMMIT",
        pool_size=settings.pool_size,
        max_overflow=0,
        pool_timeout=settings.timeout_seconds,
        pool_use_lifo=True,
        hide_parameters=True,
        use_native_hstore=False,
    )

    @event.listens_for(engine, "do_connect")
    def connect(_dialect: object, _record: object, args: Any, parameters: Any) -> Any:
        connection = ImpatientConnection.connect(*args, autocommit=True, **parameters)
        if (encoding := connection.info.parameter_status("server_encoding")) not in ("UTF8", "SQL_ASCII", None):
            connection.close()
            raise psycopg.OperationalError(f"its encoding is {encoding}, which cannot hold all text; it must be UTF8")
        # A pooler makes up the process id that it announces.
        if connection.execute("SELECT pg_backend_pid()").fetchone() == (connection.info.backend_pid,):
            connection.prepare_threshold = 1
        return connection

    @event.listens_for(engine, "checkout")
    def check(connection: Any, *_: object) -> None:
        """An idle connection has something to read only once the server has closed it. A ping costs a round trip."""
        with selectors.DefaultSelector() as selector:
            if connection.closed or (selector.register(connection, selectors.EVENT_READ) and selector.select(0)):
                raise DisconnectionError

    return engine


def _until(deadline: float, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Relay psycopg's steps, which it resumes ten times a second, until the deadline."""
    try:
        wanted = next(steps)
        while True:
            ready = yield wanted
            if not ready and time.monotonic() > deadline:
                raise TimeoutError
            wanted = steps.send(ready)
    except StopIteration as finished:
        return finished.value


def begin(connection: Connection, locks: Sequence[str]) -> None:
    keys = {int.from_bytes(hashlib.blake2b(f"memori:{lock}".encode(), digest_size=7).digest()) for lock in locks}
    taking = "".join(f"; SELECT pg_advisory_xact_lock({key})" for key in sorted(keys))  # one order, so no deadlock
    # The level is named because what is read after the locks must include what their last holder wrote.
    connection.exec_driver_sql(f"BEGIN ISOLATION LEVEL READ COMMITTED{taking}")


def insert(table: Table) -> Any:
    from sqlalchemy.dialects import postgresql  # a tenth of a second that SQLite's users need not wait

    return postgresql.insert(table)


def scrub(connection: Connection) -> None:
    """Dead rows stay in Postgres's files until the server vacuums and reuses them."""
