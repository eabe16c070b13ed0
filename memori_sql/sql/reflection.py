"""Reads the schema of the user's database, and none of its rows."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, Engine, Inspector, inspect, text
from sqlalchemy.engine.reflection import ObjectKind
from sqlalchemy.exc import SAWarning, SQLAlchemyError

from memori_sql.errors import InvalidInputError, log
from memori_sql.sql import bigquery, sources
from memori_sql.sql.catalog import Catalog, keyed
from memori_sql.sql.parser import known_dialect
from memori_sql.sql.table import Table, short
from memori_sql.text.strings import storable

_SYSTEM = re.compile(
    r"(?i)information_schema|pg_.*|mysql|performance_schema|sys|system|guest|_?timescaledb_.*"
    r"|db_(?:owner|(?:access|security|ddl)admin|backupoperator|(?:deny)?data(?:read|writ)er)"
)
_IGNORE_CASE = ("sqlite", "duckdb", "mysql", "mariadb", "mssql", "bigquery", "databricks", "trino")  # of columns
_USABLE = text("SELECT nspname FROM pg_namespace WHERE has_schema_privilege(oid, 'USAGE')")
_PARENTS = text("""
    SELECT c.relname, CAST(CAST(i.inhparent AS regclass) AS text) FROM pg_inherits i
    JOIN pg_class c ON c.oid = i.inhrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = coalesce(:schema, current_schema())""")
# SQLite has no comments on columns, but keeps those in the CREATE TABLE.
_SQLITE_TABLES = text("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
_COMMENTED = re.compile(r"""(?m)^[ \t]*["`\[]?(\w+)[^\n]*?--[ \t]*([^\r\n]+)""")
# duckdb-engine borrows Postgres's reflection, whose queries DuckDB cannot run.
_DUCKDB_DEFAULT = text("SELECT current_database(), current_schema()")
_DUCKDB_COLUMNS = text("""
    SELECT c.schema_name, c.table_name, c.column_name, c.data_type, c.comment, v.sql
    FROM duckdb_columns() c LEFT JOIN duckdb_views() v ON v.view_oid = c.table_oid
    WHERE c.database_name = current_database() AND NOT c.internal ORDER BY 1, 2, c.column_index""")
_DUCKDB_KEYS = text("""
    SELECT schema_name, table_name, constraint_column_names, referenced_table, referenced_column_names
    FROM duckdb_constraints() WHERE database_name = current_database()
    AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY') ORDER BY constraint_type""")
_OF_MYSQL = "SELECT routine_name, routine_definition FROM information_schema.routines WHERE routine_type = 'FUNCTION'"
_FUNCTIONS = {
    "postgresql": """
        SELECT p.proname, pg_get_functiondef(p.oid) FROM pg_proc p
        JOIN pg_namespace n ON n.oid = p.pronamespace JOIN pg_language l ON l.oid = p.prolang
        WHERE n.nspname NOT IN ('pg_catalog', 'information_schema') AND l.lanname NOT IN ('c', 'internal')""",
    "duckdb": """
        SELECT function_name, macro_definition FROM duckdb_functions() WHERE NOT internal AND macro_definition > ''""",
    "mysql": _OF_MYSQL,
    "mariadb": _OF_MYSQL,
}
_BEFORE_THE_QUERY = re.compile(r"(?is)\A\s*create\b.*?\bas\b(?=[\s(]*(?:select|with|from|values)\b)")


def read(engine: Engine, schemas: Sequence[str] | None = None) -> Catalog:
    """The tables and views of those schemas, or of all but the system's. This library's own tables are left out."""
    with sources.connected(engine) as connection:
        return through(connection, schemas)


