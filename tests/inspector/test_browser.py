"""A lead's jobs, in Chromium. The people are made up, and the model is scripted."""

import csv
import itertools
import re
import threading
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from memori_sql import Assistant
from tests.support import scenes
from tests.support.browsers import press
from tests.support.database import texts
from tests.support.provider import Failure, extraction, operation

APPROVED = "loans.status = 'approved'"


def say(page, message):
    page.get_by_label("Message").fill(message)
    page.keyboard.press("Enter")
    expect(page.locator(".said").last).to_have_text(message)


def test_a_lead_adds_edits_locks_forgets_and_restores(page, team):
    drawer, timeline = page.get_by_role("dialog"), page.locator(".timeline li")
    page.goto("/#memories")
    press(page, "Add memory")
    drawer.get_by_label("Text").fill("High-risk means a score below 650")
    drawer.get_by_label("SQL").fill("score <")
    press(drawer, "Add")
    expect(drawer.get_by_role("alert")).to_contain_text("cannot be parsed")
    drawer.get_by_label("SQL").fill("score < 650")
    press(drawer, "Add")
    expect(drawer).to_contain_text("Everybody in default")

    drawer.get_by_label("Text").fill("High-risk means a score below 700")
    drawer.get_by_label("SQL").fill("score < 700")
    page.reload()
    team.update(1, "High-risk means a score below 660", sql="score < 660", user_id="ann")
    expect(drawer.get_by_label("SQL")).to_have_value("score < 700")
    team.update(1, "High-risk means a score below 670", sql="score < 670", user_id="ann")
    press(drawer, "Save")
    expect(drawer.get_by_role("alert")).to_contain_text("now says “High-risk means a score below 670”")
    press(drawer, "Show the latest, and keep my edit")
    expect(timeline).to_have_count(3)
    drawer.get_by_role("button", name="Save").dblclick()
    expect(timeline).to_contain_text(["700", "670", "660", "650"])
    expect(timeline.first).to_contain_text("Added by lena")

    press(drawer, "Lock")
    expect(drawer).to_contain_text("No user can override it")
    press(drawer, "Forget")
    expect(timeline.first).to_contain_text("Forgotten by lena")
    assert team.search() == []
    press(drawer, "Restore")
    expect(timeline).to_have_count(6)
    assert [(it.sql, it.locked) for it in team.search()] == [("score < 700", True)]
    page.keyboard.press("Control+z")
    expect(drawer.get_by_role("button", name="Restore")).to_be_visible()
    assert team.search() == []


def test_a_lead_imports_with_a_preview_and_shares(page, team, tmp_path):
    drawer = page.get_by_role("dialog")
    team.add("Jumbo means above 400", level="namespace")
    team.add("Only approved loans", sql=APPROVED, user_id="ann")
    (tmp_path / "terms.csv").write_text("term,definition\nJumbo,above 500\nTiny,below 5\n")
    page.goto("/#memories?form=import")
    drawer.get_by_label("File").set_input_files(tmp_path / "terms.csv")
    press(drawer, "Preview")
    expect(drawer).to_contain_text("1 new, 1 updated")
    expect(drawer.locator("del")).to_have_text("Jumbo means above 400")
    assert texts(team.search()) == ["Jumbo means above 400"]
    press(drawer, "Import 2 memories")
    expect(page.locator("tbody tr")).to_have_count(3)

    page.get_by_role("link", name="Only approved loans").click()
    press(drawer, "Share with the team")
    expect(drawer.locator(".timeline li")).to_contain_text([re.compile("Team.*Added by lena"), "Added by ann"])
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Activity").click()
    press(page.locator("tbody tr", has_text="Tiny"), "Undo")
    expect(page.locator("tbody tr")).to_have_count(3)
    assert sorted(texts(team.search(user_id="bob"))) == ["Jumbo means above 400", "Only approved loans"]


def test_one_tables_memories_are_found_forgotten_and_brought_back_at_once(page, team):
    notes = [
        {"text": f"Only batch {it}", "sql": f"{'loans' if it < 60 else 'cards'}.batch <> {it}"} for it in range(70)
    ]
    team.add_many(notes, level="namespace")
    page.goto("/#memories")
    page.get_by_label("Table").select_option(label="loans (60)")
    expect(page.get_by_text("60 memories")).to_be_visible()
    page.get_by_label("Select Only batch 59").check()
    press(page, "Select all that match")
    expect(page.get_by_text("60 selected")).to_be_visible()
    press(page, "Forget")
    expect(page.get_by_role("status")).to_contain_text("Forgot 60 memories")
    assert {it.tables for it in team.search(limit=99)} == {("cards",)}
    page.get_by_label("Table").select_option(label="cards (10)")
    page.get_by_label("Select Only batch 69").check()
    page.get_by_role("button", name="Unlock").click(trial=True, timeout=5000)  # the notice does not cover it
    press(page, "Undo")
    expect(page.get_by_text("1 selected")).to_be_hidden()
    expect(page.get_by_role("status")).to_contain_text("Undone")
    page.get_by_role("link", name="Activity").click()
    expect(page.locator("tbody tr")).to_contain_text(
        [re.compile("Undid a change.*Undo$"), re.compile("Forgot.*undone$")]
    )
    assert len(team.search(limit=99)) == 70


