"""Turns the tables, columns, joins and metrics of a semantic model into entries, with the fragments that are safe."""

import re
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from memori_sql.arguments import LONGEST_MEMORY
from memori_sql.errors import InvalidInputError
from memori_sql.sql import links
from memori_sql.sql.outline import without_quotes
from memori_sql.transfer.documents import Node
from memori_sql.transfer.entries import Entry, Notice, Reading, listing, sentences, spelled_out
from memori_sql.transfer.fragments import ONE_COLUMN, Fragment, InexpressibleError, Join, Table, on_one_line
from memori_sql.types import TIME, UPSTREAM

Role = Literal["column", "filter", "metric"]
Build = Callable[[], Fragment]

_MOST_VALUES = 20
_FANS_OUT = "it aggregates the rows of several tables, which a join would repeat or drop"
_SAYS_TOO_LITTLE = re.compile(
    r"(?i)count|total|sum|avg|average|min|max|number|value|id|pk|key|name|type|date|time|status"
)


class About(NamedTuple):
    """What a model says of something in words."""

    node: Node
    name: str
    description: str
    synonyms: Sequence[str] = ()
    values: Sequence[str] = ()
    formula: str = ""  # as the source has it, if that tells the whole meaning where no fragment can
    grain: str = ""  # what one row of a metric's table stands for
    time: str = ""  # the SQL by which a metric dates its rows
    time_grain: str = ""
    importance: str | None = None

    @property
    def usage(self) -> str:
        time = self.time and f"dated by {self.time}" + f" ({self.time_grain})" * bool(self.time_grain)
        said = ", ".join(filter(None, (self.grain and f"one row per {self.grain}", time)))
        return said[:1].upper() + said[1:]


def note(about: About, table: Table, column: str = "", *, is_raw: bool = False) -> Reading:
    """On a table or one of its columns, if there is anything to say."""
    physical = () if table.query and not column else table.dotted
    own = without_quotes(table.source).rpartition(".")[2] if physical else table.name
    spellings = {_words(column or own): ""}
    for it in (about.name, *about.synonyms):
        spellings.setdefault(_words(it), it)
    names = list(filter(None, spellings.values()))
    values = listing("Values include", about.values[:_MOST_VALUES])
    query = f"It is no table, but the query {table.query}" if table.query and not column else ""
    if sentences(about.description) or values or query or set(names) - {about.name}:
        yield Entry(
            where=about.node.where or about.name,
            kind="fact",
            name=f"{own}.{column}" if column else f"Table {own}",
            definition=sentences(about.description, listing("Also called", names), values, query),
            tables=table.dotted,
            subject=".".join(filter(None, (*(physical or [own]), column))),
            options={"metadata": {UPSTREAM: True}} if is_raw else {},
        )


def advice(node: Node, subject: str, text: str) -> Reading:
    """What a model tells a language model. It is a fact to be found, since no rule should come in unseen."""
    if text:
        yield Entry(where=node.where, kind="fact", definition=text, subject=f"advice {subject}")


