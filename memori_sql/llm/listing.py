"""What litellm's list of models says of one: its context window and its prices."""

import json
import sys
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from memori_sql.llm.messages import field
from memori_sql.llm.routes import Route

_FACTS = ("max_input_tokens", "input_cost_per_token", "output_cost_per_token")


def window(route: Route) -> int | None:
    return found if type(found := _fact(route, "max_input_tokens")) is int else None


def cost(route: Route, tokens_in: int, tokens_out: int = 0) -> float | None:
    """In dollars."""
    prices = [_fact(route, it) for it in _FACTS[1:]]
    return None if None in prices else float(prices[0] * tokens_in + prices[1] * tokens_out)


def _fact(route: Route, name: str) -> Any:
    listed = getattr(sys.modules.get("litellm"), "model_cost", None) or _shipped_with_litellm()
    found = (field(listed.get(it), name) for it in (route.model, route.bare_model))
    return next((it for it in found if type(it) in (int, float)), None)


@cache
def _shipped_with_litellm() -> Mapping[str, Any]:
    """Without the seconds that importing it takes."""
    spec = find_spec("litellm")
    files = Path(spec.origin).parent.glob("model_prices_and_context_window_backup.json") if spec and spec.origin else ()
    models = (it for file in files for it in json.loads(file.read_bytes()).items())
    return {model: {name: it.get(name) for name in _FACTS} for model, it in models}
