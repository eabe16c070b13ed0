"""The exact source: the memories whose keys a text names, and the definitions that those rest on."""

from collections.abc import Collection, Iterable, Iterator, Set
from typing import NamedTuple

from memori_sql.identity import Viewer
from memori_sql.store import Connection, memories
from memori_sql.text import inflection, words
from memori_sql.text.strings import clip
from memori_sql.types import Stored, in_datasource, in_force, listed, slot_for, without_symbols

_DEEPEST = 8
_FOLLOWED = 20  # definitions at each depth
_LONGEST_TEXT = 2_000


class Named(NamedTuple):
    row: Stored
    depth: int  # 0 for what the question names itself, or by a synonym


def _prose(row: Stored) -> str:
    """A fragment that is tied to tables names only their columns. Another may name a definition."""
    return clip(row.text if row.tables or not row.sql else f"{row.text}\n{row.sql}", _LONGEST_TEXT)


def _declared(row: Stored) -> set[str]:
    return row.stands_for | {slot_for(it, "") for it in listed(row.rests_on)}


class Mentions(NamedTuple):
    """How a memory may name others, in far less room than `words.names_in` takes."""

    declared: Collection[str]
    words: frozenset[str]  # that could be a key by themselves
    text: str

    @classmethod
    def of(cls, row: Stored) -> "Mentions":
        said = words.words(_prose(row))
        return cls(tuple(map(without_symbols, _declared(row))), words.single_names(said), f" {words.name_of(said)} ")


class Keys:
    """One owner's keys. Each method gives slots."""

    def __init__(self, slots: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        for slot in slots:
            self._by_name.setdefault(without_symbols(slot.partition(in_datasource("", ""))[0]), []).append(slot)
        self._phrases: dict[str, list[str]] = {}  # the names of several words, under their last two
        self._by_opening: dict[str, list[str]] = {}
        for name in self._by_name:
            self._by_opening.setdefault(name[: inflection.OPENING], []).append(name)
            if " " in name:
                self._phrases.setdefault(" ".join(name.split()[-2:]), []).append(name)

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def named(self, names: Iterable[str]) -> Iterator[str]:
        return (slot for name in names for slot in self._by_name.get(name, ()))

    def inflected(self, text: str) -> Iterator[str]:
        """Those that the text may hold in any form."""
        folded = words.name(text)
        likely = (name for opening in inflection.openings(folded) for name in self._by_opening.get(opening, ()))
        return self.named(name for name in likely if inflection.occurs(name, folded))

    def mentioned(self, mentions: Mentions) -> Iterator[str]:
        said = mentions.text.split() if self._phrases else []
        pairs = self._phrases.keys() & map(" ".join, zip(said, said[1:], strict=False))  # noqa: RUF007
        phrases = (name for pair in pairs for name in self._phrases[pair] if f" {name} " in mentions.text)
        return self.named((*mentions.declared, *(self._by_name.keys() & mentions.words), *phrases))


def named(connection: Connection, caller: Viewer, names: Set[str]) -> list[Named]:
    """From the database. Nearest first, then longest key first."""
    found: list[Named] = []
    tried: set[str] = set()
    for depth in range(_DEEPEST + 1):
        tried |= names
        rows = sorted(
            in_force(memories.in_slots(connection, caller, names)).values(), key=lambda row: (-len(row.slot), -row.id)
        )
        if not rows:
            break
        synonyms = {slot: it.depth for it in reversed(found) for slot in it.row.stands_for}
        found += [Named(row, synonyms.get(row.slot, depth)) for row in rows]
        names = {name for row in rows[:_FOLLOWED] for name in (*_declared(row), *words.names_in(_prose(row)))} - tried
    return found
