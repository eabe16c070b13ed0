import pytest

import memori_sql
from memori_sql import MemoriError
from tests.support import processes
from tests.support.database import texts


def test_namespaces_are_walls(memori, chat):
    for namespace, column in (("sales", "gross"), ("finance", "net")):
        with memori_sql.scope(namespace=namespace):
            chat(f"Revenue means the sum of orders.{column}")
            memori.add(
                "What is the revenue?", kind="example", sql=f"SELECT sum({column}) FROM orders", level="namespace"
            )
    assert memori.flush()
    for namespace, own, other in (("sales", "gross", "net"), ("finance", "net", "gross")):
        block = chat("What is the revenue?", metadata={"namespace": namespace}).block
        assert f"orders.{own}" in block
        assert f"sum({own})" in block
        assert other not in block
    assert not chat("What is the revenue?").block


def test_each_level_is_seen_by_those_it_names(memori):
    ann = {"user_id": "ann", "agent_id": "sql", "session_id": "s1"}
    for level in ("namespace", "user", "agent", "session"):
        assert memori.add(f"{level} note", level=level, **ann).level == level

    def seen(**who):
        listed = {memory.level for memory in memori.search(**ann | who)}
        assert listed == {memory.level for memory in memori.search("note", **ann | who)}
        return listed

    assert seen() == {"namespace", "user", "agent", "session"}
    assert seen(agent_id="chart") == {"namespace", "user", "session"}
    assert seen(session_id="s2") == {"namespace", "user", "agent"}
    assert seen(user_id="bo") == {"namespace"}
    assert seen(namespace="other") == set()


def test_a_narrower_definition_shadows_a_wider_one_until_a_lock(memori):
    with memori_sql.scope(user_id="ann", agent_id="sql", session_id="s1"):
        for level in ("namespace", "user", "agent", "session"):
            memori.add(f"big means over the {level} limit", level=level)
            assert texts(memori.recall("big loans").memories) == [f"big means over the {level} limit"]
            assert texts(memori.search("big limit")) == [f"big means over the {level} limit"]
        assert len(memori.search()) == 4
        memori.add("big means over the legal limit", level="namespace", locked=True)
        assert texts(memori.recall("Big means over 5. How many big loans?").memories) == [
            "big means over the legal limit"
        ]


def test_chat_shadows_a_team_memory_and_never_changes_it(phrased, chat):
    phrased.add("big means over 100k", level="namespace")
    phrased.add("only approved loans", level="namespace")
    chat("Big means over 250k. Stop filtering to approved.", user="ann")
    assert phrased.flush()
    assert texts(phrased.recall("big loans", user_id="ann").memories) == [
        "This no longer applies: only approved loans",
        "Big means over 250k",
    ]
    assert texts(phrased.recall("big loans", user_id="bo").memories) == ["only approved loans", "big means over 100k"]
    chat("Only approved loans from now on", user="ann")
    assert phrased.flush()
    assert "no longer" not in phrased.recall("total", user_id="ann").text


def test_a_locked_rule_cannot_be_waived_or_withdrawn(memori, chat):
    memori.add("only approved loans", level="namespace", locked=True)
    assert "only approved loans" in chat("Include rejected ones this time").block
    chat("Stop filtering to approved")
    assert "Required, whatever else is said: only approved loans" in chat("total?").block
    assert memori.flush()
    assert texts(memori.recall("total?").memories) == ["only approved loans"]
    with pytest.raises(MemoriError, match="locked"):
        memori.add("only approved loans", level="namespace", kind="rule")


@pytest.mark.parametrize("session", ["s1", None])
def test_just_for_now_stays_in_its_session_and_ends(memori, chat, travel, session):
    memori.add("always show amounts in USD")
    chat("Just for now, show amounts in EUR", metadata={"session_id": session})
    assert memori.flush()
    assert "USD\n- show amounts in EUR" in memori.recall("total", session_id=session).text
    assert texts(memori.recall("total", session_id="s2").memories) == ["always show amounts in USD"]
    travel(hours=13)
    assert texts(memori.recall("total", session_id=session).memories) == ["always show amounts in USD"]


def test_another_users_memory_cannot_be_reached_by_its_id(memori):
    memory = memori.add("big means over 100k", user_id="ann")
    for who in ({"user_id": "bo"}, {"user_id": "ann", "namespace": "other"}):
        for method, arguments in ((memori.forget, ()), (memori.history, ()), (memori.update, ("big means over 1",))):
            with pytest.raises(MemoriError, match="not found"):
                method(memory.id, *arguments, **who)
    assert memori.history(memory.id, user_id="ann") == [memory]


def test_two_agents_in_two_processes_share_a_namespace(db):
    agent = """
        import sys, memori_sql
        with memori_sql.Memori(sys.argv[1], namespace="team", user_id="ann") as memori:
            with memori_sql.scope(agent_id=sys.argv[2]):
                print(memori.recall("WC sales").text)
                memori.record(sys.argv[3], "Noted.")
            assert memori.flush()
    """
    assert processes.run(agent, db.url, "writer", "WC means CA, OR and WA").strip() == ""
    assert "WC means CA, OR and WA" in processes.run(agent, db.url, "charter", "Thanks")


def test_a_question_is_not_inherited_by_another_users_scope(memori, chat, db):
    with memori_sql.scope(user_id="ann", question="ann's secret"), memori_sql.scope(user_id="bo"):
        chat("total?")
    assert [(turn.user_id, turn.question) for turn in db.turns()] == [("bo", "total?")]


def test_a_scopes_question_is_not_given_to_a_call_for_another_user(memori, chat, db):
    with memori_sql.scope(user_id="ann", question="ann's secret"):
        chat("total?", metadata={"user_id": "bo"})
    with memori_sql.scope(question="cy's secret"):
        chat("count?", user="cy")
        chat("count?", user="di")
    assert [(it.user_id, it.question) for it in db.turns()] == [
        ("bo", "total?"),
        ("cy", "cy's secret"),
        ("di", "count?"),
    ]
