"""Snowflake, Cube, Ossie and DataHub. Fragments and examples are run on DuckDB."""

import json
import re
from pathlib import Path

import openpyxl
import pytest
import yaml

SNOWFLAKE = """
name: Shop
tables:
  - name: orders
    base_table: {database: memory, schema: shop, table: sales}
    dimensions:
      - {name: buyer, expr: client_id}
      - {name: state, expr: status, description: How far it has come, synonyms: [stage], sample_values: [paid, void]}
    time_dimensions: [{name: day, expr: sold_on}]
    facts:
      - {name: amount, expr: amt}
      - {name: profit, expr: "amount - cost -- before tax"}
    measures: [{name: cost, expr: cost, default_aggregation: max}]
    filters: [{name: settled, expr: state = 'paid', synonyms: [booked]}]
    metrics:
      - {name: revenue, expr: "sum(if(state = 'paid', amount, 0))", synonyms: [turnover, settled]}
      - {name: doubled, expr: SUM(profit * 2)}
      - {name: eu_amount, expr: "SUM(amount) FILTER (WHERE customers.region = 'EU')"}
      - {name: stock, description: What is left, expr: SUM(amount), non_additive_dimensions: [{dimension: day}]}
  - name: customers
    base_table: {database: "{{ env.DB }}", schema: shop, table: clients}
    dimensions: [{name: key, expr: id}, {name: region, expr: area}]
    metrics:
      - {name: heads, expr: COUNT(*)}
      - {name: buyers_credit, expr: "SUM(CASE WHEN orders.state = 'paid' THEN credit END)"}
relationships:
  - {left_table: orders, right_table: customers, relationship_columns: [{left_column: buyer, right_column: key}]}
metrics:
  - {name: share, expr: orders.doubled / orders.revenue}
  - {name: per_head, expr: orders.revenue / customers.heads}
"""
CUBE = """
cubes:
  - name: orders
    sql_table: shop.sales
    joins: [{name: customers, relationship: belongsTo, sql: "{CUBE}.client_id = {customers.key}"}]
    dimensions:
      - {name: profit, sql: "{CUBE}.amt - cost", type: number}
      - {name: size, type: string, case: {when: [{sql: "amt > 40", label: "it's big"}], else: {label: small}}}
    segments: [{name: settled, sql: "{CUBE}.status = 'paid'"}]
    measures:
      - {name: count, type: count}
      - {name: total_value, title: Takings, type: sum, sql: "${profit} * 2", filters: [{sql: "{settled}"}]}
      - {name: big_ones, type: count, filters: [{sql: "{size} <> 'small'"}, {sql: "{customers}.area = 'EU'"}]}
      - {name: mean_value, type: number, sql: "{total_value} / {CUBE.count}"}
      - {name: to_date, description: So far, type: sum, sql: amt, rollingWindow: {trailing: unbounded}}
  - name: base
    sql: SELECT * FROM shop.clients
    dimensions: [{name: key, sql: id, type: number}]
  - name: customers
    extends: base
    measures:
      - {name: count, type: count}
      - {name: total_value, type: sum, sql: credit}
  - name: recent
    sql: SELECT * FROM shop.sales WHERE id > 2
    measures: [{name: recent_amount, type: sum, sql: amt}]
  - name: daily
    sql: SELECT sold_on, SUM(amt) AS amt FROM shop.sales GROUP BY 1
    measures: [{name: best_day, type: max, sql: amt}]
"""
OSSIE = """
version: 0.2.0.dev0
semantic_model:
  - name: shop
    ai_context: {instructions: Amounts are in euros.}
    datasets:
      - name: orders
        source: shop.sales
        fields:
          - {name: amount, expression: {dialects: [{dialect: ANSI_SQL, expression: amt}]}, description: With tax}
      - {name: customers, source: shop.clients}
    relationships: [{name: r, from: orders, to: customers, from_columns: [client_id], to_columns: [id]}]
    metrics:
      - name: revenue
        expression: {dialects: [{dialect: MDX, expression: "[x]"}, {dialect: ANSI_SQL, expression: SUM(orders.amount)}]}
        ai_context: {synonyms: [turnover]}
      - {name: mean, expression: {dialects: [{dialect: ANSI_SQL, expression: SUM(amount) / COUNT(*)}]}}
      - {name: cover, expression: {dialects: [{dialect: ANSI_SQL, expression: SUM(customers.credit) / SUM(amount)}]}}
      - {name: cubed, description: Only in MDX, expression: {dialects: [{dialect: MDX, expression: "[x]"}]}}
"""
DATAHUB = """
version: 1
source: DataHub
nodes:
  - name: Bank
    description: A folder
    terms: [{name: Account, description: Holds money}, {name: NetWorth, description: What is left}]
    nodes: [{name: Web, terms: [{name: Account, description: A login, inherits: [Privacy.Personal]}]}]
"""


