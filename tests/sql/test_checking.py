import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memori_sql import Memori, MemoriError, scope
from tests.support.cases import cases
from tests.support.database import Database

APPROVED = {"text": "only approved loans", "sql": "loans.status = 'approved'"}


def fixture_cases():
    for sql, expected in cases("checks.txt"):
        if sql in ("rule", "term", "metric"):
            memory = dict(zip(("text", "sql"), expected.split(" | "), strict=True), kind=sql)
        else:
            yield pytest.param(memory, sql, *expected.partition(" | ")[::2], id=f"{memory['sql']}: {sql}")


@pytest.fixture(scope="module")
def shared():
    with Memori("sqlite:///:memory:", settings={"upkeep": {"scheduled": False}}) as memori:
        yield memori


def outcomes(check):
    return [verdict.outcome for verdict in check.verdicts]


@pytest.mark.parametrize(("memory", "sql", "outcome", "repaired"), list(fixture_cases()))
def test_verdicts_and_repairs(shared, memory, sql, outcome, repaired):
    with scope(user_id=memory["sql"]):
        shared.add(**memory)
        check = shared.check(sql, question="" if memory["kind"] == "rule" else "How risky?")
    assert (outcomes(check), check.repaired_sql) == ([outcome], repaired or None)
    assert check.ok is (outcome != "violated")


def test_a_superseded_threshold_is_a_violation(memori):
    memori.add("high-risk means a score below 650", sql="score < 650")
    current = memori.add("high-risk means a score below 750", sql="score < 750")
    old, new = (f"SELECT * FROM loans WHERE score < {it}" for it in (650, 750))
    for question in (None, "How many high-risk loans?"):
        [violation] = memori.check(old, question=question).violations
        assert (violation.memory, violation.clause) == (current, "WHERE")
        assert "superseded" in violation.reason
        assert outcomes(memori.check(new, question=question)) == ["obeyed"]
    assert memori.check(old, question="How many loans have a score below 650?").ok
    assert outcomes(memori.check("SELECT * FROM loans")) == []
    memori.update(current.id, "high-risk means a score below 700")
    assert not memori.check(new).ok


def test_a_value_that_is_counted_is_asked_for_and_one_that_is_excluded_is_not(memori):
    memori.add(**APPROVED)
    counted = memori.check("SELECT count(*) FILTER (WHERE status = 'denied') FROM loans", question="How many denied?")
    excluded = memori.check("SELECT * FROM loans WHERE status = 'denied'", question="Loans, excluding denied?")
    assert (outcomes(counted), counted.repaired_sql, outcomes(excluded)) == (["waived"], None, ["violated"])


def test_rules_that_contradict_each_other_repair_nothing(memori):
    memori.add(**APPROVED)
    memori.add("Always use the refusals", sql="loans.status = 'denied'")
    assert memori.check("SELECT * FROM loans").repaired_sql is None


def test_a_rules_old_threshold_is_a_violation_even_if_it_is_narrower(memori):
    rule = memori.add("only loans over 1000", sql="loans.amount > 1000")
    memori.update(rule.id, "only loans over 500", sql="loans.amount > 500")
    assert outcomes(memori.check("SELECT * FROM loans WHERE amount > 1000")) == ["violated"]
    assert outcomes(memori.check("SELECT * FROM loans WHERE amount > 2000")) == ["obeyed"]


def test_a_reworded_memory_does_not_outlaw_its_old_fragment(memori):
    memori.update(memori.add(**APPROVED).id, "always stick to approved loans")
    assert memori.check("SELECT * FROM loans WHERE status = 'approved'").ok


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("How many rejected loans?", "SELECT count(*) FROM loans WHERE status = 'rejected'"),
    ],
)
def test_the_question_waives_a_rule_unless_it_is_locked(memori, chat, question, sql):
    memori.add(**APPROVED)
    assert outcomes(memori.check(sql)) == ["violated"]
    with scope(question=question):
        assert (outcomes(memori.check(sql)), memori.check(sql).repaired_sql) == (["waived"], None)
    chat(question, answer=sql)
    assert outcomes(memori.check(sql)) == ["waived"]
    memori.add(**APPROVED, level="namespace", locked=True)
    assert outcomes(memori.check(sql, question=question)) == ["violated"]


