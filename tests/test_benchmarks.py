"""The conversation benchmarks score what they say they score. Here their model is scripted."""

import json
from pathlib import Path

import pytest
import yaml

from benchmarks import dialogues, replay
from tests.support.provider import extraction, operation

SETS = Path(__file__).parents[1] / "benchmarks" / "conversations"
DDL = "CREATE TABLE orders (status TEXT);"
PAID = "SELECT count(*) FROM orders WHERE status = 'paid'"
SCENARIO = {"name": "shop", "type": "filter", "language": "en", "db": "shop", "day": 3, "ask": "Orders?", "gold": PAID}


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "db").mkdir()
    (tmp_path / "db" / "shop.sql").write_text(f"{DDL} INSERT INTO orders VALUES ('paid'), ('void')")
    turns = [{"day": 0, "say": "void ones never count", "reply": "Noted."}]
    (tmp_path / "set.yaml").write_text(yaml.safe_dump([SCENARIO | {"turns": turns}]))


@pytest.mark.usefixtures("shop")
def test_each_way_is_scored_by_its_rows_and_a_second_run_asks_nothing(provider, capsys):
    provider.default_extract = extraction(operation("Only paid orders", quote="never count", kind="rule"))
    provider.default_answer = lambda request: PAID if "Only paid" in request.text else "SELECT count(*) FROM orders"
    for way, right in (("none", 0), ("llm", 1), ("llm", 1)):
        replay.main(["set.yaml", "work", way, "--api-base", provider.route["api_base"]])
        assert f"{way}: {right} of 1 right" in capsys.readouterr().out
    assert (len(provider.extractions), len(provider.calls)) == (1, 2)


@pytest.mark.usefixtures("shop")
def test_without_a_server_the_requests_wait_in_a_file(tmp_path):
    with pytest.raises(SystemExit, match="1 learning, 0 asking"):
        replay.main(["set.yaml", "work", "llm"])
    assert "void ones never count" in (tmp_path / "work" / "llm.learning.txt").read_text()


def test_dialogues_count_follow_ups_and_memories(tmp_path, capsys):
    turns = [{"say": "Always sort by date. Paid orders?", "sql": PAID}, {"say": "By day?", "sql": PAID}]
    (tmp_path / "dialogues.jsonl").write_text(json.dumps({"db": "shop", "turns": turns}))
    (tmp_path / "schemas.json").write_text(json.dumps({"shop": DDL}))
    dialogues.main([".", "work", "rules"])
    assert "before 1, and its SQL 1, dialogues 1, leave a rule, term or metric 1" in capsys.readouterr().out


@pytest.mark.parametrize("file", sorted(SETS.glob("*.yaml")), ids=lambda it: it.stem)
def test_in_every_conversation_the_right_and_the_wrong_query_differ(file):
    databases = {}
    for it in yaml.safe_load(file.read_text("utf-8")):
        database = databases[it["db"]] = databases.get(it["db"]) or replay.database_of(it, file)
        marks = [replay.is_right(database, it[name], it["gold"]) for name in ("gold", "wrong")]
        assert marks == [True, False], it["name"]
