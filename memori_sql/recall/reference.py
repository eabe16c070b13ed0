"""Ranks an imported reference that is too large to send whole.

A question's words seldom match every column that it needs, but those columns are mostly in one table. So a note counts
for its own match, and as much again for how well its table matches.
"""

from collections.abc import Callable, Iterable

from memori_sql.recall.scores import Hit
from memori_sql.recall.snapshot import Entry
from memori_sql.recall.view import View
from memori_sql.recall.wording import is_reference
from memori_sql.sql.table import short
from memori_sql.types import Stored

CANDIDATES = 150  # of the search, since a project repeats each column in several tables
IN_FULL = 12  # of the best lines. The notes after them have only their first sentence
_TABLES = 3  # whose other notes are candidates too
_BEST_OF_A_TABLE = 3
_PUBLISHED = 1.25  # a metric, against a bare measure

Use = Callable[[Stored], float]
"""About 1: less for what is in a table that only feeds others."""


def best_tables(hits: Iterable[Hit], use: Use) -> dict[str, float]:
    """By their `short` names, best first, from 1 down."""
    found: dict[str, list[float]] = {}
    for row, relevance, _ in (it for it in hits if it.row.tables and is_reference(it.row)):
        found.setdefault(short(row.named_tables[0]), []).append(relevance * use(row))
    sums = {table: sum(sorted(its)[-_BEST_OF_A_TABLE:]) for table, its in found.items()}
    best = max(sums.values(), default=0) or 1
    return {table: sums[table] / best for table in sorted(sums, key=lambda it: (-sums[it], it))}


def slots_beside(view: View, tables: Iterable[str]) -> list[str]:
    return view.slots_of_tables(list(tables)[:_TABLES])


def ranked(view: View, hits: list[Hit], use: Use) -> list[Entry]:
    """Best first."""
    tables, best = best_tables(hits, use), max((it.relevance for it in hits), default=0) or 1
    matches = {it.row.slot: it.relevance / best for it in hits if it.relevance}
    found = (view.at(slot) for slot in dict.fromkeys((*matches, *slots_beside(view, tables))))

    def score(row: Stored) -> float:
        own = matches.get(row.slot, 0) * use(row) * (_PUBLISHED if row.importance == "high" else 1)
        return own + (tables.get(short(row.named_tables[0]), 0) if row.tables else own)

    return sorted((it for it in found if it and is_reference(it.row)), key=lambda it: (-score(it.row), it.row.id))
