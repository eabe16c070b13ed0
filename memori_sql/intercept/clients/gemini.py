"""The adapter for google-genai. Chats and automatic function calling send each request through the same place."""

import copy
import json
import math
import re
from functools import partial
from types import ModuleType
from typing import Any

import wrapt

from memori_sql.intercept import exchange, streams, switch
from memori_sql.intercept.clients import connections, misses
from memori_sql.intercept.exchange import Call, Exchange
from memori_sql.llm import messages
from memori_sql.llm.messages import Body, field
from memori_sql.llm.routes import ONE_CONNECTION, Route

_GENERATES = re.compile(r"(.+):(?:generateContent|streamGenerateContent)\b")
_NAMES = ("http_method", "path", "request_dict", "http_options")
_KEPT = ("labels", "safetySettings")
_OF_EVERY_CALL = ("content-type", "user-agent", "x-goog-api-client", "x-server-timeout", "authorization")
_MISSED_PATHS = {"batches": r":batchGenerateContent$|^batchPredictionJobs$"}
_LEAST_DEADLINE = 10  # seconds. The client sends its timeout to the server too, which refuses a shorter one.


def hook(library: ModuleType) -> None:
    client = library._api_client.BaseApiClient
    wrapt.wrap_function_wrapper(client, "request", partial(_request, partial(exchange.run, watch=_watch)))
    wrapt.wrap_function_wrapper(client, "async_request", partial(_request, partial(exchange.arun, watch=_watch)))
    wrapt.wrap_function_wrapper(client, "request_streamed", partial(_request, partial(streams.lazily, read=_body)))
    wrapt.wrap_function_wrapper(client, "async_request_streamed", partial(_request, _open_lazily))
    misses.watch("google-genai", "`interactions`", "google.genai._gaos.interactions", "create")
    misses.watch("google-genai", "`interactions`", "google.genai._gaos.google_genai", "connect")
    misses.watch("google-genai", "`interactions`", "google.genai._interactions.resources.interactions", "create")
    misses.watch("google-genai", "`live.connect`", "google.genai.live", "connect")


def _request(run: Any, request: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    given = dict(zip(_NAMES, args, strict=False)) | kwargs
    if not (begun := switch.begin(lambda: _describe(client, given))):
        return request(*args, **kwargs)
    return run(begun, lambda body: request(**given | {"request_dict": dict(body)}))


async def _open_lazily(begun: Exchange, send: Any) -> Any:
    return streams.alazily(begun, send, _body)


def _body(response: Any) -> Any:
    return json.loads(response.body or "{}")


def _watch(response: Any, begun: Exchange) -> Any:
    begun.reply.take_whole(_body(response))
    return response


def _describe(client: Any, given: Body) -> Call | None:
    if not (path := _GENERATES.match(given["path"])):
        if given["http_method"].lower() == "post":
            misses.note("google-genai", misses.way_of(given["path"], _MISSED_PATHS))
        return None
    body, usual = given["request_dict"], client._http_options
    own: Any = given.get("http_options")
    own = own.model_dump(exclude_none=True) if hasattr(own, "model_dump") else dict(own or {})
    headers = {**(usual.headers or {}), **own.get("headers", {})}
    headers = {name: value for name, value in headers.items() if name.lower() not in _OF_EVERY_CALL}
    options = {"base_url": own.get("base_url", usual.base_url), "api_key": client.api_key, "project": client.project}
    send = partial(_send, client, path[1], own, {name: body[name] for name in _KEPT if field(body, name)})
    has_own_http = usual.httpx_client or usual.client_args
    model, user = f"gemini/{path[1].rpartition('/')[2]}", None if client.api_key and not has_own_http else ""
    return Call(messages.GEMINI, body, Route(model, options, headers, messages.GEMINI, send, user))


def _send(client: Any, model: str, own: Body, kept: Body, route: Route, body: Body, timeout: float) -> Any:
    twin = copy.copy(client)  # whose finaliser closes what it has, so it gets nothing of the application's
    vars(twin).update(_async_httpx_client=None, _aiohttp_sessions={}, _authorized_session=None)
    twin._httpx_client = connections.twin(client._httpx_client)
    headers = {**own.get("headers", {}), **ONE_CONNECTION}
    headers["X-Server-Timeout"] = str(max(math.ceil(timeout), _LEAST_DEADLINE))
    options = {**own, "headers": headers, "timeout": round(1000 * timeout), "retry_options": {"attempts": 1}}
    return _body(twin.request("post", f"{model}:generateContent", {**kept, **body}, options))
