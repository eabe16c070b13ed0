"""Decides which known memories a new sentence replaces, withdraws or waives.

Recall uses it to hold back what the user has just overruled, and learning to close the same rows for good.
"""

import re
from collections.abc import Iterable
from typing import Protocol, TypeVar

from memori_sql.text import claims, cues, definitions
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
        "USD EUR GBP CHF JPY CNY CAD AUD dollars euros",
        "人民币 美元 欧元 港币 日元",
        "批准 通过 获批 拒绝 被拒 驳回 待审",
        "完成 取消 失败 退款 成功",
        "升序 降序",
    )
]
_VALUES = frozenset().union(*_ALTERNATIVES)
_NARROWS = pattern(r"\b(?:only|just|work\w* with|focus\w*|(?:stick|limit\w*|restrict\w*|filter\w*|default) to)\b|只|仅")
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
_SETTING = pattern(r"^(.+?)((?<= )(?:in|to|by|as|is|on)(?= )|用|按)(.+)$")
_ANY_STATUS = pattern(r"\b(?:(?:of )?(?:every|all|any)|regardless of) status(?:es)?\b|(?:所有|任何|全部)状态")
_A_NUMBER = re.compile(r"[$€£¥]?\d(?:[\d,.]*\d)?(?:[kKmM%万亿](?![A-Za-z]))?")
_UNIT = re.compile(r" ?([^\W\d]+)")
_DELETES = pattern(
    r"""\b(?:forget|definition|formula|mean\w*|term|call\w*|delete|wipe|unlearn|retired?|true|notes)\b
    |忘|定义|口径|说法|作废|删|不用记"""
)
_FILTERS = pattern(r"\b(?:filter|limit|restrict)\w*|过滤|筛选|限制")
_REPLACES = pattern(r"\b(?:instead|rather than|switch\w*|chang\w+|make it|too \w+)\b|[改换]|不按|别用")
_CLAUSES = re.compile(r"[,;.]\s|\s(?:so|because|since|[-–—])\s|[，；。]")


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
    others = list(known)
    found = [] if only_reports(sentence, others) else _at_odds(sentence, others)
    return [
        claim for claim in found if not same_meaning(sentence.lesson, claim.text, standing=claim.kind in STANDING_KINDS)
    ]


def _at_odds(sentence: Sentence, others: list[C]) -> list[C]:
    standing = [claim for claim in others if claim.kind in STANDING_KINDS]
    looked_up = [claim for claim in others if claim.kind not in STANDING_KINDS]
    if sentence.act is Act.AMEND:
        return _amended(sentence, looked_up) or [it for it in standing if _replaces(sentence, it.text)]
    if sentence.act is Act.DEFINE:
        redefined = [claim for claim in looked_up if _redefines(sentence, claim)]
        key = set(terms(sentence.key or ""))
        longer = [it for it in _named(sentence.key or "", looked_up) if key <= set(terms(it.key or it.text))]
        return redefined or [it for it in longer if _gives_only_a_level(sentence, it.text)]
    if sentence.act in (Act.WITHDRAW, Act.WAIVE) and _EVERYTHING.search(sentence.lesson):
        return standing
    if sentence.act is Act.WITHDRAW:
        return _withdrawn(sentence.lesson, others) or [
            claim for claim in standing if _ALLOWS.match(sentence.lesson) and _lifts(sentence, claim)
        ]
    if sentence.act in (Act.WAIVE, Act.PREFER):
        found = [claim for claim in standing if _contradicts(sentence.lesson, claim.text) or _lifts(sentence, claim)]
        return found or [it for it in standing if sentence.act is Act.PREFER and _replaces(sentence, it.text)]
    if sentence.act is Act.REMEMBER:
        return [claim for claim in others if claim.kind == sentence.kind and _new_value(sentence.lesson, claim.text)]
    return []


def _named(text: str, known: list[C]) -> list[C]:
    """The one definition or fact whose topic the text names: its whole key, or failing that its first word."""
    said = set(terms(text))

    def naming(claim: Claim) -> tuple[bool, int]:
        topic = claims.subject(claim.key or claim.text)
        if not topic or topic[0] not in said:
            return False, 0
        return bool(claim.key) and said >= set(topic), len(said.intersection(topic))

    best = max(map(naming, known), default=(False, 0))
    found = [claim for claim in known if best[1] and naming(claim) == best]
    return found if len({name(claim.key or claim.text) for claim in found}) == 1 else []


def _amended(sentence: Sentence, known: list[C]) -> list[C]:
    """A figure that is only reported ("whales are now at 1,200") has neither the definition's unit nor its sense."""
    said = sentence.lesson

    def fits(old: str) -> bool:
        if not set(numbers(said)) - set(numbers(old)):
            return not numbers(said)
        is_a_level = cues.NAMES_A_LEVEL.search(said) or claims.directions(said) & claims.directions(old)
        is_other_unit = ("%" in said) > ("%" in old)
        return bool(numbers(old) and (is_a_level or _units(said) & _units(old)) and not is_other_unit)

    return [claim for claim in _named(said, known) if fits(claim.text)]


def _units(text: str) -> set[str]:
    after = (_UNIT.match(text, number.end()) for number in _A_NUMBER.finditer(text))
    return {unit for it in after if it for unit in terms(it[1])[:1]}


