"""The inspector on a loopback port of this process, and a page of it in Chromium."""

import shutil
import socket
import threading
from urllib.parse import urlsplit

import httpx
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from memori_sql import Assistant
from memori_sql.apps.inspector.server import application
from tests.support.database import Database

LOANS = """
CREATE TABLE loans (id INTEGER, amount INTEGER, status TEXT, state TEXT, month TEXT);
INSERT INTO loans VALUES (9007199254740993, 100, 'approved', '=1+1', '2026-01'),
    (2, -20, 'approved', '<b>CA</b>', '2026-02'), (3, 7, 'rejected', 'TX', '2026-03')
"""


@pytest.fixture
def bank(tmp_path):
    bank = Database(f"sqlite:///{tmp_path / 'bank.db'}")
    bank.script(LOANS)
    return bank


@pytest.fixture
def team(make, provider):
    """A memory that learns through the scripted model."""
    return make(provider_config=provider.config).enable()


@pytest.fixture
def address(team, bank, provider):
    options = {name: provider.route[name] for name in ("api_base", "api_key")}
    assistant = Assistant(team, bank.url, model=provider.route["model"], model_options=options)
    config = uvicorn.Config(application(team, assistant, "lena", "secret"), log_config=None, ws="none")
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        (thread := threading.Thread(target=server.run, args=([listening],))).start()
        yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def client(address):
    with httpx.Client(base_url=f"{address}/api/", headers={"Authorization": "Bearer secret"}, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """Not for the session, since Playwright's event loop would run beside other modules' own."""
    path = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        expect.set_options(timeout=30_000)
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def page(browser, address):
    """It fails the test if a script throws, breaks the content security policy, or asks another host for anything."""
    faults = []
    with browser.new_context(base_url=address) as context:
        context.add_init_script("localStorage.token ??= 'secret'")
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda it: "Content Security Policy" in it.text and faults.append(it.text))
        page.on("request", lambda it: urlsplit(it.url).hostname == "127.0.0.1" or faults.append(it.url))
        yield page
        assert (faults, page.evaluate("window.hacked")) == ([], None)
