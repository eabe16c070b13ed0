"""Holds a query against the memories that recall gives its question."""

from collections.abc import Sequence, Set
from functools import cached_property
from typing import NamedTuple

from memori_sql.check.waivers import Waivers
from memori_sql.identity import FIELDS, Scope
from memori_sql.recall import retrieval, tables
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.retrieval import Request, Sources
from memori_sql.results import Check, Verdict
from memori_sql.settings import Settings
from memori_sql.sql import datasources, links
from memori_sql.sql.links import Link, Links
from memori_sql.sql.metrics import Metric, repeated
from memori_sql.sql.parser import LONGEST_SQL
from memori_sql.sql.query import Claim, Finding, Query
from memori_sql.sql.repeats import Repeats
from memori_sql.sql.statements import find_sql, reflects
from memori_sql.sql.table import short
from memori_sql.store import Connection, catalogs, memories, turns
from memori_sql.system import clock
from memori_sql.types import DEFINITION_KINDS, Memory, ReadOnly, Stored, Traced, Turn

_EARLIER_VERSIONS = 10
_ASKED_FOR = ("named", "locked", "dependency")


class _Case(NamedTuple):
    row: Stored
    claim: Claim
    traced: Traced | None


def turn_of(connection: Connection, caller: Scope, sql: str, question: str | None) -> Turn | None:
    """The caller's last turn, if it is the one that this SQL answered."""
    last = next(iter(turns.recent(connection, caller, clock.now())), None)
    return last if last and last.sql and last.sql == find_sql(sql) and question in (None, last.question) else None


class Verification:
    """One query, parsed once."""

    def __init__(self, sources: Sources, sql: str, dialect: str | None = None) -> None:
        self._sources, request = sources, sources.request
        self.catalog = catalogs.in_force(
            sources.connection, request.caller, request.datasource, datasources.in_query(sql)
        )
        self.query = Query(sql, self.catalog, dialect, request.question)

    @classmethod
    def of_step(cls, connection: Connection, turn: Turn, sql: str) -> "Verification":
        asked = turn.question
        request = Request(Scope.of(turn), SearchQuery(asked), [asked], datasource=turn.datasource, turn=turn)
        return cls(Sources(connection, request), sql)

    def check(self, settings: Settings, trace: Sequence[Traced] | None = None) -> Check:
        """`trace` is what recall gave the question. Rules hold whether or not this instance injects them."""
        if trace is None:
            everything = settings.model_copy(update={"conscious_ingest": True, "auto_ingest": True})
            trace = retrieval.recall(self._sources, everything).chosen.trace
        query, catalog, cases = self.query, self.catalog, _cases(self._sources, self.query.sql, trace)
        usable = (it for it in cases if it.row.standing or not catalog.lacks(it.row))
        found = [(case, it) for case in usable if (it := self._finding(query, case))]
        if any(it.outcome == "violated" and not case.row.locked for case, it in found):
            waivers = Waivers(self._sources, query.sql, trace)
            found = [(case, waivers.allowing_for(case.row, it)) for case, it in found]
        violated = [(case, it) for case, it in found if it.outcome == "violated"]
        # A filter on a column that is gone would not run.
        if repaired := _repaired(
            query, [case for case, it in violated if it.can_be_mended and not catalog.lacks(case.row)]
        ):
            again = ((case, self._finding(repaired, case)) for case, _ in violated)
            violated = [(case, it) for case, it in again if it and it.outcome == "violated"]
        joins = self._repeating_joins(besides={it.reason for _, it in found})
        return Check(
            sql=query.sql,
            verdicts=(*(self._verdict(case.row.public(), it) for case, it in found), *joins),
            repaired_sql=repaired.sql if repaired else None,
            remaining=(*(self._verdict(case.row.public(), it) for case, it in violated), *joins),
        )

    @cached_property
    def _links(self) -> Links:
        return Links(self.catalog, self._sources.view.links)

    def _finding(self, query: Query, case: _Case) -> Finding | None:
        row, found = case.row, _judge(query, case)
        if found and row.kind == "metric" and found.outcome in ("obeyed", "unknown"):
            return (
                Metric(query, case.claim, self.catalog, Repeats(query.reads, self.catalog, self._links)).fault()
                or found
            )
        if found and row.filters and row.standing and found.outcome == "not applicable":
            own = set(map(short, self.catalog.tables_of(row)))
            if pointing := next(
                (it.name for it in query.reads if own & self._links.paths(it.name).keys() - {short(it.name)}), None
            ):
                reason = f"it does not reach {pointing}, whose rows point to its table"
                return Finding("unknown" if row.locked else "not applicable", reason)
        return found

    def _repeating_joins(self, besides: Set[str]) -> list[Verdict]:
        """One verdict for each, unless a metric's has given the same reason."""
        repeats = {repeated(it): it for it in Repeats(self.query.reads, self.catalog, self._links).in_sums()}
        declined = self._sources.request.declined
        joins = [(it.row.public() if it.row else _of_a_key(it), found) for found, it in repeats.items()]
        return [self._verdict(*it) for it in joins if it[1].reason not in besides and it[0].id not in declined]

    def _verdict(self, memory: Memory, found: Finding) -> Verdict:
        memory = tables.tie(self.catalog, memory)
        return Verdict(memory=memory, outcome=found.outcome, reason=found.reason, clause=found.clause)


