"""Every route and tool, as everybody. What is refused changes nothing, and no answer holds another person's words."""

import json
from datetime import timedelta
from typing import NamedTuple

import pytest
from starlette.routing import Mount

from memori_sql.api import runtime_of
from memori_sql.apps import tools
from memori_sql.apps.server.application import for_a_team
from memori_sql.store import tokens
from memori_sql.system import clock

SECRET = "zebrafish"  # in all of Ann's, and in nothing else
PEOPLE = {
    "ann": ("ann", "member", "default"),
    "bob": ("bob", "member", "default"),
    "lead": ("lena", "lead", "default"),
    "app": ("bot", "app", "default"),
    "foreign member": ("ann", "member", "other"),
    "foreign lead": ("lena", "lead", "other"),
    "foreign app": ("bot", "app", "other"),
}
PUBLIC = ["/", "/health", "/ready", "/openapi.json", "/static", "/.well-known/oauth-protected-resource{_:path}"]
FOR_ANN, SPEAKING, IN_THE_PAGE, LEADS = ("ann", "lead", "app"), ("ann", "app"), ("ann", "lead"), ("lead",)


class Row(NamedTuple):
    """A request about Ann, and who may make it. In it, OWN is a memory of hers, TEAM a shared one and TURN her turn."""

    method: str
    path: str
    allowed: tuple
    body: dict | None = None
    status: int = 200  # for those who may
    query: str = ""


