"""Compares the users' memories: what they hold alike, what they define differently, and what they override."""

from collections import Counter
from collections.abc import Iterator, Sequence

from memori_sql.recall.locks import is_overruled_by
from memori_sql.results import Suggestion
from memori_sql.sql.table import short
from memori_sql.team.likeness import Likeness, sense_of, suggestion_id
from memori_sql.text import words
from memori_sql.types import DEFINITION_KINDS, WITHDRAWN, Stored


def suggestions(rows: Sequence[Stored], likeness: Likeness) -> Iterator[Suggestion]:
    """`rows` are the team's memories and the users' own."""
    team = [row for row in rows if not row.user_id]
    by_slot, by_lineage = {row.slot: row for row in team}, {row.lineage: row for row in team}
    overriding: dict[Stored, list[Stored]] = {}
    by_key: dict[str, list[Stored]] = {}
    own = []
    for row in (it for it in rows if it.user_id and not it.stands_for):
        if shared := by_lineage.get(row.suspends or 0) or by_slot.get(row.slot):
            overriding.setdefault(shared, []).append(row)
        elif not (row.expires_at or row.text.startswith(WITHDRAWN)):
            own.append(row)
            if row.key and row.kind in DEFINITION_KINDS:
                by_key.setdefault(row.slot, []).append(row)
    contested = {slot: groups for slot, its in by_key.items() if _differ(groups := likeness.groups(its))}
    yield from (
        _overruled(lock, its)
        for lock in team
        if lock.locked and (its := [it for it in rows if is_overruled_by(it, lock)])
    )
    yield from (_conflict(slot, groups, likeness) for slot, groups in contested.items())
    for shared, its in overriding.items():
        yield from (_override(shared, it) for it in likeness.groups(its) if not likeness.are_alike(shared, it[0]))
    for group in likeness.groups([*team, *own]):
        is_new = all(row.user_id for row in group) and not all(row.slot in contested for row in group)
        if is_new and len({row.user_id for row in group}) > 1:
            yield _agreement(group, likeness)


def _differ(groups: Sequence[Sequence[Stored]]) -> bool:
    """A definition in words alone may say what a fragment does. Only its numbers can show that it does not."""
    firsts = [group[0] for group in groups]
    if len({row.user_id for group in groups for row in group}) < 2:
        return False
    if len(firsts) == 2 and bool(firsts[0].sql) != bool(firsts[1].sql):
        return set(words.numbers(firsts[0].text)) != set(words.numbers(firsts[1].text))
    return len(firsts) > 1


def _count(rows: Sequence[Stored]) -> str:
    users = len({row.user_id for row in rows})
    return "1 user" if users == 1 else f"{users} users"


def _agreement(group: Sequence[Stored], likeness: Likeness) -> Suggestion:
    """It proposes the most usual key or wording, and of equals the oldest."""
    slots = Counter(row.slot for row in group)
    first = max(group, key=lambda row: slots[row.slot])
    tables = sorted({short(it) for row in group for it in likeness.tables(row)})
    copies = [row for row in group if likeness.is_a_sure_copy(row, first)]
    is_unsure = not all(likeness.are_surely_alike(row, first) for row in group)
    return Suggestion(
        id=suggestion_id("agreement", sense_of(first.kind, first.text, first.sql), tables),
        kind="agreement",
        summary=f"{_count(group)} have each taught this" + ", but perhaps about different tables" * is_unsure,
        text=first.text,
        sql=first.sql,
        memories=tuple(row.public() for row in dict.fromkeys((first, *group))),
        replaces=tuple(row.public() for row in copies),
    )


def _conflict(slot: str, groups: Sequence[Sequence[Stored]], likeness: Likeness) -> Suggestion:
    groups = sorted(groups, key=len, reverse=True)
    rows = [row for group in groups for row in group]
    return Suggestion(
        id=suggestion_id("conflict", slot),
        kind="conflict",
        summary=f"{_count(rows)} define “{rows[0].key}” in {len(groups)} ways",
        text=rows[0].text,
        sql=rows[0].sql,
        memories=tuple(row.public() for row in rows),
        replaces=tuple(row.public() for row in groups[0] if likeness.is_a_sure_copy(row, rows[0])),
    )


def _overruled(lock: Stored, rows: Sequence[Stored]) -> Suggestion:
    return Suggestion(
        id=suggestion_id("overruled", lock.slot, lock.sql, sorted({row.sql or "" for row in rows})),
        kind="conflict",
        summary=f"The locked “{lock.text}” contradicts, and so overrules, a rule of {_count(rows)}",
        memories=tuple(row.public() for row in (lock, *rows)),
        replaces=tuple(row.public() for row in rows),
    )


def _override(shared: Stored, group: Sequence[Stored]) -> Suggestion:
    first = group[0]
    drops = first.text.startswith(WITHDRAWN)
    return Suggestion(
        id=suggestion_id("override", shared.slot, shared.sql, sense_of(first.kind, first.text, first.sql)),
        kind="override",
        summary=f"The team's “{shared.text}” is {'set aside' if drops else 'overridden'} by {_count(group)}",
        text=None if drops else first.text,
        sql=None if drops else first.sql,
        memories=tuple(row.public() for row in group),
        replaces=tuple(row.public() for row in (shared, *group)),
    )
