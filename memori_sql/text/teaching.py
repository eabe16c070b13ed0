"""Recognises explicit teaching: definitions, standing preferences, facts to remember, and their withdrawal."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from memori_sql.text import sentences, verdicts
from memori_sql.text.cleaning import clip
from memori_sql.text.sentences import Mood, pattern
from memori_sql.text.words import CJK, terms

READ_LIMIT = 8_000  # characters of one message that are read for teaching and for search terms
_LONGEST_SENTENCE = 1_000


class Act(Enum):
    DEFINE = auto()
    AMEND = auto()  # a new value for a definition, if there is one: "make high-risk 700"
    PREFER = auto()
    REMEMBER = auto()
    WITHDRAW = auto()
    WAIVE = auto()  # an exception for this one question


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence of a message. `act` is None unless it teaches in so many words."""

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


_FOR_GOOD = r"""from now on|going forward|moving forward|from here on(?: out)?|henceforth
    |(?:in|for|from) (?:all|every)(?: of| my| future)* (?:query|queries|questions?|reports?|answers?)"""
# These also end plain requests: "orders with a delivery date in the future".
_LASTING = rf"{_FOR_GOOD}|from today(?: on)?|in (?:the )?future|by default|as a rule"
# "以后到期的贷款" asks for loans that fall due later; "以后都……" sets a rule.
_ORDERS_ZH = "(?=[，,]|.{0,8}(?:只|都|请|不[要再用]|别|用|按|把|默认|一律|总是|排除|包[括含]|显示|保留))"
_LASTING_ZH = f"从现在起|从现在开始|从今以后|从今往后|从今天起|(?:今后|以后|往后){_ORDERS_ZH}"
_FOR_NOW = rf"""(?:just |only )?(?:for now|for the (?:moment|time being)|(?:just )?for today(?=,)
    |(?:for|in|during) (?:the rest of )?this (?:session|conversation|chat))
    |(?:暂时|今天先){_ORDERS_ZH}|在?本次(?:会话|对话)中?"""
_ONCE = pattern(
    r"""\b(?:this time(?! (?:of|last|next|period|range|frame|zone))|(?:just )?this once|for once|as a one-off
    |(?:for|in|on) this (?:one|query|question|report|request)(?! (?:period|type|date|year|month|week)))\b
    |这一?次|仅此一次|本次(?!会话|对话)"""
)
_REMEMBER = (
    r"(?:please )?(?:remember|keep in mind|bear in mind|note|fyi|for the record)(?: that\b|:|,"
    r"|(?= (?:our|my|the|i|we|to) ))|请?记住"
)
_LEAD_IN = pattern(
    rf"""^(?:(?:actually|also|and|but|so|ok|okay|oh|no|well|hi|hey|now|please|btw|by the way|correction|update|wait
    |one more thing|to be clear|just so you know|for (?:me|us)|in our (?:company|team|business|world)|around here
    |{_LASTING})[,:]? |(?:{_FOR_NOW}|{_REMEMBER}|{_LASTING_ZH}|另外|对了|其实|现在|好的|请)[,:，：]? ?)+"""
)
_TRAILER = pattern(rf"(?:,? (?:{_LASTING}|{_FOR_NOW}|please|now|instead|thanks|ok))*[\s.!;,。！；，]*$")

