import pytest

from memori_sql.sql import ddl, fragments
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.statements import find_sql
from memori_sql.sql.table import Table

SCHEMA = """
CREATE TABLE customers (id INT, age INT, name TEXT);
CREATE TABLE loans (id INT, customer_id INT, amount INT, credit_score INT, term_months INT, renewal_count INT,
    origination_fee REAL, late_fee REAL, rebate_amount REAL, status TEXT, channel TEXT, branch VARCHAR(20));
"""
CATALOG = Catalog({it.name: it for it in ddl.tables_in(SCHEMA)})


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("SELECT 1 FROM t;", "SELECT 1 FROM t"),
        ("Here:\n```sql\n-- count\nSELECT a\nFROM t\n```\nDone.", "SELECT a FROM t"),
        ("The query is SELECT a FROM t; it counts.", "SELECT a FROM t"),
        ("WITH x AS (SELECT 1) SELECT * FROM x", "WITH x AS (SELECT 1) SELECT * FROM x"),
        ('{"why": "select them", "query": "SELECT \\"a\\"\\nFROM t"}', 'SELECT "a" FROM t'),
        ('Action Input: {"sql": "select a from t"}', "select a from t"),
        (
            "SELECT a FROM t WHERE b = 'x;  --y' -- it's so\n\nAND c\n\nThis counts.",
            "SELECT a FROM t WHERE b = 'x;  --y' AND c",
        ),
        ("WITH x AS (SELECT 1)\n\nSELECT * FROM x\n\nThat is all.", "WITH x AS (SELECT 1) SELECT * FROM x"),
        ("Run `SELECT a FROM t` and see `b`.", "SELECT a FROM t"),
        ("SELECT `a b` FROM t", "SELECT `a b` FROM t"),
        ("<think>SELECT a FROM t</think><sql>SELECT b FROM t</sql>", "SELECT b FROM t"),
        ("SELECT a FROM t;\n\nActually:\nSELECT b FROM t", "SELECT b FROM t"),
        ("SELECT a FROM t;\n\nHere `SELECT b FROM u` would not do.\nSelect one from them.", "SELECT a FROM t"),
        ("SELECT a FROM t # only b\nWHERE b", "SELECT a FROM t # only b\nWHERE b"),
        ("You could select one from the list.", None),
    ],
)
def test_sql_is_found_in_a_reply(reply, expected):
    assert find_sql(reply) == expected


@pytest.mark.parametrize(
    "fragment",
    [
        "status = 'approved'",
        "loans.status NOT IN ('a', 'b') AND (amount > 5 OR customers.age < 30)",
        "SUM(loans.origination_fee + late_fee) / 100.0",
        "CASE WHEN amount > 5 THEN 1 ELSE 0 END",
        "customer_id IN (SELECT l.customer_id FROM loans l GROUP BY 1 HAVING sum(l.amount) > 9000)",
        "cards.brand = 'x'",
    ],
)
def test_one_condition_or_expression_over_real_columns_is_kept_as_written(fragment):
    assert fragments.checked(f"WHERE {fragment};", CATALOG, ["SELECT brand FROM cards"]) == fragment


@pytest.mark.parametrize(
    "fragment",
    [
        "SELECT * FROM loans WHERE amount > 5",
        "(SELECT amount FROM loans)",
        "UPDATE loans SET status = 'approved'",
        "amount > 5; DROP TABLE loans",
        "amount > 5 -- and the rest",
        "amount > :limit",
        "colour = 'red'",
        "customers.amount > 5",
        "l.amount > 5",
        "1 = 1",
        "((( not sql",
        "ORDER BY amount",
    ],
)
def test_anything_else_is_not(fragment):
    assert fragments.checked(fragment, CATALOG, ["SELECT brand FROM cards"]) is None


def test_a_field_of_a_struct_counts_as_its_column():
    catalog = Catalog({"visits": Table("visits", {"device": "STRUCT(kind VARCHAR)"})}, "duckdb", True)
    assert fragments.checked("visits.device.kind = 'phone'", catalog, []) == "visits.device.kind = 'phone'"
    assert fragments.checked("visits.gadget.kind = 'phone'", catalog, []) is None
