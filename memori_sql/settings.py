"""Every setting: from arguments, else from `MEMORI_*` variables, else the defaults here."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator
from pydantic.fields import FieldInfo
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from memori_sql.errors import InvalidInputError, log
from memori_sql.identity import DEFAULT_USER, checked_id

Positive = Annotated[float, Field(gt=0, le=1e5)]
Share = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=0, le=1_000_000)]
Address = Annotated[str, Field(pattern="^https?://")]


class _Group(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class DatabaseSettings(_Group):
    connection_string: SecretStr = SecretStr("sqlite:///memori.db")
    """The `database_connect` argument: a `sqlite:///`, `postgresql://` or `postgres://` URL."""
    deadline_seconds: Positive = 2.0
    """How long an intercepted call waits for the database, before the model is asked and again after.

    While other calls get their memories, a busy process's call waits up to `timeout_seconds` for its own.
    """
    timeout_seconds: Positive = 10.0
    """How long any one connection attempt, lock or statement may take."""
    pool_size: Annotated[int, Field(ge=1, le=100)] = 8
    """The most connections that one process opens."""
    held_turns: Count = 1000
    """How many of the writes that wait in the spool a process also keeps in memory, in case the disk fails too."""
    spool_folder: Path | None = None
    """Where turns wait while the database is away. By default `memori_sql` in `$XDG_STATE_HOME` or `~/.local/state`."""


class MemorySettings(_Group):
    namespace: str = "default"
    """The `namespace` argument."""
    session_hours: Positive = 12.0
    """How long something taught "just for now" lasts."""
    tend_all_namespaces: bool = False
    """Learn and keep up in every namespace of the database, rather than in those that this process has used."""

    @field_validator("namespace", mode="before")
    @classmethod
    def _is_an_id(cls, value: object) -> str:
        return checked_id("namespace", value)


class AgentSettings(_Group):
    openai_api_key: SecretStr | None = None
    """The `openai_api_key` argument. It is sent only with the library's own calls to an OpenAI model."""


class RecallSettings(_Group):
    question_pattern: re.Pattern[str] | None = None
    """A regular expression whose first group is the question inside the application's prompt."""
    short_term_limit: Count | None = None
    """The most memories that a block holds unasked, besides rules. With `None`, as many as fit."""
    search_limit: Count = 30
    """The most search hits in a block."""
    min_relevance: Share = 0.35
    """From 0 to 1. A search hit this relevant counts as a use, and gets room before short-term memory does."""
    relevance_weight: Share = 0.8
    """The weight of relevance in a hit's score."""
    importance_weight: Share = 0.1
    """The weight of importance in a hit's score."""
    recency_weight: Share = 0.05
    """The weight of recency in a hit's score."""
    scope_weight: Share = 0.05
    """The weight of a narrow level (session, then agent, user and namespace) in a hit's score."""
    planner: bool = False
    """Have the extraction model rewrite each question, and search with both wordings. It costs a model call."""
    planner_deadline_seconds: Positive = 3.0
    """How long a call waits for the rewrite before it searches with the question alone."""


class EmbeddingSettings(_Group):
    api_base: Address | None = None
    """Where `embedding_model` is served, if not at its provider's usual address."""
    api_key: SecretStr | None = None
    """Its key, if not that in the provider's usual variable."""
    deadline_seconds: Positive = 1.0
    """How long an intercepted call waits for its question's vector before it goes on with full text."""
    timeout_seconds: Positive = 30.0
    """How long one embedding call may take, and so how long `search` and `recall` wait."""
    batch_size: Annotated[int, Field(ge=1, le=2048)] = 64
    """The most texts in one embedding call."""
    cache_megabytes: Count = 256
    """How much of the stored vectors a process keeps in memory, where there is no pgvector."""


class LearningSettings(_Group):
    background: bool = True
    """Whether this process learns from turns by itself. Off, it leaves them to `flush()` or another process."""
    pause_seconds: Annotated[float, Field(ge=0, le=3600)] = 15.0
    """How long a user must pause before their turns are learned from, in one model call. Eight turns do not wait."""
    daily_calls: Count = 10_000
    """The most extraction calls that one process makes in a UTC day. Further turns wait, and `health()` says so."""
    concurrency: Annotated[int, Field(ge=1, le=64)] = 4
    """How many users' turns one process learns from at once."""
    timeout_seconds: Positive = 120.0
    """How long one extraction call may take."""
    max_attempts: Annotated[int, Field(ge=1, le=100)] = 3
    """How often a turn is tried before it is parked."""
    retry_seconds: Positive = 1.0
    """The wait before the first retry. It doubles each time, up to ten minutes."""
    lease_seconds: Positive = 15.0
    """How long a user's queue stays claimed after its worker has died."""
    exit_seconds: Annotated[float, Field(ge=0, le=3600)] = 2.0
    """How long a process that is exiting or closing waits for learning and upkeep under way."""


class ExperienceSettings(_Group):
    token_budget: Count = 200
    """The most tokens that an example and a hint may add beyond `token_budget`. With 0, neither is offered."""
    exploration: Share = 0.2
    """Once a selector has been trained, the share of its choices that try something else so that it can learn."""
    judge: bool = False
    """Have the extraction model rate retries for the step selector, beside the rubric. It costs model calls."""


