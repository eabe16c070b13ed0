"""How many tokens a model's context window has left beside a request, as far as that can be known."""

import json
import math
import os
from collections.abc import Sequence

from memori_sql.llm import listing
from memori_sql.llm.messages import Body, field
from memori_sql.llm.routes import Route
from memori_sql.text.tokens import count_tokens

# Ollama takes one of these by the machine's video memory, and cuts a longer prompt without a word.
_OLLAMA_DEFAULTS = (4_096, 32_768, 262_144)
_OLLAMA_PORT = ":11434"
_FOR_THE_ANSWER = 400  # tokens, where the request sets no limit
_AROUND_A_MESSAGE = 5
_AMPLE = 20_000  # tokens: more than any block takes
_CAPS = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens", "maxTokens", "num_predict")
_NESTED = ("options", "extra_body", "generationConfig", "inferenceConfig")
_BESIDE_THE_MESSAGES = ("tools", "toolConfig", "functions", "response_format", "format")


def room(route: Route | None, body: Body, texts: Sequence[str]) -> float:
    """`texts` are those of the request's system prompt and messages."""
    if not (windows := _windows(route, body)):
        return math.inf
    texts = [*texts, *(json.dumps(it, default=str) for name in _BESIDE_THE_MESSAGES if (it := body.get(name)))]
    answer = _option(body, *_CAPS) or _FOR_THE_ANSWER
    if windows[0] - answer - sum(map(len, texts)) > _AMPLE:  # which spares counting a long prompt's tokens
        return math.inf
    prompt = sum(count_tokens(it) + _AROUND_A_MESSAGE for it in texts)
    window = next((it for it in windows if it > prompt), windows[-1])
    return max(0, window - prompt - (answer if prompt + answer <= window else _FOR_THE_ANSWER))


def _windows(route: Route | None, body: Body) -> Sequence[int]:
    """Those that the model may have, smallest first."""
    if stated := _option(body, "num_ctx") or (route and (route.window or _option(route.options, "num_ctx"))):
        return [stated]
    if route is None:
        return ()
    if route.provider.startswith("ollama") or _OLLAMA_PORT in str(route.options.get("api_base", "")):
        served = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
        return [int(served)] if served.isascii() and served.isdigit() and int(served) else _OLLAMA_DEFAULTS
    return [listed] if (listed := listing.window(route)) else ()


def _option(body: Body, *names: str) -> int | None:
    places = (body, *map(body.get, _NESTED), field(body.get("extra_body"), "options"))
    return next((it for place in places if type(it := field(place, *names)) is int and it > 0), None)
