"""What the pages show of memories, turns and decisions."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from memori_sql.apps.admin import Admin, Query
from memori_sql.apps.operations import Operations
from memori_sql.errors import MemoriError
from memori_sql.identity import Scope
from memori_sql.learn import review, undo
from memori_sql.results import Suggestion
from memori_sql.store import Connection, overview, queue, steps, usage
from memori_sql.store.audit import UNDID
from memori_sql.store.usage import Usage
from memori_sql.text.plain_json import plain
from memori_sql.types import Memory, Stored, Turn, in_force

Json = dict[str, Any]
PAGE = 50
_MOST_EDGES = 1_000
_MOST_NAMED = 20
_MOST_SEEN = 10_000


def directory(operations: Operations) -> Json:
    view, (name, role, namespace) = operations.view, operations.person
    found = view.directory() if operations.is_a_lead else {"users": [name]}
    found |= {"namespaces": [namespace]} if namespace else {}
    return found | {"namespace": view.namespace, "name": name, "role": role, "is_shared": bool(namespace)}


def overview_of(view: Admin) -> Json:
    with view.database.read() as connection:
        waiting, parked = (count(connection, [view.namespace])[0] for count in (queue.depth, queue.parked))
        learning = {"waiting": waiting, "parked": parked, "error": queue.last_error(connection, [view.namespace])}
    return {**plain(view.memori.stats(namespace=view.namespace, user_id=view.user_id)), "learning": learning}


def in_context(view: Admin, shown: Sequence[Json]) -> list[Json]:
    """Adds to each memory how it was used, and those that are in force in its place for some or all of its users."""
    with view.database.read() as connection:
        rows = {it.id: it for it in overview.by_ids(connection, view.namespace, [it["id"] for it in shown])}
        live = [rows[it["id"]] for it in shown if it["status"] in ("active", "review") and it["id"] in rows]
        rivals = overview.rivals(connection, view.namespace, view.user_id, live) if live else []
        counted = usage.of(connection, view.namespace, view.user_id)
    found = {row.id: [it for it in rivals if _overrides(it, row)] for row in live}
    used = {row.id: counted.get(row.lineage, Usage())._asdict() for row in rows.values()}
    return [it | {"overridden_by": _named(found.get(it["id"], ())), "usage": used.get(it["id"])} for it in shown]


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


def effects(view: Admin, ids: Collection[int]) -> Json:
    """Those of these memories that are enforced, and one with a rule in force beside it if no row can pass both."""
    with view.database.read() as connection:
        rows = [it for it in overview.by_ids(connection, view.namespace, ids) if it.standing and it.status == "active"]
        pairs = ((row, it) for row in rows[:_MOST_NAMED] for it in review.contradicted(connection, Scope.of(row), row))
        clash = next(([row.text, other.text] for row, other in pairs), None)
    enforced = [it.text for it in rows if it.locked and it.filters]
    return {"clash": clash, "enforced": {"count": len(enforced), "first": enforced[:1]}}


def memory(view: Admin, memory_id: int) -> Json:
    row = view.row(memory_id)
    with view.database.read() as connection:
        rows = overview.versions(connection, view.user_id, row)
        events = overview.events(connection, view.namespace, [it.id for it in rows])
    last = next((it for it in reversed(rows) if not it.valid_to), rows[-1])
    timeline = [it | {"events": [e._asdict() for e in events if e.memory_id == it["id"]]} for it in view.shown(rows)]
    more = {"versions": timeline, "is_enforced": bool(last.locked and last.filters)}
    return in_context(view, view.shown([last]))[0] | evidence(view, last) | more


def waiting(view: Admin, offset: int) -> list[Json]:
    found = in_context(view, view.memories(Query(status="review"), PAGE, offset))
    return [it | evidence(view, view.row(it["id"])) for it in found]


def suggestions(view: Admin, limit: int) -> list[Json]:
    """With a user, those that rest on their memories or corrections. Each memory comes with its user's words."""
    from memori_sql.team.suggestions import first  # brings in sqlglot

    def involves(it: Suggestion) -> bool:
        return view.user_id in (None, *(row.user_id for row in it.memories), *(row.user_id for row in it.corrections))

    with view.database.read() as connection:
        found = first(connection, view.namespace, limit, involves, apart=view.user_id or "")
        some = {it.id: _each_meaning_first(it.memories)[:_MOST_NAMED] for it in found}
        rows = overview.by_ids(connection, view.namespace, [row.id for its in some.values() for row in its])
        said = {row.id: _said(connection, row) for row in rows}
    return [
        plain(replace(it, memories=(), replaces=it.replaces[:_MOST_NAMED]))
        | {"memories": [plain(row) | {"said": said.get(row.id)} for row in some[it.id]]}
        | {"count": len(it.memories), "shown": [row.id for row in (*it.memories, *it.replaces)][:_MOST_SEEN]}
        for it in found
    ]


def _each_meaning_first(memories: Sequence[Memory]) -> list[Memory]:
    firsts = {it.sql or it.text: it.id for it in reversed(memories)}
    return sorted(memories, key=lambda it: firsts[it.sql or it.text] != it.id)


def activity(view: Admin, offset: int) -> list[Json]:
    """Each decision, with whether it is undone, or else why it cannot be."""
    with view.database.read() as connection:
        made = overview.decisions(connection, view.namespace, PAGE, offset)
    changes, undone = view.changes([it[0] for it in made]), view.undone(made[-1][0]) if made else set()

    def obstacle(connection: Connection, at: datetime) -> str | None:
        try:
            undo.plan(connection, view.namespace, *changes[at])
        except MemoriError as error:
            return str(error)
        return None

    with view.database.read() as connection:
        obstacles = {at: obstacle(connection, at) for at in changes.keys() - undone if any(changes[at])}
    return [it | {"is_undone": it["at"] in undone, "obstacle": obstacles.get(it["at"])} for it in decisions(view, made)]


def decisions(view: Admin, made: Sequence[tuple[datetime, str, str]]) -> list[Json]:
    found = view.changes([it[0] for it in made])
    with view.database.read() as connection:

        def some(ids: set[int]) -> Json:
            first = overview.by_ids(connection, view.namespace, sorted(ids)[:3])
            return {"count": len(ids), "first": _named(first)}

        return [
            {"at": at, "by": by, "what": "undid a change" if what.startswith(UNDID) else what}
            | {"opened": some(found[at][0]), "closed": some(found[at][1])}
            for at, by, what in made
        ]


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
        error = queue.error_of(connection, found)
    own = {"answer": found.answer, "learned": learned(view, [found])[found.id], "learning_error": error}
    return {**plain(replace(explanation, checks=())), **_summary(found, its_steps), **own}


def _summary(turn: Turn, its_steps: Sequence[steps.Step]) -> Json:
    return {
        **{name: getattr(turn, name) for name in ("id", "user_id", "question", "sql", "status", "created_at")},
        "was_recalled": any(step.trace is not None for step in its_steps),
        "ran": next((it.ran for it in reversed(its_steps) if it.ran), None),
        "verdicts": list(dict.fromkeys(it.outcome for step in its_steps for it in step.verdicts or ())),
        "outcomes": list(dict.fromkeys(it.outcome for it in its_steps if it.outcome)),
    }


def edges(view: Admin, query: str) -> Json:
    with view.database.read() as connection:
        found = overview.edges(connection, view.namespace, view.user_id, query, _MOST_EDGES + 1)
    return {"edges": [dict(it) for it in found[:_MOST_EDGES]], "has_more": len(found) > _MOST_EDGES}
