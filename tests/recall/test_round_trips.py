"""How often a call waits for Postgres before the model is asked."""

import litellm
import pytest

from tests.conftest import SCHEMA
from tests.support.provider import ANSWER
from tests.support.relay import Relay

EXAMPLE = "SELECT count(*) FROM loans WHERE status = 'approved' AND credit_score < 600 AND amount > 9000"


@pytest.mark.parametrize("keeps_history", [False, True])
def test_a_call_takes_one_round_trip_and_another_to_vet_an_example(opened, postgres_db, provider, keeps_history):
    relay = Relay(postgres_db.url)
    memori = opened(relay.url, settings={"learning": {"background": False}}).enable()
    memori.add("only approved loans", sql="loans.status = 'approved'", level="namespace")
    for rule in ("always round amounts", "always sort loans by state", "never show the loans' id"):
        memori.add(rule)
    memori.add("risky means a jumbo loan with a score under 600", sql="loans.credit_score < 600")
    memori.add("jumbo means over 9000", sql="loans.amount > 9000")
    memori.add("Amounts of loans are in cents", kind="fact", importance="high")
    memori.add("Texas loans are serviced in Austin")
    history, asked_after = [], []
    provider.default_answer = lambda _: asked_after.append(relay.round_trips) or ANSWER

    def trips(question):
        said = [*history * keeps_history, {"role": "user", "content": question}]
        assert memori.flush()
        before = relay.round_trips
        litellm.completion(messages=[{"role": "system", "content": SCHEMA}, *said], **provider.route)
        history.extend([said[-1], {"role": "assistant", "content": ANSWER}])
        return asked_after[-1] - before

    for warming_up in ("What is the sum of risky loans?", "What is the mean of risky loans?", "Largest risky loan?"):
        trips(warming_up)
    assert trips("What is the least of risky loans?") == 1
    memori.add("How many risky loans are there in all?", kind="example", sql=EXAMPLE)
    assert trips("How many risky loans are there in Texas?") == 2
    assert all(it in provider.last.text for it in ("only approved", "jumbo means", "cents", "Austin", EXAMPLE))
    memori.close()
    relay.close()
