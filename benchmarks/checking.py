"""How often `check` is right about gold SQL and about broken copies of it, and whether its repairs give the same rows.

    python -m benchmarks.checking --bird FOLDER --defog FOLDER

Each folder has queries.jsonl (scope, sql) and schemas.json. defog's also has its Postgres databases in db/.
"""

import argparse
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import psycopg
import sqlglot
from sqlglot import exp

from benchmarks import sets, stores
from memori_sql import Memori

SETTINGS = {"upkeep": {"scheduled": False}}


def filters(select: exp.Select, schema: dict[str, list[str]]) -> Iterator[tuple[exp.Expr, exp.Expr]]:
    """Each condition of the WHERE that is about one table, and the same as a rule: with that table's name."""
    tables = {it.alias_or_name.lower(): it.name for it in select.find_all(exp.Table) if it.parent_select is select}
    columns = {name.lower(): {column.lower() for column in its} for name, its in schema.items()}
    where = select.args["where"].this if select.args.get("where") else None
    for condition in (where.flatten() if isinstance(where, exp.And) else [where]) if where else ():
        rule, owners = condition.copy(), set()
        for column in rule.find_all(exp.Column):
            possible = [tables.get(column.table.lower(), "")] if column.table else tables.values()
            owner = next((it for it in possible if column.name.lower() in columns.get(it.lower(), ())), None)
            column.set("table", owner and exp.to_identifier(owner, quoted=owner.lower() == "order"))
            owners.add(owner)
        if len(owners) == 1 and None not in owners and not rule.find(exp.Select):
            yield condition, rule


def changed(tree: exp.Expr, condition: exp.Expr, to: exp.Expr | None, dialect: str) -> str:
    """The query with each copy of the condition in that WHERE replaced, or dropped."""
    copy = tree.copy()
    place = next(number for number, node in enumerate(tree.walk()) if node is condition)
    where = list(copy.walk())[place].find_ancestor(exp.Where)
    parts = list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]
    kept = [part if part != condition else to for part in parts if part != condition or to]
    where.parent.set("where", exp.Where(this=exp.and_(*kept)) if kept else None)
    return copy.sql(dialect)


def bird(folder: Path) -> None:
    schemas = json.loads((folder / "schemas.json").read_text())
    outcomes, times = defaultdict(Counter), []
    with stores.empty("sqlite") as url, Memori(url, settings=SETTINGS) as memori:
        memori.add("A rule for every query", kind="rule", sql="id = 1", user_id="all")
        for number, query in enumerate(sets.lines(folder / "queries.jsonl")):
            outcomes["checked without a crash"][type(memori.check(query["sql"], user_id="all")).__name__] += 1
            tree = sqlglot.parse_one(query["sql"], dialect="sqlite")
            for condition, rule in filters(tree, schemas[query["scope"]]) if isinstance(tree, exp.Select) else ():
                if isinstance(rule, exp.EQ) and isinstance(rule.this, exp.Column) and rule.expression.key == "literal":
                    memori.add("The rule", kind="rule", sql=rule.sql("sqlite"), user_id=number)
                    other, value = condition.copy(), rule.expression
                    other.expression.replace(exp.convert(f"{value.name}x" if value.is_string else value.to_py() + 1))
                    either = exp.or_(condition.copy(), exp.not_(condition.this.is_(exp.null())))
                    breaks = {"dropped": None, "literal changed": other, "under OR": exp.paren(either)}
                    copies = {name: changed(tree, condition, to, "sqlite") for name, to in breaks.items()}
                    for name, sql in {"gold": query["sql"], **copies}.items():
                        start = time.perf_counter()
                        [verdict] = memori.check(sql, user_id=number).verdicts
                        times.append(1000 * (time.perf_counter() - start))
                        outcomes[name][verdict.outcome] += 1
                        if verdict.outcome != ("obeyed" if name == "gold" else "violated"):
                            print(f"  {name}, {verdict.outcome}: {verdict.memory.sql} in {sql}")
                    break
    for name, counts in outcomes.items():
        sets.show(f"BIRD, {name}", dict(counts))
    sets.show("BIRD, milliseconds for a check", {"p50": sorted(times)[len(times) // 2], "max": max(times)})


def defog(folder: Path) -> None:
    schemas, counts = json.loads((folder / "schemas.json").read_text()), Counter()
    with Memori("sqlite:///:memory:", settings=SETTINGS) as memori:
        for scope, url, connection in stores.loaded(folder):
            memori.sync_schema(url, namespace=scope)
            for query in (it for it in sets.lines(folder / "queries.jsonl") if it["scope"] == scope):
                counts.update(repairs(memori, connection, query, schemas[scope]))
    sets.show("defog", dict(counts))


def repairs(memori: Memori, connection: psycopg.Connection, query: dict, schema: dict) -> Iterator[str]:
    """Drop each filter on a table that the query reads once, and have it put back."""

    def rows(sql: str) -> list[str]:
        try:
            return sorted(map(repr, connection.execute(sql)))
        except psycopg.errors.CardinalityViolation:  # which a dropped filter can cause
            return ["error"]

    tree = sqlglot.parse_one(query["sql"], dialect="postgres")
    read = Counter(table.name.lower() for table in tree.find_all(exp.Table))
    for condition, rule in [it for select in tree.find_all(exp.Select) for it in filters(select, schema)]:
        if read[rule.find(exp.Column).table.lower()] == 1:
            who = {"namespace": query["scope"], "user_id": f"{query['id']} {rule}"[:200]}
            memori.add("The rule", kind="rule", sql=rule.sql("postgres"), **who)
            check = memori.check(broken := changed(tree, condition, None, "postgres"), **who)
            if not check.repaired_sql:
                print(f"  {check.verdicts[0]}: {rule.sql('postgres')} in {broken}")
                yield "not repaired"
            elif rows(check.repaired_sql) != (expected := rows(query["sql"])):
                print(f"  other rows: {check.repaired_sql} for {query['sql']}")
                yield "repaired, other rows"
            else:
                yield "repaired, same rows" + (" (as without the filter)" if rows(broken) == expected else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bird", type=Path)
    parser.add_argument("--defog", type=Path)
    options = parser.parse_args()
    for run, folder in ((bird, options.bird), (defog, options.defog)):
        if folder:
            run(folder)


if __name__ == "__main__":
    main()
