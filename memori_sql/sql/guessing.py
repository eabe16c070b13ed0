"""Guesses the fragment of a memory that has none, where its words name columns plainly. It needs no parser.

A small model follows a fragment far better than prose. A guess is only shown, as a guess: it is not stored, and no
query is checked against it.
"""

import re
from collections.abc import Callable, Iterator, Set
from functools import lru_cache
from itertools import pairwise

from memori_sql.sql.catalog import Catalog, Table, mentions, terms_of
from memori_sql.text import claims, definitions, topics
from memori_sql.text.sentences import pattern
from memori_sql.text.words import STOP_WORDS, numbers, terms, with_digits

_LONGEST_TEXT = 300
_MOST_TABLES = 10

_FIGURE = pattern(r"(?<![a-z\d])\d")  # and no code, such as B2
_THOSE = pattern(r"\b(?:that|this|those|these)(?: two| three| four)?(?= \w)")
_NUMERIC = pattern(r"int|real|float|double|numeric|decimal|number|money")
_TEXTUAL = pattern(r"text|char|string|enum")
_PLAIN_NAME = re.compile(r"[a-z_][a-z0-9_]*")
_IMPLIED = {"old": "age", "older": "age", "younger": "age", "heavier": "weight", "spent": "spend", "paid": "pay"}
_SAYS_NOTHING = frozenset(
    terms("anything anyone someone ones gets got whatever take only always include skip exclude omit ignore leave out")
)
_CLAUSES = pattern(r"[.;:] |, (?!\d)| so | (?<!that )(?<!which )(?<!who )(?:is|are) (?!at |no |more|less|over|under)")
_OPERATORS = pattern(
    r"""\s*(?:(?P<minus> - |,? (?:and |then )*(?:minus|less|subtract|deduct|knock off|take (?:off|away))\b)
    |(?P<times>\*|\b(?:times|multiplied by)\b)|(?P<plus>\+|,? (?:and |then )*add(?= )|,? \b(?:plus|and)\b))\s*"""
)
_LESS_BOTH = pattern(r"\b(minus|less|subtract|deduct) both (.+?) and\b")
_SIGNS = {"plus": "+", "minus": "-", "times": "*"}
_SUMS = pattern(r"\b(?:the sum of|added up|added together|together|combined)\b")
_AN_ASIDE = pattern(r", [^,\d]*\b(?:is|are|isn't|aren't|does|doesn't|do|don't)\b[^,\d]*$")
_ABOUT_OUTPUT = pattern(
    r"\b(?:columns?|fields?|sort\w*|group\w*|mask\w*|hid(?:e|ing)|(?:not|never|n't) (?:show|display))\b"
)
# A value is one word. Where it may be the end or the start of a longer one, nothing is guessed.
_BEFORE_A_VALUE = "the|in|for|from|through|on|of|with|at|only|include|exclude|skip|ignore|omit|out"
_AFTER_A_VALUE = r"$|[,.;]| (?:in|from|of|for|to|so|are|is|don't|do|should|never|always|gets?|out)\b"
_NO_VALUE = pattern(
    r"(?:lat|new|old|high|low|bigg|larg|small)est|current|same|first|last|main|other|right|usual|default|own|previous|final|top|new|old"
)
_VALUES = r"""["']?[\w-]+["']?(?:(?:, | and | or )["']?[\w-]+["']?)*"""


@lru_cache(maxsize=2048)
def guess(text: str, key: str | None, catalog: Catalog) -> str | None:
    """For a definition, which has a key, or else a standing filter. None unless exactly one reading fits."""
    if len(text) > _LONGEST_TEXT:
        return None
    defined = key and (definitions.stated(text) or definitions.shaped(text))
    said, own = with_digits(defined.body if defined else _with_values_in_place(text)), set(terms(key or ""))
    if not key and not topics.is_a_filter(said):
        return None
    reading: Callable[[str, Table, Set[str]], str | None] = (
        _limits if _FIGURE.search(said) else _formula if key else _values
    )
    tables, about = catalog.likeliest(text, _MOST_TABLES), set(terms(text))
    named = [table for table in tables if mentions(about, table.name)]
    found = {reading(said, it, own) for it in named} - {None} or {reading(said, it, own) for it in tables} - {None}
    return found.pop() if len(found) == 1 else None


def _with_values_in_place(rule: str) -> str:
    """In "I cover Leeds and York, so stick to those branches", the names take the place of "those"."""
    lists, pointers = claims.value_lists(rule), list(_THOSE.finditer(rule))
    if len(lists) != 1 or not pointers or pointers[-1].start() < lists[0][0].stop:
        return rule
    return f"{rule[: pointers[-1].start()]}the {rule[lists[0][0]]}{rule[pointers[-1].end() :]}"


def _columns(table: Table, kind: re.Pattern[str]) -> list[str]:
    return [
        name
        for name, its_kind in table.columns.items()
        if kind.search(its_kind) and _PLAIN_NAME.fullmatch(name) and "id" not in terms_of(name)
    ]


