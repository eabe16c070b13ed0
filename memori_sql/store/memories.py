"""Reads long-term memory. Every read is limited to what one caller may see."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Executable, bindparam, or_, select, text

from memori_sql.identity import Scope, Viewer
from memori_sql.store import reads, tables
from memori_sql.store.dialect import among
from memori_sql.store.tables import MEMORIES
from memori_sql.system import clock
from memori_sql.types import OBSERVED, SearchFilter, Stored, in_force

_PAGE = 200
_INSTANT = timedelta(microseconds=1)

M = MEMORIES.c
COLUMNS = [M[name] for name in Stored._fields]

# Written out, not bound, so that the planners can see that the partial indexes apply.
ACTIVE = text("status = 'active'")
INACTIVE = text("status <> 'active'")
STANDING = text(tables.STANDING)

_VISIBLE = (M.namespace == bindparam("namespace"), among(M.owner, "owners"))
_UNEXPIRED = or_(M.expires_at.is_(None), M.expires_at > bindparam("now"))
_LIVE = select(*COLUMNS).where(*_VISIBLE, ACTIVE, _UNEXPIRED)

_READ_STANDING = _LIVE.where(STANDING).order_by(M.id.desc())
_READ_LOCKED = _LIVE.where(M.locked).add_columns(M.retired_sql)
_READ_SLOTS = _LIVE.where(among(M.slot, "slots"))
_READ_CLOSED = (
    select(*COLUMNS)
    .where(*_VISIBLE, INACTIVE, M.valid_to > bindparam("moment"), M.source != OBSERVED)
    .order_by(M.valid_to.desc())
    .limit(_PAGE)
)
# Concatenating nothing hides these columns' indexes from the planners, which would rather scan an owner than seek ids.
_VISIBLE_BY_ID = (M.namespace.concat("") == bindparam("namespace"), among(M.owner.concat(""), "owners"))
_READ_IDS = select(*COLUMNS).where(among(M.id, "ids"), *_VISIBLE_BY_ID)
_READ_DEFINITIONS = _LIVE.where(text("kind IN ('term', 'metric')"), or_(M.sql.is_not(None), M.first_id.is_not(None)))
_READ_TAUGHT = _LIVE.where(M.turn_id == bindparam("turn_id"))
_READ_VERSIONS = (
    select(*COLUMNS)
    .where(or_(M.id == bindparam("first"), M.first_id == bindparam("first")), *_VISIBLE_BY_ID)
    .order_by(M.valid_to.is_(None), M.valid_from, M.id)  # one that was scheduled follows some that were taught later
)
_READ_SUPERSEDED = (
    select(*COLUMNS)
    .where(or_(among(M.id, "firsts"), among(M.first_id, "firsts")), *_VISIBLE_BY_ID, M.status == "superseded")
    .order_by(M.id.desc())
)


def seen_by(caller: Viewer, **parameters: object) -> dict[str, Any]:
    return {"namespace": caller.namespace, "owners": caller.owners, "now": clock.now(), **parameters}


def _rows(connection: Connection, statement: Executable, caller: Viewer, **parameters: object) -> list[Stored]:
    return list(map(Stored._make, reads.rows(connection, statement, seen_by(caller, **parameters))))


def standing(connection: Connection, caller: Viewer) -> list[Stored]:
    """Preferences and rules, newest first."""
    return _rows(connection, _READ_STANDING, caller)


def locked(connection: Connection, team: Scope) -> list[tuple[Stored, bool]]:
    """Each with whether its fragment was retired."""
    rows = reads.rows(connection, _READ_LOCKED, seen_by(team.at("")))
    return [(Stored._make(row[:-1]), row[-1] is not None) for row in rows]


def in_slots(connection: Connection, caller: Viewer, slots: Collection[str]) -> list[Stored]:
    """The active rows in these slots at every level, shadowed or not."""
    return _rows(connection, _READ_SLOTS, caller, slots=slots) if slots else []


def active(connection: Connection, caller: Viewer, ids: Collection[int]) -> list[Stored]:
    now = clock.now()
    return [row for row in by_ids(connection, caller, ids) if row.status == "active" and not row.has_lapsed(now)]


def in_force_at(connection: Connection, caller: Viewer, slots: Collection[str]) -> dict[str, Stored]:
    """For each of these slots that has an active row, the one that is in force."""
    found = in_force(in_slots(connection, caller, slots))
    return {slot: found[slot] for slot in slots if slot in found}


def by_ids(connection: Connection, caller: Viewer, ids: Collection[int]) -> list[Stored]:
    """Whatever their status."""
    return sorted(_rows(connection, _READ_IDS, caller, ids=ids)) if ids else []


def versions(connection: Connection, caller: Viewer, memory_id: int) -> list[Stored]:
    """Every version of the memory that has this one among them, oldest first. None that is yet to return."""
    found = by_ids(connection, caller, [memory_id])
    rows = _rows(connection, _READ_VERSIONS, caller, first=found[0].lineage) if found else []
    return [row for row in rows if row.id == memory_id or row.status != "scheduled"]


def superseded(connection: Connection, caller: Viewer, rows: Collection[Stored]) -> dict[int, list[Stored]]:
    """For each row's id, the versions before it, latest first."""
    latest = {row.lineage: row for row in rows if row.first_id}
    found: dict[int, list[Stored]] = {}
    for version in _rows(connection, _READ_SUPERSEDED, caller, firsts=latest) if latest else ():
        row = latest[version.lineage]
        if (version.valid_from, version.id) < (row.valid_from, row.id):
            found.setdefault(row.id, []).append(version)
    return found


