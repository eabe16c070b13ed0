"""Has a model read a file of any other shape. Code then checks each entry's quote and fragment."""

import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.resources import files
from typing import Literal, NamedTuple

from pydantic import BaseModel

from memori_sql.errors import InvalidInputError
from memori_sql.llm import calls
from memori_sql.llm.failures import ModelAwayError, ModelError
from memori_sql.llm.routes import Route
from memori_sql.sql import fragments, links
from memori_sql.sql.catalog import Catalog, references
from memori_sql.sql.outline import dotted
from memori_sql.sql.statements import as_query
from memori_sql.sql.table import short
from memori_sql.text.secrets import redact
from memori_sql.text.strings import clip, normal, one_line
from memori_sql.transfer.copier import Progress
from memori_sql.transfer.entries import Entry, Notice, Reading

PROMPT = files(__package__).joinpath("reading_prompt.txt").read_text("utf-8")
MOST_PIECES = 2_000
_PIECE, _OPENING, _TABLES = 6_000, 1_000, 4_000  # characters
_ATTEMPTS, _TIMEOUT = 3, 300.0


class Found(BaseModel):
    quote: str
    kind: Literal["metric", "term", "rule", "join", "note", "example"]
    name: str | None = None
    text: str | None = None
    sql: str | None = None
    tables: list[str] | None = None
    synonyms: list[str] | None = None
    cardinality: Literal["many to one", "one to one"] | None = None


class Answer(BaseModel):
    entries: list[Found]


class Piece(NamedTuple):
    file: str
    line: int  # on which it starts
    text: str
    opening: str  # of its file, which may hold the header or the table that the piece is about


@dataclass(frozen=True)
class Reader:
    route: Route
    announce: Callable[[int], object]  # is told the number of calls, before the first
    progress: Progress

    def read(self, texts: Mapping[str, str], catalog: Catalog) -> Reading:
        """`texts` are by their files' names."""
        pieces = [it for name, text in texts.items() for it in _pieces(name, redact(text))]
        if len(pieces) > MOST_PIECES:
            raise InvalidInputError(f"it would take {len(pieces):,} model calls, and the limit is {MOST_PIECES:,}")
        self.announce(len(pieces))
        names = set(re.findall(r"\w+", "\n".join((*texts, *texts.values())).lower()))
        read: list[Entry | Notice] = []
        for piece in pieces:
            times = Counter[str]()
            for found in self._ask(piece, catalog).entries:
                times[found.quote] += 1
                read += _checked(found, times[found.quote], piece, catalog, names)
            self.progress(1, len(pieces))
        if not any(isinstance(it, Entry) for it in read):
            read = [Notice("problem", it.text) for it in read] or [Notice("problem", "the model found nothing in it")]
        yield from read

    def _ask(self, piece: Piece, catalog: Catalog) -> Answer:
        shown = {
            "Tables": _tables(piece, catalog),
            "Start of the file": piece.opening,
            "File": piece.file,
            "Piece": piece.text,
        }
        said = "\n".join(f"{label}: {json.dumps(it, ensure_ascii=False)}" for label, it in shown.items() if it)
        messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": said}]
        for attempt in range(_ATTEMPTS):
            try:
                return calls.ask(self.route, messages, Answer, timeout=_TIMEOUT, constrained=attempt != 1)
            except ModelError as error:
                failure = error
                time.sleep(min(error.retry_after or 2**attempt, 60) if isinstance(error, ModelAwayError) else 0)
        raise InvalidInputError(f"{_where(piece, 0)}: the model could not read it: {failure}")


def _pieces(file: str, text: str) -> Iterator[Piece]:
    """Each ends at a blank line if one is near, or else at a line's end."""
    start, line = 0, 1
    while start < len(text):
        end = start + _PIECE
        breaks = (text.rfind(it, start + _PIECE // 2, end) + len(it) for it in ("\n\n", "\n", ", ") if end < len(text))
        end = next((it for it in breaks if it > start + _PIECE // 2), end)
        if text[start:end].strip():
            yield Piece(file, line, text[start:end], text[: min(start, _OPENING)])
        start, line = end, line + text.count("\n", start, end)


def _tables(piece: Piece, catalog: Catalog) -> str:
    likely = catalog.likelihoods(piece.opening + piece.text)
    names = sorted((it for it in catalog.tables if catalog.tables[it].columns), key=lambda it: -likely.get(it, 0))
    return clip("\n".join(catalog.tables[it].declaration(is_synced=catalog.is_synced) for it in names[:50]), _TABLES)


def _where(piece: Piece, position: int) -> str:
    line = piece.line + piece.text.count("\n", 0, position)
    return f"{piece.file}{', ' * bool(piece.file)}line {line}"


def _checked(found: Found, number: int, piece: Piece, catalog: Catalog, names: set[str]) -> Reading:
    """`number` counts the entries that have its quote."""
    where = _where(piece, max(0, piece.text.find(found.quote.strip()[:30])))
    name, text, quote = one_line(found.name or ""), one_line(found.text or ""), _bare(found.quote)
    if not quote or not any(quote in _bare(it) for it in (piece.text, json.dumps(piece.text, ensure_ascii=False))):
        yield Notice("remark", f"{where}: “{clip(name or text, 60)}” is left out, because its quote is not in the file")
        return
    sql = found.sql and _fragment(found, catalog, names)
    if found.sql and not sql:
        yield Notice(
            "remark", f"{where}: “{clip(name or text, 60)}” has no SQL, because the model's could not be confirmed"
        )
    tables = tuple(dotted(it) for it in found.tables or () if catalog.meant(dotted(it)) or not catalog.tables)
    entry = Entry(
        where=where, definition=text, sql=sql or None, tables=tables, options={"metadata": {"quote": found.quote}}
    )
    if found.kind == "join" and sql and len(tables) == 2:
        stated = links.worded(short(tables[0]), short(tables[1]), found.cardinality or "")
        yield replace(entry, kind="fact", definition=stated, subject=f"join {sorted(tables)} {sorted(sql.split())}")
    elif found.kind == "example":
        yield from [replace(entry, kind="example")] if sql and text else ()
    elif found.kind in ("metric", "term") and name and (text or sql):
        yield replace(entry, kind=found.kind, name=name, synonyms=found.synonyms or (), group="".join(tables[:1]))
    elif text:  # its quote identifies it, so that another reading of the same words replaces it
        kind, label = ("rule", "") if found.kind == "rule" else ("fact", name)
        yield replace(entry, kind=kind, name=label, subject=f"quote {label} {quote} {number}")


def _bare(text: str) -> str:
    return "".join(normal(text).split())


def _fragment(found: Found, catalog: Catalog, names: set[str]) -> str | None:
    """Where no schema tells, a column exists if the file names it."""
    sql = found.sql or ""
    if found.kind == "example":
        return as_query(sql)
    named = [it for it in references(sql) if names.issuperset(re.findall(r"\w+", f"{short(it[0])} {it[1]}"))]
    return fragments.checked(sql, catalog, [f'SELECT "{column}" FROM "{table or "any"}"' for table, column in named])
