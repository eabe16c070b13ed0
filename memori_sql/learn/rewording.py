"""What still holds of a memory when its text is edited: its fragment, key, tables and relations."""

import re
from collections.abc import Iterable

from memori_sql.sql.outline import values
from memori_sql.sql.table import short
from memori_sql.text import phrases, words
from memori_sql.text.regions import with_region_codes
from memori_sql.text.strings import normal
from memori_sql.types import DEFINITION_KINDS, Relation, Stored, slot_for


def contradicts(old: str, new: str, sql: str) -> bool:
    """Whether the new text drops a value that the old one shared with the fragment, or is its opposite."""
    before, after, tested = map(_words_and_stems, (with_region_codes(old), with_region_codes(new), values(sql)))
    return bool((before - after) & tested) or phrases.are_opposite(old, new)


def _words_and_stems(text: str) -> set[str]:
    """A code such as A or I has no stem."""
    return {
        *words.terms(text),
        *(it for it in words.words(text) if len(it) == 1 and it.isupper()),
        *words.symbols(text),
    }


def key_after(old: Stored, text: str) -> str | None:
    """A definition may now define another key, if it defined its own before or no longer names it."""
    if not old.key or old.kind not in DEFINITION_KINDS:
        return old.key
    was_stated = slot_for(phrases.classify(old.text)[1], "") == slot_for(old.key, "")
    is_renamed = was_stated or old.key.casefold() not in text.casefold()
    return (phrases.classify(text)[1] if is_renamed else None) or old.key


def still_about(old: Stored, text: str, sql: str | None) -> tuple[str, ...]:
    """The tables that it was tied to, while its text or SQL is as it was. Else those that the edit names."""
    if normal(text) == normal(old.text) or (sql and sql == old.sql):
        return old.named_tables
    named = set(re.findall(r"\w+", f"{text} {sql or ''}".lower()))
    return tuple(it for it in old.named_tables if named.issuperset(re.findall(r"\w+", short(it))))


def still_stated(relations: Iterable[Relation], old: str, new: str) -> tuple[Relation, ...]:
    """An edge goes when the new text drops a word of it, or gains or loses a negation."""
    dropped = set(words.terms(old)) - set(words.terms(new))
    kept = (it for it in relations if dropped.isdisjoint(words.terms(f"{it.source} {it.relation} {it.target}")))
    return tuple(kept) if phrases.topic(old).is_negative == phrases.topic(new).is_negative else ()
