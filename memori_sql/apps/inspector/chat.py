"""One user's conversation with the assistant. The server holds it, so that an answer outlasts a reload."""

import threading
import uuid
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

from memori_sql.api import Who, caller_of, runtime_of
from memori_sql.apps.admin import Admin
from memori_sql.apps.assistant.assistant import Answer, Assistant, Thread
from memori_sql.apps.inspector import pages
from memori_sql.errors import InvalidInputError, MemoriError, NotFoundError, guard
from memori_sql.llm.failures import ModelError
from memori_sql.store import overview
from memori_sql.system import clock
from memori_sql.text.plain_json import dumps, plain
from memori_sql.types import Turn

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
    question: str
    without: frozenset[int]
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    asked_at: datetime = field(default_factory=clock.now)
    state: str = "thinking"  # then "answered", "failed" or "cancelled"
    answer: Answer | None = None
    problem: str = "Something went wrong in the inspector."
    detail: str = ""
    is_good: bool | None = None


class Chat:
    def __init__(self, assistant: Assistant, view: Admin) -> None:
        self._assistant, self._view = assistant, view
        self._session = f"inspector-{uuid.uuid4().hex[:12]}"
        self._who: Who = view.who | {"session_id": self._session}
        self._messages: list[Message] = []
        self._lock = threading.Lock()

    def send(self, question: str, without: frozenset[int]) -> None:
        """Sending the last message again, after it got no answer, takes its place."""
        message = Message(question, without)
        with self._lock:
            last = self._messages[-1] if self._messages else None
            if last and last.state == "thinking":
                raise InvalidInputError("the last message is not answered yet; wait for it, or cancel it")
            is_a_retry = bool(last and last.question == question and not last.answer)
            if is_a_retry:
                message.asked_at = self._messages.pop().asked_at
            self._messages = [*self._messages[1 - _MOST_MESSAGES :], message]
        threading.Thread(target=self._answer, args=(message, is_a_retry), daemon=True).start()

    def _answer(self, message: Message, is_a_retry: bool) -> None:
        earlier = [
            {"role": role, "content": content}
            for it in self._messages[-_SENT_AGAIN - 1 : -1]
            if it.answer and not it.answer.error
            for role, content in (("user", it.question), ("assistant", it.answer.sql or it.answer.text))
        ]
        thread, answer = Thread(earlier, message.without, lambda: message.state == "cancelled"), None
        with guard("answering in the chat"):
            try:
                answer = self._assistant.continue_with(message.question, thread, self._who)
            except ModelError as error:
                message.problem, message.detail = _FAILURES.get(error.status, "The model did not answer."), str(error)
                if not is_a_retry:  # so that what it teaches is learned once the model is back
                    self._view.memori.record(message.question, "", **self._who)
            except MemoriError as error:
                message.problem, message.detail = "The database could not be read.", str(error)
            runtime_of(self._view.memori).worker.hurry(caller_of(self._view.memori, self._who))
        with self._lock:
            if message.state == "thinking":
                message.answer, message.state = answer, "answered" if answer else "failed"

    def cancel(self) -> None:
        with self._lock:
            if self._messages and self._messages[-1].state == "thinking":
                self._messages[-1].state = "cancelled"

    def messages(self) -> list[pages.Json]:
        messages, turns = list(self._messages), self._turns()
        learned = pages.learned(self._view, [turn for its in turns.values() for turn in its])
        return [
            {name: getattr(it, name) for name in ("id", "question", "state", "problem", "detail", "is_good")}
            | {
                "without": sorted(it.without),
                "session_id": self._session,
                "turn": its[0].id if (its := turns.get(it.id, [])) else None,
                "is_learning": any(turn.status == "pending" for turn in its),
                "learned": [change for turn in its for change in learned[turn.id]],
            }
            for it in messages
        ]

    def answer(self, message_id: str) -> pages.Json:
        """Every cell is text, since a browser would round a large number."""
        _, answer = self._answered(message_id)
        columns = ([it for it in column if it is not None] for column in zip(*answer.rows, strict=True))
        return {
            **plain(answer),
            "rows": [[None if it is None else _exact(it) for it in row] for row in answer.rows],
            "is_numeric": [bool(it) and all(type(cell) in (int, float, Decimal) for cell in it) for it in columns],
        }

    def rate(self, message_id: str, *, is_good: bool) -> None:
        message, answer = self._answered(message_id)
        if not (turns := self._turns().get(message_id)):
            raise NotFoundError("this answer's turn is no longer stored")
        ran = answer.sql if is_good and answer.repaired else None
        self._view.memori.feedback(turns[0].id, ok=is_good, sql=ran, score=float(is_good), **self._who)
        message.is_good = is_good

    def _answered(self, message_id: str) -> tuple[Message, Answer]:
        for it in self._messages:
            if it.id == message_id and it.answer:
                return it, it.answer
        raise NotFoundError("this answer is no longer in the conversation")

    def _turns(self) -> dict[str, list[Turn]]:
        """The turns of each message, latest first: those that began before the next message was sent."""
        view, found = self._view, dict[str, list[Turn]]()
        with view.database.read() as connection:
            turns = overview.last_turns(
                connection, view.namespace, view.user_id, 2 * _MOST_MESSAGES, session_id=self._session
            )
        for turn in turns:
            if message := next((it for it in reversed(self._messages) if it.asked_at <= turn.created_at), None):
                found.setdefault(message.id, []).append(turn)
        return found


def _exact(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return f"0x{value.hex()}"
    return dumps(value) if isinstance(value, dict | list) else f"{value:f}" if type(value) is Decimal else str(value)
