import asyncio
import json
import sys
from pathlib import Path

import litellm
import mcp
import pytest

import memori_sql
from memori_sql import Tools
from tests.support.database import texts
from tests.support.wire_formats import ToolCall


def use(tools, name, **arguments):
    return json.loads(tools.call(f"memory_{name}", json.dumps(arguments)))


def test_a_model_keeps_its_users_memory(memori):
    tools = Tools(memori, user_id="ann")
    first = use(tools, "remember", text="High-risk means a score below 650", sql="score < 650")["remembered"]
    use(tools, "update", id=first["id"], text="High-risk means a score below 750", sql="score < 750")
    assert [it["sql"] for it in use(tools, "search", query="risk")["memories"]] == ["score < 750"]
    checked = use(tools, "check_sql", sql="SELECT * FROM loans WHERE score < 650", question="High-risk loans?")
    assert (checked["ok"], checked["verdicts"][0]["outcome"]) == (False, "violated")
    assert "forgotten" in use(tools, "forget", id=first["id"])
    assert memori.search(user_id="ann") == []


def test_a_model_reaches_no_other_scope_and_changes_nothing_shared(memori):
    secret = memori.add("Bob's secret", user_id="bob")
    elsewhere = memori.add("Ann's other secret", user_id="ann", namespace="other")
    locked = memori.add("Revenue means net sales", level="namespace", locked=True)
    shared = memori.add("The year starts in February", level="namespace")
    with memori_sql.scope(user_id="ann"):
        tools = Tools(memori)
    with memori_sql.scope(user_id="bob", namespace="other"):
        assert use(tools, "search", query="secret") == {"memories": []}
        for extra in ("user_id", "namespace", "level", "locked"):
            assert "not permitted" in use(tools, "remember", text="Mine", **{extra: "bob"})["error"]
        for memory, cause in ((secret, "not found"), (elsewhere, "not found"), (locked, "locked"), (shared, "shared")):
            assert cause in use(tools, "update", id=memory.id, text="Changed")["error"]
            assert cause in use(tools, "forget", id=memory.id)["error"]
        assert use(tools, "remember", text="Revenue means gross sales")["overridden_by"]["id"] == locked.id
    assert "net sales" in memori.recall("Revenue?", user_id="ann").text
    assert texts(memori.search(user_id="bob")) == [shared.text, locked.text, secret.text]


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("memory_remember", '{"text": "a"}', "no such tool"),
        ("memory_search", '{"query": ', "not JSON"),
        ("memory_search", "[1]", "arguments"),
        ("memory_search", {"limit": 10**6}, "limit"),
        ("memory_check_sql", None, "sql: Field required"),
    ],
)
def test_a_wrong_call_is_told_to_the_model(opened, sqlite_db, name, arguments, cause):
    assert cause in json.loads(Tools(opened(sqlite_db.url), read_only=True).call(name, arguments))["error"]


def test_a_tool_loop_through_litellm_and_a_check_that_is_no_run(memori, provider):
    tools, messages = Tools(memori), [{"role": "user", "content": "How many loans?"}]
    provider.answers += [ToolCall("SELECT count(*) FROM loans", "memory_check_sql"), "It is fine."]
    reply = litellm.completion(messages=messages, tools=tools.definitions(), **provider.route).choices[0].message
    messages += [reply, *map(tools.reply, reply.tool_calls)]
    litellm.completion(messages=messages, tools=tools.definitions(), **provider.route)
    assert len({it["function"]["name"] for it in provider.last.body["tools"]}) == 5
    assert json.loads(provider.last.body["messages"][-1]["content"])["ok"] is True
    assert memori.flush()
    assert memori.search() == []
    item = tools.reply({"type": "function_call", "call_id": "c", "name": tools.definitions("responses")[0]["name"]})
    assert item == {"type": "function_call_output", "call_id": "c", "output": '{"memories": []}'}


def test_the_mcp_server_with_the_official_client(opened, sqlite_db):
    memori = opened(sqlite_db.url)
    secret = memori.add("Bob's secret", user_id="bob")
    command = str(Path(sys.executable).with_name("memori-sql"))
    server = mcp.StdioServerParameters(command=command, args=["mcp", "--database", sqlite_db.url, "--user", "ann"])

    async def talk():
        async with mcp.Client(server) as client:
            listed = (await client.list_tools()).tools
            calls = [("remember", {"text": "WC means CA, OR and WA"}), ("search", {}), ("forget", {"id": secret.id})]
            return listed, [await client.call_tool(f"memory_{name}", arguments) for name, arguments in calls]

    listed, results = asyncio.run(talk())
    assert [it.name for it in listed if it.annotations.read_only_hint] == [
        "memory_recall",
        "memory_search",
        "memory_check_sql",
    ]
    assert [it.is_error for it in results] == [False, False, True]
    assert [it["key"] for it in results[1].structured_content["memories"]] == ["WC"]
    assert texts(memori.search(user_id="ann")) == ["WC means CA, OR and WA"]