@pytest.mark.one_engine
def test_only_what_is_on_screen_is_stored(page, team):
    drawer = page.get_by_role("dialog")
    team.add("Jumbo means above 400", level="namespace")
    team.add("Jumbo means above 500", user_id="ann")
    page.goto("/#memories?memory=1")
    drawer.get_by_label("Kind").select_option("metric")
    drawer.get_by_label("Last day").fill("2099-03-01")
    press(drawer, "Lock")
    expect(page.get_by_role("status")).to_contain_text("Save your edit first")
    press(drawer, "Save")
    expect(drawer.locator(".timeline li")).to_have_count(2)
    expect(drawer.get_by_label("Last day")).to_have_value("2099-03-01")
    press(drawer, "Lock")
    expect(drawer).to_contain_text("No user can override it")
    page.goto("/#inbox")
    press(page, "Accept")
    expect(page.get_by_role("status")).to_contain_text("which is locked")
    [kept] = team.search()
    assert (kept.text, kept.kind, kept.locked, kept.expires_at.year) == ("Jumbo means above 400", "metric", True, 2099)


@pytest.mark.one_engine
def test_charts_and_downloads_are_true_to_the_rows(page, provider):
    def answer(names, *rows):
        values = " UNION ALL ".join(f"SELECT {it}" for it in rows)
        provider.answers.append(f"WITH r({names}) AS ({values}) SELECT * FROM r")
        say(page, f"Show {names}")
        reply = page.locator(".reply:not(.after)").last
        expect(reply.locator("tbody tr")).to_have_count(len(rows))
        return reply

    def downloaded(reply):
        with page.expect_download() as download:
            press(reply, "Download CSV")
        return list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))[1:]

    page.goto("/#chat?user=ann")
    months = {1: 5, 2: -5, 3: "NULL", 4: 1, 5: 2, 8: 3, 9: 4}
    chart = answer("month, n", *(f"'2026-0{month}', {it}" for month, it in months.items())).locator("figure")
    assert chart.locator("[aria-label=line] path").get_attribute("d").count("M") == 3
    above, below = (float(it.get_attribute("cy")) for it in chart.locator("circle").all()[:2])
    assert float(chart.locator("[aria-label=rule] line").get_attribute("y1")) == pytest.approx((above + below) / 2)
    chart = answer("month, m", *(f"'2026-0{month}', 1" for month in (1, 3, 5, 6))).locator("figure")
    assert chart.locator("[aria-label=line] path").get_attribute("d").count("M") == 3
    chart = answer("kind, n", *(f"'Commercial real estate, {it}, secured', 0" for it in ("north", "south")))
    assert [float(it.get_attribute("width")) for it in chart.locator("figure rect").all()] == [0, 0]
    expect(chart.locator("[aria-label='y-axis tick label'] text")).to_contain_text(["rth", "uth"])
    periods = {"yearmonth": (202411, 202412, 202501), "month": (11, 12, 1), "week": ("2026-01", "2026-02", "2026-03")}
    for name, labels in periods.items():
        chart = answer(f"{name}, total", *(f"{it!r}, 1" for it in labels)).locator("figure")
        expect(chart.locator("[aria-label='x-axis tick label'] text")).to_have_text(list(map(str, labels)))
        first, second, third = (float(it.get_attribute("x")) for it in chart.locator("rect").all())
        assert third - second == second - first > 0
    assert downloaded(answer("mixed", "NULL", "-5", "'-x'")) == [[""], ["-5"], ["'-x"]]


