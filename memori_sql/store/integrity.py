"""Looks for damage: a part of the schema that is missing, or something derived that has fallen out of step."""

from collections.abc import Iterator

from sqlalchemy import Connection, func, inspect, select, text

from memori_sql.store.memories import ACTIVE
from memori_sql.store.tables import MEMORIES, OWNERS, metadata

_TRIGGERS = {
    "sqlite": (text("SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND name LIKE 'memori%'"), 11),
    "postgresql": (
        text(
            "SELECT count(*) FROM pg_trigger WHERE tgrelid = 'memori_long_term_memory'::regclass AND tgname ~ '^memori'"
        ),
        6,
    ),
}


def faults(connection: Connection) -> Iterator[str]:
    inspector = inspect(connection)
    if missing := [name for name in metadata.tables if not inspector.has_table(name)]:
        yield f"tables are missing: {', '.join(missing)}"
        return
    counted, expected = _TRIGGERS[connection.dialect.name]
    if connection.execute(counted).scalar_one() < expected:
        yield "a trigger is missing"
    active = select(func.count()).select_from(MEMORIES).where(ACTIVE).scalar_subquery()
    if connection.scalar(select(active - select(func.coalesce(func.sum(OWNERS.c.memories), 0)).scalar_subquery())):
        yield "memori_owners does not count the active memories; `memori-sql copy` to a new database mends that"
    if connection.dialect.name == "sqlite" and (found := connection.scalar(text("PRAGMA quick_check(1)"))) != "ok":
        yield f"the file is damaged: {found}"
