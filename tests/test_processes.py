import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from sqlalchemy import make_url

from memori_sql import ProviderConfig
from memori_sql.store import schema
from tests.support import postgres, processes
from tests.support.database import Database, eventually, texts
from tests.support.provider import extraction, operation, verbatim

SAID = "The ledger is rebuilt nightly"
WORKER = [str(Path(sys.executable).with_name("memori-sql")), "worker"]

HOST = """
    import logging, sys, memori_sql
    logging.basicConfig(stream=sys.stdout, level="INFO")
    print("ready", flush=True)
    sys.stdin.read()
    settings = {"database": {"timeout_seconds": 60}, "learning": {"exit_seconds": 60}}
    with memori_sql.enable(sys.argv[1], extractor="rules", settings=settings) as memori:
        for step in range(10):
            for user in range(3):
                memori.record(f"tally means step {step} of {sys.argv[2]}", "Noted.", user_id=user)
        assert memori.flush(120)
"""


def run_three_hosts(url, db):
    hosts = [processes.start(HOST, url, name, stdin=subprocess.PIPE) for name in ("red", "green", "blue")]
    assert [host.stdout.readline() for host in hosts] == ["ready\n"] * 3
    with ThreadPoolExecutor() as pool:
        output = "".join(pool.map(processes.finish, hosts))
    assert (output.count("Running upgrade"), output.count("upkeep of namespace"), output.count("WARNING")) == (
        len(schema.REVISIONS),
        1,
        0,
    ), output
    assert db.rows("SELECT status, attempts, count(*) FROM memori_chat_history GROUP BY 1, 2") == [("done", 1, 90)]
    for user in "012":
        said = db.column("SELECT id FROM memori_chat_history WHERE user_id = :user ORDER BY created_at, id", user=user)
        versions = db.rows(
            "SELECT turn_id, status FROM memori_long_term_memory WHERE user_id = :user ORDER BY id", user=user
        )
        assert versions == [(turn, "superseded") for turn in said[:-1]] + [(said[-1], "active")]


def test_processes_that_start_together_migrate_once_and_apply_each_turn_once_in_order(db):
    run_three_hosts(db.url, db)


def test_the_same_holds_behind_pgbouncer_in_transaction_mode(postgres_binaries):
    program = shutil.which("pgbouncer", path="/usr/sbin:/usr/bin:/usr/local/bin:/opt/homebrew/bin") or pytest.skip(
        "pgbouncer is not installed"
    )
    server, port = postgres.Server(postgres_binaries), postgres.free_port()
    (server.folder / "users").write_text('"postgres" ""\n')
    (server.folder / "pgbouncer.ini").write_text(
        f"[databases]\npostgres = host=127.0.0.1 port={server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users\n"
        "pool_mode = transaction\ndefault_pool_size = 2\n"
    )
    bouncer = subprocess.Popen([program, "-q", "pgbouncer.ini"], **postgres.unprivileged(server.folder))
    try:
        eventually(lambda: postgres.is_listening(port))
        run_three_hosts(str(make_url(server.url).set(port=port)), Database(server.url))
    finally:
        bouncer.kill()
        bouncer.wait()
        server.remove()


def test_a_slow_user_does_not_hold_up_the_others(make, provider):
    memori = make(provider_config=ProviderConfig.from_custom(provider.route["api_base"]))
    released = threading.Event()
    provider.extracts = [lambda _: released.wait(60) and extraction()]
    provider.default_extract = verbatim(kind="term", key="big")
    memori.record("big means over 1", "Noted.", user_id="slow")
    eventually(lambda: not provider.extracts)
    memori.record("big means over 2", "Noted.", user_id="slow")
    memori.record("big means over 3", "Noted.", user_id="quick")
    eventually(lambda: memori.search(user_id="quick"))
    assert memori.search(user_id="slow") == []
    released.set()
    assert memori.flush()
    assert texts(memori.search(user_id="slow")) == ["big means over 2"]


