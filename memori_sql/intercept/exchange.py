"""One intercepted call: recall before it, record after it, and never get in its way."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from memori_sql import identity
from memori_sql.errors import StorageError, guard, log
from memori_sql.identity import Scope
from memori_sql.intercept import conversation as conversations
from memori_sql.intercept import history, roles
from memori_sql.intercept.conversation import Conversation
from memori_sql.intercept.preparation import Preparation, Preparer
from memori_sql.intercept.roles import CallRole
from memori_sql.llm import failures, messages, windows
from memori_sql.llm.messages import Api, Body
from memori_sql.llm.replies import Reply
from memori_sql.llm.routes import Route
from memori_sql.recall.query import Preparing, SearchQuery
from memori_sql.runtime import journal
from memori_sql.runtime.instance import Runtime
from memori_sql.runtime.journal import Entry
from memori_sql.sql.outline import are_same
from memori_sql.sql.statements import find_sql, reflects
from memori_sql.system import foreground, telemetry
from memori_sql.text import phrases

T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    """A request to a model, whichever library it came through."""

    api: Api
    body: Body
    route: Route | None
    names: Mapping[str, object] | None = None  # identity fields given with the call itself
    user: object = None  # the provider's own parameter for the end user


Wait = tuple[Future[Any], float]
Watch = Callable[[Any, "Exchange"], Any]
"""Given a call's result, feeds `exchange.reply` (now, or as a stream is read) and returns what the caller gets."""


