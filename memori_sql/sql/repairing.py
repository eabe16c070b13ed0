"""Adds filters to a query by editing its text, so that nothing else in it is reworded for another dialect."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlglot
from sqlglot import exp
from sqlglot.tokens import Token, TokenType  # type: ignore[attr-defined]

from memori_sql.sql import logic
from memori_sql.sql.filters import Demand

_AFTER_WHERE = frozenset(
    "GROUP_BY HAVING ORDER_BY LIMIT OFFSET FETCH WINDOW QUALIFY UNION EXCEPT INTERSECT FOR SEMICOLON OPTION".split()  # noqa: SIM905
)


class _Edit(NamedTuple):
    at: int
    text: str


def with_filters(sql: str, dialect: str | None, missing: Sequence[Demand]) -> str | None:
    """Each table is read as if it were a view with the filter. The caller checks the result."""
    tokens = sqlglot.tokenize(sql, dialect=dialect)
    in_where: dict[int, tuple[exp.Table, dict[str, None]]] = {}
    in_views: dict[int, tuple[exp.Table, dict[str, None]]] = {}
    for demand in missing:
        table = demand.read.table
        if not all("start" in part.meta for part in table.parts) or not _is_safe(demand, missing):
            return None
        if demand.read.is_optional:  # a WHERE would turn the outer join into an inner one
            condition, place = _worded(demand, None, sql), in_views.setdefault(id(table), (table, {}))
        else:
            name = table.args["alias"].this if table.alias else table.this
            condition, place = _worded(demand, name, sql), in_where.setdefault(id(table.parent_select), (table, {}))
        if condition is None:
            return None
        place[1][condition] = None
    edits = [edit for table, conditions in in_views.values() for edit in _as_view(table, " AND ".join(conditions), sql)]
    edits += [
        edit for table, conditions in in_where.values() for edit in _in_where(table, " AND ".join(conditions), tokens)
    ]
    pieces, done = [], 0
    for at, text in sorted(edits, key=lambda edit: edit.at):
        pieces += [sql[done:at], text]
        done = at
    return "".join(pieces) + sql[done:]


def _is_safe(demand: Demand, missing: Sequence[Demand]) -> bool:
    select = demand.read.table.parent_select
    columns = select.find_all(exp.Column) if select and demand.read.is_optional else ()
    needs_the_table = any(it.db or it.name.lower() in ("rowid", "ctid") for it in columns)
    rivals = (it.goal for it in missing if it.read is demand.read)
    is_contradicted = any(logic.implies(it, logic.negation(demand.goal)) for it in rivals)
    return not (needs_the_table or is_contradicted or (select and select.args.get("sample")))


def _as_written(name: exp.Expr, source: str) -> str:
    return source[name.meta["start"] : name.meta["end"] + 1]


def _worded(demand: Demand, qualifier: exp.Expr | None, sql: str) -> str | None:
    """The condition in the fragment's dialect and quoting, with its columns qualified as the query needs."""
    condition = demand.condition.copy()
    if condition.find(exp.Query):
        return None  # its names could be caught by the query's
    for column in list(condition.find_all(exp.Column)):
        if column.table.lower() not in ("", demand.qualifier):
            return None
        written = _as_written(column.this, demand.condition.root().meta["text"])
        is_plain = len(demand.read.beside) == 1
        column.set("table", None)
        column.set("db", None)
        column.set(
            "this", exp.var(written if qualifier is None or is_plain else f"{_as_written(qualifier, sql)}.{written}")
        )
    text = condition.sql(dialect=demand.condition.root().meta["dialect"], comments=False)
    return f"({text})" if isinstance(condition, exp.Connector) else text


def _as_view(table: exp.Table, condition: str, sql: str) -> list[_Edit]:
    alias = "" if table.alias else f" {_as_written(table.this, sql)}"
    start, end = table.parts[0].meta["start"], table.this.meta["end"] + 1
    return [_Edit(start, "(SELECT * FROM "), _Edit(end, f" WHERE {condition}){alias}")]


def _in_where(table: exp.Table, condition: str, tokens: Sequence[Token]) -> list[_Edit]:
    depth, has_or = 0, False
    end = table.this.meta["end"] + 1
    where: int | None = None
    for position, token in enumerate(tokens):
        if token.start < end:
            continue
        kind = token.token_type
        depth += (kind is TokenType.L_PAREN) - (kind is TokenType.R_PAREN)
        is_a_name = tokens[position - 1].token_type is TokenType.DOT
        if depth < 0 or (not depth and kind.name in _AFTER_WHERE and not is_a_name):
            break
        if not depth and kind is TokenType.WHERE:
            where = tokens[position + 1].start
        has_or |= where is not None and not depth and kind in (TokenType.OR, TokenType.XOR, TokenType.DPIPE)
        end = token.end + 1
    if where is None:
        return [_Edit(end, f" WHERE {condition}")]
    return [_Edit(where, "("), _Edit(end, f") AND {condition}")] if has_or else [_Edit(end, f" AND {condition}")]
