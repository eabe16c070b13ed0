"""Puts the candidates of all four sources before the one scorer."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import islice

from memori_sql.identity import Scope, Viewer
from memori_sql.recall import graph, keys, scores, tables
from memori_sql.recall.fulltext import Matches, stored_postings, terms_in
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.scores import Hit
from memori_sql.recall.view import View
from memori_sql.settings import Settings
from memori_sql.store import Connection, catalogs, memories, postings, scheduled
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.text import words
from memori_sql.text.strings import READ_LIMIT, clip
from memori_sql.types import CATEGORIES, Memory, SearchFilter, Stored

CANDIDATES = 40  # from each source that ranks
_DEPENDED_ON = 0.4  # the relevance of a definition that a named one uses
_EVERYTHING = SearchFilter()


class Search:
    """The candidates for a text: about so many, if they pass the filter and share a term or have a vector."""

    def __init__(
        self,
        connection: Connection,
        view: Viewer,
        text: str,
        candidates: int,
        wanted: SearchFilter = _EVERYTHING,
        admits: Callable[[Stored], bool] = bool,
        *,
        by_key: bool = True,
    ) -> None:
        self._view = view
        self._wanted = wanted
        self._admits = admits
        self._enough = candidates
        self._now = clock.now()
        self._rows: dict[int, Stored] = {}
        self._read: set[int] = set()
        self._wordings: list[Matches] = []
        self._closeness: dict[int, float] = {}
        text = clip(text, READ_LIMIT)
        names = words.names_in(text) if by_key else frozenset()
        self._match(connection, text)
        self.named = keys.named(connection, view, names) if wanted.is_of_the_present else []
        linked = graph.linked(connection, view, names, wanted)
        self._linked = {row.id: relevance for row, relevance in linked.items()}
        self._linked |= {row.id: max(self._linked.get(row.id, 0), _DEPENDED_ON) for row, depth in self.named if depth}
        self._keep((*(row for row, _ in self.named), *linked))

    def extend(self, connection: Connection, query: SearchQuery) -> None:
        """Add what the optional models have made of the question."""
        if query.rewrite:
            self._match(connection, query.rewrite)
        if (meaning := query.meaning) and self._wanted.is_of_the_present:  # only active rows have vectors
            holders = postings.holders(connection, self._view)
            self._take(connection, lambda most: meaning.nearest(connection, holders, most, holders.memories))
            self._closeness = meaning.closeness(connection, holders, self._rows)

    def hits(self, settings: Settings) -> list[Hit]:
        """Best first, the named ones among them."""
        return _scored(list(self._rows.values()), self._wordings, self._closeness, self._linked, self._now, settings)

    def _match(self, connection: Connection, text: str) -> None:
        self._wordings.append(Matches(text, partial(stored_postings, connection, self._view, self._wanted)))
        self._take(connection, self._wordings[-1].best)

    def _take(self, connection: Connection, best: Callable[[int], Sequence[int]]) -> None:
        """From a source that ranks, asking for more for as long as the filter takes too many."""
        most = self._enough
        while True:
            self._fetch(connection, offered := best(most))
            if len(offered) < most or 2 * len(self._rows.keys() & offered) >= self._enough:
                return
            most *= 4

    def _fetch(self, connection: Connection, ids: Iterable[int]) -> None:
        read = memories.active if self._wanted.is_of_the_present else memories.by_ids
        self._keep(read(connection, self._view, set(ids) - self._read))

    def _keep(self, rows: Iterable[Stored]) -> None:
        for row in rows:
            self._read.add(row.id)
            if memories.passes(row, self._wanted, self._now) and self._admits(row):
                self._rows[row.id] = row


class Archive:
    """A search among a caller's examples, fixes or analyses. Its `reads` need not wait for one another."""

    def __init__(self, connection: Connection, caller: Scope, category: str, query: SearchQuery) -> None:
        self._view, self._wanted = caller.at(category), SearchFilter(kinds=(category,))
        self._query = query._replace(text=clip(query.text, READ_LIMIT))
        terms = terms_in(self._query.text)
        self.reads = (
            postings.of(connection, self._view, terms),
            postings.best(connection, self._view, terms, CANDIDATES),
        )

    def hits(self, connection: Connection, settings: Settings) -> list[Hit]:
        """Best first."""
        query, now = self._query, clock.now()
        if query.meaning or query.rewrite:
            search = Search(connection, self._view, query.text, CANDIDATES, self._wanted, by_key=False)
            search.extend(connection, query)
            return search.hits(settings)
        if not (found := self.reads[0].get(connection)).ids:
            return []
        rows = [row for row in self.reads[1].get(connection) if memories.passes(row, self._wanted, now)]
        return _scored(rows, [Matches(query.text, lambda _: found)], {}, {}, now, settings)


