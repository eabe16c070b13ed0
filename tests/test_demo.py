import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.database import Database

DEMO = Path(__file__).parents[1] / "examples" / "demo.py"
REDEFINITION = "Sandra: Let's define high-risk"


def play(folder):
    """The demo's output, and the part of it that follows each message."""
    done = subprocess.run([sys.executable, DEMO, folder], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout, re.split(r"\n\n", done.stdout)


def assert_the_story_was_learned(folder, parts):
    remembered = Database(f"sqlite:///{folder}/memori.db").rows(
        "SELECT user_id, text FROM memori_long_term_memory "
        "WHERE status <> 'review' AND source IN ('llm', 'rules') ORDER BY id"
    )
    assert [(user, re.search(r"approved|\d50|California|300", text)[0]) for user, text in remembered] == [
        ("sandra", "approved"),
        ("sandra", "650"),
        ("alex", "California"),
        ("alex", "300"),
        ("sandra", "750"),
    ]
    assert re.findall(r"(?m)^  before .*(\d50)", "\n".join(parts)) == ["650"]
    blocks = [(part.split(":")[0], "".join(re.findall(r"(?s)<memory>.*</memory>", part))) for part in parts]
    assert not [block for user, block in blocks if user == "Alex" and "high-risk" in block.lower()]
    after = next(number for number, part in enumerate(parts) if part.startswith(REDEFINITION))
    assert not [block for _, block in blocks[after + 1 :] if re.search(r"(?m)^- [^“\n]*650", block)]
    assert "approved" in blocks[after][1]


def test_without_a_model_the_demo_says_so_and_shows_no_sql_as_a_models(tmp_path):
    output, parts = play(tmp_path)
    assert output.startswith("No model is configured")
    story, _, checks = output.partition("are no model's")
    assert "SELECT" not in story
    assert re.findall(r"check   (\w+)", checks) == ["violated", "obeyed", "obeyed", "violated"]
    assert "repair  SELECT count(*) FROM loans WHERE credit_score < 750 AND status = 'approved'" in checks
    assert_the_story_was_learned(tmp_path, parts)


@pytest.mark.live
def test_a_real_model_learns_the_story_and_its_sql_shows_it(tmp_path):
    assert os.environ.get("MEMORI_MODEL") or os.environ.get("OPENAI_API_KEY"), "set MEMORI_MODEL or OPENAI_API_KEY"
    output, parts = play(tmp_path)
    print(output)
    assert_the_story_was_learned(tmp_path, parts)
    assert "by llm" in output
    for opening, expected in (
        (REDEFINITION, ("< 750", "'approved'", "'CA'")),
        ("Sandra: What is the total", ("< 750", "'approved'")),
        ("Alex: How many luxury", ("> 300000", "'CA'")),
    ):
        [sql] = re.findall(r"(?m)^  SQL .*", next(part for part in parts if part.startswith(opening)))
        assert [piece for piece in expected if piece not in sql] == [], sql
