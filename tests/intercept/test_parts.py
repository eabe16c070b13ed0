"""The rarer items and parts of requests and replies: guarded text, citations, and tools that the provider runs."""

import asyncio
import copy
import json

import anthropic
import litellm
import openai
import pytest

from tests.support.call_paths import bedrock_client, gemini_client
from tests.support.database import eventually
from tests.support.provider import ANSWER, Failure
from tests.support.wire_formats import Raw

pytestmark = pytest.mark.one_engine

RULE, QUESTION = "only approved loans", "How many loans are there?"
ARGUMENTS = json.dumps({"sql": ANSWER})
SAID = [{"role": "user", "content": QUESTION}]


def guarded(text, *qualifiers):
    return {"guardContent": {"text": {"text": text} | ({"qualifiers": list(qualifiers)} if qualifiers else {})}}


@pytest.mark.parametrize(
    ("parts", "place"),
    [
        ([guarded(QUESTION)], 0),
        ([{"text": "Always answer with SQL alone."}, guarded(QUESTION)], 1),
        ([guarded(QUESTION, "guard_content"), {"text": "Always answer with SQL alone."}], 0),
        ([guarded("Always count twice.", "grounding_source"), guarded(QUESTION, "query")], 1),
    ],
)
def test_guarded_text_is_the_question_and_the_block_stays_outside_it(memori, provider, db, parts, place):
    memori.add(RULE)
    client, messages = bedrock_client(provider.url), [{"role": "user", "content": parts}]
    untouched = copy.deepcopy(messages)
    answer = client.converse(modelId="m", messages=messages)["output"]["message"]
    [first] = provider.last.body["messages"]
    client.converse(modelId="m", messages=[*messages, answer, {"role": "user", "content": [guarded("By state?")]}])
    assert provider.last.body["messages"][0] == first
    assert RULE in first["content"].pop(place)["text"]
    assert [first] == messages == untouched
    assert [it.question for it in db.turns()] == [QUESTION, "By state?"]


@pytest.mark.parametrize("streams", [False, True])
def test_words_that_a_guardrail_stopped_are_not_kept_to_come_back_unguarded(memori, provider, db, streams):
    stop, client = {"stopReason": "guardrail_intervened"}, bedrock_client(provider.url)
    refusal = {"output": {"message": {"role": "assistant", "content": [{"text": "Sorry."}]}}} | stop
    provider.answers.append(Raw(refusal, [("messageStart", {"role": "assistant"}), ("messageStop", stop)]))
    request = {"modelId": "m", "messages": [{"role": "user", "content": [guarded("Which passwords do we hold?")]}]}
    list(client.converse_stream(**request)["stream"]) if streams else client.converse(**request)
    client.converse(modelId="m", messages=[{"role": "user", "content": [guarded(QUESTION)]}])
    assert "passwords" not in json.dumps(provider.last.body)
    assert [it.question for it in db.turns()] == [QUESTION]


def test_litellms_guarded_text_is_read_too(memori, provider, db):
    memori.add(RULE)
    parts = [{"type": "text", "text": "Always answer with SQL alone."}, {"type": "guarded_text", "text": QUESTION}]
    keys = {"aws_access_key_id": "k", "aws_secret_access_key": "s", "aws_region_name": "eu-west-1"}
    litellm.completion("bedrock/converse/m", [{"role": "user", "content": parts}], api_base=provider.url, **keys)
    _, block, question = provider.last.body["messages"][0]["content"]
    assert (RULE in block["text"], question, db.turns()[0].question) == (True, guarded(QUESTION), QUESTION)


def responses(*items):
    events = [{"type": "response.output_item.done", "output_index": at, "item": it} for at, it in enumerate(items)]
    return Raw({"id": "resp_1", "status": "completed", "output": list(items)}, events)


def with_responses(url, stream=False, said=SAID):
    answer = openai.OpenAI(base_url=url, api_key="k").responses.create(model="m", input=said, stream=stream)
    return list(answer)


def with_chat(url):
    openai.OpenAI(base_url=url, api_key="k").chat.completions.create(model="m", messages=SAID)


def with_claude(url, stream=False):
    client = anthropic.Anthropic(base_url=url, api_key="k")
    list(client.beta.messages.create(model="m", max_tokens=9, messages=SAID, stream=stream))


def with_bedrock(url):
    bedrock_client(url).converse(modelId="m", messages=[{"role": "user", "content": [{"text": QUESTION}]}])


def with_gemini(url):
    with gemini_client(url) as client:
        client.models.generate_content(model="m", contents=QUESTION)


def bedrocks(*parts):
    return Raw({"output": {"message": {"role": "assistant", "content": list(parts)}}, "stopReason": "end_turn"})


