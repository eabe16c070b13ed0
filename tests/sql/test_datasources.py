"""One user, and several databases."""

import litellm
import pytest

from memori_sql import scope
from tests.support.database import Database, texts
from tests.support.provider import extraction, operation

SHOP = "CREATE TABLE orders (id INT, status TEXT, amount INT, placed DATE); CREATE TABLE items (id INT, sku TEXT);"
KITCHEN = "CREATE TABLE orders (id INT, dish TEXT, seat INT, served DATE); CREATE TABLE cooks (id INT, grade INT);"
PAID, SENIOR, ROUND = "only paid orders", "only senior cooks", "always round to 2 decimals"


@pytest.fixture
def urls(tmp_path):
    made = {name: Database(f"sqlite:///{tmp_path / name}.db") for name in ("shop", "kitchen")}
    made["shop"].script(SHOP)
    made["kitchen"].script(KITCHEN)
    return {name: it.url for name, it in made.items()}


@pytest.fixture
def ask(provider):
    def with_schema(schema, question="How many are there?", answer="OK"):
        provider.answers.append(answer)
        messages = [{"role": "system", "content": schema}, {"role": "user", "content": question}]
        litellm.completion(messages=messages, **provider.route)
        return {it for it in (PAID, SENIOR, ROUND) if it in provider.last.block}

    return with_schema


@pytest.fixture
def taught(memori):
    memori.add(PAID, sql="orders.status = 'paid'")
    memori.add(SENIOR, sql="cooks.grade > 2")
    memori.add(ROUND)
    return memori


def outcomes(memori, sql):
    return {it.memory.text: it.outcome for it in memori.check(sql).verdicts}


def test_each_memory_applies_only_in_the_named_database_that_has_its_tables(taught, urls, ask):
    for name, url in urls.items():
        assert taught.sync_schema(url, datasource=name).datasource == name
    with scope(datasource="shop"):
        assert ask("You write SQL.") == {PAID, ROUND}
        assert outcomes(taught, "SELECT id FROM orders")[PAID] == "violated"
    with scope(datasource="kitchen"), scope(session_id="inner"):
        assert ask("You write SQL.", answer="SELECT id FROM orders") == {SENIOR, ROUND}
        assert set(texts(taught.recall("How many?").memories)) == {SENIOR, ROUND}
        assert outcomes(taught, "SELECT id FROM orders")[PAID] == "not applicable"
    assert taught.flush()
    assert taught.explain().checks[0].ok
    assert len(taught.search()) == 3


def test_without_a_name_the_prompts_tables_choose_among_the_synced_databases(taught, urls, ask):
    for url in urls.values():
        taught.sync_schema(url)
    for schema in (SHOP, KITCHEN):
        ask(schema)
        assert taught.flush()
    assert [ask(SHOP), ask(KITCHEN), ask(SHOP)] == [{PAID, ROUND}, {SENIOR, ROUND}, {PAID, ROUND}]
    assert ask("Table cooks has the columns id and grade. Table orders has dish and seat.") == {SENIOR, ROUND}
    assert ask("You write SQL.") == {PAID, SENIOR, ROUND}
    assert outcomes(taught, "SELECT dish FROM orders")[PAID] == "not applicable"
    assert taught.check("SELECT amount FROM orders").repaired_sql == "SELECT amount FROM orders WHERE status = 'paid'"


@pytest.mark.parametrize("synced", [[], ["shop"], ["shop", "kitchen"]])
def test_a_prompt_alone_makes_no_second_database_and_hides_no_memory(taught, urls, ask, synced):
    for name in synced:
        taught.sync_schema(urls[name])
    for schema in (SHOP, KITCHEN, "CREATE TABLE flights (id INT, gate TEXT)"):
        ask(schema)
        assert taught.flush()
    assert ask("CREATE TABLE flights (id INT, gate TEXT)") == {PAID, SENIOR, ROUND}
    assert synced[1:] or ask(SHOP) == ask(KITCHEN) == {PAID, SENIOR, ROUND}


def test_prompts_that_each_show_a_part_of_one_database_keep_the_rules_of_what_they_show(taught, ask):
    orders, cooks = SHOP.split(";")[0], KITCHEN.split(";")[1]
    for part in (orders, cooks):
        ask(part)
        assert taught.flush()
    assert ask(cooks, "Which cooks had orders?") == {PAID, SENIOR, ROUND}
    assert ask(f"{orders}; {cooks}") == {PAID, SENIOR, ROUND}
    assert taught.flush()
    assert ask(cooks) == {PAID, SENIOR, ROUND}


def test_the_same_database_at_another_address_takes_the_place_of_the_first(taught, urls, tmp_path):
    taught.sync_schema(urls["shop"])
    moved = Database(f"sqlite:///{tmp_path / 'moved.db'}")
    moved.script(SHOP.replace("status", "state"))
    assert texts(taught.sync_schema(moved.url).withheld) == [PAID]


def test_a_name_that_nothing_is_known_of_costs_no_memory(taught, urls, ask):
    taught.sync_schema(urls["shop"])
    with scope(datasource="shop"):
        assert PAID in ask("You write SQL.")


def test_extraction_is_shown_the_tables_of_the_turns_own_database(make, urls, ask, provider):
    memori = make().enable()
    for name, url in urls.items():
        memori.sync_schema(url, datasource=name)
    said = operation(PAID, kind="rule", quote=PAID, sql="orders.status = 'paid'", tables=["main.Orders"])
    provider.extracts.append(extraction(said))
    with scope(datasource="shop"):
        ask("You write SQL.", PAID)
    assert memori.flush()
    assert ("sku" in (shown := provider.extractions[-1].text), "dish" in shown) == (True, False)
    assert [(it.sql, it.tables) for it in memori.search()] == [("orders.status = 'paid'", ("orders",))]


def test_a_term_keeps_its_own_meaning_in_each_database(memori, urls, ask):
    for name, url in urls.items():
        memori.sync_schema(url, datasource=name)
    with scope(datasource="shop"):
        memori.add("big means an amount over 100", sql="orders.amount > 100")
    with scope(datasource="kitchen"):
        memori.add("big means a grade over 3", sql="cooks.grade > 3")
        ask("You write SQL.", "big means a grade over 5")
        assert memori.flush()
    for name, meaning in (("shop", "big means an amount over 100"), ("kitchen", "big means a grade over 5")):
        with scope(datasource=name):
            assert texts(memori.recall("How many are big?").memories) == [meaning]


def test_what_is_not_surely_about_another_database_still_applies(taught, urls):
    for name, url in urls.items():
        taught.sync_schema(url, datasource=name)
    general = taught.add("always list the items in a table, largest first")
    unknown = taught.add("only approved loans", sql="loans.status = 'approved'")
    with scope(datasource="kitchen"):
        assert general in taught.recall("Which cooks?").memories
    assert outcomes(taught, "SELECT count(*) FROM orders")[PAID] == "violated"
    assert outcomes(taught, "SELECT * FROM loans")[unknown.text] == "violated"


def test_sharing_a_term_keeps_the_teams_meaning_in_another_database(memori, urls):
    for name, url in urls.items():
        memori.sync_schema(url, datasource=name)
    team = memori.add("big means an amount over 100", sql="orders.amount > 100", level="namespace")
    with scope(datasource="kitchen"):
        own = memori.add("big means a grade over 3", sql="cooks.grade > 3")
    memori.share(own.id)
    for name, meaning in (("shop", team.text), ("kitchen", own.text)):
        with scope(datasource=name, user_id="other"):
            assert texts(memori.recall("How many are big?").memories) == [meaning]
