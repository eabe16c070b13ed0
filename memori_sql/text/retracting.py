"""Reads "scratch that" and "make it 700", which say nothing without the teaching just before them."""

from collections.abc import Sequence
from dataclasses import replace

from memori_sql.text import amending, claims
from memori_sql.text.acts import Act, Sentence
from memori_sql.text.definitions import LONGEST_SENTENCE
from memori_sql.text.sentences import Mood, pattern
from memori_sql.text.words import numbers, terms

_TAKES_BACK = pattern(
    r"""\b(?:scratch|scrap|forget|undo|cancel|ignore|disregard|strike) (?:that|what i just said)(?: last (?:one|bit))?
    (?:$|[,.!;]| please| then)|\bi take (?:that|it) back\b|当我没说
    |刚才?(?:说的|那[条句个])+(?:不要|不算|作废|取消|撤)"""
)
_CORRECTS = pattern(
    r"""\b(?:(?:make|change|bump|raise|lower) (?:it|that)(?: up| down)?(?: to)?|i meant
    |(?:it|that)(?:'s| is| should be)) (?:actually )?(?=[$€£]?\d)|(?:改[成为]|应该是)(?= ?\d)"""
)


def may_revise(message: str) -> bool:
    said = message[:LONGEST_SENTENCE].replace("’", "'")
    return bool(_TAKES_BACK.search(said) or _CORRECTS.search(said))


def revision(message: Sequence[Sentence], previous: Sequence[Sentence]) -> Sentence | None:
    """What the message does to the last thing taught, if the previous one asked nothing that it could mean instead."""
    taught = [it for it in previous if it.act in (Act.DEFINE, Act.PREFER) and not it.temporary]
    if not taught or any(it.mood is Mood.QUESTION or it.act is Act.WAIVE for it in (*previous, *message)):
        return None
    last, said = taught[-1], " ".join(it.text for it in message).replace("’", "'")
    if any(it.key or (it.act is Act.PREFER and not numbers(it.text)) for it in message):
        return None
    if correction := _CORRECTS.search(said):
        before, new = said[: correction.start()], said[correction.start() :]
        wording = len(taught) == 1 and _is_bare(before, new, last.lesson) and amending.renumbered(new, last.lesson)
        return replace(last, text=wording, lesson=wording) if wording else None
    if _TAKES_BACK.search(said) and not numbers(said):
        return Sentence(last.text, Mood.STATEMENT, Act.WITHDRAW, said, "preference", body=last.lesson)
    return None


def _is_bare(before: str, correction: str, old: str) -> bool:
    """Whether it names nothing else that the number could belong to, as "that's 3 times too many" does."""
    rest = set(claims.subject(_CORRECTS.sub(" ", correction))) - {*terms(old), *numbers(correction)}
    return len(claims.subject(_TAKES_BACK.sub(" ", before))) <= 2 and not rest
