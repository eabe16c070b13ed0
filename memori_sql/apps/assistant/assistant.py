"""From a question to rows: ask the model, check its SQL, run that, and try again on an error or a violation."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack
from uuid import uuid4

from memori_sql import arguments, identity
from memori_sql.api import Memori, Who, caller_of, runtime_of
from memori_sql.apps.assistant import prompt, trials
from memori_sql.apps.assistant.trials import Graded, Result, Trial
from memori_sql.errors import InvalidInputError, RuleError
from memori_sql.identity import Id, Scope
from memori_sql.llm import calls
from memori_sql.llm.routes import Route
from memori_sql.results import Check, Recall, Schema
from memori_sql.runtime import operations
from memori_sql.sql import sources
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.guard import Guard
from memori_sql.sql.statements import final_statement
from memori_sql.store import figures
from memori_sql.text.strings import without_reasoning
from memori_sql.types import STANDING_KINDS, Handling, Memory, Report

CANCELLED = "it was cancelled"
_SCHEMA_SECONDS = 60.0
_EMPTY = "the model answered nothing; ask again, or try another model"
_NOBODY = "(test)"  # a user who has taught nothing
_MOST_USERS = 200  # whose schemas are kept


@dataclass(frozen=True, slots=True, kw_only=True)
class Answer:
    """What came of a question. It has rows, or an `error`, or else only the model's `text`."""

    text: str
    sql: str | None = None
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[Any, ...], ...] = ()
    truncated: bool = False
    """There were more rows than `max_rows`."""
    error: str | None = None
    check: Check | None = None
    repaired: bool = False
    """`sql` is the model's with missing filters added, or superseded ones replaced."""
    attempts: int = 1
    refused: bool = False
    """`sql` was not sent to the database, and `error` says why."""

    @property
    def applied(self) -> tuple[Memory, ...]:
        """The remembered preferences and definitions that are seen to be in `sql`, if it ran."""
        verdicts = self.check.verdicts if self.check and not self.error else ()
        return tuple(it.memory for it in verdicts if it.outcome == "obeyed")


@dataclass(frozen=True)
class Thread:
    """The conversation that a question is asked in."""

    messages: Sequence[dict[str, str]] = ()
    without: frozenset[int] = frozenset()  # the ids of the memories that this question sets aside
    is_cancelled: Callable[[], bool] = bool
    uid: str = ""  # for the question's turn


@dataclass(frozen=True)
class _Source:
    """The database, as one user sees it."""

    engine: Any
    schema: Schema
    guard: Guard
    read_at: float


_ALONE = Thread()
Trying = Callable[[Answer, _Source], Answer]
"""Given an answer with SQL, gives it with rows or an error."""


