"""A conversation only grows at its end. The loopback servers here enforce the rules that providers document."""

import hashlib
import json
import re

import anthropic
import litellm
import ollama
import openai
import pytest

import memori_sql
from tests.support import processes
from tests.support.call_paths import bedrock_client, gemini_client
from tests.support.provider import ANSWER, Failure
from tests.support.wire_formats import Signed, ToolCall

RULE, LUXURY, TINY = "only approved loans", "luxury means over 300k", "tiny means under 40 square metres"
BOUND = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
BAD, GOOD = "SELECT sum(amt) FROM loans", "SELECT sum(amount) FROM loans"


def user(content):
    return {"role": "user", "content": content}


def signature(body, before):
    """Covers the system prompt, the tools and the earlier messages, but not their thinking or their cache marks."""
    plain = [
        [it["role"], [part.get("text") or str(part.get("content") or part.get("input")) for part in parts]]
        for it in body["messages"][:before]
        for given in [[{"text": it["content"]}] if isinstance(it["content"], str) else it["content"]]
        if (parts := [part for part in given if part.get("type") != "thinking"])
    ]
    return hashlib.sha256(json.dumps([body.get("system"), body.get("tools"), plain]).encode()).hexdigest()


@pytest.fixture
def claude(provider):
    """Signs its thinking, and refuses thinking whose prefix has changed. Gives the replies that it has yet to make."""
    replies = []

    def answer(request):
        for at, message in enumerate(request.body["messages"]):
            signed = [it["signature"] for it in message["content"] if isinstance(it, dict) and "signature" in it]
            if signed and signed != [signature(request.body, at)]:
                return Failure(400, BOUND)
        return Signed(replies.pop(0) if replies else ANSWER, signature(request.body, None))

    provider.default_answer = answer
    return replies


@pytest.fixture(params=["sdk", "streamed", "litellm"])
def say(request, provider, claude):
    """Adds a message and its answer to a history."""
    client = anthropic.Anthropic(base_url=provider.url, api_key="k")

    def add(history, content):
        history.append(user(content))
        asking = {"max_tokens": 99, "messages": history}
        if request.param == "litellm":
            reply = litellm.completion("anthropic/claude-m", api_base=provider.url, api_key="k", **asking)
            history.append(reply.choices[0].message)
        elif request.param == "streamed":
            with client.messages.stream(model="m", **asking) as stream:
                history.append({"role": "assistant", "content": stream.get_final_message().content})
        else:
            history.append({"role": "assistant", "content": client.messages.create(model="m", **asking).content})
        return provider.last

    return add


def test_in_ten_turns_each_request_begins_with_the_one_before(memori, provider, say, db):
    rule, history = memori.add(RULE), []
    memori.add(LUXURY)
    changes = {4: lambda: memori.add(TINY), 5: lambda: memori.update(rule.id, "only funded loans")}
    for turn in range(10):
        changes.get(turn, int)()
        say(history, f"How many {('luxury', 'tiny', 'old')[turn % 3]} homes on street {turn}?")
    sent = [it.body["messages"] for it in provider.calls]
    assert [later[: len(earlier)] for earlier, later in zip(sent, sent[1:], strict=False)] == sent[:-1]  # noqa: RUF007
    first, second, third = provider.last.blocks
    assert (len(sent), RULE in first, LUXURY in first) == (10, True, True)
    assert (TINY in second, RULE in second, LUXURY in second) == (True, False, False)
    assert re.findall(r"(?m)^- .*", third) == [f"- No longer holds: {RULE}", "- only funded loans"]
    assert memori.explain(db.turns()[5].id).block == f"{third}</memory>"
    assert (RULE, "ended") in [(it.memory.text, it.omission) for it in memori.explain(db.turns()[5].id).memories]


