"""Analyses: the query that answered a turn, under a title. They are memories of a category of their own."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, or_, select

from memori_sql.identity import Scope
from memori_sql.store import turns, versions
from memori_sql.store.audit import Actor
from memori_sql.store.memories import ACTIVE, INACTIVE, M
from memori_sql.store.steps import S
from memori_sql.store.turns import T
from memori_sql.text.strings import clip, one_line
from memori_sql.types import OBSERVED, Draft, Turn, in_category

MOST = 2_000  # of one user
LONGEST_SQL = 10_000
UNTITLED = "low"  # the importance of one whose title is the user's own words, and so lasts no longer than they do
_LONGEST_TITLE = 300


def slot_of(turn: Turn) -> str:
    return in_category("analysis", turn.uid)


def draft(turn: Turn, sql: str, title: str | None, aliases: Sequence[str] = ()) -> Draft:
    """It is also found by the month in which it was asked."""
    return Draft(
        text=one_line(clip(title or turn.question, _LONGEST_TITLE)),
        kind="analysis",
        sql=sql,
        source=OBSERVED,
        importance="medium" if title else UNTITLED,
        aliases=tuple(dict.fromkeys((*aliases, f"{turn.created_at.astimezone():%B}"))),
        shadows=slot_of(turn),
    )


def add_for_old_turns(connection: Connection) -> None:
    """For the turns of a format that had no analyses. Each is titled with its question."""
    rejected = select(S.id).where(S.turn_id == T.id, S.fate == "corrected", S.correction.is_(None)).exists()
    answered = select(*turns.AS_THEY_RAN).where(T.question != "", T.sql.is_not(None), ~rejected)
    for namespace, user_id in connection.execute(select(T.namespace, T.user_id).distinct()).all():
        user = Scope(namespace, user_id)
        theirs = answered.where(T.namespace == namespace, T.user_id == user_id).order_by(T.created_at.desc())
        found = [Turn._make(row) for row in connection.execute(theirs.limit(MOST))][::-1]
        used = versions.used_slots(connection, user, [slot_of(it) for it in found])
        openings = [
            versions.opening(user, draft(it, it.sql, None), it.created_at, Actor.of(user, OBSERVED), it.id)
            for it in found
            if it.sql and len(it.sql) <= LONGEST_SQL and slot_of(it) not in used
        ]
        versions.open_first_versions(connection, openings)


def outdated(
    connection: Connection, namespace: str, owner: str, titled_before: datetime, untitled_before: datetime
) -> list[int]:
    """The ids of an owner's that are past their time, or beyond the most that are kept."""
    found: list[int] = []
    for half in (ACTIVE, INACTIVE):
        own = select(M.id).where(M.namespace == namespace, M.owner == owner, half, M.source == OBSERVED)
        is_old = or_(M.valid_from < titled_before, (M.importance == UNTITLED) & (M.valid_from < untitled_before))
        found += connection.scalars(own.where(is_old))
        found += connection.scalars(own.where(~is_old).order_by(M.id.desc()).offset(MOST))
    return found
