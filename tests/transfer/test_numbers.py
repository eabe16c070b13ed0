"""After an import, the model is shown what a question needs, and a query that gives a wrong number is caught."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import create_engine, text

from memori_sql import Assistant, MemoriError

SHOP = """
CREATE TABLE stores (id INTEGER PRIMARY KEY, town TEXT, is_test INTEGER);
CREATE TABLE orders (id INTEGER PRIMARY KEY, store_id INTEGER REFERENCES stores (id), total INTEGER,
    ordered_at DATE, shipped_at DATE);
CREATE TABLE items (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders (id), price INTEGER, line INTEGER,
    UNIQUE (order_id, line));
CREATE TABLE invoices (order_id INTEGER PRIMARY KEY REFERENCES orders (id), is_paid INTEGER);
INSERT INTO stores VALUES (1, 'Brooklyn', 0), (2, 'Sandbox', 1);
INSERT INTO orders VALUES (1, 1, 30, '2024-01-31', '2024-02-01'), (2, 2, 500, '2024-02-02', NULL),
    (3, NULL, 7, '2024-02-03', NULL);
INSERT INTO items VALUES (1, 1, 10, 1), (2, 1, 10, 2), (3, 1, 10, 3), (4, 2, 500, 1);
"""
LAYER = """
semantic_models:
  - name: orders
    model: ref('orders')
    defaults: {agg_time_dimension: ordered_at}
    entities: [{name: order, type: primary, expr: id}, {name: store, type: foreign, expr: store_id}]
    dimensions:
      - {name: ordered_at, type: time, type_params: {time_granularity: day}}
      - {name: size, type: categorical, expr: total}
    measures:
      - {name: order_total, agg: sum, expr: total}
      - {name: order_count, agg: sum, expr: 1}
      - {name: top_order, agg: max, expr: total}
  - name: items
    model: ref('items')
    entities: [{name: item, type: primary, expr: id}, {name: order, type: foreign, expr: order_id}]
  - name: stores
    model: ref('stores')
    entities: [{name: store, type: primary, expr: id}]
    dimensions: [{name: is_known, type: categorical, expr: 1}]
metrics:
  - {name: revenue, type: simple, type_params: {measure: order_total}}
  - {name: large_orders, type: simple, type_params: {measure: order_count},
     filter: "{{ Dimension('order__size') }} >= 20"}
  - {name: store_sales, type: simple, type_params: {measure: order_total},
     filter: "{{ Dimension('store__is_known') }} = 1"}
