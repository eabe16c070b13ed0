"""Copying stores, exports, and Memori 2."""

import csv
import json
from pathlib import Path

import pytest

from memori_sql.store import rows
from memori_sql.transfer import copier
from tests.support import scenes
from tests.support.database import Database


def contents(run, *options):
    """An export, less the note of exporting."""
    lines = map(json.loads, run("export", *options).stdout.splitlines())
    return sorted(json.dumps(it, sort_keys=True) for it in lines if "table" in it and it.get("action") != "exported")


@pytest.fixture
def other(tmp_path, opened):
    opened(url := f"sqlite:///{tmp_path / 'other.db'}").close()
    return Database(url)


def test_a_store_goes_to_postgres_and_back_whole(run_on, opened, sqlite_db, postgres_db, provider, tmp_path):
    vectors = {
        "embedding_model": "openai/scripted",
        "settings": {"embedding": {"api_base": provider.route["api_base"]}},
    }
    scenes.lived_in(opened(sqlite_db.url, **vectors))
    run, back = run_on(sqlite_db), Database(f"sqlite:///{tmp_path / 'back.db'}")
    copied = run.json("copy", sqlite_db.url, postgres_db.url)
    assert all(copied["rows"][name] for name in ("embeddings", "choices", "relationships", "short_term_memory"))
    assert run.json("copy", sqlite_db.url, postgres_db.url)["outcome"] == "already the same"
    run("copy", postgres_db.url, back.url)
    assert contents(run) == contents(run_on(postgres_db)) == contents(run_on(back))
    assert back.rows("SELECT * FROM memori_embeddings") == sqlite_db.rows("SELECT * FROM memori_embeddings")

    moved = opened(postgres_db.url)
    assert "below 750" in moved.recall("How many high-risk loans?", user_id="ann").text
    moved.record("New means added since", "Noted.")
    assert moved.flush()
    assert "holds other data" in run("copy", sqlite_db.url, postgres_db.url, code=1).stderr
    run("copy", sqlite_db.url, postgres_db.url, "--replace", code=1)
    run("copy", sqlite_db.url, postgres_db.url, "--replace", "--yes")
    assert contents(run) == contents(run_on(postgres_db))


def test_an_interrupted_or_altered_copy_leaves_nothing_and_can_be_run_again(run_on, opened, other, db, monkeypatch):
    scenes.lived_in(source := opened(other.url))
    target = opened(db.url)._database
    monkeypatch.setattr(rows, "PAGE", 2)
    pages = iter(range(12))
    with pytest.raises(StopIteration):
        copier.copy(source._database, target, lambda *_: next(pages), replace=False)
    assert db.turns() == []
    if not db.is_postgres:
        db.script("CREATE TRIGGER spoil AFTER INSERT ON memori_steps BEGIN UPDATE memori_steps SET sql = ''; END")
        assert "not the same" in run_on(db)("copy", other.url, db.url, code=1).stderr
        db.script("DROP TRIGGER spoil")
    run_on(db)("copy", other.url, db.url)
    assert contents(run_on(db)) == contents(run_on(other))


def test_an_export_round_trips_and_a_second_import_adds_nothing(run, run_on, opened, other, make):
    scenes.lived_in(opened(other.url))
    exported = run_on(other).json("export", "all.jsonl")
    assert Path("all.jsonl").stat().st_mode & 0o077 == 0
    assert run.json("import", "all.jsonl", "--dry-run")["added"] == exported["rows"]
    assert contents(run) == []
    run("import", "all.jsonl")
    assert contents(run) == contents(run_on(other))
    assert run.json("import", "all.jsonl")["added"] == 0
    assert make().add("One more").id > max(it["id"] for it in run_on(other).json("list", "--status", "all"))
    run_on(other)("export", "all.jsonl", code=1)


