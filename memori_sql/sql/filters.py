"""Whether a query applies a rule's filter wherever it should."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from memori_sql.sql import logic
from memori_sql.sql.catalog import Catalog, Statement, mentions_table, narrowed
from memori_sql.sql.joins import After, Filter, equalities
from memori_sql.sql.logic import Condition, ExactReader, Group, Reader
from memori_sql.sql.parser import conjuncts, name_of
from memori_sql.sql.reads import Read
from memori_sql.sql.table import short
from memori_sql.text.words import terms

_OWN = "(own)"  # qualifies the columns of the table in question


@dataclass(frozen=True)
class Demand:
    """One condition of a fragment, at one place where the query reads its table."""

    condition: exp.Expr
    read: Read
    qualifier: str  # by which the condition names that table, if it does

    @cached_property
    def goal(self) -> Condition:
        return self.as_goal(self.condition)

    @property
    def filters(self) -> list[tuple[Condition, str]]:
        return self._facts[0]

    @property
    def known(self) -> Group:
        return self._facts[1]

    @cached_property
    def _facts(self) -> tuple[list[tuple[Condition, str]], Group]:
        """The read's filters. They read the same for all conditions that name no other table."""
        is_own = all(it.table.lower() in ("", self.qualifier) for it in self.condition.find_all(exp.Column))
        if (key := "" if is_own else self.condition.sql()) not in self.read.facts:
            filters = [(self.as_fact(it.condition), it.clause) for it in self.read.filters]
            self.read.facts[key] = filters, logic.with_equalities(logic.every(*(fact for fact, _ in filters)))
        return self.read.facts[key]

    @property
    def is_met(self) -> bool:
        return logic.implies(self.known, self.goal) or self._is_met_by_a_join

    @property
    def _is_met_by_a_join(self) -> bool:
        """`key IN (SELECT id FROM other WHERE filter)` also holds if that table is joined by the key, and filtered."""
        test = self.condition.expression if isinstance(self.condition, exp.Or) else self.condition
        inner = test.args["query"].this if isinstance(test, exp.In) and test.args.get("query") else None
        select = self.read.table.parent_select
        if (
            not select
            or not inner
            or {key for key, it in inner.args.items() if it} != {"expressions", "from_", "where"}
        ):
            return False
        table = inner.args["from_"].this
        joined = [{(it.text("table").lower(), it.name.lower()) for it in sides} for sides in equalities(select)]
        for alias, name in self.read.beside.items():
            on = {(self.read.alias, test.this.name.lower()), (alias, inner.selects[0].name.lower())}
            if short(name) == table.name.lower() and on in joined:
                other = replace(self.read, name=name, alias=alias, facts={})
                parts = conjuncts(inner.args["where"].this)
                return all(Demand(it, other, table.alias_or_name.lower()).is_met for it in parts)
        return False

    @property
    def is_certain(self) -> bool:
        """Whether the query gives, on any data, the rows that it would give if the condition were added.

        In a view that takes a proof. Where the condition can be added, only the very same one beside the table counts.
        """
        if self.read.through:
            return logic.implies(logic.every(*self._exact(self.read.filters)), self._exact_goal)
        select = self.read.table.parent_select
        beside = [it for it in self.read.filters if it.clause != "HAVING" and it.condition.parent_select is select]
        return any(logic.are_equivalent(it, self._exact_goal) for it in self._exact(beside))

    @property
    def is_contradicted(self) -> bool:
        """Whether no row that the query takes from here can pass."""
        return logic.implies(logic.every(*self._exact(self.read.filters)), logic.negation(self._exact_goal))

    @cached_property
    def _exact_goal(self) -> Condition:
        return ExactReader(self._in_fragment, self.read.dialect).condition(self.condition)

    def _exact(self, filters: Sequence[Filter]) -> Iterator[Condition]:
        """Those that do the same as if they came first. After an outer join, that takes a test which NULL fails."""
        for it in filters:
            fact = ExactReader(self._in_query, self.read.dialect).condition(it.condition)
            drops_null = all(
                test.columns == {test.subject} and (test.values or (test.form, test.negated) == ("null", True))
                for test in logic.tests_in(fact)
            )
            if it.after is After.NOTHING or (it.after is After.PADDING and drops_null):
                yield fact

    @property
    def on_the_same_columns(self) -> list[logic.Test]:
        columns = logic.columns_in(self.goal)
        tests = (it for it in logic.tests_in(self.known) if it.form != "same")
        return [it for it in tests if any(logic.overlap(one, other) for one in it.columns for other in columns)]

    def as_goal(self, condition: exp.Expr) -> Condition:
        return Reader(self._in_fragment).condition(condition)

    def as_fact(self, condition: exp.Expr) -> Condition:
        return Reader(self._in_query).condition(condition)

    def _in_fragment(self, column: exp.Column) -> str:
        return _named(_OWN if column.table.lower() in ("", self.qualifier) else column.table, column)

    def _in_query(self, column: exp.Column) -> str:
        """An unqualified column is taken for the table's own: if the table has it, no other can be meant."""
        alias = whole if (whole := name_of(column).lower()) in self.read.beside else column.table.lower()
        if not alias:
            stated = (it for it in self.condition.find_all(exp.Column) if it.name.lower() == column.name.lower())
            alias = next((it.table.lower() for it in stated), "")
            return _named(_OWN if alias in ("", self.qualifier) else alias, column)
        inner = column.parent_select.find_all(exp.Table) if column.parent_select else ()  # as of a subquery
        table = short(self.read.beside.get(alias) or next((alias for it in inner if it.name.lower() == alias), ""))
        is_another = table and table != short(self.read.name)
        return _named(_OWN if alias == self.read.alias else table if is_another else f"({alias})", column)


