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
_NARROWS = pattern(r"\b(?:only|just|work\w* with|focus\w*)\b|只|仅")
_WIDENS = pattern(r"\b(?:includ\w+|too|as well|also|all|every|regardless|even)\b|包[括含]|也|所有|全部")
_EVERYTHING = pattern(
    r"""\b(?:ignore|without|skip|drop|no|forget|disregard|remove|clear)(?: all| any| of| my| the
    | usual)* (?:filters|preferences|rules)\b
    |\bunfiltered\b|(?:忽略|不要|去掉|取消)(?:所有|全部|我的)+的?(?:过滤|筛选|偏好|规则)"""
)
_ADDS = pattern(r"\b(?:includ\w+|show\w*|display\w*|add\w*|join\w*|count\w*)\b|包[括含]|显示")
_ACCUMULATES = pattern(r"\b(?:includ\w+|add|join|also|too|as well)\b|包[括含]|也")
_STOPPING = pattern(r"\b(?:stop|quit|no longer|no more|no need to|don't|do not)\b|不再|不要再|别再|不用再|停止")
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
    if sentence.act is Act.DEFINE:
        return [claim for claim in others if _redefines(sentence, claim)]
    standing = [claim for claim in others if claim.kind in STANDING_KINDS]
    if sentence.act in (Act.WITHDRAW, Act.WAIVE) and _EVERYTHING.search(sentence.lesson):
        return standing
    if sentence.act is Act.WITHDRAW:
        return _withdrawn(sentence.lesson, others)
    if sentence.act is Act.WAIVE:
        return [
            claim for claim in standing if _contradicts(sentence.lesson, claim.text) or _lifts(sentence.lesson, claim)
        ]
    if sentence.act is Act.PREFER:
        return [claim for claim in standing if _contradicts(sentence.lesson, claim.text)]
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


def _redefines(sentence: Sentence, claim: Claim) -> bool:
    """The same key, or the same with a noun added ("high-risk", "high-risk loans") over the same measure."""
    if not claim.key or not sentence.key or claim.kind in STANDING_KINDS:
        return False
    short, long = sorted((name(sentence.key), name(claim.key)), key=len)
    if short == long:
        return True
    extra = long.removeprefix(f"{short} ")
    if extra == long or len(extra.split()) > (1 if extra.isascii() else 2) or "metric" in (sentence.kind, claim.kind):
        return False
    if any(name(text).count(short) > 1 for text in (sentence.lesson, claim.text)):
        return False  # one is built on the other
    keys = {*terms(sentence.key), *terms(claim.key)}
    new, old = (_frame(text) - keys for text in (sentence.lesson, claim.text))
    return (new <= old or old <= new) and bool(new) == bool(old) and bool(new or claims.directions(claim.text))


def _withdrawn(lesson: str, known: list[C]) -> list[C]:
    """The memories that match a withdrawal best: "stop filtering to approved loans" spares other rules on loans."""
    said = set(claims.subject(lesson))
    stopped = _STOPPING.sub(" ", lesson)
    stops_adding = bool(_ADDS.search(stopped)) and not claims.is_negative(stopped) and not _NARROWS.search(stopped)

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


def _lifts(lesson: str, claim: Claim) -> bool:
    """Whether a one-off request opens up what a standing filter closes."""
    if not (_NARROWS.search(claim.text) or claims.is_negative(claim.text)):
        return False
    said, qualifiers = set(claims.subject(lesson)), _qualifiers(claim.text)
    if claims.is_negative(claim.text):
        return bool(said & qualifiers) and bool(_WIDENS.search(lesson)) and not claims.is_negative(lesson)
    if said & qualifiers:
        return claims.is_negative(lesson)  # "without the approved filter"
    everything_of_it = bool(said) and said <= set(claims.subject(claim.text)) and bool(_WIDENS.search(lesson))
    return everything_of_it or bool(_with_alternatives(said) & qualifiers)


def _new_value(new: str, old: str) -> bool:
    """The same sentence about another number or name: "amounts in USD", then "amounts in EUR"."""
    values, old_values = claims.literals(new), claims.literals(old)
    return (
        bool(values and old_values)
        and values != old_values
        and bool(_frame(new))
        and _frame(new) == _frame(old)
        and claims.directions(new) == claims.directions(old)
        and len(values - old_values) == 1 == len(old_values - values)
        and not _ACCUMULATES.search(new)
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
    values = said & frozenset().union(*_ALTERNATIVES)
    # A Chinese bigram that straddles a value belongs to that value.
    characters = {character for value in values if not value.isascii() for character in value}
    return {term for term in said - values if not characters & set(term)}


def shows_in(sql: str, claim: Claim) -> bool:
    """Whether a query may have been shaped by this memory."""
    return bool(_qualifiers(with_region_codes(claim.text)) & set(terms(sql)))
