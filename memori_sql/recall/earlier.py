"""What the blocks of a conversation have said so far, so that the next adds only what is new or no longer holds."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from memori_sql.recall import wording
from memori_sql.recall.view import View
from memori_sql.text.question import blocks_in
from memori_sql.text.strings import normal
from memori_sql.types import Given, Stored


@dataclass(frozen=True)
class Earlier:
    replayed: Sequence[Given] = ()  # oldest first
    maybe_held: Sequence[Given] = ()  # the provider holds the conversation, and perhaps these with it
    prompts: Sequence[str] = ()  # in which the application may have placed a block itself
    is_settled: bool = False  # the turn has its memories, and can only gain a hint

    @cached_property
    def _standing(self) -> dict[int, bool]:
        """For each memory that was shown, whether the last word on it is that it holds."""
        traced = (it for given in self.replayed for it in given.trace if it.omission in (None, "ended"))
        return {it.id: it.omission is None for it in traced}

    @cached_property
    def _sent(self) -> Set[str]:
        return {line for it in self.replayed for line in it.block.splitlines(keepends=True)}

    @cached_property
    def _placed(self) -> Set[str]:
        return {line for prompt in self.prompts for it in blocks_in(prompt) for line in it.splitlines(keepends=True)}

    @property
    def ids(self) -> set[int]:
        """Of the memories that the model takes to hold."""
        replayed = {it for given in self.replayed for it in given.shown if self._standing[it]}
        return replayed | {it for given in self.maybe_held for it in given.shown}

    @property
    def has_listed_names(self) -> bool:
        return f"{wording.Section.LACKING.value}\n" in self._sent

    def has_not_retracted(self, row: Stored) -> bool:
        return self._standing.get(row.id, True)

    @property
    def is_empty(self) -> bool:
        return not (self._sent or self._placed)

    def has(self, line: str, row: Stored | None) -> bool:
        if row is None and line.startswith(f"- {wording.ENDED}"):
            return False
        return line in self._placed or (line in self._sent and (row is None or bool(self._standing.get(row.id))))

    def ended(self, view: View, rows: Sequence[Stored], is_left_out: Callable[[Stored], object]) -> list[Stored]:
        """What the model takes to hold, and does not. `rows` are those of `ids`, as they are now."""

        def has_ended(row: Stored) -> bool:
            is_current = not row.valid_to and (row.category or row.status == "review" or view.holds(row))
            return not is_current or row.has_lapsed(view.now) or bool(is_left_out(row))

        blocks = "".join(it.block for it in (*self.replayed, *self.maybe_held))
        quoted = (
            row
            for row in (view.ended if blocks else ())
            if row.turn_id and row.id not in self._standing and f"\n- {wording.stamp(row.valid_from)} “" in blocks
        )
        return sorted({row.id: row for row in (*filter(has_ended, rows), *quoted)}.values())


def retracted(view: View, row: Stored) -> Stored | None:
    """What to take back for a memory that has ended. If its words hold again, that is the change that was undone."""
    now = view.at(row.slot)
    if not now or now.row.id == row.id or normal(now.row.text) != normal(row.text):
        return row
    return next((it for it in now.earlier if it.id > row.id and normal(it.text) != normal(row.text)), None)
