import re

import litellm
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memori_sql.text import secrets, tokens, words
from memori_sql.types import slot_for
from tests.support.cases import cases


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("café", "CAFE"),
        ("o.created_at", "created"),
        ("creditScore", "credit scores"),
        ("PostgreSQL", "postgresql"),
        ("the IT budget", "IT"),
        ("CA, OR and WA", "OR"),
        ("over $300,000", "300k"),
        ("超过30万", "300,000"),
        ("信用分低于650", "信用分"),
        ("ＡＢＣ", "abc"),
    ],
)
def test_spellings_meet_in_the_same_terms(stored, asked):
    assert set() < set(words.terms(asked)) <= set(words.terms(stored))


def test_stop_words_are_dropped_in_lower_case_only():
    assert words.terms("in or IN") == ["in"]


@given(st.text())
def test_a_term_holds_nothing_that_a_query_language_could_read(text):
    assert not [term for term in words.terms(text) if not term or re.search(r"[\x00-\-/:-`{-\x7f]|\s", term)]


def test_names_fold_spelling_but_not_meaning():
    assert words.name("High-Risk Loans") == words.name("high risk loan")
    distinct = ["bill", "billing", "C++", "C#", "age > 5", "age < 5", "active", "not active", "new", "news"]
    assert len(set(map(words.name, distinct))) == len(distinct)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("score below 650", "score below 750"),
        ("score below 650", "score above 650"),
        ("show refunds", "do not show refunds"),
        ("a + b", "a / b"),
        ("CA and WA", "CA or WA"),
        ("Ann reports to Bo", "Bo reports to Ann"),
    ],
)
def test_texts_that_differ_in_sense_have_different_slots(one, other):
    assert slot_for(None, one) != slot_for(None, other)


def test_the_token_estimate_is_high_but_not_wasteful():
    samples = [message for message, _ in cases("teaching.txt")]
    samples += [
        "SELECT SUM(o.net_amt) / NULLIF(COUNT(*), 0) FROM sbTxn o;",
        "9f8b7c6d-e5a4-4321-bcde-0f1e2d3c4b5a",
        "🙂🚀 Привет",
    ]
    for start in range(0, len(samples), 4):
        text = "\n".join(samples[start : start + 4])
        real = len(litellm.encode(model="gpt-4", text=text))
        assert real <= tokens.count_tokens(text) <= 1.7 * real, text


@pytest.mark.parametrize(
    "template",
    [
        "my key is sk-proj-{}",
        "connect to postgresql://bob:{}@db/prod",
        "password={}",
        "the password is {}",
        '{{"api_key": "{}"}}',
        "Authorization: Bearer {}",
        "密码是{}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_obvious_secrets_are_redacted(template):
    secret = "Zx81kQ7mPw42LtV9bN3c"
    assert secrets.redact(template.format(secret)) in (
        template.format("[redacted]"),
        "my key is [redacted]",
        "[redacted]",
        '{"api_key": [redacted]}',
    )


@pytest.mark.parametrize(
    "text", ["users whose password is null", "risk-adjusted-return-on-capital", "is_secret = true"]
)
def test_talk_about_secrets_is_kept(text):
    assert secrets.redact(text) == text
