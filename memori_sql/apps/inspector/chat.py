"""One user's conversation with the assistant. Its messages are the stored turns, so it outlasts a restart.

A message's id is its turn's uid. The first half is the same for each time that one question is asked again.
"""

import threading
import uuid
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from memori_sql import identity
from memori_sql.api import Who, caller_of, runtime_of
from memori_sql.apps.admin import Admin
from memori_sql.apps.assistant.assistant import CANCELLED, Answer, Assistant, Thread
from memori_sql.apps.inspector import pages
from memori_sql.errors import InvalidInputError, MemoriError, NotFoundError, guard
from memori_sql.llm.failures import ModelError
from memori_sql.store import overview, queue, steps
from memori_sql.store.steps import Step
from memori_sql.system import clock
from memori_sql.text.plain_json import dumps, plain
from memori_sql.types import Turn, listed

_SESSION = "inspector-"
_HALF = 16  # characters of an id
_SENT_AGAIN = 6  # exchanges
_MOST_MESSAGES = 100
_FAILURES: dict[int | None, str] = {
    401: "The model's provider refused the key.",
    403: "The model's provider refused the key.",
    404: "The provider does not know this model.",
    408: "The model took too long.",
    429: "The model is busy, or its quota is used up.",
}


@dataclass
class Message:
    id: str
    question: str
    without: frozenset[int]
    asked_at: datetime = field(default_factory=clock.now)
    state: str = "thinking"  # then "answered", "failed" or "cancelled"
    problem: str = "Something went wrong in the inspector."
    detail: str = ""
    answer: Answer | None = None  # with its rows, which are never stored
    turn: Turn | None = None
    last: Step | None = None  # of the turn's steps with SQL