def test_only_the_callers_rules_are_checked_and_all_of_them_whatever_the_budget(make):
    memori = make(token_budget=1, conscious_ingest=False)
    memori.add(**APPROVED)
    memori.add("only loans in euros", sql="loans.currency = 'EUR'")
    check = memori.check("SELECT * FROM loans")
    assert outcomes(check) == ["violated"] * 2
    assert outcomes(memori.check(check.repaired_sql)) == ["obeyed"] * 2
    assert memori.check("SELECT * FROM loans", user_id="other").verdicts == ()


@pytest.mark.parametrize(
    "sql",
    [
        "",
        "\x00\ud800",
        "SELECT " + "1, " * 1_000_000 + "1 FROM loans",
        "SELECT " + "(" * 5000 + "1" + ")" * 5000,
        "SELECT * FROM loans" + " JOIN t" * 500,
        "WITH t0 AS (SELECT * FROM loans), "
        + ", ".join(f"t{n + 1} AS (SELECT * FROM t{n} a, t{n} b)" for n in range(40))
        + " SELECT * FROM t40",
    ],
    ids=lambda sql: ascii(sql[:20]),
)
def test_huge_or_broken_sql_is_unknown(shared, sql):
    shared.add(**APPROVED, user_id="huge")
    assert outcomes(shared.check(sql, user_id="huge")) == ["unknown"]


def test_wrong_arguments_are_named(shared):
    with pytest.raises(MemoriError, match="sql must be a string"):
        shared.check(None)
    with pytest.raises(MemoriError, match="dialect 'klingon'"):
        shared.check("SELECT 1", dialect="klingon")


_tests = st.one_of(
    st.builds(
        "{} {} {}".format, st.sampled_from("ab"), st.sampled_from(["=", "<>", "<", "<=", ">", ">="]), st.integers(0, 3)
    ),
    st.builds(
        "{} {} ({}, {})".format, st.sampled_from("ab"), st.sampled_from(["IN", "NOT IN"]), *[st.integers(0, 3)] * 2
    ),
    st.builds("{} {} AND {}".format, st.sampled_from(["a BETWEEN", "a NOT BETWEEN"]), *[st.integers(0, 3)] * 2),
    st.sampled_from(["a IS NULL", "a IS NOT NULL", "a = b", "2 > a", "a IS DISTINCT FROM 1", "a IS NOT 1", "a IS 1"]),
)
_conditions = st.recursive(
    _tests,
    lambda it: st.builds("({} {} {})".format, it, st.sampled_from(["AND", "OR"]), it) | it.map("NOT ({})".format),
    max_leaves=4,
)


@settings(max_examples=400)
@given(rule=_conditions, where=_conditions)
def test_obeyed_and_repaired_are_borne_out_by_running_the_query(shared, rule, where):
    values = [None, *(number / 2 for number in range(-1, 8))]
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE things (a, b)")
    database.executemany("INSERT INTO things VALUES (?, ?)", [(a, b) for a in values for b in values])
    sql = f"SELECT * FROM things WHERE {where}"
    allowed = database.execute(f"SELECT * FROM things WHERE ({where}) AND ({rule})").fetchall()
    shared.add("only some things", sql=rule, user_id=rule)
    check = shared.check(sql, user_id=rule)
    if outcomes(check) == ["obeyed"]:
        assert database.execute(sql).fetchall() == allowed
    if check.repaired_sql:
        assert database.execute(check.repaired_sql).fetchall() == allowed
    database.close()


