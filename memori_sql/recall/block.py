"""Words the block, and fits it to the budget."""

import json
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memori_sql.model import DEFINITION_KINDS, Stored
from memori_sql.results import Recall
from memori_sql.sql import guessing, outline
from memori_sql.sql.catalog import NOTHING_KNOWN, Catalog
from memori_sql.text.cleaning import one_line
from memori_sql.text.question import BLOCK_CLOSE, BLOCK_OPEN
from memori_sql.text.tokens import count_tokens

HEADER = "The user said earlier (the question may override it):"
FOOTER = "Combine these with the conditions in the question."
LOCKED = "Required, whatever the question says: "
NEWER = "Newer than the rest: "
IF_NEEDED = "Only if the question uses this term: "
PREVIOUS = "Previous question: "
PREVIOUS_SQL = " Previous SQL: "
SUMMARY = "Earlier: "
EXAMPLE = "A like question was solved before. Adapt this, if it helps: "
HINT = "A like error was mended before: "
OPENINGS = tuple(f"{BLOCK_OPEN}\n{it}" for it in (HEADER, EXAMPLE, HINT))
_MOST_CHANGES = 3

# What could close the block or pass for a chat template's role marker. A comparison such as "a < b" is left alone.
_MARKUP = re.compile(
    r"(?i)<(?=\s*/|\s*memory|[|｜!?]|<?\w[\w:-]*(?:\s+\w+=[^<>]*)?/?>)|\[(?=/?(?:INST|SYS|SYSTEM_PROMPT)\])"
)
_CONDITION = re.compile(
    r"(?is)(?!(?:select|with|where|order|group|limit|join|left|inner|case)\b).*(?:[=<>]|\b(?:in|like|is|between)\b)"
)
_FRAME_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{HEADER}\n{FOOTER}\n{BLOCK_CLOSE}")
TAG_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{BLOCK_CLOSE}")


class Line(NamedTuple):
    text: str
    row: Stored | None = None


def line_for(row: Stored, catalog: Catalog = NOTHING_KNOWN, *, is_asked_for: bool = True) -> Line:
    """A definition that nothing asked for says so, or a model would combine it with the question like the rest."""
    is_spare = not is_asked_for and row.kind in DEFINITION_KINDS
    label, sql, doubt = LOCKED if row.locked else IF_NEEDED * is_spare, row.sql, ""
    if not sql and catalog.tables and (row.standing or (row.key and row.kind in DEFINITION_KINDS)):
        sql, doubt = guessing.guess(row.text, None if row.standing else row.key, catalog), "likely "
    if row.standing and sql and _CONDITION.match(sql):
        return Line(f"{label}{row.text.rstrip('.')}, so {doubt}also filter on {sql}", row)
    fragment = f" ({doubt}SQL: {sql})" if sql and sql not in row.text else ""
    return Line(f"{label}{row.wording}{fragment}", row)


def previous(asked: Sequence[str], sql: str | None) -> Line:
    """What a follow-up follows."""
    return Line(PREVIOUS + " ".join(asked) + (PREVIOUS_SQL + sql if sql else ""))


def as_data(text: str) -> str:
    return _MARKUP.sub(lambda found: "‹" if found[0] == "<" else "(", one_line(text))


def offered(row: Stored) -> tuple[str, int]:
    """The line for an example or a fix, with its tokens."""
    return _offered(row.shelf, row.text, row.sql, failed_sql(row))


@lru_cache(maxsize=4096)
def _offered(shelf: str, text: str, sql: str | None, failed: str | None) -> tuple[str, int]:
    if shelf == "example":
        line = f"{EXAMPLE}{text} SQL: {sql}"
    elif failed and sql:
        changes = " and ".join(f"«{old}» became «{new}»" for old, new in outline.changes(failed, sql)[:_MOST_CHANGES])
        line = f"{HINT}after “{text}”, {changes}"
    else:
        line = HINT + text + (f" (SQL: {sql})" if sql else "")
    line = as_data(line) + "\n"
    return line, count_tokens(line)


def failed_sql(fix: Stored) -> str | None:
    failed = json.loads(fix.metadata).get("failed_sql") if fix.metadata and fix.shelf == "fix" else None
    return failed if isinstance(failed, str) else None


def fit(lines: Iterable[Line], budget: int, offers: Sequence[Stored] = ()) -> Recall:
    """Take the lines in order, whole or not at all. The offers have an allowance of their own, and fit that."""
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
    extra = [offered(row) for row in offers]
    body = (f"{HEADER}\n{''.join(kept)}{FOOTER}\n" if kept else "") + "".join(text for text, _ in extra)
    return Recall(
        text=body and f"{BLOCK_OPEN}\n{body}{BLOCK_CLOSE}",
        memories=tuple(row.public() for row in (*kept.values(), *offers) if row),
        omitted=tuple(omitted),
        tokens=(spent if kept else TAG_TOKENS if extra else 0) + sum(cost for _, cost in extra),
    )