class UpkeepSettings(_Group):
    scheduled: bool = True
    """Whether this process runs upkeep by itself."""
    interval_hours: Positive = 6.0
    """The time between runs. An overdue run starts with the process."""
    promotion_threshold: Share = 0.0
    """The score at which a memory enters short-term memory."""
    short_term_capacity: Count = 100
    """How many memories short-term memory holds for each owner."""
    short_term_days: Positive | None = None
    """How long a memory stays in short-term memory after its last use. `None` is until a better one comes."""
    decay_per_day: Share = 0.02
    """Recency is `exp(-decay_per_day * days since last use)`."""
    unused_days: Positive = 30.0
    """How long a memory of low or trivial importance survives without use. Then it is condensed, or expires.

    Rules, preferences and locked memories never do.
    """
    chat_history_days: Positive | None = 90.0
    """How long turns are kept. `None` keeps them for ever. Analyses are kept for two years, unless you set this."""
    closed_memory_days: Positive | None = None
    """How long superseded, forgotten and expired memories are kept for `history` and `as_of`."""


class ServerSettings(_Group):
    url: Address | None = None
    """The address at which people reach the server, with any path of a reverse proxy."""
    requests_per_minute: Annotated[int, Field(ge=1)] = 1200
    """The most that one person may send to one process. An app may send 50 times as many."""
    oidc_issuer: Address | None = None
    """An OpenID Connect provider whose JWTs sign people in, exactly as its tokens' `iss` has it."""
    oidc_audience: str | None = None
    """The `aud` that those tokens must have. By default `server.url`, or that with `/mcp`."""
    oidc_user_claim: str = "sub"
    """The claim that is the user's id, such as `email`."""
    proxy_secret: Annotated[SecretStr, Field(min_length=32)] | None = None
    """What a sign-in proxy sends as `X-Memori-Proxy-Secret`. Without that, its user header is ignored."""
    proxy_user_header: str = "X-Forwarded-User"
    """The header in which that proxy names the user."""
    lead_group: str | None = None
    """The group whose people are leads, in a JWT's `groups` or `roles`, or in the proxy's `X-Forwarded-Groups`."""


class Settings(BaseSettings):
    """Every setting of a `Memori`. Give a group as a dict: `Settings(upkeep={"interval_hours": 1})`."""

    model_config = SettingsConfigDict(
        env_prefix="MEMORI_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        env_parse_none_str="None",
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
    )

    user_id: str | None = DEFAULT_USER
    """The user of calls that name none; with `None` they pass untouched. Unless you set it, it serves only scripts."""
    conscious_ingest: bool = True
    """Add standing rules and short-term memory to every call."""
    auto_ingest: bool = True
    """Search long-term memory and earlier analyses for each question."""
    token_budget: Annotated[int, Field(ge=1, le=1_000_000)] = 3000
    """The most tokens that the block may take. Unless you set it, it stretches for rules and named definitions."""
    extractor: Literal["llm", "rules", "off"] = "llm"
    """What learns from a turn: `llm`, `rules` (no model) or `off`."""
    model: Annotated[str, Field(min_length=1)] | None = None
    """The litellm model for extraction. By default, that of the intercepted call."""
    api_base: Address | None = None
    """Where `model` is served, if not at its provider's usual address."""
    embedding_model: Annotated[str, Field(min_length=1)] | None = None
    """A litellm embedding model, or `onnx/` and a Hugging Face name or a folder. Without one, no vectors are used."""
    database: DatabaseSettings = DatabaseSettings()
    memory: MemorySettings = MemorySettings()
    agents: AgentSettings = AgentSettings()
    recall: RecallSettings = RecallSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    learning: LearningSettings = LearningSettings()
    experience: ExperienceSettings = ExperienceSettings()
    upkeep: UpkeepSettings = UpkeepSettings()
    server: ServerSettings = ServerSettings()

    def __init__(self, **values: Any) -> None:
        # pydantic's own messages quote the input, which may hold a password.
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InvalidInputError("; ".join(_explain(problem) for problem in error.errors())) from None
        except SettingsError as error:
            raise InvalidInputError(f"{error}; a group is set one name at a time: MEMORI_GROUP__NAME") from None

    @property
    def budget_stretches(self) -> bool:
        return "token_budget" not in self.model_fields_set

    @field_validator("user_id", mode="before")
    @classmethod
    def _is_an_id(cls, value: object) -> str | None:
        return None if value is None else checked_id("user_id", value)


def variable(path: tuple[object, ...]) -> str:
    return "MEMORI_" + "__".join(map(str, path)).upper()


def every_setting(group: type[BaseModel] = Settings) -> Iterator[tuple[tuple[str, ...], FieldInfo]]:
    for name, field in group.model_fields.items():
        if isinstance(field.default, _Group):
            yield from (((name, *path), inner) for path, inner in every_setting(type(field.default)))
        else:
            yield (name,), field


def _explain(problem: Mapping[str, Any]) -> str:
    source = f" (from {name})" if (name := variable(problem["loc"])) in os.environ else ""
    cause = "no such setting" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, problem['loc']))}{source}: {cause}"


def load(settings: Settings | Mapping[str, Any] | None, arguments: Mapping[str, object]) -> Settings:
    """Lay `arguments`, whose names are dotted paths, over `settings` and the environment."""
    if isinstance(settings, Settings):
        values = settings.model_dump(exclude_unset=True)
    elif settings is None or (isinstance(settings, Mapping) and all(isinstance(name, str) for name in settings)):
        values = dict(settings or {})
    else:
        raise InvalidInputError(f"settings must be a Settings or a dict, not {type(settings).__name__}")
    for path, value in arguments.items():
        group, _, name = path.rpartition(".")
        if not group:
            values[name] = value
        elif isinstance(others := values.get(group, {}), Mapping):
            values[group] = {**others, name: value}
    known = {variable(path[:depth]) for path, _ in every_setting() for depth in (1, 2)} | {"MEMORI_SOURCE"}
    for name in os.environ:
        if name.startswith("MEMORI_") and "__" not in name and name not in known:
            log.warning("%s is not a setting of memori_sql, and has no effect on it", name)
    return Settings(**values)
