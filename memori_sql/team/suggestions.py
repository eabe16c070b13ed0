"""Lists a namespace's suggestions, and carries out the decisions on them. They are worked out anew each time."""

from collections.abc import Callable, Collection, Sequence

from memori_sql.errors import ChangedError, InvalidInputError, NotFoundError
from memori_sql.identity import Scope
from memori_sql.learn import edits
from memori_sql.results import Suggestion
from memori_sql.store import Connection, comparable, overview, suggestions, versions
from memori_sql.store.audit import Actor
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.team import blame, comparison, habits, sharing
from memori_sql.team.likeness import Likeness, sense_of
from memori_sql.types import Stored

_ORDER = ("blame", "conflict", "override", "agreement", "log")


def waiting(connection: Connection, namespace: str) -> list[Suggestion]:
    """The most pressing kind first, and within a kind the best supported."""
    return _among(connection, namespace, comparable.rows(connection, namespace), Likeness(connection, namespace))


def first(
    connection: Connection,
    namespace: str,
    limit: int,
    admits: Callable[[Suggestion], bool],
    *,
    apart: str = "",
    slots: Collection[str] | None = None,
) -> list[Suggestion]:
    """The start of `waiting`. Two memories of a group raise the same suggestions as all do, so only two are compared.

    The others are read just for the suggestions that are given. `admits` sees any memories of the user `apart`.
    """
    groups, likeness = comparable.groups(connection, namespace, apart, slots), Likeness(connection, namespace)
    rows = overview.by_ids(connection, namespace, [it for ids in groups for it in ids[:2]])
    stands_for = {ids[0]: ids[2:] for ids in groups}

    def support(it: Suggestion) -> int:
        return len(it.corrections) + sum(1 + len(stands_for.get(row.id, ())) for row in it.memories)

    found = filter(admits, _among(connection, namespace, rows, likeness))
    chosen = sorted(found, key=lambda it: (_ORDER.index(it.kind), -support(it)))[:limit]
    shown = {row.id for it in chosen for row in it.memories}
    if not (more := overview.by_ids(connection, namespace, [it for one in shown for it in stands_for.get(one, ())])):
        return chosen
    senses = {sense_of(row.kind, row.text, row.sql) for row in rows if row.id in shown}
    near = {row.slot for row in rows if row.id in shown or sense_of(row.kind, row.text, row.sql) in senses}
    related = sorted([*(row for row in rows if row.slot in near or not row.user_id), *more])
    whole = {it.id: it for it in _among(connection, namespace, related, likeness)}
    return [whole.get(it.id, it) for it in chosen]


def _among(connection: Connection, namespace: str, rows: Sequence[Stored], likeness: Likeness) -> list[Suggestion]:
    team = [row for row in rows if not row.user_id]
    dismissed, logged = suggestions.of(connection, namespace)
    found = [
        *blame.suggestions(connection, namespace, team),
        *comparison.suggestions(rows, likeness),
        *habits.suggestions(logged, team, likeness),
    ]
    kept = {it.id: it for it in found if it.id not in dismissed}
    return sorted(kept.values(), key=lambda it: (_ORDER.index(it.kind), -len(it.memories) - len(it.corrections)))


def _find(database: Database, namespace: str, suggestion_id: str, seen: Collection[int] | None) -> Suggestion:
    """If it is known which memories a person has `seen` with it, only their slots are compared."""
    with database.read() as connection:
        rows = overview.by_ids(connection, namespace, seen or ())
        if any(it.valid_to for it in rows):
            raise ChangedError("this suggestion has changed, or was decided, since you saw it")
        for slots in (None,) if seen is None else ({it.slot for it in rows}, None):
            if found := first(connection, namespace, 1, lambda it: it.id == suggestion_id, slots=slots):
                return found[0]
    raise NotFoundError(f"suggestion {suggestion_id[:40]!r} was not found; it may have been decided already")


def accept(
    database: Database,
    by: Scope,
    suggestion_id: str,
    memory_id: int | None,
    *,
    locked: bool,
    seen: Collection[int] | None = None,
) -> Stored:
    """Gives the team's new memory, or the one that was forgotten."""
    found = _find(database, by.namespace, suggestion_id, seen)
    if memory_id not in (None, *(it.id for it in found.memories)):
        raise InvalidInputError(f"memory {memory_id} is not one of this suggestion's")
    team = Scope(by.namespace)
    with database.write(team, *(Scope(by.namespace, it.user_id) for it in found.memories)) as connection:
        if found.kind == "log":
            habit = suggestions.of(connection, by.namespace)[1][found.id]
            return edits.put(connection, by, team, habits.draft_of(habit, locked=locked), follows=None)
        if found.text:
            row = _row(connection, by, memory_id or found.memories[0].id)
            return sharing.share(connection, row, by, locked=locked)
        if (shared := found.replaces[0]).locked and not locked:
            raise InvalidInputError(f"memory {shared.id} is locked; to forget it, pass locked=True (or --locked)")
        if not versions.close(connection, [it.id for it in found.replaces], "forgotten", clock.now(), Actor.of(by)):
            raise NotFoundError(f"memory {shared.id} has changed meanwhile")
        return _row(connection, by, shared.id)


def dismiss(
    database: Database, namespace: str, suggestion_id: str, *, undo: bool, seen: Collection[int] | None = None
) -> None:
    if not undo:
        _find(database, namespace, suggestion_id, seen)
    with database.write(Scope(namespace)) as connection:
        if undo and suggestion_id not in suggestions.of(connection, namespace)[0]:
            raise NotFoundError(f"suggestion {suggestion_id[:40]!r} was not found among the dismissed ones")
        suggestions.put(connection, namespace, suggestion_id, dismissed=not undo)


def share(database: Database, by: Scope, whose: str | None, memory_id: int, *, locked: bool) -> Stored:
    """With `whose`, another user's memory is not found. The id of any version stands for the latest."""
    with database.read() as connection:
        if (row := overview.memory(connection, by.namespace, whose, memory_id)) is None:
            raise NotFoundError(f"memory {memory_id} was not found")
    with database.write(Scope(by.namespace), Scope.of(row)) as connection:
        return sharing.share(connection, edits.history(connection, Scope.of(row), row.id)[-1], by, locked=locked)


def _row(connection: Connection, by: Scope, memory_id: int) -> Stored:
    if (row := overview.memory(connection, by.namespace, None, memory_id)) is None:
        raise NotFoundError(f"memory {memory_id} was not found")
    return row
