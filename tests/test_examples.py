import runpy
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest

from tests.support import postgres, processes
from tests.support.database import eventually
from tests.support.provider import extraction, operation

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_two_agents_share_what_the_user_taught_but_not_their_own_rules(provider, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.route["api_base"])
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    provider.default_extract = extraction(operation("WC means CA, OR and WA", kind="term", key="WC"))
    runpy.run_path(str(EXAMPLES / "two_agents.py"))
    writer, charter = provider.calls
    assert "alias tables" in writer.block
    assert "WC means CA, OR and WA" in charter.block
    assert "alias tables" not in charter.block


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_the_service_keeps_users_apart_across_preloaded_gunicorn_workers(db, provider, monkeypatch):
    monkeypatch.setenv("MEMORI_DATABASE__CONNECTION_STRING", db.url)
    monkeypatch.setenv("MEMORI_DATABASE__DEADLINE_SECONDS", "30")
    monkeypatch.setenv("MEMORI_LEARNING__PAUSE_SECONDS", "1")
    monkeypatch.setenv("MEMORI_MODEL", "openai/m")
    monkeypatch.setenv("MEMORI_API_BASE", provider.route["api_base"])
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    provider.default_extract = lambda request: extraction(
        *(
            operation(it.removesuffix(" from now on"), kind="rule")
            for it in request.shown["NEW message"]
            if "Only" in it
        )
    )
    port = postgres.free_port()
    options = f"service:app --preload --workers 2 --worker-class uvicorn.workers.UvicornWorker --bind 127.0.0.1:{port}"
    command = [sys.executable, "-m", "gunicorn", *options.split(), "--pythonpath", EXAMPLES]
    server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)

    def send(method, path, user, **options):
        response = httpx.request(
            method, f"http://127.0.0.1:{port}{path}", headers={"X-User": user}, timeout=60, **options
        )
        return response.raise_for_status().json()

    def converse(user):
        for question in (f"Only {user} loans from now on", f"What is the total, asks {user}?"):
            send("POST", "/ask", user, json={"question": question})

    users = [f"branch{number}" for number in range(8)]
    try:
        eventually(lambda: postgres.is_listening(port), timeout=120)
        converse(users[0])
        server.send_signal(signal.SIGTTIN)  # one more worker, forked while the master's own threads are running
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(converse, users[1:]))
        eventually(lambda: send("GET", "/health", "probe")["pending"] == 0, timeout=90)
        assert [send("GET", "/memories", user) for user in users] == [[f"Only {user} loans"] for user in users]
        assert send("DELETE", "/memories", users[0]) == {"erased": 3}
    finally:
        server.terminate()
        processes.finish(server)
    assert len(provider.calls) == 16
    for request in provider.calls:
        [user] = [user for user in users if user in request.text]
        assert (user in request.block) is ("asks" in request.text)
