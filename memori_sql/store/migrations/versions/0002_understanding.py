"""What the extraction model says of a turn and of a memory, and the indexes by which recall finds that."""

import sqlalchemy as sa
from alembic import op

from memori_sql.store.migrations import adopted

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MEMORIES = "memori_long_term_memory"


def index(name: str, *columns: str | sa.TextClause, where: str) -> None:
    op.create_index(name, MEMORIES, list(columns), sqlite_where=sa.text(where), postgresql_where=sa.text(where))


def upgrade() -> None:
    for name in ("intent", "set_aside"):
        op.add_column("memori_chat_history", sa.Column(name, sa.String))
    op.add_column(MEMORIES, sa.Column("tables", sa.String))
    op.add_column(MEMORIES, sa.Column("picks_rows", sa.Boolean))
    op.add_column(MEMORIES, sa.Column("suspends", ID))
    op.add_column(MEMORIES, sa.Column("retired_sql", sa.String))
    index(
        "memori_memory_offered",
        "owner",
        "id",
        where="status = 'active' AND (kind IN ('term', 'metric') AND source = 'llm' "
        "OR kind IN ('fact', 'skill') AND (sql IS NOT NULL OR importance IN ('high', 'critical')))",
    )
    index(
        "memori_memory_opening", "owner", sa.text("substr(slot, 1, 3)"), where="status = 'active' AND key IS NOT NULL"
    )
    if not op.get_context().as_sql:  # the printed DDL is for an empty database
        adopted.retire(op.get_bind())
