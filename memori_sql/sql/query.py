"""Decides whether a query obeys a rule or a definition. It says "unknown" rather than guess."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from memori_sql.sql import datasources, fields, filters, hazards, logic, parser, repairs
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.filters import Demand
from memori_sql.sql.logic import CONDITIONS, UNQUALIFIED, Condition
from memori_sql.sql.owners import Owners
from memori_sql.sql.reads import Read, UnreadableError, reads_of
from memori_sql.text.regions import with_region_codes
from memori_sql.text.words import terms
from memori_sql.types import TIME, Outcome, Stored

_CLAUSES = {"expressions": "SELECT", "joins": "JOIN", "from_": "FROM", "group": "GROUP BY", "order": "ORDER BY"}
_NOT_ASKED_FOR = re.compile(
    r"(?i)\b(?:excluding|exclude|except|without|ignoring|not|no)(?: the| any)? [^\W\d]+"
    r"|\b(?:top|first|last|show|list) \d+\b"
)
_QUOTED_PATH = re.compile(r"`[\w-]+(?:\.[\w-]+)+`(?=\.)")  # sqlglot does not note where its parts are


class Claim(NamedTuple):
    """What a memory says in SQL."""

    text: str
    sql: str | None
    named_tables: tuple[str, ...] = ()
    superseded: Sequence[str] = ()  # the fragments of its earlier versions
    is_locked: bool = False
    is_standing: bool = False
    time: str = ""  # what a metric dates its rows by

    @classmethod
    def of(cls, row: Stored, superseded: Sequence[str] = ()) -> "Claim":
        return cls(
            row.text, row.whole_sql, row.named_tables, superseded, row.locked, row.standing, str(row.noted(TIME) or "")
        )


class Finding(NamedTuple):
    outcome: Outcome
    reason: str  # it is stored, and so quotes neither the memory nor the query
    clause: str | None = None
    missing: Sequence[Demand] = ()  # filters that can safely be added
    is_superseded: bool = False

    @property
    def can_be_mended(self) -> bool:
        return bool(self.missing) or self.is_superseded


class Query:
    def __init__(self, sql: str, catalog: Catalog, dialect: str | None = None, question: str = "") -> None:
        self.sql = sql
        self._catalog = catalog
        self.question = question
        self._stated = dialect or catalog.dialect
        parsed = parser.parse(sql, self._stated)
        self.dialect = parsed.dialect if parsed else None
        self._tree: exp.Expr | None = None
        self.reads: Sequence[Read] = ()
        try:
            if parsed and isinstance(parsed.tree, exp.Query) and not hazards.hidden_code(sql, parsed, self._stated):
                self.reads, self._tree = reads_of(parsed, catalog), parsed.tree
        except (UnreadableError, RecursionError):
            pass

    def columns(self) -> dict[str, set[str]]:
        """For each table that is read, the columns that are plainly its own."""
        found: dict[str, set[str]] = {}
        for read in (it for it in self.reads if not it.through):
            own = found.setdefault(self._catalog.resolved(read.name), set())
            select = read.table.parent_select
            outputs = {it.alias.lower() for it in select.selects} if select else set()
            for column in select.find_all(exp.Column) if select else ():
                name = column.name.lower()
                known = self._catalog.has(read.name, name)
                alone = len(read.beside) == 1 and name not in outputs and not column.this.args.get("quoted")
                is_own = column.table.lower() == read.alias if column.table else known or alone
                if is_own and known is not False and name != "*" and column.parent_select is select:
                    own.add(name)
        return found

    def rule(self, claim: Claim) -> Finding:
        return self._judged(claim, is_rule=True)

    def definition(self, claim: Claim) -> Finding:
        return self._judged(claim, is_rule=False)

    def superseded(self, claim: Claim) -> Finding | None:
        """A violation, if the query has what an earlier version said and not what holds now."""
        now = self.fragment(claim.sql) if claim.superseded else None
        for earlier in claim.superseded:
            old = self.fragment(earlier)
            if old and claim.is_standing and not isinstance(old.unnest(), CONDITIONS):
                continue  # a preference that picks no rows is never enforced
            if old and not now and not _has_other_values(old, claim.text):
                continue  # the memory may only have been reworded
            owners = self._owners(claim, old, now)
            if old and (clause := self._shown(old, owners, besides=now)):
                elsewhere = self._is_about_other_tables(old, claim)
                if not elsewhere and not self.is_asked_for(UNQUALIFIED.condition(old), claim):
                    if now and self._shown(now, owners):
                        return Finding("unknown", "it has both the present version and a superseded one", clause)
                    return Finding("violated", "it uses a version that is superseded", clause, is_superseded=True)
        return None

    def obeying(self, rules: Sequence[Claim]) -> "Query | None":
        """With the filters that these rules miss, if each rule is then seen to hold."""
        missing = [demand for it in rules for demand in self.rule(it).missing]
        if not (sql := missing and repairs.with_filters(self.sql, self.dialect, missing, self._catalog)):
            return None
        repaired = Query(sql, self._catalog, self.dialect, self.question)
        return repaired if all(repaired.rule(it).outcome == "obeyed" for it in rules) else None

    def renewed(self, claim: Claim) -> "Query | None":
        """With the present fragment in place of a superseded one, if they differ in one part over the same columns."""
        if not self.superseded(claim) or (now := self.fragment(claim.sql)) is None:
            return None
        for old in filter(None, map(self.fragment, claim.superseded)):
            was, has = ({UNQUALIFIED.text(it): it for it in parser.conjuncts(side)} for side in (old, now))
            if len(was.keys() - has.keys()) != 1 or len(has.keys() - was.keys()) != 1:
                continue
            [gone], [new] = was.keys() - has.keys(), has.keys() - was.keys()
            owners = self._owners(claim, old, now)
            same = (it for it in self.nodes if type(it) is type(was[gone]) and UNQUALIFIED.text(it) == gone)
            stale = [it for it in same if owners.own(it) is not False]
            # A question that uses a term shows which table the term is about, if the query reads no other.
            is_asked = self.question and not claim.is_standing and len({it.name for it in self.reads}) == 1
            if (
                stale
                and self._shown(old, owners)
                and ((is_asked and owners.are_unknown) or all(map(owners.own, stale)))
            ):
                sql = repairs.with_replacement(self.sql, self.dialect, stale, has[new])
                query = Query(sql, self._catalog, self.dialect, self.question) if sql else None
                is_renewed = query and query._shown(now, query._owners(claim, now)) and not query.superseded(claim)
                return query if is_renewed else None
        return None

    def shows(self, part: exp.Expr, claim: Claim) -> bool:
        """Whether the query has this part of a memory's fragment anywhere."""
        return bool(self._shown(part, self._owners(claim, part)))

    @cached_property
    def tests(self) -> list[logic.Test]:
        """All that its conditions test."""
        return [test for _, parts in self._conditions for part in parts for test in logic.tests_in(part)]

    def _owners(self, claim: Claim, *fragments: exp.Expr | None) -> Owners:
        return Owners([it for it in fragments if it], claim, self.reads, self._catalog)

    def _judged(self, claim: Claim, *, is_rule: bool) -> Finding:
        if self._tree is None:
            return Finding("unknown", "the SQL is not one query that can be parsed, or it is too large")
        if datasources.is_elsewhere(self._catalog, claim) and not self._is_unseen(claim):
            return Finding("not applicable", "it is about another database")
        try:
            fragment = self.fragment(claim.sql)
            is_filter = fragment is not None and is_a_filter(fragment, is_rule=is_rule)
            filtered = self._filter(fragment, claim, is_rule=is_rule) if fragment and is_filter else None
            if found := self.superseded(claim):
                # A query that is narrower than its rule may be meant so, and is never widened.
                return found._replace(is_superseded=not (is_rule and filtered and filtered.outcome == "obeyed"))
            if filtered:
                return filtered
            if fragment is None:
                return Finding("unknown", "the memory has no SQL fragment that can be parsed")
            if self._is_about_other_tables(fragment, claim):
                return Finding("not applicable", "it does not read the table")
            if clause := self._shown(fragment, self._owners(claim, fragment)):
                return Finding("obeyed", "it has the fragment", clause)
            return Finding("unknown", "it does not have the fragment, but may say the same another way")
        except RecursionError:
            return Finding("unknown", "the SQL is too deeply nested")

    def _filter(self, fragment: exp.Expr, claim: Claim, *, is_rule: bool) -> Finding:
        groups, is_unsure = filters.demands(fragment, claim, self.reads, self._catalog)
        if is_rule:  # it holds wherever its table is read, where a definition need be used only once
            groups = [[it] for group in groups for it in group]
        unmet = [group for group in groups if not any(it.is_met for it in group)]
        if not is_rule and (groups or is_unsure):
            owners = self._owners(claim, fragment)
            clause = self._shown(fragment, owners, outside_or=True)
            if clause and (not unmet or clause == "SELECT"):
                return Finding("obeyed", "it has the fragment", clause)
            if (
                clause
                or (groups and not unmet)
                or any(self._shown(it, owners) for it in (fragment, exp.not_(fragment)))
            ):
                return Finding("unknown", "it does not plainly filter on the fragment, but may mean to")
        findings = [self._unmet(group, claim) for group in unmet]
        for outcome in ("violated", "unknown", "waived"):
            if worst := [it for it in findings if it.outcome == outcome]:
                missing = [demand for it in worst for demand in it.missing if is_rule]
                return worst[0]._replace(missing=filters.placed(missing, self._catalog) or [])
        if is_unsure:
            return Finding("unknown", "it is not known which table the fragment is about")
        if not groups:
            return Finding("not applicable", "it does not read the table")
        met = next(it for it in groups[0] if it.is_met)
        clauses = [clause for fact, clause in met.filters if logic.implies(fact, met.goal)]
        return Finding("obeyed", "it has the filter", clauses[0] if clauses else "WHERE")

    def _unmet(self, group: Sequence[Demand], claim: Claim) -> Finding:
        for it in group:
            goal, others = it.goal, it.on_the_same_columns
            if any(test.values and self.is_asked_for(test, claim) for test in (*others, *self._counted_against(it))):
                return Finding("waived", "the question asks for another value")
            subjects = {test.subject for test in logic.tests_in(goal)}
            if any(test.form == "opaque" or test.subject not in subjects or is_next_to(test, goal) for test in others):
                return Finding("unknown", "it tests the column in a way that is not understood")
            if logic.implies(it.known, logic.or_null(goal)) and not logic.implies(
                it.known, logic.or_null(logic.negation(goal))
            ):
                return Finding("unknown", "it has the filter, but also lets NULL pass")
            if _is_in_every_aggregate(it):
                return Finding("unknown", "the condition is inside the aggregates, and drops no row", "SELECT")
        first = group[0]
        can_be_added = not logic.implies(first.known, logic.negation(first.goal)) and not self._counted_against(first)
        reason = "its condition on the column is not the filter" if first.on_the_same_columns else "it lacks the filter"
        return Finding("violated", reason, missing=[first] if can_be_added else [])

    def _is_unseen(self, claim: Claim) -> bool:
        """Whether the query reads one of the memory's tables that this database's catalog does not have."""
        unseen = [it.name for it in self.reads if not self._catalog.meant(it.name)]
        whole = self._catalog.whole or self._catalog
        return whole.reads_any(unseen, datasources.sure_tables(whole, claim))

    def _counted_against(self, demand: Demand) -> list[logic.Test]:
        """The tests among the outputs, as in a CASE, for rows that the filter would drop."""
        facts = (demand.as_fact(node) for node, _ in self._conditions if _clause(node) == "SELECT")
        return [it for fact in facts for it in logic.tests_in(fact) if logic.implies(it, logic.negation(demand.goal))]

    def is_asked_for(self, condition: Condition, claim: Claim) -> bool:
        """Whether the question itself names a value of the condition that the memory does not."""
        said = set(terms(with_region_codes(_NOT_ASKED_FOR.sub(" ", self.question)))) - set(
            terms(with_region_codes(claim.text))
        )
        return not claim.is_locked and any(value <= said for value in _values(condition))

    def _is_about_other_tables(self, fragment: exp.Expr, claim: Claim) -> bool:
        tables = self._catalog.tie(claim.text, fragment.sql(), claim.named_tables).tables
        is_read = self._catalog.reads_any((it.name for it in self.reads), tables)
        return bool(tables) and all(len(it) > 2 for it in tables) and not is_read

    def fragment(self, sql: str | None) -> exp.Expr | None:
        text = _QUOTED_PATH.sub(lambda it: it[0].replace(".", "`.`"), parser.bare(sql or ""))
        if not text or not (parsed := parser.parse(text, self._stated) or parser.parse(f"SELECT 1 {text}")):
            return None
        tree = fields.split_in_fragment(parsed.tree, self._catalog)
        if isinstance(tree, exp.Select) and not text.lower().startswith(("select", "with")):  # such as "LIMIT 10"
            return next((it for it in tree.iter_expressions() if it.arg_key != "expressions"), None)
        tree.meta.update(text=text, dialect=parsed.dialect)  # for a repair, which keeps the wording
        return tree

    def _shown(
        self, fragment: exp.Expr, owners: Owners, *, besides: exp.Expr | None = None, outside_or: bool = False
    ) -> str | None:
        """The clause in which the query has the very fragment, less the parts in `besides`, and not on other tables."""
        if not isinstance(fragment.unnest(), CONDITIONS):
            text = UNQUALIFIED.text(fragment)
            same = (it for it in self.nodes if type(it) is type(fragment.unnest().unalias()))
            return next(
                (_clause(it) for it in same if UNQUALIFIED.text(it) == text and owners.own(it) is not False), None
            )
        shared = UNQUALIFIED.condition(besides) if besides else logic.every()
        parts = logic.every(UNQUALIFIED.condition(fragment)).parts
        clauses = [
            next(self._equivalents(part, owners, outside_or), None)
            for part in parts
            if not any(logic.are_equivalent(part, it) for it in logic.every(shared).parts)
        ]
        return clauses[0] if clauses and all(clauses) else None

    def _equivalents(self, wanted: Condition, owners: Owners, outside_or: bool) -> Iterator[str]:
        for node, parts in self._conditions:
            if any(logic.are_equivalent(part, wanted) for part in parts) and owners.own(node) is not False:
                around = node.find_ancestor(exp.Or, exp.Join, exp.Select)
                if not outside_or or not (isinstance(around, exp.Or) or (isinstance(around, exp.Join) and around.side)):
                    yield _clause(node)

    @cached_property
    def nodes(self) -> list[exp.Expr]:
        return list(self._tree.walk()) if self._tree else []

    @cached_property
    def _conditions(self) -> list[tuple[exp.Expr, Sequence[Condition]]]:
        """Every condition in the query, in parts. One that is negated counts only with its NOT."""
        found = [
            it
            for it in self.nodes
            if isinstance(it, CONDITIONS) and type(it.parent) is not type(it)
            if not isinstance(it.find_ancestor(exp.Not, exp.Select), exp.Not)
        ]
        return [(it, logic.every(UNQUALIFIED.condition(it)).parts) for it in found]