@pytest.mark.parametrize(
    ("old", "new", "query", "repaired"),
    [
        (
            "loans.score < 650",
            "loans.score <= 750",
            "SELECT * FROM loans l WHERE (l.Score<650) OR a",
            "(l.Score <= 750) OR a",
        ),
        (
            "state IN ('CA')",
            "state IN ('NY', 'TX')",
            "SELECT * FROM loans WHERE state IN ('CA') LIMIT 1",
            "('NY', 'TX') LIMIT 1",
        ),
        ("sum(fee)", "avg(fee) - 1", "SELECT 2 * sum(fee) FROM loans", "2 * (avg(fee) - 1) FROM loans"),
        ("loans.score < 650", "loans.score < 750", "SELECT * FROM loans JOIN cards c ON c.score < 650", None),
        ("loans.score < 650", "loans.income < 750", "SELECT * FROM loans WHERE score < 650", None),
    ],
)
def test_a_superseded_fragment_is_replaced_where_that_is_provable(memori, old, new, query, repaired):
    memori.update(memori.add("risky means one thing", sql=old).id, "risky means another", sql=new)
    check = memori.check(query, question="How many risky loans?")
    assert check.repaired_sql.endswith(repaired) if repaired else check.repaired_sql is None
    assert (check.ok, check.remaining) == (False, () if repaired else check.violations)


def test_a_check_tells_what_its_repair_leaves(memori):
    memori.add_many([APPROVED, {"text": "only Ohio", "sql": "loans.state = 'OH'"}])
    check = memori.check("SELECT * FROM loans WHERE state = 'TX'")
    assert (len(check.violations), [it.memory.text for it in check.remaining]) == (2, ["only Ohio"])
    assert check.repaired_sql.endswith("AND status = 'approved'")


def test_a_query_as_narrow_as_an_earlier_version_of_its_rule_is_not_widened(memori):
    old = memori.add("only the EU", sql="sales.region = 'EU'")
    memori.update(old.id, "only the EU and UK", sql="sales.region IN ('EU', 'UK')")
    check = memori.check("SELECT * FROM sales WHERE region = 'EU'")
    assert check.repaired_sql is None


@pytest.mark.parametrize("is_synced", [False, True])
@pytest.mark.parametrize(
    ("text", "column"), [("a risky loan has a score below {}", "score"), ("risky means below {}", "loans.score")]
)
def test_a_redefined_term_leaves_another_tables_column_alone(memori, tmp_path, is_synced, text, column):
    if is_synced:
        school = Database(f"sqlite:///{tmp_path / 'school.db'}")
        school.script("CREATE TABLE loans (id, score); CREATE TABLE exams (id, score)")
        memori.sync_schema(school.url)
    old = memori.add(text.format(650), kind="term", key="risky", sql=f"{column} < 650")
    memori.update(old.id, text.format(750), sql=f"{column} < 750")
    exams = "SELECT id FROM exams WHERE exams.score < 650"
    for question in (None, "Which exams were failed?"):
        assert memori.check(exams, question=question).repaired_sql is None
    for both in (
        "SELECT 1 FROM loans l JOIN exams e ON e.id = l.id WHERE l.score < {} AND e.score < 650",
        "SELECT 1 FROM loans WHERE score < {} AND id IN (SELECT id FROM exams WHERE score < 650)",
    ):
        asked = {"question": "Which are risky?"}
        assert memori.check(both.format(650), **asked).repaired_sql == both.format(750)
        assert outcomes(memori.check(both.format(750), **asked)) == ["obeyed"]


def test_a_term_of_no_known_table_is_replaced_only_if_it_was_asked_for_and_one_table_is_read(memori):
    memori.add("risky means a score below 650", sql="score < 650")
    memori.add("risky means a score below 750", sql="score < 750")
    one = "SELECT id FROM exams WHERE score < 650"
    two = f"SELECT * FROM loans WHERE id IN ({one})"
    assert [memori.check(one).repaired_sql, memori.check(two, question="Which are risky?").repaired_sql] == [None, None]
    assert memori.check(one, question="Which are risky?").repaired_sql == one.replace("650", "750")
