"""With default settings, nobody gets another's memory."""

import asyncio
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

import fastapi
import flask
import httpx
import pytest
import uvicorn
from werkzeug.serving import make_server

import memori_sql
from memori_sql import MemoriError, scope
from tests.support.database import eventually

pytestmark = pytest.mark.one_engine

SECRET = "From now on only the Zurich branch"


@pytest.fixture
def bare(make):
    """As `enable()` with no `user_id`."""
    return make(user_id=...).enable()


def users(db):
    return [turn.user_id for turn in db.turns()]


def in_a_thread(work):
    (thread := threading.Thread(target=work)).start()
    return thread.join


async def in_the_loops_executor(work):
    await asyncio.get_running_loop().run_in_executor(None, work)


def test_a_scope_follows_work_into_threads_and_pools(bare, chat, provider, db):
    with ThreadPoolExecutor(1) as executor, ThreadPool(1) as pool:
        ways = [
            in_a_thread,
            lambda work: executor.submit(work).result,
            lambda work: pool.apply_async(work).get,
            lambda work: pool.map_async(lambda _: work(), [1]).get,
            lambda work: asyncio.run(in_the_loops_executor(work)) or (lambda: None),
        ]
        for hand_over in ways:
            for user, message in (("alice", SECRET), ("bob", "total?")):
                with scope(user_id=user):
                    wait = hand_over(lambda message=message: chat(message))
                wait()
            assert "Zurich" not in provider.last.text
        executor.submit(chat, "total?").result()
    assert users(db) == ["alice", "bob"] * len(ways)


def test_a_pause_follows_too(bare, chat, db):
    with ThreadPoolExecutor(1) as executor:
        with memori_sql.paused():
            executor.submit(chat, "unseen?").result()
        executor.submit(chat, "seen?").result()
    assert [turn.question for turn in db.turns()] == ["seen?"]


@pytest.mark.parametrize(("jobs", "is_daemon"), [(queue.Queue, False), (queue.SimpleQueue, True)])
def test_a_worker_that_one_user_started_does_not_take_others_for_them(bare, chat, provider, jobs, is_daemon):
    waiting = jobs()
    worker = threading.Thread(target=lambda: chat(waiting.get()), daemon=is_daemon)
    with scope(user_id="alice"):
        chat(SECRET)
        worker.start()
    with scope(user_id="bob"):
        waiting.put("total?")
        worker.join()
    assert (len(provider.calls), provider.last.block) == (2, "")


def test_a_script_has_a_memory_until_it_names_a_user(bare, chat, db, caplog):
    chat(SECRET)
    assert "Zurich" in chat("total?").block
    chat("total?", user="bob")
    assert [chat("total?").block for _ in range(2)] == ["", ""]
    assert users(db) == ["default", "default", "bob"]
    assert caplog.text.count("scope(user_id=...)") == 1
    with pytest.raises(MemoriError, match="user_id is needed"):
        bare.record("total?", "Three.")


def test_a_user_that_was_set_serves_every_call_that_names_none(make, chat, db):
    make(user_id="default").enable()
    chat("total?", user="bob")
    chat("total?")
    assert users(db) == ["bob", "default"]


def with_flask(answer):
    app = flask.Flask(__name__)
    app.get("/<way>")(lambda way: answer(flask.request.args["q"]))
    server = make_server("127.0.0.1", 0, app, threaded=True)
    return server.serve_forever, server.shutdown, lambda: server.server_port


def with_fastapi(answer, run=uvicorn.Server.run):
    app = fastapi.FastAPI()

    @app.get("/sync")
    def in_a_worker(q: str):
        return answer(q)

    @app.get("/async")
    async def in_a_task(q: str):
        return await asyncio.create_task(asyncio.to_thread(answer, q))

    server = uvicorn.Server(uvicorn.Config(app, port=0, log_config=None))

    def port():
        return server.started and server.servers[0].sockets[0].getsockname()[1]

    return lambda: run(server), lambda: setattr(server, "should_exit", True), port


def with_fastapi_in_its_own_loop(answer):
    return with_fastapi(answer, lambda server: asyncio.run(server.serve()))


@pytest.mark.parametrize("way", ["sync", "async"])
@pytest.mark.parametrize("framework", [with_flask, with_fastapi, with_fastapi_in_its_own_loop])
def test_a_web_application_that_forgot_scope_shares_nothing(make, chat, db, caplog, framework, way):
    make().add("only the Zurich branch")
    memori = make(user_id=...).enable()
    serve, stop, port = framework(lambda question: f"{chat(question).block}{memori.recall(question).text}")
    join = in_a_thread(serve)
    try:
        for question in (SECRET, "total?"):
            response = httpx.get(f"http://127.0.0.1:{eventually(port)}/{way}", params={"q": question}, timeout=60)
            assert (response.status_code, "Zurich" in response.text) == (200, False)
    finally:
        stop()
        join()
    assert (users(db), caplog.text.count("this process serves requests")) == ([], 1)


def test_nor_does_a_worker_in_a_pool_or_in_a_scope_of_its_own(bare, chat, provider):
    waiting = queue.Queue()

    def work():
        with scope(agent_id="worker"):
            chat(waiting.get())

    with ThreadPoolExecutor(1) as executor:
        with scope(user_id="alice"):
            chat(SECRET)
            executor.submit(work)
        waiting.put("total?")
    assert (len(provider.calls), provider.last.block) == (2, "")
