"""Recognises an application's own text by its coming again and again, and never by its wording."""

import re
import threading
import zlib

from memori_sql.text.question import marked_question

_LINE = 40  # characters of a line that are compared
_SHORTEST_REPEATED = 40
_MOST_REMEMBERED = 2_000


def marks(template: str, *, has_tools: bool) -> str:
    """Checksums of its first and last lines. A date, a history or a schema in between may differ from call to call."""
    opening, ending = _lines(template[:1_000]), _lines(template[-1_000:])
    lines = {it[:_LINE] for it in (*opening[:2], *ending[-2:])}
    return " ".join(["tools"] * has_tools + sorted(f"{zlib.crc32(it.encode(errors='replace')):x}" for it in lines))


def are_alike(one: str, other: str) -> bool:
    """Whether two calls' `marks` are those of one template."""
    mine, theirs = set(one.split()), set(other.split())
    return mine == theirs or (("tools" in mine) == ("tools" in theirs) and bool(mine & theirs - {"tools"}))


def is_unfilled(message: str, earlier: str) -> bool:
    """Whether a message ends as an earlier one did, and lacks the place in which that one had its question."""
    if not (ending := _lines(message[-1_000:])[-2:]) or ending != _lines(earlier[-1_000:])[-2:]:
        return False
    return bool(marked_question(earlier)) and not marked_question(message)


def is_filled_again(message: str, first: str) -> bool:
    """Whether a tool's result goes on with the label under which the conversation's first question came."""
    label = first.partition("\n")[0]
    return label.endswith(":") and f"\n{label}\n" in message and bool(marked_question(first))


def _lines(text: str) -> list[str]:
    return [it for line in re.sub(r"\d+", "0", text).splitlines() if (it := line.strip())]


class Repetition:
    """Checksums of the texts that have come in calls about another turn."""

    def __init__(self) -> None:
        self._programs: dict[int, None] = {}
        self._lock = threading.Lock()

    def note_program(self, namespace: str, text: str) -> None:
        with self._lock:
            if len(text) >= _SHORTEST_REPEATED:
                self._programs[hash((namespace, text))] = None
            if len(self._programs) > _MOST_REMEMBERED:
                del self._programs[next(iter(self._programs))]

    def is_program(self, namespace: str, text: str) -> bool:
        """Whether this very text has come before, in a call that was about another turn."""
        return hash((namespace, text)) in self._programs
