"""Makes a statement obey locked rules, or refuses it.

A rule's filter is added wherever its table is read, unless the very same condition stands there. That is right whatever
else the query says and whatever its parameters turn out to be, so nothing rests on proving that a query obeys already.
"""

import re
from collections.abc import Collection, Iterator, Sequence, Set
from typing import NamedTuple

from sqlglot import exp

from memori_sql.errors import RuleError
from memori_sql.sql import filters, hazards, parser, repairs
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.filters import Demand
from memori_sql.sql.query import Claim, Query, is_a_filter
from memori_sql.sql.reflection import is_the_systems
from memori_sql.sql.table import short
from memori_sql.types import Stored

_READS_NO_ROWS = re.compile(
    r"(?is)(?!.*\b(?:select|insert|update|delete|merge|exec|execute|call|table(?=\s))\b)\s*"
    r"(?:pragma|show|desc|describe|begin|start|commit|rollback|savepoint|release|set|use|alter\s+session)\b[^;]*;?\s*"
    r"|\s*show\s+create\s[^;]*"
)
_SWITCHES_SCHEMA = re.compile(r"(?is)\s*(?:use\b|(?:set|alter)\b.*(?:search_path|schema)\b)")
_EXPLAIN = re.compile(r"(?i)\s*explain\s+(?:(?:analyze|verbose|query\s+plan|\((?!\s*select)[\w\s,]*\))\s*)*")
_BUILDS_SQL = re.compile(r"\b(?:execute|query|query_table)\b")  # in a function's code


class UnknownTableError(RuleError):
    pass


class Applied(NamedTuple):
    sql: str
    made: Set[str] = frozenset()  # the tables that it creates


