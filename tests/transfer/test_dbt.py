"""dbt projects and artefacts. `benchmarks/metricflow.py` holds the same project against MetricFlow itself."""

import json
import re
from pathlib import Path

import duckdb
import pytest

SHOP = Path(__file__).parents[2] / "benchmarks" / "shop"
BY_HAND = {
    "revenue": "SELECT sum(amount) FROM fct_orders WHERE status = 'paid'",
    "large_open_orders": "SELECT count(*) FROM fct_orders WHERE status <> 'paid' AND (amount > 300 OR cost > 80)",
    "january_sales": "SELECT sum(amount) FROM fct_orders WHERE ordered_at < '2024-02-01'",
    "eu_share": "SELECT sum(amount) FILTER (buyer_id < 40 AND buyer_id % 4 < 2) / sum(amount) FROM fct_orders",
    "trade_refund_rate": "SELECT avg((status = 'refunded')::int) FROM fct_orders "
    "WHERE buyer_id < 40 AND buyer_id % 3 = 1",
    "cost_share": "SELECT sum(cost) * 100 / sum(amount) FROM fct_orders WHERE amount IS NOT NULL",
    "lost_sales": "SELECT 0",
    "slow_share": "SELECT avg((minutes > 60 AND priority = 'high')::int) FROM tickets",
    "long_wait": "SELECT quantile_disc(minutes, 0.75) FROM tickets",
}
SEMANTIC_MODEL = {
    "name": "orders",
    "node_relation": {"alias": "sales", "schema_name": "dev_ann"},
    "entities": [{"name": "sale", "type": "primary", "expr": "id"}],
    "dimensions": [{"name": "status", "type": "categorical", "expr": None, "type_params": None}],
    "measures": [{"name": "amount", "agg": "sum", "expr": "amt", "non_additive_dimension": None}],
}
PAID = {"where_filters": [{"where_sql_template": "{{ Dimension('sale__status') }} = 'paid'"}]}
METRICS = [
    {"name": "revenue", "type": "simple", "filter": PAID, "type_params": {"measure": {"name": "amount"}}},
    {
        "name": "costs",
        "type": "simple",
        "type_params": {"expr": "cost", "metric_aggregation_params": {"semantic_model": "orders", "agg": "sum"}},
    },
]


def chain(length, expr):
    derived = [
        {"name": f"m{at}", "type": "derived", "type_params": {"expr": expr.format(f"m{at + 1}"), "metrics": []}}
        for at in range(length)
    ]
    return json.dumps({"semantic_models": [SEMANTIC_MODEL], "metrics": [*derived, METRICS[0] | {"name": f"m{length}"}]})


def test_the_metrics_of_a_project_in_both_specs_give_the_right_numbers(team):
    told = team.imports(SHOP).stderr
    warehouse, named = duckdb.connect(), team.named
    for path in SHOP.glob("models/*.sql"):
        table = "fct_orders" if path.stem == "orders" else path.stem
        warehouse.execute(f"CREATE TABLE {table} AS {re.sub('{{.*}}', '', path.read_text())}")
    for name, query in BY_HAND.items():
        source = named[name].text.partition("From ")[2] or named[name].tables[0]
        [(ours,)], [(right,)] = (
            warehouse.sql(it).fetchall() for it in (f"SELECT {named[name].sql} FROM {source}", query)
        )
        assert float(ours) == pytest.approx(right), name
    for name, cause in [
        ("running_sales", "cumulative"),
        ("sales_growth", "earlier period"),
        ("closing_cost", "non-additive"),
        ("revenue_per_customer", "several tables"),
    ]:
        assert named[name].sql is None
        assert re.search(f"{name}: kept without SQL, because .*{cause}", told)
    assert (
        named["running_sales"].text
        == "running_sales: All sales so far. One row per sale, dated by fct_orders.ordered_at (day). "
        "Defined as SUM(fct_orders.amount) over all rows so far"
    )


def test_a_synonym_a_join_and_a_note_reach_the_block_and_a_metric_is_checked(team):
    team.imports(SHOP)
    revenue = "SUM(CASE WHEN fct_orders.status = 'paid' THEN fct_orders.amount END)"
    assert revenue in team.memori.recall("What was our turnover?").text
    assert "fct_orders.buyer_id = customers.id" in team.memori.recall("Which customers have orders?").text
    assert (
        "Only paid orders bring in money. Values include paid, refunded, open"
        in team.memori.recall("Orders by status").text
    )
    checked = team.memori.check(f"SELECT {revenue} FROM fct_orders", question="What was our revenue?")
    assert {it.memory.key: it.outcome for it in checked.verdicts}["revenue"] == "obeyed"


