"""Adds and replaces conditions by editing a query's text, so that nothing else is reworded for another dialect."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from memori_sql.sql import logic, parser
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.filters import Demand
from memori_sql.sql.reads import Read, shadowed

_AFTER_WHERE = frozenset(
    "GROUP_BY HAVING ORDER_BY LIMIT OFFSET FETCH WINDOW QUALIFY UNION EXCEPT INTERSECT FOR SEMICOLON OPTION "  # noqa: SIM905
    "DISTRIBUTE_BY SORT_BY CLUSTER_BY CONNECT_BY START_WITH ORDER_SIBLINGS_BY LOCK INTO SETTINGS FORMAT".split()
)
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE)
_LOOSER_THAN_AND = (TokenType.OR, TokenType.XOR, TokenType.DPIPE, TokenType.COLON_EQ)
_FIT_A_SUBQUERY = {"this", "db", "catalog", "alias", "joins", "pivots", "laterals"}  # unlike a hint, ONLY or AS OF
_VARY_IN_A_GROUP = (exp.AggFunc, exp.Window, exp.Query, exp.Anonymous, exp.UDTF, exp.Rand, exp.Uuid, exp.Placeholder)
_REACH = 8  # tokens that an expression may have before its first name or value, and after its last


class _Edit(NamedTuple):
    at: int
    text: str


def with_filters(sql: str, dialect: str | None, missing: Sequence[Demand], catalog: Catalog) -> str | None:
    """Each table is read as if it were a view with the filter. The caller checks the result."""
    tokens = sqlglot.tokenize(sql, dialect=dialect)
    places: dict[int, tuple[Read, exp.Expr, dict[str, None]]] = {}
    rivals: dict[tuple[int, str], list[Demand]] = {}  # only conditions on one column can contradict each other
    for demand in missing:
        for column in logic.columns_in(demand.goal):
            rivals.setdefault((id(demand.read), column), []).append(demand)
    for demand in missing:
        read, opposite = demand.read, logic.negation(demand.goal)
        others = [it for column in logic.columns_in(demand.goal) for it in rivals[id(read), column]]
        if any(logic.implies(it.goal, opposite) for it in others) or not (place := _place(demand, sql, tokens)):
            return None
        if (condition := _worded(demand, "" if place is read.table else _qualifier(read, sql), catalog)) is None:
            return None
        places.setdefault(id(place), (read, place, {}))[2][condition] = None
    edits: list[_Edit] = []
    # Where two edits meet, as at the end of the last ON, that of the inner part comes first.
    for read, place, conditions in sorted(places.values(), key=lambda it: -it[1].depth):
        condition = " AND ".join(conditions)
        if place is read.table:
            edits += [*_as_view(read.table, condition, sql), *_regrouped(read, sql, tokens, catalog)]
        elif isinstance(place, exp.Select):
            edits += _in_where(read.table, condition, tokens)
        elif span := _span(place, sql, tokens, dialect):
            edits += _joined_to(span, condition, tokens)
    pieces, done = [], 0
    for at, text in sorted(edits, key=lambda edit: edit.at):
        pieces += [sql[done:at], text]
        done = at
    return "".join(pieces) + sql[done:]


def with_replacement(sql: str, dialect: str | None, stale: Sequence[exp.Expr], new: exp.Expr) -> str | None:
    """`new` goes in the place of each node, with its columns spelled as they were there."""
    tokens = sqlglot.tokenize(sql, dialect=dialect)
    spans = [(span, node) for node in stale if (span := _span(node, sql, tokens, dialect))]
    if len(spans) < len(stale) or new.find(exp.Query):
        return None
    for (start, end), node in sorted(spans, key=lambda it: it[0], reverse=True):
        written = {it.name.lower(): as_written(it.parts, sql) for it in node.find_all(exp.Column)}
        if (text := respelled(new, {id(it): written.get(it.name.lower()) for it in new.find_all(exp.Column)})) is None:
            return None
        needs_brackets = type(new) is not type(node) and not isinstance(new, exp.Predicate)
        sql = sql[:start] + (f"({text})" if needs_brackets else text) + sql[end:]
    return sql


def _span(node: exp.Expr, sql: str, tokens: Sequence[Token], dialect: str | None) -> tuple[int, int] | None:
    """Where the node is written. Only names and values know their places, so stretches around those are tried."""
    starts = {it.meta["start"] for it in node.find_all(exp.Identifier, exp.Literal) if "start" in it.meta}
    written = node.sql(comments=False)  # the trees themselves differ where a struct's fields are set apart
    inside = [at for at, token in enumerate(tokens) if token.start in starts]
    for first, last in product(_outward(tokens, inside[0], -1), _outward(tokens, inside[-1], 1)) if inside else ():
        start, end = tokens[first].start, tokens[last].end + 1
        if (parsed := parser.parse(sql[start:end], dialect)) and parsed.tree.sql(comments=False) == written:
            return start, end
    return None


def _outward(tokens: Sequence[Token], at: int, step: int) -> list[int]:
    """The nearest positions in one direction, from `at` on. What stands in brackets is passed as a whole."""
    opening, closing = (TokenType.L_PAREN, TokenType.R_PAREN)[::step]
    found, depth = [at], 0
    while len(found) < _REACH and 0 <= (at := at + step) < len(tokens):
        depth = max(0, depth + (tokens[at].token_type is opening) - (tokens[at].token_type is closing))
        found += [] if depth else [at]
    return found


def _place(demand: Demand, sql: str, tokens: Sequence[Token]) -> exp.Expr | None:
    """The SELECT whose WHERE gets the condition, or else the ON that does, or else the table, to be made a subquery.

    A subquery comes last, since it lacks the table's key, its hidden columns and its whole name.
    """
    table, source = demand.read.table, demand.read.source
    select = table.parent_select
    if not select or select.args.get("sample") or not all("start" in part.meta for part in table.parts):
        return None
    is_in_brackets = table.find_ancestor(exp.Select, exp.Subquery) is not select
    if not table.alias_column_names:
        if not source.after and not is_in_brackets:
            return select
        on = None if demand.condition.find(exp.Query) else source.own_on  # BigQuery takes no subquery there
        if on and _span(on, sql, tokens, demand.read.dialect):
            return on
    columns = [it for it in select.find_all(exp.Column) if it.table.lower() in ("", table.alias_or_name.lower())]
    needs_the_table = any(it.db or it.name.lower() in ("rowid", "ctid") for it in columns)
    has_more = any(held for name, held in table.args.items() if name not in _FIT_A_SUBQUERY)
    return None if needs_the_table or has_more or isinstance(table.parent, exp.Final) else table


def as_written(parts: Sequence[exp.Expr], source: str) -> str:
    return source[parts[0].meta["start"] : parts[-1].meta["end"] + 1]


def _own_name(table: exp.Table, sql: str) -> str:
    """BigQuery puts a table's whole path in one pair of quotes."""
    return f"`{table.name}`" if table.meta.get("quoted_table") else as_written([table.this], sql)


