"""A block that is being filled. It takes lines whole or not at all, and counts their tokens."""

from collections.abc import Callable, Sequence
from typing import Any

from memori_sql.recall import wording
from memori_sql.recall.wording import HEADER, Line, Section
from memori_sql.text.question import BLOCK_CLOSE, BLOCK_OPEN
from memori_sql.text.tokens import count_tokens
from memori_sql.types import Stored

TAG_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{BLOCK_CLOSE}")
_FRAME_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{HEADER}\n{BLOCK_CLOSE}")
_HEADINGS = {it: it.value and f"{it.value}\n" for it in Section}
_HEADING_TOKENS = {it: count_tokens(heading) for it, heading in _HEADINGS.items()}

Place = tuple[Any, ...]  # by which a section is sorted


class Block:
    """A line that `is_known` from an earlier block of the conversation counts as given, and is not said again."""

    def __init__(self, is_known: Callable[[str, Stored | None], bool] | None = None) -> None:
        self._is_known = is_known
        self._sections: dict[Section, dict[str, Place]] = {}  # the texts that were taken
        self._described: dict[str, Place] = {}
        self._offers: list[tuple[str, int]] = []
        self.rows: dict[int, Stored] = {}  # that were given, in the order of their claims
        self.spent = _FRAME_TOKENS
        self.repeated = 0  # the tokens of what earlier blocks have given

    def take(self, lines: Sequence[Line], limit: float, *, briefly: bool = False) -> bool:
        """All of them, in their full forms or else in their shortest, if the block then stays within the limit."""
        new, sections, full, shortest, repeated = [], set(), 0, 0, 0
        for line in lines:
            if line.row and line.row.id in self.rows:
                continue
            if self._is_known and any(self._is_known(text, line.row) for text, _ in (*line.forms, line.echo)):
                repeated += line.forms[0][1]
            elif line.forms[0][0] not in self._sections.get(line.section, ()):
                line = line._replace(forms=[line.echo]) if line.description in self._described else line
                new.append(line)
                sections.add(line.section)
                full += line.forms[0][1]
                shortest += line.forms[-1][1]
        spent = self.spent + sum(map(_HEADING_TOKENS.__getitem__, sections.difference(self._sections)))
        if new and spent + min(full, shortest) > limit:
            return False
        form, cost = (0, full) if spent + full <= limit and not (briefly and shortest < full) else (-1, shortest)
        for line in new:
            place: Place = (not line.row.locked, line.when, line.row.id) if line.row else (True, line.when, 0)
            if line.description:
                place = (*self._described.setdefault(line.description, place), len(self.rows))
            self._sections.setdefault(line.section, {})[line.forms[form][0]] = place
        for line in lines:
            if line.row:
                self.rows[line.row.id] = line.row
        self.spent, self.repeated = spent + cost, self.repeated + repeated
        return True

    def describes(self, line: Line) -> bool:
        return line.description in self._described

    def offer(self, row: Stored) -> None:
        """An example or a fix, which has an allowance of its own."""
        self.rows[row.id] = row
        if not (self._is_known and self._is_known(wording.offered(row)[0], row)):
            self._offers.append(wording.offered(row))

    @property
    def tokens(self) -> int:
        return (self.spent if self._sections else TAG_TOKENS if self._offers else 0) + sum(it for _, it in self._offers)

    @property
    def text(self) -> str:
        parts = [f"{HEADER}\n"] if self._sections else []
        for section in (it for it in Section if it in self._sections):
            parts += [_HEADINGS[section], *sorted(places := self._sections[section], key=places.__getitem__)]
        body = "".join([*parts, *(text for text, _ in self._offers)])
        return body and f"{BLOCK_OPEN}\n{body}{BLOCK_CLOSE}"
