"""Notices a call that reaches a model through a hooked client, but by a way that its adapter does not read.

Every client has such ways, and few applications use them. So a client counts as "reduced" from the first such call.
"""

import re
from collections.abc import Mapping
from functools import partial
from types import ModuleType
from typing import Any

import wrapt

from memori_sql import identity
from memori_sql.errors import guard, log
from memori_sql.intercept import switch
from memori_sql.llm import messages
from memori_sql.llm.messages import Api, Body

_noticed: dict[tuple[str, str], object] = {}  # by client and way


def note(client: str, way: str | None, loss: str = "get no memory") -> None:
    """Warns once for each way. A paused call is no miss: the application or another adapter has chosen that."""
    if way and switch.source and not identity.is_paused():
        mine = object()
        if _noticed.setdefault((client, way), mine) is mine:  # in one step, since threads race here
            log.warning(
                "%s: calls by %s %s. Use a supported call, or use recall() and record() and make these calls "
                "inside memori_sql.paused()",
                client,
                way,
                loss,
            )


def clients() -> set[str]:
    return {client for client, _ in list(_noticed)}


def forget() -> None:
    _noticed.clear()


def way_of(name: str, ways: Mapping[str, str]) -> str | None:
    """`ways` has a pattern for each. It is the way that is noted, since a path may hold an id."""
    return next((way for way, pattern in ways.items() if re.search(pattern, name)), None)


def note_options(client: str, api: Api, body: Body) -> None:
    """For a request that an adapter reads, whose options may still put the question or the answer out of sight."""
    if not messages.items_of(api, body):
        note(client, f"a request with no list of `{api.messages}`, such as one for a stored prompt,")
    elif body.get("background") is True and not body.get("stream"):
        note(client, "`background=True`", "get memory, but their answers are not recorded or checked")


def watch(client: str, way: str, module: str, method: str) -> None:
    """For a way that passes no hook: notes each call of this method, on any class of a module that may load later."""

    def noting(call: Any, _instance: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        with guard("intercepting a call"):
            note(client, way)
        return call(*args, **kwargs)

    wrapt.register_post_import_hook(partial(_wrap_all, method, noting), module)


def _wrap_all(method: str, wrapper: Any, module: ModuleType) -> None:
    with guard(f"hooking into {module.__name__}"):
        for it in list(vars(module).values()):
            if isinstance(it, type) and it.__module__ == module.__name__ and method in vars(it):
                wrapt.wrap_function_wrapper(it, method, wrapper)