def _gives_only_a_level(sentence: Sentence, old: str) -> bool:
    """As in "geriatric now means over 9", which leaves it to the old wording to say 9 of what."""
    return len(numbers(sentence.body)) == 1 and bool(numbers(old)) and _frame(sentence.body) <= _units(old)


def _replaces(sentence: Sentence, old: str) -> bool:
    """Whether a preference says that it takes another's place, and names that one's value or most of its subject."""
    said, about = set(terms(sentence.lesson)), set(claims.subject(old))
    is_named = (
        said & claims.literals(old) or 2 * len(said & about) > len(about) or _units(sentence.lesson) & _units(old)
    )
    is_other_value = _with_alternatives(said - about) & about
    return bool(_REPLACES.search(sentence.text) and (is_named or is_other_value)) and not claims.is_negative(old)


def only_reports(sentence: Sentence, known: Iterable[Claim]) -> bool:
    """ "Conversion is under 2%" has the shape of a definition, but not beside one that is no threshold."""
    if sentence.act is not Act.DEFINE or definitions.stated(sentence.lesson) or not numbers(sentence.body):
        return False
    return len(_frame(sentence.body)) <= 1 and any(_one_key(sentence, it) and not numbers(it.text) for it in known)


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


def merged(sentence: Sentence, claim: Claim) -> str | None:
    """The text of a memory that the sentence changes only in part."""
    old = claim.text
    amends = sentence.act is Act.AMEND
    if amends or (sentence.act is Act.DEFINE and _gives_only_a_level(sentence, old)):
        if text := _renumbered(sentence.body or sentence.lesson, old):
            return text
        return f"{old}{'. Then: ' if old.isascii() else '。后来：'}{sentence.lesson}" if amends else None
    adds_a_value = _ACCUMULATES.search(sentence.lesson) and not narrows(sentence.lesson)
    if sentence.act is Act.PREFER and narrows(old) and adds_a_value and set(claims.subject(sentence.lesson)) & _VALUES:
        return f"{old}{', but ' if old.isascii() else '，但'}{sentence.lesson}"
    return None


def _renumbered(said: str, old: str) -> str | None:
    values = [it[0] for it in _A_NUMBER.finditer(said) if not set(numbers(it[0])) <= set(numbers(old))]
    old_values = list(_A_NUMBER.finditer(old))
    if len(old_values) > 1:
        old_values = [
            it for it in old_values if (unit := _UNIT.match(old, it.end())) and _units(said) & set(terms(unit[1]))
        ]
    flips = claims.directions(said) and claims.directions(old) and not claims.directions(said) & claims.directions(old)
    if len(values) != 1 or len(old_values) != 1 or flips:
        return None
    return old[: old_values[0].start()] + values[0] + old[old_values[0].end() :]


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
    """By the clause that withdraws; or if that only points at a memory ("scrap that rule"), by the whole sentence."""
    clause = " ".join(it for it in _CLAUSES.split(lesson) if cues.WITHDRAWAL.search(it)) or lesson
    points = cues.NAMES_A_MEMORY.search(lesson) or len(claims.subject(clause)) <= 2
    return _best_matches(clause, lesson, known) or (_best_matches(lesson, lesson, known) if points else [])


def _best_matches(clause: str, lesson: str, known: list[C]) -> list[C]:
    """ "Stop filtering to approved loans" spares other rules on loans."""
    said = set(claims.subject(clause))
    stopped = _STOPPING.sub(" ", clause)
    stops_a_filter = bool(_FILTERS.search(clause)) or (
        stopped != clause and (claims.is_negative(stopped) or narrows(stopped))
    )
    stops_adding = stopped != clause and not stops_a_filter and bool(_ADDS.search(stopped))
    may_be_a_term = _DELETES.search(lesson) or stopped == clause  # "stop showing churn" leaves its definition alone
    looked_up = [claim for claim in known if claim.kind not in STANDING_KINDS and may_be_a_term]
    named = _named(clause, looked_up)

    def match(claim: Claim) -> int:
        about = claims.subject(claim.text)
        shared = said.intersection(about)
        if claim.kind not in STANDING_KINDS:
            is_named = claim in named or (claim in looked_up and not claim.key and 3 * len(shared) >= len(about))
            return len(shared) + bool(claim.key) if is_named else 0
        is_a_filter = claims.is_negative(claim.text) or narrows(claim.text)
        if (stops_adding and claims.is_negative(claim.text)) or (stops_a_filter and not is_a_filter):
            return 0
        is_of_another = (claims.literals(clause) | (said & _VALUES)) - set(about)
        # A filter's last word is usually what it filters, which other filters share.
        telling = shared if cues.NAMES_A_MEMORY.search(lesson) and not is_a_filter else shared - {*about[-1:]}
        is_meant = shared & _qualifiers(claim.text) or said == shared or (telling and not is_of_another)
        return len(shared) if is_meant else 0

    scores = [match(claim) for claim in known]
    return [claim for claim, score in zip(known, scores, strict=True) if score == max(scores) > 0]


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
        return claims.is_negative(lesson) or "rather than" in lesson  # "without the approved filter"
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