def test_the_inbox_shows_evidence_and_a_double_click_decides_one_item(page, team, provider):
    team.add("Only Texas", kind="rule", sql="state = 'TX'", user_id="ann")
    scenes.doubted(team, provider, "My year starts late", "bob", "The year starts in May")
    said = "I look after state CA now " + scenes.HOSTILE[:36]
    scenes.doubted(team, provider, said, "ann", "Only California", kind="rule", sql="state = 'CA'")
    for user, score in (("cy", 650), ("di", 700)):
        team.add(f"High-risk means a score below {score}", sql=f"score < {score}", user_id=user)
    page.goto("/#inbox")
    cards = page.get_by_role("article")
    expect(cards).to_have_count(3)
    expect(cards.first.locator("blockquote")).to_contain_text(said)
    expect(cards.first).to_contain_text("Accepting replacesOnly Texas")
    cards.first.get_by_role("button", name="Accept").dblclick(delay=150)
    expect(cards).to_have_count(2)
    assert texts(team.search(user_id="ann")) == ["Only California"]
    press(page, "Undo")
    expect(cards).to_have_count(3)
    assert (texts(team.search(user_id="ann")), team.search(user_id="bob")) == (["Only Texas"], [])

    press(cards.last, "Dismiss")
    expect(cards).to_have_count(2)
    press(page, "Bring back 1 dismissed suggestion")
    press(cards.last.get_by_role("listitem").filter(has_text="700"), "Make this the team's")
    expect(page.get_by_role("status")).to_contain_text("Accepted")
    assert [it.sql for it in team.search(user_id="eve")] == ["score < 700"]
    press(page, "Undo")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert [[it.sql for it in team.search(user_id=user)] for user in ("di", "eve")] == [["score < 700"], []]


def test_a_turn_tells_what_was_sent_tried_and_run(page, team, bank, provider):
    options = {name: provider.route[name] for name in ("api_base", "api_key")}
    assistant, drawer = (
        Assistant(team, bank.url, model="openai/scripted", model_options=options),
        page.locator("dialog"),
    )
    assistant.ask("Count them all", user_id="bob")
    team.add("Only approved loans", sql=APPROVED, level="namespace", locked=True)
    provider.answers += [f"SELECT sum(amt) FROM loans WHERE {APPROVED}", "SELECT sum(amount) FROM loans"]
    assistant.ask("Total of the loans?", user_id="ann")
    assert team.flush()
    page.goto("/#turns?verdict=unchecked")
    expect(page.locator("tbody tr")).to_contain_text([re.compile("Count them all.*nothing checked")])
    page.get_by_label("Verdict").select_option("violated")
    page.get_by_label("Outcome").select_option("failed")
    page.get_by_label("Search").fill("TOTAL loans")
    page.get_by_role("link", name="Total of the loans?").click()
    page.reload()
    expect(drawer.locator(".attempt")).to_contain_text(["no such column: amt", "violatedit lacks the filter"])
    assert drawer.locator(".block").first.text_content().strip() == provider.calls[1].block + "</memory>"
    expect(drawer.locator("#panel > pre").last).to_have_text("SELECT sum(amount) FROM loans WHERE status = 'approved'")
    page.keyboard.press("Escape")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Search").fill("100%")
    expect(page.get_by_text("No turn matches.")).to_be_visible()


def test_chat_learns_undoes_and_gives_exact_results(page, team, provider):
    team.add("Bob's secret means 7", user_id="bob")
    replies, panel = page.locator(".reply:not(.after)"), page.locator(".panel")
    provider.answers.append(f"SELECT state, amount, id FROM loans WHERE {APPROVED}")
    provider.extracts.append(extraction(operation("only approved loans", kind="rule", sql=APPROVED)))
    page.goto("/#chat?user=ann")
    say(page, "From now on only approved loans. List them")
    expect(replies.locator("td")).to_have_text(["=1+1", "100", "9007199254740993", "<b>CA</b>", "-20", "2"])
    expect(page.get_by_role("img", name="amount by state").locator("rect")).to_have_count(2)
    expect(page.locator(".noted", has_text="Learned")).to_contain_text("only approved loans")
    with page.expect_download() as download:
        press(page, "Download CSV")
    assert list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines()))[1:] == [
        ["'=1+1", "100", "9007199254740993"],
        ["<b>CA</b>", "-20", "2"],
    ]

    provider.answers += [f"SELECT month, amount FROM loans WHERE {APPROVED}", "SELECT month, amount FROM loans"]
    say(page, "By month?")
    page.reload()
    expect(replies.last.locator("figure circle")).to_have_count(2)
    assert [it["role"] for it in provider.last.body["messages"]] == ["system", "user", "assistant", "user"]
    press(replies.last.locator(".noted", has_text="Applied"), "Undo")
    expect(replies.last.locator("figure circle")).to_have_count(3)
    assert texts(team.search(user_id="ann", kind="rule")) == ["only approved loans"]

    expect(panel.get_by_role("heading").first).to_have_text("Rules")
    expect(panel).not_to_contain_text("secret")
    press(page.locator(".noted", has_text="Learned"), "Undo")
    expect(page.get_by_text("Learned, since forgotten")).to_be_visible()
    assert team.search(user_id="ann", kind="rule") == []
    press(page.locator(".after").last, "Wrong answer")
    expect(page.locator("[aria-pressed=true]")).to_have_count(1)
    page.get_by_role("link", name="Why?").last.click()
    expect(page.get_by_role("dialog")).to_contain_text("rated wrong")
    page.goto("/#chat?user=bob")
    expect(panel).to_contain_text("secret")
    expect(replies).to_have_count(0)


