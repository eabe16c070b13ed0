"""Tells a struct's field from a table's column. To the parser, `visits.device.kind` is in a table `device`."""

from collections.abc import Callable, Sequence

from sqlglot import exp

from memori_sql.sql.catalog import Catalog


def split_in_query(query: exp.Expr) -> None:
    """What follows the column of one of the query's sources becomes a field."""
    tables = {(it.db.lower(), it.name.lower()) for it in query.find_all(exp.Table)}
    sources = {name for _, name in tables} | {it.name.lower() for it in query.find_all(exp.TableAlias)}

    def column_at(names: Sequence[str]) -> int:
        for at, name in enumerate(names[:-1]):
            is_a_schema = at + 2 < len(names) and (name, names[at + 1]) in tables
            if name in sources and not is_a_schema:
                return at + 1
        return 0

    _split(query, column_at)


def split_in_fragment(fragment: exp.Expr, catalog: Catalog) -> exp.Expr:
    """What follows a column that the catalog has becomes a field."""
    aliases = {it.name.lower() for it in fragment.find_all(exp.TableAlias)}
    return _split(fragment, lambda names: 1 if names[0] in aliases else catalog.column_at(names))


def _split(tree: exp.Expr, column_at: Callable[[Sequence[str]], int]) -> exp.Expr:
    for column in [it for it in tree.find_all(exp.Column) if it.table and not it.is_star]:
        parts = column.parts
        if (at := column_at([it.name.lower() for it in parts])) == len(parts) - 1:
            continue
        own = dict(zip(("this", "table", "db"), parts[at::-1], strict=False))
        path = exp.Dot.build([exp.Column(**own, join_mark=column.args.get("join_mark")), *parts[at + 1 :]])
        tree = path if column is tree else tree
        column.replace(path)
    return tree
