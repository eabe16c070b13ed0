"""The adapter for the openai and anthropic SDKs, and for whatever is built on them, such as LangChain.

Both send every call through `request` on a base client, so wrapping that covers `create`, `parse`, streams, raw
responses, Azure, and clients made before `enable()`. Their retries happen inside it.
"""

import asyncio
import copy
import json
import os
import sys
import weakref
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing
from functools import partial
from types import FrameType, ModuleType
from typing import Any

import wrapt

from memori_sql.errors import guard
from memori_sql.intercept import exchange, switch
from memori_sql.intercept.clients import connections, misses
from memori_sql.intercept.conversation import user_of
from memori_sql.intercept.exchange import Call, Exchange
from memori_sql.llm import messages
from memori_sql.llm.messages import Api, Body, field
from memori_sql.llm.routes import ONE_CONNECTION, Route, gateway_settings
from memori_sql.text.strings import storable

_APIS = {"/chat/completions": messages.CHAT, "/responses": messages.RESPONSES, "/v1/messages": messages.ANTHROPIC}
_PUBLIC_ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_KEPT = ("store", "service_tier", "inference_geo")
_FRAMES_SEARCHED = 16
_MISSED_PATHS = {
    "text completions": r"(?<!/chat)/completions$|/v1/complete$",
    "batches": r"/batches$",
    "the Assistants API": r"^/threads/(.+/)?runs$",
    "hosted agents": r"^/(v1|agents|chatkit)/sessions(/[^/]+/events)?$|/invocations$|^/v1/deployments/[^/]+/run$",
    "realtime sessions": r"^/(realtime|live)/(calls|client_secrets|sessions)(/[^/]+/accept)?$",
    "a custom path": r"(/chat/completions|/responses|/v1/messages)$",
}
_OPENAI_SOCKETS = {
    "realtime.realtime": "realtime sessions",
    "beta.realtime.realtime": "realtime sessions",
    "live.live": "realtime sessions",
    "live.forks": "realtime sessions",
    "live.sideband": "realtime sessions",
    "responses.responses": "`responses.connect`",
    "beta.responses.responses": "`responses.connect`",
}


def hook(library: ModuleType) -> None:
    name = library.__name__
    for method, run in (("SyncAPIClient.request", exchange.run), ("AsyncAPIClient.request", exchange.arun)):
        wrapt.wrap_function_wrapper(f"{name}._base_client", method, partial(_request, name, run))
    for module, way in _OPENAI_SOCKETS.items() if name == "openai" else ():
        misses.watch(name, way, f"openai.resources.{module}", "connect")


def _request(library: str, run: Callable[..., Any], request: Any, client: Any, args: Any, kwargs: Any) -> Any:
    options = args[1] if len(args) > 1 else kwargs.get("options")
    if not (begun := switch.begin(lambda: _describe(library, client, options))):
        return request(*args, **kwargs)

    def send(body: Body) -> Any:
        changed = options if body is options.json_data else options.model_copy(update={"json_data": body})
        if len(args) > 1:
            return request(args[0], changed, *args[2:], **kwargs)
        return request(*args, **kwargs | {"options": changed})

    return run(begun, send, _watch)


def _describe(library: str, client: Any, options: Any) -> Call | None:
    if options.method.lower() != "post":
        return None
    path, body = "/" + options.url.partition("?")[0].lstrip("/"), options.json_data
    if (api := _APIS.get(path)) is None or not isinstance(body, Mapping):
        misses.note(library, _missed_way(path, body))
        return None
    if _called_by_litellm():
        return None
    if api.messages in (options.extra_json or {}):
        misses.note(library, f"`{api.messages}` in `extra_body`")
        return None
    sent = {**body, **(options.extra_json or {})}
    misses.note_options(library, api, sent)
    user = user_of(sent) or field(sent.get("metadata"), "user_id")
    return Call(api, body, route_through(library, api, client, options), user=user)


def _missed_way(path: str, body: object) -> str | None:
    """None for what is no conversation, such as embeddings. Messages give away a path that is not known here."""
    if (endpoint := field(body, "endpoint")) and not misses.way_of(str(endpoint), _MISSED_PATHS):
        return None  # a batch of something else
    has_messages = field(body, "messages") and "token" not in path
    return misses.way_of(path, _MISSED_PATHS) or ("a custom path" if has_messages else None)


