"""The only module that calls a model."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from memori_sql.errors import MemoriError
from memori_sql.identity import paused
from memori_sql.provider import DEFAULT_OPENAI_MODEL, ProviderConfig, for_litellm
from memori_sql.settings import Settings
from memori_sql.text.secrets import redact
from memori_sql.threads import importing

M = TypeVar("M", bound=BaseModel)

_THINKING = re.compile(r"(?s)<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)")
_OPENAI_MODEL = re.compile(r"openai/|gpt-|chatgpt-|o\d|ft:gpt")
_LONGEST_ANSWER = 2_000  # tokens
_MOST_ROUTES = 1_000
_QUIET = object()  # true, yet not to be mistaken for the host's own choice
_quiet_calls: set[object] = set()


class ModelError(MemoriError):
    """The model gave no usable answer."""


class ModelAwayError(ModelError):
    """The provider is down or rate-limited, which says nothing against the request."""


class RequestRefusedError(ModelError):
    """The provider does not take the request in this form."""


@dataclass(frozen=True)
class Route:
    """A litellm model, with the keyword arguments (endpoint, credentials) that reach it."""

    model: str
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)  # may differ from call to call

    @property
    def name(self) -> str:
        """Stored with a turn in place of the options, which stay in this process."""
        if not self.options:
            return self.model
        plain = json.dumps(self.options, sort_keys=True, default=lambda value: type(value).__name__)
        return f"{self.model} #{hashlib.blake2b(plain.encode(), digest_size=8).hexdigest()}"


class Routes:
    """Picks the model that learns from a turn: the configured one, else the one that answered it.

    A turn is never sent to a model that was merely guessed from its name: `openai/llama` with a private `api_base`
    must not end up at OpenAI because a later process lacks that address.
    """

    def __init__(self, settings: Settings, provider: ProviderConfig | None) -> None:
        self._settings = settings
        self._provider = provider
        self._seen: dict[str, Route] = {}
        self._lock = threading.Lock()

    def note(self, route: Route) -> bool:
        """Keep the route of an intercepted call. True if it is new."""
        name = route.name
        with self._lock:
            known = self._seen.pop(name, None)
            self._seen[name] = route
            if len(self._seen) > _MOST_ROUTES:
                del self._seen[next(iter(self._seen))]
        return known is None

    def find(self, name: str | None) -> Route | None:
        settings = self._settings
        if self._provider:
            return Route(*for_litellm(self._provider, settings.model))
        with self._lock:
            seen = self._seen.get(name or "")
        if settings.model and settings.api_base:
            route = Route(settings.model, {"api_base": settings.api_base})
            if seen and seen.options.get("api_base") == settings.api_base:
                route = replace(seen, model=settings.model)
        elif settings.model:
            route = seen if seen and seen.model == settings.model else Route(settings.model)
        elif seen:
            return seen if seen.options else self._with_openai_key(seen)
        elif name and " #" not in name:
            route = Route(name)
        elif name is None and settings.agents.openai_api_key:
            route = Route(DEFAULT_OPENAI_MODEL)
        else:
            return None
        return self._with_openai_key(route)

    def _with_openai_key(self, route: Route) -> Route:
        if not _OPENAI_MODEL.match(route.model) or "api_key" in route.options:
            return route
        if key := self._settings.agents.openai_api_key:
            return replace(route, options={**route.options, "api_key": key.get_secret_value()})
        if "api_base" in route.options and not os.environ.get("OPENAI_API_KEY"):
            return replace(route, options={**route.options, "api_key": "none"})  # only the client insists on one
        return route


def ask(route: Route, messages: list[dict[str, str]], schema: type[M], *, timeout: float, constrained: bool) -> M:
    """One structured-output call. Without `constrained`, only the prompt asks for the format."""
    with importing:
        import litellm  # takes seconds, so it waits until a model is needed
        import openai

    try:
        with paused(), _without_banner(litellm):
            response: Any = litellm.completion(
                model=route.model,
                messages=messages,
                response_format=schema if constrained else None,
                timeout=timeout,
                max_retries=0,
                num_retries=0,
                cache={"no-cache": True, "no-store": True},
                **({"temperature": 0, "max_tokens": _LONGEST_ANSWER, "drop_params": True} if constrained else {}),
                # A kept-alive connection would be shared by every process forked later, and cross their answers.
                extra_headers={**route.headers, "Connection": "close"},
                **route.options,
            )
    except openai.OpenAIError as error:
        raise _classify(error, route) from None
    return parse(response.choices[0].message.content or "" if response.choices else "", schema)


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


def _classify(error: Exception, route: Route) -> ModelError:
    message = str(error)
    for option, value in route.options.items():
        if isinstance(value, str) and len(value) > 4 and re.search("key|token|secret", option):
            message = message.replace(value, "[redacted]")
    message = f"{route.model}: {redact(message)[:300]}"
    status = getattr(error, "status_code", 500)
    if status in (400, 422):
        return RequestRefusedError(message)
    missing_key = re.search(r"(?i)api[_ ]key|credentials", message)  # litellm reports this as a 500
    return ModelAwayError(message) if status == 429 or (status >= 500 and not missing_key) else ModelError(message)


def parse(answer: str, schema: type[M]) -> M:
    """The first JSON object in the answer that fits, whatever reasoning, prose or fence surrounds it."""
    text = _THINKING.sub("", answer)
    problem = "is empty" if not text.strip() else "holds no complete JSON object"
    position = 0
    for _ in range(50):
        if (position := text.find("{", position)) < 0:
            break
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, position)
            return schema.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"does not fit the schema ({'.'.join(map(str, first['loc']))}: {first['msg']})"
        except (ValueError, RecursionError):
            position += 1
    raise ModelError(f"the model's answer {problem}")
