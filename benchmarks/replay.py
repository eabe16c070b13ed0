"""Plays conversations through a memory, and scores their marked questions by running the SQL.

    python -m benchmarks.replay SET WORK WAY [--crowd 300] [--imported 2000] [--api-base URL --model NAME]

SET is a YAML file, or a folder of them, with a folder db/ beside the files. It holds short conversations, of which the
last question is scored, or histories of months, with many. WORK keeps the answers and the results. WAY is one of
    llm, rules   memori_sql with that extractor, through intercepted litellm calls
    none         the schema and the question alone
    history      the whole conversation in the prompt: the ceiling
    mem0         mem0's add and search, in an environment that has mem0ai and onnxruntime

The chatbot's replies come from the set. Requests that have no answer yet go to --api-base. Without that, a run prints
the learning requests that wait. Have a model answer them in a new file WORK/answers/*.json, as {"id": reply}, and run
again: each conversation goes on from where it stopped. The scored requests are then written to WORK/WAY.asking-*.txt,
one share for each of four other models; those of `history` are printed in order. Whoever answers must not have seen
the set, or another way's requests.
"""

import argparse
import hashlib
import json
import logging
import os
import random
import re
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import time_machine
import yaml

from benchmarks import semantic_model
from benchmarks.recording import Recording, add_arguments, prompt

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
USER = "analyst"
NAMES = (
    "amber cobalt ivory jade maroon ochre scarlet teal violet hazel",
    "arrow birch comet delta ember fjord gale heron iris juniper",
    "band bucket cohort lane shelf slice stream wave bracket ring",
)


class Message(NamedTuple):
    now: datetime
    is_new_day: bool
    system: str
    say: str
    reply: str
    crowd: list[dict]  # the other memories that the user gains before it


def conversations(source: Path) -> list[dict]:
    """A short one becomes a history whose last turn is scored."""
    files = sorted(source.glob("*.yaml")) if source.is_dir() else [source]
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    found = [it | {"folder": file.parent} for file in files for it in yaml.load(file.read_text("utf-8"), loader)]
    for it in (it for it in found if "ask" in it):
        it["turns"].append({"say": it["ask"]} | {name: it.get(name) for name in ("day", "type", "gold", "wrong")})
    return found


def database_of(conversation: dict) -> sqlite3.Connection:
    return _database(conversation["folder"].absolute() / f"db/{conversation['db']}.sql")


@cache
def _database(script: Path) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:")
    database.executescript(script.read_text("utf-8"))
    database.execute("PRAGMA query_only = 1")
    return database


