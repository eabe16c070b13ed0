"""Writes long-term memory. What a row says never changes: it is closed, and a new version is opened.

Call these inside `Database.write(owner)`.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, delete, insert, or_, select, update

from memori_sql.identity import Scope, digest
from memori_sql.store import audit, graph
from memori_sql.store.audit import Actor
from memori_sql.store.dialect import among
from memori_sql.store.memories import ACTIVE, COLUMNS, INACTIVE, M
from memori_sql.store.tables import EMBEDDINGS, MEMORIES, SHORT_TERM
from memori_sql.system import clock, telemetry
from memori_sql.system.threads import importing
from memori_sql.text import definitions, words
from memori_sql.types import (
    CATEGORIES,
    DEFINITION_KINDS,
    LISTS,
    OBSERVED,
    STANDING_KINDS,
    Draft,
    Status,
    Stored,
    category_of,
    slot_for,
)

_AS_DRAFTED = (
    "kind",
    "key",
    "text",
    "sql",
    "locked",
    "source",
    "slot",
    "expires_at",
    "metadata",
    "picks_rows",
    "suspends",
)

_IN_SLOT = select(*COLUMNS).where(
    M.namespace == bindparam("namespace"), M.owner == bindparam("owner"), M.slot == bindparam("slot")
)
_OCCUPANT = _IN_SLOT.where(ACTIVE)
_EARLIER = _IN_SLOT.where(INACTIVE)
_BEGUN = or_(M.valid_from <= bindparam("now", type_=M.valid_from.type), M.valid_to > M.valid_from)
_LAST_INACTIVE = _EARLIER.where(M.status != "scheduled", _BEGUN).order_by(M.id.desc()).limit(1)
_INSERT = insert(MEMORIES).returning(*COLUMNS)
_INSERT_MANY = insert(MEMORIES).returning(M.owner, M.slot, M.id)
_OF_OWNER = select(M.slot).where(
    M.namespace == bindparam("namespace"), among(M.owner, "owners"), among(M.slot, "slots")
)
_USED_SLOTS = _OF_OWNER.where(ACTIVE).union_all(_OF_OWNER.where(INACTIVE))
_WHEN = bindparam("when", type_=M.valid_to.type)
# What only waited never held, so it ends when it began.
_ENDED = case((or_(M.valid_from > _WHEN, M.status == "review", M.status == "scheduled"), M.valid_from), else_=_WHEN)
_CLOSE = (
    update(MEMORIES)
    .where(among(M.id, "ids"), M.valid_to.is_(None))
    .values(status=bindparam("closed_as"), valid_to=_ENDED)
    .returning(M.namespace, M.user_id, M.id, M.kind, M.importance)
)
_ONLY_FOR_THE_ACTIVE = [delete(table).where(among(table.c.memory_id, "ids")) for table in (SHORT_TERM, EMBEDDINGS)]
_USE = update(MEMORIES).where(M.id == bindparam("used")).values(uses=M.uses + bindparam("times"), last_used_at=_WHEN)


def _place(owner: Scope, slot: str) -> dict[str, Any]:
    return {"namespace": owner.namespace, "owner": digest(owner, category_of(slot)), "slot": slot}


def waiting(connection: Connection, owner: Scope, slot: str) -> list[int]:
    """The ids of the rows in a slot that wait for review."""
    return list(connection.scalars(_EARLIER.where(M.status == "review"), _place(owner, slot)))


def latest(connection: Connection, owner: Scope, slot: str) -> Stored | None:
    """The active row in a slot, else the last one that was there."""
    parameters = _place(owner, slot) | {"now": clock.now()}
    row = connection.execute(_OCCUPANT, parameters).first() or connection.execute(_LAST_INACTIVE, parameters).first()
    return Stored._make(row) if row else None


def same(connection: Connection, row: Mapping[str, Any], besides: Collection[int]) -> int | None:
    """The id of the version that is this exported one, whatever has become of it since."""
    parameters = {name: row[name] for name in ("namespace", "owner", "slot")}
    found = (Stored._make(it) for half in (_OCCUPANT, _EARLIER) for it in connection.execute(half, parameters).all())
    alike = (
        it.id
        for it in found
        if it.valid_from == row["valid_from"] and (it.text == row["text"] or it.source == OBSERVED)
    )
    return next((it for it in alike if it not in besides), None)


def continued(last: Stored | None) -> Stored | None:
    """The row whose history a new one in the same slot carries on. A superseded one has its successor elsewhere."""
    return last if last and last.status not in ("superseded", "review") else None


class Opening(NamedTuple):
    """A draft with its columns worked out, which takes long enough to be done before a lock is held."""

    owner: Scope
    draft: Draft
    actor: Actor
    columns: Mapping[str, Any]


def indexed(text: str, sql: str | None, key: str | None, aliases: Sequence[str]) -> dict[str, str]:
    """The columns that search reads."""
    terms, defined = words.terms(text) + words.terms(sql or ""), definitions.stated(text)
    names = dict.fromkeys(words.terms(", ".join([key or "", *aliases])))
    return {
        "head": " ".join(words.terms(defined.key if defined else key or "")),
        "terms": " ".join([*(term for term in names if term not in terms), *terms]),
    }


def filters(kind: str, key: str | None, sql: str | None) -> bool | None:
    """Whether a memory's fragment picks the rows to keep. That of a definition picks none unasked."""
    if not sql or kind in CATEGORIES or (key and kind in DEFINITION_KINDS):
        return None
    with importing:
        from memori_sql.sql import fragments  # brings in sqlglot
    return fragments.picks_rows(sql, is_a_rule=kind in STANDING_KINDS)


