"""The tables. The full-text index and the triggers are not here: each dialect's are in the migration.

An owner's digest covers its namespace. Indexes lead with the owner, so that a planner cannot settle for the namespace.
"""

from datetime import datetime
from typing import Any

from sqlalchemy import ARRAY, REAL, BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Text, text
from sqlalchemy.orm import registry
from sqlmodel import Field, SQLModel

VERSION_TABLE = "memori_alembic_version"

STANDING = "(kind IN ('preference', 'rule') OR locked AND filters)"
# On SQLite only INTEGER is the rowid, and it has 64 bits anyway.
_ID = BigInteger().with_variant(Integer(), "sqlite")
_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


def _id() -> Any:
    return Field(sa_column=Column(_ID, primary_key=True))


def _memory_id(*, primary_key: bool = False) -> Any:
    memory = ForeignKey("memori_long_term_memory.id", ondelete="CASCADE")
    return Field(sa_column=Column(_ID, memory, nullable=False, primary_key=primary_key, autoincrement=False))


def _partial(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    return Index(name, *columns, unique=unique, sqlite_where=text(where), postgresql_where=text(where))


class Base(SQLModel, registry=registry()):
    """Has metadata of its own, so that the host's `create_all` and migrations never meet these tables."""


class ChatHistory(Base, table=True):
    """One turn. While its status is "pending", the row is also the job of learning from it."""

    __tablename__ = "memori_chat_history"
    __table_args__ = (
        Index("memori_chat_uid", "namespace", "uid", unique=True),
        Index("memori_chat_user", "namespace", "user_id", "created_at"),
        _partial("memori_chat_pending", "namespace", "user_id", "created_at", where="status = 'pending'"),
        _partial("memori_chat_parked", "namespace", where="status = 'parked'"),
        _NEVER_REUSE_IDS,
    )

    id: int = _id()
    uid: str  # made by the writer, so that repeating a write whose outcome is unknown adds no second row
    namespace: str
    user_id: str
    agent_id: str
    session_id: str
    question: str
    answer: str | None
    sql: str | None  # the last query of any step: a tool loop ends in prose
    steps: int
    route: str | None
    status: str
    attempts: int
    outages: int
    error: str | None
    extractions: int  # model calls that succeeded; a batch's are counted on its first turn
    extraction_failures: int
    extraction_tokens: int
    created_at: datetime
    ready_at: datetime
    intent: str | None  # what the extraction model took the message for
    set_aside: str | None  # JSON: the slots of the rules that the message lifts for its own question
    template: str | None  # checksums of the application's own text around the question
    datasource: str | None  # the database that the question is about, if that is known
    message: str | None  # the whole of it, if `question` is only the part that seems to be the person's
    extraction_cost: float | None  # in dollars, if litellm knows the model's prices


class Steps(Base, table=True):
    """One call of a turn. The row is also a job: of checking SQL that has no verdicts, or of learning from a fate."""

    __tablename__ = "memori_steps"
    __table_args__ = (
        Index("memori_step_turn", "turn_id", "uid", "namespace", unique=True),
        _partial("memori_step_unchecked", "id", where="sql IS NOT NULL AND verdicts IS NULL"),
        _partial("memori_step_anchor", "anchor", where="anchor IS NOT NULL"),
        _partial("memori_step_due", "id", where="due"),
        _partial("memori_step_fate", "fingerprint", "reported_at", where="fingerprint IS NOT NULL"),
        _NEVER_REUSE_IDS,
    )

    id: int = _id()
    turn_id: int = Field(
        sa_column=Column(_ID, ForeignKey("memori_chat_history.id", ondelete="CASCADE"), nullable=False)
    )
    uid: str
    namespace: str
    trace: str | None  # JSON: for each memory that recall considered, its id, why, and why it was left out if it was
    recall_ms: float | None
    tokens: int | None  # of the block
    sql: str | None
    verdicts: str | None  # JSON: for each memory that was checked, its id, the outcome, the reason and the clause
    fate: str | None  # what came of the SQL, if that is known: "ok", "empty", "failed" or "corrected"
    error: str | None
    correction: str | None
    score: float | None
    reported_at: datetime | None
    fingerprint: str | None  # of the user and the SQL, once it has a fate
    follows: int | None = Field(sa_column=Column(_ID))  # the turn whose SQL this call's request found fault with
    due: bool
    block: str | None  # as it was sent; NULL once it is erased
    anchor: str | None  # a digest of the user and the conversation, up to the message that took the block
    block_offset: int | None  # in that message's text
    answer_mark: str | None  # a digest of the answer, which tells apart conversations that began alike
    earlier: str | None  # JSON: the uids of the steps whose blocks the request held again
    resent_tokens: int | None  # of those blocks
    ran: str | None  # the SQL that reached the database, if the application said so
    refusal: str | None  # why the assistant did not let it reach the database
    waived: str | None  # JSON: the ids of the memories that the assistant set aside for it


class Choices(Base, table=True):
    """What a selector chose among, and how that went. A synthetic one has no turn and no user."""

    __tablename__ = "memori_choices"
    __table_args__ = (
        Index("memori_choice_turn", "turn_id"),
        Index("memori_choice_horizon", "namespace", "horizon", "id"),
        _NEVER_REUSE_IDS,
    )

    id: int = _id()
    turn_id: int | None = Field(sa_column=Column(_ID, ForeignKey("memori_chat_history.id", ondelete="CASCADE")))
    uid: str  # of the step, or of the synthetic pair
    namespace: str
    user_id: str
    horizon: str
    features: str  # JSON: a list of numbers for each candidate
    static: int
    chosen: int
    probability: float
    reward: float | None
    judged: float | None


class Policies(Base, table=True):
    """The weights of a selector, and how they did on turns that they were not trained on."""

    __tablename__ = "memori_policies"
    __table_args__ = (Index("memori_policy_horizon", "namespace", "horizon", "id"), _NEVER_REUSE_IDS)

    id: int = _id()
    namespace: str
    horizon: str
    user_id: str  # the only user whom it serves, if it rests on their turns alone
    status: str
    weights: str  # JSON: a number for each feature's name
    turns: int
    users: int
    gain: float
    margin: float
    trained_at: datetime


class Catalogs(Base, table=True):
    """The tables and columns of a database that a namespace, or one of its users, asks about."""

    __tablename__ = "memori_catalogs"

    namespace: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)
    datasource: str = Field(primary_key=True)
    source: str  # "sync" or "prompt"
    updated_at: datetime
    digest: str
    content: str


