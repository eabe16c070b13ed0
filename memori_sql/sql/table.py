"""One table or view of the user's database, and how tables are named.

A table's name has its qualifiers, joined by dots and without quotes: `orders`, `sales.orders`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Table:
    name: str
    columns: Mapping[str, str]  # each with its type
    references: Mapping[str, str] = field(default_factory=dict)  # for a column, the "table.column" of its foreign key
    comments: Mapping[str, str] = field(default_factory=dict)  # on columns
    gone: Sequence[str] = field(default_factory=list)  # columns that it once had; a table that is gone has only those
    checks: Sequence[str] = field(default_factory=list)  # its CHECK conditions, which often list a column's values
    quoted: Mapping[str, str] = field(default_factory=dict)  # the columns that a query must quote, with their quotes
    values: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of the text columns that have few
    definition: str | None = None  # a view's query; "" if the database does not show it
    keys: Sequence[Sequence[str]] = field(default_factory=list)  # each set of columns that is unique, the primary first

    def declaration(self, *, is_synced: bool) -> str:
        """On one line, for a model to read. Dumps quote every name, so only a sync shows that a plain one needs it."""

        def column(name: str, kind: str) -> str:
            values = ", ".join("'" + it.replace("'", "''") + "'" for it in self.values.get(name, ()))
            target, note = self.references.get(name), self.comments.get(name)
            parts = (
                target and f"REFERENCES {target.rstrip('.')}",
                note and f"/* {note} */",
                values and f"/* holds {values} */",
            )
            written = name if name.isidentifier() and not is_synced else self.quoted.get(name, name)
            return " ".join(filter(None, (written, kind, *parts)))

        parts = [*map(column, self.columns, self.columns.values()), *(f"CHECK ({it})" for it in self.checks)]
        return f"{self.name}({', '.join(parts)})"

    def with_columns_of(self, before: "Table") -> "Table":
        """This one, and whatever else an earlier declaration had."""
        if before.column_names <= self.column_names:
            return self
        maps = ("columns", "references", "comments", "quoted", "values")
        merged = {name: {**getattr(before, name), **getattr(self, name)} for name in maps}
        checks = list(dict.fromkeys((*before.checks, *self.checks)))
        return replace(self, **merged, checks=checks, keys=self.keys or before.keys)  # type: ignore[arg-type]

    def is_unique(self, columns: Iterable[str]) -> bool:
        """Whether no two rows have the same values in these."""
        given = set(map(str.lower, columns))
        return any(given.issuperset(map(str.lower, key)) for key in self.keys)

    @property
    def column_names(self) -> set[str]:
        return {it.lower() for it in self.columns}


def short(name: str) -> str:
    """Without its qualifiers, and in lower case."""
    return name.rpartition(".")[2].lower()


def ends_with(name: str, ending: str) -> bool:
    """Whether `ending` is the name, with or without some of its qualifiers."""
    return f".{name}".lower().endswith(f".{ending}".lower())
