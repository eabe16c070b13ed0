"""Pending turns as a queue for each user, worked on under a lease."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, bindparam, delete, func, or_, select, text, true, update

from memori_sql.identity import Scope
from memori_sql.store import dialect
from memori_sql.store.dialect import among
from memori_sql.store.tables import STEPS, TURNS, USERS
from memori_sql.store.turns import COLUMNS, PENDING, T
from memori_sql.types import Turn

U = USERS.c
_PARKED = text("status = 'parked'")


class Head(NamedTuple):
    user: Scope
    route: str | None
    ready_at: datetime
    turns: int  # that wait, in all
    last_at: datetime  # when the newest of them came


@dataclass(frozen=True)
class Lease:
    user: Scope
    token: str
    turns: Sequence[Turn]


def _in(namespaces: Collection[str] | None) -> ColumnElement[bool]:
    return true() if namespaces is None else T.namespace.in_(namespaces)


_IS_THE_USER = and_(U.namespace == bindparam("of_namespace"), U.user_id == bindparam("of_user"))
_IS_HELD = and_(_IS_THE_USER, U.lease == bindparam("token"))
_IS_FREE = or_(U.lease_until.is_(None), U.lease_until <= bindparam("now"))
_QUEUE = (
    select(*COLUMNS, T.ready_at)
    .where(PENDING, T.namespace == bindparam("of_namespace"), T.user_id == bindparam("of_user"))
    .order_by(T.created_at, T.id)
    .limit(bindparam("most"))
)
_RELEASE = update(USERS).where(_IS_HELD).values(lease=None, lease_until=None)
_MARK = update(TURNS).where(among(T.id, "ids"))
_ATTEMPT = _MARK.values(attempts=T.attempts + 1)
_CHARGE = {
    ok: _MARK.values({calls: calls + 1, T.extraction_tokens: T.extraction_tokens + bindparam("tokens")})
    for ok, calls in ((True, T.extractions), (False, T.extraction_failures))
}


def _of(user: Scope, **parameters: object) -> dict[str, object]:
    return {"of_namespace": user.namespace, "of_user": user.user_id, **parameters}


@lru_cache(maxsize=8)
def _heads(namespaces: frozenset[str] | None) -> Select[Any]:
    place = func.row_number().over(partition_by=(T.namespace, T.user_id), order_by=(T.created_at, T.id))
    figures = {"turns": func.count(), "last_at": func.max(T.created_at)}
    sitting = (it.over(partition_by=(T.namespace, T.user_id)).label(name) for name, it in figures.items())
    ranked = select(T.namespace, T.user_id, T.route, T.ready_at, *sitting, T.created_at, place.label("place"))
    first = ranked.where(PENDING, _in(namespaces)).subquery()
    return (
        select(first)
        .outerjoin(USERS, and_(U.namespace == first.c.namespace, U.user_id == first.c.user_id))
        .where(first.c.place == 1, _IS_FREE)
        .order_by(first.c.created_at)
    )


def heads(connection: Connection, namespaces: Collection[str] | None, now: datetime) -> list[Head]:
    """The first turn of each queue that nobody holds, oldest first."""
    rows = connection.execute(_heads(None if namespaces is None else frozenset(namespaces)), {"now": now})
    return [Head(Scope(row.namespace, row.user_id), row.route, row.ready_at, row.turns, row.last_at) for row in rows]


@cache
def _take(dialect_name: str) -> Any:
    insert = dialect.DIALECTS[dialect_name].insert(USERS)
    lease = {name: insert.excluded[name] for name in ("lease", "lease_until")}
    taking = insert.on_conflict_do_update(index_elements=[U.namespace, U.user_id], set_=lease, where=_IS_FREE)
    return taking.returning(U.lease)


def claim(connection: Connection, head: Head, token: str, now: datetime, until: datetime, most: int) -> Lease | None:
    """Take the user's oldest turns, as far as they are ready and share a model, agent and session. It is an attempt."""
    user = head.user
    turns: list[Turn] = []
    for row in connection.execute(_QUEUE, _of(user, most=most)).all():
        turn, ready_at = Turn._make(row[:-1]), row.ready_at
        # A turn that has failed goes alone, so that it takes no others down with it.
        goes_apart = turns and (turns[0].attempts or turn.attempts or Scope.of(turn) != Scope.of(turns[0]))
        if ready_at > now or turn.route != head.route or goes_apart:
            break
        turns.append(turn)
    lease = {"namespace": user.namespace, "user_id": user.user_id, "lease": token, "lease_until": until, "now": now}
    if not turns or connection.execute(_take(connection.dialect.name), lease).first() is None:
        return None
    connection.execute(_ATTEMPT, {"ids": [turn.id for turn in turns]})
    return Lease(user, token, [turn._replace(attempts=turn.attempts + 1) for turn in turns])


