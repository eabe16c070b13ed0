"""One intercepted call: recall before it, record after it, and never get in its way."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from memori_sql import clock, identity, telemetry
from memori_sql.errors import StorageError, guard
from memori_sql.identity import Scope
from memori_sql.intercept import requests
from memori_sql.intercept.replies import Reply
from memori_sql.intercept.requests import Api, Body, Conversation
from memori_sql.learn import journal
from memori_sql.learn.journal import Entry
from memori_sql.llm.routes import Route
from memori_sql.model import Stored
from memori_sql.recall import gathering
from memori_sql.recall.experience.offering import Moment
from memori_sql.recall.query import Preparing, Query
from memori_sql.runtime import Runtime
from memori_sql.sql.finding import find_sql, reflects
from memori_sql.store import turns

T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    """A request to a model, whichever library it came through."""

    api: Api
    body: Body
    names: Mapping[str, object]  # identity fields given with the call itself
    user: object  # the provider's own parameter for the end user
    route: Route | None


Wait = tuple[Future[Any], float]
Watch = Callable[[Any, "Exchange"], Any]
"""Given a call's result, feeds `exchange.reply` (now, or as a stream is read) and returns what the caller gets."""


class Exchange:
    def __init__(self, runtime: Runtime, call: Call, caller: Scope, conversation: Conversation) -> None:
        self._runtime = runtime
        self._call = call
        self._conversation = conversation
        route = call.route.name if call.route else None
        turn = journal.new_turn(caller, conversation.question, route, runtime.settings)
        self._entry = Entry(turn, conversation.is_step, conversation.reports)
        self._shown: list[Stored] = []
        self._declined = identity.declined.get()
        self._recorded = self._ended = False
        self._began = 0.0
        self.reply = Reply()
        self.streaming = False

    @classmethod
    def begin(cls, runtime: Runtime, call: Call) -> "Exchange | None":
        """None if the call is not ours to touch."""
        caller = runtime.callers.of_a_conversation(call.names, call.user)
        asked, again = identity.asked(caller)
        pattern = runtime.settings.recall.question_pattern
        conversation = requests.read(call.api, call.body, asked, pattern)
        if not caller.user_id or conversation is None:
            return None
        conversation = replace(conversation, is_step=conversation.is_step or again)
        runtime.serve(caller.namespace, call.route)
        runtime.observer.saw(caller, (*conversation.instructions, *conversation.said))
        return cls(runtime, call, caller, conversation)

    def repeats(self, earlier: "Exchange") -> bool:
        """Whether this is another attempt at an earlier call. If so, it becomes a step of that call's turn."""
        turn, other = self._entry.turn, earlier._entry.turn
        same = (Scope.of(turn), turn.question) == (Scope.of(other), other.question)
        self._entry.is_step |= same
        return same

    def block(self) -> str:
        """The block for this call: empty if there is none, or if it did not come in time."""
        with guard("recall"):
            self._began, preparing = time.perf_counter(), self._start_query()
            for wait in preparing.waits():
                _wait(wait)
            _wait(recalling := self._start_recall(preparing.result()))
            return self._recalled(recalling)
        return ""

    async def ablock(self) -> str:
        with guard("recall"):
            self._began, preparing = time.perf_counter(), self._start_query()
            for wait in preparing.waits():
                await _await(wait)
            await _await(recalling := self._start_recall(preparing.result()))
            return self._recalled(recalling)
        return ""

    def with_block(self, block: str) -> Body:
        with guard("adding the block"):
            if block:
                return requests.with_block(self._call.api, self._call.body, self._conversation.place, block)
        return self._call.body

    def commit(self) -> None:
        """`record`, and wait until it is written or the deadline passes."""
        with guard("recording the turn"):
            _wait(writing := self.record())
            self._secure(writing)

    async def acommit(self) -> None:
        with guard("recording the turn"):
            await _await(writing := self.record())
            self._secure(writing)

    def _secure(self, writing: Wait | None) -> None:
        """No call returns before its turn is in the database or in the spool."""
        if writing and not writing[0].done():
            self._runtime.journal.spill()

    @property
    def _gets_no_block(self) -> bool:
        return self._conversation.has_block or self._runtime.is_resting

    def _start_query(self) -> Preparing:
        turn, settings = self._entry.turn, self._runtime.settings
        if self._gets_no_block or not settings.auto_ingest:
            return Preparing(turn.question)
        return self._runtime.queries.prepare(turn.question, turn.route, settings.embedding.deadline_seconds)

    def _start_recall(self, query: Query) -> Wait | None:
        if self._gets_no_block:
            return None
        runtime = self._runtime
        return runtime.readers.submit(lambda: self._recall(query)), runtime.settings.database.deadline_seconds

    def _recalled(self, recalling: Wait | None) -> str:
        if recalling is None:
            return ""
        future, deadline = recalling
        milliseconds, recalled = round(1000 * (time.perf_counter() - self._began), 2), None
        if future.cancel() or not future.done():
            self._runtime.rest(f"no answer within {deadline:g} s")
        elif isinstance(error := future.exception(), StorageError):
            self._runtime.rest(str(error))
        else:
            recalled = future.result()
            self._entry.given = recalled.given._replace(milliseconds=milliseconds)
        telemetry.recalled(milliseconds, recalled.block.tokens if recalled else None)
        return recalled.block.text if recalled else ""

    def record(self) -> Wait | None:
        """Write the turn as far as it has come: once when a stream opens, and once when the answer is complete."""
        if self._ended:
            return None
        self._ended = self._recorded or not self.streaming
        self._recorded = True
        wait = self._runtime.journal.write(self._entry, self.reply.text, final=self._ended and self.reply.is_final)
        if self._ended:
            sql = find_sql(self.reply.text) if self._shown else None
            self._runtime.journal.count_uses([row for row in self._shown if row.sql and reflects(sql, row.sql)])
        return wait

    def _recall(self, query: Query) -> gathering.Recalled:
        runtime, turn = self._runtime, self._entry.turn
        caller = Scope.of(turn)
        with runtime.database.read() as connection:
            said, moment = self._conversation.said, Moment.of(self._entry.reports, is_step=self._entry.is_step)
            lacks_question = self._entry.is_step and not query.text
            if (lacks_question or (moment.error and not moment.sql)) and (
                begun := turns.under_way(connection, caller, None, clock.now())
            ):
                moment = moment._replace(sql=moment.sql or (begun.sql if moment.error else None))
                query, said = (Query(begun.question), ()) if lacks_question else (query, said)
            request = gathering.Request(caller, query, said, runtime.journal.unwritten(caller), self._declined, moment)
            recalled = gathering.recall(connection, request, runtime.settings)
        runtime.recovered()
        runtime.omissions.note(recalled.omitted_rules)
        self._shown = [row for row in recalled.shown if row.sql and not row.standing]
        if not self._entry.is_step:
            runtime.journal.count_uses(recalled.matched)
        return recalled


def _wait(wait: Wait | None) -> None:
    if wait:
        with suppress(TimeoutError):
            wait[0].exception(wait[1])


async def _await(wait: Wait | None) -> None:
    if wait and wait[1] and not wait[0].done():
        done = asyncio.wrap_future(wait[0])
        done.add_done_callback(lambda future: future.cancelled() or future.exception())  # else asyncio logs it
        await asyncio.wait([done], timeout=wait[1])


def run(exchange: Exchange | None, body: Body, send: Callable[[Body], T], watch: Watch) -> T:
    """Only `send` can raise. It runs paused even for a call that we leave alone, since one library may call another."""
    body = exchange.with_block(exchange.block()) if exchange else body
    with identity.paused():
        result = send(body)
    if exchange:
        with guard("reading the answer"):
            result = watch(result, exchange)
        exchange.commit()
    return result


async def arun(exchange: Exchange | None, body: Body, send: Callable[[Body], Awaitable[T]], watch: Watch) -> T:
    body = exchange.with_block(await exchange.ablock()) if exchange else body
    with identity.paused():
        result = await send(body)
    if exchange:
        with guard("reading the answer"):
            result = watch(result, exchange)
        await exchange.acommit()
    return result
