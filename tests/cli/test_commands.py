import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from memori_sql.apps.cli import app
from tests.support import scenes
from tests.support.database import Database

COMMANDS = get_command(app).commands


def test_a_memory_is_added_found_edited_and_forgotten(run, make):
    first = run.json("add", "High-risk means a score below 650", "--sql", "score < 650", "--user", "ann")
    run("add", "Only approved loans", "--locked")
    assert (first["kind"], first["key"], first["user_id"]) == ("term", "High-risk", "ann")
    assert run.texts("list") == ["Only approved loans", first["text"]]
    assert run.texts("list", "--user", "bob") == run.texts("list", "--tier", "standing") == ["Only approved loans"]
    assert run.texts("search", "risk scores") == run.texts("search", "risk", "--user", "ann") == [first["text"]]
    assert run.texts("search", "100%_") == run.texts("list", "--namespace", "other") == []

    run("edit", first["id"], "High-risk means a score below 750", "--sql", "score < 750")
    assert [it["status"] for it in run.json("history", first["id"])] == ["superseded", "active"]
    assert run.json("edit", first["id"], "High-risk means a score below 750", "--sql", "")["sql"] is None
    assert "was not found" in run("forget", first["id"], "--user", "bob", "--yes", code=1).stderr
    assert "below 750" in run("forget", first["id"], input="n\n", code=1).stderr
    assert "750" in make().recall("High-risk loans?", user_id="ann").text
    run("forget", first["id"], input="y\n")
    assert [it["status"] for it in run.json("list", "--kind", "term", "--status", "all")] == [
        "forgotten",
        *["superseded"] * 2,
    ]


def test_erasing_needs_a_subject_and_a_yes(run, make, db):
    scenes.lived_in(make())
    run("erase", code=2)
    run("erase", "--user", "ann", code=1)
    assert "Acme" in db.everything()
    assert run.json("erase", "--user", "ann", "--yes")["erased"] > 5
    assert "Acme" not in db.everything()


def test_erasing_a_user_who_has_nothing_fails_and_names_the_near_matches(run, make):
    memori = make()
    for user in ("user:owner/ann", "key:12ab/ann%20lee", "Anne", "bob"):
        memori.add("Only approved loans", user_id=user)
    memori.add("Only approved loans", user_id="ann", namespace="bank")
    error = run("erase", "--user", "ann", "--yes", code=1).stderr
    assert all(it in error for it in ("'user:owner/ann'", "'key:12ab/ann%20lee'", "'Anne'", "in namespace 'bank'"))
    assert "bob" not in error
    assert "similar" not in run("erase", "--user", "zed", "--yes", "--json", code=1).stderr
    assert len(run.texts("list")) == 4


def test_erasing_a_user_names_the_namesakes_that_stay(run, make):
    memori = make()
    for user in ("ann", "user:owner/ann", "Anne"):
        memori.add("Only approved loans", user_id=user)
    assert run("erase", "--user", "ann", "--yes").stderr == "Similar ids that were not erased: 'user:owner/ann'\n"


def test_tables_show_stored_text_as_text(run, make):
    scenes.lived_in(make())
    for arguments in (["list"], ["list", "--json"], ["search", "cmd"]):
        shown = run(*arguments).stdout
        assert ("[red]" in shown, "高风险" in shown, "\x1b" in shown) == (True, True, False)


def test_review_and_explain(run, make, provider, chat):
    memori = make().enable()
    kept, dropped = (scenes.in_review(memori, provider, chat, user) for user in ("ann", "bob"))
    assert [it["id"] for it in run.json("review")] == [dropped.id, kept.id]
    assert "was not found" in run("review", "--accept", kept.id, "--reject", 999, code=1).stderr
    decided = run.json("review", "--accept", kept.id, "--reject", dropped.id)
    assert [(it["user_id"], it["status"]) for it in decided] == [("ann", "active"), ("bob", "forgotten")]
    assert "Nothing waits" in run("review").stdout
    assert "does not wait" in run("review", "--reject", kept.id, code=1).stderr

    memori.add("Only approved loans", sql="loans.status = 'approved'", user_id="ann")
    chat("How many loans?", user="ann")
    assert "Only approved loans [standing, injected; violated" in run("explain").stdout
    assert run.json("explain", "--user", "bob")["memories"] == []


def test_stats_upkeep_and_schema(run, make, tmp_path):
    scenes.lived_in(make())
    assert "1 of 3 queries" in run("stats").stdout
    assert run.json("stats", "--user", "bob")["memories"] == 1
    run("add", "Vital elsewhere", "--importance", "critical", "--namespace", "other")
    assert run.json("upkeep")["promoted"] == 1
    Database(bank := f"sqlite:///{tmp_path / 'bank.db'}").script("CREATE TABLE loans (id, state)")
    assert "Only approved loans" in run("schema", "--sync", bank).stdout.partition("are withheld")[2]
    assert "Only approved loans" in run.texts("list", "--status", "withheld")


def test_doctor_finds_damage(run, db):
    run("add", "A fact")
    assert {it["check"]: it["state"] for it in run.json("doctor")}.items() >= {("tables", "ok"), ("upkeep", "warning")}
    db.rows("DELETE FROM memori_owners")
    assert "does not count" in run("doctor", code=1).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "list",
        "search a",
        "add a",
        "edit 1 a",
        "history 1",
        "forget 1",
        "erase --user a",
        "review",
        "explain",
        "stats",
        "doctor",
        "upkeep",
        "train",
        "import a.csv",
        "export",
        "ui",
        "mcp",
        "worker --once",
    ],
)
def test_a_mistyped_path_is_an_error_and_makes_no_file(run_on, sqlite_db, tmp_path, arguments):
    assert "does not exist" in run_on(sqlite_db)(*arguments.split(), code=1).output
    assert list(tmp_path.iterdir()) == []


def test_another_programs_database_is_left_alone_and_a_new_one_is_asked_for(run_on, db, monkeypatch):
    db.script("CREATE TABLE loans (id INTEGER)")
    assert "holds no memory" in run_on(db)("list", code=1).stderr
    assert "memori" not in str(db.everything())
    run_on(db)("add", "A fact", "--database", "new.db", "--create")
    assert run_on(db).texts("list", "--database", "new.db") == ["A fact"]


def test_commands_that_need_no_model_do_not_import_litellm(opened, sqlite_db, monkeypatch):
    scenes.lived_in(opened(sqlite_db.url))
    Path("terms.csv").write_text("term,definition\nARR,annual recurring revenue\n")
    monkeypatch.setenv("MEMORI_DATABASE__CONNECTION_STRING", sqlite_db.url)
    lines = "list;search a;add b;history 1;review;explain;stats;doctor;upkeep;train;schema;import terms.csv;export"
    program = f"""
import sys
from memori_sql.apps.cli import app
for line in {lines!r}.split(";"):
    assert not app(line.split(), standalone_mode=False), line
assert not {{"litellm", "openai"}} & sys.modules.keys()"""
    finished = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (finished.returncode, finished.stderr) == (0, "")


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_in_its_help_and_a_place_in_the_docs(name):
    assert f"memori-sql {name} " in COMMANDS[name].help
    assert f"`{name}" in (Path(__file__).parents[2] / "docs" / "commands.md").read_text()
