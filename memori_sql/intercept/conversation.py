"""Reads the conversation in a request: who spoke last, what they asked, and where a block can go."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from memori_sql.identity import Scope
from memori_sql.intercept import reports
from memori_sql.llm import messages
from memori_sql.llm.messages import AT_THE_END, Api, Body, Message
from memori_sql.llm.replies import is_final
from memori_sql.sql import datasources
from memori_sql.sql.datasources import Clues
from memori_sql.text import question as questions
from memori_sql.text import templates
from memori_sql.text.question import Question
from memori_sql.types import Report

_LONGEST_PROMPT = 400_000  # characters at the end of a message that are searched for the question
_SCRATCHPAD = re.compile(r"\nObservation ?\d*:")
_HELD_BY_THE_SERVER = ("previous_response_id", "conversation", "context")


@dataclass(frozen=True)
class Conversation:
    messages: Sequence[Message]
    instructions: tuple[str, ...]  # the system prompt, in its parts
    system: tuple[str, ...]  # those parts that are kept apart from the messages
    people: Sequence[int]  # the positions of the messages that a person seems to have written
    asking: int | None  # that of the message with the question
    question: str
    message: str  # the whole of it, unless the application has said which part is the question
    start: int  # where a block goes in that message
    is_marked: bool  # whether the prompt marks the question as such
    is_stated: bool  # whether the application has told us which it is
    is_step: bool  # the question was put before: this is a tool loop or a retry
    template: str
    is_partial: bool  # the provider holds earlier turns, which the request does not show

    @property
    def said(self) -> tuple[str, ...]:
        """Everything that the person wrote in this request."""
        return tuple(it.text for at in self.people for it in self.messages[at].texts)

    @property
    def texts(self) -> list[str]:
        """All that the model reads."""
        calls = (call.arguments for it in self.messages for call in it.calls)
        results = (result.text for it in self.messages for result in it.results)
        return [*self.system, *(it.text for it in self.messages), *calls, *results]

    @cached_property
    def clues(self) -> Clues:
        """To the database that it is about."""
        return datasources.in_prompt(self.instructions, self.said)

    @property
    def is_about_data(self) -> bool:
        """Whether the request shows that by itself: it declares tables, asks for SQL, or has had a query."""
        return bool(self.clues.tables or not self.clues.words.isdisjoint(("sql", "sqlite")) or self.reports)

    @cached_property
    def newest(self) -> int:
        """The position of the last message that is not the model's. One of those is the start of its answer."""
        positions = [at for at, it in enumerate(self.messages) if it.role in ("user", "tool")]
        return positions[-1] if positions else self.asking or 0

    @cached_property
    def reports(self) -> Sequence[Report]:
        """On the queries of earlier calls."""
        return reports.read(self.messages, self.question, is_a_persons=self.people[-1:] == [len(self.messages) - 1])

    def anchors(self, user: Scope) -> dict[int, str]:
        """For each message that can take a block, a digest of the user and of the conversation up to there.

        It leaves out what an application may change in its history: cache marks, ids, thinking and the form of parts.
        """
        digest, found = hashlib.blake2b(ascii((user[:2], self.system)).encode(), digest_size=16), {}
        for at, it in enumerate(self.messages):
            for text in (it.text, *(call.arguments for call in it.calls), *(result.text for result in it.results)):
                digest.update(f"{it.role}\x00{text}\x00".encode(errors="replace") if text else b"")
            if it.role != "model":
                found[at] = digest.hexdigest()
        return found


def user_of(body: Body) -> object:
    return body.get("user") or body.get("safety_identifier")


def read(api: Api, body: Body, asked: str | None, pattern: re.Pattern[str] | None) -> Conversation | None:
    """None if there is no conversation to read."""
    read = [messages.read(it) for it in messages.items_of(api, body)]
    if not read:
        return None
    apart = tuple(messages.system_of(api, body))
    instructions = (*apart, *(it.text for it in read if it.role == "system"))
    people = _people(read)
    asking = people[-1] if people else None
    if all(it.role == "system" for it in read):
        asking = len(read) - 1
    whole = "" if asking is None else read[asking].text
    skipped = max(0, len(whole) - _LONGEST_PROMPT)
    searched = whole[skipped:] if asking is not None else "\n".join(instructions)[-_LONGEST_PROMPT:]
    stated = asked or questions.by_pattern(searched, pattern)
    marked = stated or questions.marked_question(searched)
    has_tools = bool(body.get("tools") or body.get("toolConfig"))
    system = "\n".join(instructions) if people else ""
    if marked or not people:
        found = questions.locate(marked, searched) if marked else Question("", 0)
    else:
        found = questions.locate(questions.unmarked_question(searched), searched)
    start = found.start and found.start + skipped
    is_scratchpad = bool(start and _SCRATCHPAD.search(whole, start))
    later = asking is None or any(it.role in ("user", "tool") or it.calls for it in read[asking + 1 :])
    return Conversation(
        messages=read,
        instructions=instructions,
        system=apart,
        people=people,
        asking=asking,
        question=found.text,
        message="" if stated or not people or is_scratchpad else whole,
        start=start or (_last_part(read[people[-1]]) if people else AT_THE_END),
        is_marked=bool(marked),
        is_stated=bool(stated),
        is_step=later or is_scratchpad,
        template=templates.marks(system or whole[:start], has_tools=has_tools),
        is_partial=any(body.get(name) for name in _HELD_BY_THE_SERVER),
    )


def _last_part(message: Message) -> int:
    """The parts before it may be a document that the application has marked for caching."""
    return len(message.text) - len(message.texts[-1].text) if message.texts else 0


def _people(read: Sequence[Message]) -> list[int]:
    found: list[int] = []
    for at, it in enumerate(read):
        if it.role == "user" and _is_a_persons(
            it.text, read[at - 1] if at else None, [read[n] for n in found[:1] + found[-1:]]
        ):
            found.append(at)
    return found


def _is_a_persons(text: str, before: Message | None, earlier: Sequence[Message]) -> bool:
    """A program writes in the user's role too: a result, an error, or its template again without a question.

    `earlier` are the first and the last message of a person so far.
    """
    if questions.is_from_a_machine(text):
        is_their_turn = before is None or before.role == "system" or (before.role == "model" and is_final(before))
        has_a_new_question = bool(earlier) and templates.is_filled_again(text, earlier[0].text)
        return has_a_new_question or (is_their_turn and questions.is_plain_talk(text))
    if before and before.role == "model":
        return not (questions.is_only_rows(text) and reports.sql_of(before))
    return not (before and before.role == "tool" and earlier and templates.is_unfilled(text, earlier[-1].text))
