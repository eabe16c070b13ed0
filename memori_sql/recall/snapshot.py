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
from typing import NamedTuple

from memori_sql.identity import Scope, digest
from memori_sql.recall import scores, wording
from memori_sql.recall.keys import Keys, Mentions
from memori_sql.recall.wording import Line
from memori_sql.sql.links import Link, stated_by
from memori_sql.sql.table import short
from memori_sql.store import Connection, snapshots
from memori_sql.store.snapshots import Contents, Generation
from memori_sql.system import clock
from memori_sql.types import DEFINITION_KINDS, IMPORTANCE, OBSERVED, Stored, listed

ROOM = 64 * 2**20  # bytes, for all the snapshots of a process
MOST_MEMORIES = 5_000  # of an owner that is read whole
_LARGEST = ROOM // 3
_BYTES_A_ROW, _BYTES_A_CHARACTER, _BYTES_A_KEY = 2_000, 12, 250  # with all that is worked out from it
_MOST_NOTES = 200
_LONG_TERM = 1  # taken off a score, which then is below that of all short-term memory
_MOST_FETCHED = 3_000  # rows of a larger owner that are kept once a call has needed them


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


class Ranked(NamedTuple):
    score: float
    entry: Entry


class Snapshot:
    def __init__(self, contents: Contents, now: datetime, before: "Snapshot | None" = None) -> None:
        """What was worked out `before` is kept for the memories that have not changed."""
        self._contents, self._now = contents, now
        self.waiting = [row for row in contents.inactive if row.is_waiting]
        self.closed = [row for row in contents.inactive if row.valid_to and row.valid_to > row.valid_from]
        self.linked, self.unread = contents.linked, contents.unread or frozenset()
        self.is_whole = contents.unread is None
        self._superseded: dict[int, list[Stored]] = {}
        for row in (it for it in self.closed if it.status == "superseded"):
            self._superseded.setdefault(row.lineage, []).append(row)
        self.entries = {row.slot: self.entry(row) for row in contents.active if row.source != OBSERVED}
        for slot, old in before.entries.items() if before else ():
            if (new := self.entries.get(slot)) and (new.row, new.earlier) == (old.row, old.earlier):
                self.entries[slot] = old
        self._fetched: dict[str, Entry | None] = {}
        self._named_by: dict[Entry, Sequence[str]] = {}
        self.habits = {row.key: row.uses for row in contents.active if row.source == OBSERVED and row.key}
        self.rules = [it for it in self.entries.values() if it.row.standing]
        self.expiring = [it.row for it in self.entries.values() if it.row.expires_at]
        rows = (*contents.active, *contents.inactive)
        characters = sum(len(row.text) + len(row.sql or "") for row in rows)
        keys = len(self.linked) + len(self.unread) + len(contents.unread_notes)
        self.size = (len(rows) + 1) * _BYTES_A_ROW + characters * _BYTES_A_CHARACTER + keys * _BYTES_A_KEY
        self.size += 0 if self.is_whole else _MOST_FETCHED * 2 * _BYTES_A_ROW

    def entry(self, row: Stored) -> Entry:
        return Entry(row, self._superseded.get(row.lineage, ()))

    def lacks(self, row: Stored) -> bool:
        """Whether it is this owner's, and was not read with the snapshot."""
        is_own = digest(Scope.of(row), row.category) == self._contents.owner
        return is_own and row.slot not in self.entries and row.source != OBSERVED

    def fetched(self) -> dict[str, Entry | None]:
        """By slot, what calls have read since, for later ones to use and add to."""
        if len(self._fetched) > _MOST_FETCHED:
            self._fetched, self._named_by = {}, {}
        return self._fetched

    def named_by(self, entry: Entry) -> Sequence[str]:
        """The slots of this owner's keys that a memory names. They are remembered for this owner's memories."""
        if (slots := self._named_by.get(entry)) is None:
            slots = sorted(set(self.keys.mentioned(entry.mentions))) if self.keys else ()
            if entry in (self.entries.get(entry.row.slot), self._fetched.get(entry.row.slot)):
                self._named_by[entry] = slots
        return slots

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
        return Snapshot(self._contents._replace(active=sorted(active.values()), inactive=inactive), now, self)

    @cached_property
    def keys(self) -> Keys:
        return Keys([*(slot for slot, it in self.entries.items() if it.row.key), *self.unread])

    @cached_property
    def short_term(self) -> list[Ranked]:
        """What upkeep promoted, and anything newer. Best first."""
        return [it for it in self._ranked if it.score > 0]

    @cached_property
    def long_term(self) -> list[Ranked]:
        """The rest, apart from the rules."""
        return [it for it in self._ranked if it.score <= 0]

    @cached_property
    def _ranked(self) -> list[Ranked]:
        promoted = self._contents.promoted
        last_judged = max(promoted, default=0)

        def rank(row: Stored) -> float:
            if row.id in promoted:
                return promoted[row.id]
            is_new = row.id > last_judged and scores.may_be_promoted(row)
            return scores.worth(row, self._now).score - (0 if is_new else _LONG_TERM)

        found = [Ranked(rank(it.row), it) for it in self.entries.values() if not it.row.standing]
        return sorted(found, key=lambda it: (-round(it.score, 3), -it.entry.row.id))

    @cached_property
    def notes(self) -> list[Entry]:
        """The newest of the facts that change how a query is written."""
        facts = (it for it in reversed(self.entries.values()) if it.row.kind in ("fact", "skill"))
        return [it for it in facts if it.row.sql or IMPORTANCE[it.row.importance] >= IMPORTANCE["high"]][:_MOST_NOTES]

    @cached_property
    def by_table(self) -> Mapping[str, Sequence[str]]:
        """The slots of what is neither rule nor definition, under the tables that it was stored with."""
        rows = (it.row for it in self.entries.values() if not it.row.standing and it.row.kind not in DEFINITION_KINDS)
        found: dict[str, list[str]] = {}
        for slot, tables in dict([*self._contents.unread_notes, *((row.slot, row.tables) for row in rows)]).items():
            for table in listed(tables):
                found.setdefault(short(table), []).append(slot)
        return found

    @cached_property
    def has_a_reference(self) -> bool:
        return any(wording.is_reference(it.row) for it in self.entries.values())

    @cached_property
    def links(self) -> Mapping[str, Sequence[Link]]:
        """The imported joins, by the `short` name of the table that points."""
        found: dict[str, list[Link]] = {}
        for link in (link for it in self.entries.values() if it.row.sql for link in stated_by(it.row)):
            found.setdefault(short(link.many), []).append(link)
        return found

    @cached_property
    def postings(self) -> Mapping[str, Sequence[int]]:
        found: dict[str, list[int]] = {}
        for row in (it.row for it in self.entries.values()):
            for term in set(row.terms.split()):
                found.setdefault(term, []).append(row.id)
        return found

    @cached_property
    def by_id(self) -> Mapping[int, Stored]:
        return {row.id: row for row in (*self.waiting, *self.closed, *(it.row for it in self.entries.values()))}


class _Kept:
    """The snapshots that were used last. Generations are random, so one store serves every database."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._lock = threading.Lock()
        self._snapshots: dict[str, tuple[int, Snapshot]] = {}
        self.size = 0

    def get(self, owner: str) -> tuple[int | None, Snapshot | None]:
        """With its generation."""
        with self._lock:
            if found := self._snapshots.pop(owner, None):
                self._snapshots[owner] = found
        return found or (None, None)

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


def current(connection: Connection, namespace: str, generation: Generation) -> Snapshot:
    """The rows are read after the generation. If they change in between, the next call reads them again."""
    number, last = kept.get(generation.owner)
    if last and number == generation.number:
        return last

    def read(*, whole: bool) -> Snapshot:
        return Snapshot(snapshots.contents(connection, namespace, generation.owner, whole=whole), clock.now(), last)

    snapshot = read(whole=generation.memories <= MOST_MEMORIES)
    if snapshot.is_whole and snapshot.size > _LARGEST:
        snapshot = read(whole=False)
    kept.put(generation, snapshot)
    return snapshot
