import json

import pytest

from memori_sql.errors import ForbiddenError, InvalidInputError
from tests.support.database import texts
from tests.support.provider import extraction, operation

APPROVED = "loans.status = 'approved'"


def test_an_app_teaches_recalls_checks_and_explains_and_is_named_in_the_audit_log(serve, provider, db):
    served = serve()
    token = served.token("bot", "app")

    def post(path, **body):
        return served.request(token, "POST", f"/v1/{path}", json={"user_id": "ann", **body}).raise_for_status()

    provider.extracts += [extraction(operation("only approved loans", kind="rule", sql=APPROVED))] * 2
    said = {
        "question": "We count only approved loans",
        "answer": f"SELECT 1 FROM loans WHERE {APPROVED}",
        "request_id": "a",
    }
    assert post("turns", **said).json() == post("turns", **said).json() != post("turns", **said, user_id="bob").json()
    assert served.memori.flush()
    block = post("recall", question="How many loans?").json()["text"]
    check = post("check", sql="SELECT count(*) FROM loans", question="How many loans?").json()
    assert (APPROVED in block, check["ok"]) == (True, False)
    turn = post("turns", question="How many loans?", answer=check["sql"]).json()["turn"]
    post("feedback", turn=turn, ok=True, sql=check["repaired_sql"])
    told = served.request(token, "GET", f"/v1/explain/{turn}?user_id=ann").json()
    assert (told["block"], [(it["ran"], it["outcome"]) for it in told["attempts"]]) == (
        block,
        [(check["repaired_sql"], "ok")],
    )
    added = post("memories", text="Jumbo means above 400").json()
    assert db.rows(f"SELECT user_id, by_user FROM memori_audit WHERE memory_id = {added['id']}") == [("ann", "bot")]


@pytest.mark.one_engine
def test_memories_are_paged_filtered_and_edited(serve):
    served = serve()
    token = served.token("ann")
    served.memori.add_many([f"Note {it}" for it in range(5)], user_id="ann")
    served.memori.add("Only approved loans", sql=APPROVED, level="namespace")

    def listed(query):
        page = served.request(token, "GET", f"/v1/memories?{query}").raise_for_status().json()
        return [it["text"] for it in page["memories"]], page["next_offset"]

    def edit(**body):
        return served.request(token, "PATCH", "/v1/memories/1", json=body).raise_for_status().json()

    assert listed("owner=user&limit=3") == (["Note 4", "Note 3", "Note 2"], 3)
    assert listed("owner=user&limit=3&offset=3") == (["Note 1", "Note 0"], None)
    assert listed("source=api") == listed("source=added") == listed("")
    assert listed("table=LOANS") == listed("q=approve") == listed("owner=team") == (["Only approved loans"], None)
    assert edit(text="Big means over 5", sql="amount > 5", kind="term")["key"] == "Big"
    assert edit(expires_at="2099-01-01T00:00:00Z")["sql"] == "amount > 5"
    assert [edit(expires_at=None, sql=None)[it] for it in ("expires_at", "sql", "text")] == [
        None,
        None,
        "Big means over 5",
    ]
    later = edit(starts_at="2098-01-01T00:00:00Z")
    assert (later["status"], listed("q=big")[0]) == ("scheduled", [])
    served.request(token, "PATCH", f"/v1/memories/{later['id']}", json={"starts_at": None}).raise_for_status()
    assert texts(served.memori.search("big", user_id="ann")) == ["Big means over 5"]


