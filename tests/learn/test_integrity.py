"""Nothing that is stored is damaged."""

import pytest
from typer.testing import CliRunner

from memori_sql import MemoriError
from memori_sql.apps.cli import app
from tests.support.database import texts

APPROVED = {"text": "only approved loans", "sql": "loans.status = 'approved'"}


@pytest.mark.parametrize(
    "condition",
    [
        "documents.secret = 'no'",
        "sk_customer_dimension_v2 > 0",
        "pk_OrderLineItemsHistory2024 > 0",
        "reset_password = 'pending'",
        "reset_password='pending'",
        "a.api_key = b.api_key",
        "a.api_key=b.api_key",
        "secret::text <> ''",
    ],
)
def test_ordinary_sql_is_not_redacted(memori, db, condition):
    query = f"SELECT 1 FROM t WHERE {condition}"
    memory = memori.add(f"keep to {condition}", sql=condition)
    memori.record(f"Why {condition}?", query)
    assert (memory.text, memory.sql, db.turns()[0].sql) == (f"keep to {condition}", condition, query)


def test_a_fragment_is_stored_exactly_or_refused(memori):
    assert memori.add("only those", sql="secret = 'level2x'").sql == "secret = 'level2x'"
    with pytest.raises(MemoriError, match="API key"):
        memori.add("only that", sql="token = 'sk-Zx81kQ7mPw42LtV9bN3c'")


@pytest.mark.parametrize(
    ("old", "sql", "new"),
    [
        ("only approved loans", "status = 'approved'", "only rejected loans"),
        ("only approved loans", "status = 'approved'", "never approved loans"),
        ("only Texas", "state = 'TX'", "only Ohio"),
        ("risky means below 650", "score < 650", "risky means below 700"),
        ("risky means below 650", "score < 650", "risky means above 650"),
    ],
)
def test_a_new_text_does_not_keep_a_fragment_that_says_otherwise(memori, old, sql, new):
    memory = memori.add(old, sql=sql)
    with pytest.raises(MemoriError, match="change the SQL too"):
        memori.update(memory.id, new, sql=sql)
    assert memori.update(memory.id, f"{old}, as agreed in May", sql=sql).sql == sql
    assert memori.update(memory.id, new).sql is None


def test_an_override_survives_the_rewording_of_what_it_overrides(phrased, chat):
    team = phrased.add(**APPROVED, level="namespace")
    chat("Stop filtering to approved", "Noted.")
    assert phrased.flush()
    phrased.update(team.id, "count just the approved loans", sql=APPROVED["sql"])
    assert [it.level for it in phrased.recall("Any loans?").memories] == ["user"]
    assert texts(phrased.recall("Any loans?", user_id="bo").memories) == ["count just the approved loans"]


@pytest.mark.parametrize(
    "change",
    [
        lambda memori, it, **means_to: memori.update(it, "only open loans", sql="loans.status = 'open'", **means_to),
        lambda memori, it, **means_to: memori.forget(it, **means_to),
        lambda memori, it, **means_to: memori.erase(memory_id=it, **means_to),
    ],
)
def test_a_locked_memory_changes_only_when_the_call_means_to(memori, change):
    rule = memori.add(**APPROVED, level="namespace", locked=True)
    with pytest.raises(MemoriError, match="locked=True"):
        change(memori, rule.id)
    assert memori.search() == [rule]
    change(memori, rule.id, locked=True)
    assert rule not in memori.search()


def test_so_on_the_command_line(memori, db):
    rule = memori.add(**APPROVED, level="namespace", locked=True)
    forget = ["forget", str(rule.id), "--yes", "--database", db.url]
    assert [CliRunner().invoke(app, [*forget, *flag]).exit_code for flag in ([], ["--locked"])] == [1, 0]


def test_an_example_that_does_not_parse_is_refused(memori, db, tmp_path):
    broken = "SELECT count(* FROM loans WHERE"
    with pytest.raises(MemoriError, match="can be parsed"):
        memori.add("How many?", kind="example", sql=broken)
    with pytest.raises(MemoriError, match="can be parsed"):
        memori.update(memori.add("How many?", kind="example", sql="SELECT 1").id, "How many?", sql=broken)
    (tmp_path / "pairs.csv").write_text(f"question,sql\nAny?,SELECT 1\nHow many?,{broken}\n")
    assert "line 3" in CliRunner().invoke(app, ["import", "pairs.csv", "--database", db.url]).stderr


def test_a_csv_export_imports_as_the_same_values(memori, opened, db, tmp_path):
    values = {"text": "only New\xa0York", "sql": "city = 'New\xa0York'", "user_id": " ann "}
    memori.add(**values)
    for command in (
        ["export", "all.csv", "--database", db.url],
        ["import", "all.csv", "--database", "to.db", "--create"],
    ):
        assert (done := CliRunner().invoke(app, command)).exit_code == 0, done.output
    [memory] = opened(f"sqlite:///{tmp_path / 'to.db'}").search(user_id=" ann ")
    assert {name: getattr(memory, name) for name in values} == values


def test_nor_does_an_import_keep_a_fragment_that_the_new_text_contradicts(memori, db, tmp_path):
    memori.add("risky: below 650", kind="term", key="risky", sql="score < 650", level="namespace")
    (tmp_path / "terms.csv").write_text("term,definition,sql\nrisky,below 700,score < 650\n")
    assert (
        "line 2: its text has changed" in CliRunner().invoke(app, ["import", "terms.csv", "--database", db.url]).stderr
    )
