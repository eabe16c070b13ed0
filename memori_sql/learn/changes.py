"""What an extractor asks to be done to a user's memory, and the writing of it."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from memori_sql.identity import Scope
from memori_sql.learn import edits
from memori_sql.settings import Settings
from memori_sql.sql.datasources import is_elsewhere
from memori_sql.store import Connection, catalogs, memories, versions
from memori_sql.store.audit import Actor
from memori_sql.text.strings import normal
from memori_sql.types import IMPORTANCE, LEVELS, WITHDRAWN, Draft, Level, Stored, Turn, slot_for


class Change(NamedTuple):
    turn: Turn
    action: Literal["add", "update", "withdraw", "restate"]
    draft: Draft  # for a withdrawal, the note that is stored if the target cannot simply be closed
    target: Stored | None = None
    is_for_now: bool = False
    keeps_its_end: bool = False  # the target's

    @property
    def is_ahead(self) -> bool:
        """Whether it starts on a later day."""
        return bool(self.draft.starts_at and self.draft.starts_at > self.turn.created_at)

    def repeats(self, row: Stored) -> bool:
        """Whether the row has the draft's words and fragment. Only the same words count: the model judges meaning."""
        return normal(row.text) == normal(self.draft.text) and self.draft.sql in (None, row.sql)


def withdrawal(target: Stored, source: str) -> Draft:
    kind = "preference" if target.standing else target.kind
    return Draft(text=WITHDRAWN + target.text, kind=kind, key=target.key, source=source, picks_rows=False)


def apply(connection: Connection, change: Change, settings: Settings) -> None:
    """Call it inside `Database.write` for the turn's user."""
    actor = Actor.of(Scope.of(change.turn), change.draft.source)
    if change.target and change.target.is_waiting:
        if (instead := _of_the_waiting(connection, change, change.target, actor)) is None:
            return
        change = instead
    if (aimed := _aimed(connection, change)) is None:
        return
    turn, action, draft, target, is_for_now, keeps_its_end = aimed
    holder = target or memories.in_force_at(connection, Scope.of(turn), [draft.slot]).get(draft.slot)
    level: Level = "session" if is_for_now else "agent" if target and target.level == "agent" else "user"
    if target and keeps_its_end and not aimed.is_ahead:
        draft = replace(draft, expires_at=target.expires_at)
        level = "session" if target.level == "session" else level
    if holder and _says_it_already(holder, aimed._replace(draft=draft), level):
        if holder.user_id and draft.status == "active":
            versions.restate(connection, holder, turn.created_at, actor)
        return
    if holder and draft.expires_at and action != "update" and not holder.has_lapsed(draft.expires_at):
        draft, action, target = _in_place_of(holder, draft), "add", None
    if is_for_now:
        draft = replace(draft, expires_at=turn.created_at + timedelta(hours=settings.memory.session_hours))
    _write(connection, aimed._replace(action=action, draft=draft, target=target), level, actor)


def _aimed(connection: Connection, change: Change) -> Change | None:
    """With its target as that is now, or with none if it adds a memory. None if nothing is left to do."""
    turn, action, draft, target = change[:4]
    caller = Scope.of(turn)
    if target and action == "update" and is_elsewhere(catalogs.in_force(connection, caller, turn.datasource), target):
        action, target = "add", None
    if not target or (action == "add" and not draft.expires_at and not change.is_for_now):
        placed = edits.placed(connection, caller, turn.datasource, draft)
        return change._replace(action=action, draft=placed, target=None)
    # An earlier change of the same answer, or an edit, may have given it a new version.
    latest = next(reversed(memories.versions(connection, caller, target.id)), None)
    if not latest or _changed_at(latest) > turn.created_at:
        return None  # an edit made since the turn has the last word
    if latest.valid_to:
        return None if action in ("withdraw", "restate") else change._replace(target=None)
    return change._replace(target=latest)


def _of_the_waiting(connection: Connection, change: Change, row: Stored, actor: Actor) -> Change | None:
    """A change to what is unconfirmed or scheduled ends that. Gives what is then to be stored in its place."""
    draft, when = change.draft, change.turn.created_at
    is_doubtful = draft.status == "review"
    if change.action == "restate" and row.status == "scheduled":
        return None
    if change.action == "add":  # for a time only, and so beside it
        return change._replace(target=None)
    if not is_doubtful and not versions.close(connection, [row.id], "superseded", when, actor):
        return None  # somebody has decided on it meanwhile
    if change.action == "withdraw" and not is_doubtful:
        return None
    draft = replace(draft, shadows=row.slot, suspends=row.suspends, starts_at=draft.starts_at or row.valid_from)
    draft = replace(draft, expires_at=row.expires_at) if change.keeps_its_end else draft
    return Change(change.turn, "add", draft, None, row.level == "session")


def _says_it_already(row: Stored, change: Change, level: Level) -> bool:
    """Whether the row says all that the draft does, and for as long."""
    draft = change.draft
    if change.action == "restate":
        return True
    if change.is_ahead or row.standing != draft.standing or LEVELS.index(row.level) < LEVELS.index(level):
        return False
    stops_filtering = draft.picks_rows is False and row.sql
    return change.repeats(row) and row.expires_at == draft.expires_at and not stops_filtering


def _in_place_of(paused: Stored, draft: Draft) -> Draft:
    """A change with an end date is a standing note, so that the memory is still there when the note has lapsed."""
    note = draft if draft.standing else replace(draft, kind="preference", sql=None, picks_rows=False)
    return replace(note, suspends=paused.lineage, shadows=f"#instead of {paused.lineage}")


def _write(connection: Connection, change: Change, level: Level, actor: Actor) -> None:
    turn, action, draft, target = change[:4]
    owner, when = Scope.of(turn).owner(level), turn.created_at
    # A wider memory is never changed. The draft takes its slot, and so overrides it for this user or session.
    own = target if target and LEVELS.index(target.level) <= LEVELS.index(level) else None
    waits = draft.status == "review" or change.is_ahead
    if target and (waits or not own or target.slot != slot_for(target.key, target.text)):
        draft = replace(draft, shadows=target.slot, suspends=target.suspends)
    withdrawn = own if action == "withdraw" and not waits else None
    in_the_slot = None if withdrawn else versions.latest(connection, owner, draft.slot)
    if in_the_slot and _changed_at(in_the_slot) > when:
        return
    versions.close(connection, versions.waiting(connection, owner, draft.slot), "superseded", when, actor)
    if withdrawn:
        versions.close(connection, [withdrawn.id], "withdrawn", when, actor)
    elif waits:
        versions.open_version(connection, owner, draft, when, follows=None, actor=actor, turn_id=turn.id)
    else:
        replaced = [row for row in dict.fromkeys((own, in_the_slot)) if row and row.status == "active"]
        for row in replaced:
            versions.close(connection, [row.id], "expired" if row.has_lapsed(when) else "superseded", when, actor)
        if follows := next((row for row in replaced if Scope.of(row) == owner), None):
            # What the application said of a memory outlasts its wording.
            importance = max(follows.importance, draft.usual_importance, key=IMPORTANCE.__getitem__)
            draft = replace(draft, importance=importance, metadata=follows.metadata)
        follows = follows or versions.continued(in_the_slot)
        versions.open_version(connection, owner, draft, when, follows=follows, actor=actor, turn_id=turn.id)


def _changed_at(row: Stored) -> datetime:
    return row.valid_to if row.valid_to and row.status != "expired" else row.valid_from
