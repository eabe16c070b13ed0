"""Keeps legacy Vanna's `ask` from saving one user's SQL, with their own filters, as an example for all users."""

from types import ModuleType
from typing import Any

import wrapt

from memori_sql import identity
from memori_sql.errors import guard
from memori_sql.intercept import switch

_AUTO_TRAIN = 2  # its position


def hook(library: ModuleType) -> None:
    wrapt.wrap_function_wrapper(library.VannaBase, "ask", _ask)


def _ask(ask: Any, _vanna: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Only the default changes, and only where there are several users."""
    with guard("intercepting a call"):
        if switch.source and not identity.is_paused() and identity.is_anyone_named() and len(args) <= _AUTO_TRAIN:
            kwargs = {"auto_train": False} | kwargs
    return ask(*args, **kwargs)
