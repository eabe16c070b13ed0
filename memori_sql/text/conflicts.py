"""Decides which known memories a new sentence replaces, withdraws or waives.

Recall uses it to hold back what the user has just overruled, and learning to close the same rows for good.
"""

from collections.abc import Iterable

from memori_sql.text import amending, claims, definitions, rescoping, revaluing, topics, withdrawing
from memori_sql.text.acts import Act, Sentence
from memori_sql.text.regions import with_region_codes
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import STANDING_KINDS, C, Claim
from memori_sql.text.words import name, numbers, terms, words

_WIDENS = pattern(
    r"""\b(?:includ\w+|too|as well|also|all|every|regardless|even
    |(?:put|leave|keep|add|bring|throw|count)(?: \w+){0,3} (?:in|back))\b|包[括含]|也|所有|全部|[算带加]上"""
)
_ALL_OF = pattern(
    r"\b(?:all|every|any|whole)(?: of)?(?: the| our)? (\w+)|\b(\w+) (?:filter|restriction|rule|exclusion)"
)
_EVERYTHING = pattern(
    r"""\b(?:ignore|without|skip|drop|no|forget|disregard|remove|clear)(?: all| any| of| my| the
    | usual)* (?:filters|preferences|rules)\b
    |\b(?:unfiltered|nothing (?:filtered|excluded|left out)|no exclusions)\b
    |(?:忽略|不要|去掉|取消)(?:所有|全部|我的)+的?(?:过滤|筛选|偏好|规则)"""
)
_THE_FILTER = pattern(r"\b(?:ignore|without|skip|drop|disregard) (?:my|the)(?: usual| default| normal)? filter\b")
_ACCUMULATES = pattern(r"\b(?:includ\w+|add|join|also|too|as well)\b|包[括含]|也")
_ALLOWS = pattern(r"^you (?:can|may) ")
_SETTING = pattern(r"^(.+?)((?<= )(?:in|to|by|as|is|on)(?= )|用|按)(.+)$")
_ANY_STATUS = pattern(r"\b(?:(?:of )?(?:every|all|any)|regardless of) status(?:es)?\b|(?:所有|任何|全部)状态")
_REPLACES = pattern(r"\b(?:instead|rather than|switch\w*|chang\w+|make it|too \w+|not the old)\b|[改换]|不按|别用")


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
    if edited := [claim for claim in standing if revaluing.edited(sentence, claim.text)]:
        return edited if len(edited) == 1 else []
    if sentence.act is Act.AMEND:
        return (
            amending.amended(sentence, looked_up)
            or [it for it in standing if _replaces(sentence, it.text)]
            or rescoping.rescoped(sentence.lesson, standing)
            or [it for it in standing if sentence.kind in STANDING_KINDS and _contradicts(sentence.lesson, it.text)]
        )
    if sentence.act is Act.DEFINE:
        redefined = [claim for claim in looked_up if _redefines(sentence, claim)]
        key = set(terms(sentence.key or ""))
        longer = [it for it in topics.named(sentence.key or "", looked_up) if key <= set(terms(it.key or it.text))]
        return redefined or [it for it in longer if amending.gives_only_a_level(sentence, it.text)]
    if sentence.act is Act.WITHDRAW and sentence.body:
        return [
            it for it in others if claims.rests_on(it.text, sentence.body) and claims.rests_on(sentence.body, it.text)
        ]
    if sentence.act in (Act.WITHDRAW, Act.WAIVE) and _EVERYTHING.search(sentence.lesson):
        return standing
    if sentence.act is Act.WITHDRAW:
        return withdrawing.withdrawn(sentence.lesson, others) or [
            claim for claim in standing if _ALLOWS.match(sentence.lesson) and _lifts(sentence, claim)
        ]
    if sentence.act in (Act.WAIVE, Act.PREFER):
        found = [claim for claim in standing if _contradicts(sentence.lesson, claim.text) or _lifts(sentence, claim)]
        return found or (
            _replaced(sentence, standing) if sentence.act is Act.PREFER else _the_filter(sentence, standing)
        )
    if sentence.act is Act.REMEMBER:
        return [claim for claim in others if claim.kind == sentence.kind and _new_value(sentence.lesson, claim.text)]
    return []


