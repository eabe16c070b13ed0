"""The values that the layers hand to one another."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, TypeAlias, get_args

from memori_sql.text import words
from memori_sql.text.conflicts import STANDING_KINDS

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[numpy.float32]"  # one, or one in each row

Kind = Literal[
    "preference", "rule", "term", "metric", "entity", "fact", "skill", "context", "summary", "example", "fix"
]
Level = Literal["session", "agent", "user", "namespace"]
Importance = Literal["trivial", "low", "medium", "high", "critical"]
Status = Literal["active", "review", "superseded", "withdrawn", "forgotten", "expired", "merged", "condensed"]

LEVELS: tuple[Level, ...] = get_args(Level)  # narrowest first
IMPORTANCE: Mapping[str, float] = dict(zip(get_args(Importance), (0.1, 0.25, 0.5, 0.75, 1.0), strict=True))
DEFINITION_KINDS = ("term", "metric")


class ReadOnly(dict[str, Any]):
    """Unlike a MappingProxyType, it can be pickled, copied and dumped as JSON."""

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("this mapping is read-only")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return ReadOnly, (dict(self),)


@dataclass(frozen=True, slots=True, kw_only=True)
class Memory:
    """One version of one thing that is remembered. It held from `valid_from` until `valid_to`."""

    id: int
    text: str
    kind: str
    key: str | None
    sql: str | None
    level: str
    importance: str
    locked: bool
    status: str
    source: str
    """Where it came from: "api", "upkeep", or the extractor that learned it, "llm" or "rules"."""
    namespace: str
    user_id: str
    agent_id: str
    session_id: str
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    metadata: Mapping[str, Any] = field(hash=False)
    sources: tuple[int, ...] = ()
    """The ids of the memories that a summary condenses. `history` gives each."""
    score: float | None = field(default=None, compare=False)
    """From 0 to 1, on the results of a search with a query."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Edge:
    """A relation between two entities, which holds for as long as the memory that states it."""

    source: str
    relation: str
    target: str
    neighbour: str
    """The end that the edge leads to, away from the entity that was asked about."""
    hops: int
    memory: Memory


@dataclass(frozen=True, slots=True, kw_only=True)
class Recall:
    """What a question brings to mind."""

    text: str = ""
    """The block to put before the question; empty when nothing is relevant."""
    memories: tuple[Memory, ...] = ()
    """The stored memories in the block, in its order."""
    omitted: tuple[Memory, ...] = ()
    """Relevant memories that did not fit the token budget."""
    tokens: int = 0
    """The size of the block, estimated on the high side."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Upkeep:
    """How many rows a run of upkeep changed, by what it did to them."""

    promoted: int = 0
    """Entered short-term memory."""
    evicted: int = 0
    """Left short-term memory, because their time ran out or it was full."""
    expired: int = 0
    """Closed, because their `expires_at` passed or they were unimportant and unused."""
    merged: int = 0
    """Closed in favour of a true duplicate."""
    condensed: int = 0
    """Closed in favour of a summary."""
    purged: int = 0
    """Turns and closed memories deleted under the retention settings."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Health:
    """How an instance is doing. What could not be read from the database is None."""

    ok: bool
    """The database takes reads and writes, no turn is waiting out a failed extraction, and any embedder works."""
    database: str
    """One of "ok", "unwritable" (locked, full or read-only) and "unreachable" (down or hanging)."""
    database_error: str | None
    pending: int | None = None
    """Turns that are stored and not yet learned from."""
    oldest_pending_seconds: float | None = None
    parked: int | None = None
    """Turns on which extraction was given up."""
    extraction_error: str | None = None
    """Why a pending turn failed, if one has."""
    embedding_error: str | None
    """Why the embedder's last call failed, if it did."""
    last_upkeep: datetime | None = None
    held: int
    """Writes that this process holds until the database takes them."""
    dropped: int
    """Writes that this process dropped because it held too many, or the database rejected them."""
    interception: Mapping[str, str] = field(hash=False)
    """For each client library that is hooked, "full" or "reduced". Empty unless the instance is enabled."""
    conscious_ingest: bool
    auto_ingest: bool
    extractor: str


class Stored(NamedTuple):
    """A row of long-term memory. The fields are the table's columns."""

    id: int
    namespace: str
    user_id: str
    agent_id: str
    session_id: str
    slot: str
    kind: str
    key: str | None
    text: str
    sql: str | None
    importance: str
    locked: bool
    status: str
    source: str
    first_id: int | None
    terms: str
    head: str
    uses: int
    last_used_at: datetime
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    metadata: str | None
    sources: str | None

    @property
    def level(self) -> Level:
        return "session" if self.session_id else "agent" if self.agent_id else "user" if self.user_id else "namespace"

    @property
    def standing(self) -> bool:
        return self.kind in STANDING_KINDS

    @property
    def lineage(self) -> int:
        """The same for every version of a memory."""
        return self.first_id or self.id

    @property
    def source_ids(self) -> tuple[int, ...]:
        return tuple(json.loads(self.sources)) if self.sources else ()

    @property
    def wording(self) -> str:
        """The text, behind its key unless it names that itself."""
        keyed = self.key and not self.standing and self.key.casefold() not in self.text.casefold()
        return f"{self.key}: {self.text}" if keyed else self.text

    def public(self, score: float | None = None) -> Memory:
        return Memory(
            **{name: getattr(self, name) for name in _SHARED_FIELDS},
            metadata=ReadOnly(json.loads(self.metadata) if self.metadata else {}),
            sources=self.source_ids,
            score=score,
        )


_SHARED_FIELDS = [name for name in Memory.__slots__ if name not in ("metadata", "sources", "score")]


def in_force(rows: Iterable[Stored]) -> dict[str, Stored]:
    """For each slot, the row that shadows the others: a locked one, else the narrowest."""
    widest_first = sorted(rows, key=lambda row: (row.locked, -LEVELS.index(row.level)))
    return {row.slot: row for row in widest_first}


def slot_for(key: str | None, text: str) -> str:
    """What an owner can hold only one of: the key, or for a memory without one, its wording."""
    name = words.name(key or text) or key or text
    if key and len(name) <= 100:
        return name
    return "#" + hashlib.blake2b(name.encode(), digest_size=12).hexdigest()


@dataclass(frozen=True, slots=True)
class Entity:
    name: str
    type: str


@dataclass(frozen=True, slots=True)
class Relation:
    source: str
    relation: str
    target: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    """A memory that is not stored yet."""

    text: str
    kind: str
    source: str
    key: str | None = None
    sql: str | None = None
    importance: str | None = None
    locked: bool = False
    status: Status = "active"
    expires_at: datetime | None = None
    metadata: str | None = None
    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    sources: tuple[int, ...] = ()
    shadows: str | None = None  # the slot of a wider memory that this one stands in for

    @property
    def slot(self) -> str:
        return self.shadows or slot_for(self.key, self.text)


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Narrows a search. The default is everything that holds now."""

    kinds: tuple[str, ...] = ()
    status: str = "active"
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_of_the_present(self) -> bool:
        return not self.as_of and self.status == "active"


class Turn(NamedTuple):
    """A question and its answer. The fields are columns of the chat history."""

    uid: str
    namespace: str
    user_id: str
    agent_id: str
    session_id: str
    question: str
    answer: str | None
    sql: str | None
    route: str | None
    status: str
    created_at: datetime
    id: int = 0  # until it is stored
    attempts: int = 0
    outages: int = 0
