"""One intercepted call: recall before it, record after it, and never get in its way."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from memori_sql import identity
from memori_sql.errors import guard, log
from memori_sql.identity import Scope
from memori_sql.intercept import conversation as conversations
from memori_sql.intercept import deadline, history
from memori_sql.intercept.conversation import Conversation
from memori_sql.intercept.deadline import Wait
from memori_sql.intercept.preparation import Preparation, Preparer
from memori_sql.intercept.recording import Recording
from memori_sql.intercept.roles import CallRole
from memori_sql.llm import failures, messages, windows
from memori_sql.llm.messages import Api, Body
from memori_sql.llm.replies import Reply
from memori_sql.llm.routes import Route
from memori_sql.runtime.instance import Runtime
from memori_sql.system import foreground

T = TypeVar("T")


@dataclass(frozen=True)
class Call:
    """A request to a model, whichever library it came through."""

    api: Api
    body: Body
    route: Route | None
    names: Mapping[str, object] | None = None  # identity fields given with the call itself
    user: object = None  # the provider's own parameter for the end user


Watch = Callable[[Any, "Exchange"], Any]
"""Given a call's result, feeds `exchange.reply` (now, or as a stream is read) and returns what the caller gets."""


@foreground.call()
def run(exchange: "Exchange", send: Callable[[Body], T], watch: Watch) -> T:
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


async def arun(exchange: "Exchange", send: Callable[[Body], Awaitable[T]], watch: Watch) -> T:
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


class Exchange:
    """The steps of one call: `begin`, `prepare`, perhaps `recover`, and `commit`."""

    def __init__(self, runtime: Runtime, call: Call, caller: Scope, conversation: Conversation) -> None:
        self._runtime, self._call, self._caller, self._conversation = runtime, call, caller, conversation
        self._declined = identity.declined.get()
        self._prepared = Preparation(CallRole("step" if conversation.is_step else "question"))
        self.recording = Recording(runtime, caller, conversation, call.route)
        self.reply = Reply()
        self.streaming = False  # the answer comes after the call has returned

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
            runtime.worker.observer.saw(caller, identity.datasource(), conversation.clues.tables, prompts)
        return cls(runtime, call, caller, replace(conversation, is_step=True) if again else conversation)

    def prepare(self) -> Body:
        """The request with its blocks. It has none if they did not come in time."""
        with guard("recall"):
            deadline.wait(self._recalling())
            return self._body()
        return self._call.body

    async def aprepare(self) -> Body:
        with guard("recall"):
            await deadline.await_(self._recalling())
            return self._body()
        return self._call.body

    def recover(self, error: Exception) -> Body | None:
        """The request to send after a refusal that may be our doing. None if the error is the application's own."""
        with guard("recovering from a refusal"):
            if failures.status_of(error) not in failures.REFUSALS:
                return None
            is_signed = any(it.signature for it in self._conversation.messages)
            if is_signed and self._prepared.keeps_thinking and "thinking" in str(error):
                log.info("an earlier block cannot be sent again, so the thinking that is bound to it is left out")
                self._prepared = replace(self._prepared, keeps_thinking=False)
                return self._body()
            if any(it.block for it in self._prepared.blocks.values()):
                self._prepared = self._prepared.with_less()
                with_what = "its rules alone" if self._prepared.blocks else "no memory"
                log.warning("a call was refused, and is sent again with %s: %s", with_what, type(error).__name__)
                return self._body()
        return None

    def commit(self) -> None:
        """`record`, and wait until the turn is in the database or in the spool."""
        with guard("recording the turn"):
            deadline.wait(deadline.stored(self._runtime, self.record()))

    async def acommit(self) -> None:
        with guard("recording the turn"):
            await deadline.await_(deadline.stored(self._runtime, self.record()))

    def record(self) -> Wait | None:
        """Queue the turn as far as it has come."""
        return self.recording.write(self._prepared, self.reply, is_streamed=self.streaming)

    @property
    def fingerprint(self) -> str:
        """Once prepared: the same for two calls only if they are one user's, and are given the same memories."""
        added = [it.block for it in self._prepared.blocks.values()]
        return identity.digest(self._caller, "\x00".join(added if self._prepared.given else [self.recording.turn.uid]))

    def _recalling(self) -> Iterator[Wait]:
        if self.recording.treatment == "converse":
            self._prepared = yield from deadline.prepared(self._runtime, self.recording.turn, self._preparer)

    def _preparer(self) -> Preparer:
        runtime, caller, conversation = self._runtime, self._caller, self._conversation
        return Preparer(
            caller=caller,
            datasource=self.recording.turn.datasource,
            conversation=conversation,
            unwritten=runtime.journal.unwritten(caller),
            declined=self._declined,
            is_repeated=runtime.repetition.is_program(caller.namespace, conversation.question),
            room=windows.room(self._call.route, self._call.body, conversation.texts),
            settings=runtime.settings,
        )

    def _body(self) -> Body:
        api = self._call.api
        body = history.with_blocks(api, self._call.body, self._prepared.blocks)
        if self._prepared.keeps_thinking:
            return body
        return messages.with_items(api, body, messages.without_thinking(messages.items_of(api, body)))
