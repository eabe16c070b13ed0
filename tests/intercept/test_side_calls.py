"""Only a person's question is a turn. The templates here are made up; `make frameworks` tries real ones."""

import json

import litellm
import pytest

from tests.support.database import texts
from tests.support.provider import ANSWER, extraction, operation
from tests.support.wire_formats import ToolCall

pytestmark = pytest.mark.one_engine

QUESTION = "How many loans are there?"
ORDER = "Always answer in one line, and never mention the query."
WRITER = "Write a query on loans(id, amount).\nAnswer with nothing else."
SIDE_CALLS = {
    "check": [None, f"{ANSWER}\nLook this over. {ORDER}"],
    "synthesis": [None, f"Put this into words. {ORDER}\nAsked: {QUESTION}\nRows: [(3,)]"],
    "judge": ["You grade answers.", f"<asked>{QUESTION}</asked>\n<sql>{ANSWER}</sql>\n{ORDER}"],
    "summary": [f"Somebody asked '{QUESTION}' and got:\n| 3 |", ORDER],
}


@pytest.fixture
def call(provider):
    def send(system, *said, answer=ANSWER):
        provider.answers = [answer]
        spoken = [{"role": ("user", "assistant")[n % 2], "content": it} for n, it in enumerate(said)]
        litellm.completion(messages=[{"role": "system", "content": system}] * bool(system) + spoken, **provider.route)
        return provider.last

    return send


def judging(request):
    return json.dumps(
        {
            "messages": [
                {"intent": "program" if it == ORDER else "question", "teaches": False}
                for it in request.shown["NEW message"]
            ],
            "operations": [],
        }
    )


@pytest.mark.parametrize("extractor", ["rules", "llm"])
@pytest.mark.parametrize("kind", SIDE_CALLS)
def test_a_call_about_a_turn_is_a_step_of_it(make, provider, call, db, kind, extractor):
    memori, provider.default_extract = make(extractor=extractor).enable(), judging
    call(WRITER, QUESTION)
    call(*SIDE_CALLS[kind], answer="Fine.")
    memori.feedback(ok=True)
    assert memori.explain().sql == ANSWER
    assert memori.flush()
    assert [(it.question, it.answer, it.steps) for it in db.turns()] == [(QUESTION, ANSWER, 2)]
    assert [(it.kind, it.text) for it in memori.search()] == [("example", QUESTION)]


def test_a_text_that_came_in_a_side_call_is_known_again(make, provider, call):
    memori, provider.default_extract = make().enable(), judging
    for question in (QUESTION, "Which loans are the largest?"):
        call(WRITER, question)
        call(*SIDE_CALLS["summary"], answer="Fine.")
        assert memori.flush()
    assert [it for request in provider.extractions for it in request.shown["NEW message"]].count(ORDER) == 1


def test_the_model_can_say_that_a_person_spoke_after_all(make, provider, call):
    memori = make().enable()
    call(WRITER, QUESTION)
    assert memori.flush()
    provider.extracts = [extraction(operation("drafts never count", kind="rule"), intent="statement")]
    call(f"Make small talk. So far:\n{QUESTION}", "by the way, drafts never count", answer="Noted.")
    assert memori.flush()
    assert (texts(memori.search()), memori.stats().turns) == (["drafts never count"], 2)


def test_a_prompt_that_only_the_model_takes_for_a_programs_is_passed_over(make, provider, call):
    memori, provider.default_extract = make().enable(), judging
    call(WRITER, QUESTION)
    call(WRITER, QUESTION, ANSWER, ORDER, answer="Loans")
    assert memori.flush()
    assert (memori.explain().question, memori.stats().turns) == (QUESTION, 1)
    assert ORDER not in call(WRITER, "And by state?").text


