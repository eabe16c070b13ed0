"""The adapter for the ollama client, and so for LangChain's `ChatOllama` and `OllamaLLM`."""

import asyncio
import sys
from functools import partial
from types import ModuleType
from typing import Any

import wrapt

from memori_sql.intercept import exchange, streams, switch
from memori_sql.intercept.clients import connections
from memori_sql.intercept.exchange import Call
from memori_sql.llm import messages
from memori_sql.llm.messages import Body
from memori_sql.llm.routes import ONE_CONNECTION, Route

_APIS = {"/api/chat": messages.OLLAMA, "/api/generate": messages.OLLAMA_PROMPT}
_OF_EVERY_CALL = ("host", "accept", "accept-encoding", "content-type", "user-agent")
_LOADS_THE_MODEL = ("num_ctx", "num_gpu", "num_batch", "num_thread", "main_gpu", "use_mmap")  # a change reloads it


def hook(library: ModuleType) -> None:
    wrapt.wrap_function_wrapper(library.Client, "_request", _request)
    wrapt.wrap_function_wrapper(library.AsyncClient, "_request", _arequest)


def _request(request: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not (begun := switch.begin(lambda: _describe(client, args, kwargs))):
        return request(*args, **kwargs)

    def send(body: Body) -> Any:
        return request(*args, **kwargs | {"json": body})

    return streams.lazily(begun, send) if kwargs.get("stream") else exchange.run(begun, send, streams.watch)


async def _arequest(request: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if not (begun := switch.begin(lambda: _describe(client, args, kwargs))):
        return await request(*args, **kwargs)

    def send(body: Body) -> Any:
        return request(*args, **kwargs | {"json": body})

    return streams.alazily(begun, send) if kwargs.get("stream") else await exchange.arun(begun, send, streams.watch)


def _describe(client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call | None:
    if not (api := _APIS.get(args[2])):
        return None
    body, http = kwargs["json"], client._client
    headers = {name: value for name, value in http.headers.items() if name not in _OF_EVERY_CALL}
    loading = {name: it for name, it in (body.get("options") or {}).items() if name in _LOADS_THE_MODEL}
    send = partial(_send, http, loading, body.get("keep_alive"))
    address = {"api_base": str(http.base_url).rstrip("/")}
    user = "" if connections.may_identify(http) else None
    model = f"ollama_chat/{body['model']}"
    return Call(api, body, Route(model, address, headers, messages.OLLAMA, send, user, loading.get("num_ctx")))


def _send(http: Any, loading: Body, keep_alive: object, route: Route, body: Body, timeout: float) -> Any:
    # Many versions of Ollama penalise the prompt's last words unless told not to, and those are the ones to be copied.
    options = {**loading, **body["options"], "repeat_penalty": 1}
    request = {**body, "model": route.bare_model, "stream": False, "options": options, "keep_alive": keep_alive}
    response = connections.twin(http).post("/api/chat", json=request, headers=ONE_CONNECTION, timeout=timeout)
    response = asyncio.run(response) if asyncio.iscoroutine(response) else response
    if response.is_error:
        error = sys.modules["ollama"].ResponseError(response.text, response.status_code)
        error.response = response
        raise error
    return response.json()
