"""What one sentence does: define, set a standing preference, state a fact, or change or withdraw one of those."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from memori_sql.text import cues, definitions, intents, sentences
from memori_sql.text.definitions import LONGEST_SENTENCE, Definition
from memori_sql.text.intents import Intent
from memori_sql.text.sentences import NO_CONDITION, Mood, pattern
from memori_sql.text.words import terms

# By the chance that a sentence teaches:
_TAUGHT = 0.6  # it is learned with no set phrase and no model
_TAUGHT_IN_A_REQUEST = 0.75
_SURE = 0.97  # that a request teaches, where it is open in which way
_WITHDRAWN = 0.45
_AMENDED = 0.35
_BELIEVED = 0.1  # what a model extracts from it needs no review
_BELIEVED_IF_UNCLEAR = 0.45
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
    body: str = ""  # what the key is said to be; or for a withdrawal, the very lesson that is taken back

    @property
    def tells(self) -> bool:
        """Whether it says something that outlasts the question."""
        return self.act is not Act.WAIVE and self.mood is Mood.STATEMENT

    @property
    def lacks_a_key(self) -> bool:
        """Whether it defines something whose name could not be made out."""
        return self.act is Act.REMEMBER and self.kind == "term"

    @property
    def may_tell(self) -> bool:
        return self.act is not Act.WAIVE and self.mood in (Mood.STATEMENT, Mood.UNCLEAR)


_LEAD_IN = pattern(
    rf"""^(?:(?:actually|also|and|but|so|ok|okay|oh|oops|no(?=,)|well|hi|hey|now|please|btw|by the way|correction
    |update|wait|fyi|one more thing|to be clear|before we start|for (?:me|us|our purposes)|a?round here
    |in our (?:company|team|business|world)|{cues.LASTING}|(?:note|remember),? (?:{cues.LASTING}),? that)[,:]?[ ]
    |(?:{cues.FOR_NOW}|{cues.REMEMBER}|{cues.BY_THE_WAY}|{cues.LASTING_ZH}|另外|还有(?=，)|对了|其实|现在|好的|不对
    |请)[,:，：]? ?)+"""
)
_TRAILER = pattern(rf"(?:,? (?:{cues.LASTING}|{cues.FOR_NOW}|please|pls|btw|now|instead|thanks|ok))*[\s.!;,。！；，]*$")
_ENDS_IN_INSTEAD = pattern(r" instead\W*$")
_SAID_FOR_NOW = pattern(rf"^(?:\w+,? ){{0,2}}(?:{cues.FOR_NOW})|(?:{cues.FOR_NOW})\W*$")
_SAID_TO_REMEMBER = pattern(rf"^(?:\w+,? )?(?:{cues.REMEMBER})")
_OPEN_QUESTION = pattern(
    rf"""^(?:how(?! we)|what(?! i\b)|which|who|why|where{NO_CONDITION}|when (?:is|was|did)|is|are|was|were|does|did
    |do (?!not|that|this|it))\b
    |(?:多少|哪|什么)(?!.*都)|[吗呢]\W*$|[?？]$"""
)
_REQUEST = pattern(
    r"""^(?:show|give|find|get|tell|fetch|pull|calculate|compute|explain|identify|compare|select)\b|^(?:列出|显示|查询
    |找出|统计)
    |^(?:list|count|name|state|display) (?:(?:me|us|the|all|an?|every)\b|.* (?:who|that|which|whose)\b)"""
)
_HOLDS_A_QUERY = pattern(r"(?-i:SELECT .* FROM) |\bselect \w+[(,].* from ")
_POLITE_QUESTION = pattern(r"^(?:(?:can|could|would|will) you|can we)(?: please)? ")
_EXCLUDES_MORE = pattern(
    r"""^(?:add|put) .+ (?:to|on|in|among) (?:what|(?:the|my|our|those)\b(?:(?! (?:and|but|so) )[^,])*?)
    [ ](?:(?:leave|keep|filter|left|kept|filtered) out|exclu\w+|ignore[sd]?|skip(?:ped)?)\b"""
)
_A_WISH = pattern(r"(?:exclude|omit|skip|ignore|(?:leave|keep|filter)(?: \S+){0,4}? out)\b|[以往今]后")


def read(text: str, *, is_weighed: bool = True) -> Sentence:
    """Unless `is_weighed`, only set phrases count."""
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
    is_believed = intent.teaches >= (_BELIEVED if mood is Mood.STATEMENT else _BELIEVED_IF_UNCLEAR)
    return Sentence(text, Mood.STATEMENT if is_believed else Mood.UNCLEAR)


def _is_likely_enough(meant: Sentence, mood: Mood, intent: Intent) -> bool:
    """A change or a withdrawal needs less, since it does nothing unless it also names a memory."""
    if _HOLDS_A_QUERY.search(meant.text):  # which is a correction, and teaches an example
        return False
    if mood is Mood.QUESTION:
        return meant.act is not Act.REMEMBER and (intent.chance >= _TAUGHT_IN_A_REQUEST or intent.teaches >= _SURE)
    return intent.teaches >= (
        _AMENDED if meant.act is Act.AMEND else _WITHDRAWN if meant.act is Act.WITHDRAW else _TAUGHT
    )


def _lesson_in(plain: str) -> str:
    lesson = _LEAD_IN.sub("", plain)
    if _POLITE_QUESTION.match(lesson):
        lesson = _POLITE_QUESTION.sub("", lesson).rstrip("?")
    return trimmed(lesson)


def trimmed(plain: str) -> str:
    return _TRAILER.sub("", plain, count=1)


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
            return defining(sentence, defined)
        if cues.WITHDRAWAL.search(lesson):
            return replace(sentence, act=Act.WITHDRAW, kind="preference")
    if cues.RULE.search(lesson) or _EXCLUDES_MORE.match(lesson):  # exclusions add up, so that amends nothing
        return replace(sentence, act=Act.PREFER, kind="rule")
    is_lasting = cues.SAID_TO_LAST.search(plain)
    if is_lasting and (it := definitions.shaped(lesson)) and it.wording == lesson and definitions.is_criterion(it.body):
        return defining(sentence, it)
    kind = "preference" if sentence.temporary or is_lasting else "term"
    if cues.AMENDMENT.match(lesson):
        return replace(sentence, act=Act.AMEND, kind=kind)
    if kind == "preference" or cues.PREFERENCE.search(lesson):
        return replace(sentence, act=Act.PREFER, kind="preference")
    return replace(sentence, act=Act.REMEMBER) if _SAID_TO_REMEMBER.match(plain) or cues.ROLE.match(lesson) else None


def _meant(sentence: Sentence, intent: Intent) -> Sentence:
    """A definition whose key cannot be made out is kept without one, and search finds it by its words."""
    if intent.label == "define" and (defined := definitions.shaped(sentence.lesson)):
        return defining(sentence, defined)
    if intent.label == "define" and not sentence.act:
        return replace(sentence, act=Act.REMEMBER, kind="term")
    if intent.label == "amend" and sentence.act is not Act.REMEMBER:
        instead = " instead" if _ENDS_IN_INSTEAD.search(sentence.text) else ""
        is_a_wish = _A_WISH.match(sentence.lesson) or intent.prefers >= _TAUGHT
        kind = "preference" if is_a_wish else sentence.kind  # if it amends nothing
        return replace(sentence, act=Act.AMEND, kind=kind, lesson=sentence.lesson + instead)
    if intent.label in ("prefer", "withdraw"):
        return replace(sentence, act=Act[intent.label.upper()], kind="preference")
    return sentence if sentence.act else replace(sentence, act=Act.REMEMBER)


def defining(sentence: Sentence, it: Definition) -> Sentence:
    return replace(
        sentence, mood=Mood.STATEMENT, act=Act.DEFINE, lesson=it.wording, kind=it.kind, key=it.key, body=it.body
    )


def opening(text: str) -> Sentence | None:
    """The first sentence, by its set phrases alone. None if it asks, or is for one question."""
    plain = next(iter(sentences.split(text)), "").replace("’", "'")
    sentence = Sentence(plain, Mood.STATEMENT, lesson=_lesson_in(plain))
    if not terms(sentence.lesson) or _OPEN_QUESTION.search(sentence.lesson) or cues.ONCE.search(plain):
        return None
    return _said_outright(sentence, plain) or sentence
