"""The one loop of a turn's background work: a job learns from its sitting, and then its SQL is looked at."""

import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import wait
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING
from uuid import uuid4

from memori_sql.errors import guard, log
from memori_sql.identity import Scope
from memori_sql.llm.routes import Routes
from memori_sql.runtime.observer import Observer
from memori_sql.runtime.sites import Sites
from memori_sql.settings import Settings
from memori_sql.store import queue
from memori_sql.store.database import Database
from memori_sql.store.queue import Head, Lease
from memori_sql.system import clock, foreground
from memori_sql.system.loop import POLL_SECONDS, Loop
from memori_sql.system.threads import Pool, importing

if TYPE_CHECKING:
    from memori_sql.learn.job import Job

_BATCH = 8
_NEVER = datetime.min.replace(tzinfo=UTC)
_LOOK_AFTER = 0.5  # seconds, so that the queue is read once for a burst of turns
# How long a turn whose model this process cannot reach is left for one that can, before the rules take it.
_PATIENCE = timedelta(minutes=5)


class Worker:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        routes: Routes,
        sites: Sites,
        namespaces: Callable[[], Collection[str] | None],
        on_learned: Callable[[], None],
    ) -> None:
        self._database = database
        self._settings = settings
        self._routes = routes
        self._sites = sites
        self._calls: Counter[date] = Counter()
        self._namespaces = namespaces
        self.observer = Observer(database, settings, namespaces)
        self._on_learned = on_learned
        self._born = clock.now()
        self._jobs: dict[str, Job] = {}
        self._due: deque[Head] = deque()
        self._awaited: dict[Scope, datetime] = {}
        self._told_of_rules = False
        self._is_gathering = False  # some turn waits for its time
        self._renew_at = 0.0
        self._loop = Loop("learning", self._step)
        self._pool = Pool("extraction", settings.learning.concurrency)
        self.resident = False  # whether it keeps looking for other processes' turns

    @property
    def _working(self) -> bool:
        return (self._settings.learning.background or self._loop.is_flushing) and not self._loop.is_closed

    @property
    def limit_reached(self) -> str | None:
        most = self._settings.learning.daily_calls
        if self._settings.extractor != "llm" or self._calls[clock.now().date()] < most:
            return None
        return f"this process has made its {most:,} extraction calls for today (learning.daily_calls)"

    def _is_idle(self) -> bool:
        return (self._loop.is_idle or bool(self._loop.error)) and not self._jobs

    def wake(self) -> None:
        self._loop.wake(after=_LOOK_AFTER)

    def hurry(self, user: Scope) -> None:
        """Learn from this user's turns so far without waiting for a pause, since somebody is watching."""
        self._awaited[user.owner("user")] = clock.now()
        self.wake()

    def flush(self, timeout: float) -> bool:
        """Wait until every turn from before this call is learned from, whichever process takes it, and checked."""
        start, deadline = clock.now(), time.monotonic() + timeout
        with self._loop.flushing():
            with self._database.write() as connection:
                queue.hurry(connection, self._namespaces(), start)
            while True:
                self.wake()
                self._loop.wait(self._is_idle, min(deadline - time.monotonic(), 0.5))
                with self._database.read() as connection:
                    _, oldest = queue.depth(connection, self._namespaces())
                if oldest is None or oldest > start or self._settings.extractor == "off":
                    return self._loop.flush(deadline - time.monotonic())
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.05)  # another process has the turn, or it waits to be retried

    def settle(self, timeout: float) -> None:
        """Wait for the work that is under way or due, then hand back what is unfinished."""
        with self._loop.changed:
            self._loop.settle(0)
            if self._is_gathering:
                self.wake()
            self._loop.wait(self._is_idle, timeout)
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
        self._loop.close()
        self._pool.close()

    def _step(self) -> float | None:
        foreground.give_way()
        self.observer.read_prompts()
        next_ready = self._dispatch()
        while self._working and self.observer.look(between=self._keep_jobs_going):
            next_ready = self._dispatch()
        pauses = [POLL_SECONDS] if (self.resident and self._working) or self._jobs else []
        pauses += [self._settings.learning.lease_seconds / 3] if self._jobs else []
        pauses += [] if next_ready is None else [next_ready, POLL_SECONDS]
        return min(pauses, default=None)

    def _keep_jobs_going(self) -> None:
        foreground.give_way()
        self._renew()
        self._start_due()

    def _dispatch(self) -> float | None:
        """Start the jobs that are due. Gives the seconds until another will be."""
        self._renew()
        self._start_due()
        waits = []
        if not self._due and self._has_room():
            now = clock.now()
            with self._database.read() as connection:
                heads = [it for it in queue.heads(connection, self._namespaces(), now) if self._may_take(it, now)]
            self._due.extend(head for head in heads if self._starts(head) <= now)
            waits = [(self._starts(head) - now).total_seconds() for head in heads if self._starts(head) > now]
            self._start_due()
        self._is_gathering = bool(waits)
        return min(waits, default=None)

    def _start_due(self) -> None:
        while self._due and self._has_room():
            self._claim(self._due.popleft())

    def _starts(self, head: Head) -> datetime:
        """One job reads a sitting, once its user pauses or it has grown long."""
        is_awaited = self._loop.is_hurried or head.last_at <= self._awaited.get(head.user, _NEVER)
        if is_awaited or head.turns >= _BATCH or self._settings.extractor != "llm":
            return head.ready_at
        return max(head.ready_at, head.last_at + timedelta(seconds=self._settings.learning.pause_seconds))

    def _has_room(self) -> bool:
        is_learning = self._working and self._settings.extractor != "off" and not self.limit_reached
        return is_learning and len(self._jobs) < self._settings.learning.concurrency

    def _may_take(self, head: Head, now: datetime) -> bool:
        if (
            self._settings.extractor == "rules"
            or self._loop.is_flushing
            or head.route is None
            or self._routes.find(head.route)
        ):
            return True
        return now - max(self._born, head.ready_at) > _PATIENCE

    def _lease_ends(self) -> datetime:
        return clock.now() + timedelta(seconds=self._settings.learning.lease_seconds)

    def _claim(self, head: Head) -> None:
        with importing:
            from memori_sql.learn.job import Job  # brings in sqlglot, which not every process needs

        with self._database.write(head.user) as connection:
            lease = queue.claim(connection, head, uuid4().hex, clock.now(), self._lease_ends(), _BATCH)
            if lease and all(map(self._sites.is_foreign, lease.turns)):
                queue.drop(connection, lease)
                self._loop.wake()
                return
        if lease is None:
            return
        route = self._routes.find(head.route) if self._settings.extractor == "llm" else None
        if route is None and self._settings.extractor == "llm" and not self._told_of_rules:
            self._told_of_rules = True
            log.warning(
                "no model is known for some turns, so the rules extractor learns from them; pass model= to name one"
            )
        self._calls[clock.now().date()] += route is not None
        job = Job(self._database, self._settings, lease, route, self._sites.heard)
        with self._loop.changed:
            self._jobs[lease.token] = job
        self._pool.submit(lambda: self._run(job))

    def _run(self, job: "Job") -> None:
        with guard("learning from a turn"):
            foreground.give_way()
            self.observer.read_prompts()
            job.run()
            self._on_learned()
        with self._loop.changed:
            del self._jobs[job.lease.token]
            self._loop.wake()

    def _renew(self) -> None:
        with self._loop.changed:
            leases = [job.lease for job in self._jobs.values()]
        if leases and time.monotonic() >= self._renew_at:
            with self._database.write(*(lease.user for lease in leases)) as connection:
                for lease in leases:
                    queue.renew(connection, lease.user, lease.token, self._lease_ends())
            self._renew_at = time.monotonic() + self._settings.learning.lease_seconds / 4
