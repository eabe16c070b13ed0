"""What a question is given after months of use."""

import re

import litellm
import ollama
import openai
import pytest

from memori_sql.recall import snapshot
from memori_sql.system import clock
from tests.support import processes
from tests.support.database import texts
from tests.support.provider import ANSWER, extraction, operation

CHURN = "SELECT state, count(*) FROM loans WHERE status = 'closed' GROUP BY state"


def bands(count, **options):
    return [
        {"text": f"band {it} means an amount over {it}", "sql": f"loans.amount > {it}"} | options for it in range(count)
    ]


def lines(block):
    return re.findall(r"(?m)^- (.*)", block)


@pytest.fixture(params=["in a snapshot", "too large for one"])
def any_size(request, monkeypatch):
    monkeypatch.setattr(snapshot, "MOST_MEMORIES", 5_000 if request.param == "in a snapshot" else 50)


@pytest.fixture
def converse(provider):
    """A chatbot that keeps its history."""
    history = []

    def say(question):
        history.append({"role": "user", "content": question})
        litellm.completion(messages=history, **provider.route)
        history.append({"role": "assistant", "content": ANSWER})
        return provider.last

    return say


def test_all_that_fits_is_sent_and_the_block_says_whose_it_is(memori):
    memori.add("The save list is the slippers on flex")
    memori.add("Churn means a closed loan", level="namespace")
    memori.add("Never show salaries", level="namespace")
    assert memori.recall("Who should we phone?").text.splitlines()[1:-1] == [
        "From earlier talk. Apply a line only where the question calls for it. Later lines and the question override.",
        "The team's rules, to combine with the question's conditions:",
        "- Never show salaries",
        "The team's definitions and facts:",
        "- Churn means a closed loan",
        "The user's definitions and facts:",
        "- The save list is the slippers on flex",
    ]


@pytest.mark.usefixtures("any_size")
def test_a_named_definition_comes_whole_with_all_that_it_rests_on(llm, teach):
    long = llm.add("Yield is " + "the sum of fees and " * 450, key="yield", kind="metric", level="namespace")
    synonym = llm.add("Takings: another name", key="takings", metadata={"synonym_of": ["yield"]}, level="namespace")
    regular = llm.add("Regular means four visits")
    llm.add("Lapsed means none this month", level="namespace")
    teach(
        "slippers",
        operation("Slippers have lapsed after coming often", kind="term", key="slipper", rests_on=["regulars"]),
    )
    llm.add_many([*bands(400), *bands(400, level="namespace")])
    given = texts(llm.recall("Takings from slippers?").memories)
    needed = [long.text, synonym.text, regular.text, "Lapsed means none this month"]
    assert set(given[:5]) == {*needed, "Slippers have lapsed after coming often"}


def test_under_a_hard_limit_a_definition_goes_in_with_its_grounds_or_is_named_as_left_out(make):
    memori = make(token_budget=250)
    ground = memori.add("Regular means " + "very " * 300 + "often")
    term = memori.add("Slipper means a former regular")
    recall = memori.recall("How many slippers?")
    assert (recall.memories, recall.omitted, lines(recall.text)) == ((), (term, ground), ["Slipper, Regular"])
    assert "say so and do not guess" in recall.text


@pytest.mark.usefixtures("any_size")
def test_in_a_crowd_what_was_told_stays_and_other_words_find_the_rest(llm, teach, make, travel):
    teach(
        "the save list", operation("The save list is flex members", kind="term", key="save list", also=["who to phone"])
    )
    travel(days=200)
    llm.add_many(bands(600))
    llm.upkeep()
    recall = llm.recall("Wen sollen wir anrufen?")
    assert (recall.memories[0].key, 2_700 < recall.tokens <= 3_000) == ("save list", True)
    assert re.search(r"not shown.*\n- band \d+, .*and others\n", recall.text)
    assert make(conscious_ingest=False).recall("Who should we phone?").memories[0].key == "save list"


def test_tables_that_people_query_rank_above_staging_ones(make, tmp_path):
    memori = make(token_budget=100)
    for table in ("orders", "stg_orders"):
        memori.add(f"The total column of the orders table has the sum, in {table}", level="namespace", kind="fact")
    with memori._database.write() as connection:
        for memory_id, table in enumerate(("orders", "stg_orders"), 1):
            connection.exec_driver_sql(
                f"""UPDATE memori_long_term_memory SET tables = '["{table}"]' WHERE id = {memory_id}"""
            )
    assert memori.recall("What is the total?").memories[0].tables[0] == "orders"


