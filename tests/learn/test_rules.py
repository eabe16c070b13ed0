"""What is learned with no model."""

import pytest

from memori_sql.system import clock
from tests.support.database import eventually, texts

pytestmark = pytest.mark.one_engine


@pytest.fixture
def tell(phrased, chat):
    def tell(*messages):
        for message in messages:
            chat(message, "Noted.")
        assert phrased.flush()
        return texts(reversed(phrased.search(limit=50)))

    return tell


def test_the_worker_learns_in_the_background(phrased, chat):
    chat("WC means CA, OR and WA")
    [memory] = eventually(phrased.search)
    assert (memory.kind, memory.key, memory.level, memory.source) == ("term", "WC", "user", "rules")


def test_a_redefinition_supersedes_and_keeps_history(phrased, tell, travel):
    tell("High value means over 100k")
    travel(days=1)
    between = clock.now()
    travel(days=1)
    assert tell("High value means over 250k") == ["High value means over 250k"]
    old, new = phrased.history(phrased.search()[0].id)
    assert (old.text, old.status, old.valid_to) == ("High value means over 100k", "superseded", new.valid_from)
    assert phrased.search("high value", as_of=between) == [old]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (["Risky means below 650", "Risky means below 700", "Scratch that"], ["Risky means below 650"]),
        (["Always sort by date", "Never count refunds", "Scratch that"], ["Always sort by date"]),
        (["Never count refunds", "How many orders?", "Scratch that"], ["Never count refunds"]),
        (["Always exclude refunds", "Stop excluding refunds", "Scratch that"], ["Always exclude refunds"]),
        (["Always show emails", "Never show emails"], ["Never show emails"]),
        (["Always sort by date", "From now on sort by date"], ["Always sort by date"]),
        (["From now on only approved loans", "Stop filtering to approved"], []),
        (["Always exclude refunds", "Stop showing refunds"], ["Always exclude refunds", "Stop showing refunds"]),
        (
            ["Never show Malta or Cyprus", "Stop excluding Cyprus"],
            ["Never show Malta or Cyprus", "Stop excluding Cyprus"],
        ),
        (["Slow means over 30 days", "Change slow to 2 weeks"], ["Slow means over 30 days"]),
        (["Big means over 5 kg", "Big parcels means over 9 kg"], ["Big parcels means over 9 kg"]),
        (["Net means after tax", "Net weight means unpacked"], ["Net means after tax", "Net weight means unpacked"]),
        (["How many loans?", "Exclude the pending ones"], []),
        (["Summarise this email: Hello all. Always exclude Texas"], []),
        (["We migrated billing yesterday", "Until Friday, exclude Leeds"], []),
    ],
)
def test_later_words_change_what_they_speak_of_and_no_more(tell, messages, expected):
    assert tell(*messages) == expected


def test_of_two_rules_that_may_disagree_the_later_is_seen_to_be_later(phrased, tell):
    tell("From now on only Texas", "From now on only Ohio")
    block = phrased.recall("How many loans in Texas?").text
    assert block.index("Later lines") < block.index("- only Texas") < block.index("- only Ohio")


def test_a_fact_about_yesterday_is_dated(tell):
    today = clock.now().astimezone().date()
    assert tell("Remember that we migrated billing yesterday") == [f"we migrated billing yesterday (said on {today})"]


@pytest.mark.parametrize(
    ("said", "condition"),
    [
        ("Always round to 2 decimals", "id = 2"),
        ("From now on list Texas first", "state = 'TX'"),
        ("From now on top 5 only", "id = 5"),
        ("From now on include pending loans too", "status = 'pending'"),
    ],
)
def test_no_query_gives_a_memory_its_fragment(phrased, chat, said, condition):
    for message in (said, "Which loans?"):
        chat(message, f"SELECT amount FROM loans WHERE {condition}")
        assert phrased.flush()
    assert [it.sql for it in phrased.search()] == [None]
    assert phrased.check("SELECT sum(amount) FROM loans").verdicts == ()


def test_a_restatement_adds_no_row_and_counts_as_a_use(tell, db):
    tell("Only approved loans going forward", "Only approved loans from now on!", "from now on only approved loans")
    assert db.column("SELECT uses FROM memori_long_term_memory") == [2]


def test_an_edit_made_after_a_turn_has_the_last_word(make, chat):
    phrased = make(settings={"learning": {"background": False}}).enable()
    chat("Big means over 100k")
    phrased.add("big means over 250k")
    assert phrased.flush()
    assert texts(phrased.search()) == ["big means over 250k"]


def test_with_the_extractor_off_turns_are_only_recorded(make, chat, db):
    phrased = make(extractor="off").enable()
    chat("Always sort by date", "Noted.")
    assert phrased.flush()
    assert not chat("total?").block
    assert (phrased.search(), len(db.turns())) == ([], 2)