@pytest.mark.one_engine
def test_chat_outlasts_a_failing_model_a_cancel_and_a_lost_connection(page, team, provider):
    reply, held = page.locator(".reply:not(.after)").last, threading.Event()
    provider.answers.append(Failure(401))
    provider.extracts.append(extraction(operation("Jumbo means above 50", kind="term", key="jumbo")))
    page.goto("/#chat?user=ann")
    say(page, "Jumbo means above 50. How many?")
    expect(reply).to_contain_text("refused the key. Your message is kept.")
    expect(page.locator(".panel")).to_contain_text("Jumbo means above 50")
    press(reply, "Try again")
    expect(reply.locator("td")).to_have_text(["3"])
    expect(page.locator(".said")).to_have_count(1)

    provider.answers.append(lambda _: held.wait(60) and "SELECT 1")
    say(page, "Something slow")
    press(page, "Cancel")
    expect(reply).to_contain_text("Cancelled.")
    held.set()

    page.context.set_offline(True)
    expect(page.get_by_text("cannot be reached")).to_be_visible()
    team.add("Tiny means below 5", user_id="ann")
    page.context.set_offline(False)
    expect(page.locator(".panel")).to_contain_text("Tiny means below 5")
    expect(reply).to_contain_text("Cancelled.")


@pytest.mark.one_engine
def test_the_place_is_kept_and_the_keyboard_is_enough_on_a_phone(page, team):
    team.add_many([f"Note {it} {scenes.HOSTILE}" for it in range(60)], user_id="ann", namespace="risk")
    team.add("Jumbo means above 400", level="namespace")
    team.add("Jumbo means above 500", user_id="ann", session_id="s", level="session")
    team.add("Only Texas", user_id="ann", expires_at=datetime.now(UTC) + timedelta(days=9))
    rows, drawer = page.locator("tbody tr"), page.get_by_role("dialog")
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/#token=wrong")
    expect(page.locator("main")).to_contain_text("token is missing or wrong")
    page.goto("/#token=secret")
    expect(page.locator(".tile").first).to_contain_text("Memories3")
    assert "token" not in page.url
    page.get_by_role("link", name="Memories", exact=True).press("Enter")
    expect(rows).to_contain_text(["annuntil", "ann, in one session", "overridden for ann"])
    page.get_by_label("Namespace").select_option("risk")
    page.get_by_role("button", name="Show more").press("Enter")
    expect(rows.nth(50).get_by_role("link")).to_be_focused()
    page.keyboard.press("Enter")
    drawer.get_by_label("Text").fill("Note nine, reworded")
    drawer.get_by_role("button", name="Save").press("Enter")
    expect(rows.first).to_contain_text("reworded")
    page.reload()
    expect(rows).to_have_count(60)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375

    page.set_viewport_size({"width": 1200, "height": 700})
    drawer.get_by_label("Text").hover()
    page.mouse.down()
    page.mouse.move(50, 300)
    page.mouse.up()
    expect(drawer).to_be_visible()
    page.mouse.click(50, 300)
    expect(drawer).to_be_hidden()


@pytest.mark.one_engine
def test_no_label_of_the_graph_covers_another_at_5_relations_or_500(page, team):
    def labels():
        boxes = page.evaluate("[...document.querySelectorAll('.graph text[display=inline]')].map(it => it.getBBox())"
                              ".map(it => [it.x, it.y, it.x + it.width, it.y + it.height])")  # fmt: skip
        for one, other in itertools.combinations(boxes, 2):
            assert min(one[2], other[2]) <= max(one[0], other[0]) or min(one[3], other[3]) <= max(one[1], other[1])
        assert min(it[3] - it[1] for it in boxes) >= 12
        return len(boxes)

    edges = [(f"Branch number {it}", "belongs to", f"Region {it // 25}") for it in range(500)]
    team.add_many({"text": f"Office list {at}", "relations": edges[at : at + 5]} for at in range(0, 500, 5))
    page.goto("/#graph")
    expect(page.locator(".panel li")).to_have_count(500)
    assert labels() >= 15
    before = page.locator(".graph circle").last.get_attribute("cx")
    page.locator(".graph").press("+")
    expect(page.locator(".graph circle").last).not_to_have_attribute("cx", before)
    page.get_by_label("Search").fill("99")
    expect(page.locator(".panel li")).to_have_count(5)
    assert labels() == 15
    page.get_by_role("link", name="Branch number 499").click()
    expect(page.get_by_role("dialog")).to_contain_text("Office list 495")
