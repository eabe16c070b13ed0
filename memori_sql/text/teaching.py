"""Recognises teaching: definitions, standing preferences, facts to remember, and their change or withdrawal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from memori_sql.text import cues, definitions, sentences, verdicts
from memori_sql.text.cleaning import clip
from memori_sql.text.definitions import LONGEST_SENTENCE, Definition
from memori_sql.text.sentences import Mood, pattern
from memori_sql.text.words import terms

READ_LIMIT = 8_000  # characters of one message that are read for teaching and for search terms


class Act(Enum):
    DEFINE = auto()
    AMEND = auto()  # a change to a definition, if it names one: "make high-risk 700"
    PREFER = auto()
    REMEMBER = auto()
    WITHDRAW = auto()
    WAIVE = auto()  # an exception for this one question


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a message. `act` is None unless it is seen to teach."""

    text: str
    mood: Mood
    act: Act | None = None
    lesson: str = ""  # the sentence without its lead-in, as it would be remembered
    kind: str = "fact"
    key: str | None = None
    temporary: bool = False
    body: str = ""  # what the key is said to be

    @property
    def tells(self) -> bool:
        """Whether it says something that outlasts the question."""
        return self.act is not Act.WAIVE and self.mood is Mood.STATEMENT

    @property
    def may_tell(self) -> bool:
        return self.act is not Act.WAIVE and self.mood in (Mood.STATEMENT, Mood.UNCLEAR)


_LEAD_IN = pattern(
    rf"""^(?:(?:actually|also|and|but|so|ok|okay|oh|oops|no(?=,)|well|hi|hey|now|please|btw|by the way|correction
    |update|wait|fyi
    |one more thing|to be clear|before we start|for (?:me|us)|in our (?:company|team|business|world)|around here
    |{cues.LASTING})[,:]? |(?:{cues.FOR_NOW}|{cues.REMEMBER}|{cues.LASTING_ZH}|另外|对了|其实|现在|好的|不对
    |请)[,:，：]? ?)+"""
)
_TRAILER = pattern(rf"(?:,? (?:{cues.LASTING}|{cues.FOR_NOW}|please|pls|btw|now|instead|thanks|ok))*[\s.!;,。！；，]*$")
_SAID_FOR_NOW = pattern(rf"^(?:\w+,? ){{0,2}}(?:{cues.FOR_NOW})|(?:{cues.FOR_NOW})\W*$")
_SAID_TO_REMEMBER = pattern(rf"^(?:\w+,? )?(?:{cues.REMEMBER})")
_OPEN_QUESTION = pattern(
    r"""^(?:how(?! we)|what(?! i\b)|which|who|why|where|is|are|was|were|does|did|do (?!not|that|this|it))\b
    |(?:多少|哪|什么)(?!.*都)|[吗呢]\W*$|[?？]$"""
)
_REQUEST = pattern(
    r"""^(?:show|give|find|get|tell|fetch|pull|calculate|compute|explain|identify|compare|select)\b|^(?:列出|显示|查询
    |找出|统计)
    |^(?:list|count|name|state|display) (?:(?:me|us|the|all|an?|every)\b|.* (?:who|that|which|whose)\b)"""
)
_POLITE_QUESTION = pattern(r"^(?:(?:can|could|would|will) you|can we)(?: please)? ")
_LEANS_BACK = pattern(
    r"""^(?:\w+ ){1,3}(?:them|it|(?:those|these|that|this)(?= (?:for|in|on|out|from|way|every|always)\b|$))\b
    |^for (?:every|all)\b[^,]*$|^\d+ \w+$
    |^(?:都)?(?:照|按)?这样|^都这样"""
)
_SETS_THE_SCENE = pattern(
    r"(?:for (?!context|ref|your|the record)|(?:in|on|from|between|with|as of|based on) ).*[^.!;]$"
)  # "For the last race, who won?"
_ASKS_IN_FULL = pattern(r"\b(?:how (?:many|much)|what|which|total|average|count)\b|多少|哪")


