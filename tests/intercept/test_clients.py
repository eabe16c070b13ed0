"""The native clients' tool loops, LangChain's cache, and what health says of coverage."""

import asyncio
import json
import sys
from contextvars import copy_context
from types import ModuleType

import ollama
import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import LLM
from langchain_openai import ChatOpenAI
from typer.testing import CliRunner

import memori_sql
from memori_sql.apps.cli import app
from tests.support import processes
from tests.support.call_paths import bedrock_client, gemini_client
from tests.support.wire_formats import ToolCall

pytestmark = pytest.mark.one_engine

RULE, QUESTION, ERROR = "only approved loans", "What is the total?", "no such column: amt"
BAD, GOOD = "SELECT sum(amt) FROM loans", "SELECT sum(amount) FROM loans"


def run_sql(sql: str) -> str:
    """Runs a query."""
    return ERROR if "amt" in sql else "[(7,)]"


def with_gemini(url):
    client = gemini_client(url)
    client.chats.create(model="m", config={"tools": [run_sql]}).send_message(QUESTION)


def with_ollama(url):
    messages = [{"role": "user", "content": QUESTION}]
    while (answer := ollama.Client(url).chat("m", messages, tools=[run_sql]).message).tool_calls:
        messages += [answer, {"role": "tool", "content": run_sql(**answer.tool_calls[0].function.arguments)}]


def with_bedrock(url):
    client, messages = bedrock_client(url), [{"role": "user", "content": [{"text": QUESTION}]}]
    while "toolUse" in (answer := client.converse(modelId="m", messages=messages)["output"]["message"])["content"][0]:
        call = answer["content"][0]["toolUse"]
        result = {"toolUseId": call["toolUseId"], "content": [{"text": run_sql(**call["input"])}]}
        messages += [answer, {"role": "user", "content": [{"toolResult": result}]}]


@pytest.mark.parametrize("loop", [with_gemini, with_ollama, with_bedrock])
def test_a_tool_loop_is_one_turn_that_leaves_a_fix_and_gets_it_next_time(memori, provider, db, loop):
    memori.add(RULE)
    for _ in range(2):
        provider.answers = [ToolCall(BAD), ToolCall(GOOD), "Seven."]
        loop(provider.url)
        assert memori.flush()
    assert [(it.question, it.sql, it.steps) for it in db.turns()] == [(QUESTION, GOOD, 3)] * 2
    assert [it.text.count(RULE) for it in provider.calls] == [1] * 6
    assert ["became «sum(amount)" in it.text for it in provider.calls] == [False] * 4 + [True] * 2


class Completing(LLM):
    url: str
    _llm_type = property(lambda self: "completing")

    def _call(self, prompt, *_, **__):
        return ollama.Client(self.url).generate("m", prompt).response


@pytest.mark.parametrize("awaited", [False, True])
@pytest.mark.parametrize("is_chat", [True, False])
def test_langchains_cache_serves_an_answer_only_under_the_same_memories(memori, provider, awaited, is_chat):
    provider.default_answer = lambda request: "filtered" if RULE in request.block else "plain"
    model = Completing(url=provider.url, cache=InMemoryCache())
    if is_chat:
        model = ChatOpenAI(model="m", base_url=provider.route["api_base"], api_key="k", cache=InMemoryCache())

    def ask(user):
        with memori_sql.scope(user_id=user):
            answer = runner.run(model.ainvoke(QUESTION), context=copy_context()) if awaited else model.invoke(QUESTION)
        return getattr(answer, "content", answer), len(provider.calls)

    memori.add(RULE, user_id="ann")
    with asyncio.Runner() as runner:
        assert [ask(it) for it in ("ann", "ann", "bo")] == [("filtered", 1), ("filtered", 1), ("plain", 2)]
        memori.add(RULE, user_id="bo")
        assert ask("bo") == ("filtered", 3)
    assert memori.stats(user_id="ann").turns == 2


def test_health_names_a_client_that_is_not_covered_and_counts_calls(memori, chat, monkeypatch):
    monkeypatch.setitem(sys.modules, "cohere", ModuleType("cohere"))
    health = memori.health()
    assert (health.interception["cohere"], health.interception["ollama"], health.calls_seen) == (
        "not covered",
        "full",
        0,
    )
    chat(QUESTION)
    assert memori.health().calls_seen == 1


def test_a_version_that_cannot_be_hooked_is_reported(sqlite_db, tmp_path):
    (tmp_path / "ollama.py").write_text("")
    code = """
        import sys, memori_sql
        memori = memori_sql.enable(sys.argv[1])
        sys.path.insert(0, ".")
        import ollama
        print(memori.health().interception)
    """
    assert processes.run(code, sqlite_db.url) == "{'ollama': 'not covered'}\n"


def test_doctor_says_when_no_call_was_seen_or_a_client_has_no_adapter(memori, chat, db, tmp_path, monkeypatch):
    def findings():
        output = CliRunner().invoke(app, ["doctor", "--database", db.url, "--json"]).stdout
        return {it["check"]: (it["state"], it["detail"]) for it in json.loads(output)}

    assert (findings()["calls"][0], "clients" in findings()) == ("warning", False)
    chat(QUESTION)
    (tmp_path / "groq.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    assert (findings()["calls"][0], findings()["clients"][1].endswith("groq")) == ("ok", True)
