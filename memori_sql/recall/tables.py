"""Ties memories to tables, and tells which tables a question is likely to need."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from memori_sql.identity import Scope
from memori_sql.sql.catalog import Catalog, mentions_table
from memori_sql.sql.table import short
from memori_sql.store import catalogs
from memori_sql.store.database import Database
from memori_sql.text.words import terms
from memori_sql.types import UPSTREAM, Memory, Stored

_CLEAR = 0.5
_ANY_TABLE = 0.3  # for a rule that is about no table, and so about every question
_HINTED = 0.9
_HABIT = 0.2
_IN_THE_PROMPT = 0.2
_UPSTREAM = 0.5
# As dbt's guide names the layers that feed the tables which people query.
_UPSTREAM_NAMES = ("stg_", "int_", "base_", "src_", "raw_", "raw.", "staging.")


class Bearing(NamedTuple):
    bears: bool  # whether the question may touch the memory's tables
    weight: float


def slot_of(table: str) -> str:
    """Of the memory that says that the user works with it. No question can name this slot."""
    return f"#table {table}"[:200]


class LikelyTables:
    """By the question, by the `hinted` tables of what it names or follows, by the prompt, and by the user's habits."""

    def __init__(
        self,
        catalog: Catalog,
        question: str,
        hinted: Iterable[str],
        prompted: Collection[str],
        habits: Mapping[str, int],
    ) -> None:
        self._catalog, self._habits = catalog, habits
        self._said, self._named = frozenset(terms(question)), catalog.likelihoods(question)
        self._hinted, self._prompted = set(hinted), set(map(short, prompted))
        self._likelihoods: dict[str, float] = {}

    @property
    def names(self) -> list[str]:
        """The likeliest first."""
        return sorted({*self._named, *self._hinted}, key=lambda it: (-self.rank(it), it))

    def rank(self, table: str) -> float:
        return self._likelihood(table) * self._use(table)

    def _likelihood(self, table: str) -> float:
        if table not in self._likelihoods:
            is_hinted = self._catalog.reads_any(self._hinted, [table])
            self._likelihoods[table] = max(self._by_the_question(table), _HINTED * is_hinted)
        return self._likelihoods[table]

    def _by_the_question(self, table: str) -> float:
        return 1.0 if mentions_table(self._said, table) else self._named.get(table, 0)

    def _use(self, table: str) -> float:
        """About 1: more for a table that this user or prompt works with, and less for one that only feeds others."""
        uses, is_prompted = self._habits.get(table), short(table) in self._prompted
        if uses is None and not is_prompted:
            return _UPSTREAM if _is_upstream(table) else 1.0
        return 1 + _IN_THE_PROMPT * is_prompted + (0 if uses is None else _HABIT * (uses + 1) / (uses + 5))

    def use(self, row: Stored) -> float:
        found = max(map(self._use, row.named_tables), default=1.0)
        return found if found > 1 else usual_use(row)

    def bearings(self, rows: Iterable[Stored]) -> dict[int, Bearing]:
        ties = {row: tables_of(self._catalog, row) for row in rows}
        spoken_of = map(self._by_the_question, {*self._named, *(it for tied in ties.values() for it in tied)})
        is_unclear = max(spoken_of, default=0) < _CLEAR  # as where the question is not in the schema's language
        return {row.id: self._bearing(row, tied, is_unclear) for row, tied in ties.items()}

    def _bearing(self, row: Stored, tied: Sequence[str], is_unclear: bool) -> Bearing:
        if not tied:  # a fact that was told in chat is meant for the questions of that chat
            return Bearing(row.standing or row.turn_id is not None, _ANY_TABLE)
        if tied[1:] and row.sql and not row.standing and row.turn_id is None:  # a join, as an import has many of
            weight = min(map(self._likelihood, tied))
            return Bearing(weight > _ANY_TABLE, weight * min(map(self._use, tied)))
        weight = max((self._likelihood(it) + 1) * self._use(it) - 1 for it in tied)
        return Bearing(is_unclear or any(map(self._likelihood, tied)), weight)


def usual_use(row: Stored) -> float:
    is_upstream = row.tables and (UPSTREAM in (row.metadata or "") or all(map(_is_upstream, row.named_tables)))
    return _UPSTREAM if is_upstream else 1.0


@lru_cache(maxsize=4_096)
def _is_upstream(table: str) -> bool:
    return any(f".{it}" in f".{table}" for it in _UPSTREAM_NAMES)


def tables_of(catalog: Catalog, row: Stored | Memory) -> tuple[str, ...]:
    named, covered = (row.named_tables, row.covers) if isinstance(row, Stored) else (row.tables, {})
    return tuple(
        dict.fromkeys((*map(catalog.resolved, (*named, *covered)), *catalog.tie(row.text, row.sql, named).tables))
    )


def tie(catalog: Catalog, memory: Memory) -> Memory:
    if not catalog.tables and not memory.sql:
        return memory
    is_withheld = memory.status == "active" and catalog.tie(memory.text, memory.sql, memory.tables).missing
    return replace(memory, tables=tables_of(catalog, memory), status="withheld" if is_withheld else memory.status)


def tied(database: Database, caller: Scope, found: Sequence[Memory]) -> list[Memory]:
    with database.read() as connection:
        catalog = catalogs.in_force(connection, caller)
    return [tie(catalog, memory) for memory in found]