def test_an_instruction_in_mid_chat_leaves_earlier_blocks_in_place(memori, provider):
    memori.add(RULE)
    client, history = openai.OpenAI(base_url=provider.route["api_base"], api_key="k"), [user("How many loans?")]
    client.chat.completions.create(model="m", messages=history)
    history += [{"role": "assistant", "content": ANSWER}, {"role": "developer", "content": "Be brief."}, user("Sum?")]
    client.chat.completions.create(model="m", messages=history)
    first, second = (it.body["messages"] for it in provider.calls)
    assert RULE in str(first[0])
    assert second[0] == first[0]


def test_a_memory_that_comes_back_is_said_again(memori, say, travel):
    history, rule = [], memori.add(RULE)
    say(history, "How many loans?")
    memori.forget(rule.id)
    assert f"No longer holds: {RULE}" in say(history, "And now?").block
    memori.add(RULE)
    assert f"\n- {RULE}\n" in say(history, "And after that?").blocks[2]


def test_two_conversations_that_begin_alike_each_keep_their_own_block(memori, provider, say):
    monday, friday = [], []
    say(monday, "How many loans?")
    memori.add(RULE)
    say(friday, "How many loans?")
    for history in (monday, friday, monday):
        assert say(history, "By state?").text.count(RULE) == 1
    assert len(provider.calls) == 5


def test_a_hint_goes_with_the_error_and_stays_there(memori, provider, claude):
    client = anthropic.Anthropic(base_url=provider.url, api_key="k")
    memori.add(RULE)

    def loop(question):
        history = [user(question)]
        claude.extend([ToolCall(BAD, id="a"), ToolCall(GOOD, id="b"), "It is 7."])
        for call, result in (("a", "Error: no such column: amt"), ("b", "[(7,)]"), (None, None)):
            reply = client.messages.create(model="m", max_tokens=99, messages=history)
            history += [{"role": "assistant", "content": reply.content}]
            history += [user([{"type": "tool_result", "tool_use_id": call, "content": result}])]
            memori.add(f"Never count branch {len(provider.calls)}")
        assert memori.flush()

    loop("What is the total?")
    loop("Sum of everything, please")
    assert len(provider.calls) == 6
    question, _, error, *_ = provider.last.body["messages"]
    assert (RULE in question["content"], "branch 4" in provider.last.text) == (True, False)
    assert "«sum(amt) FROM» became «sum(amount) FROM»" in error["content"][0]["content"]


def test_another_process_goes_on_with_the_conversation(memori, provider, claude, db):
    code = """
        import json, sys, anthropic, memori_sql
        memori_sql.enable(sys.argv[1])
        client, history = anthropic.Anthropic(base_url=sys.argv[2], api_key="k"), json.loads(sys.argv[3])
        print(json.dumps(client.messages.create(model="m", max_tokens=99, messages=history).to_dict()["content"]))
    """
    history = []
    for question, memory in (("How many loans?", RULE), ("And luxury ones?", LUXURY)):
        memori.add(memory)
        history.append(user(question))
        answer = processes.run(code, db.url, provider.url, json.dumps(history))
        history.append({"role": "assistant", "content": json.loads(answer)})
    assert [[RULE in it, LUXURY in it] for it in provider.last.blocks] == [[True, False], [False, True]]
    assert len(provider.calls) == 2


@pytest.mark.parametrize("loss", ["memory", "team memory", "user", "retention", "another user"])
def test_where_a_block_cannot_be_sent_again_the_call_still_succeeds(memori, provider, say, db, travel, loss):
    history, rule = [], memori.add(RULE, level="namespace" if loss == "team memory" else "user")
    say(history, "How many loans?")
    if loss == "retention":
        assert memori.flush()
        memori.forget(rule.id)
        travel(days=91)
        memori.upkeep()
    elif loss != "another user":
        memori.erase(**{"user_id": "default"} if loss == "user" else {"memory_id": rule.id})
    assert (RULE in str(db.rows("SELECT * FROM memori_steps"))) == (loss == "another user")
    with memori_sql.scope(user_id="bo" if loss == "another user" else "default"):
        memori.add(LUXURY)
        for question in ("And luxury ones?", "By state?"):
            assert say(history, question).text.count(LUXURY) == 1
    assert not [it for it in provider.calls[1:] if RULE in it.text]