_KEY = r"(?P<key>[^,;:?，]{1,80}?)"
_QUOTED_KEY = r"""["“'‘「](?P<key>[^"”'’」]{1,80})["”'’」]"""
_BODY = r"(?P<body>.+)"
_WE = r"(?:(?:i|we)(?:'ll| will| now| usually)? |let's |let us )"
_CALCULATED = r"(?:is|are|should be) (?:now )?(?:calculated|computed|measured) (?:as|by)"
_DEFINITIONS = [
    pattern(f"^{source}$")
    for source in (
        rf"(?:{_WE}|can we |i'd like to |i want to )?(?:re)?define {_KEY} (?:as|to be|to mean):? {_BODY}",
        rf"(?:by|when(?:ever)? (?:i|we) (?:say|ask for|ask about|mention|talk about)) {_KEY},? (?:i|we) (?:mean"
        rf"|am referring to) {_BODY}",
        rf"(?:change|update|set) (?:the |my |our )?definition of {_KEY} to:? {_BODY}",
        rf"(?:the |my |our )?definition of {_KEY} is:? {_BODY}",
        rf"""{_KEY},? (?:now |just |always |really |here )?(?:means|(?:should|will) (?:now )?mean|refers? to|stands for
        |(?:is|are) (?:now )?defined as|is (?:short|shorthand|our term|my term|another word) for
        |{_CALCULATED}):? {_BODY}""",
        rf"{_WE}?(?:call|consider|label|treat|count|refer to) (?P<body>.+?) (?:as |to be )?{_QUOTED_KEY}(?: \w+)?",
        rf"{_WE}(?:consider|classify|treat|count|refer to) (?P<body>.+) (?:as|to be) {_KEY}",
        rf"{_WE}(?:call|consider) (?P<body>.+ .+?) (?:an? )?(?P<key>[a-z][\w-]+)",
        rf"(?P<body>.+?) (?:counts? as|(?:is|are) (?:considered(?: to be| as)?|what (?:i|we) call)) {_KEY}",
        rf"(?:an? )?{_QUOTED_KEY}(?: \w+)? (?:is|are|mean) {_BODY}",
        r"an? (?P<key>[\w-]+(?: [\w-]+){0,2}) is (?P<body>(?:one|any\w*|someone|an?)\b.* (?:who|whose|that|with) .+)",
        r"(?P<key>[\w-]+(?: [\w-]+){0,2}) are (?P<body>those (?:who|whose|that|with|where) .+)",
        r"(?![^=]* (?:where|with) )(?P<key>[a-z][\w ()%-]{0,60}?) (?:="
        r"|equals) (?P<body>(?!(?:'[^']*'|[\w.-]+)(?:$| and | or )).+)",
        rf"(?:我们?)?[把将]{_KEY}(?:重新)?定义[为成]{_BODY}",
        rf"(?:我们?)?(?:重新)?定义{_KEY}为{_BODY}",
        rf"(?:我们?)?[把将管](?P<body>.+)(?:称为|称作|叫做|叫作|视为|算作){_KEY}",
        rf"我们?(?:所?说的?){_KEY}(?:时，?|，)?(?:指的是|是指|就是|是){_BODY}",
        rf"(?:所谓)?{_KEY}，?(?:现在|改为)?(?:的意思是|意思是|指的是|是指|的定义是|的定义改为|定义为|意味着"
        rf"|的计算方式是|的计算公式是)[:：]?{_BODY}",
        rf"{_QUOTED_KEY}(?:就是|表示|代表|等于|指|是){_BODY}",
        r"(?P<key>[^，我你他]{2,8}?)(?:就是|指(?![标数定南出导示令纹挥]))(?P<body>.{4,})",
    )
]
_SHORT_KEY = r"(?:the )?(?P<key>[\w-]+(?: [\w-]+){0,2}?)(?: threshold| cutoff| limit)?"
_WITH_A_NUMBER = r"(?P<body>.*\d.*)"
_AMENDMENTS = [
    pattern(f"^{source}$")
    for source in (
        rf"(?:let's )?(?:change|update|set|raise|lower|move) {_SHORT_KEY} to {_WITH_A_NUMBER}",
        rf"(?:let's )?make {_SHORT_KEY} (?=below|above|under|over|less|more|at |\W?\d){_WITH_A_NUMBER}",
        rf"{_SHORT_KEY} (?:is now|are now|should (?:now )?be) {_WITH_A_NUMBER}",
        rf"[把将]?(?P<key>[^，]{{2,10}}?)(?:的?(?:标准|阈值|门槛))?(?:改成|改为|调整为){_WITH_A_NUMBER}",
    )
]
_PLAIN_IS = pattern(rf"^(?!the ){_SHORT_KEY} (?:is|are) {_WITH_A_NUMBER}$")
_NOT_A_KEY = pattern(
    r"""^(?:(?:that|this|it|which|they|these|those|i|we|you|he|she|there|if|because|when|where|what
    |how)\b(?-i:(?<![A-Z]{2}))
    |[这那它])|\b(?:that|which|by|no|not|what|who|where|with)$"""
)
_KEY_DRESSING = pattern(
    r"""^(?:the (?:term|word|phrase|metric) |the |an? |our |my )|["“”‘「」`]|(?<!\w)['’]|['’](?!\w)"""
)
_FORMULA = pattern(
    r"""[+*/×÷]| - |\b(?:sum|average|avg|ratio|percentage|share of|divided by|minus|plus|times|count\(|total of
    |number of)
    |除以|减去|乘以|加上|之和|总和|比例|平均"""
)

