"""What is learned from chat. Unless a test scripts it, the model finds nothing."""

import pytest

from memori_sql import clock
from tests.support.database import eventually, texts
from tests.support.provider import extraction, operation


@pytest.fixture(params=["rules", "llm"])
def either(make, request):
    return make(extractor=request.param).enable()


@pytest.fixture
def llm(make):
    return make(extractor="llm").enable()


@pytest.fixture
def teach(llm, chat, provider):
    """Say something, let the scripted model answer with these operations, and list what is then remembered."""

    def teach(message, *operations, answer=None, **summary):
        provider.default_extract = lambda request: extraction(
            *(it(request) if callable(it) else it for it in operations), **summary
        )
        chat(message, answer=answer)
        assert llm.flush()
        return llm.search(limit=50)

    return teach


def aimed_at(known_text, text="", action="DELETE", **fields):
    def aim(request):
        [number] = [
            label.split()[-1] for label, known in request.shown.items() if "Known" in label and known_text in known
        ]
        return operation(text, action, target=int(number), **fields)

    return aim


def test_the_worker_learns_in_the_background(either, chat):
    chat("WC means CA, OR and WA")
    [memory] = eventually(either.search)
    assert (memory.kind, memory.key, memory.level) == ("term", "WC", "user")


def test_a_redefinition_supersedes_and_keeps_history(either, chat, travel):
    chat("High value means over 100k")
    travel(days=1)
    between = clock.now()
    travel(days=1)
    chat("High value means over 250k")
    assert either.flush()
    block = chat("How many high value loans?").block
    assert "250k" in block
    assert "100k" not in block
    old, new = either.history(either.search()[0].id)
    assert (old.text, old.status, old.valid_to) == ("High value means over 100k", "superseded", new.valid_from)
    assert either.search("high value", as_of=between) == [old]


def test_a_partial_change_keeps_the_rest_of_a_memory(either, chat):
    either.add("risky means a score below 650", sql="score < 650", importance="critical", metadata={"team": "risk"})
    for message in (
        "Only approved loans",
        "Change the risky threshold to 700. Set the limit to 5.",
        "Going forward, include pending loans too",
    ):
        chat(message)
    assert either.flush()
    loans, risky = either.search()
    assert loans.text == "Only approved loans. Then: include pending loans too"
    assert (risky.text, risky.sql, risky.importance, risky.metadata) == (
        "risky means a score below 700",
        "score < 700",
        "critical",
        {"team": "risk"},
    )


def test_teaching_needs_no_set_phrase(either, chat):
    for message in (
        "A shipment is overdue once it has sat for more than 6 days",
        "Cancelled bookings just clutter things. Leave them out of every report.",
        "Finance has raised the overdue cutoff to 9 days",
        "Margin means price minus cost",
        "Freight should also come off margin",
    ):
        chat(message)
    assert either.flush()
    assert [(it.kind, it.text) for it in reversed(either.search())] == [
        ("preference", "Cancelled bookings just clutter things. Leave them out of every report"),
        ("term", "overdue means it has sat for more than 9 days"),
        ("metric", "Margin means price minus cost. Then: Freight should also come off margin"),
    ]


@pytest.mark.parametrize(
    ("messages", "expected"),
    [
        (
            [
                "I look after Leeds and York. Stick to those two branches in all my reports",
                "I've swapped York for Hull",
            ],
            ["I look after Leeds and Hull. Stick to those two branches"],
        ),
        (
            ["From now on only the Gold plan", "After the reshuffle my plans are Silver and Bronze"],
            ["only the Silver and Bronze plan"],
        ),
        (
            ["From now on only the Leeds branch", "I've picked up the York branch as well"],
            ["only the Leeds branch. Then: I've picked up the York branch as well"],
        ),
        (["Always leave out the Hull depot", "Hull has reopened, so count it like the others again"], []),
        (["Always drop test accounts", "Drop the rule on test accounts"], []),
        (
            ["Slow means over 30 days", "Change slow to 2 weeks"],
            ["Slow means over 30 days. Then: Change slow to 2 weeks"],
        ),
        (
            ["If an order takes over 9 days, we call the order late"],
            ["late means the order if an order takes over 9 days"],
        ),
        (["Risky means a score below 650", "Scratch that, it should be 750"], ["Risky means a score below 750"]),
        (["Always sort by date", "Never count refunds", "Oh, forget that."], ["Always sort by date"]),
        (["Never count refunds", "How many orders are there?", "Forget that."], ["Never count refunds"]),
        (["Big means over 10", "That's 3 definitions today, phew"], ["Big means over 10"]),
        (["Big means over 10. How many are big?", "Make it 20"], ["Big means over 10"]),
        (["Never count refunds in takings", "No need for charts any more, tables are fine for takings"], None),
    ],
)
@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_later_words_change_what_they_speak_of_and_no_more(either, chat, messages, expected):
    for message in messages:
        chat(message)
        assert either.flush()
    kept = texts(either.search())
    assert messages[0] in kept if expected is None else sorted(kept) == expected


