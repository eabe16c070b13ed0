"""`Memori` itself: opening, enabling and closing. Its other methods are in the files beside this one."""

import os
import warnings
from collections.abc import Mapping
from typing import Any, Literal, Self, TypeVar

from memori_sql import arguments
from memori_sql.api.base import awaitable
from memori_sql.api.maintenance import Maintenance
from memori_sql.api.memories import Memories
from memori_sql.api.team import Team
from memori_sql.api.turns import Turns
from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.identity import Id, Scope
from memori_sql.intercept import clients, switch
from memori_sql.provider import ProviderConfig
from memori_sql.results import (
    Health,
)
from memori_sql.runtime import health
from memori_sql.runtime.instance import Runtime
from memori_sql.settings import Settings, load
from memori_sql.store.database import Database

T = TypeVar("T")


class _Default:
    """Marks an argument that was left out, so that the environment gets its turn."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __repr__(self) -> str:
        return repr(self._value)


def _default(value: T) -> T:
    return _Default(value)  # type: ignore[return-value]


class Memori(Memories, Turns, Team, Maintenance):
    """A memory in one database. One instance serves all users, threads and tasks.

    Making one opens the database and creates or upgrades its tables. An argument that is left out comes from its
    `MEMORI_*` variable, else from the default shown. Methods raise a `MemoriError` that names the cause.
    """

    def __init__(
        self,
        database_connect: str | None = None,
        *,
        namespace: Id = _default("default"),
        user_id: Id | None = _default("default"),
        conscious_ingest: bool = _default(True),
        auto_ingest: bool = _default(True),
        token_budget: int = _default(3000),
        extractor: Literal["llm", "rules", "off"] = _default("llm"),
        model: str | None = None,
        openai_api_key: str | None = None,
        provider_config: ProviderConfig | None = None,
        embedding_model: str | None = None,
        settings: Settings | Mapping[str, Any] | None = None,
    ) -> None:
        if provider_config is not None and not isinstance(provider_config, ProviderConfig):
            raise InvalidInputError(
                "provider_config must come from ProviderConfig.from_openai, from_azure or from_custom"
            )
        if database_connect is not None:
            arguments.string("database_connect", database_connect)
        optional = {
            "database.connection_string": database_connect,
            "model": model,
            "embedding_model": embedding_model,
            "agents.openai_api_key": openai_api_key,
        }
        given = {
            "memory.namespace": namespace,
            "user_id": user_id,
            "conscious_ingest": conscious_ingest,
            "auto_ingest": auto_ingest,
            "token_budget": token_budget,
            "extractor": extractor,
            **{path: value for path, value in optional.items() if value is not None},
        }
        self._settings = load(
            settings, {path: value for path, value in given.items() if not isinstance(value, _Default)}
        )
        self._provider = provider_config
        self._database = Database.open(self._settings.database)
        try:
            self._parts: Runtime | None = Runtime(self._settings, provider_config, self._database)
        except MemoriError:
            self._database.close()
            raise

    def __repr__(self) -> str:
        return f"<Memori {self._database.name}>"

    def __enter__(self) -> Self:
        """Leaving the block closes the instance. Entering does not enable it: write `with enable() as memori`."""
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def enable(self) -> Self:
        """Intercept this process's LLM calls, in place of any instance that does so now."""
        global _enabled
        runtime = self._runtime()
        if _enabled is not None and _enabled is not self:
            warnings.warn(
                "memori_sql was already enabled; this instance replaces the earlier one", RuntimeWarning, stacklevel=2
            )
        with switch.lock:
            if _enabled is not None and _enabled is not self:
                _enabled.disable()
            _enabled = self
            clients.turn_on(self._runtime)
            runtime.start()
        return self

    def disable(self) -> None:
        """Stop intercepting. Turns already recorded are still learned from, and the other methods still work."""
        global _enabled
        with switch.lock:
            if _enabled is self:
                self._runtime().stop()
                clients.turn_off()
                _enabled = None

    def close(self) -> None:
        """Disable, give work under way a moment to end, and release the database. What is pending stays stored."""
        if self._parts is not None:
            self.disable()
            runtime, self._parts = self._runtime(), None
            runtime.close()

    def flush(self, timeout: float = 30) -> bool:
        """Wait until every turn so far is learned from and checked, and all is embedded. False if time ran out."""
        return self._runtime().flush(arguments.valid("timeout", timeout, arguments.Seconds))

    def health(self) -> Health:
        """The state of the database, the queue and upkeep. A fault is reported in the result, and not raised."""
        modes = clients.coverage() if _enabled is self else {}
        return health.examine(self._runtime(), modes)

    aclose = awaitable(close)
    aflush = awaitable(flush)
    ahealth = awaitable(health)

    def _runtime(self) -> Runtime:
        if (runtime := self._parts) is None:
            raise MemoriError("this Memori is closed")
        if runtime.pid == os.getpid():
            return runtime
        with switch.lock:
            if self._parts is runtime:
                self._parts = Runtime(self._settings, self._provider, self._database)
                if _enabled is self:
                    self._parts.start()
        return self._runtime()


_enabled: Memori | None = None


def enable(database_connect: str | None = None, **options: Any) -> Memori:
    """Give this process's LLM calls a memory. It takes the arguments of `Memori`, and returns the instance."""
    return Memori(database_connect, **options).enable()


def caller_of(memori: Memori, who: Mapping[str, object], *, converses: bool = False) -> Scope:
    """For the fronts, which need to know whose call it is."""
    return memori._for(who, converses=converses)[1]


def runtime_of(memori: Memori) -> Runtime:
    """For the fronts that serve whoever runs the database."""
    return memori._runtime()


def disable() -> None:
    """Stop intercepting, whichever instance does."""
    if memori := _enabled:
        memori.disable()
