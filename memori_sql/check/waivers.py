"""Tells whether the user may have set a rule aside, so that no repair puts back a filter that they lifted.

Only a model can tell that they did. Until one has read the turn, code can only tell that they did not.
"""

import json
from collections.abc import Sequence

from memori_sql.recall.retrieval import Sources
from memori_sql.sql.catalog import references
from memori_sql.sql.outline import outline, values
from memori_sql.sql.query import Finding
from memori_sql.sql.statements import reflects
from memori_sql.text import words
from memori_sql.text.regions import with_region_codes
from memori_sql.text.strings import READ_LIMIT
from memori_sql.types import Stored, Traced, Turn

# These ask for data and can lift nothing. A word that is missing here costs a repair, and never a wrong result.
_ASKING = frozenset(
    """a an and are average by count do does for give has have how in is list many me much number of our per please
    s show sum the there top total was we were what which""".split()  # noqa: SIM905
)


class Waivers:
    def __init__(self, sources: Sources, sql: str, trace: Sequence[Traced]) -> None:
        self._question, self._turn, self._sql = sources.request.question, sources.request.turn, sql
        self._earlier = [*sources.sitting.pending, *(sources.sitting.thread if self._question else ())]
        given = sources.rows([it.id for it in trace]).values()
        self._keys = {term for row in given for term in words.terms(row.key or "")}
        self._in_words_only = [row for row in given if row.standing and not row.sql and row.picks_rows is None]

    def allowing_for(self, row: Stored, finding: Finding) -> Finding:
        if finding.outcome != "violated" or row.locked:
            return finding
        if self._is_lifted(row):
            return Finding("waived", "the user has set it aside")
        if finding.can_be_mended and self._may_be_lifted(row):
            return Finding("violated", f"{finding.reason}, unless the user has set that aside", finding.clause)
        return finding

    def _is_lifted(self, row: Stored) -> bool:
        """In the model's judgement, or by a change that this very turn made."""
        turn = self._turn
        return bool(turn and (_sets_aside(turn, row) or (row.valid_to and row.valid_to <= turn.created_at)))

    def _may_be_lifted(self, rule: Stored) -> bool:
        columns = " ".join(name for _, name in references(rule.sql or ""))
        own = set(words.terms(f"{columns} {values(rule.sql or '')}"))
        if rule.standing and any(
            it.valid_from > rule.valid_from and _may_differ(it, own) for it in self._in_words_only
        ):
            return True
        turn = self._turn
        if turn and turn.set_aside and turn.intent == "question":
            return False
        is_unclear = not (turn and turn.set_aside) and not self._is_plain(self._question, self._sql, own)
        return is_unclear or any(
            _sets_aside(it, rule) if it.set_aside else not self._is_plain(it.question, it.sql or "", own)
            for it in self._earlier
            if it.created_at > rule.valid_from and not reflects(it.sql, rule.sql or "")
        )

    def _is_plain(self, question: str, sql: str, own: set[str]) -> bool:
        """Whether each word asks, names a definition, or names something in the query that is not the rule's `own`."""
        tables, columns, _ = outline(sql)
        names = " ".join([*tables, *(name for _, name in columns), values(sql)])
        explained = (set(words.terms(names)) | self._keys) - own
        return len(question) <= READ_LIMIT and all(
            word.lower() in _ASKING or set() < set(words.terms(word)) <= explained for word in words.words(question)
        )


def _sets_aside(turn: Turn, rule: Stored) -> bool:
    return rule.slot in json.loads(turn.set_aside or "[]")


def _may_differ(later: Stored, own: set[str]) -> bool:
    """Whether a later rule, which no model has read, speaks of the same values."""
    return not own.isdisjoint(words.terms(with_region_codes(later.text)))
