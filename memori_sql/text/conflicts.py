"""Decides which known memories a new sentence replaces, withdraws or waives.

Recall uses it to hold back what the user has just overruled, and learning to close the same rows for good.
"""

import re
from collections.abc import Iterable
from typing import Protocol, TypeVar

from memori_sql.text import claims
from memori_sql.text.regions import with_region_codes
from memori_sql.text.sentences import pattern
from memori_sql.text.teaching import Act, Sentence
from memori_sql.text.words import name, numbers, terms, words

STANDING_KINDS = ("preference", "rule")

# Values that exclude one another, so that "include rejected ones" is known to concern "only approved loans".
_ALTERNATIVES = [
    frozenset(claims.subject(values))
    for values in (
        "approved accepted rejected denied declined pending unapproved",
        "active inactive churned dormant suspended archived",
        "open closed resolved",
        "completed cancelled canceled failed refunded pending successful",
        "paid unpaid overdue",
        "ascending descending",
        "daily weekly monthly quarterly yearly",
        "批准 通过 获批 拒绝 被拒 驳回 待审",
        "完成 取消 失败 退款 成功",
        "升序 降序",
    )
]
_VALUES = frozenset().union(*_ALTERNATIVES)
_NARROWS = pattern(r"\b(?:only|just|work\w* with|focus\w*)\b|只|仅")
_WIDENS = pattern(r"\b(?:includ\w+|too|as well|also|all|every|regardless|even)\b|包[括含]|也|所有|全部")
_EVERYTHING = pattern(
    r"""\b(?:ignore|without|skip|drop|no|forget|disregard|remove|clear)(?: all| any| of| my| the
    | usual)* (?:filters|preferences|rules)\b
    |\bunfiltered\b|(?:忽略|不要|去掉|取消)(?:所有|全部|我的)+的?(?:过滤|筛选|偏好|规则)"""
)
_ADDS = pattern(r"\b(?:includ\w+|show\w*|display\w*|add\w*|join\w*|count\w*)\b|包[括含]|显示")
_ACCUMULATES = pattern(r"\b(?:includ\w+|add|join|also|too|as well)\b|包[括含]|也")
_ALLOWS = pattern(r"^you (?:can|may) ")
_STOPPING = pattern(r"\b(?:stop|quit|no longer|no more|no need to|don't|do not)\b|不再|不要再|别再|不用再?|停止")
_SETTING = pattern(r"^(.+?)((?<= )(?:in|to|by|as|is)(?= )|用|按)(.+)$")
_ANY_STATUS = pattern(r"\b(?:(?:of )?(?:every|all|any)|regardless of) status(?:es)?\b|(?:所有|任何|全部)状态")
_A_NUMBER = re.compile(r"[$€£¥]?\d(?:[\d,.]*\d)?(?:[kKmM%万亿](?![A-Za-z]))?")
_ABOUT_A_DEFINITION = pattern(r"\b(?:forget|definition|mean\w*|term|call\w*|never mind)\b|忘掉|忘记|定义")


