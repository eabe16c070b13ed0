"""What upkeep does to a row, as pure functions."""

from datetime import datetime, timedelta
from typing import NamedTuple

from memori_sql import clock
from memori_sql.model import IMPORTANCE, Stored
from memori_sql.recall.scoring import recency
from memori_sql.settings import Settings
from memori_sql.text import claims, conflicts

_OFTEN = 10  # uses at which frequency is full
_NEVER_PROMOTED = ("preference", "rule", "example", "fix")  # the first two are in every block already


class Promotion(NamedTuple):
    """A row of short-term memory, less its owner. The lowest sorts first."""

    score: float
    memory_id: int
    importance_score: float
    frequency_score: float
    recency_score: float
    expires_at: datetime | None


def promotion(row: Stored, now: datetime, settings: Settings) -> Promotion | None:
    """The row's place in short-term memory, if it has earned one and was used lately."""
    knobs = settings.upkeep
    expires_at = None if row.importance == "critical" else row.last_used_at + timedelta(days=knobs.short_term_days)
    if row.kind in _NEVER_PROMOTED or (expires_at and expires_at <= now):
        return None
    scores = IMPORTANCE[row.importance], min(1.0, row.uses / _OFTEN), recency(row, now, settings)
    score = 0.5 * scores[0] + 0.3 * scores[1] + 0.2 * scores[2]
    return Promotion(score, row.id, *scores, expires_at) if score >= knobs.promotion_threshold else None


def has_expired(row: Stored, now: datetime, settings: Settings) -> bool:
    if row.expires_at and row.expires_at <= now:
        return True
    unimportant = IMPORTANCE[row.importance] <= IMPORTANCE["low"] and not row.standing and not row.locked
    return unimportant and clock.days_between(row.last_used_at, now) >= settings.upkeep.unused_days


def likeness(row: Stored) -> int:
    """Cheap, and equal for any two duplicates."""
    if row.standing:
        return hash(tuple(claims.subject(row.text)))
    return hash(frozenset(row.terms.split()) - {"alway", "now"})


def are_duplicates(row: Stored, other: Stored) -> bool:
    """Only if nothing is lost by keeping one: the same sense, key, fragment, metadata, lock and lifetime."""

    def rest(it: Stored) -> tuple[object, ...]:
        return it.standing or it.kind, it.key and it.slot, it.sql, it.metadata, it.locked, it.expires_at

    return rest(row) == rest(other) and conflicts.same_meaning(row.text, other.text, standing=row.standing)
