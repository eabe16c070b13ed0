"""Takes a change back, by closing the versions that it opened and opening copies of those that it closed."""

from collections.abc import Collection
from dataclasses import replace

from memori_sql.errors import ChangedError, NotFoundError
from memori_sql.identity import Scope
from memori_sql.store import Connection, graph, memories, overview, versions
from memori_sql.store.audit import Actor
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.types import Draft, Stored


def undo(database: Database, by: Scope, opened: Collection[int], closed: Collection[int]) -> None:
    """All of it, or nothing if one of its memories has changed since."""
    with database.read() as connection:
        owners = {Scope.of(row) for row in overview.by_ids(connection, by.namespace, {*opened, *closed})}
    with database.write(*owners) as connection:
        ending, returning = plan(connection, by.namespace, opened, closed)
        now, actor = clock.now(), Actor.of(by)
        slots = {(Scope.of(row), row.lineage): row.slot for row in returning if not _never_held(row)}
        followed = [row for row in ending if (Scope.of(row), row.lineage) in slots]
        versions.close(connection, [row.id for row in followed], "superseded", now, actor)
        versions.close(connection, [row.id for row in ending], "forgotten", now, actor)
        for row in followed:
            if not row.user_id and (slot := slots[Scope.of(row), row.lineage]) != row.slot:
                versions.move_overrides(connection, row, slot)
        for row in returning:
            versions.close(connection, [it.id for it in _in_the_way(connection, row)], "expired", now, actor)
            reopen(connection, by, row, is_waiting=_never_held(row))


def plan(
    connection: Connection, namespace: str, opened: Collection[int], closed: Collection[int]
) -> tuple[list[Stored], list[Stored]]:
    """The rows to end, and those to bring back. What was forgotten since stays so."""
    ids = set(opened) ^ set(closed)
    rows = overview.by_ids(connection, namespace, ids)
    if not rows or len(rows) < len(ids):
        raise NotFoundError("there is nothing to undo, or one of its memories was erased")
    present = [_still(connection, row) for row in rows if row.id in opened]
    ending, gone = [it for it in present if not it.valid_to], {it.lineage for it in present if it.valid_to}
    if present and not ending:
        raise ChangedError(f"“{present[0].text}” has been forgotten or undone since")
    returning = [row for row in rows if row.id in closed and row.lineage not in gone]
    for holder in (it for row in returning for it in _in_the_way(connection, row)):
        if holder not in ending and not holder.has_lapsed(clock.now()):
            raise ChangedError(f"“{holder.text}” is in force in its place; edit or forget that one first")
    return ending, returning


def reopen(connection: Connection, by: Scope, row: Stored, *, is_waiting: bool = False) -> None:
    """Open a copy of a closed version. One that waits for review is part of no history yet."""
    is_scheduled = row.valid_from > clock.now()
    draft = replace(
        Draft.like(row),
        status="review" if is_waiting and not is_scheduled else "active",
        starts_at=row.valid_from if is_scheduled else None,
        entities=tuple(graph.mentioned_by(connection, row.id)),
        relations=tuple(graph.stated_by(connection, row.id)),
    )
    follows = None if is_waiting else row
    versions.open_version(
        connection, Scope.of(row), draft, clock.now(), follows=follows, actor=Actor.of(by), turn_id=row.turn_id
    )


def _said(row: Stored) -> Draft:
    return replace(Draft.like(row), shadows=None, taught_by=None)


def _never_held(row: Stored) -> bool:
    return row.source == "llm" and row.valid_to == row.valid_from


def _still(connection: Connection, row: Stored) -> Stored:
    """The row, or the copy of it that undoing a later change has opened."""
    last = (row.valid_to and versions.latest(connection, Scope.of(row), row.slot)) or row
    if (last.valid_to and last.status != "forgotten") or (last.lineage, _said(last)) != (row.lineage, _said(row)):
        raise ChangedError(f"“{row.text}” has been changed or undone since")
    return last


def _in_the_way(connection: Connection, row: Stored) -> list[Stored]:
    owner = Scope.of(row)
    if _never_held(row):
        if versions.waiting(connection, owner, row.slot):
            raise ChangedError(f"“{row.text}”, or a newer wording of it, already waits for review")
        return []
    own = [it for it in memories.versions(connection, owner, row.id) if Scope.of(it) == owner]
    return [it for it in (*own, versions.latest(connection, owner, row.slot)) if it and it.status == "active"]
