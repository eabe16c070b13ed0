"""Reads the conversation in a request, and adds the block to a copy of it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from memori_sql.intercept import parts, reports
from memori_sql.intercept.parts import field
from memori_sql.model import Report
from memori_sql.recall.block import OPENINGS
from memori_sql.text import question as questions
from memori_sql.text.question import Question

Body = Mapping[str, Any]

_LONGEST_PROMPT = 400_000  # characters at the end of a message that are searched for the question
_SYSTEM_ROLES = ("system", "developer")
_SCRATCHPAD = re.compile(r"\nObservation ?\d*:")


@dataclass(frozen=True)
class Api:
    """Where one request format keeps its messages and its system prompt."""

    messages: str
    system: str | None
    text_part: str


CHAT = Api("messages", None, "text")
RESPONSES = Api("input", "instructions", "input_text")
MESSAGES = Api("messages", "system", "text")


class Place(NamedTuple):
    """A point in front of the question, where the application's template text ends."""

    message: int
    part: int | None
    offset: int


@dataclass(frozen=True)
class Conversation:
    question: str
    said: tuple[str, ...]  # everything that the person wrote in this request
    is_step: bool  # the question was put before: this is a tool loop or a retry
    place: Place | None
    has_block: bool
    instructions: tuple[str, ...]  # the system prompt, in its parts
    reports: Sequence[Report]  # on the queries of earlier calls


def user_of(body: Body) -> object:
    return body.get("user") or body.get("safety_identifier")


def _messages(api: Api, body: Body) -> list[Any]:
    messages = body.get(api.messages)
    if isinstance(messages, str) and api is RESPONSES:
        return [{"role": "user", "content": messages}]
    return list(messages) if isinstance(messages, list | tuple) else []  # reading an iterator would use it up


def read(api: Api, body: Body, asked: str | None, pattern: re.Pattern[str] | None) -> Conversation | None:
    """None if there is no conversation to read."""
    messages = _messages(api, body)
    if not messages:
        return None
    system = [field(message, "content") for message in messages if field(message, "role") in _SYSTEM_ROLES]
    system_texts = [text for content in (*system, body.get(api.system or "")) for text in parts.texts(content).values()]
    has_block = any(opening in text for text in system_texts for opening in OPENINGS)
    humans = {
        at: parts.texts(field(message, "content")) for at, message in enumerate(messages) if parts.is_human(message)
    }
    if not humans:
        # A prompt sent whole as a system message may hold a question; anything else is a step of an earlier turn.
        marked = questions.marked_question("\n".join(system_texts)[-_LONGEST_PROMPT:], pattern)
        is_step, told = len(system) < len(messages), reports.read(messages, "")
        return Conversation(asked or marked, (), is_step, None, has_block, tuple(system_texts), told)

    last = max(humans)
    whole = "\n\n".join(humans[last].values())
    skipped = max(0, len(whole) - _LONGEST_PROMPT)
    found = questions.locate(asked, whole[skipped:]) if asked else questions.find_question(whole[skipped:], pattern)
    found = Question(found.text, found.start and found.start + skipped)
    # An assistant's message with no result after it is only the start of the answer, filled in.
    later = any(field(message, "role") not in (*_SYSTEM_ROLES, "assistant") for message in messages[last + 1 :])
    return Conversation(
        question=found.text,
        said=tuple(text for texts in humans.values() for text in texts.values()),
        is_step=later or bool(found.start and _SCRATCHPAD.search(whole, found.start)),
        # What goes into `input` stays in a stored conversation for good; `instructions` does not.
        place=None if api is RESPONSES else _place(last, humans[last], found.start),
        has_block=has_block,
        instructions=tuple(system_texts),
        reports=reports.read(messages, found.text),
    )


def _place(message: int, texts: Mapping[int | None, str], start: int) -> Place | None:
    offset = start
    for part, text in texts.items() if start else ():
        if offset < len(text):
            return Place(message, part, offset)
        offset = max(0, offset - len(text) - 2)
    return None


def with_block(api: Api, body: Body, place: Place | None, block: str) -> dict[str, Any]:
    """A copy with the block after all static text, so that a provider's prompt cache still matches that text."""
    if place is None and api.system:
        return {**body, api.system: _appended(api, body.get(api.system), block)}
    messages = _messages(api, body)
    if place and isinstance(message := messages[place.message], Mapping):
        messages[place.message] = {**message, "content": _spliced(api, message["content"], place, block)}
        return {**body, api.messages: messages}
    leading = next((at for at, it in enumerate(messages) if field(it, "role") not in _SYSTEM_ROLES), len(messages))
    # Some chat templates take one system message only, so the block joins the last unless that is marked for caching.
    if leading and isinstance(last := messages[leading - 1], Mapping) and "cache_control" not in last:
        messages[leading - 1] = {**last, "content": _appended(api, last.get("content"), block)}
    else:
        messages.insert(leading, {"role": "system", "content": block})
    return {**body, api.messages: messages}


def _appended(api: Api, content: Any, block: str) -> Any:
    if isinstance(content, list | tuple):
        return [*content, {"type": api.text_part, "text": block}]
    return f"{content}\n\n{block}" if content else block


def _spliced(api: Api, content: Any, place: Place, block: str) -> Any:
    if place.part is None:
        return f"{content[: place.offset]}{block}\n\n{content[place.offset :]}"
    spliced = list(content)
    if place.offset:
        spliced[place.part] = {
            **spliced[place.part],
            "text": _spliced(api, spliced[place.part]["text"], place._replace(part=None), block),
        }
    else:
        spliced.insert(place.part, {"type": api.text_part, "text": block})
    return spliced
