"""What is known of the user's database, and which of its tables a memory or a question concerns. It needs no parser."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from memori_sql.sql.outline import NAME, is_query, outline, unquoted
from memori_sql.text.words import terms

_MOST_TIES = 5_000
_STRING = re.compile(r"'(?:[^']|'')*'")
_REFERENCE = re.compile(rf"(?<![\w.])(?:{NAME}\.)*?(?:({NAME})\.)?({NAME})(?![\w.]\w|\w|\s*\()")
_IN_PROSE = re.compile(r"`[^`]+`|\b[^\W\d]\w+(?:[._][^\W_]+)+")


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, str]  # each with its type
    references: Mapping[str, str] = field(default_factory=dict)  # for a column, the "table.column" of its foreign key
    comments: Mapping[str, str] = field(default_factory=dict)  # on columns
    gone: Sequence[str] = field(default_factory=list)  # columns that it once had; a table that is gone has only those
    checks: Sequence[str] = field(default_factory=list)  # its CHECK conditions, which often list a column's values

    @property
    def declaration(self) -> str:
        """On one line, for a model to read."""

        def column(name: str, kind: str) -> str:
            target, note = self.references.get(name), self.comments.get(name)
            return " ".join(filter(None, (name, kind, target and f"REFERENCES {target}", note and f"/* {note} */")))

        parts = [*map(column, self.columns, self.columns.values()), *(f"CHECK ({it})" for it in self.checks)]
        return f"{self.name}({', '.join(parts)})"


class Tie(NamedTuple):
    tables: tuple[str, ...]  # in lower case, as are all the names here
    missing: tuple[str, ...]  # the columns that it uses and that are not there, as "table.column"


@lru_cache(maxsize=4096)
def references(sql: str) -> tuple[tuple[str, str], ...]:
    """Whatever may be a column in a fragment, with its qualifier."""
    found = _REFERENCE.findall(_STRING.sub("''", sql))
    return tuple(dict.fromkeys((unquoted(table), unquoted(column)) for table, column in found))


def mentions(text_terms: Iterable[str], name: str) -> bool:
    return bool(needed := terms_of(name)) and needed.issubset(text_terms)


@lru_cache(maxsize=20_000)
def terms_of(name: str) -> frozenset[str]:
    return frozenset(terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


@dataclass(frozen=True, eq=False)
class Catalog:
    tables: Mapping[str, Table] = field(default_factory=dict)
    dialect: str | None = None
    is_synced: bool = False  # only then is it known that what it lacks is not there: a prompt may prune columns
    _ties: dict[tuple[str, str | None], Tie] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def loads(cls, text: str, *, is_synced: bool) -> "Catalog":
        stored = json.loads(text)
        return cls({it["name"].lower(): Table(**it) for it in stored["tables"]}, stored["dialect"], is_synced)

    def dumps(self) -> str:
        tables = [asdict(table) for _, table in sorted(self.tables.items())]
        return json.dumps({"dialect": self.dialect, "tables": tables}, ensure_ascii=False)

    def updated(self, seen: Iterable[Table], *, is_everything: bool, dialect: str | None) -> "Catalog":
        """A prompt may show only some of the tables and columns, so it only adds to them."""
        now = {table.name.lower(): table for table in seen}
        absent = {
            name: replace(it, columns={}, references={}, comments={}, checks=[])
            for name, it in self.tables.items()
            if is_everything
        }
        tables = dict(self.tables)
        for name, table in (absent | now).items():
            before = self.tables.get(name, table)
            if not is_everything:
                tables[name] = _merged(before, table)
                continue
            gone = {*before.gone, *map(str.lower, before.columns)} - set(map(str.lower, table.columns))
            tables[name] = replace(table, gone=sorted(gone))
        return Catalog(tables, dialect, is_everything)

    def has(self, table: str, column: str) -> bool | None:
        """None if that is not known."""
        found = self._holders.get(column, {}).get(table, False)
        return found if found or (self.is_synced and table in self.tables) else None

    def tie(self, text: str, sql: str | None) -> Tie:
        """The tables that a memory is about: those of the columns that it uses, else those that it names."""
        if (tie := self._ties.get((text, sql))) is None:
            if len(self._ties) > _MOST_TIES:
                self._ties.clear()
            tie = self._tie(text, sql)
            tie = self._ties[text, sql] = tie if self.is_synced else tie._replace(missing=())
        return tie

    def _tie_query(self, sql: str) -> Tie:
        """Only what the tables once had counts as missing: a name that they never had may be no column at all."""
        tables, columns, _ = outline(sql)
        missing = [table for table in tables if table in self.tables and not self.tables[table].columns]
        for qualifier, column in columns:
            holders = [
                it for it in self._holders.get(column, ()) if it == qualifier or (not qualifier and it in tables)
            ]
            if holders and not any(self.has(table, column) for table in holders):
                missing.append(f"{holders[0]}.{column}")
        return Tie(tuple(sorted(tables)), tuple(sorted(missing)))

    def _tie(self, text: str, sql: str | None) -> Tie:
        if sql and is_query(sql):
            return self._tie_query(sql)
        said = set(terms(text))
        in_sql = references(sql or "")
        used = [*in_sql, *(it for name in _IN_PROSE.findall(text) for it in references(name))]
        tables: dict[str, None] = {}
        missing = []
        for qualifier, column in used:
            holders = self.holders(qualifier, column, said)
            tables |= dict.fromkeys(
                holders or ([qualifier] if len(qualifier) > 2 and (qualifier, column) in in_sql else ())
            )
            if holders and not any(self.has(table, column) for table in holders):
                missing.append(f"{holders[0]}.{column}")
        return Tie(tuple(tables or self._named_by(said)), tuple(dict.fromkeys(missing)))

    def lacks(self, text: str, sql: str | None) -> bool:
        """Whether a memory uses a column that is not there."""
        return bool(self.is_synced and self.tie(text, sql).missing)

    def holders(self, qualifier: str, column: str, said: Iterable[str]) -> list[str]:
        """The tables whose column this is or was. Of several, those that the memory's words name."""
        if qualifier in self.tables:
            return [qualifier]
        holding = list(self._holders.get(column, ()))
        named = [table for table in holding if mentions(said, self.tables[table].name)]
        pruned = self._named_by(set(said)) if holding and not self.is_synced else []  # a prompt may have left it out
        return named or [*holding, *pruned]

    def likelihoods(self, question: str) -> dict[str, float]:
        """How likely a question is to need each table: by its name, by its columns, and by being joined to such."""
        said = set(terms(question))
        found: dict[str, float] = {}
        for column in self.columns_named(said):
            for table in self._holders[column]:
                found[table] = min(0.8, found.get(table, 0) + 0.6 / len(self._holders[column]))
        for table in {table for term in said for table in self._tables_by_term.get(term, ())}:
            needed = terms_of(self.tables[table].name)
            found[table] = max(found.get(table, 0), len(needed & said) / len(needed))
        for table, likelihood in list(found.items()):
            for other in self._joined.get(table, ()):
                found[other] = max(found.get(other, 0), likelihood / 4)
        return found

    def columns_named(self, said: Set[str]) -> set[str]:
        """Those whose every word is among these terms."""
        near = {column for term in said for column in self._columns_by_term.get(term, ())}
        return {column for column in near if said >= self._column_terms[column]}

    def _named_by(self, said: set[str]) -> list[str]:
        near = {table for term in said for table in self._tables_by_term.get(term, ())}
        return sorted(table for table in near if mentions(said, self.tables[table].name))

    @cached_property
    def _joined(self) -> dict[str, set[str]]:
        """By a foreign key, in either direction."""
        found: dict[str, set[str]] = {}
        for name, table in self.tables.items():
            for other in (target.rpartition(".")[0].lower() for target in table.references.values()):
                found.setdefault(name, set()).add(other)
                found.setdefault(other, set()).add(name)
        return found

    @cached_property
    def _holders(self) -> dict[str, dict[str, bool]]:
        """For each column, the tables that have it (True) or had it."""
        found: dict[str, dict[str, bool]] = {}
        for name, table in self.tables.items():
            for column in (*table.gone, *table.columns):
                found.setdefault(column.lower(), {})[name] = column in table.columns
        return found

    @cached_property
    def _column_terms(self) -> dict[str, frozenset[str]]:
        return {it.lower(): terms_of(it) for table in self.tables.values() for it in table.columns}

    @cached_property
    def _columns_by_term(self) -> dict[str, list[str]]:
        return _by_term(self._column_terms)

    @cached_property
    def _tables_by_term(self) -> dict[str, list[str]]:
        return _by_term({name: terms_of(table.name) for name, table in self.tables.items()})


def _merged(before: Table, table: Table) -> Table:
    if {name.lower() for name in before.columns} <= {name.lower() for name in table.columns}:
        return table
    return replace(
        table,
        columns={**before.columns, **table.columns},
        references={**before.references, **table.references},
        comments={**before.comments, **table.comments},
        checks=list(dict.fromkeys((*before.checks, *table.checks))),
    )


def _by_term(named: Mapping[str, frozenset[str]]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, its_terms in named.items():
        for term in its_terms:
            found.setdefault(term, []).append(name)
    return found


NOTHING_KNOWN = Catalog()
