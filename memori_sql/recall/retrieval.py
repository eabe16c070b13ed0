"""Reads what a question needs beside the snapshots, then hands it all to the pure selection."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any

from memori_sql.errors import log
from memori_sql.identity import Scope
from memori_sql.recall import reference, selection, snapshot, tables
from memori_sql.recall.earlier import Earlier
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.scores import Hit
from memori_sql.recall.search import CANDIDATES, Archive, Search, search_view
from memori_sql.recall.selection import Chosen, Extras, Question
from memori_sql.recall.sitting import Sitting
from memori_sql.recall.view import View
from memori_sql.results import Recall
from memori_sql.settings import Settings
from memori_sql.sql.catalog import NOTHING_KNOWN, Catalog
from memori_sql.sql.datasources import NO_CLUES, Clues
from memori_sql.store import Connection, catalogs, memories, reads, snapshots, turns
from memori_sql.store.reads import Read
from memori_sql.store.snapshots import Generation
from memori_sql.system import clock
from memori_sql.text import words
from memori_sql.text.strings import READ_LIMIT, clip
from memori_sql.types import Choice, Given, Stored, Turn

_FIRST = Earlier()
_NOTHING = Chosen()
_LIKELY_SHOWN = 100  # of short-term memory
_OFFERS_SHARE = 0.25  # of the room in a context window that is nearly full

Offering = Callable[[Question, float], tuple[Sequence[Stored], Sequence[Choice]]]
"""Gives the example and the hint that fit in so many tokens, and how each was chosen."""


@dataclass(frozen=True)
class Request:
    caller: Scope
    query: SearchQuery
    conversation: Collection[str]  # the user's messages that the model will see anyway
    unwritten: Sequence[Turn] = ()  # the user's, which the database has not taken yet
    declined: frozenset[int] = frozenset()
    datasource: str | None = None
    clues: Clues = NO_CLUES  # to the database, for when none is named
    turn: Turn | None = None  # if the question is that of a stored turn

    @property
    def question(self) -> str:
        return self.query.text


@dataclass(frozen=True)
class Recalled:
    chosen: Chosen = _NOTHING
    choices: Sequence[Choice] = ()
    catalog: Catalog = NOTHING_KNOWN

    @property
    def given(self) -> Given:
        return Given(self.chosen.trace, self.choices, self.chosen.tokens, block=self.chosen.text)

    def public(self) -> Recall:
        chosen = self.chosen
        shown, omitted = (
            tuple(tables.tie(self.catalog, row.public()) for row in rows if row.category != "analysis")
            for rows in (chosen.shown, chosen.omitted)
        )
        return Recall(text=chosen.text, memories=shown, omitted=omitted, tokens=chosen.tokens)


class Sources:
    """What a question needs of the database. None of its `reads` waits for another, so they can share a round trip."""

    def __init__(self, connection: Connection, request: Request) -> None:
        self.connection, self.request, caller = connection, request, request.caller
        self._moment = request.turn.created_at if request.turn else clock.now()
        self.exchanges = turns.exchanges(caller, self._moment)
        self._generations = snapshots.generations(caller.at(""))
        self._catalogs = catalogs.digests(caller, request.datasource or "")
        self.analyses = Archive(connection, caller, "analysis", request.query)

    @property
    def reads(self) -> list[Read[Any]]:
        """The turns come before the memories: one that is learned from in between is then not missed."""
        return [self.exchanges, self._generations, self._catalogs, *self.analyses.reads]

    @cached_property
    def recent(self) -> list[Turn]:
        """Oldest first."""
        known = {turn.uid: turn for turn in (*self.request.unwritten, *self.exchanges.get(self.connection))}
        return sorted((it for it in known.values() if it.intent != "program" or it.sql), key=lambda it: it.created_at)

    @cached_property
    def sitting(self) -> Sitting:
        request = self.request
        return Sitting.of(self.recent, request.caller, request.question, request.conversation, self._moment)

    @cached_property
    def view(self) -> View:
        return view_of(self.connection, self.request.caller, self._generations)

    def rows(self, ids: Collection[int]) -> dict[int, Stored]:
        """Those of these memories that the caller can see, whatever their status."""
        known = self.view.known(ids) if ids else {}
        others = memories.by_ids(self.connection, self.request.caller, {it for it in ids if it not in known})
        return known | {row.id: row for row in others}

    def question(self, settings: Settings) -> Question:
        request, sitting, view = self.request, self.sitting, self.view
        query = request.query._replace(text=clip(request.question, READ_LIMIT))
        hits = searched(self.connection, request.caller, view, query, sitting.names, settings)
        catalog = catalogs.having(self.connection, self._catalogs).meant(request.datasource or "", request.clues)
        return Question(
            query.text, request.caller, view, sitting, catalog, request.clues.tables, request.declined, hits
        )


def recall(
    sources: Sources,
    settings: Settings,
    offering: Offering | None = None,
    earlier: Earlier = _FIRST,
    room: float = math.inf,
) -> Recalled:
    """`room` is the tokens that the model's context window has left. Without an `offering`, no past query is added."""
    if not settings.conscious_ingest and not settings.auto_ingest:
        return Recalled()
    reads.send_ahead(sources.connection, sources.reads)
    question = sources.question(settings)
    extras, choices = Extras(shown_before=list(sources.rows(earlier.ids).values())), list[Choice]()
    if offering and settings.auto_ingest:
        allowance = min(settings.experience.token_budget, _OFFERS_SHARE * room)
        offers, choices[:] = offering(question, allowance)
        extras = extras._replace(analyses=sources.analyses.hits(sources.connection, settings), offers=offers)
        room -= allowance if offers else 0
    chosen = selection.choose(question, extras, earlier, settings, room)
    if chosen.omitted:
        log.info("memories %s were omitted: the block has no room for them", [row.id for row in chosen.omitted])
    return Recalled(chosen, choices, question.catalog)


def view_of(connection: Connection, caller: Scope, generations: Read[list[Generation]] | None = None) -> View:
    """`generations` are the caller's, and may have been read already."""
    numbers = (generations or snapshots.generations(caller.at(""))).get(connection)
    return View([snapshot.current(connection, caller.namespace, it) for it in numbers], clock.now())


def searched(
    connection: Connection, caller: Scope, view: View, query: SearchQuery, followed: Collection[str], settings: Settings
) -> list[Hit]:
    """The hits for a query. The view gains whatever rows a block for it may need, also for the `followed` names.

    The database searches only what the snapshots cannot: vectors, the graph, and owners that are too large.
    """
    names = words.names_in(query.text)
    has_edges, candidates = view.has_edges(names), reference.CANDIDATES if view.has_a_reference else CANDIDATES
    if view.is_whole and not query.meaning and not has_edges:
        return search_view(view, query, candidates, settings)
    search = Search(connection, caller.at(""), query.text, candidates, by_key=has_edges)
    search.extend(connection, query)
    hits = search.hits(settings)
    if not view.is_whole:
        view.add([hit.row for hit in hits])
        fetch = partial(memories.in_slots, connection, caller.at(""))
        view.complete(view.slots_named({*names, *followed}) | view.slots_inflected(query.text), fetch)
        likely = [it.row.slot for it in (*view.rules, *islice(view.ranked(), _LIKELY_SHOWN))]
        likely += reference.slots_beside(view, reference.best_tables(hits, tables.usual_use))
        view.complete([*likely, *(it.row.slot for it in hits[: settings.recall.search_limit])], fetch)
    return hits
