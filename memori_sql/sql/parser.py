"""Parses SQL of any dialect, within limits that keep it quick."""

import logging
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

LONGEST_SQL = 50_000
_DEEPEST = 30  # brackets
_MOST_JOINS = 60
_DIALECTS = ("", "mysql", "postgres", "tsql", "snowflake", "bigquery", "duckdb", "databricks", "clickhouse", "oracle")
_SQLALCHEMY_NAMES = {
    "postgresql": "postgres",
    "mssql": "tsql",
    "mariadb": "mysql",
    "awsathena": "athena",
    "sybase": "tsql",
}
_KEEP_CASE = ("mysql", "bigquery", "clickhouse")  # of a table's name that is not in quotes
_JOIN_MARK = re.compile(r"\s?\(\s*\+\s*\)")
_QUOTED = re.compile(r"'[^']*'")
# Other dialects would parse these too, but as an array, and as a name with dots in it.
_MARKS = {
    "sqlite": re.compile(r"(?<![\w\])])\[[A-Za-z_][^\]',]*\]"),
    "bigquery": re.compile(r"`[\w-]+\.[\w.*-]+`"),
}

logging.getLogger("sqlglot").addHandler(logging.NullHandler())  # its warnings quote the SQL, to stderr by default


class Parsed(NamedTuple):
    tree: exp.Expr
    dialect: str


def known_dialect(name: str) -> str | None:
    """sqlglot's name for a dialect, given that or SQLAlchemy's."""
    name = _SQLALCHEMY_NAMES.get(name.lower(), name.lower())
    return name if name in {dialect.value for dialect in sqlglot.Dialects} else None


def parse(sql: str, dialect: str | None = None) -> Parsed | None:
    """One statement, in the first dialect that reads it. None if there are several, or it is too large."""
    if len(sql) > LONGEST_SQL:
        return None
    code = _QUOTED.sub("", sql)
    depths = accumulate(1 if bracket in "([" else -1 for bracket in re.findall(r"[()\[\]]", code))
    if max(depths, default=0) > _DEEPEST or len(re.findall(r"(?i)\bjoin\b", code)) > _MOST_JOINS:
        return None
    likeliest = [dialect] if dialect else [name for name, mark in _MARKS.items() if mark.search(code)]
    for name in dict.fromkeys([*likeliest, *_DIALECTS]):
        try:
            trees = [tree for tree in sqlglot.parse(sql, dialect=name) if tree and not isinstance(tree, exp.Semicolon)]
        except (SqlglotError, RecursionError, ValueError, TypeError, LookupError, AttributeError):  # on odd input
            continue
        if len(trees) != 1:
            break
        # A command is what sqlglot makes of a statement that it cannot read.
        if not isinstance(trees[0], exp.Command) and not _misreads_a_join_mark(trees[0], sql):
            return Parsed(trees[0], name)
    return None


def _misreads_a_join_mark(tree: exp.Expr, sql: str) -> bool:
    """Most dialects take Oracle's `x(+)` for a function's call."""
    ends = (it.meta.get("end") for it in tree.find_all(exp.Func)) if _JOIN_MARK.search(sql) else ()
    return any(end is not None and _JOIN_MARK.match(sql, end + 1) for end in ends)


def name_of(node: exp.Table | exp.Column, dialect: str | None = None) -> str:
    """A table's name, or a column's table's, with the qualifiers that it is written with. Case is kept if it counts."""
    parts = node.parts if isinstance(node, exp.Table) else node.parts[:-1]
    return ".".join(it.name if it.args.get("quoted") or dialect in _KEEP_CASE else it.name.lower() for it in parts)


def bare(fragment: str) -> str:
    """A fragment as people write one, less the keyword in front and the semicolon behind."""
    return re.sub(r"(?i)^\s*(?:where|having|and)\s+", "", fragment).strip().rstrip("; ")


def conjuncts(condition: exp.Expr) -> Iterator[exp.Expr]:
    waiting = [condition]
    while waiting:
        node = waiting.pop()
        if isinstance(node, exp.And):
            waiting += [node.expression, node.this]
        elif isinstance(node, exp.Paren):
            waiting.append(node.this)
        else:
            yield node
