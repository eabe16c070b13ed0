"""The application's call goes through whatever happens to the database or the extraction model."""

import asyncio
import resource
import sqlite3
import time
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path

import litellm
import pytest
from sqlalchemy import make_url

from memori_sql import MemoriError
from memori_sql.intercept.preparation import Preparer
from tests.support import postgres
from tests.support.database import Database, eventually
from tests.support.provider import ANSWER, extraction, operation
from tests.support.relay import Relay

SCHEMA_SQL = Path(__file__).parents[1] / "schema.sql"
RULE = "only approved loans"
IMPATIENT = {"database": {"deadline_seconds": 0.5, "timeout_seconds": 1}}


@contextmanager
def locked(db, _relay):
    with closing(sqlite3.connect(db.engine.url.database)) as other:
        other.execute("BEGIN EXCLUSIVE")
        yield


@contextmanager
def tables_locked(db, _relay):
    with db.engine.begin() as other:
        other.exec_driver_sql("LOCK memori_chat_history, memori_long_term_memory")
        yield


@contextmanager
def file_cannot_grow(_db, _relay):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (32_768, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def reports_disk_full(db, _relay):
    db.rows("CREATE FUNCTION full_() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
    db.rows("CREATE TRIGGER full_ BEFORE INSERT ON memori_chat_history EXECUTE FUNCTION full_()")
    yield
    db.rows("DROP TRIGGER full_ ON memori_chat_history")


@contextmanager
def down(_db, relay):
    relay.go_down()
    yield
    relay.come_back()


@contextmanager
def hanging(_db, relay):
    relay.hang()
    yield
    relay.come_back()


@pytest.fixture
def relay(postgres_db):
    relay = Relay(postgres_db.url)
    yield relay
    relay.close()


@pytest.mark.parametrize(
    ("engine", "fault", "state"),
    [
        ("sqlite", locked, "unwritable"),
        ("sqlite", file_cannot_grow, "unwritable"),
        ("postgres", reports_disk_full, "unwritable"),
        ("postgres", tables_locked, "unreachable"),
        ("postgres", down, "unreachable"),
        ("postgres", hanging, "unreachable"),
    ],
)
def test_calls_go_through_a_fault_and_what_was_held_is_written_after(
    request, opened, provider, chat, engine, fault, state
):
    db = request.getfixturevalue(f"{engine}_db")
    relay = request.getfixturevalue("relay") if db.is_postgres else None
    memori = opened(relay.url if relay else db.url, settings=IMPATIENT).enable()
    memori.add(RULE)
    eventually(lambda: memori.health().ok)
    said = [f"big means over {number}" for number in (1, 2, 3)]
    with fault(db, relay):
        chat(said[0])
        chat(said[1])
        response = asyncio.run(litellm.acompletion(messages=[{"role": "user", "content": said[2]}], **provider.route))
        assert response.choices[0].message.content == ANSWER
        assert state == "unwritable" or not any(call.block for call in provider.calls)
        health = eventually(lambda: (it := memori.health()).database == state and it)
        assert (health.ok, health.held, bool(health.database_error)) == (False, 3, True)
        with pytest.raises(MemoriError, match="database"):
            memori.record("total?", "SELECT 1")
        assert memori.flush(timeout=0.1) is False
    eventually(lambda: (it := memori.health()).ok and not it.held and not it.pending)
    assert [turn.question for turn in db.turns()] == said
    eventually(lambda: "big means over 3" in chat("big loans?").block)
    memori.close()


def test_calls_that_queue_behind_answered_ones_keep_their_memory(opened, relay, provider, chat):
    memori = opened(relay.url, settings={"database": {"pool_size": 1, "timeout_seconds": 60}}).enable()
    memori.add(RULE, level="namespace")
    relay.delay = 0.08  # so that the queue is longer than the deadline
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda number: chat(f"total {number}?", user=f"u{number}"), range(16)))
    relay.delay = 0
    assert [RULE in call.block for call in provider.calls] == [True] * 16


def test_a_read_that_a_busy_process_holds_up_is_waited_for_while_others_are_answered(
    make_on_sqlite, provider, chat, monkeypatch
):
    memori = make_on_sqlite(settings={"database": {"deadline_seconds": 2, "timeout_seconds": 60}}).enable()
    memori.add(RULE, level="namespace")
    prepare = Preparer.prepare

    def held_up(self, connection, query):
        time.sleep(2.5 if self.caller.user_id == "ann" else 0)
        return prepare(self, connection, query)

    monkeypatch.setattr(Preparer, "prepare", held_up)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(chat, "Ann's total?", user="ann")
        while not wait([slow], timeout=0.2).done:
            chat("total?", user="bob")
    assert [RULE in it.block for it in provider.calls if "Ann's total?" in str(it.body)] == [True]