class Exchange:
    def __init__(
        self, runtime: Runtime, call: Call, caller: Scope, conversation: Conversation, is_a_preview: bool
    ) -> None:
        self._is_a_preview = is_a_preview
        self._runtime = runtime
        self._call = call
        self._caller = caller
        self._conversation = conversation
        route = call.route.name if call.route else None
        turn = journal.new_turn(caller, conversation.question, route, runtime.settings, conversation.message)
        self._turn = turn._replace(template=conversation.template)
        self._declined = identity.declined.get()
        self._prepared = Preparation(CallRole("step" if conversation.is_step else "question"))
        if conversation.is_stated or (runtime.settings.extractor != "off" and phrases.taught(turn.question)):
            runtime.sites.vouch(self._turn)
        self._treatment = runtime.sites.treatment(self._turn, is_about_data=conversation.is_about_data)
        self._is_a_retry = self._recorded = self._ended = self._has_dropped_thinking = False
        self._began, self._reading_since = 0.0, math.inf
        self.reply = Reply()
        self.streaming = False

    @classmethod
    def begin(cls, runtime: Runtime, call: Call, *, is_a_preview: bool = False) -> "Exchange | None":
        """None if the call is not ours to touch. A preview only asks what a call would be given."""
        caller = runtime.callers.of_a_conversation(call.names or {}, call.user)
        if not caller.user_id:
            return None
        asked, again = (identity.ambient_question(), False) if is_a_preview else identity.asked(caller)
        conversation = conversations.read(call.api, call.body, asked, runtime.settings.recall.question_pattern)
        if conversation is None:
            return None
        if call.route and call.route.user is not None:
            call = replace(call, route=call.route._replace(user=identity.digest(caller.owner("user"))))
        runtime.serve(caller.namespace, call.route)
        if not is_a_preview:
            runtime.calls_seen += 1
            prompts = (*conversation.instructions, *conversation.said)
            runtime.observer.saw(caller, identity.datasource(), conversation.clues.tables, prompts)
        return cls(runtime, call, caller, replace(conversation, is_step=True) if again else conversation, is_a_preview)

    def repeats(self, earlier: "Exchange") -> bool:
        """Whether this is another attempt at an earlier call. If so, it becomes a step of that call's turn."""
        same = (self._caller, self._turn.question) == (earlier._caller, earlier._turn.question)
        self._is_a_retry |= same
        return same

    def prepare(self) -> Body:
        """The request with its blocks. It has none if they did not come in time."""
        if self._treatment != "converse":
            return self._call.body
        with guard("recall"):
            preparing = self._start_query()
            for wait in preparing.waits():
                _wait(wait)
            recalling = self._start_recall(preparing.result())
            for wait in self._waits_for(recalling):
                _wait(wait)
            return self._take(recalling)
        return self._call.body

    async def aprepare(self) -> Body:
        if self._treatment != "converse":
            return self._call.body
        with guard("recall"):
            preparing = self._start_query()
            for wait in preparing.waits():
                await _await(wait)
            recalling = self._start_recall(preparing.result())
            for wait in self._waits_for(recalling):
                await _await(wait)
            return self._take(recalling)
        return self._call.body

    @property
    def fingerprint(self) -> str:
        """Once prepared: the same for two calls only if they are one user's, and are given the same memories."""
        added = [it.block for it in self._prepared.blocks.values()] if self._prepared.given else [self._turn.uid]
        return identity.digest(self._caller, "\x00".join(added))

    def recover(self, error: Exception) -> Body | None:
        """The request to send after a refusal that may be our doing. None if the error is the application's own."""
        with guard("recovering from a refusal"):
            if failures.status_of(error) not in failures.REFUSALS:
                return None
            is_signed = any(it.signature for it in self._conversation.messages)
            if is_signed and not self._has_dropped_thinking and "thinking" in str(error):
                log.info("an earlier block cannot be sent again, so the thinking that is bound to it is left out")
                self._has_dropped_thinking = True
                return self._body()
            if any(it.block for it in self._prepared.blocks.values()):
                self._prepared = self._prepared.with_less()
                with_what = "its rules alone" if self._prepared.blocks else "no memory"
                log.warning("a call was refused, and is sent again with %s: %s", with_what, type(error).__name__)
                return self._body()
        return None

    def commit(self) -> None:
        """`record`, and wait until it is written or the deadline passes."""
        with guard("recording the turn"):
            _wait(writing := self.record())
            self._secure(writing)

    async def acommit(self) -> None:
        with guard("recording the turn"):
            await _await(writing := self.record())
            self._secure(writing)

    def record(self) -> Wait | None:
        """Write the turn as far as it has come: once when a stream opens, and once when the answer is complete."""
        if self._ended or self._prepared.role.kind == "none":
            return None
        sql = find_sql(self.reply.text)
        if self.reply.stop_reason == "guardrail_intervened" and not sql:
            log.warning("a turn is not kept, since a guardrail stopped it and would not see it in a later block")
            self._ended = True
            return self._runtime.journal.take_back(self._turn)
        if sql or self._prepared.role.turn:
            self._runtime.sites.vouch(self._turn)
        elif self._treatment == "leave":
            return None
        if not self._recorded:
            self._entry = self._new_entry(sql)
            self._runtime.omissions.note(self._prepared.omitted_rules)
        self._ended = self._recorded or not self.streaming
        self._recorded = True
        entry, recalled, journal = self._entry, self._prepared.recalled, self._runtime.journal
        entry.given = self._prepared.given and self._prepared.given._replace(mark=history.mark_of(self.reply.message))
        wait = journal.write(entry, self.reply.text, final=self._ended and self.reply.is_final)
        if self._ended and recalled:
            shown = [row for row in recalled.chosen.shown if row.sql and not row.standing]
            journal.count_uses([row for row in shown if row.sql and reflects(sql, row.sql)])
            journal.count_uses(() if entry.is_step else recalled.chosen.matched)
        return wait

    def _new_entry(self, sql: str | None) -> Entry:
        (kind, begun), turn, reports = (
            self._prepared.role,
            self._turn,
            roles.reports_of(self._prepared.role, self._conversation),
        )
        if (recalled := self._prepared.recalled) and not turn.datasource:
            turn = turn._replace(datasource=recalled.catalog.datasource or None)
        if self._is_a_preview:  # no client has seen it, so its model is taken to be that of the turn before
            turn = turn._replace(route=self._prepared.last_route)
        if self._treatment == "listen" and kind == "question" and not sql:
            return Entry(turn._replace(intent="program"))
        if kind == "doubtful" and begun:
            if (sql and not are_same(sql, begun.sql)) or not self.reply.is_final:
                return Entry(turn, reports=reports)
            self._runtime.repetition.note_program(turn.namespace, self._conversation.question)
            if self._runtime.settings.extractor == "llm":  # which says whether a person was speaking after all
                return Entry(turn._replace(intent="program"), reports=reports)
            kind = "side call"
        turn = turn._replace(question=begun.question) if begun else turn
        is_aside = kind == "side call" and bool(begun and begun.sql)
        return Entry(turn, kind != "question" or self._is_a_retry, reports, is_aside=is_aside)

    def _secure(self, writing: Wait | None) -> None:
        """No call returns before its turn is in the database or in the spool."""
        if writing and not writing[0].done():
            self._runtime.journal.spill()

    def _start_query(self) -> Preparing:
        self._began, turn, settings = time.perf_counter(), self._turn, self._runtime.settings
        if self._runtime.is_resting or not settings.auto_ingest:
            return Preparing(turn.question)
        return self._runtime.queries.prepare(turn.question, turn.route, settings.embedding.deadline_seconds)

    def _preparer(self) -> Preparer:
        runtime, caller, conversation = self._runtime, self._caller, self._conversation
        is_repeated = runtime.repetition.is_program(caller.namespace, conversation.question)
        unwritten = runtime.journal.unwritten(caller)
        datasource, room = self._turn.datasource, windows.room(self._call.route, self._call.body, conversation.texts)
        return Preparer(
            caller, datasource, conversation, unwritten, self._declined, is_repeated, room, runtime.settings
        )

    def _start_recall(self, query: SearchQuery) -> Future[Preparation] | None:
        runtime = self._runtime

        def read() -> Preparation:
            self._reading_since, preparer = time.monotonic(), self._preparer()
            with runtime.database.read() as connection:
                prepared = preparer.prepare(connection, query)
            runtime.recovered()
            return prepared

        return None if runtime.is_resting else runtime.readers.submit(read)

    def _waits_for(self, future: Future[Preparation] | None) -> Iterator[Wait]:
        """While the database answers other calls, the time spent in the queue behind them does not count."""
        settings, queued = self._runtime.settings.database, time.monotonic()
        last = queued + max(settings.timeout_seconds, settings.deadline_seconds)
        while future and not future.done():
            answered = max(queued, min(self._runtime.answered_at, self._reading_since))
            if (left := min(answered + settings.deadline_seconds, last) - time.monotonic()) <= 0:
                return
            yield future, left

    def _take(self, future: Future[Preparation] | None) -> Body:
        prepared: Preparation | None = None
        if future:
            if future.cancel() or not future.done():
                self._runtime.rest(f"no answer within {self._runtime.settings.database.deadline_seconds:g} s")
            elif isinstance(error := future.exception(), StorageError):
                self._runtime.rest(str(error))
            else:
                prepared = future.result()
            milliseconds, given = round(1000 * (time.perf_counter() - self._began), 2), prepared and prepared.given
            telemetry.recalled(milliseconds, given.tokens if given else None)
            if prepared and given:
                prepared = replace(prepared, given=given._replace(milliseconds=milliseconds))
        self._prepared = prepared or self._preparer().without_database()
        return self._body()

    def _body(self) -> Body:
        api = self._call.api
        body = history.with_blocks(api, self._call.body, self._prepared.blocks)
        if self._has_dropped_thinking:
            return messages.with_items(api, body, messages.without_thinking(messages.items_of(api, body)))
        return body


