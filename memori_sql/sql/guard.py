"""Stands between a SQLAlchemy engine and its driver, and lets through only what obeys the locked rules."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, Self

from sqlalchemy import Connection, Engine, QueuePool, SingletonThreadPool, StaticPool, event

from memori_sql.errors import InvalidInputError, log
from memori_sql.sql import sources
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.datasources import Datasources, is_the_same_database
from memori_sql.types import Stored

_SCHEMA_SECONDS = 60.0
_MOST_KEPT = 500
_PARAMETER = re.compile(r"%%|%(?:\([^)]*\))?[sbt]")
_STAND_IN = re.compile(r":memori_(\d+)_|%")

_is_reflecting = ContextVar("memori_reflecting", default=False)


class Guard:
    """What `enforce` returns. It guards until `close`, or the end of a `with` block."""

    def __init__(
        self,
        engine: object,
        rules: Callable[[], tuple[Sequence[Stored], Datasources]],
        on_rule: Callable[[Stored, bool], object],
    ) -> None:
        """`rules` gives the locked ones, and the databases that their namespace knows.

        `on_rule` is told of each, with whether it has a database to hold in.
        """
        if not isinstance(found := getattr(engine, "sync_engine", engine), Engine):
            raise InvalidInputError(f"engine must be a SQLAlchemy Engine, not {type(engine).__name__}")
        self._engine, self._rules, self._on_rule = found, rules, on_rule
        self._schema: tuple[float, Catalog] | None = None
        self._functions: frozenset[tuple[str, str]] = frozenset()
        self._made: set[str] = set()  # tables that were created through the guard, and that only its connection may see
        self._passed: dict[tuple[object, ...], str] = {}
        event.listen(found, "before_cursor_execute", self._before, retval=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop guarding."""
        if event.contains(self._engine, "before_cursor_execute", self._before):
            event.remove(self._engine, "before_cursor_execute", self._before)

    def rewritten(self, sql: str) -> str:
        """The statement as it would run. It raises `RuleError` if it would be refused."""
        return self._held(sql, None)

    def _before(
        self, connection: Connection, _cursor: object, statement: str, parameters: Any, context: Any, _many: bool
    ) -> tuple[str, Any]:
        if _is_reflecting.get():
            return statement, parameters
        is_literal = context is not None and context.no_parameters and not parameters
        if is_literal or "format" not in connection.dialect.paramstyle:
            return self._held(statement, connection), parameters
        # The parser does not read %s, and the driver would take a % in a rule for a parameter.
        marks: list[str] = []

        def masked(found: re.Match[str]) -> str:
            marks.append(found[0])
            return "%" if found[0] == "%%" else f":memori_{len(marks) - 1}_"

        held = self._held(plain := _PARAMETER.sub(masked, statement), connection)
        if held == plain:
            return statement, parameters
        return _STAND_IN.sub(lambda it: marks[int(it[1])] if it[1] else "%%", held), parameters

    def _held(self, sql: str, connection: Connection | None) -> str:
        from memori_sql.sql.enforcement import Enforcement, UnknownTableError  # brings in sqlglot

        rules, known = self._rules()
        if not rules:
            return sql
        is_fresh = not self._schema or time.monotonic() - self._schema[0] > _SCHEMA_SECONDS
        catalog = self._schema[1] if self._schema and not is_fresh else self._reflect(connection)
        for row in rules:
            self._on_rule(row, _has_a_database(known, catalog, row))
        rules = [row for row in rules if not _is_for_another(known, catalog, row)]
        key = (sql, catalog, self._functions, *(row.id for row in rules))
        if (held := self._passed.get(key)) is None:
            try:
                held, made = Enforcement(catalog, self._functions, rules, self._made).applied(sql)
            except UnknownTableError:  # it may be new
                if is_fresh:
                    raise
                held, made = Enforcement(self._reflect(connection), self._functions, rules, self._made).applied(sql)
            if len(self._passed) >= _MOST_KEPT:
                self._passed.clear()
            self._passed[key] = held
            self._made |= made
        return held

    def _reflect(self, connection: Connection | None) -> Catalog:
        """On another connection if the pool has one, so that a failure cannot end the application's transaction."""
        from memori_sql.sql import reflection

        pool = self._engine.pool
        is_full = isinstance(pool, QueuePool) and not pool.checkedin() and 0 <= pool._max_overflow <= pool.overflow()
        has_one = is_full or isinstance(pool, SingletonThreadPool | StaticPool)
        token = _is_reflecting.set(True)
        try:
            with nullcontext(connection) if connection and has_one else sources.connected(self._engine) as reading:
                catalog, self._functions = reflection.through(reading), reflection.functions(reading)
        finally:
            _is_reflecting.reset(token)
        if self._schema and (self._schema[1].tables, self._schema[1].default) == (catalog.tables, catalog.default):
            catalog = self._schema[1]  # what is cached for it still holds, and would otherwise keep each copy alive
        self._schema = time.monotonic(), catalog
        return catalog


@lru_cache(maxsize=1_000)
def _has_a_database(known: Datasources, catalog: Catalog, rule: Stored) -> bool:
    tables = catalog.tables_of(rule)
    if not any(map(catalog.meant, tables)):
        log.warning("the locked rule %d is about no table that the guarded database has", rule.id)
    return any(it.meant(table) for it in (catalog, *known.each) for table in tables)


@lru_cache(maxsize=1_000)
def _is_for_another(known: Datasources, catalog: Catalog, rule: Stored) -> bool:
    """Whether this database lacks the rule's columns, and a different one that was synced has them."""
    tables = catalog.tie(rule.text, rule.sql, rule.named_tables).tables
    others = (it for it in known.each if it.is_synced and any(map(it.meant, tables)) and not it.lacks(rule))
    return catalog.lacks(rule) and any(not is_the_same_database(it, catalog) for it in others)
