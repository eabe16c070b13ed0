"""A caller may ask about several databases. This tells which of them is meant, and which memories belong to another.

Only a name or a sync makes a database. A sync without a name gets an automatic one. What unnamed prompts declare is
known, but is no database of its own: two prompts with different columns may well be of one.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from memori_sql.sql.catalog import NOTHING_KNOWN, Catalog, Statement, mentions_table, references
from memori_sql.sql.outline import DECLARATION, dotted, is_query, outline
from memori_sql.sql.table import Table, short
from memori_sql.text.words import terms

AUTOMATIC = "#"  # begins an automatic name. Version 0.1 stored the one catalog that it had with an empty name
LONGEST_PROMPT = 2_000_000
_MOST_CLUES = 200  # tables
_NO_WORDS: frozenset[str] = frozenset()


class Clues(NamedTuple):
    """What a prompt or a query shows of its database."""

    tables: frozenset[str] = _NO_WORDS  # that it declares or reads
    words: frozenset[str] = _NO_WORDS


NO_CLUES = Clues()


@lru_cache(maxsize=64)
def in_prompt(instructions: tuple[str, ...], said: tuple[str, ...]) -> Clues:
    """A person's words count only where they come with DDL: a question may use any word."""
    found = [*map(in_text, instructions), *(it for it in map(in_text, said) if it.tables)]
    return found[0] if len(found) == 1 else Clues(*(_NO_WORDS.union(*it) for it in zip(*found, strict=True)))


@lru_cache(maxsize=64)
def in_text(text: str) -> Clues:
    text = text[:LONGEST_PROMPT].lower()
    declared = [dotted(it["name"]) for it in DECLARATION.finditer(text) if it["bracket"]]
    return Clues(frozenset(declared[:_MOST_CLUES]), frozenset(re.findall(r"\w+", text)))


def in_query(sql: str) -> Clues:
    tables, columns, _ = outline(sql)
    return Clues(tables, frozenset((*map(short, tables), *(name for _, name in columns))))


def automatic_name(origin: str) -> str:
    return AUTOMATIC + hashlib.blake2b(origin.encode(errors="replace"), digest_size=8).hexdigest()


def is_automatic(datasource: str) -> bool:
    return datasource[:1] in ("", AUTOMATIC)


def _votes(catalog: Catalog, tables: Iterable[Table]) -> list[bool]:
    """For each of the tables that the catalog has too, whether half of the shorter list of columns is in both."""
    pairs = [(it.column_names, catalog.tables[name].column_names) for it in tables for name in catalog.meant(it.name)]
    return [2 * len(one & two) >= min(len(one), len(two)) for one, two in pairs]


def may_be_part_of(catalog: Catalog, tables: Iterable[Table]) -> bool:
    """Whether tables that a prompt declares seem to be of this database."""
    votes = _votes(catalog, tables)
    return 0 < len(votes) <= 2 * sum(votes)


def is_the_same_database(one: Catalog, other: Catalog) -> bool:
    """Perhaps at another address, or at another time."""
    present = [[it for it in catalog.tables.values() if it.columns] for catalog in (one, other)]
    return one.datasource == other.datasource or 2 * sum(_votes(one, present[1])) > max(map(len, present))


def _outdates(new: Catalog, old: Catalog) -> bool:
    is_moved = is_automatic(old.datasource) and new.is_synced and is_the_same_database(new, old)
    return is_moved or new.datasource == old.datasource


def _merged(catalogs: Sequence[Catalog]) -> Catalog:
    """It lacks only what each of them lacks."""
    if len(catalogs) < 2:
        return next(iter(catalogs), NOTHING_KNOWN)
    tables: dict[str, Table] = {}
    for name, table in (it for catalog in reversed(catalogs) for it in catalog.tables.items()):
        tables[name] = table.with_columns_of(tables.get(name, table))
    dialects = {it.dialect for it in catalogs if it.is_synced}
    default = [name for it in catalogs for name in it.default]
    return Catalog(tables, dialects.pop() if len(dialects) == 1 else None, catalogs[0].is_synced, default)