def _qualifier(read: Read, sql: str) -> str:
    """With its dot. A lone table needs none, except that to ClickHouse a bare name is first an output's."""
    select = read.table.parent_select
    if len(read.beside) == 1 and not (read.dialect == "clickhouse" and select and shadowed(select)):
        return ""
    if read.table.alias:
        return as_written([read.table.args["alias"].this], sql) + "."
    return (as_written(read.table.parts, sql) if "." in read.alias else _own_name(read.table, sql)) + "."


def _worded(demand: Demand, qualifier: str, catalog: Catalog) -> str | None:
    """The condition as the fragment has it, with its columns qualified and quoted as the query needs."""
    condition, source = demand.condition, demand.condition.root().meta["text"]
    columns = [it for it in condition.find_all(exp.Column) if not it.find_ancestor(exp.Query)]
    if any(it.table.lower() not in ("", demand.qualifier) for it in columns) or _reaches_out(condition, demand.read):
        return None
    if not all("start" in part.meta for it in columns for part in it.parts):
        return None
    spelled = {id(it): catalog.spelling(demand.read.name, it.name) or as_written([it.this], source) for it in columns}
    text = respelled(condition, {column: qualifier + name for column, name in spelled.items()})
    return f"({text})" if text and isinstance(condition, exp.Connector | exp.DPipe) else text


def _reaches_out(condition: exp.Expr, read: Read) -> bool:
    """Whether a subquery in it has a name that the query around it could catch."""
    inner = {it.alias_or_name.lower() for it in condition.find_all(exp.Table)}
    columns = (it for it in condition.find_all(exp.Column) if it.find_ancestor(exp.Query))
    ctes = {it.alias.lower() for it in read.table.root().find_all(exp.CTE)} if inner else set()
    is_hidden = any(it.name.lower() in ctes for it in condition.find_all(exp.Table))
    return is_hidden or any(it.table and it.table.lower() not in inner for it in columns)


