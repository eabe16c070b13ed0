import asyncio
import copy
import inspect
import json
import re
from contextlib import AsyncExitStack, ExitStack
from pathlib import Path

import litellm
import pytest

import memori_sql
from tests.support.call_paths import PATHS
from tests.support.database import eventually
from tests.support.provider import Failure

RULE = "only approved loans"
ANSWER = json.dumps({"sql": "SELECT count(*) FROM loans"})
PROTOCOLS = ("__iter__", "__next__", "__aiter__", "__anext__", "__enter__", "__aenter__", "close", "aclose")
CASES = [
    pytest.param(path, awaited, stream, id=f"{path.name}-{'async' if awaited else 'sync'}{'-stream' * stream}")
    for path in PATHS
    for awaited in (False, True)
    for stream in (False, True)
    if (path.acall if awaited else path.call) and (path.streams or not stream)
]


def comparable(item):
    """What the caller reads, less the ids and times that differ from call to call."""
    dump = item.model_dump(warnings=False) if hasattr(item, "model_dump") else item
    return re.sub(r"'(\w*id|created|[dD]ate)': ('[^']*'|\d+)", "", repr(dump))


def interface(result):
    return result.__class__.__name__, [name for name in PROTOCOLS if hasattr(result, name)]


def is_whole(result):
    return (
        hasattr(result, "model_dump") and not hasattr(result, "__next__") and not hasattr(result, "__anext__")
    ) or isinstance(result, dict)


def consume(result):
    seen = [interface(result)]
    with ExitStack() as stack:
        if hasattr(result, "__enter__"):
            result = stack.enter_context(result)
        result = result.parse() if hasattr(result, "parse") else result
        return seen + [comparable(item) for item in ([result] if is_whole(result) else result)]


async def aconsume(result):
    result = await result if inspect.isawaitable(result) else result
    seen = [interface(result)]
    async with AsyncExitStack() as stack:
        if hasattr(result, "__aenter__"):
            result = await stack.enter_async_context(result)
        result = result.parse() if hasattr(result, "parse") else result
        result = await result if inspect.isawaitable(result) else result
        return seen + ([comparable(result)] if is_whole(result) else [comparable(item) async for item in result])


@pytest.mark.parametrize(("path", "awaited", "stream"), CASES)
def test_a_call_is_injected_once_recorded_once_and_otherwise_unchanged(
    path, awaited, stream, make_on_sqlite, sqlite_db, provider, monkeypatch
):
    monkeypatch.setattr(litellm, "cache", litellm.Cache() if path.cached else None)
    memori = make_on_sqlite().enable()
    memori.add(RULE, user_id="ann")
    question = "Amounts should be in euros. What is the total?"
    messages = [{"role": "system", "content": "You write SQL."}, {"role": "user", "content": question}]
    untouched = copy.deepcopy(messages)

    def answered():
        return memori_sql.identity.is_paused() or sqlite_db.turns()[0].answer

    async def acall():
        seen = await aconsume(path.acall(provider.url, messages, stream))
        await asyncio.to_thread(eventually, answered)  # on the reduced path, the answer comes from a task
        return seen

    def call():
        provider.calls.clear()
        provider.answers = [Failure(500)] * path.failures + [ANSWER]
        if awaited:
            return asyncio.run(acall())
        return consume(path.call(provider.url, messages, stream))

    with memori_sql.paused():
        without_memory = call()
    assert not provider.last.block
    with memori_sql.scope(user_id="ann"):
        assert call() == without_memory
    assert messages == untouched
    assert [request.text.count(RULE) for request in provider.calls] == [1] * (1 + path.failures)
    assert provider.last.text.count("You write SQL.") == 1
    eventually(answered)
    assert [(it.user_id, it.question, it.answer, it.steps) for it in sqlite_db.turns()] == [
        ("ann", question, ANSWER, 1)
    ]
    assert memori.flush()
    assert (len(provider.extractions), sqlite_db.turns()[0].status) == (1, "done")
    assert ("reduced" in memori.health().interception.values()) == ("reduced" in path.name)


def test_the_docs_list_exactly_these_paths():
    page = (Path(__file__).parents[2] / "docs" / "integrations.md").read_text()

    def streams(path):
        return path.streams or ".stream" in path.name

    marks = {True: "yes", False: "-"}
    rows = [
        f"| {it.name} | {' | '.join(marks[bool(can)] for can in (it.call, it.acall, streams(it)))} |" for it in PATHS
    ]
    assert "|---|---|---|---|\n" + "\n".join(rows) + "\n\n" in page
