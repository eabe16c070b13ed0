"""Retires the wrong fragments in rows of revision 0001, whether they come in a database or in an export.

That version gave a memory any condition of a reply that had the memory's values, so that "round to 2 decimals" could
gain `id = 2`. A fragment stays if the memory's words ask for just such a condition, or a person supplied it. One
that was damaged by redaction goes too.
"""

import json
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, text

from memori_sql.errors import log
from memori_sql.sql.catalog import references
from memori_sql.sql.outline import KEYWORDS, tokens
from memori_sql.text.secrets import REDACTED
from memori_sql.text.sentences import pattern
from memori_sql.text.words import terms

_CANDIDATES = text("""
    SELECT id, first_id, namespace, user_id, kind, text, sql, source FROM memori_long_term_memory
    WHERE sql IS NOT NULL AND kind IN ('preference', 'rule', 'term', 'metric') ORDER BY id""")
_CHECKED_STEPS = text("SELECT trace, verdicts FROM memori_steps WHERE trace IS NOT NULL AND verdicts IS NOT NULL")
_RETIRE = text("UPDATE memori_long_term_memory SET retired_sql = sql, sql = NULL WHERE id = :id")

_KEEPS = pattern(
    r"""\b(?:only|just|work\w* with|focus\w*|interested in|stick to|(?:limit|restrict|filter)\w*(?: \w+){0,3} to)\b
    |只|仅|限定"""
)
_DROPS = pattern(
    r"\b(?:exclud|omit|ignor|skip|hid[ei]|drop)|\b(?:out|never|not?|without|except)\b|n't|排除|剔除|[不别]"
)
_WIDENS_OR_ORDERS = pattern(r"\b(?:too|also|as well|first|last|top|sort\w*|highlight\w*)\b|\bThen: |也|排[序在]")
_COMPARES = pattern(
    r"""\b(?:below|under|above|over|than|least|most|up to|or \w+|between|before|after|exceed\w*)\b
    |[<>≤≥于过]|以[上下]|不[到足]"""
)


def retire(connection: Connection, among: Collection[int] | None = None) -> None:
    """Move each to `retired_sql`, where it is kept and not used."""
    rows = [row for row in connection.execute(_CANDIDATES) if among is None or row.id in among]
    doubtful = [row for row in rows if REDACTED in row.sql or (row.user_id and not _is_borne_out(row))]
    once_without = _once_without_fragment(connection) if any(row.source == "api" for row in doubtful) else set()
    retired: dict[tuple[int, str], None] = {}
    for row in doubtful:
        inherited = (row.first_id or row.id, row.sql)  # an edit that kept the wording kept the fragment too
        if row.source != "api" or REDACTED in row.sql or row.id in once_without or inherited in retired:
            retired[inherited] = None
            connection.execute(_RETIRE, {"id": row.id})
    if retired:
        log.warning("%d memories had a doubtful fragment, which is now in their column retired_sql", len(retired))


def _once_without_fragment(connection: Connection) -> set[int]:
    """A rule or named definition got a verdict on every query, unless it had no fragment at the time."""
    found: set[int] = set()
    for trace, verdicts in connection.execute(_CHECKED_STEPS):
        given = {it[0] for it in json.loads(trace) if it[1] in ("standing", "named") and not it[2]}
        found |= given - {it[0] for it in json.loads(verdicts)}
    return found


def _is_borne_out(row: Any) -> bool:
    pieces = [it.lower() for it in tokens(row.sql)]
    is_standing = row.kind in ("preference", "rule")
    if {"=", "<>", "!=", "<", "<=", ">", ">=", "in", "like", "between"}.isdisjoint(pieces):
        return True  # an expression, which was never copied from a query
    if is_standing:
        asks_for_it = _KEEPS.search(row.text) or _DROPS.search(row.text)
        if not asks_for_it or _WIDENS_OR_ORDERS.search(row.text):
            return False
    if not any(it[0].isdigit() for it in pieces):
        return True
    # A number may count anything, so the text must name the column, or at least compare as the fragment does.
    columns = {term for _, name in references(row.sql) if name not in KEYWORDS for term in terms(name)}
    is_a_range = not {"<", "<=", ">", ">=", "between"}.isdisjoint(pieces)
    return not columns.isdisjoint(terms(row.text)) or (is_a_range and bool(_COMPARES.search(row.text)))
