"""Reads everything that a question could need, then hands it to the pure selection."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from memori_sql import clock
from memori_sql.errors import log
from memori_sql.identity import Scope
from memori_sql.model import Given, Memory, Stored, Traced, Turn, slot_for
from memori_sql.recall import block, selection, tables
from memori_sql.recall.experience.offering import Moment, Offers
from memori_sql.recall.query import Query
from memori_sql.recall.search import Search
from memori_sql.recall.selection import Candidates, Said
from memori_sql.results import Recall
from memori_sql.settings import Settings
from memori_sql.sql.catalog import NOTHING_KNOWN, Catalog
from memori_sql.store import Connection, catalogs, memories, queue, survey, turns
from memori_sql.store.survey import Survey
from memori_sql.text import teaching
from memori_sql.text.secrets import REDACTED
from memori_sql.text.sentences import Mood

_LONGEST_THREAD = 3  # follow-ups of follow-ups
_LOOK_BACK = 12  # turns
_NOTHING = Given(())


@dataclass(frozen=True)
class Request:
    caller: Scope
    query: Query
    conversation: Collection[str]  # the user's messages that the model will see anyway
    unwritten: Sequence[Turn]  # the user's turns that the database has not taken yet
    declined: frozenset[int] = frozenset()
    moment: Moment | None = None  # without one, no example or hint is looked for

    @property
    def question(self) -> str:
        return self.query.text

    def shows(self, question: str) -> bool:
        """By its longest unbroken piece, since the stored form has lost any code, template text or secret."""
        piece = max(question.replace(REDACTED, "\n").split("\n"), key=len)[:200]
        return any(piece in message for message in self.conversation)


@dataclass(frozen=True)
class Recalled:
    block: Recall
    shown: Sequence[Stored] = ()
    matched: Sequence[Stored] = ()  # whether shown or not: a match counts as a use, being shown does not
    given: Given = _NOTHING
    catalog: Catalog = NOTHING_KNOWN

    def tied(self, memories: Sequence[Memory]) -> tuple[Memory, ...]:
        return tuple(tables.tie(self.catalog, memory) for memory in memories)


def recall(connection: Connection, request: Request, settings: Settings) -> Recalled:
    if not settings.conscious_ingest and not settings.auto_ingest:
        return Recalled(Recall())
    shelves, pending = survey.by_shelf(connection, request.caller), []
    if shelves[""].has_pending:
        # Before the memories: a turn that is learned from between the two reads then shows twice, rather than never.
        pending = turns.pending(connection, request.caller)
        shelves = survey.by_shelf(connection, request.caller)
    found = _gather(connection, request, shelves[""], pending, settings)
    lines, considered = selection.select(found, settings)
    offers, choices = Offers(connection, request.caller, shelves, found, settings).at(request.moment, request.query)
    recalled = block.fit(lines, settings.token_budget, offers)
    if recalled.omitted:
        ids = [memory.id for memory in recalled.omitted]
        log.info("memories %s were omitted: they do not fit token_budget=%d", ids, settings.token_budget)
    named, searched = selection.matched(found, settings)
    shown = {memory.id for memory in recalled.memories}
    omitted = {memory.id for memory in recalled.omitted}
    trace = [it._replace(omission="budget") if it.id in omitted else it for it in considered]
    trace += [Traced(row.id, "fix" if row.kind == "fix" else "example", None) for row in offers]
    return Recalled(
        recalled,
        [line.row for line in lines if line.row and line.row.id in shown],
        named + searched,
        Given(trace, choices, recalled.tokens),
        found.catalog,
    )


def _gather(
    connection: Connection, request: Request, view: Survey, pending: Sequence[Turn], settings: Settings
) -> Candidates:
    caller, now = request.caller, clock.now()
    asked = teaching.read(request.question)
    waiting = {turn.uid: turn for turn in (*pending, *request.unwritten)}
    said = [
        Said(sentence, request.shows(turn.question))
        for turn in waiting.values()
        for sentence in teaching.read(turn.question)
        if sentence.tells and (sentence.act or settings.extractor == "llm") and turn.status == "pending"
        if not sentence.temporary or turn.session_id == caller.session_id
    ] + [Said(sentence, request.shows(request.question)) for sentence in asked if sentence.act]

    earlier = _thread(connection, request, now) if teaching.is_follow_up(asked) else []
    query = " ".join([*(turn.question for turn in earlier), request.question])
    standing = memories.standing(connection, view) if view.has_standing else []
    wants_short_term = view.has_short_term and settings.conscious_ingest
    short_term = memories.short_term(connection, view, settings.recall.short_term_limit) if wants_short_term else []
    searched = Search(connection, view, query, settings.recall.search_limit)
    searched.extend(connection, request.query)
    hits = searched.hits(settings)

    redefined = memories.in_slots(connection, view, {slot_for(it.key, it.text) for it in said})
    winners = memories.winners(connection, view, [*standing, *short_term, *(hit.row for hit in hits), *redefined])
    shown = {row.id for row in winners.values()}
    catalog = catalogs.load(connection, caller, view.catalog)
    rules = [row for row in winners.values() if row.standing]
    hints: list[Stored | Turn] = [*(row for row, _ in searched.named), *earlier]
    found = Candidates(
        question=request.question,
        catalog=catalog,
        tables=tables.likelihoods(connection, view, catalog, query, rules, hints),
        declined=request.declined,
        dependencies={row.id for row, depth in searched.named if depth},
        said=said,
        standing=rules,
        named=[row for row, _ in searched.named],
        short_term=[winners[row.slot] for row in short_term if row.slot in winners],
        hits=[
            hit if hit.row.id in shown else hit._replace(row=winners[hit.row.slot])
            for hit in hits
            if hit.row.slot in winners
        ],
        others=list(winners.values()),
    )
    if not earlier or request.shows(earlier[-1].question):
        return found
    closed = memories.closed_since(connection, caller, earlier[-1].created_at)
    return replace(found, earlier=earlier, closed=closed, summary=queue.summary(connection, caller))


def _thread(connection: Connection, request: Request, now: datetime) -> list[Turn]:
    """The last question, from this session and agent if they have one, with those that it followed in turn."""
    caller = request.caller
    recent = [
        (turn, asked)
        for turn in (*turns.before(connection, caller, now, _LOOK_BACK), *request.unwritten)
        if turn.question != request.question
        if (asked := teaching.read(turn.question))
        if any(not sentence.act and sentence.mood in (Mood.QUESTION, Mood.UNCLEAR) for sentence in asked)
    ]
    here = [(turn, asked) for turn, asked in recent if Scope.of(turn) == caller]
    thread: list[Turn] = []
    for turn, asked in reversed((here or recent)[-_LONGEST_THREAD:]):
        thread.insert(0, turn)
        if not teaching.is_follow_up(asked):
            break
    return thread