def test_a_semantic_manifest_and_a_manifest(team, numbers):
    team.imports("semantic_manifest.json", json.dumps({"semantic_models": [SEMANTIC_MODEL], "metrics": METRICS}))
    assert numbers() == {"revenue": 170, "costs": 80}
    columns = {"client_id": {"name": "client_id", "description": "Who bought."}, "id": {"name": "id"}}
    test = {"name": "relationships", "kwargs": {"to": "source('crm', 'people')", "field": "id"}}
    nodes = [
        {"unique_id": "m.a", "resource_type": "model", "name": "orders", "alias": "sales", "columns": columns},
        {
            "unique_id": "m.b",
            "resource_type": "model",
            "name": "step",
            "description": "x",
            "config": {"materialized": "ephemeral"},
        },
        {
            "unique_id": "t.a",
            "resource_type": "test",
            "attached_node": "m.a",
            "column_name": "client_id",
            "test_metadata": test,
        },
    ]
    manifest = {
        "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "project_name": "shop"},
        "nodes": {it["unique_id"]: it for it in nodes},
        "sources": {"s.a": {"source_name": "crm", "name": "people", "schema": "raw", "identifier": "clients"}},
        "semantic_models": {"s.b": SEMANTIC_MODEL},
        "metrics": {it["name"]: it for it in METRICS},
    }
    assert "2 added, 0 updated, 2 unchanged" in team.imports("manifest.json", json.dumps(manifest)).stdout
    assert team.facts["sales.client_id: Who bought."] == (None, ("sales",))
    assert team.facts["Join sales to clients"][0] == "sales.client_id = clients.id"


def test_metricflow_may_have_a_document_for_each_object(team, numbers):
    documents = [{"semantic_model": SEMANTIC_MODEL}, *({"metric": it} for it in METRICS)]
    team.imports("a.yaml", "\n---\n".join(map(json.dumps, documents)))
    assert numbers() == {"revenue": 170, "costs": 80}


def test_a_metric_from_before_version_1_6(team, numbers):
    metric = "{name: paid, model: ref('sales'), calculation_method: sum, expression: amt, filters: [%s]}"
    team.imports("m.yml", "metrics:\n- " + metric % """{field: status, operator: '=', value: "'paid'"}""")
    assert numbers() == {"paid": 170}


def test_old_metrics_may_be_derived_and_come_as_a_manifest_has_them(team, numbers):
    known = {"field": "client_id", "operator": "is not", "value": None}
    base = {"model": "ref('sales')", "calculation_method": "sum", "expression": "amt"}
    metrics = [
        base | {"name": "known", "filters": [known], "window": {"count": None, "period": None}},
        base | {"name": "weekly", "window": {"count": 7, "period": "day"}},
        {"name": "twice", "type": "expression", "sql": "{{ metric('known') }} * 2"},
        {"name": "half", "calculation_method": "derived", "expression": "known / 2", "metrics": [["known"]]},
    ]
    assert (
        "weekly: left out, because it is a cumulative"
        in team.imports("m.json", json.dumps({"metrics": metrics})).stderr
    )
    assert numbers() == {"known": 180, "twice": 360, "half": 90}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"filter": "{{ Dimension('sale__status') }} = '{{ var(\"status\") }}'"}, "Jinja"),
        ({"filter": "{{ Metric('costs', group_by=['sale']) }} > 5"}, "Jinja"),
        ({"filter": "{{ Dimension('client__area') }} = 'EU'"}, "client__area is not defined here"),
        ({"type_params": {"measure": "other"}}, "import the project's folder"),
        ({"type": "conversion"}, "conversion"),
    ],
)
def test_a_metric_that_can_no_longer_be_expressed_loses_its_fragment(team, changes, cause):
    for metric in (METRICS[0], METRICS[0] | changes):
        document = {"semantic_models": [SEMANTIC_MODEL], "metrics": [metric | {"description": "Money in."}]}
        told = team.imports("a.json", json.dumps(document)).stderr
    assert cause in told
    assert team.named["revenue"].text.startswith("revenue: Money in.")
    assert team.named["revenue"].sql is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [(chain(1, "m0 + 1"), "m0: its references go round in a circle"), (chain(35, "{0} + {0}"), "expand to more than")],
    ids=["cycle", "doubling"],
)
def test_references_without_end_are_refused(team, content, cause):
    assert cause in team.imports("a.json", content, code=1).stderr
    assert team.memories == []


def test_jinja_has_its_default_value_or_is_left_out(team):
    sources = """
sources:
  - name: billing
    schema: "{{ target.schema }}"
    tables:
      - name: coupon
        identifier: "{{ var('coupon_table', 'voucher') }}"
        columns:
          - {name: area, description: Where it holds, tests: [{accepted_values: {values: "{{ region_list() }}"}}]}
"""
    assert "region_list" in team.imports("sources.yml", sources).stderr
    assert team.facts == {"voucher.area: Where it holds": (None, ("billing.voucher",))}


def test_on_bigquery_weeks_start_on_monday_and_a_percentile_gets_no_fragment(team):
    layer = """
semantic_models:
  - name: sales
    model: ref('sales')
    defaults: {agg_time_dimension: sold_on}
    dimensions: [{name: sold_on, type: time}]
    measures: [{name: amt, agg: sum}, {name: middle, agg: median, expr: amt, description: The median}]
metrics:
  - name: opening
    type: simple
    type_params: {measure: amt}
    filter: "{{ TimeDimension('metric_time', 'week') }} = '2024-01-01'"
"""
    Path("shop/models").mkdir(parents=True)
    Path("shop/models/layer.yml").write_text(layer)
    Path("shop/dbt_project.yml").write_text("name: shop\nprofile: shop")
    Path("shop/profiles.yml").write_text("shop: {target: dev, outputs: {dev: {type: bigquery}}}")
    team.imports("shop")
    assert "DATETIME_TRUNC(sales.sold_on, isoweek) = '2024-01-01'" in team.named["opening"].sql
    assert team.named["middle"].sql is None
