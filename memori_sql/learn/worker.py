"""Claims users' queues of turns and runs a job for each, a few at a time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import wait
from datetime import datetime, timedelta
from typing import TYPE_CHECKING
from uuid import uuid4

from memori_sql import clock
from memori_sql.errors import StorageError, guard, log
from memori_sql.llm.routes import Routes
from memori_sql.settings import Settings
from memori_sql.store import queue
from memori_sql.store.database import Database
from memori_sql.store.queue import Head, Lease
from memori_sql.threads import Loop, Pool, importing

if TYPE_CHECKING:
    from memori_sql.learn.job import Job

_POLL_SECONDS = 5.0
_BATCH = 8
_GATHER = timedelta(seconds=2)  # how long a turn waits for others, so that a burst shares one model call
# How long a turn whose model this process cannot reach is left for one that can, before the rules take it.
_PATIENCE = timedelta(minutes=5)


class Worker:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        routes: Routes,
        namespaces: Callable[[], Collection[str] | None],
        before_learning: Callable[[], None],
        on_learned: Callable[[], None],
    ) -> None:
        self._database = database
        self._settings = settings
        self._routes = routes
        self._namespaces = namespaces
        self._before_learning = before_learning
        self._on_learned = on_learned
        self._born = clock.now()
        self._changed = threading.Condition()
        self._jobs: dict[str, Job] = {}
        self._due: deque[Head] = deque()
        self._flushes = 0
        self._wakes = self._wakes_seen = 0
        self._closed = self._away = self._told_of_rules = self._is_settling = False
        self._is_gathering = False  # some turn waits for its time
        self._renew_at = 0.0
        self._loop = Loop("learning", self._step)
        self._pool = Pool("extraction", settings.learning.concurrency)
        self.resident = False  # whether it keeps looking for other processes' turns

    @property
    def _working(self) -> bool:
        wanted = self._settings.learning.background or bool(self._flushes)
        return wanted and self._settings.extractor != "off" and not self._closed

    def _is_idle(self) -> bool:
        return self._wakes == self._wakes_seen and not self._jobs

    def wake(self) -> None:
        if self._working:
            with self._changed:
                self._wakes += 1
            self._loop.wake()

    def flush(self, timeout: float) -> bool:
        """Wait until no turn from before this call is pending, whichever process takes it."""
        if self._settings.extractor == "off":
            return True
        start, deadline = clock.now(), time.monotonic() + timeout
        with self._changed:
            self._flushes += 1
        try:
            with self._database.write() as connection:
                queue.hurry(connection, self._namespaces(), start)
            while True:
                self.wake()
                with self._changed:
                    self._changed.wait_for(self._is_idle, min(deadline - time.monotonic(), 0.5))
                with self._database.read() as connection:
                    _, oldest = queue.depth(connection, self._namespaces())
                if oldest is None or oldest > start:
                    return True
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.05)  # another process has the turn, or it waits to be retried
        finally:
            with self._changed:
                self._flushes -= 1

    def settle(self, timeout: float) -> None:
        """Wait for the work that is under way or due, then hand back what is unfinished."""
        self._is_settling = True
        if self._is_gathering:
            self.wake()
        with self._changed:
            self._changed.wait_for(self._is_idle, timeout)
            jobs = list(self._jobs.values())
        for job in jobs:
            job.abandoned = True
        if jobs:  # in another thread, because a database that is away must not hold up the exit
            handing_back = Pool("leases", 1).submit(lambda: self._hand_back([job.lease for job in jobs]))
            wait([handing_back], self._settings.database.deadline_seconds)

    def _hand_back(self, leases: Sequence[Lease]) -> None:
        with guard("handing back leases"), self._database.write(*(lease.user for lease in leases)) as connection:
            for lease in leases:
                queue.release(connection, lease.user, lease.token)

    def close(self) -> None:
        self._closed = True
        self._loop.close()
        self._pool.close()

    def _step(self) -> float | None:
        wakes = self._wakes
        pause = _POLL_SECONDS if self.resident and self._working else None
        try:
            self._renew()
            if (next_ready := self._dispatch()) is not None:
                pause = min(next_ready, _POLL_SECONDS)
            self._away = False
        except StorageError as error:
            if not self._away:
                log.warning("learning waits for the database: %s", error)
            self._away, pause = True, 1.0
        with self._changed:
            self._wakes_seen = wakes
            self._changed.notify_all()
        return min(pause or _POLL_SECONDS, self._settings.learning.lease_seconds / 3) if self._jobs else pause

    def _dispatch(self) -> float | None:
        """Start what is due. Gives the seconds until something else will be."""
        if not self._working:
            return None
        waits = []
        for fresh in (False, True):
            if fresh and not self._due and self._has_room():
                now = clock.now()
                with self._database.read() as connection:
                    heads = [
                        head for head in queue.heads(connection, self._namespaces(), now) if self._may_take(head, now)
                    ]
                self._due.extend(head for head in heads if self._starts(head) <= now)
                waits = [(self._starts(head) - now).total_seconds() for head in heads if self._starts(head) > now]
            while self._due and self._has_room():
                self._claim(self._due.popleft())
        self._is_gathering = bool(waits)
        return min(waits, default=None)

    def _starts(self, head: Head) -> datetime:
        is_hurried = self._flushes or self._is_settling or self._settings.extractor != "llm"
        return head.ready_at if is_hurried else max(head.ready_at, head.created_at + _GATHER)

    def _has_room(self) -> bool:
        return len(self._jobs) < self._settings.learning.concurrency and not self._closed

    def _may_take(self, head: Head, now: datetime) -> bool:
        if self._settings.extractor == "rules" or self._flushes or head.route is None or self._routes.find(head.route):
            return True
        return now - max(self._born, head.ready_at) > _PATIENCE

    def _lease_ends(self) -> datetime:
        return clock.now() + timedelta(seconds=self._settings.learning.lease_seconds)

    def _claim(self, head: Head) -> None:
        with importing:
            from memori_sql.learn.job import Job  # brings in sqlglot, which not every process needs

        with self._database.write(head.user) as connection:
            lease = queue.claim(connection, head, uuid4().hex, clock.now(), self._lease_ends(), _BATCH)
        if lease is None:
            return
        route = self._routes.find(head.route) if self._settings.extractor == "llm" else None
        if route is None and self._settings.extractor == "llm" and not self._told_of_rules:
            self._told_of_rules = True
            log.warning(
                "no model is known for some turns, so the rules extractor learns from them; pass model= to name one"
            )
        job = Job(self._database, self._settings, lease, route)
        with self._changed:
            self._jobs[lease.token] = job
        self._pool.submit(lambda: self._run(job))

    def _run(self, job: "Job") -> None:
        with guard("learning from a turn"):
            self._before_learning()
            job.run()
            self._on_learned()
        with self._changed:
            del self._jobs[job.lease.token]
            self._wakes += 1
        self._loop.wake()

    def _renew(self) -> None:
        with self._changed:
            leases = [job.lease for job in self._jobs.values()]
        if leases and time.monotonic() >= self._renew_at:
            with self._database.write(*(lease.user for lease in leases)) as connection:
                for lease in leases:
                    queue.renew(connection, lease.user, lease.token, self._lease_ends())
            self._renew_at = time.monotonic() + self._settings.learning.lease_seconds / 4
