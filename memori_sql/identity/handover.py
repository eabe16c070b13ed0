"""Makes a scope follow work where a context variable does not, by wrapping the places where work is handed over."""

import asyncio
import functools
import os
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context
from types import ModuleType
from typing import Any

import wrapt

from memori_sql.errors import guard
from memori_sql.identity import ambient
from memori_sql.identity.ambient import Handed, Layers

Function = Callable[..., Any]

_this_thread = threading.local()
_installing = threading.RLock()


def _with(layers: Layers, function: Function, /, *args: Any, **kwargs: Any) -> Any:
    token = ambient.in_context.set(layers)
    try:
        return function(*args, **kwargs)
    finally:
        ambient.in_context.reset(token)


def _inheriting(function: Function, layers: Layers) -> Function:
    return functools.partial(_with, tuple(it._replace(is_inherited=True) for it in layers), function)


def _completing(function: Function, layers: Layers) -> Function:
    """For a function that may run in a copy of this context, as in `asyncio.to_thread`, which may not have `layers`."""
    sent = Handed(ambient.in_context.get(), layers)

    def run(*args: Any, **kwargs: Any) -> Any:
        ambient.handed[threading.current_thread()] = sent
        try:
            return function(*args, **kwargs)
        finally:
            ambient.handed.pop(threading.current_thread(), None)

    return run if _differ_from_the_context(layers) else function


def _differ_from_the_context(layers: Layers) -> bool:
    return layers != (ambient.in_context.get() or ())


def _job(function: Function) -> Function:
    layers = ambient.to_hand_over()
    return _completing(_inheriting(function, layers), layers)


def _run_of(thread: threading.Thread, layers: Layers) -> Function:
    """A context that the host gave it decides: `Thread(target=context.run)`, or 3.14's `Thread(context=context)`."""
    if thread.daemon:  # it may go on to serve other users
        layers = tuple(it._replace(ends_with_statement=True) for it in layers)
    for context in (getattr(getattr(thread, "_target", None), "__self__", None), getattr(thread, "_context", None)):
        if isinstance(context, Context):
            is_a_copy = context.get(ambient.in_context) is ambient.in_context.get()
            return _completing(thread.run, layers) if is_a_copy else thread.run
    return _inheriting(thread.run, layers)


def _submit(submit: Function, pool: object, /, *args: Any, **kwargs: Any) -> Any:
    """A job runs in the scope of whoever submitted it, even if that is none. The pool's threads inherit nothing."""
    # Such a pool pickles its jobs for another interpreter, which has no scopes.
    if not isinstance(pool, getattr(sys.modules.get("concurrent.futures.interpreter"), "InterpreterPoolExecutor", ())):
        if args:
            args = (_job(args[0]), *args[1:])
        elif "func" in kwargs:
            kwargs["func"] = _job(kwargs["func"])
    _this_thread.is_submitting = True
    try:
        return _with((), submit, pool, *args, **kwargs)
    finally:
        _this_thread.is_submitting = False


def _start(start: Function, thread: threading.Thread, /, *args: Any, **kwargs: Any) -> Any:
    layers = () if getattr(_this_thread, "is_submitting", False) else ambient.to_hand_over()
    if not layers or not getattr(thread, "_initialized", False) or thread.ident is not None:
        return start(thread, *args, **kwargs)
    run = _run_of(thread, layers)
    own = {name: value for name, value in vars(thread).items() if name == "run"}

    def restore() -> None:
        vars(thread).pop("run", None)
        vars(thread).update(own)

    def run_once() -> None:
        restore()
        run()

    vars(thread)["run"] = run_once
    try:
        return start(thread, *args, **kwargs)
    except Exception:
        restore()
        raise


def _take(get: Function, jobs: object, /, *args: Any, **kwargs: Any) -> Any:
    """What a worker takes from a queue may be anybody's. Connection pools, which are no such queues, use LifoQueue."""
    if not isinstance(jobs, queue.LifoQueue) and (layers := ambient.carried()):
        ambient.in_context.set(tuple(it.only_its_pause if it.is_inherited else it for it in layers))
        ambient.handed.pop(ambient.worker(), None)
    return get(jobs, *args, **kwargs)


def _schedule(schedule: Function, /, *args: Any, **kwargs: Any) -> Any:
    """asyncio copies the context for a task or a callback, but that lacks what generators hold, and any doubt."""
    if not _differ_from_the_context(layers := ambient.to_hand_over()):
        return schedule(*args, **kwargs)
    scheduled = _with(layers, schedule, *args, **kwargs)
    if kwargs.get("context") is not None and asyncio.isfuture(scheduled):
        ambient.handed[scheduled] = Handed(ambient.in_context.get(), layers)
    return scheduled


def _run_in_anyios_thread(run: Function, _backend: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if args and _differ_from_the_context(layers := ambient.to_hand_over()):
        args = (functools.partial(_with, layers, args[0]), *args[1:])
    return run(*args, **kwargs)


def _wrap(owner: type, wrapper: Function, *names: str) -> None:
    """With plain functions, since a method that wrapt has wrapped cannot be pickled or copied."""

    def wrapped(method: Function) -> Function:
        return functools.wraps(method)(lambda *args, **kwargs: wrapper(method, *args, **kwargs))

    for name in names:
        setattr(owner, name, wrapped(getattr(owner, name)))


def follow(*, into_tasks: bool) -> None:
    """Wrap what is not yet wrapped. Only a scope that names a user, or is in a generator, needs asyncio's part."""
    with _installing, guard("making scopes follow work"):
        _follow_threads()
        if into_tasks:
            _follow_tasks()


def _when_imported(name: str, wrap: Callable[[ModuleType], object]) -> None:
    wrapt.register_post_import_hook(guard(f"making scopes follow work into {name}")(wrap), name)


@functools.cache
def _follow_threads() -> None:
    _wrap(threading.Thread, _start, "start")
    _wrap(ThreadPoolExecutor, _submit, "submit")
    _wrap(queue.Queue, _take, "get")
    ways = ("apply_async", "_map_async", "imap", "imap_unordered")
    _when_imported("multiprocessing.pool", lambda it: _wrap(it.ThreadPool, _submit, *ways))
    _when_imported("multiprocessing.queues", lambda it: _wrap(it.Queue, _take, "get"))
    _when_imported("multiprocessing.queues", lambda it: _wrap(it.SimpleQueue, _take, "get"))


@functools.cache
def _follow_tasks() -> None:
    ways, in_a_thread = ("create_task", "call_soon_threadsafe"), "AsyncIOBackend.run_sync_in_worker_thread"
    _wrap(asyncio.BaseEventLoop, _schedule, *ways)
    _when_imported("uvloop", lambda it: _wrap(it.Loop, _schedule, *ways))
    _when_imported(
        "anyio._backends._asyncio", lambda it: wrapt.wrap_function_wrapper(it, in_a_thread, _run_in_anyios_thread)
    )


def _forked() -> None:
    global _installing
    _installing = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forked)
