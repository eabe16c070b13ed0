"""The conversation benchmarks score what they say they score. Here their model is scripted."""

import json
import re
import shutil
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
def test_a_history_goes_on_round_by_round_and_asks_the_same_when_played_again(tmp_path, capsys):
    asking = {"say": "Orders?", "type": "filter", "gold": PAID}
    turns = [{"day": 0, "say": "void ones never count", "reply": "Noted."}, *({"day": it} | asking for it in (9, 70))]
    (tmp_path / "set.yaml").write_text(yaml.safe_dump([{"name": "shop", "db": "shop", "turns": turns}]))
    arguments, rule = ["set.yaml", "work", "llm", "--crowd", "200"], operation("Only paid orders", quote="never count")
    for number, answer in enumerate([extraction(rule), extraction(), extraction()]):
        with pytest.raises(SystemExit, match="1 learning, 0 asking"):
            replay.main(arguments)
        [key] = re.findall(r"##### id (\w+)", capsys.readouterr().out)
        (tmp_path / f"work/answers/{number}.json").write_text(json.dumps({key: answer}))
    with pytest.raises(SystemExit, match="0 learning, 2 asking"):
        replay.main(arguments)
    shares = [it.read_text() for it in sorted(tmp_path.glob("work/llm.asking-*.txt"))]
    assert ["Only paid orders" in it for it in shares] == [True, True]
    keys = re.findall(r"##### id (\w+)", "".join(shares))
    (tmp_path / "work/answers/asking.json").write_text(json.dumps(dict(zip(keys, (PAID, "SELECT 9"), strict=True))))
    shutil.rmtree(tmp_path / "work/progress")
    replay.main(arguments)
    assert "wrong: shop, turn 2, filter\nllm: 1 of 2 right" in capsys.readouterr().out


def test_dialogues_count_follow_ups_and_memories(tmp_path, capsys):
    turns = [{"say": "Always sort by date. Paid orders?", "sql": PAID}, {"say": "By day?", "sql": PAID}]
    (tmp_path / "dialogues.jsonl").write_text(json.dumps({"db": "shop", "turns": turns}))
    (tmp_path / "schemas.json").write_text(json.dumps({"shop": DDL}))
    dialogues.main([".", "work", "rules"])
    assert "before 1, and its SQL 1, dialogues 1, leave a rule, term or metric 1" in capsys.readouterr().out


@pytest.mark.parametrize("file", sorted(SETS.rglob("*.yaml")), ids=lambda it: it.stem)
def test_in_every_conversation_the_right_and_the_wrong_query_differ(file):
    for it in replay.conversations(file):
        for turn in (turn for turn in it["turns"] if "gold" in turn):
            marks = [replay.is_right(replay.database_of(it), turn[name], turn["gold"]) for name in ("gold", "wrong")]
            assert marks == [True, False], it["name"]
