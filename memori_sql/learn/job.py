"""One lease's work: extract outside any transaction, then apply and mark done inside one."""

import time
from collections.abc import Sequence
from datetime import timedelta

from memori_sql import clock, telemetry
from memori_sql.errors import StorageError, guard, log, report
from memori_sql.identity import Scope
from memori_sql.learn import applying, extraction, rules, validation
from memori_sql.learn.lesson import Lesson, evidence_in
from memori_sql.llm.calls import ModelAwayError, ModelError
from memori_sql.llm.routes import Route
from memori_sql.model import in_force
from memori_sql.settings import Settings
from memori_sql.sql.catalog import NOTHING_KNOWN
from memori_sql.store import Connection, catalogs, queue, turns
from memori_sql.store.database import Database
from memori_sql.store.queue import Lease

_RECENT_TURNS = 3
_KNOWN_SHOWN = 12
_TABLES_SHOWN = 3
_LONGEST_PAUSE = 600.0
_MOST_OUTAGES = 150  # about a day of the longest pauses


class Job:
    def __init__(self, database: Database, settings: Settings, lease: Lease, route: Route | None) -> None:
        self._database = database
        self._settings = settings
        self._route = route
        self._catalog = NOTHING_KNOWN
        self._call: tuple[int, bool] | None = None  # its tokens, and whether it succeeded
        self.lease = lease
        self.abandoned = False

    def run(self) -> None:
        """A StorageError leaves the turns to whoever takes the lease once it has lapsed."""
        try:
            self._learn()
        except StorageError:
            raise
        except Exception as error:  # noqa: BLE001 - a turn that breaks our own code must not block those behind it
            report("learning from a turn", error)
            if not self._retry(repr(error), away=False):
                with guard("keeping a turn's explicit teaching"):
                    self._finish(
                        rules.extract(evidence_in(self.lease.turns, ())), self.lease.summary, error=repr(error)
                    )
                self._finish([], self.lease.summary, error=repr(error))  # does nothing if that released the lease

    def _learn(self) -> None:
        lease, first = self.lease, self.lease.turns[0]
        with self._database.read() as connection:
            before = turns.before(connection, lease.user, first.created_at, _RECENT_TURNS)
            evidence = evidence_in(lease.turns, before)
            self._catalog = catalogs.in_force(connection, lease.user)
            said = " ".join(item.sentence.text for item in evidence)
            context = f"{said} {before[-1].question if before else ''}"
            similar = (
                applying.similar(connection, Scope.of(first), context, self._settings) if self._route and said else []
            )
        if not self._route or not evidence:
            return self._finish(rules.extract(evidence), lease.summary)
        if first.attempts > self._settings.learning.max_attempts:
            return self._finish(
                rules.extract(evidence), lease.summary, error="its process ended before the model answered"
            )
        known = list(in_force(similar).values())[:_KNOWN_SHOWN]
        background = extraction.Background(
            before, known, lease.summary, self._catalog.likeliest(context, _TABLES_SHOWN)
        )
        began, timeout, spent = time.perf_counter(), self._settings.learning.timeout_seconds, list[int]()
        try:
            answer = extraction.ask(self._route, lease.turns, background, timeout, spent.append)
        except ModelError as error:
            self._note_call(began, sum(spent), ok=False)
            if not self._retry(str(error), away=isinstance(error, ModelAwayError)):
                self._finish(rules.extract(evidence), lease.summary, error=str(error))
            return None
        self._note_call(began, sum(spent), ok=True)
        summary = validation.summary(answer, [*before, *lease.turns], lease.summary)
        return self._finish(validation.lessons(answer, evidence, known, self._catalog), summary)

    def _note_call(self, began: float, tokens: int, *, ok: bool) -> None:
        self._call = tokens, ok
        telemetry.extracted(1000 * (time.perf_counter() - began), tokens, ok=ok)

    def _release(self, connection: Connection) -> bool:
        if (is_held := queue.release(connection, self.lease.user, self.lease.token)) and self._call:
            queue.charge(connection, self.lease.turns[0], self._call[0], ok=self._call[1])
        return is_held

    def _retry(self, error: str, *, away: bool) -> bool:
        """Put the turns back to wait, unless they have had their chances. An outage costs no attempt."""
        lease, first, knobs = self.lease, self.lease.turns[0], self._settings.learning
        if self.abandoned:
            return True
        if first.outages >= _MOST_OUTAGES if away else first.attempts >= knobs.max_attempts:
            return False
        pause = min(knobs.retry_seconds * 2 ** min(first.attempts + first.outages - 1, 30), _LONGEST_PAUSE)
        log.warning("extraction for turn %d failed, and is tried again in %g s: %s", first.id, pause, error)
        counts = {"attempts": first.attempts - 1, "outages": first.outages + 1} if away else {}
        with self._database.write(lease.user) as connection:
            if self._release(connection):
                queue.mark(
                    connection, lease.turns, error=error, ready_at=clock.now() + timedelta(seconds=pause), **counts
                )
        return True

    def _finish(self, lessons: Sequence[Lesson], summary: str | None, error: str | None = None) -> None:
        lease = self.lease
        lessons = [applying.with_fragment(lesson, self._catalog) for lesson in lessons]
        if self.abandoned:
            return
        with self._database.write(lease.user) as connection:
            if not self._release(connection):
                return
            # A summary written while an old definition held could bring it back.
            outdated = (
                applying.apply(connection, lessons, self._settings)
                or queue.summary(connection, lease.user) != lease.summary
            )
            queue.set_summary(connection, lease.user, None if outdated else summary)
            queue.mark(connection, lease.turns, status="parked" if error else "done", error=error)
        if error:
            log.warning("turn %d is parked, with only its explicit teaching kept: %s", lease.turns[0].id, error)
