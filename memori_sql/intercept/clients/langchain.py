"""Keeps LangChain's cache, which is asked before any client, from serving an answer that other memories shaped.

The cache's key gains a digest of the user and of the block that the call would get. A chat model that reaches no
hooked client is noted as a miss.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import wrapt

from memori_sql.intercept import switch
from memori_sql.intercept.clients import misses
from memori_sql.intercept.exchange import Call, Exchange
from memori_sql.llm.messages import CHAT

_ROLES = {"human": "user", "ai": "assistant"}

_fingerprint = ContextVar("memori_cache_key", default="")


def hook(library: ModuleType) -> None:
    def has_cache(setting: object) -> bool:
        return setting is not False and (setting is not None or library.get_llm_cache() is not None)

    def of_chat(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Exchange]:
        said = args[0] if args else kwargs["messages"]
        return _previews([said], kwargs.get("user")) if has_cache(model.cache) else []

    def unheard(model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        """With a cache, the answer may have come from there. A call that names no user is passed over on purpose."""
        if not has_cache(model.cache) and _previews([args[0] if args else kwargs["messages"]], kwargs.get("user")):
            misses.note("langchain", f"`{type(model).__name__}`")

    def generate(call: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        previews = of_chat(model, args, kwargs)
        with _keyed(_prepared(previews)) as taken:
            result = call(*args, **kwargs)
        for it in previews if not taken else ():
            _answered(it, result.generations).commit()
        if not taken:
            unheard(model, args, kwargs)
        return result

    async def agenerate(call: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        previews = of_chat(model, args, kwargs)
        with _keyed(await _aprepared(previews)) as taken:
            result = await call(*args, **kwargs)
        for it in previews if not taken else ():
            await _answered(it, result.generations).acommit()
        if not taken:
            unheard(model, args, kwargs)
        return result

    def of_prompts(args: tuple[Any, ...]) -> list[Exchange]:
        return _previews([[it] for it in args[1]], None) if len(args) == 3 and has_cache(args[2]) else []

    def get_prompts(call: Any, _module: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        previews = of_prompts(args)
        found = call(*_with_key(args, _prepared(previews)), **kwargs)
        for at, generations in found[0].items() if previews and len(previews) == len(args[1]) else ():
            _answered(previews[at], generations).commit()
        return found

    async def aget_prompts(call: Any, _module: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        previews = of_prompts(args)
        found = await call(*_with_key(args, await _aprepared(previews)), **kwargs)
        for at, generations in found[0].items() if previews and len(previews) == len(args[1]) else ():
            await _answered(previews[at], generations).acommit()
        return found

    if hasattr(library, "BaseChatModel"):
        wrapt.wrap_function_wrapper(library.BaseChatModel, "_get_llm_string", _key)
        wrapt.wrap_function_wrapper(library.BaseChatModel, "_generate_with_cache", generate)
        wrapt.wrap_function_wrapper(library.BaseChatModel, "_agenerate_with_cache", agenerate)
    else:
        wrapt.wrap_function_wrapper(library, "get_prompts", get_prompts)
        wrapt.wrap_function_wrapper(library, "aget_prompts", aget_prompts)


def _previews(conversations: Sequence[Sequence[Any]], user: object) -> list[Exchange]:
    def preview(said: Sequence[Any]) -> Exchange | None:
        return switch.begin(lambda: Call(CHAT, {"messages": [*map(_plain, said)]}, None, user=user), is_a_preview=True)

    return list(filter(None, map(preview, conversations)))


def _plain(message: Any) -> dict[str, Any]:
    if isinstance(message, str):
        return {"role": "user", "content": message}
    return {"role": getattr(message, "role", _ROLES.get(message.type, message.type)), "content": message.content}


def _prepared(previews: Sequence[Exchange]) -> str:
    for it in previews:
        it.prepare()
    return "".join(it.fingerprint for it in previews)


async def _aprepared(previews: Sequence[Exchange]) -> str:
    for it in previews:
        await it.aprepare()
    return "".join(it.fingerprint for it in previews)


@contextmanager
def _keyed(fingerprint: str) -> Iterator[list[Exchange]]:
    """Gives the calls that reach a client inside: none, if the cache had the answer."""
    taken: list[Exchange] = []
    token, listening = _fingerprint.set(fingerprint), switch.taken.set(taken)
    try:
        yield taken
    finally:
        switch.taken.reset(listening)
        _fingerprint.reset(token)
        if (outer := switch.taken.get()) is not None:  # one model may call another
            outer.extend(taken)


def _answered(preview: Exchange, generations: Sequence[Any]) -> Exchange:
    """An answer from the cache makes a turn like any other."""
    for it in generations[:1]:
        preview.reply.take_whole({"content": it.text})
    return preview


def _key(key: Any, _model: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
    return f"{key(*args, **kwargs)}{_fingerprint.get()}"


def _with_key(args: tuple[Any, ...], fingerprint: str) -> tuple[Any, ...]:
    return ({**args[0], "memori_sql": fingerprint}, *args[1:]) if fingerprint else args
