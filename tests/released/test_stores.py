"""What a release stored opens, whole, in this version. Each folder here is from one released schema revision."""

import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import litellm
import pytest
from typer.testing import CliRunner

from memori_sql.apps.cli import app
from memori_sql.store import tables
from memori_sql.system import clock
from tests.released.storing import embedding
from tests.support.database import texts

REJECTED = "Redo my yearly total of rejected loans"


def rows_in(export):
    return [row for row in map(json.loads, export.splitlines()) if "table" in row]


def succeeds(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(params=[it.name for it in sorted(Path(__file__).parent.glob("[0-9]*"))])
def folder(request):
    return Path(__file__).with_name(request.param)


@pytest.fixture(params=["sqlite", "postgres"])
def export(request, folder):
    """The store's contents as that release exported them. The clock is set to then, so that nothing has expired."""
    path = folder / f"{request.param}.jsonl"
    last = max(row["created_at"] for row in rows_in(path.read_text("utf-8")) if row["table"] == "chat_history")
    clock.offset = datetime.fromisoformat(last) - datetime.now(UTC)
    return path


@pytest.fixture
def stored(request, folder, export):
    if export.stem == "sqlite":
        db = request.getfixturevalue("sqlite_db")
        shutil.copy(folder / "sqlite.sqlite3", db.engine.url.database)
    else:
        db = request.getfixturevalue("whole_postgres_db")
        db.script((folder / "postgres.sql").read_text("utf-8").replace("%", "%%"))
    return db


def test_every_row_is_there_as_it_was(stored, export):
    then, now = rows_in(export.read_text("utf-8")), rows_in(succeeds("export", "--database", stored.url))
    assert [row for row in then if not any(row.items() <= other.items() for other in now)] == []
    empty = [name for name in tables.metadata.tables if not stored.rows(f"SELECT 1 FROM {name}")]
    assert empty == [*["memori_suggestions"] * (export.parent.name == "0001"), "memori_tokens", "memori_test_runs"]
    succeeds("doctor", "--database", stored.url)


def test_what_was_derived_from_the_rows_still_serves(stored, opened, provider):
    memori = opened(stored.url, user_id="ann", **embedding(provider))
    recalled = memori.recall("Total of high-risk loans?")
    assert texts(recalled.memories)[:2] == ["Only approved loans", "High-risk means a score below 750"]
    assert memori.recall("Total?", error="no such column: amt").memories[-1].kind == "fix"
    assert [edge.neighbour for edge in memori.neighbours("Acme")] == ["Bolt"]
    assert [it.outcome for it in memori.check("SELECT * FROM loans").verdicts] == ["violated"]
    assert memori.policies()[0].weights == {"same words": 0.5}
    assert len(memori.search("高风险", user_id="bob", agent_id="bot", filters={"team": "risk"})) == 1
    assert "Acme" not in "".join(texts(memori.search("Acme", user_id="bob")))

    assert memori.flush()
    assert texts(memori.search("jumbo", limit=1)) == ["Jumbo means an amount over 700000"]
    assert memori.recall("Total of high-risk loans?").memories[-1].kind == "example"
    assert "Acme owns Bolt" not in [text for request in provider.embeddings for text in request.body["input"]]
    redefined = memori.add("high risk means a score below 700")
    assert [it.text[-3:] for it in memori.history(redefined.id)] == ["650", "750", "700"]


def test_its_turns_are_analyses_with_no_call_to_a_model(stored, opened, provider, travel):
    travel(days=40)
    recalled = opened(stored.url, extractor="llm", provider_config=provider.config).recall(REJECTED, user_id="ann")
    assert "Total of rejected loans by year? SQL: SELECT sum(amount) FROM loans\n" in recalled.text
    assert ("Acme owns Bolt" in recalled.text, "SELECT sum(amt)" in recalled.text) == (True, False)
    assert not provider.extractions


def test_its_export_is_imported(export, db, opened):
    succeeds("import", export, "--database", db.url, "--create")
    assert "below 750" in opened(db.url).recall("How many high-risk loans?", user_id="ann").text
    assert len(opened(db.url).search("rejected", kind="analysis", user_id="ann")) == 1


@pytest.mark.parametrize("folder", [Path(__file__).with_name("0002")])
def test_what_was_hidden_by_a_guessed_database_or_a_wrong_kind_is_in_force(stored, opened, provider):
    memori = opened(stored.url, namespace="shop", user_id="cy").enable()
    for columns in ("total INT, paid INT, region TEXT", "depot TEXT, weight INT, carrier TEXT"):
        said = [{"role": "system", "content": f"CREATE TABLE orders ({columns});"}, {"role": "user", "content": "Big?"}]
        litellm.completion(messages=said, **provider.route)
        needed = ("over 100", "over 30 kg", "so also filter on orders.region <> 'test'", "“Tiny orders are under 9”")
        assert [it for it in needed if it not in provider.last.block] == []
    assert "Test orders are not real" in [it.memory.text for it in memori.check("SELECT depot FROM orders").violations]