def _words(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


class Model:
    """Give it the joins first: they decide which fragments over several tables are safe."""

    def __init__(self) -> None:
        self._to_one: dict[Table, dict[Join, None]] = {}

    def join(self, node: Node, left: Table, right: Table, build: Build, cardinality: str = "many to one") -> Reading:
        try:
            narrowing = [f"({it.condition})" for it in (left, right) if it.condition]
            condition = " AND ".join([f"({build().sql})", *narrowing]) if narrowing else build().sql
            if left.bare.lower() == right.bare.lower():
                raise InexpressibleError(f"it joins {left.bare} to itself, which needs aliases")
        except InexpressibleError as error:
            yield Notice("remark", f"the join of {left.name} to {right.name}: left out, because {error}")
            return
        if cardinality.endswith("to one"):
            self._to_one.setdefault(left, {})[Join(right, condition)] = None
        if cardinality.startswith("one to"):
            self._to_one.setdefault(right, {})[Join(left, condition)] = None
        tables = (*left.dotted, *right.dotted)
        yield Entry(
            where=node.where or condition,
            kind="fact",
            definition=links.worded(left.bare, right.bare, cardinality),
            sql=condition,
            tables=tables,
            subject=" ".join(["join", *sorted(tables), *sorted(condition.lower().split())]),  # from either side
        )

    def member(self, about: About, role: Role, table: Table | None, build: Build) -> Reading:
        """A plain column gives a note. Anything computed gives a term or a metric."""
        name, sql, tables, extra = about.name, None, table.dotted if table else (), ""
        try:
            fragment = build()
            if role == "column" and table and not fragment.grains:
                if plain := ONE_COLUMN.fullmatch(fragment.sql):
                    yield from note(about, fragment.tables[0], plain[1].strip('"`'))
                    return
                if re.search(rf"(?i)\.{re.escape(name)}\b", fragment.sql):  # a cast or a cleaning is no business term
                    described = about.description and sentences(about.description, f"Computed as {fragment.sql}")
                    yield from note(about._replace(description=described), table, name)
                    return
            role = "metric" if fragment.grains else role
            root, joins = self._placed(fragment, role, table)
            sql = fragment.sql
            tables = tuple(dict.fromkeys(name for it in (root, *(it.table for it in joins)) for name in it.dotted))
            if joins or f"{root.bare}." not in sql:
                extra = f"From {root.bare}" + "".join(f" LEFT JOIN {it.table.bare} ON {it.condition}" for it in joins)
        except InexpressibleError as error:
            if role == "column" and table and not table.source:
                yield from note(about, table, name)
                return
            caution = "Aggregate each table by itself, before any join" * (str(error) == _FANS_OUT)
            extra = about.formula and sentences(f"Defined as {on_one_line(about.formula)}", caution)
            outcome = "kept without SQL" if about.description or extra else "left out"
            yield Notice("remark", f"{f'{table.name}.' if table else ''}{name}: {outcome}, because {error}")
        except InvalidInputError as error:
            raise InvalidInputError(f"{about.node.where or 'the metric'}: {name}: {error}") from None
        if sql or about.description or extra:
            is_vague = table and _SAYS_TOO_LITTLE.fullmatch(name)
            yield Entry(
                where=about.node.where or name,
                kind="metric" if role == "metric" else "term",
                name=f"{table.name} {name}" if table and is_vague else name,
                definition=sentences(
                    about.description, listing("Values include", about.values[:_MOST_VALUES]), about.usage, extra
                ),
                sql=sql,
                tables=tables,
                synonyms=[it for it in (*about.synonyms, spelled_out(name)) if not _SAYS_TOO_LITTLE.fullmatch(it)],
                group=table.name if table and not is_vague else "",
                options={"importance": about.importance, "metadata": {TIME: about.time} if about.time else None},
            )

    def _placed(self, fragment: Fragment, role: Role, home: Table | None) -> tuple[Table, Sequence[Join]]:
        """The table whose rows the fragment runs over, and the joins that it needs, none of which repeats a row."""
        if len(fragment.sql) > LONGEST_MEMORY:
            raise InexpressibleError(f"its SQL is longer than {LONGEST_MEMORY:,} characters")
        if role == "metric" and (fragment.is_per_row or not fragment.grains):
            raise InexpressibleError("it has a column that is not aggregated, or no aggregate at all")
        tables = fragment.tables if fragment.grains or not home else (home, *fragment.tables)
        if not tables:
            raise InexpressibleError("it does not say which table it is about")
        roots = [it for it in tables if all(it in grain for grain in fragment.grains if grain)]
        if not roots:
            raise InexpressibleError(_FANS_OUT)
        for root in roots if fragment.grains else roots[:1]:
            if (joins := fragment.joins or self._joins(root, set(tables))) is not None:
                names = [it.bare.lower() for it in (root, *(it.table for it in joins))]
                if len(set(names)) < len(names):
                    raise InexpressibleError("it needs one table in two roles")
                return root, joins
        raise InexpressibleError("its tables are not linked by exactly one path of many-to-one joins")

    def _joins(self, root: Table, wanted: set[Table]) -> list[Join] | None:
        """The shortest paths from the root. None if a table has none, or two."""
        paths: dict[Table, list[Join] | None] = {root: []}
        nearest = [root]
        while nearest and not wanted <= paths.keys():
            found: dict[Table, list[Join] | None] = {}
            for table in nearest:
                for it in (it for it in self._to_one.get(table, ()) if it.table not in paths):
                    path = paths[table]
                    found[it.table] = None if path is None or it.table in found else [*path, it]
            paths |= found
            nearest = list(found)
        chosen = [paths.get(it) for it in sorted(wanted)]
        return None if None in chosen else list(dict.fromkeys(it for path in chosen for it in path or ()))
