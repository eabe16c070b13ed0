"""Whether a part of a query is about the tables that a memory is about. Another table may have a column of its name."""

from collections.abc import Sequence

from sqlglot import exp

from memori_sql.sql.catalog import Catalog, Statement, mentions_table, narrowed
from memori_sql.sql.parser import name_of
from memori_sql.sql.reads import Read
from memori_sql.sql.table import short
from memori_sql.text.words import terms


class Owners:
    """For each column in a memory's fragments, the tables that it may belong to."""

    def __init__(self, fragments: Sequence[exp.Expr], memory: Statement, reads: Sequence[Read], catalog: Catalog):
        self._reads, self._catalog = [it for it in reads if not it.through], catalog
        self._meant: dict[str, Sequence[str]] = {}
        columns = [it for fragment in fragments for it in fragment.find_all(exp.Column)]
        said, stored = set(terms(memory.text)), memory.named_tables
        self._written: set[str] = set()  # the columns whose tables a fragment names
        for column in columns:
            # A qualifier of a letter or two that is no table is an alias, left over from some other query.
            table, name = name_of(column, catalog.dialect), column.name.lower()
            if (len(table) > 2 or catalog.meant(table)) and not column.find_ancestor(exp.Query):
                self._meant[name] = [*self._meant.get(name, ()), narrowed(table, stored)]
                self._written.add(name)
        mentioned = [it.name for it in reads if mentions_table(said, it.name)]
        for name in {it.name.lower() for it in columns} - self._written:
            self._meant[name] = catalog.holders("", name, said, stored) or stored or mentioned

    @property
    def are_unknown(self) -> bool:
        """Whether nothing points to any table."""
        return not any(self._meant.values())

    def own(self, node: exp.Expr) -> bool | None:
        """None if that cannot be told."""
        answers = {self._own(it) for it in node.find_all(exp.Column) if it.name.lower() in self._meant}
        return False if False in answers else None if None in answers else True

    def _own(self, column: exp.Column) -> bool | None:
        meant, tables = self._meant[column.name.lower()], self._tables_of(column)
        if not meant or not tables or "" in tables:
            return None
        among = {self._catalog.reads_any([it], meant) for it in tables}
        if among == {False}:
            views = (self._catalog.tables[name].definition for it in tables for name in self._catalog.meant(it))
            return None if any(it is not None for it in views) else False
        if len(set(map(short, meant))) > 1 and column.name.lower() not in self._written:
            return None
        return True  # a bare name that one of the tables has can be no other's

    def _tables_of(self, column: exp.Column) -> list[str]:
        """Those that the query may take it from, with "" for what is no table."""
        select, name = column.parent_select, column.name.lower()
        while select:
            beside = next((it.beside for it in self._reads if it.table.parent_select is select), {"": ""})
            if not column.table:
                return [it for it in beside.values() if not it or self._catalog.has(it, name) is not False]
            for alias in (name_of(column).lower(), column.table.lower()):
                if alias in beside:
                    return [beside[alias]]
            select = select.parent_select if "" not in beside else None
        return []
