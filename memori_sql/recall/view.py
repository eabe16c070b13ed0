"""What is in force for one caller at one moment: the snapshots of their owners, laid over one another."""

import heapq
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import chain
from operator import attrgetter

from memori_sql.recall.snapshot import Entry, Ranked, Snapshot
from memori_sql.sql.links import Link
from memori_sql.sql.table import short
from memori_sql.store.postings import Postings
from memori_sql.types import Stored, in_force

_MOST_GROUNDS = 100  # of one memory
_MOST_FOLLOWED = 1_000  # slots, in one `complete`


class View:
    """It reads no database. The snapshot of a large owner lacks most rows, until `complete` is given a way to them."""

    def __init__(self, snapshots: Sequence[Snapshot], now: datetime) -> None:
        self.now = now
        self._snapshots = [it.at(now) for it in snapshots]
        self._large = {it: it.fetched() for it in self._snapshots if not it.is_whole}
        self.is_whole = not self._large
        self._in_force: dict[str, Entry | None] = {}
        contested = {row.slot for it in self._snapshots for row in it.expiring}
        self._layers: list[Mapping[str, Entry | None]] = [it.entries for it in self._snapshots]
        self._layers += self._large.values()
        for layer in map(dict, self._layers):  # a copy, since other calls add to what was fetched
            contested |= self._in_force.keys() & layer.keys()
            self._in_force |= layer
        self._settle(contested)
        self.at = self._in_force.get

    def _settle(self, slots: Iterable[str]) -> None:
        for slot in slots:
            rivals = [it for layer in self._layers if (it := layer.get(slot)) and not it.row.has_lapsed(self.now)]
            if rivals[1:]:
                winner = in_force(it.row for it in rivals)[slot]
                rivals = [it for it in rivals if it.row is winner]
            self._in_force[slot] = rivals[0] if rivals else None

    def add(self, rows: Collection[Stored], absent: Collection[str] = ()) -> None:
        """Active rows that were read from the database. No other row is in the `absent` slots."""
        for snapshot, fetched in self._large.items():
            own = {row.slot: snapshot.entry(row) for row in rows if snapshot.lacks(row) and row.slot not in fetched}
            fetched |= {slot: None for slot in absent if slot not in fetched} | own
        self._settle({*absent, *(row.slot for row in rows)})

    def complete(self, slots: Iterable[str], fetch: Callable[[Collection[str]], Collection[Stored]]) -> None:
        """With the memories in these slots, and all that they rest on."""
        seen, wanted = set[str](), set(slots)
        while wanted and len(seen) < _MOST_FOLLOWED:
            lacking = {
                slot for it, got in self._large.items() for slot in wanted.difference(it.entries).difference(got)
            }
            self.add(fetch(lacking), lacking)
            self._settle(wanted.difference(self._in_force))  # what another call has fetched meanwhile
            seen |= wanted
            wanted = set().union(*map(self._needs, filter(None, map(self.at, wanted)))) - seen

    @property
    def size(self) -> int:
        """How many memories the snapshots hold."""
        return sum(len(it.entries) for it in self._snapshots)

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

    def short_term(self) -> Iterator[Entry]:
        return self._best_first([it.short_term for it in self._snapshots])

    def ranked(self) -> Iterator[Entry]:
        """All but the rules: short-term memory, and then the rest."""
        return chain(self.short_term(), self._best_first([it.long_term for it in self._snapshots]))

    def _best_first(self, lists: Sequence[Sequence[Ranked]]) -> Iterator[Entry]:
        """The caller's own are ahead of the team's."""
        own, teams = ([it for it in lists if it and bool(it[0].entry.row.user_id) == whose] for whose in (True, False))
        merged = chain(heapq.merge(*own, key=attrgetter("score"), reverse=True), *teams)
        return self._holding(map(attrgetter("entry"), merged))

    @property
    def notes(self) -> list[Entry]:
        """The facts that change how a query is written."""
        return list(self._holding(entry for it in self._snapshots for entry in it.notes))

    def slots_of_tables(self, tables: Iterable[str]) -> list[str]:
        """Of the facts that were stored with one of these."""
        found = (slot for table in tables for it in self._snapshots for slot in it.by_table.get(short(table), ()))
        return list(dict.fromkeys(found))

    @property
    def has_a_reference(self) -> bool:
        return any(it.has_a_reference for it in self._snapshots)

    def links(self, table: str) -> list[Link]:
        return [link for it in self._snapshots for link in it.links.get(table, ()) if link.row and self.holds(link.row)]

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

    def _needs(self, entry: Entry) -> Sequence[str]:
        """The slots of the keys that a memory names."""
        found: Sequence[str] = ()
        for it in self._snapshots:
            if slots := it.named_by(entry):
                found = sorted({*found, *slots}) if found else slots
        return found

    def with_grounds(self, entry: Entry) -> list[Entry]:
        """The memory, and then all that it rests on, nearest first."""
        found, seen = [entry], {entry.row.slot}
        for it in found:
            for slot in self._needs(it) if len(found) < _MOST_GROUNDS else ():
                if slot not in seen and (ground := self.at(slot)):
                    found.append(ground)
                seen.add(slot)
        return found

    def lacks_a_ground(self, entries: Iterable[Entry]) -> bool:
        needed = set().union(*map(self._needs, entries))
        return any(
            slot not in self._in_force or slot not in fetched
            for it, fetched in self._large.items()
            for slot in needed & it.unread
        )

    def postings(self, terms: Sequence[str]) -> Postings:
        ids = {term: [row for it in self._snapshots for row in it.postings.get(term, ())] for term in terms}
        return Postings({term: its for term, its in ids.items() if its}, self.size)

    def known(self, ids: Collection[int]) -> dict[int, Stored]:
        """Those of these memories that a snapshot has, whatever their status."""
        return {memory_id: row for it in self._snapshots for memory_id in ids if (row := it.by_id.get(memory_id))}
