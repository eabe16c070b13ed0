"""Listens to a stream as the caller reads it, without changing what the caller gets or can do."""

from collections.abc import Callable
from functools import cache
from typing import Any

import wrapt

from memori_sql.errors import guard
from memori_sql.intercept.exchange import Exchange, await_for, wait_for


def is_stream(result: object) -> bool:
    return hasattr(result, "__next__") or hasattr(result, "__anext__")


def watch(result: Any, exchange: Exchange) -> Any:
    """For libraries that return a parsed response, or an iterator of parsed events."""
    if not is_stream(result):
        exchange.reply.take_whole(result)
        return result
    exchange.streaming = True
    stream = _proxy_for(type(result))(result)  # type: ignore[arg-type]
    stream._self_exchange = exchange
    return stream


def _heard(stream: Any, event: Any) -> Any:
    with guard("reading the answer"):
        stream._self_exchange.reply.take_event(event)
    return event


def _end(stream: Any) -> None:
    with guard("recording the turn"):
        wait_for(stream._self_exchange.record())


async def _aend(stream: Any) -> None:
    with guard("recording the turn"):
        await await_for(stream._self_exchange.record())


def _next(self: Any) -> Any:
    try:
        return _heard(self, next(self.__wrapped__))
    except BaseException:
        _end(self)
        raise


async def _anext(self: Any) -> Any:
    try:
        return _heard(self, await anext(self.__wrapped__))
    except Exception:
        await _aend(self)
        raise


def _itself(self: Any) -> Any:
    return self


def _enter(self: Any) -> Any:
    entered = self.__wrapped__.__enter__()
    return self if entered is self.__wrapped__ else entered


async def _aenter(self: Any) -> Any:
    entered = await self.__wrapped__.__aenter__()
    return self if entered is self.__wrapped__ else entered


def _ending(name: str) -> Callable[..., Any]:
    """A method that closes the stream. Whether or not it is awaited, we do not wait: the turn is stored already."""

    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        with guard("recording the turn"):
            self._self_exchange.record()
        return getattr(self.__wrapped__, name)(*args, **kwargs)

    return method


_METHODS: dict[str, Callable[..., Any]] = {
    "__iter__": _itself,
    "__next__": _next,
    "__aiter__": _itself,
    "__anext__": _anext,
    "__enter__": _enter,
    "__aenter__": _aenter,
    **{name: _ending(name) for name in ("close", "aclose", "__exit__", "__aexit__")},
}


@cache
def _proxy_for(stream_type: type) -> Any:
    """A proxy with just the protocols of the real stream: callers choose `for` or `async for` by them."""
    methods = {name: method for name, method in _METHODS.items() if hasattr(stream_type, name)}
    return type(stream_type.__name__, (wrapt.BaseObjectProxy,), methods)