def test_one_users_export_holds_nobody_else_and_merges_into_a_store_in_use(run, run_on, opened, other, make, db):
    scenes.lived_in(opened(other.url))
    memori = make()
    memori.add("High-risk means a score below 600", user_id="ann")
    for number in range(12):
        memori.add(f"Secret {number}", user_id="cy")
        memori.record(f"Question {number}?", "No.", user_id="cy")
    run_on(other)("export", "ann.jsonl", "--user", "ann")
    assert not any(word in Path("ann.jsonl").read_text() for word in ("bob", "Only approved", "Elsewhere"))
    assert other.column("SELECT user_id FROM memori_audit WHERE action = 'exported'") == ["ann"]
    run("import", "ann.jsonl")
    assert run.json("import", "ann.jsonl")["added"] == 0
    [term] = memori.search(kind="term", user_id="ann")
    assert term.text.endswith("600")
    assert [it.target for it in memori.neighbours("Acme", user_id="ann")] == ["Bolt"]
    assert {it.memory.user_id for it in memori.explain(user_id="ann").memories} == {"ann"}
    old = memori.search("750", filters={"status": "superseded"}, user_id="ann")[0]
    assert [it.text[-3:] for it in memori.history(old.id, user_id="ann")] == ["650", "750"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: lines[:-2] + lines[-1:], "should have"),
        (lambda lines: [*lines[:3], "{", *lines[3:]], "line 4: it is not one JSON object"),
        (lambda lines: [it.replace('"kind": "fact"', '"kind": "odd"') for it in lines], "kind: Input should be"),
        (lambda lines: [it.replace('"trace": "[', '"trace": "[7, ') for it in lines], "line "),
        (lambda lines: ['{"memori_sql_export": 4}', *lines[1:]], "newer format"),
    ],
)
def test_a_damaged_export_changes_nothing(run_on, opened, other, sqlite_db, spoil, cause):
    scenes.lived_in(opened(other.url))
    Path("bad.jsonl").write_text("\n".join(spoil(run_on(other)("export").stdout.splitlines())))
    assert cause in run_on(sqlite_db)("import", "bad.jsonl", "--create", code=1).stderr
    assert contents(run_on(sqlite_db)) == []


def test_a_newer_export_brings_its_forgettings_and_replaces_no_locked_memory(run, run_on, opened, other, make):
    locked, source = make().add("ARR means annual revenue", level="namespace", locked=True), opened(other.url)
    source.add("ARR means junk", level="namespace")
    rule = source.add("Only approved loans")
    for updated in (0, 1):
        run_on(other)("export", "all.jsonl", "--yes")
        assert run.json("import", "all.jsonl")["updated"] == updated
        if not updated:
            source.forget(rule.id)
    assert run.texts("list") == [locked.text]
    Path("store").symlink_to("other.db")
    assert "not overwritten" in run("export", "store", "--yes", code=1).stderr


def test_a_csv_export_keeps_formulas_as_text_and_reads_back(run, run_on, other, make):
    texts = ["=SUM(A1)", "+1 for this", "@here", "-5 is the floor", "'=quoted", 'plain, "with" 中文\nlines']
    for text in texts:
        make().add(text, user_id="ann", expires_at="2999-01-01")
    run("export", "memories.csv")
    with open("memories.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{it}" for it in texts[:-1]] + texts[-1:]
    assert run.json("import", "memories.csv")["unchanged"] == len(texts)
    run_on(other)("import", "memories.csv")
    assert [(it["user_id"], it["text"]) for it in run_on(other).json("list")[::-1]] == [("ann", it) for it in texts]


@pytest.mark.parametrize(
    ("whose", "time", "who"),
    [("namespace", "timestamp", {"namespace": "sandra"}), ("user_id", "created_at", {"user_id": "sandra"})],
)
def test_both_layouts_of_memori_2(run, make, tmp_path, whose, time, who):
    common = f"memory_id, {whose}, created_at, searchable_content, summary"
    Database(f"sqlite:///{tmp_path / 'old.db'}").script(f"""
        CREATE TABLE chat_history (chat_id, {whose}, session_id, user_input, ai_output, {time});
        CREATE TABLE long_term_memory ({common}, memory_importance, is_preference, duplicate_of);
        CREATE TABLE short_term_memory ({common});
        INSERT INTO chat_history VALUES ('c', 'sandra', 's', 'Loans?', 'SELECT 1 FROM loans', '2025-01-01 10:00:00.5');
        INSERT INTO long_term_memory VALUES
            ('a', 'sandra', '2025-01-01 10:00:01', 'High-risk means a score below 650', '', 'high', 0, NULL),
            ('b', 'sandra', '2025-01-02 10:00:01', 'High-risk means a score below 750', '', 'high', 0, NULL),
            ('c', 'sandra', '2025-01-03 10:00:01', 'User wants amounts in euros', '', 'medium', 1, NULL),
            ('d', 'sandra', '2025-01-04 10:00:01', 'Euros are wanted', '', 'medium', 1, 'c'),
            ('e', 'alex', '2025-01-05 10:00:01', 'Alex likes Texas', '', 'medium', 1, NULL);
        INSERT INTO short_term_memory VALUES
            ('x', 'sandra', '2025-01-03T10:00:02', 'User wants amounts in euros', '')""")
    assert [run.json("import", "old.db")["added"] for _ in range(2)] == [6, 0]
    memori = make()
    recalled = memori.recall("How many high-risk loans?", **who).memories
    assert [it.text for it in recalled] == ["User wants amounts in euros", "High-risk means a score below 750"]
    assert len(memori.history(recalled[1].id, **who)) == 2
    assert memori.explain(**who).sql == "SELECT 1 FROM loans"
