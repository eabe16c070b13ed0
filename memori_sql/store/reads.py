"""Runs prebuilt statements that give rows straight on the driver. On Postgres, several share one round trip."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from sqlalchemy import Connection, Dialect, Float
from sqlalchemy.exc import DBAPIError

T = TypeVar("T")
Rows = list[Sequence[Any]]


class _Compiled:
    def __init__(self, statement: Any, dialect: Dialect) -> None:
        compiled = statement.compile(dialect=dialect)
        self.sql, self._order = str(compiled), compiled.positiontup
        self._binds = [
            (name, it.required, it.value, it.type.dialect_impl(dialect).bind_processor(dialect))
            for it, name in compiled.bind_names.items()
        ]
        self._readers = [
            (at, read)
            for at, it in enumerate(statement.exported_columns)
            if not isinstance(it.type, Float)  # which both drivers give as it is
            if (read := it.type.dialect_impl(dialect).result_processor(dialect, None))
        ]

    def arguments(self, parameters: Mapping[str, object]) -> Any:
        values = {}
        for name, is_required, value, write in self._binds:
            value = parameters[name] if is_required else value
            values[name] = write(value) if write else value
        return values if self._order is None else [values[name] for name in self._order]

    def rows(self, fetched: Sequence[Sequence[Any]]) -> Rows:
        rows = list(map(list, fetched))
        for at, read in self._readers:
            for row in rows:
                if row[at] is not None:
                    row[at] = read(row[at])
        return list(rows)


_compiled = lru_cache(maxsize=256)(_Compiled)


@dataclass
class Read(Generic[T]):
    """A statement, which should be a constant since it is compiled once, and what to make of its rows."""

    statement: Any
    parameters: Mapping[str, object]
    decode: Callable[[Rows], T]
    rows: Rows | None = None

    def get(self, connection: Connection) -> T:
        if self.rows is None:
            _send(connection, [self])
        return self.decode(self.rows or [])


def rows(connection: Connection, statement: Any, parameters: Mapping[str, object]) -> Rows:
    return Read(statement, parameters, list).get(connection)


def send_ahead(connection: Connection, wanted: Iterable[Read[Any]]) -> None:
    """In their order, so that `get` need not wait. SQLite has no round trips to save, and reads only what is got."""
    if connection.dialect.name != "sqlite":
        _send(connection, [it for it in wanted if it.rows is None])


def _send(connection: Connection, wanted: Sequence[Read[Any]]) -> None:
    driver: Any = connection.connection.driver_connection
    errors = connection.dialect.loaded_dbapi.Error
    compiled = [(it, _compiled(it.statement, connection.dialect)) for it in wanted]
    try:
        with driver.pipeline() if wanted[1:] else nullcontext():
            cursors = [driver.execute(it.sql, it.arguments(read.parameters)) for read, it in compiled]
        for (read, it), cursor in zip(compiled, cursors, strict=True):
            read.rows = it.rows(cursor.fetchall())
    except errors as error:
        if connection.dialect.is_disconnect(error, driver, None):
            connection.invalidate(error)
        raise DBAPIError.instance(None, None, error, errors) from None
