"""Reads and writes Apache Ossie (Open Semantic Interchange).

What Ossie has no field for is written as a custom extension, so that an export comes back as it was.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from memori_sql.errors import InvalidInputError
from memori_sql.transfer import documents
from memori_sql.transfer.documents import Node
from memori_sql.transfer.entries import DIGEST, Entry, Reading, same_as, sentences
from memori_sql.transfer.formats import snowflake
from memori_sql.types import SOURCE, SYNONYM_OF, Memory

_QUALIFIER = re.compile(r"""'[^']*'|\b([^\W\d]\w*)\.[\w"]+(?![\w.])""")
_VENDOR = "MEMORI_SQL"
_COMMON = "COMMON"  # version 0.1.1 has a fixed list of vendors, so there ours is a key under this one
_SQL_DIALECTS = ("ANSI_SQL", "OSSIE_SQL_2026", "SNOWFLAKE", "DATABRICKS", "BIGQUERY")  # the most portable first


def matches(document: Node) -> bool:
    """A file lists its models, or in newer drafts is one."""
    if any(isinstance(it, Node) and "datasets" in it for it in document.listed("semantic_model")):
        return True
    return any(isinstance(it, Node) and "source" in it for it in document.listed("datasets"))


def read(files: Sequence[Node]) -> Reading:
    for file in files:
        for model in file.nodes("semantic_model") or [file]:
            yield from _model(model)


def _model(document: Node) -> Reading:
    """It is read as a Snowflake model, which says the same things in other words."""
    model, tables, joins = _translated(document), [_translated(it) for it in document.nodes("datasets")], []
    for node in document.nodes("relationships"):
        if len(ours := node.texts("from_columns")) != len(theirs := node.texts("to_columns")):
            raise node.error("`from_columns` and `to_columns` must be equally long")
        pairs = [Node(left_column=left, right_column=right) for left, right in zip(ours, theirs, strict=True)]
        joins.append(node.plus(left_table=node.need("from"), right_table=node.need("to"), relationship_columns=pairs))
    for node in (it for parent in (*tables, model) for it in parent.nodes("columns", "metrics")):
        if node[snowflake.READ_ALREADY]:
            yield _restored(node.plus(**_extension(node)), node.text("expr"))
    for node in _extension(document).nodes("terms"):
        yield _restored(node, node.text("sql"))
    tables = [it.plus(base_table=it.need("source")) for it in tables]
    advice = sentences(_instructions(document), model.text("custom_instructions"))
    yield from snowflake.read_model(model.plus(tables=tables, relationships=joins, custom_instructions=advice), None)


def _translated(node: Node) -> Node:
    """Snowflake's exports keep synonyms, filters and the metrics of one table in an extension."""
    with suppress(InvalidInputError):
        node = node.plus(**{key: it for key, it in _extension(node, "SNOWFLAKE").items() if key not in node})
    if isinstance(node.get("expression"), Node):
        given = {it.text("dialect").upper(): it.text("expression") for it in node.node("expression").nodes("dialects")}
        node = node.plus(expr=next((given[it] for it in _SQL_DIALECTS if it in given), ""))
    elif sql := node.text("expression"):
        node = node.plus(expr=sql)
    is_ours = bool(_extension(node))
    return node.plus(
        description=node.get("description") if is_ours else sentences(node.text("description"), _instructions(node)),
        synonyms=[*node.node("ai_context").texts("synonyms"), *node.texts("synonyms")],
        columns=[_translated(it) for it in node.nodes("fields")],
        **{key: [_translated(it) for it in node.nodes(key)] for key in ("metrics", "filters")},
        **{snowflake.READ_ALREADY: is_ours},
    )


def _instructions(node: Node) -> str:
    context = node.get("ai_context")
    return context.text("instructions") if isinstance(context, Node) else node.text("ai_context")


def _extension(node: Node, vendor: str = _VENDOR) -> Node:
    """Snowflake writes `vendor` and `content`, where the specification has `vendor_name` and `data`."""
    for it in (it for it in node.nodes("custom_extensions") if it.text("vendor_name", "vendor").upper() == vendor):
        found = it.node("content") or it.node("data") or next(documents.of_json(it.text("data", "content") or "{}"))
        if not isinstance(found, Node):
            raise node.error(f"the data of the extension {vendor} must be a JSON object")
        return found
    with suppress(InvalidInputError):
        return _extension(node, _COMMON).node(_VENDOR) if vendor == _VENDOR else Node()
    return Node()


