"""Turns interception on and off. Each adapter is loaded only once the application has imported its library."""

import importlib
from types import ModuleType
from typing import Protocol

import wrapt

from memori_sql.errors import guard
from memori_sql.intercept import switch

_ADAPTERS = {"litellm": "litellm_callback", "openai": "sdks", "anthropic": "sdks"}


class Adapter(Protocol):
    mode: str

    def register(self) -> None: ...

    def unregister(self) -> None: ...


loaded: dict[str, Adapter] = {}
_listening = False


def turn_on(source: switch.Source) -> None:
    global _listening
    switch.source = source
    for adapter in list(loaded.values()):
        adapter.register()
    if not _listening:
        _listening = True
        for library in _ADAPTERS:
            wrapt.register_post_import_hook(_load, library)


def turn_off() -> None:
    switch.source = None
    for adapter in list(loaded.values()):
        adapter.unregister()


def _load(library: ModuleType) -> None:
    name = library.__name__
    with guard(f"hooking into {name}"):
        loaded[name] = importlib.import_module(f"{__package__}.{_ADAPTERS[name]}").Adapter(library)
        if switch.source:
            loaded[name].register()