ROWS = [
    Row("GET", "/v1/me", tuple(PEOPLE)),
    Row("POST", "/v1/recall", FOR_ANN, {"question": "Anything?"}),
    Row("POST", "/v1/check", FOR_ANN, {"sql": "SELECT * FROM loans"}),
    Row("POST", "/v1/turns", SPEAKING, {"question": "Total?", "answer": "SELECT 1 FROM loans"}),
    Row("POST", "/v1/feedback", SPEAKING, {"turn": "TURN", "ok": False}, 204),
    Row("GET", "/v1/explain/TURN", FOR_ANN),
    Row("GET", "/v1/memories", FOR_ANN, query="status=all"),
    Row("POST", "/v1/memories", FOR_ANN, {"text": "A note"}),
    Row("POST", "/v1/memories", LEADS, {"text": "A note", "shared": True}),
    Row("POST", "/v1/memories", LEADS, {"text": "Another note", "locked": True}),
    Row("GET", "/v1/memories/OWN", FOR_ANN),
    Row("GET", "/v1/memories/TEAM", FOR_ANN),
    Row("PATCH", "/v1/memories/OWN", FOR_ANN, {"importance": "high"}),
    Row("PATCH", "/v1/memories/TEAM", LEADS, {"text": "Reworded"}),
    Row("PATCH", "/v1/memories/TEAM", LEADS, {"locked": True}),
    Row("DELETE", "/v1/memories/OWN", FOR_ANN, status=204),
    Row("DELETE", "/v1/memories/TEAM", LEADS, status=204),
    Row("DELETE", "/v1/memories/OWN", FOR_ANN, status=204, query="erase=true"),
    Row("DELETE", "/v1/memories/TEAM", LEADS, status=204, query="erase=true"),
    Row("GET", "/v1/export", FOR_ANN),
    Row("POST", "/v1/erase", FOR_ANN, {}),
    *(Row("GET", f"/api/{it}", IN_THE_PAGE) for it in ("directory", "memories", "counts", "ids", "review", "export")),
    *(
        Row("GET", f"/api/{it}", IN_THE_PAGE)
        for it in ("memories/OWN", "memories/TEAM", "turns", "turns/TURN", "graph")
    ),
    *(Row("GET", f"/api/{it}", LEADS) for it in ("stats", "suggestions", "dismissed", "decisions")),
    Row("POST", "/api/memories", IN_THE_PAGE, {"text": "A third note", "user_id": "ann"}),
    Row("POST", "/api/memories", LEADS, {"text": "A fourth note", "shared": True}),
    Row("PUT", "/api/memories/OWN", IN_THE_PAGE, {"kind": "context"}),
    Row("PUT", "/api/memories/TEAM", LEADS, {"kind": "context"}),
    Row("POST", "/api/forget", IN_THE_PAGE, {"ids": ["OWN"]}),
    Row("POST", "/api/forget", LEADS, {"ids": ["OWN", "TEAM"]}),
    Row("POST", "/api/lock", LEADS, {"ids": ["TEAM"], "locked": True}),
    Row("POST", "/api/undo", IN_THE_PAGE, {"opened": ["OWN"]}),
    Row("POST", "/api/undo", LEADS, {"opened": ["TEAM"]}),
    Row("POST", "/api/erase", IN_THE_PAGE, {"id": "OWN"}),
    Row("POST", "/api/erase", LEADS, {"id": "TEAM"}),
    Row("POST", "/api/suggestions/accept", LEADS, {"id": "none", "shown": []}, 404),
    Row("POST", "/api/suggestions/dismiss", LEADS, {"id": "none"}, 404),
    Row("POST", "/api/import", LEADS, {"jumbo": "over 5"}, query="name=terms.json"),
    # The server has no chat, which a lead is told.
    *(Row(method, "/api/chat", LEADS, {"question": "Hi"}, 400) for method in ("GET", "POST", "DELETE")),
    *(Row(method, "/api/chat/TURN", LEADS, {"is_good": True}, 400) for method in ("GET", "PUT")),
    *(Row("POST", f"/api/chat/{it}", LEADS, None, 400) for it in ("cancel", "TURN/rows")),
    Row("TOOL", "memory_recall", FOR_ANN, {"question": "Anything?"}),
    Row("TOOL", "memory_search", FOR_ANN, {}),
    Row("TOOL", "memory_check_sql", FOR_ANN, {"sql": "SELECT * FROM loans"}),
    Row("TOOL", "memory_record", SPEAKING, {"question": "Total?", "sql": "SELECT 1 FROM loans", "ok": True}),
    Row("TOOL", "memory_remember", FOR_ANN, {"text": "A fifth note"}),
    Row("TOOL", "memory_update", FOR_ANN, {"id": "OWN", "text": f"{SECRET} number COUNT"}),
    Row("TOOL", "memory_update", (), {"id": "TEAM", "text": "Reworded"}),
    Row("TOOL", "memory_forget", FOR_ANN, {"id": "OWN"}),
    Row("TOOL", "memory_forget", (), {"id": "TEAM"}),
    Row("POST", "/api/share", LEADS, {"ids": ["OWN"]}),  # last, since it tells everybody
]


def test_every_route_and_tool_has_a_row(opened, sqlite_db):
    def each(routes):
        for it in routes:
            inner = getattr(it, "effective_route_contexts", None)
            yield from inner() if inner else [it]

    routes = [it for it in each(for_a_team(opened(sqlite_db.url)).routes) if it.path not in (*PUBLIC, "/mcp")]
    assert not any(isinstance(it, Mount) for it in routes)
    served = {(method, it.path.replace("{turn}", "{id}")) for it in routes for method in it.methods}
    tried = {(it.method, it.path.replace("OWN", "{id}").replace("TEAM", "{id}").replace("TURN", "{id}")) for it in ROWS}
    assert tried == served | {("TOOL", it) for it in tools.WITH_THE_LOOP}


