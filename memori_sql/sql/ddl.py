"""Reads the tables and views that a prompt declares.

Each column and constraint is read by itself, so that what one dialect adds to one of them does not cost the table.
sqlglot cannot cut them apart: it takes a statement whole or not at all, and here they stand in prose.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple

from sqlglot import exp

from memori_sql.errors import log
from memori_sql.sql.outline import DECLARATION, NAME, PATH, dotted, without_quotes
from memori_sql.sql.parser import LONGEST_SQL, parse
from memori_sql.sql.table import Table
from memori_sql.text.strings import storable

MOST_TABLES = 5_000
_STRING = r"'(?:[^'\n]|'')*'"
_PIECE = re.compile(rf"(?s)(?P<note>--[^\n]*|/\*.{{0,5000}}?\*/)|{_STRING}|\"[^\"\n]*\"|`[^`\n]*`|\w+<|\.\.\.|\w+|.")
_CONSTRAINT = re.compile(
    r"(?i)(?:constraint|like)\s|(?:primary|foreign)\s+key|period\s+for|(?:unique|fulltext|spatial)\s+(?:key|index)\b"
    r"|(?:check|exclude|unique)\s*(?:using\s+\w+\s*|(?:non)?clustered\s*)?\(|index\s.*\sgranularity\s"
)
_INDEX = re.compile(rf"(?i)(?:key|index|unique|fulltext|spatial)\b[^(]*\(\s*({NAME})")
_COLUMN = re.compile(rf"(?s)((?:\w[\w$#]*|{NAME}))\s*([\w.\"`\[\]]*(?:\s*\([\w\s,]*\))?)")
_TARGET = rf"references\s+(?P<table>{PATH})\s*(?:\((?P<theirs>[^()]*)\))?"
_OWN_KEY = re.compile(rf"(?i)\b{_TARGET}")
_FOREIGN_KEY = re.compile(rf"(?i)\bforeign\s+key\s*(?:{NAME}\s*)?\((?P<own>[^()]*)\)\s*{_TARGET}")
_IS_UNIQUE = re.compile(r"(?i)\s(?:primary\s+key|unique)\b")
_UNIQUE_KEY = re.compile(r"(?i)\b(?:primary\s+key|unique)\b[^()]*\(([^()]*\w[^()]*)\)")
_ALTERATION = re.compile(
    rf"(?is)\balter\s+table\s+(?:(?:only|if\s+exists)\s+)*(?P<name>{PATH})(?P<rest>.*?)(?=;|\b(?:create|alter)\s|\Z)"
)
_COMMENT_ON = re.compile(rf"(?i)\bcomment\s+on\s+column\s+({PATH})\s+is\s+({_STRING})")
_VIEW = re.compile(r"(?is)(?P<head>[^;]{0,2000}?)\bas\s+(?P<query>[\s(]*(?:select|with)\s.*?)(?=;|\n\s*\n|```|\Z)")


class _Item(NamedTuple):
    """A column or a constraint."""

    code: str
    notes: list[str]


@lru_cache(maxsize=16)
def tables_in(prompt: str) -> Sequence[Table]:
    """The first declaration of a name counts."""
    prompt, found = storable(prompt), dict[str, Table]()
    openings = list(islice(DECLARATION.finditer(prompt), MOST_TABLES + 1))
    for opening, following in zip(openings[:MOST_TABLES], [*openings[1:], None], strict=False):
        end = min(following.start() if following else len(prompt), opening.end() + LONGEST_SQL)
        is_a_view, start = opening["kind"].lower() == "view", opening.end("name")
        if is_a_view or opening["bracket"]:
            body = prompt[start if is_a_view else opening.end() : end]
            if table := (_view if is_a_view else _table)(without_quotes(opening["name"]), body):
                found.setdefault(table.name.lower(), table)
        elif re.match(r"(?i)\s+(?:as|like|clone|partition)\s", prompt[start : start + 20]):
            _unread(opening["name"], "it lists no columns")
    for alteration in _ALTERATION.finditer(prompt):
        if table := found.get(name := dotted(alteration["name"])):
            rest = alteration["rest"]
            found[name] = replace(
                table, references={**table.references, **_keys(rest)}, keys=[*table.keys, *_unique(rest)]
            )
    for path, note in _COMMENT_ON.findall(prompt):
        name, _, column = dotted(path).rpartition(".")
        if table := found.get(name):
            notes = {it: note[1:-1].replace("''", "'") for it in table.columns if it.lower() == column}
            found[name] = replace(table, comments={**table.comments, **notes})
    return list(found.values())


@lru_cache(maxsize=1_000)
def _unread(name: str, cause: str) -> None:
    log.warning("the declaration of %r in a prompt cannot be read: %s", name[:100], cause)


def _view(name: str, text: str) -> Table | None:
    found = _VIEW.match(text)
    parsed = parse(found["query"]) if found else None
    if not (found and parsed and isinstance(parsed.tree, exp.Query)):
        if found:
            _unread(name, "its query does not parse")
        return None
    listed = re.match(r"\s*\(([^()]*)\)", found["head"])
    columns = map(without_quotes, listed[1].split(",")) if listed else parsed.tree.named_selects
    return Table(name, dict.fromkeys((it for it in columns if it != "*"), ""), definition=found["query"].strip())


def _table(name: str, body: str) -> Table | None:
    items = _items(body)
    if not items or any(re.search(r"\.\.\.|…", re.sub(_STRING, "", it.code)) for it in items):
        _unread(name, "its list of columns is not complete")
        return None
    declared = {without_quotes(found[1]).lower() for it in items if (found := _COLUMN.match(it.code))}
    table = Table(name, {})
    for code, notes in items:
        index = _INDEX.match(code)
        if _CONSTRAINT.match(code) or (index and without_quotes(index[1]).lower() in declared):
            table = replace(table, references={**table.references, **_keys(code)}, keys=[*table.keys, *_unique(code)])
            tree = _parsed(code) if re.search(r"(?i)\bcheck\s*\(", code) else None
        elif column := _COLUMN.match(code):
            table = _with_column(table, column, tree := _parsed(code), notes)
        else:
            continue
        checks = tree.find_all(exp.Check, exp.CheckColumnConstraint) if tree else ()
        table = replace(table, checks=[*table.checks, *(it.this.sql(comments=False) for it in checks)])
    return table if table.columns else None


def _items(body: str) -> list[_Item] | None:
    """What stands between the commas, up to the closing bracket. A comment belongs to what ends on its line."""
    items, code, notes = list[_Item](), "", list[str]()
    depth, angles, is_same_line = 0, 0, False
    for piece in _PIECE.finditer(body):
        text = piece[0]
        depth += (text == "(") - (text == ")")
        angles += (text.upper() in ("STRUCT<", "ARRAY<", "MAP<")) - bool(angles and text == ">")
        if piece["note"]:
            note = text.removeprefix("--") if text[0] == "-" else text[2:-2]
            (items[-1].notes if is_same_line and not code.strip() else notes).append(note)
        elif depth < 0 or (text == "," and not depth and not angles):
            items.append(_Item(code.strip(), notes))
            if depth < 0:
                return [it for it in items if it.code]
            code, notes, is_same_line = "", [], True
        else:
            code, is_same_line = code + text, is_same_line and text != "\n"
    return None


@lru_cache(maxsize=10_000)
def _parsed(item: str) -> exp.Expr | None:
    parsed = parse(f"CREATE TABLE t ({item})")
    return next(iter(parsed.tree.this.expressions), None) if parsed else None


def _with_column(table: Table, written: re.Match[str], tree: exp.Expr | None, notes: Sequence[str]) -> Table:
    name = without_quotes(written[1])
    kind = tree.args.get("kind") if isinstance(tree, exp.ColumnDef) else None
    stated = [it.name for it in tree.find_all(exp.CommentColumnConstraint)] if tree else []
    note, key = " ".join(" ".join([*notes, *stated]).split()), _OWN_KEY.search(re.sub(_STRING, "", written.string))
    # Only in double quotes does a name's case count.
    needs_quotes = not name.isidentifier() or (written[1].startswith('"') and name != name.lower())
    return replace(
        table,
        columns={
            **table.columns,
            name: kind.sql(comments=False) if kind else "" if tree else without_quotes(written[2]),
        },
        references={**table.references, **(dict(_pairs(name, key)) if key else {})},
        comments={**table.comments, **({name: note} if note else {})},
        keys=[*table.keys, *([[name]] if _IS_UNIQUE.search(re.sub(_STRING, "", written.string)) else ())],
        quoted={**table.quoted, **({name: written[1]} if needs_quotes else {})},
    )


def _unique(code: str) -> list[list[str]]:
    return [[without_quotes(it.split()[0]) for it in key.split(",") if it.strip()] for key in _UNIQUE_KEY.findall(code)]


def _keys(code: str) -> Mapping[str, str]:
    return {column: to for key in _FOREIGN_KEY.finditer(code) for column, to in _pairs(key["own"], key)}


def _pairs(own: str, key: re.Match[str]) -> Iterator[tuple[str, str]]:
    """A key that names no column is to the other table's primary key, whatever that is called: "table."."""
    for column, theirs in zip_longest(own.split(","), (key["theirs"] or "").split(","), fillvalue=""):
        yield without_quotes(column), f"{without_quotes(key['table'])}.{without_quotes(theirs)}"