def _scored(
    rows: Sequence[Stored],
    wordings: Sequence[Matches],
    closeness: Mapping[int, float],
    linked: Mapping[int, float],
    now: datetime,
    settings: Settings,
) -> list[Hit]:
    hits = []
    for row, *by_words in zip(rows, *(it.relevances(rows) for it in wordings), strict=True):
        relevance = scores.relevance(row, max(by_words), closeness.get(row.id, 0), linked.get(row.id, 0))
        hits.append(scores.hit(row, relevance, now, settings))
    return sorted(hits, key=_rank)


def search_view(view: View, query: SearchQuery, candidates: int, settings: Settings) -> list[Hit]:
    """By words alone, with no read of the database. Best first."""
    wordings = [Matches(text, view.postings) for text in (query.text, query.rewrite) if text is not None]
    ids = dict.fromkeys(memory_id for it in wordings for memory_id in it.best(candidates))
    return _scored(
        [row for row in view.known(ids).values() if not row.has_lapsed(view.now)], wordings, {}, {}, view.now, settings
    )


def search(
    database: Database,
    caller: Scope,
    text: str,
    ready: Callable[[], SearchQuery],
    wanted: SearchFilter,
    limit: int,
    settings: Settings,
) -> list[Memory]:
    """The best matches with their scores, or without a text the newest memories.

    `ready` waits for the optional models. They work while the other sources are read, with no connection held for them.
    """
    scheduled.begin_due(database, caller.namespace)
    view = caller.at(*(it for it in CATEGORIES if it != "analysis" or it in wanted.kinds))
    with database.read() as connection:
        catalog = catalogs.in_force(connection, caller)

        def admits(row: Stored) -> bool:
            return (wanted.is_of_the_present and catalog.lacks(row)) == wanted.withheld

        if not text.strip():
            newest = islice(filter(admits, memories.listing(connection, view, wanted)), limit)
            return [tables.tie(catalog, row.public()) for row in newest]
        found = Search(connection, view, text, max(CANDIDATES, 4 * limit), wanted, admits)
    query = ready()
    certain = {row.id for row, depth in found.named if not depth}
    chosen: list[Hit] = []
    with database.read() as connection:
        found.extend(connection, query)
        waiting = iter(sorted(found.hits(settings), key=lambda hit: hit.row.id not in certain))
        while page := list(islice(waiting, limit - len(chosen))):
            winners = memories.in_force_at(
                connection, caller, {hit.row.slot for hit in page if wanted.is_of_the_present}
            )
            chosen += [hit for hit in page if winners.get(hit.row.slot, hit.row).id == hit.row.id]
    return [tables.tie(catalog, hit.row.public(hit.score)) for hit in sorted(chosen, key=_rank)]


def metadata_keys(database: Database, caller: Scope, wanted: SearchFilter) -> set[str]:
    with database.read() as connection:
        rows = memories.listing(connection, caller, replace(wanted, metadata={}))
        return {key for row in rows if row.metadata for key in json.loads(row.metadata)}


def _rank(hit: Hit) -> tuple[float, int]:
    return -round(hit.score, 4), -hit.row.id
