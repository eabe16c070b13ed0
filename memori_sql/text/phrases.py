"""The set phrases, in English and Chinese, that are understood without a model. Where in doubt, they find nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from memori_sql.text import definitions, sentences, verdicts
from memori_sql.text.definitions import LONGEST_SENTENCE
from memori_sql.text.sentences import pattern
from memori_sql.text.strings import READ_LIMIT, clip
from memori_sql.text.words import name, names_in, numbers, terms, words


class Phrase(NamedTuple):
    """One sentence that teaches."""

    act: Literal["add", "stop", "undo"]
    sentence: str
    text: str  # as it would be remembered
    kind: str = "preference"
    key: str | None = None
    is_for_now: bool = False

    def redefines(self, key: str | None, text: str) -> bool:
        """By having the same key, or a longer one ("high-risk loans") and the same words but for their numbers."""
        if not self.key or not key or name(key) not in names_in(self.key):
            return False
        bodies = [it.body for it in map(definitions.stated, (self.text, text)) if it]
        measures = [set(terms(it)) - set(numbers(it)) for it in bodies]
        return name(key) == name(self.key) or (len(measures) == 2 and set() < measures[0] == measures[1])


class Topic(NamedTuple):
    subject: frozenset[str]  # the terms that say what a rule is about
    is_negative: bool


_LASTING = r"from now on|going forward|从现在起|从现在开始|从今以后|今后|以后(?=[，,]|.{0,12}(?:都|一律|只|不要|别))"
_FOR_NOW = r"just for now|for this session|暂时(?=[，,]|只|不要)"
_REMEMBER = r"remember(?: that\b|:|,)|记住(?!密码)"
_POLITE = r"(?:(?:actually|also|and|but|so|ok|okay|oh|no(?=,)|hi|please|btw|by the way)[,:]? |(?:另外|对了|请)，?)*"
_OPENING = pattern(
    rf"{_POLITE}(?:(?:(?P<lasting>{_LASTING})|(?P<now>{_FOR_NOW})|(?P<remember>{_REMEMBER}))[,:，： ]*{_POLITE})?"
)
_ENDING = pattern(r"(?:,? (?P<lasting>from now on|going forward))?(?:,? (?:please|thanks))?[\s.!;,。！；，]*$")
_ALWAYS = pattern(
    r"""(?:always|never) (?!mind\b|seen\b|been\b|heard\b|\w+[^e]ed\b)|你?(?:总是|始终|永远|一律|千万不要)"""
)
_STOP = pattern(r"stop \w+ing\b|不要再|别再|不用再")
_NEGATIVE = pattern(r"\b(?:never|not?|don't|exclud\w+|ignor\w+|skip\w*|hid(?:e|ing)|out)\b|不要|别|排除|剔除|忽略")
_FRAME = pattern(
    r"""\b(?:always|only|any ?more|includ\w+|filter\w*|show\w*|us(?:e|ing)|leav\w+)\b
    |总是|始终|一律|永远|只[看要]?|包[括含]"""
)
_TURNS = ({"below", "abov"}, {"under", "over"}, {"less", "more"}, {"befor", "after"})  # as terms
_UNDO = pattern(r"(?:scratch that|当我没说)$")
# Where a sentence goes on to a question, or to a second set phrase.
_NEXT_CLAUSE = pattern(
    r"""(?:[,:]| [-–—]) (?:so |and )?(?=(?:what|how (?:many|much))\b[^?]*\?$)|，(?=[^，]*(?:多少|哪些)[^，]*$)
    |,? and (?=(?:[\w"“”-]+ ){1,3}means |always |never |from now on |i call )"""
)
_ENDS_ON_A_DATE = pattern(r"\b(?:until|till)\b|直到|为止")  # which only a model can work out
_NAMES_A_DAY = pattern(r"\b(?:yesterday|today|tomorrow)\b|[昨今明]天")
_POINTS_BACK = pattern(
    r"""\b(?:of|among|for|from|are|were|about|to|with|by|in|only|just|sort|group|rank|show|list|count|split|break)
    [ ](?:those|these|them)\b(?! (?:who|that|which|with|whose|having)\b)
    |\b(?:that|those|these|same|previous|earlier) (?:ones?|query|question|results?|list|report|numbers|rows|thing)\b
    |^(?:ok\W+|now\W+)?(?:and |what about |how about |same |now |(?:break|sort|split|group|run|do) (?:it|that)\b)
    |\b(?:as before|instead\W*$|again\W*$)|^(?:what|who|where) (?:is|are|was|were) (?:their|they)\b
    |^(?:那么?|其中|他们|它们|再)|这些|那些|刚才|上次|上一个|呢\W*$"""
)
_HAS_NO_OBJECT = pattern(r"^(?:\S+ ){1,3}(?:them|it|those|these|that|this)(?: out| way)?$")
_IS_A_CLAUSE = pattern(r"^(?:suppose|imagine|assume|say|show|find) |\b(?:what|said|says|wrote)\b|(?:\S+ ){5}")
_ONCE = pattern(
    r"\bthis time\b(?! (?:of|last|next|period))|\bthis once\b|\bfor this (?:one|query|question)\b|这一?次|仅此一次"
)

_NOT_THE_USERS = re.compile(r'(?ms)```.*?(?:```|\Z)|^[ \t]*>[^\n]*|["“「][^"“”「」]{40,}["”」]')
_QUOTED = re.compile(r"""["“「][^"“”「」]*["”」]|(?<!\w)['‘][^'‘’]*['’](?!\w)""")
_INTRODUCES = pattern(r"(?<!means)(?<!remember)(?<!from now on)(?<! as):\s|(?<!记住)(?<![是指为])：")

_DIRECTIVE = pattern(
    r"""(?:only|exclude|don't|do not|use|round|ignore|filter|limit|sort|hide|skip|show|leave out)\b
    (?!(?:(?!\b(?:that|which|who|whose|where|when|if|unless)\b).)*?\b(?:is|are|has|have|can|may|means?|refers? to)\b)
    |(?:i|we)(?:'m| am|'re| are|'d)? (?:only|always|never|prefer|work with|focus on|(?:don't|do not) care)\b
    |(?:[\w.'-]+ ){1,6}(?:should|must) (?:always|never)\b|whenever (?:i|we|you)\b|.* by default$
    |我?们?(?:只|不要|排除|更?喜欢)"""
)


@lru_cache(maxsize=1_024)  # a message is read again in each call until it is learned from
def taught(message: str) -> tuple[Phrase, ...]:
    """What the message teaches in set phrases, in order."""
    found: list[Phrase] = []
    is_a_task = False  # "Write a haiku. Always rhyme." sets no rule
    for paragraph in re.split(r"\n\s*\n", _own_words(message)):
        if is_a_task:
            break
        for sentence in _clauses(paragraph):
            phrase = _read(sentence)
            if phrase and not (is_a_task and phrase.kind == "rule" and not _plain(sentence)[0]):
                found.append(phrase)
            elif not sentence.endswith(("?", "？")) and len(terms(sentence)) > 1:
                is_a_task = True
    return tuple(found)


def _own_words(message: str) -> str:
    """Less code and quotations, and whatever follows a colon, as in "Summarise this email: …" or "ann: …"."""
    text = _NOT_THE_USERS.sub("…", clip(message, READ_LIMIT).replace("’", "'"))
    return text[: colon.start()] + "…" if (colon := _INTRODUCES.search(text)) else text


def _clauses(text: str) -> Iterator[str]:
    for sentence in sentences.split(text):
        yield from _NEXT_CLAUSE.split(sentence) if len(sentence) <= LONGEST_SENTENCE else ()


def _plain(sentence: str) -> tuple[set[str], str]:
    """Which of "lasting", "now" and "remember" it says, and the rest of it."""
    opening = _OPENING.match(sentence)
    rest = sentence[opening.end() if opening else 0 :]
    ending = _ENDING.search(rest)
    said = {group for it in (opening, ending) if it for group, found in it.groupdict().items() if found}
    return said, rest[: ending.start() if ending else None]


def _read(sentence: str) -> Phrase | None:
    said, text = _plain(sentence)
    if _UNDO.match(text):
        return Phrase("undo", sentence, text)
    is_doubtful = _ONCE.search(text) or _ENDS_ON_A_DATE.search(text) or _HAS_NO_OBJECT.match(text)
    if is_doubtful or not terms(text) or text.endswith(("?", "？", "…")):
        return None
    phrase = Phrase("add", sentence, text, is_for_now="now" in said)
    # A set phrase inside quotation marks is somebody else's.
    if (defined := definitions.in_chat(text)) and definitions.in_chat(_QUOTED.sub('"x"', text)):
        is_a_name = not _IS_A_CLAUSE.search(defined.key)
        return phrase._replace(kind=defined.kind, key=defined.key) if is_a_name else None
    if _STOP.match(text):
        return phrase._replace(act="stop")
    if _ALWAYS.match(text):
        return phrase._replace(kind="rule")
    if said == {"remember"}:
        return phrase._replace(kind="preference" if _DIRECTIVE.match(text) else "fact")
    return phrase if said else None


def classify(text: str) -> tuple[str, str | None]:
    """The kind and key of a memory that an application hands over, by its first sentence."""
    said, first = _plain(next(iter(sentences.split(text[:LONGEST_SENTENCE].replace("’", "'"))), ""))
    if defined := definitions.stated(first):
        return defined.kind, defined.key
    if _ALWAYS.match(first):
        return "rule", None
    return "preference" if said - {"remember"} or _DIRECTIVE.match(first) else "fact", None


def only_teaches(message: str) -> bool:
    """Whether every sentence of it is a set phrase."""
    return 0 < len(taught(message)) >= len(sentences.split(message[:READ_LIMIT]))


def topic(text: str) -> Topic:
    """Of a rule in set phrases, or of what "stop …" asks to stop."""
    text = re.sub(r"(?i)^(?:stop |不要再|别再|不用再)", "", text)
    said = words(_FRAME.sub(" ", _NEGATIVE.sub(" ", text)))
    subject = frozenset(it for word in said for it in terms(word) or ([word] if word.isupper() else []))
    return Topic(subject, len(_NEGATIVE.findall(text)) % 2 == 1)


def are_opposite(one: str, other: str) -> bool:
    """Whether they have the same words, but for a negation or for "below" in place of "above"."""
    (subject, is_negative), its = topic(one), topic(other)
    return bool(subject) and (its == (subject, not is_negative) or subject ^ its.subject in _TURNS)


def names_a_day(text: str) -> bool:
    """Whether it means something else on another day."""
    return bool(_NAMES_A_DAY.search(text))


def points_back(question: str) -> bool:
    """As in "how many of those …?" or "and in Texas?"."""
    return any(_POINTS_BACK.search(it) for it in sentences.split(question[:LONGEST_SENTENCE])[:1])


def stands_alone(question: str) -> bool:
    """Whether it neither teaches nor is seen to lean on an earlier message."""
    return not (
        taught(question) or points_back(question) or _ONCE.search(question[:READ_LIMIT]) or verdicts.rejects(question)
    )
