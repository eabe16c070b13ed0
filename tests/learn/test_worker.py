import threading

import litellm
import pytest

from memori_sql import ProviderConfig
from tests.support.database import eventually, texts
from tests.support.provider import extraction, operation
from tests.support.wire_formats import Cut

SAID = "The ledger table is rebuilt nightly"
GOOD = extraction(operation(SAID))
PAUSED = {"learning": {"background": False}}


@pytest.mark.parametrize(
    "answer",
    [
        f"<think>{{x}}</think>Here you go:\n```json\n{GOOD}\n```",
        f'Sure {{"a": 1}} and {GOOD} done',
        f"```\n{GOOD}\n```",
    ],
)
def test_json_is_found_among_reasoning_and_prose(make, chat, provider, answer):
    memori = make().enable()
    provider.extracts = [answer]
    chat(SAID)
    assert memori.flush()
    assert (texts(memori.search()), len(provider.extractions)) == ([SAID], 1)


def test_an_answer_that_is_cut_off_changes_nothing_until_a_whole_one_comes(make, chat, provider):
    memori = make().enable()
    old = memori.add("only Texas")
    whole = extraction(operation("Ohio", "DELETE", target=1), operation("only Ohio", kind="rule"))
    provider.extracts = [whole[:-30], lambda _: whole if memori.search() == [old] else ""]
    chat("only Ohio")
    assert memori.flush()
    assert texts(memori.search()) == ["only Ohio"]


@pytest.mark.parametrize(
    "bad", ["", GOOD[:-25], "{}", '{"operations": [{"action": "MAYBE"}]}', "I can't help with that.", Cut(GOOD)]
)
def test_a_bad_answer_is_logged_and_the_turn_retried(make, chat, provider, db, caplog, capsys, monkeypatch, bad):
    monkeypatch.setattr(litellm, "suppress_debug_info", False)
    memori = make().enable()
    provider.extracts = [bad, GOOD]
    chat(SAID)
    assert memori.flush()
    assert texts(memori.search()) == [SAID]
    assert "is tried again" in caplog.text
    assert (capsys.readouterr().out, litellm.suppress_debug_info) == ("", False)
    assert [(turn.status, turn.attempts) for turn in db.turns()] == [("done", 2)]


def test_a_turn_that_keeps_failing_is_parked_and_blocks_nothing(make, chat, provider, db, caplog):
    memori = make().enable()
    memori.add("never show emails")
    provider.default_extract = ""
    chat("WC means CA, OR and WA")
    assert memori.flush()
    assert len(provider.extractions) == 3
    assert [(turn.status, turn.error) for turn in db.turns()] == [
        ("parked", "the model's answer is empty"),
    ]
    assert "parked" in caplog.text
    provider.extracts = [GOOD]
    chat(SAID)
    assert memori.flush()
    assert texts(memori.search()) == [SAID, "WC means CA, OR and WA", "never show emails"]


def test_an_extractor_that_never_answers_is_called_a_bounded_number_of_times(make, chat, provider, db):
    memori = make(settings={"learning": {"timeout_seconds": 0.2}}).enable()
    memori.add("never show emails")
    provider.gate.clear()
    chat("Hi, the ledger is rebuilt by the night team")
    assert memori.flush()
    [(attempts, outages)] = db.rows("SELECT attempts, outages FROM memori_chat_history")
    assert len(provider.extractions) - outages <= attempts == 3  # on a slow machine, the model may seem to be away
    assert (texts(memori.search()), db.turns()[0].status) == (["never show emails"], "parked")


def test_flush_says_when_it_ran_out_of_time(make, chat, provider):
    memori = make().enable()
    provider.gate.clear()
    chat(SAID)
    assert memori.flush(timeout=0.1) is False
    provider.gate.set()
    assert memori.flush() is True


def test_a_backlog_is_one_call_and_is_applied_in_order(make, chat, provider):
    memori = make(settings=PAUSED).enable()
    lessons = [f"big means over {number}" for number in (1, 2, 3)]
    provider.extracts = [extraction(*(operation(text, kind="term", key="big") for text in reversed(lessons)))]
    for text in lessons:
        chat(text)
    assert memori.flush()
    assert len(provider.extractions) == 1
    assert [(it.text, it.source) for it in memori.history(memori.search()[0].id)] == [(text, "llm") for text in lessons]


def test_a_later_process_learns_what_an_earlier_one_recorded(make, chat, provider):
    first = make(settings=PAUSED).enable()
    chat(SAID)
    first.close()
    provider.extracts = [GOOD]
    second = make().enable()
    chat("total?")  # shows it the way to the model
    assert texts(eventually(second.search)) == [SAID]


def test_a_turn_goes_to_no_model_but_its_own(make, chat, provider, caplog):
    first = make(settings=PAUSED).enable()
    chat("WC means CA, OR and WA")
    first.close()
    second = make()
    assert second.flush()
    assert [memory.source for memory in second.search()] == ["rules"]
    assert not provider.extractions
    assert "no model is known" in caplog.text


@pytest.mark.parametrize("in_a_header", [False, True])
def test_each_turn_is_extracted_with_the_key_of_its_own_call(make, chat, provider, in_a_header):
    memori = make(settings=PAUSED).enable()
    for user in ("ann", "bo"):
        headers = {"Authorization": f"Bearer key-of-{user}"}
        chat(f"I am {user}", user=user, **{"extra_headers": headers} if in_a_header else {"api_key": f"key-of-{user}"})
    assert memori.flush()
    assert {it.shown["NEW message"][0]: it.headers["Authorization"] for it in provider.extractions} == {
        "I am ann": "Bearer key-of-ann",
        "I am bo": "Bearer key-of-bo",
    }


def test_a_worker_whose_lease_has_passed_on_changes_nothing(make, provider, db, travel):
    config = ProviderConfig.from_custom(provider.route["api_base"])
    overtaken = threading.Event()
    provider.extracts = [lambda _: overtaken.wait(30) and extraction(operation("The ledger is rebuilt nightly")), GOOD]
    slow = make(provider_config=config, settings={"learning": {"lease_seconds": 600, "exit_seconds": 30}})
    slow.record(SAID, "Noted.")
    eventually(lambda: len(provider.extracts) == 1)
    travel(seconds=601)
    fast = make(provider_config=config)
    assert fast.flush()
    overtaken.set()
    slow.close()
    assert texts(fast.search()) == [SAID]
