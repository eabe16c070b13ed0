"""Describes each candidate to its selector, in numbers from 0 to 1.

They are stored by position, so a new feature goes at the end of its list.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from memori_sql.recall.scores import Hit
from memori_sql.recall.wording import failed_sql
from memori_sql.sql.catalog import terms_of
from memori_sql.sql.outline import Outline, outline, overlap
from memori_sql.text import failures
from memori_sql.text.words import terms
from memori_sql.types import IMPORTANCE, Horizon, Stored

NAMES: Mapping[Horizon, Sequence[str]] = {
    "episode": ("match", "same words", "rank", "consensus", "tables", "columns", "size", "uses", "verified"),
    "step": ("match", "same kind", "same names", "same tables", "size", "uses", "verified"),
}
_LARGE = 20  # tables, columns and joins


class _Example(NamedTuple):
    words: frozenset[str]
    outline: Outline
    tables: Sequence[frozenset[str]]  # the terms of each name
    columns: Sequence[frozenset[str]]


@lru_cache(maxsize=4096)
def _example(question: str, sql: str) -> _Example:
    shape = outline(sql)
    columns = {column for _, column in shape.columns}
    names = ([it for it in map(terms_of, names) if it] for names in (shape.tables, columns))
    return _Example(frozenset(terms(question)), shape, *names)


def of_examples(question: str, hits: Sequence[Hit]) -> list[tuple[float, ...]]:
    """The hits come best first. An example has consensus if its SQL has the parts that the likelier ones share."""
    asked = frozenset(terms(question))
    examples = [_example(hit.row.text, hit.row.sql or "") for hit in hits]
    total = sum(hit.relevance**3 for hit in hits) or 1
    votes: dict[object, float] = {}
    for hit, it in zip(hits, examples, strict=True):
        vote = hit.relevance**3 / total
        for part in it.outline.parts:
            votes[part] = votes.get(part, 0) + vote
    expected = sum(votes.values())
    described: list[tuple[float, ...]] = []
    for rank, (hit, it) in enumerate(zip(hits, examples, strict=True), 1):
        size, held = len(it.outline.parts), sum(map(votes.__getitem__, it.outline.parts))
        consensus = held and held / (size + expected - held)
        named = _named(it.tables, asked), _named(it.columns, asked)
        alike = hit.relevance, overlap(asked, it.words), 1 / rank, consensus
        described.append((*alike, *named, min(1, size / _LARGE), *_standing(hit.row)))
    return described


def of_fix(error: str, sql: str, fix: Stored) -> tuple[float, ...]:
    now, then = failures.read(error), failures.read(fix.text)
    kind, names = overlap(now.kind, then.kind), overlap(now.names, then.names)
    if not (failed := failed_sql(fix)):  # written by hand, so it may say more than the error does
        kind, names = (len(mine & its) / (len(mine) or 1) for mine, its in zip(now, then, strict=True))
    before, after = outline(failed or ""), outline(fix.sql or "")
    tables, size = overlap(outline(sql).tables, after.tables), min(1, len(before.parts ^ after.parts) / _LARGE)
    return 0.6 * kind + 0.35 * names + 0.05 * tables, kind, names, tables, size, *_standing(fix)


def _named(names: Sequence[frozenset[str]], asked: frozenset[str]) -> float:
    return sum([len(it & asked) / len(it) for it in names]) / (len(names) or 1)


def _standing(row: Stored) -> tuple[float, float]:
    return row.uses / (row.uses + 3), float(IMPORTANCE[row.importance] > IMPORTANCE["low"])
