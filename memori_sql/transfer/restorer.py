"""Puts exported rows into a store, beside what it holds, in one transaction."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from pydantic import AwareDatetime, BaseModel, ConfigDict, Json, TypeAdapter, ValidationError, create_model

from memori_sql import arguments
from memori_sql.errors import InvalidInputError, RejectedError
from memori_sql.identity import FIELDS, Scope, checked_id, digest
from memori_sql.sql.table import Table
from memori_sql.store import Connection, analyses, rows, upgrades, versions
from memori_sql.store.audit import Actor
from memori_sql.store.database import Database
from memori_sql.store.migrations import adopted
from memori_sql.store.rows import Row
from memori_sql.store.suggestions import Habit
from memori_sql.text.strings import storable
from memori_sql.transfer import exporter
from memori_sql.types import Horizon, Importance, Kind, Status, category_of, listed

MEMORIES, TURNS = "long_term_memory", "chat_history"

# What makes a row the same as one that is there already. Memories have a rule of their own.
_SAME_BY = {
    TURNS: ("namespace", "uid"),
    "steps": ("turn_id", "uid"),
    "choices": ("turn_id", "namespace", "uid", "horizon", "chosen"),
    "policies": ("namespace", "horizon", "trained_at"),
    "catalogs": ("namespace", "user_id", "datasource"),
    "suggestions": ("namespace", "digest"),
    "users": ("namespace", "user_id"),
    "upkeep_runs": ("namespace",),
    "test_runs": ("namespace",),
    "short_term_memory": ("memory_id",),
    "entities": ("memory_id", "slot"),
    "relationships": ("memory_id", "source_slot", "relation", "target_slot"),
}
_AUDITED = ("at", "namespace", "user_id", "action", "memory_id")
_REFERS_TO = {"memory_id": MEMORIES, "first_id": MEMORIES, "suspends": MEMORIES, "turn_id": TURNS, "follows": TURNS}


class _Catalog(BaseModel):
    dialect: str | None
    default: list[str] = []
    tables: list[Table]


_CHOICES: Mapping[str, Any] = {"kind": Kind, "importance": Importance, "horizon": Horizon}
_JSON: Mapping[str, TypeAdapter[Any]] = {
    name: TypeAdapter(shape)
    for name, shape in {
        "metadata": Json[dict[str, Any]],
        "sources": Json[list[int]],
        "tables": Json[list[str]],
        "rests_on": Json[list[str]],
        "aliases": Json[list[str]],
        "set_aside": Json[list[str]],
        "earlier": Json[list[str]],
        "waived": Json[list[int]],
        "trace": Json[list[tuple[int, str, str | None]]],
        "verdicts": Json[list[tuple[int, str, str, str | None]]],
        "features": Json[list[list[float]]],
        "weights": Json[dict[str, float]],
        "habit": Json[Habit],
        "content": Json[_Catalog],
    }.items()
}


class Record(NamedTuple):
    where: str  # in the file
    table: str
    values: Mapping[str, Any]


class _DryRunError(Exception):
    pass


def read(lines: Iterable[str]) -> Iterator[Record]:
    """The records of an export. One that was cut short is an error."""
    count, is_whole = 0, False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            values = dict(json.loads(line.lstrip("\ufeff")))
        except (ValueError, TypeError, RecursionError):
            raise InvalidInputError(f"line {number}: it is not one JSON object") from None
        if "table" in values:
            count, is_whole = count + 1, False
            yield Record(f"line {number}", str(values.pop("table")), values)
        elif values.get("memori_sql_export", exporter.FORMAT) not in range(1, exporter.FORMAT + 1):
            raise InvalidInputError(f"line {number}: the export is of a newer format; upgrade memori_sql to read it")
        elif "memori_sql_export" not in values:
            if values.get("rows") != count:
                raise InvalidInputError(
                    f"line {number}: the export should have {values.get('rows')} rows, and has {count}"
                )
            count, is_whole = 0, True
    if not is_whole:
        raise InvalidInputError("the export is cut short: its last line, with the number of rows, is missing")


def restore(database: Database, records: Iterable[Record], *, dry_run: bool) -> Counter[str]:
    """How many rows were added, and how many were there already. An empty store keeps the rows' ids."""
    with suppress(_DryRunError), database.exclusive("moving") as connection:
        restoring, of_format_1 = _Restoring(connection), set[int]()
        has_old_turns = False
        for record in records:
            has_old_turns |= record.table == TURNS and "message" not in record.values
            try:
                with database.explaining():
                    new_id = restoring.put(record.table, _checked(record))
                if new_id and record.table == MEMORIES and "retired_sql" not in record.values:
                    of_format_1.add(new_id)
            except (InvalidInputError, RejectedError) as error:
                raise InvalidInputError(f"{record.where}: {error}") from None
        if of_format_1:
            adopted.retire(connection, of_format_1)
        if dry_run:
            raise _DryRunError
        if restoring.keeps_ids:
            rows.skip_used_ids(connection)
        if has_old_turns:
            analyses.add_for_old_turns(connection)
    return restoring.counts


