"""The tables and the full-text index."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)
IDENTITY = ("namespace", "user_id", "agent_id", "session_id")


def required(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_, nullable=False) for name in names]


def optional(type_: Any, *names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, type_) for name in names]


def memory_id() -> sa.Column[Any]:
    memory = sa.ForeignKey("memori_long_term_memory.id", ondelete="CASCADE")
    return sa.Column("memory_id", ID, memory, nullable=False, autoincrement=False)


def index(name: str, table: str, *columns: str, where: str | None = None, unique: bool = False) -> None:
    condition = sa.text(where) if where else None
    op.create_index(name, table, list(columns), unique=unique, sqlite_where=condition, postgresql_where=condition)


def prefixed_terms(row: str) -> str:
    """Each term behind the start of its owner's digest, so that one owner's search never walks another's rows."""
    prefix = f"substr({row}owner, 1, 10)"
    return f"{prefix} || replace({row}terms, ' ', ' ' || {prefix})"


def upgrade() -> None:
    create_turns()
    create_steps()
    create_selectors()
    create_catalogs()
    create_memories()
    create_graph()
    create_embeddings()
    create_upkeep()
    create_audit()
    if op.get_context().dialect.name == "sqlite":
        create_fts5()
        create_sqlite_counting()
    else:
        create_gin()
        create_postgres_counting()


def create_turns() -> None:
    table = "memori_chat_history"
    op.create_table(
        table,
        sa.Column("id", ID, primary_key=True),
        *required(sa.String, "uid", *IDENTITY, "question"),
        *optional(sa.String, "answer", "sql"),
        *required(sa.Integer, "steps"),
        *optional(sa.String, "route"),
        *required(sa.String, "status"),
        *required(sa.Integer, "attempts", "outages"),
        *optional(sa.String, "error"),
        *required(sa.Integer, "extractions", "extraction_failures", "extraction_tokens"),
        *required(TIME, "created_at", "ready_at"),
        sqlite_autoincrement=True,
    )
    index("memori_chat_uid", table, "namespace", "uid", unique=True)
    index("memori_chat_user", table, "namespace", "user_id", "created_at")
    index("memori_chat_pending", table, "namespace", "user_id", "created_at", where="status = 'pending'")
    index("memori_chat_parked", table, "namespace", where="status = 'parked'")
    op.create_table(
        "memori_users",
        *required(sa.String, "namespace", "user_id"),
        *optional(sa.String, "summary", "lease"),
        *optional(TIME, "lease_until"),
        sa.PrimaryKeyConstraint("namespace", "user_id"),
    )


def create_steps() -> None:
    table = "memori_steps"
    op.create_table(
        table,
        sa.Column("id", ID, primary_key=True),
        sa.Column("turn_id", ID, sa.ForeignKey("memori_chat_history.id", ondelete="CASCADE"), nullable=False),
        *required(sa.String, "uid", "namespace"),
        *optional(sa.String, "trace"),
        *optional(sa.Float, "recall_ms"),
        *optional(sa.Integer, "tokens"),
        *optional(sa.String, "sql", "verdicts", "fate", "error", "correction"),
        *optional(sa.Float, "score"),
        *optional(TIME, "reported_at"),
        *optional(sa.String, "fingerprint"),
        *optional(ID, "follows"),
        *required(sa.Boolean, "due"),
        sqlite_autoincrement=True,
    )
    index("memori_step_turn", table, "turn_id", "uid", "namespace", unique=True)
    index("memori_step_unchecked", table, "id", where="sql IS NOT NULL AND verdicts IS NULL")
    index("memori_step_due", table, "id", where="due")
    index("memori_step_fate", table, "fingerprint", "reported_at", where="fingerprint IS NOT NULL")


def create_selectors() -> None:
    table = "memori_choices"
    op.create_table(
        table,
        sa.Column("id", ID, primary_key=True),
        sa.Column("turn_id", ID, sa.ForeignKey("memori_chat_history.id", ondelete="CASCADE")),
        *required(sa.String, "uid", "namespace", "user_id", "horizon", "features"),
        *required(sa.Integer, "static", "chosen"),
        *required(sa.Float, "probability"),
        *optional(sa.Float, "reward", "judged"),
        sqlite_autoincrement=True,
    )
    index("memori_choice_turn", table, "turn_id")
    index("memori_choice_horizon", table, "namespace", "horizon", "id")
    op.create_table(
        "memori_policies",
        sa.Column("id", ID, primary_key=True),
        *required(sa.String, "namespace", "horizon", "user_id", "status", "weights"),
        *required(sa.Integer, "turns", "users"),
        *required(sa.Float, "gain", "margin"),
        *required(TIME, "trained_at"),
        sqlite_autoincrement=True,
    )
    index("memori_policy_horizon", "memori_policies", "namespace", "horizon", "id")


