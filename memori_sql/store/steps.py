"""The calls of each turn: what recall gave them, the SQL that they wrote, and the verdicts on it."""

import json
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, case, select, text, update

from memori_sql.store import dialect, reads, turns
from memori_sql.store.tables import STEPS, TURNS
from memori_sql.types import Given, Handling, Traced, Turn, listed

S = STEPS.c
_UNCHECKED = text("memori_steps.sql IS NOT NULL AND memori_steps.verdicts IS NULL")
# For people to read. Learning takes a refusal for a failure, and a repair for a correction.
OUTCOME = case(
    (S.refusal.is_not(None), "not run"), ((S.fate == "corrected") & (S.correction == S.ran), "ok"), else_=S.fate
)


class Judged(NamedTuple):
    id: int  # the memory's
    outcome: str
    reason: str
    clause: str | None


class Step(NamedTuple):
    trace: Sequence[Traced] | None  # None if no recall is known to have come before it
    verdicts: Sequence[Judged] | None
    id: int
    turn_id: int
    uid: str
    sql: str | None
    fate: str | None
    error: str | None
    correction: str | None
    score: float | None
    follows: int | None
    block: str | None
    earlier: str | None
    ran: str | None
    refusal: str | None
    waived: str | None
    outcome: str | None

    @property
    def in_force(self) -> Sequence[Traced] | None:
        """Its trace, as the check takes it."""
        waived = listed(self.waived)
        return self.trace and [it._replace(omission="overruled") if it.id in waived else it for it in self.trace]


_COLUMNS = [OUTCOME if name == "outcome" else S[name] for name in Step._fields]
_OF_TURN = select(*_COLUMNS).where(S.turn_id == bindparam("turn_id")).order_by(S.id)
_AS_READ = S.sql == bindparam("query"), S.waived.is_not_distinct_from(bindparam("set_aside"))
_JUDGE = update(STEPS).where(S.id == bindparam("step"), *_AS_READ, S.verdicts.is_(None))


def _step(row: Sequence[Any]) -> Step:
    trace, verdicts, *rest = row
    traced = None if trace is None else [Traced(*it) for it in json.loads(trace)]
    return Step(traced, None if verdicts is None else [Judged(*it) for it in json.loads(verdicts)], *rest)


@cache
def _upsert(dialect_name: str) -> Any:
    changing = ("trace", "sql", "block", "anchor", "block_offset", "answer_mark")
    names = (
        "turn_id",
        "uid",
        "namespace",
        "follows",
        "due",
        "recall_ms",
        "tokens",
        "earlier",
        "resent_tokens",
        *changing,
    )
    insert = dialect.DIALECTS[dialect_name].insert(STEPS).values({it: bindparam(it, type_=S[it].type) for it in names})
    anew = {"verdicts": None} | {name: insert.excluded[name] for name in changing}
    is_no_older = insert.excluded.sql.is_not(None) | S.sql.is_(None)  # a spooled opening may come after the answer
    place = [S.turn_id, S.uid, S.namespace]
    return insert.on_conflict_do_update(index_elements=place, set_=anew, where=is_no_older).returning(S.id)


def put(connection: Connection, turn_id: int, call: Turn, given: Given | None, follows: int | None) -> None:
    """A stream is written twice: when it opens, and with its answer. A retry is news in itself."""
    values: dict[str, object] = {
        "turn_id": turn_id,
        "uid": call.uid,
        "namespace": call.namespace,
        "sql": call.sql,
        "follows": follows,
        "earlier": None,
        "resent_tokens": None,
    }
    values |= {"trace": given and json.dumps(given.trace), "due": bool(follows)}
    values |= {"recall_ms": given and given.milliseconds, "tokens": given and given.tokens}
    values |= {"block": given and given.block, "anchor": (given and given.anchor) or None}
    values |= {"block_offset": given and given.offset, "answer_mark": given and given.mark}
    if given and given.earlier:
        values |= {"earlier": json.dumps(given.earlier), "resent_tokens": given.resent_tokens}
    reads.rows(connection, _upsert(connection.dialect.name), values)


def of_turn(connection: Connection, turn_id: int) -> list[Step]:
    """Finding nothing is also what a query with a made-up value does, so it counts as no outcome."""
    found = as_stored(connection, turn_id)
    return [it._replace(fate=None, correction=None) if it.fate == "empty" else it for it in found]


def as_stored(connection: Connection, turn_id: int) -> list[Step]:
    return [_step(row) for row in reads.rows(connection, _OF_TURN, {"turn_id": turn_id})]


def handle(connection: Connection, step: Step, handling: Handling) -> Step:
    """It is checked again, since what was set aside may have changed."""
    waived = json.dumps(sorted(handling.waived)) if handling.waived else None
    values: dict[str, Any] = {"sql": handling.written, "ran": handling.ran, "refusal": handling.refusal}
    connection.execute(update(STEPS).where(S.id == step.id).values(**values, waived=waived, verdicts=None))
    return step._replace(**values)


def follow(connection: Connection, turn_id: int, faulted: int) -> None:
    """Note that a turn finds fault with an earlier one."""
    connection.execute(update(STEPS).where(S.turn_id == turn_id, S.follows.is_(None)).values(follows=faulted, due=True))


@lru_cache(maxsize=8)
def _unchecked(namespaces: frozenset[str] | None, limit: int) -> Any:
    found = select(*_COLUMNS, *turns.COLUMNS).join(TURNS).where(_UNCHECKED, turns.READ).order_by(S.id).limit(limit)
    return found if namespaces is None else found.where(S.namespace.in_(namespaces))


def unchecked(connection: Connection, namespaces: Collection[str] | None, limit: int) -> list[tuple[Step, Turn]]:
    """A turn is first learned from, since that tells which rules its question set aside."""
    rows = connection.execute(_unchecked(None if namespaces is None else frozenset(namespaces), limit))
    return [(_step(row[: len(_COLUMNS)]), Turn._make(row[len(_COLUMNS) :])) for row in rows]


def judge(connection: Connection, step: Step, verdicts: Sequence[Judged]) -> bool:
    """False if another process was first, or the step has changed or been erased."""
    values = {"step": step.id, "query": step.sql, "set_aside": step.waived, "verdicts": json.dumps(verdicts)}
    return bool(connection.execute(_JUDGE, values).rowcount)
