"""Reads the call stack: which generator holds a `with` statement open, and whether the caller is a worker."""

import ast
import asyncio
import inspect
import linecache
import sys
import sysconfig
from collections.abc import Iterator
from functools import lru_cache
from types import FrameType
from typing import Any

_GENERATOR = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
# A generator that one of these drives is a context manager or a pytest fixture: its `yield` stands for a body.
_ENTERING = ("__enter__", "__aenter__", "call_fixture_func")
_EXIT_STACKS = ("enter_context", "enter_async_context")
_LIBRARIES = tuple(sysconfig.get_path(it) for it in ("stdlib", "purelib", "platlib"))


def holder(entering: FrameType) -> FrameType | None:
    """The generator that may yield while the statement now being entered is open, if there is one."""
    may_outlast_its_function = False
    for frame in running(entering):
        if frame.f_code.co_flags & _GENERATOR:
            if not frame.f_back or frame.f_back.f_code.co_name not in _ENTERING:
                return frame
        elif frame.f_code.co_name in _EXIT_STACKS:
            may_outlast_its_function = True
        elif frame.f_code.co_name not in _ENTERING and not may_outlast_its_function:
            break
    return None


def running(frame: FrameType | None) -> Iterator[FrameType]:
    """A frame and its callers. It stops at an event loop, since whoever runs one does not own all of its tasks."""
    task = current_task()
    first_of_task = task and getattr(task.get_coro(), "cr_frame", None)
    greenlet = getattr(sys.modules.get("greenlet"), "getcurrent", lambda: None)()
    while frame and frame.f_code.co_qualname != "Handle._run":
        yield frame
        frame = None if frame is first_of_task else frame.f_back
        # Async SQLAlchemy runs a statement's events in a greenlet, which shares its caller's context but not its stack.
        if not frame and greenlet and greenlet.parent and greenlet.parent.gr_context is greenlet.gr_context is not None:
            greenlet = greenlet.parent
            frame = greenlet.gr_frame


def is_in_an_open_loop() -> bool:
    """Whether the application's code on this stack repeats with no set end, as a worker's does to take its jobs.

    A queue or a polled list cannot be watched, but the loop around it can be seen. Libraries' loops only retry.
    """
    own = (it for it in running(sys._getframe(1)) if not it.f_code.co_filename.startswith(_LIBRARIES))
    own = (it for it in own if not str(it.f_globals.get("__name__")).startswith("memori_sql."))
    return any(
        it.f_code.co_firstlineno <= loop.lineno <= it.f_lineno <= (loop.end_lineno or 0)
        for it in own
        for loop in _open_loops(it.f_code.co_filename)
    )


@lru_cache(maxsize=256)
def _open_loops(path: str) -> list[ast.stmt]:
    """Each `while`, `async for`, and `for … in iter(take, last)`."""
    try:
        tree = ast.parse("".join(linecache.getlines(path)))
    except (SyntaxError, ValueError):  # the file was changed after it was loaded
        return []
    loops = (it for it in ast.walk(tree) if isinstance(it, ast.While | ast.AsyncFor | ast.For))
    return [it for it in loops if not isinstance(it, ast.For) or ast.unparse(it.iter).startswith("iter(")]


def current_task() -> asyncio.Task[Any] | None:
    loop = asyncio._get_running_loop()
    return asyncio.current_task(loop) if loop else None
