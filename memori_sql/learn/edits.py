"""Changes that the application makes itself, with no model involved."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from memori_sql.errors import ChangedError, ForbiddenError, InvalidInputError, MemoriError, NotFoundError
from memori_sql.identity import Scope
from memori_sql.learn import review, rewording
from memori_sql.recall import retrieval
from memori_sql.sql.datasources import is_elsewhere
from memori_sql.sql.links import Links
from memori_sql.sql.statements import as_query
from memori_sql.store import Connection, catalogs, erasure, graph, memories, scheduled, versions
from memori_sql.store.audit import Actor
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.text import phrases
from memori_sql.text.strings import normal
from memori_sql.types import (
    COVERS,
    DEFINITION_KINDS,
    STANDING_KINDS,
    Draft,
    Entity,
    Status,
    Stored,
    in_datasource,
    listed,
    slot_for,
)

_BATCH = 200  # memories in one transaction of a bulk add


class Addition(NamedTuple):
    caller: Scope
    owner: Scope
    draft: Draft


def completed(draft: Draft) -> Draft:
    """Infer the kind and the key where they are missing."""
    is_given = draft.kind and (draft.key or draft.kind not in DEFINITION_KINDS)
    kind, key = (draft.kind, None) if is_given else phrases.classify(draft.text)
    kind = draft.kind or ("term" if draft.key and kind == "fact" else kind)
    if not (draft.kind or draft.key or kind in STANDING_KINDS) and versions.filters(kind, key, draft.sql):
        kind = "rule"
    key = draft.key or (key if kind in DEFINITION_KINDS else None)
    return replace(draft, kind=kind, key=key, entities=(Entity(key, kind),) if key else ())


def placed(connection: Connection, caller: Scope, datasource: str | None, draft: Draft) -> Draft:
    """A definition does not replace one of the same name that is about another database."""
    if not (datasource and draft.key and draft.kind in DEFINITION_KINDS):
        return draft
    catalog = catalogs.in_force(connection, caller, datasource)
    apart = in_datasource(catalog.datasource, draft.slot)
    held = memories.in_force_at(connection, caller, [draft.slot, apart])
    is_apart = apart in held or (draft.slot in held and is_elsewhere(catalog, held[draft.slot]))
    return replace(draft, shadows=apart) if is_apart else draft


def add(database: Database, addition: Addition, datasource: str = "") -> Stored:
    caller, owner, draft = addition
    with database.write(owner) as connection:
        return put(connection, caller, owner, placed(connection, caller, datasource, completed(draft)), follows=None)


def covering(database: Database, addition: Addition, tables: Sequence[str], datasource: str) -> Addition:
    from memori_sql.sql import coverage  # brings in sqlglot
    from memori_sql.sql.query import Claim

    caller, draft = addition.caller, completed(addition.draft)
    with database.read() as connection:
        catalog = catalogs.in_force(connection, caller, datasource)
        links = Links(catalog, retrieval.view_of(connection, caller).links)
    is_a_filter = (draft.standing or draft.locked) and versions.filters(draft.kind, draft.key, draft.sql)
    own = catalog.tables_of(Claim(draft.text, draft.sql)) if is_a_filter else []
    metadata = json.loads(draft.metadata or "{}") | {COVERS: coverage.conditions(own, tables, links, catalog)}
    return addition._replace(draft=replace(addition.draft, metadata=json.dumps(metadata, ensure_ascii=False)))


def add_many(database: Database, additions: Iterable[Addition]) -> Iterator[list[int]]:
    """As `add` for each in turn, but a batch to a transaction. Yields the ids of each batch once it is stored."""
    rest, stored = iter(additions), 0
    try:
        while batch := [it._replace(draft=completed(it.draft)) for it in islice(rest, _BATCH)]:
            ids = _add_batch(database, batch)
            stored += len(batch)
            yield ids
    except MemoriError as error:
        raise type(error)(f"{error}. The first {stored:,} were stored, and no others") from None


def _add_batch(database: Database, batch: Sequence[Addition]) -> list[int]:
    openings = _openings(batch)
    with database.write(*{it.owner for it in batch}) as connection:
        return _store_batch(connection, batch, openings)


def _openings(batch: Sequence[Addition]) -> list[versions.Opening]:
    now = clock.now()
    return [versions.opening(owner, draft, now, Actor.of(caller)) for caller, owner, draft in batch]


def _store_batch(connection: Connection, batch: Sequence[Addition], openings: Sequence[versions.Opening]) -> list[int]:
    slots: dict[Scope, set[str]] = {}
    for it in openings:
        slots.setdefault(it.owner, set()).add(it.columns["slot"])
    used = {owner: versions.used_slots(connection, owner, wanted) for owner, wanted in slots.items()}
    first, later, now = [], [], clock.now()
    for addition, it in zip(batch, openings, strict=True):
        if it.columns["slot"] in used[it.owner] or (it.draft.expires_at and it.draft.expires_at <= now):
            later.append(addition)
        else:
            first.append(it)
        used[it.owner].add(it.columns["slot"])
    ids = versions.open_first_versions(connection, first)
    return ids + [put(connection, *addition, follows=None).id for addition in later]


def update(
    database: Database,
    caller: Scope,
    memory_id: int,
    text: str,
    sql: str | None,
    *,
    locked: bool,
    key: str | None = None,
    seen: Collection[int] | None = None,
    changes: Mapping[str, Any] | None = None,
) -> Stored:
    """`seen` are the versions that a person was shown. No other is replaced. `changes` are fields of a `Draft`."""
    scheduled.begin_due(database, caller.namespace)
    with database.write(caller, caller.owner("namespace")) as connection:
        old = _unless_locked(current(connection, caller, memory_id, seen), locked=locked)
        if sql and old.category == "example":
            check_example(sql)
        elif sql and sql != old.sql:
            check_fragment(sql)
        elif sql and sql == old.sql and not old.category and rewording.contradicts(old.text, text, sql):
            raise InvalidInputError("the new text no longer says what the SQL does; change the SQL too, or clear it")
        is_the_same = normal(text) == normal(old.text)
        if sql is None and not is_the_same:
            _unless_enforced(old)
        # A fragment says what the old text said. The query of an example or a fix stands by itself.
        kept_sql = old.sql if old.category or is_the_same else None
        key = key or rewording.key_after(old, text)
        # It stays in the place of the memory that it overrides, unless it now defines something else.
        stands_in = old.slot != slot_for(old.key, old.text) and slot_for(key, "") == slot_for(old.key, "")
        draft = Draft(
            text=text,
            kind=old.kind,
            key=key,
            sql=kept_sql if sql is None else sql or None,
            source="api",
            importance=old.importance,
            locked=old.locked,
            expires_at=old.expires_at,
            metadata=old.metadata,
            sources=old.source_ids,
            suspends=old.suspends,
            starts_at=old.valid_from if old.is_waiting and old.valid_from > clock.now() else None,
            rests_on=listed(old.rests_on),
            aliases=listed(old.aliases) if key == old.key else (),
            tables=rewording.still_about(old, text, sql),
            picks_rows=old.picks_rows if is_the_same and not sql else None,
            relations=rewording.still_stated(graph.stated_by(connection, old.id), old.text, text),
            shadows=old.slot if stands_in and not old.category else None,
        )
        draft = completed(replace(draft, **changes or {}))
        if draft.starts_at:
            # A new meaning leaves the old one in force until then. The same meaning is put off.
            if old.is_waiting or (is_the_same and draft.sql == old.sql):
                close(connection, caller, old, "superseded")
            draft, actor = replace(draft, shadows=old.slot), Actor.of(caller)
            return versions.open_version(connection, Scope.of(old), draft, clock.now(), follows=None, actor=actor)
        follows = review.make_way(connection, caller, old, draft, seen) if old.status == "review" else old
        close(connection, caller, old, "superseded")
        new = put(connection, caller, Scope.of(old), draft, follows=None if old.status == "scheduled" else follows)
        if not old.user_id and new.slot != old.slot:
            versions.move_overrides(connection, old, new.slot)
        return new


def check_own(database: Database, caller: Scope, memory_id: int) -> None:
    with database.read() as connection:
        unless_shared(_of_one_owner(history(connection, caller, memory_id), memory_id)[-1])


def unless_shared(row: Stored) -> Stored:
    if not row.user_id:
        raise ForbiddenError(f"memory {row.id} is {'locked' if row.locked else 'shared'}, and cannot be changed here")
    return row


def _unless_locked(row: Stored, *, locked: bool) -> Stored:
    if row.locked and not locked:
        raise InvalidInputError(f"memory {row.id} is locked; to change it all the same, pass locked=True (or --locked)")
    return row


def _unless_enforced(row: Stored) -> None:
    if row.locked and row.filters:
        raise InvalidInputError(
            f"memory {row.id} is locked, and would lose its filter, {row.sql}; give the SQL too, or to remove it pass "
            'sql="" to update'
        )


def check_example(sql: str) -> None:
    from memori_sql.sql.parser import parse  # brings in sqlglot

    if as_query(sql) is None or parse(sql) is None:
        raise InvalidInputError("an example's sql must be one SELECT statement that can be parsed")


def check_fragment(sql: str) -> None:
    from memori_sql.sql.fragments import parses  # brings in sqlglot

    if not parses(sql):
        raise InvalidInputError("the SQL cannot be parsed; write one condition or expression, such as score < 650")


def forget(database: Database, caller: Scope, memory_id: int, *, locked: bool) -> None:
    scheduled.begin_due(database, caller.namespace)
    with database.write(caller, caller.owner("namespace")) as connection:
        row = _unless_locked(current(connection, caller, memory_id), locked=locked)
        close(connection, caller, row, "forgotten")


def erase_user(database: Database, whom: Scope, by: Scope) -> int:
    with database.write(whom) as connection:
        erased = erasure.user(connection, whom, Actor.of(by))
    database.scrub()
    return erased


def erase_memory(database: Database, caller: Scope, memory_id: int, *, locked: bool) -> int:
    with database.write(caller, caller.owner("namespace")) as connection:
        found = _of_one_owner(history(connection, caller, memory_id), memory_id)
        _unless_locked(found[-1], locked=locked or bool(found[-1].valid_to))
        erased = erasure.memory(connection, found, Actor.of(caller))
    database.scrub()
    return erased


def history(connection: Connection, caller: Scope, memory_id: int) -> list[Stored]:
    if found := memories.versions(connection, caller, memory_id):
        return found
    raise NotFoundError(f"memory {memory_id} was not found")


def _of_one_owner(found: Sequence[Stored], memory_id: int) -> list[Stored]:
    """A history goes on after a memory is shared, but the id that its user had does not reach the team's."""
    owner = next(Scope.of(row) for row in found if row.id == memory_id)
    return [row for row in found if Scope.of(row) == owner]


