"""Chooses the block. It is a pure function of the memories in force, the question and the sitting."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

from memori_sql.identity import Scope
from memori_sql.recall import earlier as blocks_before
from memori_sql.recall import reference, wording
from memori_sql.recall.block import Block
from memori_sql.recall.earlier import Earlier
from memori_sql.recall.locks import is_overruled_by
from memori_sql.recall.scores import Hit
from memori_sql.recall.sitting import Sitting, may_rest_on
from memori_sql.recall.snapshot import Entry
from memori_sql.recall.tables import LikelyTables, tables_of
from memori_sql.recall.view import View
from memori_sql.recall.wording import Line
from memori_sql.settings import Settings
from memori_sql.sql import datasources
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.links import Links
from memori_sql.sql.outline import are_same, outline
from memori_sql.sql.table import short
from memori_sql.text import words
from memori_sql.text.tokens import count_tokens
from memori_sql.types import DEFINITION_KINDS, IMPORTANCE, Omission, Reason, Stored, Traced, Turn, without_symbols

FOR_RULES, FOR_THE_NAMED = 6_000, 12_000  # tokens, to which the default budget stretches
_BESIDE_THEM = 600  # tokens that it then still has for the rest
# Shares of the budget. Each stops one kind of line from crowding out those that claim after it.
_LATEST_SHARE, _MATCHES_SHARE, _SHORT_TERM_SHARE, _SITTING_SHARE, _NAMES_SHARE = 0.3, 0.2, 0.65, 0.9, 0.08
_LATEST = 3  # exchanges, and messages that are not learned from yet
_MOST_MATCHES, _MOST_FACTS, _MOST_UNCONFIRMED, _MOST_TABLES, _MOST_NOTES, _MOST_VALUES = 5, 12, 10, 8, 200, 8
_ANALYSES, _LEAST_RELEVANCE, _AS_GOOD = 2, 0.1, 0.8
_MOST_MISFITS = 8  # in a row, after which the room is taken to be used up


@dataclass(frozen=True)
class Question:
    """A question, with all that is known beside it."""

    text: str
    caller: Scope
    view: View
    sitting: Sitting
    catalog: Catalog
    prompted: Collection[str] = ()  # the tables that the prompt declares
    declined: Set[int] = frozenset()
    hits: Sequence[Hit] = ()  # best first

    @cached_property
    def named(self) -> dict[Entry, Reason]:
        """What it names, and after each what that rests on."""
        names = self.view.named(words.names_in(self.text))
        here = [it for it in names if it.row.datasource not in self.catalog.others]
        spelled = [it for it in here if set(words.symbols(it.row.key or "")) <= set(self.text)]
        rivals = Counter(without_symbols(it.row.slot) for it in here)
        direct = [it for it in here if it in spelled or rivals[without_symbols(it.row.slot)] == 1]
        synonyms = {slot for it in direct for slot in it.row.stands_for}
        grounds = dict.fromkeys(ground for it in direct for ground in self.view.with_grounds(it))
        return {
            it: "locked" if it.row.locked else "named" if it in direct or it.row.slot in synonyms else "dependency"
            for it in grounds
        }

    @cached_property
    def _suspended(self) -> set[int | None]:
        return {it.row.suspends for it in self.view.rules if it.row.id not in self.declined}

    @cached_property
    def _locks(self) -> list[Stored]:
        return [it.row for it in self.view.rules if it.row.locked and not self.withholds(it.row)]

    def withholds(self, row: Stored) -> bool:
        """Whether the memory cannot apply in the database that the question is about."""
        catalog = self.catalog
        if not (row.sql or row.tables) and row.datasource in catalog.others:
            return True
        return catalog.lacks(row) or datasources.is_elsewhere(catalog, row, self.text)

    def omission(self, row: Stored) -> Omission | None:
        """Why a memory in force does not hold for this question, if it does not."""
        is_set_aside = row.id in self.declined or row.lineage in self._suspended
        if not row.locked and (is_set_aside or (row.filters and any(is_overruled_by(row, it) for it in self._locks))):
            return "overruled"
        return "withheld" if (self.catalog.is_synced or self.catalog.whole) and self.withholds(row) else None


class Extras(NamedTuple):
    """What the database has for a question, beside the memories in force."""

    analyses: Sequence[Hit] = ()  # best first
    offers: Sequence[Stored] = ()
    shown_before: Sequence[Stored] = ()  # the rows of `Earlier.ids`


@dataclass(frozen=True)
class Chosen:
    text: str = ""
    tokens: int = 0
    shown: Sequence[Stored] = ()  # the most needed first
    omitted: Sequence[Stored] = ()  # that bear on the question, and did not fit
    omitted_rules: Sequence[Stored] = ()
    matched: Sequence[Stored] = ()  # whether shown or not: a match counts as a use, being shown does not
    trace: Sequence[Traced] = ()


def choose(question: Question, extras: Extras, earlier: Earlier, settings: Settings, room: float) -> Chosen:
    """`room` is what the model's context window has left, in tokens. Each step claims before those below it."""
    choice = _Choice(question, earlier, settings, room)
    if not earlier.is_settled:
        choice.retractions(extras.shown_before)
        choice.rules()
        choice.named()
        choice.latest()
        choice.matches()
        choice.joins()
        choice.short_term()
        choice.analyses(extras.analyses, extras.offers)
        choice.rest_of_the_sitting()
        choice.long_term()
    return choice.result([it for it in extras.offers if it.kind == "fix" or not earlier.is_settled])


