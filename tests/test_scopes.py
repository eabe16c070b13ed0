"""A scope or a pause covers the calls that it is for and no others, however the host runs its code."""

import asyncio
import concurrent.futures
import copy
import gc
import importlib
import importlib.util
import inspect
import operator
import queue
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from contextvars import Context, copy_context
from typing import Annotated

import anyio.to_thread
import fastapi
import httpx
import litellm
import pytest
import uvicorn
from fastapi.responses import StreamingResponse
from sqlalchemy.util import greenlet_spawn

from memori_sql import MemoriError, paused, scope
from tests.support.database import eventually

BRANCHES = {"ann": "Zurich", "bob": "Oslo"}
LOOPS = [importlib.import_module(it).new_event_loop for it in ("asyncio", "uvloop") if importlib.util.find_spec(it)]


@pytest.fixture
def bank(make):
    memori = make(user_id=...).enable()
    for user, branch in BRANCHES.items():
        memori.add(f"only the {branch} branch", kind="rule", user_id=user)
    return memori


@pytest.fixture
def whose(bank, provider, db):
    """Makes a call, and gives the user whose rule it got, or None. Its turn must be stored for just that user."""
    provider.default_answer = lambda request: next((it for it in BRANCHES if BRANCHES[it] in request.block), "")
    served = []

    def call(**options):
        messages = [{"role": "system", "content": "You write SQL."}, {"role": "user", "content": "total?"}]
        response = litellm.completion(messages=messages, **provider.route | options)
        served.append(response.choices[0].message.content or None)
        return served[-1]

    yield call
    assert sorted(turn.user_id for turn in db.turns()) == sorted(filter(None, served))


def in_a_thread(work, through=operator.call, **options):
    results = []
    thread = threading.Thread(target=through, args=[lambda: results.append(work())], **options)
    thread.start()
    thread.join()
    return results[0]


async def awaited(work):
    return work()


@contextmanager
def wrapped(user):
    with scope(user_id=user):
        yield


@asynccontextmanager
async def awrapped(user):
    with scope(user_id=user):
        yield


def stacked(user):
    stack = ExitStack()
    stack.enter_context(wrapped(user))
    return stack


def answers(user, work, enter=lambda user: scope(user_id=user)):
    with enter(user):
        while True:
            yield work()


async def aanswers(user, work):
    async with awrapped(user):
        while True:
            yield await work()


def test_a_scope_never_overrules_a_request_that_names_someone_else(whose, caplog):
    with scope(user_id="ann"):
        assert [whose(user="bob"), whose(safety_identifier="bob"), whose(user="ann")] == [None, None, "ann"]
        assert [whose(metadata={"user_id": "bob"}), whose()] == ["bob", "ann"]
    assert caplog.text.count("names another user than its scope") == 1


def test_a_call_in_doubt_is_not_given_to_the_configured_user(memori, chat, db):
    with scope(user_id="ann"):
        chat("total?", user="bob")
    assert not db.turns()


def test_an_alias_stands_for_its_own_user_alone(whose):
    with scope(user_id="ann", alias="5f2b"):
        assert [whose(user="5f2b"), whose(user="bob")] == ["ann", None]
        with scope(user_id="bob"):
            assert whose(user="5f2b") is None


@pytest.mark.parametrize(("job", "gets"), [({"user": "bob"}, None), ({"metadata": {"user_id": "bob"}}, "bob")])
def test_a_task_that_goes_on_to_serve_someone_else_loses_its_user(whose, bank, job, gets):
    async def work(jobs):
        got = [whose(**await jobs.get()) for _ in range(2)]
        with pytest.raises(MemoriError, match="user_id is needed"):
            bank.record("total?", "Three.")
        with scope(user_id="ann"):
            return [*got, whose()]

    async def main():
        jobs = asyncio.Queue()
        with scope(user_id="ann"):
            worker = asyncio.create_task(work(jobs))
        for it in (job, {}):
            await jobs.put(it)
        return await worker

    assert asyncio.run(main()) == [gets, None, "ann"]


def test_a_thread_that_goes_on_to_serve_someone_else_loses_its_user(whose):
    jobs, got = queue.SimpleQueue(), []
    worker = threading.Thread(target=lambda: got.extend(jobs.get()() for _ in range(4)))
    with scope(user_id="ann"):
        worker.start()
    for job in (whose, scope(user_id="bob")(whose), whose, lambda: whose(user="bob")):
        jobs.put(job)
    worker.join()
    assert got == ["ann", "bob", None, None]


