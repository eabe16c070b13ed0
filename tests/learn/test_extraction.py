"""What a model is shown, and what becomes of its answer. The model is scripted."""

from datetime import timedelta

import litellm
import pytest

from memori_sql.learn import extraction as prompt
from memori_sql.system import clock
from tests.support.database import eventually, texts
from tests.support.provider import operation

pytestmark = pytest.mark.one_engine

APPROVED = {"kind": "rule", "effect": "rows", "sql": "loans.status = 'approved'"}
EVERYTHING = "SELECT count(*) FROM loans"


def waiting(memori):
    return memori.search(filters={"status": "review"})


def test_the_fixed_prompt_is_short_and_its_examples_fit_the_schema():
    assert (
        len(litellm.encode(model="gpt-4", text="\n".join([prompt.PROMPT, *prompt.EXAMPLES, prompt.REMINDER]))) < 1_500
    )
    assert all(prompt.Extraction.model_validate_json(it).messages for it in prompt.EXAMPLES[1::2])


def test_every_turn_reaches_the_model_with_the_schema_the_exchanges_and_the_memories(llm, teach, provider):
    llm.add("never show emails")
    llm.add("Stammkunde heißt ab 5 Käufen", key="Stammkunde", kind="term")
    llm.add("the canteen shuts at noon")
    ddl = "CREATE TABLE loans (\n status TEXT, -- 'A' approved\n tier INT CHECK (tier IN (1, 2))\n); Be brief."
    messages = [{"role": "system", "content": ddl}, {"role": "user", "content": "How many loans?"}]
    litellm.completion(messages=messages, **provider.route)
    llm.feedback(ok=True, sql="SELECT count(tier) FROM loans")
    assert llm.flush()
    teach("nee, nur die Stammkunden")
    first, second = (it.shown for it in provider.extractions)
    assert first["Table"] == ["loans(status TEXT /* 'A' approved */, tier INT, CHECK (tier IN (1, 2)))"]
    assert (second["Earlier message"], second["NEW message"]) == (["How many loans?"], ["nee, nur die Stammkunden"])
    assert (second["Reply"], second["SQL that ran"]) == ([EVERYTHING, "Noted."], ["SELECT count(tier) FROM loans"])
    assert [it[0]["text"] for label, it in second.items() if "Memory" in label] == [
        "never show emails",
        "Stammkunde heißt ab 5 Käufen",
        "the canteen shuts at noon",
    ]
    assert f"{clock.now().astimezone():%Y-%m-%d}" in provider.extractions[1].text
    assert "Be brief" not in provider.extractions[0].text


def test_one_job_reads_a_sitting_once_its_user_pauses(make, chat, provider, db, travel):
    make(settings={"learning": {"pause_seconds": 3000}}).enable()
    for question in ("How many loans?", "By state?", "Top 5?"):
        travel(minutes=45)
        chat(question)
    travel(minutes=50)
    eventually(lambda: {it.status for it in db.turns()} == {"done"})
    assert [len(it.shown["NEW message"]) for it in provider.extractions] == [3]


def test_a_long_sitting_does_not_wait_for_a_pause(make, chat, provider, db):
    make(settings={"learning": {"pause_seconds": 3000}}).enable()
    for number in range(9):
        chat(f"Loans of branch {number}?")
    eventually(lambda: [it.status for it in db.turns()] == ["done"] * 8 + ["pending"])
    assert [len(it.shown["NEW message"]) for it in provider.extractions] == [8]


def test_what_passes_is_stored_as_the_model_wrote_it(llm, teach, db):
    text, sql = "Stornierte Kredite zählen nie mit", "loans.status <> 'cancelled'"
    learned = operation(text, kind="rule", effect="rows", sql=sql, tables=["Loans", "nowhere"], said="DIE  stornierten")
    [rule] = teach("nee, die stornierten zählen bei uns nie mit", learned)
    assert (rule.text, rule.kind, rule.sql, rule.tables, rule.source) == (text, "rule", sql, ("loans",), "llm")
    teach("Acme gehört zu Bolt", operation("x", relations=[{"source": "Acme", "relation": "Of", "target": "Bolt"}]))
    assert db.rows("SELECT source, relation, target FROM memori_relationships") == [("Acme", "of", "Bolt")]


