"""One lease's work: extract outside any transaction, then apply and mark done inside one."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta

from memori_sql.errors import StorageError, guard, log, report
from memori_sql.experience import analyses, outcomes
from memori_sql.learn import changes, context, evidence, extraction, rules
from memori_sql.learn.changes import Change
from memori_sql.learn.evidence import Title
from memori_sql.llm import calls, listing
from memori_sql.llm.failures import ModelError
from memori_sql.llm.replies import Spent
from memori_sql.llm.routes import Route
from memori_sql.settings import Settings
from memori_sql.store import Connection, queue, scheduled
from memori_sql.store import turns as history
from memori_sql.store.database import Database
from memori_sql.store.queue import Lease
from memori_sql.system import clock, foreground, telemetry
from memori_sql.types import Turn

_LONGEST_PAUSE = 600.0
_NO_TITLES: Mapping[int, Title] = {}

OnRead = Callable[[Sequence[Turn], Sequence[Turn]], None]
"""Is told of the turns that the model has read, and of those that taught."""


class Job:
    def __init__(
        self, database: Database, settings: Settings, lease: Lease, route: Route | None, on_read: OnRead
    ) -> None:
        self._database = database
        self._settings = settings
        self._route = route
        self._on_read = on_read
        self._call: tuple[int, float | None, bool] | None = None  # its tokens and cost, and whether it succeeded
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
                with guard("keeping a turn's set phrases"):
                    self._finish_by_phrases(repr(error))
                self._finish(self.lease.turns, lambda _: (), repr(error))  # does nothing if that released the lease

    def _learn(self) -> None:
        turns, knobs = self.lease.turns, self._settings.learning
        if not self._route:
            is_unknown = self._settings.extractor == "llm" and turns[0].route
            return self._finish_by_phrases(f"no way to its model is known: {turns[0].route}" if is_unknown else None)
        if turns[0].attempts > knobs.max_attempts:
            return self._finish_by_phrases("its process ended before the model answered")
        scheduled.begin_due(self._database, self.lease.user.namespace)
        with self._database.read() as connection:
            shown = context.gather(connection, turns, self._settings, extraction.share_of_room(self._route, turns))
        foreground.give_way()
        began, spent = time.perf_counter(), list[Spent]()
        try:
            answer = extraction.ask(self._route, shown, knobs.timeout_seconds, spent.append)
        except ModelError as error:
            self._note_call(began, spent, ok=False)
            away = calls.is_away(error, self._route, knobs.timeout_seconds)
            if not self._retry(str(error), away=away, least_pause=error.retry_after):
                self._finish_by_phrases(str(error))
            return None
        foreground.give_way()
        found = evidence.findings(answer, shown)
        self._note_call(began, spent, ok=not found.fault)
        if found.fault and self._retry(found.fault, away=False):
            return None
        self._on_read(found.turns, [it.turn for it in found.changes])
        if found.fault and not found.changes:
            return self._finish_by_phrases(found.fault)
        # What could not be used may have been meant to replace what a withdrawal ends.
        safe = [it for it in found.changes if not (found.fault and it.action == "withdraw")]
        return self._finish(found.turns, lambda _: safe, found.fault, found.titles)

    def _note_call(self, began: float, spent: Sequence[Spent], *, ok: bool) -> None:
        tokens, given = sum(it.total for it in spent), sum(it.on_input for it in spent)
        self._call = tokens, listing.cost(self._route, given, tokens - given) if self._route and given else None, ok
        telemetry.extracted(1000 * (time.perf_counter() - began), tokens, ok=ok)

    def _release(self, connection: Connection) -> bool:
        if (is_held := queue.release(connection, self.lease.user, self.lease.token)) and self._call:
            queue.charge(connection, self.lease.turns[0], *self._call[:2], ok=self._call[2])
        return is_held

    def _retry(self, error: str, *, away: bool, least_pause: float = 0) -> bool:
        """Put the turns back to wait, unless they have had their chances. An outage costs no attempt."""
        lease, first, knobs = self.lease, self.lease.turns[0], self._settings.learning
        if self.abandoned:
            return True
        if not away and first.attempts >= knobs.max_attempts:
            return False
        pause = min(knobs.retry_seconds * 2 ** min(first.attempts + first.outages - 1, 30), _LONGEST_PAUSE)
        pause = max(pause, least_pause)
        log.warning("extraction for turn %d failed, and is tried again in %g s: %s", first.id, pause, error)
        counts = {"attempts": first.attempts - 1, "outages": first.outages + 1} if away else {}
        with self._database.write(lease.user) as connection:
            if self._release(connection):
                queue.mark(
                    connection, lease.turns, error=error, ready_at=clock.now() + timedelta(seconds=pause), **counts
                )
        return True

    def _finish_by_phrases(self, error: str | None) -> None:
        """Where no model has read the turns, their set phrases teach."""
        turns = self.lease.turns
        self._finish(
            turns, lambda on: (it for turn in turns if not turn.intent for it in rules.changes(on, turn)), error
        )

    def _finish(
        self,
        turns: Sequence[Turn],
        found: Callable[[Connection], Iterable[Change]],
        error: str | None = None,
        titles: Mapping[int, Title] = _NO_TITLES,
    ) -> None:
        """Apply what was `found`, and mark the turns done, or with an `error` parked."""
        if self.abandoned:
            return
        with self._database.write(self.lease.user) as connection:
            if not self._release(connection):
                return
            for change in found(connection):
                changes.apply(connection, change, self._settings)
            for turn in turns:
                outcomes.verdict_of(connection, turn)
                if title := titles.get(turn.id):
                    analyses.keep(connection, turn, *title)
                ending = {"status": "parked", "ready_at": clock.now()} if error else {"status": "done"}
                queue.mark(connection, [turn], error=error, intent=turn.intent, set_aside=turn.set_aside, **ending)
            for suspected, turn in zip(self.lease.turns, turns, strict=True):
                if suspected.intent == turn.intent == "program" and not turn.sql and not error:
                    history.fold(connection, turn)
        if error:
            log.warning(
                "turn %d is parked, and not learned from in full, until retry() is called: %s", turns[0].id, error
            )
