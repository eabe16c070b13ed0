"""A rule is never silently off."""

import litellm
import pytest

from tests.support.database import Database, texts


def rules(table, count, **options):
    return [{"text": f"never set {it} of {table}", "sql": f"{table}.c{it} = 0", **options} for it in range(count)]


def test_the_default_budget_stretches_for_the_rules_of_the_questions_table(memori):
    memori.add_many(rules("loans", 150))
    memori.add_many(rules("cards", 300, level="namespace", locked=True))
    memori.add("big means over 5")
    recall = memori.recall("How many big loans?")
    assert sorted(texts(recall.memories)[:151]) == sorted(
        [*(it["text"] for it in rules("loans", 150)), "big means over 5"]
    )
    assert 3_000 < recall.tokens < 5_000
    assert memori.health().omitted_rules == ()


@pytest.mark.parametrize(("options", "count", "limit"), [({}, 400, 6_600), ({"token_budget": 250}, 15, 250)])
def test_a_rule_that_does_not_fit_is_warned_of_once_and_shows_in_health(make, chat, caplog, options, count, limit):
    memori = make(**options).enable()
    memori.add_many(rules("loans", count))
    chat("How many loans?")
    recall = memori.recall("How many loans?")
    assert recall.tokens <= limit
    assert () != memori.health().omitted_rules == tuple(sorted(it.id for it in recall.omitted))
    assert caplog.text.count("left out of its block for lack of room") == 1


@pytest.mark.parametrize("role", ["system", "user"])
def test_ddl_that_lacks_a_column_withholds_nothing(memori, chat, provider, role):
    rule = memori.add("only approved loans", sql="loans.status = 'approved'", level="namespace", locked=True)
    messages = [{"role": role, "content": "CREATE TABLE loans (id INT);"}, {"role": "user", "content": "Any loans?"}]
    litellm.completion(messages=messages, **provider.route)
    assert memori.flush()
    assert memori.recall("Any loans?").memories == (rule,)
    assert not memori.check("SELECT id FROM loans").ok


def test_check_holds_a_query_to_a_rule_whose_column_is_gone_but_adds_no_filter_that_cannot_run(memori, tmp_path):
    memori.add("only approved loans", sql="loans.status = 'approved'", level="namespace", locked=True)
    (bank := Database(f"sqlite:///{tmp_path / 'bank.db'}")).script("CREATE TABLE loans (id)")
    memori.sync_schema(bank.url)
    check = memori.check("SELECT id FROM loans")
    assert (check.ok, check.repaired_sql) == (False, None)


def prompted(memori, provider, ddl):
    litellm.completion(
        messages=[{"role": "system", "content": ddl}, {"role": "user", "content": "Hi"}], **provider.route
    )
    assert memori.flush()


def test_a_rule_on_a_table_that_refers_to_the_questions_bears_on_it(memori, provider):
    prompted(memori, provider, "CREATE TABLE clients (id INT); CREATE TABLE loans (owner INT REFERENCES clients (id));")
    memori.add_many(rules("loans", 15))
    assert len(memori.recall("Which clients borrowed most?", session_id="new").memories) == 15


def test_a_pruned_column_does_not_move_a_rule_to_another_table(memori, provider):
    prompted(memori, provider, "CREATE TABLE loans (id INT); CREATE TABLE payments (id INT, status TEXT);")
    memori.add("only approved loans", sql="status = 'approved'")
    assert memori.check("SELECT * FROM payments").repaired_sql is None
    assert [it.outcome for it in memori.check("SELECT * FROM loans").verdicts] == ["violated"]
