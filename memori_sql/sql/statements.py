"""Finds the SQL in a reply: fenced, bare, or a string in JSON.

sqlglot cannot serve here: its tokenizer stops at the first apostrophe in the prose, and wrong SQL must be found too.
"""

import json
import re
from functools import lru_cache

from memori_sql.text.strings import without_reasoning
from memori_sql.text.words import terms

_LONGEST_REPLY = 100_000
_MOST_STATEMENTS = 20
_STARTS = (
    r"(?:\(\s*){0,5}(?:select\s|with\s+(?:recursive\s+)?\S{1,200}(?:\s*\([^()]*\))?\s+as\s*"
    r"(?:(?:not\s+)?materialized\s*)?\()"
)
# Groups are atomic rather than possessive, since `(...)*+` matches wrongly before Python 3.11.5.
_COMMENTS = r"(?>(?:--[^\n]*\n\s*|/\*.{0,2000}?\*/\s*){0,50})"
_FENCE = r"(?is)```(?:[\w-]*[ \t\r]*\n|sql )?"
_FENCED = re.compile(rf"{_FENCE}\s*+{_COMMENTS}({_STARTS}.*?)(?:```|\Z)")
_WRITES = (
    r"(?:(?:insert|replace|merge)\s+(?:or\s+\w+\s+)?into\s|update\s+(?:\S+\s+){1,3}set\s|delete\s+from\s"
    r"|(?:drop|alter|create|truncate)\s+(?:\w+\s+){0,2}(?:table|view|index|schema|database)\s"
    r"|(?-i:INSERT|UPDATE|DELETE|DROP|ALTER|CREATE|TRUNCATE|GRANT|PRAGMA|ATTACH|CALL)\s)"
)
_ANY_FENCE = re.compile(rf"{_FENCE}(.*?)(?:```|\Z)")
_ANY_START = re.compile(
    rf"(?is)(?:^|(?<=[\n:;`>\"])[ \t]*|\b(?-i:(?=[A-Z]{{4}})))(?=(?P<write>{_WRITES})|{_STARTS})|\A(?=(?-i:FROM)\s)"
)
_IN_JSON = re.compile(r'(?i):\s*("(?>(?:\\n|[ `(]|sql|--[^"\\]*)*)(?:select|with)(?>(?:[^"\\]|\\.)*)")')
_TOKEN = re.compile(
    r"""(?s)(?P<quoted>'(?>(?:[^']|'')*)'|"[^"\n]*"|`[^`\n]+`)|(?P<gap>(?:\s|--[^\n]*|/\*.{0,2000}?\*/)+)|\w+|."""
)
_OPENS_A_STRING = re.compile(r"""[=(,]\s*[rf]?("{3}|'{3}|"|')\s*\Z""")  # in a program that the model wrote
_GOES_ON = re.compile(
    r"(?:FROM|WHERE|AND|OR|ON|JOIN|LEFT|RIGHT|INNER|FULL|CROSS|HAVING|LIMIT|UNION|EXCEPT|INTERSECT)\b|[,)]"
    r"|(?i:(?:group|order)\s+by\b)|(?:from|where|having|limit|union|join)\b"
)
_UNFINISHED = re.compile(r"(?i)(?:,|\b(?:union|all|except|intersect|as|select|from|where|and|or))$")


def find_sql(reply: str | None) -> str | None:
    """The last query in JSON, else in a fence, else in the text. It comes on one line, less comments."""
    reply = without_reasoning((reply or "")[:_LONGEST_REPLY])
    for string in reversed(_IN_JSON.findall(reply)):
        try:
            if found := _in_text(json.loads(string, strict=False)):
                return found
        except ValueError:
            continue
    return _in_text(reply)


def final_statement(reply: str) -> str | None:
    """What a reply offers to be run: its last statement or script, whole. If any statement writes, that one."""
    reply = without_reasoning(reply[:_LONGEST_REPLY]).strip()
    fenced = [script for it in _ANY_FENCE.findall(reply) if _ANY_START.match(script := _on_one_line(it))]
    found = fenced or _unfenced(reply)
    if writes := [it for it in found if _writes(it)]:
        return writes[0]
    if not fenced and _IN_JSON.search(reply):
        return find_sql(reply)
    return found[-1] if found else None


