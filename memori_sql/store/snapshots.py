"""Reads what one owner's snapshot is made of, and the generations that say whether it is still current."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, union

from memori_sql.identity import Viewer
from memori_sql.store import reads
from memori_sql.store.dialect import among
from memori_sql.store.graph import R
from memori_sql.store.memories import ACTIVE, COLUMNS, INACTIVE, STANDING, M
from memori_sql.store.reads import Read
from memori_sql.store.tables import GENERATIONS, OWNERS, SHORT_TERM
from memori_sql.types import OBSERVED, Stored

_NEWEST = 200  # of an owner that is too large to be read whole
_MOST_JOINS = 3_000
_MOST_INACTIVE = 1_000

G, S = GENERATIONS.c, SHORT_TERM.c
_GENERATIONS = (
    select(G.owner, G.generation, func.coalesce(OWNERS.c.memories, 0))
    .outerjoin(OWNERS, OWNERS.c.owner == G.owner)
    .where(among(G.owner, "owners"))
)
_OWN = (M.namespace == bindparam("namespace"), M.owner == bindparam("owner"))
_ACTIVE = select(*COLUMNS).where(*_OWN, ACTIVE)
_PROMOTED = select(S.memory_id, S.score).where(S.owner == bindparam("owner"))
_AT_HAND = (
    _ACTIVE.where(STANDING),
    _ACTIVE.where(M.source == OBSERVED),
    _ACTIVE.order_by(M.id.desc()).limit(_NEWEST),
    _ACTIVE.where(M.kind == "fact", M.sql.is_not(None), M.tables.is_not(None)).order_by(M.id.desc()).limit(_MOST_JOINS),
    select(*COLUMNS).where(among(M.id, _PROMOTED.with_only_columns(S.memory_id))),
)
_KEYS = select(M.slot).where(*_OWN, ACTIVE, M.key.is_not(None), M.source != OBSERVED)
_NOTES = select(M.slot, M.tables).where(*_OWN, ACTIVE, M.key.is_(None), M.tables.is_not(None)).order_by(M.id)
_INACTIVE = (
    select(*COLUMNS)
    .where(*_OWN, INACTIVE, M.source != OBSERVED)
    .order_by(M.valid_to.desc().nulls_first(), M.id.desc())
    .limit(_MOST_INACTIVE)
)
_LINKED = union(*(select(end).where(R.owner == bindparam("owner")) for end in (R.source_slot, R.target_slot)))


class Generation(NamedTuple):
    owner: str
    number: int  # random, so that none comes back after an erasure or a restored backup
    memories: int


class Contents(NamedTuple):
    owner: str
    active: Sequence[Stored]
    inactive: Sequence[Stored]  # those that wait, and then the last that were closed
    promoted: Mapping[int, float]
    linked: frozenset[str]  # the slots of the entities that have an edge
    unread: frozenset[str] | None  # if not all was read: the slots of the keys that are not among `active`
    unread_notes: Sequence[tuple[str, str | None]]  # and then the slot and the tables of each row that has no key


def generations(caller: Viewer) -> Read[list[Generation]]:
    """An owner that never had a memory has none."""
    return Read(_GENERATIONS, {"owners": caller.owners}, lambda rows: sorted(map(Generation._make, rows)))


def contents(connection: Connection, namespace: str, owner: str, *, whole: bool) -> Contents:
    """If not `whole`, the active rows are only the rules, the joins, short-term memory and the newest."""
    parameters = {"namespace": namespace, "owner": owner}
    statements = (_INACTIVE, _PROMOTED, _LINKED, *([_ACTIVE] if whole else (_KEYS, _NOTES, *_AT_HAND)))
    reads.send_ahead(connection, wanted := [Read(it, parameters, list) for it in statements])
    inactive, promoted, linked, *found = (it.get(connection) for it in wanted)
    keys, notes = ([], []) if whole else (found.pop(0), found.pop(0))
    active = sorted({it for rows in found for it in map(Stored._make, rows) if it.status == "active"})
    return Contents(
        owner,
        active,
        list(map(Stored._make, inactive)),
        {row[0]: row[1] for row in promoted},
        frozenset(slot for (slot,) in linked),
        None if whole else frozenset(slot for (slot,) in keys).difference(row.slot for row in active),
        [(slot, tables) for slot, tables in notes],
    )