def _named(table: str, column: exp.Column) -> str:
    return f"{table}.{column.name}".lower()


class Demands(NamedTuple):
    found: Sequence[Sequence[Demand]]  # for each condition, at each place
    is_unsure: bool  # of which table some condition is about


def demands(fragment: exp.Expr, memory: Statement, reads: Sequence[Read], catalog: Catalog) -> Demands:
    groups: list[list[Demand]] = []
    is_unsure = False
    for condition in conjuncts(fragment):
        own = condition.walk(prune=lambda it: isinstance(it, exp.Query))
        columns = [it for it in own if isinstance(it, exp.Column)]
        table, *others = dict.fromkeys(name_of(it, catalog.dialect) for it in columns if it.table) or [""]
        possible = [
            Demand(condition, it, short(table))
            for it in reads
            if all(catalog.reads_any(it.beside.values(), [other]) for other in others)
        ]
        tables = _tables_meant({it.name.lower() for it in columns}, table, memory, possible, catalog)
        is_unsure |= tables is None or any(_may_be_a_field(it, reads, catalog) for it in columns)
        if concerned := [it for it in possible if tables and catalog.reads_any(tables, [it.read.name])]:
            groups.append(concerned)
    return Demands(groups, is_unsure)


def placed(unmet: Sequence[Demand], catalog: Catalog) -> list[Demand] | None:
    """Where in the query's own text these conditions go. None if one has no place.

    A view cannot be edited. It can be filtered on a column that it passes on, if all its rows must pass the condition.
    """
    found = [it for it in unmet if not it.read.through]
    for demand in unmet:
        if view := demand.read.through:
            ways = {it.read.forks for it in unmet if it.read.through is view and it.condition is demand.condition}
            taken = {way[: at + 1] for way in ways for at in range(len(way))}
            is_on_every_way = all((*way[:-1], (way[-1][0], 1 - way[-1][1])) in taken for way in taken)
            own = demand.condition.walk(prune=lambda it: isinstance(it, exp.Query))
            is_passed_on = all(catalog.has(view.name, it.name.lower()) for it in own if isinstance(it, exp.Column))
            if not (is_on_every_way and is_passed_on):
                return None
            found.append(replace(demand, read=view))
    return found


def _may_be_a_field(column: exp.Column, reads: Sequence[Read], catalog: Catalog) -> bool:
    """Without the table's columns, `visits.device.kind` may be in the schema `visits`, or in the table."""
    if not column.db or catalog.meant(name_of(column)):
        return False
    if any(short(it.name) == column.table.lower() for it in reads):
        return False
    return any(short(it.name) in (column.db.lower(), column.catalog.lower()) for it in reads)


def _tables_meant(
    columns: set[str], table: str, memory: Statement, possible: Sequence[Demand], catalog: Catalog
) -> set[str] | None:
    """None if that cannot be told."""
    if not columns:
        return None
    said, stored = set(terms(memory.text)), memory.named_tables
    # A qualifier of a letter or two that is no table is an alias, left over from some other query.
    if len(table) > 2 or catalog.meant(table) or any(short(it.read.name) == table for it in possible):
        if len(catalog.meant(table := narrowed(table, stored))) < 2:
            return {table}
        holders = set(catalog.holders(table, "", said))  # in several schemas
        return {it for it in holders if all(catalog.has(it, column) is not False for column in columns)} or holders
    if holders := set.intersection(*(set(catalog.holders("", column, said, stored)) for column in columns)):
        if not catalog.is_synced:  # the memory's words outrank a prompt, which may have left the column out
            holders = {it for it in holders if mentions_table(said, it)} or holders
        reading = [it for it in possible if holders.intersection(catalog.meant(it.read.name))]
        is_clear = len(set(map(short, holders))) == 1 or all(it.is_met for it in reading)
        return holders if is_clear else None
    possible = [it for it in possible if all(catalog.has(it.read.name, column) is not False for column in columns)]
    named = {narrowed(it.read.name, stored) for it in possible if mentions_table(said, it.read.table.name)}
    # Any table may have a column of that name, so one that is not named can only be seen to obey.
    return named or {it.read.name for it in possible if it.is_met} or (None if possible else set())
