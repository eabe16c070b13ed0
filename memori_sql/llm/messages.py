"""Reads the messages of a request in any provider's format, and changes copies of them."""

import copy
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

Body = Mapping[str, Any]
Path = tuple[str | int, ...]  # the keys that lead from a message to something inside it
Role = Literal["system", "user", "model", "tool"]

AT_THE_END = -1

_ROLES: Mapping[object, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "assistant": "model",
    "model": "model",
    "tool": "tool",
    "function": "tool",
}
_SPEAKERS = ("system", "developer", "user", "assistant")
_TEXTS = (None, "text", "input_text", "output_text")
_GUARDED_TEXTS = ("guarded_text", "query")  # litellm's names for Bedrock's `guardContent`
_CALLS = ("_call", "tool_use", "_approval_request")  # how their types end
_SERVED_CALLS = (
    "code_interpreter_call",
    "file_search_call",
    "image_generation_call",
    "mcp_call",
    "mcp_tool_use",
    "server_tool_use",
    "web_search_call",
)
_ANSWERS_TO_CALLS = ("_output", "_approval_response")  # how their types end
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
_THINKING = ("thinking", "redacted_thinking")


@dataclass(frozen=True)
class Api:
    """Where one request format keeps its messages and its system prompt."""

    name: str
    messages: str = "messages"
    system: str | None = None
    text_type: str | None = "text"


CHAT = Api("chat")
RESPONSES = Api("responses", "input", "instructions", "input_text")
ANTHROPIC = Api("anthropic", system="system")
GEMINI = Api("gemini", "contents", "systemInstruction", None)
BEDROCK = Api("bedrock", system="system", text_type=None)
OLLAMA = Api("ollama")
OLLAMA_PROMPT = Api("ollama prompt", "prompt", "system")
DSPY = Api("dspy", system="system")


class Text(NamedTuple):
    path: Path
    text: str


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    is_served: bool = False  # the provider runs it, so the model waits for nobody


class ToolResult(NamedTuple):
    id: str
    text: str
    is_error: bool
    strings: tuple[Text, ...]


class Message(NamedTuple):
    """A message with tool results and no words of its own has the role "tool", whatever its format calls it."""

    role: Role
    texts: tuple[Text, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    results: tuple[ToolResult, ...] = ()
    signature: str = ""  # of its thinking, which the provider has bound to everything before it

    @property
    def text(self) -> str:
        return self.texts[0].text if len(self.texts) == 1 else "\n\n".join(it.text for it in self.texts)


def field(item: Any, *names: str) -> Any:
    """The first of these fields that is set. Messages and replies come as dicts and as objects."""
    if item is None:
        return None
    if not isinstance(item, dict) and getattr(type(item), "__pydantic_complete__", False):  # slow to lack a field
        item = item.__dict__ | (item.__pydantic_extra__ or {})
    is_a_mapping = isinstance(item, dict | Mapping)
    for name in names:
        if (value := item.get(name) if is_a_mapping else getattr(item, name, None)) is not None:
            return value
    return None


def items_of(api: Api, body: Body) -> list[Any]:
    """The request's messages, as the application gave them. An iterator is left alone: reading would use it up."""
    items = body.get(api.messages)
    if isinstance(items, str) and api in (RESPONSES, OLLAMA_PROMPT):
        return [{"role": "user", "content": items}] if items else []
    return list(items) if isinstance(items, list | tuple) else []


def with_items(api: Api, body: Body, items: list[Any]) -> Body:
    is_one_string = isinstance(body[api.messages], str)
    return {**body, api.messages: items[0]["content"] if is_one_string else items}


def system_of(api: Api, body: Body) -> list[str]:
    """The system prompt, where it is kept apart from the messages."""
    system = body.get(api.system or "")
    return [it.text for it in _texts(field(system, "parts") or system, ())]


def read(item: Any) -> Message:
    if type(item) is dict and len(item) == 2 and type(item.get("content")) is str and item.get("role") in _SPEAKERS:
        return Message(_ROLES[item["role"]], (Text(("content",), item["content"]),))
    key = "parts" if field(item, "parts") is not None else "content"
    content, role = field(item, key), _ROLES.get(field(item, "role"))
    parts = [((), item), *_numbered(content, (key,))]
    results = tuple(result for path, part in parts if (result := _result(part, path)))
    if role == "tool" and not results:
        answered = str(field(item, "tool_call_id", "tool_name", "name") or "")
        return Message("tool", results=(_result_of(answered, content, (key,), is_error=False),))
    texts = _texts(content, (key,))
    if role == "user":  # what the application has a guardrail judge is what the person wrote
        texts = tuple(it for it in texts if _is_guarded(item, it.path)) or texts
    answers_a_call = results or str(field(item, "type")).endswith(_ANSWERS_TO_CALLS)
    if answers_a_call and role != "model" and not any(it.text.strip() for it in texts):
        return Message("tool", results=results)
    calls = tuple(call for _, part in parts for call in _calls(part))
    thoughts = [*(part for _, part in parts), *(field(item, "thinking_blocks") or ())]
    signature = next(filter(None, map(_signature, thoughts)), "")
    return Message(role or ("user" if texts and key == "parts" else "model"), texts, calls, results, signature)


def _numbered(content: Any, path: Path) -> list[tuple[Path, Any]]:
    return [((*path, at), it) for at, it in enumerate(content)] if isinstance(content, list | tuple) else []


def _texts(content: Any, path: Path) -> tuple[Text, ...]:
    if isinstance(content, str):
        return (Text(path, content),)
    return tuple(text for at, part in _numbered(content, path) for text in _texts_of_part(part, at))


def _texts_of_part(part: Any, path: Path) -> tuple[Text, ...]:
    if isinstance(text := field(part, "text"), str):
        is_said = field(part, "type") in (*_TEXTS, *_GUARDED_TEXTS) and not field(part, "thought")
        return (Text((*path, "text"), text),) if is_said else ()
    if guarded := field(field(part, "guardContent"), "text"):
        is_a_document = "grounding_source" in (field(guarded, "qualifiers") or ())
        return () if is_a_document else _texts_of_part(guarded, (*path, "guardContent", "text"))
    cited = field(field(part, "citationsContent"), "content")
    return _texts(cited, (*path, "citationsContent", "content")) if cited else ()


def _is_guarded(item: Any, path: Path) -> bool:
    return "guardContent" in path or (
        len(path) > 1 and field(field(item, str(path[0]))[path[1]], "type") in _GUARDED_TEXTS
    )


def _calls(part: Any) -> Iterator[ToolCall]:
    is_a_call = str(field(part, "type")).endswith(_CALLS)
    own = part if is_a_call else field(part, "function_call", "functionCall", "toolUse")
    served = field(part, "toolCall")
    for call in filter(None, (own, served, *(field(part, "tool_calls") or ()))):
        function = field(call, "function", "custom") or call
        name, arguments = str(field(function, "name") or ""), field(function, "arguments", "input", "args") or ""
        arguments = _as_text(arguments)
        for piece in field(function, "partialArgs") or ():  # Gemini can stream each value as plain text
            arguments += str(field(piece, "stringValue") or "") + ("" if field(piece, "willContinue") else "\n\n")
        call_id = str(field(call, "call_id", "id", "toolUseId") or name)
        # litellm turns Anthropic's served calls into ordinary ones, which only their ids tell apart.
        is_served = call is served or field(call, "type") in _SERVED_CALLS or call_id.startswith("srvtoolu_")
        yield ToolCall(call_id, name, arguments, is_served)


def _result(part: Any, path: Path) -> ToolResult | None:
    if field(part, "type") not in _RESULTS:
        if not (wrapper := next((it for it in ("functionResponse", "toolResult") if field(part, it)), None)):
            return None
        part, path = field(part, wrapper), (*path, wrapper)
    key = next((it for it in ("output", "response") if field(part, it) is not None), "content")
    answered = str(field(part, "tool_use_id", "call_id", "toolUseId", "id", "name") or "")
    is_error = field(part, "is_error") is True or field(part, "status") == "error"
    return _result_of(answered, field(part, key), (*path, key), is_error=is_error)


def _result_of(answered: str, content: Any, path: Path, *, is_error: bool) -> ToolResult:
    if isinstance(content, Mapping):
        strings = tuple(Text((*path, name), it) for name, it in content.items() if isinstance(it, str))
        return ToolResult(answered, _as_text(content), is_error, strings)
    strings = _texts(content, path)
    objects = [_as_text(it) for _, part in _numbered(content, path) if (it := field(part, "json")) is not None]
    return ToolResult(answered, "\n\n".join([*(it.text for it in strings), *objects]), is_error, strings)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, default=str, ensure_ascii=False)


