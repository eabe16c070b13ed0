"""The litellm adapter: its callback, which through litellm's public hooks takes the calls that dispatch did not.

Those are all calls on a litellm without the dispatch point, and calls to internals such as `litellm.main.completion`.
This path is reduced: it covers chat completions only, and adds nothing while `litellm.cache` is on.
"""

import threading
from collections.abc import Mapping, MutableMapping
from types import ModuleType
from typing import Any

import litellm
from litellm.integrations.custom_logger import CustomLogger

from memori_sql.errors import guard, log
from memori_sql.intercept import switch
from memori_sql.intercept.clients import litellm_dispatch, misses
from memori_sql.intercept.clients.litellm_calls import describe
from memori_sql.intercept.exchange import Exchange
from memori_sql.llm.messages import ANTHROPIC, CHAT, GEMINI, Api, Body

_MOST_OPEN_CALLS = 2_000
_MISSED_CALL_TYPES = {  # a call that dispatch took runs paused, and so is not noted
    "text completions": "text_completion",
    "`generate_content`": "generate_content",
    "`interactions`": "^a?create(_interaction)?$",
    "batches": "create_batch",
    "realtime sessions": "arealtime$|arealtime_calls|realtime_client_secret|responses_websocket",
    "pass-through routes": "pass_?through",
    "A2A messages": "send_message",
    "internal functions for responses or messages": "^a?(responses|anthropic_messages)$",
}


class MemoriCallback(CustomLogger):
    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._open: dict[object, Exchange] = {}  # by call id, until the answer comes

    async def async_pre_call_deployment_hook(self, kwargs: dict[str, Any], call_type: Any) -> dict[str, Any] | None:
        """For async calls, because `log_pre_api_call` would run the database work on the event loop."""
        if getattr(call_type, "value", None) != "acompletion" or not (begun := self._begin(CHAT, kwargs, kwargs)):
            return None
        body = await begun.aprepare()
        await begun.acommit()
        return dict(body) if litellm.cache is None else None

    def log_pre_api_call(self, model: str, messages: Any, kwargs: Mapping[str, Any]) -> None:
        with guard("intercepting a call"):
            if kwargs.get("call_type") != "completion":
                misses.note("litellm", misses.way_of(str(kwargs.get("call_type")), _MISSED_CALL_TYPES))
                return
            parameters = kwargs.get("litellm_params") or {}
            arguments = {**parameters, "model": model, "messages": messages, "user": kwargs.get("user")}
            arguments["api_base"] = _address(parameters.get("api_base"))
            arguments["litellm_call_id"] = kwargs.get("litellm_call_id")
            # It is litellm's own dict, in the provider's format. The messages in it may still be the caller's.
            request = kwargs["additional_args"].get("complete_input_dict")
            if not isinstance(request, MutableMapping) or not request.keys() & {"messages", "contents"}:
                request = dict(arguments)
            api = GEMINI if "contents" in request else ANTHROPIC if "system" in request else CHAT
            if begun := self._begin(api, arguments, dict(request)):
                body = begun.prepare()
                begun.commit()
                if litellm.cache is None:
                    request.update(body)

    def log_success_event(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
        with guard("reading the answer"):
            with self._lock:
                begun = self._open.pop(kwargs.get("litellm_call_id"), None)
            if begun:
                begun.reply.take_whole(response_obj)
                begun.record()

    async def async_log_success_event(self, kwargs: Any, response_obj: Any, start_time: Any, end_time: Any) -> None:
        self.log_success_event(kwargs, response_obj, start_time, end_time)

    def _begin(self, api: Api, arguments: Body, body: Body) -> Exchange | None:
        """The question is recorded before the call, because the success hooks may fire late or never."""
        begun = switch.begin(lambda: describe(api, arguments, body))
        if begun:
            misses.note("litellm", "the reduced path", "may lose their answers, and get no memory under litellm.cache")
            begun.streaming = True
            with self._lock:
                # A retry or a fallback comes through here again, while its first attempt is still unanswered.
                for call_id in [key for key, it in self._open.items() if begun.recording.repeats(it.recording)]:
                    del self._open[call_id]
                self._open[arguments.get("litellm_call_id")] = begun
                if len(self._open) > _MOST_OPEN_CALLS:
                    del self._open[next(iter(self._open))]
        return begun


def _address(api_base: object) -> str:
    """By now litellm may have put the endpoint's path on the address."""
    return (
        str(api_base or "")
        .rstrip("/")
        .removesuffix("/api/chat")
        .removesuffix("/chat/completions")
        .partition("/models/")[0]
    )


callback = MemoriCallback()


def hook(library: ModuleType) -> str:
    switch.listeners.append(_follow_the_switch)
    _follow_the_switch()
    if litellm_dispatch.hook():
        return "full"
    log.warning(
        "this litellm has no dispatch hook, so only its chat completions get memory, "
        "and none do while litellm.cache is on; litellm 1.105 and newer have the hook"
    )
    return "reduced"


def _follow_the_switch() -> None:
    if not switch.source:
        litellm.logging_callback_manager.remove_callback_from_all_lists(callback)
        if callback in litellm.input_callback:
            litellm.input_callback.remove(callback)
    elif callback not in litellm.callbacks:
        litellm.logging_callback_manager.add_litellm_callback(callback)