"""
WITH_ITEMS = "FROM orders o JOIN items i ON i.order_id = o.id"
TEST_STORES = {"text": "No test stores", "sql": "stores.is_test = 0", "level": "namespace", "locked": True}


@pytest.fixture
def shop(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript(SHOP)
    return create_engine(f"sqlite:///{tmp_path / 'shop.db'}")


@pytest.fixture
def imported(team):
    team.imports("layer.yml", LAYER)
    return team.memori


@pytest.fixture
def synced(team, shop):
    team.memori.sync_schema(shop, sample_values=True)
    return team.memori


def one(engine, sql):
    with engine.connect() as connection:
        return connection.scalar(text(sql))


def test_a_metric_comes_as_the_teams_reference_with_its_time_its_joins_and_the_values_asked_for(
    team_on_each_engine, shop
):
    team = team_on_each_engine
    team.imports("layer.yml", LAYER)
    notes = "".join(f"stg_raw,field_{it},Revenue in some other system: number {it}\n" for it in range(600))
    team.imports("notes.csv", f"table,column,description\n{notes}")
    team.memori.sync_schema(shop, sample_values=True)
    block = team.memori.recall("Revenue in Brooklyn?").text
    assert "revenue: One row per order, dated by orders.ordered_at (day) (SQL: SUM(orders.total))" in block
    assert "orders.store_id = stores.id" in block
    assert "stores.town holds 'Brooklyn'" in block
    assert "The team's reference" in block
    assert "The user's" not in block


def test_a_published_metric_ranks_above_a_bare_measure(imported):
    found = {it.key: it.importance for it in imported.search(kind="metric", limit=9)}
    assert (found["revenue"], found["top_order"]) == ("high", "medium")


def test_a_description_that_columns_share_is_said_once(team):
    said = "When the customer placed the order (in UTC)"
    team.imports("notes.csv", f"table,column,description\norders,placed,{said}\nitems,price,Net\nitems,placed,{said}\n")
    assert f"- items.placed: {said}\n- orders.placed: as above\n" in team.memori.recall("Anything?").text


def test_a_constant_of_a_joined_table_holds_only_where_that_table_has_a_row(team, imported, shop):
    metric = team.named["store_sales"]
    assert one(shop, f"SELECT {metric.sql} FROM {metric.text.partition('From ')[2]}") == 530


@pytest.mark.parametrize("known", ["imported", "synced"])
@pytest.mark.parametrize(
    ("sql", "is_repeated"),
    [
        (f"SELECT sum(o.total) {WITH_ITEMS}", True),
        (f"SELECT i.price, avg(o.total) {WITH_ITEMS} WHERE i.price > 1 GROUP BY 1", True),
        ("SELECT sum(orders.total) FROM items, orders, stores WHERE orders.id = items.order_id", True),
        (f"SELECT * FROM (SELECT sum(o.total) {WITH_ITEMS} JOIN stores s ON s.id = o.store_id)", True),
        (f"SELECT sum(i.price), max(o.total), count(o.id), sum(DISTINCT o.total) {WITH_ITEMS}", False),
        (f"SELECT sum(CASE WHEN o.total > 5 THEN i.price END), sum(o.total * i.price) {WITH_ITEMS}", False),
        (f"SELECT o.id, avg(o.total) {WITH_ITEMS} GROUP BY o.id", False),
        ("SELECT sum(o.total) FROM orders o JOIN stores s ON s.id = o.store_id", False),
        ("SELECT sum(o.total) FROM orders o LEFT JOIN items i ON i.order_id = o.id WHERE i.id IS NULL", False),
        ("SELECT sum(o.total) FROM orders o JOIN (SELECT DISTINCT order_id FROM items) i ON i.order_id = o.id", False),
    ],
)
def test_a_sum_over_rows_that_a_join_repeats_is_violated(request, known, sql, is_repeated):
    check = request.getfixturevalue(known).check(sql, question="How much?")
    assert [it.reason for it in check.violations] == [
        "the join to items repeats rows of orders; aggregate before it"
    ] * is_repeated


@pytest.mark.parametrize(
    "sql",
    [
        f"SELECT sum(total) {WITH_ITEMS} WHERE i.line = 1",
        f"SELECT i.id, sum(total) {WITH_ITEMS} GROUP BY i.id",
        "SELECT sum(total) FROM orders JOIN invoices ON invoices.order_id = orders.id",
    ],
)
def test_a_key_can_show_that_nothing_is_repeated(synced, sql):
    assert synced.check(sql).ok


def test_a_turn_keeps_the_verdict_that_only_the_schema_gave(synced):
    synced.record("Sales?", f"SELECT sum(total) {WITH_ITEMS}")
    assert synced.flush()
    [verdict] = synced.explain().checks[0].violations
    assert (verdict.memory.id, verdict.memory.sql) == (0, "items.order_id = orders.id")


@pytest.mark.parametrize(
    ("question", "sql", "outcome"),
    [
        ("Revenue?", f"SELECT SUM(o.total) {WITH_ITEMS}", "violated"),
        ("Large orders?", f"SELECT count(*) {WITH_ITEMS} WHERE o.total >= 20", "violated"),
        ("Large orders?", "SELECT sum(CASE WHEN total >= 50 THEN 1 ELSE 0 END) FROM orders", "violated"),
        ("Large orders?", "SELECT count(*) FROM orders WHERE total >= 50", "violated"),
        ("Large orders?", "SELECT count(*) FROM orders", "violated"),
        ("Large orders, taking 50 as large?", "SELECT count(*) FROM orders WHERE total >= 50", "waived"),
        ("Large orders?", "SELECT count(id) FROM orders WHERE 20 <= total", "unknown"),
        ("Large orders?", "SELECT count(*) FROM orders WHERE total > 19", "unknown"),
        ("Large orders?", "SELECT count(CASE WHEN total >= 20 THEN 1 END) FROM orders", "obeyed"),
        ("Revenue by month?", "SELECT strftime('%m', shipped_at), sum(total) FROM orders GROUP BY 1", "violated"),
        ("Revenue this year?", "SELECT sum(total) FROM orders WHERE shipped_at >= '2024-01-01'", "violated"),
        (
            "Revenue by shipping month?",
            "SELECT strftime('%m', shipped_at), sum(total) FROM orders GROUP BY 1",
            "obeyed",
        ),
        ("Revenue by month?", "SELECT strftime('%m', ordered_at), sum(total) FROM orders GROUP BY 1", "obeyed"),
        ("Revenue by store?", "SELECT store_id, sum(total) FROM orders WHERE shipped_at IS NULL GROUP BY 1", "obeyed"),
    ],
)
def test_a_metric_over_other_rows_or_dates_is_violated(imported, synced, question, sql, outcome):
    assert [it.outcome for it in imported.check(sql, question=question).verdicts if it.memory.kind == "metric"] == [
        outcome
    ]


def test_the_assistant_sends_a_tripled_total_back(team, shop, provider):
    provider.answers += [f"SELECT sum(total) {WITH_ITEMS}", "SELECT sum(total) FROM orders"]
    assistant = Assistant(team.memori, shop, model="openai/m", model_options={"api_base": provider.url, "api_key": "k"})
    assert list(assistant.ask("What did we sell?").rows) == [(537,)]
    assert "the join to items repeats rows of orders" in provider.last.text


def test_a_rule_that_does_not_reach_a_table_says_so(synced):
    synced.add(**TEST_STORES)
    [verdict] = synced.check("SELECT sum(total) FROM orders").verdicts
    assert (verdict.outcome, verdict.reason) == ("unknown", "it does not reach orders, whose rows point to its table")


@pytest.mark.parametrize("known", ["imported", "synced"])
def test_a_rule_is_checked_repaired_and_enforced_on_the_tables_that_it_covers(request, known, shop):
    memori = request.getfixturevalue(known)
    rule = memori.add(**TEST_STORES, covers=["items"])
    assert "for rows of orders or items" in memori.recall("Sales?").text
    joined = "SELECT sum(total) FROM orders o JOIN stores s ON s.id = o.store_id WHERE s.is_test = 0"
    assert [it.outcome for it in memori.check(joined).verdicts if it.memory.locked] == ["obeyed"]
    for sql, right in {"SELECT sum(total) FROM orders": 37, "SELECT sum(i.price) FROM items i": 30}.items():
        check = memori.check(sql)
        assert (check.ok, check.remaining, one(shop, check.repaired_sql)) == (False, (), right)
        with memori.enforce(shop):
            assert one(shop, sql) == right
    memori.update(rule.id, "Only test stores", sql="stores.is_test = 1", locked=True)
    with memori.enforce(shop):
        assert one(shop, "SELECT sum(total) FROM orders") == 507


@pytest.mark.parametrize(
    ("changed", "error"),
    [({"covers": ["suppliers"]}, "suppliers is not known to point to stores"), ({"sql": None}, "filters one table")],
)
def test_a_rule_cannot_cover_what_does_not_point_to_it(synced, changed, error):
    with pytest.raises(MemoriError, match=error):
        synced.add(**TEST_STORES | {"covers": ["orders"]} | changed)
    assert synced.search() == []
