import gc
import ipaddress
import logging
import os
import socket
import ssl
import uuid
from contextlib import suppress
from datetime import timedelta
from functools import cache, partial
from pathlib import Path

from sqlalchemy.exc import OperationalError

# Without these, importing litellm fetches from the network and reads a .env file.
os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}
os.environ["LITELLM_MODE"] = "PRODUCTION"
_paths = (str(Path(__file__).parent / "support" / "startup"), os.environ.get("PYTHONPATH"))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, _paths))
gc.set_threshold(100_000)

import litellm
import pytest
from hypothesis import HealthCheck, settings
from sqlalchemy import inspect, make_url

import memori_sql
from memori_sql import identity
from memori_sql.store import schema
from memori_sql.store.tables import VERSION_TABLE
from memori_sql.system import clock
from tests.support import postgres
from tests.support.database import Database
from tests.support.provider import Provider, extraction

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.freeze()  # or every full collection walks all of litellm
_ddl = cache(schema.ddl)
ssl.create_default_context = cache(ssl.create_default_context)  # or each new HTTP client reads every root certificate

NO_POSTGRES = 'POSTGRES TESTS SKIPPED: install Postgres and "psycopg[binary]", or set TEST_POSTGRES_URL'
SCHEMA = "CREATE TABLE loans (id INTEGER, amount INTEGER, status TEXT, credit_score INTEGER, state TEXT);"


def pytest_terminal_summary(terminalreporter):
    if any(NO_POSTGRES in str(report.longrepr) for report in terminalreporter.stats.get("skipped", ())):
        terminalreporter.write_sep("!", NO_POSTGRES, red=True, bold=True)


def pytest_collection_modifyitems(config, items):
    def is_needless(item):
        engine = item.callspec.params.get("db") if hasattr(item, "callspec") else None
        return engine == "postgres" and item.get_closest_marker("one_engine")

    config.hook.pytest_deselected(items=[it for it in items if is_needless(it)])
    items[:] = [it for it in items if not is_needless(it)]


def pytest_sessionfinish():
    gc.freeze()  # pytest ends with five full collections


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"nothing may be skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def sealed(request, monkeypatch, tmp_path):
    """No settings or keys from outside, no network but loopback, and no error swallowed by the library's guard."""
    if not request.node.get_closest_marker("live"):
        for name in [
            name for name in os.environ if name.startswith("MEMORI_") or "_API_" in name or "BASE_URL" in name
        ]:
            monkeypatch.delenv(name)
        monkeypatch.setattr(socket.socket, "connect", _loopback_only(socket.socket.connect))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    identity.forget_naming()
    monkeypatch.setattr(clock, "offset", timedelta())
    bugs = []
    handler = logging.Handler()
    handler.emit = lambda record: getattr(record, "bug", False) and bugs.append(record.getMessage())
    logging.getLogger("memori_sql").addHandler(handler)
    yield bugs
    memori_sql.disable()
    logging.getLogger("memori_sql").removeHandler(handler)
    assert not bugs


def _loopback_only(connect):
    def checked(self, address):
        assert not isinstance(address, tuple) or ipaddress.ip_address(address[0]).is_loopback, address
        return connect(self, address)

    return checked


@pytest.fixture(scope="session")
def postgres_binaries():
    pytest.importorskip("psycopg", reason=NO_POSTGRES)
    return postgres.find_binaries() or pytest.skip(NO_POSTGRES)


@pytest.fixture(scope="session")
def postgres_url(request):
    if url := os.environ.get("TEST_POSTGRES_URL"):
        yield url.replace("postgres://", "postgresql://")
    else:
        server = postgres.Server(request.getfixturevalue("postgres_binaries"))
        yield server.url
        server.remove()


@pytest.fixture
def postgres_db(postgres_url):
    name, server = f"test_{uuid.uuid4().hex}", Database(postgres_url)
    server.rows(f"CREATE SCHEMA {name}")
    yield Database(f"{postgres_url}{'&' if '?' in postgres_url else '?'}options=-csearch_path%3D{name}")
    with suppress(OperationalError):  # a deadlock with the last write of a closed instance, which then has ended
        server.rows(f"DROP SCHEMA {name} CASCADE")


@pytest.fixture(scope="session")
def pgvector_url(request):
    """A server that has pgvector: from the binaries in PGVECTOR_BIN, else the usual one."""
    if binaries := os.environ.get("PGVECTOR_BIN"):
        server = postgres.Server(Path(binaries))
        yield server.url
        server.remove()
    else:
        url = request.getfixturevalue("postgres_url")
        if not Database(url).rows("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'"):
            pytest.skip("no pgvector: set PGVECTOR_BIN to the bin folder of a Postgres that has it")
        yield url


