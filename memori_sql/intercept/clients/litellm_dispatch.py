"""The hook that gives litellm's callback the moment before a call, which litellm itself lacks.

Edits made in litellm's public pre-call hooks either never reach the provider, or come after `litellm.cache` has
been asked, which would serve one user's answer to another. Every public entry point goes through
`PublicDispatch`, however it was imported, so that is where a call is taken.
"""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

import litellm
import wrapt

from memori_sql import identity
from memori_sql.intercept import exchange, streams, switch
from memori_sql.intercept.clients import misses
from memori_sql.intercept.clients.litellm_calls import describe
from memori_sql.intercept.exchange import Call, Exchange
from memori_sql.llm import messages
from memori_sql.llm.messages import Api, Body

# Each route's format, and the parameters that can come by position.
_ROUTES: Mapping[str, tuple[Api, tuple[str, ...]]] = {
    "chat_completions": (messages.CHAT, ("model", "messages")),
    "responses": (messages.RESPONSES, ("input", "model", "include", "instructions")),
    "messages": (messages.ANTHROPIC, ("max_tokens", "messages", "model")),
}

_PAST_THE_CACHE = {"no-cache": True, "no-store": True}

Arguments = tuple[Any, ...]
Send = Callable[..., Any]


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
    if begun := call[0]:
        return exchange.run(begun, call[1], partial(_watch, _open, call[1]))
    with identity.paused():  # or the client that litellm calls would take it
        return run(*args, **options)


async def _arun(run: Callable[..., Awaitable[Any]], dispatcher: Any, args: Arguments, options: dict[str, Any]) -> Any:
    if not (call := _take(run, dispatcher, args, options)):
        return await run(*args, **options)
    if begun := call[0]:
        return await exchange.arun(begun, call[1], partial(_watch, _aopen, call[1]))
    with identity.paused():
        return await run(*args, **options)


def _take(
    run: Callable[..., Any], dispatcher: Any, args: Arguments, options: dict[str, Any]
) -> tuple[Exchange | None, Send] | None:
    """For a conversation: its exchange, and a way to make the call with other arguments, given by name."""
    match getattr(getattr(dispatcher, "route", None), "value", None), args:
        case str(route), (tuple(positional), Mapping() as keywords) if route in _ROUTES and switch.source:
            api, names = _ROUTES[route][0], _ROUTES[route][1][: len(positional)]
        case _:
            return None
    arguments = {**keywords, **dict(zip(names, positional, strict=False))}

    def send(body: Body, **more: Any) -> Any:
        rest = {name: value for name, value in body.items() if name not in names or name in keywords}
        rest |= more
        if body is not arguments and "semantic" in str(getattr(litellm.cache, "type", "")).lower():
            rest["cache"] = dict(_PAST_THE_CACHE)  # to it, two users' blocks may be near enough
        return run((*(body[name] for name in names), *positional[len(names) :]), rest, **options)

    def described() -> Call | None:
        misses.note_options("litellm", api, arguments)
        return describe(api, arguments)

    return switch.begin(described), send


def _watch(opener: Callable[..., Any], send: Send, result: Any, begun: Exchange) -> Any:
    """Some streams, such as Gemini's, send their request only when they are first read. A refusal shows only then."""
    if getattr(result, "make_call", None) and result.completion_stream is None:
        result.make_call = partial(opener, result.make_call, send, begun)
    return streams.watch(result, begun)


def _open(make_call: Any, send: Send, begun: Exchange, **options: Any) -> Any:
    with identity.paused():
        while True:
            try:
                return make_call(**options)
            except Exception as error:
                again = (body := begun.recover(error)) and send(body, cache=dict(_PAST_THE_CACHE))
                if not (make_call := getattr(again, "make_call", None)):
                    raise


async def _aopen(make_call: Any, send: Send, begun: Exchange, **options: Any) -> Any:
    with identity.paused():
        while True:
            try:
                return await make_call(**options)
            except Exception as error:
                again = (body := begun.recover(error)) and await send(body, cache=dict(_PAST_THE_CACHE))
                if not (make_call := getattr(again, "make_call", None)):
                    raise
