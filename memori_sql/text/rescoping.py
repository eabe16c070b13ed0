"""Finds the standing filter whose values a sentence changes, and words the result."""

import re

from memori_sql.text import claims, cues, listings, topics
from memori_sql.text.acts import Act, Sentence
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import C
from memori_sql.text.words import CJK, terms

_OF_ANY_FILTER = frozenset(
    terms("default ask everything anything number figure report question team every time count total chart dashboard")
)
_OWN_SCOPE = pattern(r"\b(?:i|my|me|mine)\b|我")
_WHOLE = pattern(r"\b(?:whole|entire|all|every\w*)\b|全|所有|整个")
_GAINS = pattern(
    r"""\b(?:also|too|as well|add\w*|plus|gain\w*|on top|alongside|joins?|inherit\w*|picked up|taken? o(?:n|ver)|widen
    |extend|same (?:goes|for|treatment))\b|也|[加增]|同样"""
)
_LOSES = pattern(
    r"""\b(?:remove|drop|minus|without|trim|lost|(?:take|knock|cross|strike) .*\b(?:off|out)|hand\w* .*\b(?:over|to)
    |(?:gone|goes|went) to|no longer (?:mine|my|need|cover)|(?:mine|my|need)\b.* any ?(?:more|longer)
    |(?:don't|do not|stop) (?:bother|includ|need|show|count)\w*)\b
    |移[除出]|去掉|拿掉|删|交[给出]|划[给走]|不归|不[用要再管看]"""
)
_LETS_IN = pattern(r"\b(?:again|back|after all|include|count|want)\b|[算加放][进回上]|恢复|照常|计入")
_SWAPS = pattern(r"\b(?:instead|rather than|swap\w*|replac\w+|switch\w*|in place of|trad(?:e|ed|ing))\b|, not\b")
_ENDS_A_VALUE = pattern(r"off|out|over|back|again|now|no|any(?:more)?|got|goes|went|ones|\w+ed")
_MOST_OTHER_WORDS = {Act.AMEND: 4, Act.WITHDRAW: 4, Act.PREFER: 1}  # with more, it may swap them for another purpose
_A = r"(?:the |an? )?"
_NEW = r"(?P<new>(?-i:(?!I\b)[A-Z][\w-]*(?:(?: |, | and | or )[A-Z][\w-]+)*)|[\w-]+)"
# Each names the value that comes. OLD stands for the one that goes.
_SWAPPINGS = (
    rf"\b(?:swap|trad|replac|switch|chang|mov)\w*(?: \w+){{0,2}} {_A}OLD(?: \w+)? (?:for|with|to|by) {_A}{_NEW}",
    rf"{_NEW},? (?:instead of|rather than|in place of|not|replaces|takes the place of) {_A}OLD",
    rf"OLD ?(?:-+>|=>|→) ?{_NEW}",
    rf"OLD ?[换改][成为到] ?(?P<new>[\w-]+|[{CJK}]{{2,6}}?)(?=[ ，。了吧]|$)",
)


def rescoped(said: str, standing: list[C], *, or_any: bool = True) -> list[C]:
    """By a value or a word that only it shares; or, where that is plainly meant, the only such filter."""
    if cues.NAMES_A_LEVEL.search(said) and not claims.value_lists(said) and said.isascii():
        return []
    if claims.excludes(said) and not _SWAPS.search(said) and said.isascii():
        return []  # exclusions add up
    filters = [it for it in standing if topics.is_a_filter(it.text)]
    alike = [it for it in filters if claims.excludes(it.text) == claims.excludes(said)]
    about, values = set(claims.subject(said)) - _OF_ANY_FILTER, set(_values(said))
    brings_a_value = values or _WHOLE.search(said) or _GAINS.search(said) or not said.isascii()
    is_own = or_any and _OWN_SCOPE.search(said) and not claims.directions(said)
    shapes = set(map(_shape, values)) if or_any and (is_own or _GAINS.search(said) or _SWAPS.search(said)) else set()
    for found in (
        [it for it in filters if values.intersection(_values(it.text))],
        [it for it in alike if brings_a_value and about.intersection(claims.subject(it.text))],
        [it for it in alike if brings_a_value and is_own and _OWN_SCOPE.search(it.text)],
        [it for it in alike if shapes.intersection(map(_shape, _values(it.text)))],
    ):
        if found:
            return found if len(found) == 1 else []
    return []


def edited(sentence: Sentence, old: str) -> str | None:
    """The filter with a value swapped or taken out, if the sentence names that value and says which."""
    said = sentence.lesson
    if sentence.act not in _MOST_OTHER_WORDS or sentence.body or not topics.is_a_filter(old):
        return None
    spans = listings.mentioned(said, old)
    if swapped := next(filter(None, (_swapped(sentence, old, span) for span in spans)), None):
        return swapped
    if sentence.act is Act.PREFER or not any(_stands_alone(old[it], said, old) for it in spans):
        return None
    if claims.is_negative(old):
        goes = sentence.act is Act.WITHDRAW or (bool(_LETS_IN.search(said)) and not claims.is_negative(said))
    else:
        goes = bool(_LOSES.search(said))
    return lessened(said, old) if goes else None


