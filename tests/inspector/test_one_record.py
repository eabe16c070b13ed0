"""The chat, the page of turns, `explain` and the figures all tell the same about a turn."""

import threading

import litellm
import pytest

from memori_sql.apps.server.application import for_one_lead
from tests.support import servers
from tests.support.database import eventually
from tests.support.provider import Failure, extraction
from tests.support.wire_formats import ToolCall

APPROVED, COUNT = "loans.status = 'approved'", "SELECT count(*) FROM loans"
REPAIRED = f"{COUNT} WHERE status = 'approved'"


@pytest.fixture
def ask(client, provider):
    """Gives the message once the model has answered."""

    def ask(question, *answers, **more):
        provider.answers += answers
        client.post("chat?user=ann", json={"question": question, **more}).raise_for_status()
        eventually(lambda: client.get("chat?user=ann").json()[-1]["state"] != "thinking")
        return client.get("chat?user=ann").json()[-1]

    return ask


def attempts(client, message):
    """As the page of turns has them. The chat shows the last."""
    found = client.get(f"turns/{message['turn']}").json()["attempts"]
    assert client.get(f"chat/{message['id']}?user=ann").json()["attempt"] == found[-1]
    return found


def outcomes(verdicts):
    return [it["outcome"] for it in verdicts]


def test_held_back_refused_and_partly_repaired_attempts_are_told_as_they_were(client, team, ask):
    team.add("Only approved loans", sql=APPROVED, level="namespace", locked=True)
    team.add("Only Texas", sql="loans.state = 'TX'", user_id="ann")
    elsewhere = f"{COUNT} WHERE state = 'CA'"
    message = ask("How many loans?", "DELETE FROM loans", elsewhere, elsewhere)
    assert team.flush()
    refused, held, ran = attempts(client, message)
    assert (refused["sql"], refused["ran"], refused["outcome"]) == ("DELETE FROM loans", None, "not run")
    assert ("only a SELECT" in refused["refusal"], "Only Texas" in held["refusal"], held["error"]) == (True, True, None)
    assert (ran["sql"], ran["ran"]) == (elsewhere, f"{elsewhere} AND status = 'approved'")
    assert (outcomes(ran["verdicts"]), outcomes(ran["ran_verdicts"])) == (["violated"] * 2, ["obeyed", "violated"])
    assert [it["ran"] for it in client.get("turns?outcome=not run").json()] == [ran["ran"]]
    assert f"Ran as: {ran['ran']}" in str(team.explain(user_id="ann"))

    team.erase(memory_id=2, user_id="ann")
    assert "Texas" not in client.get(f"turns/{message['turn']}").text


def test_an_exception_is_waived_on_both_pages(client, team, ask):
    team.add("Only approved loans", sql=APPROVED, user_id="ann")
    message = ask("How many loans, whatever became of them?", COUNT, "KEEP")
    assert team.flush()
    [ran] = attempts(client, message)
    assert (ran["ran"], ran["refusal"], outcomes(ran["verdicts"])) == (COUNT, None, ["waived"])
    assert (client.get("turns").json()[0]["verdicts"], team.stats().violations) == (["waived"], 0)


def test_a_turn_shows_the_earlier_blocks_and_an_old_message_is_asked_with_its_own_history(client, team, ask, provider):
    team.add("Only approved loans", sql=APPROVED, user_id="ann")
    ask("How many loans?", REPAIRED)
    second = ask("And in Texas?", f"{REPAIRED} AND state = 'TX'")
    told = team.explain(second["turn"], user_id="ann")
    assert [it.strip() for it in (*told.earlier_blocks, told.block) if it] == [
        f"{it}</memory>" for it in provider.last.blocks
    ]
    assert "Only approved" in told.earlier_blocks[0]
    stats = team.stats()
    assert (stats.hit_rate, stats.tokens_resent) == (1, stats.tokens_injected)

    ask("Total amount?", "SELECT sum(amount) FROM loans WHERE status = 'approved'")
    ask("And in Texas?", f"{COUNT} WHERE state = 'TX'", again=second["id"], without=[1])
    assert [it["content"] for it in provider.last.body["messages"] if it["role"] == "assistant"] == [REPAIRED]


