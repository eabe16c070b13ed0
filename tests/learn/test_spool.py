"""What is said while the database is away outlives the process."""

import stat
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import processes
from tests.support.database import texts

SPEAKER = """
    import os, signal, sys, openai, memori_sql
    settings = {"database": {"deadline_seconds": 0.2, "timeout_seconds": 30}, "learning": {"exit_seconds": 0}}
    memori_sql.enable(sys.argv[1], settings=settings | {"upkeep": {"scheduled": False}})
    client = openai.OpenAI(base_url=sys.argv[2], api_key="k")
    print("ready", flush=True)
    sys.stdin.readline()
    for user, number in (("ann", 1), ("bo", 7), ("ann", 2), ("ann", 3)):
        messages = [{"role": "user", "content": f"big means over {number}"}]
        client.chat.completions.create(model="m", user=user, messages=messages)
    if sys.argv[3] == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
"""


@contextmanager
def away(db):
    with db.engine.begin() as other:
        other.exec_driver_sql("LOCK memori_chat_history" if db.is_postgres else "DELETE FROM memori_audit WHERE 0")
        yield


@pytest.fixture
def spoken(make, db, provider, tmp_path):
    def speak(end):
        speaker = processes.start(SPEAKER, db.url, provider.route["api_base"], end, stdin=subprocess.PIPE)
        assert speaker.stdout.readline() == "ready\n"
        with away(db):
            speaker.communicate("go\n", timeout=120)
        assert db.turns() == []
        return list((tmp_path / "state").rglob("*.json"))

    return speak


@pytest.mark.parametrize("end", ["kill", "exit"])
def test_the_next_process_stores_it_in_order(spoken, make, end):
    files = spoken(end)
    assert {stat.S_IMODE(it.stat().st_mode) for file in files for it in (file, file.parent)} == {0o600, 0o700}
    copy = files[0].read_bytes()
    memori = make(user_id="ann")
    assert memori.flush()
    files[0].write_bytes(copy)  # as if a process had died between storing it and deleting it
    assert memori.flush()
    assert texts(memori.history(memori.search()[0].id)) == [f"big means over {it}" for it in (1, 2, 3)]
    assert (memori.stats().turns, [it for it in files if it.exists()]) == (4, [])


def test_an_erasure_holds_for_what_is_in_the_spool(spoken, make, db, tmp_path):
    elsewhere = make(settings={"database": {"spool_folder": tmp_path / "another host"}})
    files = spoken("kill")
    elsewhere.erase(user_id="ann")
    assert make().flush()
    assert ([turn.user_id for turn in db.turns()], [it for it in files if it.exists()]) == (["bo"], [])
