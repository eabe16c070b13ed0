"""`memori-sql ui`, as a process of its own."""

import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support import processes, scenes
from tests.support.database import texts


@pytest.fixture
def serve():
    servers = []

    def start(url, *options):
        command = [str(Path(sys.executable).with_name("memori-sql")), "ui", "--database", url, *options]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        address = servers[-1].stdout.readline().split()[-1]
        listening = [it.laddr.ip for it in psutil.Process(servers[-1].pid).net_connections() if it.status == "LISTEN"]
        assert listening == ["127.0.0.1"]
        return address

    yield start
    for server in servers:
        server.send_signal(signal.SIGINT)
        processes.finish(server)


def test_only_the_page_with_the_token_gets_an_answer(serve, opened, sqlite_db):
    scenes.lived_in(memori := opened(sqlite_db.url))
    base, _, token = serve(sqlite_db.url, "--as", "lena").partition("/#token=")
    own = {"Authorization": f"Bearer {token}"}
    for headers, status in [
        ({}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        (own | {"Host": "attacker.example"}, 400),
        (own | {"Host": "127.0.0.1.attacker.example"}, 400),
        (own | {"Origin": "http://attacker.example"}, 403),
        (own | {"Origin": "http://127.0.0.1:1"}, 403),
        (own | {"Sec-Fetch-Site": "cross-site"}, 403),
    ]:
        assert [
            httpx.request(it, f"{base}/v1/memories/1", headers=headers).status_code for it in ("GET", "DELETE")
        ] == [status] * 2
    assert texts(memori.search()) == ["Only approved loans"]
    assert "frame-ancestors 'none'" in httpx.get(base).headers["Content-Security-Policy"]

    with httpx.Client(base_url=f"{base}/api/", headers=own) as client:
        for path in ("directory", "stats", "memories?q=risk&tier=long-term", "turns?user=ann", "turns/4", "graph"):
            assert client.get(path).raise_for_status().json()
        assert client.get("directory").json()["name"] == "lena"
        for response, status, cause in [
            (client.get("memories/2?namespace=other"), 404, "not found"),
            (client.get("memories/2?user=bob"), 404, "not found"),
            (client.get(f"turns/{10**30}"), 400, "must be less than"),
            (client.get("memories?kind=odd"), 400, "kind: Input should be"),
            (client.put("memories/2", json={"text": " "}), 400, "must not be empty"),
            (client.put("memories/2", json={"txet": "A"}), 400, "txet"),
            (client.get("turns?verdict=odd"), 400, "verdict must be"),
            (client.post("undo", json={"closed": [999]}), 404, "nothing to undo"),
            (client.post("lock", json={"ids": [2], "locked": True}), 400, "share it first"),
            (client.post("import?name=../a.csv", content="term,definition"), 400, "name"),
            (client.post("import?name=a.db", content="SQLite format 3"), 400, "memori-sql import"),
            (client.post("chat", json={"question": "Hi"}), 400, "--source"),
        ]:
            assert response.status_code == status
            assert cause in response.json()["error"]