def is_a_filter(fragment: exp.Expr, *, is_rule: bool) -> bool:
    is_a_condition = isinstance(fragment.unnest(), CONDITIONS) or (is_rule and logic.is_a_column(fragment.unnest()))
    return is_a_condition and not fragment.find(exp.AggFunc)


def _values(condition: Condition) -> list[set[str]]:
    """The terms of each value that the condition tests for."""
    values = (value for test in logic.tests_in(condition) for value in test.values)
    return [spelled for it in values if (spelled := set(terms(f"{it:f}" if isinstance(it, Decimal) else it)))]


def _has_other_values(fragment: exp.Expr, text: str) -> bool:
    said = set(terms(with_region_codes(text)))
    return any(not value <= said for value in _values(UNQUALIFIED.condition(fragment)) if value - {"0", "1"})


def _clause(node: exp.Expr) -> str:
    while node.parent and not isinstance(node.parent, exp.Select | exp.SetOperation):
        node = node.parent
    return _CLAUSES.get(node.arg_key or "", (node.arg_key or "select").upper())


def is_next_to(test: logic.Test, goal: Condition) -> bool:
    """`<= 649` is `< 650` if the column holds whole numbers, which is not known."""
    bounds = [it for it in logic.tests_in(goal) if {it.form, test.form} == {"<", "<="} and it.negated == test.negated]
    pairs = [(*it.values, *test.values) if it.form == "<" else (*test.values, *it.values) for it in bounds]
    return any(isinstance(low, Decimal) and high == low + 1 for high, low in pairs)


def _is_in_every_aggregate(demand: Demand) -> bool:
    select = demand.read.table.parent_select
    aggregates = [it for part in select.selects for it in part.find_all(exp.AggFunc)] if select else []

    def is_conditioned(aggregate: exp.Expr) -> bool:
        whole = aggregate.parent if isinstance(aggregate.parent, exp.Filter) else aggregate
        return any(logic.implies(demand.as_fact(it), demand.goal) for it in whole.find_all(*CONDITIONS))

    return bool(aggregates) and all(map(is_conditioned, aggregates))