def definitions(connection: Connection, caller: Viewer) -> list[Stored]:
    """The terms and metrics that have a fragment, or may once have had one."""
    return _rows(connection, _READ_DEFINITIONS, caller)


def closed_since(connection: Connection, caller: Scope, moment: datetime) -> list[Stored]:
    """Latest first, and less examples and fixes."""
    return _rows(connection, _READ_CLOSED, caller.at(""), moment=moment)


def closed_at(connection: Connection, caller: Scope, moment: datetime) -> list[Stored]:
    """What learning from the turn of that moment ended."""
    return [row for row in closed_since(connection, caller, moment - _INSTANT) if row.valid_to == moment]


def taught_in(connection: Connection, caller: Scope, turn_id: int) -> list[Stored]:
    return _rows(connection, _READ_TAUGHT, caller.at(""), turn_id=turn_id)


def passes(row: Stored, wanted: SearchFilter, now: datetime) -> bool:
    if wanted.as_of:
        ended = min(filter(None, (row.valid_to, row.expires_at)), default=None)
        held = row.status != "review" and row.valid_from <= wanted.as_of and (ended is None or wanted.as_of < ended)
    else:
        held = row.status == wanted.status and not (row.status == "active" and row.has_lapsed(now))
    if (
        not held
        or (wanted.own and not row.user_id)
        or (row.kind not in wanted.kinds if wanted.kinds else row.source == OBSERVED)
    ):
        return False
    if (wanted.since and row.valid_from < wanted.since) or (wanted.until and row.valid_from >= wanted.until):
        return False
    metadata = json.loads(row.metadata or "{}") if wanted.metadata else {}
    return all(name in metadata and metadata[name] == value for name, value in wanted.metadata.items())


def listing(connection: Connection, caller: Viewer, wanted: SearchFilter) -> Iterator[Stored]:
    """Everything visible that passes the filter, newest first, read a page at a time."""
    narrowed: list[ColumnElement[bool]] = [M.kind.in_(wanted.kinds)] if wanted.kinds else []
    halves = (ACTIVE, INACTIVE) if wanted.as_of else (ACTIVE if wanted.status == "active" else INACTIVE,)
    ids = [
        memory_id
        for half in halves
        for memory_id in connection.scalars(select(M.id).where(*_VISIBLE, half, *narrowed), seen_by(caller))
    ]
    ids.sort(reverse=True)
    now = clock.now()
    for start in range(0, len(ids), _PAGE):
        page = sorted(by_ids(connection, caller, ids[start : start + _PAGE]), key=lambda row: -row.id)
        yield from (row for row in page if passes(row, wanted, now))
