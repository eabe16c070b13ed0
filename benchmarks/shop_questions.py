"""Whether a model's SQL gives MetricFlow's numbers for the questions on `benchmarks/shop`.

    python -m benchmarks.shop_questions WORK WAY [--label ENVIRONMENT]

WAY is none (the schema alone), memory (the project is imported) or yaml (its files are pasted into the prompt). Answers
are recorded as in `benchmarks.replay`. --label has MetricFlow work the labels out anew.
"""

import argparse
import json
import logging
import math
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import duckdb
import time_machine
import yaml

from benchmarks.metricflow import SHOP, imported, queried
from benchmarks.recording import Recording, add_arguments, prompt
from benchmarks.replay import START
from memori_sql import scope

LABELS = SHOP / "labels.json"


def label(tools: Path, questions: list[dict]) -> None:
    """For each question, the numbers of each of its metrics."""
    with tempfile.TemporaryDirectory() as folder:
        project, labels = Path(shutil.copytree(SHOP, Path(folder, "shop"))), []
        subprocess.run([tools / "dbt", "run", "--quiet"], cwd=project, check=True)
        for it in questions:
            rows = queried(tools, project, it["metrics"], it.get("group_by", []), it.get("where", ""))
            labels.append([sorted(float(row[name]) for row in rows if row[name]) for name in it["metrics"]])
    LABELS.write_text("[\n" + ",\n".join(map(json.dumps, labels)) + "\n]\n")


def warehouse() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"enable_external_access": False})
    for file in sorted(SHOP.glob("models/*.sql")):
        alias = re.match(r"\{\{ config\(alias='(\w+)'\) \}\}", sql := file.read_text())
        database.execute(f"CREATE TABLE {alias[1] if alias else file.stem} AS {sql[alias.end() if alias else 0 :]}")
    return database


def is_right(database: duckdb.DuckDBPyConnection, reply: str, label: list[list[float]]) -> bool:
    """Each metric's numbers are those of some column, in any order. Zeros and NULLs do not count."""
    fenced = re.findall(r"(?s)```(?:sql\w*)?\s*(.*?)```", reply)
    try:
        rows = database.execute(fenced[-1] if fenced else reply).fetchall()
    except duckdb.Error:
        return False
    columns = [sorted(float(it) for it in cells if it and hasattr(it, "real")) for cells in zip(*rows, strict=True)]

    def same(ours: list[float], theirs: list[float]) -> bool:
        pairs = zip(ours, theirs, strict=False)
        return len(ours) == len(theirs) and all(math.isclose(*it, abs_tol=0.0051) for it in pairs)

    return all(any(same(it, list(filter(None, numbers))) for it in columns) for numbers in label)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("way", choices=["none", "memory", "yaml"])
    parser.add_argument("--label", type=Path, help="a virtual environment with dbt-metricflow and dbt-duckdb")
    add_arguments(parser)
    options = parser.parse_args()
    questions, database = yaml.safe_load((SHOP / "questions.yaml").read_text()), warehouse()
    if options.label:
        label(options.label.resolve() / "bin", questions)
    ddl = "\n".join(it for (it,) in database.execute("SELECT sql FROM duckdb_tables() ORDER BY 1").fetchall())
    system = f"You answer questions about this DuckDB database, with one query in a ```sql fence.\n{ddl}"
    pasted = "".join(f"\n\n# {it.name}\n{it.read_text()}" for it in sorted(SHOP.glob("models/*.yml")))
    recording, asked = Recording(options), [it["question"] for it in questions]
    if options.way == "memory":
        recording.is_ignoring, sent = True, []
        with tempfile.TemporaryDirectory() as folder, time_machine.travel(START):
            imported(SHOP, store := Path(folder, "memory.db"))
            with recording.enable(f"sqlite:///{store}", "off"):
                for number, question in enumerate(asked):
                    with scope(user_id=number):  # so that no question sees another
                        sent.append(recording.chat(system, question, "```sql\nSELECT 1 FROM days\n```"))
    else:
        sent = [prompt(system + pasted * (options.way == "yaml"), it) for it in asked]
    replies = []
    for messages in sent:
        recording.is_stuck = False
        replies.append(recording.answer("asking", {"messages": messages}))
    recording.stop_if_any_wait(options.way)
    right = [is_right(database, *it) for it in zip(replies, json.loads(LABELS.read_text()), strict=True)]
    print(*(f"wrong: {question}\n" for question, it in zip(asked, right, strict=True) if not it), sep="", end="")
    added = sum(len(it["content"]) for messages in sent for it in messages) - sum(len(system + it) for it in asked)
    print(f"{options.way}: {sum(right)} of {len(right)} right; {added / len(right):.0f} characters added")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
