"""Words the block, and fits it to the budget."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memori_sql.model import Recall, Stored
from memori_sql.text.cleaning import one_line
from memori_sql.text.question import BLOCK_CLOSE, BLOCK_OPEN
from memori_sql.text.tokens import count_tokens

HEADER = "From earlier conversations. Apply these unless the question says otherwise."
LOCKED = "Required, whatever the question says: "
STANDING = "Always: "
NEWER = "The user just said (newer than the rest): "
PREVIOUS = "Previous question: "
SUMMARY = "Earlier: "

# What could close the block or pass for a chat template's role marker. A comparison such as "a < b" is left alone.
_MARKUP = re.compile(
    r"(?i)<(?=\s*/|\s*memory|[|｜!?]|<?\w[\w:-]*(?:\s+\w+=[^<>]*)?/?>)|\[(?=/?(?:INST|SYS|SYSTEM_PROMPT)\])"
)
_FRAME_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{HEADER}\n{BLOCK_CLOSE}")


class Line(NamedTuple):
    text: str
    row: Stored | None = None


def with_sql(text: str, sql: str | None) -> str:
    return f"{text} (SQL: {sql})" if sql and sql not in text else text


def line_for(row: Stored) -> Line:
    label = LOCKED if row.locked else STANDING if row.standing else ""
    keyed = row.key and not row.standing and row.key.casefold() not in row.text.casefold()
    return Line(label + with_sql(f"{row.key}: {row.text}" if keyed else row.text, row.sql), row)


def as_data(text: str) -> str:
    return _MARKUP.sub(lambda found: "‹" if found[0] == "<" else "(", one_line(text))


def fit(lines: Iterable[Line], budget: int) -> Recall:
    """Take the lines in order, whole or not at all."""
    kept: dict[str, Stored | None] = {}
    omitted = []
    spent = _FRAME_TOKENS
    for line in lines:
        text = f"- {as_data(line.text)}\n"
        if text in kept:
            continue
        if spent + (cost := count_tokens(text)) <= budget:
            kept[text] = line.row
            spent += cost
        elif line.row:
            omitted.append(line.row.public())
    return Recall(
        text=f"{BLOCK_OPEN}\n{HEADER}\n{''.join(kept)}{BLOCK_CLOSE}" if kept else "",
        memories=tuple(row.public() for row in kept.values() if row),
        omitted=tuple(omitted),
        tokens=spent if kept else 0,
    )
