"""The piece of SQL that says what a memory says. One is kept only if it agrees with the memory's own words."""

import logging
from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from memori_sql.text import claims
from memori_sql.text.regions import with_region_codes
from memori_sql.text.words import numbers, terms

_LONGEST_SQL = 20_000
_DIALECTS = (None, "mysql", "postgres", "tsql")
_HARMLESS_NUMBERS = {"0", "1", "100"}  # as in NULLIF(x, 0) and 100.0 * share

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # its warnings quote the SQL, to stderr by default


def parse(sql: str) -> exp.Expr | None:
    for dialect in _DIALECTS if len(sql) <= _LONGEST_SQL else ():
        try:
            return sqlglot.parse_one(sql, dialect=dialect)
        except (SqlglotError, RecursionError):
            continue
    return None


def from_query(query: str, text: str) -> str | None:
    """The conditions in a query that spell out `text`, if together they cover every number in it."""
    tree = parse(query)
    found = {
        _unaliased(condition, tree).sql(): None
        for clause in (tree.find_all(exp.Where, exp.Having) if tree else ())
        for condition in _conjuncts(clause.this)
        if tree and condition.find(exp.Literal) and not condition.find(exp.Select) and _agrees(condition, text)
    }
    fragment = " AND ".join(f"({part})" if " OR " in part and len(found) > 1 else part for part in found)
    return fragment if fragment and set(numbers(text)) <= set(numbers(fragment)) else None


def vetted(fragment: str, text: str, evidence: str) -> str | None:
    """A model's fragment, if it agrees with `text` and every column in it is named in `evidence`."""
    tree = parse(fragment.strip().removeprefix("WHERE ").removeprefix("where "))
    if not isinstance(tree, exp.Condition) or isinstance(tree, exp.Column) or tree.find(exp.Select):
        return None
    columns = [column.name for column in tree.find_all(exp.Column)]
    if not columns or not set(terms(" ".join(columns))) <= set(terms(evidence)):
        return None
    if not set(numbers(text)) <= set(numbers(fragment)):
        return None
    if not tree.find(exp.Predicate) or tree.find(exp.AggFunc):
        return tree.sql() if _values_are_said(tree, text, _HARMLESS_NUMBERS) else None
    return tree.sql() if all(_agrees(part, text) for part in _conjuncts(tree)) else None


def _conjuncts(condition: exp.Expr) -> Iterator[exp.Expr]:
    condition = condition.unnest()
    yield from condition.flatten() if isinstance(condition, exp.And) else [condition]


def _values_are_said(tree: exp.Expr, text: str, allowed: set[str] | frozenset[str] = frozenset()) -> bool:
    said = {*terms(with_region_codes(text)), *allowed}
    values = [set(terms(literal.name)) for literal in tree.find_all(exp.Literal)]
    return all(value and value <= said for value in values)


def _agrees(condition: exp.Expr, text: str) -> bool:
    if not _values_are_said(condition, text):
        return False
    if not condition.find(exp.Literal):  # a flag or a NULL test, whose sense cannot be read off the words
        return bool(set(terms(condition.sql())) & set(claims.subject(text)))
    sides = {
        "<" if isinstance(test, exp.LT | exp.LTE) else ">"
        for test in condition.find_all(exp.LT, exp.LTE, exp.GT, exp.GTE)
    }
    if sides:
        return not claims.is_negative(text) and sides <= claims.directions(text)
    if claims.directions(text) and numbers(condition.sql()) and not condition.find(exp.Between):
        return False
    return bool(condition.find(exp.Not, exp.NEQ)) == claims.is_negative(text)


def _unaliased(condition: exp.Expr, query: exp.Expr) -> exp.Expr:
    """`l.status` means nothing outside its query; `loans.status` does."""
    tables = {table.alias_or_name: table.args["this"] for table in query.find_all(exp.Table) if table.name}
    condition = condition.copy()
    for column in condition.find_all(exp.Column):
        column.set("table", tables[column.table].copy() if column.table in tables else None)
    return condition