def respelled(part: exp.Expr, columns: Mapping[int, str | None]) -> str | None:
    """A part of a fragment in the fragment's own words, but with these columns, by their `id`, written as given."""
    source, dialect = part.root().meta["text"], part.root().meta["dialect"]
    tokens = sqlglot.tokenize(source, dialect=dialect)
    span = _span(part, source, tokens, dialect) if part.parent else (tokens[0].start, tokens[-1].end + 1)
    found = [it for it in part.find_all(exp.Column) if id(it) in columns]
    if not span or None in columns.values() or not all("start" in name.meta for it in found for name in it.parts):
        return None
    text, end = "", span[1]
    for column in sorted(found, key=lambda it: -it.this.meta["start"]):
        text = f"{columns[id(column)]}{source[column.this.meta['end'] + 1 : end]}{text}"
        end = column.parts[0].meta["start"]
    return f"{source[span[0] : end]}{text}"


def _as_view(table: exp.Table, condition: str, sql: str) -> list[_Edit]:
    alias = "" if table.alias else f" {_own_name(table, sql)}"
    start, end = table.parts[0].meta["start"], table.this.meta["end"] + 1
    return [_Edit(start, "(SELECT * FROM "), _Edit(end, f" WHERE {condition}){alias}")]


def _regrouped(read: Read, sql: str, tokens: Sequence[Token], catalog: Catalog) -> Iterator[_Edit]:
    """Postgres lets a query that groups by a table's key use its other columns, but a subquery has no key.

    What a query shows or sorts by is the same throughout a group, so grouping by that too gives the same groups.
    """
    select = read.table.parent_select
    group = select.args.get("group") if select and read.dialect == "postgres" else None
    if not select or not group or not group.expressions or group.find(exp.Rollup, exp.Cube, exp.GroupingSets):
        return
    aliases, order = shadowed(select), select.args.get("order")

    def is_own(column: exp.Column) -> bool:
        name = column.name.lower()
        is_bare = not column.table and name not in aliases and catalog.has(read.name, name)
        return not column.is_star and bool(is_bare or column.table.lower() == read.alias)

    used = [*(it.unalias() for it in select.selects), *(it.this for it in (order.expressions if order else ()))]
    first = _span(group.expressions[0], sql, tokens, read.dialect)
    for part in (it for it in used if it not in group.expressions and not it.find(*_VARY_IN_A_GROUP)):
        if first and any(map(is_own, part.find_all(exp.Column))) and (span := _span(part, sql, tokens, read.dialect)):
            yield _Edit(first[1], f", {sql[slice(*span)]}")


def _in_where(table: exp.Table, condition: str, tokens: Sequence[Token]) -> list[_Edit]:
    names = {it.meta.get("start") for it in table.root().find_all(exp.Identifier, exp.Func)}  # such as `format`
    depth, end = 0, table.this.meta["end"] + 1
    where: int | None = None
    for position, token in enumerate(tokens):
        if token.start < end:
            continue
        kind, before = token.token_type, tokens[position - 1].token_type
        depth += (kind in _OPENING) - (kind in _CLOSING)
        is_a_name = token.start in names or before in (TokenType.DOT, TokenType.COLON, TokenType.WITH)
        if depth < 0 or (not depth and kind.name in _AFTER_WHERE and not is_a_name):
            break
        if not depth and kind is TokenType.WHERE:
            where = tokens[position + 1].start
        end = token.end + 1
    return [_Edit(end, f" WHERE {condition}")] if where is None else _joined_to((where, end), condition, tokens)


def _joined_to(span: tuple[int, int], condition: str, tokens: Sequence[Token]) -> list[_Edit]:
    """With AND, to the condition that is written there."""
    (start, end), depth = span, 0
    for kind in (it.token_type for it in tokens if start <= it.start < end):
        depth += (kind in _OPENING) - (kind in _CLOSING)
        if not depth and kind in _LOOSER_THAN_AND:
            return [_Edit(start, "("), _Edit(end, f") AND {condition}")]
    return [_Edit(end, f" AND {condition}")]
