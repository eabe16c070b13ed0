"""The library's own calls go the way that the application's did, and adapt to what a model takes."""

import asyncio
from functools import partial

import litellm
import openai
import pytest

import memori_sql
from tests.support.database import eventually, texts
from tests.support.gemini import gemini_client
from tests.support.provider import Failure, verbatim
from tests.support.wire_formats import Cut, Raw

SAID = [{"role": "user", "content": "The ledger is rebuilt nightly"}]


@pytest.fixture
def llm(make_on_sqlite, provider):
    provider.default_extract = verbatim()
    return make_on_sqlite().enable()


@pytest.mark.parametrize("awaited", [False, True])
def test_extraction_has_the_settings_of_a_client_that_is_closed_by_now(llm, provider, awaited):
    async def key():
        return "fresh-key"

    options = {"base_url": provider.route["api_base"], "organization": "org-1", "default_query": {"tenant": "t"}}
    extras = {"extra_body": {"provider": {"only": ["eu"]}, "guided_json": {}}, "extra_headers": {"x-team": "risk"}}

    async def call():
        http = openai.DefaultAsyncHttpxClient(headers={"x-proxy": "yes"})
        async with openai.AsyncOpenAI(api_key=key, http_client=http, **options) as client:
            await client.chat.completions.create(model="m", messages=SAID, store=False, **extras)

    if awaited:
        asyncio.run(call())
    else:
        http = openai.DefaultHttpxClient(headers={"x-proxy": "yes"})
        with openai.OpenAI(api_key=lambda: "fresh-key", http_client=http, **options) as client:
            client.chat.completions.create(model="m", messages=SAID, store=False, **extras)
    assert llm.flush()
    [it] = provider.extractions
    headers = [it.headers[name] for name in ("authorization", "openai-organization", "x-proxy", "x-team")]
    assert (it.path, headers) == ("/v1/chat/completions?tenant=t", ["Bearer fresh-key", "org-1", "yes", "risk"])
    assert (it.body["provider"], it.body["store"], "guided_json" in it.body) == ({"only": ["eu"]}, False, False)
    assert texts(llm.search()) == [SAID[0]["content"]]


def test_keys_that_are_functions_stay_with_their_users(llm, provider):
    for user in ("ann", "bo"):
        client = openai.OpenAI(base_url=provider.route["api_base"], api_key=lambda user=user: f"key-of-{user}")
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": user}], user=user)
    assert llm.flush()
    assert {(it.shown["NEW message"][0], it.headers["authorization"]) for it in provider.extractions} == {
        ("ann", "Bearer key-of-ann"),
        ("bo", "Bearer key-of-bo"),
    }


@pytest.mark.parametrize("library", ["openai", "litellm"])
def test_a_transport_that_signs_requests_stays_with_its_user(llm, provider, library):
    for user in ("ann", "bo"):
        hooks = {"request": [lambda request, user=user: request.headers.update({"x-signed": user})]}
        http = openai.DefaultHttpxClient(event_hooks=hooks)
        client = openai.OpenAI(base_url=provider.route["api_base"], api_key="k", http_client=http)
        create = client.chat.completions.create if library == "openai" else partial(litellm.completion, client=client)
        create(model="gpt-4o", messages=[{"role": "user", "content": user}], user=user)
    assert llm.flush()
    signed = {(it.shown["NEW message"][0], it.headers["x-signed"]) for it in provider.extractions}
    assert signed == {("ann", "ann"), ("bo", "bo")}


@pytest.mark.parametrize("library", ["openai", "litellm"])
def test_a_model_that_was_called_on_responses_is_asked_there(llm, provider, library):
    if library == "openai":
        openai.OpenAI(base_url=provider.route["api_base"], api_key="k").responses.create(model="m", input=SAID)
    else:
        litellm.responses(input=SAID, **provider.route)
    assert llm.flush()
    assert [(it.path, it.body["store"]) for it in provider.extractions] == [("/v1/responses", False)]
    assert len(llm.search()) == 1


def picky(answer, message, *refused):
    def reply(request):
        fields = {*request.body, *(it["role"] for it in request.body["messages"])}
        named = [it for it in refused if it in fields]
        return Failure(400, message.format(named[0])) if named else answer(request)

    return reply


@pytest.mark.parametrize(
    ("message", "refused", "kept"),
    [
        ("Unsupported parameter: '{}'", ["temperature", "max_tokens"], ["max_completion_tokens", "response_format"]),
        ("This {} type is unavailable now", ["response_format"], ["temperature", "max_tokens"]),
        ("{} role not supported", ["system"], ["temperature", "response_format"]),
        ("Bad request", ["temperature"], []),
    ],
)
def test_what_a_model_refuses_is_learned_once(llm, provider, sqlite_db, message, refused, kept):
    provider.default_extract = picky(verbatim(), message, *refused)
    client = openai.OpenAI(base_url=provider.route["api_base"], api_key="k")
    for said in ("The ledger is rebuilt nightly", "Prices are in cents"):
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": said}])
        assert llm.flush()
    assert (len(provider.extractions), len(llm.search())) == (2 + len(refused), 2)
    assert provider.extractions[-1].body.keys() >= {*kept}
    assert [it.attempts for it in sqlite_db.turns()] == [1, 1]


