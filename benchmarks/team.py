"""A simulated team of ten on each database of the conversation benchmark: are the planted suggestions found?

    python -m benchmarks.team benchmarks/conversations/everyday.yaml benchmarks/answers/everyday

What the extraction model learned from each conversation is given to one of the ten, in turn. Among that are planted
three agreements, two conflicts, an override, a bad shared rule, and near misses of each. A suggestion that was not
planted is true only if running its fragments on the data bears it out.
"""

import argparse
import logging
import random
import re
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import replay, sets
from benchmarks.recording import Recording, add_arguments
from memori_sql import Memori, Memory, Suggestion

USERS = [f"analyst-{it}" for it in range(10)]
WORDS = ["leave out {}", "{} zählt bei uns nie mit", "nunca incluyas {}"]
SPELLINGS = ["{t}.{c} <> {v}", "NOT {c} = {v}", '{t}."{c}" NOT IN ({v})']
SUMS = ["SUM({t}.{n})", "AVG({t}.{n})", "sum({n})"]


def choices(database: sqlite3.Connection) -> Iterator[dict[str, str]]:
    """For each text column with a few values: its table, two of the values, and a numeric column beside it."""
    for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        columns = {it[1]: it[2] for it in database.execute(f"PRAGMA table_info({table})")}
        numbers = [it for it, kind in columns.items() if kind != "TEXT" and not it.endswith("id")]
        for column in (it for it, kind in columns.items() if kind == "TEXT" and numbers):
            values = [it for (it,) in database.execute(f"SELECT DISTINCT quote({column}) FROM {table} ORDER BY 1")]
            for one, other in zip(values[::2], values[1::2], strict=False) if len(values) < 10 else ():
                yield {"t": table, "c": column, "v": one, "other": other, "n": numbers[0]}


def plant(memori: Memori, database: sqlite3.Connection, draw: random.Random) -> set[tuple[str, int]]:
    """Gives the kind of each planted suggestion, with one of its memories."""
    picks, planted = iter(draw.sample(list(choices(database)), 8)), set()
    for _ in range(3):
        it, (decoy, *users) = next(picks), draw.sample(USERS, 4)
        for user, words, sql in zip(users, WORDS, SPELLINGS, strict=True):
            text = words.format("{v} ({t})".format(**it))
            added = memori.add(text, kind="rule", sql=sql.format(**it), user_id=user)
        planted.add(("agreement", added.id))
        memori.add(f"leave out {it['other']}", kind="rule", sql="{t}.{c} <> {other}".format(**it), user_id=decoy)
    for key in ("headline figure", "Kennzahl"):
        it = next(picks)
        for user, sql in zip(draw.sample(USERS, 3), SUMS, strict=True):
            added = memori.add(f"{key} of {it['t']}", kind="metric", key=key, sql=sql.format(**it), user_id=user)
        planted.add(("conflict", added.id))
    it, term = next(picks), {"text": "the focus group", "kind": "term", "key": "focus group"}
    memori.add(**term, sql="{t}.{c} = {v}".format(**it), level="namespace")
    memori.add(**term, sql="{v} = {t}.{c}".format(**it), user_id=USERS[0])
    planted.add(("override", memori.add(**term, sql="{t}.{c} = {other}".format(**it), user_id=USERS[1]).id))
    for objectors in (2, 1):  # the bad rule, and a good one that one analyst keeps taking out
        it = next(picks)
        rule = memori.add("never {v} in {t}".format(**it), sql=SPELLINGS[0].format(**it), level="namespace")
        planted |= {("blame", rule.id)} if objectors > 1 else set()
        query = "SELECT count(*) FROM {t}".format(**it)
        for position, user in enumerate(draw.sample(USERS, 5)):
            right = query if position < objectors else f"{query} WHERE {it['n']} > 0 AND {rule.sql}"
            for question in ("How many {t}?".format(**it), "And how many {t} in all?".format(**it)):
                memori.recall(question, user_id=user)
                memori.record(question, f"{query} WHERE {rule.sql}", user_id=user)
                memori.feedback(ok=False, sql=right, user_id=user)
    return planted


def is_borne_out(database: sqlite3.Connection, suggestion: Suggestion) -> bool:
    def values(memory: Memory) -> object:
        tables = set(re.findall(r"\b([a-z_]\w+)\.[a-z]", memory.sql or ""))
        try:
            return tuple(database.execute(f"SELECT {memory.sql} FROM {', '.join(tables)}")) if tables else memory.text
        except sqlite3.Error:
            return memory.id

    different = len(set(map(values, suggestion.memories))) > 1
    return {"agreement": not different, "conflict": different}.get(suggestion.kind, False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("work", type=Path)
    add_arguments(parser)
    options = parser.parse_args(namespace=argparse.Namespace(way="llm", crowd=0, imported=0))
    recording, scenarios = Recording(options), replay.conversations(options.set)
    counts = Counter[str]()
    for name in sorted({it["db"] for it in scenarios}):
        own = [it for it in scenarios if it["db"] == name]
        learned = [replay.play(it, recording, options)["learned"] for it in own]
        database = replay.database_of(own[0])
        with tempfile.TemporaryDirectory() as folder, Memori("sqlite://", extractor="off") as memori:
            database.execute("PRAGMA query_only = 0").execute(f"VACUUM INTO '{folder}/source.db'")
            memori.sync_schema(f"sqlite:///{folder}/source.db")
            for position, memories in enumerate(learned):
                counts["learned memories"] += memori.add_many(memories, user_id=USERS[position % len(USERS)])
            planted, found = plant(memori, database, random.Random(name)), memori.suggestions()
        hits = [planted & {(it.kind, memory.id) for memory in it.memories} for it in found]
        others = [it for it, hit in zip(found, hits, strict=True) if not hit]
        false = [it for it in others if not is_borne_out(database, it)]
        counts.update(planted=len(planted), found=len(set().union(*hits)), suggestions=len(found), false=len(false))
        for it in false:
            print(f"False, in {name}: {it.summary}: {[memory.sql or memory.text for memory in it.memories]}")
    sets.show("Teams", counts)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
