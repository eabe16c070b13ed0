"""Makes it known when a rule that bears on a question did not fit its block."""

import time
from collections.abc import Collection

from memori_sql.errors import log
from memori_sql.types import Stored

_REMEMBERED_SECONDS = 3_600


class Omissions:
    def __init__(self) -> None:
        self._last_omitted: dict[int, tuple[float, bool]] = {}

    def recent(self, *, only_locked: bool = False) -> tuple[int, ...]:
        since, noted = time.monotonic() - _REMEMBERED_SECONDS, self._last_omitted.copy().items()
        return tuple(sorted(rule for rule, (when, locked) in noted if when > since and (locked or not only_locked)))

    def note(self, rules: Collection[Stored]) -> None:
        """A rule that keeps being left out is warned of once."""
        if rules and (new := sorted({it.id for it in rules}.difference(self.recent()))):
            log.warning(
                "rules %s bear on a question, but were left out of its block for lack of room; raise token_budget or "
                "the model's context window (num_ctx for Ollama), or keep fewer rules",
                new,
            )
        self._last_omitted.update({it.id: (time.monotonic(), it.locked) for it in rules})
