"""Reads across the users of a namespace, for whoever runs the database. No application call comes through here."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import add
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, and_, case, func, literal, or_, select

from memori_sql.store import turns
from memori_sql.store.audit import ADMIN, UNDID, A
from memori_sql.store.dialect import among
from memori_sql.store.graph import R
from memori_sql.store.memories import ACTIVE, COLUMNS, M
from memori_sql.store.steps import OUTCOME, S
from memori_sql.store.tables import MEMORIES, SHORT_TERM
from memori_sql.store.turns import T
from memori_sql.system import clock
from memori_sql.types import OBSERVED, STANDING_KINDS, Stored, Turn

_MOST_TERMS = 8
_MOST_USERS = 2_000
_IS_PROMOTED = M.id.in_(select(SHORT_TERM.c.memory_id))
_RANKS = {"rule": 0, "preference": 0, "term": 1, "metric": 1, "example": 3, "fix": 3}
_TIERS = {
    "standing": M.kind.in_(STANDING_KINDS),
    "short-term": _IS_PROMOTED,
    "long-term": M.kind.not_in(STANDING_KINDS) & ~_IS_PROMOTED,
}


def _has_a_step(*where: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(S.id).where(S.turn_id == T.id, *where).exists()


_JUDGED = {it: S.verdicts.contains(f', "{it}", ') for it in ("violated", "obeyed", "waived", "unknown")}
_HAS_SQL = T.sql.is_not(None)
VERDICTS = {name: _has_a_step(it) for name, it in _JUDGED.items()}
VERDICTS["unchecked"] = _HAS_SQL & ~_has_a_step(or_(*_JUDGED.values()))
OUTCOMES = {it: _has_a_step(OUTCOME.in_([it])) for it in ("ok", "empty", "failed", "corrected", "not run")}
OUTCOMES |= {"unreported": _HAS_SQL & ~_has_a_step(OUTCOME.is_not(None)), "no SQL": ~_HAS_SQL}


_LATER = MEMORIES.alias("later")
_IS_BACK = select(_LATER.c.id).where(_LATER.c.first_id == func.coalesce(M.first_id, M.id), _LATER.c.id > M.id).exists()


class Outline(NamedTuple):
    """As much of a memory as its filters need."""

    id: int
    first_id: int | None
    user_id: str
    kind: str
    source: str
    metadata: str | None
    text: str
    sql: str | None
    tables: str | None


@dataclass(frozen=True, kw_only=True)
class Wanted:
    namespace: str
    user_id: str | None = None  # with the namespace's own; None is everybody
    kind: str | None = None
    tier: str | None = None
    status: str | None = "active"
    terms: Sequence[str] = ()
    owner: str = ""  # "team", "user" or any
    rules_first: bool = False  # then definitions, and examples last


def _of(namespace: str, user_id: str | None) -> list[ColumnElement[bool]]:
    return [M.namespace == namespace, *([] if user_id is None else [M.user_id.in_([user_id, ""])])]


def _status() -> ColumnElement[str]:
    """Upkeep may not have closed what has lapsed."""
    return case((and_(M.expires_at <= clock.now(), M.valid_to.is_(None)), "expired"), else_=M.status)


def _rows(connection: Connection, *where: ColumnElement[bool], **parameters: object) -> list[Stored]:
    return sorted(map(Stored._make, connection.execute(select(*COLUMNS).where(*where), parameters)))


def memories(connection: Connection, wanted: Wanted, limit: int, offset: int = 0) -> list[Stored]:
    return list(map(Stored._make, connection.execute(_matching(wanted).limit(limit).offset(offset))))


def outlines(connection: Connection, wanted: Wanted) -> list[Outline]:
    found = _matching(wanted).with_only_columns(*(M[name] for name in Outline._fields))
    return list(map(Outline._make, connection.execute(found)))


def _matching(wanted: Wanted) -> Select[Any]:
    """Those with most of the terms first, then the newest. The full-text index is by owner, so this reads the rows."""
    found = select(*COLUMNS).where(*_of(wanted.namespace, "" if wanted.owner == "team" else wanted.user_id))
    found = found.where(M.user_id != "") if wanted.owner == "user" else found
    found = found.where(~_IS_BACK) if wanted.status in ("forgotten", "withdrawn", "expired") else found
    found = found.where(M.kind == wanted.kind if wanted.kind else M.source != OBSERVED)
    found = found.where(_TIERS[wanted.tier]) if wanted.tier else found
    found = found.where(_status() == wanted.status) if wanted.status else found
    found = found.order_by(case(_RANKS, value=M.kind, else_=2)) if wanted.rules_first else found
    if held := [literal(" ").concat(M.terms).contains(f" {it}", autoescape=True) for it in wanted.terms[:_MOST_TERMS]]:
        found = found.where(or_(*held)).order_by(reduce(add, (case((it, 1), else_=0) for it in held)).desc())
    return found.order_by(M.id.desc())


def promoted(connection: Connection, ids: Collection[int]) -> set[int]:
    return set(connection.scalars(select(SHORT_TERM.c.memory_id).where(SHORT_TERM.c.memory_id.in_(ids))))


def memory(connection: Connection, namespace: str, user_id: str | None, memory_id: int) -> Stored | None:
    row = connection.execute(select(*COLUMNS).where(M.id == memory_id, *_of(namespace, user_id))).first()
    return Stored._make(row) if row else None


def by_ids(connection: Connection, namespace: str, ids: Collection[int]) -> list[Stored]:
    return _rows(connection, among(M.id, "ids"), M.namespace.concat("") == namespace, ids=list(ids))


def versions(connection: Connection, user_id: str | None, row: Stored) -> list[Stored]:
    """Oldest first, whoever owned each."""
    found = _rows(connection, or_(M.id == row.lineage, M.first_id == row.lineage))
    return [it for it in found if user_id is None or it.user_id in ("", user_id)]


def rivals(connection: Connection, namespace: str, user_id: str | None, rows: Sequence[Stored]) -> list[Stored]:
    """What is in force in these rows' slots, or stands in for one of them for a time."""
    slots = [slot for row in rows for slot in (row.slot, f"#instead of {row.lineage}")]
    users = {user_id or row.user_id for row in rows}
    whose = [] if "" in users else [M.user_id.in_([*users, ""])]
    return _rows(connection, M.namespace == namespace, *whose, M.slot.in_(slots), _status() == "active")


