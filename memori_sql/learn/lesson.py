"""What an extractor hands on, and the words of the user's that it may rest on."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from memori_sql.identity import Scope
from memori_sql.model import Draft, Turn
from memori_sql.text import retracting, sentences, teaching
from memori_sql.text.acts import Sentence

_STILL_IN_MIND = timedelta(hours=12)


@dataclass(frozen=True)
class Evidence:
    """A sentence that the user said, or agreed to."""

    turn: Turn
    sentence: Sentence
    previous: Turn | None


@dataclass(frozen=True)
class Lesson:
    evidence: Evidence
    draft: Draft
    replaces: frozenset[int] = frozenset()  # besides what the sentence itself is seen to overrule
    is_reworded: bool = False  # the draft is what it replaces, with the change already made


def evidence_in(turns: Sequence[Turn], before: Sequence[Turn]) -> list[Evidence]:
    """Everything in these turns that could teach, in order. Questions, remarks and one-off requests cannot."""
    found = []
    for turn in turns:
        earlier = [it for it in (*before, *turns) if it.created_at < turn.created_at and Scope.of(it) == Scope.of(turn)]
        previous = max(earlier, key=lambda it: it.created_at, default=None)
        said = teaching.read(turn.question)
        is_recent = previous and turn.created_at - previous.created_at < _STILL_IN_MIND
        if previous and is_recent and (revised := retracting.revision(said, teaching.read(previous.question))):
            said = (revised,)
        elif previous and is_recent and sentences.agrees(turn.question):
            # "Only approved loans?" "Yes" settles one question; an offer has to say that it will last.
            said = (*(offer for offer in teaching.proposals(previous.answer or "")[-1:] if offer.act), *said)
        found += [Evidence(turn, sentence, previous) for sentence in said if sentence.may_tell]
    return found
