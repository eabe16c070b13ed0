"""Opens the database, and lends connections for as long as one piece of work takes."""

import os
import re
import threading
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from sqlalchemy import URL, Connection, make_url
from sqlalchemy.exc import ArgumentError, DataError, DBAPIError, IntegrityError, SQLAlchemyError

from memori_sql.errors import InvalidInputError, RejectedError, StorageError
from memori_sql.identity import Scope
from memori_sql.settings import DatabaseSettings
from memori_sql.store import dialect, schema, sqlite

_EXAMPLES = "such as sqlite:///memori.db or postgresql://user:password@host/database"


def parse_url(text: str) -> URL:
    try:
        url = make_url(re.sub(r"^postgres(?=[:+])", "postgresql", text.strip()))
    except (ArgumentError, ValueError):
        raise InvalidInputError(f"database_connect is not a database URL, {_EXAMPLES}") from None
    if url.get_backend_name() not in dialect.DIALECTS:
        raise InvalidInputError(f"database_connect: {url.get_backend_name()} is not supported; use a URL {_EXAMPLES}")
    if "@" in (url.host or "") or (url.host and "@" in (url.database or "")):
        raise InvalidInputError("database_connect: write an @ in the password as %40, and a / as %2F")
    return url


class Database:
    def __init__(self, settings: DatabaseSettings) -> None:
        self._url = parse_url(settings.connection_string.get_secret_value())
        self._timeout = settings.timeout_seconds
        self._dialect = dialect.DIALECTS[self._url.get_backend_name()]
        try:
            self._engine = self._dialect.make_engine(self._url, settings)
        except (ArgumentError, ValueError) as error:
            if isinstance(error, InvalidInputError):
                raise
            raise InvalidInputError(f"database_connect: {self._without_password(str(error))}") from None
        self._start_afresh()
        _open.add(self)

    @property
    def name(self) -> str:
        """The URL, less its password and options."""
        return self._url.set(query={}).render_as_string(hide_password=True)

    @property
    def address(self) -> str | None:
        """The same in every process that uses this database in the same role. None for one that lives in memory."""
        if self.is_postgres:
            return self._url.set(drivername="postgresql").difference_update_query(["password"]).render_as_string()
        return None if sqlite.in_memory(self._url) else os.path.abspath(os.path.expanduser(self._url.database or ""))

    @property
    def is_postgres(self) -> bool:
        return self._dialect is not sqlite

    @classmethod
    def open(cls, settings: DatabaseSettings) -> "Database":
        """Connect, and create or upgrade the tables."""
        database = cls(settings)
        try:
            database._migrate()
        except StorageError:
            database.close()
            raise
        return database

    def _migrate(self) -> None:
        with self.read() as connection:
            current = schema.is_current(connection)
        try:
            if not current:
                with self.exclusive("schema") as connection:
                    schema.upgrade(connection)
        except StorageError as error:
            if not re.search("permission denied|must be owner|no schema has been selected", str(error)):
                raise
            raise StorageError(
                f"{error}. Have an administrator apply the output of `memori-sql schema` to an empty database, or "
                "upgrade an existing one by running `memori-sql doctor` once as the owner of its tables"
            ) from None

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection outside any transaction: each statement sees what is committed by then."""
        with self._activity:
            self._in_use += 1
        try:
            with self.explaining(), self._engine.connect() as connection:
                yield connection
        finally:
            with self._activity:
                self._in_use -= 1
                self._activity.notify_all()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turns the driver's errors into ours."""
        try:
            yield
        except SQLAlchemyError as error:
            cause = str(error.orig if isinstance(error, DBAPIError) else error).strip().partition("\n")[0]
            kind = RejectedError if isinstance(error, DataError | IntegrityError) else StorageError
            raise kind(f"database {self.name}: {self._without_password(cause)}") from None

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """A connection that sees the database as it was at its first read, and holds up no writer."""
        with self.read() as connection:
            connection.begin()  # so that closing the connection rolls back
            connection.exec_driver_sql(
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if self.is_postgres else "BEGIN"
            )
            yield connection

    def has_tables(self) -> bool:
        with self.read() as connection:
            return schema.exists(connection)

    def write(self, *owners: Scope) -> AbstractContextManager[Connection]:
        """A transaction. For each user among `owners`, no other that names that user runs beside it."""
        return self._transaction(*(f"{owner.namespace}\x00{owner.user_id}" for owner in owners))

    def exclusive(self, name: str) -> AbstractContextManager[Connection]:
        """A transaction that keeps out only others of the same name."""
        return self._transaction(name)

    def scrub(self) -> None:
        with self.read() as connection:
            self._dialect.scrub(connection)

    def close(self) -> None:
        _open.discard(self)
        self._engine.dispose()

    @contextmanager
    def _transaction(self, *locks: str) -> Iterator[Connection]:
        with self._turn_to_write() if self._dialect is sqlite else nullcontext(), self.read() as connection:
            connection.begin()  # sends nothing, but tells Alembic that the commit is not its to make
            self._dialect.begin(connection, locks)
            yield connection
            # After an error, closing the connection rolls back.
            connection.exec_driver_sql("COMMIT")

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        # SQLite waits for its write lock by sleeping and trying again; threads of one process can queue instead.
        if not self._writer.acquire(timeout=self._timeout):
            raise StorageError(f"database {self.name}: database is locked")
        try:
            yield
        finally:
            self._writer.release()

    def _without_password(self, message: str) -> str:
        for password in (self._url.password, *self._url.normalized_query.get("password", ())):
            if password:
                message = re.sub(rf"(?<!\w){re.escape(password)}(?!\w)", "***", message)
        return message

    def _start_afresh(self) -> None:
        self._writer = threading.Lock()
        self._activity = threading.Condition()
        self._in_use = 0

    def _before_fork(self) -> None:
        """A child must inherit no open SQLite file: it would believe it held locks that only its parent has."""
        self._activity.acquire()
        if self._dialect is sqlite and not sqlite.in_memory(self._url):
            self._activity.wait_for(lambda: not self._in_use, self._timeout)
            self._engine.dispose()
        else:  # a first query imports modules, and a child would wait for ever for a half-done import
            self._activity.wait_for(lambda: not self._in_use, 1)

    def _after_fork(self, *, in_child: bool) -> None:
        if not in_child:
            self._activity.release()
            return
        self._start_afresh()
        if not sqlite.in_memory(self._url):
            self._engine.dispose(close=False)


_open: weakref.WeakSet[Database] = weakref.WeakSet()
_forking = threading.local()


def _before_fork() -> None:
    _forking.databases = sorted(_open, key=id)
    for database in _forking.databases:
        database._before_fork()


def _after_fork(*, in_child: bool) -> None:
    while _forking.databases:
        _forking.databases.pop()._after_fork(in_child=in_child)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _after_fork(in_child=False),
        after_in_child=lambda: _after_fork(in_child=True),
    )