def learned(connection: Connection, turns: Sequence[Turn]) -> list[Stored]:
    """The versions that one user's turns opened or closed."""
    by = or_(M.turn_id.in_([it.id for it in turns]), M.valid_to.in_([it.created_at for it in turns]))
    by &= M.source != OBSERVED
    return _rows(connection, M.namespace == turns[0].namespace, M.user_id == turns[0].user_id, by) if turns else []


def events(connection: Connection, namespace: str, memory_ids: Collection[int]) -> Sequence[Any]:
    found = select(A.at, A.action, A.memory_id, A.by_user, A.source).where(A.namespace == namespace)
    return connection.execute(found.where(A.memory_id.in_(memory_ids)).order_by(A.id)).all()


def decisions(connection: Connection, namespace: str, limit: int, offset: int) -> Sequence[Any]:
    """The time, the maker and the name of each, latest first."""
    found = (
        select(A.at, A.by_user, func.coalesce(A.decision, "changed"))
        .where(A.source == ADMIN, A.namespace == namespace)
        .distinct()
    )
    return connection.execute(found.order_by(A.at.desc()).limit(limit).offset(offset)).all()


def undos(connection: Connection, namespace: str, since: datetime) -> Sequence[Any]:
    """The time and the name of each, latest first."""
    found = select(A.at, A.decision).where(A.namespace == namespace, A.at > since, A.decision.startswith(UNDID))
    return connection.execute(found.distinct().order_by(A.at.desc())).all()


def decided(connection: Connection, namespace: str, times: Collection[datetime]) -> Sequence[Any]:
    found = select(A.at, A.action, A.memory_id).where(A.source == ADMIN, A.namespace == namespace, A.at.in_(times))
    return connection.execute(found.where(A.memory_id.is_not(None)).order_by(A.id)).all()


def _turns_of(namespace: str, user_id: str | None) -> Select[Any]:
    found = select(*turns.COLUMNS).where(T.namespace.concat("") == namespace, turns.OF_A_PERSON).order_by(T.id.desc())
    return found if user_id is None else found.where(T.namespace == namespace, T.user_id == user_id)


def _holding(query: str, *columns: ColumnElement[str]) -> list[ColumnElement[bool]]:
    """Each word is in one of the columns. SQLite folds only ASCII, so the usual spellings are tried."""
    spellings = ({word} if word.isascii() else {word, word.lower(), word.title()} for word in query.split())
    return [or_(*(at.icontains(it, autoescape=True) for at in columns for it in its)) for its in spellings][
        :_MOST_TERMS
    ]


def last_turns(
    connection: Connection,
    namespace: str,
    user_id: str | None,
    limit: int,
    offset: int = 0,
    *,
    query: str = "",
    verdict: str = "",
    outcome: str = "",
    session_id: str = "",
) -> list[Turn]:
    """A turn has a verdict or an outcome if any of its attempts does. `session_id` may be just the start of one."""
    found = _turns_of(namespace, user_id).where(*_holding(query, T.question, T.sql))
    found = found.where(VERDICTS[verdict]) if verdict else found
    found = found.where(OUTCOMES[outcome]) if outcome else found
    found = found.where(T.session_id.startswith(session_id, autoescape=True)) if session_id else found
    return list(map(Turn._make, connection.execute(found.limit(limit).offset(offset))))


def turn(connection: Connection, namespace: str, user_id: str | None, turn_id: int) -> Turn | None:
    row = connection.execute(_turns_of(namespace, user_id).where(T.id == turn_id)).first()
    return Turn._make(row) if row else None


def users(connection: Connection, namespace: str, limit: int | None = _MOST_USERS) -> list[str]:
    named = select(M.user_id).where(M.namespace == namespace, M.user_id != "")
    found = named.union(select(T.user_id).where(T.namespace == namespace)).order_by("user_id")
    return list(connection.scalars(found.limit(limit)))


def edges(connection: Connection, namespace: str, user_id: str | None, query: str, limit: int) -> Sequence[Any]:
    """The newest of the active memories'."""
    found = select(R.source, R.relation, R.target, R.source_slot, R.target_slot, R.memory_id, M.user_id).join(MEMORIES)
    active = found.where(
        *_of(namespace, user_id), _status() == "active", *_holding(query, R.source, R.relation, R.target)
    )
    return connection.execute(active.order_by(R.memory_id.desc()).limit(limit)).mappings().all()


def mentioning(connection: Connection, namespace: str, word: str) -> list[Stored]:
    """Everybody's active memories that may have a word, in lower case, in their text or fragment."""
    places = (func.lower(it).contains(word, autoescape=True) for it in (M.text, M.sql, M.metadata))
    found = select(*COLUMNS).where(M.namespace == namespace, ACTIVE, M.kind != "entity", or_(*places)).order_by(M.id)
    return list(map(Stored._make, connection.execute(found)))
