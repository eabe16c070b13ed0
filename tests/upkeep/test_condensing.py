import json

import pytest

from memori_sql import Upkeep
from tests.support.database import texts
from tests.support.provider import Failure

NOTES = ["the depot opens at 6", "the depot has 4 docks", "the depot is run by Kim"]
JOINED = "; ".join(NOTES)


@pytest.fixture
def with_model(provider):
    return {"provider_config": provider.config}


@pytest.fixture
def condensed(make, travel):
    def run(**options):
        memori = make(**options)
        sources = [memori.add(text, importance="low") for text in NOTES]
        travel(days=31)
        assert memori.upkeep() == Upkeep(condensed=3)
        [summary] = memori.search("depot")
        return memori, summary, sources

    return run


def test_old_unimportant_memories_become_a_summary_that_keeps_its_sources(condensed):
    memori, summary, sources = condensed()
    assert (summary.kind, summary.text, summary.sources) == ("summary", JOINED, tuple(it.id for it in sources))
    assert [(it.text, it.status) for source in summary.sources for it in memori.history(source)] == [
        (text, "condensed") for text in NOTES
    ]
    assert memori.upkeep() == Upkeep(promoted=1)


def test_rules_definitions_and_other_peoples_notes_are_never_condensed(memori, travel):
    for number in range(3):
        memori.add(f"always skip depot {number}", importance="low")
        memori.add(f"depot class {number} means over {number} docks", importance="low")
        memori.add(f"the depot has {number} cats", importance="low", user_id=f"user {number}")
        memori.add(f"the depot has {number} vans")
    travel(days=31)
    assert memori.upkeep() == Upkeep(expired=6, promoted=3)
    assert len(memori.search(limit=20)) == 6


@pytest.mark.parametrize(
    ("answer", "verdict", "is_kept"),
    [
        ("Kim's depot has 4 docks and opens at 6", True, True),
        ("Kim's depot has 5 docks and opens at 6", True, False),
        ("Kim's depot opens at 6", True, False),
        ("Kim's depot has 4 docks and never opens at 6", False, False),
    ],
)
def test_a_models_summary_is_kept_only_if_it_is_faithful(condensed, provider, with_model, answer, verdict, is_kept):
    provider.answers += [json.dumps({"summary": answer}), json.dumps({"same": verdict})]
    assert condensed(**with_model)[1].text == (answer if is_kept else JOINED)


def test_condensing_goes_on_when_the_model_is_down(condensed, provider, with_model):
    provider.answers.append(Failure(503))
    assert condensed(**with_model)[1].text == JOINED


def test_sources_outlast_retention_until_their_summary_goes(condensed, travel, db):
    memori, _, _ = condensed(settings={"upkeep": {"closed_memory_days": 1}})
    travel(days=2)
    assert memori.upkeep() == Upkeep(promoted=1)
    travel(days=30)
    assert memori.upkeep() == Upkeep(expired=1)
    travel(days=2)
    memori.upkeep()
    assert db.rows("SELECT text FROM memori_long_term_memory") == []


def test_erasing_a_source_erases_the_summary_that_repeats_it(condensed, db):
    memori, summary, sources = condensed()
    memori.update(summary.id, "Kim runs the depot")
    memori.erase(memory_id=sources[2].id)
    assert "kim" not in db.everything().lower()
    assert texts(memori.history(sources[0].id)) == NOTES[:1]


def test_erasing_a_summary_erases_its_sources(condensed, db):
    memori, summary, _ = condensed()
    assert memori.erase(memory_id=summary.id) == 4
    assert "depot" not in db.everything()


@pytest.mark.parametrize("db", ["sqlite", "postgres", "pgvector"], indirect=True)
def test_vectors_suggest_duplicates_and_only_those_that_the_model_confirms_are_merged(embedding, provider, with_model):
    provider.embed = lambda texts: [[1.0, 0, 0] if "fiscal" in text or "owe" in text else [0, 1.0, 0] for text in texts]
    provider.default_answer = lambda it: json.dumps({"same": it.text.count("year starts") == 2})
    memori = embedding(**with_model)
    distinct = [
        "the fiscal year starts in February",
        "the fiscal year ends in February",
        "the fiscal year starts in March",
        "banks owe the clients",
        "clients owe the banks",
    ]
    memori.add_many(["in February the fiscal year starts anew", *distinct])
    assert memori.upkeep().merged == 1
    assert set(texts(memori.search(limit=9))) == {"in February the fiscal year starts anew", *distinct[1:]}


@pytest.mark.parametrize("same", [True, False])
def test_a_model_decides_on_paraphrases_but_is_never_asked_about_other_numbers(embedding, provider, with_model, same):
    provider.default_answer = json.dumps({"same": same})
    memori = embedding(**with_model)
    memori.add_many(["the year starts on day 32", "the year begins on day 32", "the year starts on day 33"])
    memori.add_many(["always hide risky customers", "always hide dangerous clients"])
    assert memori.upkeep().merged == same
    [call] = provider.calls
    assert "33" not in call.text
