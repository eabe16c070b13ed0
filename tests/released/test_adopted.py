"""adopted.jsonl is an export by version 0.1, in which each user's one memory has a fragment."""

import json
import re
from datetime import datetime
from pathlib import Path

import pytest
from alembic import command
from sqlalchemy import MetaData

from memori_sql.identity import FIELDS, Scope, digest
from memori_sql.store import schema, versions
from tests.released.test_stores import rows_in, succeeds

EXPORT = Path(__file__).with_name("adopted.jsonl")
WRONG = {
    "rounds": "id = 2",
    "orders": "state = 'TX'",
    "limits": "branch_id = 5",
    "widens": "status = 'pending'",
    "added": "id = 2",
}
RIGHT = {"filters": "status = 'approved'", "defines": "credit_score < 650", "supplies": "loans.tier = 2"}


def imported(db):
    succeeds("import", EXPORT, "--database", db.url, "--create")


def left_at_revision_0001(db):
    with db.engine.begin() as connection:
        command.upgrade(schema._config(connection=connection), "0001")
        tables = MetaData()
        tables.reflect(connection, only=["memori_chat_history", "memori_steps", "memori_long_term_memory"])
        for row in rows_in(EXPORT.read_text("utf-8")):
            if (table := tables.tables.get(f"memori_{row.pop('table')}")) is None:
                continue
            row |= {
                name: datetime.fromisoformat(it) for name, it in row.items() if it and name.endswith(("_at", "_from"))
            }
            if "slot" in row:
                row |= versions.indexed(row["text"], row["sql"], row["key"], ())
                row["owner"] = digest(Scope(*(row[name] for name in FIELDS)))
            connection.execute(table.insert(), row)
        for name in tables.tables if connection.dialect.name == "postgresql" else ():  # as 0.1's own inserts left them
            connection.exec_driver_sql(f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), max(id)) FROM {name}")


@pytest.mark.parametrize("stored", [imported, left_at_revision_0001])
def test_a_fragment_that_the_words_do_not_bear_out_is_kept_but_not_used(stored, db, opened):
    stored(db)
    memori = opened(db.url)
    for user, fragment in (WRONG | RIGHT).items():
        block = memori.recall("How many high-risk loans?", user_id=user).text
        block = re.sub(r" SQL: SELECT .*", "", block)  # an earlier query is shown as it ran
        check = memori.check("SELECT count(*) FROM loans", question="How many high-risk loans?", user_id=user)
        assert (user, fragment in block, bool(check.verdicts)) == (user, user in RIGHT, user in RIGHT)
        assert len(memori.search(user_id=user)) == 1
    exported = map(json.loads, succeeds("export", "--database", db.url).splitlines())
    assert {row["user_id"]: row["retired_sql"] for row in exported if row.get("retired_sql")} == WRONG
