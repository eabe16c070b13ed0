"""The extractor that needs no model: it keeps what is taught in set phrases, in the user's own words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from memori_sql.identity import Scope
from memori_sql.learn.changes import Change, withdrawal
from memori_sql.recall import keys
from memori_sql.recall.sitting import PAUSE
from memori_sql.store import Connection, memories, turns
from memori_sql.text import phrases, words
from memori_sql.text.phrases import Phrase
from memori_sql.text.sentences import pattern
from memori_sql.types import Draft, Entity, Stored, Turn, in_force

_LISTS = pattern(r",|\b(?:and|or)\b|[、和或]")


def changes(connection: Connection, turn: Turn) -> Iterator[Change]:
    """Apply each before taking the next, which is worked out from the memory as it then is."""
    caller = Scope.of(turn)
    for phrase in phrases.taught(turn.question):
        if phrase.act == "undo":
            yield from _undoing(connection, turn)
            continue
        draft = _draft(phrase, turn)
        if phrase.key:
            named = keys.named(connection, caller, words.names_in(phrase.key))
            target = next((row for row, _ in named if phrase.redefines(row.key, row.text)), None)
        else:
            rules = list(in_force(memories.standing(connection, caller)).values()) if draft.standing else []
            target = _stopped(phrase, rules) if phrase.act == "stop" else _repeated(phrase, rules)
        if target and _bare(target.text) == _bare(draft.text):
            draft = replace(draft, text=target.text)
        if target and phrase.act == "stop":
            yield Change(turn, "withdraw", withdrawal(target, "rules"), target, phrase.is_for_now)
        elif phrase.act == "add" or phrases.topic(phrase.text).subject:
            yield Change(turn, "update" if target else "add", draft, target, phrase.is_for_now)


def _draft(phrase: Phrase, turn: Turn) -> Draft:
    is_fact = phrase.kind == "fact"
    day = f" (said on {turn.created_at.astimezone():%Y-%m-%d})" if is_fact and phrases.names_a_day(phrase.text) else ""
    return Draft(
        text=phrase.text + day,
        kind=phrase.kind,
        key=phrase.key,
        source="rules",
        importance="high" if is_fact else None,
        entities=(Entity(phrase.key, phrase.kind),) if phrase.key else (),
    )


def _repeated(phrase: Phrase, rules: Sequence[Stored]) -> Stored | None:
    """The rule that has the same words, in the same sense or the opposite one."""
    subject, is_negative = phrases.topic(phrase.text)
    opposite = (row for row in rules if subject and phrases.topic(row.text) == (subject, not is_negative))
    return next((row for row in rules if _bare(row.text) == _bare(phrase.text)), None) or next(opposite, None)


def _bare(text: str) -> str:
    return words.name(text).removeprefix(words.name("always") + " ")


def _stopped(phrase: Phrase, rules: Sequence[Stored]) -> Stored | None:
    """The one rule that has all its words. "Stop excluding Cyprus" does not end a rule that lists Malta too."""
    subject, is_negative = phrases.topic(phrase.text)
    meant = [
        row
        for row in rules
        if subject and subject <= (its := phrases.topic(row.text)).subject and its.is_negative == is_negative
        if subject == its.subject or not _LISTS.search(row.text)
    ]
    return meant[0] if len(meant) == 1 else None


def _undoing(connection: Connection, turn: Turn) -> Iterator[Change]:
    """Take back what the message just before taught, if it did nothing else."""
    caller = Scope.of(turn)
    last = next(iter(turns.recent(connection, caller, turn.created_at)), None)
    if not last or turn.created_at - last.created_at > PAUSE or not phrases.only_teaches(last.question):
        return
    opened = memories.taught_in(connection, caller, last.id)
    closed = {row.lineage: row for row in memories.closed_at(connection, caller, last.created_at)}
    for row in opened:
        if old := closed.pop(row.lineage, None):
            yield Change(turn, "update", _again(old), row, row.level == "session")
        else:
            yield Change(turn, "withdraw", withdrawal(row, "rules"), row)
    yield from (Change(turn, "add", _again(old)) for old in closed.values() if old.status == "withdrawn")


def _again(old: Stored) -> Draft:
    return replace(Draft.like(old), source="rules", expires_at=None, shadows=None, suspends=None)
