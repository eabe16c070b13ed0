"""Reads dbt's semantic models and metrics, in the spec with measures and in the one that has metrics inside models."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from memori_sql.transfer import fragments, semantics
from memori_sql.transfer.documents import Node
from memori_sql.transfer.entries import Reading
from memori_sql.transfer.fragments import Fragment, InexpressibleError, Join, Table
from memori_sql.transfer.semantics import About
from memori_sql.types import slot_for

_GRAINS = ("second", "minute", "hour", "day", "week", "month", "quarter", "year")
_CALL = re.compile(
    r"""\{\{ ?(?P<kind>Dimension|TimeDimension|Entity)\( ?(?:\w+ ?= ?)?['"](?P<name>\w+)['"]"""
    r"""(?: ?, ?(?:time_granularity_name ?= ?)?['"](?P<grain>\w+)['"])?"""
    r"""(?: ?, ?entity_path ?= ?\[(?P<path>[^\]]*)\])? ?\)(?:\.grain\(['"](?P<then>\w+)['"]\))? ?\}\}"""
)
_ELSEWHERE = "is not defined here; import the project's folder or its manifest"

_BARE = "#bare"  # marks a measure that is published as no metric

_Filters = tuple[str, ...]


class _Source(NamedTuple):
    """A semantic model."""

    node: Node
    table: Table
    entities: dict[str, Node]
    dimensions: dict[str, Node]

    def value(self, member: Node) -> Fragment:
        return fragments.filled(member.text("expr", "name"), [], self.table)

    def is_keyed_by(self, entity: str) -> bool:
        kind = self.entities[entity].text("type").lower() if entity in self.entities else ""
        return kind in ("primary", "unique") or self.node.text("primary_entity") == entity


def is_enabled(node: Node) -> bool:
    return node.node("config").flag("enabled", default=True)


def _flat(metric: Node) -> Node:
    """The specs differ mostly in how deep they put the same keys."""
    if _type(metric) in ("derived", "expression") and (old := metric.text("expression", "sql")):  # before version 1.6
        expr = re.sub(r"\{\{\s*metric\(\W*(\w+)\W*\)\s*\}\}", r"\1", old)
        return metric.plus(calculation_method="derived", expr=expr, metrics=None, model=None)
    parameters = metric.node("type_params")
    given = parameters | parameters.node("metric_aggregation_params")
    return metric.plus(**{key: it for key, it in given.items() if it is not None})


def _type(metric: Node) -> str:
    return metric.text("calculation_method", "type").lower() or "simple"


def _inputs(metric: Node, *keys: str) -> list[Node]:
    """An input is an object, or only its name."""
    given = [it for key in keys for it in metric.listed(key)]
    return [it if isinstance(it, Node) else Node.of([("name", it)], metric.where) for it in given]


def _input(metric: Node, key: str) -> Node:
    return next(iter(_inputs(metric, key)), Node())


def _filters(node: Node) -> _Filters:
    compiled = node.node("filter").nodes("where_filters") or [node.node("filter")]
    found = [it.text("where_sql_template") for it in compiled] if node.node("filter") else node.texts("filter")
    return tuple(filter(None, found))


def _within_model(model: Node) -> Node:
    """A semantic model from a model whose columns say which are entities and dimensions."""

    def marked(key: str) -> Iterator[Node]:
        for it in (it for it in model.nodes("columns") if it.get(key)):
            own = it.node(key) or Node.of([("type", it[key])], it.where)
            name = own.text("name") or it.need("name")
            yield own.plus(name=name, expr=it.need("name"), granularity=it.get("granularity"))

    derived = model.node("derived_semantics")
    return model.plus(
        name=model.node("semantic_model").text("name") or model.need("name"),
        model=model.need("name"),
        description="",
        config=model.node("semantic_model"),
        defaults=model,
        entities=[*marked("entity"), *derived.nodes("entities")],
        dimensions=[*marked("dimension"), *derived.nodes("dimensions")],
    )


class Layer:
    """The semantic layer of one project."""

    def __init__(
        self, documents: Sequence[Node], table: Callable[[str], Table], about: Callable[[Node], About]
    ) -> None:
        self._table, self._about = table, about
        self._adapter = next((it.text("adapter") for it in documents if it.get("adapter")), "")
        nodes = [it for document in documents for it in document.nodes("semantic_models", "semantic_model")]
        models = [it for document in documents for it in document.nodes("models")]
        nodes += [_within_model(it) for it in models if it.flag("semantic_model") or it.node("semantic_model")]
        self._sources = {it.need("name"): self._source(it) for it in nodes if is_enabled(it)}
        self._keyed: dict[str, list[_Source]] = {}
        for source in self._sources.values():
            for name in filter(source.is_keyed_by, source.entities):
                self._keyed.setdefault(name, []).append(source)
        inner = [(name, source.node) for name, source in self._sources.items()]
        self._measures = {
            it.need("name"): it.plus(semantic_model=name) for name, of in inner for it in of.nodes("measures")
        }
        metrics = [it.plus(semantic_model=name) for name, of in inner for it in of.nodes("metrics")]
        metrics += [it for document in documents for it in document.nodes("metrics", "metric")]
        self._metrics = {it.need("name"): _flat(it) for it in metrics if is_enabled(it)}
        used = {_input(it, "measure").text("name") for it in self._metrics.values() if _type(it) == "simple"}
        taken = {slot_for(it, "") for it in self._metrics}
        for name, it in self._measures.items():  # a measure that no metric stands for is worth knowing by itself
            if slot_for(name, "") not in taken and (name not in used or it.flag("create_metric")):
                self._metrics[name] = it.plus(type="simple", measure=name, **{_BARE: not it.flag("create_metric")})
        self._metric = fragments.guarded(self._built)

    def _source(self, node: Node) -> _Source:
        alias = node.node("node_relation").text("alias")
        table = Table.of(node.need("name"), alias or self._table(node.need("model")).source)
        entities, dimensions = ({it.need("name"): it for it in node.nodes(key)} for key in ("entities", "dimensions"))
        return _Source(node, table, entities, dimensions)

    def joins(self, model: semantics.Model) -> Reading:
        for source in self._sources.values():
            for name, entity in source.entities.items():
                for other in (it for it in self._keyed.get(name, ()) if it.table.source != source.table.source):
                    cardinality = "one to one" if source.is_keyed_by(name) else "many to one"
                    build = partial(_on, source, other, name)
                    yield from model.join(entity, source.table, other.table, build, cardinality)

    def members(self, model: semantics.Model) -> Reading:
        for source in self._sources.values():
            yield from semantics.note(self._about(source.node), source.table)
            for it in (*source.entities.values(), *source.dimensions.values()):
                yield from model.member(self._about(it), "column", source.table, partial(source.value, it))
        for name, it in self._metrics.items():
            about = self._about(it)._replace(formula=_formula(it) or self._in_words(it))
            measure = self._measures.get(_input(it, "measure").text("name"))
            if measure and not about.description and _type(it) == "simple" and not _filters(it):
                about = about._replace(description=self._about(measure).description)
            if len(bases := set(self._bases(it, {name}))) == 1:
                [(grain, time, time_grain)] = bases
                about = about._replace(grain=grain, time=time, time_grain=time_grain)
            about = about._replace(importance=None if it.get(_BARE) else "high")
            if not it.flag("is_private") and not it.flag("hidden"):
                yield from model.member(about, "metric", None, partial(self._metric, name, ()))

    def _in_words(self, metric: Node) -> str:
        """A running total, or a balance on one day of each period, which no fragment can say."""
        used = _input(metric, "measure")
        measure = self._measures.get(used.text("name"), metric)
        source, apart = self._sources.get(measure.text("semantic_model")), measure.node("non_additive_dimension")
        with suppress(InexpressibleError):
            if _type(metric) == "cumulative":
                given = metric | metric.node("cumulative_type_params")
                inner = next(iter(_inputs(Node(given), "input_metric", "metric")), None)
                part = self._metric(inner.text("name"), (*_filters(metric), *_filters(inner))) if inner else None
                part = part or self._simple(metric, _filters(metric))
                window, grain = _span(given.get("window")), Node(given).text("grain_to_date")
                rows = f"of the last {window}" if window else f"so far in the {grain}" if grain else "so far"
                return "" if part.joins else f"{part.sql} over all rows {rows}"
            if source and (time := source.dimensions.get(apart.text("name"))):
                part = self._simple(metric, _filters(metric), is_additive=True)
                each = [
                    source.value(source.entities.get(it) or Node(name=it)).sql
                    for it in apart.texts("window_groupings") or apart.texts("group_by")
                ]
                end = apart.text("window_choice", "window_agg").lower() or "min"
                rows = f"the {end} {source.value(time).sql} ({_grain(time) or 'day'}) of each period"
                return "" if part.joins else f"{part.sql} over the rows with {' and '.join([rows, *each])}"
        return ""

    def _bases(self, metric: Node, seen: set[str]) -> Iterator[tuple[str, str, str]]:
        """For each measure that it is made of: what a row stands for, and the SQL and the grain of its time."""
        measure = self._measures.get(_input(metric, "measure").text("name"), metric)
        if source := self._sources.get(measure.text("semantic_model")):
            time = source.dimensions.get(_time_of(measure, source))
            if measure.get("agg"):
                grain = next(filter(source.is_keyed_by, source.entities), source.node.text("primary_entity"))
                with suppress(InexpressibleError):
                    yield grain, source.value(time).sql if time else "", _grain(time) if time else ""
        elif metric.text("model") and metric.text("timestamp"):  # before version 1.6
            with suppress(InexpressibleError):
                yield "", fragments.filled(metric.text("timestamp"), [], self._table(metric.text("model"))).sql, ""
        for it in _inputs(metric, "input_metrics", "metrics", "numerator", "denominator", "input_metric"):
            if (name := it.text("name")) in self._metrics and name not in seen:
                seen.add(name)
                yield from self._bases(self._metrics[name], seen)

    def _built(self, name: str, filters: _Filters) -> Fragment:
        """The filters of a metric hold for everything that it is made of."""
        if not (metric := self._metrics.get(name)):
            raise InexpressibleError(f"the metric {name} {_ELSEWHERE}")
        kind, filters = _type(metric), (*filters, *_filters(metric))

        def part(it: Node) -> Fragment:
            if it.get("offset_window") or it.get("offset_to_grain"):
                raise InexpressibleError("it compares with an earlier period")
            return self._metric(it.text("name", "measure"), (*filters, *_filters(it)))

        if kind == "simple":
            return self._simple(metric, filters)
        if kind == "ratio":
            parts = [part(_input(metric, it)) for it in ("numerator", "denominator")]
            return fragments.filled("1.0 * __0 / NULLIF(__1, 0)", parts)
        if kind == "derived" and not metric.get("filters"):
            inputs = {it.text("alias", "name").lower(): it for it in _inputs(metric, "input_metrics", "metrics")}
            return fragments.expanded(
                metric.text("expr"), lambda it: part(inputs.get(it.name) or Node(name=it.name)), None
            )
        if metric.node("window").get("count") or isinstance(metric.get("window"), str):
            kind = "cumulative"
        elif metric.text("model"):  # as dbt had them before version 1.6
            table = self._table(metric.text("model"))
            tests = [
                f"{it.need('field')} {it.need('operator')} {it.get('value') or 'NULL'}"
                for it in metric.nodes("filters")
            ]
            counted = metric.text("expression", "sql").removeprefix("*") or "1"
            value, *conditions = (fragments.filled(it, [], table) for it in (counted, *tests))
            return fragments.aggregated(kind, value, conditions, table)
        raise InexpressibleError(f"it is a {kind} metric" + " with filters" * bool(metric.get("filters")))

    def _simple(self, metric: Node, filters: _Filters, *, is_additive: bool = False) -> Fragment:
        used = _input(metric, "measure")
        measure = self._measures.get(used.text("name")) if used.text("name") else metric
        if not measure or not (source := self._sources.get(measure.text("semantic_model"))):
            raise InexpressibleError(f"the measure {used.text('name')} {_ELSEWHERE}")
        if measure.get("non_additive_dimension") and not is_additive:
            raise InexpressibleError("it has a non-additive dimension")
        function, value = measure.need("agg").lower(), source.value(measure)
        if function in ("median", "percentile") and self._adapter == "bigquery":
            raise InexpressibleError("BigQuery has no exact percentile among its aggregates")
        if function == "sum_boolean":
            function, value = "sum", fragments.filled("CASE WHEN __0 THEN 1 ELSE 0 END", [value])
        elif function == "percentile":
            given = measure.node("agg_params") or measure
            is_discrete = given.flag("use_discrete_percentile") or given.text("percentile_type").lower() == "discrete"
            if not re.fullmatch(r"0?\.\d+|[01](?:\.0*)?", share := given.text("percentile")):
                raise InexpressibleError("its percentile is not between 0 and 1")
            function = f"PERCENTILE_{'DISC' if is_discrete else 'CONT'}({share}) WITHIN GROUP (ORDER BY {{}})"
        resolve = partial(self._called, source, _time_of(measure, source))
        conditions = [
            fragments.templated(it, _CALL, resolve, source.table) for it in dict.fromkeys((*filters, *_filters(used)))
        ]
        found = fragments.aggregated(function, value, conditions, source.table)
        filler = used.text("fill_nulls_with") or metric.text("fill_nulls_with")
        return fragments.filled(f"COALESCE(__0, {filler})", [found]) if filler else found

    def _called(self, source: _Source, time: str, call: re.Match[str]) -> Fragment:
        """What `Dimension('customer__region')` stands for: entities to follow, a name, and perhaps a grain."""
        path = [*re.findall(r"\w+", call["path"] or ""), *call["name"].lower().split("__")]
        grain = call["grain"] or call["then"]
        if path[-1] in _GRAINS and (len(path) > 2 or path[0] == "metric_time"):
            grain = path.pop()
        *links, name = [time] if path == ["metric_time"] else path
        found = [
            (end, member, joins)
            for end, joins in self._followed(source, links)
            if (member := (end.entities if call["kind"] == "Entity" else end.dimensions).get(name))
        ]
        if not found or (len(found) > 1 and found[0][2]):
            raise InexpressibleError(f"{call['name']} {'can be reached in several ways' if found else _ELSEWHERE}")
        end, member, joins = found[0]
        value = end.value(member)
        if joins and not fragments.ONE_COLUMN.fullmatch(value.sql):  # MetricFlow works it out before the outer join
            key = end.value(end.entities[links[-1]])
            value = fragments.filled("CASE WHEN __0 IS NOT NULL THEN __1 END", [key, value])
        value = value._replace(joins=joins)
        # MetricFlow compares a time at its grain, so that "<= '2024-01-31'" takes in all of that day.
        grain = (grain or _grain(member)).lower()
        if grain and grain not in _GRAINS:
            raise InexpressibleError(f"it filters at the grain {grain}")
        truncated = f"DATE_TRUNC('{grain}', __0)"
        if self._adapter == "bigquery":  # whose plain weeks start on Sunday
            truncated = f"DATETIME_TRUNC(__0, {'isoweek' if grain == 'week' else grain})"
        return fragments.filled("CAST(__0 AS DATE)" if grain == "day" else truncated, [value]) if grain else value

    def _followed(self, source: _Source, links: Sequence[str]) -> Iterator[tuple[_Source, tuple[Join, ...]]]:
        """Where the entities lead, the source itself first. MetricFlow follows two joins at most."""
        if not links or (len(links) == 1 and source.is_keyed_by(links[0])):
            yield source, ()
        if links and links[0] in source.entities and len(links) <= 2:
            for other in (it for it in self._keyed.get(links[0], ()) if it is not source):
                for end, joins in self._followed(other, links[1:]):
                    yield end, (Join(other.table, _on(source, other, links[0]).sql), *joins)


def _time_of(measure: Node, source: _Source) -> str:
    return measure.text("agg_time_dimension") or source.node.node("defaults").text("agg_time_dimension")


def _grain(dimension: Node) -> str:
    return (dimension.text("granularity") or dimension.node("type_params").text("time_granularity")).lower()


def _on(source: _Source, other: _Source, entity: str) -> Fragment:
    partitions = [{name for name, it in side.dimensions.items() if it.flag("is_partition")} for side in (source, other)]
    is_history = any((it.node("type_params") or it).get("validity_params") for it in other.dimensions.values())
    if is_history or partitions[0] & partitions[1]:
        raise InexpressibleError(f"the join to {other.table.name} also depends on time")
    return fragments.filled("__0 = __1", [it.value(it.entities[entity]) for it in (source, other)])


def _span(window: object) -> str:
    """Such as "7 days". A manifest has it in parts."""
    return (
        f"{window.text('count')} {window.text('granularity')}".strip()
        if isinstance(window, Node)
        else str(window or "")
    )


def _formula(metric: Node) -> str:
    """In terms of other metrics, which recall then brings along."""
    inputs = _inputs(metric, "input_metrics", "metrics", "numerator", "denominator")
    if any(it.get(key) for it in (metric, *inputs) for key in ("filter", "filters", "offset_to_grain")):
        return ""

    def worded(it: Node) -> str:
        offset = _span(it.get("offset_window"))
        return f"({it.text('name')} {offset} earlier)" if offset else it.text("name")

    names = {it.text("alias", "name"): worded(it) for it in inputs}
    derived = re.sub(r"\w+", lambda it: names.get(it[0], it[0]), metric.text("expr"))
    return derived if _type(metric) == "derived" else " / ".join(map(worded, inputs))
