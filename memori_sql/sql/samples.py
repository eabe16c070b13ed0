"""Reads the values of the text columns that have few, so that a fragment can be spelled as the data is."""

import re
import time
from dataclasses import replace
from typing import Any

from sqlalchemy import Engine, func, select, sql

from memori_sql.errors import log
from memori_sql.sql import bigquery, runner
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.table import Table
from memori_sql.text.secrets import redact
from memori_sql.text.strings import one_line

_MOST_VALUES = 25
_LONGEST_VALUE = 60
_MOST_ROWS = 100_000  # that are read of each column
_SECONDS_EACH = 5.0
_SECONDS = 60.0
_TEXT = re.compile(r"(?i)(?!.*(?:\[\]|array|struct|map)).*(?:char|text|string|enum)|$")  # SQLite needs no type


def sampled(engine: Engine, catalog: Catalog) -> Catalog:
    """Views come last, since they may be slow. What the time does not reach goes without values."""
    engine = bigquery.with_a_limit_on_bytes(engine) if engine.dialect.name == "bigquery" else engine
    deadline, tables = time.monotonic() + _SECONDS, dict(catalog.tables)
    for name, table in sorted(catalog.tables.items(), key=lambda it: it[1].definition is not None):
        values = {}
        for column in (name for name, kind in table.columns.items() if _TEXT.match(kind)):
            if (left := deadline - time.monotonic()) <= 0:
                log.warning("sampling stopped after %g s, at %s; pass schemas= to sample fewer tables", _SECONDS, name)
                return replace(catalog, tables=tables)
            if found := _values(engine, table, column, min(left, _SECONDS_EACH)):
                values[column] = found
                tables[name] = replace(table, values=values)
    return replace(catalog, tables=tables)


def _values(engine: Engine, table: Table, column: str, seconds: float) -> list[str]:
    schema, _, name = table.name.rpartition(".")
    value = sql.table(name, sql.column(column), schema=schema or None).c[column]
    rows = select(value.label("it")).where(value.is_not(None)).limit(_MOST_ROWS).subquery()
    query = select(rows.c.it).group_by(rows.c.it).order_by(func.count().desc(), rows.c.it).limit(_MOST_VALUES + 1)
    dialect: Any = type(engine.dialect)  # with the driver's own style of parameters, a % in a name would be doubled
    written = str(query.compile(dialect=dialect(paramstyle="named"), compile_kwargs={"literal_binds": True}))
    try:
        found = runner.run(engine, written, seconds=seconds, most_rows=_MOST_VALUES)
    except runner.QueryError as error:
        log.warning("%s.%s is not sampled: %s", table.name, column, error)
        return []
    values = [it for (it,) in found.rows]
    is_a_code = all(isinstance(it, str) and len(it) <= _LONGEST_VALUE and redact(it) == it for it in values)
    return [it for it in values if one_line(it) == it.strip()] if is_a_code and not found.truncated else []
