"""An adapter for each client library. It is loaded only once the application has imported that library.

An adapter is a module with a function `hook(library)`, which wraps the place that every call passes, describes each
call as an `exchange.Call`, and hands it to `exchange.run`. Name it in `ADAPTERS`. It tells `misses` of any call to a
model that it cannot read.
"""

import importlib
import sys
from contextlib import suppress
from importlib.util import find_spec
from types import ModuleType

import wrapt

from memori_sql.errors import guard, log
from memori_sql.intercept import switch
from memori_sql.intercept.clients import misses

ADAPTERS = {
    "litellm": "litellm_callback",
    "openai": "sdks",
    "anthropic": "sdks",
    "ollama": "ollama",
    "google.genai": "gemini",
    "botocore.client": "bedrock",
    "dspy": "dspy",
    "langchain_core.language_models.chat_models": "langchain",
    "langchain_core.language_models.llms": "langchain",
    "vanna.base.base": "vanna",
    "vanna.legacy.base.base": "vanna",
}
WITHOUT_ADAPTER = (
    "aiobotocore",
    "cerebras.cloud.sdk",
    "cohere",
    "fireworks",
    "google.generativeai",
    "groq",
    "llama_cpp",
    "mistralai",
    "together",
    "vertexai",
    "xai_sdk",
)
NOT_COVERED = "not covered"

_SHOWN_AS = {"botocore": "boto3", "google": "google-genai", "langchain_core": "langchain"}
_NO_CLIENTS = ("vanna",)  # hooked for another reason, which says nothing of whether their calls get memory

_modes: dict[str, str] = {}
_listening = False


def turn_on(source: switch.Source) -> None:
    global _listening
    if source != switch.source:
        misses.forget()
    switch.turn(source)
    if not _listening:
        _listening = True
        for library in ADAPTERS:
            wrapt.register_post_import_hook(_load, library)


def turn_off() -> None:
    switch.turn(None)


def coverage() -> dict[str, str]:
    """For each known library that is loaded, "full", "reduced" or "not covered"."""
    reduced = {it: "reduced" for it in misses.clients() if _modes.get(it) == "full"}
    modes = {name: it for name, it in (_modes | reduced).items() if name not in _NO_CLIENTS}
    return modes | {it: NOT_COVERED for it in WITHOUT_ADAPTER if it in sys.modules}


def installed_without_adapter() -> list[str]:
    def is_installed(name: str) -> bool:
        with suppress(ImportError):
            return find_spec(name) is not None
        return False

    return list(filter(is_installed, WITHOUT_ADAPTER))


def _load(library: ModuleType) -> None:
    package, mode = library.__name__.partition(".")[0], NOT_COVERED
    name = _SHOWN_AS.get(package, package)
    with guard(f"hooking into {name}"):
        mode = importlib.import_module(f"{__name__}.{ADAPTERS[library.__name__]}").hook(library) or "full"
    if mode == NOT_COVERED:
        log.warning("calls through this version of %s get no memory", name)
    _modes[name] = mode if mode != "full" else _modes.get(name, mode)
