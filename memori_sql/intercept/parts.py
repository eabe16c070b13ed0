"""Reads the parts of a message, in any of the formats."""

from collections.abc import Mapping
from typing import Any

from memori_sql.text.question import is_from_a_machine

_TEXT_PARTS = ("text", "input_text", "output_text")


def field(item: Any, name: str) -> Any:
    """Messages and replies come as dicts and as objects."""
    return item.get(name) if isinstance(item, Mapping) else getattr(item, name, None)


def texts(content: Any) -> dict[int | None, str]:
    """By the position of their part, if the content has parts."""
    if isinstance(content, str):
        return {None: content}
    parts = enumerate(content) if isinstance(content, list | tuple) else ()
    return {
        at: field(it, "text")
        for at, it in parts
        if field(it, "type") in _TEXT_PARTS and isinstance(field(it, "text"), str)
    }


def text_of(content: Any) -> str:
    return "\n\n".join(texts(content).values())


def is_human(message: Any) -> bool:
    content = field(message, "content")
    if field(message, "role") != "user":
        return False
    if isinstance(content, list | tuple) and any(field(part, "type") == "tool_result" for part in content):
        return False
    return not is_from_a_machine(text_of(content))
