"""Makes it known when a rule that bears on a question did not fit its block."""

import time
from collections.abc import Collection

from memori_sql.errors import log

_REMEMBERED_SECONDS = 3_600


class Omissions:
    def __init__(self) -> None:
        self._last_omitted: dict[int, float] = {}

    @property
    def recent(self) -> tuple[int, ...]:
        since = time.monotonic() - _REMEMBERED_SECONDS
        return tuple(sorted(rule for rule, when in self._last_omitted.copy().items() if when > since))

    def note(self, rules: Collection[int]) -> None:
        """A rule that keeps being left out is warned of once."""
        if rules and (new := sorted(set(rules).difference(self.recent))):
            log.warning(
                "rules %s bear on a question, but were left out of its block for lack of room; raise token_budget or "
                "the model's context window (num_ctx for Ollama), or keep fewer rules",
                new,
            )
        self._last_omitted.update(dict.fromkeys(rules, time.monotonic()))