def _the_filter(sentence: Sentence, standing: list[C]) -> list[C]:
    """The one that "ignore my usual filter" means, if there is only one."""
    filters = [it for it in standing if topics.is_a_filter(it.text)]
    return filters if len(filters) == 1 and _THE_FILTER.search(sentence.lesson) else []


def _replaced(sentence: Sentence, standing: list[C]) -> list[C]:
    """By a whole new preference."""
    rivals = [
        it for it in standing if all(topics.narrows(text) or "默认" in text for text in (it.text, sentence.lesson))
    ]
    is_a_change = _REPLACES.search(sentence.text) and not _ACCUMULATES.search(sentence.text)
    return (
        [it for it in standing if _replaces(sentence, it.text)]
        or [it for it in rivals if rescoping.relists(sentence.lesson, it.text)]
        or (rescoping.rescoped(sentence.lesson, rivals, or_own=False) if is_a_change else [])
    )


def _replaces(sentence: Sentence, old: str) -> bool:
    """Whether a preference says that it takes another's place, and names that one's value or most of its subject."""
    said, about = set(terms(sentence.lesson)), set(claims.subject(old))
    is_same_unit = amending.units(sentence.lesson) & amending.units(old)
    if claims.is_negative(old):  # exclusions add up, but their limits can move
        return sentence.act is Act.AMEND and bool(
            is_same_unit and claims.directions(old) and said & about - is_same_unit
        )
    is_named = bool(said & claims.literals(old) or 2 * len(said & about) > len(about) or is_same_unit)
    if sentence.act is Act.PREFER and topics.narrows(old) > topics.narrows(sentence.lesson):
        is_named = False  # it may only say how one of the filter's values is to be shown
    is_other_value = topics.with_alternatives(said - about) & about or revaluing.revalued(sentence.lesson, old)
    return bool(_REPLACES.search(sentence.text) and (is_named or is_other_value))


def only_reports(sentence: Sentence, known: Iterable[Claim]) -> bool:
    """As "conversion is under 2%" does, if what is known of conversion is no threshold."""
    if sentence.act is not Act.DEFINE or definitions.stated(sentence.lesson) or not numbers(sentence.body):
        return False
    return len(topics.frame(sentence.body)) <= 1 and any(
        _one_key(sentence, it) and not numbers(it.text) for it in known
    )


def concerns(message: str, claim: Claim) -> bool:
    """Whether the message speaks of this memory at all."""
    said = set(claims.subject(message))
    if claim.key and claim.kind not in STANDING_KINDS:
        return set(terms(claim.key)) <= set(terms(message))
    return bool(topics.with_alternatives(said) & topics.qualifiers(claim.text)) or _new_value(message, claim.text)


def same_meaning(text: str, other: str, *, standing: bool) -> bool:
    """A rule may be reworded ("I only care about X", "only X"). A definition has to match word for word."""
    if claims.signature(text) == claims.signature(other):
        return True
    if withdrawing.stops_excluding(text) != withdrawing.stops_excluding(other):
        return False
    gist, other_gist = (
        (claims.subject(it), claims.is_negative(it), topics.narrows(it), "or" in words(it)) for it in (text, other)
    )
    return (
        standing and bool(gist[0]) and gist == other_gist and not numbers(text) and not claims.directions(text + other)
    )


