"""The common form that every reader gives, and the settling of entries that would take one another's place."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from memori_sql.arguments import LONGEST_KEY
from memori_sql.identity import FIELDS
from memori_sql.text.strings import one_line
from memori_sql.types import DEFINITION_KINDS, SYNONYM_OF, slot_for

_MOST_MEANINGS = 5  # of a synonym. One with more says nothing
_PLACEHOLDER = re.compile(r"(?i)n/a|tb[cd]|to ?do|null|nan|[-?.]*")

ABOUT = "#about "  # how the slot of a note or a join starts

DIGEST = (
    "imported_digest"  # in the metadata: of what the import wrote, which tells whether a person has edited it since
)


class Notice(NamedTuple):
    """A problem stops the import. A remark says what was left out and why. What is ignored is only named."""

    kind: Literal["problem", "remark", "ignored"]
    text: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One thing that a file says."""

    where: str
    kind: str | None = "term"
    name: str = ""
    definition: str = ""
    is_worded: bool = False  # whether the definition is the memory's whole text, with no name to go in front
    sql: str | None = None
    tables: tuple[str, ...] = ()
    synonyms: Sequence[str] = ()
    group: str = ""  # its table or folder, which goes in front of a name that another entry has too
    subject: str = ""  # what a note or a join is about. It identifies the memory, as a name does a term
    is_row: bool = False  # of a table that people keep by hand, where a clash is a mistake to be mended
    options: Mapping[str, Any] = field(default_factory=dict)  # further arguments of `add`, and whose it is

    @property
    def text(self) -> str:
        name = "" if self.is_worded else one_line(self.name)
        return ": ".join(filter(None, (name, self.definition)))

    @property
    def slot(self) -> str:
        """A note has no key, or every question with the words of a column's name would be given it."""
        if not self.subject:
            return slot_for(self.name, self.definition)
        return self.subject if self.subject.startswith(ABOUT) else ABOUT + digest(self.subject.lower())

    @property
    def place(self) -> tuple[object, ...]:
        """The same for two entries that cannot both be stored."""
        return self.slot, self.kind == "example", *map(self.options.get, FIELDS)


Reading = Iterator[Entry | Notice]


def digest(*values: object) -> str:
    return hashlib.blake2b(repr(values).encode(), digest_size=8).hexdigest()


def sentences(*parts: str) -> str:
    """Those that say something, each once, with a full stop between them."""
    said = dict.fromkeys(it.replace("\xa0", " ").strip() for it in parts)
    *first, last = [it for it in said if not _PLACEHOLDER.fullmatch(it)] or [""]
    return " ".join([*(it if it[-1] in ".!?。:" else f"{it}." for it in first), last])


def listing(label: str, items: Iterable[str]) -> str:
    return f"{label} {text}" if sentences(text := ", ".join(dict.fromkeys(items))) else ""


def spelled_out(name: str) -> str:
    """Nobody types FullAddress or avg_price in a question."""
    return re.sub(r"(?i)\bavg\b", "average", re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name))


def same_as(terms: Iterable[str]) -> str:
    return f"the same as {' or '.join(terms)}"


def settled(entries: Sequence[Entry]) -> Reading:
    """Notes on one subject become one, terms of one name are told apart, and each synonym becomes a term."""
    qualified: dict[str, set[str]] = {}
    for it in entries:
        if it.subject and it.name and it.tables:
            qualified.setdefault(it.tables[0].rpartition(".")[2], set()).add(it.tables[0])
    renamed = []
    for first, *others in _by_place(entries):
        if first.subject:
            is_unclear = first.name and first.tables and len(qualified[first.tables[0].rpartition(".")[2]]) > 1
            said = list(dict.fromkeys(it.definition for it in (first, *others)))
            merged = first.definition if first.sql else sentences(said[0], *(it for it in said if it not in said[0]))
            renamed.append(replace(first, name=first.subject if is_unclear else first.name, definition=merged))
        elif any((it.definition, it.sql) != (first.definition, first.sql) for it in others):
            renamed += [
                replace(it, name=f"{it.group} {it.name}".strip(), synonyms=[it.name, *it.synonyms])
                for it in (first, *others)
            ]
        else:
            renamed.append(replace(first, synonyms=[name for it in (first, *others) for name in it.synonyms]))
    kept = []
    for first, *others in _by_place(renamed):
        kept += [first, *(it for it in others if it.is_row)]
        for it in others:
            if not it.is_row and (it.text, it.sql) != (first.text, first.sql):
                yield Notice("remark", f"{it.where}: left out, because {first.where} has the same name or question")
    yield from kept
    yield from _synonyms(kept)


def _by_place(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    found: dict[object, list[Entry]] = {}
    for it in entries:
        found.setdefault(it.place, []).append(it)
    return found.values()


def _synonyms(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Recall follows the names in a definition, so a synonym only has to name its term. A real term wins."""
    taken = {it.place for it in entries}
    pointers = (
        Entry(
            where=it.where, name=name, definition=it.name, options={k: it.options[k] for k in FIELDS if k in it.options}
        )
        for it in entries
        if it.name and it.kind in DEFINITION_KINDS
        for name in it.synonyms
        if 0 < len(one_line(name)) <= LONGEST_KEY
    )
    for group in _by_place(it for it in pointers if it.place not in taken):
        terms = sorted({it.definition for it in group})
        options = {**group[0].options, "metadata": {SYNONYM_OF: terms}}
        if len(terms) <= _MOST_MEANINGS:
            yield replace(group[0], definition=same_as(terms), options=options)