def test_a_worker_gives_no_job_to_the_user_whose_scope_started_it(whose):
    simple, polled, got = queue.SimpleQueue(), [], []

    def until_the_sentinel():
        for job in iter(simple.get, None):
            got.append(job())

    def polling():
        while (job := eventually(lambda: polled and polled.pop(0))) != "stop":
            got.append(job())

    async def awaiting(jobs):
        while True:
            got.append((await jobs.get())())
            jobs.task_done()

    async def main():
        jobs = asyncio.Queue()
        with scope(user_id="ann"):
            worker = asyncio.create_task(awaiting(jobs))
        for it in theirs:
            jobs.put_nowait(it)
        await jobs.join()
        worker.cancel()

    theirs = [whose, scope(user_id="ann")(whose)]
    for work, put, last in ((until_the_sentinel, simple.put, None), (polling, polled.append, "stop")):
        with scope(user_id="ann"):
            (worker := threading.Thread(target=work)).start()
        for job in (*theirs, last):
            put(job)
        worker.join()
    asyncio.run(main())
    assert got == [None, "ann"] * 3


@pytest.mark.parametrize("new_loop", LOOPS)
def test_a_worker_does_not_pass_that_user_on_to_the_work_that_it_starts_for_a_job(whose, new_loop):
    async def in_a_task(job):
        return await asyncio.create_task(awaited(job))

    async def in_a_pool(job):
        return await asyncio.get_running_loop().run_in_executor(None, job)

    async def in_a_new_thread(job):
        return in_a_thread(job)

    ways = [in_a_task, in_a_pool, in_a_new_thread, asyncio.to_thread, anyio.to_thread.run_sync]

    async def work(jobs):
        got = []
        while way := await jobs.get():
            got.append(await way(whose))
            with scope(user_id="bob"):
                got.append(await way(whose))
        return got

    async def main():
        jobs = asyncio.Queue()
        with scope(user_id="ann"):
            worker = asyncio.create_task(work(jobs))
        for it in (*ways, None):
            jobs.put_nowait(it)
        return await worker

    with asyncio.Runner(loop_factory=new_loop) as runner:
        assert runner.run(main()) == [None, "bob"] * len(ways)


def test_work_with_a_set_end_keeps_its_user_and_so_does_any_loop_while_the_scope_is_open(whose):
    async def reports():
        got = []
        try:
            await asyncio.sleep(0)
            raise KeyError
        except KeyError:
            pass
        for _ in range(2):
            got.append(await awaited(whose))
        return [*got, whose()]

    async def agent():
        while not (found := whose()):
            pytest.fail("it has no user")
        return found

    async def main():
        with scope(user_id="ann"):
            inside, later = await asyncio.create_task(agent()), asyncio.create_task(reports())
        return [inside, *await later]

    assert asyncio.run(main()) == ["ann"] * 4


def test_a_worker_does_not_get_its_user_back_when_a_scope_of_its_own_ends(whose):
    jobs = queue.Queue()
    jobs.put("anybody's")

    def work():
        with scope(agent_id="worker"):
            jobs.get()
        return whose()

    with scope(user_id="ann"):
        assert in_a_thread(work) is None


def test_tasks_keep_their_scopes_after_those_have_ended(whose):
    async def main():
        tasks = []
        for user in BRANCHES:
            with scope(user_id=user):
                tasks += [asyncio.create_task(it(whose)) for it in (awaited, asyncio.to_thread)]
        return await asyncio.gather(*tasks)

    assert asyncio.run(main()) == ["ann", "ann", "bob", "bob"]


def test_a_task_returns_to_an_open_scope_after_a_nested_one(whose):
    with scope(user_id="ann"):
        assert asyncio.run(awaited(lambda: [scope(user_id="bob")(whose)(), whose()])) == ["bob", "ann"]


@pytest.mark.parametrize("enter", [lambda user: scope(user_id=user), wrapped, stacked])
def test_interleaved_generators_keep_their_own_users(whose, enter):
    ann, bob = answers("ann", whose, enter), answers("bob", whose, enter)
    assert [next(ann), next(bob), whose(), next(ann)] == ["ann", "bob", None, "ann"]
    assert in_a_thread(bob.__next__) == "bob"
    with scope(user_id="bob"):
        assert [next(ann), whose(), in_a_thread(whose)] == ["ann", "bob", "bob"]
        ann.close()
        assert whose() == "bob"
    bob = [bob]
    bob.append(bob)  # only the collector can end it now
    del bob
    in_a_thread(gc.collect)
    assert whose() is None


def test_scopes_nest_through_generators(whose):
    def outer():
        with scope(user_id="bob"):
            inner = answers("ann", lambda: [whose(), scope(user_id="bob")(whose)(), whose()])
            yield next(inner)
            yield whose()

    assert list(outer()) == [["ann", "bob", "ann"], "bob"]


