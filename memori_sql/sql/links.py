"""Which tables point to which, by the schema's foreign keys and by imported joins."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memori_sql.sql.catalog import Catalog
from memori_sql.sql.outline import NAME, unquoted
from memori_sql.sql.table import short
from memori_sql.types import Stored

_MOST_STEPS = 4
_STATED = re.compile(r"Join \S.* to \S.*, (many|one) to (many|one)")  # as `worded` has it
_EQUALITY = re.compile(rf"({NAME})\.({NAME}) = ({NAME})\.({NAME})")


class Link(NamedTuple):
    """Each row of `many` has at most one row of `one`."""

    many: str
    one: str
    columns: tuple[tuple[str, str], ...]  # those that are equal: of `many`, and of `one`
    is_one_to_one: bool = False
    row: Stored | None = None  # that states it, unless a foreign key does

    @property
    def condition(self) -> str:
        return " AND ".join(f"{short(self.many)}.{own} = {short(self.one)}.{its}" for own, its in self.columns)


def worded(left: str, right: str, cardinality: str = "many to one") -> str:
    """The text of the memory that states a join."""
    return f"Join {left} to {right}" + f", {cardinality}" * bool(cardinality)


def stated_by(row: Stored) -> Iterator[Link]:
    """An imported join gives one link, or if it is one to one, a link each way."""
    sides = _STATED.fullmatch(row.text) if row.sql and len(row.named_tables) == 2 else None
    for at in (at for at in (0, 1) if sides and sides[2 - at] == "one"):
        many, one = row.named_tables[at], row.named_tables[1 - at]
        pairs = ({unquoted(it[0]): it[1], unquoted(it[2]): it[3]} for it in _EQUALITY.findall(row.sql or ""))
        columns = [(it[short(many)], it[short(one)]) for it in pairs if it.keys() == {short(many), short(one)}]
        yield Link(many, one, tuple(columns), "many" not in row.text[-11:], row)


class Links:
    def __init__(self, catalog: Catalog, imported: Callable[[str], Iterable[Link]]) -> None:
        """`imported` gives the links from a table, by its `short` name."""
        self._catalog, self._imported = catalog, imported

    def of(self, table: str) -> list[Link]:
        """Those from this table. An imported join stands for a foreign key to the same table."""
        found = [it for it in self._imported(short(table)) if self._catalog.may_be_same(it.many, table)]
        for own in (self._catalog.tables[it] for it in self._catalog.meant(table)):
            for column, target in own.references.items():
                other, _, theirs = target.rpartition(".")
                keys = [key for it in self._catalog.meant(other) for key in self._catalog.tables[it].keys]
                theirs = theirs or (keys[0][0] if keys else "")
                if theirs and all(short(it.one) != short(other) for it in found if it.row):
                    found.append(Link(own.name, other, ((column, theirs),), own.is_unique([column])))
        return found

    def paths(self, start: str) -> dict[str, Sequence[Link] | None]:
        """To each table that it leads to, by `short` name: the shortest way, or None if there are two."""
        found: dict[str, Sequence[Link] | None] = {short(start): ()}
        nearest = [start]
        for _ in range(_MOST_STEPS):
            reached: dict[str, Sequence[Link] | None] = {}
            steps = [it for table in nearest for it in self.of(table) if short(it.one) not in found]
            for it in steps:
                way = found[short(it.many)]
                reached[short(it.one)] = None if way is None or short(it.one) in reached else (*way, it)
            found |= reached
            nearest = list({short(it.one): it.one for it in steps}.values())
        return found
