"""The methods for one question: its block, its record, and the verdicts on its SQL."""

import sys
from typing import Unpack

from memori_sql import arguments, identity
from memori_sql.api.base import Base, Who, awaitable
from memori_sql.identity import Id
from memori_sql.intercept import reports
from memori_sql.results import (
    Check,
    Explanation,
    Recall,
)
from memori_sql.runtime import journal, operations


class Turns(Base):
    def recall(
        self, question: str, *, error: str | Exception | None = None, sql: str | None = None, **who: Unpack[Who]
    ) -> Recall:
        """The block that an intercepted call would get for this question; with `error`, for a retry of `sql`."""
        runtime, caller = self._for(who)
        return operations.recall(runtime, caller, arguments.string("question", question), arguments.failure(error, sql))

    def record(self, question: str, answer: str, *, request_id: Id | None = None, **who: Unpack[Who]) -> int:
        """Store a turn that could not be intercepted, to be learned from like any other. Gives the turn's id.

        A user's turn with the same `request_id` is stored only once, so the call is safe to repeat.
        """
        runtime, caller = self._for(who, writes=True, converses=True)
        question, answer = arguments.string("question", question), arguments.string("answer", answer)
        told, uid = reports.in_question(question), identity.turn_uid()
        if request_id is not None:
            uid = identity.digest(caller.owner("user"), identity.checked_id("request_id", request_id))
        turn = journal.new_turn(arguments.with_user(caller), question, None, runtime.settings)
        return runtime.journal.write_now(journal.answered(turn, answer)._replace(uid=uid or turn.uid), told)

    def check(self, sql: str, *, question: str | None = None, dialect: str | None = None, **who: Unpack[Who]) -> Check:
        """Hold a query against the caller's rules, and the definitions that the question names.

        The question is by default that of `scope()`, or of the caller's recent turn that was answered with this SQL.
        """
        runtime, caller = self._for(who)
        sql, dialect = arguments.string("sql", sql, sys.maxsize), arguments.dialect(dialect)
        asked = identity.ambient_question() if question is None else arguments.string("question", question)
        return operations.check(runtime, caller, sql, asked, dialect)

    def explain(self, turn: int | None = None, **who: Unpack[Who]) -> Explanation:
        """What memory did in one of the caller's turns; by default, their last."""
        from memori_sql.check import explanations  # brings in sqlglot

        runtime, caller = self._for(who)
        turn = arguments.valid("turn", turn, arguments.TurnId)
        runtime.journal.catch_up()
        with runtime.database.read() as connection:
            return explanations.explain(connection, arguments.with_user(caller), turn, runtime.settings)

    def feedback(
        self,
        turn: int | None = None,
        *,
        ok: bool,
        error: str | Exception | None = None,
        sql: str | None = None,
        score: float | None = None,
        **who: Unpack[Who],
    ) -> None:
        """Say what came of the SQL of one of the caller's turns; by default, their last.

        `error` is the database's, `sql` the right query if that is another, and `score` a grade from 0 to 1.
        """
        runtime, caller = self._for(who, writes=True)
        turn, report = arguments.valid("turn", turn, arguments.TurnId), arguments.report(ok, error, sql, score)
        operations.feedback(runtime, arguments.with_user(caller), turn, report)

    arecall = awaitable(recall)
    arecord = awaitable(record)
    acheck = awaitable(check)
    aexplain = awaitable(explain)
    afeedback = awaitable(feedback)
