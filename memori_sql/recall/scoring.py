"""Scores memories against a question, from the statistics of the caller's own memories and nobody else's."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from memori_sql import clock
from memori_sql.model import IMPORTANCE, Stored
from memori_sql.settings import Settings

# Imagined unrelated memories. Without them, every word of a two-row store would look common.
_PRIOR_ROWS = 20
_K1, _B = 1.2, 0.75  # BM25's usual values


class Hit(NamedTuple):
    row: Stored
    relevance: float
    score: float


class Weights:
    """How rare each of the question's terms is."""

    def __init__(self, asked: Sequence[str], postings: Mapping[str, Sequence[int]], rows: int) -> None:
        self._rows = rows + _PRIOR_ROWS
        self.of = {term: self._idf(len(postings.get(term, ())) or 1) for term in asked}
        self.phrase = f" {' '.join(asked)} "
        self.rare = self._idf(1)
        self.total = sum(self.of.values())

    def _idf(self, rows_with_term: int) -> float:
        return math.log(1 + (max(self._rows - rows_with_term, 0) + 0.5) / (rows_with_term + 0.5))


def shortlist(postings: Mapping[str, Sequence[int]], weights: Weights) -> list[int]:
    """Every id, by the weight of the question's terms that it holds, then newest first."""
    held: dict[int, float] = {}
    for term in sorted(postings):
        weight = weights.of[term]
        for memory_id in postings[term]:
            held[memory_id] = held.get(memory_id, 0.0) + weight
    return sorted(sorted(held, reverse=True), key=held.__getitem__, reverse=True)


def relevance(row: Stored, weights: Weights, usual_length: float) -> float:
    """From 0 to 1: how much each of the memory and the question holds of the other, and whether it is named."""
    terms = row.terms.split()
    counts = Counter(terms)
    shared = [(weights.of[term], times) for term, times in counts.items() if term in weights.of]
    damping = _K1 * (1 - _B + _B * len(terms) / usual_length)
    bm25 = sum(weight * times * (_K1 + 1) / (times + damping) for weight, times in shared)
    held = sum(weight for weight, _ in shared)
    # The rarity of a term that the question lacks is not looked up. It counts as middling.
    covered = held / (held + weights.rare / 2 * (len(counts) - len(shared)))
    named = f" {row.head or row.terms} " in weights.phrase
    return 0.6 * min(1.0, bm25 / weights.total) + 0.22 * covered + 0.18 * named


def recency(row: Stored, now: datetime, settings: Settings) -> float:
    return 1.0 if row.standing else math.exp(-settings.upkeep.decay_per_day * clock.days_between(row.last_used_at, now))


def hit(row: Stored, relevant: float, now: datetime, settings: Settings) -> Hit:
    knobs = settings.recall
    parts = (
        (knobs.relevance_weight, relevant),
        (knobs.importance_weight, IMPORTANCE[row.importance]),
        (knobs.recency_weight, recency(row, now, settings)),
    )
    return Hit(row, relevant, sum(weight * value for weight, value in parts) / (sum(w for w, _ in parts) or 1))