class Chat:
    def __init__(self, assistant: Assistant, view: Admin) -> None:
        self._assistant, self._view = assistant, view
        self._asked: dict[str, Message] = {}  # in this process
        self._lock = threading.RLock()
        self._session = next((it.session_id for it in self._turns(_SESSION, 1)), None) or _SESSION + _new_half()

    @property
    def _who(self) -> Who:
        return self._view.who | {"session_id": self._session}

    def send(self, question: str, again: str, without: frozenset[int]) -> None:
        """With the id of a message to ask `again`, the model is sent the conversation as it was before that one."""
        message = Message((again[:_HALF] or _new_half()) + _new_half(), question, without)
        with self._lock:
            earlier = self._messages()
            if any(it.state == "thinking" for it in earlier):
                raise InvalidInputError("the last message is not answered yet; wait for it, or cancel it")
            first = next((at for at, it in enumerate(earlier) if it.id[:_HALF] == again[:_HALF]), None)
            if again and first is None:
                raise NotFoundError("this message is no longer in the conversation")
            self._asked = dict([*self._asked.items(), (message.id, message)][-_MOST_MESSAGES:])
        thread = Thread(_history(earlier[:first]), without, lambda: message.state == "cancelled", message.id)
        threading.Thread(target=self._answer, args=(message, thread, self._who, bool(again)), daemon=True).start()

    def _answer(self, message: Message, thread: Thread, who: Who, is_again: bool) -> None:
        answer, memori = None, self._view.memori
        with guard("answering in the chat"):
            try:
                answer = self._assistant.continue_with(message.question, thread, who)
            except ModelError as error:
                message.problem, message.detail = _FAILURES.get(error.status, "The model did not answer."), str(error)
                if not is_again:  # so that what it teaches is learned once the model is back
                    with identity.asking(message.question, message.id):
                        memori.record(message.question, "", **who)
            except MemoriError as error:
                message.problem, message.detail = "The database could not be read.", str(error)
            runtime_of(memori).worker.hurry(caller_of(memori, who))
        with self._lock:
            if message.state == "thinking":
                message.answer, message.state = answer, "answered" if answer else "failed"

    def cancel(self) -> None:
        with self._lock:
            for it in (it for it in self._asked.values() if it.state == "thinking"):
                it.state = "cancelled"

    def start_again(self) -> None:
        with self._lock:
            self.cancel()
            self._asked, self._session = {}, _SESSION + _new_half()

    def messages(self) -> list[pages.Json]:
        """Less each that got no answer, and was then asked again."""
        found = self._messages()
        turns, latest = [it.turn for it in found if it.turn], {it.id[:_HALF]: it for it in found}
        learned, shown, taught = pages.learned(self._view, turns), [], dict[str, list[pages.Json]]()
        with self._view.database.read() as connection:
            errors = {it.id: queue.error_of(connection, it) for it in turns}
        for it in found:
            turn = it.turn
            taught.setdefault(it.id[:_HALF], []).extend(learned[turn.id] if turn else ())
            if it.state == "answered" or latest[it.id[:_HALF]] is it:
                shown.append(
                    {name: getattr(it, name) for name in ("id", "question", "state", "problem", "detail")}
                    | {"without": sorted(it.without), "session_id": self._session, "turn": turn and turn.id}
                    | {"is_good": None if not it.last or it.last.score is None else it.last.score > 0}
                    | {"status": turn and turn.status, "learning_error": turn and errors[turn.id]}
                    | {"learned": taught.pop(it.id[:_HALF])}
                )
        return shown

    def answer(self, message_id: str) -> pages.Json:
        """Its last attempt as it is stored, with the rows and the whole error if this process has them."""
        message = self._answered(message_id)
        turn, answer = message.turn, message.answer
        attempts = self._view.explain(turn.id).attempts if turn else ()
        return {
            "attempt": plain(attempts[-1]) if attempts else None,
            "text": answer.text if answer else turn and turn.answer,
            "sql": answer and answer.sql,
            "error": answer and answer.error,
            "result": _result(answer) if answer and answer.sql and not answer.error else None,
        }

    def run_again(self, message_id: str) -> pages.Json:
        if not (last := self._answered(message_id).last) or not last.ran:
            raise InvalidInputError("this answer has no query that ran")
        if (answer := self._assistant.run_again(last.ran, self._who)).error or answer.sql != last.ran:
            raise InvalidInputError(answer.error or "a locked rule has changed since, so ask the question again")
        return _result(answer)

    def rate(self, message_id: str, *, is_good: bool) -> None:
        message = self._answered(message_id)
        if not message.turn or not message.last:
            raise NotFoundError("this answer's query is no longer stored")
        repair = message.last.ran if is_good and message.last.ran != message.last.sql else None
        self._view.memori.feedback(message.turn.id, ok=is_good, sql=repair, score=float(is_good), **self._who)

    def _answered(self, message_id: str) -> Message:
        if found := next((it for it in self._messages() if it.id == message_id and it.state == "answered"), None):
            return found
        raise NotFoundError("this answer is no longer in the conversation")

    def _turns(self, session: str, limit: int) -> list[Turn]:
        view = self._view
        with view.database.read() as connection:
            return overview.last_turns(connection, view.namespace, view.user_id, limit, session_id=session)

    def _messages(self) -> list[Message]:
        with self._lock:
            found = {it.id: copy(it) for it in self._asked.values()}
        turns = self._turns(self._session, _MOST_MESSAGES)
        with self._view.database.read() as connection:
            for turn in turns:
                last = next((it for it in reversed(steps.as_stored(connection, turn.id)) if it.sql), None)
                message = found.setdefault(turn.uid, _stored(turn, last))
                message.turn, message.last = turn, last
        is_behind = runtime_of(self._view.memori).journal.held  # otherwise an answer without a turn was erased
        kept = (it for it in found.values() if it.turn or it.state != "answered" or is_behind)
        return sorted(kept, key=lambda it: it.asked_at)


def _new_half() -> str:
    return uuid.uuid4().hex[-_HALF:]


def _stored(turn: Turn, last: Step | None) -> Message:
    is_answered = (last.ran or last.refusal) if last else turn.answer
    state = "cancelled" if last and last.refusal == CANCELLED else "answered" if is_answered else "failed"
    without = frozenset(listed(last.waived) if last else ())
    return Message(turn.uid, turn.question, without, turn.created_at, state, "It got no answer.")


def _history(messages: list[Message]) -> list[dict[str, str]]:
    def said(it: Message) -> str | None:
        if it.last:
            return None if it.last.outcome == "failed" else it.last.ran
        return it.turn.answer if it.turn else None

    answered = [(it.question, text) for it in messages if it.state == "answered" and (text := said(it))]
    return [
        {"role": role, "content": content}
        for exchange in answered[-_SENT_AGAIN:]
        for role, content in zip(("user", "assistant"), exchange, strict=True)
    ]


def _result(answer: Answer) -> pages.Json:
    """Every cell is text, since a browser would round a large number."""
    return {
        "columns": answer.columns,
        "rows": [[None if it is None else _exact(it) for it in row] for row in answer.rows],
        "is_number": [[type(it) in (int, float, Decimal) for it in row] for row in answer.rows],
        "truncated": answer.truncated,
    }


def _exact(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return f"0x{value.hex()}"
    return dumps(value) if isinstance(value, dict | list) else f"{value:f}" if type(value) is Decimal else str(value)
