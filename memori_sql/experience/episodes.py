"""What an episode teaches and earns, as pure functions. An episode is the steps that answer one question."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from memori_sql.recall.wording import failed_sql
from memori_sql.sql import outline
from memori_sql.store.steps import Step
from memori_sql.system.threads import importing
from memori_sql.text import failures, phrases
from memori_sql.text.regions import with_region_codes
from memori_sql.text.words import terms
from memori_sql.types import EXPERIENCE, Draft, Stored, Turn, in_category, slot_for

_LONGEST_QUESTION = 1_000
_LONGEST_SQL = 10_000
_SAME_QUERY = 0.5  # the likeness below which a retry is another query, and not a repair
_LOOKS_AROUND = re.compile(
    r"(?i)\b(?:sqlite_(?:master|schema)|information_schema|pg_catalog|pg_tables|pragma_\w+)\b"
    r"|^select \* from \S+ limit \d+$"
)
_PER_FAILURE = 0.8  # what is left of an episode's reward after each step that went wrong


class Lesson(NamedTuple):
    draft: Draft
    holds: bool  # if not, a memory that says it is withdrawn


def attempts(steps: Sequence[Step]) -> list[Step]:
    """The steps that tried to answer: not a look around, and not a closing message that repeats the last query."""
    found: list[Step] = []
    for step in (it for it in steps if it.correction or not _LOOKS_AROUND.search(it.sql or "")):
        if (step.sql or step.correction) and (step.fate or not found or not outline.are_same(step.sql, found[-1].sql)):
            found.append(step)
    return found


def continues(earlier: Sequence[Step], later: Sequence[Step]) -> bool:
    """Whether a turn that finds fault with another goes on to mend its query."""
    before, after = attempts(earlier)[-1:], attempts(later)[:1]
    if not before or not after:
        return False
    return outline.likeness(before[0].correction or before[0].sql or "", after[0].sql or "") >= _SAME_QUERY


def _has(step: Step, *outcomes: str) -> bool:
    return any(it.outcome in outcomes for it in step.verdicts or ())


def _misses_the_point(step: Step) -> bool:
    """Whether the question named a definition, and the query does not even read its table."""
    named = {it.id for it in step.trace or () if it.reason == "named"}
    return any(it.id in named and it.outcome == "not applicable" for it in step.verdicts or ())


def _parses(sql: str) -> bool:
    """A person may write on after a query, with nothing to mark its end."""
    with importing:
        from memori_sql.sql.parser import parse  # brings in sqlglot
    return parse(sql) is not None


def copies_rows(sql: str | None, steps: Sequence[Step], known: str) -> bool:
    """Whether the query has a value that the model may have read in an earlier step's result."""
    written = [step for step in steps if step.sql]
    first = next((at for at, step in enumerate(written) if step.fate == "ok"), len(written))
    values = (it for it in outline.tokens(sql or "") if it[0] == "'" or (it.isdigit() and len(it) > 3))
    new = {term for it in values for term in terms(it) if len(term) > 1 and term not in outline.KEYWORDS}
    new = new and new.difference(*(terms(step.sql or "") for step in written[: first + 1]))
    return bool(new and new.difference(terms(with_region_codes(known))))


def lessons(turn: Turn, steps: Sequence[Step], known: str) -> Iterator[Lesson]:
    """`turn` is the episode's first, and `known` what memory gave the model."""
    question, tried = turn.question, attempts(steps)
    if tried and (not _misses_the_point(tried[-1]) or any(it.correction for it in tried)):
        is_short = len(question) <= _LONGEST_QUESTION and question.count("\n") < 3  # or it may hold pasted rows
        stands_alone = turn.intent == "question" if turn.intent else phrases.stands_alone(question)
        if is_short and stands_alone and not steps[0].follows:
            yield from _examples(question, tried, steps, f"{question} {known}")
        yield from _fixes(tried, steps, f"{question} {known}")


