"""Finds the standing filter whose values a sentence changes, and words the result."""

from memori_sql.text import claims, cues, topics
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import C
from memori_sql.text.words import terms

_OF_ANY_FILTER = frozenset(terms("default ask everything anything number figure report question team every time"))
_OWN_SCOPE = pattern(r"\b(?:i|my|me)\b|我")
_WHOLE = pattern(r"\b(?:whole|entire|all|every\w*)\b|全|所有|整个")
_GAINS = pattern(
    r"\b(?:also|too|as well|add\w*|plus|gain\w*|on top|alongside|joins?|inherit\w*|picked up|taken? o(?:n|ver))\b"
)
_SWAPS = pattern(r"\b(?:instead|rather than|swap\w*|replac\w+|switch\w*|in place of|trad(?:ed|ing))\b|, not\b")


def rescoped(said: str, standing: list[C], *, or_own: bool = True) -> list[C]:
    """By a value or a word that only it shares; or, where users speak of their own scope, the only such filter."""
    if cues.NAMES_A_LEVEL.search(said) and not claims.value_lists(said) and said.isascii():
        return []
    if claims.excludes(said) and not _SWAPS.search(said) and said.isascii():
        return []  # exclusions add up
    filters = [it for it in standing if topics.is_a_filter(it.text)]
    alike = [it for it in filters if claims.excludes(it.text) == claims.excludes(said)]
    about, values = set(claims.subject(said)) - _OF_ANY_FILTER, set(_values(said))
    brings_a_value = values or _WHOLE.search(said) or not said.isascii()
    is_own = or_own and _OWN_SCOPE.search(said) and not claims.directions(said)
    for found in (
        [it for it in filters if values.intersection(_values(it.text))],
        [it for it in alike if brings_a_value and about.intersection(claims.subject(it.text))],
        [it for it in alike if brings_a_value and is_own and _OWN_SCOPE.search(it.text)],
    ):
        if found:
            return found if len(found) == 1 else []
    return []


def revalued(said: str, old: str) -> str | None:
    """The old wording with the new values, if it is plain which go and which come."""
    old_lists, lists = claims.value_lists(old), claims.value_lists(said)
    if len(old_lists) != 1:
        return None
    [(before, had)] = old_lists
    gone = [value for _, values in lists if set(values) <= set(had) for value in values]
    come = [(place, values) for place, values in lists if not set(values) <= set(had)]
    if len(come) != 1:
        return None
    [(place, values)] = come
    is_whole_list = not (gone or _GAINS.search(said)) and claims.is_negative(said) == claims.is_negative(old)
    is_tied = set(values) & set(had) or _beside(old, before) & set(terms(said[: place.start] + said[place.stop :]))
    if gone and _SWAPS.search(said):
        values = [*(it for it in had if it not in gone), *values]
    elif not (is_whole_list and is_tied):
        return None
    listed = " and ".join(filter(None, [", ".join(values[:-1]), values[-1]]))
    return f"{old[: before.start]}{listed}{old[before.stop :]}"


def relists(said: str, old: str) -> bool:
    """Whether it gives the old list anew, with some of its values and some others."""
    return bool(set(_values(said)) & set(_values(old)) and revalued(said, old))


def _values(text: str) -> list[str]:
    return [value for _, values in claims.value_lists(text) for value in values]


def _beside(text: str, place: slice) -> set[str]:
    """What the values are of: "plan" in "the Starter plan", "pit" in "pit Bravo"."""
    neighbours = [*text[: place.start].split()[-1:], *text[place.stop :].split()[:1]]
    return set(claims.subject(" ".join(neighbours))) - _OF_ANY_FILTER
