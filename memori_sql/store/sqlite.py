"""SQLite: one file in WAL mode, searched with FTS5."""

import os
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, QueuePool, Table, create_engine, event
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import OperationalError

from memori_sql.errors import InvalidInputError, StorageError
from memori_sql.settings import DatabaseSettings
from memori_sql.store.tables import VERSION_TABLE

POSTINGS = """
    SELECT memories, (
        SELECT json_group_array(json((
            SELECT json_group_array(rowid) FROM memori_search
            WHERE memori_search MATCH '"' || substr(owner, 1, 10) || term.value || '"'
        ))) FROM json_each(:terms) AS term
    ) FROM memori_owners WHERE owner IN (SELECT value FROM json_each(:owners))"""
BEST = """
    SELECT id FROM (
        SELECT memori_search.rowid AS id, count(*) OVER (PARTITION BY owner.value, term.value) AS holders
        FROM json_each(:owners) AS owner, json_each(:terms) AS term, memori_search
        WHERE memori_search MATCH '"' || substr(owner.value, 1, 10) || term.value || '"'
    ) GROUP BY 1 ORDER BY sum(1000000 / (holders + 10)) DESC, 1 DESC LIMIT :most"""


def in_memory(url: URL) -> bool:
    return url.get_backend_name() == "sqlite" and url.database in (None, "", ":memory:")


def make_engine(url: URL, settings: DatabaseSettings) -> Engine:
    if url.host or url.username or url.port:
        raise InvalidInputError("database_connect: a SQLite URL has three slashes, as in sqlite:///memori.db")
    if sqlite3.sqlite_version_info < (3, 35):
        raise StorageError(f"memori_sql needs SQLite 3.35 or newer; this Python has {sqlite3.sqlite_version}")
    if not in_memory(url) and "uri" not in url.query:
        url = url.set(database=str(_private_file(url.database or "")))
    engine = create_engine(
        url.set(drivername="sqlite"),
        connect_args={"timeout": settings.timeout_seconds, "check_same_thread": False},
        isolation_level="AUTOCOMMIT",
        poolclass=QueuePool,
        pool_size=1 if in_memory(url) else settings.pool_size,  # each connection would have a database of its own
        max_overflow=0,
        pool_timeout=settings.timeout_seconds,
        pool_use_lifo=True,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: Any) -> None:
        record.info["timeout"] = settings.timeout_seconds
        _insist(connection, "PRAGMA journal_mode = WAL", settings.timeout_seconds)
        connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")

    return engine


def has_tables(path: Path) -> bool:
    """Whether a file holds this library's tables. Unlike opening it, this changes nothing."""
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as connection:
            return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [VERSION_TABLE]).fetchall())
    except sqlite3.Error as error:
        raise StorageError(f"database {str(path)!r}: {error}") from None


def _private_file(name: str) -> Path:
    """Create the file for its owner alone. SQLite gives the WAL the same permissions."""
    try:
        path = Path(name).expanduser().absolute()
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileNotFoundError:
        raise InvalidInputError(f"database_connect: the folder {Path(name).parent} does not exist") from None
    except (OSError, ValueError) as error:
        raise StorageError(f"cannot create the database {name!r}: {error}") from None
    return path


def _insist(connection: sqlite3.Connection, statement: str, timeout: float) -> None:
    """Wait for a lock by trying often.

    SQLite's own waiting backs off to a tenth of a second, so under load the longest waiter loses to every newcomer.
    It also does not wait at all to change the journal mode, where first starts collide.
    """
    deadline = time.monotonic() + timeout
    connection.execute("PRAGMA busy_timeout = 0")
    try:
        while not _succeeds(connection, statement):
            if time.monotonic() > deadline:
                raise sqlite3.OperationalError("database is locked")
            time.sleep(0.002)
    finally:
        connection.execute(f"PRAGMA busy_timeout = {round(timeout * 1000)}")


def _succeeds(connection: sqlite3.Connection, statement: str) -> bool:
    try:
        answer = connection.execute(statement).fetchall()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
            raise
        return False
    return not answer or answer[0][0] != 1  # a checkpoint answers that it is busy, and does not raise


def begin(connection: Connection, locks: Sequence[str]) -> None:
    driver: Any = connection.connection.driver_connection
    try:
        _insist(driver, "BEGIN IMMEDIATE", connection.info["timeout"])  # the one write lock stands for them all
    except sqlite3.Error as error:
        raise OperationalError(None, None, error) from None


def insert(table: Table) -> Any:
    return sqlite.insert(table)


def scrub(connection: Connection) -> None:
    """`secure_delete` has zeroed the rows, but their words are still in three places.

    Those are the index's old segments, the gaps in pages that once held the rows and were rebalanced, and the WAL.
    """
    connection.exec_driver_sql("INSERT INTO memori_search (memori_search) VALUES ('optimize')")
    driver: Any = connection.connection.driver_connection
    try:
        _insist(driver, "VACUUM", connection.info["timeout"])
        # Left to wait by itself, a checkpoint would keep every writer out until the last reader has finished.
        _insist(driver, "PRAGMA wal_checkpoint(TRUNCATE)", connection.info["timeout"])
    except sqlite3.Error as error:
        raise StorageError(
            f"the rows are deleted, but their bytes are still in the file ({error}); "
            "once other connections have ended their transactions, any erase clears them"
        ) from None
