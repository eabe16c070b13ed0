"""What upkeep does to a row, as pure functions."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import accumulate
from typing import NamedTuple

from memori_sql.recall import scores
from memori_sql.settings import Settings
from memori_sql.system import clock
from memori_sql.text import words
from memori_sql.types import IMPORTANCE, Stored

_CONDENSED_KINDS = ("fact", "skill", "context")
_FEWEST_SOURCES, _MOST_SOURCES = 3, 8
_LONGEST_SOURCES = 400  # characters in all, so that their summary fits a block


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
    is_kept = row.importance == "critical" or knobs.short_term_days is None
    expires_at = None if is_kept else row.last_used_at + timedelta(days=knobs.short_term_days or 0)
    if not scores.may_be_promoted(row) or (expires_at and expires_at <= now):
        return None
    worth = scores.worth(row, now, knobs.decay_per_day)
    return Promotion(worth.score, row.id, *worth[1:], expires_at) if worth.score >= knobs.promotion_threshold else None


def has_expired(row: Stored, now: datetime, settings: Settings) -> bool:
    if row.has_lapsed(now):
        return True
    unimportant = IMPORTANCE[row.importance] <= IMPORTANCE["low"] and not row.standing and not row.locked
    return unimportant and clock.days_between(row.last_used_at, now) >= settings.upkeep.unused_days


def may_be_condensed(row: Stored) -> bool:
    """Of a row that has expired: whether it did so for want of use, and is neither rule, definition nor summary."""
    return row.kind in _CONDENSED_KINDS and not (row.key or row.sql or row.expires_at)


def groups(rows: Sequence[Stored]) -> Iterator[list[Stored]]:
    """Groups of rows that share a term and their metadata. The rarest shared term binds first."""
    holders: dict[tuple[str, str | None], list[Stored]] = {}
    for row in sorted(rows, key=lambda row: row.id):
        for term in dict.fromkeys(words.terms(row.text)):
            if not term[0].isdigit():
                holders.setdefault((term, row.metadata), []).append(row)
    taken: set[int] = set()
    for sharing in sorted(holders.values(), key=len):
        free = [row for row in sharing if row.id not in taken]
        while len(group := _first_that_fit(free)) >= _FEWEST_SOURCES:
            taken.update(row.id for row in group)
            free = free[len(group) :]
            yield group


def _first_that_fit(rows: Sequence[Stored]) -> list[Stored]:
    lengths = accumulate(len(row.text) for row in rows[:_MOST_SOURCES])
    return [row for row, length in zip(rows, lengths, strict=False) if length <= _LONGEST_SOURCES]


def particulars(row: Stored) -> Hashable:
    """What two rows must share before either may stand for the other. No vector tells "650" from "750"."""
    said = frozenset(words.literals(row.text)), words.symbols(row.text)
    return row.kind, row.key and row.slot, row.sql, row.metadata, row.locked, row.expires_at, row.sources, said
