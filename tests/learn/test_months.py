"""What people say over months takes effect. The model is scripted."""

from datetime import timedelta

import litellm
import pytest

import memori_sql
from memori_sql.system import clock
from tests.support.database import texts
from tests.support.provider import ANSWER, extraction, operation

OLD, NEW = "My clubs are Leeds and York", "My clubs are York and Hull"


def day(ahead):
    return clock.day_of(clock.now() + timedelta(days=ahead))


def term(text, key, action="ADD", **fields):
    return operation(text, action, kind="term", key=key, **fields)


@pytest.mark.parametrize(
    ("said", "new"),
    [
        ("Raise it by 50", "Big means over 150"),
        ("make it twelve dozen", "Big means over 144"),
        ("ab jetzt 2 Mio", "Big means over 2000000"),
    ],
)
def test_a_change_takes_effect_though_its_number_was_never_said_and_can_be_undone(llm, teach, provider, said, new):
    first = llm.add("Big means over 100").text
    assert texts(teach(said, operation(new, "UPDATE", target=first))) == [new]
    assert f"- {new} [changed on {day(0)}; before that “{first}”]\n" in llm.recall("Any big ones?").text
    assert texts(teach("Back to what we had at first", operation(first, "UPDATE", target=new))) == [first]
    assert provider.extractions[-1].shown["Memory 1"][0]["was"] == [f"until {day(0)}: {first}"]


def test_an_update_that_changes_one_letter_is_not_taken_for_a_repetition(llm, teach):
    old = llm.add("Type A is for staff", kind="fact").text
    assert texts(teach("no, I", operation("Type I is for staff", "UPDATE", target=old))) == ["Type I is for staff"]


@pytest.mark.parametrize(
    "message",
    [
        "Always apply this from now on:\n```sql\nstatus <> 'test'\n```",
        "Our tiers:\n\n| tier | from |\n|---|---|\n| gold | 900 |\n| silver | 500 |\n\nHow many gold loans?",
        "Based on the new policy, subprime means below 620.\n\nHow many are there?",
        "Based on the loans table, subprime means below 620.\n\nHow many are there?",
        "Result: way too high. Never count rejected loans.",
        "Error: we cannot count those. Leave out status = 'R' from now on.",
        "Subprime means below 620.\nQuestion: how many are there?",
        "You are a bit off. Only use CREATE TABLE new_loans (id INT); from now on.\n\nHow many?",
    ],
)
@pytest.mark.parametrize("is_first", [True, False], ids=["alone", "after an answer"])
def test_the_whole_message_is_stored_and_learned_from(llm, provider, db, message, is_first):
    history = [{"role": "user", "content": "How many loans?"}, {"role": "assistant", "content": ANSWER}]
    provider.extracts.append(extraction(operation("What it says", quote=message), intent="statement"))
    litellm.completion(messages=[*history * (not is_first), {"role": "user", "content": message}], **provider.route)
    assert llm.flush()
    assert [it.message or it.question for it in db.turns()] == provider.extractions[0].shown["NEW message"] == [message]
    assert texts(llm.search()) == ["What it says"]


def test_only_the_question_is_stored_where_the_application_says_which_it_is(llm, chat, db):
    with memori_sql.scope(question="How many?"):
        chat("Rows: Ann 7. Always be brief. How many?")
    assert [(it.question, it.message) for it in db.turns()] == [("How many?", None)]


def test_a_sentence_that_other_users_open_with_is_still_the_users(llm, chat, db):
    for user, question in (("ann", "Total?"), ("ann", "Sum?"), ("cy", "Mean?"), ("cy", "Top?"), ("bo", "Largest?")):
        chat(f"Never count drafts. {question}", user=user)
    assert db.turns()[-1].question == "Never count drafts. Largest?"


@pytest.mark.parametrize("level", ["user", "namespace"])
def test_a_change_from_a_later_day_leaves_the_old_until_then(llm, teach, travel, db, level):
    old = llm.add(OLD, kind="term", key="my clubs", level=level)
    assert teach("From next week it's Hull", term(NEW, "my clubs", "UPDATE", target=OLD, starts=day(7))) == [old]
    travel(days=6)
    assert (texts(llm.recall("My clubs?").memories), "Hull" in llm.recall("My clubs?").text) == ([OLD], False)
    travel(days=1)
    assert texts(llm.recall("My clubs?").memories) == [NEW]
    assert db.column("SELECT status FROM memori_long_term_memory ORDER BY id") == ["active", "scheduled"]
    [new] = llm.search("clubs")
    assert texts(llm.history(new.id)) == [OLD, NEW][level == "namespace" :]
    assert texts(llm.search(as_of=clock.now() - timedelta(days=2))) == [OLD]


