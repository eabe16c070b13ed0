"""A call that reaches a model by a way that is not read makes its client "reduced". Other calls do not."""

import asyncio
import json
import re
from pathlib import Path

import anthropic
import boto3
import litellm
import litellm.main
import openai
import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_openai import ChatOpenAI

import memori_sql
from memori_sql.intercept.clients import sdks
from tests.support import processes
from tests.support.call_paths import KEPT, bedrock_client, gemini_client
from tests.support.wire_formats import Raw

SAID = [{"role": "user", "content": "total?"}]
SCRIPTED = r"/chat/completions|/responses$|:generateContent|/converse"  # the provider knows these formats
ANYTHING = Raw({"id": "it-1", "status": "queued", "choices": [{"index": 0, "text": "1", "finish_reason": "stop"}]})
BODY = json.dumps({"messages": SAID})


def gpt(url, client=openai.OpenAI):
    return client(base_url=f"{url}/v1", api_key="k", max_retries=0)


def claude(url):
    return anthropic.Anthropic(base_url=url, api_key="k", max_retries=0)


def gemini(url):
    KEPT.append(gemini_client(url))
    return KEPT[-1]


def aws(service, url):
    return boto3.client(service, "eu-west-1", endpoint_url=url, aws_access_key_id="k", aws_secret_access_key="s")


def route(url, model="openai/m"):
    return {"model": model, "api_base": f"{url}/v1", "api_key": "k"}


def batch(url, endpoint):
    return gpt(url).batches.create(input_file_id="f", endpoint=endpoint, completion_window="24h")


def agent(url):
    return aws("bedrock-agent-runtime", url).retrieve_and_generate(input={"text": "total?"})


MISSED = [
    ("openai", "text completions", lambda url: gpt(url).completions.create(model="m", prompt="total?")),
    ("openai", "batches", lambda url: batch(url, "/v1/chat/completions")),
    ("openai", "Assistants", lambda url: gpt(url).post("/threads/t1/runs", body={}, cast_to=object)),
    ("openai", "hosted agents", lambda url: gpt(url).post("/agents/sessions/s1/events", body={}, cast_to=object)),
    ("openai", "realtime", lambda url: gpt(url).realtime.connect(model="m")),
    ("openai", "realtime", lambda url: gpt(url).realtime.client_secrets.create()),
    ("openai", "responses.connect", lambda url: gpt(url, openai.AsyncOpenAI).responses.connect()),
    ("openai", "background", lambda url: gpt(url).responses.create(model="m", input="total?", background=True)),
    ("openai", "stored prompt", lambda url: gpt(url).responses.create(prompt={"id": "p", "variables": {"q": "a"}})),
    ("openai", "custom path", lambda url: gpt(url).post("/talk", body={"messages": SAID}, cast_to=object)),
    ("openai", "extra_body", lambda url: gpt(url).responses.create(model="m", input="a", extra_body={"input": "b"})),
    ("anthropic", "batches", lambda url: claude(url).messages.batches.create(requests=[])),
    ("anthropic", "hosted agents", lambda url: claude(url).beta.sessions.events.send("s1", events=[])),
    ("google-genai", "interactions", lambda url: gemini(url).interactions.create(model="m", input="total?")),
    (
        "google-genai",
        "interactions",
        lambda url: asyncio.run(gemini(url).aio.interactions.create(model="m", input="a")),
    ),
    ("google-genai", "live", lambda url: gemini(url).aio.live.connect(model="m")),
    ("google-genai", "batches", lambda url: gemini(url).batches.create(model="m", src=[{"contents": "total?"}])),
    ("boto3", "invoke_model", lambda url: bedrock_client(url).invoke_model(modelId="anthropic.claude", body=BODY)),
    ("boto3", "stored prompt", lambda url: bedrock_client(url).converse(modelId="p", promptVariables={})),
    ("boto3", "knowledge bases", agent),
    ("boto3", "SageMaker", lambda url: aws("sagemaker-runtime", url).invoke_endpoint(EndpointName="e", Body=BODY)),
    ("litellm", "text completions", lambda url: litellm.text_completion(prompt="total?", **route(url))),
    ("litellm", "interactions", lambda url: litellm.interactions.create(input="total?", **route(url, "gemini/m"))),
    ("litellm", "background", lambda url: litellm.responses(input="total?", background=True, **route(url))),
    ("litellm", "reduced path", lambda url: litellm.main.completion(messages=SAID, **route(url))),
    (
        "litellm",
        "generate_content",
        lambda url: asyncio.run(
            litellm.google_genai.agenerate_content(contents=[{"parts": [{"text": "a"}]}], **route(url, "gemini/m"))
        ),
    ),
    ("langchain", "FakeListChatModel", lambda _: FakeListChatModel(responses=["SELECT 1"]).invoke("total?")),
]


