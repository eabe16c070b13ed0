"""Reads the full-text index, and how many memories it covers."""

import json
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection, TextClause, bindparam, column, select, text

from memori_sql.identity import Viewer
from memori_sql.store import dialect, reads
from memori_sql.store.memories import COLUMNS, M
from memori_sql.store.reads import Read, Rows
from memori_sql.store.tables import OWNERS
from memori_sql.types import Stored

_COUNTS = select(OWNERS.c.owner, OWNERS.c.memories).where(dialect.among(OWNERS.c.owner, "owners"))


class Postings(NamedTuple):
    ids: dict[str, list[int]]  # for each term, of the caller's active memories that hold it
    memories: int  # how many the caller has in all


class Holders(NamedTuple):
    """Those of a caller's owners that have an active memory."""

    namespace: str
    owners: Sequence[str]
    memories: int


def holders(connection: Connection, caller: Viewer) -> Holders:
    counts = reads.rows(connection, _COUNTS, {"owners": caller.owners})
    return Holders(caller.namespace, [owner for owner, _ in counts], sum(count for _, count in counts))


def _lists(statement: str) -> TextClause:
    return text(statement).bindparams(*(bindparam(name, type_=dialect.ValueList()) for name in ("owners", "terms")))


@cache
def _postings(dialect_name: str) -> Any:
    return _lists(dialect.DIALECTS[dialect_name].POSTINGS).columns(OWNERS.c.memories)


@cache
def _best(dialect_name: str) -> Any:
    ranked = _lists(dialect.DIALECTS[dialect_name].BEST).columns(column("id"))
    return select(*COLUMNS).where(dialect.among(M.id, ranked))


def of(connection: Connection, caller: Viewer, terms: Sequence[str]) -> Read[Postings]:
    def decoded(rows: Rows) -> Postings:
        ids: dict[str, list[int]] = {}
        for _, lists in rows:
            for term, holding in zip(terms, json.loads(lists), strict=True):
                if holding:
                    ids.setdefault(term, []).extend(holding)
        return Postings(ids, sum(count for count, _ in rows))

    return Read(_postings(connection.dialect.name), {"owners": caller.owners, "terms": terms}, decoded)


def best(connection: Connection, caller: Viewer, terms: Sequence[str], most: int) -> Read[list[Stored]]:
    """The active rows that hold the most and the rarest of the terms, without waiting for the postings."""
    parameters = {"owners": caller.owners, "terms": terms, "most": most}
    return Read(_best(connection.dialect.name), parameters, lambda rows: sorted(map(Stored._make, rows)))