def create_catalogs() -> None:
    op.create_table(
        "memori_catalogs",
        *required(sa.String, "namespace", "user_id", "source"),
        *required(TIME, "updated_at"),
        *required(sa.String, "digest", "content"),
        sa.PrimaryKeyConstraint("namespace", "user_id"),
    )


def create_memories() -> None:
    table = "memori_long_term_memory"
    op.create_table(
        table,
        sa.Column("id", ID, primary_key=True),
        *required(sa.String, *IDENTITY, "kind"),
        *optional(sa.String, "key"),
        *required(sa.String, "text"),
        *optional(sa.String, "sql"),
        *required(sa.String, "importance"),
        *required(sa.Boolean, "locked"),
        *required(sa.String, "status", "source", "taught_by"),
        *optional(ID, "turn_id", "first_id"),
        *required(sa.Integer, "uses"),
        *required(TIME, "last_used_at", "valid_from"),
        *optional(TIME, "valid_to", "expires_at"),
        *optional(sa.Text, "metadata"),
        *optional(sa.String, "sources"),
        *required(sa.String, "owner", "slot", "terms", "head"),
        sqlite_autoincrement=True,
    )
    index("memori_memory_active", table, "owner", "slot", "namespace", where="status = 'active'", unique=True)
    index("memori_memory_inactive", table, "owner", "slot", where="status <> 'active'")
    standing = "status = 'active' AND kind IN ('preference', 'rule')"
    index("memori_memory_standing", table, "owner", where=standing)
    index("memori_memory_versions", table, "first_id", where="first_id IS NOT NULL")
    index("memori_memory_user", table, "user_id", "namespace")
    op.create_table(
        "memori_owners",
        *required(sa.String, "owner", "namespace"),
        *required(sa.Integer, "memories"),
        sa.PrimaryKeyConstraint("owner", "namespace"),
    )
    index("memori_owner_namespace", "memori_owners", "namespace", "owner")


def create_graph() -> None:
    op.create_table(
        "memori_entities",
        memory_id(),
        *required(sa.String, "slot", "namespace", "owner", "name", "type"),
        sa.PrimaryKeyConstraint("memory_id", "slot"),
    )
    index("memori_entity_name", "memori_entities", "owner", "slot")
    op.create_table(
        "memori_relationships",
        memory_id(),
        *required(sa.String, "source_slot", "relation", "target_slot", "namespace", "owner", "source", "target"),
        sa.PrimaryKeyConstraint("memory_id", "source_slot", "relation", "target_slot"),
    )
    for end in ("source", "target"):
        index(f"memori_edge_{end}", "memori_relationships", "owner", f"{end}_slot")


def create_embeddings() -> None:
    table = "memori_embeddings"
    op.create_table(
        table,
        sa.Column("id", ID, primary_key=True),
        memory_id(),
        *required(sa.String, "namespace", "owner", "model"),
        *required(sa.LargeBinary().with_variant(sa.ARRAY(sa.REAL), "postgresql"), "vector"),
        sqlite_autoincrement=True,
    )
    index("memori_embedding_memory", table, "memory_id", "model", unique=True)
    index("memori_embedding_owner", table, "owner", "model", "id")


def create_upkeep() -> None:
    op.create_table(
        "memori_short_term_memory",
        memory_id(),
        *required(sa.String, "namespace", "owner"),
        *required(sa.Float, "score", "importance_score", "frequency_score", "recency_score"),
        *optional(TIME, "expires_at"),
        sa.PrimaryKeyConstraint("memory_id"),
    )
    index("memori_short_term_owner", "memori_short_term_memory", "owner")
    op.create_table(
        "memori_upkeep_runs",
        *required(sa.String, "namespace"),
        *required(TIME, "started_at"),
        *optional(TIME, "lease_until", "finished_at"),
        sa.PrimaryKeyConstraint("namespace"),
    )


