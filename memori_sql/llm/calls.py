"""The one path of the library's own calls to models, for structured output, text and embeddings."""

import json
import time
from collections.abc import Callable, Sequence
from contextvars import copy_context
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from memori_sql.identity import paused
from memori_sql.llm import failures, requests, senders
from memori_sql.llm.failures import REFUSALS, ModelAwayError, ModelError, RequestError
from memori_sql.llm.messages import Body
from memori_sql.llm.replies import Reply, Spent
from memori_sql.llm.requests import CAPS, Feature, Messages
from memori_sql.llm.routes import Route
from memori_sql.system.threads import Pool
from memori_sql.text.strings import without_reasoning

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")

_TOO_LONG = ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded")
_WITHHELD = (
    *("content_filter", "content_filtered", "refusal", "guardrail_intervened", "malformed_model_output"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii", "model_armor", "language", "other"),  # Gemini
)
_PASSING = (429, 500, 502, 503, 504, 529)
_CHAT_RETRIES = 2


@dataclass
class _Habits:
    """What this process has learned of a model."""

    refused: frozenset[Feature] = frozenset()
    rests_until: float = 0.0


@lru_cache(maxsize=1_000)
def _habits_of(route_name: str) -> _Habits:
    return _Habits()


class _Anything(BaseModel):
    pass


def is_away(error: ModelError, route: Route, timeout: float) -> bool:
    """Whether no request would have been answered. Where the error does not tell, a trivial request does."""
    if isinstance(error, RequestError):
        messages = [{"role": "system", "content": "Answer with {}"}, {"role": "user", "content": "Are you there?"}]
        try:
            ask(route, messages, _Anything, timeout=timeout, constrained=False)
        except ModelError as again:
            return isinstance(again, ModelAwayError | RequestError)
    return isinstance(error, ModelAwayError)


def ask(
    route: Route,
    messages: Messages,
    schema: type[M],
    *,
    timeout: float,
    constrained: bool = True,
    spent: Callable[[Spent], object] = bool,
) -> M:
    """Without `constrained`, only the prompt asks for the format. `spent` is told the tokens, if the provider says."""
    with paused():
        answer = _complete(senders.completed(route), messages, schema if constrained else None, timeout, spent)
    return parse(answer, schema)


def chat(route: Route, messages: Messages, timeout: float) -> str:
    """An ordinary call, intercepted as an application's would be. It gives a whole answer in time, or raises."""
    route, deadline = route._replace(send=senders.through_litellm), time.monotonic() + timeout
    for attempt in range(_CHAT_RETRIES):
        try:
            return _complete(route, messages, None, timeout, bool)
        except ModelAwayError as error:
            pause = error.retry_after or 0.25 * 2**attempt
            if error.status not in _PASSING or (timeout := deadline - time.monotonic() - pause) <= 0:
                raise
            time.sleep(pause)
    return _complete(route, messages, None, timeout, bool)


def embed(route: Route, texts: Sequence[str], *, timeout: float) -> list[list[float]]:
    with paused():
        return _translating(route, lambda: senders.embeddings(route, texts, timeout))


def _complete(
    route: Route, messages: Messages, schema: type[BaseModel] | None, timeout: float, spent: Callable[[Spent], object]
) -> str:
    """A request that is refused goes again with less. What then works is remembered."""
    habits = _habits_of(route.name)
    if (rest := habits.rests_until - time.monotonic()) > 0:
        error = ModelAwayError(f"{route.model}: the provider asked to be left alone for {rest:.0f} s more")
        error.status, error.retry_after = 429, rest
        raise error
    refused = habits.refused
    while True:
        body = requests.build(route, messages, schema, refused)
        try:
            reply = _send(route, body, timeout)
        except ModelError as error:
            habits.rests_until = time.monotonic() + error.retry_after
            refused = requests.refused_by(str(error), refused)
            if error.status not in REFUSALS or requests.build(route, messages, schema, refused) == body:
                raise
            continue
        spent(reply.spent)
        has_only_reasoned = reply.stop_reason in _TOO_LONG and not without_reasoning(reply.said).strip()
        if has_only_reasoned and not refused >= CAPS and route.api.name != "anthropic":  # which must have a cap
            refused |= CAPS
            continue
        habits.refused |= refused
        if reply.block_reason:
            raise ModelError(f"{route.model}: the provider blocked the request ({reply.block_reason})")
        if not reply.has_answer:
            raise RequestError(f"{route.model}: the response holds no answer")
        if reply.stop_reason in (*_TOO_LONG, *_WITHHELD):
            raise ModelError(f"{route.model}: the answer was cut off ({reply.stop_reason}), so none of it was used")
        return reply.said


def _send(route: Route, body: Body, timeout: float) -> Reply:
    """In a thread, since a client's own timeout starts again with each retry and each byte."""

    def call() -> Reply:
        reply = Reply()
        reply.take_whole(route.send and route.send(route, body, timeout))
        return reply

    pool, context = Pool("model", 1), copy_context()
    try:
        return pool.submit(lambda: context.run(_translating, route, call)).result(timeout)
    except TimeoutError:
        raise RequestError(f"{route.model}: no answer within {timeout:g} s") from None
    finally:
        pool.close()


def _translating(route: Route, call: Callable[[], T]) -> T:
    try:
        return call()
    except Exception as error:  # noqa: BLE001 - each client, and each transport under it, has errors of its own
        raise failures.translated(error, route) from None


def parse(answer: str, schema: type[M]) -> M:
    """The first JSON object in the answer that fits, whatever reasoning, prose or fence surrounds it."""
    text = without_reasoning(answer)
    misfit = None
    position = 0
    for _ in range(50):
        if (position := text.find("{", position)) < 0:
            break
        try:
            value, position = json.JSONDecoder(strict=False).raw_decode(text, position)
            return schema.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            misfit = misfit or f"does not fit the schema ({'.'.join(map(str, first['loc']))}: {first['msg']})"
        except (ValueError, RecursionError):
            position += 1
    nothing = "holds no complete JSON object" if text.strip() else "is empty"
    raise ModelError(f"the model's answer {misfit or nothing}")
