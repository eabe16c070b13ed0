"""Looks at the SQL in replies, what came of it, and the DDL in prompts, a moment after the call and away from it."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from datetime import datetime

from memori_sql import clock
from memori_sql.errors import StorageError, guard, log
from memori_sql.identity import Scope
from memori_sql.learn import schemas
from memori_sql.learn.experience import distilling
from memori_sql.settings import Settings
from memori_sql.store import fates, steps
from memori_sql.store.database import Database
from memori_sql.threads import Loop, importing

_GATHER_SECONDS = 1.0  # so that a busy process does this in batches
_POLL_SECONDS = 5.0
_BATCH = 10  # in one transaction, which a call may have to wait for
_MOST_PROMPTS = 200  # that wait; a user's later prompts will show the same DDL again


class Observer:
    def __init__(
        self, database: Database, settings: Settings, namespaces: Callable[[], Collection[str] | None]
    ) -> None:
        self._database = database
        self._settings = settings
        self._namespaces = namespaces
        self._changed = threading.Condition()
        self._reading = threading.Lock()
        self._prompts: dict[Scope, tuple[Sequence[str], datetime]] = {}
        self._wakes = self._wakes_done = self._flushes = 0
        self._due = 0.0
        self._away = self._closed = False
        self._loop = Loop("checking", self._step)
        self.resident = False  # whether it keeps looking for other processes' steps

    def saw(self, caller: Scope, prompts: Sequence[str]) -> None:
        user = caller.owner("user")
        with self._changed:
            if user in self._prompts or len(self._prompts) < _MOST_PROMPTS:
                self._prompts[user] = prompts, clock.now()
        self.wake()

    def wake(self) -> int:
        with self._changed:
            if self._wakes == self._wakes_done:
                self._due = time.monotonic() + _GATHER_SECONDS
                self._loop.wake()
            self._wakes += 1
            return self._wakes

    def flush(self, timeout: float) -> bool:
        with self._changed:
            self._flushes += 1
            wakes = self.wake()
            self._loop.wake()
            done = self._changed.wait_for(lambda: self._wakes_done >= wakes, timeout)
            self._flushes -= 1
        return done

    def settle(self, timeout: float) -> None:
        with self._changed:
            self._due = 0.0
            if self._wakes != self._wakes_done:
                self._loop.wake()
            self._changed.wait_for(lambda: self._wakes == self._wakes_done or self._away, timeout)

    def close(self) -> None:
        self._closed = True
        self._loop.close()

    def _step(self) -> float | None:
        with self._changed:
            if (early := self._due - time.monotonic()) > 0 and not self._flushes:
                return early
            wakes = self._wakes
        try:
            self.read_prompts()
            while (self._settings.learning.background or self._flushes) and not self._closed:
                if not self._check_some() and not self._distil_some():
                    break
        except StorageError as error:
            if not self._away:
                log.warning("checking waits for the database: %s", error)
            with self._changed:
                self._away = True
                self._changed.notify_all()
            return 1.0
        with self._changed:
            self._away, self._wakes_done = False, wakes
            self._changed.notify_all()
            if self._wakes != wakes:
                self._due = self._due and time.monotonic() + _GATHER_SECONDS
                return 0
        return _POLL_SECONDS if self.resident and self._settings.learning.background else None

    def read_prompts(self) -> None:
        """Learn the DDL in the prompts so far. Extraction does so first, since it is shown the tables."""
        with self._reading:
            with self._changed:
                prompts, self._prompts = self._prompts, {}
            for user, (texts, when) in prompts.items():
                with guard("reading the DDL in a prompt"):
                    schemas.learn_from_prompts(self._database, user, texts, when)

    def _check_some(self) -> bool:
        """Whether there may be more."""
        with self._database.read() as connection:
            waiting = steps.unchecked(connection, self._namespaces(), _BATCH)
        if not waiting:
            return False
        with importing:
            from memori_sql.learn.observations import Observation  # brings in sqlglot
        with self._database.read() as connection:
            observations = [
                Observation(self._database, connection, step, turn, self._settings) for step, turn in waiting
            ]
        with self._database.write(*(it.user for it in observations)) as connection:
            for observation in observations:
                observation.store(connection)
        return len(waiting) == _BATCH

    def _distil_some(self) -> bool:
        with self._database.read() as connection:
            due = fates.due(connection, self._namespaces(), clock.now(), _BATCH)
        for turn in due:
            with guard("learning from a query's outcome", raises_outages=True):
                with self._database.write(Scope.of(turn)) as connection:
                    distilling.distil(connection, turn, self._settings)
                continue
            with self._database.write() as connection:  # a turn that breaks our own code must not block the others
                fates.take(connection, turn.id)
        return len(due) == _BATCH
