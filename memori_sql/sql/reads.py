"""Each place where a query reads a table, with the conditions that its rows must pass to count."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from memori_sql.sql import fields
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.joins import Filter, Source, marked_columns, sources_of
from memori_sql.sql.logic import Condition, Group
from memori_sql.sql.parser import Parsed, conjuncts, name_of, parse

_MOST_SELECTS = 500  # a CTE counts each time that it is used
_TYPED_STRING = re.compile(r"('[^']*')(?:::(?:text|character varying)(?![\w\[(]))?")  # as Postgres shows a view's
_ELSEWHERE = "(elsewhere)"  # qualifies a column of an enclosing query, which says nothing of the tables in this one


Fork = tuple[int, int]
"""A place where rows may come from elsewhere, and which of its two ways is taken: a set operation and its side.

An outer join and a subquery outside FROM are forks too, on whose other way no table is read.
"""


class UnreadableError(Exception):
    """The query is too large, reads a view whose definition does not parse, or has a name that may mean two things."""


@dataclass(frozen=True)
class Read:
    table: exp.Table
    name: str  # with its qualifiers
    alias: str
    source: Source
    beside: Mapping[str, str]  # the tables of its SELECT by their aliases, with "" for what is no table
    dialect: str
    forks: tuple[Fork, ...]  # on the way to it from the query, or from the outermost view that it is in
    through: "Read | None" = None  # if it is inside a view: the place where the query reads the outermost view
    facts: dict[str, tuple[list[tuple[Condition, str]], Group]] = field(default_factory=dict, compare=False)  # a cache

    @property
    def filters(self) -> Sequence[Filter]:
        return self.source.filters

    @property
    def joined_on(self) -> Sequence[exp.Expr]:
        return self.source.joined_on


@dataclass(frozen=True)
class _Context:
    catalog: Catalog
    dialect: str
    through: Read | None = None
    views: tuple[str, ...] = ()  # those whose definitions this is inside
    ctes: Mapping[str, tuple[exp.CTE, "_Context | None"]] = field(default_factory=dict)  # None inside itself
    selects: list[exp.Select] = field(default_factory=list)
    forks: tuple[Fork, ...] = ()

    def taking(self, fork: exp.Expr, way: int = 0) -> "_Context":
        return replace(self, forks=(*self.forks, (id(fork), way)))


def reads_of(query: Parsed, catalog: Catalog) -> list[Read]:
    """In the query's tree, the fields of structs are set apart from their columns."""
    fields.split_in_query(query.tree)
    return list(_query(query.tree, [], [], _Context(catalog, query.dialect)))


def shadowed(select: exp.Select) -> set[str]:
    """The aliases of outputs that are not the column of that name."""
    plain = (it for it in select.selects if isinstance(it.unalias(), exp.Column))
    same = {id(it) for it in plain if it.unalias().name.lower() == it.alias.lower()}
    return {it.alias.lower() for it in select.selects if it.alias and id(it) not in same}


def _query(query: exp.Expr, outer: Sequence[Filter], renamed: Sequence[str], context: _Context) -> Iterator[Read]:
    """`outer` are the enclosing query's filters on this one's output columns, which it may have `renamed`."""
    for cte in query.ctes if isinstance(query, exp.Query) else ():
        name = cte.alias.lower()
        own = {name: (cte, None)} if cte.parent and cte.parent.args.get("recursive") else {}
        context = replace(context, ctes={**context.ctes, name: (cte, replace(context, ctes={**context.ctes, **own}))})
    if any(query.args.get(name) for name in ("limit", "offset", "fetch", "qualify")):
        outer = []  # filtering the first ten is not taking the first ten that pass
    if isinstance(query, exp.Subquery):
        yield from _query(query.this, outer, renamed, context)
    elif isinstance(query, exp.SetOperation):
        names = [] if query.args.get("by_name") else renamed or _column_names(query, context.catalog)
        for way, side in enumerate((query.left, query.right)):
            yield from _query(side, outer, names, context.taking(query, way))
    elif isinstance(query, exp.Select):
        context.selects.append(query)
        if len(context.selects) > _MOST_SELECTS:
            raise UnreadableError
        filters = [*_own_filters(query, context.dialect), *_taken_in(query, outer, renamed, context.catalog)]
        yield from _select(query, filters, context)


