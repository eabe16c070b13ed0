"""Tells what memory did in a stored turn."""

from collections.abc import Mapping

from memori_sql.check.verification import Verification
from memori_sql.errors import NotFoundError
from memori_sql.identity import Scope
from memori_sql.recall import tables
from memori_sql.results import Attempt, Check, Explanation, Influence, Verdict
from memori_sql.settings import Settings
from memori_sql.store import Connection, blocks, catalogs, memories, steps, turns
from memori_sql.store.steps import Step
from memori_sql.text.strings import normal
from memori_sql.types import Memory, Stored, Turn, listed


def explain(connection: Connection, user: Scope, turn_id: int | None, settings: Settings) -> Explanation:
    if (turn := turns.one(connection, user, turn_id)) is None:
        raise NotFoundError("this user has no turn yet" if turn_id is None else f"turn {turn_id} was not found")
    caller, its_steps = Scope.of(turn), steps.as_stored(connection, turn.id)
    ids = {it.id for step in its_steps for it in step.trace or ()}
    ids |= {it.id for step in its_steps for it in step.verdicts or ()}
    rows = {row.id: row for row in memories.by_ids(connection, caller, ids)}
    catalog = catalogs.in_force(connection, caller, turn.datasource)
    shown = {row.id: tables.tie(catalog, row.public()) for row in rows.values()}
    written = [step for step in its_steps if step.sql]
    checks = tuple(_check(connection, turn, step, shown, settings) for step in written)
    verdicts = {verdict.memory.id: verdict for check in checks[-1:] for verdict in check.verdicts}
    # That of the step which wrote the SQL: by a later one, the turn's own teaching may have been learned.
    trace = next((step.trace for step in sorted(its_steps, key=lambda it: (not it.sql, -it.id)) if step.trace), ())
    rivals = memories.in_slots(connection, caller, {row.slot for row in rows.values()})
    influences = tuple(
        Influence(
            memory=shown[it.id],
            reason=it.reason,
            omission=it.omission,
            verdict=verdicts.get(it.id),
            differs_from=next((rival.public() for rival in rivals if _differs(rows[it.id], rival)), None),
        )
        for it in trace
        if it.id in shown
    )
    earlier = {uid for step in its_steps for uid in listed(step.earlier)} - {step.uid for step in its_steps}
    return Explanation(
        turn=turn.id,
        question=turn.question,
        sql=turn.sql,
        memories=influences,
        checks=checks,
        block="\n".join(dict.fromkeys(step.block for step in its_steps if step.block)),
        earlier_blocks=tuple(blocks.of_steps(connection, caller, earlier)) if earlier else (),
        attempts=tuple(_attempt(connection, turn, *it, settings) for it in zip(written, checks, strict=True)),
    )


def _attempt(connection: Connection, turn: Turn, step: Step, check: Check, settings: Settings) -> Attempt:
    ran = step.ran or (step.sql if step.outcome in ("ok", "empty", "failed") else None)
    after = (
        Verification.of_step(connection, turn, ran).check(settings, step.in_force) if ran and ran != step.sql else check
    )
    return Attempt(
        sql=check.sql,
        verdicts=check.verdicts,
        refusal=step.refusal,
        ran=ran,
        ran_verdicts=after.verdicts if ran else (),
        outcome=step.outcome,
        error=None if step.refusal else step.error,
        correction=None if step.correction == ran else step.correction,
        score=step.score,
    )


def _check(connection: Connection, turn: Turn, step: Step, shown: Mapping[int, Memory], settings: Settings) -> Check:
    if step.verdicts is None or any(not it.id for it in step.verdicts):  # not checked yet, or by the schema's keys
        found = Verification.of_step(connection, turn, step.sql or "").check(settings, step.in_force)
        return Check(sql=found.sql, verdicts=found.verdicts, remaining=found.violations)
    verdicts = tuple(
        Verdict(memory=shown[it.id], outcome=it.outcome, reason=it.reason, clause=it.clause)
        for it in step.verdicts
        if it.id in shown
    )
    return Check(
        sql=step.sql or "", verdicts=verdicts, remaining=tuple(it for it in verdicts if it.outcome == "violated")
    )


def _differs(row: Stored, rival: Stored) -> bool:
    """Whether they hold one slot, one for the team and one for the user, and say different things."""
    said = [(normal(it.text), it.sql if row.sql and rival.sql else None) for it in (row, rival)]
    return rival.slot == row.slot and bool(rival.user_id) != bool(row.user_id) and said[0] != said[1]