def merged(sentence: Sentence, claim: Claim) -> str | None:
    """The text of a memory that the sentence changes only in part."""
    old = claim.text
    if claim.kind in STANDING_KINDS and (edited := revaluing.edited(sentence, old)):
        return edited
    if sentence.act in (Act.AMEND, Act.DEFINE):
        return amending.reworded(sentence, claim)
    if lessens(sentence, claim):
        return revaluing.lessened(sentence, old)
    adds_a_value = _ACCUMULATES.search(sentence.lesson) and not topics.narrows(sentence.lesson)
    if (
        sentence.act is Act.PREFER
        and topics.narrows(old)
        and adds_a_value
        and set(claims.subject(sentence.lesson)) & topics.VALUES
    ):
        return amending.appended(sentence.lesson, old)
    return None


def lessens(sentence: Sentence, claim: Claim) -> bool:
    """Whether it sets aside only some of a filter's values."""
    is_of_all = sentence.body or _EVERYTHING.search(sentence.lesson)
    return claim.kind in STANDING_KINDS and not is_of_all and bool(revaluing.lessened(sentence, claim.text))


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
    new, old = (topics.frame(text) - keys for text in (sentence.lesson, claim.text))
    return (new <= old or old <= new) and bool(new) == bool(old) and bool(new or claims.directions(claim.text))


def _contradicts(new: str, old: str) -> bool:
    said, about = set(claims.subject(new)), set(claims.subject(old))
    if claims.is_negative(new) != claims.is_negative(old):
        return bool(said and about) and (about <= said or (said <= about and bool(said & topics.qualifiers(old))))
    if claims.is_negative(new):
        return False  # exclusions add up
    if topics.with_alternatives(said - about) & about:
        same_things = topics.without_alternatives(said) <= about or topics.without_alternatives(about) <= said
        return same_things and (topics.narrows(old) or not _ACCUMULATES.search(new))
    return _new_value(new, old) or _narrows_to_others(new, old)


def _narrows_to_others(new: str, old: str) -> bool:
    """As "only customers in Spain" does after "only customers in France"."""
    settings = [_SETTING.match(text) for text in (new, old) if topics.narrows(text)]
    names = [{it for it in claims.literals(text) if it.isalpha()} for text in (new, old)]
    same_things = len(settings) == 2 and all(settings) and topics.frame(new) == topics.frame(old)
    return same_things and len({it[2].lower() for it in settings if it}) == 1 and all(names) and names[0] != names[1]


def _lifts(sentence: Sentence, claim: Claim) -> bool:
    """Whether a request opens up what a standing filter closes."""
    lesson = sentence.lesson
    if not topics.is_a_filter(claim.text):
        return False
    said, qualifiers = set(claims.subject(lesson)), topics.qualifiers(claim.text)
    if _ANY_STATUS.search(lesson) and qualifiers & topics.VALUES:
        return True
    everything_of_it = (
        bool(said) and said <= set(claims.subject(claim.text)) - qualifiers and bool(_WIDENS.search(lesson))
    )
    if sentence.act is Act.PREFER:
        return everything_of_it  # for good, nothing less plain will do
    opened = {term for it in _ALL_OF.finditer(lesson) for term in claims.subject(it[1] or it[2])}
    if opened.intersection(claims.subject(claim.text)) and not said & claims.literals(claim.text):
        return True
    if claims.is_negative(claim.text):
        return bool(said & qualifiers) and bool(_WIDENS.search(lesson)) and not claims.is_negative(lesson)
    if said & qualifiers:
        return claims.is_negative(lesson) or "rather than" in lesson  # "without the approved filter"
    return everything_of_it or bool(topics.with_alternatives(said) & qualifiers)


def _new_value(new: str, old: str) -> bool:
    """The same sentence with another number, or another setting: "amounts in USD", then "amounts in euros"."""
    if _ACCUMULATES.search(new) or claims.directions(new) != claims.directions(old):
        return False
    settings = [_SETTING.match(text) for text in (new, old)]
    if settings[0] and settings[1] and not topics.narrows(new + " " + old):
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


def shows_in(sql: str, claim: Claim) -> bool:
    """Whether a query may have been shaped by this memory."""
    return bool(topics.qualifiers(with_region_codes(claim.text)) & set(terms(sql)))