def test_when_a_model_has_answered_the_set_phrases_add_nothing(teach):
    assert teach("From now on only north") == []


@pytest.mark.parametrize("reading", [{"teaches": False}, {"intent": "program"}])
def test_a_message_that_the_model_says_teaches_nothing_yields_nothing(teach, llm, reading):
    assert teach("Always be brief", operation("Be brief", kind="rule"), **reading) + waiting(llm) == []


@pytest.mark.parametrize(
    "doubtful",
    [
        operation("Jumbo means above 700k", said="jumbo is big"),
        operation("Jumbo means above 700k", said=""),
        operation("Jumbo means above 700k", said="Noted"),
        operation("Jumbo means above 700k", until="Friday"),
        operation("Jumbo means above 700k", until="2001-01-01"),
    ],
)
def test_a_false_quote_or_date_waits_for_review(llm, teach, doubtful):
    assert teach("jumbo loans are above 700k", doubtful | {"kind": "term", "key": "jumbo"}) == []
    assert [it.status for it in llm.recall("jumbo loans?").memories] == ["review"]
    [item] = waiting(llm)
    llm.update(item.id, item.text)
    assert (texts(llm.recall("jumbo loans?").memories), waiting(llm)) == ([item.text], [])


def test_a_term_that_is_taught_again_while_it_waits_takes_the_place_of_the_first(llm, teach):
    for value in (650, 700):
        teach(f"risky is under {value}", operation(f"Risky means below {value}", kind="term", key="risky", said="?"))
    assert texts(waiting(llm)) == ["Risky means below 700"]
    teach("risky is under 720", operation("Risky means below 720", kind="term", key="risky"))
    assert waiting(llm) == []


@pytest.mark.parametrize("action", ["UPDATE", "DELETE"])
def test_a_doubtful_change_harms_nothing_until_it_is_accepted(llm, teach, action):
    old = llm.add("only Texas")
    assert teach("hm", operation("only Ohio", action, target="only Texas", said="Ohio")) == [old]
    [item] = waiting(llm)
    llm.update(item.id, item.text)
    assert texts(llm.search()) == [item.text]


@pytest.mark.parametrize("action", ["UPDATE", "DELETE", "NOOP"])
@pytest.mark.parametrize("target", [2, -1, 10**30])
def test_an_operation_on_a_memory_that_was_not_shown_is_dropped(llm, teach, action, target):
    own, theirs = llm.add("only Texas"), llm.add("only Utah", user_id="bo")
    assert teach("only Ohio", operation("only Ohio", action, target=target)) == [own]
    assert llm.search(user_id="bo") == [theirs]


@pytest.mark.parametrize("sql", ["SELECT * FROM loans", "UPDATE loans SET amount = 0", "colour = 'red'"])
def test_a_memory_is_kept_without_a_bad_fragment(teach, sql):
    assert [it.sql for it in teach("only red", operation("Only red loans", **APPROVED | {"sql": sql}))] == [None]


def test_a_preference_that_picks_no_rows_never_has_a_filter(llm, teach, chat):
    rounding = operation("Round to 2 decimals", kind="preference", effect="none", sql="loans.id = 2")
    teach("always round to 2 decimals", rounding, answer="SELECT amount FROM loans WHERE id = 2")
    assert [it.sql for it in teach("loan 2?", answer="SELECT amount FROM loans WHERE id = 2")] == [None]
    assert llm.check("SELECT sum(amount) FROM loans").verdicts == ()


def test_a_correction_replaces_a_wrong_fragment(llm, teach):
    teach("only approved", operation("Only approved loans", **APPROVED | {"sql": "status = 'Approved'"}))
    [rule] = teach(
        "it's lower case", operation("Only approved loans", "UPDATE", target="Only approved loans", **APPROVED)
    )
    assert rule.sql == APPROVED["sql"]
    assert llm.check(f"{EVERYTHING} WHERE status = 'approved'").ok