def test_the_assistant_learns_it_too(llm, provider, sqlite_db):
    provider.default_answer = picky(lambda _: "SELECT 7", "'{}' is not supported", "temperature")
    options = {name: it for name, it in provider.route.items() if name != "model"}
    assistant = memori_sql.Assistant(llm, sqlite_db.url, model="openai/m", model_options=options)
    assert [assistant.ask(it).rows for it in ("Seven?", "Again?")] == [((7,),)] * 2
    assert ["temperature" in it.body for it in provider.calls] == [True, False, False]


def test_a_model_that_spends_its_limit_on_reasoning_gets_no_limit(llm, provider, chat):
    provider.extracts = [Cut("")]
    chat(SAID[0]["content"])
    assert llm.flush()
    assert [it.body.get("max_tokens") for it in provider.extractions] == [16_000, None]
    assert len(llm.search()) == 1


@pytest.mark.parametrize("library", ["openai", "litellm"])
def test_retry_after_holds_back_every_users_turn(llm, provider, sqlite_db, library):
    def say(user):
        if library == "litellm":
            return litellm.completion(messages=SAID, user=user, **provider.route)
        client = openai.OpenAI(base_url=provider.route["api_base"], api_key="k")
        return client.chat.completions.create(model="m", messages=SAID, user=user)

    provider.extracts = [Failure(429, retry_after="900")]
    for number, user in enumerate(("ann", "bo")):
        say(user)
        assert not llm.flush(0.1)
        eventually(lambda number=number: sqlite_db.turns()[number].outages)
    waits = sqlite_db.column("SELECT (julianday(ready_at) - julianday(created_at)) * 86400 FROM memori_chat_history")
    assert (len(provider.extractions), [round(it, -2) for it in waits]) == (1, [900, 900])


def say_to_gemini(provider, library, said):
    if library == "litellm":
        route = {"model": "gemini/gemini-2.5-flash", "api_base": f"{provider.url}/v1beta", "api_key": "k"}
        litellm.completion(messages=[{"role": "user", "content": said}], **route)
    else:
        with gemini_client(provider.url) as client:
            client.models.generate_content(model="m", contents=said)


BLOCKED = Raw({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}, "usageMetadata": {"promptTokenCount": 1}})


@pytest.mark.parametrize(
    ("library", "reply", "error"),
    [
        ("google-genai", BLOCKED, "prohibited_content"),
        ("litellm", BLOCKED, "content_filter"),
        ("google-genai", Raw({"candidates": [{"finishReason": "SPII"}]}), "spii"),
        ("google-genai", Raw({"usageMetadata": {"promptTokenCount": 1}}), "holds no answer"),
        ("google-genai", Failure(403, "flagged by moderation"), "moderation"),
    ],
)
def test_a_turn_that_the_provider_will_not_answer_is_parked_and_the_next_is_learned(
    llm, provider, sqlite_db, library, reply, error
):
    provider.default_extract = lambda it: reply if it.shown["NEW message"] == ["Rude words"] else verbatim()(it)
    say_to_gemini(provider, library, "Rude words")
    eventually(lambda: llm.flush(1))
    say_to_gemini(provider, library, SAID[0]["content"])
    assert llm.flush()
    assert [(it.status, it.outages) for it in sqlite_db.turns()] == [("parked", 0), ("done", 0)]
    assert error in sqlite_db.turns()[0].error
    assert texts(llm.search()) == [SAID[0]["content"]]


def test_a_provider_that_answers_nothing_to_anybody_is_waited_for(llm, provider, sqlite_db):
    provider.answers = ["SELECT 1"]
    provider.default_answer = provider.default_extract = Raw({"error": {"message": "upstream is down"}})
    say_to_gemini(provider, "google-genai", SAID[0]["content"])
    assert not llm.flush(0.1)
    eventually(lambda: sqlite_db.turns()[0].outages > 3)
    provider.default_extract = verbatim()
    eventually(lambda: texts(llm.search()) == [SAID[0]["content"]])


@pytest.mark.parametrize(("timeout", "deadline"), [(9, "10"), (60, "60")])
def test_gemini_is_never_sent_a_deadline_under_its_least(make_on_sqlite, provider, timeout, deadline):
    llm = make_on_sqlite(settings={"learning": {"timeout_seconds": timeout}}).enable()
    say_to_gemini(provider, "google-genai", SAID[0]["content"])
    assert llm.flush()
    assert provider.extractions[0].headers.get_all("x-server-timeout") == [deadline]