class Suggestions(Base, table=True):
    """A suggestion that was dismissed, or that comes from a query log. The others are worked out when asked for."""

    __tablename__ = "memori_suggestions"

    namespace: str = Field(primary_key=True)
    digest: str = Field(primary_key=True)
    dismissed: bool
    habit: str | None  # JSON: what the log's queries have in common


class Users(Base, table=True):
    """The lease on a user's queue of turns."""

    __tablename__ = "memori_users"

    namespace: str = Field(primary_key=True)
    user_id: str = Field(primary_key=True)
    summary: str | None  # as version 0.1 wrote it; it is exported and erased, and not otherwise used
    lease: str | None
    lease_until: datetime | None


class LongTermMemory(Base, table=True):
    """One version of one memory."""

    __tablename__ = "memori_long_term_memory"
    __table_args__ = (
        _partial("memori_memory_active", "owner", "slot", "namespace", where="status = 'active'", unique=True),
        _partial("memori_memory_inactive", "owner", "slot", where="status <> 'active'"),
        _partial("memori_memory_standing", "owner", where=f"status = 'active' AND {STANDING}"),
        _partial("memori_memory_scheduled", "namespace", "user_id", where="status = 'scheduled'"),
        _partial("memori_memory_versions", "first_id", where="first_id IS NOT NULL"),
        Index("memori_memory_user", "user_id", "namespace"),
        _NEVER_REUSE_IDS,
    )

    id: int = _id()
    namespace: str
    user_id: str
    agent_id: str
    session_id: str
    kind: str
    key: str | None
    text: str
    sql: str | None
    importance: str
    locked: bool
    status: str
    source: str
    taught_by: str
    turn_id: int | None = Field(sa_column=Column(_ID))
    first_id: int | None = Field(sa_column=Column(_ID))
    uses: int
    last_used_at: datetime
    valid_from: datetime
    valid_to: datetime | None
    expires_at: datetime | None
    metadata_: str | None = Field(sa_column=Column("metadata", Text))
    sources: str | None  # of a summary: the ids of what it condenses, as a JSON list
    owner: str
    slot: str
    terms: str
    head: str
    tables: str | None  # JSON: those that the extraction model said it is about
    picks_rows: bool | None  # of a standing memory: False for "round to 2 decimals"; NULL if no model has said
    suspends: int | None = Field(sa_column=Column(_ID))  # the first version of a memory that waits until this one ends
    retired_sql: str | None  # a fragment that version 0.1 copied from a query, and that its text does not bear out
    rests_on: str | None  # JSON: the keys of the definitions that it needs
    aliases: str | None  # JSON: other words by which search finds it
    filters: bool | None  # whether its fragment picks the rows to keep


class Owners(Base, table=True):
    """How many active memories an owner has, if any. Triggers keep it."""

    __tablename__ = "memori_owners"
    __table_args__ = (Index("memori_owner_namespace", "namespace", "owner"),)

    owner: str = Field(primary_key=True)
    namespace: str = Field(primary_key=True)
    memories: int