class Enforcement:
    def __init__(
        self, catalog: Catalog, functions: Collection[tuple[str, str]], rules: Sequence[Stored], made: Set[str]
    ) -> None:
        """`functions` are those that were added to the database, each with its code."""
        self._catalog, self._functions, self._made = catalog, functions, made
        self._rules: dict[Stored, exp.Expr] = {}
        for row in rules:
            fragment = Query("", catalog).fragment(row.whole_sql)
            if fragment is None:
                raise _refusal(row, "its own SQL does not parse")
            if is_a_filter(fragment, is_rule=True):
                self._rules[row] = fragment

    def applied(self, sql: str) -> Applied:
        if not self._rules:
            return Applied(sql)
        first, words = next(iter(self._rules)), set(re.findall(r"[\w$]+", sql.lower()))
        guarded = {name: row for row in self._rules for name in self._guarded(row)}
        named = next((row for name, row in guarded.items() if set(re.findall(r"[\w$]+", name)) <= words), None)
        if explain := _EXPLAIN.match(sql):
            return Applied(explain[0] + self.applied(sql[explain.end() :]).sql)
        parsed = parser.parse(sql, self._catalog.dialect)
        if cause := hazards.hidden_code(sql, parsed, self._catalog.dialect):
            raise _refusal(named or first, cause)
        if parsed:
            self._refuse_calls(parsed.tree, guarded, named or first)
        if _READS_NO_ROWS.fullmatch(sql):
            shared = [row for name, row in guarded.items() if sum(short(it) == name for it in self._catalog.tables) > 1]
            if shared and _SWITCHES_SCHEMA.match(sql):
                raise _refusal(shared[0], "it changes which schema's table a name means")
            return Applied(sql)
        if parsed is None:
            is_of_the_system = any(map(is_the_systems, re.findall(r"\w+(?:\.\w+)?", sql)))
            if is_of_the_system and not named and re.fullmatch(r"(?is)\s*(?:select|with)\s[^;]*;?\s*", sql):
                return Applied(sql)  # as some of SQLAlchemy's own queries on the system's tables are
            raise _refusal(named or first, "it is not one statement that can be parsed")
        tree = parsed.tree
        written = tree.this.find(exp.Table) if isinstance(tree, exp.Create | exp.Insert) and tree.this else None
        self._refuse_unknown([it for it in tree.find_all(exp.Table) if it is not written], tree, named or first)
        if isinstance(tree, exp.Query) and not tree.find(exp.Into, exp.DML):
            return Applied(self._filtered(sql, guarded, named) if named else sql)
        is_an_append = isinstance(tree, exp.Insert) and not (tree.args.get("conflict") or tree.args.get("overwrite"))
        tables = [it for it in tree.find_all(exp.Table) if not (is_an_append and it is written)]
        touched = next((guarded[it.name.lower()] for it in tables if it.name.lower() in guarded), None)
        if isinstance(tree, exp.Create) and tree.kind not in ("TABLE", "VIEW", "INDEX"):
            touched = named  # a function's body is a string to the parser
        if touched or not isinstance(tree, exp.DML | exp.DDL | exp.Drop | exp.Alter | exp.Query | exp.Values):
            raise _refusal(touched or named or first, "only a plain query can be given its filter")
        return Applied(sql, {written.name.lower()} if written and isinstance(tree, exp.Create) else frozenset())

    def _guarded(self, rule: Stored) -> set[str]:
        """The names of the tables that it may be about, and of the views and functions that may read those."""
        catalog, columns = self._catalog, list(self._rules[rule].find_all(exp.Column))
        names = {it.table.lower() for it in columns if it.table}
        for column in (it for it in columns if len(it.table) < 3 and not catalog.meant(it.table.lower())):
            names |= set(map(short, catalog.holders("", column.name.lower(), ())))
        names |= set(map(short, catalog.tie(rule.text, rule.sql, rule.named_tables).tables))
        views = [
            (short(name), it.definition.lower()) for name, it in catalog.tables.items() if it.definition is not None
        ]
        readers = [*views, *((name, "" if _BUILDS_SQL.search(code) else code) for name, code in self._functions)]
        while more := {
            it for it, sql in readers if it not in names and (not sql or any(_names(sql, n) for n in names))
        }:
            names |= more
        return names

    def _refuse_calls(self, tree: exp.Expr, guarded: dict[str, Stored], rule: Stored) -> None:
        """No filter can be added to what a function reads."""
        added = {name for name, _ in self._functions}
        for call in hazards.calls(tree):
            name = call.path[-1]
            if call.runs_text:
                raise _refusal(rule, "it calls a function that runs other SQL")
            if name in added and name in guarded:
                raise _refusal(guarded[name], f"it calls {name[:100]}, which may read the rule's table")
            if call.may_read_a_table and name not in added:
                raise UnknownTableError(*_refusal(rule, f"it reads {name[:100]}(), which is no known table").args)

    def _refuse_unknown(self, tables: Sequence[exp.Table], tree: exp.Expr, rule: Stored) -> None:
        """What the catalog does not have may be a view, or another name for a guarded table."""
        own = {it.alias.lower() for it in tree.find_all(exp.CTE)} | self._made
        for table in (it for it in tables if it.name and not it.find_ancestor(exp.Drop)):
            name = parser.name_of(table, self._catalog.dialect)
            if not (is_the_systems(name) or name.lower() in own or self._catalog.meant(name)):
                raise UnknownTableError(*_refusal(rule, f"it reads {name[:100]}, which is no known table").args)

    def _filtered(self, sql: str, guarded: dict[str, Stored], named: Stored) -> str:
        query = Query(sql, self._catalog)
        ctes = {it.alias.lower() for it in query.nodes if isinstance(it, exp.CTE)}
        unfollowed = next((guarded[it] for it in self._unfollowed(query, ctes) if it in guarded), None)
        if unfollowed or not query.nodes:
            raise _refusal(unfollowed or named, "it reads a table or a view in a way that cannot be followed")
        views = {name for it in query.reads for name in self._catalog.meant(it.name) if short(name) in guarded}
        for definition in filter(None, (self._catalog.tables[it].definition for it in views)):
            if parsed := parser.parse(definition, self._catalog.dialect):
                self._refuse_calls(parsed.tree, guarded, named)
        missing = {row: self._missing(row, query, ctes) for row in self._rules}
        lacking = [row for row, its in missing.items() if its]
        if held := self._with(query, lacking, missing):
            return held
        rule = next((row for row in lacking if not self._with(query, [row], missing)), lacking[0])
        raise _refusal(rule, "its filter cannot be added to this query")

    def _unfollowed(self, query: Query, ctes: Set[str]) -> Iterator[str]:
        """The names of what the query may read, and that is not among its reads or cannot be looked into."""
        tables, read = [it for it in query.nodes if isinstance(it, exp.Table)], {id(it.table) for it in query.reads}
        fields = [
            it.args["field"].name.lower() for it in query.nodes if isinstance(it, exp.In) and it.args.get("field")
        ]
        unused = ctes - {*fields, *(it.name.lower() for it in tables)}
        yield from fields  # SQLite's `x IN table`
        for table in (it for it in tables if id(it) not in read and (it.db or it.name.lower() not in ctes)):
            if not (cte := table.find_ancestor(exp.CTE)) or cte.alias.lower() not in unused:
                yield table.name.lower()
        views = (name for it in query.reads for name in self._catalog.meant(it.name))
        yield from (short(it) for it in views if self._catalog.tables[it].definition == "")

    def _with(self, query: Query, rules: Sequence[Stored], missing: dict[Stored, list[Demand]]) -> str | None:
        """The query with the filters of these rules, if it is then seen to obey them."""
        if not rules:
            return query.sql
        sql = repairs.with_filters(
            query.sql, query.dialect, [it for row in rules for it in missing[row]], self._catalog
        )
        repaired = Query(sql or "", self._catalog)
        groups = [group for row in rules for group in self._demands(row, repaired).found]
        is_obeyed = groups and all(it.is_certain for group in groups for it in group)
        return sql if is_obeyed and len(repaired.reads) >= len(query.reads) else None

    def _demands(self, rule: Stored, query: Query) -> filters.Demands:
        return filters.demands(self._rules[rule], Claim.of(rule), query.reads, self._catalog)

    def _missing(self, rule: Stored, query: Query, ctes: Set[str]) -> list[Demand]:
        groups, is_unsure = self._demands(rule, query)
        if groups and self._catalog.lacks(rule):
            raise _refusal(rule, "the database lacks a column that the rule uses")
        if is_unsure:
            raise _refusal(rule, "it is not known which table the rule is about; write the table in the rule's SQL")
        if groups and any(it.name.lower() in ctes for it in self._rules[rule].find_all(exp.Table)):
            raise _refusal(rule, "it gives another meaning to a table that the rule reads")
        demands = [it for group in groups for it in group]
        if any(map(self._is_ambiguous, demands)):
            raise _refusal(rule, "its table has another column whose name differs only in case")
        unmet = [it for it in demands if not it.is_certain]
        # An empty answer would mislead. Past a fork, as in NOT EXISTS or one side of a UNION, the rest still answers.
        if any(it.is_contradicted for it in unmet if not (it.read.forks or (it.read.through or it.read).forks)):
            raise _refusal(rule, "it asks only for rows that the rule leaves out")
        if (placed := filters.placed(unmet, self._catalog)) is None:
            raise _refusal(rule, "it reads a view that neither has the filter nor can be given it")
        return placed

    def _is_ambiguous(self, demand: Demand) -> bool:
        used = {it.name.lower() for it in demand.condition.find_all(exp.Column)}
        tables = (self._catalog.tables[it] for it in self._catalog.meant(demand.read.name))
        return any(sum(it.lower() == name for it in table.columns) > 1 for table in tables for name in used)


def _names(sql: str, name: str) -> bool:
    return name in sql and bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sql))


def _refusal(rule: Stored, cause: str) -> RuleError:
    return RuleError(f"the statement cannot be held to the locked rule {rule.id}, “{rule.text}” ({rule.sql}): {cause}")
