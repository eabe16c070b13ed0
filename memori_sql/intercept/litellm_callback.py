"""The litellm adapter: a callback, and the hook that gives it the moment before a call which litellm lacks.

Edits made in litellm's public pre-call hooks either never reach the provider, or come after `litellm.cache` has
been asked, which would serve one user's answer to another. Every public entry point goes through
`PublicDispatch`, however it was imported, so that is where the callback gets its turn.
"""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import litellm
import wrapt
from litellm.integrations.custom_logger import CustomLogger

from memori_sql import identity
from memori_sql.intercept import exchange, requests, streams, switch
from memori_sql.intercept.exchange import Call
from memori_sql.intercept.requests import Api, Body
from memori_sql.llm import Route
from memori_sql.text.cleaning import storable

# Each route's format, and the parameters that can come by position.
_ROUTES: Mapping[str, tuple[Api, tuple[str, ...]]] = {
    "chat_completions": (requests.CHAT, ("model", "messages")),
    "responses": (requests.RESPONSES, ("input", "model", "include", "instructions")),
    "messages": (requests.MESSAGES, ("max_tokens", "messages", "model")),
}
_REACHES_THE_MODEL = (
    "api_",
    "azure_",
    "aws_",
    "vertex_",
    "base_url",
    "organization",
    "custom_llm_provider",
    "deployment_id",
)


def describe(api: Api, body: Body) -> Call:
    names: dict[str, object] = {}
    for place in ("metadata", "litellm_metadata"):
        if isinstance(metadata := body.get(place), Mapping):
            names |= {name: metadata[name] for name in identity.FIELDS if metadata.get(name) is not None}
    return Call(api, body, names, _route(body))


def _route(body: Body) -> Route | None:
    if not isinstance(model := body.get("model"), str) or body.get("mock_response"):
        return None
    options = {name: value for name, value in body.items() if value and name.startswith(_REACHES_THE_MODEL)}
    if client := body.get("client"):
        found = {"api_key": getattr(client, "api_key", None), "api_base": str(getattr(client, "base_url", "") or "")}
        options = {name: value for name, value in found.items() if value} | options
    return Route(storable(model), options, dict(body.get("extra_headers") or body.get("headers") or {}))


class MemoriCallback(CustomLogger):
    """Adds memory to litellm's calls, and records them."""

    def dispatch(self, run: Callable[..., Any], dispatcher: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        body, send = _unpack(run, dispatcher, args, options)
        begun = switch.begin(lambda: describe(_ROUTES[dispatcher.route.value][0], body) if body else None)
        return exchange.run(begun, body, send, streams.watch) if begun else run(*args, **options)

    async def adispatch(
        self, run: Callable[..., Awaitable[Any]], dispatcher: Any, args: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        body, send = _unpack(run, dispatcher, args, options)
        begun = switch.begin(lambda: describe(_ROUTES[dispatcher.route.value][0], body) if body else None)
        return await (exchange.arun(begun, body, send, streams.watch) if begun else run(*args, **options))


def _unpack(
    run: Callable[..., Any], dispatcher: Any, args: tuple[Any, ...], options: dict[str, Any]
) -> tuple[Body, Callable[[Body], Any]]:
    """The call's arguments by name (none if it is not a conversation), and a way to make it with others."""
    match getattr(getattr(dispatcher, "route", None), "value", None), args:
        case str(route), (tuple(positional), Mapping() as keywords) if route in _ROUTES:
            names = _ROUTES[route][1][: len(positional)]
        case _:
            return {}, run

    def send(body: Body) -> Any:
        rest = {name: value for name, value in body.items() if name not in names or name in keywords}
        return run((*(body[name] for name in names), *positional[len(names) :]), rest, **options)

    return {**keywords, **dict(zip(names, positional, strict=False))}, send


callback = MemoriCallback()
_hooked = False


def register() -> None:
    global _hooked
    if not _hooked:
        from litellm.rust_bridge.dispatch import PublicDispatch

        wrapt.wrap_function_wrapper(PublicDispatch, "run", callback.dispatch)
        wrapt.wrap_function_wrapper(PublicDispatch, "arun", callback.adispatch)
        _hooked = True
    if callback not in litellm.callbacks:
        litellm.logging_callback_manager.add_litellm_callback(callback)


def unregister() -> None:
    litellm.logging_callback_manager.remove_callback_from_all_lists(callback)
