"""Reads dbt: the YAML files of a project, `manifest.json` and `semantic_manifest.json`. Metrics are in `metricflow`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from memori_sql.transfer import fragments, semantics
from memori_sql.transfer.documents import Node
from memori_sql.transfer.entries import Notice, Reading
from memori_sql.transfer.formats import metricflow
from memori_sql.transfer.fragments import Fragment, Table
from memori_sql.transfer.semantics import About

_RELATIONS = ("models", "seeds", "snapshots")
_METRIC_KEYS = ("type_params", "calculation_method", "numerator", "input_metrics", "input_metric", "base_metric")
_TELLTALES = {
    **dict.fromkeys(_RELATIONS, ("columns", "semantic_model", "config", "tests", "data_tests", "versions")),
    "sources": ("tables",),
    **dict.fromkeys(("semantic_models", "semantic_model"), ("model", "node_relation")),
    **dict.fromkeys(("metrics", "metric"), (*_METRIC_KEYS, "model")),
}
_DOC = re.compile(r"\{\{-?\s*doc\([^)]*?['\"](\w+)['\"]\s*\)\s*-?\}\}")
_DOCS_BLOCK = re.compile(r"(?s)\{%-?\s*docs\s+(\w+)\s*-?%\}((?:(?!\{%-?\s*docs\s).)*?)\{%-?\s*enddocs")
_JINJA = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}")
_VARIABLE = re.compile(r"""\{\{-?\s*(?:env_)?var\(\s*['"](\w+)['"](?:\s*,\s*['"]([^'"]*)['"])?\s*\)\s*-?\}\}""")
_ALIAS = re.compile(r"(?s)\bconfig\s*\((?:(?!\}\}).)*?\balias\s*=\s*['\"](\w+)['\"]")


def matches(document: Node) -> bool:
    if "dbt_schema_version" in document.node("metadata"):
        return "/manifest/" in document.node("metadata").text("dbt_schema_version")
    if "catalog" in document:  # Wren's MDL has models with columns too
        return False
    items = [(key, it) for key in _TELLTALES for it in document.listed(key) if isinstance(it, Node) and "name" in it]
    is_versioned = document.get("version") == "2"
    return any(not it.keys().isdisjoint(_TELLTALES[key]) or (is_versioned and key in _RELATIONS) for key, it in items)


def beside_yaml(texts: Mapping[Path, str], settings: Node, profiles: Node) -> Node:
    """What the other files of a project add, as one more document: docs blocks, aliases, variables and the adapter."""
    blocks = (it for path, text in texts.items() if path.suffix == ".md" for it in _DOCS_BLOCK.findall(text))
    aliases = {path.stem: found[1] for path, text in texts.items() if (found := _ALIAS.search(text))}
    given = settings.node("vars") | settings.node("vars").node(settings.text("name"))
    profile = profiles.node(settings.text("profile"))
    return Node(
        doc_blocks=Node(blocks),
        aliases=Node(aliases),
        variables=Node({name: it for name, it in given.items() if isinstance(it, str)}),
        adapter=profile.node("outputs").node(profile.text("target")).text("type"),
    )


def read(documents: Sequence[Node]) -> Reading:
    documents = [_as_properties(it) if "dbt_schema_version" in it.node("metadata") else it for it in documents]
    project, model = _Project(documents), semantics.Model()
    layer = metricflow.Layer(documents, project.table, project.about)
    yield from layer.joins(model)
    for node, table in project.relations:
        is_raw = table in project.sources
        yield from semantics.note(project.about(node), table, is_raw=is_raw)
        for column in node.nodes("columns"):
            tests = list(_tests(column))
            listed = [it for name, test in tests if name == "accepted_values" for it in test.texts("values")]
            values = [text for it in listed if (text := project.resolved(it))]
            yield from semantics.note(
                project.about(column)._replace(values=values), table, column.need("name"), is_raw=is_raw
            )
            for name, test in tests:
                field = test.texts("field") or test.texts("to_columns")
                if field and name in ("relationships", "foreign_key"):
                    other = project.table(test.text("to"))
                    build = partial(_equality, table, column.need("name"), other, field[0])
                    sides = [
                        "one" if project.is_unique(*it) else "many"
                        for it in ((table, column["name"]), (other, field[0]))
                    ]
                    yield from model.join(test, table, other, build, " to ".join(sides) * (sides[1] == "one"))
    yield from layer.members(model)
    if project.unresolved:
        names = ", ".join(sorted(project.unresolved)[:5])
        yield Notice("remark", f"Jinja is left out, such as {names}; manifest.json has it resolved")


def _equality(left: Table, ours: str, right: Table, theirs: str) -> Fragment:
    return fragments.filled("__0 = __1", [fragments.filled(ours, [], left), fragments.filled(theirs, [], right)])


def _tests(column: Node) -> Iterator[tuple[str, Node]]:
    """The name and the arguments of each test or constraint."""
    given = [it for key in ("tests", "data_tests", "constraints") for it in column.listed(key)]
    for test in (it if isinstance(it, Node) else Node(type=it) for it in given if isinstance(it, Node | str)):
        name = test.text("test_name", "type") or next(iter(test), "")
        arguments = test.node(name) or test
        yield name, arguments.node("arguments") or arguments


def _as_properties(manifest: Node) -> Node:
    """A manifest in the shape of a YAML file."""
    tests: dict[tuple[str, str], list[Node]] = {}
    for node in manifest.nodes("nodes"):
        if (test := node.node("test_metadata")) and node.text("column_name"):
            owner = node.text("attached_node") or "".join(node.node("depends_on").texts("nodes")[-1:])
            call = Node({test.text("name"): test.node("kwargs")})
            tests.setdefault((owner, node.text("column_name")), []).append(call)

    def tested(node: Node) -> Node:
        columns = [it.plus(tests=tests.get((node.text("unique_id"), it.text("name")))) for it in node.nodes("columns")]
        return node.plus(columns=columns, metrics=None)

    return Node(
        models=[tested(it) for it in manifest.nodes("nodes") if f"{it.text('resource_type')}s" in _RELATIONS],
        sources=[it.plus(name=it.text("source_name"), tables=[tested(it)]) for it in manifest.nodes("sources")],
        semantic_models=manifest.nodes("semantic_models"),
        metrics=manifest.nodes("metrics"),
        adapter=manifest.node("metadata").text("adapter_type"),
    )


class _Project:
    def __init__(self, documents: Sequence[Node]) -> None:
        self._blocks = {name: text for it in documents for name, text in it.node("doc_blocks").items()}
        self._aliases = {name: text for it in documents for name, text in it.node("aliases").items()}
        self._variables = {name: text for it in documents for name, text in it.node("variables").items()}
        self._tables: dict[str, Table] = {}
        self.relations: list[tuple[Node, Table]] = []
        self.sources: set[Table] = set()
        self.unresolved: set[str] = set()
        for document in documents:
            for node in filter(metricflow.is_enabled, document.nodes(*_RELATIONS)):
                self._add_model(node)
            for source in filter(metricflow.is_enabled, document.nodes("sources")):
                for node in filter(metricflow.is_enabled, source.nodes("tables")):
                    schema = self.resolved(source.text("schema")) or source.text("name")
                    parts = (schema, self.resolved(node.text("identifier")) or node.need("name"))
                    table = Table.of(node.need("name"), ".".join(parts))
                    self._tables[f"{source.need('name')}.{table.name}"] = table
                    self.relations.append((node, table))
                    self.sources.add(table)

    def _add_model(self, node: Node) -> None:
        name, versions = node.need("name"), {it.need("v"): it for it in node.nodes("versions")}
        latest = node.text("latest_version") or max(versions, key=lambda it: it.zfill(9), default="")
        version = node.text("version") or latest
        alias = versions.get(version, Node()).node("config").text("alias") or node.text("alias")
        versioned = f"{name}_v{version}" if version else name
        table = Table.of(name, alias or self._aliases.get(versioned) or node.node("config").text("alias") or versioned)
        self._tables[versioned] = table
        if version == latest or not latest:
            self._tables[name] = table
        if node.node("config").text("materialized") != "ephemeral":  # such a model is in no database
            self.relations.append((node.plus(columns=[it for it in node.nodes("columns") if "name" in it]), table))

    def is_unique(self, table: Table, column: str) -> bool:
        return (table, column.lower()) in self._unique

    @cached_property
    def _unique(self) -> set[tuple[Table, str]]:
        columns = ((table, it) for node, table in self.relations for it in node.nodes("columns"))
        return {
            (table, it.need("name").lower())
            for table, it in columns
            if any(name in ("unique", "primary_key") for name, _ in _tests(it))
        }

    def table(self, call: str) -> Table:
        """Of `ref('orders')` or `source('shop', 'orders')`."""
        version = re.search(r"\bv(?:ersion)?\s*=\s*['\"]?(\w+)", call)
        names = re.findall(r"['\"]([^'\"]+)['\"]", call[: version.start()] if version else call) or [call]
        if re.search(r"\bsource\s*\(", call):
            return self._tables.get(dotted := ".".join(names)) or Table.of(names[-1], dotted)
        name = f"{names[-1]}_v{version[1]}" if version else names[-1]
        return self._tables.get(name) or Table.of(name, self._aliases.get(name, name))

    def resolved(self, text: str) -> str:
        """A variable has the project's value, or else its default. Any other Jinja leaves the text empty."""
        text = _VARIABLE.sub(lambda it: self._variables.get(it[1]) or it[2] or it[0], text)
        self.unresolved.update(found := [it[:60] for it in _JINJA.findall(text)])
        return "" if found else text

    def about(self, node: Node) -> About:
        described = _DOC.sub(lambda it: self._blocks.get(it[1], it[0]), node.text("description"))
        described = "" if described.startswith("Metric created from measure ") else described  # dbt's own filler
        self.unresolved.update(it[:60] for it in _JINJA.findall(described))
        synonyms = [*node.texts("label"), *(node.node("config").node("meta") or node.node("meta")).texts("synonyms")]
        return About(node, node.need("name"), _JINJA.sub("", described).strip(), synonyms)