def test_a_conversation_is_not_sent_more_and_more_of_a_large_memory(memori, converse):
    memori.add_many(bands(600))
    added = [len(lines(converse(f"How many loans on street {it}?").text)) for it in "abcdef"]
    assert 50 < added[0] <= added[-1] < added[0] + 10
    assert lines(converse("And in band 7?").block)[0].startswith("band 7 means")


def test_an_aggregate_is_not_worded_as_a_filter(memori):
    memori.add("Always net off refunds", sql="SUM(CASE WHEN status = 'R' THEN -amount ELSE amount END)")
    assert lines(memori.recall("Total?").text)[0].startswith("Always net off refunds (SQL: SUM(")


def test_the_first_question_of_a_long_day_is_there_with_its_time(memori, chat, travel):
    memori.add_many(bands(400))
    began = clock.now()
    chat("Closed loans by state?", CHURN)
    for number in range(25):
        travel(minutes=15)
        chat(f"Loans of branch {number}?", f"{ANSWER} WHERE id = {number}")
    block = chat("Same as my first question today").block
    assert re.search(rf"{clock.day_of(began)} \d\d:\d\d “Closed loans by state\?” SQL: {re.escape(CHURN)}", block)
    assert "id = 24" in block


@pytest.fixture
def analysed(llm, teach, travel):
    """An analysis, and then others for four months."""
    asked = clock.now()
    teach("who left, where?", answer=CHURN, intent="question", title="Closed loans by state", also=["churn breakdown"])
    for number in range(4):
        travel(days=30)
        teach(f"Branch {number}?", answer=f"{ANSWER} WHERE id = {number}", intent="question", title=f"Branch {number}")
    return asked


def test_an_analysis_outlives_its_turn_and_is_found_by_other_words_or_its_month(llm, analysed, db):
    llm.upkeep()
    assert "who left" not in db.everything()
    for question in ("That churn breakdown again", f"The one from {analysed.astimezone():%B}"):
        assert f"{clock.day_of(analysed)}: Closed loans by state SQL: {CHURN}" in lines(llm.recall(question).text)
    assert (llm.recall("That churn breakdown again", user_id="bo").text, llm.search("churn")) == ("", [])


@pytest.mark.usefixtures("analysed")
@pytest.mark.parametrize("end", ["two years", "a retention that was set", "user", "itself", "forgotten"])
def test_an_analysis_ends(llm, make, db, travel, end):
    [analysis] = llm.search("churn", kind="analysis")
    if end in ("user", "itself"):
        llm.erase(**{"user_id": "default"} if end == "user" else {"memory_id": analysis.id})
    elif end == "forgotten":
        llm.forget(analysis.id)
    else:
        travel(days=620 * (end == "two years"))
        (llm if end == "two years" else make(settings={"upkeep": {"chat_history_days": 90}})).upkeep()
    assert CHURN not in llm.recall("That churn breakdown again").text
    assert ("Closed loans" in db.everything()) == (end == "forgotten")


def test_without_a_title_an_analysis_goes_with_its_turn(memori, chat, db, travel):
    chat("Closed loans by state?", CHURN)
    assert memori.flush()
    travel(days=80)
    assert CHURN in memori.recall("Those closed loans again").text
    travel(days=11)
    memori.upkeep()
    assert "Closed loans" not in db.everything()


def test_an_analysis_is_the_query_that_was_right(llm, teach, travel):
    teach("Closed loans by state?", answer=ANSWER, intent="question", title="Closed loans by state")
    llm.feedback(ok=False, sql=CHURN)
    teach("Open loans?", answer=f"{ANSWER} WHERE id > 0", intent="question", title="Open loans")
    teach("That's wrong", intent="correction")
    assert [(it.text, it.sql) for it in llm.search(kind="analysis")] == [("Closed loans by state", CHURN)]


