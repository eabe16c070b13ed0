"""The values that the layers hand to one another."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, NoReturn, TypeAlias, get_args

from memori_sql.text import words

if TYPE_CHECKING:
    import numpy
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[numpy.float32]"  # one, or one in each row

Kind = Literal[
    "preference",
    "rule",
    "term",
    "metric",
    "entity",
    "fact",
    "skill",
    "context",
    "summary",
    "example",
    "fix",
    "analysis",
]
Level = Literal["session", "agent", "user", "namespace"]
Importance = Literal["trivial", "low", "medium", "high", "critical"]
Status = Literal[
    "active",
    "review",
    "scheduled",
    "superseded",
    "withdrawn",
    "forgotten",
    "expired",
    "merged",
    "condensed",
    "withheld",
]
Outcome = Literal["obeyed", "violated", "not applicable", "waived", "unknown"]
Reason = Literal[
    "locked",
    "named",
    "dependency",
    "standing",
    "table",
    "short-term",
    "search",
    "unconfirmed",
    "analysis",
    "example",
    "fix",
    "earlier",
]
Role = Literal["member", "lead", "app"]
Horizon = Literal["episode", "step"]
Fate = Literal["ok", "empty", "failed", "corrected"]
Intent = Literal["question", "follow-up", "correction", "confirmation", "statement", "unrelated", "program"]
Omission = Literal["budget", "overruled", "withheld", "ended"]

LEVELS: tuple[Level, ...] = get_args(Level)  # narrowest first
IMPORTANCE: Mapping[str, float] = dict(zip(get_args(Importance), (0.1, 0.25, 0.5, 0.75, 1.0), strict=True))
STANDING_KINDS = ("preference", "rule")
DEFINITION_KINDS = ("term", "metric")
OBSERVED = "sql"  # the source of what is seen in replies: analyses, and the tables that a user works with
EXPERIENCE = "experience"  # the source of examples and fixes that were learned
WITHDRAWN = "This no longer applies: "  # before the text of a memory that one user, or for a time, does without
SYNONYM_OF = "synonym_of"  # in the metadata of a term that is only another name: the keys that it stands for
SOURCE = "imported_from"  # in an imported memory's metadata
UPSTREAM = "is_of_a_source"  # in the metadata of a note on a raw table, which only feeds others
TIME = "dated_by"  # in the metadata of an imported metric: the SQL of its time
COVERS = "covers_sql"  # in a rule's metadata: for each table that points to its own, a condition around `THE_RULE`
THE_RULE = "{rule}"
CATEGORIES = ("", "example", "fix", "analysis")  # each is indexed, counted and recalled apart from the others
_WITH = " #with "  # in a slot, before the symbols that tell "Revenue (€)" from "Revenue ($)"


class ReadOnly(dict[Any, Any]):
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
    """Where it came from: "api", "upkeep", "sql", "experience", or the extractor, "llm" or "rules"."""
    taught_by: str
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
    tables: tuple[str, ...] = field(default=(), compare=False)
    """The tables that it is about, in lower case, as far as its extraction, its fragment and the schema tell."""
    score: float | None = field(default=None, compare=False)
    """From 0 to 1, on the results of a search with a query."""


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
    taught_by: str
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
    turn_id: int | None
    tables: str | None
    picks_rows: bool | None
    suspends: int | None
    rests_on: str | None
    aliases: str | None
    filters: bool | None

    @property
    def level(self) -> Level:
        return "session" if self.session_id else "agent" if self.agent_id else "user" if self.user_id else "namespace"

    @property
    def standing(self) -> bool:
        """A filter that is locked is meant to hold, whatever kind it was given."""
        return self.kind in STANDING_KINDS or bool(self.locked and self.filters)

    @property
    def category(self) -> str:
        return category_of(self.slot)

    @property
    def datasource(self) -> str:
        """The one that it was defined for, if its term has a different meaning in another."""
        return self.slot.partition(in_datasource("", ""))[2]

    @property
    def lineage(self) -> int:
        """The same for every version of a memory."""
        return self.first_id or self.id

    @property
    def source_ids(self) -> tuple[int, ...]:
        return listed(self.sources)

    @property
    def named_tables(self) -> tuple[str, ...]:
        """Those that the extraction model, or the file that it was imported from, said it is about."""
        return listed(self.tables)

    @property
    def is_waiting(self) -> bool:
        """For review, or for its first day."""
        return self.status in ("review", "scheduled")

    @property
    def stands_for(self) -> set[str]:
        """If it is a synonym, the slots of its terms."""
        keys = self.noted(SYNONYM_OF)
        return {slot_for(str(it), "") for it in keys} if isinstance(keys, list) else set()

    @property
    def covers(self) -> Mapping[str, str]:
        return found if isinstance(found := self.noted(COVERS), dict) and self.sql else {}

    @property
    def whole_sql(self) -> str | None:
        """The fragment, with a condition for each table that it covers."""
        own = re.sub(r"(?i)^\s*(?:where|and)\s+|[;\s]+$", "", self.sql or "")
        parts = [str(it).replace(THE_RULE, own) for it in self.covers.values()]
        return " AND ".join([f"({own})", *parts]) if parts else self.sql

    def noted(self, key: str) -> object:
        """What its metadata has under this key."""
        return json.loads(self.metadata).get(key) if self.metadata and key in self.metadata else None

    @property
    def wording(self) -> str:
        """The text, behind its key unless it names that itself."""
        keyed = self.key and not self.standing and self.key.casefold() not in self.text.casefold()
        return f"{self.key}: {self.text}" if keyed else self.text

    def gives_way_to(self, holder: "Stored") -> bool:
        """Of a scheduled row whose day has come. One with a history only returns, after a change for a time."""
        is_replaced = self.first_id and not holder.valid_to and not holder.has_lapsed(self.valid_from)
        return bool(is_replaced) or holder.valid_from > self.valid_from

    def has_lapsed(self, now: datetime) -> bool:
        """Whether it is past its time, which upkeep may not have seen yet."""
        return bool(self.expires_at and self.expires_at <= now)

    def public(self, score: float | None = None) -> Memory:
        return Memory(
            **{name: getattr(self, name) for name in _SHARED_FIELDS},
            metadata=ReadOnly(json.loads(self.metadata) if self.metadata else {}),
            sources=self.source_ids,
            tables=self.named_tables,
            score=score,
        )


_SHARED_FIELDS = [name for name in Memory.__slots__ if name not in ("metadata", "sources", "tables", "score")]


@lru_cache(maxsize=4_096)
def listed(column: str | None) -> tuple[Any, ...]:
    return tuple(json.loads(column)) if column else ()


def in_force(rows: Iterable[Stored]) -> dict[str, Stored]:
    """For each slot, the row that shadows the others: a locked one, else the narrowest."""
    widest_first = sorted(rows, key=lambda row: (row.locked, -LEVELS.index(row.level)))
    return {row.slot: row for row in widest_first}


def slot_for(key: str | None, text: str) -> str:
    """What an owner can hold only one of: the key, or for a memory without one, its wording."""
    name = words.name(key or text) or key or text
    if not key or len(name) > 100:
        name = "#" + hashlib.blake2b(name.encode(), digest_size=12).hexdigest()
    return f"{name}{_WITH}{symbols}" if (symbols := words.symbols(key or text)[:20]) else name


def without_symbols(slot: str) -> str:
    return slot.partition(_WITH)[0]


def in_datasource(datasource: str, slot: str) -> str:
    """For a term that has another meaning in another of the user's databases."""
    return f"{slot} #in {datasource}"


