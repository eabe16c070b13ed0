"""Finds what a log's queries have in common: the filters on a table, the joins, and expressions under one alias.

A query that is repeated counts once, so that one dashboard does not speak for the team.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

from sqlglot import exp

from memori_sql.results import Suggestion
from memori_sql.sql import meaning, parser, repairs
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.reads import Read, UnreadableError, reads_of
from memori_sql.sql.reflection import is_the_systems
from memori_sql.sql.table import short
from memori_sql.store.suggestions import Habit
from memori_sql.team.likeness import Likeness, sense_of, suggestion_id
from memori_sql.text.secrets import redact
from memori_sql.types import DEFINITION_KINDS, Draft, Stored, slot_for

_FEWEST: Mapping[Literal["filter", "join", "expression"], int] = {"filter": 5, "expression": 3, "join": 3}  # queries
_SHARE = {"filter": 0.8, "expression": 0.6, "join": 0.2}  # of those that read the tables, or use the alias
_MOST = 100  # of each kind
_SHORTEST_ALIAS = 3
# In a string, as dashboards and drivers leave them in a log.
_PARAMETER = re.compile(r"\{[{%]|[$#]\{|\{\w+\}|%\(\w+\)s|\$__\w|\A(?:[:@$&][A-Za-z_]\w*|\$\d|\?|%s)\Z")


class _Sign(NamedTuple):
    """One thing that a query does."""

    kind: str
    tables: tuple[str, ...]
    logic: str
    alias: str = ""

    @property
    def occasion(self) -> tuple[str, ...]:
        """What a query has, if it could have done this."""
        return (self.kind, self.alias) if self.alias else self.tables


class _Seen(NamedTuple):
    sign: _Sign
    fragment: Callable[[], str | None] | None  # None if the query leaves open whose its columns are


class Tally:
    def __init__(self, catalog: Catalog, dialect: str | None) -> None:
        self._catalog, self._dialect = catalog, dialect or catalog.dialect
        self._signs, self._occasions = Counter[_Sign](), Counter[tuple[str, ...]]()
        self._examples: dict[_Sign, str] = {}

    def add(self, sql: str) -> bool:
        """False if it does not parse."""
        if (seen := self._seen(sql)) is None:
            return False
        tables, signs = seen
        self._signs.update({it.sign for it in signs})
        self._occasions.update({*((it,) for it in tables), *(it.sign.occasion for it in signs)})
        for it in signs:
            if it.fragment:
                self._examples.setdefault(it.sign, sql)
        return True

    def habits(self) -> Iterator[Habit]:
        """Filters first. Of each kind, the best supported first."""
        for kind, fewest in _FEWEST.items():
            counted = ((it, self._signs[it], self._occasions[it.occasion]) for it in self._examples if it.kind == kind)
            usual = [it for it in counted if it[1] >= max(fewest, _SHARE[kind] * it[2])]
            for sign, queries, of in sorted(usual, key=lambda it: -it[1] * it[1] / it[2])[:_MOST]:
                _, signs = self._seen(self._examples[sign]) or ((), ())
                sql = next(filter(None, (it.fragment() for it in signs if it.sign == sign and it.fragment)), None)
                if sql and redact(sql) == sql:
                    yield Habit(kind, sign.tables, sign.alias, sql, queries, of)

    def _seen(self, sql: str) -> tuple[set[str], list[_Seen]] | None:
        parsed = parser.parse(sql, self._dialect)
        if parsed is None or not isinstance(parsed.tree, exp.Query):
            return None
        parsed.tree.meta.update(text=sql, dialect=parsed.dialect)
        try:
            reads = [it for it in reads_of(parsed, self._catalog) if not it.through and not is_the_systems(it.name)]
            signs = [it for read in reads for it in self._signs_of(read, parsed.tree)]
        except (UnreadableError, RecursionError):
            return None
        return {self._catalog.resolved(it.name) for it in reads}, signs

    def _signs_of(self, read: Read, tree: exp.Expr) -> Iterator[_Seen]:
        own, select = self._catalog.resolved(read.name), read.table.parent_select
        beside = {alias: self._catalog.resolved(table) for alias, table in read.beside.items()}

        def name(column: exp.Column) -> str:
            return f"{beside.get(column.table.lower(), own)}.{column.name.lower()}"

        conditions = [*(it.condition for it in read.filters), *read.joined_on]
        aliased = [it for it in select.selects if len(it.alias) >= _SHORTEST_ALIAS] if select else []
        for node in (*conditions, *aliased):
            columns = list(node.find_all(exp.Column))
            owners = {id(it): self._owner(it, read, beside) for it in columns}
            tables = tuple(sorted({it or own for it in owners.values()}))
            if own not in tables or "?" in tables or node.find(exp.Query, exp.Placeholder, exp.Parameter, exp.Window):
                continue
            if any(it.is_string and _PARAMETER.search(it.name) for it in node.find_all(exp.Literal)):
                continue
            part, is_sure = node.unalias(), all(owners.values()) and node.root() is tree
            is_a_join = isinstance(part, exp.EQ) and all(isinstance(it, exp.Column) for it in part.iter_expressions())
            kind = "expression" if isinstance(node, exp.Alias) else "join" if is_a_join else "filter"
            if isinstance(part, exp.Column) if kind == "expression" else len(tables) != 1 + is_a_join:
                continue
            sign = _Sign(kind, tables, meaning.of(part, name, is_a_condition=kind == "filter"), node.alias.lower())
            yield _Seen(sign, partial(_fragment, part, owners) if is_sure else None)

    def _owner(self, column: exp.Column, read: Read, beside: Mapping[str, str]) -> str:
        """Its table; "" if that may be the one that is read; "?" if it is another that is not known."""
        if column.table:
            return beside.get(column.table.lower()) or "?"
        has = self._catalog.has(read.name, column.name.lower())
        return "?" if has is False else self._catalog.resolved(read.name) if has or len(read.beside) == 1 else ""


def _fragment(node: exp.Expr, owners: Mapping[int, str]) -> str | None:
    """As the query has it, with each column behind the name of its table."""
    sql, columns = node.root().meta["text"], list(node.find_all(exp.Column))
    if not all("start" in it.this.meta for it in columns):
        return None
    names = {
        it: short(it) if len(set(map(short, owners.values()))) == len(set(owners.values())) else it
        for it in owners.values()
    }
    tables = {it: name if name.replace(".", "").isidentifier() else f'"{name}"' for it, name in names.items()}
    spelled = {id(it): f"{tables[owners[id(it)]]}.{repairs.as_written([it.this], sql)}" for it in columns}
    return repairs.respelled(node, spelled)


def draft_of(habit: Habit, *, locked: bool = False) -> Draft:
    tables, key = " and ".join(habit.tables), habit.alias.replace("_", " ")
    kind, text = {
        "filter": ("rule", f"Queries on {tables} use only the rows where {habit.sql}"),
        "join": ("fact", f"Join {tables} on {habit.sql}"),
        "expression": ("metric", f"{key} is computed as {habit.sql}"),
    }[habit.kind]
    return Draft(text=text, kind=kind, key=key or None, sql=habit.sql, tables=habit.tables, locked=locked, source="api")


def id_of(habit: Habit) -> str:
    draft = draft_of(habit)
    return suggestion_id("log", sense_of(draft.kind, draft.text, draft.sql), list(map(short, habit.tables)), draft.key)


def suggestions(logged: Mapping[str, Habit], team: Sequence[Stored], likeness: Likeness) -> Iterator[Suggestion]:
    """Less those that the team has already."""
    held = _held(team if logged else (), likeness)
    by_slot = {row.slot: row for row in team if row.kind in DEFINITION_KINDS}
    ranked = sorted(logged.items(), key=lambda it: (list(_FEWEST).index(it[1].kind), -(it[1].queries ** 2) / it[1].of))
    for name, habit in ranked:
        draft = draft_of(habit)
        rival = by_slot.get(slot_for(draft.key, draft.text))
        sense = sense_of(draft.kind, draft.text, draft.sql)
        if held.isdisjoint((sense, tables) for tables in ((), tuple(sorted(map(short, habit.tables))))):
            where = f"with the alias {habit.alias}" if habit.alias else f"on {' and '.join(habit.tables)}"
            yield Suggestion(
                id=name,
                kind="log",
                summary=f"{habit.queries:,} of {habit.of:,} queries {where} have this {habit.kind}",
                text=draft.text,
                sql=draft.sql,
                replaces=(rival.public(),) if rival else (),
                queries=habit.queries,
            )


def _held(team: Iterable[Stored], likeness: Likeness) -> set[object]:
    return {(sense_of(it.kind, it.text, it.sql), tuple(map(short, likeness.tables(it)))) for it in team if it.sql}