def test_a_generator_that_names_no_user_serves_whoever_resumes_it(whose):
    shared = answers(None, whose, lambda _: scope(agent_id="writer"))
    assert [scope(user_id=user)(next)(shared) for user in BRANCHES] == ["ann", "bob"]


def test_a_generators_user_stays_in_the_namespace_that_it_began_in(whose):
    ann = answers("ann", whose)
    assert [next(ann), scope(namespace="other", user_id="bob")(next)(ann)] == ["ann", "ann"]


def test_a_generators_scope_follows_the_work_that_it_hands_over(whose):
    loop = asyncio.new_event_loop()
    (looping := threading.Thread(target=loop.run_forever)).start()
    with ThreadPoolExecutor(1) as pool:
        ways = [
            lambda: in_a_thread(whose),
            lambda: in_a_thread(whose, through=copy_context().run),
            lambda: pool.submit(whose).result(),
            lambda: pool.submit(copy_context().run, whose).result(),
            lambda: asyncio.run(awaited(whose)),
            lambda: asyncio.run_coroutine_threadsafe(awaited(whose), loop).result(),
        ]
        got = [[next(it), way(), in_a_thread(it.__next__)] for way in ways for it in [answers("ann", way)]]
    loop.call_soon_threadsafe(loop.stop)
    looping.join()
    loop.close()
    assert got == [["ann", None, "ann"]] * len(ways)


def test_a_thread_that_runs_the_contexts_it_is_given_adds_no_user_to_them(whose):
    jobs, got = queue.SimpleQueue(), []
    worker = threading.Thread(target=lambda: got.extend(it.run(whose) for it in iter(jobs.get, None)))
    ann = answers("ann", worker.start)
    next(ann)
    jobs.put(copy_context())
    jobs.put(None)
    worker.join()
    assert got == [None]


@pytest.mark.parametrize("new_loop", LOOPS)
def test_an_async_generators_scope_follows_its_own_work_and_not_its_readers(whose, new_loop):
    ways = [
        lambda: awaited(whose),
        lambda: asyncio.create_task(awaited(whose)),
        lambda: asyncio.create_task(awaited(whose), context=copy_context()),
        lambda: asyncio.to_thread(whose),
        lambda: asyncio.get_running_loop().run_in_executor(None, whose),
        lambda: anyio.to_thread.run_sync(whose),
        lambda: greenlet_spawn(whose),
    ]

    async def interleaved(way):
        ann, bob = aanswers("ann", way), aanswers("bob", way)
        return [await anext(ann), await anext(bob), await way(), await asyncio.ensure_future(anext(ann))]

    async def main():
        return [await interleaved(way) for way in ways]

    with asyncio.Runner(loop_factory=new_loop) as runner:
        assert runner.run(main()) == [["ann", "bob", None, "ann"]] * len(ways)


def test_breaking_out_of_an_async_generator_ends_its_scope_but_not_its_tasks(whose):
    async def main():
        errors, ended = [], asyncio.Event()
        asyncio.get_running_loop().set_exception_handler(lambda _, it: errors.append(it))

        async def later():
            await ended.wait()
            return whose()

        async def stream():
            try:
                with scope(user_id="ann"):
                    yield asyncio.create_task(later())
            finally:
                ended.set()

        async for it in stream():
            its_task = it
            break
        return [whose(), await asyncio.create_task(later()), await its_task, whose()], errors

    assert asyncio.run(main()) == ([None, None, "ann", None], [])


@pytest.mark.parametrize("new_loop", LOOPS)
def test_a_generator_that_runs_a_loop_does_not_own_its_other_tasks(whose, new_loop):
    with asyncio.Runner(loop_factory=new_loop) as runner:
        with scope(user_id="bob"):
            task = runner.get_loop().create_task(awaited(whose))
        assert next(answers("ann", lambda: runner.get_loop().run_until_complete(task))) == "bob"


def test_a_context_that_the_host_gives_a_task_decides(whose):
    with scope(user_id="bob"):
        bobs = copy_context()

    def tasks():
        return asyncio.gather(*(asyncio.create_task(awaited(whose), context=it) for it in (bobs, Context())))

    async def main():
        return await anext(aanswers("ann", tasks))

    assert asyncio.run(main()) == ["bob", None]


@pytest.fixture
def as_ann():
    with scope(user_id="ann"):
        yield


def test_a_scope_in_a_fixture_or_a_context_manager_covers_the_body(whose, as_ann):
    async def main():
        async with AsyncExitStack() as stack:
            await stack.enter_async_context(awrapped("bob"))
            return whose()

    with wrapped("bob"):
        assert whose() == "bob"
    assert [asyncio.run(main()), whose()] == ["bob", "ann"]


