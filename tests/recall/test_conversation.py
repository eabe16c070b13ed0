"""What a stateless request is given of the conversation around it."""

import re

import litellm
import pytest

IN_CA = "SELECT count(*) FROM loans WHERE state = 'CA'"
PAUSED = {"learning": {"background": False}}


@pytest.mark.parametrize("question", ["by status?", "just the top 5", "no, I meant NY", "und in Texas", "テキサスは"])
def test_within_a_sitting_every_question_gets_those_before_and_their_sql(memori, chat, question):
    chat("How many branches?", "SELECT count(*) FROM branches")
    chat("How many loans in CA?", IN_CA)
    block = chat(question).block
    assert block.index("“How many branches?” SQL: SELECT") < block.index(f"“How many loans in CA?” SQL: {IN_CA}")


def test_a_bare_answer_gets_the_question_that_it_answers(memori, chat):
    chat("How many big loans?", "Big by amount, or by term?")
    assert "“How many big loans?” Reply: “Big by amount, or by term?”" in chat("amount").block


def test_the_sql_is_that_which_ran(memori, chat):
    chat("How many loans?", "SELECT count(*) FROM lons")
    memori.feedback(ok=False, error="no such table: lons")
    assert "lons" not in memori.recall("by state?").text
    memori.feedback(ok=False, sql=IN_CA)
    assert IN_CA in memori.recall("by state?").text


def test_sql_that_does_not_fit_leaves_its_question(memori, chat):
    chat("How many loans in CA?", IN_CA + " OR state = 'NY'" * 999)
    assert "“How many loans in CA?”\n" in chat("by status?").block


def test_days_later_only_a_question_that_points_back_gets_it(memori, chat, travel):
    memori.add("luxury means over 300k")
    chat("How many luxury loans in CA?", IN_CA)
    chat("Always sort by date", "Noted.")
    travel(days=3)
    assert IN_CA not in memori.recall("How many branches are there?").text
    block = memori.recall("How many of those are approved?", session_id="new").text
    assert (IN_CA in block, "luxury means over 300k" in block) == (True, True)


@pytest.mark.parametrize(
    ("question", "who"),
    [
        ("How many of those?", {"user_id": "bo"}),
        ("How many of those?", {"agent_id": "other", "session_id": "b"}),
        ("by status?", {"session_id": "b"}),
    ],
)
@pytest.mark.parametrize("extractor", ["rules", "llm"])
def test_another_conversation_does_not_get_it(make, chat, question, who, extractor):
    make(extractor=extractor, settings=PAUSED).enable()
    chat("How many loans in CA?", IN_CA, metadata={"session_id": "a"})
    assert IN_CA not in chat(question, metadata=who).block


@pytest.mark.parametrize("extractor", ["rules", "llm"])
def test_what_the_request_holds_is_not_repeated(make, chat, provider, extractor):
    make(extractor=extractor, settings=PAUSED).enable()
    chat("Always sort by date. Any loans?", IN_CA)
    history = [("user", "Always sort by date. Any loans?"), ("assistant", IN_CA), ("user", "Which loans?")]
    litellm.completion(messages=[{"role": role, "content": text} for role, text in history], **provider.route)
    assert not provider.last.block


def test_a_query_on_an_old_definition_comes_with_word_of_the_change(memori, chat):
    memori.add("risky means a score below 650")
    chat("How many risky loans?", "SELECT count(*) FROM loans WHERE score < 650")
    chat("Risky means a score below 750.", "Noted.")
    assert memori.flush()
    block = chat("How many of those are in Texas?").block
    assert re.search(r"score below 750 \[changed on [\d-]+; before that “risky means a score below 650”\]", block)
    assert "The lines above override their SQL" in block


def test_it_does_not_bring_back_what_was_forgotten(memori, chat):
    chat("Always exclude Leeds. Any loans?", "SELECT * FROM loans WHERE branch <> 'Leeds'")
    assert memori.flush()
    memori.forget(memori.search()[0].id)
    assert not chat("And by state?").block


def test_what_was_just_said_reaches_the_next_call_before_the_model_has_answered(make, chat, provider):
    memori = make().enable()
    memori.add("only Texas")
    provider.gate.clear()
    chat("nee, ab jetzt nur Ohio", "Gut.")
    block = chat("Wie viele Kredite?", metadata={"session_id": "new"}).block
    assert (
        block.index("only Texas") < block.index("if they were meant to last") < block.index("“nee, ab jetzt nur Ohio”")
    )
    assert not chat("Wie viele Kredite?", user="bo").block


def test_a_backlog_of_plain_questions_crowds_out_no_definition(make, chat):
    memori = make(settings=PAUSED).enable()
    memori.add("luxury means over 300k")
    chat("From now on only Ohio", "Noted.")
    for number in range(10):
        chat(f"What was the total amount of the loans that branch number {number} approved in the last quarter?")
    block = chat("How many luxury loans?").block
    assert ("over 300k" in block, "only Ohio" in block) == (True, True)


def test_without_a_model_a_definition_gives_way_at_once_to_its_redefinition(make, chat):
    memori = make(extractor="rules", settings=PAUSED).enable()
    memori.add("High value means over 100k")
    assert "100k" not in chat("High value means over 200k. How many high value loans?").block
    block = chat("And the high value total?").block
    assert ("100k" in block, "200k" in block) == (False, True)


def test_the_users_other_agents_do_not_crowd_it_out(memori, chat):
    chat("How many loans in CA?", IN_CA)
    for number in range(15):
        memori.record(f"Chart {number}?", "Done.", agent_id="charts")
    assert IN_CA in chat("by status?").block
