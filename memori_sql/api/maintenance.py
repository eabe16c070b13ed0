"""The methods that tend a running memory."""

from collections.abc import Sequence

from memori_sql import arguments
from memori_sql.api.base import Base, awaitable
from memori_sql.experience import judge, trainer
from memori_sql.identity import Id
from memori_sql.llm.routes import configured
from memori_sql.results import (
    Policy,
    Stats,
    Upkeep,
)
from memori_sql.runtime import stats
from memori_sql.store import queue
from memori_sql.system import clock
from memori_sql.types import Horizon


class Maintenance(Base):
    def train(
        self,
        *,
        source: object = None,
        seeds: Sequence[str] | None = None,
        pairs: int = 100,
        namespace: Id | None = None,
    ) -> list[Policy]:
        """Train the selectors that choose examples and hints, and give the new policies, live or on trial.

        With `source`, a SQLAlchemy URL or Engine, it first makes up to `pairs` synthetic pairs of the `seeds`, which
        are by default the SQL of the caller's examples. Each pair costs a model call.
        """
        runtime, caller = self._for({"namespace": namespace}, writes=True)
        seeds = arguments.seeds(source, seeds, pairs)
        if source is not None:
            from memori_sql.learn import synthesis  # brings in sqlglot

            route = runtime.routes.find(None) or configured(runtime.settings)
            synthesis.synthesise(runtime.database, caller, source, seeds, pairs, route, runtime.settings)
        runtime.catch_up()
        judge.judge(runtime.database, caller.namespace, runtime.routes, runtime.settings)
        return trainer.train(runtime.database, caller.namespace, asked=True)

    def policies(self, *, namespace: Id | None = None) -> list[Policy]:
        """The last trainings of each selector, latest first."""
        runtime, caller = self._for({"namespace": namespace})
        return trainer.history(runtime.database, caller.namespace)

    def rollback_policy(self, horizon: Horizon | None = None, *, namespace: Id | None = None) -> list[Policy]:
        """Undo the live policy of one selector, or of both. Upkeep then leaves it alone until `train` is called."""
        runtime, caller = self._for({"namespace": namespace})
        arguments.valid("horizon", horizon, Horizon | None)
        return trainer.roll_back(runtime.database, caller.namespace, horizon)

    def stats(self, *, days: int = 30, namespace: Id | None = None, user_id: Id | None = None) -> Stats:
        """Figures on the namespace's last days, from every process; with `user_id`, on that user alone."""
        runtime, caller = self._for({"namespace": namespace, "user_id": user_id})
        days = arguments.valid("days", days, arguments.Days)
        runtime.journal.catch_up()
        return stats.gather(runtime.database, caller.namespace, None if user_id is None else caller.user_id, days)

    def retry(self, *, namespace: Id | None = None, user_id: Id | None = None) -> int:
        """Put the namespace's parked turns, or one user's, back in the queue. Gives how many there were.

        What has changed since a turn stays as it is now.
        """
        runtime, caller = self._for({"namespace": namespace, "user_id": user_id}, writes=True)
        with runtime.database.write() as connection:
            count = queue.unpark(connection, caller.namespace, None if user_id is None else caller.user_id, clock.now())
        runtime.worker.wake()
        return count

    def upkeep(self) -> Upkeep:
        """Promote, expire, merge, condense, purge and train now, in each namespace that this instance wrote to."""
        runtime, _ = self._for({}, writes=True)
        runtime.catch_up()
        if runtime.indexer:
            runtime.indexer.loop.flush(runtime.settings.embedding.timeout_seconds)
        return Upkeep(**runtime.schedule.run_now())

    atrain = awaitable(train)
    apolicies = awaitable(policies)
    arollback_policy = awaitable(rollback_policy)
    astats = awaitable(stats)
    aretry = awaitable(retry)
    aupkeep = awaitable(upkeep)