@cache
def crowd(database: sqlite3.Connection, size: int) -> list[dict]:
    """True and harmless terms and notes on the same tables. None changes the right answer to a question."""
    draw, found = random.Random(1), []
    names = [f"{a} {b} {c}" for a in NAMES[0].split() for b in NAMES[1].split() for c in NAMES[2].split()]
    tables = [it for (it,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    columns = [(table, it[1]) for table in tables for it in database.execute(f"PRAGMA table_info({table})")]
    for n, name in enumerate(draw.sample(names, size)):
        table, column = draw.choice([it for it in columns if not it[1].endswith("id")])
        values = database.execute(f"SELECT {column} FROM {table} WHERE {column} IS NOT NULL ORDER BY 1").fetchall()
        [value] = draw.choice(values or [(0,)])
        term = {"kind": "term", "key": name, "text": f"The {name} means {table} whose {column} is {value}"}
        note = {"kind": "fact", "text": f"The {column} of {table} is loaded by the {name} job"}
        found.append(note if n % 3 == 2 else term | {"sql": f"{table}.{column} = {value!r}"})
    return found


def messages_of(conversation: dict, others: int) -> Iterator[Message]:
    database, turns = database_of(conversation), conversation["turns"]
    ddl = "\n".join(f"{it};" for (it,) in database.execute("SELECT sql FROM sqlite_master WHERE type = 'table'"))
    system = f"You answer questions about this SQLite database, with one query in a ```sql fence.\n{ddl}"
    for number, turn in enumerate(turns):
        before = sum(it["day"] == turn["day"] for it in turns[:number])
        now = START + timedelta(days=turn["day"], minutes=2 * before)
        today = "" if "ask" in conversation else f"\n\nToday is {now:%A %Y-%m-%d}."
        reply = turn["reply"] if "reply" in turn else f"```sql\n{turn['gold'].strip()}\n```"
        gained = crowd(database, others)[number :: len(turns)]
        yield Message(now, number > 0 and not before, system + today, turn["say"], reply, gained)


def with_memori(message: Message, folder: Path, recording: Recording, extractor: str) -> list[dict]:
    """Each message finds a new instance with nothing cached, so that a run is the same wherever it was resumed."""
    from memori_sql import scope
    from memori_sql.recall import snapshot

    snapshot.kept.forget()
    with recording.enable(f"sqlite:///{folder}/memory.db", extractor) as memori, scope(user_id=USER):
        if message.is_new_day:
            memori.upkeep()
        memori.add_many(message.crowd)
        sent = recording.chat(message.system, message.say, message.reply)
        memori.flush(1800)
        taught = (it for it in memori.search(limit=999)[::-1] if it.source == extractor)
        learned = [{name: getattr(it, name) for name in ("kind", "key", "text", "sql")} for it in taught]
    (folder / "learned.json").write_text(json.dumps(learned))
    return sent


@cache
def _store(databases: Path, own: str, imported: int) -> bytes:
    from typer.testing import CliRunner

    from memori_sql import Memori
    from memori_sql.apps.cli import app

    with tempfile.TemporaryDirectory() as folder, time_machine.travel(START - timedelta(days=1)):
        Memori(f"sqlite:///{folder}/memory.db").close()
        if imported:
            Path(folder, "model.yaml").write_text(yaml.safe_dump(semantic_model.of(databases, own, imported)), "utf-8")
            options = ["--database", f"{folder}/memory.db", "--source", "team", "--json"]
            result = CliRunner().invoke(app, ["import", f"{folder}/model.yaml", *options])
            assert json.loads(result.stdout)["added"] >= imported
        return Path(folder, "memory.db").read_bytes()


def with_mem0(message: Message, folder: Path, recording: Recording, _: str) -> list[dict]:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    from mem0 import Memory

    remote = {"provider": "openai", "config": {"api_key": "x", "openai_base_url": recording.url, "model": "learner"}}
    store = {"provider": "qdrant", "config": {"path": f"{folder}/q", "embedding_model_dims": 384, "on_disk": True}}
    config = {"llm": remote, "embedder": remote, "vector_store": store, "history_db_path": f"{folder}/h.db"}
    memory = Memory.from_config(config)
    memory.embedding_model = _embedder()
    for it in message.crowd:
        memory.add(it["text"], user_id=USER, infer=False)
    found = memory.search(message.say, filters={"user_id": USER}, threshold=0)["results"]
    lines = "".join(f"\n- {it['memory']}" for it in sorted(found, key=lambda it: it["created_at"]))
    memory.add(prompt(message.system, message.say, message.reply)[1:], user_id=USER)
    memory.vector_store.client.close()
    return prompt(message.system + (lines and f"\n\nUser memories, oldest first:{lines}"), message.say)


@cache
def _embedder() -> object:
    from benchmarks.peers import MiniLM

    return MiniLM()


def in_the_prompt(conversation: dict, messages: list[Message], way: str) -> dict:
    sent, earlier = [], []
    for it in messages:
        earlier.append(it.say if "ask" in conversation else f"[{it.now:%a %Y-%m-%d}] {it.say}")
        # Each message of a history has its date, so the system prompt needs none and stays the same.
        sent.append(
            prompt(it.system.partition("\n\nToday is")[0], *earlier) if way == "history" else prompt(it.system, it.say)
        )
        earlier.append(it.reply)
    return {"sent": sent, "spent": [], "used": [], "learned": []}


@cache
def _code() -> str:
    """A digest of all that a run depends on, beside its set and the answers."""
    root = Path(__file__).parents[1]
    files = [it for name in ("memori_sql", "benchmarks") for it in sorted((root / name).rglob("*.py"))]
    return hashlib.sha256(b"".join(it.read_bytes() for it in (*files, *root.glob("memori_sql/*/*.txt")))).hexdigest()


def through_a_memory(conversation: dict, messages: list[Message], recording: Recording, options) -> dict:
    """As far as the answers go. The memory is saved after each message, and put back after one that must wait."""
    name = hashlib.sha256(repr((_code(), messages, options.way, options.imported)).encode()).hexdigest()[:16]
    saved = options.work.absolute() / "progress" / name
    if not (saved / "run.json").exists():
        saved.mkdir(parents=True, exist_ok=True)
        if options.way != "mem0":
            (saved / "memory.db").write_bytes(
                _store(conversation["folder"] / "db", conversation["db"], options.imported)
            )
        (saved / "run.json").write_text(json.dumps({"sent": [], "spent": [], "used": []}))
    run, through = json.loads((saved / "run.json").read_text()), with_mem0 if options.way == "mem0" else with_memori
    for message in messages[len(run["sent"]) :]:
        recording.spent, recording.used = [], set()
        recording.is_ignoring = "ask" in conversation and message is messages[-1]  # it has nothing left to teach
        with tempfile.TemporaryDirectory() as scratch, time_machine.travel(message.now):
            sent = through(message, shutil.copytree(saved, Path(scratch, "memory")), recording, options.way)
            if recording.is_stuck:
                break
            run = {
                "sent": [*run["sent"], sent],
                "spent": run["spent"] + recording.spent,
                "used": [*run["used"], *recording.used],
            }
            Path(scratch, "memory", "run.json").write_text(json.dumps(run))
            shutil.rmtree(saved)
            shutil.copytree(Path(scratch, "memory"), saved)
    learned = saved / "learned.json"
    return run | {"learned": json.loads(learned.read_text()) if learned.exists() else []}


def is_right(database: sqlite3.Connection, reply: str, gold: str) -> bool:
    """In any order of rows and of columns, to two decimals."""

    def rows(sql: str) -> list[list[str]]:
        cells = (
            (round(it, 2) + 0.0 if isinstance(it, int | float) else it for it in row) for row in database.execute(sql)
        )
        return sorted(sorted(map(repr, row)) for row in cells)

    fenced = re.findall(r"(?s)```(?:sql\w*)?\s*(.*?)```", reply)
    try:
        return rows(fenced[-1] if fenced else reply) == rows(gold)
    except sqlite3.Error:
        return False


def play(conversation: dict, recording: Recording, options: argparse.Namespace) -> dict:
    recording.is_stuck = False
    messages, scored = list(messages_of(conversation, options.crowd)), []
    if options.way in ("none", "history"):
        run = in_the_prompt(conversation, messages, options.way)
    else:
        run = through_a_memory(conversation, messages, recording, options)
    recording.used = set(run["used"])
    for number, (turn, message, sent) in enumerate(zip(conversation["turns"], messages, run["sent"], strict=False)):
        if "gold" in turn and len(run["sent"]) == len(messages):
            recording.is_stuck &= options.way == "history"  # whose next request holds this one's answer
            reply = recording.answer("asking", {"messages": sent})
            given = "".join(it["content"] for it in sent).replace(message.system.partition("\n\nToday is")[0], "")
            added = sum(len(it["content"]) for it in sent) - len(message.system) - len(message.say)
            right = is_right(database_of(conversation), reply, turn["gold"])
            scored.append(
                {"turn": number, "type": turn["type"], "right": right, "given": given, "added": added, "reply": reply}
            )
    turns = len(messages) - ("ask" in conversation)
    facts = {name: run[name] for name in ("spent", "learned")} | {"used": sorted(recording.used)}
    return {"name": conversation["name"], "turns": turns, "scored": scored} | facts


def report(way: str, results: list[dict]) -> None:
    scored = [(result["name"], it) for result in results for it in result["scored"]]
    for name, it in scored:
        print(f"wrong: {name}, turn {it['turn']}, {it['type']}") if not it["right"] else None
    right, added = (sum(it[name] for _, it in scored) for name in ("right", "added"))
    spent = sum(sum(it["spent"]) for it in results) / sum(it["turns"] for it in results)
    print(
        f"{way}: {right} of {len(scored)} right; {added / len(scored):.0f} characters added; "
        f"{spent:.0f} characters of learning prompts a turn"
    )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("way", choices=["llm", "rules", "none", "history", "mem0"])
    parser.add_argument("--only", default="", help="a pattern that a conversation's name or database must match")
    parser.add_argument("--every", type=int, default=1, help="take only every so many conversations of each type")
    parser.add_argument("--crowd", type=int, default=0, help="how many other memories the user gains, evenly")
    parser.add_argument("--imported", type=int, default=0, help="how many entries the team has imported, at least")
    add_arguments(parser)
    options = parser.parse_args(arguments)
    recording = Recording(options)
    chosen = sorted(conversations(options.set), key=lambda it: it.get("type", ""))[:: options.every]
    chosen = [it for it in chosen if re.search(options.only, f"{it['name']} {it['db']}")]
    # By database, so that a local server finds the schema in its cache.
    results = [play(it, recording, options) for it in sorted(chosen, key=lambda it: it["db"])]
    recording.stop_if_any_wait(options.way, in_shares=options.way != "history")
    (options.work / f"{options.way}.results.json").write_text(
        json.dumps(results, ensure_ascii=False, indent=1), "utf-8"
    )
    report(options.way, results)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