_POLITELY = (
    r"(?:(?:can|could|would|will) you |please |(?:i|we)(?: want| need|'d like"
    r"| would like) you to |you (?:should|must|can) |make sure (?:to|you) |be sure to |to )*"
)
_WITHDRAWALS = pattern(
    rf"""^{_POLITELY}(?:(?:stop|quit) \w+ing\b|forget\b|never mind (?:the|my|about) |no (?:more|need to)\b|no longer\b
    |(?:drop|remove|cancel|delete|clear|lift|scrap|undo|disregard|ignore) .*\b(?:filter|rule|preference|definition
    |restriction)s?\b)
    |^you (?:can|may) .* again$|^(?:i|we|you)(?:'m| am|'re| are)? no longer\b
    |^(?:(?:i|we|you)(?:'m| am|'re| are)? |please )?(?:don't|do not|not)\b.* (?:anymore|any more|any longer)\b
    |\bno longer (?:applies|apply|holds|needed|matters)\b
    |^(?:我们?|你)?(?:不再|不要再|别再|不用再|不必再|不需要再|不[用必].+了$|停止|忘掉|忘记)
    |^(?:取消|去掉|删除).*(?:规则|过滤|筛选|限制|定义|偏好)"""
)
_RULES = pattern(
    rf"""^{_POLITELY}(?:always|never|don't ever|do not ever) (?!mind\b|\w+[^e]ed\b(?<!embed))
    |^(?:(?!who |that |which )[\w.'-]+ ){1, 6}(?:should|must) (?:always|never)\b
    |^(?:whenever|every time|any time|each time) (?:i|we|you)\b|^when (?:i|we) (?:ask|say)\b.*,
    |^(?:你|查询时，?|所有查询都?)?(?:总是|始终|一律|永远|务必|每次都|千万不要|绝不)|(?:一律|永远不要|都必须|始终要)"""
)
_PREFERENCES = pattern(
    r"""^(?:i|we)(?:'m| am|'re| are)? (?:(?:always|never|usually|generally) (?:want|need|use|look|like|report
    |exclude|include)
    |(?:only|just|mainly|mostly) (?:ever )?(?:interested|cares?|work|deal|look at|handle|cover|focus)|only ever
    |(?:interested|work|care|deal) only|(?:would |much |generally )?prefer|(?:work|deal) (?:\w+ly )?with|focus on
    |(?:don't|do not) care about|not interested in|like (?:my|to see)\b)
    |^(?:i|we)'d (?:prefer|rather)\b(?!.* (?:that|this|it)\b)
    |^my preference is\b
    |^only (?!(?:the|those|these|that|show|list|include|give|return|use|in|for|from|top|first|last|if|when|one)\b)
    [a-z-]+ (?!ones)[a-z]+s$
    |^我们?(?:只关心|只关注|只负责|只对.+感兴趣|更?喜欢|偏好|习惯|主要(?:负责|关注)|不关心)
    |^默认(?=情况|都|只|按|用|使用|显示|排除|不)"""
)
_SAID_TO_LAST = pattern(
    rf"""^(?:(?:ok|okay|so|and|also|but|please|actually|oh),? )*(?:{_LASTING})\b|\b(?:{_FOR_GOOD})(?:,? please)?\W*$
    |^(?:please )?(?:use|sort|order|round|exclude|include|limit|hide|format|filter|assume) .*\b(?:{_LASTING})\W*$
    |^(?:请|那|我们?|你|好的，)*(?:{_LASTING_ZH})"""
)
_SAID_FOR_NOW = pattern(rf"^(?:\w+,? ){{0,2}}(?:{_FOR_NOW})|(?:{_FOR_NOW})\W*$")
_SAID_TO_REMEMBER = pattern(rf"^(?:\w+,? )?(?:{_REMEMBER})")
_ABOUT_US = pattern(
    r"""^(?:our (?:\w+ ){1,3}(?:is|are|starts?|ends?|begins?|runs?|uses?)|my (?:name|role|team|job|region|time ?zone) is
    |i(?:'m| am) (?:an?|the) (?:\w+ ){0,3}(?:analyst|manager|engineer|officer|scientist|lead|director)
    |i work (?:in|at|for|on)
    |we use)\b|^我们的.{1,12}(?:是|从)|^我(?:叫|负责|在.+工作)"""
)
_OPEN_QUESTION = pattern(
    r"^(?:how|what|which|who|why|where|is|are|was|were|does|did|do (?!not))\b|多少|哪|什么|[吗呢]\W*$"
)
_REQUEST = pattern(
    r"""^(?:show|give|find|get|tell|fetch|calculate|compute|explain|identify|列出|显示|查询|找出|统计)\b
    |^(?:list|count|name|state|display) (?:(?:me|us|the|all|an?|every)\b|.* (?:who|that|which|whose)\b)"""
)
_POLITE_QUESTION = pattern(r"^(?:(?:can|could|would|will) you|can we)(?: please)? ")