def _column_names(query: exp.Expr, catalog: Catalog) -> list[str]:
    """Those of its outputs, in their order. There are none if a star stands for columns that are not known."""
    while isinstance(query, exp.SetOperation | exp.Subquery):
        query = query.this
    if not isinstance(query, exp.Select):
        return []
    names: list[str] = []
    for output in query.selects:
        if not output.is_star:
            names.append(output.output_name.lower())
            continue
        tables = [it.node for it in sources_of(query) if output.text("table") in ("", it.node.alias_or_name)]
        meant = catalog.meant(name_of(tables[0])) if len(tables) == 1 and isinstance(tables[0], exp.Table) else ()
        if len(meant) != 1 or not catalog.is_synced or any(any(it.args.values()) for it in output.find_all(exp.Star)):
            return []
        names += map(str.lower, catalog.tables[meant[0]].columns)
    return names


def _select(select: exp.Select, filters: Sequence[Filter], context: _Context) -> Iterator[Read]:
    sources = sources_of(select)
    names = [_table_name(it.node, context) for it in sources]
    aliases = [it.node.alias_or_name.lower() for it in sources]
    # Two schemas' tables of one name are told apart by their whole names.
    aliases = [(name.lower() or it) if aliases.count(it) > 1 else it for it, name in zip(aliases, names, strict=True)]
    beside = dict(zip(aliases, names, strict=True))
    for source, name, alias in zip(sources, names, aliases, strict=True):
        source.filter_by(filters)
        node, way = source.node, context.taking(source.node) if source.after else context
        if name and isinstance(node, exp.Table):
            read = Read(node, name, alias, source, beside, context.dialect, way.forks, context.through)
            beneath = list(_beneath(read, way))
            if node.alias_column_names:  # the filters then use other names than the table's own
                source.filters.clear()
            yield from (read, *beneath)
            continue
        inward = _inward(alias, source.filters)
        if isinstance(node, exp.Table) and (used := context.ctes.get(node.name.lower())):
            cte, around = used
            if around:
                is_recursive = any(it.name.lower() == node.name.lower() for it in cte.this.find_all(exp.Table))
                renamed = node.alias_column_names or cte.alias_column_names
                yield from _query(cte.this, [] if is_recursive else inward, renamed, replace(around, forks=way.forks))
        elif isinstance(node, exp.Subquery):
            yield from _query(node, inward, node.alias_column_names, way)
        else:
            for inner in _queries_in(node):
                yield from _query(inner, [], [], way.taking(inner))
    joins = [it for it in select.find_all(exp.Join) if it.parent_select is select]
    parts = [part for part in select.iter_expressions() if part.arg_key not in ("from_", "joins", "with_")]
    for part in filter(None, (*parts, *(it.args.get("on") for it in joins))):
        for inner in _queries_in(part):
            yield from _query(inner, [], [], context.taking(inner))


def _beneath(read: Read, context: _Context) -> Iterator[Read]:
    """The reads in the definition of a view."""
    for name in context.catalog.meant(read.name):
        view = context.catalog.tables[name]
        if not view.definition or name in context.views:
            continue
        definition = _TYPED_STRING.sub(r"\1", view.definition)
        if (parsed := parse(definition, context.catalog.dialect)) is None:
            raise UnreadableError
        fields.split_in_query(parsed.tree)
        forks = context.forks if context.through else ()
        inside = replace(context, ctes={}, through=context.through or read, views=(*context.views, name), forks=forks)
        inward = _inward(read.alias, read.filters)
        yield from _query(parsed.tree, inward, read.table.alias_column_names or list(view.columns), inside)


def _table_name(source: exp.Expr, context: _Context) -> str:
    if not isinstance(source, exp.Table) or not source.name:
        return ""
    name = name_of(source, context.dialect)
    if not source.db and (used := context.ctes.get(name.lower())):
        declared = name_of(exp.Table(this=used[0].args["alias"].this.copy()), context.dialect)
        if declared != name and context.catalog.meant(name):  # where case counts, it is the table after all
            raise UnreadableError
        return ""
    # A view's definition looks in the view's own schema first, except that Postgres shows it as this session reads it.
    nearby = f"{context.views[-1].rpartition('.')[0]}.{name}" if context.views else ""
    return nearby if nearby in context.catalog.tables and context.catalog.dialect != "postgres" else name


def _queries_in(node: exp.Expr) -> Iterator[exp.Expr]:
    return (it for it in node.walk(prune=lambda it: isinstance(it, exp.Query)) if isinstance(it, exp.Query))


