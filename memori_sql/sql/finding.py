"""Finds the SQL in a reply: fenced, bare, or a string in JSON."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from memori_sql.text.words import terms

_LONGEST_REPLY = 100_000
_STARTS = (
    r"(?:\(\s*){0,5}(?:select\s|with\s+(?:recursive\s+)?\S{1,200}(?:\s*\([^()]*\))?\s+as\s*"
    r"(?:(?:not\s+)?materialized\s*)?\()"
)
_COMMENTS = r"(?:--[^\n]*\n\s*|/\*.{0,2000}?\*/\s*){0,50}+"
_THINKING = re.compile(r"(?s)<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)")
_FENCED = re.compile(rf"(?is)```(?:[\w-]*[ \t\r]*\n|sql )?\s*+{_COMMENTS}({_STARTS}.*?)(?:```|\Z)")
_BARE = re.compile(rf"(?is)(?:^|(?<=[\n:`>])[ \t]*|\b(?-i:(?=SELECT|WITH)))(?={_STARTS})")
_IN_JSON = re.compile(r'(?i):\s*("(?:\\n|[ `(]|sql|--[^"\\]*)*+(?:select|with)(?:[^"\\]|\\.)*+")')
_TOKEN = re.compile(
    r"""(?s)(?P<quoted>'(?:[^']|'')*+'|"[^"\n]*"|`[^`\n]+`)|(?P<gap>(?:\s|--[^\n]*|/\*.{0,2000}?\*/)++)|\w+|."""
)
_GOES_ON = re.compile(
    r"(?:FROM|WHERE|AND|OR|ON|JOIN|LEFT|RIGHT|INNER|FULL|CROSS|HAVING|LIMIT|UNION|EXCEPT|INTERSECT)\b|[,)]"
    r"|(?i:(?:group|order)\s+by\b)|(?:from|where|having|limit|union|join)\b"
)
_UNFINISHED = re.compile(r"(?i)(?:,|\b(?:union|all|except|intersect|as|select|from|where|and|or))$")


def find_sql(reply: str | None) -> str | None:
    """The last query in JSON or in a fence, else the first one in the text. It comes on one line, less comments."""
    reply = _THINKING.sub("", (reply or "")[:_LONGEST_REPLY])
    for string in reversed(_IN_JSON.findall(reply)):
        try:
            if found := _in_text(json.loads(string, strict=False)):
                return found
        except ValueError:
            continue
    return _in_text(reply)


def as_query(sql: str) -> str | None:
    """A query that is handed over as such, in the form that `find_sql` gives. None if it is no query."""
    return find_sql(f"```sql\n{sql}\n```")


def _in_text(text: str) -> str | None:
    if fenced := _FENCED.findall(text):
        return "".join(" " if token["gap"] else token[0] for token in _TOKEN.finditer(fenced[-1])).strip("; ")
    for start, _ in zip(_BARE.finditer(text), range(20), strict=False):
        if re.search(r"(?i)\sfrom\s", sql := "".join(_statement(text, start.end())).strip()):
            return sql
    return None


def _statement(text: str, start: int) -> Iterator[str]:
    """Up to a semicolon, the closing mark of inline code, or a blank line that the statement does not go on after."""
    depth, last = 0, ""
    lacks_its_select = text[start : start + 4].lower() == "with"
    inline = text[start - 1 : start] == "`"
    for token in _TOKEN.finditer(text, start):
        piece = token[0]
        if piece in (";", "`") or (inline and piece[0] == "`") or text.startswith("</", token.start()):
            return
        if token["gap"]:
            complete = depth <= 0 and not lacks_its_select and not _UNFINISHED.search(last)
            if complete and re.search(r"\n\s*\n|\n\Z", piece) and not _GOES_ON.match(text, token.end()):
                return
            yield " "
            continue
        depth += (piece == "(") - (piece == ")")
        lacks_its_select &= bool(depth) or piece.lower() != "select"
        last = piece
        yield piece


def reflects(sql: str | None, *fragments: str) -> bool:
    """Whether a query has every name and value of one of the fragments."""
    return any(_terms_of(sql or "").issuperset(terms(fragment)) for fragment in fragments)


@lru_cache(maxsize=1)  # one query is held against many fragments in a row
def _terms_of(sql: str) -> frozenset[str]:
    return frozenset(terms(sql))