def _read_sentence(text: str) -> Sentence:
    mood = sentences.mood(text)
    if mood is Mood.SMALL_TALK or len(text) > LONGEST_SENTENCE:
        return Sentence(text, mood)
    plain = text.replace("’", "'")
    if cues.ONCE.search(plain) and not cues.SAID_TO_LAST.search(plain):
        return Sentence(text, mood, Act.WAIVE, plain)
    lesson = _LEAD_IN.sub("", plain)
    if _POLITE_QUESTION.match(lesson):
        lesson = _POLITE_QUESTION.sub("", lesson).rstrip("?")
    lesson = _TRAILER.sub("", lesson, count=1)
    if not terms(lesson) or _OPEN_QUESTION.search(lesson):
        return Sentence(text, mood)
    untaught = Sentence(text, mood if mood is Mood.QUESTION else Mood.REMARK)
    if cues.SUPPOSES.search(lesson):
        return untaught
    taught = Sentence(text, Mood.STATEMENT, lesson=lesson, temporary=bool(_SAID_FOR_NOW.search(plain)))
    if found := _said_outright(taught, plain):
        return found
    is_about_memory = cues.NAMES_A_MEMORY.search(lesson) or cues.NAMES_A_LEVEL.search(lesson)
    if cues.OF_THE_MOMENT.search(lesson) and not is_about_memory:
        return untaught
    return (not _REQUEST.match(lesson) and _implied(taught, plain)) or Sentence(text, mood)


def _said_outright(sentence: Sentence, plain: str) -> Sentence | None:
    lesson, is_lasting = sentence.lesson, bool(cues.SAID_TO_LAST.search(plain))
    asks_for_data = bool(_REQUEST.match(lesson))
    if not asks_for_data:
        if defined := definitions.stated_within(lesson) if not cues.WITHDRAWAL.match(lesson) else None:
            return _defining(sentence, defined)
        if cues.WITHDRAWAL.search(lesson):
            return replace(sentence, act=Act.WITHDRAW, kind="preference")
        if is_lasting and (defined := definitions.implied(lesson, is_meant_to_last=True)):
            return _defining(sentence, defined)
    if cues.RULE.search(lesson):
        return replace(sentence, act=Act.PREFER, kind="rule")
    is_habitual = not asks_for_data and not definitions.is_spoken_of(lesson) and cues.HABITUAL.search(plain)
    if is_lasting or is_habitual or sentence.temporary or cues.PREFERENCE.search(lesson):
        return replace(sentence, act=Act.PREFER, kind="preference")
    return None


def _implied(sentence: Sentence, plain: str) -> Sentence | None:
    lesson, is_noted = sentence.lesson, bool(_SAID_TO_REMEMBER.match(plain))
    if defined := definitions.implied(lesson, is_meant_to_last=is_noted):
        return _defining(sentence, defined)
    if cues.AMENDMENT.search(_LEAD_IN.sub("", plain)) and not is_noted:
        return replace(sentence, act=Act.AMEND, kind="term")
    is_a_fact = cues.ABOUT_US.search(lesson) or cues.ABOUT_THE_DATA.search(lesson) or definitions.is_spoken_of(lesson)
    return replace(sentence, act=Act.REMEMBER) if is_noted or (is_a_fact and not sentences.asks(plain)) else None


def _defining(sentence: Sentence, it: Definition) -> Sentence:
    return replace(
        sentence, mood=Mood.STATEMENT, act=Act.DEFINE, lesson=it.wording, kind=it.kind, key=it.key, body=it.body
    )


def _leans_back(sentence: Sentence) -> bool:
    """As "Skip them from now on" does."""
    return sentence.act in (Act.PREFER, Act.WITHDRAW) and bool(_LEANS_BACK.match(sentence.lesson))


