"""A repair never puts back a filter that the user may have lifted."""

import pytest

pytestmark = pytest.mark.one_engine

APPROVED = {"text": "only approved loans", "sql": "loans.status = 'approved'"}
EVERYTHING = "SELECT count(*) FROM loans"
LIFTING = [
    "How many loans, rejected ones too?",
    "Count all loans",
    "Include rejected ones this time",
    "How many loans of any status?",
    "Wie viele Kredite, ausnahmsweise auch die abgelehnten?",
    "包括被拒的，有多少贷款？",
]


@pytest.mark.parametrize("question", LIFTING)
def test_a_question_with_words_that_the_query_does_not_explain_gets_no_repair(memori, question):
    memori.add(**APPROVED)
    check = memori.check(EVERYTHING, question=question)
    assert (check.repaired_sql, "unless the user" in check.violations[0].reason) == (None, True)
    memori.add("only Ohio", sql="loans.state = 'OH'", level="namespace", locked=True)
    assert memori.check(EVERYTHING, question=question).repaired_sql == f"{EVERYTHING} WHERE state = 'OH'"


def test_a_plain_question_gets_its_repair_unless_it_asks_about_the_rules_column(memori):
    memori.add(**APPROVED)
    by_state, by_status = (f"SELECT {it}, sum(amount) FROM loans GROUP BY 1" for it in ("state", "status"))
    assert memori.check(by_state, question="What is the total amount of loans by state?").repaired_sql
    assert not memori.check(by_status, question="What is the total amount of loans by status?").repaired_sql


def test_a_follow_up_to_a_lifted_filter_gets_no_repair(memori, chat, travel):
    memori.add(**APPROVED)
    chat(LIFTING[0], EVERYTHING)
    by_state = "SELECT state, count(*) FROM loans GROUP BY 1"
    assert not memori.check(by_state, question="by state?").repaired_sql
    assert memori.flush()
    travel(days=1)
    assert memori.check(by_state, question="loans by state?").repaired_sql


def test_a_rule_that_later_words_may_have_changed_is_not_put_back(phrased, chat, travel):
    phrased.add("Never Malta or Cyprus", sql="loans.state NOT IN ('Malta', 'Cyprus')")
    chat("Stop excluding Cyprus", "Noted.")
    assert not phrased.check(EVERYTHING).repaired_sql
    assert phrased.flush()
    travel(days=1)
    assert not phrased.check(EVERYTHING, question="How many loans?").repaired_sql


def test_an_earlier_version_of_a_preference_that_picks_no_rows_is_no_violation(memori):
    old = memori.add("always round to 2 decimals", sql="round(amount, 2)")
    memori.update(old.id, "always round to 3 decimals", sql="round(amount, 3)")
    assert memori.check("SELECT round(amount, 2) FROM loans").ok