def _key_and_body(sentence: str, forms: list[re.Pattern[str]]) -> tuple[str, str] | None:
    for form in forms:
        if found := form.match(sentence):
            key = _KEY_DRESSING.sub("", found["key"].strip()).strip()
            if key and len(key.split()) <= 12 and not _NOT_A_KEY.search(key):
                return key, found["body"]
    return None


def defined_in(text: str) -> str | None:
    """What a stored text is a definition of, if it reads like one."""
    found = _key_and_body(" ".join(text[:_LONGEST_SENTENCE].split()), _DEFINITIONS)
    return found[0] if found else None


def _read_sentence(text: str) -> Sentence:
    mood = sentences.mood(text)
    if mood is Mood.SMALL_TALK or len(text) > _LONGEST_SENTENCE:
        return Sentence(text, mood)
    plain = text.replace("’", "'")
    if _ONCE.search(plain):
        return Sentence(text, mood, Act.WAIVE, plain)
    lesson = _LEAD_IN.sub("", plain)
    if _POLITE_QUESTION.match(lesson):
        lesson = _POLITE_QUESTION.sub("", lesson).rstrip("?")
    lesson = _TRAILER.sub("", lesson, count=1)
    if not terms(lesson) or lesson.endswith(("?", "？")) or _OPEN_QUESTION.search(lesson):
        return Sentence(text, mood)
    temporary = bool(_SAID_FOR_NOW.search(plain))

    lasting = bool(_SAID_TO_LAST.search(plain))

    def teaches(act: Act, kind: str, key: str | None = None, wording: str = lesson, body: str = "") -> Sentence:
        return Sentence(text, Mood.STATEMENT, act, wording, kind, key, temporary, body)

    if _WITHDRAWALS.search(lesson):
        return teaches(Act.WITHDRAW, "preference")
    if not _REQUEST.match(lesson) and (defined := _key_and_body(lesson, _DEFINITIONS + [_PLAIN_IS] * lasting)):
        key, body = defined
        verb = "是指" if re.search(f"[{CJK}]", lesson) else " means "
        wording = lesson if _KEY_DRESSING.sub("", lesson).startswith(key) else f"{key}{verb}{body}"
        return teaches(Act.DEFINE, "metric" if _FORMULA.search(body) else "term", key, wording, body)
    if _RULES.search(lesson):
        return teaches(Act.PREFER, "rule")
    if _PREFERENCES.search(lesson) or lasting or temporary:
        return teaches(Act.PREFER, "preference")
    if _SAID_TO_REMEMBER.match(plain) or _ABOUT_US.search(lesson):
        return teaches(Act.REMEMBER, "fact")
    if amended := _key_and_body(lesson, _AMENDMENTS):
        return teaches(Act.AMEND, "term", amended[0], body=amended[1])
    return Sentence(text, mood)


@lru_cache(maxsize=8)  # a call reads its question for the journal, and again for recall
def read(message: str) -> tuple[Sentence, ...]:
    """The sentences of a message, each with what it teaches."""
    return tuple(map(_read_sentence, sentences.split(clip(message, READ_LIMIT))))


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
    """False for a message of plain questions and small talk, which is not worth a model call."""
    return sentences.agrees(message) or any(
        sentence.act is not Act.WAIVE and sentence.mood in (Mood.STATEMENT, Mood.UNCLEAR) for sentence in read(message)
    )


def is_follow_up(message: Sequence[Sentence]) -> bool:
    """Only the opening can lean on an earlier turn. Later sentences lean on the opening."""
    opening = next((sentence for sentence in message if sentence.mood is not Mood.SMALL_TALK), None)
    return opening is not None and (
        opening.act is Act.WAIVE or (not opening.act and sentences.refers_back(opening.text))
    )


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
    """The kind and key of text that is handed over as a memory, and so needs no sign that it should last."""
    first = next(iter(read(text)), None)
    if first is not None and first.act in (Act.DEFINE, Act.PREFER):
        return first.kind, first.key
    states = text[:5].lower() in ("only ", "don't") and _MAIN_VERB.match(text[:_LONGEST_SENTENCE])
    return ("preference" if _DIRECTIVE.match(text) and not states else "fact"), None
