import asyncio
import copy

import litellm
import pytest
from litellm import completion as imported_before

import memori_sql
from memori_sql.intercept.clients.litellm_callback import callback
from tests.support import processes
from tests.support.database import texts
from tests.support.provider import ANSWER, Failure

pytestmark = pytest.mark.one_engine

RULE = "only approved loans"


def asking(question):
    return [{"role": "system", "content": "You write SQL."}, {"role": "user", "content": question}]


def test_enable_registers_the_callback_and_disable_removes_it(memori, chat, db):
    memori.add(RULE)
    assert litellm.callbacks.count(callback) == 1
    memori_sql.disable()
    assert callback not in litellm.callbacks
    assert not chat("total by state").block
    assert not db.turns()
    memori.enable()
    assert RULE in chat("total by state").block


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("function", [imported_before, litellm.acompletion])
def test_a_call_gets_the_block_once_and_is_recorded_once(memori, provider, db, function, stream):
    memori.add(RULE)
    messages = asking("total by state")
    untouched = copy.deepcopy(messages)

    async def call():
        response = function(
            "openai/scripted", messages, stream=stream, api_base=provider.route["api_base"], api_key="k"
        )
        if function is imported_before:
            return list(response) if stream else response
        return [chunk async for chunk in await response] if stream else await response

    response = asyncio.run(call())
    said = (
        "".join(it.choices[0].delta.content or "" for it in response) if stream else response.choices[0].message.content
    )
    assert said == ANSWER
    assert messages == untouched
    assert [request.text.count(RULE) for request in provider.calls] == [1]
    assert [(turn.question, turn.answer) for turn in db.turns()] == [("total by state", ANSWER)]


def test_litellm_imported_after_enable_is_covered_and_not_waited_for(sqlite_db, provider):
    code = """
        import sys, memori_sql
        memori_sql.enable(sys.argv[1], extractor="off").add("only approved loans")
        assert "litellm" not in sys.modules
        from litellm import completion
        completion("openai/m", [{"role": "user", "content": "total?"}], api_base=sys.argv[2], api_key="k")
    """
    assert processes.run(code, sqlite_db.url, provider.route["api_base"]) == ""
    assert provider.last.text.count(RULE) == len(sqlite_db.turns()) == 1


def test_with_nothing_remembered_the_request_goes_as_it_came(memori, chat):
    memori.add("luxury means over $300,000", user_id="bo")
    with memori_sql.paused():
        plain = chat("How many branches?").body
    assert chat("How many branches?").body == plain


def test_the_block_comes_after_the_static_prompt_and_before_the_question(memori, provider):
    memori.add("luxury means over $300,000")
    block = memori.recall("luxury").text
    litellm.completion(messages=asking("luxury homes?"), **provider.route)
    assert [it["content"] for it in provider.last.body["messages"]] == ["You write SQL.", f"{block}\n\nluxury homes?"]

    template = "CREATE TABLE homes (price INT);\n" * 500 + "\n"
    litellm.completion(
        messages=[{"role": "user", "content": f"{template}Question: luxury homes?\nSQL:"}], **provider.route
    )
    assert provider.last.body["messages"] == [
        {"role": "user", "content": f"{template}{block}\n\nQuestion: luxury homes?\nSQL:"}
    ]


def test_paused_calls_are_neither_changed_nor_recorded(memori, chat, db):
    memori.add(RULE)
    with memori_sql.paused():
        assert not chat("always sort by date").block
    assert not db.turns()


def test_scope_names_the_question_and_makes_its_calls_one_turn(memori, chat, db):
    memori.add("luxury means over $300,000")
    with memori_sql.scope(question="luxury homes?"):
        assert "300,000" in chat("Always answer in SQL. #42").block
        chat("Now put these rows into words.", answer="There are three.")
    assert [(it.question, it.sql, it.answer, it.steps) for it in db.turns()] == [
        ("luxury homes?", ANSWER, "There are three.", 2)
    ]


def test_teaching_in_a_scopes_question_reaches_a_step_that_does_not_quote_it(memori, chat):
    with memori_sql.scope(question="WC means CA, OR and WA. WC sales?"):
        assert "WC means CA, OR and WA" in chat("Review the query.").block


