"""Which model learns from a turn, and how it is reached."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from memori_sql.provider import DEFAULT_OPENAI_MODEL, ProviderConfig, for_litellm
from memori_sql.settings import Settings

OPENAI_MODEL = re.compile(r"openai/|gpt-|chatgpt-|o\d|ft:gpt|text-embedding-(?:3|ada)")
_TRACING_HEADER = re.compile(r"(?i)trace|baggage|request-id|correlation|idempotency")
_MOST_ROUTES = 1_000


@dataclass(frozen=True)
class Route:
    """A litellm model, with the keyword arguments (endpoint, credentials) that reach it."""

    model: str
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def lasting_headers(self) -> dict[str, str]:
        """Less those that differ from call to call. The rest may say who the caller is, as a key does."""
        return {name: value for name, value in self.headers.items() if not _TRACING_HEADER.search(name)}

    @property
    def name(self) -> str:
        """Stored with a turn in place of the options and headers, which stay in this process."""
        if not self.options and not self.lasting_headers:
            return self.model
        plain = json.dumps(
            [self.options, self.lasting_headers], sort_keys=True, default=lambda value: type(value).__name__
        )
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
            return seen if seen.options else _with_openai_key(seen, settings)
        elif name and " #" not in name:
            route = Route(name)
        elif name is None and settings.agents.openai_api_key:
            route = Route(DEFAULT_OPENAI_MODEL)
        else:
            return None
        return _with_openai_key(route, settings)


def configured(settings: Settings) -> Route | None:
    """The model that the settings name, or OpenAI's default if there is a key for it."""
    has_key = settings.agents.openai_api_key or os.environ.get("OPENAI_API_KEY")
    if (model := settings.model or (DEFAULT_OPENAI_MODEL if has_key else None)) is None:
        return None
    return _with_openai_key(Route(model, {"api_base": settings.api_base} if settings.api_base else {}), settings)


def embedding_route(model: str, settings: Settings) -> Route:
    knobs = settings.embedding
    options = {"api_base": knobs.api_base, "api_key": knobs.api_key and knobs.api_key.get_secret_value()}
    return _with_openai_key(Route(model, {name: value for name, value in options.items() if value}), settings)


def _with_openai_key(route: Route, settings: Settings) -> Route:
    if not OPENAI_MODEL.match(route.model) or "api_key" in route.options:
        return route
    if key := settings.agents.openai_api_key:
        return replace(route, options={**route.options, "api_key": key.get_secret_value()})
    if "api_base" in route.options and not os.environ.get("OPENAI_API_KEY"):
        return replace(route, options={**route.options, "api_key": "none"})  # only the client insists on one
    return route
