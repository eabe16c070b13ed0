"""The sources in a SELECT's FROM, each with the conditions of the joins that drop its rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import product
from typing import NamedTuple

from sqlglot import exp

from memori_sql.sql.parser import conjuncts


class After(IntEnum):
    """What was done with a source's rows before a filter saw them."""

    NOTHING = 0
    PADDING = 1  # an outer join may have put NULLs in their place
    PICKING = 2  # some were chosen over others, or reshaped, as by ASOF JOIN or PIVOT


class Filter(NamedTuple):
    condition: exp.Expr
    clause: str
    after: After = After.NOTHING


@dataclass
class Source:
    node: exp.Expr
    filters: list[Filter] = field(default_factory=list)
    joined_on: list[exp.Expr] = field(default_factory=list)  # of the outer joins that may leave its columns empty
    after: After = After.NOTHING  # what the joins so far have done
    own_on: exp.Expr | None = None  # the ON of the LEFT JOIN that brings in this source alone

    def filter_by(self, filters: Sequence[Filter]) -> None:
        self.filters += [it._replace(after=max(it.after, self.after)) for it in filters]

    def pad(self, on: Sequence[exp.Expr]) -> None:
        self.joined_on += on
        self.after = max(self.after, After.PADDING)


def sources_of(select: exp.Select) -> list[Source]:
    start = select.args.get("from_")
    sources = _joined(start.this, select.args.get("joins") or ()) if start else []
    where = list(conjuncts(select.args["where"].this)) if select.args.get("where") else []
    for source in sources:
        own = ("", source.node.alias_or_name.lower())
        if on := [it for it in where if any(column.table.lower() in own for column in marked_columns(it))]:
            source.filter_by([Filter(it, "JOIN") for it in on])
            source.pad(on)
        if any(select.args.get(it) for it in ("connect", "match", "pivots")):
            source.after = After.PICKING
    return sources


def equalities(select: exp.Select) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """The two sides of each `=` that its joins and its WHERE demand. `USING` counts for every source before."""
    start, where = select.args.get("from_"), select.args.get("where")
    before, conditions = [start.this] if start else [], [where.this] if where else []
    for join in select.args.get("joins") or ():
        conditions += filter(None, [join.args.get("on")])
        for name, source in product(join.args.get("using") or (), before):
            yield exp.column(name.name, source.alias_or_name), exp.column(name.name, join.this.alias_or_name)
        before.append(join.this)
    parts = (it for condition in conditions for it in conjuncts(condition))
    yield from ((it.this.unnest(), it.expression.unnest()) for it in parts if isinstance(it, exp.EQ))


def marked_columns(condition: exp.Expr) -> list[exp.Column]:
    """Those with Oracle's (+), which makes their condition the ON of an outer join."""
    own = condition.walk(prune=lambda it: isinstance(it, exp.Query))
    return [it for it in own if isinstance(it, exp.Column) and it.args.get("join_mark")]


def _joined(first: exp.Expr, joins: Sequence[exp.Join]) -> list[Source]:
    left = _joined(first.this, ()) if _only_wraps(first) else [Source(first)]
    if first.args.get("pivots"):
        _pick(left)
    earlier: list[Filter] = []  # those without a bare column, which could be taken for a later source's
    for join in (*(first.args.get("joins") or ()), *joins):
        right = _joined(join.this, ())
        on = list(conjuncts(join.args["on"])) if join.args.get("on") else []
        filters = [Filter(it, "JOIN") for it in on]
        if join.method in ("ASOF", "POSITIONAL") or join.kind in ("ANY", "PASTE"):
            _pick([*left, *right])
        side = join.side or ("LEFT" if join.kind in ("SEMI", "ANTI") else "")  # a WHERE cannot reach their right side
        kept, padded = {"LEFT": (left, right), "RIGHT": (right, left)}.get(side, ([], [*left, *right]))
        for source in [*padded, *(kept if join.kind == "SEMI" else ())] if side != "FULL" else ():
            source.filter_by(filters)
        for source in right if not side else ():
            source.filter_by(earlier)
        if side == "LEFT" and len(right) == 1 and not right[0].after and right[0].node is join.this:
            right[0].own_on = join.args.get("on")
        for source in padded if side else ():
            source.pad(on)
        if not side:
            earlier += [it for it in filters if all(column.table for column in it.condition.find_all(exp.Column))]
        if join.args.get("pivots"):
            _pick([*left, *right])
        left += right
    return left


def _pick(sources: Sequence[Source]) -> None:
    for source in sources:
        source.after = After.PICKING


def _only_wraps(node: exp.Expr) -> bool:
    """Whether it is brackets around a table or a join, or ClickHouse's FINAL, and so no query of its own."""
    if not isinstance(node, exp.Subquery | exp.Final):
        return False
    inner = node.this
    has_joins = isinstance(inner, exp.Subquery) and bool(inner.args.get("joins"))
    return isinstance(inner, exp.Table) or has_joins or _only_wraps(inner)
