"""A model reads the files that no reader knows, and code checks what it says."""

import json
from pathlib import Path

import openpyxl
import pytest

from tests.support.provider import Failure

RULES = "# Rules\n\nNever count rows of sales whose status is void.\n\nMargin is amt less cost, summed.\n"
RULE = {"quote": "Never count rows of sales", "kind": "rule", "text": "No void sales", "sql": "sales.status <> 'void'"}
MARGIN = {"quote": "Margin is amt less cost", "kind": "metric", "name": "margin", "text": "What is left."}


@pytest.fixture
def read(team, provider, monkeypatch):
    monkeypatch.setenv("MEMORI_API_BASE", provider.route["api_base"])
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")

    def read(name, content, entries, *options, **expected):
        provider.default_answer = json.dumps({"entries": entries})
        return team.imports(name, content, "--model", "openai/m", *options, **expected)

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("RULES.md", RULES),
        ("sales.view.lkml", "view: sales {\n  measure: total { type: sum sql: ${TABLE}.amt ;; }\n}\n"),
        ("mdl.json", '{"catalog": "c", "schema": "s", "models": [{"name": "sales", "columns": [{"name": "amt"}]}]}'),
        ("fields.csv", "Feld,Bedeutung\namt,Betrag\n"),
    ],
)
def test_without_a_model_the_refusal_names_that_way(team, name, content):
    assert "pass --model" in team.imports(name, content, code=1).stderr


def test_entries_are_previewed_then_stored_with_their_quotes_and_not_twice(team, read):
    entries = [RULE, MARGIN | {"sql": "SUM(sales.amt - sales.cost)"}]
    preview = read("RULES.md", RULES, entries, "--dry-run")
    assert "takes 1 call" in preview.stderr
    assert "Would store the metric margin: What is left. (SQL: SUM(sales.amt - sales.cost))" in preview.stdout
    assert team.memories == []
    read("RULES.md", RULES, entries)
    assert not team.memori.check("SELECT count(*) FROM sales").ok
    assert team.named["margin"].metadata["quote"] == MARGIN["quote"]
    read("RULES.md", RULES, [RULE | {"text": "Leave void sales out"}, entries[1]])
    assert sorted(it.text for it in team.memories) == ["Leave void sales out", "margin: What is left."]


@pytest.mark.parametrize("sql", ["SUM(sales.profit)", "SUM(sales.amt", "1; DROP TABLE sales"])
def test_what_the_file_does_not_say_is_left_out_with_a_note(team, read, sql):
    notes = read("RULES.md", RULES, [RULE | {"quote": "Only count euros"}, MARGIN | {"sql": sql}]).stderr
    assert [(it.key, it.sql) for it in team.memories] == [("margin", None)]
    assert "“No void sales” is left out, because its quote is not in the file" in notes
    assert "line 5: “margin” has no SQL" in notes


def test_a_long_file_is_read_whole_in_pieces_that_each_have_its_header(team, read, provider):
    rows = [f"feld_{it},Bedeutung Nummer {it}" for it in range(600)]
    note = {"quote": rows[-1], "kind": "note", "name": "feld_599", "text": "Nummer 599"}
    assert "takes 3 calls" in read("felder.csv", "\n".join(["Feld,Bedeutung", *rows]), [note]).stderr
    pieces = [json.loads(it.text.rpartition("Piece: ")[2].partition("\n")[0]) for it in provider.calls]
    assert "".join(pieces).splitlines()[1:] == rows
    assert all("Feld,Bedeutung" in it.text for it in provider.calls)
    assert list(team.facts) == ["feld_599: Nummer 599"]


def test_a_folder_and_a_workbook_are_read_too_and_a_failure_stores_nothing(team, read, provider):
    Path("bi").mkdir()
    book = openpyxl.Workbook()
    book.active.append(["Margin is amt less cost", 1])
    book.save("bi/a.xlsx")
    Path("bi/b.md").write_text(RULES)
    Path("bi/logo.png").write_bytes(b"\x89PNG\xff")
    provider.answers += [json.dumps({"entries": [MARGIN]}), *[Failure(400, "too long")] * 9]
    assert "b.md, line 1: the model could not read it" in read("bi", None, [], code=1).stderr
    assert team.memories == []
    provider.answers.clear()
    read("bi", None, [MARGIN])
    assert list(team.named) == ["margin"]