def current(connection: Connection, caller: Scope, memory_id: int, seen: Collection[int] | None = None) -> Stored:
    """The id of any version stands for the latest, which must be among `seen` if those are given."""
    last = _of_one_owner(history(connection, caller, memory_id), memory_id)[-1]
    if seen is not None and (last.id not in seen or last.valid_to):
        now = f"is now {last.status}" if last.valid_to else f"now says “{last.text}”"
        raise ChangedError(f"this memory has changed since you opened it, and {now}")
    if last.valid_to or last.has_lapsed(clock.now()):
        fate = last.status if last.valid_to else "expired"
        raise NotFoundError(f"memory {memory_id} was not found among the current ones: it is {fate}")
    return last


def says_the_same(draft: Draft, last: Stored) -> bool:
    """Whether importing the draft would change nothing. Any change of wording counts."""
    ours = draft.text, draft.kind, draft.sql, draft.tables, draft.usual_importance, draft.expires_at
    theirs = last.text, last.kind, last.sql, last.named_tables, last.importance, last.expires_at
    return ours == theirs and (last.locked or not draft.locked)


def outdates_its_sql(draft: Draft, last: Stored) -> bool:
    return bool(
        last.sql
        and last.sql == draft.sql
        and not last.category
        and rewording.contradicts(last.text, draft.text, last.sql)
    )


