"""What the public methods return, besides memories. All of it is immutable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from memori_sql.text.strings import one_line
from memori_sql.types import Memory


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
    """The stored memories in the block, the most needed first. Earlier analyses are only in `text`."""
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
class Policy:
    """One training of a selector, which chooses the example ("episode") or the hint ("step") to offer."""

    id: int
    horizon: str
    status: str
    """One of "live", "trial" (not yet seen to beat the static policy), "replaced", "retired" and "rolled back"."""
    user_id: str
    """The only user whom it serves, if it rests on their turns alone; else empty."""
    weights: Mapping[str, float] = field(hash=False)
    turns: int
    users: int
    gain: float
    """Its estimated reward less the static policy's, on held-out turns. Rewards run from 0 to 1."""
    margin: float
    """What that gain is at the least, with 95% confidence and whichever one user is left out. Above 0 it goes live."""
    trained_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Score:
    """How many of the team's verified questions a model answered rightly, in one run of `memori-sql test`."""

    at: datetime
    model: str
    questions: int
    with_memory: int
    without_memory: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    """The memories as they are now, and the turns of the last days. A rate or time of no calls is None."""

    memories: int
    in_review: int
    kinds: Mapping[str, int] = field(hash=False)
    importance: Mapping[str, int] = field(hash=False)
    turns: int
    users: int
    """Those who had a turn."""
    recalls: int
    hit_rate: float | None
    """The share of turns whose model was given a block."""
    tokens_injected: int
    tokens_resent: int
    """Of earlier blocks, which a conversation's later calls hold again."""
    recall_p50_ms: float | None
    recall_p99_ms: float | None
    extractions: int
    """Model calls that gave a usable answer."""
    extraction_failures: int
    extraction_tokens: int
    duplicates_avoided: int
    """Restatements that added no memory, and duplicates that upkeep merged."""
    checked: int
    violations: int
    """Of the `checked` queries, those that violate a memory."""
    answers: int
    """Turns in which the model wrote SQL."""
    corrected: int
    """Of those, the ones that a person corrected or called wrong."""
    block_cost: float
    """In dollars, at litellm's list prices, for new and resent blocks. A provider's cache can make it less."""
    learning_cost: float
    unpriced_tokens: int
    """Of blocks and learning, for models whose prices are not known. The costs leave them out."""
    last_test: Score | None
    days: Mapping[str, Mapping[str, float | None]] = field(hash=False)
    """For each UTC date: the memories `added`, `answers`, `corrected`, and the figures on recall."""

    @property
    def extraction_success(self) -> float | None:
        calls = self.extractions + self.extraction_failures
        return self.extractions / calls if calls else None


