"""Whether a hint of the right kind comes first, on queries that are broken in ordinary ways and run on Postgres.

    python -m benchmarks.hints FOLDER

The folder has queries.jsonl (scope, text, sql), and a Postgres script for each scope in db/.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import psycopg
import sqlglot
from sqlglot import exp

from benchmarks import sets, stores
from memori_sql import Memori

SEEDS = 10
_FOREIGN = {exp.Avg: "AVERAGE", exp.Sum: "TOTAL", exp.Count: "COUNT_BIG", exp.Max: "MAXIMUM", exp.Min: "MINIMUM"}


class Broken(NamedTuple):
    kind: str
    question: str
    sql: str
    error: str
    gold: str


def wrong_column(tree: exp.Expr) -> None:
    for column in list(tree.find_all(exp.Column))[:1]:
        column.set("this", exp.to_identifier(f"{column.name}_value"))


def wrong_function(tree: exp.Expr) -> None:
    for call in list(tree.find_all(*_FOREIGN))[:1]:
        call.replace(exp.Anonymous(this=_FOREIGN[type(call)], expressions=[call.this]))


def missing_group_by(tree: exp.Expr) -> None:
    for group in list(tree.find_all(exp.Group))[:1]:
        group.pop()


def wrong_table(tree: exp.Expr) -> None:
    for table in list(tree.find_all(exp.Table))[:1]:
        table.set("this", exp.to_identifier(f"tbl_{table.name}"))


def ambiguous_column(tree: exp.Expr) -> None:
    for join in list(tree.find_all(exp.Join))[:1]:
        for column in join.find_all(exp.Column):
            column.set("table", None)


def wrong_type(tree: exp.Expr) -> None:
    for test in [it for it in tree.find_all(exp.EQ) if it.expression.is_string][:1]:
        test.expression.replace(exp.convert(1))


def broken(folder: Path) -> Iterator[Broken]:
    queries = sets.lines(folder / "queries.jsonl")
    for scope, _, connection in stores.loaded(folder):
        for query in (it for it in queries if it["scope"] == scope):
            gold = sqlglot.parse_one(query["sql"], dialect="postgres")
            for way in (wrong_column, wrong_function, missing_group_by, wrong_table, ambiguous_column, wrong_type):
                way(tree := gold.copy())
                try:
                    connection.execute(sql := tree.sql("postgres"))
                except psycopg.Error as error:
                    if tree != gold:
                        yield Broken(
                            way.__name__.replace("_", " "), query["text"], sql, str(error), gold.sql("postgres")
                        )


def replay(memori: Memori, cases: list[Broken], user: str, *, keeps_learning: bool) -> Iterator[tuple[str, bool]]:
    """Each kind is first mended once. Yields each later error's kind, and whether its hint is of that kind."""
    kinds: dict[str, str] = {}  # by the SQL that failed
    firsts = list({it.kind: it for it in reversed(cases)}.values())
    for case in (*firsts, *(it for it in cases if it not in firsts)):
        if case not in firsts:
            recalled = memori.recall(case.question, error=case.error, sql=case.sql, user_id=user)
            hints = [kinds.get(it.metadata["failed_sql"]) for it in recalled.memories if it.kind == "fix"]
            yield case.kind, hints == [case.kind]
        if case in firsts or keeps_learning:
            memori.record(case.question, f"```sql\n{case.sql}\n```", user_id=user)
            memori.feedback(ok=False, error=case.error, user_id=user)
            kinds[memori.explain(user_id=user).sql] = case.kind
            memori.record(case.question, f"```sql\n{case.gold}\n```", user_id=user)
            memori.feedback(ok=True, user_id=user)
            assert memori.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    cases = list(broken(parser.parse_args().folder))
    sets.show("errors", {kind: sum(it.kind == kind for it in cases) for kind in sorted({it.kind for it in cases})})
    with (
        stores.empty("sqlite") as url,
        Memori(url, extractor="rules", settings={"upkeep": {"scheduled": False}}) as memori,
    ):
        for label, keeps_learning in (("one fix of each kind", False), ("every fix so far", True)):
            right = defaultdict(list)
            for seed in range(SEEDS):
                shuffled = random.Random(seed).sample(cases, len(cases))
                for kind, is_right in replay(memori, shuffled, f"{label} {seed}", keeps_learning=keeps_learning):
                    right[kind].append(is_right)
                    right["all"].append(is_right)
            sets.show(label, {kind: mean(its) for kind, its in sorted(right.items())})


if __name__ == "__main__":
    main()
