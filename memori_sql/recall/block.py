"""Words the block, and fits it to the budget."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memori_sql.model import Stored
from memori_sql.results import Recall
from memori_sql.text.cleaning import one_line
from memori_sql.text.question import BLOCK_CLOSE, BLOCK_OPEN
from memori_sql.text.tokens import count_tokens

HEADER = "The user said earlier (the question may override it):"
FOOTER = "Combine these with the conditions in the question."
LOCKED = "Required, whatever the question says: "
NEWER = "Newer than the rest: "
PREVIOUS = "Previous question: "
PREVIOUS_SQL = " Previous SQL: "
SUMMARY = "Earlier: "

# What could close the block or pass for a chat template's role marker. A comparison such as "a < b" is left alone.
_MARKUP = re.compile(
    r"(?i)<(?=\s*/|\s*memory|[|｜!?]|<?\w[\w:-]*(?:\s+\w+=[^<>]*)?/?>)|\[(?=/?(?:INST|SYS|SYSTEM_PROMPT)\])"
)
_CONDITION = re.compile(
    r"(?is)(?!(?:select|with|where|order|group|limit|join|left|inner|case)\b).*(?:[=<>]|\b(?:in|like|is|between)\b)"
)
_FRAME_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{HEADER}\n{FOOTER}\n{BLOCK_CLOSE}")


class Line(NamedTuple):
    text: str
    row: Stored | None = None


def line_for(row: Stored) -> Line:
    label = LOCKED if row.locked else ""
    if row.standing and row.sql and _CONDITION.match(row.sql):
        return Line(f"{label}{row.text.rstrip('.')}, so also filter on {row.sql}", row)
    fragment = f" (SQL: {row.sql})" if row.sql and row.sql not in row.text else ""
    return Line(f"{label}{row.wording}{fragment}", row)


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
        text=f"{BLOCK_OPEN}\n{HEADER}\n{''.join(kept)}{FOOTER}\n{BLOCK_CLOSE}" if kept else "",
        memories=tuple(row.public() for row in kept.values() if row),
        omitted=tuple(omitted),
        tokens=spent if kept else 0,
    )