def test_identity_comes_from_metadata_then_scope_then_the_request(memori, chat, db):
    with memori_sql.scope(user_id="scoped", session_id="s"):
        chat("q?", user="requested", metadata={"user_id": 7})
        with memori_sql.scope(agent_id="a", alias="requested"):
            chat("q?", user="requested")
    chat("q?", user="requested")
    chat("q?")
    assert [(turn.user_id, turn.agent_id, turn.session_id) for turn in db.turns()] == [
        ("7", "", "s"),
        ("scoped", "a", "s"),
        ("requested", "", ""),
        ("default", "", ""),
    ]


def test_without_a_default_user_unnamed_calls_pass_through(make, chat, db):
    make(user_id=None).enable().add(RULE, level="namespace")
    assert not chat("total?").block
    assert not db.turns()
    assert RULE in chat("total?", user="ann").block


@pytest.mark.parametrize("user", ["", " ", "a\x00b", "x" * 300, ["ann"]])
def test_a_call_with_an_unusable_user_gets_nobodys_memory(memori, chat, db, user):
    memori.add(RULE)
    assert not chat("total?", metadata={"user_id": user}).block
    assert not db.turns()


def test_two_users_in_fifty_interleaved_calls_stay_apart_even_with_a_cache(memori, provider, monkeypatch):
    monkeypatch.setattr(litellm, "cache", litellm.Cache())
    provider.answers = [lambda request: "filtered" if RULE in request.block else "unfiltered"] * 60

    async def ask(user, question):
        with memori_sql.scope(user_id=user):
            response = await litellm.acompletion(messages=asking(question), **provider.route)
        return user, response.choices[0].message.content

    async def calls():
        await ask("ann", f"{RULE} from now on")
        return await asyncio.gather(*(ask(("ann", "bo")[n % 2], f"total for {n // 10}?") for n in range(50)))

    assert set(asyncio.run(calls())) == {("ann", "filtered"), ("bo", "unfiltered")}
    assert memori.flush()
    assert (texts(memori.search(user_id="ann")), memori.search(user_id="bo")) == ([RULE], [])


def test_enabling_twice_does_not_stack_and_extraction_is_not_intercepted(make, chat, provider, db):
    make().enable().add("never show emails")
    with pytest.warns(RuntimeWarning, match="replaces"):
        memori = make().enable().enable()
    message = "WC means CA, OR and WA."
    assert chat(message).text.count("<memory>") == 1
    assert memori.flush()
    assert [turn.question for turn in db.turns()] == [message]
    assert [request.block for request in provider.extractions] == [""]


def test_a_block_that_the_application_placed_itself_is_not_repeated_or_stored(memori, provider, db):
    memori.add(RULE)
    block = memori.recall("total?").text
    litellm.completion(
        messages=[{"role": "system", "content": block}, {"role": "user", "content": "total?"}], **provider.route
    )
    memori.record(f"{block}\n\ntotal?", block)
    assert provider.last.text.count(RULE) == 1
    assert RULE not in str(db.turns())


def test_a_failed_call_raises_the_providers_error_and_records_nothing(memori, chat, db):
    with pytest.raises(litellm.BadRequestError):
        chat("total?", answer=Failure(400))
    assert not db.turns()


IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 1_000_000}}


@pytest.mark.parametrize(
    "content",
    ["", "   ", "?!*()\"'", "a\x00b means c\x00d", "word " * 400_000, "(" * 300_000, "字" * 200_000, [IMAGE], [], None],
    ids=lambda content: repr(content)[:12],
)
def test_odd_messages_never_break_a_call(memori, provider, db, content):
    memori.add(RULE)
    response = litellm.completion(messages=[{"role": "user", "content": content}], **provider.route)
    assert response.choices[0].message.content == ANSWER
    assert RULE in provider.last.block
    assert memori.flush()
    [turn] = db.turns()
    assert len(turn.question) <= 100_000


def test_lone_surrogates_are_stored_as_replacement_characters(memori, db):
    litellm.completion("openai/m", asking("x\ud800 means y"), mock_response="z\udfff")
    assert memori.flush()
    assert [(turn.question, turn.answer) for turn in db.turns()] == [("x\ufffd means y", "z\ufffd")]


def test_the_text_beside_an_image_is_the_question(memori, provider, db):
    content = [IMAGE, {"type": "text", "text": "What does this chart show?"}]
    litellm.completion(messages=[{"role": "user", "content": content}], **provider.route)
    assert db.turns()[0].question == "What does this chart show?"
