"""Reads a model's answer in any provider's format, whole or as a stream of events."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from memori_sql.llm import messages
from memori_sql.llm.messages import Message, Text, ToolCall, field
from memori_sql.text.secrets import redact
from memori_sql.text.strings import LONGEST_MESSAGE

_LONGEST_EVENT = 10_000_000
_REACT_STEP = re.compile(r"(?m)^(?:Action(?: Input)?:|<code>)")
_STOP_REASONS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason", "reason")


def is_final(answer: Message) -> bool:
    """Whether the model waits for no tool."""
    return all(it.is_served for it in answer.calls) and not _REACT_STEP.search(answer.text)


class Spent(NamedTuple):
    """Tokens, as the provider counts them."""

    total: int = 0
    on_input: int = 0


class Reply:
    def __init__(self) -> None:
        self._text: list[str] = []
        self._arguments: list[str] = []
        self._size = 0
        self._unfinished_line = b""
        self._call: ToolCall | None = None  # the first
        self._waits = False  # for a tool that the application runs
        self._signature = ""
        self.has_answer = False  # some gateways report an error under status 200
        self.stop_reason = ""  # in lower case, as the provider words it
        self.block_reason = ""  # why the provider would not let the model see the request
        self.spent = Spent()

    @property
    def said(self) -> str:
        return "".join(self._text)

    @property
    def text(self) -> str:
        """What the model said, then the strings that it passed to tools."""
        arguments = redact("".join(self._arguments))
        return "\n\n".join(filter(None, [self.said, *(strings_in(arguments) if _is_json(arguments) else [arguments])]))

    @property
    def is_final(self) -> bool:
        return not self._waits and is_final(self.message._replace(calls=()))

    @property
    def message(self) -> Message:
        """As the application will send it back, as far as that tells it from other answers."""
        return Message("model", (Text((), self.said),), (self._call,) if self._call else (), (), self._signature)

    def take_whole(self, response: Any) -> None:
        """Also takes the chunks of those streams whose every chunk is shaped like a whole answer."""
        choices = [it for it in field(response, "choices", "candidates") or () if not field(it, "index")][:1]
        output = field(response, "output")
        found = [
            *(field(it, "message", "delta", "content") for it in choices),
            *(output if isinstance(output, list) else [field(output, "message")]),
            field(response, "message"),
            {"content": it} if (it := field(response, "content", "response")) is not None else None,
        ]
        for item in found:
            if item is not None and not isinstance(item, str):
                self._take(messages.read(item))
        for source in (response, field(response, "incomplete_details", "messageStop"), *choices):
            self.stop_reason = str(field(source, *_STOP_REASONS) or self.stop_reason).lower()
        self.has_answer |= bool(self.stop_reason)
        self.block_reason = str(field(field(response, "promptFeedback"), "blockReason") or self.block_reason).lower()
        self.spent = max(_spent(response), self.spent)

    def take_event(self, event: Any) -> None:
        if isinstance(event, bytes | str):
            return self.take_bytes(event if isinstance(event, bytes) else event.encode(errors="replace"))
        kind, inner = field(event, "type"), field(event, "contentBlockDelta", "contentBlockStart")
        if kind == "response.output_text.delta":
            self._add(self._text, field(event, "delta"))
        elif kind == "response.output_item.done":
            self._take(messages.read(field(event, "item"))._replace(texts=()))
        elif kind == "content_block_start" or field(inner, "start"):
            self._take(messages.read({"content": [field(event, "content_block") or field(inner, "start")]}))
        elif kind == "content_block_delta" or inner:
            delta = field(inner or event, "delta")
            self._add(self._text, field(delta, "text"))
            self._add(self._arguments, field(delta, "partial_json") or field(field(delta, "toolUse"), "input"))
            self._signature = self._signature or field(field(delta, "reasoningContent") or delta, "signature") or ""
        elif kind is None:
            self.take_whole(event)
        return None

    def take_bytes(self, data: bytes) -> None:
        """Server-sent events, cut anywhere."""
        *lines, rest = (self._unfinished_line + data).split(b"\n")
        self._unfinished_line = rest if len(rest) < _LONGEST_EVENT else b""
        for line in lines:
            if line.startswith(b"data:") and line[5:].lstrip().startswith(b"{"):
                try:
                    event = json.loads(line[5:])
                except ValueError:
                    continue
                self.take_event(event)

    def _take(self, message: Message) -> None:
        self.has_answer = True
        self._signature = self._signature or message.signature
        for it in message.texts:
            self._add(self._text, it.text)
        if message.role == "tool":  # the provider ran it after all
            self._waits = False
        for call in message.calls:
            if call.id or call.name:  # else it is a further piece of the last one
                self._call = self._call or call
                self._waits |= not call.is_served
                if self._arguments and not _is_json(self._arguments[0]):
                    self._add(self._arguments, "\n\n")
            self._add(self._arguments, call.arguments)

    def _add(self, pieces: list[str], piece: Any) -> None:
        if isinstance(piece, str) and piece and self._size < LONGEST_MESSAGE:
            pieces.append(piece)
            self._size += len(piece)


def _is_json(arguments: str) -> bool:
    """A custom tool takes plain text instead."""
    return arguments.lstrip()[:1] in '{["'


def _spent(response: Any) -> Spent:
    def count(*names: str) -> int:
        found = field(field(response, "usage", "usageMetadata") or response, *names)
        return found if type(found) is int and 0 <= found < 10**8 else 0

    given = count("prompt_tokens", "input_tokens", "inputTokens", "promptTokenCount", "prompt_eval_count")
    total = count("total_tokens", "totalTokens", "totalTokenCount") or given + count("output_tokens", "eval_count")
    return Spent(total, min(given, total))


def strings_in(arguments: str) -> Iterator[str]:
    """The string values in JSON that may be cut short, or be several objects in a row."""
    for found in re.finditer(r'("(?>(?:[^"\\]|\\.)*)")(\s*:)?', arguments):
        if not found[2]:
            try:
                yield json.loads(found[1], strict=False)
            except ValueError:
                continue
