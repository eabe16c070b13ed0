"""The adapter for the openai and anthropic SDKs, and for whatever is built on them, such as LangChain.

Both send every call through `request` on a base client, so wrapping that covers `create`, `parse`, streams, raw
responses, Azure, and clients made before `enable()`. Their retries happen inside it.
"""

import json
import os
import re
import sys
import weakref
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import aclosing
from functools import partial
from types import FrameType, ModuleType
from typing import Any

import wrapt

from memori_sql.errors import guard
from memori_sql.intercept import exchange, requests, switch
from memori_sql.intercept.exchange import Call, Exchange
from memori_sql.intercept.parts import field
from memori_sql.intercept.requests import Body
from memori_sql.llm.routes import Route
from memori_sql.text.cleaning import storable

_APIS = {"/chat/completions": requests.CHAT, "/responses": requests.RESPONSES, "/v1/messages": requests.MESSAGES}
_PUBLIC_ADDRESSES = {"openai": "https://api.openai.com/v1", "anthropic": "https://api.anthropic.com"}
_FRAMES_SEARCHED = 16


class Adapter:
    def __init__(self, library: ModuleType) -> None:
        self._name = library.__name__
        base = f"{self._name}._base_client"
        wrapt.wrap_function_wrapper(base, "SyncAPIClient.request", partial(self._request, exchange.run))
        wrapt.wrap_function_wrapper(base, "AsyncAPIClient.request", partial(self._request, exchange.arun))
        self.mode = "full"

    def register(self) -> None:
        """The wrappers consult the switch by themselves."""

    def unregister(self) -> None:
        """The wrappers consult the switch by themselves."""

    def _request(self, run: Callable[..., Any], request: Any, client: Any, args: tuple[Any, ...], kwargs: Any) -> Any:
        options = args[1] if len(args) > 1 else kwargs.get("options")
        begun = switch.begin(lambda: self._describe(client, options))
        if begun is None:
            return request(*args, **kwargs)

        def send(body: Body) -> Any:
            changed = options if body is options.json_data else options.model_copy(update={"json_data": body})
            if len(args) > 1:
                return request(args[0], changed, *args[2:], **kwargs)
            return request(*args, **kwargs | {"options": changed})

        return run(begun, options.json_data, send, _watch)

    def _describe(self, client: Any, options: Any) -> Call | None:
        api = _APIS.get(options.url.partition("?")[0])
        body = options.json_data
        if api is None or options.method.lower() != "post" or not isinstance(body, Mapping) or _called_by_litellm():
            return None
        sent = {**body, **(options.extra_json or {})}
        user = requests.user_of(sent) or field(sent.get("metadata"), "user_id")
        return Call(api, body, {}, user, self._route(client, body.get("model")))

    def _route(self, client: Any, model: object) -> Route | None:
        """The same model through litellm, for clients whose credentials can be handed over."""
        address, key = str(client.base_url).rstrip("/"), getattr(client, "api_key", None)
        headers = {name: value for name, value in client._custom_headers.items() if isinstance(value, str)}
        if not isinstance(model, str):
            return None
        if hasattr(client, "_azure_ad_token"):
            deployment = re.search(r"/deployments/([^/]+)", address)
            options = {
                "api_base": address.partition("/openai")[0],
                "api_version": client._api_version,
                "azure_ad_token": client._azure_ad_token,
                "azure_ad_token_provider": client._azure_ad_token_provider,
            }
            options["api_key"] = None if client._azure_ad_token or client._azure_ad_token_provider else key
            name = f"azure/{deployment[1] if deployment else model}"
        elif key and isinstance(key, str):
            is_usual = address == _PUBLIC_ADDRESSES[self._name] and key == os.environ.get(
                f"{self._name.upper()}_API_KEY"
            )
            options = {} if is_usual else {"api_base": address, "api_key": key}
            name = f"{self._name}/{model}"
        else:
            return None
        return Route(storable(name), {option: value for option, value in options.items() if value}, headers)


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
