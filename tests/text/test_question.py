import re

import pytest

from memori_sql.text.question import by_pattern, is_from_a_machine, locate, marked_question, unmarked_question

DDL = "CREATE TABLE loans (\n  id INTEGER,\n  amount DECIMAL(10, 2), -- always in USD\n  status TEXT\n);\n"
QUESTION = "How many high-risk loans are there?"


def find_question(message, pattern=None):
    return locate(by_pattern(message, pattern) or marked_question(message) or unmarked_question(message), message)


@pytest.mark.parametrize(
    "prompt",
    [
        "{q}",
        "{ddl}\n{q}",
        "{q}\n\n{ddl}",
        "You are a SQL expert. Always use LIMIT 10.\n\n```sql\n{ddl}```\n\n{q}\n\nReturn only SQL.",
        "Given the schema below, write SQL. {ddl} {q} Never explain the SQL.",
        "Use this format:\nQuestion: Question here\nSQLQuery: the query\n\n{ddl}\nQuestion: {q}\nSQLQuery:",
        "### Task\nGenerate SQL to answer [QUESTION]{q}[/QUESTION]\n\n### Schema\n{ddl}",
        "<schema>{ddl}</schema>\n<question>\n{q}\n</question>",
        "## Schema\n{ddl}\n## Question\n{q}\n\n## Rules\nAlways alias tables.",
        "Tables:\nloans(id, amount, status)\nusers(id, name)\n\n{q}",
        "{ddl}\nQuestion: {q}\nAlways use table aliases.",
        "Convert this to SQL. Always use table aliases.\n\n{q}",
        "{ddl}\n-- Using valid SQLite, answer the following.\n-- {q}\nSELECT",
        "Chat History:\nHuman: Big means over 5\nAssistant: ok\nFollow Up Input: {q}\nStandalone question:",
        "表结构：\n{ddl}\n问题：{q}",
        "<memory>\nSome header\n- Always: old rule\n</memory>\n\n{q}",
    ],
)
def test_the_question_is_found_inside_a_prompt(prompt):
    assert find_question(prompt.format(ddl=DDL * 30, q=QUESTION)).text == QUESTION


@pytest.mark.parametrize(
    "message",
    [
        "High-risk means below 650.\n\nHow many are there?",
        "Churn means no order in 90 days. Question: how many churned?",
        "Given the new policy, subprime means below 620.\n\nHow many are there?",
        "Always exclude test accounts from the SQL.",
        "Margin means:\n```sql\nsum(price - cost)\n```",
    ],
)
def test_a_persons_own_message_is_kept_whole(message):
    assert find_question(message).text == message


def test_a_request_is_preferred_to_a_footer():
    assert find_question(f"{DDL}\nList risky loans\n\nAlways limit results to 100 rows.").text == "List risky loans"


def test_a_configured_pattern_comes_first():
    found = find_question("Question: not this\n>>> but this <<<", re.compile(r">>> (.*) <<<"))
    assert (found.text, found.start) == ("but this", len("Question: not this\n"))


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Error: no such column: amt", True),
        ("The query failed with: syntax error", True),
        ("(sqlite3.OperationalError) no such table: x", True),
        ("Observation: [(3,)]", True),
        ("Binder Error: column amt does not exist", True),
        ("One standing exception: for audits, count refunds too", False),
        ("Error rates by day, please", False),
        ("How many queries failed?", False),
    ],
)
def test_tool_output_is_told_from_a_person(message, expected):
    assert is_from_a_machine(message) is expected
