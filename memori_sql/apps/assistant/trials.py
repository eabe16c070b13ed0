"""Compares the assistant's answer to a verified question with the rows of its verified SQL."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any, Literal

from memori_sql.results import Score
from memori_sql.sql.catalog import Catalog
from memori_sql.system import clock
from memori_sql.types import STANDING_KINDS, Memory

Result = Literal["right", "wrong", "error"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Graded:
    """One answer to a verified question."""

    result: Result
    sql: str | None = None
    error: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial:
    """A verified question, asked again with the team's memory and without."""

    example: Memory
    with_memory: Graded
    without_memory: Graded
    memories: tuple[Memory, ...] = ()
    """Those that the model was given."""
    suspects: tuple[Memory, ...] = ()
    """After a failure: those that only one of the answer and the verified SQL follows, or else all that were given."""


def score(trials: Sequence[Trial], model: str) -> Score:
    return Score(
        at=clock.now(),
        model=model,
        questions=len(trials),
        with_memory=sum(it.with_memory.result == "right" for it in trials),
        without_memory=sum(it.without_memory.result == "right" for it in trials),
    )


def are_same_rows(rows: Sequence[Sequence[Any]], others: Sequence[Sequence[Any]]) -> bool:
    """In any order of rows and of columns, and to twelve significant digits."""

    def plain(value: object) -> str:
        if isinstance(value, datetime) and value.time() == time():
            value = value.date()
        if isinstance(value, int | float | Decimal):
            is_exact = abs(float(value)) >= 1e12 and float(value).is_integer()
            return str(int(value)) if is_exact else f"{float(value) + 0:.12g}"
        return str(value) if isinstance(value, date) else repr(value)

    def in_order(table: Sequence[Sequence[Any]]) -> list[tuple[str, ...]]:
        columns = sorted(([plain(it) for it in column] for column in zip(*table, strict=True)), key=sorted)
        return sorted(zip(*columns, strict=True))

    return in_order(rows) == in_order(others)


def suspects(given: Sequence[Memory], sql: str | None, verified: str, catalog: Catalog) -> tuple[Memory, ...]:
    from memori_sql.sql.query import Claim, Query  # brings in sqlglot

    queries = Query(sql or "", catalog), Query(verified, catalog)

    def divides(memory: Memory) -> bool:
        claim = Claim(memory.text, memory.sql, memory.tables, is_standing=memory.kind in STANDING_KINDS)
        judge = Query.rule if claim.is_standing else Query.definition
        return len({judge(it, claim).outcome == "obeyed" for it in queries}) > 1

    return tuple(it for it in given if sql and it.sql and it.kind != "example" and divides(it)) or tuple(given)
