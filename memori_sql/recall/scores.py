"""Scores memories against a question, from the statistics of the caller's own memories and nobody else's."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from memori_sql.settings import Settings, UpkeepSettings
from memori_sql.system import clock
from memori_sql.types import DEFINITION_KINDS, IMPORTANCE, OBSERVED, Stored

# Imagined unrelated memories. Without them, every word of a two-row store would look common.
PRIOR_ROWS = 20
_K1, _B = 1.2, 0.75  # BM25's usual values
_NAMED = 0.4
_OFTEN = 10  # uses at which frequency is full
_USUAL_DECAY = UpkeepSettings().decay_per_day
_LINKING = frozenset({"mean", "refer", "stand", "defin"})  # every definition has one, and no question
_FORMULA = re.compile(r"[=<>`]|\w[_(]\w")
_NARROWNESS = {"session": 1.0, "agent": 0.75, "user": 0.5, "namespace": 0.0}


class Hit(NamedTuple):
    row: Stored
    relevance: float
    score: float


class Worth(NamedTuple):
    """A memory's claim to short-term memory, from 0 to 1, and the parts of it."""

    score: float
    importance: float
    frequency: float
    recency: float


class Weights:
    """How rare each of the question's terms is."""

    def __init__(self, asked: Sequence[str], postings: Mapping[str, Sequence[int]], rows: int) -> None:
        self._rows = rows + PRIOR_ROWS
        self.of = {term: self._idf(len(postings.get(term, ())) or 1) for term in asked}
        self.phrase = f" {' '.join(asked)} "
        self.pairs = _pairs(asked)
        self.rare = self._idf(1)
        self.total = sum(self.of.values())

    def _idf(self, rows_with_term: int) -> float:
        return math.log(1 + (max(self._rows - rows_with_term, 0) + 0.5) / (rows_with_term + 0.5))


def by_words(row: Stored, weights: Weights, usual_length: float) -> float:
    """From 0 to 1: how much each of the memory and the question holds of the other, and whether it is named."""
    terms = row.terms.split()
    distinct = set(terms)
    if not (shared := sorted(distinct & weights.of.keys())):
        return 0.0
    damping = _K1 * (1 - _B + _B * len(terms) / usual_length)
    bm25 = held = 0.0
    for term in shared:
        weight, times = weights.of[term], terms.count(term)
        bm25 += weight * times * (_K1 + 1) / (times + damping)
        held += weight
    # The rarity of a term that the question lacks is not looked up. It counts as middling.
    lacking = weights.rare / 2 * len(distinct.difference(shared, _LINKING))
    # A definition without a key has its name somewhere in it, most likely in two words that the question has too.
    is_named = row.kind in DEFINITION_KINDS and not row.key and not weights.pairs.isdisjoint(_pairs(terms))
    return max(
        _NAMED * is_named,
        0.4 * bm25 / (bm25 + 2 * weights.rare)  # half of it for two rare terms, however long the question
        + 0.3 * min(1.0, bm25 / weights.total)
        + 0.15 * held / (held + lacking)
        + 0.15 * (f" {row.head or row.terms} " in weights.phrase),
    )


def _pairs(terms: Sequence[str]) -> set[tuple[str, str]]:
    """Of words, or of Chinese bigrams."""
    return {(first, second) for first, second in pairwise(terms) if len(first) > 1 < len(second)}


def relevance(row: Stored, words: float, closeness: float, linked: float) -> float:
    """From 0 to 1. Words and meaning add up as two chances do; a link in the graph or from a key is a floor."""
    meaning = closeness and closeness * (0.4 if _FORMULA.search(row.text) else 0.8)  # embedders read code badly
    return max(linked, 1 - (1 - words) * (1 - meaning))


def recency(row: Stored, now: datetime, decay_per_day: float) -> float:
    return 1.0 if row.standing else math.exp(-decay_per_day * clock.days_between(row.last_used_at, now))


def may_be_promoted(row: Stored) -> bool:
    """Short-term memory is for a user's own knowledge and the team's definitions. Rules need no place in it."""
    if row.standing or row.category or row.source == OBSERVED:
        return False
    return bool(row.user_id) or row.kind in DEFINITION_KINDS or IMPORTANCE[row.importance] >= IMPORTANCE["high"]


def worth(row: Stored, now: datetime, decay_per_day: float = _USUAL_DECAY) -> Worth:
    """What a user took the trouble to say stays ahead of what was loaded in bulk, however long ago it was."""
    parts = IMPORTANCE[row.importance], min(1.0, row.uses / _OFTEN), recency(row, now, decay_per_day)
    is_told = row.turn_id is not None or row.importance == "critical"
    return Worth(0.4 * parts[0] + 0.2 * parts[1] + 0.1 * parts[2] + 0.3 * is_told, *parts)


def hit(row: Stored, relevant: float, now: datetime, settings: Settings) -> Hit:
    knobs = settings.recall
    weighed = (
        knobs.relevance_weight * relevant
        + knobs.importance_weight * IMPORTANCE[row.importance]
        + knobs.recency_weight * recency(row, now, settings.upkeep.decay_per_day)
        + knobs.scope_weight * _NARROWNESS[row.level]
    )
    total = knobs.relevance_weight + knobs.importance_weight + knobs.recency_weight + knobs.scope_weight
    return Hit(row, relevant, weighed / (total or 1))
