"""Words a standing filter anew when its values change.

A wrong edit is worse than none, so one is made in place only where it accounts for the whole sentence.
"""

import re

from memori_sql.text import claims, cues, listings, topics
from memori_sql.text.acts import Act, Sentence
from memori_sql.text.sentences import pattern
from memori_sql.text.words import CJK, terms

OF_ANY_FILTER = frozenset(
    terms("default ask everything anything number figure report question team every time count total chart dashboard")
)
WHOLE = pattern(r"\b(?:whole|entire|all|every\w*)\b|全|所有|整个")
GAINS = pattern(
    r"""\b(?:also|too|as well|add\w*|plus|gain\w*|on top|alongside|joins?|inherit\w*|picked up|taken? o(?:n|ver))\b
    |也|[加增]"""
)
_LOSES = pattern(
    r"""\b(?:remove|drop|minus|(?:take|knock|cross|strike)(?=.* (?:off|out)\b)|(?:isn't|not|no longer) mine
    |(?:don't|do not|stop) (?:bother|includ|need|show|count)\w*)\b|移[除出]|去掉|拿掉|不归我管?|不[用要]再?看"""
)
_FILTERING = pattern(r"\b(?:filter|limit|restrict)")
_SAYS_NO_MORE = OF_ANY_FILTER.union(terms("list scope same off mine longer keep 把 将 从 范围中 名单里"))
_THE = r"(?:the |an? )?"
_NEW = r"(?P<new>(?-i:(?!I\b)[A-Z][\w-]*(?:(?: |, | and | or )[A-Z][\w-]+)*)|[\w-]+)"
# OLD stands for the value that goes. The first three say nothing of whether the new one is wanted or left out.
_SWAPPINGS = (
    rf"\b(?:swap|trad|replac|switch|chang|mov(?=\w+ from))\w*(?: \w+)? {_THE}OLD(?: \w+)? (?:for|with|to) {_THE}{_NEW}",
    rf"{_NEW} (?:replaces|takes the place of) {_THE}OLD",
    rf"OLD ?(?:换[成为]|-+>|→) ?(?P<new>[\w-]+|(?:(?![的了吧])[{CJK}]){{2,3}})",
    rf"{_NEW},? (?P<wish>instead of|rather than|in place of|not) {_THE}OLD",
)


def edited(sentence: Sentence, old: str) -> str | None:
    """The filter with a value swapped or taken out, if the sentence says that and no more."""
    said = sentence.lesson
    if sentence.act not in (Act.AMEND, Act.PREFER, Act.WITHDRAW) or sentence.body or not topics.is_a_filter(old):
        return None
    if swapped := next(filter(None, (_swapped(said, old, old[it]) for it in listings.mentioned(said, old))), None):
        return swapped
    rest, loses = _LOSES.subn(" ", said)
    return lessened(sentence, old) if loses and not claims.is_negative(old) and _adds_nothing(rest, old) else None


def lessened(sentence: Sentence, old: str) -> str | None:
    """What is left of a filter that the sentence sets aside, where it names only some of the values."""
    said = sentence.lesson
    if claims.is_negative(old):
        is_of_values = sentence.act is not Act.PREFER or not claims.is_negative(said)
    else:  # "not only Leeds" lifts the filter, whatever else it lists
        lifts = (
            topics.narrows(said) or WHOLE.search(said) or cues.NAMES_A_MEMORY.search(said) or _FILTERING.search(said)
        )
        is_of_values = topics.narrows(old) and not lifts and (sentence.act is Act.WITHDRAW or bool(_LOSES.search(said)))
    listed = [it for it in listings.mentioned(said, old) if listings.is_listed(old, it)]
    values = [it for it in listed if not set(terms(old[it])) <= OF_ANY_FILTER]
    return listings.without(old, values) if is_of_values else None


def _swapped(said: str, old: str, gone: str) -> str | None:
    alone = rf"(?<![\w-]){re.escape(gone)}(?![\w-])"
    for form in _SWAPPINGS:
        if not (found := re.search(form.replace("OLD", alone), said, re.IGNORECASE | re.ASCII)):
            continue
        come = found["new"].lower() if gone.islower() and not found.start("new") else found["new"]
        rest = f"{said[: found.start()]} {said[found.end() :]}"
        is_same_sense = claims.is_negative(rest) == (claims.is_negative(old) and "wish" in found.groupdict())
        is_new = claims.subject(come) and not set(terms(come)).intersection(terms(old))
        is_alike = gone not in said or gone[0].isupper() <= (not come.islower())  # unlike "switch York to weekly"
        if is_same_sense and is_new and is_alike and _adds_nothing(rest, old) and not listings.mentioned(rest, gone):
            others = [it for it in listings.mentioned(rest, old) if listings.is_listed(old, it)]
            return None if others else come.join(re.split(alone, old, flags=re.ASCII))
    return None


def _adds_nothing(rest: str, old: str) -> bool:
    return set(claims.subject(rest)) <= _SAYS_NO_MORE.union(terms(old))


def revalued(said: str, old: str) -> str | None:
    """The old wording with a whole new list of names, if it is plain that they take the place of its own."""
    old_lists, lists = claims.value_lists(old), claims.value_lists(said)
    if len(old_lists) != 1 or len(lists) != 1:
        return None
    [(before, had)], [(place, values)] = old_lists, lists
    is_whole_list = not (set(values) <= set(had) or GAINS.search(said))
    is_tied = set(values) & set(had) or _beside(old, before) & set(terms(said[: place.start] + said[place.stop :]))
    if not (is_whole_list and is_tied) or claims.is_negative(said) != claims.is_negative(old):
        return None
    return f"{old[: before.start]}{said[place]}{old[before.stop :]}"


def _beside(text: str, place: slice) -> set[str]:
    """What the values are of: "plan" in "the Starter plan", "pit" in "pit Bravo"."""
    neighbours = [*text[: place.start].split()[-1:], *text[place.stop :].split()[:1]]
    return set(claims.subject(" ".join(neighbours))) - OF_ANY_FILTER


def is_reworded(old: str, new: str, sentence: Sentence, message: str) -> bool:
    """Whether a model's `new` is the same filter as `old`, but for values that the sentence brings or takes away."""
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
    is_a_change = are_alike if sentence.act is Act.PREFER else not GAINS.search(sentence.text)
    return bool(after & before) and is_a_change