def test_a_purged_memory_leaves_the_blocks_that_held_it(make, chat, db, travel):
    memori = make(settings={"upkeep": {"closed_memory_days": 1}}).enable()
    rule = memori.add(RULE)
    chat("How many loans?")
    memori.forget(rule.id)
    travel(days=2)
    memori.upkeep()
    assert (RULE in db.everything(), len(db.turns())) == (False, 1)


def test_the_request_gains_no_role_and_its_cached_prefix_stays(memori, provider):
    memori.add(RULE)
    litellm.completion(messages=[user("total?")], **provider.route)
    assert [it["role"] for it in provider.last.body["messages"]] == ["user"]

    developer = {"role": "developer", "content": "You write SQL."}
    litellm.responses(input=[developer, user("total?")], **provider.route)
    assert (provider.last.body["input"][0], provider.last.body.get("instructions")) == (developer, None)
    assert RULE in provider.last.block

    client = gemini_client(provider.url)
    client.models.generate_content(model="m", contents="total?", config={"cached_content": "cachedContents/1"})
    assert ("systemInstruction" in provider.last.body, RULE in provider.last.block) == (False, True)

    points = [{"location": "message", "role": "system"}]
    messages = [{"role": "system", "content": "You write SQL."}, user("total?")]
    route = {"model": "anthropic/claude-m", "api_base": provider.url, "api_key": "k"}
    litellm.completion(messages=messages, cache_control_injection_points=points, **route)
    [cached] = provider.last.body["system"]
    assert (cached["text"], "cache_control" in cached, RULE in provider.last.block) == ("You write SQL.", True, True)


def test_a_conversation_that_the_provider_holds_is_told_what_no_longer_holds(memori, provider):
    client, rule = openai.OpenAI(base_url=provider.route["api_base"], api_key="k"), memori.add(RULE)
    first = client.responses.create(model="m", input="total?")
    memori.forget(rule.id)
    client.responses.create(model="m", input="and by state?", previous_response_id=first.id)
    assert f"No longer holds: {RULE}" in provider.last.block


def too_long(request):
    return Failure(400, "the prompt is too long") if request.block else ANSWER


@pytest.mark.parametrize("client", ["litellm", "ollama stream", "gemini stream", "bedrock"])
def test_a_call_that_is_refused_for_its_block_goes_again_without(memori, provider, db, client):
    memori.add(RULE)
    provider.default_answer, gemini = too_long, gemini_client(provider.url)
    {
        "litellm": lambda: litellm.completion(messages=[user("total?")], **provider.route),
        "ollama stream": lambda: list(ollama.Client(provider.url).chat("m", [user("total?")], stream=True)),
        "gemini stream": lambda: list(gemini.models.generate_content_stream(model="m", contents="total?")),
        "bedrock": lambda: bedrock_client(provider.url).converse(modelId="m", messages=[user([{"text": "total?"}])]),
    }[client]()
    assert [bool(it.block) for it in provider.calls] == [True, False]
    assert ([it.answer for it in db.turns()], memori.explain().block) == ([ANSWER], "")
    assert [(it.memory.text, it.injected) for it in memori.explain().memories] == [(RULE, False)]


def test_a_refusal_that_is_not_our_doing_is_the_applications(memori, provider, chat):
    memori.add(RULE)
    provider.default_answer = Failure(400, "no such parameter")
    with pytest.raises(litellm.BadRequestError, match="no such parameter"):
        chat("total?")
    provider.default_answer = Failure(401)
    with pytest.raises(litellm.AuthenticationError):
        chat("total?")
    assert [bool(it.block) for it in provider.calls] == [True, False, True]
