"""Whole messages and attempts, what a memory rests on, the generations that prove a snapshot current, and tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

MEMORIES, SHORT_TERM = "memori_long_term_memory", "memori_short_term_memory"
RANDOM = {"sqlite": "random()", "postgresql": "CAST(random() * 9e18 AS bigint)"}
# A use changes nothing that a snapshot holds.
CHANGES = "UPDATE OF status, slot, first_id, kind, key, text, sql, importance, locked, valid_from, expires_at"
TRIGGERS = (
    ("insert", "INSERT", MEMORIES, "new"),
    ("update", CHANGES, MEMORIES, "new"),
    ("delete", "DELETE", MEMORIES, "old"),
    ("promote", "INSERT", SHORT_TERM, "new"),
    ("evict", "DELETE", SHORT_TERM, "old"),
)


def index(name: str, *columns: str, where: str) -> None:
    only = sa.text(where)
    op.create_index(f"memori_memory_{name}", MEMORIES, list(columns), sqlite_where=only, postgresql_where=only)


def create_generations() -> None:
    dialect = op.get_context().dialect.name
    op.create_table(
        "memori_generations",
        sa.Column("owner", sa.String, primary_key=True),
        sa.Column("generation", sa.BigInteger, nullable=False),
    )
    op.execute(f"INSERT INTO memori_generations SELECT owner, {RANDOM[dialect]} FROM {MEMORIES} GROUP BY owner")
    for name, event, table, row in TRIGGERS:
        trigger = f"memori_generation_{name}"
        body = (
            f"INSERT INTO memori_generations VALUES ({row}.owner, {RANDOM[dialect]})\n"
            "    ON CONFLICT (owner) DO UPDATE SET generation = excluded.generation;"
        )
        if dialect == "sqlite":
            op.execute(f"CREATE TRIGGER {trigger} AFTER {event} ON {table}\nBEGIN\n    {body}\nEND")
            continue
        op.execute(
            f"CREATE OR REPLACE FUNCTION {trigger}() RETURNS trigger LANGUAGE plpgsql\n"
            f"SET search_path FROM CURRENT AS $$ BEGIN\n    {body}\n    RETURN NULL;\nEND $$"
        )
        op.execute(f"CREATE TRIGGER {trigger} AFTER {event} ON {table}\n    FOR EACH ROW EXECUTE FUNCTION {trigger}()")


def create_tokens_and_test_runs() -> None:
    moment = sa.DateTime(timezone=True)
    op.create_table(
        "memori_tokens",
        sa.Column("digest", sa.String, primary_key=True),
        *(sa.Column(name, sa.String, nullable=False) for name in ("namespace", "name", "role")),
        sa.Column("created_at", moment, nullable=False),
        *(sa.Column(name, moment) for name in ("expires_at", "revoked_at")),
    )
    op.create_table(
        "memori_test_runs",
        sa.Column("namespace", sa.String, primary_key=True),
        sa.Column("at", moment, nullable=False),
        sa.Column("model", sa.String, nullable=False),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("questions", "with_memory", "without_memory")),
    )


def upgrade() -> None:
    create_tokens_and_test_runs()
    op.add_column("memori_chat_history", sa.Column("message", sa.String))
    op.add_column("memori_chat_history", sa.Column("extraction_cost", sa.Float))
    for name in ("earlier", "resent_tokens", "ran", "refusal", "waived"):
        op.add_column("memori_steps", sa.Column(name, sa.Integer if name == "resent_tokens" else sa.String))
    op.add_column("memori_audit", sa.Column("decision", sa.String))
    op.add_column(MEMORIES, sa.Column("rests_on", sa.String))
    op.add_column(MEMORIES, sa.Column("aliases", sa.String))
    op.add_column(MEMORIES, sa.Column("filters", sa.Boolean))
    for name in ("offered", "opening", "standing"):
        op.drop_index(f"memori_memory_{name}", MEMORIES)
    index("standing", "owner", where="status = 'active' AND (kind IN ('preference', 'rule') OR locked AND filters)")
    index("scheduled", "namespace", "user_id", where="status = 'scheduled'")
    create_generations()