@dataclass(frozen=True, eq=False)
class Datasources:
    """The databases of one caller."""

    stored: Sequence[Catalog]  # the synced ones first, and then the latest

    @cached_property
    def prompted(self) -> list[Catalog]:
        """What unnamed prompts have declared. Earlier versions stored several of these."""
        return [it for it in self.stored if is_automatic(it.datasource) and not it.is_synced]

    @cached_property
    def _databases(self) -> list[Catalog]:
        kept: list[Catalog] = []
        for catalog in (it for it in self.stored if it not in self.prompted):
            kept += [] if any(_outdates(it, catalog) for it in kept) else [catalog]
        return kept

    @cached_property
    def whole(self) -> Catalog:
        """All as one, for when it is not clear which is meant. A sync outranks a prompt about the same table."""
        synced = [it for it in self._databases if it.is_synced]
        declared = _merged(self.prompted).tables.items()
        tables = {name: it for name, it in declared if not any(may_be_part_of(own, [it]) for own in synced)}
        return _merged([*self._databases, *[Catalog(tables)] * bool(tables)])

    @cached_property
    def each(self) -> list[Catalog]:
        if len(self._databases) < 2:
            return self._databases
        whole, names = _merged(self._databases), frozenset(it.datasource for it in self._databases)
        return [replace(it, whole=whole, others=names - {it.datasource, ""}) for it in self._databases]

    def meant(self, datasource: str, clues: Clues) -> Catalog:
        named = next((it for it in self.each if datasource and it.datasource == datasource), None)
        return named or _by_clues(self, clues)


@lru_cache(maxsize=256)
def _by_clues(known: Datasources, clues: Clues) -> Catalog:
    """The catalog that has the most of them, unless another has some of the tables that it lacks."""
    whole = known.whole
    if len(known.each) < 2:
        return whole
    names = clues.tables or [it for it in clues.words if whole.meant(it)]

    def score(catalog: Catalog) -> int:
        """Without DDL, a table's name may be any word, so it counts only with two of its columns."""
        found = [len(catalog.tables[it].column_names & clues.words) for name in names for it in catalog.meant(name)]
        return sum(it + 1 for it in found if clues.tables or it > 1)

    best, second, *_ = sorted(known.each, key=score, reverse=True)
    rest = [it for it in names if not best.meant(it)]
    is_spread = bool(rest) if clues.tables else _shows_any(whole, rest, clues.words)
    return best if score(best) > score(second) and not is_spread else whole


def _shows_any(catalog: Catalog, names: Iterable[str], words: Set[str]) -> bool:
    return any(len(catalog.tables[it].column_names & words) > 1 for name in names for it in catalog.meant(name))


def sure_tables(catalog: Catalog, memory: Statement) -> Sequence[str]:
    """Those that it is surely about. A word in its text may be a table's name by chance: "in descending order"."""
    written = [table for table, _ in references(memory.sql or "") if len(table) > 2 and not is_query(memory.sql or "")]
    return memory.named_tables or written or (catalog.tie(memory.text, memory.sql).tables if memory.sql else ())


def is_elsewhere(catalog: Catalog, memory: Statement, question: str = "") -> bool:
    """Whether a memory is about another of the caller's databases."""
    if (whole := catalog.whole) is None:
        return False
    tables = [it for it in sure_tables(whole, memory) if whole.meant(it)]
    if not (here := [it for it in tables if catalog.meant(it)]):
        # A prompt may show only some of its database's tables.
        return bool(tables) and (catalog.is_synced or not any(mentions_table(terms(question), it) for it in tables))
    columns = [column for _, column in references(memory.sql or "") if any(whole.has(it, column) for it in tables)]
    return not all(any(catalog.has(it, column) for it in here) for column in columns)