def test_a_change_gives_one_new_wording_and_keeps_what_the_application_said(llm, teach):
    old = llm.add("Slow means over 30 days", sql="amount > 30", importance="critical", metadata={"team": "risk"})
    [new] = teach("change slow to 2 weeks", operation("Slow means over 2 weeks", "UPDATE", target=old.text))
    assert (new.kind, new.key, new.sql, new.importance, new.metadata) == (
        "term",
        "Slow",
        None,
        "critical",
        old.metadata,
    )
    assert texts(llm.history(old.id)) == [old.text, "Slow means over 2 weeks"]


def test_a_filter_is_changed_and_then_withdrawn(llm, teach):
    teach("from now on only Texas", operation("Only Texas", kind="rule"))
    [rule] = teach("from now on only Ohio", operation("Only Ohio", "UPDATE", target="Only Texas"))
    assert "Texas" not in llm.recall("How many loans?").text
    assert teach("I cover everything now", operation("", "DELETE", target="Only Ohio")) == []
    assert [it.status for it in llm.history(rule.id)] == ["superseded", "withdrawn"]


def test_a_change_can_be_taken_back_long_after(llm, teach, provider):
    llm.add("risky means below 650")
    llm.add("risky means below 700")
    undone = operation("risky means below 650", "UPDATE", target="risky means below 700")
    assert texts(teach("scratch that change to risky", undone)) == ["risky means below 650"]
    assert provider.extractions[0].shown["Memory 1"][0]["was"] == [
        f"until {clock.day_of(clock.now())}: risky means below 650"
    ]


def test_two_operations_on_one_memory_leave_one(llm, teach):
    llm.add("only Texas")
    changes = [operation(f"only {it}", "UPDATE", target="only Texas") for it in ("Ohio", "Utah")]
    assert texts(teach("Ohio. No, Utah", *changes)) == ["only Utah"]


def test_a_rule_with_an_end_date_lapses(llm, teach, travel):
    until = str(clock.now().astimezone().date() + timedelta(days=3))
    teach("until Friday, exclude Leeds", operation("Exclude Leeds", kind="rule", until=until))
    travel(days=3)
    assert "Leeds" in llm.recall("How many loans?").text
    travel(days=1)
    assert not llm.recall("How many loans?").text


@pytest.mark.parametrize("until", ["tomorrow", "session"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"text": "only approved loans", "sql": APPROVED["sql"]}, operation("any status", kind="rule")),
        ({"text": "big means over 5"}, operation("big means over 9", kind="term", key="big")),
    ],
)
def test_a_memory_is_back_after_a_change_for_a_time(llm, teach, travel, until, old, new):
    llm.add(**old)
    until = until.replace("tomorrow", str(clock.now().astimezone().date() + timedelta(days=1)))
    teach("for a while, any status and big is 9", new | {"target": old["text"], "until": until})
    assert texts(llm.recall("big loans?").memories) == [new["text"]]
    assert llm.check(EVERYTHING).ok
    travel(days=2)
    assert texts(llm.recall("big loans?").memories) == [old["text"]]


@pytest.mark.parametrize("change", [operation("only open loans", "UPDATE"), operation("", "DELETE")])
def test_a_change_to_the_teams_memory_holds_for_its_user_alone(llm, teach, change):
    team = llm.add("only approved loans", sql=APPROVED["sql"], level="namespace")
    teach("not for me", change | {"target": team.text})
    assert [it.level for it in llm.recall("loans?").memories] == ["user"]
    assert llm.check(EVERYTHING).ok
    assert llm.recall("loans?", user_id="bo").memories == (team,)


@pytest.mark.parametrize("change", [operation("only open loans", "UPDATE"), operation("", "DELETE")])
def test_chat_changes_no_locked_memory(llm, teach, change):
    locked = llm.add("only approved loans", level="namespace", locked=True)
    teach("not for me", change | {"target": locked.text})
    assert llm.recall("loans?").memories == (locked,)


def test_a_repetition_counts_as_a_use(llm, teach, db):
    llm.add("only Texas")
    teach("Texas, as I said", operation("", "NOOP", target="only Texas"))
    teach("only texas!", operation("Only Texas.", kind="rule"))
    assert db.column("SELECT uses FROM memori_long_term_memory") == [2]


