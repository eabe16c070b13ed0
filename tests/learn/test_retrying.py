"""A model that cannot be used makes turns wait, and a parked turn can be run again."""

import pytest
from typer.testing import CliRunner

from memori_sql.apps.cli import app
from tests.support.database import eventually, texts
from tests.support.provider import Failure, extraction, operation, verbatim

pytestmark = pytest.mark.one_engine


@pytest.fixture
def parked(make, chat, provider):
    def park(message):
        memori = make().enable()
        provider.default_extract = "I would rather not."
        chat(message, "Noted.")
        assert memori.flush()
        provider.default_extract = verbatim(kind="term", key="big")
        return memori

    return park


@pytest.mark.parametrize("status", [200, 400, 401, 402, 404, 429, 503])
def test_turns_wait_out_a_model_that_is_away(make, provider, chat, db, status):
    memori = make().enable()
    provider.default_extract = provider.default_answer = Failure(status)
    chat("The ledger is rebuilt nightly", "Noted.")
    eventually(lambda: db.turns()[0].outages > 4)
    health = memori.health()
    assert (health.ok, health.database, health.pending, health.parked) == (False, "ok", 1, 0)
    assert "openai/scripted" in health.extraction_error
    assert "The ledger is rebuilt nightly" in memori.recall("total?").text
    provider.default_extract = verbatim()
    assert memori.flush()
    assert (texts(memori.search()), memori.health().ok) == (["The ledger is rebuilt nightly"], True)


def test_a_parked_turn_shows_in_health_and_can_be_run_again(parked):
    memori = parked("big is over 5")
    assert (memori.health().ok, memori.retry(user_id="bo"), memori.retry()) == (False, 0, 1)
    assert memori.flush()
    assert (texts(memori.search()), memori.health().ok) == (["big is over 5"], True)


def test_the_command_line_does_the_same(parked, db):
    memori = parked("big is over 5")
    assert "1 turns wait again" in CliRunner().invoke(app, ["retry", "--database", db.url]).output
    assert memori.flush()
    assert texts(memori.search()) == ["big is over 5"]


def test_it_undoes_no_later_change(parked, chat, provider):
    memori = parked("big is over 5")
    chat("big is over 9", "Noted.")
    assert memori.flush()
    memori.retry()
    assert memori.flush()
    assert texts(memori.search()) == ["big is over 9"]
    assert provider.extractions[-1].shown["Later message, which outranks the NEW one"] == ["big is over 9"]


def test_it_does_not_bring_back_what_was_forgotten(parked, provider):
    memori = parked("Always skip Leeds")
    memori.forget(memori.search()[0].id)
    provider.default_extract = extraction(operation("Leave out Leeds", quote="skip Leeds", kind="rule"))
    memori.retry()
    assert memori.flush()
    assert memori.search() == []
