from datetime import timedelta

from memori_sql import Upkeep
from memori_sql.system import clock
from tests.support import processes
from tests.support.database import eventually, texts

SCHEDULED = {"upkeep": {"scheduled": True}, "learning": {"exit_seconds": 30}}


def short_term(db):
    joined = "memori_short_term_memory JOIN memori_long_term_memory ON id = memory_id"
    return db.column(f"SELECT text FROM {joined} ORDER BY score DESC, id")


def test_what_was_said_is_important_or_is_used_stays_at_hand_when_room_is_short(make, chat, db, travel):
    memori = make(token_budget=150, settings={"upkeep": {"short_term_capacity": 3}}).enable()
    chat("Remember that the ledger is rebuilt nightly", "Noted.")
    memori.add("the audit is in March", importance="high")
    memori.add("luxury means over 300k")
    for _ in range(6):
        memori.recall("How many luxury homes?")
    assert memori.flush()
    travel(days=20)
    memori.add_many(f"note number {it}" for it in range(50))
    assert memori.upkeep() == Upkeep(promoted=3)
    expected = ["the ledger is rebuilt nightly", "luxury means over 300k", "the audit is in March"]
    assert short_term(db) == texts(memori.recall("anything at all").memories)[:3] == expected
    assert memori.upkeep() == Upkeep()
    memori.add("the newest note")
    assert "the newest note" in texts(memori.recall("anything at all").memories)[:4]


def test_a_match_and_use_in_sql_count_but_presence_in_the_block_does_not(memori, chat, db):
    memori.add("luxury means over 300k", sql="price > 300000", importance="high")
    memori.upkeep()

    def uses_after(question, answer):
        assert "luxury" in chat(question, answer=answer).block
        assert memori.flush()
        return db.column("SELECT uses FROM memori_long_term_memory ORDER BY id")[0]

    assert uses_after("How many branches?", "SELECT 1 FROM branches") == 0
    assert uses_after("Any luxury homes?", "I cannot say.") == 1
    assert uses_after("Any dear homes?", "SELECT * FROM homes WHERE price > 300000") == 2


def test_short_term_memory_can_be_given_a_time_limit_that_spares_the_critical(make, db, travel):
    memori = make(settings={"upkeep": {"short_term_days": 7}})
    memori.add("the audit is in March", importance="high")
    memori.add("the regulator reads these reports", importance="critical")
    memori.upkeep()
    travel(days=8)
    assert (memori.upkeep(), short_term(db)) == (Upkeep(evicted=1), ["the regulator reads these reports"])
    assert len(memori.search()) == 2
    [recency] = db.column("SELECT recency_score FROM memori_short_term_memory")
    assert round(recency, 3) == 0.852


def test_a_full_short_term_memory_evicts_the_least_important_and_least_recent(make, db, travel):
    memori = make(settings={"upkeep": {"short_term_capacity": 2}})
    for text, importance in (("oldest", "critical"), ("older", "high"), ("newer", "high")):
        memori.add(text, importance=importance)
        memori.upkeep()
        travel(days=1)
    assert short_term(db) == ["oldest", "newer"]


def test_only_unimportant_unused_memories_expire(memori, travel):
    memori.add("idle note", importance="low")
    memori.add("busy remark", importance="low")
    memori.add("always sort by date", importance="low")
    memori.add("ordinary thing")
    memori.add("dated item", expires_at=clock.now() + timedelta(days=2))
    travel(days=20)
    memori.recall("busy remark")
    assert memori.flush()
    travel(days=11)
    assert memori.upkeep().expired == 2
    assert texts(memori.search()) == ["ordinary thing", "always sort by date", "busy remark"]


def test_without_a_model_nothing_is_merged_however_alike(memori):
    kept = [
        "only approved loans",
        "the ledger is rebuilt nightly",
        "flag scores below 650",
        "flag scores below 750",
        "flag scores above 750",
        "always show refunds",
        "never show refunds",
        "Ann reports to Bo",
        "Bo reports to Ann",
        "Only approved loans, please",
        "Ledger rebuilt nightly.",
    ]
    for text in (*kept, "The ledger is rebuilt  nightly."):
        memori.add(text)
    memori.add("only approved loans", user_id="bo")
    assert memori.upkeep().merged == 0
    assert texts(memori.search(limit=20))[::-1] == kept
    assert len(memori.search(user_id="bo")) == 1


def test_retention_purges_old_turns_and_closed_memories(make, db, travel):
    memori = make(settings={"upkeep": {"chat_history_days": 10, "closed_memory_days": 20}})
    memori.record("big means over 1", "Noted.")
    memori.record("big means over 2", "Noted.")
    assert memori.flush()
    travel(days=11)
    memori.record("total?", "SELECT 1")
    assert memori.flush()
    assert memori.upkeep().purged == 2
    assert [turn.question for turn in db.turns()] == ["total?"]
    travel(days=11)
    assert memori.upkeep().purged == 2
    assert texts(memori.history(memori.search()[0].id)) == ["big means over 2"]
    assert not db.rows("SELECT * FROM memori_users")


def test_the_scheduler_runs_upkeep_again_and_again(make, db):
    memori = make(settings={"upkeep": {"scheduled": True, "interval_hours": 0.0001}}).enable()
    for text in ("first", "second"):
        memori.add(text, importance="high")
        eventually(lambda text=text: text in short_term(db))


def test_upkeep_runs_at_start_only_when_overdue(make, db, travel):
    make(settings=SCHEDULED).enable().close()
    make().add("the audit is in March", importance="high")
    make(settings=SCHEDULED).enable().close()
    assert short_term(db) == []
    travel(hours=7)
    make(settings=SCHEDULED).enable().close()
    assert short_term(db) == ["the audit is in March"]


def test_a_process_that_exits_at_once_still_gets_its_upkeep(make, db):
    make().add("the audit is in March", importance="high")
    processes.run(
        "import sys, memori_sql; memori_sql.enable(sys.argv[1], settings={'learning': {'exit_seconds': 30}})", db.url
    )
    assert short_term(db) == ["the audit is in March"]