def test_a_definition_without_a_key_is_found_by_two_of_its_words(either, chat):
    chat("Adding paid claims to reserves and dividing by earned premium is how we get to the burn ratio round here")
    assert either.flush()
    assert [(it.kind, it.key) for it in either.search()] == [("term", None)]
    assert "earned premium" in chat("Report the burn ratio for commercial motor, by underwriting year and broker").block
    assert not chat("Report the ratio of commercial to private motor, by underwriting year and broker").block


def test_a_change_of_measure_keeps_nothing_of_the_old_one(either, chat):
    either.add("risky means a score below 650", sql="score < 650")
    chat("Risky is now income under 30k")
    assert either.flush()
    assert [(it.text, it.sql) for it in either.search()] == [("Risky is now income under 30k", None)]


def test_talk_about_results_changes_nothing(either, chat):
    known = ["Conversion means orders divided by visits", "Whale means spend over 5000", "Always exclude refunds"]
    either.add_many(known)
    for message in (
        "Conversion is under 2%",
        "whales: by region for Q3",
        "make the whale chart 12 weeks",
        "good, the refunds aren't showing up anymore",
        "forget conversion, show me order counts",
        "I get a different count every time",
    ):
        chat(message)
    assert either.flush()
    assert texts(reversed(either.search())) == known


def test_a_guessed_fragment_is_shown_as_a_guess_until_a_reply_uses_it(either, chat):
    chat("Risky means a credit score below 650", answer="Noted.")
    assert either.flush()
    assert either.check("SELECT * FROM loans", question="Any risky loans?").verdicts == ()
    asked = chat("How many risky loans?", answer="SELECT count(*) FROM loans WHERE credit_score < 650")
    assert "(likely SQL: credit_score < 650)" in asked.block
    assert either.flush()
    assert "(SQL: credit_score < 650)" in chat("List the risky loans").block


def test_a_withdrawn_filter_is_gone(either, chat):
    for message in ("Only approved loans", "Always sort loans by date", "Stop filtering to approved"):
        chat(message)
    assert either.flush()
    assert "approved" not in chat("total by state?").block
    assert texts(either.search()) == ["Always sort loans by date"]


def test_to_withdraw_one_value_of_a_filter_keeps_the_others_from_that_very_turn(either, chat):
    chat("Always exclude Malta and Cyprus")
    assert either.flush()
    assert "Always exclude Malta\n" in chat("Stop excluding Cyprus. How many loans are there?").block
    assert either.flush()
    [rule] = either.search()
    assert texts(either.history(rule.id)) == ["Always exclude Malta and Cyprus", "Always exclude Malta"]


def test_changes_to_one_filter_add_up_before_they_are_learned(memori):
    memori.add("Always exclude Malta, Crete and Cyprus")
    assert "Always exclude Cyprus\n" in memori.recall("Stop excluding Malta. Stop excluding Crete. Any loans?").text


def test_a_swap_that_could_mean_either_of_two_filters_changes_neither(either, chat):
    known = ["Only customers in Germany and France", "Never show prices for France or Italy"]
    either.add_many(known)
    chat("Swap France for Spain from now on")
    assert either.flush()
    assert set(known) <= set(texts(either.search()))


def test_a_value_that_two_rules_leave_out_costs_neither_its_other_values(either, chat):
    either.add_many(["Always exclude Malta and Cyprus", "Never show Cyprus or Crete"])
    chat("Stop excluding Cyprus")
    assert either.flush()
    kept = " ".join(texts(either.search()))
    assert ("Malta" in kept, "Crete" in kept, kept.count("Cyprus")) == (True, True, 1)


