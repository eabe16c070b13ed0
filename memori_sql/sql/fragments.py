"""Checks the piece of SQL that a memory is given."""

import re
from collections.abc import Callable, Sequence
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
_STAND_IN = "memori_rows"  # the table of a clause that is parsed by itself
_CLAUSE = re.compile(r"(?i)\s*(?:(?:order|group)\s+by|limit|qualify|(?:(?:left|right|full|inner|outer)\s+)*join)\s")


def tree_of(sql: str) -> tuple[exp.Expr | None, int]:
    """With what must be added to a position in the tree, to get that in the text."""
    text = f"SELECT 1 FROM {_STAND_IN} {sql}" if _CLAUSE.match(sql) else bare(sql)
    parsed = parse(text)
    return parsed.tree if parsed else None, len(sql) - len(text) if _CLAUSE.match(sql) else sql.find(text)


def parses(sql: str) -> bool:
    """Whether it is one condition, expression, clause or query."""
    tree, _ = tree_of(sql)
    if isinstance(tree, exp.Alias):  # which any two words would be
        return bool(re.search(r"(?i)\sas\s", sql))
    return isinstance(tree, exp.Condition | exp.Query)


def missing(sql: str, catalog: Catalog, is_defined: Callable[[str], bool]) -> str | None:
    """The first table or column in it that a synced catalog does not have. A bare name may be a definition's."""
    if (tree := tree_of(sql)[0]) is None:
        return None
    tree = fields.split_in_fragment(tree, catalog)
    made = {it.alias.lower() for it in tree.find_all(exp.Alias, exp.Subquery, exp.CTE, exp.Unnest, exp.Lateral)}
    tables = {it.alias_or_name.lower(): name_of(it) for it in tree.find_all(exp.Table) if it.name}
    made = (made | {alias for alias, it in tables.items() if it in (*made, _STAND_IN)}) - {""}
    columns = [(name_of(it), it) for it in tree.find_all(exp.Column) if not it.is_star and it.table.lower() not in made]
    # A qualifier of a letter or two that is no table is an alias, left over from some other query.
    used = [(tables.get(own) or own * (len(own) > 2 or bool(catalog.meant(own))), it) for own, it in columns]
    for table in (*(it for alias, it in tables.items() if alias not in made), *(it for it, _ in used if it)):
        if not any(catalog.tables[it].columns for it in catalog.meant(table)):
            return f"there is no table {table}"
    for table, column in used:
        name = column.name.lower()
        may_be_none = not table and (name in made or column.this.args.get("quoted") or is_defined(name))
        if not may_be_none and not any(
            catalog.has(it, name) for it in ([table] if table else catalog.holders("", name, ()))
        ):
            return f"there is no column {table}{'.' * bool(table)}{name}"
    return None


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
