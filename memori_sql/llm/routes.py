"""Which model learns from a turn, and how it is reached."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from memori_sql.llm.messages import CHAT, Api, Body
from memori_sql.provider import DEFAULT_MODEL, ProviderConfig, for_litellm
from memori_sql.settings import Settings
from memori_sql.types import ReadOnly

OPENAI_MODEL = re.compile(r"openai/|gpt-|chatgpt-|o\d|ft:gpt|text-embedding-(?:3|ada)")
# A kept-alive connection would be shared by every process forked later, and cross their answers.
ONE_CONNECTION = {"Connection": "close"}

_OF_ONE_CALL = re.compile(r"(?i)trace|baggage|request.id|correlation|idempotency|^connection$|^x-stainless")
_SHAPES_THE_ANSWER = re.compile(
    r"guided_|structured_|grammar|stream|tool|stop$|n$|max_\w*tokens|temperature|response_format|text$|messages|input$"
    r"|system$|instructions|previous_|conversation|cached_?[cC]ontent"
)
_MOST_ROUTES = 1_000


class Route(NamedTuple):
    """The way to a model: its litellm name, and the options (endpoint, credentials) that reach it."""

    model: str
    options: Mapping[str, Any] = ReadOnly()
    headers: Mapping[str, str] = ReadOnly()
    api: Api = CHAT
    send: Callable[["Route", Body, float], Any] | None = None  # through the application's own client
    # Where its credentials cannot be told from other ones, it serves only the user whose call it was. "" awaits that.
    user: str | None = None
    window: int | None = None  # in tokens, if the application has set it

    def __repr__(self) -> str:
        return f"<Route {self.name}>"

    @property
    def provider(self) -> str:
        return "openai" if OPENAI_MODEL.match(self.model) else self.model.partition("/")[0]

    @property
    def bare_model(self) -> str:
        return self.model.removeprefix(f"{self.provider}/")

    @property
    def lasting_headers(self) -> dict[str, str]:
        """Less those that differ from call to call. The rest may say who the caller is, as a key does."""
        return {name: value for name, value in self.headers.items() if not _OF_ONE_CALL.search(name)}

    @property
    def name(self) -> str:
        """Stored with a turn in place of the options and headers, which stay in this process."""
        if not self.options and not self.lasting_headers and self.user is None:
            return self.model
        parts = [self.options, self.lasting_headers, *([self.user] if self.user else [])]
        plain = json.dumps(parts, sort_keys=True, default=lambda value: type(value).__name__)
        return f"{self.model} #{hashlib.blake2b(plain.encode(), digest_size=8).hexdigest()}"


def gateway_settings(extra_body: object) -> dict[str, Any]:
    """Those of a call's extra fields that say where and how it is served, and not what its answer looks like."""
    fields = extra_body.items() if isinstance(extra_body, Mapping) else ()
    return {name: it for name, it in fields if not _SHAPES_THE_ANSWER.match(name) and not _OF_ONE_CALL.search(name)}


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
                route = seen._replace(model=settings.model)
        elif settings.model:
            route = seen if seen and seen.model == settings.model else Route(settings.model)
        elif seen:
            return seen if seen.options else _with_openai_key(seen, settings)
        elif name and " #" not in name:
            route = Route(name)
        elif name is None and settings.agents.openai_api_key:
            route = Route(DEFAULT_MODEL)
        else:
            return None
        return _with_openai_key(route, settings)


def configured(settings: Settings) -> Route | None:
    """The model that the settings name, or OpenAI's default if there is a key for it."""
    has_key = settings.agents.openai_api_key or os.environ.get("OPENAI_API_KEY")
    if (model := settings.model or (DEFAULT_MODEL if has_key else None)) is None:
        return None
    return _with_openai_key(Route(model, {"api_base": settings.api_base} if settings.api_base else {}), settings)


def embedding_route(model: str, settings: Settings) -> Route:
    knobs = settings.embedding
    options = {"api_base": knobs.api_base, "api_key": knobs.api_key and knobs.api_key.get_secret_value()}
    return _with_openai_key(Route(model, {name: value for name, value in options.items() if value}), settings)


def _with_openai_key(route: Route, settings: Settings) -> Route:
    if not OPENAI_MODEL.match(route.model) or "api_key" in route.options or (route.send and route.options):
        return route
    if key := settings.agents.openai_api_key:
        return route._replace(options={**route.options, "api_key": key.get_secret_value()}, send=None, api=CHAT)
    if "api_base" in route.options and not os.environ.get("OPENAI_API_KEY"):
        return route._replace(options={**route.options, "api_key": "none"})  # only the client insists on one
    return route
