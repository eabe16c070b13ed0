"""Puts the candidates of all four sources before the one scorer."""

from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

from memori_sql import clock
from memori_sql.identity import Scope
from memori_sql.model import Filter, Stored, in_force
from memori_sql.recall import graph, keys, scoring
from memori_sql.recall.fulltext import Matches
from memori_sql.recall.keys import Named
from memori_sql.recall.query import Query
from memori_sql.recall.scoring import Hit
from memori_sql.settings import Settings
from memori_sql.store import Connection, memories
from memori_sql.text import words
from memori_sql.text.cleaning import clip
from memori_sql.text.teaching import READ_LIMIT

_CANDIDATES = 40  # from each source that ranks
_DEPENDED_ON = 0.4  # the relevance of a definition that a named one uses
_EVERYTHING = Filter()


class Found(NamedTuple):
    named: list[Named]
    hits: list[Hit]  # best first, the named ones among them


def search(
    connection: Connection, caller: Scope, query: Query, wanted: Filter, limit: int, settings: Settings
) -> list[tuple[Stored, float | None]]:
    """The best matches with their scores, or without a query the newest memories."""
    if not query.text.strip():
        return [(row, None) for row in islice(memories.listing(connection, caller, wanted), limit)]
    named, hits = find(connection, caller, query, limit, settings, wanted)
    certain = {row.id for row, depth in named if not depth}
    chosen: list[Hit] = []
    waiting = iter(sorted(hits, key=lambda hit: hit.row.id not in certain))
    while page := list(islice(waiting, limit - len(chosen))):
        if wanted.is_of_the_present:
            winners = in_force(memories.in_slots(connection, caller, {hit.row.slot for hit in page}))
            page = [hit for hit in page if winners.get(hit.row.slot, hit.row).id == hit.row.id]
        chosen += page
    return [(hit.row, hit.score) for hit in sorted(chosen, key=_rank)]


def find(
    connection: Connection, caller: Scope, query: Query, least: int, settings: Settings, wanted: Filter = _EVERYTHING
) -> Found:
    """At least `least` hits, if that many pass the filter and share a term with the query or have a vector."""
    text, now = clip(query.text, READ_LIMIT), clock.now()
    names, count = words.names_in(text), memories.count(connection, caller)
    meaning = query.meaning if wanted.is_of_the_present else None  # only active rows have vectors
    named = keys.named(connection, caller, names) if wanted.is_of_the_present else []
    linked = graph.linked(connection, caller, names, wanted)
    wordings = [Matches(connection, caller, it, wanted, count) for it in (text, query.rewrite) if it is not None]
    sources: list[Callable[[int], Sequence[int]]] = [it.best for it in wordings]
    if meaning:
        sources.append(lambda most: meaning.nearest(connection, caller, most, count))

    rows = {row.id: row for row, _ in named if memories.passes(row, wanted, now)}
    read = {row.id for row, _ in named}
    enough = most = max(_CANDIDATES, 4 * least)
    while True:
        offered = [source(most) for source in sources]
        ids = set(linked).union(*offered) - read
        rows |= {row.id: row for row in memories.by_ids(connection, caller, ids) if memories.passes(row, wanted, now)}
        read |= ids
        if all(len(it) < most or 2 * len(rows.keys() & it) >= enough for it in offered):
            break
        most *= 4  # the filter has taken too many

    candidates = list(rows.values())
    for row, depth in named:
        linked[row.id] = max(linked.get(row.id, 0.0), _DEPENDED_ON if depth else 0.0)
    close = meaning.closeness(connection, caller, rows) if meaning else {}
    by_words = zip(*(it.relevances(candidates) for it in wordings), strict=True)
    hits = [
        scoring.hit(row, scoring.relevance(row, max(its), close.get(row.id, 0), linked.get(row.id, 0)), now, settings)
        for row, its in zip(candidates, by_words, strict=True)
    ]
    return Found(named, sorted(hits, key=_rank))


def _rank(hit: Hit) -> tuple[float, int]:
    return -round(hit.score, 4), -hit.row.id