def test_a_rule_that_the_model_says_was_set_aside_is_waived_for_that_turn(llm, teach):
    llm.add("only approved loans", sql=APPROVED["sql"])
    teach("ausnahmsweise alle", answer=EVERYTHING, intent="question", set_aside=["only approved loans"])
    assert [it.verdict.outcome for it in llm.explain().memories] == ["waived"]
    assert (llm.check(EVERYTHING).ok, llm.check(EVERYTHING).repaired_sql) == (True, None)
    teach("wie viele Kredite?", answer=EVERYTHING, intent="question")
    assert llm.check(EVERYTHING).repaired_sql == f"{EVERYTHING} WHERE status = 'approved'"


def test_the_model_says_what_confirms_corrects_or_follows_an_answer(llm, teach):
    teach("Wie viele Kredite?", answer=EVERYTHING, intent="question")
    assert [it.sql for it in teach("passt, danke", intent="confirmation")] == [EVERYTHING]
    assert teach("kann nicht stimmen", intent="question") != []
    teach("Und die Summe?", answer="SELECT sum(amount) FROM loans", intent="follow-up")
    assert len(teach("genau", intent="confirmation")) == 1
    teach("Größter Kredit?", answer="SELECT max(id) FROM loans", intent="question")
    [supplied, _] = teach("nein, so: SELECT max(amount) FROM loans", intent="correction")
    assert (supplied.text, supplied.sql) == ("Größter Kredit?", "SELECT max(amount) FROM loans")


def test_secrets_are_redacted_before_anything_is_stored(teach, provider, db):
    teach("Remember that the password is hunter2!x and our key is sk-abcdefghij0123456789")
    stored = db.everything() + provider.extractions[0].text
    assert [secret for secret in ("hunter2", "abcdefghij", "test-key") if secret in stored] == []


def test_a_model_that_need_not_write_every_field_is_not_asked_to(make, provider):
    memori = make(model="ollama_chat/scripted", settings={"api_base": provider.url})
    memori.record("Whales are above 10k", "Noted.")
    assert memori.flush()
    assert "until" not in provider.extractions[0].body["format"]["$defs"]["Operation"]["required"]
    assert provider.extractions[0].body["options"]["repeat_penalty"] == 1


@pytest.mark.parametrize(("text", "lasts"), [("Exclude Leeds and York", False), ("Exclude Leeds", True)])
def test_an_update_keeps_an_end_date_unless_it_does_nothing_but_drop_it(llm, teach, travel, text, lasts):
    llm.add("Exclude Leeds", expires_at=clock.now() + timedelta(days=1))
    teach("about that", operation(text, "UPDATE", target="Exclude Leeds"))
    travel(days=2)
    assert texts(llm.search()) == [text] * lasts


def test_a_follow_up_to_a_question_that_lifted_a_rule_gets_no_repair(llm, teach):
    llm.add("only approved loans", sql=APPROVED["sql"])
    teach("ausnahmsweise alle", answer=EVERYTHING, intent="question", set_aside=["only approved loans"])
    teach("und je Staat?", answer=f"{EVERYTHING} GROUP BY state", intent="follow-up")
    assert llm.check(f"{EVERYTHING} GROUP BY state").repaired_sql is None


def test_erasing_a_memory_erases_the_notes_that_quote_it(llm, teach, db):
    team = llm.add("only the Zurich branch", level="namespace")
    teach("not for me", operation("", "DELETE", target=team.text))
    llm.erase(memory_id=team.id)
    assert db.column("SELECT text FROM memori_long_term_memory") == []


def test_a_shorter_change_to_a_rule_that_ends_later_leaves_that_rule(llm, teach, travel):
    llm.add("only Cardiff", expires_at=clock.now() + timedelta(days=9))
    today = str(clock.now().astimezone().date())
    teach("add Bristol today", operation("only Cardiff and Bristol", kind="rule", target="only Cardiff", until=today))
    travel(days=2)
    assert texts(llm.recall("loans?").memories) == ["only Cardiff"]