def revise(connection: Connection, revisions: Sequence[tuple[Addition, Stored | None]]) -> None:
    """Store each addition as the next version of the row beside it, or else as a new memory."""
    for (caller, owner, draft), last in revisions:
        if last:
            close(connection, caller, last, "superseded")
            put(connection, caller, owner, draft, follows=last)
    batch = [it for it, last in revisions if not last]
    _store_batch(connection, batch, _openings(batch))


def close(connection: Connection, caller: Scope, row: Stored, status: Status) -> None:
    versions.close(connection, [row.id], status, clock.now(), Actor.of(caller))


def put(connection: Connection, caller: Scope, owner: Scope, draft: Draft, follows: Stored | None) -> Stored:
    now = clock.now()
    if draft.expires_at and draft.expires_at <= now:  # it never held, so it replaces nothing
        return versions.open_version(
            connection, owner, replace(draft, status="expired"), now, follows=None, actor=Actor.of(caller)
        )
    last = versions.latest(connection, owner, draft.slot)
    if last and last.status == "active":
        lapsed = last.has_lapsed(now)
        if not lapsed and not follows and _repeats(connection, draft, last):
            versions.restate(connection, last, now, Actor.of(caller))
            return last
        if not lapsed and follows:
            raise InvalidInputError(
                f"memory {last.id} already holds this key or text; update that one, or forget it first"
            )
        if not lapsed and last.locked and not draft.locked:
            raise InvalidInputError(
                f"memory {last.id} holds this key and is locked; pass locked=True to replace it, or forget it first"
            )
        if not lapsed and not draft.sql:
            _unless_enforced(last)
        versions.close(connection, [last.id], "expired" if lapsed else "superseded", now, Actor.of(caller))
    follows = follows or versions.continued(last)
    return versions.open_version(connection, owner, draft, now, follows=follows, actor=Actor.of(caller))


def _repeats(connection: Connection, draft: Draft, row: Stored) -> bool:
    given = {name: getattr(draft, name) for name in ("sql", "importance", "locked", "metadata") if getattr(draft, name)}
    return (
        normal(draft.text) == normal(row.text)
        and (draft.kind, draft.expires_at) == (row.kind, row.expires_at)
        and all(getattr(row, name) == value for name, value in given.items())
        and not (draft.relations and set(draft.relations) - set(graph.stated_by(connection, row.id)))
    )