def opening(owner: Scope, draft: Draft, when: datetime, actor: Actor, turn_id: int | None = None) -> Opening:
    starts = max(when, draft.starts_at or when)
    lists = {name: getattr(draft, name) for name in LISTS}
    columns = {
        **owner._asdict(),
        **{name: getattr(draft, name) for name in _AS_DRAFTED},
        "importance": draft.usual_importance,
        "taught_by": actor.user_id if draft.taught_by is None else draft.taught_by,
        "status": "scheduled" if starts > when and draft.status == "active" else draft.status,
        "turn_id": turn_id,
        "filters": filters(draft.kind, draft.key, draft.sql),
        "uses": 0,
        "last_used_at": starts,
        "valid_from": starts,
        "valid_to": when if draft.status == "expired" else None,
        **{name: json.dumps(it, ensure_ascii=False) if it else None for name, it in lists.items()},
        "owner": digest(owner, category_of(draft.slot)),
        **indexed(draft.text, draft.sql, draft.key, draft.aliases),
    }
    return Opening(owner, draft, actor, columns)


def open_version(
    connection: Connection,
    owner: Scope,
    draft: Draft,
    when: datetime,
    *,
    follows: Stored | None,
    actor: Actor,
    turn_id: int | None = None,
) -> Stored:
    """Store the draft in its slot, which must be free, as the next version of `follows`."""
    new = opening(owner, draft, when, actor, turn_id)
    columns = dict(new.columns)
    if follows:
        columns |= {
            "first_id": follows.lineage,
            "uses": follows.uses,
            "valid_from": max(columns["valid_from"], follows.valid_from),
        }
    row = Stored._make(connection.execute(_INSERT, columns).one())
    _opened(connection, {row.id: new})
    return row


def used_slots(connection: Connection, owner: Scope, slots: Collection[str]) -> set[str]:
    """Those of the slots that hold a row, active or not."""
    owners = {digest(owner, category_of(slot)) for slot in slots}
    return set(connection.scalars(_USED_SLOTS, {"namespace": owner.namespace, "owners": owners, "slots": slots}))