def test_a_lease_is_renewed_while_the_model_thinks(make, provider, db):
    options = {"provider_config": ProviderConfig.from_custom(provider.route["api_base"])}
    provider.gate.clear()
    memori = make(**options, settings={"learning": {"lease_seconds": 0.6}})
    memori.record(SAID, "Noted.")
    first = eventually(lambda: db.column("SELECT lease_until FROM memori_users"))
    eventually(lambda: db.column("SELECT lease_until FROM memori_users") > first)


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_a_separate_worker_does_the_extraction_for_every_namespace(make, provider, chat, db, monkeypatch):
    memori = make(settings={"learning": {"background": False}}).enable()
    provider.default_extract = extraction(operation(SAID))
    monkeypatch.setenv("MEMORI_API_BASE", provider.route["api_base"])
    worker = subprocess.Popen(
        [*WORKER, "--database", db.url, "--model", "openai/extractor"], stderr=subprocess.PIPE, text=True
    )
    for namespace in ("a", "b"):
        chat(SAID, metadata={"namespace": namespace})
    try:
        eventually(lambda: memori.search(namespace="a") and memori.search(namespace="b"), timeout=120)
    finally:
        worker.send_signal(signal.SIGTERM)
        processes.finish(worker)
    assert [request.body["model"] for request in provider.extractions] == ["extractor"] * 2


def test_a_worker_can_stop_when_done_and_explains_a_wrong_database(opened, sqlite_db, monkeypatch):
    memori = opened(sqlite_db.url, settings={"learning": {"background": False}})
    memori.record("big means over 1", "Noted.")
    monkeypatch.setenv("MEMORI_EXTRACTOR", "rules")
    subprocess.run([*WORKER, "--database", sqlite_db.url, "--once"], check=True, capture_output=True)
    assert len(memori.search()) == 1
    failed = subprocess.run([*WORKER, "--database", "://nonsense"], check=False, capture_output=True, text=True)
    assert (failed.returncode, failed.stderr.partition(",")[0]) == (1, "Error: database_connect is not a database URL")


ONE_CALL = """
    import asyncio, sys, litellm, memori_sql
    memori_sql.enable(sys.argv[1], settings={"learning": {"exit_seconds": float(sys.argv[4]), "max_attempts": 1}})

    async def main():
        messages = [{"role": "user", "content": sys.argv[3]}]
        async for _ in await litellm.acompletion("openai/m", messages, api_base=sys.argv[2], api_key="k", stream=True):
            pass

    asyncio.run(main())
"""


@pytest.mark.one_engine
def test_a_script_that_makes_one_call_learns_from_it_as_it_exits(db, provider):
    provider.default_extract = lambda _: time.sleep(0.5) or extraction(operation(SAID))
    assert processes.run(ONE_CALL, db.url, provider.route["api_base"], SAID, 60) == ""
    assert db.rows("SELECT text, source FROM memori_long_term_memory WHERE source <> 'sql'") == [(SAID, "llm")]


def test_a_script_does_not_wait_for_a_slow_model_and_a_later_run_learns(sqlite_db, provider):
    provider.gate.clear()
    processes.run(ONE_CALL, sqlite_db.url, provider.route["api_base"], "WC means CA, OR and WA", 1)
    assert [(turn.status, bool(turn.answer)) for turn in sqlite_db.turns()] == [("pending", True)]
    assert not any(sqlite_db.column("SELECT lease FROM memori_users"))
    learned = "SELECT text FROM memori_long_term_memory WHERE source <> 'sql'"
    taught = extraction(operation("WC means CA, OR and WA"))
    provider.default_extract = lambda _: extraction() if sqlite_db.column(learned) else taught
    provider.gate.set()
    processes.run(ONE_CALL, sqlite_db.url, provider.route["api_base"], "WC sales?", 30)
    assert "WC means CA, OR and WA" in provider.last.block
    assert sqlite_db.column(learned) == ["WC means CA, OR and WA"]


def test_a_forked_child_learns_and_keeps_up_after_its_parent_has_gone(db):
    code = """
        import os, sys, time, memori_sql
        memori = memori_sql.enable(sys.argv[1], extractor="rules", settings={"upkeep": {"interval_hours": 0.0001}})
        memori.add("never show salaries")
        reading, writing = os.pipe()
        if os.fork():
            memori.close()
            sys.exit()
        os.close(writing)
        memori.record("big means over 1", "Noted.")
        os.read(reading, 1)
        memori.add("the audit is in March", importance="high")
        assert memori.flush()
        for _ in range(600):
            if "audit" in memori.recall("total").text:
                sys.exit(print("promoted"))
            time.sleep(0.05)
    """
    assert processes.run(code, db.url) == "promoted\n"
    assert len(db.rows("SELECT * FROM memori_long_term_memory")) == 3
