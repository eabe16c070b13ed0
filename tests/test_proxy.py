import json

from tests.support import processes

# What the proxy does with a request: it lets each callback see the data, then passes that to litellm.
PROXY = """
    import asyncio, json, sys, litellm
    from litellm.proxy._types import UserAPIKeyAuth
    from memori_sql.proxy import callback

    async def serve(owner, request):
        fields = owner if isinstance(owner, dict) else {"user_id": owner}
        key = UserAPIKeyAuth(**{"api_key": "hashed", "end_user_id": request.get("user")} | fields)
        data = {"model": "openai/m", "api_base": sys.argv[1], "api_key": "k", "metadata": {}} | request
        data["messages"] = [{"role": "user", "content": data.pop("text")}]
        await litellm.acompletion(**await callback.async_pre_call_hook(key, None, data, "acompletion"))

    for owner, request in json.loads(sys.argv[2]):
        asyncio.run(serve(owner, request))
"""


def test_an_end_user_is_nested_under_the_key_that_sent_them(sqlite_db, provider, monkeypatch):
    monkeypatch.setenv("MEMORI_DATABASE__CONNECTION_STRING", sqlite_db.url)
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


def test_callers_that_cannot_be_told_apart_get_no_memory(sqlite_db, provider, monkeypatch):
    monkeypatch.setenv("MEMORI_DATABASE__CONNECTION_STRING", sqlite_db.url)
    monkeypatch.setenv("PROXY_ADMIN_ID", "root")
    master = {"user_id": "default_user_id", "api_key": "litellm_proxy_master_key", "user_role": "proxy_admin"}
    unchecked = {"user_id": "__db_unavailable_fallback__", "key_name": "failed-to-connect-to-db"}
    token = {"api_key": None, "jwt_claims": {"aud": "proxy"}}
    callers = [
        (master, {}),
        (master, {"user": master["api_key"]}),
        ("default_user_id", {}),
        ("root", {}),
        (unchecked, {"user": "ann"}),
        (token, {"user": "ann"}),
        (master, {"user": "ann"}),
        (token | {"team_id": "bank"}, {"user": "ann"}),
        (token | {"team_id": "shop"}, {"user": "ann"}),
        ("cy", {}),
    ]
    requests = [(key, request | {"text": "Only approved loans from now on"}) for key, request in callers]
    processes.run(PROXY, provider.route["api_base"], json.dumps(requests))
    assert [request.block for request in provider.calls] == [""] * len(callers)
    assert [turn.user_id for turn in sqlite_db.turns()] == [
        "user:default_user_id/ann",
        "team:bank/ann",
        "team:shop/ann",
        "user:cy",
    ]