def test_an_exception_for_one_value_of_a_filter_keeps_the_others(either, chat):
    chat("Always exclude Malta and Cyprus")
    assert either.flush()
    assert "Always exclude Malta\n" in chat("Include Cyprus this time. How many loans are there?").block
    assert either.flush()
    assert "Always exclude Malta and Cyprus" in chat("How many loans are there?").block


def test_a_waiver_lasts_one_turn(either, chat):
    chat("Only approved loans")
    assert either.flush()
    assert "approved" not in chat("Include rejected ones this time").block
    assert either.flush()
    assert "Only approved loans" in chat("total by state?").block
    assert len(either.search()) == 1


def test_asking_for_all_values_of_a_column_lifts_the_filter_on_it_unless_that_is_locked(memori):
    memori.add("only Leeds loans", sql="loans.branch = 'Leeds'")
    everywhere = "SELECT count(*) FROM loans"
    assert "Leeds" not in memori.recall("How many loans, over all branches?").text
    assert memori.check(everywhere, question="How many loans, over all branches?").ok
    assert not memori.check(everywhere, question="Count all loans").ok
    memori.add("only York loans", sql="loans.branch = 'York'", level="namespace", locked=True)
    assert "York" in memori.recall("How many loans, over all branches?").text


def test_a_restatement_adds_no_row_and_counts_as_a_use(either, chat, db):
    for message in ("I'm only interested in approved loans", "Only approved loans from now on!", "only approved loans"):
        chat(message)
    assert either.flush()
    assert db.column("SELECT uses FROM memori_long_term_memory WHERE kind <> 'entity'") == [2]


def test_a_hundred_plain_questions_teach_nothing(either, chat, provider):
    either.add("never show emails")
    provider.default_extract = extraction(operation("The user prefers approved loans", kind="preference"))
    forms = [
        "How many approved loans are in state {}?",
        "Show only loans over {}",
        "top {} loans",
        "List loans of branch {}.",
    ]
    for number in range(100):
        chat(forms[number % 4].format(number))
    assert either.flush()
    assert texts(either.search(limit=100)) == ["never show emails"]


def test_a_memory_takes_its_fragment_from_the_answer(either, chat):
    chat("Only approved loans from now on", answer="SELECT * FROM loans l WHERE l.status = 'approved' AND amount > 0")
    assert either.flush()
    assert either.search()[0].sql == "loans.status = 'approved'"


def test_an_offer_that_the_user_accepts_is_learned(either, chat):
    chat("How many accounts?", answer="412. Shall I always exclude test accounts?")
    chat("No, thanks", answer="Fine. Should I always round to thousands?")
    chat("Yes please", answer="Done. Should I show only Texas?")
    chat("Yes")
    assert either.flush()
    assert texts(either.search()) == ["always round to thousands"]


def test_an_edit_made_after_a_turn_has_the_last_word(make, chat):
    memori = make(settings={"learning": {"background": False}}).enable()
    chat("Big means over 100k")
    memori.add("big means over 250k")
    assert memori.flush()
    assert texts(memori.search()) == ["big means over 250k"]


def test_with_the_extractor_off_turns_are_only_recorded(make, chat, db):
    memori = make(extractor="off").enable()
    chat("Always sort by date")
    assert memori.flush()
    assert not chat("total?").block
    assert (memori.search(), len(db.turns())) == ([], 2)


@pytest.mark.parametrize(
    ("said", "kind", "text", "key"),
    [
        ("Amounts should be shown in euros", "preference", "Show amounts in euros", None),
        ("Salaries must not be shown", "rule", "Do not show salaries", None),
        ("Whales are above 10k", "term", "Whale: above 10,000", "whale"),
        ("The take rate is our cut of volume", "metric", "Take rate is the cut of volume", "take rate"),
        ("The ledger table is rebuilt nightly", "fact", "The ledger table is rebuilt nightly", None),
        ("To get owners we join deeds on parcel", "skill", "Join deeds on parcel to get owners", None),
        ("I am preparing the audit report", "context", "The user is preparing the audit report", None),
    ],
)
def test_a_model_extracts_every_kind(teach, said, kind, text, key):
    [memory] = teach(said, operation(text, kind=kind, key=key))
    assert (memory.kind, memory.key and memory.key.lower().rstrip("s"), memory.source) == (kind, key, "llm")
    assert memory.text in (text, said)  # the user's own words stay, where the model's add nothing