class Claim(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def key(self) -> str | None: ...


C = TypeVar("C", bound=Claim)


def overruled(sentence: Sentence, known: Iterable[C]) -> list[C]:
    """Those of `known` that cannot hold beside the sentence. What it merely repeats is not among them."""
    found = _at_odds(sentence, list(known))
    return [
        claim for claim in found if not same_meaning(sentence.lesson, claim.text, standing=claim.kind in STANDING_KINDS)
    ]


def _at_odds(sentence: Sentence, others: list[C]) -> list[C]:
    if sentence.act is Act.AMEND:
        return [claim for claim in others if _one_key(sentence, claim) and numbers(claim.text)]
    if sentence.act is Act.DEFINE:
        return [claim for claim in others if _redefines(sentence, claim)]
    standing = [claim for claim in others if claim.kind in STANDING_KINDS]
    if sentence.act in (Act.WITHDRAW, Act.WAIVE) and _EVERYTHING.search(sentence.lesson):
        return standing
    if sentence.act is Act.WITHDRAW:
        return _withdrawn(sentence.lesson, others) or [
            claim for claim in standing if _ALLOWS.match(sentence.lesson) and _lifts(sentence, claim)
        ]
    if sentence.act in (Act.WAIVE, Act.PREFER):
        return [claim for claim in standing if _contradicts(sentence.lesson, claim.text) or _lifts(sentence, claim)]
    if sentence.act is Act.REMEMBER:
        return [claim for claim in others if claim.kind == sentence.kind and _new_value(sentence.lesson, claim.text)]
    return []


def concerns(message: str, claim: Claim) -> bool:
    """Whether the message speaks of this memory at all."""
    said = set(claims.subject(message))
    if claim.key and claim.kind not in STANDING_KINDS:
        return set(terms(claim.key)) <= set(terms(message))
    return bool(_with_alternatives(said) & _qualifiers(claim.text)) or _new_value(message, claim.text)


def narrows(text: str) -> bool:
    return bool(_NARROWS.search(text))


def same_meaning(text: str, other: str, *, standing: bool) -> bool:
    """A rule may be reworded ("I only care about X", "only X"). A definition has to match word for word."""
    if claims.signature(text) == claims.signature(other):
        return True
    if _stops_excluding(text) != _stops_excluding(other):
        return False
    gist, other_gist = (
        (claims.subject(it), claims.is_negative(it), narrows(it), "or" in words(it)) for it in (text, other)
    )
    return (
        standing and bool(gist[0]) and gist == other_gist and not numbers(text) and not claims.directions(text + other)
    )


def _stops_excluding(text: str) -> bool:
    """A double negative, which `is_negative` reads as a single one."""
    rest, stops = _STOPPING.subn(" ", text, count=1)
    return bool(stops) and (claims.is_negative(rest) or bool(re.search(r"(?i)\bfilter|过滤", rest)))


def merged(sentence: Sentence, old: str) -> str | None:
    """The text of a memory that the sentence changes only in part."""
    if sentence.act is Act.AMEND:
        values, old_values = _A_NUMBER.findall(sentence.body), _A_NUMBER.findall(old)
        same_test = claims.directions(sentence.body) <= claims.directions(old) and _frame(sentence.body) <= _frame(old)
        if len(values) == len(old_values) == 1 and same_test:
            return old.replace(old_values[0], values[0])
        return f"{sentence.key}{' means ' if sentence.body.isascii() else '是指'}{sentence.body}"
    adds_a_value = _ACCUMULATES.search(sentence.lesson) and not narrows(sentence.lesson)
    if sentence.act is Act.PREFER and narrows(old) and adds_a_value and set(claims.subject(sentence.lesson)) & _VALUES:
        return f"{old}{', but ' if old.isascii() else '，但'}{sentence.lesson}"
    return None


def _one_key(sentence: Sentence, claim: Claim) -> bool:
    """The same key, or the same with the things that it describes added: "high-risk" and "high-risk loans"."""
    if not claim.key or not sentence.key or claim.kind in STANDING_KINDS:
        return False
    short, long = sorted((sentence.key, claim.key), key=lambda key: len(name(key)))
    extra = f"{name(long)} ".removeprefix(f"{name(short)} ").split()
    if not name(long).startswith(f"{name(short)} "):
        return name(long) == name(short)
    if not extra[0].isascii():
        return len(extra) == 2
    return len(extra) == 1 and extra[0] != words(long)[-1].casefold()  # a plural


def _redefines(sentence: Sentence, claim: Claim) -> bool:
    """Keys that are not quite the same have to be defined by the same measure."""
    if not claim.key or not sentence.key or not _one_key(sentence, claim):
        return False
    short, long = sorted((name(sentence.key), name(claim.key)), key=len)
    if short == long:
        return True
    if "metric" in (sentence.kind, claim.kind) or any(
        name(text).count(short) > 1 for text in (sentence.lesson, claim.text)
    ):
        return False  # one is built on the other
    keys = {*terms(sentence.key), *terms(claim.key)}
    new, old = (_frame(text) - keys for text in (sentence.lesson, claim.text))
    return (new <= old or old <= new) and bool(new) == bool(old) and bool(new or claims.directions(claim.text))


def _withdrawn(lesson: str, known: list[C]) -> list[C]:
    """The memories that match a withdrawal best: "stop filtering to approved loans" spares other rules on loans."""
    said = set(claims.subject(lesson))
    stopped = _STOPPING.sub(" ", lesson)
    stops_adding = (
        stopped != lesson
        and bool(_ADDS.search(stopped))
        and not claims.is_negative(stopped)
        and not _NARROWS.search(stopped)
    )

    def match(claim: Claim) -> float:
        about = set(claims.subject(claim.text))
        if claim.kind in STANDING_KINDS:
            if (stops_adding and claims.is_negative(claim.text)) or not (
                said & _qualifiers(claim.text) or said <= about
            ):
                return 0
        elif not _ABOUT_A_DEFINITION.search(lesson) or not (concerns(lesson, claim) if claim.key else said <= about):
            return 0
        return len(said & about) / len(said) if said else 0

    scores = [match(claim) for claim in known]
    best = max(scores, default=0)
    return [claim for claim, score in zip(known, scores, strict=True) if score == best >= 0.5]


def _contradicts(new: str, old: str) -> bool:
    said, about = set(claims.subject(new)), set(claims.subject(old))
    if claims.is_negative(new) != claims.is_negative(old):
        return bool(said and about) and (about <= said or (said <= about and bool(said & _qualifiers(old))))
    if claims.is_negative(new):
        return False  # exclusions add up
    if _with_alternatives(said - about) & about:
        same_things = _without_alternatives(said) <= about or _without_alternatives(about) <= said
        return same_things and (bool(_NARROWS.search(old)) or not _ACCUMULATES.search(new))
    return _new_value(new, old)


def _lifts(sentence: Sentence, claim: Claim) -> bool:
    """Whether a request opens up what a standing filter closes."""
    lesson = sentence.lesson
    if not (_NARROWS.search(claim.text) or claims.is_negative(claim.text)):
        return False
    said, qualifiers = set(claims.subject(lesson)), _qualifiers(claim.text)
    if _ANY_STATUS.search(lesson) and qualifiers & _VALUES:
        return True
    everything_of_it = (
        bool(said) and said <= set(claims.subject(claim.text)) - qualifiers and bool(_WIDENS.search(lesson))
    )
    if sentence.act is Act.PREFER:
        return everything_of_it  # for good, nothing less plain will do
    if claims.is_negative(claim.text):
        return bool(said & qualifiers) and bool(_WIDENS.search(lesson)) and not claims.is_negative(lesson)
    if said & qualifiers:
        return claims.is_negative(lesson)  # "without the approved filter"
    return everything_of_it or bool(_with_alternatives(said) & qualifiers)


def _new_value(new: str, old: str) -> bool:
    """The same sentence with another number, or another setting: "amounts in USD", then "amounts in euros"."""
    if _ACCUMULATES.search(new) or claims.directions(new) != claims.directions(old):
        return False
    settings = [_SETTING.match(text) for text in (new, old)]
    if settings[0] and settings[1] and not narrows(new + " " + old):
        (what, how, value), (old_what, old_how, old_value) = (found.groups() for found in settings if found)
        if claims.subject(what) and (claims.subject(what), how.lower()) == (claims.subject(old_what), old_how.lower()):
            return terms(value) != terms(old_value)
    wording, old_wording = (set(claims.subject(text)) - set(numbers(text)) for text in (new, old))
    return (
        bool(wording)
        and wording == old_wording
        and len(numbers(new)) == len(numbers(old)) == 1
        and numbers(new) != numbers(old)
    )


def _frame(text: str) -> set[str]:
    return set(claims.subject(text)) - claims.literals(text)


def _qualifiers(text: str) -> set[str]:
    """What sets a rule apart from others on the same thing: "approved" in "only approved loans"."""
    about = claims.subject(text)
    marked = claims.literals(text) | (set(about) - _without_alternatives(set(about)))
    return marked or set(about[:-1] or about)


def _with_alternatives(said: set[str]) -> set[str]:
    return said.union(*(values for values in _ALTERNATIVES if values & said))


def _without_alternatives(said: set[str]) -> set[str]:
    values = said & _VALUES
    # A Chinese bigram that straddles a value belongs to that value.
    characters = {character for value in values if not value.isascii() for character in value}
    return {term for term in said - values if not characters & set(term)}


def shows_in(sql: str, claim: Claim) -> bool:
    """Whether a query may have been shaped by this memory."""
    return bool(_qualifiers(with_region_codes(claim.text)) & set(terms(sql)))