@cache
def _model(table: str) -> type[BaseModel]:
    fields: dict[str, Any] = {}
    for name, (kind, nullable) in rows.columns(table).items():
        shape: Any = Status if (table, name) == (MEMORIES, "status") else _CHOICES.get(name, kind)
        shape = AwareDatetime if kind is datetime else shape
        if name not in exporter.DERIVED:
            fields[name] = (shape | None, None) if nullable or name == "id" else (shape, ...)
    return create_model(table, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


def _checked(record: Record) -> Row:
    if record.table not in exporter.TABLES:
        raise InvalidInputError(f"there is no table {record.table[:40]!r}")
    try:
        cleaned = {name: storable(it) if isinstance(it, str) else it for name, it in record.values.items()}
        if record.table == "catalogs":
            cleaned.setdefault("datasource", "")  # which format 1 does not have
        row = dict(_model(record.table).model_validate(cleaned))
        for name, value in row.items():
            if name in _JSON and value is not None:
                _JSON[name].validate_python(value)
            elif name in FIELDS and (value or name == "namespace"):
                checked_id(name, record.values[name])
            elif type(value) is int and not -(2**31) < value < 2**62:
                raise InvalidInputError(f"{name} is out of range")
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidInputError(f"{'.'.join(map(str, problem['loc']))[:40] or name}: {problem['msg']}") from None
    if record.table == MEMORIES:
        arguments.wording("text", row["text"], 10 * arguments.LONGEST_MEMORY)
    return row


class _Restoring:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.keeps_ids = not any(rows.count(connection, name) for name in rows.TABLES if "id" in rows.columns(name))
        self.counts = Counter({"added": 0, "unchanged": 0})
        self._ids: dict[str, dict[int, int]] = {MEMORIES: {}, TURNS: {}}
        self._owners: dict[int, str] = {}
        self._closed: set[int] = set()
        self._audited = {tuple(map(it.get, _AUDITED)) for page in rows.pages(connection, "audit") for it in page}

    def put(self, table: str, row: Row) -> Any:
        """Gives the row's id in this store."""
        old_id = row.pop("id", None)
        self._relink(table, row)
        if table == "short_term_memory" and row["memory_id"] in self._closed:
            return None
        new_id = self._present(table, row)
        has_ended = new_id is not None and table == MEMORIES and row["valid_to"] and self._close(new_id, row)
        self.counts["added" if new_id is None else "updated" if has_ended else "unchanged"] += 1
        if new_id is None:
            if table == MEMORIES:
                self._make_room(row)
            new_id = rows.put_one(self._connection, table, row | ({"id": old_id} if self.keeps_ids and old_id else {}))
        elif table == MEMORIES:
            self._closed.add(new_id)  # its place in short-term memory is this store's own affair
        if table in self._ids and old_id is not None:
            self._ids[table][old_id] = new_id
        if table == MEMORIES:
            self._owners[new_id] = row["owner"]
            self._closed |= {new_id} if row["status"] != "active" else set()
        return new_id

    def _new(self, table: str, old_id: int | None) -> int | None:
        return old_id if self.keeps_ids or old_id is None else self._ids[table].get(old_id)

    def _relink(self, table: str, row: Row) -> None:
        """A reference to what the export does not hold is dropped."""
        for name in row.keys() & _REFERS_TO.keys():
            row[name] = self._new(_REFERS_TO[name], row[name])
        for name in (it for it in ("sources", "waived") if row.get(it)):
            row[name] = json.dumps([new for it in json.loads(row[name]) if (new := self._new(MEMORIES, it))])
        for name in ("trace", "verdicts"):
            if row.get(name):
                pairs = ((self._new(MEMORIES, it[0]), it[1:]) for it in json.loads(row[name]))
                row[name] = json.dumps([[new, *rest] for new, rest in pairs if new])
        if table == MEMORIES:
            row["owner"] = digest(Scope(*(row[name] for name in FIELDS)), category_of(row["slot"]))
            row["slot"] = upgrades.slot_now(row["slot"], row["key"], row["text"])
            row["filters"] = versions.filters(row["kind"], row["key"], row["sql"])
            row |= versions.indexed(row["text"], row["sql"], row["key"], listed(row["aliases"]))
        elif "owner" in rows.columns(table):
            if row["memory_id"] not in self._owners:
                raise InvalidInputError("its memory is not in the export")
            row["owner"] = self._owners[row["memory_id"]]

    def _present(self, table: str, row: Row) -> Any:
        if table == "audit":
            return 0 if tuple(map(row.get, _AUDITED)) in self._audited else None
        if self.keeps_ids and table in (MEMORIES, "steps", "choices", "entities", "relationships"):
            return None
        if table == MEMORIES:
            return versions.same(self._connection, row, besides=self._owners.keys())
        return rows.find(self._connection, table, {name: row[name] for name in _SAME_BY[table]})

    def _make_room(self, row: Row) -> None:
        """Of two active memories for one key, a locked one holds, or else the later. The other becomes history."""
        owner = Scope(*(row[name] for name in FIELDS))
        rival = versions.latest(self._connection, owner, row["slot"]) if row["status"] == "active" else None
        if rival and rival.status == "active":
            if (rival.locked, rival.valid_from) > (row["locked"], row["valid_from"]):
                row |= {"status": "superseded", "valid_to": max(rival.valid_from, row["valid_from"])}
            else:
                row["first_id"] = row["first_id"] or rival.lineage
                self.counts["updated"] += self._close(rival.id, {"status": "superseded", "valid_to": row["valid_from"]})

    def _close(self, memory_id: int, end: Row) -> int:
        return versions.close(self._connection, [memory_id], end["status"], end["valid_to"], Actor("", "", "api"))