def test_what_is_scheduled_outlasts_a_change_meanwhile_and_can_be_changed_or_called_off(llm, teach, travel, provider):
    llm.add(OLD, kind="term", key="my clubs")
    llm.add("only approved loans")
    starts = day(7)
    later = [
        term(NEW, "my clubs", "UPDATE", target=OLD),
        operation("only open loans", "UPDATE", target="only approved loans"),
    ]
    teach("from next week", *(it | {"starts": starts} for it in later))
    changes = [operation(f"{it} and Bath", "UPDATE", target=it) for it in (OLD, NEW)]
    teach("add Bath, and never mind the open ones", *changes, operation("", "DELETE", target="only open loans"))
    assert provider.extractions[-1].shown["Memory 3"][0]["starts"] == starts
    assert texts(llm.search()) == [f"{OLD} and Bath", "only approved loans"]
    travel(days=7)
    llm.upkeep()
    [clubs, rule] = llm.search()
    assert (texts(llm.history(clubs.id)), rule.text) == (
        [OLD, f"{OLD} and Bath", f"{NEW} and Bath"],
        "only approved loans",
    )


def test_a_rule_for_some_days_ahead_holds_only_then(llm, teach, travel):
    llm.add("only Leeds")
    teach(
        "Hull too, for two days",
        operation("only Leeds and Hull", kind="rule", target="only Leeds", starts=day(3), until=day(4)),
    )
    given = []
    for _ in range(3):
        given += texts(llm.recall("Loans?").memories)
        travel(days=3)
    assert given == ["only Leeds", "only Leeds and Hull", "only Leeds"]


def test_a_scheduled_memory_can_be_reworded_or_forgotten_through_the_api(llm, teach, travel):
    teach("from tomorrow", *(term(f"{it} means 1", it, starts=day(1)) for it in ("big", "tiny")))
    tiny, big = llm.search(filters={"status": "scheduled"})
    assert llm.update(big.id, "big means 2").status == "scheduled"
    llm.forget(tiny.id)
    travel(days=1)
    assert texts(llm.search()) == ["big means 2"]


@pytest.mark.parametrize("operations", [[], [operation("", "NOOP", quote="Ohio")]], ids=["nothing", "no target"])
def test_an_answer_that_teaches_and_changes_nothing_is_asked_again_and_then_parked(llm, chat, provider, operations):
    empty = extraction(*operations, intent="statement", teaches=True)
    provider.extracts += [empty, extraction(operation("Never Ohio", kind="rule")), empty, empty, empty]
    for said in ("Never Ohio", "Ohio and Utah are out"):
        chat(said, "Noted.")
        assert llm.flush()
    assert ["could not be used" in it.text for it in provider.extractions] == [False, True, False, True, True]
    assert (texts(llm.search()), llm.health().parked, llm.health().ok) == (["Never Ohio"], 1, False)


def test_a_later_query_completes_a_memory_of_the_users_own(llm, teach):
    own, team = llm.add("Leave out staff"), llm.add("Leave out tests", level="namespace")
    completed = [
        operation(f"{it.text} (state 'K7')", "UPDATE", target=it.text, said="state <> 'K7'") for it in (own, team)
    ]
    known = teach("How many?", *completed, answer=f"{ANSWER} WHERE state <> 'K7'", intent="question", teaches=False)
    assert texts(known) == ["Leave out staff (state 'K7')", "Leave out tests"]


def test_what_waits_for_review_is_quoted_to_its_user_alone_and_can_be_confirmed_in_chat(llm, teach, provider):
    teach("hm", term("Jumbo means above 700k", "jumbo", said="never said"))
    assert "Unconfirmed" in llm.recall("Loans?").text.partition("“Jumbo means above 700k”")[0]
    assert not llm.recall("Loans?", user_id="bo").text
    assert texts(teach("yes, that's jumbo", operation("", "NOOP", target="Jumbo means above 700k"))) == [
        "Jumbo means above 700k"
    ]
    assert provider.extractions[-1].shown["Memory 1"][0]["status"] == "unconfirmed"
    assert llm.search(filters={"status": "review"}) == []


def test_among_a_thousand_memories_the_model_is_shown_what_was_told_and_what_is_named(llm, teach, provider):
    teach("slippers are lapsed regulars", term("Slippers are lapsed regulars", "slipper"))
    llm.add_many(f"band {it} means an amount over {it}" for it in range(1000))
    teach("put band 7 up a bit")
    shown = [it[0]["text"] for label, it in provider.extractions[-1].shown.items() if label.startswith("Memory")]
    assert {"Slippers are lapsed regulars", "band 7 means an amount over 7"} < set(shown)
    assert len(shown) < 200