def _stands_alone(value: str, said: str, old: str) -> bool:
    """To stop showing "York totals in bold" is not to stop showing York."""
    following = re.search(rf"(?i){re.escape(value)}(?:'s)? ([a-z]+)\b(?!')", said)
    return not following or bool(_ENDS_A_VALUE.fullmatch(following[1])) or set(terms(following[1])) <= set(terms(old))


def lessened(said: str, old: str) -> str | None:
    """The filter without those of its listed values that are named, if that leaves some."""
    listed = [it for it in listings.mentioned(said, old) if listings.is_listed(old, it)]
    return listings.without(old, [it for it in listed if not set(terms(old[it])) <= _OF_ANY_FILTER])


def _swapped(sentence: Sentence, old: str, span: slice) -> str | None:
    gone, said = old[span], sentence.lesson
    found = (re.search(it.replace("OLD", re.escape(gone)), said, re.IGNORECASE | re.ASCII) for it in _SWAPPINGS)
    come = [it["new"].lower() if gone.islower() and not it.start("new") else it["new"] for it in found if it]
    if not come and sentence.act is Act.AMEND and _shape(gone) != "a" and not _GAINS.search(said):
        come = [it for it in _values(said) if _shape(it) == _shape(gone) and it not in old]  # a code is no one's name
    if len(come) != 1 or not claims.subject(come[0]) or set(terms(come[0])) <= set(terms(old)):
        return None
    others = set(claims.subject(said)) - {*terms(old), *terms(come[0])}
    if said.isascii() and sentence.act and len(others) > _MOST_OTHER_WORDS[sentence.act]:
        return None
    is_a_value = listings.is_a_name(gone) or listings.is_listed(old, span) or sentence.act is Act.AMEND
    return old.replace(gone, come[0]) if is_a_value else None


def _shape(value: str) -> str:
    """It is "a" for any name, and "a-0" for a code such as DP-14."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+(?: [^\W\d]+)*", "a", value))


def revalued(said: str, old: str) -> str | None:
    """The old wording with a whole new list of names, if it is plain that they take the place of its own."""
    old_lists, lists = claims.value_lists(old), claims.value_lists(said)
    if len(old_lists) != 1 or len(lists) != 1:
        return None
    [(before, had)] = old_lists
    [(place, values)] = lists
    is_whole_list = not (set(values) <= set(had) or _GAINS.search(said))
    is_tied = set(values) & set(had) or _beside(old, before) & set(terms(said[: place.start] + said[place.stop :]))
    if not (is_whole_list and is_tied) or claims.is_negative(said) != claims.is_negative(old):
        return None
    return f"{old[: before.start]}{said[place]}{old[before.stop :]}"


def relists(said: str, old: str) -> bool:
    """Whether it gives the old list anew, with some of its values and some others."""
    return bool(set(_values(said)) & set(_values(old)) and revalued(said, old))


def is_reworded(old: str, new: str, sentence: Sentence, message: str) -> bool:
    """Whether `new` is the same filter as `old`, but for values that the sentence brings or takes away."""
    before, after, said = (set(claims.subject(it)) for it in (old, new, sentence.text))
    come, gone = after - before, before - after
    senses = {(claims.is_negative(it), topics.is_a_filter(it), claims.directions(it)) for it in (old, new)}
    is_a_copy = claims.signature(new) == claims.signature(sentence.lesson or sentence.text)
    if len(senses) > 1 or is_a_copy or not claims.rests_on(new, f"{old} {message}"):
        return False
    if not come & said:  # so it can only take away what is named, or keep what is
        return bool(gone and (gone & said or after & said & topics.qualifiers(old)) and after & before)
    if not gone or gone & said:
        return True
    # A value goes that the user did not name. Exclusions add up, and a new wish is no reason to lose an old one.
    are_alike = not claims.is_negative(old) and (not old.isascii() or bool(come & claims.literals(new)))
    is_a_change = are_alike if sentence.act is Act.PREFER else not _GAINS.search(sentence.text)
    return bool(after & before) and is_a_change


def _values(text: str) -> list[str]:
    return [value for _, values in claims.value_lists(text) for value in values]


def _beside(text: str, place: slice) -> set[str]:
    """What the values are of: "plan" in "the Starter plan", "pit" in "pit Bravo"."""
    neighbours = [*text[: place.start].split()[-1:], *text[place.stop :].split()[:1]]
    return set(claims.subject(" ".join(neighbours))) - _OF_ANY_FILTER
