"""Checks the piece of SQL that a memory is given."""

import re
from collections.abc import Sequence
from functools import lru_cache

from sqlglot import exp

from memori_sql.sql import fields, logic
from memori_sql.sql.catalog import NOTHING_KNOWN, Catalog, references
from memori_sql.sql.outline import outline
from memori_sql.sql.parser import bare, name_of, parse
from memori_sql.sql.query import Query, is_a_filter
from memori_sql.sql.table import short
from memori_sql.text.secrets import REDACTED
from memori_sql.types import Draft, Stored

_LONGEST = 2_000
_CLAUSE = re.compile(r"(?i)\s*(?:(?:order|group)\s+by|limit|qualify|(?:(?:left|right|full|inner|outer)\s+)*join)\s")


def parses(sql: str) -> bool:
    """Whether it is one condition, expression, clause or query."""
    parsed = parse(f"SELECT 1 FROM t {sql}" if _CLAUSE.match(sql) else bare(sql))
    tree = parsed.tree if parsed else None
    if isinstance(tree, exp.Alias):  # which any two words would be
        return bool(re.search(r"(?i)\sas\s", sql))
    return isinstance(tree, exp.Condition | exp.Query)


@lru_cache(maxsize=1_024)
def picks_rows(sql: str, *, is_a_rule: bool) -> bool:
    """Whether it is a filter. Unless it is known to be a rule's, a condition between two tables is taken for a join."""
    fragment = Query("", NOTHING_KNOWN).fragment(sql)
    is_on_one = is_a_rule or len({table for table, _ in references(sql) if table}) < 2
    return bool(is_on_one and fragment and is_a_filter(fragment, is_rule=is_a_rule))


@lru_cache(maxsize=4_096)
def contradict(one: Draft | Stored, other: Draft | Stored) -> bool:
    """Whether it is proved that no row passes both filters."""
    trees = [it.tree for memory in (one, other) if memory.sql and (it := parse(bare(memory.sql)))]
    tables = {it.table.lower() for tree in trees for it in tree.find_all(exp.Column) if it.table}
    tables |= {short(it) for row in (one, other) for it in (row.tables if isinstance(row, Draft) else row.named_tables)}
    # A bare column is the qualified one of the same name only where a single table is in question.
    reader = logic.Reader(lambda it: (it.name if len(tables) < 2 else f"{it.table or id(it.root())}.{it.name}").lower())
    conditions = [reader.condition(tree) for tree in trees]
    return len(conditions) == 2 and logic.implies(conditions[0], logic.negation(conditions[1]))


def checked(fragment: str, catalog: Catalog, seen: Sequence[str]) -> str | None:
    """The fragment, if it is one condition or expression over columns that exist.

    Where the catalog cannot tell, a column counts as existing if the SQL in `seen` has it.
    """
    text = bare(fragment)
    parsed = parse(text, catalog.dialect) if len(text) <= _LONGEST and REDACTED not in text else None
    tree = parsed.tree if parsed else None
    if not isinstance(tree, exp.Condition) or isinstance(tree.unnest(), exp.Query):
        return None
    if tree.find(exp.DML, exp.DDL, exp.Placeholder, exp.Parameter) or any(node.comments for node in tree.walk()):
        return None
    # A column whose table a query leaves open may be that of any of its tables.
    known = {
        (table, name)
        for query in map(outline, seen)
        for own, name in query.columns
        for table in ("", *map(short, [own] if own else query.tables))
    }
    aliases = {table.alias_or_name.lower(): name_of(table) for table in tree.find_all(exp.Table)}
    made = {it.alias.lower() for it in tree.find_all(exp.Alias, exp.Subquery, exp.CTE) if it.alias}

    def exists(column: exp.Column) -> bool:
        name, table = column.name.lower(), aliases.get(name_of(column).lower(), name_of(column))
        if name in made or table in made:
            return True
        answers = [catalog.has(it, name) for it in ([table] if table else catalog.holders("", name, ()))]
        if answers and None not in answers:
            return any(answers)
        return any(answers) or (short(table), name) in known

    columns = list(fields.split_in_fragment(tree.copy(), catalog).find_all(exp.Column))
    return text if columns and all(map(exists, columns)) else None
