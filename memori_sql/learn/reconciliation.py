"""Decides what a lesson does to what is known: add, update, delete or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from memori_sql.learn.lesson import Lesson
from memori_sql.model import LEVELS, Draft, Level, Stored, in_force
from memori_sql.text import conflicts
from memori_sql.text.acts import Act
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import STANDING_KINDS

# "Stop showing ids" is a preference in its own right. "Stop filtering", with no such filter, is nothing.
_A_NEW_WISH = pattern(
    r"^(?:stop|quit) (?!filter|limit|restrict|exclud|appl|ignor|call|assum)"
    r"|^(?:don't|do not) (?!filter|limit|restrict|exclude|apply)"
    r"|^(?:不要再|别再)(?!只|过滤|筛选|限制|排除)"
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    level: Level
    close: Sequence[Stored] = ()
    write: Sequence[Draft] = ()
    restated: Stored | None = None


def reconcile(lesson: Lesson, known: Sequence[Stored]) -> Plan:
    """`known` holds the caller's active rows that could be concerned, shadowed ones included."""
    sentence, draft = lesson.evidence.sentence, lesson.draft
    level: Level = "session" if sentence.temporary else "user"
    standing = draft.kind in STANDING_KINDS
    winners = in_force(known)
    twins = [
        row
        for row in known
        if row.standing == standing and (not draft.key or row.slot == draft.slot)
        if conflicts.same_meaning(draft.text, row.text, standing=standing)
    ]
    if conflicts.only_reports(sentence, known):
        return Plan(level=level)
    if draft.status == "review":
        return Plan(level=level, write=[] if twins else [draft])

    overruled = [] if lesson.is_reworded else conflicts.overruled(sentence, known)
    withdraws = sentence.act is Act.WITHDRAW and not lesson.is_reworded
    if (old := next((row for row in overruled if winners[row.slot] is row), None)) and (
        text := conflicts.merged(sentence, old)
    ):
        draft, withdraws = replace(draft, text=text, kind=old.kind, key=old.key, sql=None), False
        # Only one is reworded. Another that would lose a part is better left whole than closed.
        overruled = [row for row in overruled if row.slot == old.slot or not conflicts.lessens(sentence, row)]
    elif sentence.act is Act.AMEND and draft.source == "rules" and not standing:
        return Plan(level=level)
    concerned = {row.id for row in overruled} | lesson.replaces
    slots = {draft.slot, *(row.slot for row in twins)}
    lasting = [row for row in twins if winners[row.slot] is row and LEVELS.index(row.level) >= LEVELS.index(level)]
    restated = lasting[0] if lasting else None
    displaced = [
        row for row in known if (row.id in concerned or (row.slot in slots and not restated)) and row is not restated
    ]
    # A row wider than the lesson is never changed. The lesson takes its slot, and so shadows it.
    close = [row for row in displaced if LEVELS.index(row.level) <= LEVELS.index(level)]
    wider = dict.fromkeys(row.slot for row in displaced if row not in close)
    write = [replace(draft, shadows=slot) for slot in wider if not restated or slot != restated.slot]
    if not write and not restated and (not withdraws or (not close and _A_NEW_WISH.match(draft.text))):
        write = [draft]
    return Plan(level=level, close=close, write=write, restated=restated)