class _Choice:
    def __init__(self, question: Question, earlier: Earlier, settings: Settings, room: float) -> None:
        self._question, self._view, self._earlier, self._settings = question, question.view, earlier, settings
        self._room = room
        self._budget = min(settings.token_budget, room)
        self._block = Block(None if earlier.is_empty else earlier.has)
        self._traced: dict[int, Traced] = {}
        self._omitted: list[Stored] = []
        self._omitted_rules: list[Stored] = []
        self._matched: list[Stored] = []
        self._unasked = 0
        self._turns_given: set[int | None] = {*question.sitting.passed_over}
        self._told_of: set[int] = set()  # the ended memories that the block has mentioned
        self._searches, self._is_conscious = settings.auto_ingest, settings.conscious_ingest
        self._named = question.named if self._searches else {}

    def retractions(self, shown_before: Sequence[Stored]) -> None:
        for row in self._earlier.ended(self._view, shown_before, self._question.omission):
            said = blocks_before.retracted(self._view, row)
            if self._block.take([wording.ended(said)] if said else [], self._stretched(FOR_RULES)):
                self._traced[row.id] = Traced(row.id, "earlier", "ended")
                self._told_of.add(row.id)

    def rules(self) -> None:
        for rule in (it for it, bears in self._rules if bears):
            reason: Reason = "locked" if rule.row.locked else "standing"
            limit = self._stretched(FOR_RULES)
            if not self._claim(rule, reason, limit) and not self._block.take([rule.line], limit):
                self._omitted_rules.append(rule.row)

    def named(self) -> None:
        self._matched += [it.row for it in self._named]
        for entry, reason in self._named.items():
            self._claim(entry, reason, self._stretched(FOR_THE_NAMED))
        self._budget = self._stretched(max(self._budget, self._block.spent + _BESIDE_THEM))
        for entry in self._view.inflected(self._question.text) if self._searches else ():
            self._claim(entry, "search", self._budget)

    def latest(self) -> None:
        """The end of the sitting, with the definitions that it named, and what is not learned or confirmed yet."""
        limit = self._further(_LATEST_SHARE)
        for at, line in enumerate(self._quotes[:_LATEST]):
            self._block.take([line], limit if at else self._budget)
        self._exchanges(1, self._budget)
        self._exchanges(_LATEST, limit)
        for entry in self._view.named(self._question.sitting.names) if self._searches else ():
            self._claim(entry, "search", self._budget)
        for row in self._view.waiting("review")[: -_MOST_UNCONFIRMED - 1 : -1]:
            if not self._question.withholds(row) and self._block.take([wording.unconfirmed(row)], limit):
                self._traced[row.id] = Traced(row.id, "unconfirmed", None)

    def matches(self) -> None:
        """The facts that change queries on the likely tables, and the few hits that are plainly relevant."""
        if not self._searches:
            return
        limit, least = self._further(_MATCHES_SHARE), self._settings.recall.min_relevance
        for entry in self._bearing(self._view.notes)[:_MOST_FACTS]:
            self._claim(entry, "table", limit)
        matching = [entry for entry, relevance in self._hits if relevance >= least][:_MOST_MATCHES]
        self._matched += [it.row for it in matching]
        for entry in matching:
            self._claim(entry, "search", self._budget)

    def joins(self) -> None:
        """The columns that hold values in the question, and the way from its likely metrics to its likely tables."""
        if not self._searches:
            return
        question, limit = self._question, self._further(_MATCHES_SHARE)
        for it in sorted(self._values, key=lambda it: -self._likely.rank(it[0]))[:_MOST_VALUES]:
            self._block.take([wording.value(*it, self._view.now)], limit)
        likely = [it.row for it in (*self._named, *(it for it, _ in self._hits[: 2 * _MOST_MATCHES]))]
        starts = dict.fromkeys(row.named_tables[0] for row in likely if row.kind == "metric" and row.named_tables)
        ends = {short(it) for row in likely for it in row.named_tables} | set(
            map(short, self._likely.names if starts else ())
        )
        for start in islice(starts, _MOST_MATCHES):
            paths = Links(question.catalog, self._view.links).paths(start)
            for link in (it for end, path in paths.items() if end in ends for it in path or ()):
                if link.row and (entry := self._view.at(link.row.slot)):
                    self._claim(entry, "table", limit)

    def short_term(self) -> None:
        """An imported reference comes later: whole if it fits, and else by search."""
        if self._is_conscious:
            for rule in (it for it, bears in self._rules if not bears):
                self._claim(rule, "locked" if rule.row.locked else "standing", self._spare(_SHORT_TERM_SHARE))
            told = (it for it in self._view.short_term() if it.line.section is not wording.Section.REFERENCE)
            self._fill(told, "short-term", _SHORT_TERM_SHARE)

    def analyses(self, hits: Sequence[Hit], offers: Sequence[Stored]) -> None:
        """The two best that differ, and a third if it is nearly as good as the first."""
        taken: list[Hit] = []
        for hit in (it for it in hits if it.relevance >= _LEAST_RELEVANCE and it.row.turn_id not in self._turns_given):
            row = hit.row
            most = _ANALYSES + bool(taken and hit.relevance >= _AS_GOOD * taken[0].relevance)
            if len(taken) >= most:
                break
            is_repeated = any(are_same(row.sql, it.sql) for it in (*offers, *(it.row for it in taken)))
            is_banned = any(may_rest_on(row.text, row.sql, row.valid_from, it) for it in self._banned)
            if is_repeated or is_banned or self._question.omission(row):
                continue
            if self._take_query(wording.analysis(row), row.text, row.sql, self._budget):
                self._traced[row.id] = Traced(row.id, "analysis", None)
                self._turns_given.add(row.turn_id)
                taken.append(hit)

    def rest_of_the_sitting(self) -> None:
        self._exchanges(None, _SITTING_SHARE * self._budget)
        for line in self._quotes[_LATEST:]:
            self._block.take([line], _SITTING_SHARE * self._budget)

    def long_term(self) -> None:
        """Fill the room with the best, and name the definitions that are left out all the same."""
        if self._is_conscious and self._fits(self._view.short_term()):
            self._fill(self._view.short_term(), "short-term", 1)
        share = 1 if self._fits(self._view.ranked()) else 1 - _NAMES_SHARE
        if self._searches:
            is_ranked = self._is_conscious and self._view.has_a_reference and share < 1
            hits = [it for it, _ in self._hits if not (is_ranked and wording.is_reference(it.row))]
            self._fill(hits[: self._settings.recall.search_limit], "search", share)
            if is_ranked:
                self._reference(share)
            slots = self._view.slots_of_tables(self._likely.names[:_MOST_TABLES])[:_MOST_NOTES]
            self._fill(self._bearing(list(filter(None, map(self._view.at, slots)))), "table", share)
        if self._is_conscious:
            self._fill((rule for rule, _ in self._rules), "standing", share)
            everything = self._view.ranked() if self._searches else self._view.short_term()
            self._fill(everything, "short-term", share)
        if self._searches and not self._earlier.has_listed_names:
            self._names()

    def result(self, offers: Sequence[Stored]) -> Chosen:
        block = self._block
        for row in offers:
            block.offer(row)
            self._traced[row.id] = Traced(row.id, "fix" if row.kind == "fix" else "example", None)
        omitted = [row for row in self._omitted if row.id not in block.rows]
        trace = [
            it._replace(omission=None) if it.omission and it.id in block.rows else it for it in self._traced.values()
        ]
        rules = [it for it in self._omitted_rules if it.id not in block.rows]
        return Chosen(block.text, block.tokens, list(block.rows.values()), omitted, rules, self._matched, trace)

    def _reference(self, share: float) -> None:
        """A raw table's column is left out if a line has its description already."""
        best = reference.ranked(self._view, list(self._question.hits), self._likely.use)
        parts = best[: reference.IN_FULL], best[reference.IN_FULL :]
        for entries, briefly in zip(parts, (False, True), strict=True):
            new = (it for it in entries if self._likely.use(it.row) >= 1 or not self._block.describes(it.line))
            self._fill(new, "search", share, briefly=briefly)

    def _stretched(self, tokens: float) -> float:
        return min(tokens, self._room) if self._settings.budget_stretches else self._budget

    def _further(self, share: float) -> float:
        return min(self._budget, self._block.spent + share * max(self._budget, _BESIDE_THEM))

    def _spare(self, share: float) -> float:
        """For what nothing asked for. Earlier blocks count too, or a conversation would be given all in the end."""
        return share * self._budget - self._block.repeated

    def _claim(self, entry: Entry, reason: Reason, limit: float) -> bool:
        """Take a memory that the question needs. Whatever of it is left out is traced too, with the cause."""
        if entry.row.id in self._block.rows:
            return True
        grounds = [entry] if self._omission(entry) else self._view.with_grounds(entry)
        is_taken = self._take(grounds, limit)
        self._trace(grounds, reason)
        return is_taken

    def _fill(self, entries: Iterable[Entry], reason: Reason, share: float, *, briefly: bool = False) -> None:
        """Take memories that nothing asked for, while they fit in this share of the budget."""
        most, misfits = self._settings.recall.short_term_limit if reason == "short-term" else None, 0
        for entry in entries:
            if entry.row.id in self._block.rows or self._omission(entry):
                continue
            if misfits >= _MOST_MISFITS or (most is not None and self._unasked >= most):
                return
            grounds = self._view.with_grounds(entry)
            if self._take(grounds, self._spare(share), briefly=briefly):
                self._trace(grounds, reason)
                self._unasked += reason == "short-term"
                misfits = 0
            else:
                misfits += 1

    def _take(self, grounds: Sequence[Entry], limit: float, *, briefly: bool = False) -> bool:
        """A memory goes in with all that it rests on, or not at all."""
        if not self._view.is_whole and self._view.lacks_a_ground(grounds):
            return False
        return self._block.take([it.line for it in grounds if not self._omission(it)], limit, briefly=briefly)

    def _trace(self, grounds: Sequence[Entry], reason: Reason) -> None:
        for entry in grounds:
            if (row := entry.row).id in self._traced:
                continue
            why = (entry in self._named and not row.standing and self._named[entry]) or reason
            if why in ("locked", "standing") and entry is not grounds[0] and not row.locked:
                why = "search"
            omission = None if row.id in self._block.rows else self._omission(entry) or "budget"
            self._traced[row.id] = Traced(row.id, why, omission)
            if omission == "budget":
                self._omitted.append(row)

    def _omission(self, entry: Entry) -> Omission | None:
        question = self._question
        return "overruled" if entry in self._redefined else question.omission(entry.row)

    @cached_property
    def _redefined(self) -> set[Entry]:
        """By a set phrase that waits to be learned from."""
        question = self._question
        named = question.named if self._settings.extractor == "rules" else ()
        return {it for it in named if not it.row.locked and question.sitting.redefines(it.row, question.caller)}

    def _fits(self, entries: Iterable[Entry]) -> bool:
        room = self._spare(1) - self._block.spent
        for entry in (it for it in entries if it.row.id not in self._block.rows):
            if (room := room - entry.line.forms[0][1]) < 0:
                return False
        return self._view.is_whole

    def _exchanges(self, count: int | None, limit: float) -> None:
        """The newest. Of a whole sitting, the first comes next, since people refer to it."""
        turns = self._unheld[:count] if count else self._unheld[-1:] + self._unheld
        for turn in turns:
            if not (turn.id and turn.id in self._turns_given) and self._take_query(
                wording.exchange(turn), turn.question, turn.sql, limit
            ):
                self._turns_given.add(turn.id)

    def _take_query(self, line: Line, asked: str, sql: str | None, limit: float) -> bool:
        """With word of what held when it was written, and no longer does."""
        over = [row for row in self._over if row.id not in self._told_of and may_rest_on(asked, sql, line.when, row)]
        over = [row for row in over if self._earlier.has_not_retracted(row)]
        if is_taken := self._block.take([line, *map(wording.ended, over)], limit):
            self._told_of.update(row.id for row in over)
            self._traced |= {row.id: Traced(row.id, "earlier", "ended") for row in over}
        return is_taken

    def _names(self) -> None:
        entries = chain(self._named, (it for it, _ in self._hits), self._view.ranked())
        definitions = (it.row for it in entries if it.row.kind in DEFINITION_KINDS and it.row.key)
        lacking = (row for row in definitions if row.id not in self._block.rows and not self._question.omission(row))
        room = self._budget - self._block.spent
        keys = list(dict.fromkeys(row.key or "" for row in islice(lacking, max(0, int(room)) // 2 + 1)))
        count, room = 0, room - count_tokens(f"{wording.Section.LACKING.value}\n- , and others\n")
        while count < len(keys) and (room := room - count_tokens(f", {keys[count]}")) >= 0:
            count += 1
        if count:
            has_more = count < len(keys) or not self._view.is_whole
            self._block.take([wording.lacking(keys[:count], has_more, self._view.now)], self._budget)

    @cached_property
    def _values(self) -> list[tuple[str, str, str]]:
        return self._question.catalog.values_named(words.names_in(self._question.text))

    @cached_property
    def _likely(self) -> LikelyTables:
        question = self._question
        hinted = [table for it in question.named for table in tables_of(question.catalog, it.row)]
        hinted += [table for table, _, _ in self._values]
        hinted += [table for turn in question.sitting.thread[-1:] for table in outline(turn.sql or "").tables]
        return LikelyTables(question.catalog, question.text, hinted, question.prompted, self._view.habits)

    @cached_property
    def _hits(self) -> list[tuple[Entry, float]]:
        """Those that the question does not name, best first."""
        found = ((self._view.at(hit.row.slot), hit) for hit in self._question.hits if hit.relevance > 0)
        unnamed = [(it, hit) for it, hit in found if it and it not in self._question.named]
        unnamed.sort(key=lambda it: -it[1].score * self._likely.use(it[0].row))
        return [(it, hit.relevance) for it, hit in unnamed if not (it.row.standing and self._is_conscious)]

    def _by_need(self, entries: Sequence[Entry]) -> list[tuple[Entry, bool]]:
        """Each with whether it may bear on the question."""
        if not entries:
            return []
        bearings = self._likely.bearings(it.row for it in entries)
        relevance = {hit.row.id: hit.relevance for hit in self._question.hits}

        def need(row: Stored) -> tuple[float, ...]:
            weight = bearings[row.id].weight + relevance.get(row.id, 0) / 2
            return row.locked, weight, IMPORTANCE[row.importance], row.id

        return [(it, bearings[it.row.id].bears) for it in sorted(entries, key=lambda it: need(it.row), reverse=True)]

    def _bearing(self, entries: Sequence[Entry]) -> list[Entry]:
        return [entry for entry, bears in self._by_need(entries) if bears]

    @cached_property
    def _rules(self) -> list[tuple[Entry, bool]]:
        return self._by_need(self._view.rules) if self._is_conscious else []

    @cached_property
    def _quotes(self) -> list[Line]:
        question, has_a_model = self._question, self._settings.extractor == "llm"
        said = question.sitting.unlearned(question.caller, self._view.now, has_a_model=has_a_model)
        return [wording.quote(text, when) for text, when in said]

    @cached_property
    def _banned(self) -> list[Stored]:
        """What no query in the block may rest on: it was forgotten, or is declined or withheld for this question."""
        question = self._question
        considered = (it.row for it in (*self._view.rules, *question.named))
        left_out = (row for row in considered if row.id in question.declined or question.withholds(row))
        forgotten = {
            row.lineage for row in self._view.ended if row.status == "forgotten" and not self._view.at(row.slot)
        }
        return [*left_out, *(row for row in self._view.ended if row.lineage in forgotten)]

    @cached_property
    def _over(self) -> list[Stored]:
        """What has ended with nothing in the block to say so. A definition's own line has its value before."""

        def is_over(row: Stored) -> bool:
            if row.status == "superseded" and row.standing:
                return not any(row.sql == it.row.sql for it in self._view.rules if it.row.lineage == row.lineage)
            return row.status in ("withdrawn", "expired") and not self._view.at(row.slot)

        return list(filter(is_over, self._view.ended))

    @cached_property
    def _unheld(self) -> list[Turn]:
        return self._question.sitting.unheld(self._view.ended, self._banned)
