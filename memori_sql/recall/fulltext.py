"""The full-text source: the index gives the memories that hold each term, and the rest happens here."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from memori_sql.identity import Viewer
from memori_sql.recall import scores
from memori_sql.recall.scores import Weights
from memori_sql.store import Connection, memories, postings
from memori_sql.store.postings import Postings
from memori_sql.text import words
from memori_sql.types import SearchFilter, Stored

_MOST_TERMS = 300


@lru_cache(maxsize=64)  # a question is searched for among memories, examples and analyses
def _in_order(text: str) -> Sequence[str]:
    return tuple(words.terms(text)[-_MOST_TERMS:])


def terms_in(text: str) -> list[str]:
    return list(dict.fromkeys(_in_order(text)))


class Matches:
    """What shares terms with one wording of the question."""

    def __init__(self, text: str, index: Callable[[Sequence[str]], Postings]) -> None:
        asked = terms_in(text)
        ids, rows = index(asked) if asked else Postings({}, 0)
        self._weights = Weights(_in_order(text), ids, rows)
        rarest_first = sorted(ids, key=lambda it: (len(ids[it]), it))
        self._rarest_first = [(self._weights.of[term], ids[term]) for term in rarest_first]

    def best(self, count: int) -> list[int]:
        """By the weight of the question's terms that they hold, then newest first."""
        held: dict[int, float] = {}
        left = sum(weight for weight, _ in self._rarest_first)
        for weight, ids in self._rarest_first:
            # Once enough hold more than the remaining terms could give, no newcomer can catch up.
            if len(held) >= count and len(ids) > count and (last := sorted(held.values())[-count]) > left + 1e-9:
                held = {it: so_far for it, so_far in held.items() if so_far + left + 1e-9 >= last}
                for memory_id in held.keys() & ids:
                    held[memory_id] += weight
            else:
                held |= dict.fromkeys(ids, weight) | {it: held[it] + weight for it in held.keys() & ids}
            left -= weight
        return sorted(sorted(held, reverse=True), key=held.__getitem__, reverse=True)[:count]

    def relevances(self, rows: Sequence[Stored]) -> Iterator[float]:
        lengths = [row.terms.count(" ") + 1 for row in rows]
        usual_length = sum(lengths) / len(lengths) if rows else 1
        return (scores.by_words(row, self._weights, usual_length) for row in rows)


def stored_postings(connection: Connection, caller: Viewer, wanted: SearchFilter, asked: Sequence[str]) -> Postings:
    """The index holds only active rows, so any others are read."""
    if wanted.is_of_the_present:
        return postings.of(connection, caller, asked).get(connection)
    ids: dict[str, list[int]] = {}
    count = 0
    for count, row in enumerate(memories.listing(connection, caller, wanted), 1):  # noqa: B007
        for term in set(row.terms.split()).intersection(asked):
            ids.setdefault(term, []).append(row.id)
    return Postings(ids, count)
