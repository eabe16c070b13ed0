import asyncio
import threading

import litellm
import pytest

from memori_sql import MemoriError
from tests.support import processes
from tests.support.database import eventually, texts
from tests.support.provider import Failure, vectors

everywhere = pytest.mark.parametrize("db", ["sqlite", "postgres", "pgvector"], indirect=True)
RISKY = "risky customers"


def stored(db):
    return db.column("SELECT model FROM memori_embeddings ORDER BY id")


@everywhere
def test_a_memory_is_found_by_meaning_as_soon_as_it_is_added(embedding, make, chat):
    memori = embedding().enable()
    memori.add("the ledger is rebuilt nightly")
    memori.add(RISKY)
    assert texts(memori.search("dangerous clients")) == [RISKY, "the ledger is rebuilt nightly"]
    assert make().search("dangerous clients") == []
    chat("dangerous clients?")
    assert next((it.memory.text, it.reason) for it in memori.explain().memories) == (RISKY, "search")
    assert texts(memori.recall("Is the ledger nightly?").memories)[0] != RISKY


@everywhere
def test_vectors_follow_visibility_and_validity(embedding, db):
    memori = embedding()
    memori.add(RISKY, user_id="other")
    memori.add(RISKY, namespace="other")
    mine, shared = memori.add("risky banks"), memori.add("risky money", level="namespace")
    assert set(memori.search("dangerous clients")) == {mine, shared}
    memori.forget(shared.id)
    memori.update(mine.id, "risky customers abroad")
    assert texts(memori.search("dangerous clients")) == ["risky customers abroad"]
    memori.erase(user_id="default")
    assert memori.search("dangerous clients") == []
    assert memori.flush()
    assert len(stored(db)) == 2


@everywhere
def test_a_filtered_search_still_returns_its_results(embedding):
    memori = embedding()
    memori.add_many({"text": f"{RISKY} {number}", "user_id": f"user {number % 2}"} for number in range(400))
    memori.add_many([{"text": f"category {name}", "metadata": {"far": True}} for name in "uvwxyz"], user_id="user 0")
    assert memori.flush()
    found = memori.search("dangerous clients", filters={"far": True}, user_id="user 0")
    assert [memory.metadata for memory in found] == [{"far": True}] * 5
    assert len(memori.search("dangerous clients", limit=500, user_id="user 1")) == 200


def test_pgvector_searches_many_rows_through_an_hnsw_index(pgvector_db, opened, provider):
    settings = {"embedding": {"api_base": provider.route["api_base"], "batch_size": 500}}
    memori = opened(pgvector_db.url, embedding_model="openai/it's 100%", settings=settings)
    memori.add_many([RISKY, *(f"{number % 53} {number % 59}" for number in range(3000))])
    assert memori.flush(120)
    pgvector_db.script("ANALYZE")
    assert memori.search("dangerous clients")[0].text == RISKY
    memori.close()
    scans = "SELECT idx_scan FROM pg_stat_user_indexes WHERE indexrelname LIKE 'memori_search_hnsw%'"
    eventually(lambda: pgvector_db.column(scans) == [1])


@everywhere
def test_a_changed_model_embeds_everything_again_in_the_background(embedding, db, provider):
    first = embedding("openai/old")
    first.add_many([RISKY, "the ledger"])
    assert first.flush()
    first.close()
    provider.embed = lambda texts: vectors(texts, size=64)
    memori = embedding("openai/new").enable()
    eventually(lambda: stored(db).count("openai/new:64") == 2)
    assert memori.search("dangerous clients")[0].text == RISKY


def test_what_is_learned_or_written_elsewhere_gets_a_vector_too(embedding, make):
    memori = embedding()
    assert memori.search("dangerous") == []
    make().add(RISKY)
    memori.record("Remember that banks hold money", "Noted.")
    assert memori.flush()
    assert memori.search("dangerous clients")[0].text == RISKY
    assert memori.search("lenders cash")[0].text == "banks hold money"


