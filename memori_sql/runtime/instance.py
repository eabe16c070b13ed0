"""The moving parts behind one `Memori` in one process."""

import atexit
import concurrent.futures.thread  # noqa: F401 - for the order of exit hooks, below
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from concurrent.futures import wait
from contextlib import suppress
from typing import TYPE_CHECKING

from memori_sql import identity
from memori_sql.errors import guard, log
from memori_sql.llm.routes import Route, Routes
from memori_sql.provider import ProviderConfig
from memori_sql.recall.omissions import Omissions
from memori_sql.recall.query import Queries, SearchQuery
from memori_sql.runtime.callers import Callers
from memori_sql.runtime.journal import Journal
from memori_sql.runtime.sites import Sites
from memori_sql.runtime.worker import Worker
from memori_sql.settings import Settings
from memori_sql.store.database import Database
from memori_sql.system import foreground
from memori_sql.system.threads import Backoff, Pool, importing
from memori_sql.text.templates import Repetition
from memori_sql.types import Stored
from memori_sql.upkeep.run import Resources
from memori_sql.upkeep.schedule import Schedule

if TYPE_CHECKING:
    from memori_sql.recall.vectors import Meanings
    from memori_sql.runtime.indexer import Indexer

_LONGEST_REST = 5.0


class Runtime:
    """Threads do not survive a fork, so a child process makes a new one."""

    def __init__(self, settings: Settings, provider: ProviderConfig | None, database: Database) -> None:
        self.pid = os.getpid()
        self.settings = settings
        self.database = database
        self.callers = Callers(settings)
        self.default = self.callers.default
        self.repetition = Repetition()
        self.calls_seen = 0
        self.answered_at = 0.0  # when a recall last came back
        self.guarded: dict[int, bool] = {}  # for each locked rule that a guard has met, whether any had its table
        self.sites = Sites(has_a_model=settings.extractor == "llm")
        self.omissions = Omissions()
        # Only these are tended here: another namespace may be another application's, with its own model.
        self._namespaces = frozenset([self.default.namespace])
        self.routes = Routes(settings, provider)
        self.readers = Pool("recall", settings.database.pool_size)
        self.probes = Pool("health", 1)
        self.meanings: Meanings | None = None
        self.indexer: Indexer | None = None
        if settings.embedding_model:
            from memori_sql.recall import vectors
            from memori_sql.runtime import indexer  # brings in numpy

            self.meanings = vectors.Meanings(settings.embedding_model, database, settings)
            self.indexer = indexer.Indexer(database, settings, self.meanings, self.namespaces)
        self.queries = Queries(settings, self.routes, self.meanings)
        self.worker = Worker(database, settings, self.routes, self.sites, self.namespaces, self.wrote)
        self.journal = Journal(database, settings, self.worker.wake)
        self.schedule = Schedule(Resources(database, settings, self.routes, self.meanings), self.namespaces)
        self._lock = threading.Lock()
        self._started = False
        self._backoff = Backoff(_LONGEST_REST)
        _running.add(self)

    def namespaces(self) -> frozenset[str] | None:
        """Those that this process tends; None is all."""
        return None if self.settings.memory.tend_all_namespaces else self._namespaces

    def start(self) -> None:
        """Keep learning and upkeep going until `stop`."""
        self._started = self.worker.resident = True
        self.worker.wake()
        self.schedule.start()
        if self.meanings and not self.meanings.embedder.is_local:
            with importing:  # here, since a background import would break one that the host starts meanwhile
                import litellm  # noqa: F401
        if self.indexer:
            self.indexer.resident = True
            self.indexer.wake()

    def stop(self) -> None:
        self._started = self.worker.resident = False
        self.schedule.stop()
        if self.indexer:
            self.indexer.resident = False

    def note_guarded(self, rule: Stored, *, has_a_database: bool) -> None:
        self.guarded[rule.id] = self.guarded.get(rule.id) or has_a_database

    def wrote(self, ids: Iterable[int] = ()) -> None:
        if self.indexer:
            self.indexer.wake(ids)

    def prepare(self, text: str) -> Callable[[], SearchQuery]:
        """Ask the optional models for an explicit call, and give a way to wait for them.

        Such a call waits longer than an intercepted one, and finds by meaning what this process has just added.
        """
        patience = self.settings.embedding.timeout_seconds
        preparing = self.queries.prepare(text, None, patience)

        def ready() -> SearchQuery:
            if self.indexer and preparing.meaning:
                self.indexer.catch_up(patience)
            for future, seconds in preparing.waits():
                wait([future], seconds)
            return preparing.result()

        return ready

    def serve(self, namespace: str, route: Route | None = None) -> None:
        """Take on the namespace of a call, and note the way to its model."""
        with self._lock:
            is_new = namespace not in self._namespaces
            if is_new:
                self._namespaces |= {namespace}
        if (route and self.routes.note(route)) or is_new:
            self.worker.wake()
        if is_new or not self._started:
            self.schedule.look(sparingly=not is_new)

    @property
    def is_resting(self) -> bool:
        """Whether recall is skipped, so that not every call waits out the deadline on a database that is away."""
        return bool(self._backoff.rest)

    def rest(self, cause: str) -> None:
        if not self._backoff.is_failing:
            log.warning("calls go through without memory until the database returns: %s", cause)
        self._backoff.failed()

    def recovered(self) -> None:
        self.answered_at = time.monotonic()
        self._backoff.succeeded()

    def catch_up(self) -> None:
        """With all that needs no model."""
        self.journal.flush(self.settings.database.timeout_seconds)
        self.worker.observer.read_prompts()
        while self.worker.observer.look(between=foreground.give_way):
            pass

    def flush(self, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        parts = (self.journal, self.worker, self.indexer and self.indexer.loop)
        return all(it.flush(deadline - time.monotonic()) for it in parts if it)

    def settle(self) -> None:
        """Give the work under way a moment to finish. What is left is stored, for the next process."""
        self.journal.catch_up()
        self.journal.spill()
        deadline = time.monotonic() + self.settings.learning.exit_seconds
        for part in (self.worker, self.indexer and self.indexer.loop, self.schedule):
            if part:
                part.settle(deadline - time.monotonic())

    def close(self) -> None:
        _running.discard(self)
        if not _running:
            identity.forget_naming()
        self.settle()
        if self.indexer:
            self.indexer.loop.close()
        for part in (self.schedule, self.worker, self.journal, self.queries, self.readers, self.probes, self.database):
            part.close()


_running: weakref.WeakSet[Runtime] = weakref.WeakSet()


def _settle_all() -> None:
    for runtime in list(_running):
        if runtime.pid == os.getpid():
            with guard("finishing before exit"):
                runtime.settle()


# litellm needs thread pools, which shut down before `atexit` runs. These hooks run earlier, last registered first.
with suppress(RuntimeError):
    getattr(threading, "_register_atexit", atexit.register)(_settle_all)
