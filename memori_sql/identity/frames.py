"""Reads the call stack, to tell whether a generator holds a `with` statement open and whether it is running."""

import asyncio
import inspect
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

_GENERATOR = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
# A generator that one of these drives is a context manager or a pytest fixture: its `yield` stands for a body.
_ENTERING = ("__enter__", "__aenter__", "call_fixture_func")
_EXIT_STACKS = ("enter_context", "enter_async_context")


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


def current_task() -> asyncio.Task[Any] | None:
    loop = asyncio._get_running_loop()
    return asyncio.current_task(loop) if loop else None