def _own_filters(select: exp.Select, dialect: str) -> Iterator[Filter]:
    for clause in ("prewhere", "where", "having"):
        aliases = shadowed(select) if clause == "having" or dialect == "clickhouse" else ()  # which come first there
        for condition in conjuncts(select.args[clause].this) if select.args.get(clause) else ():
            is_of_an_output = any(not it.table and it.name.lower() in aliases for it in condition.find_all(exp.Column))
            if clause == "having" and (_has_totals(select) or not _is_of_the_group(condition, select)):
                continue
            if not is_of_an_output and not marked_columns(condition):
                yield Filter(condition, clause.upper())


def _has_totals(select: exp.Select) -> bool:
    """They count the rows before a later filter sees them."""
    group = select.args.get("group")
    return bool(group and (group.find(exp.Rollup, exp.Cube, exp.GroupingSets) or group.args.get("totals")))


def _is_of_the_group(condition: exp.Expr, select: exp.Select) -> bool:
    """SQLite and MySQL let a query use a column that is not grouped by, and take it from any one row."""
    group = select.args.get("group")
    if group.args.get("all") if group else not any(it.find(exp.AggFunc) for it in select.selects):
        return True
    outputs = {name: it for at, it in enumerate(select.selects, 1) for name in (str(at), it.alias.lower()) if name}
    keys = [outputs.get(it.name.lower(), it).unalias() for it in (group.expressions if group else ())]
    known = {it.name.lower() for it in keys if isinstance(it, exp.Column)}
    rest = condition.walk(prune=lambda it: isinstance(it, exp.AggFunc) or it in keys)
    return all(it.name.lower() in known for it in rest if isinstance(it, exp.Column))


def _inward(alias: str, filters: Sequence[Filter]) -> list[Filter]:
    return [it._replace(condition=_only(alias, it.condition)) for it in filters]


def _only(alias: str, condition: exp.Expr) -> exp.Expr:
    """With the columns that may be this source's unqualified, and the others set apart."""
    condition = condition.copy()
    for column in condition.find_all(exp.Column):
        is_own = alias in (column.table.lower() or alias, name_of(column).lower())
        column.set("table", None if is_own else exp.to_identifier(_ELSEWHERE))
        column.set("db", None)
        column.set("catalog", None)
    return condition


def _taken_in(
    select: exp.Select, outer: Sequence[Filter], renamed: Sequence[str], catalog: Catalog
) -> Iterator[Filter]:
    """The enclosing query's filters, in the terms of this one's sources."""
    distinct = select.args.get("distinct")
    if not outer or (distinct and distinct.args.get("on")) or any(it.find(exp.Window) for it in select.selects):
        return  # these see the rows before they are filtered
    if _has_totals(select) or any(it.name.lower() == "rownum" for it in select.find_all(exp.Column)):
        return  # and so do these
    if any(
        star.args.get("replace") or star.args.get("rename") for it in select.selects for star in it.find_all(exp.Star)
    ):
        return
    left_out = {column.name.lower() for it in select.find_all(exp.Star) for column in it.args.get("except_") or ()}
    names = renamed if renamed and not select.is_star else [it.output_name for it in select.selects]
    outputs = {name.lower(): it.unalias() for name, it in zip(names, select.selects, strict=False)}
    stars = [it.args.get("table") for it in select.selects if it.is_star]
    # Columns are renamed by their places, so a name may have passed to another of a star's columns.
    own = _column_names(select, catalog) if stars and renamed else []
    moved = {new.lower() for new, old in zip(renamed, own, strict=False) if new.lower() != old}

    def translated(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column) or node.table:
            return node
        if node.name.lower() in moved:
            return exp.column(node.this.copy(), table=_ELSEWHERE)
        if meant := outputs.get(node.name.lower()):
            return exp.paren(meant)
        is_in_a_star = stars and node.name.lower() not in left_out
        source = (stars[0] if len(stars) == 1 else None) if is_in_a_star else _ELSEWHERE
        return exp.column(node.this.copy(), table=source)

    is_grouped = select.args.get("group") or any(
        it.parent_select is select for part in select.selects for it in part.find_all(exp.AggFunc)
    )
    for it in outer:
        condition = exp.paren(it.condition).transform(translated)
        if not is_grouped or _is_of_the_group(condition, select):
            yield it._replace(condition=condition)