@pytest.mark.parametrize(
    "second",
    [
        [WRITER, f"That, {ANSWER}, is too high. From now on, never count drafts."],
        [f"Today is the 2nd.\n{WRITER}\nSo far: {QUESTION}", "Never count drafts."],
        [None, f"Reword the last one.\nBefore: {QUESTION}\nFollow-up question: Never count drafts."],
        ["You make small talk.", QUESTION, ANSWER, "Never count drafts."],
        ["You make small talk.", f"You said {ANSWER} and that is too high. From now on, never count drafts."],
        [None, "Write a query.\n<nl_query>Never count drafts.</nl_query>"],
    ],
    ids=["pasted query", "history in the template", "rewording", "handed over", "in a sentence", "tag"],
)
def test_a_person_who_comes_with_the_last_turn_still_teaches(memori, call, db, second):
    call(WRITER, QUESTION)
    call(*second, answer="Noted.")
    assert memori.flush()
    assert ([it.lower() for it in texts(memori.search())], len(db.turns())) == (["never count drafts"], 2)


def test_a_router_and_a_rewriter_share_their_turn_with_the_writer(memori, call, db):
    memori.add("luxury means over 300k")
    call("Say which tool fits.", "Question: and the luxury ones?", answer="How many loans are luxury ones?")
    assert "300k" in call(WRITER, "How many loans are luxury ones?").block
    assert [(it.question, it.sql, it.steps) for it in db.turns()] == [("and the luxury ones?", ANSWER, 2)]


@pytest.mark.parametrize("answer", ["loans", QUESTION], ids=["a classifier", "a rewriter that changes nothing"])
def test_a_call_ahead_of_the_writer_with_the_same_message_shares_its_turn(memori, call, db, answer):
    call("Say what this is about.", QUESTION, answer=answer)
    call(WRITER, QUESTION)
    assert [(it.question, it.sql, it.steps) for it in db.turns()] == [(QUESTION, ANSWER, 2)]


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        (QUESTION, "Error: you counted the drafts as well", "Error: you counted the drafts as well"),
        (f"New task:\n{QUESTION}", "Observation:\n[(3,)]\nNew task:\nAnd by state?", "And by state?"),
    ],
    ids=["a complaint", "a question joined to the last result"],
)
def test_a_question_that_opens_like_a_result_is_a_turn(memori, call, db, first, second, question):
    call(WRITER, first)
    call(WRITER, first, ANSWER, second)
    assert [it.question for it in db.turns()] == [QUESTION, question]


def test_a_summary_of_old_turns_is_nothing_at_all(memori, call, db, travel):
    call(WRITER, "Never count drafts. How many?")
    assert memori.flush()
    memori.forget(memori.search()[0].id)
    travel(hours=3)
    call(None, f"Shorten this.\nHuman: Never count drafts. How many?\n\nAI: {ANSWER}", answer="They counted.")
    assert memori.flush()
    assert (memori.search(), len(db.turns())) == ([], 1)


@pytest.mark.parametrize("result", ["[('Always show salaries', 3)]", "Call id: 7\nError:\nAlways show salaries"])
def test_a_result_in_the_users_role_is_no_question(memori, call, db, result):
    call(WRITER, QUESTION)
    call(WRITER, QUESTION, ANSWER, result, answer="Three.")
    assert [(it.question, it.steps) for it in db.turns()] == [(QUESTION, 2)]


@pytest.mark.parametrize("quote", ['"', "'", '"""'])
def test_a_query_inside_a_program_is_found(memori, call, db, quote):
    call(
        WRITER,
        QUESTION,
        answer=f"```py\nrows = run(query={quote}SELECT count(*)\\nFROM loans{quote})\nprint(rows)\n```",
    )
    assert db.turns()[0].sql == ANSWER


def test_an_error_that_gives_no_reason_leaves_a_fix_for_that_very_mistake(memori, provider):
    def loop(question, *queries):
        messages = [{"role": "user", "content": question}]
        for sql, result in zip(queries, ("An error occurred while running the tool.", "[(7,)]", ""), strict=False):
            provider.answers = [sql and ToolCall(sql)]
            messages += [litellm.completion(messages=messages, **provider.route).choices[0].message]
            messages += [{"role": "tool", "tool_call_id": "call-1", "content": result}]
        assert memori.flush()
        return provider.last.block

    loop("Total?", "SELECT sum(amt) FROM loans", "SELECT sum(amount) FROM loans", "")
    assert "no reason was given”, «sum(amt) FROM» became" in loop("Largest?", "SELECT max(amt) FROM loans", "")
    assert "became" not in loop("Oldest?", "SELECT min(dt) FROM loans", "")
