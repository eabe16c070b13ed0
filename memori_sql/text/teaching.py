"""Recognises teaching: definitions, standing preferences, facts to remember, and their change or withdrawal."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from memori_sql.text import cues, definitions, intents, sentences, verdicts
from memori_sql.text.cleaning import clip
from memori_sql.text.definitions import LONGEST_SENTENCE, Definition
from memori_sql.text.intents import Intent
from memori_sql.text.sentences import Mood, pattern
from memori_sql.text.words import terms

READ_LIMIT = 8_000  # characters of one message that are read for teaching and for search terms
_MOST_WEIGHED = 40  # sentences of one message; in the rest, only set phrases count

# By the chance that a sentence teaches:
_TAUGHT = 0.6  # it is learned with no set phrase and no model
_TAUGHT_IN_A_REQUEST = 0.75
_CHANGED = 0.45
_BELIEVED = 0.1  # what a model extracts from it needs no review
_DISMISSED = 0.03  # below this it costs no model call, and even a set phrase does not count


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
    |update|wait|fyi|one more thing|to be clear|before we start|for (?:me|us|our purposes)|around here
    |in our (?:company|team|business|world)|{cues.LASTING})[,:]?[ ]
    |(?:{cues.FOR_NOW}|{cues.REMEMBER}|{cues.BY_THE_WAY}|{cues.LASTING_ZH}|另外|还有(?=，)|对了|其实|现在|好的|不对
    |请)[,:，：]? ?)+"""
)
_TRAILER = pattern(rf"(?:,? (?:{cues.LASTING}|{cues.FOR_NOW}|please|pls|btw|now|instead|thanks|ok))*[\s.!;,。！；，]*$")
_SAID_FOR_NOW = pattern(rf"^(?:\w+,? ){{0,2}}(?:{cues.FOR_NOW})|(?:{cues.FOR_NOW})\W*$")
_SAID_TO_REMEMBER = pattern(rf"^(?:\w+,? )?(?:{cues.REMEMBER})")
_OPEN_QUESTION = pattern(
    r"""^(?:how(?! we)|what(?! i\b)|which|who|why|where|when (?:is|was|did)|is|are|was|were|does|did|do (?!not|that
    |this|it))\b
    |(?:多少|哪|什么)(?!.*都)|[吗呢]\W*$|[?？]$"""
)
_REQUEST = pattern(
    r"""^(?:show|give|find|get|tell|fetch|pull|calculate|compute|explain|identify|compare|select)\b|^(?:列出|显示|查询
    |找出|统计)
    |^(?:list|count|name|state|display) (?:(?:me|us|the|all|an?|every)\b|.* (?:who|that|which|whose)\b)"""
)
_HOLDS_A_QUERY = pattern(r"(?-i:SELECT .* FROM) |\bselect \w+[(,].* from ")
_OF_THE_LAST = pattern(
    r"\(?(?:that|it|this|those|they|these)(?:'s|'re| is| are| was| were| has)\b"
)  # no fact by itself
_POLITE_QUESTION = pattern(r"^(?:(?:can|could|would|will) you|can we)(?: please)? ")
_LEANS_BACK = pattern(
    r"""^(?:\w+ ){1,3}(?:them|it|(?:those|these|that|this)(?= (?:for|in|on|out|from|way|every|always)\b|$))\b
    |^for (?:every|all)\b[^,]*$|^\d+ \w+$
    |^(?:都)?(?:照|按)?这样|^都这样"""
)
# As in "For the last race, who won?"
_SETS_THE_SCENE = pattern(r"(?:for (?!context|ref|your)|(?:in|on|between|with|based on|among|of) )[^,]*[^.!;]$")
_EXCLUDES_MORE = pattern(
    r"""^(?:add|put) .+ (?:to|on|in|among) (?:what|(?:the|my|our|those)\b(?:(?! (?:and|but|so) )[^,])*?)
    [ ](?:(?:leave|keep|filter|left|kept|filtered) out|exclu\w+|ignore[sd]?|skip(?:ped)?)\b"""
)
_ASKS_IN_FULL = pattern(r"\b(?:how (?:many|much)|what|which|total|average|count)\b|多少|哪")


