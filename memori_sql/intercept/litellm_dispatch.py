"""The hook that gives litellm's callback the moment before a call, which litellm itself lacks.

Edits made in litellm's public pre-call hooks either never reach the provider, or come after `litellm.cache` has
been asked, which would serve one user's answer to another. Every public entry point goes through
`PublicDispatch`, however it was imported, so that is where a call is taken.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import wrapt

from memori_sql.intercept import exchange, requests, streams, switch
from memori_sql.intercept.exchange import Exchange
from memori_sql.intercept.litellm_calls import describe
from memori_sql.intercept.requests import Api, Body

# Each route's format, and the parameters that can come by position.
_ROUTES: Mapping[str, tuple[Api, tuple[str, ...]]] = {
    "chat_completions": (requests.CHAT, ("model", "messages")),
    "responses": (requests.RESPONSES, ("input", "model", "include", "instructions")),
    "messages": (requests.MESSAGES, ("max_tokens", "messages", "model")),
}

Arguments = tuple[Any, ...]


def hook() -> bool:
    """False if this litellm has no dispatch point."""
    try:
        from litellm.rust_bridge.dispatch import PublicDispatch

        wrapt.wrap_function_wrapper(PublicDispatch, "run", _run)
        wrapt.wrap_function_wrapper(PublicDispatch, "arun", _arun)
    except (ImportError, AttributeError):
        return False
    return True


def _run(run: Callable[..., Any], dispatcher: Any, args: Arguments, options: dict[str, Any]) -> Any:
    if not (call := _take(run, dispatcher, args, options)):
        return run(*args, **options)
    return exchange.run(*call, streams.watch)


async def _arun(run: Callable[..., Awaitable[Any]], dispatcher: Any, args: Arguments, options: dict[str, Any]) -> Any:
    if not (call := _take(run, dispatcher, args, options)):
        return await run(*args, **options)
    return await exchange.arun(*call, streams.watch)


def _take(
    run: Callable[..., Any], dispatcher: Any, args: Arguments, options: dict[str, Any]
) -> tuple[Exchange | None, Body, Callable[[Body], Any]] | None:
    """For a conversation: its exchange, its arguments by name, and a way to make the call with others."""
    match getattr(getattr(dispatcher, "route", None), "value", None), args:
        case str(route), (tuple(positional), Mapping() as keywords) if route in _ROUTES and switch.source:
            api, names = _ROUTES[route][0], _ROUTES[route][1][: len(positional)]
        case _:
            return None
    arguments = {**keywords, **dict(zip(names, positional, strict=False))}

    def send(body: Body) -> Any:
        rest = {name: value for name, value in body.items() if name not in names or name in keywords}
        return run((*(body[name] for name in names), *positional[len(names) :]), rest, **options)

    return switch.begin(lambda: describe(api, arguments)), arguments, send
