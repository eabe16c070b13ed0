"""What the parts of `Memori` share."""

import asyncio
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, Concatenate, ParamSpec, TypedDict, TypeVar

from memori_sql import identity
from memori_sql.errors import InvalidInputError
from memori_sql.identity import Id, Scope
from memori_sql.runtime.instance import Runtime

P = ParamSpec("P")
S = TypeVar("S")
T = TypeVar("T")


class Who(TypedDict, total=False):
    """Each overrides the ambient `scope()` for one call."""

    namespace: Id | None
    user_id: Id | None
    agent_id: Id | None
    session_id: Id | None


def awaitable(
    method: Callable[Concatenate[S, P], T],
) -> Callable[Concatenate[S, P], Coroutine[Any, Any, T]]:
    @functools.wraps(method, assigned=())
    async def in_a_thread(self: S, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, self, *args, **kwargs)

    in_a_thread.__doc__ = f"`{method.__name__}`, run in a thread so that the event loop goes on."
    return in_a_thread


class Base(ABC):
    @abstractmethod
    def _runtime(self) -> Runtime:
        """This process's."""

    def _for(
        self, who: Mapping[str, object], *, writes: bool = False, converses: bool = False
    ) -> tuple[Runtime, Scope]:
        if unknown := who.keys() - set(identity.FIELDS):
            raise InvalidInputError(f"there is no argument {min(unknown)!r}")
        runtime = self._runtime()
        caller = (runtime.callers.of_a_conversation if converses else runtime.callers.of)(who)
        if writes:
            runtime.serve(caller.namespace)
        return runtime, caller
