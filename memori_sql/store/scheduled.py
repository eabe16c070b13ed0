"""Memories that were taught ahead of their first day. Each waits in the slot that it will take."""

from sqlalchemy import Connection, bindparam, select, text, update

from memori_sql.identity import Scope
from memori_sql.store import reads, versions
from memori_sql.store.audit import UPKEEP
from memori_sql.store.database import Database
from memori_sql.store.memories import COLUMNS, M
from memori_sql.store.tables import MEMORIES
from memori_sql.system import clock
from memori_sql.types import Stored

_DUE = (
    select(*COLUMNS)
    .where(text("status = 'scheduled'"), M.namespace == bindparam("namespace"), M.valid_from <= bindparam("now"))
    .order_by(M.valid_from, M.id)
)


def _due(connection: Connection, namespace: str) -> list[Stored]:
    return list(map(Stored._make, reads.rows(connection, _DUE, {"namespace": namespace, "now": clock.now()})))


def begin_due(database: Database, namespace: str) -> None:
    """Put in force those whose day has come. Recall writes nothing, and works the same out for itself."""
    with database.read() as connection:
        owners = set(map(Scope.of, _due(connection, namespace)))
    for owner in owners:
        with database.write(owner) as connection:
            for row in (it for it in _due(connection, namespace) if Scope.of(it) == owner):
                last = versions.continued(versions.latest(connection, owner, row.slot))
                if last and row.gives_way_to(last):
                    versions.close(connection, [row.id], "superseded", row.valid_from, UPKEEP)
                    continue
                versions.close(connection, [last.id] if last else [], "superseded", row.valid_from, UPKEEP)
                values = {
                    "status": "active",
                    "first_id": last.lineage if last else row.first_id,
                    "uses": last.uses if last else 0,
                }
                connection.execute(update(MEMORIES).where(M.id == row.id).values(values))
