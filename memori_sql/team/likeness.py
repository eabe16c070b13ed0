"""Tells which memories say the same: by the logic of their fragments, or without one by their words."""

import hashlib
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from memori_sql.identity import Scope
from memori_sql.sql import meaning
from memori_sql.sql.catalog import Catalog, references
from memori_sql.sql.table import short
from memori_sql.store import Connection, catalogs
from memori_sql.text import words
from memori_sql.text.strings import normal
from memori_sql.types import DEFINITION_KINDS, STANDING_KINDS, Stored


class Sense(NamedTuple):
    role: str  # a rule and a term may have one fragment, and are not the same
    logic: str


@lru_cache(maxsize=20_000)
def sense_of(kind: str, text: str, sql: str | None) -> Sense:
    role = "rule" if kind in STANDING_KINDS else "definition" if kind in DEFINITION_KINDS else "fact"
    return Sense(role, meaning.of_fragment(sql, is_a_rule=role == "rule") if sql else normal(text))


def suggestion_id(*parts: object) -> str:
    """It depends on what is suggested and not on who holds it, so a dismissal lasts."""
    return hashlib.blake2b(ascii(parts).encode(), digest_size=6).hexdigest()


def _by_slot(rows: Iterable[Stored]) -> dict[tuple[str, ...], list[Stored]]:
    found: dict[tuple[str, ...], list[Stored]] = {}
    for row in rows:
        found.setdefault(("", row.slot), []).append(row)
    return found


class Likeness:
    def __init__(self, connection: Connection, namespace: str) -> None:
        self._catalog_of = cache(lambda user_id: catalogs.in_force(connection, Scope(namespace, user_id)))
        self.catalog: Catalog = self._catalog_of("")

    def groups(self, rows: Iterable[Stored]) -> list[list[Stored]]:
        """Those that say the same, oldest first. One whose table is not known goes with the rest, if they agree."""
        by_sense: dict[Sense, list[Stored]] = {}
        for row in rows:
            by_sense.setdefault(sense_of(row.kind, row.text, row.sql), []).append(row)
        found: list[list[Stored]] = []
        for alike in by_sense.values():
            by_tables: dict[tuple[str, ...], list[Stored]] = {}
            for row in alike:
                own = self.tables(row) if alike[1:] else ()
                by_tables.setdefault(next((it for it in by_tables if self._are_same(it, own)), own), []).append(row)
            if not references(alike[0].sql or "words"):  # COUNT(*) says nothing without its table
                by_tables |= _by_slot(by_tables.pop((), ()))
            elif () in by_tables and len(by_tables) == 2:
                by_tables = {(): alike}
            found += map(sorted, by_tables.values())
        return found

    def are_alike(self, one: Stored, other: Stored) -> bool:
        return len(self.groups([one, other])) == 1

    def are_surely_alike(self, row: Stored, other: Stored) -> bool:
        """For two that are alike. `status = 'active'` may be about any table, so then the words must agree too."""
        return not row.sql or row.slot == other.slot or bool(self.tables(row) and self.tables(other))

    def is_a_sure_copy(self, row: Stored, of: Stored) -> bool:
        """Of two that are alike: whether nothing is lost without the first, whose text may say more than its SQL."""
        said = set(words.terms(f"{of.text} {of.sql or ''} {row.key or ''}"))
        says_no_more = said.issuperset(words.terms(row.text)) and set(words.symbols(row.text)) <= set(of.text)
        lasts = not of.expires_at or bool(row.expires_at and row.expires_at <= of.expires_at)
        return says_no_more and lasts and self.are_surely_alike(row, of)

    def tables(self, row: Stored) -> tuple[str, ...]:
        """Those of its fragment."""
        if not row.sql:
            return ()
        is_qualified = any(len(table) > 2 for table, _ in references(row.sql))
        catalog = self.catalog if is_qualified else self._catalog_of(row.user_id)
        return tuple(sorted(catalog.tie(row.text, row.sql, row.named_tables).tables or row.named_tables, key=short))

    def _are_same(self, ones: tuple[str, ...], others: tuple[str, ...]) -> bool:
        return len(ones) == len(others) and all(map(self.catalog.may_be_same, ones, others))
