"""Turns text into search terms and names, in Python, so that both databases see the same ones.

The output of `terms` and `name` is stored. Changing either needs a migration that rewrites the stored values.
"""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from snowballstemmer.english_stemmer import EnglishStemmer

CJK = r"\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_LONGEST_TERM = 48
_LONGEST_NAME = 8  # words, or Chinese characters

# Dropped unless written in capitals, where they are codes: OR, IN, IT, US.
STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been being both but by can could did do does doing each for from
    give had has have having he her here hers him his how i if in into is it its just let list many me much my of on
    or our ours please s she should show so some such tell than that the their theirs them then there these they this
    those to too us very was we were what when where which while who whom whose why will with would you your""".split()  # noqa: SIM905
)
_CHINESE_STOP_WORDS = re.compile("请问|多少|什么|哪些|哪个|一下|告诉我|[的了吗呢吧啊呀是]")
_NOT_PLURALS = frozenset({"news", "goods", "means", "savings", "earnings", "series", "species"})
_MULTIPLIERS = {
    "k": 10**3,
    "thousand": 10**3,
    "m": 10**6,
    "million": 10**6,
    "bn": 10**9,
    "billion": 10**9,
    "千": 10**3,
    "万": 10**4,
    "百万": 10**6,
    "千万": 10**7,
    "亿": 10**8,
}
_NUMBER = (
    r"(?P<digits>[0-9]{1,3}(?:,[0-9]{3}){1,6}(?![0-9])(?:\.[0-9]{1,20})?|[0-9]{1,40}(?:\.[0-9]{1,20})?)"
    r"(?P<times>(?i: ?(?:thousand|million|billion)|bn|k|m)(?![A-Za-z])|[百千]?万|[亿千])?"
)
_PIECE = re.compile(
    rf"{_NUMBER}|(?P<cjk>[{CJK}]+)|(?P<word>[^\W0-9_{CJK}]+)|(?P<sign>[<>=!]=?|[+#%*/]|(?<!\w)-(?=[0-9])"
    r"|(?<=[A-Z])-(?![\w-]))"  # as in the rating AA-
)
_QUOTED = re.compile(r"""(?<!\w)'([^']{1,80})'(?!\w)|["“]([^"”]{1,80})["”]""")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_CONTRACTION = re.compile(r"(?<=[a-z])(?:(n)'t|'(?:s|m|re|ll|ve|d))\b", re.IGNORECASE)


def _pieces(text: str) -> list[re.Match[str]]:
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text))).replace("’", "'")
    return list(_PIECE.finditer(_CONTRACTION.sub(lambda found: " not" if found[1] else "", text)))


def _number(piece: re.Match[str]) -> str:
    """One spelling for 300k, 300,000 and 30万."""
    if piece[0].isdigit() and piece[0][0] != "0" and len(piece[0]) < 20:
        return piece[0]
    value = Decimal(piece["digits"].replace(",", "")) * _MULTIPLIERS.get((piece["times"] or "").strip().lower(), 1)
    return f"{value.normalize():f}"


def _is_stop_word(word: str) -> bool:
    return word.lower() in STOP_WORDS and not (word.isupper() and len(word) > 1)


@lru_cache(maxsize=20_000)
def _word_terms(word: str) -> tuple[str, ...]:
    humps = _CAMEL_HUMP.split(word)
    forms = humps if len(humps) == 1 else [*humps, word]
    stemmer = EnglishStemmer()  # holds state, so it cannot be shared between threads
    return tuple(stemmer.stemWord(form.casefold())[:_LONGEST_TERM] for form in forms if not _is_stop_word(form))


def terms(text: str) -> list[str]:
    """Stems without stop words, numbers in one spelling, and Chinese characters with their bigrams."""
    found: list[str] = []
    for piece in _pieces(text):
        if piece["word"]:
            found += _word_terms(piece["word"][: 2 * _LONGEST_TERM])
        elif piece["digits"]:
            found.append(_number(piece))
        elif piece["cjk"]:
            for run in _CHINESE_STOP_WORDS.split(piece["cjk"]):
                found += [*run, *map("".join, pairwise(run))]
    return found


def symbols(text: str) -> str:
    """The currency signs and other symbols, which `words` leaves out."""
    rest = re.sub(r"[\x00-#%-\x7f\w]+", "", text)
    return "".join(it for it in rest if unicodedata.category(it) in ("Sc", "Sm", "So"))


def literals(text: str) -> set[str]:
    """The terms that cannot be paraphrased: numbers, quoted strings, codes and proper names."""
    names = [
        word
        for position, word in enumerate(words(text))
        if word[0].isupper() and len(word) > 1 and (word.isupper() or (position and word.lower() not in STOP_WORDS))
    ]
    quoted = [single or double for single, double in _QUOTED.findall(text)]
    return {*numbers(text), *terms(" ".join(names + quoted))}


def numbers(text: str) -> list[str]:
    return [_number(piece) for piece in _pieces(text) if piece["digits"]]


def words(text: str) -> list[str]:
    """Every word, number, Chinese character and meaningful sign, in order and in its own case."""
    found: list[str] = []
    for piece in _pieces(text):
        found += piece["cjk"] or [_number(piece) if piece["digits"] else piece[0]]
    return found


@lru_cache(maxsize=20_000)
def _singular(word: str) -> str:
    if word.isupper() or len(word) < 4 or word.endswith(("ss", "us", "is")) or word.casefold() in _NOT_PLURALS:
        return word.casefold()
    return re.sub(r"(?:(?<=ss)|(?<=x)|(?<=[cs]h))es$|s$", "", re.sub(r"ies$", "y", word.casefold()))


def name(text: str) -> str:
    """The spelling under which a key is unique.

    It folds only case, accents, hyphens and plurals. Stems would go too far: two keys with one name replace each
    other, and "billing" is not "bill".
    """
    return name_of(words(text))


def name_of(said: Iterable[str]) -> str:
    return " ".join(map(_singular, said))


def single_names(said: Iterable[str]) -> frozenset[str]:
    """Those of the words that could be a key by themselves."""
    return frozenset(_singular(word) for word in said if not _is_stop_word(word))


@lru_cache(maxsize=512)  # a question is looked up again as the one before the next
def names_in(text: str) -> frozenset[str]:
    """Every run of words in the text that could be the `name` of a key."""
    said = words(text)
    folded, names = name_of(said).split(), set(single_names(said))
    runs = folded
    for length in range(1, _LONGEST_NAME):
        runs = [f"{run} {word}" for run, word in zip(runs, folded[length:], strict=False)]
        names.update(runs)
    return frozenset(names)
