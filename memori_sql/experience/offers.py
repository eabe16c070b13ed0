"""Finds the candidates of both horizons, and offers what the selectors take and vetting lets pass."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from memori_sql.experience import features, selector, validity
from memori_sql.experience.selector import Features
from memori_sql.recall import block, wording
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.retrieval import Request
from memori_sql.recall.scores import Hit
from memori_sql.recall.search import Archive
from memori_sql.recall.selection import Question
from memori_sql.settings import Settings
from memori_sql.sql.outline import are_same, normal
from memori_sql.store import Connection, policies
from memori_sql.store.reads import Read
from memori_sql.system import clock
from memori_sql.text import failures, phrases
from memori_sql.types import Choice, Horizon, Report, Stored, in_force

CANDIDATES = 10
_LEAST_RELEVANCE = 0.1  # of a candidate
_LEAST_MATCH = 0.33  # of a fix, for the static policy: more than half of the error's wording, or all of its names
_AS_GOOD_AS_EQUAL = 0.9
_MOST_VETTED = 4


class Moment(NamedTuple):
    """Where a turn stands when a call is made."""

    is_start: bool = True
    error: str | None = None
    sql: str | None = None  # that has just gone wrong

    @classmethod
    def of(cls, reports: Sequence[Report], *, is_step: bool) -> "Moment":
        faults = [it for it in reports if it.fate != "ok"]
        return cls(False, faults[-1].error, faults[-1].sql) if faults else cls(not is_step)


def examples(connection: Connection, archive: Archive, settings: Settings) -> list[Hit]:
    """Best first, and none that is shadowed."""
    hits = [hit for hit in archive.hits(connection, settings) if hit.relevance >= _LEAST_RELEVANCE]
    winners = in_force(hit.row for hit in hits)
    return [hit for hit in hits if winners[hit.row.slot] is hit.row]


class Offers:
    """For one call. Its `reads` can share a round trip with recall's."""

    def __init__(self, connection: Connection, request: Request, settings: Settings) -> None:
        self._connection, self._caller, self._settings = connection, request.caller, settings
        self._examples = Archive(connection, request.caller, "example", request.query)
        self._weights = policies.serving(request.caller, "episode")
        self.reads: list[Read[Any]] = [*self._examples.reads, self._weights]
        self._rows: list[Stored] = []
        self._choices: list[Choice] = []

    def at(self, moment: Moment, question: Question, allowance: float) -> tuple[list[Stored], list[Choice]]:
        """The hint has the first claim on the allowance. The example stays through a turn, but is one choice."""
        self._question, self._room = question, allowance - block.TAG_TOKENS
        if moment.error and self._room > 0:
            self._hint(moment.error, moment.sql or "")
        hints = len(self._choices)
        if self._room > 0 and self._is_settled(question.text):
            self._example(question.text, moment.sql)
        return self._rows[::-1], self._choices if moment.is_start else self._choices[:hints]

    def _is_settled(self, question: str) -> bool:
        """An example cannot be held against what is taught but not yet learned."""
        pending = self._question.sitting.pending
        return phrases.stands_alone(question) and not any(phrases.taught(turn.question) for turn in pending)

    def _hint(self, error: str, sql: str) -> None:
        error = failures.masked(error, sql) if sql else failures.gist(error)
        weights = policies.serving(self._caller, "step")
        hits = Archive(self._connection, self._caller, "fix", SearchQuery(error)).hits(self._connection, self._settings)
        if error == failures.UNEXPLAINED:  # then only the query can show that it is the same mistake
            hits = [hit for hit in hits if _has_the_mistake(sql, hit.row)]
        described = {hit.row.id: features.of_fix(error, sql, hit.row) for hit in hits}
        hits.sort(key=lambda hit: -described[hit.row.id][0])
        self._offer("step", hits, weights, lambda its: [described[it.row.id] for it in its], _LEAST_MATCH, error + sql)

    def _example(self, question: str, wrong: str | None) -> None:
        found = examples(self._connection, self._examples, self._settings)
        hits = [hit for hit in found if not wrong or not are_same(hit.row.sql, wrong)]
        least, weights = self._settings.recall.min_relevance, self._weights
        self._offer("episode", hits, weights, lambda its: features.of_examples(question, its), least, question)

    def _offer(
        self,
        horizon: Horizon,
        hits: Sequence[Hit],
        weights: Read[dict[str, Mapping[str, float]]],
        describe: Callable[[Sequence[Hit]], Features],
        least: float,
        seed: str,
    ) -> None:
        hits = [hit for hit in hits[: CANDIDATES + _MOST_VETTED] if wording.offered(hit.row)[1] <= self._room]
        for _ in range(_MOST_VETTED):  # vetting costs queries, so only what is taken is vetted
            if not hits:
                return
            described = describe(hits[:CANDIDATES])
            sure = _the_one_sure(horizon, described)
            usual, exploration = selector.static(described, least), self._settings.experience.exploration
            choice = selector.choose(
                horizon, described, usual, weights.get(self._connection), exploration, self._luck(seed)
            )
            option = choice.chosen if sure is None else sure
            row = hits.pop(option).row if option < len(described) else None
            if row is None or validity.holds(self._connection, self._question, row):
                self._choices += [choice] if sure is None else []
                self._rows += [row] if row else []
                self._room -= wording.offered(row)[1] if row else 0
                return

    def _luck(self, seed: str) -> float:
        """The same for every step of a turn, in whichever process."""
        drawn = f"{self._caller}{clock.now().date()}{seed}".encode(errors="replace")
        return int.from_bytes(hashlib.blake2b(drawn, digest_size=6).digest()) / 2**48


def _has_the_mistake(sql: str, fix: Stored) -> bool:
    """Whether the query has all that the fix took out."""
    removed = set(normal(wording.failed_sql(fix) or "").split()) - set(normal(fix.sql or "").split())
    return set() < removed <= set(normal(sql).split())


def _the_one_sure(horizon: Horizon, described: Features) -> int | None:
    """The only candidate for this very question or error. No selector is asked then, and nobody experiments."""
    likeness = features.NAMES[horizon].index("same words" if horizon == "episode" else "match")
    sure = [option for option, it in enumerate(described) if it[likeness] >= _AS_GOOD_AS_EQUAL]
    return sure[0] if len(sure) == 1 else None