def open_first_versions(connection: Connection, openings: Sequence[Opening]) -> list[int]:
    """Store many at once, each in a slot of its own that was never used."""
    by_slot = {(it.columns["owner"], it.columns["slot"]): it for it in openings}
    rows = connection.execute(_INSERT_MANY, [it.columns for it in openings]).all() if openings else ()
    _opened(connection, {memory_id: by_slot[owner, slot] for owner, slot, memory_id in rows})
    return [row.id for row in rows]


def _opened(connection: Connection, opened: Mapping[int, Opening]) -> None:
    graph.attach(connection, [(memory_id, it.owner, it.draft) for memory_id, it in opened.items()])
    for actor in {it.actor for it in opened.values()}:
        added = [(*it.owner[:2], memory_id) for memory_id, it in opened.items() if it.actor == actor]
        audit.log(connection, actor, "added", added)
    for it in opened.values():
        telemetry.measure("memories.added", kind=it.draft.kind, importance=it.columns["importance"])


def restate(connection: Connection, row: Stored, when: datetime, actor: Actor) -> None:
    """It was said again, which counts as a use."""
    count_uses(connection, {row.id: 1}, when)
    audit.log(connection, actor, audit.RESTATED, [(row.namespace, row.user_id, row.id)])
    telemetry.measure("duplicates.avoided")


def close(connection: Connection, ids: Collection[int], status: Status, when: datetime, actor: Actor) -> int:
    if not ids:
        return 0
    for statement in _ONLY_FOR_THE_ACTIVE:
        connection.execute(statement, {"ids": ids})
    closed = connection.execute(_CLOSE, {"ids": ids, "closed_as": status, "when": when}).all()
    audit.log(connection, actor, status, [(row.namespace, row.user_id, row.id) for row in closed])
    for row in closed:
        telemetry.measure("memories.closed", kind=row.kind, importance=row.importance, status=status)
    return len(closed)


def discard(connection: Connection, ids: Collection[int]) -> None:
    """Delete rows outright, with all that hangs on them. The last version of a summary takes its sources along."""
    gone = delete(MEMORIES).where(among(M.id, "ids")).returning(M.sources, M.status)
    rows = connection.execute(gone, {"ids": ids}).all()
    if sources := [it for row in rows if row.sources and row.status != "superseded" for it in json.loads(row.sources)]:
        discard(connection, sources)


def move_overrides(connection: Connection, old: Stored, slot: str) -> None:
    """Users' overrides of a team's memory follow it to the slot of its new wording."""
    active = select(M.id, M.owner, M.slot, M.key, M.text).where(M.namespace == old.namespace, M.user_id != "", ACTIVE)
    rows = connection.execute(active.where(M.slot.in_([old.slot, slot]))).all()
    taken = {row.owner for row in rows if row.slot == slot}
    ids = [row.id for row in rows if row.owner not in taken and row.slot != slot_for(row.key, row.text)]
    connection.execute(update(MEMORIES).where(among(M.id, "ids")).values(slot=slot), {"ids": ids})


def join_history(connection: Connection, row: Stored, of: Stored) -> None:
    connection.execute(update(MEMORIES).where(M.id == row.id).values(first_id=of.lineage))


def reword(connection: Connection, row: Stored, text: str, metadata: str) -> None:
    """Only for what the library observes itself, which has no history worth keeping."""
    values = {"text": text, "metadata": metadata, "terms": " ".join(words.terms(text))}
    connection.execute(update(MEMORIES).where(M.id == row.id).values(values))


def set_metadata(connection: Connection, row: Stored, metadata: str) -> None:
    """Only for the library's own bookkeeping in it, which is no part of what the memory says."""
    connection.execute(update(MEMORIES).where(M.id == row.id).values(metadata=metadata))


def count_uses(connection: Connection, uses: Mapping[int, int], when: datetime) -> None:
    if uses:
        connection.execute(_USE, [{"used": used, "times": uses[used], "when": when} for used in sorted(uses)])
