"""Reads a model's answer, whole or as a stream of events, in the chat, Responses or Anthropic format."""

import json
import re
from collections.abc import Iterator
from typing import Any

from memori_sql.intercept.parts import field
from memori_sql.learn.journal import LONGEST_MESSAGE
from memori_sql.text.secrets import redact

_TOOL_CALLS = ("tool_use", "function_call", "custom_tool_call")
_LONGEST_EVENT = 10_000_000
_REACT_STEP = re.compile(r"(?m)^Action(?: Input)?:")


class Reply:
    def __init__(self) -> None:
        self._text: list[str] = []
        self._arguments: list[str] = []
        self._size = 0
        self._unfinished_line = b""
        self._calls_a_tool = False

    @property
    def text(self) -> str:
        """What the model said, then the strings that it passed to tools."""
        return "\n\n".join(filter(None, ["".join(self._text), *_strings_in(redact("".join(self._arguments)))]))

    @property
    def is_final(self) -> bool:
        return not self._calls_a_tool and not _REACT_STEP.search("".join(self._text))

    def take_whole(self, response: Any) -> None:
        for choice in (field(response, "choices") or ())[:1]:
            self._take_message(field(choice, "message"))
        for item in field(response, "output") or ():
            self._take_parts([item, *(field(item, "content") or ())])
        if isinstance(content := field(response, "content"), list):
            self._take_parts(content)

    def take_event(self, event: Any) -> None:
        if isinstance(event, bytes | str):
            return self.take_bytes(event if isinstance(event, bytes) else event.encode(errors="replace"))
        for choice in field(event, "choices") or ():
            if not field(choice, "index"):
                self._take_message(field(choice, "delta"))
        delta = field(event, "delta")
        match field(event, "type"):
            case "response.output_text.delta":
                self._add(self._text, delta)
            case "response.output_item.done":
                self._take_parts([field(event, "item")])
            case "content_block_start":
                self._calls_a_tool |= field(field(event, "content_block"), "type") in _TOOL_CALLS
            case "content_block_delta":
                self._add(self._text, field(delta, "text"))
                self._add(self._arguments, field(delta, "partial_json"))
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

    def _take_message(self, message: Any) -> None:
        self._add(self._text, field(message, "content"))
        calls = [field(call, "function") for call in field(message, "tool_calls") or ()]
        for call in filter(None, [*calls, field(message, "function_call")]):
            self._calls_a_tool = True
            self._add(self._arguments, field(call, "arguments"))

    def _take_parts(self, parts: list[Any]) -> None:
        for part in parts:
            if field(part, "type") in ("text", "output_text"):
                self._add(self._text, field(part, "text"))
            elif field(part, "type") in _TOOL_CALLS:
                self._calls_a_tool = True
                self._add(self._arguments, field(part, "arguments") or json.dumps(field(part, "input"), default=str))

    def _add(self, pieces: list[str], piece: Any) -> None:
        if isinstance(piece, str) and self._size < LONGEST_MESSAGE:
            pieces.append(piece)
            self._size += len(piece)


def _strings_in(arguments: str) -> Iterator[str]:
    """The string values in JSON that may be cut short, or be several objects in a row."""
    for found in re.finditer(r'("(?:[^"\\]|\\.)*+")(\s*:)?', arguments):
        if not found[2]:
            try:
                yield json.loads(found[1], strict=False)
            except ValueError:
                continue
