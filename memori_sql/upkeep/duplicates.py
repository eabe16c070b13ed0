"""Finds the memories of one owner that say the same. Words and vectors only suggest a pair, and a model decides."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import TYPE_CHECKING

from memori_sql.llm.failures import ModelError
from memori_sql.store import upkeep
from memori_sql.store.database import Database
from memori_sql.types import IMPORTANCE, Stored, slot_for
from memori_sql.upkeep import policy
from memori_sql.upkeep.editor import Editor

if TYPE_CHECKING:
    from memori_sql.recall.vectors import Meanings

_WINDOW = 20_000  # rows that are compared with one another, so that time stays linear and memory flat

Pair = tuple[Stored, Stored]
"""The row to close, and the one that stays."""


class Duplicates:
    def __init__(self, database: Database, meanings: "Meanings | None", editor: Editor) -> None:
        self._database = database
        self._meanings = meanings
        self._editor = editor
        self._groups: dict[int, dict[int, int]] = {}  # for the rows with the same particulars, each one's words
        self._count = 0

    def add(self, rows: Sequence[Stored]) -> Iterator[Pair]:
        for row in (it for it in rows if self._editor.can_ask and not it.standing):  # a mistake would cost a rule
            self._groups.setdefault(hash(policy.particulars(row)), {})[row.id] = hash(frozenset(row.terms.split()))
        self._count += len(rows)
        if self._count >= _WINDOW:
            yield from self.drain()

    def drain(self) -> Iterator[Pair]:
        groups, self._groups, self._count = [it for it in self._groups.values() if len(it) > 1], {}, 0
        suggested = [
            (one, other)
            for it in groups
            for one, other in pairwise(sorted(it, key=it.__getitem__))
            if it[one] == it[other]
        ]
        with suppress(ModelError):  # the embedder has said why
            suggested += [pair for it in groups for pair in self._meanings.alike(list(it))] if self._meanings else []
        pairs = list(set(map(frozenset, suggested)))
        random.Random().shuffle(pairs)  # the model sees only a few in a run, and not always the same few
        for pair in pairs:
            if self._editor.can_ask and len(rows := self._best_first(pair)) == 2:
                twin, row = rows
                if not _shadows(row) and self._editor.are_the_same(row.text, twin.text):
                    yield row, twin

    def _best_first(self, ids: Iterable[int]) -> list[Stored]:
        with self._database.read() as connection:
            rows = upkeep.still_open(connection, list(ids)).values()
        return sorted(rows, key=lambda row: (-IMPORTANCE[row.importance], row.id))


def _shadows(row: Stored) -> bool:
    """Whether it stands in for a wider memory, which would come back without it."""
    return row.slot != slot_for(row.key, row.text) and not row.category
