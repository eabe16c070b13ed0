"""Who a call is for, and so which memories it may see."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple, Protocol
from uuid import UUID

from memori_sql.errors import InvalidInputError
from memori_sql.identity import ambient
from memori_sql.identity.ambient import Asked
from memori_sql.types import CATEGORIES, LEVELS, Level, Stored, Turn

Id = str | int | UUID
FIELDS = ("namespace", "user_id", "agent_id", "session_id")
LONGEST_ID = 255
DEFAULT_USER = "default"

_UNNAMED_SESSION = "(unnamed)"  # holds what is taught "just for now" in calls that name no session
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


_is_anyone_named = False
declined: ContextVar[frozenset[int]] = ContextVar("memori_declined", default=frozenset())
"""The ids of memories that the user, when asked, did not want applied to the present question."""


class Scope(NamedTuple):
    """A caller, or the owner of a row. An empty field is "none" for a caller and "any" for an owner."""

    namespace: str
    user_id: str = ""
    agent_id: str = ""
    session_id: str = ""

    @classmethod
    def of(cls, row: Stored | Turn) -> "Scope":
        return cls(row.namespace, row.user_id, row.agent_id, row.session_id)

    @property
    def owners(self) -> tuple[str, ...]:
        """The digests of those whose rows this caller sees."""
        return _visible_owners(self, CATEGORIES)

    def at(self, *categories: str) -> "Viewer":
        return _OfCategory(self.namespace, _visible_owners(self, categories))

    def owner(self, level: Level) -> "Scope":
        """Who owns what this caller writes at `level`. Without a user, only the namespace can."""
        if level == "namespace" or not self.user_id:
            return Scope(self.namespace)
        if level == "session":
            return Scope(self.namespace, self.user_id, session_id=self.session_id or _UNNAMED_SESSION)
        return Scope(self.namespace, self.user_id, self.agent_id if level == "agent" else "")


class Viewer(Protocol):
    """What a read is limited to: a caller, or only those of its owners that have anything."""

    @property
    def namespace(self) -> str: ...
    @property
    def owners(self) -> Sequence[str]: ...


class _OfCategory(NamedTuple):
    namespace: str
    owners: Sequence[str]


@lru_cache(maxsize=4096)
def digest(owner: Scope, category: str = "") -> str:
    """One column that stands for all four and the category, so that visibility is one index lookup. It is stored."""
    return hashlib.blake2b("\x00".join((*owner, category)).encode(), digest_size=16).hexdigest()


@lru_cache(maxsize=4096)
def _visible_owners(caller: Scope, categories: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(digest(caller.owner(level), category) for category in categories for level in LEVELS))


def checked_id(field: str, value: object) -> str:
    """Ids are refused rather than cleaned: cleaning could make two users one."""
    if isinstance(value, bool) or not isinstance(value, Id):
        raise InvalidInputError(f"{field} must be a string, an integer or a UUID, not {type(value).__name__}")
    text = str(value)
    if not text.strip():
        raise InvalidInputError(f"{field} must not be empty")
    if len(text) > LONGEST_ID:
        raise InvalidInputError(f"{field} is {len(text):,} characters long; the limit is {LONGEST_ID}")
    if _UNSTORABLE.search(text):
        raise InvalidInputError(f"{field} holds a NUL or a lone surrogate")
    return text


def named(values: Mapping[str, object]) -> dict[str, str]:
    """The identity fields that `values` sets."""
    return {field: checked_id(field, values[field]) for field in FIELDS if values.get(field) is not None}


def resolve(default: Scope, explicit: Mapping[str, object], request_user: object = None) -> Scope:
    """Each field from `explicit`, else from `scope()`, else (the user) from the request, else from `default`."""
    chosen = {**ambient.current().names, **named(explicit)}
    if "user_id" not in chosen and request_user not in (None, ""):
        chosen["user_id"] = checked_id("user", request_user)
    _note(chosen)
    return default._replace(**chosen)


def _note(names: Mapping[str, str]) -> None:
    global _is_anyone_named
    _is_anyone_named |= names.get("user_id", DEFAULT_USER) != DEFAULT_USER


def is_anyone_named() -> bool:
    """Whether this process has named a user, and so is not evidently one person's."""
    return _is_anyone_named


def forget_naming() -> None:
    global _is_anyone_named
    _is_anyone_named = False


def asked(caller: Scope) -> tuple[str | None, bool]:
    """The scope's question if it is this caller's, and whether an earlier call has put it."""
    named_in_scope, asking = ambient.current().names, ambient.current().asked
    if asking is None or caller._replace(**named_in_scope)[:2] != caller[:2] or asking.asker not in (None, caller[:2]):
        return None, False
    again, asking.asker = asking.asker is not None, caller[:2]
    return asking.question, again


def ambient_question() -> str | None:
    asking = ambient.current().asked
    return asking.question if asking else None


def datasource() -> str:
    """The one that `scope()` names, if any."""
    return ambient.current().datasource


def is_paused() -> bool:
    return ambient.current().is_paused


@contextmanager
def scope(
    *,
    namespace: Id | None = None,
    user_id: Id | None = None,
    agent_id: Id | None = None,
    session_id: Id | None = None,
    question: str | None = None,
    datasource: str | None = None,
) -> Iterator[None]:
    """Say who the calls inside are for and, if the prompt hides it, what they asked and of which database.

    Scopes nest: what is left out comes from the enclosing one. A scope follows work into asyncio tasks, threads
    and thread pools, but not through a queue or into another process.
    """
    outer, asking = ambient.current().names, ambient.current().asked
    inner = named({"namespace": namespace, "user_id": user_id, "agent_id": agent_id, "session_id": session_id})
    if any(field in outer and inner.get(field, outer[field]) != outer[field] for field in ("namespace", "user_id")):
        asking = None  # it is someone else's
    if question is not None:
        if not isinstance(question, str):
            raise InvalidInputError(f"question must be a string, not {type(question).__name__}")
        asking = Asked(question)
    source = ambient.current().datasource if datasource is None else checked_id("datasource", datasource)
    _note(inner)
    with ambient.entered(names={**outer, **inner}, asked=asking, datasource=source, names_a_user="user_id" in inner):
        yield


def exactly(caller: Scope) -> Any:
    """A context manager for this very caller: nothing comes from the enclosing scope."""
    return ambient.entered(
        names={name: value for name, value in caller._asdict().items() if value}, asked=None, names_a_user=True
    )


@contextmanager
def declining(ids: frozenset[int]) -> Iterator[None]:
    token = declined.set(ids)
    try:
        yield
    finally:
        declined.reset(token)


@contextmanager
def paused() -> Iterator[None]:
    """Let the LLM calls inside pass as they are: nothing is added to them, and nothing is recorded."""
    with ambient.entered(is_paused=True):
        yield
