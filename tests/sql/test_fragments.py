import pytest

from memori_sql.sql import fragments
from memori_sql.sql.finding import find_sql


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
        ("risky means below 650", "score > 650", None),
        ("risky means below 650", "score < 750", None),
        ("risky means below 650 and over 90 days late", "score < 650", None),
        ("only approved loans", "status = 'approved' OR amount > 5", None),
        ("only approved loans", "((( not sql", None),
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