class Assistant:
    """Answers questions about a database, with `memori`'s memory. Making one enables `memori`.

    `database` is a SQLAlchemy URL or Engine, or a function from a user's id to that user's own. `model_options` go to
    litellm. With `confirm`, a remembered preference is applied to a question only if that returns true for it.
    `allowed_functions` names functions that a query may call although they are not known to be harmless.
    """

    def __init__(
        self,
        memori: Memori,
        database: object,
        *,
        model: str,
        model_options: Mapping[str, Any] | None = None,
        confirm: Callable[[Memory], bool] | None = None,
        max_rows: int = 1000,
        timeout: float = 30,
        max_attempts: int = 3,
        model_timeout: float = 120,
        allowed_functions: Collection[str] = (),
    ) -> None:
        if not isinstance(memori, Memori):
            raise InvalidInputError(f"memori must be a Memori, not {type(memori).__name__}")
        limits = {
            "max_rows": max_rows,
            "timeout": timeout,
            "max_attempts": max_attempts,
            "model_timeout": model_timeout,
        }
        for name, value in limits.items():
            arguments.valid(name, value, arguments.Count if name.startswith("max") else arguments.Seconds)
            if not 0 < value <= 10**6:
                raise InvalidInputError(f"{name} must be more than 0, and at most a million")
        if not isinstance(allowed_functions, list | tuple | set | frozenset):
            raise InvalidInputError("allowed_functions must be a list of names")
        self._allowed_functions = {arguments.string("allowed_functions", it).lower() for it in allowed_functions}
        self._route = Route(arguments.wording("model", model, arguments.LONGEST_KEY), dict(model_options or {}))
        engine = None if callable(database) else sources.engine_for(database)
        self._source_of: Callable[[str], object] = database if callable(database) else lambda _: engine
        self._confirm = confirm
        self._max_rows, self._timeout, self._max_attempts = max_rows, timeout, max_attempts
        self._model_timeout = model_timeout
        self._schemas = dict[tuple[Scope, str], _Source]()
        self._memori = memori.enable()

    def ask(self, question: str, **who: Unpack[Who]) -> Answer:
        """A query that fails every attempt is reported in the answer. A model or database that is away raises."""
        return self.continue_with(question, _ALONE, who)

    def continue_with(self, question: str, thread: Thread, who: Who) -> Answer:
        """`ask`, for the inspector's chat."""
        question = arguments.string("question", question)
        if not question.strip():
            raise InvalidInputError("question must not be empty")
        caller = arguments.with_user(caller_of(self._memori, who, converses=True))
        engine = sources.engine_for(self._source_of(caller.user_id))
        names = {name: value for name, value in caller._asdict().items() if value}
        with identity.scope(**names), identity.asking(question, thread.uid or uuid4().hex):
            source = self._source(caller, engine)
            declined = thread.without | self._declined(question)
            with identity.scope(datasource=source.schema.datasource), identity.declining(declined):
                return self._converse(question, source, self._reported, thread=thread)

    def run_again(self, sql: str, who: Who) -> Answer:
        """For an answer whose rows are no longer at hand. It is held to today's locked rules."""
        caller = arguments.with_user(caller_of(self._memori, who))
        with identity.exactly(caller):
            source = self._source(caller, sources.engine_for(self._source_of(caller.user_id)))
            return self._run(Answer(text="", sql=sql), source, obeys_locked_rules=True)

    def test(self, *, namespace: Id | None = None, progress: Callable[[int, int], object] | None = None) -> list[Trial]:
        """Ask the team's verified questions again, with memory and without, and compare the answers' rows.

        No user's own memories take part, and a question's own example is not shown. Nothing is learned, and only the
        score is stored, for `stats`.
        `progress` is called after each question, with 1 and their number.
        """
        caller = Scope(caller_of(self._memori, {"namespace": namespace}).namespace, _NOBODY)
        runtime, engine = (
            runtime_of(self._memori),
            sources.engine_for(self._source_of(caller_of(self._memori, {}).user_id)),
        )
        with identity.exactly(caller), identity.paused():
            examples = [it for it in self._memori.search(kind="example", limit=2**31)[::-1] if it.sql]
            source, found = self._source(caller, engine), []
            for example in examples:
                with identity.scope(datasource=source.schema.datasource, question=example.text):
                    recalled, catalog = operations.rehearse(runtime, caller, example)
                    found.append(self._trial(example, recalled, catalog, source))
                if progress:
                    progress(1, len(examples))
        if found:
            with runtime.database.write() as connection:
                figures.keep_score(connection, caller.namespace, trials.score(found, self._route.model))
        return found

    def _trial(self, example: Memory, recalled: Recall, catalog: Catalog, source: _Source) -> Trial:
        verified = self._run(Answer(text="", sql=example.sql), source)
        if verified.error or verified.truncated:
            problem = verified.error or f"it gives more than {self._max_rows:,} rows"
            broken = Graded(result="error", error=f"the verified SQL cannot be compared: {problem}")
            return Trial(example=example, with_memory=broken, without_memory=broken)

        def attempt(block: str, trying: Trying) -> Graded:
            answer = self._converse(example.text, source, trying, block)
            is_right = answer.sql and not answer.truncated and trials.are_same_rows(answer.rows, verified.rows)
            result: Result = "error" if answer.error else "right" if is_right else "wrong"
            return Graded(result=result, sql=answer.sql, error=answer.error)

        remembering, bare = attempt(recalled.text, self._checked), attempt("", self._run)
        given = recalled.memories
        blamed = (
            () if remembering.result == "right" else trials.suspects(given, remembering.sql, example.sql or "", catalog)
        )
        return Trial(example=example, with_memory=remembering, without_memory=bare, memories=given, suspects=blamed)

    def _source(self, caller: Scope, engine: Any) -> _Source:
        """For this user alone, since another may have other rights or another database."""
        key = caller.owner("user"), identity.datasource()
        known = self._schemas.get(key)
        if known is None or time.monotonic() - known.read_at > _SCHEMA_SECONDS or known.engine.url != engine.url:
            if len(self._schemas) >= _MOST_USERS:
                self._schemas.clear()
            schema = self._memori.sync_schema(engine, level="user")
            # On a copy of the engine that runs nothing, so that the application's own statements are not guarded.
            guard = self._memori.enforce(engine.execution_options(), namespace=caller.namespace)
            known = self._schemas[key] = _Source(engine, schema, guard, time.monotonic())
        return replace(known, engine=engine)

    def _declined(self, question: str) -> frozenset[int]:
        if (confirm := self._confirm) is None:
            return frozenset()
        recalled = self._memori.recall(question)
        offered = [it for it in (*recalled.memories, *recalled.omitted) if it.kind in STANDING_KINDS and not it.locked]
        return frozenset(memory.id for memory in offered if not confirm(memory))

    def _converse(
        self, question: str, source: _Source, trying: Trying, block: str = "", thread: Thread = _ALONE
    ) -> Answer:
        """`block` stands in for what interception adds, where that is paused."""
        messages = [
            {"role": "system", "content": prompt.instructions(source.schema, question)},
            *thread.messages,
            {"role": "user", "content": f"{block}\n\n{question}" if block else question},
        ]
        answer = Answer(text="")
        for attempt in range(1, self._max_attempts + 1):
            reply = "" if thread.is_cancelled() else calls.chat(self._route, messages, self._model_timeout)
            if thread.is_cancelled():
                if sql := final_statement(reply):
                    self._tell(Handling(sql, None, CANCELLED, identity.declined.get()), None)
                return Answer(text="", error=CANCELLED)
            if answer.sql and (excepted := _liftable(answer)) and prompt.sets_aside(reply):
                with identity.declining(identity.declined.get() | excepted):
                    answer = trying(Answer(text=answer.text, sql=answer.sql, attempts=attempt), source)
            elif sql := final_statement(reply):
                answer = trying(Answer(text=reply, sql=sql, attempts=attempt), source)
            else:
                said = without_reasoning(reply).strip()
                return replace(answer, text=said, attempts=attempt, error=answer.error or (None if said else _EMPTY))
            if not answer.error:
                break
            retry = (prompt.RETRY_OR_KEEP if _liftable(answer) else prompt.RETRY).format(problem=answer.error)
            messages = [*messages, {"role": "assistant", "content": reply}, {"role": "user", "content": retry}]
        return answer

    def _reported(self, answer: Answer, source: _Source) -> Answer:
        """Checked and run, and memory is told what came of it."""
        written, answer = answer.sql or "", self._checked(answer, source)
        repair = answer.sql if answer.repaired and answer.check and answer.check.ok else None
        if answer.error:
            report = None if self._is_held_back(answer) else Report("corrected", error=answer.error)
        else:
            report = Report("ok", correction=repair) if any(map(any, answer.rows)) else Report("empty")
        ran, refusal = (None, answer.error) if answer.refused else (answer.sql, None)
        self._tell(Handling(written, ran, refusal, identity.declined.get()), report)
        return answer

    def _tell(self, handling: Handling, report: Report | None) -> None:
        operations.handled(runtime_of(self._memori), caller_of(self._memori, {}), handling, report)

    def _checked(self, answer: Answer, source: _Source) -> Answer:
        check = self._memori.check(answer.sql or "")
        if check.repaired_sql:
            answer, check = replace(answer, repaired=True), self._memori.check(check.repaired_sql)
        answer = replace(answer, sql=check.sql, check=check)
        if self._is_held_back(answer):
            return replace(answer, error=prompt.violated(check.violations), refused=True)
        return self._run(answer, source, obeys_locked_rules=True)

    def _is_held_back(self, answer: Answer) -> bool:
        """The check can be wrong, so the last attempt runs despite a violation, unless the rule is locked."""
        is_last = answer.attempts == self._max_attempts
        return any(it.memory.locked or not is_last for it in (answer.check.violations if answer.check else ()))

    def _run(self, answer: Answer, source: _Source, *, obeys_locked_rules: bool = False) -> Answer:
        from memori_sql.sql import runner  # brings in sqlglot

        sql = answer.sql or ""
        try:
            runner.refuse_unless_read_only(sql, source.schema.dialect, self._allowed_functions)
            # The check may say "unknown" of a locked rule, which must hold all the same.
            if obeys_locked_rules and (sql := source.guard.rewritten(sql)) != answer.sql:
                answer = replace(answer, sql=sql, check=self._memori.check(sql), repaired=True)
        except (runner.QueryError, RuleError) as error:
            return replace(answer, error=str(error), refused=True)
        try:
            found = runner.run(source.engine, sql, seconds=self._timeout, most_rows=self._max_rows)
        except runner.QueryError as error:
            return replace(answer, error=str(error))
        return replace(answer, columns=found.columns, rows=found.rows, truncated=found.truncated)


def _liftable(answer: Answer) -> frozenset[int]:
    """The memories that the query goes against, and that a question may set aside."""
    return (
        frozenset(it.memory.id for it in answer.check.violations if not it.memory.locked)
        if answer.check
        else frozenset()
    )