def route_through(library: str, api: Api, client: Any, options: Any) -> Route | None:
    """Its options only tell it from other routes. The call itself goes through a copy of the client."""
    if not isinstance(model := options.json_data.get("model"), str):
        return None
    address, key = str(client.base_url).rstrip("/"), getattr(client, "api_key", None)
    given = {**client._custom_headers, **(options.headers or {})}
    headers = {name: value for name, value in given.items() if isinstance(value, str)}
    extra = gateway_settings(options.extra_json)
    settings = {name: getattr(client, name, None) for name in ("organization", "project", "_custom_query")}
    settings |= {"query": options.params, "extra_body": extra}
    is_azure = hasattr(client, "_azure_ad_token")
    hidden = ("_api_key_provider", "_azure_ad_token", "_azure_ad_token_provider", "auth_token")
    # An HTTP client of the application's own may say who is calling, by a header, a hook or a certificate.
    has_own_http = not type(client._client).__name__.endswith("ClientWrapper")
    is_opaque = not key or has_own_http or any(getattr(client, it, None) for it in hidden)
    if is_opaque or (address, key) != (_PUBLIC_ADDRESSES[library], os.environ.get(f"{library.upper()}_API_KEY")):
        settings |= {"api_base": address, "api_key": None if any(getattr(client, it, None) for it in hidden) else key}
    kept = {name: options.json_data[name] for name in _KEPT if name in options.json_data}
    send = partial(_send, client, options.model_copy(update={"json_data": kept, "extra_json": extra}))
    name = storable(f"{'azure' if is_azure else library}/{model}")
    return Route(
        name, {it: value for it, value in settings.items() if value}, headers, api, send, "" if is_opaque else None
    )


def _send(client: Any, like: Any, route: Route, body: Body, timeout: float) -> Any:
    twin = copy.copy(client)
    twin._client = connections.twin(client._client)
    options = type(like).construct(
        method="post",
        url=like.url,
        params=like.params,
        headers=route.lasting_headers | ONE_CONNECTION,
        json_data={**like.json_data, **body, "model": route.bare_model},
        extra_json=like.extra_json,
        timeout=timeout,
        max_retries=0,
        **({"security": like.security} if hasattr(like, "security") else {}),
    )
    answer = twin.request(object, options)
    return asyncio.run(answer) if asyncio.iscoroutine(answer) else answer


def _called_by_litellm() -> bool:
    """Its own adapter has the call then, and knows the caller and the cache, which cannot be seen from here."""
    frame: FrameType | None = sys._getframe()
    for _ in range(_FRAMES_SEARCHED):
        if frame is None or frame.f_globals.get("__name__", "").startswith("litellm."):
            return frame is not None
        frame = frame.f_back
    return False


def _watch(result: Any, begun: Exchange) -> Any:
    """The caller gets the SDK's own object. A stream is overheard where its bytes leave the HTTP response."""
    response = getattr(result, "http_response", None) or getattr(result, "response", None)
    if not hasattr(response, "iter_bytes"):
        begun.reply.take_whole(result)
    elif response is not None and hasattr(response, "_content"):
        tap = _Tap(response, begun)
        tap.hear(response.content)
        tap.conclude()
    else:
        begun.streaming = True
        _Tap(response, begun).attach()
    return result


class _Tap:
    def __init__(self, response: Any, begun: Exchange) -> None:
        # A strong reference would be a cycle, and keep an abandoned stream's connection open until a collection.
        self._response = weakref.ref(response)
        self._type = type(response)
        self._exchange = begun
        self._is_json = "json" in response.headers.get("content-type", "")
        self._body = bytearray()
        self._reading = False

    def attach(self) -> None:
        for name in ("iter_bytes", "aiter_bytes", "close", "aclose"):
            setattr(self._response(), name, getattr(self, name))

    def hear(self, chunk: bytes) -> None:
        with guard("reading the answer"):
            if self._is_json:
                self._body += chunk
            else:
                self._exchange.reply.take_bytes(chunk)

    def conclude(self) -> None:
        body, self._body = self._body, bytearray()
        if body.rstrip().endswith(b"}"):
            with guard("reading the answer"):
                self._exchange.reply.take_whole(json.loads(body))

    def iter_bytes(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
        return self._relay(self._type.iter_bytes(self._response(), *args, **kwargs))

    def aiter_bytes(self, *args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
        return self._arelay(self._type.aiter_bytes(self._response(), *args, **kwargs))

    def close(self) -> None:
        self._type.close(self._response())
        if not self._reading:  # httpx closes a response just before it yields the last of it
            self.conclude()
            self._exchange.commit()

    async def aclose(self) -> None:
        await self._type.aclose(self._response())
        if not self._reading:
            self.conclude()
            await self._exchange.acommit()

    def _relay(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        while True:
            self._reading = True
            try:
                chunk = next(chunks, None)
            finally:
                self._reading = False
            if chunk is None:
                break
            self.hear(chunk)
            yield chunk
        self.conclude()
        self._exchange.commit()

    async def _arelay(self, chunks: Any) -> AsyncIterator[bytes]:
        async with aclosing(chunks):
            while True:
                self._reading = True
                try:
                    chunk = await anext(chunks, None)
                finally:
                    self._reading = False
                if chunk is None:
                    break
                self.hear(chunk)
                yield chunk
        self.conclude()
        await self._exchange.acommit()