def test_entities_relations_importance_and_fragments_are_kept_if_the_user_spoke_of_them(teach, db):
    [memory] = teach(
        "Subprime loans are the ones with a credit score under 600",
        operation(
            "Subprime loans have a credit score under 600",
            kind="term",
            key="subprime",
            sql="credit_score < 600",
            importance="high",
            entities=[{"name": "loans", "type": "Table"}, {"name": "mortgages", "type": "table"}],
            relations=[
                {"source": "subprime", "relation": "filters", "target": "loans"},
                {"source": "subprime", "relation": "caused", "target": "the crisis"},
            ],
        ),
    )
    assert (memory.sql, memory.importance) == ("credit_score < 600", "high")
    assert sorted(db.rows("SELECT name, type FROM memori_entities")) == [("loans", "table"), ("subprime", "thing")]
    assert db.rows("SELECT source, relation, target FROM memori_relationships") == [("subprime", "filters", "loans")]


@pytest.mark.parametrize(
    "invented",
    [
        operation("We have a total of 100 loans"),
        operation("California is a state"),
        operation("Jumbo loans are above 900k"),
        operation("Jumbo loans are below 700k"),
        operation("Jumbo loans are not above 700k"),
        operation("Jumbo loans in Texas are above 700k"),
        operation("Jumbo loans are above 700k", kind="term", key="whale"),
        operation("The user prefers branches in Ohio", kind="preference"),
    ],
    ids=lambda it: it["text"],
)
def test_what_the_user_did_not_say_is_not_believed(teach, invented):
    learned = teach("Jumbo loans are above 700k. Which branches are in Ohio?", invented)
    assert [(it.text, it.key) for it in learned] == [("Jumbo loans are above 700k", "Jumbo loans")]


def test_a_garbled_definition_gives_way_to_the_users_own_words(teach):
    [memory] = teach(
        "High-risk means a score below 650", operation("High-risk means a low score", kind="term", key="risk")
    )
    assert (memory.text, memory.source) == ("High-risk means a score below 650", "rules")


def test_a_models_copy_of_a_sentence_loses_its_lead_in_and_stray_marks(teach):
    copy = operation("'by the way always round amounts to whole dollars", kind="preference")
    [memory] = teach("By the way, always round amounts to whole dollars.", copy)
    assert (memory.text, memory.source) == ("always round amounts to whole dollars", "llm")


def test_a_models_copy_loses_its_stray_marks_where_no_rule_knows_the_sentence(teach):
    said = "The lorries in our yard are all leased"
    [kept] = teach(said, operation(f"'{said}"))
    assert kept.text == said


def test_a_models_copy_does_not_bring_the_question_along(teach):
    said = "Takings means the sum of fees, tips and sales. What are they?"
    assert texts(teach(said, operation(said, kind="metric"))) == ["Takings means the sum of fees, tips and sales"]


def test_a_lasting_change_stays_a_preference_whatever_the_model_calls_it(teach):
    said = "From now on change the page size to 50"
    assert [it.kind for it in teach(said, operation(said, kind="fact"))] == ["preference"]


def test_a_doubtful_item_waits_for_review(llm, teach):
    assert teach("The ledger is rebuilt nightly", operation("The ledger is rebuilt nightly by a cron job")) == []
    assert not llm.recall("ledger rebuilt").text
    [doubtful] = llm.search(filters={"status": "review"})
    llm.update(doubtful.id, doubtful.text)
    assert texts(llm.recall("ledger rebuilt").memories) == [doubtful.text]
    assert llm.search(filters={"status": "review"}) == []


def test_a_model_cannot_close_what_the_user_did_not_speak_of(llm, teach):
    wc, ec, luxury = "WC means CA, OR and WA", "EC means NY and WA", "luxury means over 300k in CA"
    for text in (wc, ec, luxury):
        llm.add(text)
    new = "WC means CA and WA"
    updates = [aimed_at(text, new, "UPDATE", kind="term", key="WC") for text in (ec, luxury, wc)]
    assert texts(teach(new, *map(aimed_at, (wc, ec, luxury)), *updates)) == [new, luxury, ec]


def test_a_model_updates_and_deletes_in_words_that_no_rule_knows(llm, teach):
    old = llm.add("risky means a credit score below 650", sql="credit_score < 650")
    new = "risky means a credit score below 700"
    [memory] = teach("We changed the risky cutoff to 700", aimed_at(old.text, new, "UPDATE", kind="term", key="risky"))
    assert (memory.text, memory.sql) == (new, "credit_score < 700")
    assert teach("The risky thing is obsolete", aimed_at(new)) == []
    assert [version.status for version in llm.history(old.id)] == ["superseded", "withdrawn"]


