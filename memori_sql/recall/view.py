"""What is in force for one caller at one moment: the snapshots of their owners, laid over one another."""

import heapq
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property

from memori_sql.recall.snapshot import Entry, Snapshot
from memori_sql.store.postings import Postings
from memori_sql.types import Stored, in_force

_MOST_GROUNDS = 100  # of one memory


class View:
    """It reads no database. Rows that an owner's snapshot is too small to hold are handed to `with_rows`."""

    def __init__(self, snapshots: Sequence[Snapshot], now: datetime) -> None:
        self.now = now
        self._snapshots = [it.at(now) for it in snapshots]
        self._fetched: dict[str, list[Entry]] = {}
        self._in_force: dict[str, Entry | None] = {}
        self._needs: dict[Entry, list[str]] = {}

    def with_rows(self, rows: Iterable[Stored]) -> "View":
        """What was worked out for the rows so far is kept."""
        view = View(self._snapshots, self.now)
        view._fetched, view._needs = dict(self._fetched), self._needs
        for row in (it for it in sorted(rows) if not any(it.id in own.by_id for own in self._snapshots)):
            if all(it.row.id != row.id for it in view._fetched.get(row.slot, ())):
                entry = max((it.entry(row) for it in self._snapshots), key=lambda it: len(it.earlier))
                view._fetched[row.slot] = [*view._fetched.get(row.slot, ()), entry]
        return view

    @property
    def is_whole(self) -> bool:
        return all(it.is_whole for it in self._snapshots)

    @property
    def size(self) -> int:
        """How many memories the snapshots hold."""
        return sum(len(it.entries) for it in self._snapshots)

    def is_unread(self, slot: str) -> bool:
        return slot not in self._fetched and any(slot in it.unread for it in self._snapshots)

    def at(self, slot: str) -> Entry | None:
        if slot not in self._in_force:
            rivals = [it.entries[slot] for it in self._snapshots if slot in it.entries] + self._fetched.get(slot, [])
            rivals = [it for it in rivals if not it.row.has_lapsed(self.now)]
            winner = in_force(it.row for it in rivals)[slot] if rivals[1:] else None
            self._in_force[slot] = next((it for it in rivals if winner in (None, it.row)), None)
        return self._in_force[slot]

    def holds(self, row: Stored) -> bool:
        entry = self.at(row.slot)
        return entry is not None and entry.row.id == row.id

    def _holding(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return (it for it in entries if self.at(it.row.slot) is it)

    def _at(self, slots: Iterable[str]) -> list[Entry]:
        """Longest key first."""
        return [it for slot in sorted(set(slots), key=lambda slot: (-len(slot), slot)) if (it := self.at(slot))]

    @cached_property
    def rules(self) -> list[Entry]:
        return list(self._holding(rule for it in self._snapshots for rule in it.rules))

    def ranked(self) -> Iterator[tuple[float, Entry]]:
        """All but the rules, as `Snapshot.ranked` has them. The caller's short-term memory is ahead of the team's."""

        def place(it: tuple[float, Entry]) -> tuple[bool, bool, float]:
            return it[0] <= 0, not it[1].row.user_id, -it[0]

        merged = heapq.merge(*(it.ranked for it in self._snapshots), key=place)
        return (it for it in merged if self.at(it[1].row.slot) is it[1])

    def notes(self, tables: Iterable[str] = ()) -> list[Entry]:
        """The facts that change how a query is written, or else those that were stored with one of these tables."""
        short = [table.rpartition(".")[2] for table in tables]
        stored = (entry for table in short for it in self._snapshots for entry in it.by_table.get(table, ()))
        found = stored if short else (entry for it in self._snapshots for entry in it.notes)
        return list(self._holding(dict.fromkeys(found)))

    @property
    def habits(self) -> Mapping[str, int]:
        """How often the user has worked with each table."""
        return {table: uses for it in self._snapshots for table, uses in it.habits.items()}

    def waiting(self, status: str) -> list[Stored]:
        """Oldest first."""
        rows = (row for it in self._snapshots for row in it.waiting)
        return sorted(row for row in rows if row.status == status and not row.has_lapsed(self.now))

    @cached_property
    def ended(self) -> list[Stored]:
        """The last memories that held and no longer do, lapsed ones too. Each has its `valid_to`."""
        lapsed = (row for it in self._snapshots for row in it.expiring if row.has_lapsed(self.now))
        closed = (row for it in self._snapshots for row in it.closed)
        return [*(row._replace(status="expired", valid_to=row.expires_at) for row in lapsed), *closed]

    def slots_named(self, names: Collection[str]) -> set[str]:
        return {slot for it in self._snapshots for slot in it.keys.named(names)}

    def slots_inflected(self, text: str) -> set[str]:
        return {slot for it in self._snapshots for slot in it.keys.inflected(text)}

    def named(self, names: Collection[str]) -> list[Entry]:
        return self._at(self.slots_named(names))

    def inflected(self, text: str) -> list[Entry]:
        return self._at(self.slots_inflected(text))

    def has_edges(self, names: Collection[str]) -> bool:
        return any(not it.linked.isdisjoint(names) for it in self._snapshots)

    def needs(self, entry: Entry) -> list[str]:
        """The slots of the keys that a memory names."""
        if entry not in self._needs:
            slots = {slot for it in self._snapshots for slot in it.keys.mentioned(entry.mentions)}
            self._needs[entry] = sorted(slots - {entry.row.slot})
        return self._needs[entry]

    def with_grounds(self, entry: Entry) -> list[Entry]:
        """The memory, and then all that it rests on, nearest first."""
        found = [entry]
        for it in found:
            if len(found) < _MOST_GROUNDS:
                found += [ground for ground in map(self.at, self.needs(it)) if ground and ground not in found]
        return found

    def unread_grounds(self, entries: Iterable[Entry]) -> set[str]:
        grounds = (it for entry in entries for it in self.with_grounds(entry))
        return {slot for it in grounds for slot in self.needs(it) if self.is_unread(slot)}

    def postings(self, terms: Sequence[str]) -> Postings:
        ids = {term: [row for it in self._snapshots for row in it.postings.get(term, ())] for term in terms}
        return Postings({term: its for term, its in ids.items() if its}, self.size)

    def known(self, ids: Collection[int]) -> dict[int, Stored]:
        """Those of these memories that a snapshot has, whatever their status."""
        inactive = {row.id: row for it in self._snapshots for row in (*it.waiting, *it.closed)}
        return {it: inactive[it] for it in ids if it in inactive} | {row.id: row for row in self.rows(ids)}

    def rows(self, ids: Iterable[int]) -> list[Stored]:
        return [it.by_id[memory_id].row for memory_id in ids for it in self._snapshots if memory_id in it.by_id]
