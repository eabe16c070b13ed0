"""A rule is in force, or visibly not."""

import litellm
import pytest

from memori_sql.errors import InvalidInputError
from tests.support.database import Database, texts
from tests.support.provider import ANSWER, Failure

APPROVED = "loans.status = 'approved'"
LOCKED = {"level": "namespace", "locked": True}


@pytest.fixture
def bank(tmp_path):
    made = Database(f"sqlite:///{tmp_path / 'bank.db'}")
    made.script("CREATE TABLE loans (id INT, status TEXT); INSERT INTO loans VALUES (1, 'approved'), (2, 'rejected')")
    return made


def test_no_prompt_hides_a_memory(memori, provider):
    rule = memori.add("Only paid orders", sql="orders.paid = 1", **LOCKED)
    term = memori.add("Big means a total over 100", sql="orders.total > 100")
    for ddl in ["orders (total INT, paid INT, region TEXT)", "orders (depot TEXT, kg INT)", "depots (city TEXT)"] * 2:
        messages = [{"role": "system", "content": f"CREATE TABLE {ddl}"}, {"role": "user", "content": "Any big ones?"}]
        litellm.completion(messages=messages, **provider.route)
        assert (rule.text in provider.last.block, term.text in provider.last.block) == (True, True)
        assert memori.flush()
        assert rule in [it.memory for it in memori.check("SELECT depot, kg FROM orders").violations]


@pytest.mark.parametrize("fits", ["the rules", "nothing"])
def test_a_request_that_is_too_long_goes_again_with_the_rules_alone_or_is_reported(memori, provider, chat, fits):
    rule = memori.add("Only approved loans", sql=APPROVED, **LOCKED)
    memori.add("Big means over 100")
    too_much = "Big means" if fits == "the rules" else "<memory>"
    provider.default_answer = lambda it: Failure(400, "the prompt is too long") if too_much in it.text else ANSWER
    chat("How many big loans?")
    is_sent = fits == "the rules"
    assert [APPROVED in it.text for it in provider.calls] == [True, True] + [False] * (not is_sent)
    assert [(it.memory.id, it.injected) for it in memori.explain().memories] == [(rule.id, is_sent)]
    assert (memori.health().ok, list(memori.health().broken_rules)) == (is_sent, [rule.id] * (not is_sent))


def test_a_filter_with_no_kind_is_a_rule_however_it_is_worded(memori):
    wordings = {"ann": "Only approved loans", "bo": "Rejected ones are noise", "cy": "Abgelehnte zählen nicht"}
    kinds = [memori.add(text, sql=APPROVED, user_id=user).kind for user, text in wordings.items()]
    assert kinds == ["preference", "rule", "rule"]
    assert [(it.kind, len(it.memories)) for it in memori.suggestions()] == [("agreement", 3)]
    assert not memori.check("SELECT * FROM loans", user_id="bo").ok
    assert memori.add("Loans belong to clients", sql="loans.client = clients.id").kind == "fact"


def test_a_locked_filter_holds_though_it_is_called_a_fact(memori, bank):
    memori.add("Rejected ones are noise", kind="fact", sql=APPROVED, **LOCKED)
    assert f"so also filter on {APPROVED}" in memori.recall("Total?").text
    with memori.enforce(bank.engine):
        assert (bank.column("SELECT id FROM loans"), memori.check("SELECT id FROM loans").ok) == ([1], False)


def test_rewording_a_locked_rule_does_not_take_its_filter_off(memori):
    rule = memori.add("Only aproved loans", key="approved", kind="rule", sql=APPROVED, **LOCKED)
    with pytest.raises(InvalidInputError, match="would lose its filter"):
        memori.update(rule.id, "Only approved loans", locked=True)
    with pytest.raises(InvalidInputError, match="would lose its filter"):
        memori.add("Only approved loans", key="approved", kind="rule", **LOCKED)
    assert memori.update(rule.id, "Only approved loans", sql=APPROVED, locked=True).sql == APPROVED
    assert memori.update(rule.id, "Prefer approved loans", sql="", locked=True).sql is None


def test_a_rules_text_and_filter_never_disagree(memori):
    rule = memori.add("Only loans with status A", sql="loans.status = 'A'")
    with pytest.raises(InvalidInputError, match="no longer says"):
        memori.update(rule.id, "Only loans with status I", sql=rule.sql)
    assert memori.update(rule.id, "Only loans with status I").sql is None


@pytest.mark.parametrize(
    ("sql", "known_by", "fault"),
    [
        ("loan.status = 'approved'", "sync", "there is no table loan"),
        ("loan.status = 'approved'", "enforce", "no database that `enforce` guards has its table"),
        ("loans.state = 'approved'", "sync", "there is no column loans.state"),
        ("stage = 'approved'", "sync", "no table has its columns"),
        ("loans.status = = 'approved'", "nothing", "its SQL cannot be parsed"),
        (APPROVED, "sync", None),
        ("l.status = 'approved'", "sync", None),
        (APPROVED, "enforce", None),
    ],
)
def test_a_locked_rule_that_cannot_hold_shows_in_health(memori, bank, sql, known_by, fault):
    rule = memori.add("Only good ones", kind="rule", sql=sql, **LOCKED)
    if known_by == "sync":
        memori.sync_schema(bank.url)
    elif known_by == "enforce":
        with memori.enforce(bank.engine):
            bank.rows("SELECT id FROM loans")
    assert (memori.health().ok, memori.health().broken_rules) == (not fault, {rule.id: fault} if fault else {})


def test_a_lock_wins_over_a_users_rule_and_the_lead_is_told(memori):
    own = memori.add("Only rejected loans", sql="loans.status = 'rejected'")
    lock = memori.add("Only approved loans", sql=APPROVED, **LOCKED)
    assert memori.recall("How many loans?").memories == (lock,)
    assert memori.check("SELECT id FROM loans").repaired_sql == "SELECT id FROM loans WHERE status = 'approved'"
    [told] = memori.suggestions()
    assert (told.kind, told.memories) == ("conflict", (lock, own))
    memori.accept(told.id)
    assert (texts(memori.search()), memori.suggestions()) == ([lock.text], [])
