"""Only conversations about data are touched."""

import json

import litellm
import pytest

import memori_sql
from tests.support.database import texts
from tests.support.provider import ANSWER, extraction, operation, verbatim

RULE = "only approved loans"


def reading(intent):
    def read(request):
        messages = [{"intent": intent, "teaches": False}] * len(request.shown["NEW message"])
        return json.dumps({"messages": messages, "operations": []})

    return read


@pytest.fixture
def call(provider):
    def send(system, text, answer="positive"):
        provider.answers.append(answer)
        messages = [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": text}]
        litellm.completion(messages=messages, **provider.route)
        return provider.last

    return send


@pytest.mark.parametrize(
    ("system", "extractor", "judging"),
    [
        ("Say whether this review is positive.", "llm", reading("program")),
        ("Say whether this review is positive.", "llm", reading("unrelated")),
        (None, "llm", extraction()),
        ("Say whether this review is positive.", "rules", None),
    ],
    ids=["a program", "unrelated", "no instructions, and no verdict", "no model"],
)
def test_a_batch_job_is_left_alone_beside_a_chat(make, provider, call, chat, db, system, extractor, judging):
    memori, provider.default_extract = make(extractor=extractor).enable(), judging
    memori.add(RULE)
    changed = [bool(call(system, f"Classify this review: {'good ' * it}").block) for it in range(100)]
    assert memori.flush()
    assert (sum(changed), len(provider.extractions) <= 5, len(db.turns()) <= 16) == (8, True, True)
    assert RULE in chat("How many loans?").block


def test_a_program_is_left_alone_though_its_prompt_has_tables(llm, provider, call):
    provider.default_extract = reading("program")
    llm.add(RULE)
    for number in range(12):
        request = call("Describe a column of CREATE TABLE loans (id INT)", f"Column {number}")
        assert llm.flush()
    assert (request.block, len(provider.extractions)) == ("", 4)


def test_a_user_who_teaches_at_length_before_asking_is_heard(llm, provider, call):
    provider.default_extract = verbatim()
    provider.gate.clear()
    said = [f"The {it} team counts in pairs" for it in "abcdefghijklmnopqrst"]
    for text in said:
        call("Be helpful.", text, "Noted.")
    provider.gate.set()
    assert llm.flush()
    assert sorted(texts(llm.search(limit=50))) == said
    assert said[0] in call("Be helpful.", "How many?", "Seven.").block


@pytest.mark.parametrize("sign", ["a query", "a set phrase", "scope"])
def test_a_site_that_was_left_alone_comes_back(llm, provider, call, sign):
    provider.default_extract = reading("unrelated")
    llm.add(RULE)
    for number in range(8):
        call("Be helpful.", f"Tell me joke {number}", "Ha.")
    assert llm.flush()
    assert not call("Be helpful.", "And a poem", "Roses.").block
    provider.default_extract = extraction(operation("Hull"))
    with memori_sql.scope(question="Hull?" if sign == "scope" else None):
        call(
            "Be helpful.",
            "Never count Hull" if sign == "a set phrase" else "Hull?",
            ANSWER if sign == "a query" else "OK",
        )
    assert llm.flush()
    assert ("Hull" in texts(llm.search()), RULE in call("Be helpful.", "How many?").block) == (True, True)


def test_past_the_days_limit_turns_wait_and_health_says_so(make, provider, chat, travel):
    memori = make(settings={"learning": {"daily_calls": 1}}).enable()
    chat("How many loans?")
    assert memori.flush()
    chat("Never count Hull")
    assert not memori.flush(0.2)
    health = memori.health()
    assert (health.ok, health.pending, "learning.daily_calls" in health.extraction_error) == (False, 1, True)
    assert "Never count Hull" in memori.recall("Total?").text
    travel(days=1)
    assert (memori.flush(), memori.health().ok, len(provider.extractions)) == (True, True, 2)