def _writes(statement: str) -> bool:
    return bool((start := _ANY_START.match(statement)) and start["write"])


def _unfenced(text: str) -> list[str]:
    """After the first, a query counts only if it stands by itself like that one: an explanation may quote a part."""
    found: list[str] = []
    position = 0
    for _ in range(_MOST_STATEMENTS):
        if (start := _ANY_START.search(text, position)) is None:
            break
        if quote := _OPENS_A_STRING.search(text, max(position, start.end() - 200), start.end()):
            sql, position = _string(text, start.end(), quote[1])
            found.append(sql)
            continue
        sql, end = _statement(text, start.end())
        before = text[position : start.end()].rstrip(" \t")
        stands_alone = not found or (before.endswith(("\n", ";")) and sql[:4].isupper() == found[0][:4].isupper())
        if start["write"] or (stands_alone and re.search(r"(?i:\sfrom\s)|^(?:SELECT|FROM|WITH)\s", sql)):
            is_one_script = found and before.strip() == ";"
            found.append(f"{found.pop()}; {sql}" if is_one_script else sql)
        position = max(end, start.end() + 1)
    return found


def _string(text: str, start: int, quote: str) -> tuple[str, int]:
    """The query up to the string's closing quote, and where that ends."""
    rest = re.compile(rf"(?s)(?:\\.|(?!{quote}).)*").match(text, start)
    inside = rest[0] if rest else ""
    sql = re.sub(r"(?s)\\(.)", lambda it: {"n": "\n", "t": " "}.get(it[1], it[1]), inside)
    return _on_one_line(sql), start + len(inside) + len(quote)


def _on_one_line(sql: str) -> str:
    """Less its comments. Where # or // may begin one, depending on the dialect, the lines stay apart."""
    pieces = list(_TOKEN.finditer(sql))
    may_comment = any(sql.startswith(("#", "//"), it.start()) for it in pieces)
    kept = (it[0] if not it["gap"] else "\n" if may_comment and "\n" in it[0] else " " for it in pieces)
    return "".join(kept).strip("; \n")


def as_query(sql: str) -> str | None:
    """A query that is handed over as such, in the form that `find_sql` gives. None if it is no query."""
    return find_sql(f"```sql\n{sql}\n```")


def _in_text(text: str) -> str | None:
    if fenced := _FENCED.findall(text):
        return _on_one_line(fenced[-1])
    queries = [it for it in _unfenced(text) if not _writes(it) and re.search(r"(?i)\sfrom\s", it)]
    return queries[-1] if queries else None


def _statement(text: str, start: int) -> tuple[str, int]:
    """Up to a semicolon, the closing mark of inline code, or a blank line that the statement does not go on after."""
    depth, last, end = 0, "", start
    lacks_its_select = text[start : start + 4].lower() == "with"
    inline = text[start - 1 : start] == "`"
    for token in _TOKEN.finditer(text, start):
        piece = token[0]
        if piece in (";", "`") or (inline and piece[0] == "`") or text.startswith("</", token.start()):
            break
        if token["gap"]:
            complete = depth <= 0 and not lacks_its_select and not _UNFINISHED.search(last)
            if complete and re.search(r"\n\s*\n|\n\Z", piece) and not _GOES_ON.match(text, token.end()):
                break
            continue
        depth += (piece == "(") - (piece == ")")
        lacks_its_select &= bool(depth) or piece.lower() != "select"
        last, end = piece, token.end()
    return _on_one_line(text[start:end]), end


def reflects(sql: str | None, *fragments: str) -> bool:
    """Whether a query has every name and value of one of the fragments."""
    return any(_terms_of(sql or "") >= _terms_of(fragment) for fragment in fragments)


@lru_cache(maxsize=1024)  # query after query is held against the same fragments
def _terms_of(sql: str) -> frozenset[str]:
    return frozenset(terms(sql))
