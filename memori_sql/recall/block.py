"""A block that is being filled. It takes lines whole or not at all, and counts their tokens."""

from collections.abc import Callable, Sequence

from memori_sql.recall import wording
from memori_sql.recall.wording import HEADER, Line, Section
from memori_sql.text.question import BLOCK_CLOSE, BLOCK_OPEN
from memori_sql.text.tokens import count_tokens
from memori_sql.types import Stored

TAG_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{BLOCK_CLOSE}")
_FRAME_TOKENS = count_tokens(f"{BLOCK_OPEN}\n{HEADER}\n{BLOCK_CLOSE}")
_HEADINGS = {it: it.value and f"{it.value}\n" for it in Section}
_HEADING_TOKENS = {it: count_tokens(heading) for it, heading in _HEADINGS.items()}
_PLACES = {it: at for at, it in enumerate(Section)}


class Block:
    """A line that `is_known` from an earlier block of the conversation counts as given, and is not said again."""

    def __init__(self, is_known: Callable[[str, Stored | None], bool]) -> None:
        self._is_known = is_known
        self._lines: dict[str, Line] = {}
        self._sections: set[Section] = set()
        self._offers: list[tuple[str, int]] = []
        self.rows: dict[int, Stored] = {}  # that were given, in the order of their claims
        self.spent = _FRAME_TOKENS
        self.repeated = 0  # the tokens of what earlier blocks have given

    def take(self, lines: Sequence[Line], limit: float) -> bool:
        """All of them, in their full forms or else in their shortest, if the block then stays within the limit."""
        lines = [it for it in lines if not (it.row and it.row.id in self.rows)]
        known = [it for it in lines if any(self._is_known(text, it.row) for text, _ in it.forms)]
        new = [it for it in lines if it not in known and it.forms[0][0] not in self._lines]
        sections = {it.section for it in new} - self._sections
        headings = sum(map(_HEADING_TOKENS.__getitem__, sections))
        for form in (0, -1):
            cost = headings + sum(it.forms[form][1] for it in new)
            if not new or self.spent + cost <= limit:
                self._lines |= {it.forms[form][0]: it for it in new}
                self._sections |= sections
                self.rows |= {it.row.id: it.row for it in lines if it.row}
                self.spent += cost
                self.repeated += sum(it.forms[0][1] for it in known)
                return True
        return False

    def offer(self, row: Stored) -> None:
        """An example or a fix, which has an allowance of its own."""
        self.rows[row.id] = row
        if not self._is_known(wording.offered(row)[0], row):
            self._offers.append(wording.offered(row))

    @property
    def tokens(self) -> int:
        return (self.spent if self._lines else TAG_TOKENS if self._offers else 0) + sum(it for _, it in self._offers)

    @property
    def text(self) -> str:
        parts, section = [f"{HEADER}\n"] if self._lines else [], None
        for text, line in sorted(self._lines.items(), key=lambda it: _place(it[1])):
            parts += [text] if line.section is section else [_HEADINGS[line.section], text]
            section = line.section
        body = "".join([*parts, *(text for text, _ in self._offers)])
        return body and f"{BLOCK_OPEN}\n{body}{BLOCK_CLOSE}"


def _place(line: Line) -> tuple[object, ...]:
    return _PLACES[line.section], not (line.row and line.row.locked), line.when, line.row.id if line.row else 0
