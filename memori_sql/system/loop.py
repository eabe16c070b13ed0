"""A background loop. The journal, the worker, the indexer and upkeep each run their step on one."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from memori_sql.errors import MemoriError, guard, log
from memori_sql.system.threads import IDLE_SECONDS, Backoff, spawn

POLL_SECONDS = 5.0  # between looks for the work of other processes


class Loop:
    """Calls `step` on a daemon thread when woken, and again after the seconds that it returns, if any.

    A step does all the work that was there when it began. If it raises a `MemoriError`, it is tried again, ever more
    slowly.
    """

    def __init__(self, name: str, step: Callable[[], float | None], *, longest_pause: float = 1) -> None:
        self.changed = threading.Condition()  # its owner may guard state of its own with this
        self.error: str | None = None  # of the last step
        self.is_closed = False
        self._name, self._step = name, step
        self._backoff = Backoff(longest_pause)
        self._asked = self._done = self._flushes = 0
        self._due: float | None = None
        self._is_running = self._is_settling = False

    @property
    def is_flushing(self) -> bool:
        return bool(self._flushes)

    @property
    def is_hurried(self) -> bool:
        return bool(self._flushes) or self._is_settling

    @property
    def is_idle(self) -> bool:
        return self._done == self._asked

    def wake(self, after: float = 0) -> None:
        """With `after`, work may gather for that many seconds, unless somebody waits for it."""
        with self.changed:
            self._asked += 1
            self._schedule(0 if self.is_hurried else self._backoff.rest or after)

    def wait(self, until: Callable[[], object], timeout: float) -> bool:
        """`until` is asked after each step."""
        with self.changed:
            return bool(self.changed.wait_for(until, timeout))

    @contextmanager
    def flushing(self) -> Iterator[None]:
        with self.changed:
            self._flushes += 1
        try:
            yield
        finally:
            with self.changed:
                self._flushes -= 1

    def flush(self, timeout: float) -> bool:
        """Wait for a whole step that begins from now on."""
        with self.flushing(), self.changed:
            self.wake()
            asked = self._asked
            return self.wait(lambda: self._done >= asked, timeout)

    def settle(self, timeout: float) -> None:
        """Before an exit: wait for the work that was asked for, unless it is failing."""
        with self.changed:
            self._is_settling = True
            if not self.is_idle:
                self._schedule(0)
            self.wait(lambda: self.is_idle or self.error, timeout)

    def close(self) -> None:
        with self.changed:
            self.is_closed = True
            self.changed.notify_all()

    def _schedule(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        if self._due is None or due < self._due:
            self._due = due
            self.changed.notify_all()
        if not self._is_running and not self.is_closed:
            spawn(self._name, self._run)
            self._is_running = True

    def _run(self) -> None:
        while (asked := self._next()) is not None:
            pause: float | None = POLL_SECONDS
            error = None
            with guard(self._name):
                try:
                    pause = self._step()
                except MemoriError as failure:
                    error = str(failure)
            with self.changed:
                if error is None:
                    self._backoff.succeeded()
                    self._done = asked
                else:
                    if self.error is None:
                        log.warning("%s waits, and will be tried again: %s", self._name, error)
                    self._backoff.failed()
                    pause = self._backoff.rest or 0.1
                self.error = error
                if pause is not None:
                    self._schedule(pause)
                self.changed.notify_all()

    def _next(self) -> int | None:
        """Waits until a step is due. None ends the thread, which the next wake starts again."""
        with self.changed:
            ends = time.monotonic() + IDLE_SECONDS
            while not self.is_closed and (left := (self._due or ends) - time.monotonic()) > 0:
                self.changed.wait(left)
            self._is_running = not self.is_closed and self._due is not None
            self._due = None
            return self._asked if self._is_running else None
