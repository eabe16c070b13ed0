"""Finds the SQL in a reply."""

import re

from memori_sql.text.words import terms

_LONGEST_REPLY = 50_000
_STARTS = r"(?:select\s|with\s+(?:recursive\s+)?\S+(?:\s*\([^()]*\))?\s+as\s*\()"
_FENCED = re.compile(rf"(?is)```(?:[\w-]*[ \t]*\n|sql )?\s*((?:--[^\n]*\n\s*)*{_STARTS}.*?)(?:```|\Z)")
_BARE = re.compile(
    rf"(?is)(?:^|(?<=[\n:`])[ \t]*|\b(?-i:(?=SELECT|WITH)))({_STARTS}.*?)(?:;|`(?=[\s.]*(?:\n|\Z))|\n\s*\n|\Z)"
)


def find_sql(reply: str | None) -> str | None:
    """The last query in a fence, else the first one in the text, on one line."""
    reply = (reply or "")[:_LONGEST_REPLY]
    found = _FENCED.findall(reply)[-1:] or [sql for sql in _BARE.findall(reply) if re.search(r"(?i)\sfrom\s", sql)]
    return " ".join(re.sub(r"(?m)(?:^|\s)--.*$", "", found[0]).split()).rstrip("; ") if found else None


def reflects(reply: str, fragment: str) -> bool:
    """Whether the SQL in a reply has every name and value of the fragment."""
    return set(terms(fragment)) <= set(terms(find_sql(reply) or ""))
