"""Everything that a block says: its frame, its headings, and a line for each kind of thing in it."""

import json
import re
import textwrap
from collections.abc import Sequence
from datetime import datetime
from difflib import SequenceMatcher
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from memori_sql.sql import outline
from memori_sql.sql.statements import find_sql
from memori_sql.system import clock
from memori_sql.text.strings import clip, normal, one_line
from memori_sql.text.tokens import count_tokens
from memori_sql.types import DEFINITION_KINDS, EXPERIENCE, SOURCE, Stored, Turn

HEADER = "From earlier talk. Apply a line only where the question calls for it. Later lines and the question override."
LOCKED = "Required, whatever else is said: "
ENDED = "No longer holds: "
EXAMPLE = "A similar question was solved earlier. Adapt this, if it helps: "
UNVERIFIED = "This query ran for a similar question, but nobody has verified it: "
HINT = "A similar error was fixed earlier: "


class Section(StrEnum):
    """In the order of the block. The value is the heading."""

    ENDED = ""
    TEAM_RULES = "The team's rules, to combine with the question's conditions:"
    TEAM = "The team's definitions and facts:"
    REFERENCE = "The team's reference on its data. It asks for nothing; use what the question needs:"
    VALUES = "Values that the question may mean:"
    OWN_RULES = "The user's rules, to combine with the question's conditions:"
    OWN = "The user's definitions and facts:"
    UNCONFIRMED = "Unconfirmed. The user may have meant this, so say if you rely on it:"
    LACKING = "Also defined, but not shown. If the question needs one, say so and do not guess:"
    ANALYSES = "Earlier analyses, only if the question refers to one. The lines above override their SQL:"
    SITTING = "The last exchanges, only if the question builds on one. The lines above override their SQL:"
    NEWER = "The user's latest words, newer than the rest, if they were meant to last:"


_SENTENCE_END = re.compile(r"(?<=\w\w\.) (?=[A-Z])")
_OPENING = 100  # characters of a description
_AS_ABOVE = "as above"
_MOST_CHANGES = 3
_LONGEST_QUESTION, _LONGEST_QUOTE, _SHORT_TEXT = 600, 2_000, 200  # characters
_CONTEXT = 3  # words on each side of a change
_QUESTION_MARK = re.compile("[?？؟]")
# What could close the block or pass for a chat template's role marker. A comparison such as "a < b" is left alone.
_MARKUP = re.compile(
    r"(?i)<(?=\s*/|\s*memory|[|｜!?]|<?\w[\w:-]*(?:\s+\w+=[^<>]*)?/?>)|\[(?=/?(?:INST|SYS|SYSTEM_PROMPT)\])"
)


class Line(NamedTuple):
    section: Section
    forms: Sequence[tuple[str, int]]  # the text with its tokens, and then any shorter one to fall back on
    when: datetime  # a section is in the order of time, so that of two lines that disagree the later is seen to be
    row: Stored | None = None
    description: str = ""  # of a column. If another line of the block has it already, the `echo` follows that one
    echo: tuple[str, int] = ("", 0)


def as_data(text: str) -> str:
    return _MARKUP.sub(lambda found: "‹" if found[0] == "<" else "(", one_line(text))


def _form(text: str) -> tuple[str, int]:
    line = f"- {as_data(text)}\n"
    return line, count_tokens(line)


def _line(section: Section, when: datetime, *texts: str, row: Stored | None = None) -> Line:
    return Line(section, [_form(it) for it in dict.fromkeys(texts)], when, row)


def stamp(when: datetime) -> str:
    """What begins each line that quotes the user."""
    return f"{when.astimezone():%a %Y-%m-%d %H:%M}"


def memory(row: Stored, earlier: Sequence[Stored]) -> Line:
    if row.standing and row.filters:
        text = f"{row.text.rstrip('.')}, so also filter on {row.sql}"
        text += f", and join to that for rows of {' or '.join(row.covers)}" if row.covers else ""
    else:
        text = row.wording + (f" (SQL: {row.sql})" if row.sql and row.sql not in row.text else "")
    text = LOCKED * row.locked + text
    text += f" [in force until {clock.last_day(row.expires_at)}]" if row.expires_at and not row.session_id else ""
    sections = (Section.OWN_RULES, Section.OWN) if row.user_id else (Section.TEAM_RULES, Section.TEAM)
    changes = _changes(row, earlier) if row.kind in DEFINITION_KINDS else ""
    is_a_rule = row.standing and not (row.suspends and row.key)  # which is a definition for a time
    if is_a_rule or not is_reference(row):
        return _line(sections[not is_a_rule], row.valid_from, text + changes, text, row=row)
    line = _line(Section.REFERENCE, row.valid_from, text + changes, text, row=row)
    name, _, description = text.partition(": ")
    if row.key or row.sql or " " in name or len(description) <= len(_AS_ABOVE):
        return line
    opening = textwrap.shorten(_SENTENCE_END.split(description, 1)[0], _OPENING, placeholder="")
    brief = _form(f"{name}: {opening} …") if len(opening) < len(description) - 2 else line.forms[0]
    return line._replace(forms=[line.forms[0], brief], description=description, echo=_form(f"{name}: {_AS_ABOVE}"))


