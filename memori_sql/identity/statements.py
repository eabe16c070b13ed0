"""What `scope()` and `paused()` return."""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

from memori_sql.identity import ambient, frames, handover
from memori_sql.identity.ambient import Ambient

F = TypeVar("F", bound=Callable[..., Any])


class Scoped:
    """A context manager, and a decorator that covers the whole run of a function, coroutine or generator."""

    def __init__(self, says: Callable[[], Ambient]) -> None:
        self._says = says
        self._open: AbstractContextManager[None] | None = None

    def __enter__(self) -> None:
        if self._open:  # two tasks that shared it could each end the other's
            raise RuntimeError("this scope is already open: call scope() or paused() again")
        generator, says = frames.holder(sys._getframe(1)), self._says()
        handover.follow(into_tasks=generator is not None or "user_id" in says.names)
        self._open = ambient.held_by(generator, says) if generator else ambient.held_by_the_context(says)
        self._open.__enter__()

    def __exit__(self, *_error: object) -> None:
        ending, self._open = self._open, None
        if ending:
            ending.__exit__(None, None, None)

    def __call__(self, function: F) -> F:
        def plain(*args: Any, **kwargs: Any) -> Any:
            with Scoped(self._says):
                return function(*args, **kwargs)

        async def coroutine(*args: Any, **kwargs: Any) -> Any:
            with Scoped(self._says):
                return await function(*args, **kwargs)

        def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            with Scoped(self._says):
                return (yield from function(*args, **kwargs))

        async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            with Scoped(self._says):
                inner = function(*args, **kwargs)
                step = inner.asend(None)
                while True:
                    try:
                        item = await step
                    except StopAsyncIteration:
                        return
                    try:
                        step = inner.asend((yield item))
                    except GeneratorExit:
                        await inner.aclose()
                        raise
                    except BaseException as error:  # noqa: BLE001 - passed on, as `yield from` would
                        step = inner.athrow(error)

        wrapper: Callable[..., Any] = plain
        if inspect.iscoroutinefunction(function):
            wrapper = coroutine
        elif inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.isasyncgenfunction(function):
            wrapper = async_generator
        return cast(F, functools.wraps(function)(wrapper))
