"""Which sources define an imported memory, and what holds once one of them no longer does."""

import json
from collections.abc import Iterable
from typing import Any

from memori_sql.identity import Scope
from memori_sql.learn import edits, undo
from memori_sql.store import Connection, memories, versions
from memori_sql.transfer.entries import DIGEST, digest
from memori_sql.types import SOURCE, Draft, Stored

OTHERS = "also_imported_from"  # in its metadata: the other sources that define it. "" is a person


def metadata_of(memory: Draft | Stored) -> dict[str, Any]:
    return dict(json.loads(memory.metadata or "{}"))


def digest_of(memory: Draft | Stored) -> str:
    return digest(memory.text, memory.sql, bool(memory.locked))


def author(row: Stored) -> str:
    """The source that wrote this version, or "" if a person did."""
    metadata = metadata_of(row)
    return str(metadata.get(SOURCE, "")) if metadata.get(DIGEST) == digest_of(row) else ""


def others(row: Stored) -> list[str]:
    found = metadata_of(row).get(OTHERS)
    return list(map(str, found)) if isinstance(found, list) else []


def with_others(metadata: dict[str, Any], sources: Iterable[str]) -> str:
    listed = sorted(set(sources) - {metadata.get(SOURCE, "")})
    kept = {key: it for key, it in metadata.items() if key != OTHERS} | ({OTHERS: listed} if listed else {})
    return json.dumps(kept, ensure_ascii=False, sort_keys=True)


def note(connection: Connection, row: Stored, source: str, *, defines: bool) -> None:
    """That another source than its author defines it too, or no longer does."""
    if (source in others(row)) != defines and source != metadata_of(row).get(SOURCE):
        sources = {*others(row), source} if defines else set(others(row)) - {source}
        versions.set_metadata(connection, row, with_others(metadata_of(row), sources))


def prune(connection: Connection, by: Scope, row: Stored) -> None:
    """Its author no longer has it. The last version by whoever else still defines it comes back."""
    rest = others(row)
    earlier = reversed(memories.versions(connection, Scope.of(row), row.id)) if rest else ()
    heir = next((it for it in earlier if Scope.of(it) == Scope.of(row) and author(it) in rest), None)
    if heir is None and rest:  # another source says the same
        versions.set_metadata(connection, row, with_others(metadata_of(row) | {SOURCE: rest[-1]}, rest))
        return
    edits.close(connection, by, row, "superseded" if heir else "forgotten")
    if heir:
        undo.reopen(connection, by, heir._replace(slot=row.slot, metadata=with_others(metadata_of(heir), rest)))