def through(connection: Connection, schemas: Sequence[str] | None = None) -> Catalog:
    engine = connection.engine
    with warnings.catch_warnings(action="ignore", category=SAWarning):
        if engine.dialect.name == "duckdb":
            database, default = connection.execute(_DUCKDB_DEFAULT).one()
            by_schema = _of_duckdb(connection)
            wanted = _chosen(list(by_schema), schemas)
        elif engine.dialect.name == "bigquery":
            database, default = engine.url.host, bigquery.default_dataset(connection)
            by_schema = bigquery.tables(connection, lambda names: _chosen(names, schemas))
            wanted = list(by_schema)
        else:
            inspector = inspect(connection)
            database, default = engine.url.database, inspector.default_schema_name or ""
            is_postgres = engine.dialect.name == "postgresql"
            names = list(connection.scalars(_USABLE)) if is_postgres else inspector.get_schema_names()
            wanted = _chosen(names or [default], schemas)
            by_schema = {it: _of_schema(inspector, connection, it, is_needed=bool(schemas)) for it in wanted}

    def named(schema: str, table: Table) -> Table:
        quoted = {it: quoted for it in table.columns if (quoted := _quoted(engine, it)) != it}
        return replace(table, name=table.name if schema == default else f"{schema}.{table.name}", quoted=quoted)

    found = (named(schema, table) for schema in wanted for table in by_schema[schema])
    tables = keyed(it for it in found if not short(it.name).startswith(sources.OWN_TABLES))
    is_a_qualifier = database and engine.dialect.name != "sqlite" and database not in wanted
    qualifiers = [*(database.split("/") if is_a_qualifier else ()), default]  # Snowflake's is "database/schema"
    return Catalog(tables, known_dialect(engine.dialect.name), True, [it.lower() for it in qualifiers if it])


def functions(connection: Connection) -> frozenset[tuple[str, str]]:
    """The name and the code of each function that was added to the database. The code is "" if it is not shown."""
    query = _FUNCTIONS.get(connection.dialect.name)
    rows = connection.execute(text(query)) if query else ()
    return frozenset((name.lower(), (code or "").lower()) for name, code in rows)


def is_the_systems(table: str) -> bool:
    schema, _, name = table.lower().rpartition(".")
    return bool(_SYSTEM.fullmatch(short(schema)) or re.fullmatch(r"(?:pg|sqlite|duckdb)_\w+|dual", name))


def _chosen(names: Sequence[str], schemas: Sequence[str] | None) -> list[str]:
    own = [it for it in names if not _SYSTEM.fullmatch(it)]
    if schemas is None:
        return own
    by_name = {it.lower(): it for it in names} | {it: it for it in names}
    if missing := [it for it in schemas if it not in by_name and it.lower() not in by_name]:
        raise InvalidInputError(f"the database has no schema {missing[0]!r}; it has {', '.join(sorted(own)[:20])}")
    return [by_name.get(it) or by_name[it.lower()] for it in schemas]


def _quoted(engine: Engine, column: str) -> str:
    quote = engine.dialect.identifier_preparer.quote
    is_plain = engine.dialect.name in _IGNORE_CASE and quote(column.lower()) == column.lower()
    return column if is_plain or quote(column) == column else str(quote(column)).replace("%%", "%")


def _definition(statement: str) -> str:
    return storable(_BEFORE_THE_QUERY.sub("", statement)).strip().rstrip(";")


def _of_duckdb(connection: Connection) -> dict[str, list[Table]]:
    found: dict[tuple[str, str, str | None], list[Any]] = {}
    for schema, table, *column, view in connection.execute(_DUCKDB_COLUMNS):
        found.setdefault((schema, table, view), []).append(column)
    keys: dict[tuple[str, str], list[list[str]]] = {}
    references: dict[tuple[str, str], dict[str, str]] = {}
    for schema, table, own, other, theirs in connection.execute(_DUCKDB_KEYS):
        keys.setdefault((schema, table), []).extend([] if other else [own])
        references.setdefault((schema, table), {}).update(zip(own, (f"{other}.{it}" for it in theirs), strict=False))
    by_schema: dict[str, list[Table]] = {}
    for (schema, table, view), columns in found.items():
        types, notes = {name: kind for name, kind, _ in columns}, {name: note for name, _, note in columns if note}
        read = Table(table, types, references.get((schema, table), {}), notes, keys=keys.get((schema, table), []))
        by_schema.setdefault(schema, []).append(replace(read, definition=view and _definition(view)))
    return by_schema


