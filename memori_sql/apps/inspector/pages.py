"""What the pages show of memories, turns and decisions."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from memori_sql.apps.admin import Admin
from memori_sql.identity import Scope
from memori_sql.learn import review
from memori_sql.store import Connection, overview, steps
from memori_sql.text.plain_json import plain
from memori_sql.types import Stored, Turn, in_force

Json = dict[str, Any]
PAGE = 50
_MOST_EDGES = 1_000
_MOST_NAMED = 20


def with_overrides(view: Admin, shown: Sequence[Json]) -> list[Json]:
    """Adds to each memory those that are in force in its place, for some or all of its users."""
    with view.database.read() as connection:
        rows = overview.by_ids(connection, view.namespace, [it["id"] for it in shown if it["status"] == "active"])
        rivals = overview.rivals(connection, view.namespace, view.user_id, rows) if rows else []
    found = {row.id: [it for it in rivals if _overrides(it, row)] for row in rows}
    return [it | {"overridden_by": _named(found.get(it["id"], ()))} for it in shown]


def _overrides(rival: Stored, row: Stored) -> bool:
    if rival.user_id and row.user_id not in ("", rival.user_id):
        return False
    if rival.suspends == row.lineage:
        return not row.locked
    return rival.slot == row.slot and in_force([rival, row])[row.slot] is not row


def _named(rows: Collection[Stored]) -> list[Json]:
    return [plain(it.public()) for it in list(rows)[:_MOST_NAMED]]


def _said(connection: Connection, row: Stored) -> Json | None:
    turn = overview.turn(connection, row.namespace, row.user_id, row.turn_id) if row.turn_id else None
    return {"turn": turn.id, "user_id": turn.user_id, "question": turn.question} if turn else None


def evidence(view: Admin, row: Stored) -> Json:
    """The user's own words, and what the memory replaces if it is accepted, or contradicts."""
    owner = Scope.of(row)
    with view.database.read() as connection:
        said = _said(connection, row)
        replaced = review.replaced(connection, owner, row) if row.status == "review" else []
        opposed = [] if row.valid_to else review.contradicted(connection, owner, row)
    return {
        "said": said,
        "replaces": _named(replaced),
        "contradicts": _named([it for it in opposed if it not in replaced]),
    }


def clash(view: Admin, ids: Collection[int]) -> list[str] | None:
    """The texts of one of these memories and of a rule in force beside it, if no row can pass both."""
    with view.database.read() as connection:
        rows = [it for it in overview.by_ids(connection, view.namespace, ids) if it.standing and it.status == "active"]
        pairs = ((row, it) for row in rows[:_MOST_NAMED] for it in review.contradicted(connection, Scope.of(row), row))
        return next(([row.text, other.text] for row, other in pairs), None)


def memory(view: Admin, memory_id: int) -> Json:
    row = view.row(memory_id)
    with view.database.read() as connection:
        rows = overview.versions(connection, view.user_id, row)
        events = overview.events(connection, view.namespace, [it.id for it in rows])
    last = next((it for it in reversed(rows) if not it.valid_to), rows[-1])
    timeline = [it | {"events": [e._asdict() for e in events if e.memory_id == it["id"]]} for it in view.shown(rows)]
    more = {"versions": timeline, "is_enforced": bool(last.locked and last.filters)}
    return with_overrides(view, view.shown([last]))[0] | evidence(view, last) | more


def waiting(view: Admin, offset: int) -> list[Json]:
    return [it | evidence(view, view.row(it["id"])) for it in view.memories(status="review", offset=offset)]


def suggestions(view: Admin, limit: int) -> list[Json]:
    """With a user, those that rest on their memories or corrections. Each memory comes with its user's words."""
    found = [
        it
        for it in view.memori.suggestions(namespace=view.namespace)
        if view.user_id in (None, *(row.user_id for row in it.memories), *(row.user_id for row in it.corrections))
    ][:limit]
    with view.database.read() as connection:
        rows = overview.by_ids(connection, view.namespace, [row.id for it in found for row in it.memories])
        said = {row.id: _said(connection, row) for row in rows}
    return [plain(it) | {"memories": [plain(row) | {"said": said.get(row.id)} for row in it.memories]} for it in found]


