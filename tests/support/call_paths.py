"""Every way to call a model that is supported. Each takes a provider's URL, the messages, and whether to stream."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import anthropic
import boto3
import litellm
import litellm.main
import ollama
import openai
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from tests.support.gemini import gemini_client

KEPT = deque(maxlen=2)  # google-genai closes a client that nothing refers to, even while it streams


class Query(BaseModel):
    sql: str


@dataclass(frozen=True)
class Path:
    name: str  # as in the table in docs/integrations.md
    call: Any
    acall: Any = None
    streams: bool = True
    failures: int = 0  # requests that the provider is to fail first
    cached: bool = False


def _route(url, model="openai/scripted", suffix="/v1"):
    return {"model": model, "api_base": url + suffix, "api_key": "test-key"}


def _completion(name, **route):
    return Path(
        name,
        lambda url, messages, stream: litellm.completion(messages=messages, stream=stream, **_route(url, **route)),
        lambda url, messages, stream: litellm.acompletion(messages=messages, stream=stream, **_route(url, **route)),
    )


def _both(name, sync, awaited, arguments, **options):
    """For a pair of functions, each found from the URL, that take the same arguments."""

    def calling(find):
        return lambda url, messages, stream: find(url)(**arguments(url, messages), **{"stream": True} if stream else {})

    return Path(name, sync and calling(sync), calling(awaited), **options)


def _router(url):
    models = [{"model_name": name, "litellm_params": _route(url) | {"max_retries": 0}} for name in ("main", "spare")]
    return litellm.Router(
        model_list=models, num_retries=1, retry_after=0, fallbacks=[{"main": ["spare"]}], disable_cooldowns=True
    )


def _chat(_url, messages):
    return {"model": "scripted", "messages": messages}


def _input(_url, messages):
    return {"model": "scripted", "input": messages[1:], "instructions": messages[0]["content"]}


def _messages(_url, messages):
    return {"model": "scripted", "max_tokens": 50, "system": messages[0]["content"], "messages": messages[1:]}


def _openai(name, method, arguments, **options):
    def find(client):
        return lambda url: method(client(base_url=f"{url}/v1", api_key="test-key"))

    return _both(name, find(openai.OpenAI), find(openai.AsyncOpenAI), arguments, **options)


def _azure(client):
    return lambda url: client(azure_endpoint=url, api_key="test-key", api_version="2024-10-21").chat.completions.create


def _anthropic(name, method, **options):
    def find(client):
        return lambda url: method(client(base_url=url, api_key="test-key"))

    return _both(name, find(anthropic.Anthropic), find(anthropic.AsyncAnthropic), _messages, **options)


def _langchain(url):
    return ChatOpenAI(model="scripted", base_url=f"{url}/v1", api_key="test-key")


def bedrock_client(url):
    keys = {"aws_access_key_id": "test-key", "aws_secret_access_key": "test-secret"}
    return boto3.client("bedrock-runtime", "eu-west-1", endpoint_url=url, **keys)


def _gemini(find):
    def call(url, messages, stream):
        KEPT.append(client := gemini_client(url))
        generate = getattr(find(client).models, "generate_content_stream" if stream else "generate_content")
        config = {"system_instruction": messages[0]["content"]}
        return generate(model="scripted", contents=messages[1]["content"], config=config)

    return call


def _bedrock(url, messages, stream):
    client, said = bedrock_client(url), [{"role": "user", "content": [{"text": messages[1]["content"]}]}]
    arguments = {"modelId": "scripted", "system": [{"text": messages[0]["content"]}], "messages": said}
    return client.converse_stream(**arguments)["stream"] if stream else client.converse(**arguments)["output"]


def _ollama(method, arguments):
    return _both(
        f"ollama `{method}`",
        lambda url: getattr(ollama.Client(url), method),
        lambda url: getattr(ollama.AsyncClient(url), method),
        arguments,
    )


def _with_fallbacks(url, messages):
    return {"messages": messages, "fallbacks": ["openai/spare"], "max_retries": 0, **_route(url)}


PATHS = [
    _completion("litellm `completion`, OpenAI provider"),
    _completion("litellm `completion`, Anthropic provider", model="anthropic/claude-scripted", suffix=""),
    _completion("litellm `completion`, Gemini provider", model="gemini/gemini-2.5-flash", suffix="/v1beta"),
    _completion("litellm `completion`, Ollama provider", model="ollama_chat/scripted", suffix=""),
    _both(
        "litellm `completion` with `fallbacks=`",
        lambda _: litellm.completion,
        lambda _: litellm.acompletion,
        _with_fallbacks,
        streams=False,
        failures=1,
    ),
    _both(
        "litellm `responses`",
        lambda _: litellm.responses,
        lambda _: litellm.aresponses,
        lambda url, messages: _input(url, messages) | _route(url, "openai/gpt-4o"),
    ),
    _both(
        "litellm `anthropic.messages.acreate`",
        None,  # litellm has no sync form for this provider
        lambda _: litellm.anthropic.messages.acreate,
        lambda url, messages: _messages(url, messages) | _route(url, "anthropic/claude-scripted", ""),
    ),
    _both(
        "litellm `Router`, with retries and fallbacks",
        lambda url: _router(url).completion,
        lambda url: _router(url).acompletion,
        lambda _, messages: {"model": "main", "messages": messages},
        failures=2,
    ),
    Path(
        "litellm `batch_completion`",
        lambda url, messages, _: litellm.batch_completion(messages=[messages], **_route(url))[0],
        streams=False,
    ),
    _both(
        "litellm `completion` with `litellm.cache` on",
        lambda _: litellm.completion,
        lambda _: litellm.acompletion,
        lambda url, messages: {"messages": messages, **_route(url)},
        cached=True,
    ),
    _both(
        "litellm `completion`, reduced path",  # these skip the dispatch hook, as all of an older litellm's calls do
        lambda _: litellm.main.completion,
        lambda _: litellm.main.acompletion,
        lambda url, messages: {"messages": messages, **_route(url)},
    ),
    _openai("openai `chat.completions.create`, with retries", lambda it: it.chat.completions.create, _chat, failures=1),
    _openai(
        "openai `chat.completions.parse`",
        lambda it: it.chat.completions.parse,
        lambda url, messages: _chat(url, messages) | {"response_format": Query},
        streams=False,
    ),
    _openai("openai `chat.completions.stream`", lambda it: it.chat.completions.stream, _chat, streams=False),
    _openai("openai `with_raw_response`", lambda it: it.chat.completions.with_raw_response.create, _chat),
    _openai("openai `with_streaming_response`", lambda it: it.chat.completions.with_streaming_response.create, _chat),
    _openai("openai `responses.create`", lambda it: it.responses.create, _input),
    _both("openai `AzureOpenAI`", _azure(openai.AzureOpenAI), _azure(openai.AsyncAzureOpenAI), _chat),
    _anthropic("anthropic `messages.create`", lambda it: it.messages.create),
    _anthropic("anthropic `messages.stream`", lambda it: it.messages.stream, streams=False),
    _ollama("chat", _chat),
    _ollama("generate", lambda _, said: {"model": "m", "system": said[0]["content"], "prompt": said[1]["content"]}),
    Path("google-genai `generate_content`", _gemini(lambda it: it), _gemini(lambda it: it.aio)),
    Path("boto3 Bedrock `converse`", _bedrock),
    Path(
        "LangChain `ChatOpenAI`",
        lambda url, messages, stream: getattr(_langchain(url), "stream" if stream else "invoke")(messages),
        lambda url, messages, stream: getattr(_langchain(url), "astream" if stream else "ainvoke")(messages),
    ),
]