def is_reference(row: Stored) -> bool:
    return not row.user_id and not row.locked and SOURCE in (row.metadata or "")


def value(table: str, column: str, value: str, now: datetime) -> Line:
    return _line(Section.VALUES, now, f"{table}.{column} holds '{value}'")


def _changes(row: Stored, earlier: Sequence[Stored]) -> str:
    """The value before the last change, and the first, so that a question can ask for either."""
    others = [it for it in earlier if normal(it.text) != normal(row.text)]
    if not others:
        return ""
    last, first = others[0], earlier[-1]
    at_first = f"; at first {_differing(first, row)}" if first in others and first.text != last.text else ""
    return (
        f" [changed on {clock.day_of(last.valid_to or row.valid_from)}; before that {_differing(last, row)}{at_first}]"
    )


def _differing(old: Stored, new: Stored) -> str:
    """Of a long text, only the parts that differ."""
    if len(old.text) <= _SHORT_TEXT:
        return f"“{old.text}”"
    said = old.text.split()
    groups = SequenceMatcher(None, said, new.text.split()).get_grouped_opcodes(_CONTEXT)
    return "“… " + " … ".join(" ".join(said[group[0][1] : group[-1][2]]) for group in groups) + " …”"


def ended(row: Stored) -> Line:
    return _line(Section.ENDED, row.valid_from, ENDED + row.wording + (f" (SQL: {row.sql})" if row.category else ""))


def unconfirmed(row: Stored) -> Line:
    return _line(Section.UNCONFIRMED, row.valid_from, f"“{row.wording}”", row=row)


def lacking(names: Sequence[str], has_more: bool, now: datetime) -> Line:
    return _line(Section.LACKING, now, ", ".join([*names, *["and others"] * has_more]))


@lru_cache(maxsize=256)
def analysis(row: Stored) -> Line:
    return _line(
        Section.ANALYSES, row.valid_from, f"{clock.day_of(row.valid_from)}: {row.text} SQL: {row.sql}", row=row
    )


@lru_cache(maxsize=1_024)  # a sitting's lines come in call after call
def exchange(turn: Turn) -> Line:
    """With the SQL that ran, or else any question that the assistant asked back."""
    asked, reply = f"{stamp(turn.created_at)} “{clip(turn.question, _LONGEST_QUESTION)}”", turn.answer or ""
    if turn.sql:
        return _line(Section.SITTING, turn.created_at, f"{asked} SQL: {turn.sql}", asked)
    asks_back = _QUESTION_MARK.search(reply) and not find_sql(reply)
    replied = f" Reply: “{clip(reply, _LONGEST_QUESTION)}”" if asks_back else ""
    return _line(Section.SITTING, turn.created_at, asked + replied, asked)


@lru_cache(maxsize=256)
def quote(said: str, when: datetime) -> Line:
    return _line(Section.NEWER, when, *(f"{stamp(when)} “{clip(said, it)}”" for it in (_LONGEST_QUOTE, _SHORT_TEXT)))


def offered(row: Stored) -> tuple[str, int]:
    """The line for an example or a fix, with its tokens."""
    return _offered(
        row.category, row.text, row.sql, failed_sql(row), row.source == EXPERIENCE and row.importance == "low"
    )


@lru_cache(maxsize=4096)
def _offered(category: str, text: str, sql: str | None, failed: str | None, merely_ran: bool) -> tuple[str, int]:
    if category == "example":
        line = f"{UNVERIFIED if merely_ran else EXAMPLE}{text} SQL: {sql}"
    elif failed and sql:
        changes = " and ".join(f"«{old}» became «{new}»" for old, new in outline.changes(failed, sql)[:_MOST_CHANGES])
        line = f"{HINT}after “{text}”, {changes}"
    else:
        line = HINT + text + (f" (SQL: {sql})" if sql else "")
    line = as_data(line) + "\n"
    return line, count_tokens(line)


def failed_sql(fix: Stored) -> str | None:
    failed = json.loads(fix.metadata).get("failed_sql") if fix.metadata and fix.category == "fix" else None
    return failed if isinstance(failed, str) else None
