"""Ties memories to tables, and tells which tables a question is likely to need."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from memori_sql.identity import Scope, Viewer
from memori_sql.model import Memory, Stored, Turn
from memori_sql.sql.catalog import Catalog, mentions
from memori_sql.store import Connection, catalogs, memories
from memori_sql.store.database import Database
from memori_sql.text.words import terms

_FEW_RULES = 3  # these fit any sensible budget, whatever their order
_ANY_TABLE = 0.3  # for a rule that is about no table, and so about every question
_HINTED = 0.9
_HABIT = 0.2


def slot_of(table: str) -> str:
    """Of the memory that says that the user works with it. No question can name this slot."""
    return f"#table {table}"[:200]


def likelihoods(
    connection: Connection,
    view: Viewer,
    catalog: Catalog,
    question: str,
    rules: Sequence[Stored],
    hints: Iterable[Stored | Turn],
) -> dict[int, float]:
    """For each rule, how likely its tables are: by the question, by what it names or follows, and by habit."""
    if len(rules) <= _FEW_RULES:
        return {}
    ties = {row.id: catalog.tie(row.text, row.sql).tables for row in rules}
    said, likely = set(terms(question)), catalog.likelihoods(question)
    for hint in hints:
        text = hint.text if isinstance(hint, Stored) else hint.sql or ""
        likely |= {table: max(likely.get(table, 0), _HINTED) for table in catalog.tie(text, hint.sql).tables}
    tables = {slot_of(table): table for tied in ties.values() for table in tied}
    habits = {tables[row.slot]: (row.uses + 1) / (row.uses + 5) for row in memories.in_slots(connection, view, tables)}
    weights = {it: max(likely.get(it, 0), mentions(said, it)) + _HABIT * habits.get(it, 0) for it in tables.values()}
    return {rule: max((weights.get(table, 0) for table in tied), default=_ANY_TABLE) for rule, tied in ties.items()}


def tie(catalog: Catalog, memory: Memory) -> Memory:
    if not catalog.tables and not memory.sql:
        return memory
    tables, missing = catalog.tie(memory.text, memory.sql)
    return replace(memory, tables=tables, status="withheld" if missing and memory.status == "active" else memory.status)


def tied(database: Database, caller: Scope, found: Sequence[Memory]) -> list[Memory]:
    with database.read() as connection:
        catalog = catalogs.in_force(connection, caller)
    return [tie(catalog, memory) for memory in found]
