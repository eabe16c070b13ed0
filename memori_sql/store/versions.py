"""Writes long-term memory. What a row says never changes: it is closed, and a new version is opened.

Call these inside `Database.write(owner)`.
"""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import Connection, bindparam, case, delete, insert, select, update

from memori_sql.identity import Scope, digest
from memori_sql.model import Draft, Status, Stored
from memori_sql.store import audit, graph
from memori_sql.store.audit import Actor
from memori_sql.store.dialect import among
from memori_sql.store.memories import ACTIVE, COLUMNS, INACTIVE, M
from memori_sql.store.tables import MEMORIES, SHORT_TERM
from memori_sql.text import teaching, words
from memori_sql.text.conflicts import STANDING_KINDS

_IN_SLOT = select(*COLUMNS).where(
    M.namespace == bindparam("namespace"), M.owner == bindparam("owner"), M.slot == bindparam("slot")
)
_OCCUPANT = _IN_SLOT.where(ACTIVE)
_LAST_INACTIVE = _IN_SLOT.where(INACTIVE).order_by(M.id.desc()).limit(1)
_INSERT = insert(MEMORIES).returning(*COLUMNS)
_WHEN = bindparam("when", type_=M.valid_to.type)
_CLOSE = (
    update(MEMORIES)
    .where(among(M.id, "ids"), M.valid_to.is_(None))
    .values(status=bindparam("closed_as"), valid_to=case((M.valid_from > _WHEN, M.valid_from), else_=_WHEN))
    .returning(M.namespace, M.user_id, M.id)
)
_LEAVE_SHORT_TERM = delete(SHORT_TERM).where(among(SHORT_TERM.c.memory_id, "ids"))
_USE = update(MEMORIES).where(M.id == bindparam("used")).values(uses=M.uses + bindparam("times"), last_used_at=_WHEN)


def latest(connection: Connection, owner: Scope, slot: str) -> Stored | None:
    """The active row in a slot, else the last one that was there."""
    parameters = {"namespace": owner.namespace, "owner": digest(owner), "slot": slot}
    row = connection.execute(_OCCUPANT, parameters).first() or connection.execute(_LAST_INACTIVE, parameters).first()
    return Stored._make(row) if row else None


def continued(last: Stored | None) -> Stored | None:
    """The row whose history a new one in the same slot carries on. A superseded one has its successor elsewhere."""
    return last if last and last.status not in ("superseded", "review") else None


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
    indexed = words.terms(draft.text) + words.terms(draft.sql or "")
    values = {
        **owner._asdict(),
        **{name: getattr(draft, name) for name in ("kind", "key", "text", "sql", "locked", "source", "slot")},
        "importance": draft.importance or ("high" if draft.kind in STANDING_KINDS else "medium"),
        "status": draft.status,
        "taught_by": actor.user_id,
        "turn_id": turn_id,
        "first_id": follows.lineage if follows else None,
        "uses": follows.uses if follows else 0,
        "last_used_at": when,
        "valid_from": max(when, follows.valid_from) if follows else when,
        "valid_to": when if draft.status == "expired" else None,
        "expires_at": draft.expires_at,
        "metadata": draft.metadata,
        "owner": digest(owner),
        "head": " ".join(words.terms(teaching.defined_in(draft.text) or draft.key or "")),
        "terms": " ".join([*(term for term in words.terms(draft.key or "") if term not in indexed), *indexed]),
    }
    row = Stored._make(connection.execute(_INSERT, values).one())
    graph.attach(connection, row, draft.entities, draft.relations)
    audit.log(connection, actor, "added", [(row.namespace, row.user_id, row.id)])
    return row


def close(connection: Connection, ids: Collection[int], status: Status, when: datetime, actor: Actor) -> int:
    if not ids:
        return 0
    connection.execute(_LEAVE_SHORT_TERM, {"ids": ids})
    closed = connection.execute(_CLOSE, {"ids": ids, "closed_as": status, "when": when}).all()
    audit.log(connection, actor, status, [(row.namespace, row.user_id, row.id) for row in closed])
    return len(closed)


def discard(connection: Connection, ids: Collection[int]) -> None:
    """Delete rows outright, with their entities and their place in short-term memory."""
    connection.execute(delete(MEMORIES).where(among(M.id, "ids")), {"ids": ids})


def add_fragment(connection: Connection, row: Stored, sql: str) -> None:
    terms = " ".join([*row.terms.split(), *words.terms(sql)])
    connection.execute(update(MEMORIES).where(M.id == row.id).values(sql=sql, terms=terms))


def count_uses(connection: Connection, uses: Mapping[int, int], when: datetime) -> None:
    if uses:
        connection.execute(_USE, [{"used": used, "times": uses[used], "when": when} for used in sorted(uses)])
