"""Works out, for rows of an earlier format, what this version derives when it writes one. It calls no model."""

from sqlalchemy import Connection, bindparam, select, update

from memori_sql.store import analyses, versions
from memori_sql.store.memories import COLUMNS, M
from memori_sql.store.tables import MEMORIES
from memori_sql.types import Stored, slot_for, without_symbols

_PAGE = 1_000


def slot_now(slot: str, key: str | None, text: str) -> str:
    """Slots once left out symbols, so that "Revenue (€)" and "Revenue ($)" were one key."""
    return new if slot == without_symbols(new := slot_for(key, text)) else slot


def of_a_database(connection: Connection) -> None:
    page = select(*COLUMNS).where(M.id > bindparam("after")).order_by(M.id).limit(_PAGE)
    after = 0
    while rows := list(map(Stored._make, connection.execute(page, {"after": after}))):
        for row in rows:
            slot, filters = slot_now(row.slot, row.key, row.text), versions.filters(row.kind, row.key, row.sql)
            if filters or slot != row.slot:
                connection.execute(update(MEMORIES).where(M.id == row.id).values(slot=slot, filters=filters))
            if slot != row.slot and row.status == "active" and not row.user_id:
                versions.move_overrides(connection, row, slot)
        after = rows[-1].id
    analyses.add_for_old_turns(connection)