def _of_a_key(link: Link) -> Memory:
    """It stands for what only the schema says, and so has the id 0."""
    text, empty = links.worded(short(link.many), short(link.one)), ("taught_by", *FIELDS)
    return Memory(
        **dict.fromkeys(empty, ""),  # type: ignore[arg-type]
        **dict.fromkeys(("key", "valid_to", "expires_at")),  # type: ignore[arg-type]
        id=0,
        text=text,
        kind="fact",
        sql=link.condition,
        level="namespace",
        importance="medium",
        locked=False,
        status="active",
        source="schema",
        valid_from=clock.now(),
        metadata=ReadOnly(),
    )


def _cases(sources: Sources, sql: str, trace: Sequence[Traced]) -> list[_Case]:
    connection, request, caller = sources.connection, sources.request, sources.request.caller
    traced = {it.id: it for it in trace if it.omission != "ended" and it.reason != "unconfirmed"}
    by_id = sources.rows(traced)
    rows = [row for it in traced if (row := by_id.get(it)) and (row.sql or row.first_id) and not row.category]
    if not request.question.strip():  # then any definition may be meant
        rows = [row for row in rows if row.kind not in DEFINITION_KINDS or traced[row.id].omission == "overruled"]
        traced = {row.id: traced[row.id] for row in rows}
        slots = dict.fromkeys(row.slot for row in memories.definitions(connection, caller))
        in_force = memories.in_force_at(connection, caller, slots).values()
        rows += [row for row in in_force if row.id not in traced]
    earlier = memories.superseded(connection, caller, rows)
    cases = [_Case(row, _claim(row, earlier.get(row.id, ())), traced.get(row.id)) for row in rows]
    sql = sql[:LONGEST_SQL]
    return [
        case
        for case in cases
        if (known := list(filter(None, (case.row.sql, *case.claim.superseded))))
        if (case.traced and (case.row.standing or case.traced.reason in _ASKED_FOR)) or reflects(sql, *known)
    ]


def _claim(row: Stored, earlier: Sequence[Stored]) -> Claim:
    once = (it.sql for it in earlier[:_EARLIER_VERSIONS] if it.sql and row.picks_rows is not False)
    return Claim.of(row, tuple(once))


def _judge(query: Query, case: _Case) -> Finding | None:
    """Rules and named definitions get a verdict. Other memories get one only where they show in the query."""
    row, claim, traced = case
    if traced and traced.omission == "overruled":
        return Finding("waived", "the user has set it aside") if row.sql else None
    found = query.rule(claim) if row.standing else query.definition(claim)
    is_named = traced and traced.reason in ("named", "locked") and row.kind in DEFINITION_KINDS
    if row.sql and (row.standing or is_named):
        return found
    if found.outcome == "obeyed":
        return found
    # With a question that does not name the definition, its old value may be meant for itself.
    return query.superseded(claim) if row.standing or is_named or not traced or traced.reason == "dependency" else None


def _repaired(query: Query, cases: Sequence[_Case]) -> Query | None:
    """Superseded fragments are replaced, and then missing filters added if each of their rules is then seen to hold."""
    renewed = query
    for case in cases:
        renewed = renewed.renewed(case.claim) or renewed
    lacking = [case.claim for case in cases if case.row.standing and renewed.rule(case.claim).missing]
    # One filter that cannot be added does not stop the others.
    repaired = renewed.obeying(lacking) or renewed.obeying([it for it in lacking if renewed.obeying([it])])
    return repaired or (None if renewed is query else renewed)