def _read_sentence(text: str, *, is_weighed: bool = True) -> Sentence:
    mood = sentences.mood(text)
    if mood is Mood.SMALL_TALK or len(text) > LONGEST_SENTENCE:
        return Sentence(text, mood)
    plain = text.replace("’", "'")
    is_lasting = bool(cues.SAID_TO_LAST.search(plain))
    if cues.ONCE.search(plain) and not is_lasting:
        return Sentence(text, mood, Act.WAIVE, plain)
    lesson = _lesson_in(plain)
    if not terms(lesson) or _OPEN_QUESTION.search(lesson):
        return Sentence(text, mood)
    if cues.SUPPOSES.match(lesson):
        return Sentence(text, Mood.QUESTION)
    taught = Sentence(text, Mood.STATEMENT, lesson=lesson, temporary=bool(_SAID_FOR_NOW.search(plain)))
    outright, intent = _said_outright(taught, plain), intents.of(plain, signs(plain)) if is_weighed else None
    if intent is None:
        return outright or Sentence(text, mood)
    if outright and (intent.teaches >= _DISMISSED or outright.act is Act.AMEND or cues.NEEDS_NO_CONTEXT.match(plain)):
        # "From now on" and "remember" say that it lasts, and not what it is.
        is_vague = (outright.act, outright.kind) in ((Act.PREFER, "preference"), (Act.REMEMBER, "fact"))
        return _meant(outright, intent) if is_vague and intent.chance > 0.5 else outright
    if _is_likely_enough(meant := _meant(taught, intent), mood, intent):
        return meant
    if mood is Mood.QUESTION or intent.teaches < _DISMISSED:
        return Sentence(text, Mood.REMARK if mood is Mood.STATEMENT else Mood.QUESTION)
    is_believed = intent.teaches >= (_BELIEVED if mood is Mood.STATEMENT else _CHANGED)
    return Sentence(text, Mood.STATEMENT if is_believed else Mood.UNCLEAR)


def _is_likely_enough(meant: Sentence, mood: Mood, intent: Intent) -> bool:
    """A change or a withdrawal needs less, since it does nothing unless it also names a memory."""
    if _HOLDS_A_QUERY.search(meant.text):  # which is a correction, and teaches an example
        return False
    if meant.act is Act.REMEMBER and _OF_THE_LAST.match(meant.lesson):
        return False
    if mood is Mood.QUESTION:
        return meant.act is not Act.REMEMBER and intent.chance >= _TAUGHT_IN_A_REQUEST
    return intent.teaches >= (_CHANGED if meant.act in (Act.AMEND, Act.WITHDRAW) else _TAUGHT)


def _lesson_in(plain: str) -> str:
    lesson = _LEAD_IN.sub("", plain)
    if _POLITE_QUESTION.match(lesson):
        lesson = _POLITE_QUESTION.sub("", lesson).rstrip("?")
    return _TRAILER.sub("", lesson, count=1)


def signs(plain: str) -> list[str]:
    """The patterns that a sentence matches, as further evidence of its intent."""
    lesson = _lesson_in(plain)
    may_define = not _REQUEST.match(lesson)
    found = {
        "lasting": cues.SAID_TO_LAST.search(plain),
        "rule": cues.RULE.search(lesson) or cues.PREFERENCE.search(lesson),
        "withdrawal": cues.WITHDRAWAL.search(lesson),
        "memory": cues.NAMES_A_MEMORY.search(lesson),
        "threshold": definitions.THRESHOLD.search(lesson),
        "calculation": definitions.CALCULATION.search(lesson),
        "stated": may_define and definitions.stated_within(lesson),
        "shaped": may_define and (it := definitions.shaped(lesson)) and definitions.is_criterion(it.body),
    }
    return [sentences.mood(plain).name, *(name for name, matches in found.items() if matches)]


