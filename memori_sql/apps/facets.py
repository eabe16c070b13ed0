"""What a list of memories can be narrowed by, and counted by: table, kind, source and use."""

import json
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from typing import Literal

from memori_sql.identity import Scope
from memori_sql.sql.catalog import Catalog
from memori_sql.store import Connection, catalogs, usage
from memori_sql.store.overview import Outline
from memori_sql.store.usage import Usage
from memori_sql.types import CATEGORIES, SOURCE, listed

Use = Literal["never sent", "never followed", "followed", "often corrected"]

_SOURCES = {"llm": "chat", "rules": "chat", "api": "added", "experience": "queries", "sql": "queries"}
_OFTEN = 2  # corrections, which are also a quarter of the turns that followed it
_MOST_KNOWN = 250_000


@lru_cache(maxsize=32)
def _tables_in(_: Catalog) -> dict[int, tuple[str, ...]]:
    """Each memory's tables, kept between requests, since finding those of 100,000 takes seconds.

    A catalog keeps ties too, but few, since it holds their texts and lives in the application's process.
    """
    return {}


class Facets:
    def __init__(self, connection: Connection, namespace: str, user_id: str | None) -> None:
        self._connection, self._namespace, self._user_id = connection, namespace, user_id
        self._catalog_of = cache(lambda user: catalogs.in_force(connection, Scope(namespace, user)))
        self._values = {"table": self._table, "kind": lambda it: [it.kind], "source": _source, "use": self._use}

    def narrowed(self, rows: Sequence[Outline], chosen: Mapping[str, str]) -> Sequence[Outline]:
        for name, value in chosen.items():
            found = [it for it in rows if value in self._values[name](it)]
            rows = found or [it for it in rows if (name, value) == ("source", it.source)]  # as `Memory` has it
        return rows

    def counts(self, rows: Sequence[Outline], chosen: Mapping[str, str]) -> dict[str, dict[str, int]]:
        """For each facet, how many rows each of its values would give beside the other choices."""
        found = {}
        for name, values in self._values.items():
            others = self.narrowed(rows, {other: it for other, it in chosen.items() if other != name})
            found[name] = dict(sorted(Counter(value for it in others for value in values(it)).items()))
        return found

    @cached_property
    def _usage(self) -> Mapping[int, Usage]:
        return usage.of(self._connection, self._namespace, self._user_id)

    def _table(self, row: Outline) -> Collection[str]:
        catalog = self._catalog_of(row.user_id)
        known, key = _tables_in(catalog), hash((row.text, row.sql, row.tables))
        if (found := known.get(key)) is None:
            if len(known) > _MOST_KNOWN:
                known.clear()
            named = listed(row.tables)
            found = known[key] = (*{*map(catalog.resolved, named), *catalog.tie(row.text, row.sql, named).tables},)
        return found

    def _use(self, row: Outline) -> Collection[str]:
        """Only a rule or definition with SQL can be seen to be followed."""
        sent, followed, corrected = self._usage.get(row.first_id or row.id, Usage())
        if followed:
            return ("followed", "often corrected") if corrected >= max(_OFTEN, followed / 4) else ("followed",)
        return ("never sent",) if not sent else ("never followed",) if row.sql and row.kind not in CATEGORIES else ()


def _source(row: Outline) -> Collection[str]:
    imported = json.loads(row.metadata).get(SOURCE) if row.metadata and SOURCE in row.metadata else None
    return [str(imported or _SOURCES.get(row.source, row.source))]
