"""What the assistant says to the model."""

import re
from collections.abc import Iterable

from memori_sql.results import Schema, Verdict
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.table import Table
from memori_sql.text.strings import one_line, without_reasoning

INSTRUCTIONS = """You write {dialect} queries for this database.

{ddl}

Answer with one SELECT statement and nothing else. If the message asks for no data, answer with one short sentence."""
RETRY = "Error: {problem}\nAnswer with the corrected SELECT statement and nothing else."
RETRY_OR_KEEP = """Error: {problem}
If the user's question asked for this exception, answer with the one word KEEP. Otherwise answer with the corrected \
SELECT statement and nothing else."""
_MOST_TABLES = 60
_LONGEST_COMMENT = 200


def instructions(schema: Schema, question: str) -> str:
    """A large schema is cut down to the tables that the question is likeliest to need."""
    names = list(schema.tables)
    if len(names) > _MOST_TABLES:
        likely = Catalog({it.lower(): Table(it, schema.tables[it]) for it in names}).likelihoods(question)
        names = sorted(sorted(names, key=lambda it: -likely.get(it.lower(), 0))[:_MOST_TABLES])
    return INSTRUCTIONS.format(dialect=schema.dialect, ddl="\n".join(_declaration(schema, name) for name in names))


def violated(verdicts: Iterable[Verdict]) -> str:
    broken = (f"{it.memory.text}{f' ({it.memory.sql})' if it.memory.sql else ''}: {it.reason}" for it in verdicts)
    return "the query goes against what is known of the data or was said earlier. " + "; ".join(map(one_line, broken))


def sets_aside(reply: str) -> bool:
    """Whether it is the answer that `RETRY_OR_KEEP` offers."""
    return re.findall(r"\w+", without_reasoning(reply).upper()) == ["KEEP"]


def _declaration(schema: Schema, table: str) -> str:
    columns = []
    for number, (column, kind) in enumerate(schema.tables[table].items(), 1):
        other, _, theirs = schema.foreign_keys.get(f"{table}.{column}", "").rpartition(".")
        key = f" REFERENCES {_path(other, schema)} ({_quoted(theirs, schema)})" if other else ""
        comma = "," if number < len(schema.tables[table]) else ""
        note = one_line(schema.comments.get(f"{table}.{column}", ""))[:_LONGEST_COMMENT]
        columns.append(f"  {_quoted(column, schema)} {one_line(kind)}{key}{comma}{note and f' -- {note}'}\n")
    return f"CREATE TABLE {_path(table, schema)} (\n{''.join(columns)});"


def _path(table: str, schema: Schema) -> str:
    return ".".join(_quoted(part, schema) for part in table.split(".", 1))


def _quoted(name: str, schema: Schema) -> str:
    if re.fullmatch(r"[a-z_][a-z0-9_]*", name):
        return name
    mark = "`" if schema.dialect in ("mysql", "mariadb", "bigquery", "databricks") else '"'
    return mark + one_line(name).replace(mark, 2 * mark) + mark
