"""The chat history."""

from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache
from operator import attrgetter
from typing import Any

from sqlalchemy import (
    Connection,
    String,
    bindparam,
    case,
    cast,
    delete,
    func,
    literal_column,
    null,
    or_,
    select,
    text,
    union,
    update,
)

from memori_sql.identity import Scope
from memori_sql.store import audit, dialect, reads
from memori_sql.store.reads import Read
from memori_sql.store.tables import CHOICES, STEPS, TURNS
from memori_sql.types import Turn

_EXCHANGES_READ = 12  # of the user's last, and of those that wait
_LONGEST_SITTING = 40
_RECENT = 20
LONGEST_TURN = timedelta(hours=1)

NOTHING_SPENT = {"extractions": 0, "extraction_failures": 0, "extraction_tokens": 0}

T = TURNS.c
COLUMNS = [T[name] for name in Turn._fields]
_SPENT = [*T[tuple(NOTHING_SPENT)], T.extraction_cost]
PENDING = text("status = 'pending'")
READ = text("status <> 'pending'")
# A prompt in which no person spoke is no turn, unless it wrote a query.
OF_A_PERSON = or_(T.intent.is_distinct_from(literal_column("'program'")), T.sql.is_not(None))

_OF_USER = (
    select(*COLUMNS)
    .where(T.namespace == bindparam("namespace"), T.user_id == bindparam("user_id"))
    .order_by(T.created_at.desc(), T.id.desc())
    .limit(bindparam("limit"))
)
_READ_BEFORE = _OF_USER.where(T.created_at < bindparam("before"), OF_A_PERSON)
_READ_LAST, _READ_ONE = _OF_USER.where(OF_A_PERSON), _OF_USER.where(T.id == bindparam("turn_id"))
_READ_BY_UID = _OF_USER.where(T.uid == bindparam("uid"))
_READ_SINCE = _OF_USER.where(T.created_at > bindparam("since"), T.status == "done")
_S = STEPS.c
_LAST_QUERY = (
    select(func.coalesce(_S.correction, case(((_S.fate == "failed") | _S.refusal.is_not(None), "")), _S.ran, _S.sql))
    .where(_S.turn_id == T.id, or_(_S.sql.is_not(None), _S.correction.is_not(None)))
    .order_by(_S.id.desc())
    .limit(1)
)
_RAN = func.nullif(func.coalesce(_LAST_QUERY.scalar_subquery(), T.sql), "")
AS_THEY_RAN = [
    _RAN.label("sql") if it is T.sql else cast(null(), String).label("message") if it is T.message else it
    for it in COLUMNS
]
_EXCHANGES = _READ_BEFORE.with_only_columns(*AS_THEY_RAN)
_HERE = (
    T.agent_id == bindparam("agent_id"),
    T.session_id == bindparam("session_id"),
    T.created_at > bindparam("since"),
)
_READ_EXCHANGES = union(
    *(
        it.subquery().select()
        for it in (_EXCHANGES, _EXCHANGES.where(*_HERE).limit(_LONGEST_SITTING), _EXCHANGES.where(PENDING))
    )
)
_ANSWER = (
    update(TURNS)
    .where(T.namespace == bindparam("in_namespace"), T.uid == bindparam("of_turn"))
    .values(
        answer=func.coalesce(bindparam("reply", type_=T.answer.type), T.answer),
        sql=func.coalesce(bindparam("query", type_=T.sql.type), T.sql),
        steps=T.steps + bindparam("more_steps"),
        # A turn that waits to be retried keeps its time.
        ready_at=case((T.attempts + T.outages == 0, bindparam("ready", type_=T.ready_at.type)), else_=T.ready_at),
    )
    .returning(T.id)
)


def _of_user(connection: Connection, statement: Any, user: Scope, **parameters: object) -> list[Turn]:
    rows = reads.rows(connection, statement, {"namespace": user.namespace, "user_id": user.user_id, **parameters})
    return [Turn._make(row) for row in reversed(rows)]


def exchanges(caller: Scope, moment: datetime) -> Read[list[Turn]]:
    """The last turns before a moment, oldest first: the user's, this conversation's, and those not learned from yet.

    `sql` is the query that ran: any correction or repair, and none that failed. `message` is not read.
    """
    parameters = caller._asdict() | {"since": moment - timedelta(days=1), "before": moment, "limit": _EXCHANGES_READ}
    return Read(
        _READ_EXCHANGES, parameters, lambda rows: sorted(map(Turn._make, rows), key=attrgetter("created_at", "id"))
    )