def decisions(view: Admin, made: Sequence[tuple[datetime, str]]) -> list[Json]:
    found = view.changes([at for at, _ in made])
    with view.database.read() as connection:

        def some(ids: set[int]) -> Json:
            first = overview.by_ids(connection, view.namespace, sorted(ids)[:3])
            return {"count": len(ids), "first": _named(first)}

        return [{"at": at, "by": by, "opened": some(found[at][0]), "closed": some(found[at][1])} for at, by in made]


def learned(view: Admin, turns: Sequence[Turn]) -> dict[int, list[Json]]:
    """For each of one user's turns, the memories that it opened with those that they replaced, and those it ended."""
    with view.database.read() as connection:
        rows = overview.learned(connection, turns)
        withdrawn = (it for it in rows if it.status == "withdrawn" and not it.category)
        back = [it for it in withdrawn if not overview.versions(connection, it.user_id, it)[-1].valid_to]
    found: dict[int, list[Json]] = {}
    for turn in turns:
        # A copy that an undo opened names the turn too, but begins later.
        opened = [
            it
            for it in rows
            if it.turn_id == turn.id and (it.category or it.valid_from == turn.created_at or it.status == "scheduled")
        ]
        closed = [it for it in rows if it.valid_to == turn.created_at and it.valid_from < turn.created_at]
        found[turn.id] = [
            {"memory": plain(new.public()), "replaced": _named([it for it in closed if it.lineage == new.lineage])}
            for new in opened
        ]
        ended = [it for it in closed if it.status != "expired" and it.lineage not in {new.lineage for new in opened}]
        found[turn.id] += [{"memory": None, "replaced": _named([it]), "is_back": it in back} for it in ended]
    return found


def turns(view: Admin, offset: int, **filters: str) -> list[Json]:
    with view.database.read() as connection:
        found = overview.last_turns(connection, view.namespace, view.user_id, PAGE, offset, **filters)
        return [_summary(it, steps.as_stored(connection, it.id)) for it in found]


def turn(view: Admin, turn_id: int) -> Json:
    found, explanation = view.turn(turn_id), view.explain(turn_id)
    with view.database.read() as connection:
        its_steps = steps.as_stored(connection, found.id)
    attempts = [
        {"sql": step.sql, "error": step.error, "fate": step.fate, "correction": step.correction, "score": step.score}
        | {"verdicts": plain(check.verdicts)}
        for step, check in zip((it for it in its_steps if it.sql), explanation.checks, strict=False)
    ]
    return _summary(found, its_steps) | {
        "answer": found.answer,
        "blocks": list(dict.fromkeys(it.block for it in its_steps if it.block)),
        "memories": plain(explanation.memories),
        "attempts": attempts,
        "learned": learned(view, [found])[found.id],
    }


def _summary(turn: Turn, its_steps: Sequence[steps.Step]) -> Json:
    return {
        **{name: getattr(turn, name) for name in ("id", "user_id", "question", "sql", "status", "created_at")},
        "injected": len({it.id for step in its_steps for it in step.trace or () if not it.omission}),
        "verdicts": list(dict.fromkeys(it.outcome for step in its_steps for it in step.verdicts or ())),
        "fates": list(dict.fromkeys(it.fate for it in its_steps if it.fate)),
    }


def edges(view: Admin, query: str) -> Json:
    with view.database.read() as connection:
        found = overview.edges(connection, view.namespace, view.user_id, query, _MOST_EDGES + 1)
    return {"edges": [dict(it) for it in found[:_MOST_EDGES]], "has_more": len(found) > _MOST_EDGES}
