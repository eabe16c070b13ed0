"""Finds the standing filter whose values a sentence changes."""

import re

from memori_sql.text import claims, cues, revaluing, topics
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import C

_OWN_SCOPE = pattern(r"\b(?:i|my|me|mine)\b|我")
_SWAPS = pattern(r"\b(?:instead|rather than|swap\w*|replac\w+|switch\w*|in place of|trad(?:ed|ing))\b|, not\b")


def rescoped(said: str, standing: list[C], *, or_own: bool = True) -> list[C]:
    """By a value or a word that only it shares; or, where users speak of their own scope, the only such filter."""
    if cues.NAMES_A_LEVEL.search(said) and not claims.value_lists(said) and said.isascii():
        return []
    if claims.excludes(said) and not _SWAPS.search(said) and said.isascii():
        return []  # exclusions add up
    filters = [it for it in standing if topics.is_a_filter(it.text)]
    alike = [it for it in filters if claims.excludes(it.text) == claims.excludes(said)]
    about, values = set(claims.subject(said)) - revaluing.OF_ANY_FILTER, _values(said)
    brings_a_value = values or revaluing.WHOLE.search(said) or not said.isascii()
    is_own = or_own and _OWN_SCOPE.search(said) and not claims.directions(said)
    for found in (
        [it for it in filters if values & _values(it.text)],
        [it for it in alike if brings_a_value and about.intersection(claims.subject(it.text))],
        [it for it in alike if brings_a_value and is_own and _OWN_SCOPE.search(it.text)],
        [it for it in alike if is_own and _shapes(said) & _shapes(it.text)],
    ):
        if found:
            return found if len(found) == 1 else []
    return []


def relists(said: str, old: str) -> bool:
    """Whether it gives the old list anew, with some of its values and some others."""
    return bool(_values(said) & _values(old) and revaluing.revalued(said, old))


def _values(text: str) -> set[str]:
    return {value for _, values in claims.value_lists(text) for value in values}


def _shapes(text: str) -> set[str]:
    """It is "a" for any name, and "a-0" for a code such as DP-14."""
    return {re.sub(r"\d+", "0", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", it)) for it in _values(text)}
