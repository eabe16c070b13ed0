"""What came of each step's SQL."""

import hashlib
import json
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, select, text, update

from memori_sql.identity import Scope
from memori_sql.sql.outline import normal
from memori_sql.store import reads, turns
from memori_sql.store.dialect import among
from memori_sql.store.steps import OUTCOME, S, Step
from memori_sql.store.tables import STEPS, TURNS
from memori_sql.store.turns import T
from memori_sql.types import Report, Turn

_FATE = (
    select(S.fate)
    .where(S.fingerprint == bindparam("fingerprint"), S.reported_at >= bindparam("moment"))
    .order_by(text("fate = 'corrected' DESC"), S.reported_at.desc())
    .limit(1)
)
_UNCHECKED = select(S.id).where(S.turn_id == T.id, S.sql.is_not(None), S.verdicts.is_(None)).exists()
_DUE = (
    select(*turns.COLUMNS)
    .where(T.id.in_(select(S.turn_id).where(text("due"))), T.ready_at <= bindparam("now"), turns.READ, ~_UNCHECKED)
    .order_by(T.id)
    .limit(bindparam("limit"))
)
_DUE_IN = _DUE.where(among(T.namespace.concat(""), "namespaces"))


def _fingerprint(user: Scope, sql: str) -> str:
    return hashlib.blake2b("\x00".join((*user[:2], normal(sql))).encode(), digest_size=16).hexdigest()


def went_wrong_since(connection: Connection, user: Scope, sql: str, moment: datetime) -> bool:
    """Whether this user has found this SQL wrong, which no later run undoes, or it failed when they last ran it."""
    found = reads.rows(connection, _FATE, {"fingerprint": _fingerprint(user, sql), "moment": moment})
    return any(fate not in (None, "ok") for (fate,) in found)


def put(connection: Connection, user: Scope, step: Step, sql: str | None, report: Report, when: datetime) -> None:
    """`sql` is the query that is judged. The report's error must be masked."""
    values = {name: getattr(report, name) for name in ("fate", "error", "correction", "score")} | {"ran": step.ran}
    if report.fate != "empty":  # which teaches nothing
        values |= {"reported_at": when, "fingerprint": sql and _fingerprint(user, sql), "due": True}
    connection.execute(update(STEPS).where(S.id == step.id).values(values))


def due(connection: Connection, namespaces: Collection[str] | None, now: datetime, limit: int) -> list[Turn]:
    """The finished and checked turns that have news, oldest first."""
    parameters = {"namespaces": namespaces, "now": now, "limit": limit}
    return list(map(Turn._make, reads.rows(connection, _DUE if namespaces is None else _DUE_IN, parameters)))


def take(connection: Connection, turn_id: int) -> bool:
    """False if another process was first, or the turn is erased."""
    return bool(connection.execute(update(STEPS).where(S.turn_id == turn_id, S.due).values(due=False)).rowcount)


def finish(connection: Connection, turn_id: int, now: datetime) -> None:
    """Expect no more steps. A turn that waits to be retried keeps its time."""
    waiting = update(TURNS).where(T.id == turn_id, T.ready_at > now, T.attempts + T.outages == 0)
    connection.execute(waiting.values(ready_at=now))


def corrections(connection: Connection, namespace: str, limit: int) -> list[tuple[Turn, list[int], str, str]]:
    """The latest queries that a user put right, by giving another or by asking again.

    Each comes with its turn, the ids of the memories that it was written with, and the query that took its place.
    """
    found = select(S.trace, S.sql, S.correction, *turns.COLUMNS).join(TURNS).order_by(S.id.desc()).limit(limit)
    rows = connection.execute(found.where(S.fingerprint.is_not(None), OUTCOME == "corrected", S.namespace == namespace))
    faulted = [(Turn._make(row[3:]), row[0], row[1], row[2]) for row in rows]
    retries = select(S.follows, T.sql).join(TURNS).where(among(S.follows, "ids"), T.sql.is_not(None)).order_by(S.id)
    again = {it.follows: it.sql for it in connection.execute(retries, {"ids": [it[0].id for it in faulted]})}
    return [
        (turn, [it[0] for it in json.loads(trace or "[]") if it[2] is None], sql, right)
        for turn, trace, sql, correction in faulted
        if (right := correction or again.get(turn.id))
    ]