def _column_for(phrase: str, table: Table, known: Set[str]) -> str | None:
    """The one numeric column that accounts for the phrase's words, but for those that are `known` already."""
    phrase = re.sub(r"(?<=\w)-(?=\w)", "", phrase.lower())
    wanted = {_IMPLIED.get(it, it) for it in terms(claims.without_comparisons(phrase))}
    wanted |= {_IMPLIED[it] for it in _IMPLIED.keys() & terms(phrase)}
    wanted -= {*known, *_SAYS_NOTHING, *numbers(phrase)}
    wanted -= {"year"} if "age" in wanted else set()
    own = wanted - terms_of(table.name)
    fitting = [column for column in _columns(table, _NUMERIC) if own and _accounts_for(terms_of(column), own)]
    exact = [column for column in fitting if terms_of(column) in (own, wanted)] or fitting
    return exact[0] if len(exact) == 1 else None


def _accounts_for(column: Set[str], wanted: Set[str]) -> bool:
    """The stemmer keeps "rented" and "rental" apart."""
    return all(it in column or f"{it}al" in column for it in wanted)


def _limits(said: str, table: Table, own: Set[str]) -> str | None:
    """As in "at least 15 years old and under 4000 kW". A rule may give its reason in a clause of its own."""
    clauses = [said] if own else [it for it in _CLAUSES.split(said) if numbers(it)]
    parts = re.split(r" and (?!(?:over|above|up|under|below)$)", clauses[0]) if len(clauses) == 1 else []
    is_turned = not own and claims.excludes(said)
    if claims.is_negative(said) != is_turned or (is_turned and len(parts) > 1):
        return None
    tests = [_limit(part, table, own, is_turned=is_turned) for part in parts]
    return " AND ".join(filter(None, tests)) if tests and all(tests) else None


def _limit(phrase: str, table: Table, own: Set[str], *, is_turned: bool) -> str | None:
    values, sides, bounds = numbers(phrase), claims.directions(phrase), claims.bounds(phrase)
    if not len(values) == len(sides) == len(bounds) == 1 or "%" in phrase:
        return None
    column = _column_for(phrase, table, set()) or _column_for(phrase, table, own)
    sign = ("<" if ("<" in sides) != is_turned else ">") + "=" * (("inclusive" in bounds) != is_turned)
    return column and f"{column} {sign} {values[0]}"


def _formula(said: str, table: Table, _: Set[str]) -> str | None:
    """Sums, differences and products. A ratio may be of rows or of totals, so it is not guessed."""
    said, is_a_sum = _SUMS.subn(" ", _LESS_BOTH.sub(r"\1 \2 minus", _AN_ASIDE.sub("", said)))
    joints = list(_OPERATORS.finditer(said))
    if not joints or (not is_a_sum and any(it[0].strip(", ") == "and" for it in joints)):
        return None
    edges = [0, *(edge for it in joints for edge in it.span()), len(said)]
    columns = [_column_for(said[start:end], table, set()) for start, end in list(pairwise(edges))[::2]]
    signs = [f" {_SIGNS[it.lastgroup or '']} " for it in joints]
    return (
        "".join(f"{column}{sign}" for column, sign in zip(columns, [*signs, ""], strict=True)) if all(columns) else None
    )


def _values(said: str, table: Table, _: Set[str]) -> str | None:
    """As in "never the staff channel", or "only tickets with source email or chat"."""
    found = [(column, values) for column in _columns(table, _TEXTUAL) for values in _beside(column, said, table)]
    if len(found) != 1 or _ABOUT_OUTPUT.search(said):
        return None
    [(column, values)] = found
    quoted, is_negative = ", ".join(f"'{it}'" for it in values), claims.is_negative(said)
    if len(values) == 1:
        return f"{column} {'<>' if is_negative else '='} {quoted}"
    return f"{column} {'NOT IN' if is_negative else 'IN'} ({quoted})"


def _beside(column: str, said: str, table: Table) -> Iterator[list[str]]:
    name = column.replace("_", "[ _]") + "(?:e?s)?"
    after = re.search(
        rf"(?i)\b(?:with|whose|where) (?:the |an? )?{name} (?:is |of |= )?({_VALUES})(?={_AFTER_A_VALUE})", said
    )
    if column == "status":
        after = after or re.search(rf"(?i)\bmarked (?:as )?({_VALUES})(?={_AFTER_A_VALUE})", said)
    if found := after or re.search(rf"(?i)\b(?:{_BEFORE_A_VALUE}) ({_VALUES}) {name}\b", said):
        values = re.split(r", | and | or ", re.sub("[\"']", "", found[1]))
        schema = {term for it in (table.name, *table.columns) for term in terms_of(it)}
        if all(
            it not in STOP_WORDS
            and not _NO_VALUE.fullmatch(it)
            and (about := claims.subject(it))
            and schema.isdisjoint(about)
            for it in values
        ):
            yield values
