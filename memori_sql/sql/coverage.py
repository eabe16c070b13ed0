"""Makes a rule hold for the tables that point to its own: "no test customers" then leaves out their orders too."""

import re
from collections.abc import Sequence

from sqlglot import exp

from memori_sql.errors import InvalidInputError
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.links import Link, Links
from memori_sql.sql.table import short
from memori_sql.types import THE_RULE


def conditions(own: Sequence[str], covered: Sequence[str], links: Links, catalog: Catalog) -> dict[str, str]:
    """For each covered table and those on the way, a condition around `THE_RULE`. `own` are the rule's tables."""
    if len(set(map(short, own))) != 1:
        raise InvalidInputError("covers needs a rule whose SQL filters one table; write it as in loans.status = 'paid'")
    found = {}
    for table in covered:
        paths = links.paths(table)
        if not (path := paths.get(short(own[0]))) or any(len(it.columns) != 1 for it in path):
            how = (
                "in just one way, by keys of one column"
                if short(own[0]) in paths
                else "(sync the schema, or import joins)"
            )
            raise InvalidInputError(f"covers: {table} is not known to point to {own[0]} {how}")
        condition = THE_RULE
        for link in reversed(path):
            condition = found[short(link.many)] = _through(link, condition, catalog)
    return found


def _through(link: Link, condition: str, catalog: Catalog) -> str:
    """A row that points to nothing stays."""

    def spelled(*names: str) -> str:
        return ".".join(
            it
            if re.fullmatch(r'[a-z_][a-z\d_]*|["`\[].*', it) and it not in ("order", "user", "group")
            else _quoted(it)
            for it in names
        )

    def _quoted(name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(catalog.dialect)

    (own, theirs), one = link.columns[0], link.one.split(".")
    pointer, key = spelled(link.many.rpartition(".")[2], own), spelled(one[-1], theirs)
    return f"({pointer} IS NULL OR {pointer} IN (SELECT {key} FROM {spelled(*one)} WHERE {condition}))"
