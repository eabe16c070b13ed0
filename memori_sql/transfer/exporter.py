"""Writes a store, a namespace or a user as JSON Lines, or their present memories as CSV or Ossie."""

import csv
import re
from collections.abc import Iterable
from typing import TextIO

from memori_sql.errors import guard
from memori_sql.identity import Scope
from memori_sql.store import audit, imports, rows
from memori_sql.store.audit import Actor
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.text.plain_json import dumps, plain
from memori_sql.transfer.copier import Progress
from memori_sql.transfer.entries import ABOUT
from memori_sql.types import DEFINITION_KINDS, OBSERVED

FORMAT = 3
TABLES = [name for name in rows.TABLES if name not in ("embeddings", "tokens")]  # made again; and no way in
DERIVED = ("owner", "terms", "head", "filters", "lease", "lease_until")
FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r]")

_CSV_COLUMNS = ("text", "kind", "key", "sql", "importance", "locked", "expires_at", "user_id", "agent_id", "session_id")


def as_json_lines(
    database: Database, file: TextIO, namespace: str | None, user_id: str | None, progress: Progress
) -> int:
    """A first line that names the format, a line for each row, and a last line that shows that none is missing."""
    written, whose = 0, set()
    with database.snapshot() as connection:
        total = sum(rows.count(connection, name, namespace, user_id) for name in TABLES)
        print(dumps({"memori_sql_export": FORMAT}), file=file)
        for name in TABLES:
            for page in rows.pages(connection, name, namespace, user_id):
                for row in page:
                    if user_id is not None and name == "steps":  # a block quotes the team's memories too
                        row |= {"block": None, "anchor": None}
                    print(
                        dumps({"table": name} | {key: it for key, it in row.items() if key not in DERIVED}), file=file
                    )
                whose |= {row["namespace"] for row in page}
                written += len(page)
                progress(len(page), total)
        print(dumps({"rows": written}), file=file)
    _note(database, whose, user_id)
    return written


def as_csv(database: Database, file: TextIO, namespace: str, user_id: str | None, progress: Progress) -> int:
    """A cell that a spreadsheet would take for a formula gets an apostrophe in front, which importing takes off."""
    writer, written = csv.writer(file, quoting=csv.QUOTE_ALL), 0
    writer.writerow(_CSV_COLUMNS)
    with database.snapshot() as connection:
        total = rows.count(connection, "long_term_memory", namespace, user_id)
        for page in rows.pages(connection, "long_term_memory", namespace, user_id):
            for row in (it for it in page if it["status"] == "active" and it["source"] != OBSERVED):
                if row["slot"].startswith(ABOUT):  # so that importing the row finds the note again
                    row["key"] = row["slot"]
                cells = ("" if row[name] is None else str(plain(row[name])) for name in _CSV_COLUMNS)
                writer.writerow(f"'{it}" if FORMULA.match(it) else it for it in cells)
                written += 1
            progress(len(page), total)
    _note(database, [namespace], user_id)
    return written


def as_ossie(database: Database, file: TextIO, owner: Scope, version: str, *, is_json: bool) -> int:
    """The owner's present metrics and terms."""
    import yaml

    from memori_sql.transfer.formats import ossie  # brings in sqlglot

    with database.snapshot() as connection:
        found = [
            it.public()
            for it in imports.of_kinds(connection, owner, DEFINITION_KINDS)
            if not it.has_lapsed(clock.now())
        ]
    document = ossie.written(owner.namespace, found, version)
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    file.write(
        f"{dumps(document, 2)}\n"
        if is_json
        else yaml.dump(document, Dumper=dumper, sort_keys=False, allow_unicode=True)
    )
    _note(database, [owner.namespace], owner.user_id)
    return len(found)


def _note(database: Database, namespaces: Iterable[str], user_id: str | None) -> None:
    with guard("noting the export in the audit log"), database.write() as connection:  # a replica can still export
        audit.log(connection, Actor.of(Scope("")), "exported", [(it, user_id or "", None) for it in sorted(namespaces)])
