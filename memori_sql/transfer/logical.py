"""Resolves the logical names of Snowflake and Ossie models, where a name may be a field, a metric or a column."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope, traverse_scope

from memori_sql.transfer import fragments
from memori_sql.transfer.fragments import Fragment, InexpressibleError, Reference, Table

_Edit = tuple[tuple[int, int], Fragment]


class Member(NamedTuple):
    table: Table | None  # a metric may belong to the whole model
    name: str
    sql: str
    is_metric: bool = False
    obstacle: str = ""  # why its SQL alone would give wrong numbers


class Names:
    """The members of one model. `fragment(member)` gives a member's SQL over physical tables."""

    def __init__(
        self, tables: Sequence[Table], members: Iterable[Member], dialect: str | None, variables: Mapping[str, str]
    ) -> None:
        """`variables` gives the SQL of each one's default."""
        self._variables = variables
        self._dialect = dialect
        self._only = tables[0] if len(tables) == 1 else None
        self._tables = {it.name.lower().strip('"'): it for it in tables}
        self._physical = {name.rpartition(".")[2]: it for it in tables for name in it.dotted}
        self._members: dict[tuple[str, bool], dict[Table | None, Member]] = {}
        for it in members:
            self._members.setdefault((it.name.lower().strip('"'), it.is_metric), {})[it.table] = it
        self.fragment = fragments.guarded(self._fragment)

    def table(self, name: str) -> Table:
        """One that the model lacks has no source, so nothing is built on it."""
        return self._tables.get(name.lower().strip('"')) or self._physical.get(name.lower()) or Table(name, "")

    def equality(self, left: Table, right: Table, pairs: Sequence[tuple[str, str]]) -> Fragment:
        """The condition of a join on these pairs of fields."""
        sides = [self._field(table, name) for pair in pairs for table, name in zip((left, right), pair, strict=True)]
        return fragments.filled(" AND ".join(f"__{at} = __{at + 1}" for at in range(0, len(sides), 2)), sides)

    def _named(self, name: str, *, is_metric: bool) -> dict[Table | None, Member]:
        return self._members.get((name.lower().strip('"'), is_metric), {})

    def _field(self, table: Table, spelled: str, within: Member | None = None) -> Fragment:
        """In its own definition, a field's name means the physical column."""
        found = self._named(spelled, is_metric=False).get(table)
        return self.fragment(found) if found and found != within else fragments.column(table, fragments.quoted(spelled))

    def _fragment(self, member: Member) -> Fragment:
        if member.obstacle:
            raise InexpressibleError(member.obstacle)
        home = member.table or self._only
        return fragments.expanded(member.sql, lambda it: self._resolved(it, member), home, self._dialect)

    def _resolved(self, it: Reference, within: Member) -> Fragment:
        if not it.qualifier and it.name in self._variables:  # even if a column has that name
            if not self._variables[it.name]:
                raise InexpressibleError(f"the variable {it.spelled} has no default")
            return fragments.filled(self._variables[it.name], [])
        table = self.table(it.qualifier) if it.qualifier else within.table or self._only
        fields, metrics = (self._named(it.name, is_metric=flag) for flag in (False, True))
        metric = metrics.get(table) or (None if it.qualifier else metrics.get(None) or _only(metrics.values()))
        if metric and metric != within and within.is_metric:
            is_also_a_column = table in fields or (not table and fields) or _mentions(metric.sql, it.name)
            if not (it.is_aggregated and is_also_a_column):
                return self.fragment(metric)
        if not (table := table or ((field := _only(fields.values())) and field.table)):
            raise InexpressibleError(f"it does not say which table has {it.spelled}")
        return self._field(table, it.spelled, within)

    def query(self, sql: str) -> str:
        """A query over logical tables, which may be written `__name`, as one over the physical tables."""
        if re.search(r"(?i)\bsemantic_view\s*\(", sql := fragments.on_one_line(sql)):
            raise InexpressibleError("it reads a semantic view, and not tables")
        try:
            scopes = traverse_scope(fragments.tree_of(sql, self._dialect))
            return fragments.spliced(sql, [edit for scope in scopes for edit in self._edits(sql, scope)])
        except SqlglotError:
            raise InexpressibleError("its SQL cannot be parsed") from None

    def _sources(self, scope: Scope) -> dict[str, tuple[exp.Table, Table]]:
        """The logical tables that a SELECT reads, by the name that it uses for each."""
        return {
            alias.lower(): (it, table)
            for alias, (_, it) in scope.selected_sources.items()
            if isinstance(it, exp.Table)
            and not it.db
            and (table := self._tables.get(it.name.lower().removeprefix("__")))
        }

    def _edits(self, sql: str, scope: Scope) -> Iterator[_Edit]:
        own = self._sources(scope)
        for source, table in own.values():
            if table.query:
                raise InexpressibleError(f"{table.name} is a query, and not a table")
            alias = f" AS {table.name}" * (table.bare.lower() != table.name.lower() and not source.alias)
            yield fragments.span(source.parts), Fragment(table.source + alias)
        visible, outer = dict(own), scope
        while outer.is_subquery and outer.parent:
            outer = outer.parent
            visible = self._sources(outer) | visible
        select = scope.expression
        aliases = {it.alias.lower() for it in select.expressions if isinstance(it, exp.Alias)}
        for node in (
            it for it in select.find_all(exp.Column) if it.parent_select is select and fragments.is_a_column(sql, it)
        ):
            it = fragments.reference(sql, node)
            clause = node.find_ancestor(exp.Order, exp.Having, exp.Qualify, exp.Window, exp.Select)
            is_late = not isinstance(clause, exp.Window | exp.Select)  # where a name of the output comes first
            if it.qualifier:
                holders = [visible[it.qualifier]] if it.qualifier in visible else []
            elif it.name in aliases and is_late and not it.is_aggregated:
                continue
            else:
                holders = [source for source in own.values() if self._in_query(source[1], it)]
            for source, table in holders[:1]:
                part = self._under(source.alias or table.name, table, it)
                is_renamed = not part.sql.lower().endswith(f".{it.spelled.lower()}") or not part.is_closed
                if is_renamed and node.parent is select and node.arg_key == "expressions":
                    part = Fragment(f"{part.sql} AS {it.spelled}")
                if is_renamed or it.qualifier or len(scope.selected_sources) > 1:
                    yield fragments.span(node.parts), part
        # `*` and USING hand on columns by their names, which are about to change.
        handed = [it.name for join in select.args.get("joins") or () for it in join.args.get("using") or ()]
        if scope.parent and any(it.is_star for it in select.expressions):
            handed += [it.name for it in select.root().find_all(exp.Column) if it.parent_select is not select]
        for _, table in own.values():
            if any(self._field(table, it).sql.lower() != f"{table.bare}.{it}".lower() for it in handed):
                raise InexpressibleError("it passes a logical column through * or USING")

    def _in_query(self, table: Table, it: Reference) -> Member | None:
        metric = None if it.is_aggregated else self._named(it.name, is_metric=True).get(table)
        field = self._named(it.name, is_metric=False).get(table)
        return field or (metric if metric and not _mentions(metric.sql, it.name) else None)

    def _under(self, alias: str, table: Table, it: Reference) -> Fragment:
        """What a name in a query stands for, with its columns qualified by the query's name for the table."""
        if not (member := self._in_query(table, it)):
            return Fragment(f"{alias}.{it.spelled}")
        if set((found := self.fragment(member)).tables) - {table}:
            raise InexpressibleError(f"{it.spelled} needs another table")
        return fragments.expanded(found.sql, lambda it: Fragment(f"{alias}.{it.spelled}"), None, self._dialect)


def _only(members: Iterable[Member]) -> Member | None:
    rest = iter(members)
    first = next(rest, None)
    return None if next(rest, None) else first


def _mentions(sql: str, name: str) -> bool:
    return bool(re.search(rf"(?i)\b{re.escape(name)}\b(?!\s*\()", sql))
