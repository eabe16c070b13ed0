"""Looks at every part of a running instance, and says how it is."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from memori_sql.errors import StorageError
from memori_sql.identity import Scope
from memori_sql.recall import locks
from memori_sql.results import Health
from memori_sql.runtime.instance import Runtime
from memori_sql.store import Connection, catalogs, memories, queue, upkeep
from memori_sql.system import clock
from memori_sql.types import ReadOnly


def examine(runtime: Runtime, interception: Mapping[str, str]) -> Health:
    """It waits for the database no longer than an intercepted call would."""
    settings = runtime.settings
    found: dict[str, Any] = {"database": "unreachable"}
    probe = runtime.probes.submit(lambda: _probe(runtime, found))
    try:
        probe.result(settings.database.deadline_seconds)
        error = runtime.journal.error
    except TimeoutError:
        probe.cancel()
        error = f"no answer within {settings.database.deadline_seconds:g} s"
    except StorageError as failure:
        error = str(failure)
    seen = dict(found)  # the probe may still be running
    seen["database"] = seen["database"] if error else "ok"
    embedding_error = runtime.meanings.embedder.error if runtime.meanings else None
    has_lately_parked = seen.pop("has_lately_parked", False)
    crowded_out = dict.fromkeys(runtime.omissions.recent(only_locked=True), "it did not fit a block in the last hour")
    broken = crowded_out | seen.pop("broken_rules", {})
    return Health(
        **seen,
        ok=not (error or seen.get("extraction_error") or has_lately_parked or embedding_error or broken),
        omitted_rules=runtime.omissions.recent(),
        broken_rules=ReadOnly(broken),
        embedding_error=embedding_error,
        database_error=error,
        calls_seen=runtime.calls_seen,
        held=runtime.journal.held,
        dropped=runtime.journal.dropped,
        interception=ReadOnly(interception),
        conscious_ingest=settings.conscious_ingest,
        auto_ingest=settings.auto_ingest,
        extractor=settings.extractor,
    )


def _probe(runtime: Runtime, found: dict[str, Any]) -> None:
    namespaces = runtime.namespaces()
    with runtime.database.read() as connection:
        pending, oldest = queue.depth(connection, namespaces)
        parked, last_parked = queue.parked(connection, namespaces)
        found.update(
            pending=pending,
            oldest_pending_seconds=(clock.now() - oldest).total_seconds() if oldest else None,
            parked=parked,
            has_lately_parked=bool(last_parked and clock.days_between(last_parked, clock.now()) < 1),
            extraction_error=(pending and runtime.worker.limit_reached) or queue.last_error(connection, namespaces),
            broken_rules=dict(_broken_rules(connection, runtime, namespaces or upkeep.namespaces(connection))),
            last_upkeep=upkeep.last_finished(connection, runtime.default.namespace),
            database="unwritable",
        )
    with runtime.database.write() as connection:
        upkeep.touch(connection, runtime.default.namespace)


def _broken_rules(connection: Connection, runtime: Runtime, namespaces: Collection[str]) -> Iterator[tuple[int, str]]:
    for team in map(Scope, namespaces):
        for row, has_lost_its_sql in memories.locked(connection, team):
            fault = "its SQL was damaged, and is in the column retired_sql" if has_lost_its_sql else None
            fault = fault or locks.fault_of(row, catalogs.of(connection, team))
            if row.filters and not runtime.guarded.get(row.id, True):
                fault = fault or "no database that `enforce` guards has its table"
            if fault:
                yield row.id, fault
