"""Reads what a question needs beside the snapshots, then hands it all to the pure selection."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from memori_sql.errors import log
from memori_sql.experience.offers import Examples, Moment, Offers
from memori_sql.identity import Scope
from memori_sql.recall import selection, snapshot, tables
from memori_sql.recall.earlier import Earlier
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.scores import Hit
from memori_sql.recall.search import Search, search_view
from memori_sql.recall.selection import Chosen, Extras, Question
from memori_sql.recall.sitting import Sitting
from memori_sql.recall.view import View
from memori_sql.results import Recall
from memori_sql.settings import Settings
from memori_sql.sql.catalog import NOTHING_KNOWN, Catalog
from memori_sql.sql.datasources import NO_CLUES, Clues
from memori_sql.store import Connection, catalogs, memories, reads, turns
from memori_sql.system import clock
from memori_sql.text import words
from memori_sql.text.strings import READ_LIMIT, clip
from memori_sql.types import Choice, Given, SearchFilter, Turn

_FIRST = Earlier()
_NOTHING = Chosen()
_ANALYSES = 5
_LIKELY_SHOWN = 100  # of short-term memory
_OFFERS_SHARE = 0.25  # of the room in a context window that is nearly full


@dataclass(frozen=True)
class Request:
    caller: Scope
    query: SearchQuery
    conversation: Collection[str]  # the user's messages that the model will see anyway
    recent: Callable[[], Sequence[Turn]]  # as `recent_turns` gives them
    declined: frozenset[int] = frozenset()
    moment: Moment | None = None  # without one, no example, hint or analysis is looked for
    turn: Turn | None = None  # if the question is that of a stored turn
    earlier: Earlier = _FIRST
    datasource: str | None = None
    clues: Clues = NO_CLUES  # to the database, for when none is named
    room: float = math.inf  # the tokens that the model's context window has left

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
    """Starts the reads for a question. Inside `reads.together` they go on while the caller waits for its own."""

    def __init__(self, connection: Connection, request: Request, settings: Settings) -> None:
        self.query = request.query
        self.question = reads.later(connection, lambda: question_of(connection, request, settings))
        self.examples = Examples(connection, request.caller, request.query, settings)
        self.analyses = reads.later(connection, lambda: _analyses(connection, request, settings))


def recall(connection: Connection, request: Request, settings: Settings, sources: Sources | None = None) -> Recalled:
    if not settings.conscious_ingest and not settings.auto_ingest:
        return Recalled()
    caller, earlier = request.caller, request.earlier
    with reads.together(connection):
        if sources is None or sources.query != request.query:
            sources = Sources(connection, request, settings)
        shown_before = reads.later(connection, lambda: memories.by_ids(connection, caller, earlier.ids))
        question, allowance = sources.question(), _OFFERS_SHARE * request.room
        offers, choices = Offers(connection, question, sources.examples, settings, allowance).at(request.moment)
        extras = Extras(sources.analyses() if request.moment and settings.auto_ingest else (), offers, shown_before())
    room = request.room - (min(settings.experience.token_budget, allowance) if offers else 0)
    chosen = selection.choose(question, extras, earlier, settings, room)
    if chosen.omitted:
        log.info("memories %s were omitted: the block has no room for them", [row.id for row in chosen.omitted])
    return Recalled(chosen, choices, question.catalog)


def recent_turns(
    connection: Connection, caller: Scope, unwritten: Sequence[Turn], moment: datetime
) -> Callable[[], list[Turn]]:
    """Oldest first. They are read before the memories: a turn that is learned from in between is then not missed."""

    def read() -> list[Turn]:
        known = {turn.uid: turn for turn in (*unwritten, *turns.exchanges(connection, caller, moment))}
        return sorted((it for it in known.values() if it.intent != "program" or it.sql), key=lambda it: it.created_at)

    return reads.later(connection, read)


def sitting_of(request: Request) -> Sitting:
    moment = request.turn.created_at if request.turn else clock.now()
    return Sitting.of(request.recent(), request.caller, request.question, request.conversation, moment)


def question_of(connection: Connection, request: Request, settings: Settings) -> Question:
    caller, query = request.caller, request.query._replace(text=clip(request.question, READ_LIMIT))
    snapshots = reads.later(connection, lambda: snapshot.current(connection, caller))
    catalog = reads.later(connection, lambda: catalogs.in_force(connection, caller, request.datasource, request.clues))
    sitting = sitting_of(request)
    view, hits = searched(connection, caller, View(snapshots(), clock.now()), query, sitting.names, settings)
    return Question(query.text, caller, view, sitting, catalog(), request.clues.tables, request.declined, hits)


def searched(
    connection: Connection, caller: Scope, view: View, query: SearchQuery, followed: Collection[str], settings: Settings
) -> tuple[View, list[Hit]]:
    """The hits for a query, and the view with whatever rows they and the query's keys need.

    The database searches only what the snapshots cannot: vectors, the graph, and owners that are too large.
    """
    names = words.names_in(query.text)
    if view.is_whole and not query.meaning and not view.has_edges(names):
        return view, search_view(view, query, settings)
    search = Search(connection, caller.at(""), query.text, 0)
    search.extend(connection, query)
    hits = search.hits(settings)
    slots = {hit.row.slot for hit in hits} | view.slots_named({*names, *followed}) | view.slots_inflected(query.text)
    wanted, tried = set() if view.is_whole else slots, set[str]()
    while True:
        view = view.with_rows(memories.in_slots(connection, caller.at(""), wanted))
        tried |= wanted
        likely = (
            *filter(None, map(view.at, slots)),
            *view.rules,
            *(it for _, it in islice(view.ranked(), _LIKELY_SHOWN)),
        )
        if view.is_whole or not (wanted := view.unread_grounds(likely) - tried):
            return view, hits


def _analyses(connection: Connection, request: Request, settings: Settings) -> list[Hit]:
    kind = SearchFilter(kinds=("analysis",))
    search = Search(connection, request.caller.at("analysis"), request.question, _ANALYSES, kind, by_key=False)
    search.extend(connection, request.query)
    return search.hits(settings)
