"""The calls to models: for structured output, with the reading of its answer, for text and for embeddings."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from memori_sql.errors import MemoriError
from memori_sql.identity import paused
from memori_sql.llm.routes import OPENAI_MODEL, Route
from memori_sql.text.cleaning import without_reasoning
from memori_sql.text.secrets import redact
from memori_sql.threads import Pool, importing

M = TypeVar("M", bound=BaseModel)
Messages = list[dict[str, str]]

_LONGEST_ANSWER = 4_000  # tokens
_QUIET = object()  # true, yet not to be mistaken for the host's own choice
_quiet_calls: set[object] = set()


class ModelError(MemoriError):
    """The model gave no usable answer."""


class ModelAwayError(ModelError):
    """The model is down, retired, unpaid or refuses the key, which says nothing against the request."""


class RequestError(ModelError):
    """The provider refused the request or ran out of time, which may be the fault of either."""


class _Anything(BaseModel):
    pass


def is_away(error: ModelError, route: Route, timeout: float) -> bool:
    """Whether no request would have been answered. Where the error does not tell, a trivial request does."""
    if isinstance(error, RequestError):
        messages = [{"role": "system", "content": "Answer with {}"}, {"role": "user", "content": "Are you there?"}]
        try:
            ask(route, messages, _Anything, timeout=timeout, constrained=False)
        except ModelError as again:
            return isinstance(again, ModelAwayError | RequestError)
    return isinstance(error, ModelAwayError)


def ask(
    route: Route,
    messages: Messages,
    schema: type[M],
    *,
    timeout: float,
    constrained: bool,
    spent: Callable[[int], object] = int,
) -> M:
    """Without `constrained`, only the prompt asks for the format. `spent` is told the tokens, if the provider says."""
    provider = "openai" if OPENAI_MODEL.match(route.model) else route.model.partition("/")[0]
    sdk = {"openai": "openai", "azure": "openai", "anthropic": "anthropic"}.get(provider, "")
    form = schema if constrained else None
    with paused():
        # Importing litellm behind the host's back takes seconds, and breaks if the host starts to import it too.
        if sdk in sys.modules and "litellm" not in sys.modules:
            library = sys.modules[sdk]
            with _failures(route, library.OpenAIError if sdk == "openai" else library.AnthropicError):
                answer, tokens = _through_sdk(library, provider, route, messages, form, timeout)
        else:
            with importing:
                import litellm
                import openai
            with _failures(route, openai.OpenAIError), _without_banner(litellm):
                answer, tokens = _through_litellm(litellm, route, messages, form, timeout)
    spent(tokens if type(tokens) is int and 0 <= tokens < 10**8 else 0)
    return parse(answer or "", schema)


def chat(route: Route, messages: Messages, timeout: float) -> str:
    """An ordinary call, intercepted as an application's would be. It gives a whole answer in time, or raises."""
    with importing:
        import litellm
        import openai
    options = {**sampling(route.model), "timeout": timeout, **route.options}

    def call() -> Any:
        with _failures(route, openai.OpenAIError), _without_banner(litellm):
            return litellm.completion(model=route.model, messages=messages, **options)

    # In a thread, since a client's own timeout starts again with each retry and each byte.
    pool, context = Pool("assistant", 1), copy_context()
    try:
        choice = _answered(pool.submit(lambda: context.run(call)).result(timeout).choices or None, route)[0]
    except TimeoutError:
        raise ModelAwayError(f"{route.model}: no answer within {timeout:g} s") from None
    finally:
        pool.close()
    if choice.finish_reason in ("length", "content_filter"):
        raise ModelError(f"{route.model}: the answer was cut off ({choice.finish_reason}), so nothing was run")
    return str(choice.message.content or "")


def sampling(model: str) -> dict[str, Any]:
    """litellm's arguments for the likeliest answer.

    Many versions of Ollama penalise the prompt's last words unless told not to, and those are the ones to be copied.
    """
    return {"temperature": 0, "drop_params": True} | ({"repeat_penalty": 1} if model.startswith("ollama") else {})


def embed(route: Route, texts: Sequence[str], *, timeout: float) -> list[list[float]]:
    with importing:
        import litellm
        import openai
    with paused(), _failures(route, openai.OpenAIError), _without_banner(litellm):
        response = litellm.embedding(model=route.model, input=list(texts), **_once(route, timeout))
    return [item["embedding"] for item in sorted(response.data, key=lambda item: item["index"])]


