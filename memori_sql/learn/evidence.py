"""Checks a model's operations against what code can know: the quote, the target and the fragment."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import NamedTuple

from memori_sql.learn.changes import Change, withdrawal
from memori_sql.learn.context import Context
from memori_sql.learn.extraction import MOST_ALIASES, MOST_RELATIONS, Extraction, Operation
from memori_sql.sql import fragments
from memori_sql.sql.outline import dotted
from memori_sql.system import clock
from memori_sql.text import words
from memori_sql.text.strings import normal, one_line, storable
from memori_sql.types import DEFINITION_KINDS, STANDING_KINDS, Draft, Entity, Relation, Stored, Turn, listed

_LONGEST_TEXT = 10_000
_LONGEST_NAME = 100
_MOST_TABLES = _MOST_GROUNDS = 10


class Title(NamedTuple):
    text: str
    aliases: Sequence[str]


class Findings(NamedTuple):
    """What a model's answer comes to."""

    turns: Sequence[Turn]  # with what the model says of each
    changes: Sequence[Change]  # in the order of their turns
    titles: dict[int, Title]  # by the turns' ids
    fault: str | None  # why something that was taught would be lost


class _UnusableError(Exception):
    pass


def findings(extraction: Extraction, context: Context) -> Findings:
    readings = list(zip(context.turns, extraction.messages, strict=False))
    silent = [turn for turn, it in readings if not it.teaches or it.intent == "program"]
    teaching = [turn for turn in context.turns if turn not in silent]
    changes, fault = list[Change](), None
    for operation in extraction.operations:
        try:
            changes += filter(None, [_change(operation, teaching, context)])
        except _UnusableError as error:
            fault = f"the model's answer has {error}"
    if readings and not {it.turn.id for it in changes}.issuperset(it.id for it in teaching):
        fault = fault or "the model says that a message teaches, and changes no memory"
    changes.sort(key=lambda change: context.turns.index(change.turn))
    titles = {turn.id: Title(it.title, _names(it.also, MOST_ALIASES)) for turn, it in readings if it.title}
    return Findings(_read_turns(extraction, context), changes, titles, fault)


def _read_turns(extraction: Extraction, context: Context) -> list[Turn]:
    if not extraction.messages:
        return list(context.turns)
    read, knows_every_rule = [], context.has_every_rule
    for turn, it in zip(context.turns, extraction.messages, strict=True):
        lifted = [row.slot for row in map(context.memory, it.set_aside) if row and row.standing and not row.locked]
        read.append(
            turn._replace(intent=it.intent, set_aside=json.dumps(lifted) if lifted or knows_every_rule else None)
        )
        knows_every_rule &= not it.teaches  # what one turn teaches has no number for the next to set aside
    return read


def _change(operation: Operation, teaching: Sequence[Turn], context: Context) -> Change | None:
    """Only a turn that the model itself says teaches can be quoted. Any turn's query can complete a memory."""
    target = context.memory(operation.target)
    quoted = _quoted(operation, [(it, it.message or it.question) for it in teaching])
    if not quoted and operation.action == "UPDATE" and target and target.user_id and target.status != "review":
        quoted = _quoted(operation, [(it, it.sql or "") for it in context.turns])
    if not quoted and not teaching:
        return None
    if not target and (operation.action in ("DELETE", "NOOP") or (operation.action == "UPDATE" and operation.target)):
        raise _UnusableError(f"a {operation.action} of no memory that it was shown")
    turn = quoted or teaching[-1]
    if target and operation.action == "NOOP":
        return Change(turn, "restate", Draft.like(target), target) if quoted or not target.is_waiting else None
    if target and operation.action == "DELETE":
        change = Change(turn, "withdraw", withdrawal(target, "llm"), target)
    else:
        draft = _draft(operation, target, context)
        if not words.words(draft.text) or len(draft.text) > _LONGEST_TEXT:
            raise _UnusableError("a memory whose text is empty or too long")
        change = Change(turn, "update" if operation.action == "UPDATE" else "add", draft, target)
    change = _dated(change, operation)
    return change if quoted and not context.is_overruled else _for_review(change)


def _for_review(change: Change) -> Change:
    return change._replace(draft=replace(change.draft, status="review"))


def _quoted(operation: Operation, texts: Sequence[tuple[Turn, str]]) -> Turn | None:
    quote = "".join(normal(operation.quote).split())
    return next((turn for turn, text in reversed(texts) if quote and quote in "".join(normal(text).split())), None)


def _dated(change: Change, operation: Operation) -> Change:
    """An update keeps its target's end, unless it names another or does nothing but leave that one out."""
    draft, target, until = change.draft, change.target, operation.until
    starts, ends = _midnight(operation.starts, after=False), _midnight(until, after=True)
    has_an_end = bool(ends and ends > max(change.turn.created_at, starts or change.turn.created_at))
    is_dated_well = (starts or not operation.starts) and (has_an_end or until in (None, "", "session", "never"))
    keeps_its_end = change.action == "update" and target and not until and not change.repeats(target)
    draft = replace(draft, starts_at=starts, expires_at=ends if has_an_end else None)
    change = change._replace(draft=draft, is_for_now=until == "session", keeps_its_end=bool(keeps_its_end))
    return change if is_dated_well else _for_review(change)


def _midnight(day: str | None, *, after: bool) -> datetime | None:
    try:
        return clock.end_of(date.fromisoformat(day or "") - timedelta(days=not after))
    except (ValueError, OverflowError):
        return None


def _draft(operation: Operation, target: Stored | None, context: Context) -> Draft:
    like = target if operation.action != "ADD" else None  # what an operation does not say stays as it was
    kind = operation.kind or (like.kind if like else "fact")
    key = (_name(operation.key or "") or (like and like.key) or None) if kind in DEFINITION_KINDS else None
    picks_rows = operation.effect == "rows" if kind in STANDING_KINDS and operation.effect else None
    queries = [it.sql or "" for it in (*context.before, *context.turns)] + [(target and target.sql) or ""]
    seen = [*queries, *(turn.question for turn in context.turns)]
    sql = operation.sql and picks_rows is not False and fragments.checked(operation.sql, context.catalog, seen)
    tables = [context.catalog.resolved(dotted(it)) for it in _names(operation.tables, _MOST_TABLES)]
    relations = (Relation(*map(_name, (it.source, it.relation.lower(), it.target))) for it in operation.relations)
    changes_queries = kind in ("fact", "skill") and operation.effect in ("rows", "query")
    return Draft(
        text=one_line(operation.text),
        kind=kind,
        key=key,
        sql=sql or None,
        source="llm",
        importance="high" if changes_queries else None,
        picks_rows=picks_rows,
        tables=tuple(dict.fromkeys(it for it in tables if context.catalog.meant(it) or not context.catalog.tables)),
        rests_on=_names(operation.rests_on, _MOST_GROUNDS) or listed((like and like.rests_on) or None),
        aliases=_names(operation.also, MOST_ALIASES) or listed((like and like.aliases) or None),
        entities=(Entity(key, kind),) if key else (),
        relations=tuple(it for it in relations if it.source and it.relation and it.target)[:MOST_RELATIONS],
    )


def _name(text: str) -> str:
    return one_line(storable(text))[:_LONGEST_NAME]


def _names(texts: Iterable[str], most: int) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_name, texts))))[:most]