def _of_schema(inspector: Inspector, connection: Connection, schema: str, *, is_needed: bool) -> list[Table]:
    """A schema that nobody asked for may be closed to this role."""
    is_default = schema == (inspector.default_schema_name or "")
    try:
        return list(_reflected(inspector, connection, None if is_default else schema))
    except SQLAlchemyError as error:
        if is_needed or is_default:
            raise
        connection.rollback()
        log.warning("the schema %r is left out: %s", schema, sources.cause(error, connection.engine.url))
        return []


def _reflected(inspector: Inspector, connection: Connection, schema: str | None) -> Iterator[Table]:
    keys: Mapping[Any, Any] = {}
    constraints: Mapping[Any, Any] = {}
    views = dict.fromkeys(inspector.get_view_names(schema), "")
    with suppress(NotImplementedError):
        keys = inspector.get_multi_foreign_keys(schema)
    unique: dict[Any, list[Sequence[Any]]] = {}
    with suppress(NotImplementedError):
        unique = {name: [it["constrained_columns"]] for name, it in inspector.get_multi_pk_constraint(schema).items()}
        for name, indexes in inspector.get_multi_indexes(schema).items():
            unique.setdefault(name, []).extend(it["column_names"] for it in indexes if it["unique"])
        for name, its in inspector.get_multi_unique_constraints(schema).items():
            unique.setdefault(name, []).extend(it["column_names"] for it in its)
    with suppress(NotImplementedError):
        constraints = inspector.get_multi_check_constraints(schema)
    with suppress(NotImplementedError):
        views |= dict.fromkeys(inspector.get_materialized_view_names(schema), "")
    is_postgres = connection.dialect.name == "postgresql"  # the others keep a view whose table is gone
    found = dict(inspector.get_multi_columns(schema, kind=ObjectKind.ANY if is_postgres else ObjectKind.TABLE))
    for view in views:
        with suppress(NotImplementedError, *(() if is_postgres else (SQLAlchemyError,))):
            found[schema, view] = found.get((schema, view)) or inspector.get_columns(view, schema)
            views[view] = _definition(inspector.get_view_definition(view, schema) or "")
    if is_postgres:  # a partition shows rows of its parent, as a view does
        views |= {name: f"SELECT * FROM {it}" for name, it in connection.execute(_PARENTS, {"schema": schema})}
    is_sqlite = connection.dialect.name == "sqlite"
    declared = {row.name: row.sql for row in connection.execute(_SQLITE_TABLES)} if is_sqlite and not schema else {}
    for name, columns in found.items():
        references = {
            column: ".".join(filter(None, (_schema_of(key, inspector), key["referred_table"], theirs)))
            for key in keys.get(name, ())
            for column, theirs in zip(key["constrained_columns"], key["referred_columns"], strict=False)
        }
        types = {it["name"]: "" if it["type"]._isnull else it["type"].compile(connection.dialect) for it in columns}
        comments = {it["name"]: it.get("comment") for it in columns} | dict(
            _COMMENTED.findall(declared.get(name[1], ""))
        )
        notes = {it: storable(note) for it in types if (note := comments.get(it))}
        checks = [it["sqltext"] for it in constraints.get(name, ())]
        checks += [f"{it['name']} IN {values}" for it in columns if (values := getattr(it["type"], "enums", None))]
        own = [list(key) for key in dict.fromkeys(map(tuple, unique.get(name, ()))) if key and all(key)]
        yield Table(name[1], types, references, notes, checks=checks, definition=views.get(name[1]), keys=own)


def _schema_of(key: Mapping[str, Any], inspector: Inspector) -> str | None:
    return None if key["referred_schema"] == inspector.default_schema_name else key["referred_schema"] or None