@dataclass(frozen=True, slots=True, kw_only=True)
class Health:
    """How an instance is doing. What could not be read from the database is None."""

    ok: bool
    """The database, learning and any embedder work, no turn was parked today, and every locked rule is in force."""
    database: str
    """One of "ok", "unwritable" (locked, full or read-only) and "unreachable" (down or hanging)."""
    database_error: str | None
    pending: int | None = None
    """Turns that are stored and not yet learned from."""
    oldest_pending_seconds: float | None = None
    parked: int | None = None
    """Turns on which extraction was given up."""
    extraction_error: str | None = None
    """Why pending turns wait, if one has failed or the day's limit on model calls is reached."""
    embedding_error: str | None
    """Why the embedder's last call failed, if it did."""
    last_upkeep: datetime | None = None
    held: int
    """Writes that wait for the database, in this process or in the spool."""
    dropped: int
    """Writes that this process dropped: neither the spool nor its memory had room, or the database rejected them."""
    omitted_rules: tuple[int, ...] = ()
    """The ids of the rules that bore on a question in the last hour, in this process, and did not fit its block."""
    broken_rules: Mapping[int, str] = field(default_factory=dict, hash=False)
    """For each locked memory that cannot be injected, checked or enforced, why not."""
    interception: Mapping[str, str] = field(hash=False)
    """For each known client library that is loaded: "full", "reduced" or "not covered". Empty unless enabled.

    A client is "reduced" once a call has reached a model by a way that is not read. A warning names that way.
    """
    calls_seen: int = 0
    """How many calls to a model this instance has intercepted."""
    conscious_ingest: bool
    auto_ingest: bool
    extractor: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Schema:
    """A database as `sync_schema` found it."""

    datasource: str
    """Its name, for `scope(datasource=)`. If none was given, it is an automatic one."""
    dialect: str
    tables: Mapping[str, Mapping[str, str]] = field(hash=False)
    """For each table and view, its columns with their types. Outside the default schema, a name is "schema.table"."""
    foreign_keys: Mapping[str, str] = field(hash=False)
    """From one "table.column" to the one that it refers to."""
    comments: Mapping[str, str] = field(hash=False)
    """For each "table.column" that has one."""
    values: Mapping[str, Sequence[str]] = field(hash=False)
    """For each "table.column" that was sampled, its values, the most frequent first."""
    withheld: tuple[Memory, ...]
    """The caller's memories that use a column which is not there."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Verdict:
    """What a query does about one rule or definition."""

    memory: Memory
    outcome: str
    """One of "obeyed", "violated", "not applicable", "waived" and "unknown"."""
    reason: str
    clause: str | None
    """Where the memory shows in the query, such as "WHERE"."""

    def __str__(self) -> str:
        return f"{self.outcome}: {one_line(self.memory.text)} ({self.reason})"


@dataclass(frozen=True, slots=True, kw_only=True)
class Check:
    """A query held against what is remembered."""

    sql: str
    verdicts: tuple[Verdict, ...]
    repaired_sql: str | None = None
    """The query with missing filters added and superseded fragments replaced, as far as that is safe."""
    remaining: tuple[Verdict, ...] = ()
    """The violations that `repaired_sql` still has; without a repair, all of them."""

    @property
    def violations(self) -> tuple[Verdict, ...]:
        return tuple(verdict for verdict in self.verdicts if verdict.outcome == "violated")

    @property
    def ok(self) -> bool:
        """No violation was found. Some verdicts may still be "unknown"."""
        return not self.violations


@dataclass(frozen=True, slots=True, kw_only=True)
class Influence:
    """The part that one memory played in a turn. Who taught it, and when, is on the memory."""

    memory: Memory
    reason: str
    """Why recall considered it: "locked", "named", "dependency", "standing", "table", "short-term", "search",
    "example", "fix", or "earlier" for one that an earlier block of the conversation had."""
    omission: str | None
    """Why it was left out of the block, if it was: "budget", "overruled", "withheld" or "ended"."""
    verdict: Verdict | None
    differs_from: Memory | None
    """The team's memory that this personal one shadows, or the personal one that this locked one overrides."""

    @property
    def injected(self) -> bool:
        return self.omission is None

    def __str__(self) -> str:
        memory, verdict, other = self.memory, self.verdict, self.differs_from
        facts = [
            f"{self.reason}, {f'omitted ({self.omission})' if self.omission else 'injected'}",
            verdict and verdict.outcome + (f" in {verdict.clause}" if verdict.clause else ""),
            f"taught{f' by {memory.taught_by}' if memory.taught_by else ''} on {memory.valid_from:%Y-%m-%d}",
            other and f"differs from the {'personal' if other.user_id else 'team'} one: {other.text}",
        ]
        return one_line(f"{memory.text} [{'; '.join(fact for fact in facts if fact)}]")


@dataclass(frozen=True, slots=True, kw_only=True)
class Attempt:
    """One query that the model wrote, and what became of it."""

    sql: str
    verdicts: tuple[Verdict, ...]
    refusal: str | None
    """Why the assistant did not let it run, if it did not."""
    ran: str | None
    """What reached the database, after any repair. None if nothing did, or nobody has said."""
    ran_verdicts: tuple[Verdict, ...]
    outcome: str | None
    """One of "ok", "empty", "failed", "corrected" and "not run", if it is known."""
    error: str | None
    """The database's, with any values masked."""
    correction: str | None
    """The query that a person gave in its place."""
    score: float | None


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation:
    """Why a turn's SQL is what it is, as far as memory goes. Print it for a report."""

    turn: int
    question: str
    sql: str | None
    memories: tuple[Influence, ...]
    checks: tuple[Check, ...]
    """One for each step that wrote SQL, oldest first."""
    block: str = ""
    """What was added to the turn's calls, exactly as it was sent."""
    earlier_blocks: tuple[str, ...] = ()
    """Those of the conversation's earlier turns, which its calls were sent too."""
    attempts: tuple[Attempt, ...] = ()

    def __str__(self) -> str:
        opening = [f"Question: {one_line(self.question)}", f"SQL: {one_line(self.sql or '(none)')}"]
        for last in self.attempts[-1:]:
            opening += [f"Not run: {one_line(last.refusal)}"] if last.refusal else []
            opening += [f"Ran as: {one_line(last.ran)}"] if last.ran and last.ran != last.sql else []
        return "\n".join([*opening, *(f"- {it}" for it in self.memories)])


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction:
    """An answer that its user put right."""

    turn: int
    user_id: str
    question: str
    sql: str
    corrected_sql: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    """A change to the team's memory, for whoever runs the namespace to accept or dismiss."""

    id: str
    kind: Literal["blame", "conflict", "override", "agreement", "log"]
    summary: str
    text: str | None = None
    """What accepting makes the team's. None if accepting only forgets those in `replaces`."""
    sql: str | None = None
    memories: tuple[Memory, ...] = ()
    """Those that it is about, with the proposed one first."""
    replaces: tuple[Memory, ...] = ()
    """Those that accepting closes."""
    corrections: tuple[Correction, ...] = ()
    queries: int = 0
    """How many different queries of a log have it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class QueryLog:
    """What `import_queries` found."""

    queries: int
    """The different ones that were read."""
    repeats: int
    unparsed: int
    others: int
    """Statements that are not queries."""
    suggestions: tuple[Suggestion, ...]
