"""What is known of one database, and which of its tables a memory or a question concerns. It needs no parser."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol

from memori_sql.sql.outline import NAME, dotted, is_query, outline, unquoted
from memori_sql.sql.table import Table, ends_with, short
from memori_sql.text import words
from memori_sql.text.words import terms

_MOST_TIES = 5_000
_COMMON = 100  # a column, a word or a join that so many tables share points to none of them
_STRING = re.compile(r"'(?:[^']|'')*'")
_REFERENCE = re.compile(rf"(?<![\w.])((?:{NAME}\.)*?)({NAME})(?![\w.]\w|\.[`\"\[]|\w|\s*\()")
_NESTED = re.compile(r"(?i)struct|record|row|tuple|nested|json|super|variant|object|map|^$")  # of a type
_IN_PROSE = re.compile(r"`[^`]+`|\b[^\W\d]\w+(?:[._][^\W_]+)+")


class Tie(NamedTuple):
    tables: tuple[str, ...]
    missing: tuple[str, ...]  # the columns that it uses and that are not there, as "table.column"


class Statement(Protocol):
    """A memory, as far as its tables go."""

    @property
    def text(self) -> str: ...
    @property
    def sql(self) -> str | None: ...
    @property
    def named_tables(self) -> tuple[str, ...]: ...


@lru_cache(maxsize=4096)
def references(sql: str) -> tuple[tuple[str, str], ...]:
    """Whatever may be a column in a fragment, with its qualifier. Both are in lower case."""
    found = _REFERENCE.findall(_STRING.sub("''", sql))
    return tuple(dict.fromkeys((dotted(table), unquoted(column)) for table, column in found))


def mentions(text_terms: Iterable[str], name: str) -> bool:
    return bool(needed := terms_of(name)) and needed.issubset(text_terms)


def mentions_table(text_terms: Iterable[str], table: str) -> bool:
    """People leave out the schema."""
    return mentions(text_terms, table.rpartition(".")[2])


@lru_cache(maxsize=20_000)
def terms_of(name: str) -> frozenset[str]:
    return frozenset(terms(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def keyed(tables: Iterable[Table]) -> dict[str, Table]:
    """By name in lower case. Tables whose names differ only in case keep theirs."""
    tables = list(tables)
    spellings = Counter(name.lower() for name in {it.name for it in tables})
    return {it.name if spellings[it.name.lower()] > 1 else it.name.lower(): it for it in tables}


@dataclass(frozen=True, eq=False)
class Catalog:
    tables: Mapping[str, Table] = field(default_factory=dict)
    dialect: str | None = None
    is_synced: bool = False  # only then is it known that what it lacks is not there: a prompt may prune columns
    default: Sequence[str] = ()  # the database and the schema that the names of its tables leave out
    datasource: str = ""
    whole: "Catalog | None" = None  # all the caller's databases as one, if this is known to be the one that is meant
    others: frozenset[str] = frozenset()  # then also the names of the other databases
    _ties: dict[tuple[object, ...], Tie] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def loads(cls, text: str, datasource: str, *, is_synced: bool) -> "Catalog":
        stored = json.loads(text)
        tables = keyed(Table(**it) for it in stored["tables"])
        return cls(tables, stored["dialect"], is_synced, stored.get("default", ()), datasource)

    def dumps(self) -> str:
        tables = [
            {name: it for name, it in vars(table).items() if it or name == "columns" or it == ""}
            for _, table in sorted(self.tables.items())
        ]
        return json.dumps({"dialect": self.dialect, "default": self.default, "tables": tables}, ensure_ascii=False)

    def extended(self, seen: Iterable[Table]) -> "Catalog":
        """A prompt may show only some of the tables and columns, so it only adds to them."""
        new = {it.name.lower(): it for it in seen}
        merged = {name: it.with_columns_of(self.tables.get(name, it)) for name, it in new.items()}
        return replace(self, tables={**self.tables, **merged})

    def following(self, before: "Catalog") -> "Catalog":
        """With a note of each table and column that was there before, and is gone."""
        tables = dict(self.tables)
        for name, old in before.tables.items():
            if name in tables or not self.meant(name):
                new = tables.get(name, Table(old.name, {}))
                tables[name] = replace(new, gone=sorted({*old.gone, *old.column_names} - new.column_names))
        return replace(self, tables=tables)

    def meant(self, name: str) -> Sequence[str]:
        """The tables that a query may mean by this name. A bare one may be that of several schemas' tables."""
        if name in self.tables:
            return [name]
        alike, parts = self._by_short_name.get(short(name), ()), name.split(".")
        while parts[1:] and parts[0].lower() in self.default:
            del parts[0]
        rest = ".".join(parts)
        return (
            [it for it in alike if it == rest]
            or [it for it in alike if it.lower() == rest.lower()]
            or [it for it in alike if ends_with(it, name) or (not self.default and ends_with(name, it))]
        )

    def resolved(self, name: str) -> str:
        """As this catalog has it, if that is clear."""
        return found[0] if len(found := self.meant(name)) == 1 else name.lower()

    def may_be_same(self, one: str, other: str) -> bool:
        if short(one) != short(other):
            return False
        ones, others = self.meant(one), self.meant(other)
        if (ones and others) or (self.default and (ones or others)):
            return not set(ones).isdisjoint(others)
        return ends_with(one, other) or ends_with(other, one)

    def reads_any(self, read: Iterable[str], tables: Sequence[str]) -> bool:
        return any(self.may_be_same(one, other) for one in read for other in tables)

    def has(self, table: str, column: str) -> bool | None:
        """None if that is not known."""
        meant = self.meant(table)
        found = any(self._holders.get(column, {}).get(it) for it in meant)
        return found if found or (self.is_synced and meant) else None

    def column_at(self, names: Sequence[str]) -> int:
        """Which of the parts of a dotted name is the column. It is the last, unless a struct's fields follow."""
        last = len(names) - 1
        if not last or self.meant(".".join(names[:last])):
            return last
        in_a_table = (at for at in range(1, last) if self.has(".".join(names[:at]), names[at]))
        kinds = (kind for it in self._holders.get(names[0], ()) for kind in self.tables[it].columns.items())
        is_nested = any(name.lower() == names[0] and _NESTED.search(kind) for name, kind in kinds)
        return next(in_a_table, 0 if is_nested and self.dialect != "sqlite" else last)

    def spelling(self, table: str, column: str) -> str | None:
        """The column in its quotes, if a query must quote it."""
        spellings = (it for meant in self.meant(table) for it in self.tables[meant].quoted.items())
        return next((quoted for name, quoted in spellings if name.lower() == column.lower()), None)

    def tie(self, text: str, sql: str | None, named: tuple[str, ...] = ()) -> Tie:
        """The tables that a memory is about: those of the columns that it uses, else those that it names.

        `named` are those that it was stored with. They tell which schema's table a bare name means.
        """
        if (tie := self._ties.get((text, sql, named))) is None:
            if len(self._ties) > _MOST_TIES:
                self._ties.clear()
            tie = self._tie_query(sql) if sql and is_query(sql) else self._tie(text, sql, named)
            tie = self._ties[text, sql, named] = tie if self.is_synced else tie._replace(missing=())
        return tie

    def _tie_query(self, sql: str) -> Tie:
        """Only what the tables once had counts as missing: a name that they never had may be no column at all."""
        read, columns, _ = outline(sql)
        tables = sorted(map(self.resolved, read))
        missing = [table for table in tables if table in self.tables and not self.tables[table].columns]
        for qualifier, column in columns:
            possible = self.meant(qualifier) if qualifier else tables
            holders = [it for it in possible if it in self._holders.get(column, ())]
            if holders and not any(self.has(table, column) for table in holders):
                missing.append(f"{holders[0]}.{column}")
        return Tie(tuple(tables), tuple(sorted(missing)))

    def _tie(self, text: str, sql: str | None, named: Sequence[str]) -> Tie:
        said = set(terms(text))
        in_sql = self._columns_in(sql)
        used = [*in_sql, *(it for name in _IN_PROSE.findall(text) for it in references(name))]
        tables: dict[str, None] = {}
        missing = []
        for qualifier, column in used:
            holders = self.holders(qualifier, column, said, named)
            if len(holders) <= _COMMON:
                is_a_table = len(qualifier) > 2 and (qualifier, column) in in_sql
                tables |= dict.fromkeys(holders or ([narrowed(qualifier, named)] if is_a_table else ()))
            if holders and not any(self.has(table, column) for table in holders):
                missing.append(f"{holders[0]}.{column}")
        return Tie(tuple(tables or self._named_by(said)), tuple(dict.fromkeys(missing)))

    def _columns_in(self, sql: str | None) -> list[tuple[str, str]]:
        paths = ([*filter(None, table.split(".")), column] for table, column in references(sql or ""))
        return [(".".join(it[: (at := self.column_at(it))]), it[at]) for it in paths]

    def tables_of(self, rule: Statement) -> list[str]:
        """Those in which a rule is enforced: the ones that its fragment names, even wrongly, or else its tie."""
        named = [narrowed(table, rule.named_tables) for table, _ in self._columns_in(rule.sql) if len(table) > 2]
        return named or list(self.tie(rule.text, rule.sql, rule.named_tables).tables)

    def lacks(self, memory: Statement) -> bool:
        """Whether a memory uses a column that is not there."""
        return bool(self.is_synced and self.tie(memory.text, memory.sql, memory.named_tables).missing)

    def holders(self, qualifier: str, column: str, said: Iterable[str], named: Sequence[str] = ()) -> list[str]:
        """The tables whose column this is or was. Of several, those that the memory names."""
        if meant := qualifier and self.meant(narrowed(qualifier, named)):
            return _most_precise(meant, set(said))
        if "." in qualifier or not (holding := self._holders.get(column)):
            return []
        by_words = self._named_by(set(said))
        stored = [it for name in named for it in self.meant(name) if it in holding]
        if chosen := stored or [it for it in by_words if it in holding]:
            return chosen
        beneath_views = [it for it in holding if not self.tables[it].definition]
        return [*(beneath_views or holding), *([] if self.is_synced else by_words)]  # a prompt may have left it out

    def likelihoods(self, question: str) -> dict[str, float]:
        """How likely a question is to need each table: by its name, by its columns, and by being joined to such."""
        said = set(terms(question))
        found: dict[str, float] = {}
        for holders in (self._holders[column] for column in self.columns_named(said)):
            for table in holders if len(holders) <= _COMMON else ():
                found[table] = min(0.8, found.get(table, 0) + 0.6 / len(holders))
        for table in {table for term in said for table in self._tables_by_term.get(term, ())}:
            needed = self._table_terms[table]
            found[table] = max(found.get(table, 0), len(needed & said) / len(needed))
        for table, likelihood in list(found.items()):
            for other in joined if len(joined := self._joined.get(table, ())) <= _COMMON else ():
                found[other] = max(found.get(other, 0), likelihood / 4)
        return found

    def values_named(self, names: Iterable[str]) -> list[tuple[str, str, str]]:
        """The table, column and spelling of each sampled value that has one of these `words.name`s."""
        return sorted(it for name in self._by_value.keys() & names for it in self._by_value[name])

    @cached_property
    def _by_value(self) -> dict[str, list[tuple[str, str, str]]]:
        found: dict[str, list[tuple[str, str, str]]] = {}
        for name, table in self.tables.items():
            for column, value in ((column, it) for column, its in table.values.items() for it in its):
                found.setdefault(words.name(value), []).append((name, column, value))
        return found

    def columns_named(self, said: Set[str]) -> set[str]:
        """Those whose every word is among these terms."""
        near = {column for term in said for column in self._columns_by_term.get(term, ())}
        return {column for column in near if said >= self._column_terms[column]}

    def _named_by(self, said: Set[str]) -> list[str]:
        near = {table for term in said for table in self._tables_by_term.get(term, ())}
        return _most_precise(sorted(table for table in near if said >= self._table_terms[table]), said)

    @cached_property
    def _by_short_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.tables:
            found.setdefault(short(name), []).append(name)
        return found

    @cached_property
    def _joined(self) -> dict[str, set[str]]:
        """By a foreign key or by a view's definition, in either direction."""
        found: dict[str, set[str]] = {}
        for name, table in self.tables.items():
            others = [target.rpartition(".")[0] for target in table.references.values()]
            for other in map(self.resolved, [*others, *(outline(table.definition).tables if table.definition else ())]):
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
        return {it.lower(): terms_of(it) for it in {name for table in self.tables.values() for name in table.columns}}

    @cached_property
    def _table_terms(self) -> dict[str, frozenset[str]]:
        return {name: terms_of(table.name.rpartition(".")[2]) for name, table in self.tables.items()}

    @cached_property
    def _columns_by_term(self) -> dict[str, list[str]]:
        return _by_term(self._column_terms)

    @cached_property
    def _tables_by_term(self) -> dict[str, list[str]]:
        return _by_term(self._table_terms)


def narrowed(table: str, named: Sequence[str]) -> str:
    """With the qualifiers that it has among the tables that a memory was stored with."""
    fuller = [it for it in named if ends_with(it, table)]
    return fuller[0] if len(fuller) == 1 else table


def _most_precise(tables: Sequence[str], said: Set[str]) -> list[str]:
    """Of tables that share a name, those whose schema is named too, if any is."""
    with_schema = {it for it in tables if "." in it and mentions(said, it.split(".")[-2])}
    settled = set(map(short, with_schema))
    return [it for it in tables if it in with_schema or short(it) not in settled]


def _by_term(named: Mapping[str, frozenset[str]]) -> dict[str, list[str]]:
    """A name is found under each of its terms but the common ones, and always under its rarest."""
    counts = Counter(term for its_terms in named.values() for term in its_terms)
    found: dict[str, list[str]] = {}
    for name, its_terms in named.items():
        for term in [it for it in its_terms if counts[it] <= _COMMON] or sorted(its_terms, key=counts.__getitem__)[:1]:
            found.setdefault(term, []).append(name)
    return found


NOTHING_KNOWN = Catalog()