@pytest.mark.parametrize(
    ("said", "new"),
    [
        ("We sold the Leeds site, so it need not appear any longer", "Only the York branches"),
        ("My new patch is Hull", "Only the Hull branches"),
        ("Hull is ours too as of Monday", "Only the Leeds, York and Hull branches"),
    ],
)
def test_a_model_changes_the_values_of_a_filter(llm, teach, said, new):
    old = llm.add("Only the Leeds and York branches", kind="rule")
    assert [(it.kind, it.text) for it in teach(said, aimed_at(old.text, new, "UPDATE"))] == [("rule", new)]
    assert texts(llm.history(old.id)) == [old.text, new]


@pytest.mark.parametrize(
    ("old", "said", "new"),
    [
        ("Only the Leeds and York branches", "Our canteen is closed", "Only the York branches"),
        ("Only the Leeds and York branches", "Our Leeds manager is on leave", "Only the Hull and York branches"),
        ("Only the Leeds and York branches", "York changed its manager", "York changed its manager"),
        ("Only the Leeds and York branches", "Our York figures are late", "Never the York branches"),
        ("Only Leeds loans", "From now on only approved loans", "Only show approved loans"),
        ("Always exclude test accounts", "Always exclude demo accounts", "Leave out demo accounts"),
    ],
)
def test_a_model_cannot_give_a_filter_values_that_the_user_did_not_ask_for(llm, teach, old, said, new):
    llm.add(old, kind="rule")
    assert old in texts(teach(said, aimed_at(old, new, "UPDATE", kind="rule")))


def test_the_model_sees_the_summary_recent_turns_and_similar_memories_but_no_system_prompt(llm, teach, chat, provider):
    llm.add("the audit is in March")
    teach("I am preparing the audit report", summary="The user is preparing the audit report")
    chat("Which loans are overdue?")
    teach("The audit is important to us", summary="The user has 12 cats")
    teach("The report is late")
    shown = provider.extractions[1].shown
    assert shown["Summary"] == provider.extractions[2].shown["Summary"] == ["The user is preparing the audit report"]
    assert shown["Known memory 1"] == ["the audit is in March"]
    assert shown["Earlier message"] == ["I am preparing the audit report", "Which loans are overdue?"]
    assert provider.extractions[0].shown["Table"] == ["loans(id, amount, status, credit_score, state)"]
    assert "CREATE TABLE" not in provider.extractions[1].text
    assert provider.extractions[1].body["response_format"]["json_schema"]["strict"] is True


def test_secrets_are_redacted_before_anything_is_stored(teach, provider, db):
    teach("Remember that the password is hunter2!x and our key is sk-abcdefghij0123456789")
    stored = db.everything() + provider.extractions[0].text
    assert [secret for secret in ("hunter2", "abcdefghij", "test-key") if secret in stored] == []


def test_the_summary_helps_a_follow_up_that_has_no_sql_to_go_on(teach, chat):
    teach("I am preparing the audit report", summary="The user is preparing the audit report")
    chat("What is missing?", answer="The appendix.")
    assert "Earlier: The user is preparing the audit report" in chat("And after that?").block


def test_a_model_that_need_not_write_every_field_is_not_asked_to(make, provider):
    memori = make(extractor="llm", model="ollama_chat/scripted", settings={"api_base": provider.url})
    memori.record("Whales are above 10k", "Noted.")
    assert memori.flush()
    assert provider.extractions[0].body["format"]["$defs"]["Addition"]["required"] == ["text", "kind", "action"]
    assert provider.extractions[0].body["options"]["repeat_penalty"] == 1


def test_a_model_is_offered_changes_only_if_there_is_a_memory_to_change(make, provider):
    memori = make(extractor="llm", model="ollama_chat/scripted", settings={"api_base": provider.url})
    for message in ("A whale means a spend above 10k", "A whale now means a spend above 20k"):
        memori.record(message, "Noted.")
        assert memori.flush()
    first, second = (it.body["format"]["$defs"] for it in provider.extractions)
    assert first["Addition"]["properties"]["action"]["enum"] == ["ADD"]
    assert "target" not in first["Addition"]["properties"]
    assert "UPDATE" in second["Operation"]["properties"]["action"]["enum"]