def _restored(node: Node, sql: str) -> Entry:
    options: dict[str, Any] = {name: node.text(name) or None for name in ("importance", "expires_at")}
    try:
        options |= {"locked": node.flag("locked"), "metadata": json.loads(node.text("metadata") or "null")}
    except (ValueError, RecursionError):
        raise node.error("`metadata` must be JSON") from None
    return Entry(
        where=node.where,
        kind=node.need("kind"),
        name="" if node.flag("has_no_key") else node.need("name"),
        definition=node.text("description"),
        is_worded=node.flag("is_worded"),
        sql=sql or None,
        tables=tuple(node.texts("tables")),
        synonyms=node.node("ai_context").texts("synonyms"),
        options=options,
    )


def written(name: str, memories: Sequence[Memory], version: str) -> dict[str, Any]:
    """A metric with a fragment is a metric, and a term with a fragment on one table is a field of that table."""
    keys, synonyms = {it.key for it in memories}, dict[str, list[str]]()
    folded = {it: terms for it in memories if (terms := _stands_for(it)) and keys >= set(terms)}
    for it, terms in folded.items():
        for term in terms:
            synonyms.setdefault(term, []).append(it.key or "")
    datasets: dict[str, dict[str, Any]] = {}
    metrics, others = list[Any](), list[Any]()
    for it in (it for it in memories if it not in folded):
        item, extras = _item(it, synonyms.get(it.key or "", []))
        tables = it.tables or sorted({name.lower() for name in _QUALIFIER.findall(it.sql or "") if name})
        for table in tables:
            bare = table.rpartition(".")[2]
            is_taken = datasets.get(bare, {}).get("source", table) != table
            dataset = datasets.setdefault(label := table if is_taken else bare, {"name": label, "source": table})
        if not it.sql or (it.kind != "metric" and len(tables) != 1):
            others.append(item | extras | ({"sql": it.sql} if it.sql else {}))
            continue
        item |= {"expression": {"dialects": [{"dialect": "ANSI_SQL", "expression": it.sql}]}} | _extended(
            extras, version
        )
        (metrics if it.kind == "metric" else dataset.setdefault("fields", [])).append(item)
    # The schema demands a dataset, even of a glossary that names no table.
    model = {"name": name, "datasets": list(datasets.values()) or [{"name": "none", "source": "SELECT 1"}]}
    return {
        "version": version,
        "semantic_model": [model | {"metrics": metrics} | _extended({"terms": others}, version)],
    }


def _stands_for(memory: Memory) -> list[str]:
    """The terms that it is a synonym of, unless someone has made more of it since."""
    terms = list(map(str, found)) if isinstance(found := memory.metadata.get(SYNONYM_OF), list) else []
    return terms if memory.text == f"{memory.key}: {same_as(terms)}" and not (memory.sql or memory.locked) else []


def _item(memory: Memory, synonyms: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """What Ossie has fields for, and the rest."""
    is_named = memory.key and re.match(rf"{re.escape(memory.key)}(?:\Z|: \S)", memory.text)
    metadata = {key: it for key, it in memory.metadata.items() if key not in (SOURCE, DIGEST, SYNONYM_OF)}
    item = {
        "name": memory.key or f"{memory.kind}_{memory.id}",
        "description": memory.text[len(memory.key or "") + 2 :] if is_named else memory.text,
        "ai_context": synonyms and {"synonyms": synonyms},
    }
    extras = {
        "kind": memory.kind,
        "has_no_key": not memory.key,
        "is_worded": not is_named,
        "tables": memory.tables,
        "importance": memory.importance,
        "locked": memory.locked,
        "expires_at": memory.expires_at and memory.expires_at.isoformat(),
        "metadata": metadata and json.dumps(metadata, ensure_ascii=False),
    }
    return {key: it for key, it in item.items() if it}, {key: it for key, it in extras.items() if it}


def _extended(data: dict[str, Any], version: str) -> dict[str, Any]:
    vendor, data = (_COMMON, {_VENDOR: data}) if version == "0.1.1" else (_VENDOR, data)
    return {"custom_extensions": [{"vendor_name": vendor, "data": json.dumps(data, ensure_ascii=False)}]}