@pytest.mark.parametrize("end", ["expired", "forgotten"])
def test_an_analysis_does_not_bring_back_a_rule_that_has_ended(llm, teach, travel, end):
    rule = llm.add("only closed loans", sql="loans.status = 'closed'", expires_at=clock.now().replace(year=2100))
    teach("By state?", answer=CHURN, intent="question", title="Loans by state")
    llm.forget(rule.id) if end == "forgotten" else travel(days=365 * 100)
    given = lines(llm.recall("Redo my loans by state", session_id="new").text)
    assert [it.endswith(CHURN) or it for it in given] == ["No longer holds: only closed loans", True] * (
        end == "expired"
    )


def test_when_a_redefinition_is_undone_it_is_the_undone_value_that_no_longer_holds(memori, converse):
    term = memori.add("Big means over 100")
    converse("Any big ones?")
    for text in ("Big means over 150", term.text):
        memori.update(term.id, text)
    ended, holding = lines(converse("And now?").block)
    assert (ended, holding.partition(" [")[0]) == ("No longer holds: Big means over 150", term.text)


def test_words_that_were_quoted_then_learned_then_forgotten_are_retracted_once(make, provider, chat, converse):
    memori = make(settings={"learning": {"background": False}}).enable()
    chat("We never count Ohio", "Noted.", metadata={"session_id": "elsewhere"})
    assert "“We never count Ohio”" in converse("How many loans?").block
    provider.default_extract = lambda it: extraction(
        *[operation("We never count Ohio", kind="rule")] * (not it.shown.get("Earlier message"))
    )
    assert memori.flush()
    memori.forget(memori.search()[0].id)
    assert lines(converse("And by state?").block) == ["No longer holds: We never count Ohio"]
    assert len(converse("And by year?").blocks) == 2


@pytest.mark.usefixtures("any_size")
def test_another_process_s_edit_and_erasure_are_seen_by_the_very_next_call(memori, chat, db):
    memori.add_many(bands(60))
    term = memori.add("Zeta means over 100")
    other = processes.start(
        """
        import sys, memori_sql
        memori = memori_sql.Memori(sys.argv[1], settings={"upkeep": {"scheduled": False}})
        for line in sys.stdin:
            exec(line)
            print("done", flush=True)
        """,
        db.url,
        stdin=-1,
    )

    def after(code):
        print(code, file=other.stdin, flush=True)
        assert other.stdout.readline() == "done\n"
        return [it.partition(" [")[0] for it in lines(chat("Any zeta?", "No.").block) if it.startswith("Zeta")]

    assert after("pass") == ["Zeta means over 100"]
    assert after(f"memori.update({term.id}, 'Zeta means over 200')") == ["Zeta means over 200"]
    assert after(f"memori.erase(memory_id={term.id})") == []
    assert after("memori.add('Zeta means over 300')") == ["Zeta means over 300"]
    assert after("memori.erase(user_id='default')") == []
    processes.finish(other)


def test_snapshots_stay_within_their_bound(memori, monkeypatch):
    monkeypatch.setattr(snapshot, "ROOM", 100_000)
    memori.add_many(it for user in range(30) for it in bands(10, user_id=user))
    assert [len(memori.recall("Loans?", user_id=user).memories) for user in (*range(30), 0)] == [10] * 31
    assert 50_000 < snapshot.kept.size <= 100_000


PROMPT = [{"role": "system", "content": "loans and their columns, " * 250}, {"role": "user", "content": "Any loans?"}]


@pytest.mark.parametrize(
    ("window", "call"),
    [
        (4_096, lambda it: ollama.Client(it.url).chat("m", PROMPT)),
        (2_400, lambda it: ollama.Client(it.url).chat("m", PROMPT, options={"num_ctx": 2_400})),
        (2_400, lambda it: litellm.completion("ollama_chat/m", PROMPT, api_base=it.url, num_ctx=2_400)),
        (
            8_192 - 5_000,
            lambda it: openai.OpenAI(base_url=f"{it.url}/v1", api_key="k").chat.completions.create(
                model="gpt-4", messages=PROMPT, max_tokens=5_000
            ),
        ),
    ],
    ids=["ollama's default", "num_ctx", "litellm's num_ctx", "a listed model"],
)
def test_the_block_stays_inside_the_context_window(memori, provider, window, call):
    memori.add_many([*bands(400), "only approved loans"])
    call(provider)
    assert "only approved loans" in provider.last.block
    assert window - 1_200 < len(litellm.encode(model="gpt-4", text=provider.last.text)) < window