def test_scopes_may_end_in_any_order_and_in_any_thread(whose):
    ann, bob = stacked("ann"), stacked("bob")
    ann.close()
    assert whose() == "bob"
    in_a_thread(bob.close)
    assert whose() is None


def test_a_decorator_covers_the_whole_run_of_any_function(whose):
    as_ann, closed_by = scope(user_id="ann"), []

    @as_ann
    def generator():
        yield whose()
        yield whose()

    @as_ann
    async def async_generator():
        try:
            yield (yield whose())
        except KeyError:
            yield whose()
        finally:
            closed_by.append(whose())

    async def main():
        it = async_generator()
        got = [await anext(it), whose(), await it.asend("sent"), await it.athrow(KeyError())]
        await it.aclose()
        return [*got, *closed_by, await as_ann(awaited)(whose)]

    with scope(user_id="bob"):
        assert [(it, whose()) for it in generator()] == [("ann", "bob")] * 2
        assert asyncio.run(main()) == ["ann", "bob", "sent", "ann", "ann", "ann"]


def test_fastapi_streams_and_dependencies_keep_their_users(whose):
    app = fastapi.FastAPI()

    def stream(user):
        with scope(user_id=user):
            yield f"{whose()} "
            yield f"{whose()}"

    async def dependency(user: str):
        with scope(user_id=user):
            yield

    def dependency_in_a_thread(user: str):
        with scope(user_id=user):
            yield

    @app.get("/stream")
    def streamed(user: str):
        return StreamingResponse(stream(user))

    @app.get("/async")
    def depending(_: Annotated[None, fastapi.Depends(dependency)]):
        return whose()

    @app.get("/sync")
    def depending_in_vain(_: Annotated[None, fastapi.Depends(dependency_in_a_thread)]):
        return whose()

    server = uvicorn.Server(uvicorn.Config(app, port=0, log_config=None))
    (serving := threading.Thread(target=server.run)).start()
    try:
        port = eventually(lambda: server.started and server.servers[0].sockets[0].getsockname()[1])
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
            for user in BRANCHES:
                got = [client.get(path, params={"user": user}).text for path in ("/stream", "/sync", "/async")]
                assert got == [f"{user} {user}", "null", f'"{user}"']
    finally:
        server.should_exit = True
        serving.join()


def test_a_pause_holds_after_a_queue_and_after_its_statement_has_ended(whose):
    jobs, got = queue.Queue(), []

    def work():
        jobs.get()
        got.append(scope(user_id="ann")(whose)())

    with ThreadPoolExecutor(2) as pool, scope(user_id="ann"):
        pool.submit(paused()(work))
        with paused():
            pool.submit(work)
            (daemon := threading.Thread(target=work, daemon=True)).start()
        for _ in range(3):
            jobs.put("job")
    daemon.join()
    assert got == [None] * 3


def test_a_pause_covers_a_generator_from_within_or_from_without(whose):
    within, without = answers(None, whose, lambda _: paused()), answers("ann", whose)
    with scope(user_id="bob"):
        assert [next(within), whose(), in_a_thread(lambda: next(within))] == [None, "bob", None]
    assert [paused()(next)(without), next(without), paused()(next)(without)] == [None, "ann", None]


def test_a_pools_thread_does_not_keep_the_user_whose_job_started_it(whose):
    got, may_end = [], threading.Event()
    with ThreadPoolExecutor(1) as pool:
        job = next(answers("ann", lambda: pool.submit(may_end.wait)))
        job.add_done_callback(lambda _: got.append(whose()))
        may_end.set()
    assert got == [None]


def test_the_hosts_threads_and_queues_are_left_as_they_were():
    thread, jobs = threading.Thread(), queue.Queue()
    thread.run = run = lambda: jobs.put("ran")
    with scope(user_id="ann"):
        thread.start()
        thread.join()
        with pytest.raises(RuntimeError, match="once"):
            thread.start()
    assert (thread.run, copy.copy(jobs.get)(block=False)) == (run, "ran")
    assert list(inspect.signature(jobs.get).parameters) == ["block", "timeout"]


if sys.version_info >= (3, 14):  # `make newest` runs these

    def test_a_pool_of_interpreters_works_inside_a_scope():
        with scope(user_id="ann"), concurrent.futures.InterpreterPoolExecutor(1) as pool:
            assert (pool.submit(pow, 2, 3).result(), list(pool.map(abs, [-1]))) == (8, [1])

    def test_a_context_that_the_host_gives_a_thread_decides(whose):
        with scope(user_id="bob"):
            bobs = copy_context()

        def threads():
            return [in_a_thread(whose, context=it) for it in (bobs, Context(), copy_context(), None)]

        assert scope(user_id="ann")(threads)() == next(answers("ann", threads)) == ["bob", None, "ann", "ann"]