def test_snowflake_metrics_are_expanded_and_those_that_could_be_wrong_are_listed(team, numbers):
    told = team.imports("shop.yaml", SNOWFLAKE).stderr
    right = {"revenue": 170, "doubled": 240, "eu_amount": 150, "cost": 60, "heads": 2, "share": 240 / 170}
    assert numbers() == right
    assert [it for it in ("stock", "buyers_credit", "per_head") if f"{it}: kept without SQL" not in told] == []
    named = team.named
    assert named["revenue"].sql == "sum(if(sales.status = 'paid', sales.amt, 0))"
    assert named["eu_amount"].tables[:2] == ("memory.shop.sales", "shop.clients")
    assert (named["settled"].kind, named["settled"].sql) == ("term", "sales.status = 'paid'")
    assert "sales.status = 'paid'" in team.memori.recall("How many are booked?").text
    assert {text: sql for text, (sql, _) in team.facts.items()} == {
        "Join sales to clients, many to one": "sales.client_id = clients.id",
        "sales.status: How far it has come. Also called state, stage. Values include paid, void": None,
    }


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        (
            "SELECT state, SUM(profit * 2) AS profit FROM __orders GROUP BY state ORDER BY profit",
            [("void", 50), ("paid", 190)],
        ),
        (
            "SELECT region, MAX(o.amount) FROM orders o JOIN __customers ON buyer = __customers.key "
            "GROUP BY 1 ORDER BY 1",
            [("EU", 100), ("US", 30)],
        ),
        ("WITH orders AS (SELECT profit FROM __orders) SELECT MIN(profit) FROM orders", [(15,)]),
        (
            "SELECT region FROM customers c WHERE EXISTS (SELECT 1 FROM orders WHERE buyer = c.key AND amount > 99)",
            [("EU",)],
        ),
        ("SELECT COUNT(*) FROM __orders WHERE DATE_TRUNC('month', day) = '2024-02-01'", [(3,)]),
        ("SELECT n FROM __orders o, UNNEST([o.amount]) AS t(n) WHERE state = 'void'", [(30,)]),
        ("SELECT amt FROM shop.sales WHERE id = 1", [(100,)]),
    ],
)
def test_a_verified_query_runs_on_the_physical_tables(team, warehouse, query, rows):
    team.imports("shop.yaml", SNOWFLAKE + f"verified_queries: [{json.dumps({'question': 'Well?', 'sql': query})}]")
    [example] = team.memori.search(kind="example")
    assert warehouse.execute(example.sql).fetchall() == rows


def test_a_verified_query_that_cannot_be_rewritten_is_left_out(team):
    query = "{question: Well, sql: SELECT amount FROM (SELECT * FROM __orders)}"
    assert "through * or USING" in team.imports("shop.yaml", SNOWFLAKE + f"verified_queries: [{query}]").stderr
    assert team.memori.search(kind="example") == []


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("DATEDIFF(day, sold_on, CURRENT_DATE)", "DATEDIFF(day, sales.sold_on, CURRENT_DATE)"),
        ("DATE_TRUNC(sold_on, MONTH)", "DATE_TRUNC(sales.sold_on, MONTH)"),
        ('toYear("soldOn")::text', 'toYear(sales."soldOn")::text'),
        ('IF(status = "paid", `amt`, 0)', 'IF(sales.status = "paid", sales.`amt`, 0)'),
        ("CASE WHEN note = 'a  -- amt' THEN amt END", "CASE WHEN sales.note = 'a  -- amt' THEN sales.amt END"),
    ],
)
def test_functions_quotes_and_strings_stay_as_written(team, written, stored):
    cube = {"name": "c", "sql_table": "sales", "measures": [{"name": "m", "type": "max", "sql": written}]}
    team.imports("c.yml", json.dumps({"cubes": [cube]}))
    assert team.named["m"].sql == f"MAX({stored})"


def test_a_function_that_sqlglot_rewrites_keeps_its_arguments(team):
    team.imports("shop.yaml", SNOWFLAKE.replace("SUM(profit * 2)", '"DIV0(SUM(amount), SUM(cost))"'))
    assert team.named["doubled"].sql == "DIV0(SUM(sales.amt), SUM(sales.cost))"


