"""The inspector on a loopback port of this process, and a page of it in Chromium."""

import httpx
import pytest

from memori_sql import Assistant
from memori_sql.apps.server.application import for_one_lead
from tests.support import browsers, servers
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
def assistant(team, bank, provider):
    options = {name: provider.route[name] for name in ("api_base", "api_key")}
    return Assistant(team, bank.url, model=provider.route["model"], model_options=options)


@pytest.fixture
def address(team, assistant):
    with servers.running(for_one_lead(team, assistant, "lena", "secret")) as address:
        yield address


@pytest.fixture
def client(address):
    with httpx.Client(base_url=f"{address}/api/", headers={"Authorization": "Bearer secret"}, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    yield from browsers.chromium()


@pytest.fixture
def page(browser, address):
    with browsers.watched(browser, base_url=address) as page:
        page.context.add_init_script("localStorage.token ??= 'secret'")
        yield page