def test_without_a_spool_what_is_held_is_bounded(opened, postgres_db, relay, chat, caplog, tmp_path):
    (tmp_path / "file").touch()
    memori = opened(relay.url, settings={"database": {"held_turns": 3, "spool_folder": tmp_path / "file"}}).enable()
    with down(postgres_db, relay):
        for number in range(5):
            chat(f"total {number}?")
        assert (memori.health().held, memori.health().dropped) == (3, 2)
    assert memori.flush()
    assert [turn.question for turn in postgres_db.turns()] == ["total 0?", "total 1?", "total 2?"]
    assert "2 writes dropped" in caplog.text


def test_a_turn_that_the_database_rejects_blocks_no_other(opened, postgres_db, chat):
    memori = opened(postgres_db.url).enable()
    postgres_db.rows("ALTER TABLE memori_chat_history ADD CHECK (question <> 'poison?')")
    for question in ("poison?", "total?"):
        chat(question)
    assert ([turn.question for turn in postgres_db.turns()], memori.health().dropped) == (["total?"], 1)


def test_postgres_restarts_between_two_calls(postgres_binaries, opened, chat):
    server = postgres.Server(postgres_binaries)
    try:
        Database(server.url).script("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
        with pytest.raises(MemoriError, match="must be UTF8"):
            opened(server.url.removesuffix("postgres") + "latin")
        memori = opened(server.url).enable()
        chat(f"{RULE} from now on")
        assert memori.flush()
        server.stop()
        server.start()
        assert RULE in chat("total?").block
        assert len(Database(server.url).turns()) == 2
        memori.close()
    finally:
        server.remove()


def test_no_connection_is_held_while_idle_or_during_a_model_call(opened, postgres_db, provider, chat):
    name = uuid.uuid4().hex
    memori = opened(f"{postgres_db.url}&application_name={name}").enable()

    def none_is_held():
        states = postgres_db.column("SELECT state FROM pg_stat_activity WHERE application_name = :name", name=name)
        return set(states) == {"idle"} and not memori._database._engine.pool.checkedout()

    provider.answers = [lambda _: eventually(none_is_held) and ANSWER]
    provider.extracts = [lambda _: eventually(none_is_held) and extraction(operation("I am new here"))]
    chat("I am new here")
    assert memori.flush()
    eventually(none_is_held)
    assert (len(provider.calls), len(provider.extractions), len(memori.search())) == (1, 1, 1)


def test_health_shows_parked_turns_upkeep_and_modes(make, provider, chat):
    memori = make(auto_ingest=False)
    assert (memori.health().interception, memori.health().last_upkeep) == ({}, None)
    memori.enable().upkeep()
    provider.default_extract = "no"
    chat("I am new here")
    assert memori.flush()
    health = memori.health()
    assert (health.parked, health.pending, health.oldest_pending_seconds, bool(health.last_upkeep)) == (
        1,
        0,
        None,
        True,
    )
    assert (health.conscious_ingest, health.auto_ingest, health.extractor) == (True, False, "llm")
    assert health.interception["litellm"] == "full"


def test_a_role_without_ddl_rights_works_on_a_database_made_from_schema_sql(opened, postgres_db, chat):
    role = f"app_{uuid.uuid4().hex}"
    [schema] = postgres_db.column("SELECT current_schema()")
    postgres_db.rows(f"CREATE ROLE {role} LOGIN PASSWORD 'x'; GRANT USAGE ON SCHEMA {schema} TO {role}")
    url = make_url(postgres_db.url).set(username=role, password="x").render_as_string(hide_password=False)
    with pytest.raises(MemoriError, match="memori-sql schema"):
        opened(url)
    postgres_db.script(SCHEMA_SQL.read_text())
    postgres_db.rows(f"GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {role}")
    postgres_db.rows(f"GRANT USAGE ON ALL SEQUENCES IN SCHEMA {schema} TO {role}")
    memori = opened(url).enable()
    chat(f"{RULE} from now on")
    assert memori.flush()
    memori.upkeep()
    assert RULE in chat("total?").block
    assert memori.erase(user_id="default") == 3
    memori.close()
    postgres_db.rows(f"DROP OWNED BY {role}; DROP ROLE {role}")