def test_cubes_in_a_folder_refer_to_one_another_and_may_share_names(team, numbers):
    Path("model").mkdir()
    for cube in yaml.safe_load(CUBE)["cubes"]:
        Path("model", f"{cube['name']}.yml").write_text(yaml.safe_dump({"cubes": [cube]}))
    Path("model/compose.yml").write_text("services: {cube: {image: cube}}")
    told = team.imports("model").stderr
    assert numbers() == {
        "orders count": 4,
        "customers count": 2,
        "orders total_value": 190,
        "customers total_value": 570,
        "big_ones": 2,
        "mean_value": 47.5,
        "recent_amount": 50,
    }
    assert [it for it in ("Ignored: compose.yml", "`rolling_window`", "daily is a query") if it not in told] == []
    assert team.named["Takings"].text == "Takings: the same as orders total_value"
    assert team.named["best_day"].text == "best_day: Defined as the max of amt in daily"


@pytest.mark.parametrize(
    ("source", "total"),
    [
        ("sql: select s.* from shop.sales s", 200),
        ("sql: SELECT id, s.cost AS amt FROM shop.sales AS s WHERE s.id = 1 OR status = 'void'", 65),
        ("sql: SELECT amt - cost amt FROM shop.sales", 120),
        ("sql: SELECT * FROM shop.sales WHERE {FILTER_PARAMS.c.day.filter('sold_on')}", 200),
        ("sql_table: {{ env_var('DB') }}.shop.sales", 200),
        ("sql: SELECT * FROM shop.sales WHERE id > 1 LIMIT 1", None),
        ("sql: SELECT DISTINCT amt FROM shop.sales", None),
        ("sql: SELECT * FROM shop.sales WHERE id = {COMPILE_CONTEXT.id}", None),
    ],
)
def test_a_cube_that_picks_rows_and_columns_of_one_table(team, numbers, source, total):
    measures = "measures: [{name: m, type: sum, sql: amt}]"
    team.imports("c.yml", "{# A note #}\n{% set a = 1 %}\n" + f"cubes:\n- name: c\n  {source}\n  {measures}")
    assert numbers().get("m") == total


def test_the_rows_that_a_cube_leaves_out_count_nowhere(team, numbers):
    narrowed = CUBE.replace("FROM shop.clients", "FROM shop.clients WHERE credit < 100")
    team.imports(
        "c.yml",
        narrowed.replace("{name: recent_amount, type: sum, sql: amt}", "{name: raw, type: number, sql: SUM(amt)}"),
    )
    found = numbers()
    assert (found["big_ones"], found["customers count"], "raw" in found) == (0, 1, False)


def test_a_view_names_and_combines_the_members_of_cubes(team, numbers):
    picked = "{join_path: orders, includes: [count, {name: big_ones, alias: whales, description: The large sales}]}"
    own = "{name: avg_take, type: number, sql: '{orders.total_value} / {orders.big_ones}'}"
    team.imports("c.yml", CUBE + f"views: [{{name: v, cubes: [{picked}], measures: [{own}]}}]")
    assert "The large sales" in team.memori.recall("How many whales?").text
    assert team.named["avg_take"].sql in team.memori.recall("What is the average take?").text
    assert numbers()["avg_take"] == 95


def test_a_name_that_every_cube_has_is_no_synonym(team):
    cubes = [{"name": f"c{it}", "sql_table": f"t{it}", "measures": [{"name": "n", "type": "count"}]} for it in range(6)]
    team.imports("c.yml", json.dumps({"cubes": cubes}))
    assert set(team.named) == {f"c{it} n" for it in range(6)}


def test_two_ways_to_a_table_give_no_fragment(team):
    second = "  - {left_table: orders, right_table: customers, "
    second += "relationship_columns: [{left_column: id, right_column: key}]}\n"
    told = team.imports("shop.yaml", SNOWFLAKE.replace("relationships:\n", f"relationships:\n{second}")).stderr
    assert "eu_amount: kept without SQL, because its tables are not linked by exactly one path" in told


def test_ossie(team, numbers):
    told = team.imports("shop.yaml", OSSIE).stderr
    assert numbers() == {"revenue": 200, "mean": 50}
    assert [it for it in ("cover: kept without SQL", "cubed: kept without SQL") if it not in told] == []
    assert set(team.facts) == {
        "Join sales to clients, many to one",
        "sales.amt: With tax. Also called amount",
        "Amounts are in euros.",
    }


def test_what_snowflake_keeps_in_an_extension_of_ossie_is_read(team, numbers):
    def extended(**data):
        return {"custom_extensions": [{"vendor_name": "SNOWFLAKE", "data": json.dumps(data)}]}

    own = extended(
        metrics=[{"name": "revenue", "expr": "SUM(amt)", "synonyms": ["turnover"]}],
        filters=[{"name": "settled", "expr": "status = 'paid'"}],
    )
    stock = {"name": "stock", "expression": "SUM(orders.amt)"} | extended(non_additive_dimensions=[{"dimension": "d"}])
    model = {"name": "m", "datasets": [{"name": "orders", "source": "shop.sales"} | own], "metrics": [stock]}
    team.imports("m.json", json.dumps({"version": "0.1.1", "semantic_model": [model]}))
    assert numbers() == {"revenue": 200}
    assert (team.named["settled"].sql, "turnover" in team.named) == ("sales.status = 'paid'", True)


