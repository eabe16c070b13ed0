import random
import socket
import stat
import threading
from pathlib import Path

import pytest

import memori_sql
from memori_sql import MemoriError
from tests.support.database import eventually, texts
from tests.support.provider import extraction, operation

MARKER = "zanzibarq"  # its own stem, so that it would show in the index too


def files(db):
    path = Path(db.engine.url.database)
    return [] if db.is_postgres else sorted(path.parent.glob(f"{path.name}*"))


def traces(db):
    """Where the marker can still be found."""
    places = {"tables": db.everything().encode()} | {path.name: db.bytes_of(path) for path in files(db)}
    return [place for place, content in places.items() if MARKER.encode() in content.lower()]


def test_erase_removes_a_user_even_while_their_extraction_is_in_flight(make, provider, chat, db):
    memori = make().enable()
    entities = [{"name": MARKER, "type": "place"}]
    provider.default_extract = extraction(
        operation(f"I live in {MARKER}", entities=entities), summary=f"I live in {MARKER}"
    )
    with memori_sql.scope(user_id="ann", agent_id="a", session_id="s"):
        chat(f"I live in {MARKER}")
        for level in ("user", "agent", "session"):
            old = memori.add(f"{MARKER} means {level}", level=level, importance="high", metadata={"a": MARKER})
            memori.update(old.id, f"{MARKER} means more")
        assert memori.flush()
        memori.upkeep()
        provider.gate.clear()
        chat(f"I live in {MARKER}. Always prefer {MARKER}")
        eventually(lambda: len(provider.extractions) == 2)
        chat(f"Never leave {MARKER}")
    memori.add("only approved loans", user_id="bo")
    memori.add("only approved loans", user_id="ann", namespace="other")
    memori.add("never show salaries", user_id="ann", level="namespace")
    assert traces(db)

    assert memori.erase(user_id="ann") == 10
    provider.gate.set()
    assert memori.flush()
    memori._runtime().worker.settle(30)
    assert traces(db) == []
    assert MARKER not in chat("And those?", metadata={"user_id": "ann", "agent_id": "a", "session_id": "s"}).text
    assert texts(memori.search(user_id="bo")) == ["never show salaries", "only approved loans"]
    assert len(memori.search(user_id="ann", namespace="other")) == 1


def test_a_call_that_is_in_flight_in_another_process_is_not_recorded_after(make, provider, chat, db):
    make().enable()
    provider.answers = [lambda _: f"{make().erase(user_id='ann')} {MARKER}"]
    chat(f"Always prefer {MARKER}", user="ann")
    assert traces(db) == []
    chat("total?", user="ann")
    assert [turn.question for turn in db.turns()] == ["total?"]


def test_no_byte_is_left_in_a_file_with_a_long_mixed_history(opened, sqlite_db):
    memori = opened(sqlite_db.url)
    dice = random.Random(3)
    for number in range(1500):
        user = dice.choice(["ann", "bo", "cy"])
        word = MARKER if user == "ann" else user
        text = f"{word} {dice.randrange(300)} means {' '.join([word] * dice.randrange(1, 60))}"
        memori.add(text, user_id=user) if number % 2 else memori.record(text, text, user_id=user)
    assert memori.flush(120)
    memori.erase(user_id="ann")
    assert traces(sqlite_db) == []
    assert len(memori.search("bo", user_id="bo")) == 5


def test_erasing_a_memory_takes_its_versions_and_the_turns_that_taught_them(memori, chat, db):
    chat(f"Home means {MARKER} north")
    chat(f"Home means {MARKER} south")
    chat(f"Remember: home means {MARKER} south")
    chat("Always sort by date")
    assert memori.flush()
    [home] = memori.search("home")
    with pytest.raises(MemoriError, match="not found"):
        memori.erase(memory_id=home.id, user_id="bo")
    assert memori.erase(memory_id=home.id) == 5
    assert (traces(db), texts(memori.search())) == ([], ["Always sort by date"])


@pytest.mark.parametrize(
    "arguments", [{}, {"user_id": ""}, {"user_id": " "}, {"user_id": None}, {"user_id": "default", "agent_id": "a"}]
)
def test_erase_refuses_to_guess(memori, arguments):
    memori.add("only approved loans")
    memori.add("never show salaries", level="namespace")
    with pytest.raises(MemoriError, match="user"):
        memori.erase(**arguments)
    assert len(memori.search()) == 2


def test_erase_says_when_a_reader_keeps_the_bytes_in_the_file(opened, sqlite_db):
    memori = opened(sqlite_db.url, settings={"database": {"timeout_seconds": 0.3}})
    memori.add(MARKER, user_id="ann")
    with sqlite_db.engine.connect() as backup:
        backup.exec_driver_sql("BEGIN")
        backup.exec_driver_sql("SELECT * FROM memori_long_term_memory").all()
        with pytest.raises(MemoriError, match="still in the file"):
            memori.erase(user_id="ann")
    assert (memori.erase(user_id="ann"), traces(sqlite_db)) == (0, [])


def test_the_audit_log_says_who_did_what_and_holds_no_text(memori, chat, db):
    with memori_sql.scope(user_id="ann", agent_id="bot"):
        chat(f"Home means {MARKER}", "Noted.")
        assert memori.flush()
        memori.update(1, f"Home means {MARKER} north")
        memori.forget(1)
    with memori_sql.scope(user_id="admin"):
        memori.erase(user_id="ann")
    assert db.rows("SELECT action, memory_id, user_id, by_user, by_agent, source FROM memori_audit ORDER BY id") == [
        ("added", 1, "ann", "ann", "bot", "llm"),
        ("superseded", 1, "ann", "ann", "bot", "api"),
        ("added", 2, "ann", "ann", "bot", "api"),
        ("forgotten", 2, "ann", "ann", "bot", "api"),
        ("erased user", None, "ann", "admin", "", "api"),
    ]
    assert traces(db) == []


def test_new_sqlite_files_are_for_their_owner_only(opened, sqlite_db):
    opened(sqlite_db.url).add("only approved loans")
    assert [stat.S_IMODE(path.stat().st_mode) for path in files(sqlite_db)] == [0o600] * 3


def test_nothing_is_sent_but_to_the_model(opened, sqlite_db, provider, chat, monkeypatch):
    reached = set()
    look_up = socket.getaddrinfo
    lock = threading.Lock()

    def noting(host, port, *rest, **options):
        with lock:
            reached.add(f"http://{host}:{port}")
        return look_up("127.0.0.1", port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", noting)
    memori = opened(sqlite_db.url).enable()
    chat("Only approved loans from now on")
    assert memori.flush()
    memori.upkeep()
    assert (reached, len(provider.extractions)) == ({provider.url}, 1)
