import json

from tests.support import processes

# What the proxy does with a request: it lets each callback see the data, then passes that to litellm.
PROXY = """
    import asyncio, json, sys, types, litellm
    from memori_sql.proxy import callback

    async def serve(owner, request):
        key = types.SimpleNamespace(user_id=owner, api_key="hashed", end_user_id=request.get("user"))
        data = {"model": "openai/m", "api_base": sys.argv[1], "api_key": "k", "metadata": {}} | request
        data["messages"] = [{"role": "user", "content": data.pop("text")}]
        await litellm.acompletion(**await callback.async_pre_call_hook(key, None, data, "acompletion"))

    for owner, request in json.loads(sys.argv[2]):
        asyncio.run(serve(owner, request))
"""


def test_an_end_user_is_nested_under_the_key_that_sent_them(sqlite_db, provider, monkeypatch):
    monkeypatch.setenv("MEMORI_DATABASE__CONNECTION_STRING", sqlite_db.url)
    monkeypatch.setenv("MEMORI_EXTRACTOR", "rules")
    claimed = {"user_id": "user:bank/ann", "namespace": "other"}
    requests = [
        ("bank", {"user": "ann", "text": "Only approved loans from now on"}),
        ("bank", {"user": "ann", "text": "total?"}),
        ("bank", {"user": "bo", "text": "total?"}),
        ("shop", {"user": "ann", "text": "total?"}),
        ("shop", {"metadata": claimed | {"memori_identity": claimed}, "text": "total?"}),
        (None, {"user": "cy", "text": "total?"}),
        (None, {"text": "total?"}),
    ]
    processes.run(PROXY, provider.route["api_base"], json.dumps(requests))
    assert ["approved" in request.block for request in provider.calls] == [False, True] + [False] * 5
    turns = sqlite_db.turns()
    assert [turn.user_id for turn in turns[1:5]] == [
        "user:bank/ann",
        "user:bank/bo",
        "user:shop/ann",
        "user:shop/user:bank%2Fann",
    ]
    assert [turn.user_id[:4] for turn in turns[5:]] == ["key:"]
    assert {turn.namespace for turn in turns} == {"default"}
