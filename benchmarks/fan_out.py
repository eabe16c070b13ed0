"""How often `check` says that a join repeats the rows of an aggregate, in gold SQL. It prints each such query.

    python -m benchmarks.fan_out --bird FOLDER KEYS --defog FOLDER

The folders are as for `benchmarks.checking`. KEYS is a JSON file with the keys that BIRD declares:
{database: {table: {"key": [column], "references": {column: "table.column"}}}}.
"""

import argparse
import json
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import sqlglot
from sqlglot import exp

from benchmarks import sets, stores
from memori_sql import Memori


def bird_sources(folder: Path, keys: dict, scratch: str) -> Iterator[tuple[str, str]]:
    """Empty databases with BIRD's tables and keys."""

    def quoted(*names: str) -> str:
        return ", ".join(f'"{it}"' for it in names)

    for scope, tables in json.loads((folder / "schemas.json").read_text()).items():
        database = sqlite3.connect(f"{scratch}/{scope}.db")
        for table, columns in tables.items():
            own = keys[scope][table]
            parts = [quoted(*columns), *[f"PRIMARY KEY ({quoted(*own['key'])})"] * bool(own["key"])]
            for column, (other, _, theirs) in ((name, it.partition(".")) for name, it in own["references"].items()):
                parts.append(f"FOREIGN KEY ({quoted(column)}) REFERENCES {quoted(other)} ({quoted(theirs)})")
            database.execute(f"CREATE TABLE {quoted(table)} ({', '.join(parts)})")
        yield scope, f"sqlite:///{scratch}/{scope}.db"


def measure(name: str, folder: Path, sources: Iterator[tuple[str, str]], dialect: str) -> None:
    counts = Counter[str]()
    with Memori("sqlite:///:memory:", settings={"upkeep": {"scheduled": False}}) as memori:
        for scope, url in sources:
            memori.sync_schema(url, namespace=scope)
            for query in (it for it in sets.lines(folder / "queries.jsonl") if it["scope"] == scope):
                tree = sqlglot.parse_one(query["sql"], dialect=dialect)
                found = memori.check(query["sql"], namespace=scope).violations
                sums = bool(tree.find(exp.Join) and tree.find(exp.Sum, exp.Avg))
                counts.update({"queries": 1, "with a join and a sum or mean": sums, "flagged": bool(found)})
                if found:
                    print(f"  {found[0].reason}: {query['text']} {query['sql']}")
    sets.show(name, dict(counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bird", type=Path, nargs=2)
    parser.add_argument("--defog", type=Path)
    options = parser.parse_args()
    if options.bird:
        with tempfile.TemporaryDirectory() as scratch:
            folder, keys = options.bird
            measure("BIRD", folder, bird_sources(folder, json.loads(keys.read_text()), scratch), "sqlite")
    if options.defog:
        measure("defog", options.defog, ((scope, url) for scope, url, _ in stores.loaded(options.defog)), "postgres")


if __name__ == "__main__":
    main()