@pytest.fixture
def memori(make_on_sqlite):
    return make_on_sqlite().enable()


def reduced(memori):
    return {name for name, it in memori.health().interception.items() if it != "full"}


@pytest.mark.filterwarnings("ignore:deprecated")
@pytest.mark.parametrize(("client", "way", "call"), MISSED, ids=[f"{it[0]}-{it[1]}" for it in MISSED])
def test_a_missed_call_goes_through_reduces_its_client_and_warns_once(memori, provider, caplog, client, way, call):
    provider.default_answer = lambda it: "SELECT 1" if re.search(SCRIPTED, it.path) else ANYTHING
    with memori_sql.paused():
        call(provider.url)
    assert not reduced(memori)
    for _ in range(2):
        call(provider.url)
    assert memori.health().interception[client] == "reduced"
    warnings = [it.getMessage() for it in caplog.records if it.getMessage().startswith(f"{client}: calls by")]
    assert [way in it for it in warnings] == [True]


def test_calls_that_are_read_or_hold_no_conversation_leave_every_client_full(memori, provider):
    url = provider.url
    gpt(url).embeddings.create(model="m", input=["a"], encoding_format="float")
    gpt(url).post("chat/completions", body={"model": "m", "messages": SAID}, cast_to=object)
    list(gpt(url).responses.create(model="m", input="total?", background=True, stream=True))
    litellm.embedding(input=["a"], **route(url))
    litellm.responses(input="total?", **route(url))
    ChatOpenAI(model="m", base_url=f"{url}/v1", api_key="k").invoke("total?")
    assert memori.health().calls_seen == 4
    provider.default_answer = Raw({})
    batch(url, "/v1/embeddings")
    gpt(url).moderations.create(input="total?")
    gpt(url).responses.input_tokens.count(model="m", input="total?")
    claude(url).messages.count_tokens(model="m", messages=SAID)
    gemini(url).models.count_tokens(model="m", contents="total?")
    bedrock_client(url).invoke_model(modelId="amazon.titan-embed-text-v2:0", body='{"inputText": "a"}')
    aws("sagemaker-runtime", url).invoke_endpoint(EndpointName="e", Body='{"instances": [1]}')
    assert not reduced(memori)


@pytest.mark.parametrize("model", ["openai/m", "gemini/gemini-2.5-flash", "ollama_chat/m"])
def test_a_stream_that_litellm_bridges_to_another_api_is_no_miss(memori, provider, model):
    arguments = route(provider.url, model) | {"stream": True}

    async def read():
        assert [it async for it in await litellm.aresponses(input="total?", **arguments)]
        assert [it async for it in await litellm.anthropic.messages.acreate(9, SAID, **arguments)]

    assert list(litellm.responses(input="total?", **arguments))
    asyncio.run(read())
    assert (memori.health().calls_seen, reduced(memori)) == (3, set())


def test_a_background_call_still_gets_its_block_and_teaches(memori, provider, sqlite_db):
    memori.add("never show emails")
    provider.answers = [Raw({"id": "resp_1", "status": "queued", "output": []})]
    gpt(provider.url).responses.create(model="m", input="Only approved loans from now on", background=True)
    assert memori.flush()
    assert ("emails" in provider.last.block, len(memori.search())) == (True, 2)
    assert [(it.answer, it.status) for it in sqlite_db.turns()] == [(None, "done")]


def test_every_socket_of_the_installed_openai_that_holds_a_conversation_is_watched():
    root = Path(openai.__file__).parent / "resources"
    modules = [it for it in root.rglob("*.py") if re.search(r"def connect\(", it.read_text(encoding="utf-8"))]
    names = {".".join(it.relative_to(root).with_suffix("").parts) for it in modules}
    assert names - {"realtime.translations.translations"} == set(sdks._OPENAI_SOCKETS)


def test_legacy_vanna_does_not_save_one_users_sql_for_all(sqlite_db, tmp_path):
    (tmp_path / "vanna/legacy/base").mkdir(parents=True)
    (tmp_path / "vanna/legacy/base/base.py").write_text(
        "class VannaBase:\n    def ask(self, question=None, print_results=True, auto_train=True):\n"
        "        print(auto_train)\n"
    )
    code = """
        import sys, memori_sql
        memori = memori_sql.enable(sys.argv[1])
        sys.path.insert(0, ".")
        from vanna.legacy.base.base import VannaBase
        VannaBase().ask("alone")
        with memori_sql.scope(user_id="ann"):
            VannaBase().ask("by default")
            VannaBase().ask("on purpose", auto_train=True)
            VannaBase().ask("by position", False, True)
        print(memori.health().interception)
    """
    assert processes.run(code, sqlite_db.url).split() == ["True", "False", "True", "True", "{}"]