def _signature(part: Any) -> str:
    if reasoning := field(part, "reasoningContent"):
        return str(field(field(reasoning, "reasoningText"), "signature") or field(reasoning, "redactedContent") or "")
    return str(field(part, "signature", "data") or "") if field(part, "type") in _THINKING else ""


def with_text(api: Api, item: Any, offset: int, added: str) -> Any:
    """A copy of a message with a paragraph added at an offset in its `text`, or `AT_THE_END`.

    It goes inside a string that is there already, so the request keeps its roles and its parts. Only guarded text is
    left whole, since a guardrail could take instructions in it for an attack. None if there is no place for it.
    """
    message, part = read(item), ({"type": api.text_type} if api.text_type else {}) | {"text": added}
    if message.texts and _is_guarded(item, first := message.texts[0].path):
        return _changed(item, first[:1], lambda old: [*old[: int(first[1])], part, *old[int(first[1]) :]])
    for path, text in message.texts if offset != AT_THE_END else ():
        if offset < len(text):
            return _changed(item, path, lambda old: f"{old[:offset]}{added}\n\n{old[offset:]}")  # noqa: B023
        offset = max(0, offset - len(text) - 2)
    if strings := message.texts or [it for result in message.results for it in result.strings]:
        return _changed(item, strings[-1].path, lambda old: f"{old}\n\n{added}" if old else added)
    if message.role != "user" or not isinstance(item, Mapping):
        return None
    key = "parts" if api is GEMINI else "content"
    return {**item, key: [*item[key], part] if item.get(key) else added}


def without_thinking(items: list[Any]) -> list[Any]:
    """Copies of the messages without their signed thinking. One that held nothing else is left out."""
    kept = []
    for item in items:
        if read(item).signature:
            if field(item, "thinking_blocks"):
                item = _changed(item, ("thinking_blocks",), lambda _: None)
            if isinstance(field(item, "content"), list | tuple):
                item = _changed(item, ("content",), lambda parts: [it for it in parts if not _signature(it)])
            if not field(item, "content") and not field(item, "tool_calls"):
                continue
        kept.append(item)
    return kept


def _changed(item: Any, path: Path, change: Callable[[Any], Any]) -> Any:
    """Only what lies on the path is copied."""
    if not path:
        return change(item)
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        return type(item)((*item[:key], _changed(item[key], rest, change), *item[key + 1 :]))
    value = _changed(field(item, key), rest, change)
    if isinstance(item, Mapping):
        return {**item, key: value}
    if isinstance(item, BaseModel):
        return item.model_copy(update={key: value})
    twin = copy.copy(item)
    object.__setattr__(twin, key, value)  # it may be a frozen dataclass
    return twin
