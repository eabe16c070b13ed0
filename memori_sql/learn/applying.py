"""Writes lessons to the database, inside the transaction that marks their turns done."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from memori_sql.identity import Scope
from memori_sql.learn.lesson import Lesson
from memori_sql.learn.reconciliation import reconcile
from memori_sql.model import DEFINITION_KINDS, IMPORTANCE, Stored
from memori_sql.recall.search import Search
from memori_sql.settings import Settings
from memori_sql.sql import fragments
from memori_sql.sql.catalog import Catalog
from memori_sql.store import Connection, memories, survey, versions
from memori_sql.store.audit import Actor
from memori_sql.text.topics import STANDING_KINDS

_SIMILAR = 10


def similar(connection: Connection, caller: Scope, text: str, settings: Settings, *also: str) -> list[Stored]:
    """The caller's rows that a text could concern, likeliest first, with those that they shadow or that shadow them."""
    found = Search(connection, survey.by_shelf(connection, caller)[""], text, _SIMILAR)
    hits = found.hits(settings)[:_SIMILAR]
    rows = [*(row for row, _ in found.named), *(hit.row for hit in hits), *memories.standing(connection, caller)]
    place = {slot: number for number, slot in enumerate(dict.fromkeys([*also, *(row.slot for row in rows)]))}
    return sorted(memories.in_slots(connection, caller, place), key=lambda row: (place[row.slot], row.id))


def with_fragment(lesson: Lesson, catalog: Catalog) -> Lesson:
    """Take the memory's SQL from the answer to its turn, if the answer spelled it out."""
    draft, query = lesson.draft, lesson.evidence.turn.sql
    if draft.sql or not query or draft.kind not in (*STANDING_KINDS, *DEFINITION_KINDS):
        return lesson
    return replace(lesson, draft=replace(draft, sql=fragments.from_query(query, draft.text, catalog)))


def apply(connection: Connection, lessons: Sequence[Lesson], settings: Settings) -> bool:
    """True if something that held before no longer does."""
    return sum(_apply(connection, lesson, settings) for lesson in lessons) > 0


def _apply(connection: Connection, lesson: Lesson, settings: Settings) -> bool:
    turn = lesson.evidence.turn
    caller, when = Scope.of(turn), turn.created_at
    slots = [lesson.draft.slot, *(row.slot for row in memories.by_ids(connection, caller, lesson.replaces))]
    plan = reconcile(lesson, similar(connection, caller, lesson.evidence.sentence.text, settings, *slots))
    owner, actor = caller.owner(plan.level), Actor.of(caller, lesson.draft.source)
    before = {draft.slot: versions.latest(connection, owner, draft.slot) for draft in plan.write}
    if any(_changed_at(row) > when for row in (*plan.close, *filter(None, before.values()))):
        return False  # an edit made since the turn has the last word

    versions.close(
        connection,
        [row.id for row in plan.close],
        "superseded" if plan.write or plan.restated else "withdrawn",
        when,
        actor,
    )
    expires_at = when + timedelta(hours=settings.memory.session_hours) if plan.level == "session" else None
    replaced = [row for row in plan.close if Scope.of(row) == owner]
    for draft in plan.write:
        last, doubtful = before[draft.slot], draft.status == "review"
        if last and last.status == "review" and doubtful:
            continue
        if last and last.status == "active" and not doubtful:
            versions.close(connection, [last.id], "expired", when, actor)  # past its time, and not yet seen by upkeep
        follows = None if doubtful else replaced.pop(0) if replaced else versions.continued(last)
        draft = replace(draft, expires_at=expires_at)
        if follows and follows.status == "active":  # what the application said of a memory outlasts its wording
            importance = max(follows.importance, draft.importance or "trivial", key=IMPORTANCE.__getitem__)
            sql = draft.sql or (follows.sql and fragments.carried_over(follows.text, follows.sql, draft.text))
            draft = replace(draft, importance=importance, metadata=follows.metadata, sql=sql)
        versions.open_version(connection, owner, draft, when, follows=follows, actor=actor, turn_id=turn.id)
    if plan.restated and plan.restated.user_id:
        versions.restate(connection, plan.restated, when, actor)
        if lesson.draft.sql and not plan.restated.sql:
            versions.add_fragment(connection, plan.restated, lesson.draft.sql)
    return bool(plan.close)


def _changed_at(row: Stored) -> datetime:
    return row.valid_to if row.valid_to and row.status != "expired" else row.valid_from
