import pytest

from memori_sql.sql import ddl, fragments, guessing
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.finding import find_sql
from memori_sql.text import teaching
from tests.support.cases import cases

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
        ("WITH x AS (SELECT 1)\n\nSELECT * FROM x\n\nSELECT 2 FROM y", "WITH x AS (SELECT 1) SELECT * FROM x"),
        ("Run `SELECT a FROM t` and see `b`.", "SELECT a FROM t"),
        ("SELECT `a b` FROM t", "SELECT `a b` FROM t"),
        ("<think>SELECT a FROM t</think><sql>SELECT b FROM t</sql>", "SELECT b FROM t"),
        ("You could select one from the list.", None),
    ],
)
def test_sql_is_found_in_a_reply(reply, expected):
    assert find_sql(reply) == expected


@pytest.mark.parametrize(
    ("text", "where", "expected"),
    [
        ("only approved loans", "l.status = 'approved' AND amount > 5", "loans.status = 'approved'"),
        ("luxury means over $300k", "price > 300000 AND state = 'CA'", "price > 300000"),
        ("I work with California", "state = 'CA'", "state = 'CA'"),
        ("exclude test accounts", "type <> 'test'", "type <> 'test'"),
        ("exclude test accounts", "type = 'test'", None),
        ("exclude test and demo accounts", "l.type NOT IN ('test', 'demo')", "loans.type NOT IN ('test', 'demo')"),
        ("exclude test accounts", "NOT name LIKE '%test%'", "name NOT LIKE '%test%'"),
        ("risky means below 650", "score > 650", None),
        ("risky means below 650", "score < 750", None),
        ("risky means below 650 and over 90 days late", "score < 650", None),
        ("only approved loans", "status = 'approved' OR amount > 5", None),
        ("only approved loans", "((( not sql", None),
        ("risky means 650 or less", "score < 650", None),
        ("skip loans under 500", "amount >= 500", "amount >= 500"),
        ("skip loans under 500", "amount < 500", None),
        ("test accounts are to be disregarded", "type = 'test'", None),
        ("always drop test accounts", "type <> 'test'", "type <> 'test'"),
        ("only loans from Leeds", "status = 'loaned' AND branch = 'Leeds'", "branch = 'Leeds'"),
        ("jumbo means over 700k", "kind = 'jumbo' AND amount > 700000", "amount > 700000"),
    ],
)
def test_a_fragment_is_taken_from_a_query_only_if_it_agrees(text, where, expected):
    assert fragments.from_query(f"SELECT * FROM loans l WHERE {where}", text) == expected


@pytest.mark.parametrize(
    ("fragment", "kept"),
    [
        ("credit_score < 650", True),
        ("credit_score < 600", False),
        ("fico < 650", False),
        ("credit_score < 650 AND state = 'TX'", False),
        ("SELECT * FROM loans WHERE credit_score < 650", False),
        ("DROP TABLE loans", False),
    ],
)
def test_a_models_fragment_is_vetted(fragment, kept):
    text = "high-risk means a credit score below 650"
    assert (fragments.vetted(fragment, text, text) == fragment) is kept


@pytest.mark.parametrize(
    ("text", "fragment", "kept"),
    [
        ("never the staff channel", "channel <> 'staff'", True),
        ("never the staff channel", "status <> 'staff'", False),
        ("never the staff channel", "channel <> 'Staff'", False),
        ("risky means below 650", "credit_score < 650", True),
        ("risky means below 650", "risky < 650", False),
        ("income is the late fee less the rebate", "late_fee - rebate_amount", True),
        ("income is the late fee less the rebate", "late_fee - credit_score", False),
    ],
)
def test_with_a_catalog_a_models_fragment_must_have_the_likely_columns(text, fragment, kept):
    assert (fragments.vetted(fragment, text, text, CATALOG) == fragment) is kept


@pytest.mark.parametrize(("text", "expected"), cases("guesses.txt"))
def test_a_fragment_is_guessed_only_where_the_words_leave_no_doubt(text, expected):
    [sentence] = teaching.read(text)
    assert (guessing.guess(sentence.lesson or text, sentence.key, CATALOG) or "-") == expected
