"""Holds a query against the memories that recall gives its question."""

from collections.abc import Sequence
from typing import NamedTuple

from memori_sql.check.waivers import Waivers
from memori_sql.identity import Scope
from memori_sql.recall import retrieval, tables
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.retrieval import Request, Sources
from memori_sql.results import Check, Verdict
from memori_sql.settings import Settings
from memori_sql.sql import datasources
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.parser import LONGEST_SQL
from memori_sql.sql.query import Claim, Finding, Query
from memori_sql.sql.statements import find_sql, reflects
from memori_sql.store import Connection, catalogs, memories, turns
from memori_sql.system import clock
from memori_sql.types import DEFINITION_KINDS, Stored, Traced, Turn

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
        return _check(self._sources, self.query, self.catalog, trace)


def _check(sources: Sources, query: Query, catalog: Catalog, trace: Sequence[Traced]) -> Check:
    sql = query.sql
    cases = _cases(sources, sql, trace)
    found = [
        (case, it)
        for case in cases
        if (case.row.standing or not catalog.lacks(case.row)) and (it := _judge(query, case))
    ]
    if any(it.outcome == "violated" and not case.row.locked for case, it in found):
        waivers = Waivers(sources, sql, trace)
        found = [(case, waivers.allowing_for(case.row, it)) for case, it in found]

    def verdict(case: _Case, it: Finding) -> Verdict:
        memory = tables.tie(catalog, case.row.public())
        return Verdict(memory=memory, outcome=it.outcome, reason=it.reason, clause=it.clause)

    verdicts = tuple(verdict(*it) for it in found)
    violated = [(case, it) for case, it in found if it.outcome == "violated"]
    # A filter on a column that is gone would not run.
    mendable = [case for case, it in violated if it.can_be_mended and not catalog.lacks(case.row)]
    if repaired := _repaired(query, mendable):
        violated = [(case, it) for case, _ in violated if (it := _judge(repaired, case)) and it.outcome == "violated"]
    remaining = tuple(verdict(*it) for it in violated)
    return Check(sql=sql, verdicts=verdicts, repaired_sql=repaired.sql if repaired else None, remaining=remaining)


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