def _wait(wait: Wait | None) -> None:
    if wait:
        with suppress(TimeoutError):
            wait[0].exception(wait[1])


async def _await(wait: Wait | None) -> None:
    if wait and wait[1] and not wait[0].done():
        done = asyncio.wrap_future(wait[0])
        done.add_done_callback(lambda future: future.cancelled() or future.exception())  # else asyncio logs it
        await asyncio.wait([done], timeout=wait[1])


@foreground.call()
def run(exchange: Exchange, send: Callable[[Body], T], watch: Watch) -> T:
    """Only `send` can raise. It runs paused, since one library may call another."""
    body: Body | None = exchange.prepare()
    while True:
        try:
            with identity.paused():
                result = send(body or {})
            break
        except Exception as error:
            if (body := exchange.recover(error)) is None:
                raise
    with guard("reading the answer"):
        result = watch(result, exchange)
    exchange.commit()
    return result


async def arun(exchange: Exchange, send: Callable[[Body], Awaitable[T]], watch: Watch) -> T:
    with foreground.call():
        body: Body | None = await exchange.aprepare()
        while True:
            try:
                with identity.paused():
                    result = await send(body or {})
                break
            except Exception as error:
                if (body := exchange.recover(error)) is None:
                    raise
        with guard("reading the answer"):
            result = watch(result, exchange)
        await exchange.acommit()
        return result
