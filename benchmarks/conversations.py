"""The conversations of the end-to-end benchmark, with their databases: the project's own, or defog's from a folder."""

import random
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks import sets

OWN = Path(__file__).with_name("conversations.yaml")


class Turn(NamedTuple):
    day: int
    say: str
    sql: str | None = None  # the right query; a turn without one only teaches, and is not scored
    tests: str = ""
    needs: Sequence[str] = ()


class Conversation(NamedTuple):
    name: str
    url: str
    memories: Mapping[str, Mapping[str, str]]  # each with its kind, text and perhaps sql. Only the ceiling sees them.
    turns: Sequence[Turn]


def written(path: Path) -> Iterator[Conversation]:
    with tempfile.TemporaryDirectory() as folder:
        for it in yaml.safe_load(path.read_text(encoding="utf-8")):
            _generate(database := Path(folder, f"{it['name']}.db"), it["tables"])
            yield Conversation(it["name"], f"sqlite:///{database}", it["memories"], [Turn(**t) for t in it["turns"]])


def _generate(path: Path, tables: Mapping[str, dict]) -> None:
    """A column is a list of values, a range of whole numbers, or the name of the table that it refers to."""
    chance = random.Random(0)

    def column(spec: list | dict | str) -> tuple[str, Sequence]:
        if isinstance(spec, list):
            return "TEXT", spec
        if isinstance(spec, dict):
            return "INTEGER", range(spec["from"], spec["to"] + 1)
        return f"INTEGER REFERENCES {spec} (id)", range(1, tables[spec]["rows"] + 1)

    with closing(sqlite3.connect(path)) as connection, connection:
        for name, table in tables.items():
            columns = {title: column(spec) for title, spec in table["columns"].items()}
            declared = ", ".join(f"{title} {kind}" for title, (kind, _) in columns.items())
            connection.execute(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, {declared})")
            rows = [[chance.choice(values) for _, values in columns.values()] for _ in range(table["rows"])]
            connection.executemany(f"INSERT INTO {name} VALUES (NULL{', ?' * len(columns)})", rows)


def defog(folder: Path) -> Iterator[Conversation]:
    """For each database, a user says every instruction that a question needs on one day, and asks on the next."""
    from benchmarks import stores  # needs Postgres

    texts = {it["id"]: it["text"] for it in sets.lines(folder / "memories.jsonl")}
    for scope, url, _ in stores.loaded(folder):
        asked = [it for it in sets.scored_queries(folder) if it["scope"] == scope]
        memories = {name: {"kind": "fact", "text": texts[name]} for it in asked for name in it["relevant"]}
        turns = [Turn(0, it["text"]) for it in memories.values()]
        turns += [Turn(1, it["text"], it["sql"], it["category"], it["relevant"]) for it in asked]
        yield Conversation(scope, url, memories, turns)