def test_datahub_terms_of_one_name_are_told_apart_by_their_node(team):
    team.imports("glossary.yml", DATAHUB)
    assert {it.text for it in team.memories} == {
        "Bank Account: Holds money",
        "Web Account: A login. A kind of Personal",
        "Account: the same as Bank Account or Web Account",
        "NetWorth: What is left",
        "Net Worth: the same as NetWorth",
    }


@pytest.mark.parametrize("file", ["out.yaml", "out.json"])
def test_an_ossie_export_comes_back_without_loss(team_on_each_engine, file):
    def definitions(namespace):
        found = team.memori.search(kind=["term", "metric"], limit=100, namespace=namespace)
        fields = ("text", "kind", "key", "sql", "tables", "importance", "locked", "expires_at")
        return {
            (*(getattr(it, name) for name in fields), it.metadata.get("by"), str(it.metadata.get("synonym_of")))
            for it in found
        }

    team = team_on_each_engine
    team.imports("shop.yaml", SNOWFLAKE)
    shared = {"level": "namespace", "kind": "term"}
    team.memori.add("NO means Norway", key="NO", sql="country = 'NO'", locked=True, metadata={"by": 7}, **shared)
    team.memori.add("What the board\nlooks at: “1.10”", importance="high", expires_at="2999-01-01", **shared)
    team.memori.add("Mine means my own", kind="term", user_id="ann")
    team.run("export", file, "--format", "ossie")
    [model] = yaml.safe_load(Path(file).read_text())["semantic_model"]
    assert {it["name"]: it.get("ai_context") for it in model["metrics"]}["revenue"] == {"synonyms": ["turnover"]}
    team.imports(file, None, "--namespace", "other")
    assert definitions("other") == definitions("default") != set()
    assert "0 added, 0 updated" in team.imports(file).stdout


def test_snowflakes_own_extension_and_variables_give_no_wrong_number(team, numbers):
    exported = """
version: 0.1.1
semantic_model:
  - name: shop
    custom_extensions:
      - vendor: SNOWFLAKE
        content: '{"variables": [{"name": "cost", "default_value": "0.5"}, {"name": "rate"}]}'
    datasets: [{name: sales, source: sales}]
    metrics:
      - {name: halved, expression: {dialects: [{dialect: SNOWFLAKE, expression: SUM(sales.amt * cost)}]}}
      - {name: costs, expression: {dialects: [{dialect: SNOWFLAKE, expression: SUM(sales.cost)}]}}
      - {name: rated, expression: {dialects: [{dialect: SNOWFLAKE, expression: SUM(sales.amt * rate)}]}}
      - name: balance
        description: At the end of the period.
        expression: {dialects: [{dialect: SNOWFLAKE, expression: SUM(sales.amt)}]}
        custom_extensions: [{vendor: SNOWFLAKE, content: '{"non_additive_dimensions": [{"dimension": "sold_on"}]}'}]
"""
    notes = team.imports("shop.yaml", exported).stderr
    assert numbers() == {"halved": 100, "costs": 80}
    assert "the variable rate has no default" in notes
    assert "non-additive" in notes


def test_an_export_for_snowflake_names_only_vendors_of_its_version_and_comes_back(team):
    team.memori.add("Big means over 5", sql="sales.amt > 5", level="namespace", importance="critical")
    team.run("export", "shop.yaml", "--format", "ossie", "--ossie-version", "0.1.1")
    written = Path("shop.yaml").read_text()
    assert (written.partition("\n")[0], set(re.findall(r"vendor_name: (\w+)", written))) == (
        "version: 0.1.1",
        {"COMMON"},
    )
    assert "1 unchanged" in team.imports("shop.yaml").stdout


def test_a_workbook_may_have_a_sheet_for_each_table_and_notes_beside_them(team):
    book = openpyxl.Workbook()
    for table, meaning in {"loans": "Paid once", "cards": "Paid yearly"}.items():
        sheet = book.create_sheet(table)
        sheet.append(["Column", "Description"])
        sheet.append(["fee", meaning, None, "ask finance"])
    book.save("dictionary.xlsx")
    assert "cells beside the table" in team.imports("dictionary.xlsx").stderr
    assert sorted(team.facts) == ["cards.fee: Paid yearly", "loans.fee: Paid once"]
