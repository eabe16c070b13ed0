"""Builds SQL fragments over physical tables. It edits the source's text, so functions and quotes stay as written."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple, TypeVarTuple, cast

from sqlglot import exp

from memori_sql.errors import InvalidInputError
from memori_sql.sql.outline import without_quotes
from memori_sql.sql.parser import parse

Key = TypeVarTuple("Key")

_DEEPEST = 40  # references within references
_LONGEST = 100_000  # characters, once they are expanded
_AGGREGATES = {
    **{name: f"{name.upper()}({{}})" for name in ("sum", "min", "max", "avg", "count")},
    **dict.fromkeys(("count_distinct", "count_distinct_approx"), "COUNT(DISTINCT {})"),
    "average": "AVG({})",
    "median": "PERCENTILE_CONT(0.5) WITHIN GROUP (ORDER BY {})",
}
ONE_COLUMN = re.compile(r'(?:[\w$]+|"[^"]+"|`[^`]+`)\.([\w$]+|"[^"]+"|`[^`]+`)')
_PART = r'"[^"]+"|`[^`]+`|\[[^\]]+\]|[\w$-]+'
_TEMPLATED_SCHEMA = re.compile(r"(?i)(?:^|(?<=from ))(?:[\w$&.]*(?:\{+[^{}]*\}+|<[^<>]*>))+\w*\.")
_ONE_TABLE = re.compile(
    rf"(?i)(?:select (?!distinct |top )(?P<columns>[^()']+?) from )?(?P<source>(?:{_PART})(?:\.(?:{_PART}))*)"
    r"(?(columns)(?: (?:as )?(?!final\b)(?P<alias>\w+))?(?: where (?P<condition>.+))?)"
)
_NEEDS_QUOTES = re.compile(r"(?i)order|user|group|table|select|case|references|\d.*|[\w$]*[ -].*")
_SPACE = re.compile(r"""('(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`)|(?:\s|--[^\n]*|/\*.*?\*/)+""", re.DOTALL)
_DATE_FUNCTION = re.compile(r"(?i)\b(?=\w*?(?:date|time|trunc|last_day))\w+(?=\()")
_DATE_PART = re.compile(
    r"(?i)(?:iso)?(?:year|quarter|month|week|day|hour|minute|(?:milli|micro|nano)?second)s?"
    r"|dayof\w+|epoch\w*|do[wy]|yy|yyyy|qq|mm|wk|dd|hh|mi|ss"
)
_CLOSED = exp.Paren | exp.Literal | exp.Func | exp.WithinGroup
_OPENS = re.compile(r"(?i)(?:^|[(,]|\b(?:when|then|else|distinct|by|select|where)) ?$")
_CLOSES = re.compile(r"(?i) ?(?:$|[),]|(?:when|then|else|end|as|from)\b)")


class InexpressibleError(Exception):
    """No fragment would be sure to give the right numbers. The message says why."""


class Table(NamedTuple):
    name: str  # as the model calls it
    source: str  # the physical table as it is spelled; empty if the model defines it by a query over several
    query: str = ""  # unless it is as good as the table
    condition: str = ""  # which rows of the source the query keeps
    renamed: tuple[tuple[str, "Fragment"], ...] = ()  # the query's own names for columns, in lower case

    @classmethod
    def of(cls, name: str, source: str) -> "Table":
        """A query that only picks rows and columns of one table is read as that table."""
        source = on_one_line(source)
        if found := _ONE_TABLE.fullmatch(_TEMPLATED_SCHEMA.sub("", re.sub(r"^\( ?(.*?) ?\)$", r"\1", source))):
            with suppress(InexpressibleError):
                inner = cls(found["alias"] or name, found["source"])
                picked = [it.strip() for it in (found["columns"] or "*").split(",")]
                named = [re.fullmatch(r'(?i)(.+?)(?: as)? "?(\w+)"?', it) for it in picked if " " in it]
                renamed = tuple((it[2].lower(), filled(it[1], [], inner)) for it in named if it)
                condition = filled(found["condition"], [], inner).sql if found["condition"] else ""
                if all(named):
                    return cls(name, inner.source, source if condition or renamed else "", condition, renamed)
        return cls(name, "", source)

    @property
    def dotted(self) -> tuple[str, ...]:
        """What goes into a memory's tables."""
        return (without_quotes(self.source).lower(),) if self.source else ()

    @property
    def bare(self) -> str:
        """What a column is qualified by."""
        if not self.source:
            cause = "a query or a template, and not a table" if self.query else "not given a table in these files"
            raise InexpressibleError(f"{self.name} is {cause}")
        last: str = re.findall(_PART, self.source)[-1]
        return quoted(last.strip("`").rpartition(".")[2] if last[0] == "`" and "." in last else last)


class Join(NamedTuple):
    """To a table that has at most one row for each row so far."""

    table: Table
    condition: str


class Fragment(NamedTuple):
    sql: str
    tables: tuple[Table, ...] = ()
    grains: frozenset[frozenset[Table]] = frozenset()  # for each aggregate, the tables whose rows it may run over
    joins: tuple[Join, ...] = ()  # where the source says which to use
    is_per_row: bool = False  # whether it has a column outside any aggregate
    is_closed: bool = True  # whether it can be an operand without brackets


class Reference(NamedTuple):
    """A name in an expression."""

    qualifier: str  # in lower case, like the name
    name: str
    spelled: str  # the name alone
    whole: str
    is_aggregated: bool


Resolver = Callable[[Reference], Fragment]


def quoted(name: str) -> str:
    return f'"{name}"' if _NEEDS_QUOTES.fullmatch(name) else name


def on_one_line(sql: str) -> str:
    """Without comments, which would swallow whatever is put after them."""
    return _SPACE.sub(lambda it: it[1] or " ", sql).strip("; ")


@lru_cache(maxsize=1024)
def tree_of(sql: str, dialect: str | None = None) -> exp.Expr:
    """Dialects disagree on which argument of a date function is the unit, so those are read as unknown functions."""
    if re.search(r"\{[{%]", sql) or re.search(r"\{(?! ?:)", re.sub("'[^']*'", "", sql)):
        raise InexpressibleError("it has Jinja or a placeholder that cannot be resolved")
    if not (parsed := parse(_DATE_FUNCTION.sub(lambda it: "_" * len(it[0]), sql), dialect)):
        raise InexpressibleError("its SQL cannot be parsed" if sql else "it has no SQL")
    return parsed.tree


def is_a_column(sql: str, node: exp.Column) -> bool:
    """Not the unit of a date function, nor what some dialects take for a string. Left as they are, both still run."""
    parent = node.parent
    if not all("start" in it.meta for it in node.parts) or node.name.lower() in ("sysdate", "systimestamp"):
        return False
    if node.table or node.is_star:
        return True
    if isinstance(parent, exp.Anonymous) and not parent.name.strip("_") and len(parent.expressions) > 1:
        has_its_unit = any(it.is_string and _DATE_PART.fullmatch(it.name) for it in parent.expressions)
        return has_its_unit or not _DATE_PART.fullmatch(node.name)
    is_a_value = node.arg_key != "this" and isinstance(parent, exp.Predicate | exp.If | exp.Case)
    return not (is_a_value and sql[node.this.meta["start"]] == '"')


def span(parts: Sequence[exp.Expr]) -> tuple[int, int]:
    return parts[0].meta["start"], parts[-1].meta["end"] + 1


def aggregate_around(node: exp.Expr) -> exp.Expr | None:
    found = node.find_ancestor(exp.AggFunc, exp.Filter, exp.WithinGroup, exp.Select)
    return None if isinstance(found, exp.Select) else found


def reference(sql: str, node: exp.Column) -> Reference:
    spelled, whole = (sql[slice(*span(it))] for it in (node.parts[-1:], node.parts))
    return Reference(node.table.lower(), node.name.lower(), spelled, whole, bool(aggregate_around(node)))


def spliced(sql: str, edits: Iterable[tuple[tuple[int, int], Fragment]]) -> str:
    """With each span replaced, in brackets where an operator stands beside it."""
    pieces, position = [], 0
    for (start, end), it in sorted(dict(edits).items()):  # sqlglot repeats the arguments of some functions
        is_safe = it.is_closed or (_OPENS.search(sql, max(0, start - 10), start) and _CLOSES.match(sql, end))
        pieces += [sql[position:start], it.sql if is_safe else f"({it.sql})"]
        position = end
    if sum(map(len, pieces)) > _LONGEST:
        raise InvalidInputError(f"its references expand to more than {_LONGEST:,} characters")
    return "".join(pieces) + sql[position:]


def column(table: Table, spelled: str) -> Fragment:
    found = dict(table.renamed).get(spelled.strip('"').lower()) or Fragment(f"{table.bare}.{spelled}", is_per_row=True)
    return found._replace(tables=(table,))


def expanded(sql: str, resolve: Resolver, home: Table | None, dialect: str | None = None) -> Fragment:
    """The expression with each name replaced. Its aggregates run over the rows of `home`, if that is known."""
    tree = tree_of(sql := on_one_line(sql), dialect)
    if tree.find(exp.Query, exp.Window):
        raise InexpressibleError("it has a subquery or a window function")
    if not isinstance(tree, exp.Condition | exp.Filter | exp.WithinGroup | exp.AtTimeZone):
        raise InexpressibleError("its SQL is not an expression")
    nodes = [it for it in tree.find_all(exp.Column, bfs=False) if is_a_column(sql, it) and not it.is_star]
    parts = [resolve(reference(sql, it)) for it in nodes]
    within: dict[int, set[Table]] = {id(it): set() for it in tree.find_all(exp.AggFunc)}
    for node, part in zip(nodes, parts, strict=True):
        if (around := aggregate_around(node)) and part.grains:
            raise InexpressibleError("it aggregates an aggregate")
        within.get(id(around), set()).update(part.tables)
    own = [home] if home and within and home.bare else []
    if {it.condition for grain in within.values() for it in own or grain} - {"", *(it.sql for it in parts)}:
        raise InexpressibleError("its aggregate is written out, and only some rows of its table count")
    is_closed = isinstance(tree, _CLOSED) and not isinstance(tree, exp.Binary)
    return Fragment(
        spliced(sql, zip((span(it.parts) for it in nodes), parts, strict=True)),
        tuple(dict.fromkeys([*own, *(table for it in parts for table in it.tables)])),
        frozenset(frozenset(own or it) for it in within.values()).union(*(it.grains for it in parts)),
        tuple(dict.fromkeys(join for it in parts for join in it.joins)),
        any(it.is_per_row and not aggregate_around(node) for node, it in zip(nodes, parts, strict=True)),
        all(it.is_closed for it in parts) if isinstance(tree, exp.Column) else is_closed,
    )


def filled(template: str, parts: Sequence[Fragment], home: Table | None = None) -> Fragment:
    """`__0` stands for the first part, and so on. Any other name is a physical column of `home`."""
    if any(re.search(r"__\d", it) for it in re.findall(r"'[^']*'", template)) and parts:
        raise InexpressibleError("it has a reference inside a string")

    def resolve(it: Reference) -> Fragment:
        if re.fullmatch(r"__\d+", it.whole) and int(it.name[2:]) < len(parts):
            return parts[int(it.name[2:])]
        if not home or re.match(r"__\d", it.whole):
            raise InexpressibleError(f"it refers to {it.whole}, which is not defined")
        is_own = it.qualifier in (home.name.lower(), home.bare.lower())
        return column(home, it.spelled if is_own else it.whole)  # any other qualifier is a column with fields

    return expanded(template, resolve, home)


def templated(
    sql: str, pattern: re.Pattern[str], resolve: Callable[[re.Match[str]], Fragment], home: Table
) -> Fragment:
    """For formats that mark their references, and mean a physical column by any other name."""
    parts: list[Fragment] = []

    def placeholder(found: re.Match[str]) -> str:
        parts.append(resolve(found))
        return f"__{len(parts) - 1}"

    return filled(pattern.sub(placeholder, on_one_line(sql)), parts, home)


def aggregated(function: str, value: Fragment, conditions: Sequence[Fragment], home: Table) -> Fragment:
    """`function` is an aggregation's name, or SQL with `{}` for its argument. A row must meet all conditions."""
    if not (template := function if "{}" in function else _AGGREGATES.get(function.lower())):
        raise InexpressibleError(f"the aggregation {function!r} is not known")
    conditions = [*conditions, Fragment(home.condition, is_closed=False)] if home.condition else conditions
    tests = " AND ".join(f"__{number}" for number in range(1, len(conditions) + 1))
    argument = f"CASE WHEN {tests} THEN __0 END" if tests else "__0"
    if function.lower() in ("count", "sum") and value.sql == "1":
        template, argument = _AGGREGATES["count"], argument if tests else "*"
    return filled(template.format(argument), [value, *conditions], home)


def guarded(build: Callable[[*Key], Fragment]) -> Callable[[*Key], Fragment]:
    """For a function that follows references: each is built once, and a cycle is refused."""
    depth = 0

    @cache
    def call(*key: Hashable) -> Fragment:
        nonlocal depth
        if depth > _DEEPEST:
            raise InvalidInputError(f"its references go round in a circle, or more than {_DEEPEST} deep")
        depth += 1
        try:
            return build(*key)  # type: ignore[arg-type]
        finally:
            depth -= 1

    return cast("Callable[[*Key], Fragment]", call)
