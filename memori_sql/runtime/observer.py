"""Looks at the SQL in replies, what came of it, and the DDL in prompts, away from the call. The worker runs it."""

import threading
from collections.abc import Callable, Collection
from datetime import datetime

from memori_sql.errors import guard
from memori_sql.experience import lessons
from memori_sql.identity import Scope
from memori_sql.learn import schemas
from memori_sql.settings import Settings
from memori_sql.store import fates, steps
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.system.threads import importing

_BATCH = 10  # in one transaction, which a call may have to wait for
_MOST_PROMPTS = 200  # that wait; a user's later prompts will show the same DDL again


class Observer:
    def __init__(
        self, database: Database, settings: Settings, namespaces: Callable[[], Collection[str] | None]
    ) -> None:
        self._database = database
        self._settings = settings
        self._namespaces = namespaces
        self._reading, self._lock = threading.Lock(), threading.Lock()
        self._prompts: dict[tuple[Scope, str, frozenset[str]], tuple[tuple[str, ...], datetime]] = {}

    def saw(self, caller: Scope, datasource: str, declared: frozenset[str], prompts: tuple[str, ...]) -> None:
        """`declared` are the tables that the prompts have DDL for."""
        key = caller.owner("user"), datasource, declared
        with self._lock:
            if declared and (key in self._prompts or len(self._prompts) < _MOST_PROMPTS):
                self._prompts[key] = prompts, clock.now()

    def look(self, between: Callable[[], object]) -> bool:
        """At a batch of turns. Gives whether there may be more. It calls `between` whenever it holds no connection."""
        return self._check_some(between) or self._distil_some(between)

    def read_prompts(self) -> None:
        """Learn the DDL in the prompts so far. Extraction does so first, since it is shown the tables."""
        with self._reading:
            with self._lock:
                prompts, self._prompts = self._prompts, {}
            for (user, datasource, _), (texts, when) in prompts.items():
                with guard("reading the DDL in a prompt"):
                    schemas.learn_from_prompts(self._database, user, datasource, texts, when)

    def _check_some(self, between: Callable[[], object]) -> bool:
        with self._database.read() as connection:
            waiting = steps.unchecked(connection, self._namespaces(), _BATCH)
        if not waiting:
            return False
        with importing:
            from memori_sql.check.observations import Observation  # brings in sqlglot
        observations = []
        for step, turn in waiting:
            between()
            with self._database.read() as connection:
                observations.append(Observation(self._database, connection, step, turn, self._settings))
        between()
        with self._database.write(*(it.user for it in observations)) as connection:
            for observation in observations:
                observation.store(connection)
        return len(waiting) == _BATCH

    def _distil_some(self, between: Callable[[], object]) -> bool:
        with self._database.read() as connection:
            due = fates.due(connection, self._namespaces(), clock.now(), _BATCH)
        for turn in due:
            between()
            with guard("learning from a query's outcome", raises_outages=True):
                with self._database.write(Scope.of(turn)) as connection:
                    lessons.distil(connection, turn, self._settings)
                continue
            with self._database.write() as connection:  # a turn that breaks our own code must not block the others
                fates.take(connection, turn.id)
        return len(due) == _BATCH