def read_since(connection: Connection, user: Scope, moment: datetime, limit: int) -> list[Turn]:
    """The user's last turns after a moment that have been learned from, oldest first."""
    return _of_user(connection, _READ_SINCE, user, since=moment, limit=limit)


def before(connection: Connection, user: Scope, moment: datetime, limit: int) -> list[Turn]:
    """The user's last turns before a moment, oldest first."""
    return _of_user(connection, _READ_BEFORE, user, before=moment, limit=limit)


def recent(connection: Connection, caller: Scope, moment: datetime) -> list[Turn]:
    """Those of this very caller, agent and session, among the user's last turns. Latest first."""
    return [turn for turn in reversed(before(connection, caller, moment, _RECENT)) if Scope.of(turn) == caller]


def one(connection: Connection, user: Scope, turn_id: int | None) -> Turn | None:
    """The user's turn with this id, or without an id their last."""
    found = _of_user(connection, _READ_LAST if turn_id is None else _READ_ONE, user, turn_id=turn_id, limit=1)
    return found[0] if found else None


def with_uid(connection: Connection, user: Scope, uid: str) -> Turn | None:
    return next(iter(_of_user(connection, _READ_BY_UID, user, uid=uid, limit=1)), None)


def last_intercepted(connection: Connection, namespaces: Collection[str] | None) -> datetime | None:
    found = select(T.created_at).where(T.template.is_not(None) | T.route.is_not(None)).order_by(T.id.desc()).limit(1)
    when: datetime | None = connection.scalar(found if namespaces is None else found.where(T.namespace.in_(namespaces)))
    return when


def under_way(connection: Connection, caller: Scope, question: str | None, moment: datetime) -> Turn | None:
    """The turn that a further step belongs to: this caller's last, with this question if it is known."""
    for turn in recent(connection, caller, moment):
        if question in (None, turn.question) and moment - turn.created_at < LONGEST_TURN:
            return turn
    return None


@cache
def _insert(dialect_name: str) -> Any:
    names = [*(it for it in Turn._fields if it != "id"), "steps", "ready_at", *NOTHING_SPENT]
    values = select(*(bindparam(it, type_=T[it].type) for it in names)).where(~audit.ERASED_SINCE.exists())
    insert = dialect.DIALECTS[dialect_name].insert(TURNS).from_select(names, values)
    return insert.on_conflict_do_nothing().returning(T.id)


def add(connection: Connection, turn: Turn, ready_at: datetime) -> int | None:
    """Store a turn and give its id, unless it is there already or its user was erased since it began."""
    values = turn._asdict() | {"steps": 1, "ready_at": ready_at, "moment": turn.created_at} | NOTHING_SPENT
    added = reads.rows(connection, _insert(connection.dialect.name), values)
    return added[0][0] if added else None


def answer(connection: Connection, turn: Turn, ready_at: datetime, *, more_steps: int) -> int | None:
    """Gives the turn's id, unless it is gone."""
    parameters = {"in_namespace": turn.namespace, "of_turn": turn.uid, "reply": turn.answer, "ready": ready_at}
    turn_id: int | None = connection.scalar(_ANSWER, parameters | {"query": turn.sql, "more_steps": more_steps})
    return turn_id


def remove(connection: Connection, turn: Turn) -> None:
    connection.execute(delete(TURNS).where(T.namespace == turn.namespace, T.uid == turn.uid))


def fold(connection: Connection, turn: Turn) -> None:
    """Make a turn's calls steps of the turn before it."""
    if earlier := under_way(connection, Scope.of(turn), None, turn.created_at):
        moved = connection.execute(update(STEPS).where(_S.turn_id == turn.id).values(turn_id=earlier.id)).rowcount
        connection.execute(update(CHOICES).where(CHOICES.c.turn_id == turn.id).values(turn_id=earlier.id))
        spent = connection.execute(delete(TURNS).where(T.id == turn.id).returning(*_SPENT)).one()
        sums = {name: func.coalesce(T[name], 0) + it for name, it in spent._asdict().items() if it is not None}
        connection.execute(update(TURNS).where(T.id == earlier.id).values(steps=T.steps + moved, **sums))
