"""litellm's public hooks alone. Its internal entry points skip the dispatch hook, as all of an older litellm's do."""

import asyncio
import copy

import litellm
import litellm.main
import pytest

import memori_sql
from tests.support import processes
from tests.support.database import eventually
from tests.support.provider import ANSWER, Failure

RULE = "only approved loans"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("awaited", [False, True])
@pytest.mark.parametrize(
    ("model", "suffix"),
    [("openai/m", "/v1"), ("anthropic/claude-m", ""), ("gemini/gemini-2.5-flash", "/v1beta"), ("ollama_chat/m", "")],
)
def test_a_call_is_injected_once_and_recorded_once(make_on_sqlite, sqlite_db, provider, model, suffix, awaited, stream):
    memori = make_on_sqlite().enable()
    memori.add(RULE, user_id="ann")
    messages = [{"role": "system", "content": "You write SQL."}, {"role": "user", "content": "I am new. Total?"}]
    untouched = copy.deepcopy(messages)
    arguments = {
        "model": model,
        "messages": messages,
        "api_base": provider.url + suffix,
        "api_key": "k",
        "stream": stream,
    }

    def answered():
        return [(turn.user_id, turn.answer) for turn in sqlite_db.turns()] == [("ann", ANSWER)]

    async def call():
        response = await litellm.main.acompletion(**arguments)
        assert not stream or [chunk async for chunk in response]
        await asyncio.to_thread(eventually, answered)

    with memori_sql.scope(user_id="ann"):
        if awaited:
            asyncio.run(call())
        else:
            assert list(litellm.main.completion(**arguments))
    eventually(answered)
    assert (messages, [request.text.count(RULE) for request in provider.calls]) == (untouched, [1])
    assert memori.flush()
    assert [request.path.split(":")[0] for request in provider.extractions] == [provider.last.path.split(":")[0]]


def test_a_retry_is_a_step_of_the_same_turn(memori, provider, db):
    provider.answers = [Failure(400)]
    arguments = {"messages": [{"role": "user", "content": "total?"}], **provider.route}
    with pytest.raises(litellm.BadRequestError):
        litellm.main.completion(**arguments)
    litellm.main.completion(**arguments)
    eventually(lambda: [(turn.steps, turn.answer) for turn in db.turns()] == [(2, ANSWER)])


def test_without_the_dispatch_point_it_says_so_once_and_adds_nothing_under_a_cache(sqlite_db, provider):
    code = """
        import logging, sys, litellm, litellm.rust_bridge.dispatch, memori_sql
        del litellm.rust_bridge.dispatch.PublicDispatch
        logging.basicConfig(stream=sys.stdout)
        memori = memori_sql.enable(sys.argv[1])
        memori.add("only approved loans")
        for question in ("total?", "count?"):
            litellm.completion("openai/m", [{"role": "user", "content": question}], api_base=sys.argv[2], api_key="k")
            litellm.cache = litellm.Cache()
        print(memori.health().interception["litellm"])
    """
    output = processes.run(code, sqlite_db.url, provider.route["api_base"])
    assert output.count("no dispatch hook") == 1
    assert "reduced" in output.splitlines()
    assert [request.text.count(RULE) for request in provider.calls] == [1, 0]
    assert [turn.question for turn in sqlite_db.turns()] == ["total?", "count?"]