def create_audit() -> None:
    op.create_table(
        "memori_audit",
        sa.Column("id", ID, primary_key=True),
        *required(TIME, "at"),
        *required(sa.String, "namespace", "user_id", "action"),
        *optional(ID, "memory_id"),
        *required(sa.String, "by_user", "by_agent", "source"),
        sqlite_autoincrement=True,
    )
    index("memori_audit_erasures", "memori_audit", "namespace", "user_id", "at", where="action = 'erased user'")


def create_fts5() -> None:
    op.execute(
        "CREATE VIEW memori_search_source AS\n"
        f"    SELECT id, {prefixed_terms('')} AS terms\n"
        "    FROM memori_long_term_memory WHERE status = 'active'"
    )
    op.execute(
        "CREATE VIRTUAL TABLE memori_search USING fts5(\n"
        "    terms, content=memori_search_source, content_rowid=id,\n"
        "    detail=none, columnsize=0, tokenize=\"ascii tokenchars '.'\"\n)"
    )
    add = (
        "INSERT INTO memori_search (rowid, terms)\n"
        f"    SELECT new.id, {prefixed_terms('new.')} WHERE new.status = 'active';"
    )
    remove = (
        "INSERT INTO memori_search (memori_search, rowid, terms)\n"
        f"    SELECT 'delete', old.id, {prefixed_terms('old.')} WHERE old.status = 'active';"
    )
    for name, event, body in (
        ("insert", "INSERT", add),
        ("delete", "DELETE", remove),
        ("update", "UPDATE OF status, owner, terms", f"{remove}\n    {add}"),
    ):
        op.execute(
            f"CREATE TRIGGER memori_search_{name} AFTER {event} ON memori_long_term_memory BEGIN\n    {body}\nEND"
        )


COUNT_IN = """INSERT INTO memori_owners SELECT new.owner, new.namespace, 1 WHERE new.status = 'active'
    ON CONFLICT (owner, namespace) DO UPDATE SET memories = memori_owners.memories + 1;"""
COUNT_OUT = """UPDATE memori_owners SET memories = memories - 1 WHERE owner = old.owner AND old.status = 'active';
    DELETE FROM memori_owners WHERE owner = old.owner AND memories = 0 AND old.status = 'active';"""
COUNTING = (
    ("insert", "INSERT", COUNT_IN),
    ("delete", "DELETE", COUNT_OUT),
    ("update", "UPDATE OF status, owner", f"{COUNT_IN}\n    {COUNT_OUT}"),
)


def create_sqlite_counting() -> None:
    for name, event, body in COUNTING:
        op.execute(
            f"CREATE TRIGGER memori_count_{name} AFTER {event} ON memori_long_term_memory\nBEGIN\n    {body}\nEND"
        )


def create_postgres_counting() -> None:
    for name, event, body in COUNTING:
        op.execute(
            f"CREATE OR REPLACE FUNCTION memori_count_{name}() RETURNS trigger LANGUAGE plpgsql\n"
            f"SET search_path FROM CURRENT AS $$ BEGIN\n    {body}\n    RETURN NULL;\nEND $$"
        )
        op.execute(
            f"CREATE TRIGGER memori_count_{name} AFTER {event} ON memori_long_term_memory\n"
            f"    FOR EACH ROW EXECUTE FUNCTION memori_count_{name}()"
        )


def create_gin() -> None:
    op.execute(
        "ALTER TABLE memori_long_term_memory ADD COLUMN search tsvector GENERATED ALWAYS AS (\n"
        f"    CASE WHEN status = 'active' THEN array_to_tsvector(string_to_array({prefixed_terms('')}, ' ')) END\n"
        ") STORED"
    )
    op.execute("CREATE INDEX memori_search ON memori_long_term_memory USING gin (search) WITH (fastupdate = off)")
    # The planner expects any term in one row of 200. In a large table it would compile the query, or scan, for nothing.
    op.execute(
        "CREATE OR REPLACE FUNCTION memori_postings(prefixed text[]) RETURNS TABLE (term text, ids text)\n"
        "LANGUAGE plpgsql STABLE SET jit = off SET enable_seqscan = off SET plan_cache_mode = force_generic_plan\n"
        "AS $$ BEGIN RETURN QUERY\n"
        "    SELECT asked, (\n"
        "        SELECT json_agg(id)::text FROM memori_long_term_memory WHERE search @@ quote_literal(asked)::tsquery\n"
        "    ) FROM unnest(prefixed) AS asked;\n"
        "END $$"
    )