def in_category(category: str, slot: str) -> str:
    return f"#{category} {slot}" if category else slot


def category_of(slot: str) -> str:
    name, gap, _ = slot.partition(" ")
    return name[1:] if gap and name[:1] == "#" and name[1:] in CATEGORIES else ""


@dataclass(frozen=True, slots=True)
class Entity:
    name: str
    type: str


@dataclass(frozen=True, slots=True)
class Relation:
    source: str
    relation: str
    target: str


LISTS = ("sources", "tables", "rests_on", "aliases")  # a draft's fields that are stored as JSON
_AS_STORED = (
    "text",
    "kind",
    "source",
    "key",
    "sql",
    "importance",
    "locked",
    "expires_at",
    "metadata",
    "picks_rows",
    "suspends",
    "taught_by",
)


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
    starts_at: datetime | None = None
    expires_at: datetime | None = None
    metadata: str | None = None
    rests_on: tuple[str, ...] = ()  # the keys of the definitions that it needs
    aliases: tuple[str, ...] = ()  # other words by which search finds it
    entities: tuple[Entity, ...] = ()
    relations: tuple[Relation, ...] = ()
    sources: tuple[int, ...] = ()
    tables: tuple[str, ...] = ()
    picks_rows: bool | None = None  # of a standing memory, if a model has said
    suspends: int | None = None  # the lineage of a memory that does not hold for as long as this one does
    taught_by: str | None = None  # if that is not who stores it
    shadows: str | None = None  # the slot of a wider memory that this one stands in for

    @classmethod
    def like(cls, row: Stored) -> "Draft":
        """What says the same as the row, in its slot. Entities and relations are in tables of their own."""
        lists: dict[str, Any] = {name: listed(getattr(row, name)) for name in LISTS}
        return cls(**{name: getattr(row, name) for name in _AS_STORED}, **lists, shadows=row.slot)

    @property
    def standing(self) -> bool:
        return self.kind in STANDING_KINDS

    @property
    def usual_importance(self) -> str:
        return self.importance or ("high" if self.standing else "medium")

    @property
    def slot(self) -> str:
        """An example or analysis without SQL is a note like any other."""
        category = self.kind if self.kind == "fix" or (self.kind in CATEGORIES and self.sql) else ""
        return self.shadows or in_category(category, slot_for(self.key, self.text))


