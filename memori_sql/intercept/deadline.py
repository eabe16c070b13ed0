"""Keeps a call from waiting long for the database.

The work runs on the library's threads. A generator here yields each thing to wait for, so that sync and async callers
share it: `wait` and `await_` differ only in how they wait.
"""

import asyncio
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

from memori_sql.errors import StorageError
from memori_sql.intercept.preparation import Preparation, Preparer
from memori_sql.recall.query import Preparing, SearchQuery
from memori_sql.runtime.instance import Runtime
from memori_sql.system import telemetry
from memori_sql.types import Turn

Wait = tuple[Future[Any], float]  # and the most seconds to wait for it


def wait(waits: Iterable[Wait]) -> None:
    for future, seconds in waits:
        with suppress(TimeoutError):
            future.exception(seconds)


async def await_(waits: Iterable[Wait]) -> None:
    for future, seconds in waits:
        if seconds and not future.done():
            done = asyncio.wrap_future(future)
            done.add_done_callback(lambda it: it.cancelled() or it.exception())  # else asyncio logs it
            await asyncio.wait([done], timeout=seconds)


def prepared(runtime: Runtime, turn: Turn, preparer: Callable[[], Preparer]) -> Generator[Wait, None, Preparation]:
    """What is added to a call, which is nothing if the database does not answer in time."""
    if runtime.is_resting:
        return preparer().without_database()
    began, settings, asking = time.perf_counter(), runtime.settings, Preparing(turn.question)
    if settings.auto_ingest:
        asking = runtime.queries.prepare(turn.question, turn.route, settings.embedding.deadline_seconds)
    yield from asking.waits()
    found = yield from _read(runtime, asking.result(), preparer)
    milliseconds, given = round(1000 * (time.perf_counter() - began), 2), found and found.given
    telemetry.recalled(milliseconds, given.tokens if given else None)
    if found and given:
        return replace(found, given=given._replace(milliseconds=milliseconds))
    return found or preparer().without_database()


def _read(
    runtime: Runtime, query: SearchQuery, preparer: Callable[[], Preparer]
) -> Generator[Wait, None, Preparation | None]:
    """The deadline counts from the database's last answer to any call. While it answers, the process is only busy."""
    knobs, queued = runtime.settings.database, time.monotonic()

    def read() -> Preparation:
        started, preparing = time.monotonic(), preparer()
        with runtime.database.read() as connection:
            found = preparing.prepare(connection, query)
        if time.monotonic() - started < knobs.deadline_seconds:
            runtime.recovered()
        return found

    future, at_the_latest = runtime.readers.submit(read), queued + max(knobs.timeout_seconds, knobs.deadline_seconds)
    while not future.done():
        counts_from = max(queued, runtime.answered_at)
        if (left := min(counts_from + knobs.deadline_seconds, at_the_latest) - time.monotonic()) <= 0:
            future.cancel()
            runtime.rest(f"no answer within {knobs.deadline_seconds:g} s")
            return None
        yield future, left
    if isinstance(error := future.exception(), StorageError):
        runtime.rest(str(error))
        return None
    return future.result()


def stored(runtime: Runtime, writing: Wait | None) -> Iterator[Wait]:
    """A write that the database does not take in time goes to the spool."""
    if writing:
        yield writing
        if not writing[0].done():
            runtime.journal.spill()
