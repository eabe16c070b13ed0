"""What differs between SQLite and Postgres, behind one interface."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from sqlalchemy import URL, BindParameter, ColumnElement, Connection, Engine, Select, Table, TypeDecorator, bindparam
from sqlalchemy import Dialect as SQLAlchemyDialect
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.selectable import TextualSelect
from sqlalchemy.types import NullType

from memori_sql.settings import DatabaseSettings
from memori_sql.store import postgres, sqlite


class Dialect(Protocol):
    POSTINGS: str
    """For each of `:owners` that has memories: their number, and as JSON the ids that hold each of `:terms`."""

    BEST: str
    """The ids of the `:most` memories of `:owners` that hold the most of `:terms`. A rare term counts for more."""

    def make_engine(self, url: URL, settings: DatabaseSettings) -> Engine:
        """An engine whose connections commit each statement by itself, until `begin`."""

    def begin(self, connection: Connection, locks: Sequence[str]) -> None:
        """Open a transaction that no other holder of one of these locks overlaps."""

    def insert(self, table: Table) -> Any:
        """An INSERT that has `on_conflict_do_nothing` and `on_conflict_do_update`."""

    def scrub(self, connection: Connection) -> None:
        """Clear what was deleted out of the files, as far as a client can."""


DIALECTS: Mapping[str, Dialect] = {"sqlite": sqlite, "postgresql": postgres}


def of(connection: Connection) -> Dialect:
    return DIALECTS[connection.dialect.name]


class ValueList(TypeDecorator[Any]):
    """A list as one parameter: JSON on SQLite, and an array on Postgres."""

    impl = NullType
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: SQLAlchemyDialect) -> Any:
        return json.dumps(list(value)) if dialect.name == "sqlite" else list(value)


class _Among(FunctionElement[bool]):
    inherit_cache = True


@compiles(_Among)
def _compile_among(element: _Among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = (compiler.process(clause, **options) for clause in element.clauses)
    is_a_list = isinstance(list(element.clauses)[1], BindParameter)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))" if is_a_list else f"{column} IN {values}"
    return f"{column} = ANY({values})" if is_a_list else f"{column} = ANY(ARRAY{values})"


def among(column: ColumnElement[Any], among: str | Select[Any] | TextualSelect) -> ColumnElement[bool]:
    """`column IN` a subquery, or a named parameter whose list is one value. Either way an index is sought for each."""
    return _Among(column, bindparam(among, type_=ValueList()) if isinstance(among, str) else among.scalar_subquery())
