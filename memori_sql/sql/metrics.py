"""Finds the ways in which a query computes a metric and gets another number: its rows, its filter, or its dates."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from memori_sql.sql import logic
from memori_sql.sql.catalog import Catalog, references, terms_of
from memori_sql.sql.links import Link
from memori_sql.sql.logic import UNQUALIFIED
from memori_sql.sql.parser import conjuncts
from memori_sql.sql.query import Claim, Finding, Query, is_next_to
from memori_sql.sql.repeats import Repeats, value_columns
from memori_sql.sql.table import short
from memori_sql.text.words import terms

_A_DATE = re.compile(r"\d{4}-\d\d(?:-\d\d\b.*)?")
_OF_TIME = re.compile(r"(?i)date|time|^(?:year|quarter|month|week|day|extract)$")  # a function's name, or a type
_ANY_TIME = frozenset(terms("date time day timestamp dt ts"))  # in a column's name


def repeated(link: Link) -> Finding:
    many, one = short(link.many), short(link.one)
    return Finding("violated", f"the join to {many} repeats rows of {one}; aggregate before it", "JOIN")


class Metric:
    def __init__(self, query: Query, claim: Claim, catalog: Catalog, repeats: Repeats) -> None:
        self._query, self._claim, self._catalog, self._repeats = query, claim, catalog, repeats
        fragment = query.fragment(claim.sql)
        self._table = next(iter(claim.named_tables or catalog.tables_of(claim)), "")
        # Each of the metric's aggregates, with those of the query that take the same values, whichever rows they pick.
        self._uses = [
            (own, [it for it in query.nodes if isinstance(it, exp.AggFunc) and self._is_like(it, own)])
            for own in (fragment.find_all(exp.AggFunc) if fragment else ())
        ]

    def fault(self) -> Finding | None:
        """None if the query has no fault, or does not compute the metric."""
        if not self._uses or not all(uses for _, uses in self._uses):
            return None
        for _, uses in self._uses:
            links = [self._repeats.link(it, self._table) for it in uses]
            if all(links) and links[0]:
                return repeated(links[0])
        faults = (self._filter_fault(part) for own, _ in self._uses for part in _conditions(own))
        return next(filter(None, faults), None) or self._time_fault()

    def _is_like(self, aggregate: exp.Expr, own: exp.Expr) -> bool:
        beside = [it for it in self._query.reads if it.table.parent_select is aggregate.parent_select]
        aliases = {it.alias for it in beside if not self._table or short(it.name) == short(self._table)}
        is_of_the_table = aliases and all(it.table.lower() in ("", *aliases) for it in value_columns(aggregate))
        return bool(is_of_the_table) and _measure(aggregate) == _measure(own)

    def _filter_fault(self, part: exp.Expr) -> Finding | None:
        query, goal = self._query, UNQUALIFIED.condition(part)
        if query.shows(part, self._claim) or any(it.through for it in query.reads):
            return None
        wanted, columns = list(logic.tests_in(goal)), logic.columns_in(goal)
        others = [it for it in query.tests if not it.columns.isdisjoint(columns) and it.form != "same"]
        if not others:
            values = {id(it) for _, uses in self._uses for use in uses for it in value_columns(use)}
            is_used = any(it.name.lower() in columns and id(it) not in values for it in _columns(query.nodes))
            return None if is_used or not columns else Finding("violated", "it lacks the metric's filter")
        is_plain = all(it.values and it.subject in {own.subject for own in wanted} for it in (*others, *wanted))
        if not is_plain or any(is_next_to(it, goal) for it in others):
            return None
        if any(query.is_asked_for(it, self._claim) for it in others):
            return Finding("waived", "the question asks for another value")
        together = logic.every(*others)
        return None if logic.are_equivalent(together, goal) else Finding("violated", "its filter is not the metric's")

    def _time_fault(self) -> Finding | None:
        """Where the query dates rows by another column, which the question does not speak of."""
        own = {name for _, name in references(self._claim.time)}
        if not own or any(it.name.lower() in own for it in _columns(self._query.nodes)):
            return None
        said, in_the_metric = set(terms(self._query.question)), {name for _, name in references(self._claim.sql or "")}
        home = set(terms(f"{self._claim.text.partition(':')[0]} {short(self._table)}"))
        for column in self._dating():
            is_asked_for = not said.isdisjoint(terms_of(column.name) - _ANY_TIME - home)
            if not is_asked_for and column.name.lower() not in in_the_metric:
                return Finding("violated", "it dates the rows by another column than the metric's time")
        return None

    def _dating(self) -> Iterator[exp.Column]:
        """The times by which the metric's SELECT groups, and those of its own table on which it filters."""
        for select in {id(it): it for _, uses in self._uses for use in uses if (it := use.parent_select)}.values():
            tables = {it.alias: it.name for it in self._query.reads if it.table.parent_select is select}
            for column in (it for it in select.find_all(exp.Column) if it.parent_select is select):
                holders = [name for alias, name in tables.items() if column.table.lower() in ("", alias)]
                clause = column.find_ancestor(exp.AggFunc, exp.Where, exp.Join, exp.Order, exp.Select)
                is_a_bound = isinstance(clause, exp.Where) and not isinstance(column.parent, exp.Is)
                is_own = is_a_bound and short(self._table) in map(short, holders)
                if holders and (is_own or clause is select) and self._is_a_time(column, holders):
                    yield column

    def _is_a_time(self, column: exp.Column, tables: Sequence[str]) -> bool:
        known = (self._catalog.tables[it].columns for table in tables for it in self._catalog.meant(table))
        types = [kind for columns in known for name, kind in columns.items() if name.lower() == column.name.lower()]
        around = column.parent or column
        name = (
            around.to.sql()
            if isinstance(around, exp.Cast)
            else around.name
            if around.key == "anonymous"
            else around.key
        )
        is_compared = any(it.is_string and _A_DATE.fullmatch(it.name) for it in around.iter_expressions())
        return any(map(_OF_TIME.search, [*types, name])) or is_compared


def _columns(nodes: Sequence[exp.Expr]) -> Iterator[exp.Column]:
    return (it for it in nodes if isinstance(it, exp.Column))


def _measure(aggregate: exp.Expr) -> tuple[str, frozenset[str]]:
    """The same for two aggregates that differ only in the rows that they pick. All plain counts are alike."""
    names = frozenset(it.name.lower() for it in value_columns(aggregate))
    if aggregate.find(exp.Distinct):
        return f"distinct {aggregate.key}", names
    is_a_count = isinstance(aggregate, exp.Count) or (isinstance(aggregate, exp.Sum) and not names)
    return ("count", frozenset()) if is_a_count else (aggregate.key, names)


def _conditions(aggregate: exp.Expr) -> Iterator[exp.Expr]:
    """Those by which it picks its rows."""
    if isinstance(aggregate.parent, exp.Filter):
        yield from conjuncts(aggregate.parent.expression.this)
    case = aggregate.this.expressions[0] if isinstance(aggregate.this, exp.Distinct) else aggregate.this
    if isinstance(case, exp.Case) and not case.this and len(case.args["ifs"]) == 1:
        otherwise = case.args.get("default")
        yield from conjuncts(case.args["ifs"][0].this) if not otherwise or otherwise.sql() in ("0", "NULL") else ()
