"""Keeps the query that answered a turn, so that its user can ask for it again months later."""

from collections.abc import Sequence

from memori_sql.experience import episodes
from memori_sql.identity import Scope
from memori_sql.store import Connection, analyses, steps, versions
from memori_sql.store.audit import Actor
from memori_sql.store.steps import Step
from memori_sql.system import clock
from memori_sql.types import OBSERVED, Turn, listed


def keep(connection: Connection, turn: Turn, title: str | None = None, aliases: Sequence[str] = ()) -> None:
    """Bring the turn's analysis in line with what came of its SQL. Call it inside `Database.write` for its user."""
    user = Scope.of(turn).owner("user")
    actor, last = Actor.of(Scope.of(turn), OBSERVED), versions.latest(connection, user, analyses.slot_of(turn))
    sql = _that_ran(turn, steps.of_turn(connection, turn.id))
    is_current = last and last.status == "active" and last.sql == sql and not title
    if is_current or (last and last.status == "forgotten"):
        return
    if last:
        versions.close(connection, [last.id], "superseded" if sql else "withdrawn", clock.now(), actor)
        if not title and last.importance != analyses.UNTITLED:
            title, aliases = last.text, listed(last.aliases)
    if sql and (title or turn.question):
        draft = analyses.draft(turn, sql, title, aliases)
        versions.open_version(connection, user, draft, turn.created_at, follows=last, actor=actor, turn_id=turn.id)


def _that_ran(turn: Turn, taken: Sequence[Step]) -> str | None:
    """None if it failed or was rejected, or may have a value that was read in an earlier result."""
    last = next(reversed(episodes.attempts(taken)), None)
    if not last or turn.intent == "program":
        return None
    known = " ".join([turn.question, *(it.block or "" for it in taken)])
    is_sound = last.fate in (None, "ok") and not last.refusal and not episodes.copies_rows(last.sql, taken, known)
    sql = last.correction or ((last.ran or last.sql) if is_sound else None)
    return sql if sql and len(sql) <= analyses.LONGEST_SQL else None
