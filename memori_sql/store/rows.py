"""Whole tables, row by row, in a form that is the same on both databases."""

import struct
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Table,
    bindparam,
    delete,
    func,
    insert,
    select,
    text,
    tuple_,
)

from memori_sql.store.memories import M
from memori_sql.store.tables import EMBEDDINGS, GENERATIONS, OWNERS, TURNS, metadata

Row = dict[str, Any]

PAGE = 1_000
# Parents come before their children, and turns before the memories that they taught. Triggers fill the other two.
TABLES: Mapping[str, Table] = {
    table.name.removeprefix("memori_"): table
    for table in sorted(metadata.sorted_tables, key=lambda it: (bool(it.foreign_keys), it.name == "memori_audit"))
    if table not in (OWNERS, GENERATIONS)
}


def _of(table: Table, namespace: str | None, user_id: str | None) -> list[ColumnElement[bool]]:
    narrowed = [] if namespace is None else [table.c.namespace.concat("") == namespace]
    if user_id is None:
        return narrowed
    if "user_id" in table.c:
        return [*narrowed, table.c.user_id.concat("") == user_id]
    if "turn_id" in table.c:
        return [*narrowed, table.c.turn_id.in_(select(TURNS.c.id).where(TURNS.c.user_id == user_id))]
    theirs = select(M.id).where(M.user_id == user_id)
    return [*narrowed, table.c.memory_id.in_(theirs) if "memory_id" in table.c else text("1 = 0")]  # type: ignore[list-item]


def count(connection: Connection, name: str, namespace: str | None = None, user_id: str | None = None) -> int:
    table = TABLES[name]
    return connection.execute(
        select(func.count()).select_from(table).where(*_of(table, namespace, user_id))
    ).scalar_one()


def pages(
    connection: Connection, name: str, namespace: str | None = None, user_id: str | None = None
) -> Iterator[list[Row]]:
    """In the order of the primary key. A vector comes as bytes."""
    table = TABLES[name]
    key = list(table.primary_key)
    first = wanted = select(table).where(*_of(table, namespace, user_id)).order_by(*key).limit(PAGE)
    while page := [dict(row) for row in connection.execute(wanted).mappings()]:
        for row in page if table is EMBEDDINGS and connection.dialect.name != "sqlite" else ():
            row["vector"] = struct.pack(f"<{len(row['vector'])}f", *row["vector"])
        wanted = first.where(tuple_(*key) > tuple(page[-1][it.name] for it in key))
        yield page


def put(connection: Connection, name: str, page: Sequence[Row]) -> None:
    if TABLES[name] is EMBEDDINGS and connection.dialect.name != "sqlite":
        page = [row | {"vector": [it for (it,) in struct.iter_unpack("<f", row["vector"])]} for row in page]
    connection.execute(insert(TABLES[name]), page)


def put_one(connection: Connection, name: str, row: Row) -> Any:
    """Gives the first column of its primary key."""
    return connection.scalar(_insert(name), row)


@cache
def _insert(name: str) -> Executable:
    return insert(TABLES[name]).returning(TABLES[name].primary_key.columns[0])


@cache
def _lookup(name: str, by: tuple[str, ...], nulls: tuple[str, ...]) -> Executable:
    table = TABLES[name]
    return (
        select(table.primary_key.columns[0])
        .where(*(table.c[it] == bindparam(it) for it in by), *(table.c[it].is_(None) for it in nulls))
        .limit(1)
    )


def find(connection: Connection, name: str, values: Row) -> Any:
    """The first column of the primary key of a row that has these values, if there is one."""
    given = {column: value for column, value in values.items() if value is not None}
    return connection.scalar(_lookup(name, tuple(given), tuple(it for it in values if it not in given)), given)


def clear(connection: Connection) -> None:
    for table in reversed(list(TABLES.values())):
        connection.execute(delete(table))


def skip_used_ids(connection: Connection) -> None:
    """After rows came with their ids. SQLite sees to it by itself."""
    for table in TABLES.values() if connection.dialect.name != "sqlite" else ():
        if "id" in table.c:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            last = func.greatest(func.max(table.c.id), func.pg_sequence_last_value(sequence))
            connection.execute(select(func.setval(sequence, last)).having(func.max(table.c.id).is_not(None)))


@cache
def columns(name: str) -> dict[str, tuple[type, bool]]:
    """For each column, the type of its values and whether it may be NULL."""
    plain = {it.name: (getattr(it.type, "impl_instance", it.type), it.nullable) for it in TABLES[name].c}
    return {column: (kind.python_type, bool(nullable)) for column, (kind, nullable) in plain.items()}