class Generations(Base, table=True):
    """A random number that triggers replace whenever an owner's memories change."""

    __tablename__ = "memori_generations"

    owner: str = Field(primary_key=True)
    generation: int = Field(sa_column=Column(BigInteger, nullable=False))


class ShortTermMemory(Base, table=True):
    """A long-term memory that is offered without being searched for."""

    __tablename__ = "memori_short_term_memory"
    __table_args__ = (Index("memori_short_term_owner", "owner"),)

    memory_id: int = _memory_id(primary_key=True)
    namespace: str
    owner: str
    score: float
    importance_score: float
    frequency_score: float
    recency_score: float
    expires_at: datetime | None


class Entities(Base, table=True):
    """A thing that a memory mentions. It is visible, valid and erased with that memory."""

    __tablename__ = "memori_entities"
    __table_args__ = (Index("memori_entity_name", "owner", "slot"),)

    memory_id: int = _memory_id(primary_key=True)
    slot: str = Field(primary_key=True)
    namespace: str
    owner: str
    name: str
    type: str


class Relationships(Base, table=True):
    """An edge that a memory states between two of its entities."""

    __tablename__ = "memori_relationships"
    __table_args__ = (
        Index("memori_edge_source", "owner", "source_slot"),
        Index("memori_edge_target", "owner", "target_slot"),
    )

    memory_id: int = _memory_id(primary_key=True)
    source_slot: str = Field(primary_key=True)
    relation: str = Field(primary_key=True)
    target_slot: str = Field(primary_key=True)
    namespace: str
    owner: str
    source: str
    target: str


class Embeddings(Base, table=True):
    """The vector of an active memory. Within a namespace, the order of ids is the order of commits."""

    __tablename__ = "memori_embeddings"
    __table_args__ = (
        Index("memori_embedding_memory", "memory_id", "model", unique=True),
        Index("memori_embedding_owner", "owner", "model", "id"),
        _NEVER_REUSE_IDS,
    )

    id: int = _id()
    memory_id: int = _memory_id()
    namespace: str
    owner: str
    model: str
    # real[] casts to pgvector's types, so the table is the same with the extension and without.
    vector: bytes = Field(sa_column=Column(LargeBinary().with_variant(ARRAY(REAL), "postgresql"), nullable=False))


class UpkeepRuns(Base, table=True):
    """The latest scheduled upkeep of a namespace. Whoever moves `started_at` on has the next slot."""

    __tablename__ = "memori_upkeep_runs"

    namespace: str = Field(primary_key=True)
    started_at: datetime
    lease_until: datetime | None
    finished_at: datetime | None


class Audit(Base, table=True):
    """One change to one user's data."""

    __tablename__ = "memori_audit"
    __table_args__ = (
        _partial("memori_audit_erasures", "namespace", "user_id", "at", where="action = 'erased user'"),
        _NEVER_REUSE_IDS,
    )

    id: int = _id()
    at: datetime
    namespace: str
    user_id: str
    action: str
    memory_id: int | None = Field(sa_column=Column(_ID))
    by_user: str
    by_agent: str
    source: str
    decision: str | None  # what the person did, such as "imported", if this is part of a decision


class Tokens(Base, table=True):
    """A credential for the server. The token itself is not stored."""

    __tablename__ = "memori_tokens"

    digest: str = Field(primary_key=True)
    namespace: str
    name: str
    role: str
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None


class TestRuns(Base, table=True):
    """The latest test of a namespace's memory: how many of its verified questions were answered rightly."""

    __tablename__ = "memori_test_runs"

    namespace: str = Field(primary_key=True)
    at: datetime
    model: str
    questions: int
    with_memory: int
    without_memory: int


metadata = Base.metadata
AUDIT = metadata.tables["memori_audit"]
TURNS = metadata.tables["memori_chat_history"]
STEPS = metadata.tables["memori_steps"]
CHOICES = metadata.tables["memori_choices"]
POLICIES = metadata.tables["memori_policies"]
CATALOGS = metadata.tables["memori_catalogs"]
SUGGESTIONS = metadata.tables["memori_suggestions"]
USERS = metadata.tables["memori_users"]
MEMORIES = metadata.tables["memori_long_term_memory"]
OWNERS = metadata.tables["memori_owners"]
GENERATIONS = metadata.tables["memori_generations"]
SHORT_TERM = metadata.tables["memori_short_term_memory"]
ENTITIES = metadata.tables["memori_entities"]
RELATIONSHIPS = metadata.tables["memori_relationships"]
EMBEDDINGS = metadata.tables["memori_embeddings"]
UPKEEP_RUNS = metadata.tables["memori_upkeep_runs"]
TOKENS = metadata.tables["memori_tokens"]
TEST_RUNS = metadata.tables["memori_test_runs"]
