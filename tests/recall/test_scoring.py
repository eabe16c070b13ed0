import random

import pytest

from tests.support.database import texts

ONLY_RELEVANCE = {"relevance_weight": 1, "importance_weight": 0, "recency_weight": 0, "scope_weight": 0}
WORDS = "loan rate branch score state refund margin net gross day month client order 客户 订单 7 CA".split()  # noqa: SIM905


def test_a_named_term_and_all_that_it_depends_on_are_found(memori):
    memori.add_many(f"the margin by region report number {number} is by region" for number in range(80))
    needed = ["margin = net revenue / bookings", "net revenue = sales - refunds", "refund means a negative payment"]
    memori.add_many(needed)
    assert texts(memori.recall("margin by region report?").memories)[:3] == needed
    assert needed[0] in texts(memori.search("margin by region report?", limit=1))
    memori.add("sale means an order that is booked", sql="kind = bookable")
    memori.add("bookable means paid or invoiced")
    assert "bookable means" in memori.recall("sales?").text


def test_definitions_that_depend_on_each_other_end(memori):
    memori.add_many(["alpha means twice beta", "beta means half alpha"])
    assert len(memori.recall("alpha").memories) == 2


@pytest.mark.parametrize(
    ("weight", "first"),
    [("relevance", "best"), ("importance", "important"), ("recency", "recent"), ("scope", "narrow")],
)
def test_each_weight_puts_its_own_first(make, travel, weight, first):
    memori = make(settings={"recall": dict.fromkeys(ONLY_RELEVANCE, 0) | {f"{weight}_weight": 1}})
    memori.add("refund window best")
    memori.add("refund important", importance="high")
    memori.add("refund narrow", level="session", session_id="s")
    travel(days=5)
    memori.add("refund recent")
    assert memori.search("refund window", session_id="s")[0].text.endswith(first)


def test_relevance_means_the_same_in_two_rows_as_in_hundreds(make):
    memori = make(settings={"recall": ONLY_RELEVANCE})
    memori.add_many(["the fiscal year starts in February", "refunds are negative rows"])
    questions = ("the fiscal year starts in February", "revenue for this fiscal year", "which branch opened last year?")
    small = [memori.search(question)[0].score for question in questions]
    memori.add_many(f"category {number} holds some spare parts" for number in range(300))
    assert [memori.search(question)[0].score for question in questions] == pytest.approx(small, abs=0.02)
    assert small[0] > small[1] > memori._settings.recall.min_relevance > small[2]


def test_both_databases_give_the_same_ranking(sqlite_db, postgres_db, opened):
    chance = random.Random(4)
    memories = [" ".join(chance.choices(WORDS, k=chance.randint(2, 7))) for _ in range(400)]
    questions = [" ".join(chance.choices(WORDS, k=chance.randint(1, 5))) for _ in range(40)]
    rankings = []
    for db in (sqlite_db, postgres_db):
        memori = opened(db.url)
        memori.add_many(memories)
        rankings.append([texts(memori.search(question, limit=10)) for question in questions])
    assert rankings[0] == rankings[1]
    assert all(len(found) == 10 for found in rankings[0])


def test_the_count_of_an_owners_memories_follows_every_change(memori, db):
    def counts():
        return sorted(db.column("SELECT memories FROM memori_owners"))

    first, _, _ = (memori.add(text) for text in ("a means 1", "b means 2", "b means 3"))
    memori.add("c means 4", user_id="other")
    assert counts() == [1, 2]
    memori.forget(first.id)
    db.rows("DELETE FROM memori_long_term_memory WHERE user_id = 'other'")
    assert counts() == [1]
