"""The tables, columns and joins of a query, read from its tokens. No verdict rests on it.

sqlglot cannot serve here. Recall reads the last turn's SQL while the caller waits, and a parse takes as long as all the
rest of recall. A fix also compares a query that failed, which may not parse at all.
"""

import re
from collections.abc import Iterator, Sequence, Set
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

NAME = r'(?:[^\W\d]\w*|"[^"]+"|`[^`]+`|\[[^\]]+\])'
KEYWORDS = frozenset(
    """all and any as asc between by case cross current date day desc distinct else end escape except exists false fetch
    filter first float following from full group having ilike in inner integer intersect interval is join last lateral
    left like limit month natural not null nulls numeric offset on only or order outer over partition preceding range
    real recursive right row rows select text then top true unbounded union using when where window with year""".split()  # noqa: SIM905
)

PATH = rf"(?:(?:[^\W\d][\w$#-]*|{NAME})\.+)*(?:[^\W\d][\w$#]*|{NAME})"
DECLARATION = re.compile(
    rf"(?i)\bcreate\s+(?:[\w=@`%.]+\s+){{0,6}}?(?P<kind>table|view)\s+(?:if\s+not\s+exists\s+)?(?P<name>{PATH})"
    r"(?:\s+on\s+cluster\s+\S+|\s+cluster\s+by[\w\s]*\([^()]*\)|\s+copy\s+grants)?(?P<bracket>\s*\()?"
)

_TOKEN = re.compile(rf"'(?>(?:[^']|'')*)'|{NAME}(?:\.{NAME})*|\d+(?:\.\d+)?|[<>=!|:]+|\S")
_PART = re.compile(NAME)
_ENDS_SOURCES = frozenset({"select", "where", "group", "order", "having", "limit", "window", "union"})
_MOST_TOKENS = 2_000
_CONTEXT = 2  # tokens on each side of a change


class Outline(NamedTuple):
    """All in lower case. A column comes with its table where its qualifier, or there being only one, tells that."""

    tables: frozenset[str]
    columns: frozenset[tuple[str, str]]
    parts: frozenset[object]  # the tables, the columns' names, and the two tables of each join


def unquoted(name: str) -> str:
    return name.strip('"`[]').lower()


def without_quotes(path: str) -> str:
    return re.sub(r'["`\[\]]', "", path).strip()


def dotted(path: str) -> str:
    """A name and its qualifiers, without quotes and in lower case."""
    return without_quotes(path).strip(".").lower()


def is_query(sql: str) -> bool:
    return bool(re.match(r"(?i)[\s(]*(?:select|with)\s", sql))


def tokens(sql: str) -> list[str]:
    return [found[0] for found in _matches(sql)]


def values(sql: str) -> str:
    """Its strings and numbers."""
    return " ".join(it for it in tokens(sql) if it[0] == "'" or it[0].isdigit())


def _matches(sql: str) -> list[re.Match[str]]:
    return [found for found, _ in zip(_TOKEN.finditer(sql.rstrip("; \n")), range(_MOST_TOKENS), strict=False)]


@lru_cache(maxsize=4096)
def outline(sql: str) -> Outline:
    pieces = [it.lower() for it in tokens(sql)]
    sources: dict[str, str] = {}
    made: set[str] = set()  # the names of CTEs, subqueries and outputs
    mentioned: dict[int, list[str]] = {}
    for position, role, path in _roles(pieces):
        if role == "table":
            sources[path[-1].rpartition(".")[2]] = sources[".".join(path)] = ".".join(path)
        elif role == "alias":
            sources[path[0]] = path[-1]
        elif role == "made":
            made.add(path[-1])
        else:
            mentioned[position] = path
    tables = frozenset(sources.values()) - made
    only = next(iter(tables)) if len(tables) == 1 else ""

    def holder(qualifier: Sequence[str]) -> str:
        return sources.get(".".join(qualifier)) or sources.get(qualifier[-1], "")

    columns = {
        position: (table if (table := holder(path[:-1]) if path[1:] else only) in tables else "", path[-1])
        for position, path in mentioned.items()
        if path[1:] or path[0] not in made
    }
    equal = ((it[0], columns[at + 2][0]) for at, it in columns.items() if at + 2 in columns and pieces[at + 1] == "=")
    joins = frozenset(tuple(sorted(pair)) for pair in equal if all(pair) and pair[0] != pair[1])
    names = ((column,) for _, column in columns.values())
    return Outline(tables, frozenset(columns.values()), frozenset((*tables, *names, *joins)))


def _roles(pieces: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    clauses, table = ["select"], ""  # for each open bracket; a function's arguments are in no clause
    padded = ["", *pieces, "", ""]
    for position, piece in enumerate(pieces):
        before, after = padded[position], padded[position + 2]
        if piece == "(":
            clauses.append("")
        elif piece == ")" and clauses[1:]:
            clauses.pop()
        elif piece in _ENDS_SOURCES or (piece == "from" and clauses[-1] and before != "distinct"):
            clauses[-1] = piece
        if piece in KEYWORDS or after == "(" or before == "::" or not _PART.match(piece):
            table = table if piece == "as" else ""
            continue
        path = [unquoted(it) for it in _PART.findall(piece)]
        if clauses[-1] == "from" and before in ("from", "join", ","):
            yield position, "table", path
            table = ".".join(path)
        elif table:
            yield position, "alias", [path[0], table]
            table = ""
        else:
            is_made = before in ("as", ")") or (after, padded[position + 3]) == ("as", "(")
            yield position, "made" if is_made else "column", path


def overlap(one: Set[object], other: Set[object]) -> float:
    """Jaccard's index."""
    shared = len(one & other)
    return shared and shared / (len(one) + len(other) - shared)


def normal(sql: str) -> str:
    """The same for two queries that differ only in spacing, and in the case of what is not quoted."""
    return " ".join(_folded(sql))


def are_same(sql: str | None, other: str | None) -> bool:
    return bool(sql and other and _folded(sql) == _folded(other))


def likeness(sql: str, other: str) -> float:
    """From 0 to 1: the share of their tokens that two queries have in common."""
    return _matcher(sql, other).ratio()


def changes(old: str, new: str) -> list[tuple[str, str]]:
    """Each stretch that differs, as it was and as it is, with a little of what stands round it."""
    one, two = _matches(old), _matches(new)

    def stretch(sql: str, side: Sequence[re.Match[str]]) -> str:
        return sql[side[0].start() : side[-1].end()] if side else ""

    return [
        (stretch(old, one[group[0][1] : group[-1][2]]), stretch(new, two[group[0][3] : group[-1][4]]))
        for group in _matcher(old, new).get_grouped_opcodes(_CONTEXT)
    ]


def _matcher(sql: str, other: str) -> SequenceMatcher[str]:
    return SequenceMatcher(None, _folded(sql), _folded(other))


@lru_cache(maxsize=256)
def _folded(sql: str) -> tuple[str, ...]:
    return tuple(it if it[0] in "'\"" else it.lower() for it in tokens(sql))
