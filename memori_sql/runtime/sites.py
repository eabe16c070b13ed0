"""Tells the places in an application that hold conversations about data from batch jobs and other features.

A call site is known by checksums of its own text: the first and last lines of its instructions, and the two ends of its
messages. It is left alone once any of those has kept coming with no sign of a person or of data.
"""

import re
import threading
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from memori_sql.errors import log
from memori_sql.types import Turn

_FIRST_CALLS = 8
_PROGRAMS = 4  # verdicts of the extraction model
_END = 16  # characters
_MOST_REMEMBERED = 10_000

Treatment = Literal["converse", "listen", "leave"]
"""To "listen" is to add no block, and to store the turn until the extraction model has judged the first ones."""


@dataclass
class _Mark:
    calls: int = 0
    idle: int = 0  # turns that were read, and were no talk about data
    programs: int = 0  # those of them in which no person spoke
    is_about_data: bool = False
    has_a_person: bool = False

    @property
    def is_foreign(self) -> bool:
        is_unrelated = self.idle >= _FIRST_CALLS and not self.is_about_data
        return not self.has_a_person and (is_unrelated or self.programs >= _PROGRAMS)


class Sites:
    def __init__(self, *, has_a_model: bool) -> None:
        self._has_a_model = has_a_model
        self._marks: dict[tuple[str, object], _Mark] = {}
        self._lock = threading.Lock()
        self._has_told = False

    def treatment(self, turn: Turn, *, is_about_data: bool) -> Treatment:
        """For a new call, whose request may show by itself that it `is_about_data`."""
        marks = self._of(turn)
        for it in marks:
            it.calls += 1
            it.is_about_data |= is_about_data
        is_in_doubt = any(it.calls > _FIRST_CALLS and not (it.is_about_data or it.has_a_person) for it in marks)
        if not any(it.is_foreign for it in marks) and (self._has_a_model or not is_in_doubt):
            return "listen" if is_in_doubt else "converse"
        if not self._has_told:
            self._has_told = True
            log.warning(
                "some calls are left alone, since calls like them were no conversation about data. If they are one, "
                "make them inside memori_sql.scope(question=...)"
            )
        return "leave"

    def is_foreign(self, turn: Turn) -> bool:
        return not turn.sql and any(it.is_foreign for it in self._of(turn))

    def vouch(self, turn: Turn) -> None:
        """It wrote a query, taught something, or is part of a turn that did."""
        for it in self._of(turn):
            it.has_a_person = True

    def heard(self, turns: Iterable[Turn], taught: Iterable[Turn]) -> None:
        """Note what the extraction model made of some turns."""
        teaching = {it.uid for it in taught}
        for turn in turns:
            if turn.sql or turn.uid in teaching or turn.intent not in (None, "program", "unrelated"):
                self.vouch(turn)
                continue
            for it in self._of(turn):
                it.idle += 1
                it.programs += turn.intent == "program"

    def _of(self, turn: Turn) -> list[_Mark]:
        if turn.template is None:  # the application recorded it itself
            return []
        text = turn.message or turn.question
        ends = (re.sub(r"\d+", "0", it) for it in (text[: 2 * _END], text[: -2 * _END - 1 : -1]))
        names: list[object] = [it for it in turn.template.split() if it != "tools"]
        names += [(turn.template, at, zlib.crc32(it[:_END].encode())) for at, it in enumerate(ends)]
        with self._lock:
            marks = {(turn.namespace, it): self._marks.pop((turn.namespace, it), _Mark()) for it in names}
            self._marks |= marks
            while len(self._marks) > _MOST_REMEMBERED:
                del self._marks[next(iter(self._marks))]
        return list(marks.values())
