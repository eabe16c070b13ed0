"""Checks the piece of SQL that a model gave for a memory."""

from sqlglot import exp

from memori_sql.sql.catalog import Catalog
from memori_sql.sql.outline import outline
from memori_sql.sql.parsing import bare, parse

_LONGEST = 2_000


def checked(fragment: str, catalog: Catalog, seen: str) -> str | None:
    """The fragment, if it is one condition or expression over columns that exist.

    Where the catalog does not know a table, a column counts as existing if the text `seen` has it.
    """
    text = bare(fragment)
    parsed = parse(text, catalog.dialect) if len(text) <= _LONGEST else None
    tree = parsed.tree if parsed else None
    if not isinstance(tree, exp.Condition) or isinstance(tree.unnest(), exp.Query):
        return None
    if tree.find(exp.DML, exp.DDL, exp.Placeholder, exp.Parameter) or any(node.comments for node in tree.walk()):
        return None
    known = {name for column in outline(seen).columns for name in column} | outline(seen).tables
    aliases = {table.alias_or_name.lower(): table.name.lower() for table in tree.find_all(exp.Table)}
    made = {it.alias.lower() for it in tree.find_all(exp.Alias, exp.Subquery, exp.CTE) if it.alias}

    def exists(column: exp.Column) -> bool:
        name, table = column.name.lower(), aliases.get(column.table.lower(), column.table.lower())
        if name in made or table in made:
            return True
        if table in catalog.tables:
            return bool(catalog.has(table, name))
        if not table and (holders := catalog.holders("", name, ())):
            return any(catalog.has(it, name) for it in holders)
        return name in known and (not table or table in known)

    columns = list(tree.find_all(exp.Column))
    return text if columns and all(map(exists, columns)) else None
