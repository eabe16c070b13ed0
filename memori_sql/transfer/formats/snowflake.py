"""Reads Snowflake's semantic models and semantic views, in YAML."""

from collections.abc import Iterator, Sequence
from functools import partial

from memori_sql.transfer import fragments, semantics
from memori_sql.transfer.documents import Node
from memori_sql.transfer.entries import Entry, Notice, Reading
from memori_sql.transfer.fragments import Fragment, InexpressibleError, Table
from memori_sql.transfer.logical import Member, Names
from memori_sql.transfer.semantics import About, Role

READ_ALREADY = "#read already"  # marks a member that is only there for others to refer to

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("dimensions", "time_dimensions", "facts", "measures", "columns"), "column"),
    "filters": "filter",
    "metrics": "metric",
}


def matches(document: Node) -> bool:
    return any(isinstance(it, Node) and "base_table" in it for it in document.listed("tables"))


def read(documents: Sequence[Node]) -> Reading:
    for document in documents:
        yield from read_model(document, "snowflake")


def read_model(document: Node, dialect: str | None) -> Reading:
    tables = [(it, _table(it)) for it in document.nodes("tables")]
    members = [it for node, table in (*tables, (document, None)) for it in _members(node, table)]
    variables = {it.need("name").lower(): it.text("default_value") for it in document.nodes("variables")}
    names = Names([it for _, it in tables], [it for _, role, it in members if role != "filter"], dialect, variables)
    model = semantics.Model()
    for node in document.nodes("relationships"):
        left, right = names.table(node.need("left_table")), names.table(node.need("right_table"))
        cardinality = node.text("relationship_type").lower().replace("_", " ") or "many to one"
        yield from model.join(node, left, right, partial(_condition, names, node, left, right), cardinality)
    for node, table in tables:
        yield from semantics.note(_about(node), table)
    for node, role, member in (it for it in members if not it[0].get(READ_ALREADY)):
        formula = " of ".join(filter(None, (node.text("default_aggregation"), node.text("expr"))))
        about = _about(node)._replace(formula="" if member.obstacle else formula)
        role = "filter" if "filter" in node.texts("labels") else role
        yield from model.member(about, role, member.table, partial(_built, names, node, member))
    for node in document.nodes("verified_queries"):
        try:
            sql = names.query(node.text("sql"))
            question = node.text("question") or node.need("name")
            yield Entry(where=node.where, kind="example", definition=question, sql=sql)
        except InexpressibleError as error:
            yield Notice("remark", f"{node.where}: the verified query is left out, because {error}")
    advice = document.node("module_custom_instructions").text("sql_generation") or document.text("custom_instructions")
    yield from semantics.advice(document, document.text("name"), advice)


def _table(node: Node) -> Table:
    base = node.node("base_table")
    dotted = ".".join(filter(None, map(base.text, ("database", "schema", "table"))))
    return Table.of(node.need("name"), base.text("definition") or dotted or node.text("base_table"))


def _about(node: Node) -> About:
    return About(node, node.need("name"), node.text("description"), node.texts("synonyms"), node.texts("sample_values"))


def _members(parent: Node, table: Table | None) -> Iterator[tuple[Node, Role, Member]]:
    for key, role in _ROLES.items():
        for node in parent.nodes(key):
            obstacle = "it has non-additive dimensions" if node.get("non_additive_dimensions") else ""
            name = node.need("name")
            sql = name if node.get("expr") is None and role == "column" else node.text("expr")
            yield node, role, Member(table, name, sql, role == "metric", obstacle)


def _built(names: Names, node: Node, member: Member) -> Fragment:
    """A measure is a value of each row, and with a default aggregation a metric too."""
    if node.get("using_relationships") and len(names.fragment(member).tables) > 1:
        raise InexpressibleError("it chooses among several joins")
    found, function = names.fragment(member), node.text("default_aggregation")
    is_plain = found.grains or not member.table or function.lower() in ("", "none", "aggregation_type_unknown")
    return found if is_plain or not member.table else fragments.aggregated(function, found, [], member.table)


def _condition(names: Names, node: Node, left: Table, right: Table) -> Fragment:
    columns = node.nodes("relationship_columns")
    if any(it.text("type").lower() in ("asof", "range") or "right_range" in it for it in columns):
        raise InexpressibleError("it is an ASOF or range join")
    return names.equality(left, right, [(it.need("left_column"), it.need("right_column")) for it in columns])
