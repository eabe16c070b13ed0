"""One run of upkeep over a namespace, an owner and a page at a time."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta

from memori_sql import clock
from memori_sql.identity import Scope
from memori_sql.model import IMPORTANCE, Stored, slot_for
from memori_sql.settings import Settings
from memori_sql.store import upkeep, versions
from memori_sql.store.audit import UPKEEP
from memori_sql.store.database import Database
from memori_sql.upkeep import policy
from memori_sql.upkeep.policy import Promotion


class Run:
    def __init__(self, database: Database, settings: Settings, namespace: str, go_on: Callable[[], bool]) -> None:
        self._database = database
        self._settings = settings
        self._namespace = namespace
        self._go_on = go_on
        self._now = clock.now()
        self.counts: Counter[str] = Counter()

    def __call__(self) -> bool:
        """False if it was told to stop before the end."""
        owner: str | None = ""
        while self._go_on():
            with self._database.read() as connection:
                owner = upkeep.next_owner(connection, self._namespace, owner or "")
            if owner is None:
                break
            self._tend(owner)
        self._purge()
        if finished := self._go_on():
            with self._database.write() as connection:
                upkeep.finish_run(connection, self._namespace, self._now, clock.now())
        return finished

    def _tend(self, owner: str) -> None:
        best: list[Promotion] = []
        alike: dict[int, list[int]] = {}
        scope, slot = Scope(self._namespace), ""
        while True:
            with self._database.read() as connection:
                rows = upkeep.page(connection, self._namespace, owner, slot)
            if not rows:
                break
            if not self._go_on():
                return
            scope, slot = Scope.of(rows[0]), rows[-1].slot
            expired = {row.id for row in rows if policy.has_expired(row, self._now, self._settings)}
            self._expire(scope, expired)
            for row in rows:
                if row.id not in expired:
                    alike.setdefault(policy.likeness(row), []).append(row.id)
                    if place := policy.promotion(row, self._now, self._settings):
                        best.append(place)
            best = heapq.nlargest(self._settings.upkeep.short_term_capacity, best)
            if len(rows) < upkeep.BATCH:
                break
        for ids in alike.values():
            if len(ids) > 1:
                self._merge(scope, ids[: upkeep.BATCH])
        self._promote(scope, owner, best)

    def _expire(self, scope: Scope, ids: set[int]) -> None:
        if not ids:
            return
        with self._database.write(scope) as connection:
            for row in upkeep.still_open(connection, ids).values():
                if policy.has_expired(row, self._now, self._settings):  # it may have been used since it was read
                    when = min(row.expires_at or self._now, self._now)
                    self.counts["expired"] += versions.close(connection, [row.id], "expired", when, UPKEEP)

    def _merge(self, scope: Scope, ids: Sequence[int]) -> None:
        with self._database.read() as connection:
            rows = sorted(
                upkeep.still_open(connection, ids).values(), key=lambda row: (-IMPORTANCE[row.importance], row.id)
            )
        kept: list[Stored] = []
        for row in rows:
            twin = next((other for other in kept[-20:] if policy.are_duplicates(row, other)), None)
            if twin is None or row.slot != slot_for(row.key, row.text):  # the latter shadows a wider memory
                kept.append(row)
                continue
            with self._database.write(scope) as connection:
                if len(upkeep.still_open(connection, [row.id, twin.id])) == 2:
                    self.counts["merged"] += versions.close(connection, [row.id], "merged", self._now, UPKEEP)
                    versions.count_uses(connection, {twin.id: row.uses + 1}, max(row.last_used_at, twin.last_used_at))

    def _promote(self, scope: Scope, owner: str, best: Sequence[Promotion]) -> None:
        with self._database.read() as connection:
            before = upkeep.short_term_ids(connection, self._namespace, owner)
        if not before and not best:
            return
        with self._database.write(scope) as connection:
            after = upkeep.still_open(connection, [place.memory_id for place in best]).keys()
            rows = [place._asdict() for place in best if place.memory_id in after]
            upkeep.replace_short_term(connection, self._namespace, owner, rows)
        self.counts.update(promoted=len(after - before), evicted=len(before - after))

    def _purge(self) -> None:
        knobs = self._settings.upkeep
        for days, find, delete in (
            (knobs.chat_history_days, upkeep.old_turns, upkeep.delete_turns),
            (knobs.closed_memory_days, upkeep.old_versions, versions.discard),
        ):
            while days is not None and self._go_on():
                with self._database.read() as connection:
                    ids = find(connection, self._namespace, self._now - timedelta(days=days))
                if not ids:
                    break
                with self._database.write() as connection:
                    delete(connection, ids)
                self.counts["purged"] += len(ids)
        with self._database.write() as connection:
            upkeep.drop_users_without_turns(connection, self._namespace)
