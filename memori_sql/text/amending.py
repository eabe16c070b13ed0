"""Finds the definition that a sentence changes in part, and words the result."""

import re

from memori_sql.text import claims, cues, definitions, revaluing, topics
from memori_sql.text.acts import Act, Sentence
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import STANDING_KINDS, C, Claim
from memori_sql.text.words import numbers, terms

_A_NUMBER = re.compile(r"[$€£¥]?\d(?:[\d,.]*\d)?(?:[kKmM%万亿](?![A-Za-z]))?")
_MEASURE = pattern(r"(?!any)(.*?)\b(?:below|above|under|over|less than|more than|at least|at most)\b")
_UNIT = re.compile(r"\+? ?个?([^\W\d]+)")
_KNOWN_UNITS = frozenset(
    terms("seconds minutes hours days weeks months quarters years times 秒 分 小 天 周 月 季 年 次")
)


def amended(sentence: Sentence, known: list[C]) -> list[C]:
    """A figure that is only reported ("whales are now at 1,200") has neither the definition's unit nor its sense."""
    said = sentence.lesson

    def fits(old: str) -> bool:
        if not set(numbers(said)) - set(numbers(old)):
            return not numbers(said)
        is_a_level = cues.NAMES_A_LEVEL.search(said) or claims.directions(said) & claims.directions(old)
        is_other_unit = ("%" in said) > ("%" in old)
        return bool(numbers(old) and (is_a_level or units(said) & units(old)) and not is_other_unit)

    return [claim for claim in topics.named(said, known) if fits(claim.text)]


def units(text: str) -> set[str]:
    after = (_UNIT.match(text, number.end()) for number in _A_NUMBER.finditer(text))
    return {unit for it in after if it for unit in terms(it[1])[:1]}


def gives_only_a_level(sentence: Sentence, old: str) -> bool:
    """As in "geriatric now means over 9", which leaves it to the old wording to say 9 of what."""
    return len(numbers(sentence.body)) == 1 and bool(numbers(old)) and topics.frame(sentence.body) <= units(old)


def reworded(sentence: Sentence, claim: Claim) -> str | None:
    """The old text with the new number or values, if that is all that changes; else with the change appended.

    None for a whole new definition.
    """
    old = claim.text
    if sentence.act is Act.DEFINE:
        says_less = gives_only_a_level(sentence, old) and topics.frame(old) - topics.frame(sentence.lesson)
        return renumbered(sentence.body, old) if says_less else None
    anew = definitions.shaped(sentence.lesson)
    measure = anew and topics.named(anew.key, [claim]) and _MEASURE.match(anew.body)
    if anew and measure and topics.frame(measure[1]) - topics.frame(old):  # "high-risk is now income under 30k"
        return anew.wording
    is_of_names = claim.kind in STANDING_KINDS and claims.value_lists(sentence.lesson) and claims.value_lists(old)
    in_place = (revaluing.revalued if is_of_names else renumbered)(sentence.lesson, old)
    return in_place or appended(sentence.lesson, old)


def appended(said: str, old: str) -> str:
    return f"{old}{'. Then: ' if old.isascii() else '。后来：'}{said}"


def renumbered(said: str, old: str) -> str | None:
    """The old wording with the one new number, if that has the same unit and sense."""
    values = [it[0] for it in _A_NUMBER.finditer(said) if not set(numbers(it[0])) <= set(numbers(old))]
    old_values = list(_A_NUMBER.finditer(old))
    if len(old_values) > 1:
        old_values = [
            it for it in old_values if (unit := _UNIT.match(old, it.end())) and units(said) & set(terms(unit[1]))
        ]
    flips = claims.directions(said) and claims.directions(old) and not claims.directions(said) & claims.directions(old)
    new_unit, old_unit = (units(text) & _KNOWN_UNITS for text in (said, old))
    if len(values) != 1 or len(old_values) != 1 or flips or (new_unit and old_unit and not new_unit & old_unit):
        return None
    return old[: old_values[0].start()] + values[0] + old[old_values[0].end() :]