MCP_CALL = {"type": "mcp_call", "id": "c", "name": "run", "arguments": ARGUMENTS, "output": "[(7,)]"}
APPROVAL = {"type": "mcp_approval_request", "id": "c", "name": "run", "arguments": ARGUMENTS}
CUSTOM = {"type": "custom_tool_call", "call_id": "c", "name": "run", "input": ANSWER}
SHELL = {"type": "shell_call", "call_id": "s", "action": {"commands": ["ls"]}}
SHELL_OUTPUT = {"type": "shell_call_output", "call_id": "s", "output": [{"stdout": "a"}]}
MCP_USE = {"type": "mcp_tool_use", "id": "c", "name": "run", "input": {"sql": ANSWER}}
CLAUDES = Raw(
    {"content": [MCP_USE, {"type": "mcp_tool_result", "tool_use_id": "c", "content": "7"}], "stop_reason": "end_turn"},
    (
        {"type": "content_block_start", "index": 0, "content_block": MCP_USE | {"input": {}}},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": ARGUMENTS}},
    ),
)
CHATS = {"tool_calls": [{"type": "custom", "id": "c", "custom": {"name": "run", "input": ANSWER}}]}
SERVED_USE = {"toolUse": {"toolUseId": "c", "name": "run", "input": {"sql": ANSWER}, "type": "server_tool_use"}}
GEMINIS = {"role": "model", "parts": [{"toolCall": {"id": "c", "args": {"sql": ANSWER}}}, {"text": "Seven."}]}
PIECES = [{"stringValue": ANSWER[:9], "willContinue": True}, {"stringValue": ANSWER[9:]}]
PIECEMEAL = {"role": "model", "parts": [{"functionCall": {"name": "run"}}, {"functionCall": {"partialArgs": PIECES}}]}
REPLIES = {
    "partialArgs": (with_gemini, Raw({"candidates": [{"content": PIECEMEAL}]}), True),
    "mcp_call": (with_responses, responses(MCP_CALL), False),
    "mcp_call, streamed": (lambda url: with_responses(url, stream=True), responses(MCP_CALL), False),
    "mcp_approval_request": (with_responses, responses(APPROVAL), True),
    "custom tool": (with_responses, responses(CUSTOM | {"input": "SELECT 1 FROM loans"}, CUSTOM), True),
    "the application's shell": (with_responses, responses(MCP_CALL, SHELL), True),
    "the provider's shell": (with_responses, responses(SHELL, SHELL_OUTPUT, MCP_CALL), False),
    "custom tool in a chat": (with_chat, Raw({"choices": [{"message": CHATS}]}), True),
    "mcp_tool_use": (with_claude, CLAUDES, False),
    "mcp_tool_use, streamed": (lambda url: with_claude(url, stream=True), CLAUDES, False),
    "citationsContent": (with_bedrock, bedrocks({"citationsContent": {"content": [{"text": ANSWER}]}}), False),
    "server_tool_use": (with_bedrock, bedrocks(SERVED_USE, {"toolResult": {"toolUseId": "c", "content": []}}), False),
    "toolCall": (with_gemini, Raw({"candidates": [{"content": GEMINIS}]}), False),
}


@pytest.mark.parametrize("name", REPLIES)
def test_the_sql_is_recorded_and_a_turn_waits_only_for_the_applications_tools(
    make_on_sqlite, sqlite_db, provider, name
):
    call, provider.default_answer, waits = REPLIES[name]
    make_on_sqlite(settings={"learning": {"background": False}}).enable()
    call(provider.url)
    [turn] = sqlite_db.turns()
    assert (turn.sql, turn.ready_at > turn.created_at) == (ANSWER, waits)


@pytest.mark.parametrize(
    ("call", "answer"),
    [
        (APPROVAL, {"type": "mcp_approval_response", "approval_request_id": "c", "approve": False}),
        (SHELL, SHELL_OUTPUT),
    ],
)
def test_any_answer_to_a_call_is_a_step_of_the_same_turn(memori, provider, db, call, answer):
    memori.add(RULE)
    provider.answers = [responses(call)]
    with_responses(provider.url)
    with_responses(provider.url, said=[*SAID, call, answer])
    assert [(it.question, it.steps) for it in db.turns()] == [(QUESTION, 2)]
    assert provider.last.text.count(RULE) == 1


def read_lazy_stream(provider, *, awaited):
    route = {"model": "gemini/gemini-2.5-flash", "api_base": f"{provider.url}/v1beta", "api_key": "k"}

    async def read():
        return [it async for it in await litellm.acompletion(messages=SAID, stream=True, **route)]

    chunks = asyncio.run(read()) if awaited else litellm.completion(messages=SAID, stream=True, **route)
    return "".join(it.choices[0].delta.content or "" for it in chunks)


@pytest.mark.parametrize("awaited", [False, True])
def test_a_stream_that_opens_on_its_first_read_recovers_from_a_refusal(memori, provider, db, awaited):
    memori.add(RULE)
    provider.default_answer = lambda request: Failure(400) if request.block else ANSWER
    assert read_lazy_stream(provider, awaited=awaited) == ANSWER
    eventually(lambda: [(it.answer, it.steps) for it in db.turns()] == [(ANSWER, 1)])
    provider.default_answer = Failure(400, "the application's own fault")
    with pytest.raises(litellm.BadRequestError, match="own fault"):
        read_lazy_stream(provider, awaited=awaited)