@dataclass(frozen=True, slots=True, kw_only=True)
class SearchFilter:
    """Narrows a search. The default is everything that holds now."""

    kinds: tuple[str, ...] = ()
    status: str = "active"
    as_of: datetime | None = None
    since: datetime | None = None
    until: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    withheld: bool = False  # active, but for a column that is gone
    own: bool = False  # and none of the team's

    @property
    def is_of_the_present(self) -> bool:
        return not self.as_of and self.status == "active"


class Traced(NamedTuple):
    """What recall did with a memory. It is stored with each step of a turn."""

    id: int
    reason: Reason
    omission: Omission | None


class Report(NamedTuple):
    """What came of a query."""

    fate: Fate
    sql: str | None = None  # the query, if the report shows which; else it is the caller's last
    error: str | None = None  # in full, and so never stored
    correction: str | None = None
    score: float | None = None


class Handling(NamedTuple):
    """What the assistant did with a query that the model wrote."""

    written: str
    ran: str | None  # after any repair
    refusal: str | None
    waived: frozenset[int]


class Choice(NamedTuple):
    """What a selector did. An option is the position of a candidate, or one past the last for offering none."""

    horizon: Horizon
    features: Sequence[Sequence[float]]  # of each candidate
    static: int  # the option that the static policy takes
    chosen: int
    probability: float


class Given(NamedTuple):
    """What recall gave one call."""

    trace: Sequence[Traced]
    choices: Sequence[Choice] = ()
    tokens: int = 0
    milliseconds: float | None = None
    block: str = ""
    anchor: str = ""  # a digest of the user and the conversation, up to the message that took the block
    offset: int = 0  # in that message's text
    mark: str = ""  # a digest of the answer
    uid: str = ""  # of its step, once it is read back
    earlier: Sequence[str] = ()  # the steps whose blocks the request held again
    resent_tokens: int = 0

    @property
    def shown(self) -> list[int]:
        """The ids of the memories that the request held. An analysis is history, and is never taken back."""
        return [it.id for it in self.trace if it.omission is None and it.reason != "analysis"]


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
    intent: str | None = None  # an `Intent`, once a model has read the turn
    set_aside: str | None = None  # JSON: the slots of the rules that it lifts, in that model's judgement
    template: str | None = None  # checksums of the application's own text around the question
    datasource: str | None = None  # the database that it is about, if that is known
    message: str | None = None  # the whole of it, if `question` is only the part that seems to be the person's
