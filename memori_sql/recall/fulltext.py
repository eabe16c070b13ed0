"""The full-text source: the index gives the memories that hold each term, and the rest happens here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import nlargest

from memori_sql.identity import Scope
from memori_sql.model import Filter, Stored
from memori_sql.recall import scoring
from memori_sql.recall.scoring import Weights
from memori_sql.store import Connection, memories
from memori_sql.text import words

_MOST_TERMS = 300


class Matches:
    """What shares terms with one wording of the question."""

    def __init__(self, connection: Connection, caller: Scope, text: str, wanted: Filter, rows: int) -> None:
        in_order = words.terms(text)[-_MOST_TERMS:]
        asked = list(dict.fromkeys(in_order))
        postings: Mapping[str, Sequence[int]] = {}
        if asked and wanted.is_of_the_present:
            postings = memories.postings(connection, caller, asked)
        elif asked:  # the index holds only active rows
            postings, rows = _postings_of(memories.listing(connection, caller, wanted), asked)
        self._weights = Weights(in_order, postings, rows)
        self._held: dict[int, float] = {}
        for term in sorted(postings):
            weight, held = self._weights.of[term], self._held
            for memory_id in postings[term]:
                held[memory_id] = held.get(memory_id, 0.0) + weight

    def best(self, count: int) -> list[int]:
        """By the weight of the question's terms that they hold, then newest first."""
        return [memory_id for _, memory_id in nlargest(count, zip(self._held.values(), self._held, strict=True))]

    def relevances(self, rows: Sequence[Stored]) -> Iterator[float]:
        lengths = [row.terms.count(" ") + 1 for row in rows if row.id in self._held]
        usual_length = sum(lengths) / len(lengths) if lengths else 1
        return (scoring.by_words(row, self._weights, usual_length) for row in rows)


def _postings_of(rows: Iterable[Stored], asked: Sequence[str]) -> tuple[dict[str, list[int]], int]:
    postings: dict[str, list[int]] = {}
    count = 0
    for count, row in enumerate(rows, 1):  # noqa: B007
        for term in set(row.terms.split()).intersection(asked):
            postings.setdefault(term, []).append(row.id)
    return postings, count
