"""The requests and responses of the REST API, from which its OpenAPI document is made."""

import dataclasses
import operator
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache, reduce
from types import UnionType
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, create_model

from memori_sql.apps.admin import Query, Tier
from memori_sql.apps.facets import Use
from memori_sql.types import Importance, Kind, Memory, Status

Id = Annotated[int, Field(ge=0, lt=2**63)]


@cache
def of(kind: Any) -> Any:
    """The model of a result, with its fields and properties as `plain` gives them."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return reduce(operator.or_, map(of, inner))
    if origin in (tuple, Sequence):
        return list.__class_getitem__(of(inner[0]))
    if not dataclasses.is_dataclass(kind):
        return dict[str, Any] if origin is Mapping else kind
    derived = {name: get_type_hints(it.fget)["return"] for name, it in vars(kind).items() if isinstance(it, property)}
    fields: dict[str, Any] = {name: (of(it), ...) for name, it in (get_type_hints(kind) | derived).items()}
    return create_model(getattr(kind, "__name__", ""), __doc__=kind.__doc__, **fields)


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class Whose(Request):
    user_id: str | None = None
    """An app must name the user that it acts for. A lead may name one. A member is their own."""


class Caller(Whose):
    agent_id: str | None = None
    session_id: str | None = None
    """Questions of one session are one conversation, so that a follow-up is understood."""


class Question(Caller):
    question: str
    error: str | None = None
    """For a retry: the database's error."""
    sql: str | None = None
    """For a retry: the query that failed."""


class Exchange(Caller):
    question: str
    """The user's whole message."""
    answer: str
    """The model's reply, with its SQL."""
    request_id: str | None = None
    """Any unique text. A turn with the same one is stored only once, so the request is safe to repeat."""


class Feedback(Caller):
    turn: Id
    ok: bool
    error: str | None = None
    """The database's."""
    sql: str | None = None
    """With `ok`, the query that ran if it was repaired. Without, the right query."""
    score: float | None = None
    """From 0 to 1."""


class Statement(Caller):
    sql: str
    question: str | None = None
    dialect: str | None = None


class Addition(Whose):
    text: str
    sql: str | None = None
    kind: Kind | None = None
    key: str | None = None
    importance: Importance | None = None
    expires_at: datetime | None = None
    metadata: dict[str, Any] | None = None
    shared: bool | None = None
    """For the whole team. Only a lead can."""
    locked: bool | None = None
    """Shared, and no user can override it."""


class Edit(Request):
    """What is left out stays, but new text drops the SQL unless that is given too. Null clears the SQL or a date."""

    text: str | None = None
    sql: str | None = None
    kind: Kind | None = None
    key: str | None = None
    importance: Importance | None = None
    starts_at: datetime | None = None
    expires_at: datetime | None = None
    locked: bool | None = None


class Filter(Request):
    q: str = ""
    """Words to search for."""
    kind: Kind | None = None
    tier: Tier | None = None
    status: Status | Literal["all"] = "active"
    owner: Literal["team", "user"] | None = None
    table: str | None = None
    source: str | None = None
    """One of `chat`, `added` and `queries`, or the name of an imported source."""
    use: Use | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 50
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0

    def query(self) -> Query:
        return Query(**self.model_dump(include=set(Query._fields)))


class Listing(Filter, Whose):
    pass


class Removal(Whose):
    erase: bool = False
    """Delete it for good, with its history and the turns that taught it."""


class Page(BaseModel):
    memories: of(Sequence[Memory])  # type: ignore[valid-type]
    next_offset: int | None


class Recorded(BaseModel):
    turn: int


class Erased(BaseModel):
    erased: int


class Me(BaseModel):
    name: str
    role: Literal["member", "lead", "app"]
    namespace: str | None


class Error(BaseModel):
    error: str
