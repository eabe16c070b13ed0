import json

import litellm
import pytest

from memori_sql import MemoriError, scope
from tests.support.database import eventually
from tests.support.wire_formats import ToolCall

GOOD = "SELECT count(*) FROM loans WHERE status = 'approved'"
APPROVED = {"text": "only approved loans", "sql": "loans.status = 'approved'"}


def stored_outcomes(db):
    verdicts = db.column("SELECT verdicts FROM memori_steps ORDER BY id")
    return None not in verdicts and [[it[1] for it in json.loads(step)] for step in verdicts]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "answer", ["SELECT 1 FROM loans", '{"sql": "SELECT 1\\nFROM loans"}', ToolCall("SELECT 1\n\nFROM loans")], ids=str
)
def test_every_reply_is_checked_in_the_background_and_left_as_it_is(memori, provider, db, travel, answer, stream):
    memori.add(**APPROVED)
    provider.answers.append(answer)
    reply = litellm.completion(messages=[{"role": "user", "content": "Any loans?"}], stream=stream, **provider.route)
    message = (litellm.stream_chunk_builder(list(reply)) if stream else reply).choices[0].message
    said = message.content or message.tool_calls[0].function.arguments
    assert said == getattr(answer, "arguments", answer)
    travel(minutes=3)  # past the user's pause, and the wait for a tool's result
    assert eventually(lambda: stored_outcomes(db)) == [["violated"]]


def test_a_retry_gets_the_rule_again_and_a_repair_that_drops_it_is_flagged(memori, provider, db):
    memori.add(**APPROVED)
    messages = [{"role": "user", "content": "Total loans?"}]
    for sql in ("SELECT sum(amt) FROM loans WHERE status = 'approved'", "SELECT sum(amount) FROM loans"):
        provider.answers.append(sql)
        litellm.completion(messages=messages, **provider.route)
        assert "only approved loans" in provider.last.block
        messages += [{"role": "assistant", "content": sql}, {"role": "user", "content": "no such column: amt"}]
    at_once = memori.explain()
    assert [check.ok for check in at_once.checks] == [True, False]
    assert memori.flush()
    assert stored_outcomes(db) == [["obeyed"], ["violated"]]
    assert memori.explain(at_once.turn) == at_once


def test_a_turn_is_explained(make, chat):
    memori = make(token_budget=140).enable()
    team = memori.add("risky means a score below 600", sql="score < 600", level="namespace", user_id="lead")
    memori.add("risky means a score below 700", sql="score < 700")
    memori.add("margin means fees less costs", sql="sum(fees - costs)", level="namespace", user_id="lead")
    memori.add(**APPROVED)
    memori.add("always " + "pad and " * 100 + "round")
    chat(
        "Margin of risky loans? Include rejected ones this time.",
        answer="SELECT sum(fees - costs) FROM loans WHERE score < 700",
    )
    explanation = memori.explain()
    assert [
        (
            it.memory.text[:6],
            it.reason,
            it.omission,
            it.verdict and (it.verdict.outcome, it.verdict.clause),
            it.memory.taught_by,
        )
        for it in explanation.memories
    ] == [
        ("only a", "standing", None, ("violated", None), "default"),
        ("always", "standing", "budget", None, "default"),
        ("margin", "named", None, ("obeyed", "SELECT"), "lead"),
        ("risky ", "named", None, ("obeyed", "WHERE"), "default"),
    ]
    assert [it.differs_from for it in explanation.memories] == [None, None, None, team]
    assert (
        f"- risky means a score below 700 [named, injected; obeyed in WHERE; taught by default on "
        f"{team.valid_from:%Y-%m-%d}; differs from the team one: risky means a score below 600]"
    ) in str(explanation).splitlines()


def test_an_explanation_stays_true_after_the_memory_changes(memori, chat):
    rule = memori.add(**APPROVED)
    chat("How many loans?", answer=GOOD)
    memori.update(rule.id, "only pending loans", sql="loans.status = 'pending'")
    assert memori.flush()
    [influence] = memori.explain().memories
    assert (influence.memory.id, influence.verdict.outcome) == (rule.id, "obeyed")
    memori.erase(memory_id=rule.id)
    assert memori.explain().memories == ()


def test_a_recorded_turn_is_checked_and_knows_the_recall_before_it(memori):
    memori.add(**APPROVED)
    unprepared = memori.record("How many loans?", "SELECT count(*) FROM loans")
    memori.recall("How many loans?")
    prepared = memori.record("How many loans?", GOOD)
    assert memori.flush()
    assert (memori.explain(unprepared).memories, memori.explain(unprepared).checks[0].ok) == ((), False)
    assert [(it.injected, it.verdict.outcome) for it in memori.explain(prepared).memories] == [(True, "obeyed")]


def test_another_users_turn_is_not_found(memori):
    turn = memori.record("How many loans?", GOOD)
    for who in ({"user_id": "other"}, {"namespace": "other"}):
        for asked in (turn, None):
            with scope(**who), pytest.raises(MemoriError, match=r"not found|no turn yet"):
                memori.explain(asked)
    with pytest.raises(MemoriError, match="turn must be"):
        memori.explain("last")