def _examples(question: str, tried: Sequence[Step], steps: Sequence[Step], known: str) -> Iterator[Lesson]:
    """At most one holds: the query that a person supplied, else the last one if it is sound."""
    last = tried[-1]
    supplied = next((it.correction for it in reversed(tried) if it.correction and _parses(it.correction)), None)
    if any(it.fate not in (None, "ok") and outline.are_same(it.sql, supplied) for it in tried):
        supplied = None
    # After "no, I meant NY" the query answers another question. Only an error is mended without changing it.
    is_reworded = any(it.fate == "corrected" and it.turn_id != last.turn_id for it in tried)
    is_sound = (
        not is_reworded
        and not _has(last, "violated", "waived")
        and last.fate == "ok"
        and not copies_rows(last.sql, steps, known)
    )
    for step in tried:
        yield from _example(question, step.sql, "low", holds=is_sound and step is last and not supplied)
        if not supplied:
            repair = None if outline.are_same(step.ran, step.sql) else step.ran
            yield from _example(question, step.correction or repair, "medium", holds=False)
    yield from _example(question, supplied, "medium", holds=True)


def _fixes(tried: Sequence[Step], steps: Sequence[Step], known: str) -> Iterator[Lesson]:
    # An application that sends back only errors says that the last retry worked by saying nothing.
    ends_well = tried[-1].fate in (None, "ok") or bool(tried[-1].correction)
    for step, then in zip(tried, (*tried[1:], None), strict=True):
        mended = step.correction or (then and then.sql)
        if step.error and step.sql and mended:
            is_gone = bool(step.correction) or (then is not None and then.error != step.error)
            is_a_rule = _has(step, "violated") and not failures.of_a_database(step.error)
            has_rows = not step.correction and any(copies_rows(it, steps, known) for it in (step.sql, mended))
            yield from _fix(step.error, step.sql, mended, holds=ends_well and is_gone and not (is_a_rule or has_rows))


def _example(question: str, sql: str | None, importance: str, *, holds: bool) -> Iterator[Lesson]:
    if sql and len(sql) <= _LONGEST_SQL:
        yield Lesson(Draft(text=question, kind="example", sql=sql, source=EXPERIENCE, importance=importance), holds)


def _fix(error: str, failed: str, mended: str, *, holds: bool) -> Iterator[Lesson]:
    if max(len(failed), len(mended)) > _LONGEST_SQL or outline.likeness(failed, mended) < _SAME_QUERY:
        return
    if changes := outline.changes(failed, mended):
        slot = in_category("fix", slot_for(None, f"{error} {changes}"))
        metadata = json.dumps({"failed_sql": failed}, ensure_ascii=False)
        draft = Draft(text=error, kind="fix", sql=mended, source=EXPERIENCE, importance="low", metadata=metadata)
        yield Lesson(replace(draft, shadows=slot), holds)


def final_reward(steps: Sequence[Step]) -> float | None:
    """None if it is not known how the episode ended."""
    tried = attempts(steps)
    if not tried or not tried[-1].fate:
        return None
    last, wrong = tried[-1], sum(it.fate not in (None, "ok") for it in tried[:-1])
    earned = float(last.fate == "ok" and not _has(last, "violated")) if last.score is None else last.score
    return earned * _PER_FAILURE**wrong


def retries(steps: Sequence[Step]) -> Iterator[tuple[Step, Step]]:
    """Each step that went wrong with an error, and the next one that wrote a query."""
    return ((before, step) for before, step in pairwise(it for it in steps if it.sql) if before.error)


def process_reward(before: Step, step: Step, hint: Stored | None) -> float:
    """What a retry achieved. Where nothing more is heard of it, it is as likely as not to have run."""
    is_gone = step.error != before.error and not outline.are_same(step.sql, before.sql)
    ran = 0.5 * is_gone if step.fate is None else step.fate != "failed"
    return 0.4 * is_gone + 0.3 * ran + 0.2 * (not _has(step, "violated")) + 0.1 * uses(before, step, hint)


def uses(before: Step, step: Step, hint: Stored | None) -> bool:
    """Whether the retry has taken up something that the hint's repair brought in."""

    def added(old: str | None, new: str | None) -> set[str]:
        return {it for it in outline.normal(new or "").split() if it[-1].isalnum()} - {
            *outline.normal(old or "").split()
        }

    return hint is not None and not added(failed_sql(hint), hint.sql).isdisjoint(added(before.sql, step.sql))
