import json
import threading

import pytest

from memori_sql.recall.query import PLANNER_PROMPT
from tests.support.provider import Failure

pytestmark = pytest.mark.one_engine

CHURN = "churned customers have not ordered for 90 days"


@pytest.fixture
def planning(make):
    def start(**recall):
        memori = make(settings={"recall": {"planner": True, "planner_deadline_seconds": 30} | recall}).enable()
        memori.add(CHURN)
        return memori

    return start


def test_the_rewrite_finds_what_the_question_alone_does_not(planning, provider, chat, db):
    planning()
    provider.answers.append(json.dumps({"search": "churned customers"}))
    assert CHURN in chat("How many clients have we lost?").block
    assert CHURN in chat("How many clients have we lost?").block
    assert [PLANNER_PROMPT in call.text for call in provider.calls] == [True, False, False]
    assert {turn.question for turn in db.turns()} == {"How many clients have we lost?"}


@pytest.mark.parametrize(
    "answer", [Failure(500), "not JSON", '{"search": ""}', '{"search": "parrots \\u0000"}'], ids=str
)
def test_a_failed_or_wrong_rewrite_leaves_plain_full_text(planning, provider, chat, answer):
    planning()
    provider.answers.append(answer)
    assert CHURN in chat("How many churned customers?").block


def test_a_slow_planner_is_not_waited_for(planning, provider, chat):
    planning(planner_deadline_seconds=0.05)
    released = threading.Event()
    provider.default_answer = lambda request: str(PLANNER_PROMPT not in request.text or released.wait(60))
    assert CHURN in chat("How many churned customers?").block
    released.set()


def test_without_a_model_a_search_says_so_and_goes_on(planning, caplog):
    assert planning().search("churned")[0].text == CHURN
    assert "no model is known" in caplog.text


def test_it_is_off_by_default(memori, provider, chat):
    chat("How many clients have we lost?")
    assert len(provider.calls) == 1
