"""Turns interception on and off. Each adapter is loaded only once the application has imported its library."""

import importlib
from types import ModuleType

import wrapt

from memori_sql.errors import guard
from memori_sql.intercept import switch

_ADAPTERS = {"litellm": "litellm_callback"}

_loaded: list[ModuleType] = []
_listening = False


def turn_on(source: switch.Source) -> None:
    global _listening
    switch.source = source
    for adapter in _loaded:
        adapter.register()
    if not _listening:
        _listening = True
        for library in _ADAPTERS:
            wrapt.register_post_import_hook(_load, library)


def turn_off() -> None:
    switch.source = None
    for adapter in _loaded:
        adapter.unregister()


def _load(library: ModuleType) -> None:
    with guard(f"hooking into {library.__name__}"):
        adapter = importlib.import_module(f"{__package__}.{_ADAPTERS[library.__name__]}")
        _loaded.append(adapter)
        if switch.source:
            adapter.register()
