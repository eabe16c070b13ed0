"""`memori-sql serve`, as processes of its own."""

import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil
import pytest

from tests.support import processes
from tests.support.database import texts

COMMAND = str(Path(sys.executable).with_name("memori-sql"))


@pytest.mark.parametrize(("db", "workers"), [("sqlite", "1"), ("postgres", "2")], indirect=["db"])
def test_it_starts_with_no_set_up_and_learns_what_waits_before_it_stops(db, workers, provider, opened, monkeypatch):
    monkeypatch.setenv("MEMORI_API_BASE", provider.route["api_base"])
    monkeypatch.setenv("MEMORI_LEARNING__PAUSE_SECONDS", "3000")
    command = [
        COMMAND,
        "serve",
        "--database",
        db.url,
        "--port",
        "0",
        "--workers",
        workers,
        "--model",
        "openai/scripted",
    ]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        with httpx.Client(base_url=server.stdout.readline().split()[-1], timeout=120) as client:
            assert [client.get(it).status_code for it in ("/health", "/ready", "/v1/memories")] == [200, 200, 401]
            sockets = psutil.Process(server.pid).net_connections()
            assert {it.laddr.ip for it in sockets if it.status == "LISTEN"} == {"127.0.0.1"}
            creating = [COMMAND, "token", "create", "--user", "ann", "--namespace", "sales", "--database", db.url]
            bearer = {"Authorization": f"Bearer {subprocess.check_output(creating, text=True).split()[-1]}"}
            said = {"question": "Jumbo means above 400", "answer": "Noted."}
            client.post("/v1/turns", json=said, headers=bearer).raise_for_status()
    finally:
        server.send_signal(signal.SIGTERM)
        processes.finish(server)
    learned = opened(db.url).search(namespace="sales", user_id="ann")
    assert (texts(learned), learned[0].source) == (["Jumbo means above 400"], "llm")
