"""Finds the aggregates that run over rows which a join repeats, as a sum of orders does once their items are joined."""

from collections.abc import Iterator, Sequence, Set

from sqlglot import exp

from memori_sql.sql.catalog import Catalog
from memori_sql.sql.joins import equalities
from memori_sql.sql.links import Link, Links
from memori_sql.sql.outline import unquoted
from memori_sql.sql.parser import conjuncts
from memori_sql.sql.reads import Read
from memori_sql.sql.table import short

Column = tuple[str, str]  # a source's alias, and a name


def value_columns(aggregate: exp.Expr) -> list[exp.Column]:
    """Those whose values it takes, and not those that only choose among the rows."""
    chooses = exp.Predicate | exp.Connector | exp.Not | exp.Query
    nodes = aggregate.walk(prune=lambda it: isinstance(it, chooses))
    return [
        it
        for it in nodes
        if isinstance(it, exp.Column) and not it.is_star
        if not (it.arg_key == "this" and isinstance(it.parent, exp.If | exp.Case))
    ]


class Repeats:
    def __init__(self, reads: Sequence[Read], catalog: Catalog, links: Links) -> None:
        self._reads, self._catalog, self._links = [it for it in reads if not it.through], catalog, links

    def in_sums(self) -> Iterator[Link]:
        """A count is left alone, since counting one table's ids is a usual way to count the joined rows."""
        selects = {id(it): it for read in self._reads if len(read.beside) > 1 and (it := read.table.parent_select)}
        for select in selects.values():
            sums = (it for it in select.find_all(exp.Sum, exp.Avg) if it.parent_select is select)
            yield from filter(None, map(self.link, sums))

    def link(self, aggregate: exp.Expr, table: str = "") -> Link | None:
        """The join that repeats the aggregate's rows. They are those of `table`, if its columns do not tell."""
        select = aggregate.parent_select
        takes_each_once = isinstance(aggregate, exp.Min | exp.Max) or aggregate.find(exp.Distinct)
        if not select or takes_each_once or isinstance(aggregate.parent, exp.Window):
            return None
        joined = _Joined(select, self._reads, self._catalog, self._links)
        usual = [alias for alias, name in joined.tables.items() if table and short(name) == short(table)]
        own = {joined.alias_of(it) or "".join(usual[:1]) for it in value_columns(aggregate)} or set(usual[:1])
        if not own or not own <= joined.tables.keys():
            return None
        is_of_one_row = isinstance(aggregate, exp.Avg) and all(map(joined.is_one_in_a_group, own))
        return None if is_of_one_row else joined.repeating(own)


class _Joined:
    """The tables of one SELECT, and what holds between their rows."""

    def __init__(self, select: exp.Select, reads: Sequence[Read], catalog: Catalog, links: Links) -> None:
        self._catalog, self._links = catalog, links
        own = [it for it in reads if it.table.parent_select is select]
        self._sources = own[0].beside if own else {}
        self.tables = {it.alias: it.name for it in own if not _gives_no_rows(it, select)}
        self._equal: list[tuple[Column, Column]] = []
        self._fixed: set[Column] = set()  # the columns that have one value in a group
        for sides in equalities(select):
            columns = [self._column(it) for it in sides if isinstance(it, exp.Column)]
            if len(columns) == 2:
                self._equal += [(columns[0], columns[1]), (columns[1], columns[0])]
            elif not all(it.find(exp.Column) and not isinstance(it, exp.Subquery) for it in sides):
                self._fixed.update(columns)
        self._fixed.update(self._column(it) for it in _grouped(select) if isinstance(it, exp.Column))
        self._fixed.update([other for one, other in self._equal if one in self._fixed])

    def alias_of(self, column: exp.Column) -> str:
        """Empty if that is not known."""
        name = column.name.lower()
        holders = [alias for alias, table in self._sources.items() if self._catalog.has(table, name)]
        return column.table.lower() or "".join(holders if len(holders) == 1 else ())

    def is_one_in_a_group(self, alias: str) -> bool:
        pointed_to = {(alias, its) for other in self.tables for it in self._between(other, alias) for _, its in _of(it)}
        return self._is_unique(alias, set()) or not self._fixed.isdisjoint(pointed_to)

    def repeating(self, own: Set[str]) -> Link | None:
        """A link by which one row of each of these sources meets many rows of another."""
        single = set(own)
        while more := {it for it in self.tables.keys() - single if self._is_single(it, single)}:
            single |= more
        for alias in sorted(self.tables.keys() - single):
            for other in sorted(single):
                if found := self._between(alias, other) or self._by_keys(alias, other):
                    return found[0]
        return None

    def _column(self, column: exp.Column) -> Column:
        return self.alias_of(column), column.name.lower()

    def _is_single(self, alias: str, given: Set[str]) -> bool:
        """Whether a row of each of the `given` sources meets at most one of its rows."""
        pointing = (it for other in given for it in self._between(other, alias))
        is_paired = any(it.is_one_to_one for other in given for it in self._between(alias, other))
        return any(pointing) or is_paired or self._is_unique(alias, given)

    def _is_unique(self, alias: str, given: Set[str]) -> bool:
        known = self._fixed | {one for one, other in self._equal if other[0] in given}
        columns = [name for its, name in known if its == alias]
        return any(self._catalog.tables[it].is_unique(columns) for it in self._catalog.meant(self.tables[alias]))

    def _between(self, many: str, one: str) -> list[Link]:
        """The links on which these two sources are joined."""
        return [
            it
            for it in self._links.of(self.tables[many])
            if it.columns and self._catalog.may_be_same(it.one, self.tables[one])
            if all(((many, own), (one, its)) in self._equal for own, its in _of(it))
        ]

    def _by_keys(self, many: str, one: str) -> list[Link]:
        """With no foreign key: the join is on one table's key, and the other has a different key."""
        columns = tuple((own[1], its[1]) for own, its in self._equal if (own[0], its[0]) == (many, one))
        ours, theirs = ([self._catalog.tables[it] for it in self._catalog.meant(self.tables[at])] for at in (many, one))
        is_proved = any(it.keys for it in ours) and any(it.is_unique([its for _, its in columns]) for it in theirs)
        return [Link(self.tables[many], self.tables[one], columns)] if is_proved else []


def _of(link: Link) -> list[tuple[str, str]]:
    return [(unquoted(own), unquoted(its)) for own, its in link.columns]


def _grouped(select: exp.Select) -> list[exp.Expr]:
    group = select.args.get("group")
    outputs = {name: it for at, it in enumerate(select.selects, 1) for name in (str(at), it.alias.lower()) if name}
    keys = select.selects if group and group.args.get("all") else group.expressions if group else []
    return [(it if it.text("table") else outputs.get(it.name.lower(), it)).unalias() for it in keys]


def _gives_no_rows(read: Read, select: exp.Select) -> bool:
    """Whether it is joined only to pick rows, or to find those that have no match."""
    join, where = read.table.parent, select.args.get("where")
    if isinstance(join, exp.Join) and (join.kind in ("SEMI", "ANTI", "ANY") or join.method == "ASOF"):
        return True
    tests = (it for it in conjuncts(where.this) if isinstance(it, exp.Is)) if where and read.joined_on else ()
    return any(isinstance(it.expression, exp.Null) and it.this.text("table").lower() == read.alias for it in tests)