@pytest.mark.one_engine
def test_errors_name_the_cause(serve):
    served = serve(requests_per_minute=25)
    ann, app = served.token("ann"), served.token("bot", "app")
    served.memori.add("A note", user_id="ann")
    deep = json.loads('{"a":' * 260 + "1" + "}" * 260)
    for token, method, path, options, status, cause in [
        (app, "POST", "recall", {"json": {"question": "A"}}, 400, "must name the user"),
        (ann, "POST", "recall", {"json": {"qestion": "A"}}, 400, "question: Field required; qestion: Extra"),
        (ann, "POST", "recall", {"content": "{", "headers": {"Content-Type": "application/json"}}, 400, "JSON"),
        (ann, "POST", "recall", {"json": {"question": "A" * 100_001}}, 400, "the limit is 100,000"),
        (ann, "POST", "recall", {"content": b" " * 1_000_001}, 413, "1,000,000 bytes"),
        (ann, "POST", "recall", {"content": (b" " * 600_000 for _ in range(2))}, 413, "1,000,000 bytes"),
        (ann, "GET", "memories?knid=term", {}, 400, "knid: Extra"),
        (ann, "GET", "memories?kind=odd", {}, 400, "kind: Input should be"),
        (ann, "GET", "memories/7", {}, 404, "memory 7 was not found"),
        (ann, "POST", "memories", {"json": {"text": "Big", "sql": "amount >"}}, 400, "cannot be parsed"),
        (ann, "PATCH", "memories/1", {"json": {"expires_at": "2001-01-01T00:00:00Z"}}, 400, "has passed"),
        (ann, "POST", "memories", {"json": {"text": "A", "metadata": {"covers_sql": {}}}}, 400, "library's own"),
        (ann, "PATCH", "memories/1", {"json": {"text": None}}, 400, "text must be a string"),
        (ann, "POST", "erase?user_id=bob", {"json": {}}, 400, "takes 'user_id' in its body"),
        (ann, "POST", "recall", {"data": {"question": "A"}}, 400, "application/json"),
        (ann, "POST", "memories", {"json": {"text": "A", "metadata": deep}}, 400, "100 levels"),
        (ann, "GET", "memories?q=%00", {}, 400, "NUL"),
        (ann, "GET", "nothing", {}, 404, "Not Found"),
        (ann, "GET", "me", {"headers": {"Origin": "http://elsewhere.example"}}, 403, "other sites"),
    ]:
        response = served.request(token, method, f"/v1/{path}", **options)
        assert (response.status_code, cause in response.json()["error"]) == (status, True), response.text
    flood = [served.request(ann, "GET", "/v1/me") for _ in range(52)]  # which a new minute may cut in two
    assert 0 < int(next(it for it in flood if it.status_code == 429).headers["Retry-After"]) <= 60
    assert served.request(served.token("bob"), "GET", "/v1/me").status_code == 200


@pytest.mark.one_engine
def test_an_agent_gets_the_rules_and_what_it_records_is_learned_from(serve, provider):
    served = serve()
    token, question = served.token("ann"), "Only approved loans count. How many are there?"
    provider.extracts.append(extraction(operation("Only approved loans", kind="rule", sql=APPROVED), intent="question"))
    query = f"SELECT count(*) FROM loans WHERE {APPROVED}"
    served.tool(token, "memory_record", {"question": question, "answer": "There are 2.", "sql": query, "ok": True})
    assert served.memori.flush()
    recalled = served.tool(token, "memory_recall", {"question": "And the total?"}).json()["result"]["structuredContent"]
    assert f"so also filter on {APPROVED}" in recalled["memory"]
    assert [it.sql for it in served.memori.search(kind="example", user_id="ann")] == [query]


def test_python_lists_and_forgets_only_a_users_own(memori):
    shared, own = memori.add("The year starts in May", level="namespace"), memori.add("A note", metadata={"team": "a"})
    assert texts(memori.search(own=True)) == texts(memori.search("year note", own=True)) == ["A note"]
    for change in (lambda: memori.forget(shared.id, own=True), lambda: memori.erase(memory_id=shared.id, own=True)):
        with pytest.raises(ForbiddenError, match="is shared"):
            change()
    with pytest.raises(InvalidInputError, match="'level' is none of"):
        memori.search(filters={"level": "user"})
    with pytest.warns(RuntimeWarning, match="'teem' is none of"):
        assert memori.search(filters={"teem": "a"}) == []
    memori.forget(own.id, own=True)
    assert texts(memori.search()) == [shared.text]
