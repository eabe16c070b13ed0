"""Finds a key in a question although it is inflected, or joined to its neighbours. It knows no language.

Both are in the spelling of `words.name`.
"""

import re
from functools import lru_cache

OPENING = 3  # characters of a key by which it is looked up
_LONG_WORD = 10  # letters from which a Latin word may be a compound
_SHORT_WORD = 5  # letters below which a Latin word is part of many others
_LONGEST_ENDING = 2


def openings(question: str) -> set[str]:
    """How a key that `occurs` in the question may begin."""
    starts = (
        range(word.start(), word.end() if len(word[0]) >= _LONG_WORD or not word[0].isascii() else word.start() + 1)
        for word in re.finditer(r"\S+", question)
    )
    return {question[at : at + OPENING] for places in starts for at in places}


def occurs(key: str, question: str) -> bool:
    """Whether the key's words stand in the question in order, each with any ending in place of its own."""
    is_too_short = key.isascii() and len(key) <= OPENING
    may_be_there = all(_stem(word) in question for word in key.split())  # far quicker than making the pattern
    return not is_too_short and may_be_there and bool(_form(key).search(question))


@lru_cache(maxsize=4096)
def _form(key: str) -> re.Pattern[str]:
    words = key.split()
    if len(words) > 1 or not key.isascii():
        return re.compile(
            r"(?<!\S)" * (words[0].isascii() and len(words[0]) < _SHORT_WORD) + " ".join(map(_inflected, words))
        )
    # A Latin word by itself is like too many others, so it may only gain an ending, or change its last vowel.
    if len(key) < _SHORT_WORD or not key.isalpha():
        return re.compile(rf"(?<!\S){re.escape(key)}\w{{1,2}}(?!\S)")
    return re.compile(key + (rf"|{key[:-1]}\w{{0,2}}(?!\S)" if key[-1] in "aeiouy" else ""))


def _inflected(word: str) -> str:
    if not word.isalpha() or (word.isascii() and len(word) < OPENING):
        return re.escape(word) + r"(?!\S)"
    return _stem(word) + r"\S*"


def _stem(word: str) -> str:
    return word[: max(OPENING, len(word) - _LONGEST_ENDING)]
