"""Who a call is for, and so which memories it may see."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import NamedTuple, Protocol
from uuid import UUID

from memori_sql.errors import InvalidInputError
from memori_sql.identity import ambient, frames
from memori_sql.identity.ambient import Ambient, Asked
from memori_sql.identity.statements import Scoped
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
    """Each field from `explicit`, else from `scope()`, else (the user) from the request, else from `default`.

    If the scope and the request name different users, there is none. The scope may be one that a worker was started
    in, and the request's may be a client's claim, or one id for a whole application.
    """
    around, own = ambient.current(), named(explicit)
    chosen = {**around.names, **own}
    if "user_id" in own:
        _note(own["user_id"])
    elif request_user not in (None, ""):
        _note(requested := checked_id("user", request_user))
        if requested not in (chosen.setdefault("user_id", requested), around.alias):
            chosen["user_id"] = ""
    elif around.is_in_doubt or (around.has_ended and frames.is_in_an_open_loop()):
        chosen["user_id"] = ""
    return default._replace(**chosen)


def _note(user_id: str) -> None:
    global _is_anyone_named
    _is_anyone_named |= user_id != DEFAULT_USER
    ambient.doubt_all_but(user_id)


def has_a_user() -> bool:
    """Whether `scope()` names one, even if a call could not be taken for theirs."""
    return "user_id" in ambient.current().names


def is_anyone_named() -> bool:
    """Whether this process has named a user, and so is not evidently one person's."""
    return _is_anyone_named


def forget_naming() -> None:
    global _is_anyone_named
    _is_anyone_named = False


def asked(caller: Scope) -> tuple[str | None, bool]:
    """The scope's question if it is this caller's, and whether an earlier call has put it."""
    around = ambient.current()
    named_in_scope, asking = around.names, around.asked
    if asking is None or caller._replace(**named_in_scope)[:2] != caller[:2] or asking.asker not in (None, caller[:2]):
        return None, False
    again, asking.asker = asking.asker is not None, caller[:2]
    return asking.question, again


def ambient_question() -> str | None:
    asking = ambient.current().asked
    return asking.question if asking else None


def turn_uid() -> str:
    asking = ambient.current().asked
    return asking.uid if asking else ""


def asking(question: str, uid: str) -> AbstractContextManager[None]:
    """The calls inside are the steps of the turn with this uid."""
    return Scoped(lambda: Ambient(asked=Asked(question, uid)))


def datasource() -> str:
    """The one that `scope()` names, if any."""
    return ambient.current().datasource


def is_paused() -> bool:
    return ambient.current().is_paused


def scope(
    *,
    namespace: Id | None = None,
    user_id: Id | None = None,
    agent_id: Id | None = None,
    session_id: Id | None = None,
    question: str | None = None,
    datasource: str | None = None,
    alias: Id | None = None,
) -> Scoped:
    """Say who the calls inside are for and, if the prompt hides it, what they asked and of which database.

    Scopes nest: what is left out comes from the enclosing one. A scope follows work into asyncio tasks, threads
    and thread pools, but not through a queue or into another process. In a generator it covers that generator alone.
    `alias` is what the requests send as this user's `user=` or `safety_identifier=`, if that is not `user_id`.
    """
    names = named({"namespace": namespace, "user_id": user_id, "agent_id": agent_id, "session_id": session_id})
    if question is not None and not isinstance(question, str):
        raise InvalidInputError(f"question must be a string, not {type(question).__name__}")
    source = "" if datasource is None else checked_id("datasource", datasource)
    known_as = "" if alias is None else checked_id("alias", alias)

    def says() -> Ambient:
        if "user_id" in names:
            _note(names["user_id"])
        return Ambient(names, known_as, None if question is None else Asked(question), source)

    return Scoped(says)


def exactly(caller: Scope) -> AbstractContextManager[None]:
    """For this very caller: no name and no question comes from the enclosing scope."""
    return Scoped(lambda: Ambient({name: value for name, value in caller._asdict().items() if value}, is_exact=True))


@contextmanager
def declining(ids: frozenset[int]) -> Iterator[None]:
    token = declined.set(ids)
    try:
        yield
    finally:
        declined.reset(token)


def paused() -> Scoped:
    """Let the LLM calls inside pass as they are: nothing is added to them, and nothing is recorded."""
    return Scoped(lambda: Ambient(is_paused=True))
