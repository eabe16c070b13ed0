"""Notes what came of a query on the step that wrote it."""

from collections.abc import Sequence
from datetime import datetime

from memori_sql.errors import NotFoundError
from memori_sql.identity import Scope
from memori_sql.sql.outline import are_same
from memori_sql.sql.statements import find_sql
from memori_sql.store import Connection, fates, steps, turns
from memori_sql.store.database import Database
from memori_sql.store.steps import Step
from memori_sql.system import clock
from memori_sql.text import failures, verdicts
from memori_sql.text.secrets import redact
from memori_sql.text.strings import storable
from memori_sql.types import Handling, Report, Turn


def overheard(connection: Connection, call: Turn, reports: Sequence[Report]) -> int | None:
    """Note what a call's request says of earlier steps. Gives the turn that it finds fault with, if any."""
    recent = turns.recent(connection, Scope.of(call), call.created_at) if reports else []
    faulted = None
    for report in reports:
        shown = report.sql and _kept(report.sql)
        # One that does not show its query can only mean the last turn, and only soon after it.
        meant = recent if shown else [it for it in recent[:1] if call.created_at - it.created_at < turns.LONGEST_TURN]
        written = ((turn, step) for turn in meant if turn.sql for step in reversed(steps.of_turn(connection, turn.id)))
        for turn, step in written:
            if step.sql and (not shown or are_same(step.sql, shown)):
                if report.fate != "ok" or not step.fate:  # that a query ran, or was praised, undoes no fault
                    _note(connection, turn, step, report, call.created_at)
                faulted = faulted if report.fate == "ok" else turn.id
                break
    return faulted


def verdict_of(connection: Connection, turn: Turn) -> None:
    """Note what a person's message says of the answer before: in a model's judgement, else by its set phrases."""
    intent = turn.intent or verdicts.intent(turn.question)
    if intent == "confirmation":
        overheard(connection, turn, [Report("ok")])
    elif intent == "correction":
        supplied = find_sql(turn.question) if turn.intent else None
        if faulted := overheard(connection, turn, [Report("corrected", correction=supplied)]):
            steps.follow(connection, turn.id, faulted)


def feedback(database: Database, caller: Scope, turn_id: int | None, question: str | None, report: Report) -> None:
    """By default on the caller's last turn: with this question, and of this agent and session, if there is one."""
    with database.write(caller) as connection:
        now = clock.now()
        own = turns.recent(connection, caller, now) if turn_id is None else []
        own.sort(key=lambda it: it.question != question)
        if (turn := own[0] if own else turns.one(connection, caller, turn_id)) is None:
            raise NotFoundError("this user has no turn yet" if turn_id is None else f"turn {turn_id} was not found")
        step = max(steps.of_turn(connection, turn.id), key=lambda it: (bool(it.sql), it.id))
        if not (report.error and failures.is_passing(report.error)):
            _note(connection, turn, step, report, now)
        fates.finish(connection, turn.id, now)


def handled(database: Database, caller: Scope, uid: str, handling: Handling, report: Report | None) -> None:
    """Note what the assistant did with the last query of a turn, and what came of it."""
    written, ran, refusal = (it and _kept(it) for it in handling[:3])
    with database.write(caller) as connection:
        if (turn := turns.with_uid(connection, caller, uid)) is None:
            return  # it waits in the spool, or its user was erased
        taken = steps.of_turn(connection, turn.id)
        # A reply with no query of its own may have said to keep one that was held back.
        kept = (it for it in reversed(taken) if it.refusal and it.sql == written and not (refusal or taken[-1].sql))
        step = steps.handle(connection, next(kept, taken[-1]), Handling(written or "", ran, refusal, handling.waived))
        if report:
            if not (report.error and failures.is_passing(report.error)):
                _note(connection, turn, step, report, clock.now())
            fates.finish(connection, turn.id, clock.now())


def storable_report(report: Report) -> Report:
    """Less any secret, and any word of its error that could be data."""
    sql, correction = (it and _kept(it) for it in (report.sql, report.correction))
    error = report.error and failures.masked(_kept(report.error), sql or "")
    return report._replace(sql=sql, error=error, correction=correction)


def _kept(text: str) -> str:
    return redact(storable(text))


def _note(connection: Connection, turn: Turn, step: Step, report: Report, when: datetime) -> None:
    """A later fault keeps what an earlier one said, where it says nothing itself."""
    correction = report.correction and _kept(report.correction)
    correction = None if are_same(correction, step.sql) else correction
    error = report.error and failures.masked(_kept(report.error), step.sql or "")
    if report.fate == "ok" and correction:
        step = step._replace(ran=correction)
    # The lowest grade, with no better query, is for the one that ran.
    judged = step.correction if report.score == 0 and step.correction and not correction else step.sql
    if report.fate == "corrected" and step.ran and not error:
        judged = judged if judged != step.sql else step.ran
        step = step._replace(correction=None) if step.correction == step.ran else step  # a repair, and no better
    if report.fate != "empty" and (report.fate != "ok" or correction):
        error, correction = error or step.error, correction or step.correction
        report = report._replace(fate="failed" if error else "corrected")
    fates.put(connection, Scope.of(turn), step, judged, report._replace(error=error, correction=correction), when)