def test_a_thumb_marks_the_answer_on_screen_after_a_cancel(client, team, assistant, ask, provider):
    held, late = threading.Event(), "SELECT max(amount) FROM loans"
    provider.answers.append(lambda _: held.wait(60) and late)
    client.post("chat?user=ann", json={"question": "How many loans?"})
    eventually(lambda: provider.calls)
    client.post("chat/cancel?user=ann")
    [cancelled] = client.get("chat?user=ann").json()
    message = ask("How many loans?", COUNT, again=cancelled["id"])
    held.set()
    eventually(lambda: ["not run"] in [it["outcomes"] for it in client.get("turns").json()])
    client.put(f"chat/{message['id']}?user=ann", json={"is_good": False}).raise_for_status()
    assert {it["sql"]: it["outcomes"] for it in client.get("turns").json()} == {COUNT: ["corrected"], late: ["not run"]}
    assert [it["is_good"] for it in client.get("chat?user=ann").json()] == [False]
    with servers.running(for_one_lead(team, assistant, "lena", "secret")) as address:
        client.base_url = f"{address}/api/"
        assert [it["id"] for it in client.get("chat?user=ann").json()] == [message["id"]]


def test_a_rejected_repair_does_not_return_and_a_repair_is_no_correction(client, team, ask, provider):
    team.add("Only approved loans", sql=APPROVED, level="namespace", locked=True)
    provider.default_extract = extraction()
    message = ask("How many loans?", COUNT)
    assert team.flush()
    assert (team.stats().corrected, len(team.search(kind="example", user_id="ann"))) == (0, 1)
    client.put(f"chat/{message['id']}?user=ann", json={"is_good": False})
    assert team.flush()
    assert (team.stats().corrected, team.search(kind=["example", "analysis"], user_id="ann")) == (1, [])
    ask("How many loans?", COUNT)
    assert team.flush()
    assert team.search(kind="example", user_id="ann") == []


def test_the_chat_outlasts_a_restart(client, team, assistant, ask, provider):
    ask("Hello", "Hello.")
    ask("Anything?", Failure(401))
    message = ask("How many loans?", COUNT)
    client.put(f"chat/{message['id']}?user=ann", json={"is_good": True})
    with servers.running(for_one_lead(team, assistant, "lena", "secret")) as address:
        client.base_url = f"{address}/api/"
        shown = client.get("chat?user=ann").json()
        assert [(it["state"], it["is_good"]) for it in shown] == [
            ("answered", None),
            ("failed", None),
            ("answered", True),
        ]
        assert client.get(f"chat/{message['id']}?user=ann").json()["result"] is None
        assert client.post(f"chat/{message['id']}/rows?user=ann").json()["rows"] == [["3"]]
        ask("And in Texas?", COUNT)
    assert [it["content"] for it in provider.last.body["messages"] if it["role"] == "assistant"] == ["Hello.", COUNT]


@pytest.mark.one_engine
def test_failing_extraction_shows_its_cause(client, ask, provider):
    provider.default_extract = Failure(401, "no such key")
    ask("Jumbo means above 5", "Noted.")
    eventually(lambda: "no such key" in (client.get("chat?user=ann").json()[0]["learning_error"] or ""))
    assert "no such key" in client.get("stats").json()["learning"]["error"]
    provider.default_extract = extraction()


def test_the_figures_give_costs_a_hit_rate_by_turn_and_the_last_test(make, chat, provider):
    prices = {"input_cost_per_token": 0.5, "output_cost_per_token": 2.0, "litellm_provider": "openai", "mode": "chat"}
    litellm.register_model({"openai/priced": prices})
    memori, route = make().enable(), provider.route | {"model": "openai/priced"}
    memori.add("Only approved loans", sql=APPROVED)
    provider.answers += [ToolCall(REPAIRED), "Two."]
    messages = [{"role": "user", "content": "How many loans?"}]
    reply = litellm.completion(messages=messages, **route).choices[0].message
    messages += [reply, {"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "2"}]
    litellm.completion(messages=messages, **route)
    assert memori.flush()
    stats = memori.stats()
    assert (stats.recalls, stats.hit_rate, stats.unpriced_tokens, stats.last_test) == (2, 1, 0, None)
    assert (stats.block_cost, stats.learning_cost) == (stats.tokens_injected * 2 * 0.5, 0.5 + 2.0)
    chat("Total?")
    assert (memori.stats().block_cost, memori.stats().unpriced_tokens > 0) == (stats.block_cost, True)


def test_the_last_test_is_kept(team, assistant):
    team.add("Only approved loans", sql=APPROVED, level="namespace")
    team.add("How many loans?", kind="example", sql=REPAIRED, level="namespace")
    for _ in range(2):
        assistant.test()
    score = team.stats().last_test
    assert (score.questions, score.with_memory, score.without_memory, score.model) == (1, 1, 0, "openai/scripted")
