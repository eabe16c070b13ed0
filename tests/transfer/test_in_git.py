"""A folder of glossaries is the team's source of truth, and is held against the schema."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

HEADER = "term,definition,sql\n"
NET = "net,Before tax,SUM(orders.subtotal)\n"


@pytest.fixture
def team(team_on_each_engine):
    change("CREATE TABLE customers (id INT, tier TEXT); CREATE TABLE orders (id INT, subtotal INT, tax INT)")
    team_on_each_engine.run("schema", "--sync", "sqlite:///shop.db")
    Path("terms").mkdir()
    Path("terms/sales.csv").write_text(HEADER + NET)
    Path("terms/people.yaml").write_text("- {term: vip, definition: Gold tier, sql: \"customers.tier = 'gold'\"}")
    Path("terms/README.md").write_text("How we keep these")
    assert "Ignored: README.md" in team_on_each_engine.imports("terms").stderr
    return team_on_each_engine


def change(script):
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript(script)


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SUM(orders.sub_total)", "there is no column orders.sub_total"),
        ("SUM(sub_total)", "there is no column sub_total"),
        ("custmers.tier = 'a'", "there is no table custmers"),
        ("orders.id IN (SELECT r.id FROM refunds r)", "there is no table refunds"),
        ("SUM(orders.subtotal", "its SQL cannot be parsed"),
    ],
)
def test_sql_that_cannot_run_is_refused_by_its_line_and_replaces_nothing(team, sql, cause, options):
    Path("terms/sales.csv").write_text(f"{HEADER}gross,With tax,net + SUM(orders.tax)\nnet,Before tax,{sql}\n")
    [problem] = team.imports("terms", None, *options, code=1).stderr.splitlines()[1:]
    assert "sales.csv, line 3: net" in problem
    assert cause in problem
    assert {name: it.sql for name, it in team.named.items()} == {
        "net": "SUM(orders.subtotal)",
        "vip": "customers.tier = 'gold'",
    }


def test_a_semantic_model_may_have_other_tables_but_breaks_no_definition(team):
    model = "tables:\n  - {{name: t, base_table: {{table: {}}}, metrics: [{{name: {}, expr: SUM(subtotal)}}]}}"
    assert "there is no table ledger" in team.imports("a.yaml", model.format("ledger", "booked")).stderr
    assert "there is no table ordres" in team.imports("b.yaml", model.format("ordres", "net"), code=1).stderr
    team.imports("b.yaml", None, "--skip-schema")
    assert team.named["net"].sql == "SUM(ordres.subtotal)"


def test_a_file_that_cannot_be_read_stops_the_folder_from_being_pruned(team):
    Path("terms/sales.csv").write_text(f"trem,defn,sql\n{NET}")
    assert "sales.csv: no header was found" in team.imports("terms", None, "--prune", code=1).stderr
    assert "net" in team.named


def test_the_files_win_over_edits_only_when_told_to(team):
    team.memori.update(team.named["net"].id, "net: After tax", sql="SUM(orders.tax)")
    team.memori.update(team.named["vip"].id, "vip: Any tier")
    Path("terms/people.yaml").unlink()
    team.imports("terms", None, "--prune")
    assert {it.text for it in team.memories} == {"net: After tax", "vip: Any tier"}
    team.imports("terms", None, "--prune", "--overwrite")
    assert [(it.text, it.sql) for it in team.memories] == [("net: Before tax", "SUM(orders.subtotal)")]


def test_a_sync_lists_everybodys_broken_memories_and_one_renaming_mends_them(team):
    memori, query = team.memori, "SELECT o.subtotal, 'subtotal' FROM orders o ORDER BY subtotal"
    memori.add("big means a subtotal over 5", sql="subtotal > 5", user_id="ann")
    memori.add("Subtotals?", kind="example", sql=query, user_id="bo")
    memori.add("Leave the ledger alone", sql="ledger.subtotal > 0", user_id="bo")

    def fragments():
        return sorted(it["sql"] for it in team.run.json("list"))

    before = fragments()
    change("ALTER TABLE orders RENAME subtotal TO net_amount")
    listed = team.run.json("schema", "--sync", "sqlite:///shop.db")["withheld"]
    assert sorted(it["user_id"] for it in listed) == ["", "ann", "bo", "bo"]  # the schema has no ledger
    assert "Would change 3" in team.run("rename", "orders.subtotal", "net_amount", "--dry-run").stdout
    assert fragments() == before
    team.run("rename", "orders.subtotal", "orders.net_amount")
    assert fragments() == [
        "SELECT o.net_amount, 'subtotal' FROM orders o ORDER BY net_amount",
        "SUM(orders.net_amount)",
        "customers.tier = 'gold'",
        "ledger.subtotal > 0",
        "net_amount > 5",
    ]
    assert [it["text"] for it in team.run.json("list", "--status", "withheld")] == ["Leave the ledger alone"]
    team.run("undo", "--yes")
    assert fragments() == before


def test_a_table_is_renamed_in_fragments_joins_and_notes(team):
    team.imports("notes.csv", "table,column,description\norders,tax,In cents\n")
    team.memori.add("buyers", kind="term", key="buyers", sql="customers.id IN (SELECT orders.id FROM orders)")
    change("ALTER TABLE orders RENAME TO sales")
    team.run("schema", "--sync", "sqlite:///shop.db")
    team.run("rename", "orders", "sales")
    assert team.named["buyers"].sql == "customers.id IN (SELECT sales.id FROM sales)"
    assert team.facts == {"sales.tax: In cents": (None, ("sales",))}
    assert "uses nothing" in team.run("rename", "nothing", "something", code=1).stderr
    assert "give a table" in team.run("rename", "sales", "x; DROP", code=1).stderr
