"""One owner's memories, kept in the process and ready to choose from.

A snapshot never changes. One read of the owners' generations proves it current, so another process's write is seen by
the very next call.
"""

import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from memori_sql.recall import scores, wording
from memori_sql.recall.keys import Keys, Mentions
from memori_sql.recall.wording import Line
from memori_sql.store import Connection, snapshots
from memori_sql.store.snapshots import Contents, Generation
from memori_sql.system import clock
from memori_sql.types import DEFINITION_KINDS, IMPORTANCE, OBSERVED, Stored

ROOM = 64 * 2**20  # bytes, for all the snapshots of a process
MOST_MEMORIES = 5_000  # of an owner that is read whole
_LARGEST = ROOM // 3
_BYTES_A_ROW, _BYTES_A_CHARACTER, _BYTES_A_KEY = 2_000, 12, 250  # with all that is worked out from it
_MOST_NOTES = 200


@dataclass(frozen=True, eq=False)
class Entry:
    """A memory in force. What a block needs of it is worked out once."""

    row: Stored
    earlier: Sequence[Stored] = ()  # its versions before, latest first

    @cached_property
    def line(self) -> Line:
        return wording.memory(self.row, self.earlier)

    @cached_property
    def mentions(self) -> Mentions:
        return Mentions.of(self.row)


class Snapshot:
    def __init__(self, contents: Contents, now: datetime) -> None:
        self._contents, self._now = contents, now
        self.waiting = [row for row in contents.inactive if row.is_waiting]
        self.closed = [row for row in contents.inactive if row.valid_to and row.valid_to > row.valid_from]
        self.linked, self.unread = contents.linked, contents.unread or frozenset()
        self.is_whole = contents.unread is None
        self._superseded: dict[int, list[Stored]] = {}
        for row in (it for it in self.closed if it.status == "superseded"):
            self._superseded.setdefault(row.lineage, []).append(row)
        self.entries = {row.slot: self.entry(row) for row in contents.active if row.source != OBSERVED}
        self.habits = {row.key: row.uses for row in contents.active if row.source == OBSERVED and row.key}
        self.rules = [it for it in self.entries.values() if it.row.standing]
        self.expiring = [it.row for it in self.entries.values() if it.row.expires_at]
        rows = (*contents.active, *contents.inactive)
        characters = sum(len(row.text) + len(row.sql or "") for row in rows)
        keys = len(self.linked) + len(self.unread)
        self.size = (len(rows) + 1) * _BYTES_A_ROW + characters * _BYTES_A_CHARACTER + keys * _BYTES_A_KEY

    def entry(self, row: Stored) -> Entry:
        return Entry(row, self._superseded.get(row.lineage, ()))

    def at(self, now: datetime) -> "Snapshot":
        """With whatever was scheduled until then in force, as `store.scheduled` will put it."""
        due = [row for row in reversed(self.waiting) if row.status == "scheduled" and row.valid_from <= now]
        if not due:
            return self
        active = {row.slot: row for row in self._contents.active}
        inactive = [row for row in self._contents.inactive if row not in due]
        for row in sorted(due, key=lambda it: it.valid_from):
            if (last := active.get(row.slot)) and row.gives_way_to(last):
                continue
            inactive[:0] = [last._replace(status="superseded", valid_to=row.valid_from)] if last else []
            active[row.slot] = row._replace(status="active", first_id=last.lineage if last else row.first_id)
        return Snapshot(self._contents._replace(active=sorted(active.values()), inactive=inactive), now)

    @cached_property
    def keys(self) -> Keys:
        return Keys([*(slot for slot, it in self.entries.items() if it.row.key), *self.unread])

    @cached_property
    def ranked(self) -> list[tuple[float, Entry]]:
        """All but the rules, best first. Short-term memory scores above 0: what upkeep promoted, and anything newer."""
        promoted = self._contents.promoted
        last_judged = max(promoted, default=0)

        def rank(row: Stored) -> float:
            if row.id in promoted:
                return promoted[row.id]
            is_new = row.id > last_judged and scores.may_be_promoted(row)
            return scores.worth(row, self._now).score - (not is_new)

        found = [(rank(it.row), it) for it in self.entries.values() if not it.row.standing]
        return sorted(found, key=lambda it: (-round(it[0], 3), -it[1].row.id))

    @cached_property
    def notes(self) -> list[Entry]:
        """The newest of the facts that change how a query is written."""
        facts = (it for it in reversed(self.entries.values()) if it.row.kind in ("fact", "skill"))
        return [it for it in facts if it.row.sql or IMPORTANCE[it.row.importance] >= IMPORTANCE["high"]][:_MOST_NOTES]

    @cached_property
    def by_table(self) -> Mapping[str, Sequence[Entry]]:
        """What is neither rule nor definition, under the tables that it was stored with."""
        found: dict[str, list[Entry]] = {}
        for it in (it for it in self.entries.values() if not it.row.standing and it.row.kind not in DEFINITION_KINDS):
            for table in it.row.named_tables:
                found.setdefault(table.rpartition(".")[2], []).append(it)
        return found

    @cached_property
    def postings(self) -> Mapping[str, Sequence[int]]:
        found: dict[str, list[int]] = {}
        for row in (it.row for it in self.entries.values()):
            for term in set(row.terms.split()):
                found.setdefault(term, []).append(row.id)
        return found

    @cached_property
    def by_id(self) -> Mapping[int, Entry]:
        return {it.row.id: it for it in self.entries.values()}


class _Kept:
    """The snapshots that were used last. Generations are random, so one store serves every database."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._snapshots: dict[str, tuple[int, Snapshot]] = {}
        self.size = 0

    def get(self, wanted: Generation) -> Snapshot | None:
        with self._lock:
            if (found := self._snapshots.pop(wanted.owner, None)) is None:
                return None
            self._snapshots[wanted.owner] = found
        return found[1] if found[0] == wanted.number else None

    def put(self, generation: Generation, snapshot: Snapshot) -> None:
        with self._lock:
            self._drop([generation.owner])
            self._snapshots[generation.owner] = generation.number, snapshot
            self.size += snapshot.size
            while self.size > ROOM:
                self._drop([next(iter(self._snapshots))])

    def forget(self) -> None:
        with self._lock:
            self._drop(list(self._snapshots))

    def _drop(self, owners: Iterable[str]) -> None:
        self.size -= sum(found[1].size for it in owners if (found := self._snapshots.pop(it, None)))


kept = _Kept()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=kept.clear)


def of(connection: Connection, namespace: str, generations: Iterable[Generation]) -> list[Snapshot]:
    return [kept.get(it) or _read(connection, namespace, it) for it in generations]


def _read(connection: Connection, namespace: str, generation: Generation) -> Snapshot:
    """The rows are read after the generation. If they change in between, the next call reads them again."""

    def read(*, whole: bool) -> Snapshot:
        return Snapshot(snapshots.contents(connection, namespace, generation.owner, whole=whole), clock.now())

    snapshot = read(whole=generation.memories <= MOST_MEMORIES)
    if snapshot.is_whole and snapshot.size > _LARGEST:
        snapshot = read(whole=False)
    kept.put(generation, snapshot)
    return snapshot