def renew(connection: Connection, user: Scope, token: str, until: datetime) -> None:
    connection.execute(update(USERS).where(_IS_HELD).values(lease_until=until), _of(user, token=token))


def release(connection: Connection, user: Scope, token: str) -> bool:
    """End a lease. False if it was lost, to another worker or an erasure: its work must then be thrown away."""
    return bool(connection.execute(_RELEASE, _of(user, token=token)).rowcount)


def drop(connection: Connection, lease: Lease) -> None:
    """Delete turns that were no conversation."""
    connection.execute(delete(TURNS).where(among(T.id, "ids")), {"ids": [turn.id for turn in lease.turns]})
    release(connection, lease.user, lease.token)


def mark(connection: Connection, turns: Sequence[Turn], **values: object) -> None:
    connection.execute(_MARK, {"ids": [turn.id for turn in turns], **values})


def charge(connection: Connection, turn: Turn, tokens: int, cost: float | None, *, ok: bool) -> None:
    """Count one extraction call."""
    connection.execute(_CHARGE[ok], {"ids": [turn.id], "tokens": tokens})
    if cost is not None:
        connection.execute(_MARK.values(extraction_cost=func.coalesce(T.extraction_cost, 0) + cost), {"ids": [turn.id]})


def hurry(connection: Connection, namespaces: Collection[str] | None, now: datetime) -> None:
    """Stop waiting for the answers of turns that are still open."""
    untried = T.attempts + T.outages == 0
    open_ones = update(TURNS).where(_in(namespaces), untried, T.ready_at > now).values(ready_at=now)
    for has_work in (PENDING, T.id.in_(select(STEPS.c.turn_id).where(text("due")))):
        connection.execute(open_ones.where(has_work))


def depth(connection: Connection, namespaces: Collection[str] | None) -> tuple[int, datetime | None]:
    """How many turns wait, and since when."""
    count, oldest = connection.execute(
        select(func.count(), func.min(T.created_at)).where(PENDING, _in(namespaces))
    ).one()
    return count, oldest


def parked(connection: Connection, namespaces: Collection[str] | None) -> tuple[int, datetime | None]:
    """How many turns were given up on, and when last."""
    count, last = connection.execute(select(func.count(), func.max(T.ready_at)).where(_PARKED, _in(namespaces))).one()
    return count, last


def unpark(connection: Connection, namespace: str, user_id: str | None, now: datetime) -> int:
    theirs = update(TURNS).where(_PARKED, T.namespace == namespace, true() if user_id is None else T.user_id == user_id)
    return connection.execute(theirs.values(status="pending", attempts=0, outages=0, error=None, ready_at=now)).rowcount


def error_of(connection: Connection, turn: Turn) -> str | None:
    """Why learning from it last failed."""
    error: str | None = None if turn.status == "done" else connection.scalar(select(T.error).where(T.id == turn.id))
    return error


def last_error(connection: Connection, namespaces: Collection[str] | None) -> str | None:
    failed = select(T.error).where(PENDING, _in(namespaces), T.error.is_not(None))
    error: str | None = connection.scalar(failed.order_by(T.ready_at.desc()).limit(1))
    return error
