"""Which memories a question is given, among hundreds."""

import pytest

from tests.support.database import texts
from tests.support.provider import extraction, operation

pytestmark = pytest.mark.one_engine


@pytest.fixture
def crowded(make):
    memori = make(token_budget=250).enable()
    memori.add_many(f"The amount of loans is loaded by job number {it}" for it in range(100))
    memori.add_many({"text": f"band {it} means an amount over {it}", "sql": f"amount > {it}"} for it in range(100))
    return memori


@pytest.mark.parametrize(
    ("key", "question"),
    [
        ("Stammkunde", "Umsatz der Stammkunden"),
        ("Großkunde", "Wie hoch ist der Jahresgroßkundenumsatz?"),
        ("cliente fiel", "¿Cuántos clientes fieles hay?"),
        ("крупный клиент", "Сколько у нас крупных клиентов?"),
        ("duży klient", "ilu dużych klientów mamy"),
        ("balina", "balinalarımızın sayısı"),
        ("고래", "고래는 몇 명이죠"),
        ("プレミアムユーザーランク", "プレミアムユーザーランクの人数は"),
        ("ลูกค้าประจำ", "มีลูกค้าประจำกี่คน"),
        ("عميل", "كم عدد العميلات"),
        ("बड़ा ग्राहक", "बड़े ग्राहकों की संख्या"),
    ],
)
def test_a_term_is_found_inflected_or_joined_with_those_that_it_builds_on(crowded, key, question):
    crowded.add("band 7, but later", kind="term", key=key)
    assert texts(crowded.recall(question).memories)[:2] == ["band 7, but later", "band 7 means an amount over 7"]


def test_a_short_key_is_not_found_in_other_words(memori):
    for key in ("rate", "cat", "AR"):
        memori.add("something else", kind="term", key=key)
    memori.add("something more")
    assert texts(memori.recall("ratio per category that we operate in the area").memories)[0] == "something more"


def test_a_fact_that_changes_queries_comes_with_its_table_and_outranks_notes(crowded, chat, provider, travel):
    fact = operation("Sums are stored in cents", kind="fact", effect="query", tables=["loans"])
    later = [operation(f"note {it}", kind="term", key=it, quote="cents") for it in "uvwxyz"]
    provider.extracts.append(extraction(fact, operation("Bo looks after it", quote="cents", tables=["loans"]), *later))
    chat("Sums are stored in cents", "Noted.")
    assert crowded.flush()
    travel(days=9)
    for question in ("What is the total amount of loans?", "貸付の合計は"):
        recall = crowded.recall(question)
        assert (recall.memories[0].text, recall.tokens <= 250) == ("Sums are stored in cents", True)
    assert "cents" not in crowded.recall("貸付の合計は", user_id="bo").text


def test_an_added_fact_does_so_if_it_is_important_or_has_a_fragment(memori, chat):
    chat("Hello", "Hi.")
    assert memori.flush()
    memori.add("credit_score 300 stands in for unknown", kind="fact", importance="high")
    memori.add("Bins hold ten each", kind="fact", sql="bins.size * 10")
    chat("Any loans?")
    assert [it.memory.text for it in memori.explain().memories if it.reason == "table"] == [
        "credit_score 300 stands in for unknown"
    ]


def test_a_term_that_was_taught_lately_is_offered_to_a_question_in_another_language(crowded, chat, provider):
    provider.extracts.append(extraction(operation("Brocken sind ab 30 kg", kind="term", key="Brocken")))
    chat("Brocken sind ab 30 kg", "Gut.")
    assert crowded.flush()
    assert "- Brocken sind ab 30 kg" in crowded.recall("How many chunks?").text