@lru_cache(maxsize=8)  # a call reads its question for the journal, and again for recall
def read(message: str) -> tuple[Sentence, ...]:
    """The sentences of a message, each with what it teaches. One that leans on the one before takes that in."""
    found: list[Sentence] = []
    for sentence in map(_read_sentence, sentences.split(clip(message, READ_LIMIT))):
        before = found[-1] if found and len(found[-1].text) + len(sentence.text) <= LONGEST_SENTENCE else None
        is_weak = before and before.act in (None, Act.REMEMBER)
        if before and is_weak and sentence.mood is Mood.QUESTION and _SETS_THE_SCENE.match(before.text):
            found[-1] = Sentence(before.text, Mood.QUESTION)
        elif before and not before.act:
            said = _TRAILER.sub("", sentence.text.replace("’", "'"), count=1)
            if not sentence.key and not said.endswith("?") and (defined := definitions.gloss(before.text, said)):
                sentence = _defining(replace(sentence, text=defined.wording), defined)
        if before and before.act in (None, Act.AMEND, sentence.act) and _leans_back(sentence):
            text = f"{found.pop().text} {sentence.text}"
            sentence = replace(sentence, text=text, lesson=f"{before.text} {sentence.lesson}")
        found.append(sentence)
    return tuple(found)


_PROPOSES = pattern(
    r"""^(?:(?:should|shall) (?:i|we)|(?:do you want|would you like) me to|do you mean(?: that)?
    |so(?=,? ))[, ]+(?P<what>.+)\?$
    |^(?:是否|要不要|需要我|要我)(?P<zh>.+?)吗?[？?]$"""
)


def proposals(reply: str) -> tuple[Sentence, ...]:
    """What an assistant offered to remember ("Shall I always ...?"), read as if the user had said it."""
    offers = (_PROPOSES.match(sentence) for sentence in sentences.split(clip(reply, READ_LIMIT)))
    return tuple(_read_sentence(offer["what"] or offer["zh"]) for offer in offers if offer)


def may_teach(message: str) -> bool:
    """False for a message of plain questions, remarks and small talk, which is not worth a model call."""
    return sentences.agrees(message) or any(sentence.may_tell for sentence in read(message))


def is_follow_up(message: Sequence[Sentence]) -> bool:
    """Only the opening can lean on an earlier turn. Later sentences lean on the opening."""
    opening = next((sentence for sentence in message if sentence.mood is not Mood.SMALL_TALK), None)
    if opening is None or opening.act not in (None, Act.WAIVE):
        return False
    return sentences.refers_back(opening.text) or bool(opening.act and not _ASKS_IN_FULL.search(opening.text))


def stands_alone(text: str) -> bool:
    """Whether the message asks for something, and neither teaches nor needs an earlier one to be understood."""
    message = read(text)
    asks = any(sentence.mood is not Mood.SMALL_TALK for sentence in message) and not verdicts.rejects(text)
    return asks and not is_follow_up(message) and not any(sentence.act for sentence in message)


_DIRECTIVE = pattern(r"^(?:only|exclude|don't|do not|use|round|ignore|filter|limit)\b|^(?:只|不要|排除)")
# "Only owners can borrow" states a fact, where "only loans that are approved" gives an order.
_MAIN_VERB = pattern(
    r"""^(?:(?!\b(?:that|which|who|whose|where|when|if|unless)\b).)*?
    \b(?:is|are|has|have|can|may|means?|refers? to)\b"""
)


def classify(text: str) -> tuple[str, str | None]:
    """The kind and key of text that is handed over as a memory, and so needs no sign that it should last.

    A key replaces what had it before, so here only a stated definition gets one.
    """
    first = next(iter(read(text)), None)
    if first and (first.act is Act.PREFER or (first.act is Act.DEFINE and definitions.stated(first.lesson))):
        return first.kind, first.key
    states = text[:5].lower() in ("only ", "don't") and _MAIN_VERB.match(text[:LONGEST_SENTENCE])
    return ("preference" if _DIRECTIVE.match(text) and not states else "fact"), None