def _new_database(url):
    name, server = f"test_{uuid.uuid4().hex}", Database(url)
    server.script(f"CREATE DATABASE {name}")
    yield Database(make_url(url).set(database=name).render_as_string(hide_password=False))
    server.script(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def pgvector_db(pgvector_url):
    yield from _new_database(pgvector_url)


@pytest.fixture
def whole_postgres_db(postgres_url):
    """A database of its own, where `postgres_db` is a schema."""
    yield from _new_database(postgres_url)


@pytest.fixture
def sqlite_db(tmp_path):
    return Database(f"sqlite:///{tmp_path / 'memory.db'}")


@pytest.fixture(params=["sqlite", "postgres"])
def db(request):
    """An empty database. A test that uses it runs on both engines, unless it is marked `one_engine`."""
    return request.getfixturevalue(f"{request.param}_db")


@pytest.fixture
def opened():
    """Makes instances that are closed after the test. They wait patiently, and run upkeep only when told.

    Their user is "default" even beside others, unless `user_id=...` leaves that argument out.
    """
    made = []

    def make(url, *, settings=None, user_id="default", **options):
        options |= {} if user_id is ... else {"user_id": user_id}
        base = {
            "database": {"deadline_seconds": 30},
            "learning": {"retry_seconds": 0.01, "exit_seconds": 0.2, "pause_seconds": 1},
            "upkeep": {"scheduled": False},
        }
        merged = base | {name: base[name] | it if name in base else it for name, it in (settings or {}).items()}
        made.append(memori_sql.Memori(url, settings=merged, **options))
        return made[-1]

    yield make
    for memori in made:
        memori.close()


def _with_tables(db, opened, **options):
    """The tables come from the printed DDL, which is several times faster than migrating."""
    if not inspect(db.engine).has_table(VERSION_TABLE):
        db.script(_ddl(db.engine.dialect.name))
    return opened(db.url, **options)


@pytest.fixture
def make(db, provider, opened):
    return partial(_with_tables, db, opened)


@pytest.fixture
def make_on_sqlite(sqlite_db, opened):
    """For tests in which the engine plays no part."""
    return partial(_with_tables, sqlite_db, opened)


@pytest.fixture
def embedding(make, provider):
    """Makes instances that use the scripted embedder."""

    def with_embedder(model="openai/scripted", settings=None, **options):
        own = {"api_base": provider.route["api_base"], "deadline_seconds": 30} | (settings or {}).get("embedding", {})
        return make(embedding_model=model, settings=(settings or {}) | {"embedding": own}, **options)

    return with_embedder


@pytest.fixture
def memori(make):
    return make().enable()


@pytest.fixture
def phrased(make):
    """For tests of the set phrases."""
    return make(extractor="rules").enable()


@pytest.fixture
def provider():
    provider = Provider()
    yield provider
    provider.close()


@pytest.fixture
def chat(provider):
    """A stateless chatbot. It returns the request as the provider got it."""

    def ask(question, answer=None, **options):
        provider.answers += [answer] if answer else []
        messages = [{"role": "system", "content": SCHEMA}, {"role": "user", "content": question}]
        litellm.completion(messages=messages, **provider.route | options)
        return provider.last

    return ask


@pytest.fixture
def travel():
    def forward(**duration):
        clock.offset += timedelta(**duration)

    return forward


@pytest.fixture
def llm(memori, provider):
    """Its extraction model finds nothing that the test has not scripted."""
    provider.default_extract = extraction()
    return memori


@pytest.fixture
def teach(llm, chat, provider):
    """Say something, let the model answer with these operations, and list what is then remembered.

    An operation quotes the whole message unless it has `said=`, and its `target` is the text of a memory.
    """

    def teach(message, *operations, answer="Noted.", **reading):
        def answered(request):
            numbers = {it[0]["text"]: int(label[7:]) for label, it in request.shown.items() if label[:6] == "Memory"}
            aimed = [
                it | {"quote": it.get("said", message), "target": numbers.get(it.get("target"), it.get("target"))}
                for it in operations
            ]
            lifted = {"set_aside": [numbers[it] for it in reading["set_aside"]]} if "set_aside" in reading else {}
            return extraction(*aimed, **{"intent": "statement"} | reading | lifted)

        provider.extracts.append(answered)
        chat(message, answer)
        assert llm.flush()
        return llm.search(limit=50)

    return teach