def test_embedding_is_batched_and_cached(embedding, provider):
    memori = embedding(settings={"embedding": {"batch_size": 50}})
    memori.add_many([f"category {number}" for number in range(150)])
    assert memori.flush()
    batches = [request.body["input"] for request in provider.embeddings if "category" in request.text]
    assert [len(batch) for batch in batches] == [50, 50, 50]
    before = len(provider.embeddings)
    memori.add("category 7", user_id="other")
    for _ in range(3):
        memori.search("dangerous clients")
    assert len(provider.embeddings) == before + 1


def test_a_process_that_keeps_no_vectors_finds_the_same(embedding):
    memori = embedding()
    memori.add_many([RISKY, "risky banks", "the ledger"])
    keeping_none = embedding(settings={"embedding": {"cache_megabytes": 0}})
    assert texts(memori.search("dangerous clients")) == texts(keeping_none.search("dangerous clients"))


@pytest.mark.parametrize("answer", [Failure(500), Failure(400), [[1.0]], []], ids=str)
def test_a_failing_embedder_leaves_full_text_and_is_caught_up_with(embedding, provider, chat, answer):
    memori = embedding().enable()
    assert memori.flush()
    provider.embed = lambda _: answer
    memori.add(RISKY)
    assert texts(memori.search("customers")) == [RISKY]
    assert RISKY in chat("risky customers?").block
    assert not memori.health().ok
    assert "openai/scripted" in memori.health().embedding_error
    provider.embed = vectors
    assert memori.flush()
    assert texts(memori.search("dangerous clients")) == [RISKY]
    assert memori.health().ok


def test_a_hanging_embedder_holds_up_no_call(embedding, provider, chat):
    released = threading.Event()
    provider.embed = lambda texts: released.wait(60) and vectors(texts)
    memori = embedding(settings={"embedding": {"deadline_seconds": 0.05}}).enable()
    memori.add(RISKY)
    assert RISKY in chat("risky customers?").block
    asyncio.run(litellm.acompletion(messages=[{"role": "user", "content": "customers, risky?"}], **provider.route))
    assert RISKY in provider.last.block
    assert "no answer within" in memori.health().embedding_error
    released.set()


def test_one_refused_text_does_not_hold_up_the_others(embedding, provider, db):
    provider.embed = lambda texts: Failure(400) if "poison" in texts else vectors(texts)
    memori = embedding()
    memori.add_many(["category", "poison", RISKY, "ledger"])
    assert memori.flush()
    assert len(stored(db)) == 3
    assert memori.search("poison")[0].text == "poison"


def test_secrets_in_a_question_do_not_reach_the_embedder(embedding, provider):
    embedding().search("connect with postgresql://app:hunter22@db/bank")
    assert "connect with" in provider.embeddings[-1].text
    assert "hunter22" not in provider.embeddings[-1].text


def test_a_folder_without_a_model_is_refused_at_once(sqlite_db, opened, tmp_path):
    with pytest.raises(MemoriError, match=r"embedding_model.*nor a folder with tokenizer\.json"):
        opened(sqlite_db.url, embedding_model=f"onnx/{tmp_path}")


def test_a_real_local_model_finds_a_paraphrase_after_a_fork_and_exits_cleanly(sqlite_db):
    hub = pytest.importorskip("huggingface_hub")
    if not hub.try_to_load_from_cache("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"):
        pytest.skip("run `make model` to download all-MiniLM-L6-v2")
    code = """
        import os, sys, memori_sql
        memori = memori_sql.enable(sys.argv[1], embedding_model="onnx/Xenova/all-MiniLM-L6-v2")
        memori.add_many(["Staff salaries are paid on the last working day", "The warehouse is in Ohio"])
        print(memori.search("When do employees get their wages?")[0].text, flush=True)
        if not os.fork():
            print([it.text for it in memori.recall("When do employees get their wages?").memories[:1]], flush=True)
            os._exit(0)
        os.wait()
        print("litellm" in sys.modules)
        memori.add_many(f"category {number}" for number in range(2000))  # still being embedded at exit
    """
    salaries = "Staff salaries are paid on the last working day"
    assert processes.run(code, sqlite_db.url).splitlines() == [salaries, str([salaries]), "False"]