def _once(route: Route, timeout: float) -> dict[str, Any]:
    """litellm's arguments for one attempt, past its cache."""
    return {
        "timeout": timeout,
        "max_retries": 0,
        "num_retries": 0,
        "cache": {"no-cache": True, "no-store": True},
        # A kept-alive connection would be shared by every process forked later, and cross their answers.
        "extra_headers": {**route.lasting_headers, "Connection": "close"},
        **route.options,
    }


def _format(route: Route, form: type[M]) -> Any:
    """OpenAI keeps to a schema only if every field is required. Others may leave fields out, and so write far less."""
    is_openais = OPENAI_MODEL.match(route.model) and "api.openai.com" in str(
        route.options.get("api_base", "api.openai.com")
    )
    if is_openais or route.model.startswith("azure"):
        return form
    return {"type": "json_schema", "json_schema": {"name": form.__name__, "schema": form.model_json_schema()}}


def _through_litellm(litellm: Any, route: Route, messages: Messages, form: type[M] | None, timeout: float) -> Any:
    response = litellm.completion(
        model=route.model,
        messages=messages,
        response_format=form and _format(route, form),
        **({**sampling(route.model), "max_tokens": _LONGEST_ANSWER} if form else {}) | _once(route, timeout),
    )
    tokens = getattr(getattr(response, "usage", None), "total_tokens", 0)
    return _answered(response.choices or None, route)[0].message.content, tokens


def _through_sdk(
    sdk: Any, provider: str, route: Route, messages: Messages, form: type[M] | None, timeout: float
) -> Any:
    address = "azure_endpoint" if provider == "azure" else "base_url"
    options = {address if name == "api_base" else name: value for name, value in route.options.items()}
    client_type = getattr(sdk, {"openai": "OpenAI", "azure": "AzureOpenAI", "anthropic": "Anthropic"}[provider])
    model = route.model.removeprefix(f"{provider}/")
    with client_type(timeout=timeout, max_retries=0, default_headers=route.lasting_headers, **options) as client:
        if provider == "anthropic":
            system, *rest = messages
            reply = client.messages.create(
                model=model, system=system["content"], messages=rest, max_tokens=_LONGEST_ANSWER
            )
            tokens = reply.usage.input_tokens + reply.usage.output_tokens if reply.usage else 0
            return "".join(part.text for part in _answered(reply.content, route) if part.type == "text"), tokens
        asking = {"model": model, "messages": messages} | ({"response_format": form} if form else {})
        body = client.chat.completions.with_raw_response.parse(**asking).http_response.json()
        choices, usage = _answered(body.get("choices") or None, route), body.get("usage") or {}
        return choices[0]["message"].get("content"), usage.get("total_tokens")


def _answered(parts: Any, route: Route) -> Any:
    if parts is None:  # as some gateways report an error, under status 200
        raise ModelAwayError(f"{route.model}: the response holds no answer")
    return parts


@contextmanager
def _without_banner(litellm: Any) -> Iterator[None]:
    """litellm prints a help banner to stdout when a call fails, and has only a global switch for it."""
    mine = object()
    if litellm.suppress_debug_info is False:
        litellm.suppress_debug_info = _QUIET
    _quiet_calls.add(mine)
    try:
        yield
    finally:
        _quiet_calls.discard(mine)
        if not _quiet_calls and litellm.suppress_debug_info is _QUIET:
            litellm.suppress_debug_info = False


@contextmanager
def _failures(route: Route, errors: type[Exception]) -> Iterator[None]:
    """Turn a client's errors into ours, less any secret that they quote."""
    try:
        yield
    except errors as error:
        message = str(error)
        for option, value in route.options.items():
            if isinstance(value, str) and len(value) > 4 and re.search("key|token|secret", option):
                message = message.replace(value, "[redacted]")
        status = getattr(error, "status_code", 408 if "Timeout" in type(error).__name__ else 503)
        raise (RequestError if status in (400, 408, 413, 422) else ModelAwayError)(
            f"{route.model}: {redact(message)[:300]}"
        ) from None


def parse(answer: str, schema: type[M]) -> M:
    """The first JSON object in the answer that fits, whatever reasoning, prose or fence surrounds it."""
    text = without_reasoning(answer)
    misfit = None
    position = 0
    for _ in range(50):
        if (position := text.find("{", position)) < 0:
            break
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, position)
            return schema.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            misfit = misfit or f"does not fit the schema ({'.'.join(map(str, first['loc']))}: {first['msg']})"
        except (ValueError, RecursionError):
            position += 1
    nothing = "holds no complete JSON object" if text.strip() else "is empty"
    raise ModelError(f"the model's answer {misfit or nothing}")
