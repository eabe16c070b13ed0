"""The adapter for boto3's Bedrock `converse` and `converse_stream`. Calls to other services pass straight through."""

import re
from functools import partial
from types import ModuleType
from typing import Any

import wrapt

from memori_sql.errors import guard
from memori_sql.intercept import exchange, streams, switch
from memori_sql.intercept.clients import misses
from memori_sql.intercept.exchange import Call, Exchange
from memori_sql.llm import messages
from memori_sql.llm.messages import Body
from memori_sql.llm.routes import Route

_OPERATIONS = ("Converse", "ConverseStream")
_KEPT = ("requestMetadata", "serviceTier")
_MISSED = {
    "`invoke_model`": r"^bedrock-runtime InvokeModel",
    "batches": r"^bedrock CreateModelInvocationJob$",
    "Bedrock's agents, flows and knowledge bases": (
        r"^bedrock-agent-runtime (Invoke|StartFlow|RetrieveAndGenerate|Generate|Agentic)"
        r"|^bedrock-agentcore Invoke(AgentRuntime|Harness)$"
    ),
    "SageMaker's `invoke_endpoint`": r"^sagemaker-runtime InvokeEndpoint",
}
_HOLDS_NO_CONVERSATION = re.compile(r"embed|rerank|image|canvas|stability")  # by the model's id


def hook(library: ModuleType) -> None:
    wrapt.wrap_function_wrapper(library.BaseClient, "_make_api_call", _call)


def _call(call: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if len(args) != 2 or not (begun := switch.begin(lambda: _describe(client, *args))):
        return call(*args, **kwargs)
    return exchange.run(begun, lambda body: call(args[0], dict(body)), _watch)


def _describe(client: Any, operation: str, body: Body) -> Call | None:
    if operation not in _OPERATIONS:
        misses.note("boto3", _missed_way(client.meta.service_model.service_name, operation, body))
        return None
    misses.note_options("boto3", messages.BEDROCK, body)
    kept = {name: body[name] for name in _KEPT if name in body}
    if guardrail := body.get("guardrailConfig"):  # a role may be forbidden to call without it
        kept["guardrailConfig"] = {name: it for name, it in guardrail.items() if name != "streamProcessingMode"}
    credentials = client._get_credentials()
    # Reading a key that can expire may refresh it over the network.
    key = None if hasattr(credentials, "refresh_needed") else getattr(credentials, "access_key", None)
    options = {"endpoint": client.meta.endpoint_url, "access_key": key}
    send = partial(_send, client, kept)
    route = Route(f"bedrock/{body.get('modelId')}", options, {}, messages.BEDROCK, send, None if key else "")
    return Call(messages.BEDROCK, body, route)


def _missed_way(service: str, operation: str, body: Body) -> str | None:
    way = misses.way_of(f"{service} {operation}", _MISSED)
    if way and service == "sagemaker-runtime":  # which serves any kind of model
        sent = body.get("Body")
        return way if isinstance(sent, str | bytes) and '"messages"' in str(sent) else None
    return None if way and _HOLDS_NO_CONVERSATION.search(str(body.get("modelId"))) else way


def _send(client: Any, kept: Body, route: Route, body: Body, timeout: float) -> Any:
    return client.converse(modelId=route.bare_model, **kept, **body)


def _watch(response: dict[str, Any], begun: Exchange) -> Any:
    if "stream" not in response:
        return streams.watch(response, begun)
    begun.streaming, stream = True, response["stream"]
    parse, events = stream._parse_event, stream._event_generator

    def overheard(event: Any) -> Any:
        parsed = parse(event)
        with guard("reading the answer"):
            begun.reply.take_event(parsed)
        return parsed

    def until_the_end() -> Any:
        yield from events
        begun.commit()

    stream._parse_event, stream._event_generator = overheard, until_the_end()
    return response