def _said_outright(sentence: Sentence, plain: str) -> Sentence | None:
    lesson = sentence.lesson
    if not _REQUEST.match(lesson):
        if not cues.WITHDRAWAL.match(lesson) and (defined := definitions.stated_within(lesson)):
            return _defining(sentence, defined)
        if cues.WITHDRAWAL.search(lesson):
            return replace(sentence, act=Act.WITHDRAW, kind="preference")
    if cues.RULE.search(lesson) or _EXCLUDES_MORE.match(lesson):  # exclusions add up, so that amends nothing
        return replace(sentence, act=Act.PREFER, kind="rule")
    is_lasting = cues.SAID_TO_LAST.search(plain)
    if is_lasting and (it := definitions.shaped(lesson)) and it.wording == lesson and definitions.is_criterion(it.body):
        return _defining(sentence, it)
    kind = "preference" if sentence.temporary or is_lasting else "term"
    if cues.AMENDMENT.match(lesson):
        return replace(sentence, act=Act.AMEND, kind=kind)
    if kind == "preference" or cues.PREFERENCE.search(lesson):
        return replace(sentence, act=Act.PREFER, kind="preference")
    return replace(sentence, act=Act.REMEMBER) if _SAID_TO_REMEMBER.match(plain) or cues.ROLE.match(lesson) else None


def _meant(sentence: Sentence, intent: Intent) -> Sentence:
    """A definition whose key cannot be made out is kept as a fact, which search finds by its words."""
    if intent.label == "define" and (defined := definitions.shaped(sentence.lesson)):
        return _defining(sentence, defined)
    if intent.label == "amend" and sentence.act is not Act.REMEMBER:
        return replace(sentence, act=Act.AMEND)
    if intent.label in ("prefer", "withdraw"):
        return replace(sentence, act=Act[intent.label.upper()], kind="preference")
    return sentence if sentence.act else replace(sentence, act=Act.REMEMBER)


def _defining(sentence: Sentence, it: Definition) -> Sentence:
    return replace(
        sentence, mood=Mood.STATEMENT, act=Act.DEFINE, lesson=it.wording, kind=it.kind, key=it.key, body=it.body
    )


@lru_cache(maxsize=8)  # a call reads its question for the journal, and again for recall
def read(message: str) -> tuple[Sentence, ...]:
    """The sentences of a message, each with what it teaches. One that leans on the one before takes that in."""
    found: list[Sentence] = []
    for number, text in enumerate(sentences.split(clip(message, READ_LIMIT))):
        sentence = _read_sentence(text, is_weighed=number < _MOST_WEIGHED)
        is_short = found and len(found[-1].text) + len(sentence.text) <= LONGEST_SENTENCE
        found += _together(found.pop(), sentence) if is_short else [sentence]
    return tuple(found)


def _together(before: Sentence, sentence: Sentence) -> list[Sentence]:
    sets_the_scene = sentence.mood is Mood.QUESTION and _SETS_THE_SCENE.match(before.text)
    if sets_the_scene and not (before.key or before.act is Act.WAIVE or cues.SAID_TO_LAST.search(before.text)):
        return [Sentence(before.text, Mood.QUESTION), sentence]
    said = _TRAILER.sub("", sentence.text.replace("’", "'"), count=1)
    said = said.strip("()")
    if not (before.act or sentence.key or said.endswith("?")) and (defined := definitions.gloss(before.text, said)):
        return [before, _defining(replace(sentence, text=defined.wording), defined)]
    # As in "Those are only tests. Skip them from now on."
    leans_back = sentence.act in (Act.PREFER, Act.WITHDRAW) and _LEANS_BACK.match(sentence.lesson)
    if leans_back and before.act not in (Act.DEFINE, Act.WAIVE):
        return [replace(sentence, text=f"{before.text} {sentence.text}", lesson=f"{before.text} {sentence.lesson}")]
    return [before, sentence]


def opening(text: str) -> Sentence | None:
    """The first sentence, by its set phrases alone. None if it asks, or is for one question."""
    plain = next(iter(sentences.split(text)), "").replace("’", "'")
    sentence = Sentence(plain, Mood.STATEMENT, lesson=_lesson_in(plain))
    if not terms(sentence.lesson) or _OPEN_QUESTION.search(sentence.lesson) or cues.ONCE.search(plain):
        return None
    return _said_outright(sentence, plain) or sentence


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
    asks_in_full = any(_ASKS_IN_FULL.search(it.text) and len(terms(it.text)) > 2 for it in message)
    return sentences.refers_back(opening.text) or bool(opening.act and not asks_in_full)


def stands_alone(text: str) -> bool:
    """Whether the message asks for something, and neither teaches nor needs an earlier one to be understood."""
    message = read(text)
    asks = any(sentence.mood is not Mood.SMALL_TALK for sentence in message) and not verdicts.rejects(text)
    return asks and not is_follow_up(message) and not any(sentence.act for sentence in message)
