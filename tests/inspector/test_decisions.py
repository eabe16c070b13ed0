"""What a decision changes, refuses and logs, and what undoing it brings back."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from memori_sql import Assistant
from memori_sql.apps.cli import app
from memori_sql.errors import InvalidInputError
from memori_sql.sql import fragments
from memori_sql.system import clock
from memori_sql.types import Draft
from tests.support import scenes
from tests.support.database import eventually, texts
from tests.support.provider import extraction, operation

RISKY = {"kind": "term", "key": "high-risk"}


def undo(client, decision):
    return client.post("undo", json={"at": decision.json()["at"]})


def test_edits_are_the_leads_and_are_undone_in_turn(client, team, db):
    team.add("Acme owns Bolt", relations=[("Acme", "owns", "Bolt")], user_id="ann")
    first = client.put("memories/1", json={"text": "Acme owns Cog"})
    assert client.put("memories/1", json={"text": "Acme owns Cog"}).status_code == 409
    second = client.put("memories/2", json={"text": "Acme owns Dyno"})
    assert [it.taught_by for it in team.history(1, user_id="ann")] == ["ann", "lena", "lena"]
    assert db.column("SELECT by_user FROM memori_audit ORDER BY id") == ["ann", *["lena"] * 4]
    assert [undo(client, it).status_code for it in (first, second, second, first)] == [409, 200, 409, 200]
    assert texts(team.search(user_id="ann")) == ["Acme owns Bolt"]
    assert [it.target for it in team.neighbours("Acme", user_id="ann")] == ["Bolt"]


@pytest.mark.one_engine
def test_a_forgotten_memory_is_not_restored_over_a_newer_one(client, team):
    team.add("Jumbo means above 400", user_id="ann")
    forgotten = client.post("forget", json={"ids": [1]})
    team.add("Jumbo means above 500", user_id="ann")
    assert "“Jumbo means above 500” is in force" in undo(client, forgotten).json()["error"]
    assert client.post("undo?namespace=other", json={"opened": [2]}).status_code == 404
    assert texts(team.search(user_id="ann")) == ["Jumbo means above 500"]


def test_accepting_replaces_a_newer_memory_only_once_it_was_seen(client, team, provider):
    waiting = scenes.doubted(team, provider, "Lower it a bit", "ann", "High-risk means below 600", **RISKY)
    newer = team.add("High-risk means below 700", user_id="ann")
    with pytest.raises(InvalidInputError, match=f"would replace memory {newer.id}"):
        team.update(waiting.id, waiting.text, user_id="ann")
    assert client.put(f"memories/{waiting.id}", json={"text": waiting.text}).status_code == 409
    client.put(f"memories/{waiting.id}", json={"text": waiting.text, "replaces": [newer.id]}).raise_for_status()
    for it in (waiting, newer):
        assert texts(team.history(it.id, user_id="ann")) == [waiting.text, newer.text, waiting.text]


@pytest.mark.one_engine
def test_an_item_that_contradicts_the_teams_rule_is_not_accepted(team, provider):
    team.add("Only Texas", kind="rule", sql="loans.state = 'TX'", level="namespace")
    waiting = scenes.doubted(team, provider, "I do state CA", "ann", "Only CA", kind="rule", sql="state = 'CA'")
    with pytest.raises(InvalidInputError, match="contradicts memory 1"):
        team.update(waiting.id, waiting.text, user_id="ann")


def test_a_rejected_item_never_held_and_waits_again_after_an_undo(client, team, provider):
    waiting = scenes.doubted(team, provider, "Lower it a bit", "ann", "High-risk means below 600", **RISKY)
    meanwhile, rejected = clock.now(), client.post("forget", json={"ids": [waiting.id]})
    assert team.search(as_of=meanwhile, user_id="ann") == []
    assert [undo(client, rejected).status_code for _ in range(2)] == [200, 409]
    assert [it["said"]["question"] for it in client.get("review").json()] == ["Lower it a bit"]
    assert team.search(user_id="ann") == []


@pytest.mark.one_engine
def test_a_renamed_term_takes_its_new_name(client, team):
    team.add("Risk means a score below 650")
    assert team.update(1, "Credit risk means a score below 650").key.lower() == "credit risk"
    client.put("memories/2", json={"text": "Those under 650", "key": "subprime"}).raise_for_status()
    assert [it.key for it in team.search()] == ["subprime"]
    with pytest.raises(InvalidInputError, match="cannot be parsed"):
        team.update(1, "Those under 650", sql="score below 650")


@pytest.mark.one_engine
def test_a_suggestion_is_not_accepted_once_its_evidence_has_changed(client, team):
    for user, score in (("ann", 650), ("bob", 700)):
        team.add(f"High-risk means below {score}", sql=f"score < {score}", user_id=user)
    [seen] = client.get("suggestions").json()
    team.update(1, "High-risk means below 1", sql="score < 1", user_id="ann")
    assert client.post("suggestions/accept", json={"id": seen["id"], "shown": [1, 2]}).status_code == 409
    assert (team.search(user_id="cy"), client.get("suggestions?user=cy").json()) == ([], [])


@pytest.mark.one_engine
def test_undoing_an_accepted_blame_brings_back_the_rule_and_the_suggestion(client, team, chat):
    team.add("Only approved loans", sql="loans.status = 'approved'", level="namespace")
    for user in ("ann", "bob"):
        chat("How many loans?", "SELECT count(*) FROM loans WHERE status = 'approved'", user=user)
        team.feedback(ok=False, sql="SELECT count(*) FROM loans", user_id=user)
    [blame] = team.suggestions()
    accepted = client.post("suggestions/accept", json={"id": blame.id, "shown": [1]})
    assert team.search(user_id="cy") == []
    undo(client, accepted)
    assert (texts(team.search(user_id="cy")), team.suggestions()[0].id) == (["Only approved loans"], blame.id)


def test_what_has_lapsed_or_is_overridden_does_not_look_in_force(client, team, travel):
    team.add("Jumbo means above 500", user_id="ann")
    locked = team.add("Jumbo means above 400", level="namespace", locked=True)
    team.add("Only Texas", user_id="ann", expires_at="2099-01-01")
    travel(days=40_000)
    found = client.get("memories?status=all").json()
    assert [(it["status"], [other["id"] for other in it["overridden_by"]]) for it in found] == [
        ("expired", []),
        ("active", []),
        ("active", [locked.id]),
    ]
    assert [it["text"] for it in client.get("memories?status=expired").json()] == ["Only Texas"]


@pytest.mark.one_engine
def test_undoing_a_correction_in_chat_brings_the_earlier_meaning_back(client, team, provider):
    team.add("High-risk means below 650", user_id="ann")
    provider.answers.append("Noted.")
    provider.extracts.append(extraction(operation("High-risk means below 700", "UPDATE", target=1, **RISKY)))
    client.post("chat?user=ann", json={"question": "High-risk means below 700"}).raise_for_status()
    eventually(lambda: client.get("chat?user=ann").json()[0]["learned"])
    [change] = client.get("chat?user=ann").json()[0]["learned"]
    client.post("undo", json={"opened": [change["memory"]["id"]], "closed": [it["id"] for it in change["replaced"]]})
    assert texts(team.search(user_id="ann")) == ["High-risk means below 650"]


@pytest.mark.one_engine
def test_a_thumb_down_withdraws_the_repaired_query_as_an_example(client, team):
    team.add("Only approved loans", sql="loans.status = 'approved'", level="namespace", locked=True)
    client.post("chat?user=ann", json={"question": "How many loans are there?"}).raise_for_status()
    eventually(lambda: client.get("chat?user=ann").json()[0]["state"] == "answered")
    [message] = client.get("chat?user=ann").json()
    assert client.get(f"chat/{message['id']}?user=bob").status_code == 404
    for is_good, examples in ((True, 1), (False, 0)):
        client.put(f"chat/{message['id']}?user=ann", json={"is_good": is_good}).raise_for_status()
        assert team.flush()
        assert ["approved" in it.sql for it in team.search(kind="example", user_id="ann")] == [True] * examples


@pytest.mark.one_engine
def test_a_failed_query_applies_nothing_and_a_missing_source_is_not_created(team, bank, provider):
    team.add("Only approved loans", sql="loans.status = 'approved'")
    provider.default_answer = "SELECT amt FROM loans WHERE status = 'approved'"
    options = {name: provider.route[name] for name in ("api_base", "api_key")}
    assistant = Assistant(team, bank.url, model="openai/scripted", model_options=options, max_attempts=1)
    answer = assistant.ask("Which loans?")
    assert (answer.error, answer.applied) == ("no such column: amt", ())
    Path("bank.db").unlink()
    with pytest.raises(InvalidInputError, match="does not exist"):
        assistant.ask("Which loans?")
    assert not Path("bank.db").exists()


@pytest.mark.one_engine
@pytest.mark.parametrize("way", ["lock", "share", "edit"])
def test_a_locked_filter_is_enforced_however_it_came_to_be_locked(client, team, bank, way):
    fact = {"text": "Rejected applications are not loans", "sql": "loans.status = 'approved'"}
    if way == "edit":
        team.add(fact["text"], level="namespace", locked=True)
        made = client.put("memories/1", json=fact)
    else:
        team.add(**fact, level="user" if way == "share" else "namespace")
        made = client.post(way, json={"ids": [1], "locked": True})
    assert client.get("memories/2").json()["is_enforced"]
    with team.enforce(bank.engine) as guard:
        assert "approved" in guard.rewritten("SELECT * FROM loans")
    undo(client, made)
    assert [it.kind for it in team.search()] == ["fact" if way == "edit" else "rule"]


@pytest.mark.one_engine
def test_rules_that_no_row_can_pass_are_not_shared_and_are_named_when_added(client, team):
    client.post("memories", json={"text": "Only Texas", "sql": "state = 'TX'", "shared": True})
    team.add("Only California", sql="state = 'CA'", user_id="ann")
    assert "contradicts memory 1" in client.post("share", json={"ids": [2]}).json()["error"]
    added = client.post("memories", json={"text": "Only Ohio", "sql": "state = 'OH'", "shared": True})
    assert added.json()["clash"] == ["Only Ohio", "Only Texas"]


@pytest.mark.one_engine
def test_a_query_that_found_nothing_is_shown_as_it_ran_and_is_no_example(client, team, provider):
    team.add("Only approved loans", sql="loans.status = 'approved'", level="namespace", locked=True)
    provider.answers.append("SELECT count(*) FROM loans WHERE state = 'Ohio'")
    client.post("chat?user=ann", json={"question": "How many loans are in Ohio?"}).raise_for_status()
    eventually(lambda: client.get("chat?user=ann").json()[0]["state"] == "answered")
    assert team.flush()
    [turn] = client.get("turns?outcome=empty").json()
    assert "approved" in client.get(f"turns/{turn['id']}").json()["attempts"][0]["ran"]
    assert team.search(kind="example", user_id="ann") == []


@pytest.mark.one_engine
def test_broken_sql_is_refused_by_a_preview_and_by_the_command(client, db):
    preview = client.post("import?name=terms.csv", content=b"term,definition,sql\nBig,over 5,amount >\n")
    assert preview.json()["error"] == "line 2: Big: its SQL cannot be parsed"
    added = CliRunner().invoke(app, ["add", "Big means over 5", "--sql", "amount >", "--database", db.url])
    assert "cannot be parsed" in added.stderr


def test_which_sql_can_be_saved():
    good = ["a < 1", "WHERE a IS NULL;", "sum(a) AS total", "ORDER BY a DESC", "JOIN b ON a.x = b.x", "SELECT 1", "a"]
    bad = ["a <", "a = 'open", "approved loans", "a = 1; DROP TABLE t", "DELETE FROM t", "a IN (1,", "ORDER BY "]
    assert [it for it in good + bad if fragments.parses(it)] == good


@pytest.mark.parametrize(
    ("one", "other", "contradict"),
    [
        ("loans.state = 'CA'", "state = 'TX'", True),
        ("amount > 100", "amount < 50", True),
        ("state IN ('CA', 'TX')", "state <> 'CA'", False),
        ("loans.status = 'open'", "tickets.status = 'closed'", False),
    ],
)
def test_filters_contradict_only_if_no_row_can_pass_both(one, other, contradict):
    assert (
        fragments.contradict(*(Draft(text="", kind="rule", source="api", sql=it) for it in (one, other))) is contradict
    )


def test_an_import_is_stored_as_previewed_and_undone_after_some_rows_are_forgotten(client, team):
    def send(**query):
        return client.post(
            "import", params={"name": "terms.csv", **query}, content="term,definition\nA1,x\nB2,y\nC3,z\n"
        )

    digest = send().json()["digest"]
    team.add("A1 means w", level="namespace")
    assert (send(previewed=digest).status_code, len(team.search())) == (409, 1)
    made = send(previewed=send().json()["digest"])
    client.post("forget", json={"ids": [team.search("B2")[0].id]}).raise_for_status()
    assert [undo(client, made).status_code for _ in range(2)] == [200, 409]
    assert texts(team.search()) == ["A1 means w"]
    assert [(it["what"], it["is_undone"], it["obstacle"]) for it in client.get("decisions").json()] == [
        ("undid a change", False, None),
        ("forgot", False, None),
        ("imported", True, None),
    ]


def test_many_are_changed_whole_or_not_at_all_and_what_is_back_is_not_listed_as_forgotten(client, team):
    team.add("Jumbo means above 400", user_id="ann")
    team.add("Jumbo means above 500", user_id="bob")
    team.add("Tiny means below 5", user_id="bob")
    assert "choose one" in client.post("share", json={"ids": [1, 2, 3]}).json()["error"]
    assert team.search(user_id="cy") == []
    forgotten = client.post("forget", json={"ids": [1, 2]})
    assert client.post("forget", json={"ids": [2, 3]}).status_code == 409
    assert len(client.get("memories?status=forgotten").json()) == 2
    undo(client, forgotten)
    assert (client.get("memories?status=forgotten").json(), len(client.get("ids").json())) == ([], 3)


def test_each_memory_shows_how_often_it_was_sent_followed_and_corrected(client, team, chat):
    team.add("Only approved loans", sql="loans.status = 'approved'", level="namespace")
    team.add("Jumbo means above 400", sql="loans.amount > 400", level="namespace")
    team.add("Tiny means below 5", user_id="cy")
    for is_right in (True, False, False):
        chat("How many loans?", "SELECT count(*) FROM loans WHERE status = 'approved'", user="ann")
        team.feedback(ok=is_right, user_id="ann")
        assert team.flush()
        assert client.get("memories/1").json()["usage"]["corrected"] == team.stats().corrected
    client.post("lock", json={"ids": [1], "locked": True})
    listed = {use: client.get("memories", params={"use": use}).json() for use in client.get("counts").json()["use"]}
    assert {use: [it["text"][:4] for it in its if it["kind"] != "example"] for use, its in listed.items()} == {
        "followed": ["Only"],
        "often corrected": ["Only"],
        "never followed": ["Jumb"],
        "never sent": ["Tiny"],
    }
    assert listed["followed"][0]["usage"] == {"sent": 3, "followed": 3, "corrected": 2}


def test_the_inbox_compares_two_copies_of_a_memory_and_finds_what_comparing_all_does(client, team):
    team.add("Tiny means below 5", sql="loans.amount < 5", level="namespace")
    for number in range(12):
        said = [
            {"text": f"Jumbo means above {number % 3 // 2}", "sql": f"loans.amount > {number % 3 // 2}"},
            {"text": ("Only approved loans", "Never rejected ones")[number % 2], "sql": "loans.status = 'approved'"},
            *[{"text": "Tiny means below 9", "sql": "loans.amount < 9"}] * (number < 5),
            {"text": f"A note of my own, {number}"},
        ]
        team.add_many(said, user_id=f"user-{number}")
    whole = [(it.id, it.summary, len(it.memories)) for it in team.suggestions()]
    assert [(it["id"], it["summary"], it["count"]) for it in client.get("suggestions").json()] == whole
    assert [it[2] for it in whole] == [12, 5, 12]
    assert [[it["kind"] for it in client.get(f"suggestions?user=user-{user}").json()] for user in (4, 5)] == [
        ["conflict", "override", "agreement"],
        ["conflict", "agreement"],
    ]


def test_a_new_meaning_with_a_later_first_day_leaves_the_old_one_in_force_until_then(client, team, travel):
    old = team.add("Mid means over 5000", sql="amount > 5000", level="namespace")
    first_day = (datetime.now(UTC) + timedelta(days=30)).isoformat()
    edit = {"text": "Mid means over 6000", "sql": "amount > 6000", "starts_at": first_day}
    client.put(f"memories/{old.id}", json=edit).raise_for_status()
    assert texts(team.recall("How many mid loans?", user_id="ann").memories) == ["Mid means over 5000"]
    travel(days=31)
    assert texts(team.recall("How many mid loans?", user_id="ann").memories) == ["Mid means over 6000"]


def test_an_edit_keeps_the_table_that_it_still_names(client, team):
    content = "table,column,description\nloan_fees,due,What is owed\n"
    digest = client.post("import?name=columns.csv", content=content).json()["digest"]
    client.post(f"import?name=columns.csv&previewed={digest}", content=content).raise_for_status()
    [imported] = team.search()
    assert team.update(imported.id, f"{imported.text}, in euros").tables == imported.tables == ("loan_fees",)
    assert team.update(imported.id, "The year starts in May").tables == ()


def test_locking_a_fact_that_filters_says_that_it_is_enforced(client, team):
    fact = team.add("Austin handles Texas", kind="fact", sql="loans.state = 'TX'", level="namespace")
    made = client.post("lock", json={"ids": [fact.id], "locked": True}).json()
    assert made["enforced"] == {"count": 1, "first": ["Austin handles Texas"]}
