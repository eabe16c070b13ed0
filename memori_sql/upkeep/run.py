"""One run of upkeep over a namespace, an owner and a page at a time."""

import heapq
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, NamedTuple

from memori_sql.experience import judge, trainer
from memori_sql.identity import Scope
from memori_sql.llm.routes import Routes
from memori_sql.settings import Settings
from memori_sql.store import Connection, analyses, blocks, scheduled, upkeep, versions
from memori_sql.store.audit import UPKEEP
from memori_sql.store.database import Database
from memori_sql.system import clock, telemetry
from memori_sql.types import Draft, Stored
from memori_sql.upkeep import policy
from memori_sql.upkeep.duplicates import Duplicates
from memori_sql.upkeep.editor import Editor
from memori_sql.upkeep.policy import Promotion

if TYPE_CHECKING:
    from memori_sql.recall.vectors import Meanings


_ANALYSIS_DAYS = 730
_FOR_EVER = 100_000


class Resources(NamedTuple):
    database: Database
    settings: Settings
    routes: Routes
    meanings: "Meanings | None"


class Run:
    def __init__(self, tools: Resources, namespace: str, go_on: Callable[[], bool]) -> None:
        self._database, self._settings, self._routes, self._meanings = tools
        route = self._routes.find(None) if self._settings.extractor == "llm" else None
        self._editor = Editor(route, self._settings, go_on)
        self._namespace = namespace
        self._go_on = go_on
        self._now = clock.now()
        self.counts: Counter[str] = Counter()

    def __call__(self) -> bool:
        """False if it was told to stop before the end."""
        scheduled.begin_due(self._database, self._namespace)
        owner: str | None = ""
        while self._go_on():
            with self._database.read() as connection:
                owner = upkeep.next_owner(connection, self._namespace, owner or "")
            if owner is None:
                break
            self._tend(owner)
        self._purge()
        judge.judge(self._database, self._namespace, self._routes, self._settings, self._go_on)
        if self._go_on():
            trainer.train(self._database, self._namespace, asked=False)
        if finished := self._go_on():
            with self._database.write() as connection:
                upkeep.finish_run(connection, self._namespace, self._now, clock.now())
        return finished

    def _tend(self, owner: str) -> None:
        best: list[Promotion] = []
        duplicates = Duplicates(self._database, self._meanings, self._editor)
        scope, slot = Scope(self._namespace), ""
        while True:
            with self._database.read() as connection:
                rows = upkeep.page(connection, self._namespace, owner, slot)
            if not rows:
                break
            if not self._go_on():
                return None
            scope, slot = Scope.of(rows[0]), rows[-1].slot
            if rows[0].category == "analysis":
                return self._purge_analyses(scope, owner)
            expired = {row.id: row for row in rows if policy.has_expired(row, self._now, self._settings)}
            for group in policy.groups([row for row in expired.values() if policy.may_be_condensed(row)]):
                self._condense(scope, group)
            self._expire(scope, expired)
            lasting = [row for row in rows if row.id not in expired]
            self._merge(scope, duplicates.add(lasting))
            places = (policy.promotion(row, self._now, self._settings) for row in lasting)
            best = heapq.nlargest(self._settings.upkeep.short_term_capacity, [*best, *filter(None, places)])
            if len(rows) < upkeep.BATCH:
                break
        self._merge(scope, duplicates.drain())
        return self._promote(scope, owner, best)

    def _purge_analyses(self, scope: Scope, owner: str) -> None:
        knobs = self._settings.upkeep
        days = knobs.chat_history_days if "chat_history_days" in knobs.model_fields_set else _ANALYSIS_DAYS
        titled, untitled = (self._now - timedelta(days=it or _FOR_EVER) for it in (days, knobs.chat_history_days))
        with self._database.read() as connection:
            ids = analyses.outdated(connection, self._namespace, owner, titled, untitled)
        if ids:
            with self._database.write(scope) as connection:
                versions.discard(connection, ids)

    def _still_expired(self, connection: Connection, ids: Collection[int]) -> list[Stored]:
        """A row may have been used since it was read."""
        rows = upkeep.still_open(connection, ids).values()
        return [row for row in rows if policy.has_expired(row, self._now, self._settings)]

    def _condense(self, scope: Scope, group: Sequence[Stored]) -> None:
        ids = tuple(row.id for row in group)
        text = self._editor.summary([row.text for row in group])
        draft = Draft(
            text=text, kind="summary", source="upkeep", importance="low", metadata=group[0].metadata, sources=ids
        )
        with self._database.write(scope) as connection:
            if len(self._still_expired(connection, ids)) == len(ids) and not versions.latest(
                connection, scope, draft.slot
            ):
                self.counts["condensed"] += versions.close(connection, ids, "condensed", self._now, UPKEEP)
                versions.open_version(connection, scope, draft, self._now, follows=None, actor=UPKEEP)

    def _expire(self, scope: Scope, ids: Collection[int]) -> None:
        if not ids:
            return
        with self._database.write(scope) as connection:
            by_time: dict[datetime, list[int]] = {}
            for row in self._still_expired(connection, ids):
                by_time.setdefault(min(row.expires_at or self._now, self._now), []).append(row.id)
            for when, those in by_time.items():
                self.counts["expired"] += versions.close(connection, those, "expired", when, UPKEEP)

    def _merge(self, scope: Scope, pairs: Iterable[tuple[Stored, Stored]]) -> None:
        for row, twin in pairs:
            with self._database.write(scope) as connection:
                if len(upkeep.still_open(connection, [row.id, twin.id])) == 2:
                    self.counts["merged"] += versions.close(connection, [row.id], "merged", self._now, UPKEEP)
                    versions.count_uses(connection, {twin.id: row.uses + 1}, max(row.last_used_at, twin.last_used_at))
                    telemetry.measure("duplicates.avoided")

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

    def _discard(self, connection: Connection, ids: Collection[int]) -> None:
        blocks.drop_showing(connection, self._namespace, ids)
        versions.discard(connection, ids)

    def _purge(self) -> None:
        knobs = self._settings.upkeep
        for days, find, delete in (
            (knobs.chat_history_days, upkeep.old_turns, upkeep.delete_turns),
            (knobs.closed_memory_days, upkeep.old_versions, self._discard),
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