class Trial:
    def __init__(self, served, connection):
        self.served, self.connection, self.count = served, connection, 0

    def set_up(self):
        memori, self.count = self.served.memori, self.count + 1
        text, edge = f"{SECRET} {self.count} owns Bolt", [(SECRET, "owns", "Bolt")]
        self.ids = {
            "OWN": memori.add(text, relations=edge, user_id="ann").id,
            "TEAM": memori.add(f"Depot {self.count} is closed", level="namespace").id,
            "TURN": memori.record(f"Is {SECRET} big?", f"SELECT '{SECRET}' FROM loans", user_id="ann"),
        }

    def send(self, row, token, *, naming):
        """With `naming`, the request says that it is for Ann in her namespace, wherever it can."""
        path, body = row.path, json.dumps(row.body).replace("COUNT", str(self.count))
        for name, value in self.ids.items():
            path, body = path.replace(name, str(value)), body.replace(f'"{name}"', str(value))
        body, query = json.loads(body), dict(it.split("=") for it in row.query.split())
        if row.method == "TOOL":
            return self.served.tool(token, path, body, **({"user_id": "ann", "namespace": "default"} if naming else {}))
        if naming and path.startswith("/api"):
            query |= {"user": "ann", "namespace": "default"}
        elif naming and path != "/v1/me":
            (body if row.method == "POST" else query).update(user_id="ann")
        return self.served.request(token, row.method, path, params=query, json=body)

    def state(self):
        """Of Ann's and the team's, in her namespace."""
        whose = "WHERE namespace = 'default' AND user_id IN ('ann', '')"
        queries = (
            f"SELECT id, status, text FROM memori_long_term_memory {whose} AND source = 'api'",
            f"SELECT id FROM memori_chat_history {whose}",
            "SELECT id FROM memori_steps WHERE namespace = 'default' AND fate = 'corrected'",
        )
        return [self.connection.exec_driver_sql(f"{it} ORDER BY id").all() for it in queries]


def succeeded(row, response):
    return response.status_code == row.status and not (row.method == "TOOL" and response.json()["result"]["isError"])


@pytest.fixture
def connection(db):
    with db.engine.connect() as connection:
        yield connection.execution_options(isolation_level="AUTOCOMMIT")


def test_each_role_can_do_what_it_may_and_no_more(serve, connection):
    served = serve(requests_per_minute=10**6)
    trial, held = Trial(served, connection), {name: served.token(*it) for name, it in PEOPLE.items()}
    expired, revoked = (
        served.token("lena", "lead", until=clock.now() - timedelta(seconds=1)),
        served.token("lena", "lead"),
    )
    with runtime_of(served.memori).database.write() as connection:
        tokens.end(connection, tokens.find(connection, revoked))
    for row in ROWS:
        trial.set_up()
        before = trial.state()
        for token in (None, expired, revoked, "msql_unknown", "neither"):
            assert trial.send(row, token, naming=True).status_code == 401, (row, token)
        for name in (it for it in PEOPLE if it not in row.allowed):
            named, unnamed = (trial.send(row, held[name], naming=it) for it in (True, False))
            # REST cannot name a namespace, so there a stranger reaches the Ann of their own.
            if not (name.startswith("foreign") and row.path.startswith("/v1")):
                is_refused = not succeeded(row, named) if row.method == "TOOL" else named.status_code == 403
                assert is_refused or (named.status_code == 404 != row.status), (row, name, named.text)
            assert name in FOR_ANN or SECRET not in named.text + unnamed.text, (row, name)
            assert trial.state() == before, (row, name)
        for name in row.allowed:
            assert succeeded(row, response := trial.send(row, held[name], naming=True)), (row, name, response.text)
            if row.method != "GET":
                trial.set_up()


@pytest.mark.one_engine
def test_a_member_cannot_undo_another_persons_decision_or_see_their_overrides(serve):
    served = serve()
    ann, bob = served.token("ann"), served.token("bob")
    shared = served.memori.add("Jumbo means above 400", level="namespace")
    made = served.request(ann, "POST", "/api/memories", json={"text": f"Jumbo means a {SECRET}"}).json()
    assert served.request(bob, "POST", "/api/undo", json={"at": made["at"]}).status_code == 404
    for path in (f"/api/memories/{shared.id}", "/api/memories", "/api/directory"):
        assert [it for it in (SECRET, '"ann"') if it in served.request(bob, "GET", path).raise_for_status().text] == []
    assert served.request(ann, "POST", "/api/undo", json={"at": made["at"]}).json()["closed"]["count"] == 1
