"""Gives a table or a column its new name in every memory of a namespace."""

import json
import re
from typing import NamedTuple

from sqlglot import exp

from memori_sql.errors import InvalidInputError
from memori_sql.identity import Scope
from memori_sql.learn import edits, undo
from memori_sql.sql import fragments
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.table import short
from memori_sql.store import catalogs, overview
from memori_sql.store.database import Database
from memori_sql.types import COVERS, SOURCE, TIME, Stored

_NAME = re.compile(r"[^\W\d]\w*")


class Renaming(NamedTuple):
    table: str
    column: str  # empty if it is the table that is renamed
    new: str

    @classmethod
    def of(cls, old: str, new: str) -> "Renaming":
        table, _, column = old.lower().partition(".")
        own, _, name = new.rpartition(".")
        are_names = all(_NAME.fullmatch(it) for it in (table, column or table, name))
        if not are_names or own.lower() not in ("", table if column else ""):
            raise InvalidInputError("give a table and its new name, or table.column and the column's new name")
        return cls(table, column, name)

    def applied(self, row: Stored, catalog: Catalog) -> Stored:
        own = {*map(short, row.named_tables), *map(short, catalog.tie(row.text, row.sql, row.named_tables).tables)}
        sql = row.sql and self._in_sql(row.sql, has_the_table=self.table in own, catalog=catalog)
        text = self._in_words(row.text.replace(row.sql, sql) if row.sql and sql else row.text, row)
        tables = [it if self.column else re.sub(rf"\b{self.table}$", self.new.lower(), it) for it in row.named_tables]
        metadata = json.loads(row.metadata or "{}")
        noted = {
            it: json.loads(self._in_words(json.dumps(metadata[it]), row)) for it in (TIME, COVERS) if it in metadata
        }
        return row._replace(
            sql=sql,
            text=text,
            tables=row.tables if tables == list(row.named_tables) else json.dumps(tables, ensure_ascii=False),
            metadata=row.metadata if metadata | noted == metadata else json.dumps(metadata | noted, ensure_ascii=False),
        )

    def _in_words(self, text: str, row: Stored) -> str:
        """Only where it is plainly SQL: `table.column`, or after FROM or JOIN in what the library wrote."""
        if self.column:
            return re.sub(rf"(?i)\b({self.table}\.){self.column}\b", rf"\g<1>{self.new}", text)
        is_ours = row.noted(SOURCE) or row.covers
        placed = rf'|(?:(?<=From )|(?<=Join )|(?<=Table )|(?<= to )|(?<=")){self.table}\b' if is_ours else ""
        return re.sub(rf"(?i)\b{self.table}(?=\.\w){placed}", self.new, text)

    def _in_sql(self, sql: str, *, has_the_table: bool, catalog: Catalog) -> str:
        tree, offset = fragments.tree_of(sql)
        if tree is None:
            return sql
        tables = list(tree.find_all(exp.Table))
        own = [it for it in tables if it.name.lower() == self.table]
        if self.column:
            aliases = {self.table, *(it.alias_or_name.lower() for it in own)}
            rivals = [it for it in tables if it not in own and catalog.has(it.name, self.column) is not False]
            aliases |= {""} if (own or has_the_table) and not rivals else set()
            found = (it for it in tree.find_all(exp.Column) if it.table.lower() in aliases)
            names = [it.this for it in found if it.name.lower() == self.column]
        else:
            is_an_alias = any(it.alias.lower() == self.table for it in tree.find_all(exp.Table, exp.Subquery, exp.CTE))
            found = (it for it in tree.find_all(exp.Column) if it.table.lower() == self.table and not is_an_alias)
            names = [*(it.this for it in own), *(it.args["table"] for it in found)]
        for start, end in sorted({(it.meta["start"], it.meta["end"] + 1) for it in names if "start" in it.meta})[::-1]:
            start, end = start + offset, end + offset
            sql = sql[:start] + _NAME.sub(self.new, sql[start:end], 1) + sql[end:]
        return sql


def rename(database: Database, by: Scope, renaming: Renaming, *, dry_run: bool) -> list[tuple[Stored, Stored]]:
    """All of it or none. Gives each memory that changes, as it was and as it will be."""
    word = renaming.column or renaming.table
    with database.read() as connection:
        owners = {Scope.of(row) for row in overview.mentioning(connection, by.namespace, word)}
    with database.write(*owners) as connection:
        known = {it: catalogs.in_force(connection, it) for it in owners}
        rows = (row for row in overview.mentioning(connection, by.namespace, word) if Scope.of(row) in owners)
        changed = [(row, new) for row in rows if (new := renaming.applied(row, known[Scope.of(row)])) != row]
        for row, new in () if dry_run else changed:
            edits.close(connection, by, row, "superseded")
            undo.reopen(connection, by, new)
    return changed
