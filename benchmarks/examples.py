"""Which example is offered, by no policy, a random, the static and a learned one, on databases left out of training.

    python -m benchmarks.examples FOLDER

The folder has queries.jsonl (scope, text, sql) and schemas.json. An example's reward is the share of tables, columns
and joins that it has in common with the question's own SQL, which is recorded only after the choice.
"""

import argparse
import json
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import mean, median, stdev

import sqlglot
from sqlglot import exp

from benchmarks import sets, stores
from memori_sql import Memori
from memori_sql.experience import features, offers, selector
from memori_sql.identity import Scope
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.search import Archive
from memori_sql.settings import Settings
from memori_sql.store import policies

TRAINING = ("california_schools", "codebase_community", "european_football_2", "formula_1", "superhero")
EVERY = 250  # turns between trainings
_T_95 = {2: 12.71, 3: 4.3, 4: 3.18, 5: 2.78, 6: 2.57, 7: 2.45, 8: 2.36, 9: 2.31, 10: 2.26}  # Student's, by seeds


class Replay:
    def __init__(self, folder: Path) -> None:
        self.queries = sets.lines(folder / "queries.jsonl")
        self._schemas = json.loads((folder / "schemas.json").read_text())
        self._parts = cache(self._parts_of)

    def _parts_of(self, scope: str, sql: str) -> set[object]:
        """With a parser and the schema, neither of which the selector has."""
        held = {table.lower(): {it.lower() for it in columns} for table, columns in self._schemas[scope].items()}
        tree = sqlglot.parse_one(sql, dialect="sqlite")
        read = [(it.alias_or_name.lower(), it.name.lower()) for it in tree.find_all(exp.Table)]

        def resolved(column: exp.Expr) -> tuple[str, str] | None:
            name, meant = column.name.lower(), [it for alias, it in read if column.text("table").lower() in ("", alias)]
            return next(((it, name) for it in meant if name in held.get(it, ())), None)

        sides = (
            [resolved(it) for it in (eq.this, eq.expression) if it.key == "column"] for eq in tree.find_all(exp.EQ)
        )
        joins = {frozenset(pair) for pair in sides if len(pair) == 2 and all(pair)}
        return (
            {table for _, table in read if table in held} | {*map(resolved, tree.find_all(exp.Column))} - {None} | joins
        )

    def reward(self, query: dict, offered: str | None) -> float:
        gold, its = (
            self._parts(query["scope"], query["sql"]),
            self._parts(query["scope"], offered) if offered else set(),
        )
        return len(gold & its) / (len(gold | its) or 1)

    def turn(self, memori: Memori, query: dict, user: str, earlier: Sequence[dict | None] = ()) -> dict[str, float]:
        """What each policy earns. Only the first goes through the library; the others choose from its candidates."""
        question, caller = query["text"], Scope("default", user)
        start = time.perf_counter()
        offered = [it.sql for it in memori.recall(question, user_id=user).memories]
        recalled = time.perf_counter() - start
        earned = {"learned": self.reward(query, offered[0] if offered else None)}
        with memori._database.read() as connection:
            archive = Archive(connection, caller, "example", SearchQuery(question))
            hits = offers.examples(connection, archive, _SETTINGS)[: offers.CANDIDATES]
            rewards = [self.reward(query, hit.row.sql) for hit in hits] + [0.0]
            start = time.perf_counter()
            described = features.of_examples(question, hits)
            if hits:
                selector.choose("episode", described, 0, policies.serving(caller, "episode").get(connection), 0, 0)
            selected = time.perf_counter() - start
        static = selector.static(described, _SETTINGS.recall.min_relevance) if hits else 0
        earned |= {"none": 0, "random": mean(rewards[:-1] or [0]), "static": rewards[static]}
        earned |= {"static, always offering": rewards[0], "best possible": max(rewards)}
        for number, weights in enumerate(earlier, 1):
            option = selector.learned("episode", described, weights) if weights and hits else static
            earned[f"after {number * EVERY:,}"] = rewards[option]
        memori.record(question, f"```sql\n{query['sql']}\n```", user_id=user)
        memori.feedback(ok=True, score=earned["learned"], user_id=user)
        assert memori.flush()
        return earned | {"recall ms": 1000 * recalled, "selection ms": 1000 * selected}

    def stream(self, chance: random.Random, *, training: bool, analyst: int) -> Iterator[tuple[dict, str]]:
        """Each database has an analyst of its own, who starts with no examples."""
        queries = [it for it in self.queries if (it["scope"] in TRAINING) == training]
        return ((it, f"{it['scope']} {analyst}") for it in chance.sample(queries, len(queries)))

    def run(self, seed: int, passes: int) -> dict[str, float]:
        chance, live = random.Random(seed), []
        with stores.empty("sqlite") as url:
            with Memori(url, extractor="rules", settings=_SETTINGS) as memori:
                turns = [it for number in range(passes) for it in self.stream(chance, training=True, analyst=number)]
                for number, (query, user) in enumerate(turns, 1):
                    self.turn(memori, query, f"{user} {seed}")
                    if number % EVERY == 0:
                        memori.train()
                        serving = [it for it in memori.policies() if it.status == "live" and not it.user_id]
                        live.append(serving[0].weights if serving else None)
            frozen = {"upkeep": {"scheduled": False}, "experience": {"exploration": 0}}
            with Memori(url, extractor="rules", settings=frozen) as memori:
                earned = [self.turn(memori, *it, live) for it in self.stream(chance, training=False, analyst=0)]
        return {name: (median if name.endswith(" ms") else mean)(it[name] for it in earned) for name in earned[0]}


_SETTINGS = Settings(upkeep={"scheduled": False})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5, choices=_T_95)
    parser.add_argument("--passes", type=int, default=4, help="how many analysts ask each training question")
    options = parser.parse_args()
    replay, results = Replay(options.folder), defaultdict(list)
    for seed in range(options.seeds):
        earned = replay.run(seed, options.passes)
        earned |= {
            f"% over {it}": 100 * (earned["learned"] / earned[it] - 1) for it in ("static", "static, always offering")
        }
        sets.show(f"seed {seed}", earned)
        for name, value in earned.items():
            results[name].append(value)
    for name, values in results.items():
        print(f"{name}: {mean(values):.3f} ± {_T_95[options.seeds] * stdev(values) / options.seeds**0.5:.3f}")


if __name__ == "__main__":
    main()
