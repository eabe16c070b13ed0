"""The benchmarks that need a real model score what they say they score. Here their model is scripted."""

import json

import litellm
import pytest
import yaml

from benchmarks import accuracy, conversations, extraction, scenarios
from tests.support.provider import extraction as extracted
from tests.support.provider import operation

CONVERSATION = {
    "name": "shop",
    "tables": {"orders": {"rows": 50, "columns": {"status": ["paid", "void"], "total": {"from": 1, "to": 99}}}},
    "memories": {"paid": {"kind": "preference", "text": "Only paid orders", "sql": "status = 'paid'"}},
    "turns": [
        {"day": 0, "say": "Only paid orders from now on"},
        {"day": 3, "say": "How many orders?", "tests": "preference", "needs": ["paid"]}
        | {"sql": "SELECT count(*) FROM orders WHERE status = 'paid'"},
    ],
}


@pytest.fixture
def model(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    monkeypatch.setattr(litellm, "custom_provider_map", [])
    return ["--model", provider.route["model"], "--api-base", provider.route["api_base"]]


def figures(output):
    lines = (line.partition(": ") for line in output.splitlines())
    return {label: dict(it.rsplit(" ", 1) for it in rest.split(", ")) for label, _, rest in lines if label.isalpha()}


def test_each_way_is_scored_by_its_rows_and_a_second_run_asks_nothing(model, provider, tmp_path, capsys):
    (tmp_path / "one.yaml").write_text(yaml.safe_dump([CONVERSATION]))
    provider.default_extract = extracted(operation("Only paid orders", kind="preference", sql="status = 'paid'"))
    provider.default_answer = "SELECT count(id) FROM orders"  # whatever it is told
    accuracy.main([*model, "--conversations", "one.yaml"])
    first, asked = capsys.readouterr().out, len(provider.calls + provider.extractions)
    assert {way: (it["right"], it["calls per turn"]) for way, it in figures(first).items()} == {
        "none": ("0", "1"),
        "memory": ("0", "1.5"),
        "checked": ("1", "1.5"),
        "ceiling": ("0", "1"),
    }
    assert {"status = 'paid'" in it.block for it in provider.calls if "How many" in it.text} == {True, False}
    accuracy.main([*model, "--conversations", "one.yaml"])
    assert (capsys.readouterr().out, len(provider.calls + provider.extractions)) == (first, asked)


@pytest.mark.usefixtures("postgres_binaries")
def test_questions_and_databases_come_from_a_folder_like_defogs(model, provider, tmp_path, capsys):
    (tmp_path / "db").mkdir()
    (tmp_path / "db" / "shop.sql").write_text("CREATE TABLE orders (total int); INSERT INTO orders VALUES (5), (50)")
    gold = "SELECT count(*) FROM orders WHERE total > 10"
    asked = {"scope": "shop", "text": "How many big orders?", "relevant": ["big"], "sql": gold, "category": "term"}
    (tmp_path / "queries.jsonl").write_text(json.dumps(asked))
    (tmp_path / "memories.jsonl").write_text(json.dumps({"id": "big", "text": "Big means a total over 10"}))
    provider.default_answer = lambda request: gold if "over 10" in request.text else "SELECT count(*) FROM orders"
    accuracy.main([*model, "--defog", str(tmp_path), "--extractor", "rules"])
    shares = {way: it["share of the gap"] for way, it in figures(capsys.readouterr().out).items()}
    assert shares == {"none": "0.0", "memory": "1.0", "checked": "1.0", "ceiling": "1.0"}


def test_every_right_query_of_the_conversations_gives_rows():
    for it in conversations.written(conversations.OWN):
        for turn in (turn for turn in it.turns if turn.sql):
            assert accuracy.rows_of(it.url, turn.sql), turn.say
            assert set(turn.needs) <= it.memories.keys()


def test_extraction_counts_false_and_missed_changes(tmp_path, capsys):
    cases = [
        {"say": "Big means over 10", "teaches": [{"kind": "definition", "holds": ["big", "10"]}]},
        {"say": "Stop rounding", "known": ["Always round totals"], "withdraws": ["Always round totals"]},
        {"say": "Always sort by date"},
        {"say": "Hello", "teaches": [{"kind": "fact", "holds": ["hello"]}, {"kind": "standing", "holds": ["hello"]}]},
    ]
    (tmp_path / "messages.yaml").write_text(yaml.safe_dump(cases))
    extraction.main(["--messages", "messages.yaml"])
    found = figures(capsys.readouterr().out.replace("  FALSE", "- "))["all"]
    assert (found["precision"], found["recall"]) == ("0.667", "0.5")


def test_a_scenario_is_right_only_if_each_step_gets_what_it_needs_and_nothing_outdated(tmp_path, capsys):
    labels = {"right": {"has": ["10"], "lacks": ["20"]}, "missing": {"has": ["20"]}, "outdated": {"lacks": ["10"]}}
    cases = [
        {"name": name, "type": name, "steps": [{"say": "Big means over 10"}, {"say": "How many are big?", **label}]}
        for name, label in labels.items()
    ]
    (tmp_path / "cases.yaml").write_text(yaml.safe_dump(cases))
    scenarios.main(["--scenarios", "cases.yaml"])
    found = {group: it["right"] for group, it in figures(capsys.readouterr().out).items()}
    assert found == {"all": "1", "right": "1", "missing": "0", "outdated": "0"}
