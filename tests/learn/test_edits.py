import asyncio
import copy
import dataclasses
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

import memori_sql
from memori_sql import MemoriError
from memori_sql.system import clock
from tests.support import processes
from tests.support.database import texts

WC = "WC means CA, OR and WA"


@pytest.mark.parametrize(
    ("text", "given", "kind", "key"),
    [
        (WC, {}, "term", "WC"),
        ("margin = profit / revenue", {}, "metric", "margin"),
        ("Never show emails", {}, "rule", None),
        ("exclude test accounts", {}, "preference", None),
        ("the ledger is rebuilt nightly", {}, "fact", None),
        ("CA, OR and WA", {"key": "WC"}, "term", "WC"),
        (WC, {"kind": "fact"}, "fact", None),
    ],
)
def test_kind_and_key_are_inferred(opened, sqlite_db, text, given, kind, key):
    memory = opened(sqlite_db.url).add(text, **given)
    assert (memory.text, memory.kind, memory.key) == (text, kind, key)


def test_two_threads_adding_at_once_leave_one_row(make, db):
    instances = [make(), make()]
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda number: instances[number % 2].add(WC).id, range(16)))) == 1
    assert db.column("SELECT status FROM memori_long_term_memory") == ["active"]


def test_two_processes_adding_at_once_leave_one_row(db):
    code = """
        import sys, memori_sql
        memori = memori_sql.Memori(sys.argv[1])
        print("ready", flush=True)
        sys.stdin.read()
        for _ in range(10):
            memori.add(sys.argv[2])
            memori.record(sys.argv[2], "Noted.")
        assert memori.flush()
    """
    racers = [processes.start(code, db.url, WC, stdin=-1) for _ in range(2)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 2
    with ThreadPoolExecutor() as pool:
        list(pool.map(processes.finish, racers))
    assert db.rows("SELECT status, uses FROM memori_long_term_memory") == [("active", 39)]


def test_update_opens_a_version_and_drops_the_old_fragment(memori):
    first = memori.add("big means over 100k", sql="amount > 100000", importance="high", metadata={"team": "risk"})
    second = memori.update(first.id, "big means over 250k")
    assert (second.key, second.sql, second.importance, second.metadata) == ("big", None, "high", {"team": "risk"})
    third = memori.update(first.id, "large means over 300k", sql="amount > 300000")
    assert (third.key, third.sql) == ("large", "amount > 300000")
    assert [version.id for version in memori.history(second.id)] == [first.id, second.id, third.id]
    with pytest.raises(MemoriError, match="sql must be a string"):
        memori.update(first.id, "large means over 400k", sql=0)
    assert memori.search() == [third]


def test_forget_ends_a_memory_but_not_its_history(memori):
    memory = memori.add(WC)
    before = clock.now()
    memori.forget(memory.id)
    assert (memori.search("WC"), memori.recall("WC").text) == ([], "")
    assert texts(memori.search("WC", as_of=before)) == [WC]
    with pytest.raises(MemoriError, match="forgotten"):
        memori.forget(memory.id)
    again = memori.add("WC means CA")
    assert [version.status for version in memori.history(again.id)] == ["forgotten", "active"]


def test_a_memory_past_its_time_is_gone_without_waiting_for_upkeep(memori, travel):
    memori.add("only approved loans", expires_at=clock.now() + timedelta(days=1))
    travel(days=2)
    assert (memori.search(), memori.search("loans"), memori.recall("loans").text) == ([], [], "")
    assert memori.add("only approved loans").expires_at is None


def test_an_edit_never_displaces_another_memory_unasked(memori):
    big, _ = memori.add("big means over 100k"), memori.add(WC)
    with pytest.raises(MemoriError, match="already holds this key"):
        memori.update(big.id, "WC means CA")
    assert memori.add("big means over 1", expires_at="2020-01-01").status == "expired"
    assert texts(memori.search()) == [WC, "big means over 100k"]


def test_record_gives_the_turns_id_and_teaches(memori, db):
    turn = memori.record(WC, "Noted.")
    assert memori.flush()
    assert (
        db.column("SELECT id FROM memori_chat_history")
        == db.column("SELECT turn_id FROM memori_long_term_memory")
        == [turn]
    )


def test_results_are_immutable_and_can_be_copied(memori):
    memory = memori.add(WC, metadata={"team": "risk"})
    with pytest.raises(dataclasses.FrozenInstanceError):
        memory.text = "other"
    with pytest.raises(TypeError):
        memory.metadata["team"] = "other"
    assert pickle.loads(pickle.dumps(memory)) == copy.deepcopy(memory) == memory
    assert dataclasses.asdict(memory)["metadata"] == {"team": "risk"}


def test_awaitable_forms_keep_the_scope(make):
    async def use():
        async with make() as memori:
            with memori_sql.scope(user_id="ann"):
                memory = await memori.aadd(WC)
                return memory.user_id, await memori.asearch("WC") == [memory], await memori.asearch(user_id="bo")

    assert asyncio.run(use()) == ("ann", True, [])
