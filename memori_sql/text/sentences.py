"""Splits a message into sentences, and tells those that ask from those that tell."""

import re
from enum import Enum, auto

from memori_sql.text.words import CJK


def pattern(source: str) -> re.Pattern[str]:
    """Compile a case-blind pattern laid out over lines. A line break and its indent vanish; spaces count."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE | re.ASCII)


NO_CONDITION = r"(?![^?]*, (?:we|i|it|they|that)\b| \w+ing\b)"  # as in "where it is over 9, we call it late"
_ASKS = rf"""how|what|what'?s|which|who|whose|why|(?:where|when){NO_CONDITION}|is|are|was|were|do(?! not)|does|did|can
    |could|would|will|has|have"""
# The second group are nouns as often as verbs: "order the rows", but "order totals include tax".
_REQUESTS = r"""show|give|find|get|tell|fetch|calculate|compute|compare|provide|identify|indicates?|select
    |write|generate|plot|describe|explain|mention|specify|pull|determine|enumerate|locate|lists|export|check|verify
    |(?:list|count|display|return|name|state|rank|sort|order|group|break|sum|run)
    (?!(?: (?!(?:the|all|that|which|who|whose|if|where)\b)[\w-]+){0,2}
    [ ](?:is|are|should|must|means?|refers?|includes?|excludes?)\b(?! [^.]*\?))"""
AN_ASIDE = r"(?:you know,|i\.?e\.?|that is,|meaning|by which i mean|thats) |即(?![使便可时将])|也就是"
_BOUNDARY = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bNo\.(?= \d))(?<!\b[A-Z]\.[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)"
    r"(?:(?<=[.!?;])|(?<=[.!?][\"”']))\s+"
    r"|(?<=[。！？；])|(?<![:：,\s])[ \t\r]*\n\s*"
)
# Where one sentence goes on to a second thing: "X means Y, so how many ...", "... and Z means W".
_NEXT_CLAUSE = pattern(
    rf"""(?:[,:]| [-–—]) (?:so |and |then |now )*
    (?=(?:what|which(?! is| are| means| refers))\b[^?]*\?$|(?:how (?:many|much)|can (?:you|u))\b)
    |(?:, (?:so|now|and then)|(?<="),| [-–—]) (?=(?:please )?(?!count (?:it|them) )(?:{_REQUESTS})\b)
    | [-–—] and |(?<=please), and[ ]
    |(?:,? and|,) (?=(?:(?!and |or |which |that |this |it )[\w"'“”-]+ ){{1,3}}(?:means|refers to|stands for) )
    |,? and (?=(?:i|we) (?:call|define|consider|only|always|never|prefer) |call |define |from now on
    |(?:always|never) (?!comes? |have |has |pays? |\w+ed )
    |in future .{{10}}|around here )|, and (?=[\w-]+(?: [\w-]+)? is [^,]*(?:divided by|minus|plus))
    |，(?=[^，]*(?:多少|哪[些个家]|几[个家条])(?!.*都)[^，]*$)|，(?=[^，]{{1,12}}(?:是指|指的是|就是[^，]*(?:除以|减去
    |扣掉)))|，(?=另外|对了|还有，)
    |，(?=(?:先|再|请|帮我|重新|按[^，]{{1,6}})*(?:看[下看]|查一?下|[拉算排数]一?下|统计一?下)[^，]*$)
    |(?:, |，)(?={AN_ASIDE})
    |(?<=算[^，]{{2}})，(?=[^，]*\d[^，]*算)"""
)
_CONTINUES = pattern(
    r"^(?:from now on|going forward|for now|actually|also|by the way|remember|oh|ok|okay|so|从现在起|以后|今后)$"
)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")

_QUESTION = pattern(
    rf"""[?？]\W*$|^(?:(?:ok|okay|now|and|so|also|then|please|just|only|hi|hey|thanks)\W+)*(?:{_ASKS}|{_REQUESTS})\b
    |^(?:among|of|for|in|from|between)\b.*, (?:please )?(?:{_ASKS}|{_REQUESTS})\b|^(?:among|out of|of)\b
    |^(?:i|we)(?: want| need| would like|'d like) (?:to (?:see|know|find|get)|a list|the )
    |多少|哪|什么|怎么|是否|是不是|有没有|啥|来着|几[个位条家次]|[吗呢]\W*$
    |^(?:请|帮我|帮忙|给我|再|先|重新)*(?:列出|显示|查询|查找|查一?下|找出|统计|计算|返回|给出|告诉|看[看下]|导出
    |[拉算排]一?下|对比)"""
)
_AGREEMENT = (
    r"yes|yep|yeah|sure|ok|okay|correct|right|exactly|agreed|sounds good|that's right|do that|go ahead"
    r"|是的|对|好的?|可以|没错"
)
_SMALL_TALK = pattern(
    rf"""^(?:(?:{_AGREEMENT}|hi|hello|hey|there|thanks|thank you|a lot|so much|great|nice|cool|perfect|good
    |morning|please
    |afternoon|bye|no|nope|got it|never mind|that's all|that is all|for now|for today|你好|您好|谢谢|再见)(?![a-z])
    |[\s!-/:-@。，！～])*+$"""
)
_AGREES = pattern(rf"^(?:{_AGREEMENT})(?![a-z{CJK}])(?!.*(?:\b(?:but|not|no|instead)\b|不|但))")
_ASSERTS = pattern(
    r"""\b(?:i|we|my|our|is|are|has|should|must|means|uses?|starts?|ends?|stores?|holds?|contains?|joins?
    |(?:is|are|do|does)n't|do not)\b
    |我|是|应该|必须|不要|表示"""
)
_REFERS_BACK = pattern(
    r"""\b(?:of|among|for|from|are|were|about|to|with|by|in|only|just|sort|group|rank|show|list|count|split|break)
    [ ](?:those|these|them)\b(?! (?:who|that|which|with|whose|having)\b)
    |\b(?:that|those|these|same|previous|last|earlier) (?:ones?|query|question|results?|list|report|numbers|rows
    |thing)\b
    |^(?:ok\W+|now\W+)?(?:and |what about |how about |same |now |(?:break|sort|split|group|run|do) (?:it|that)\b)
    |\b(?:as before|instead\W*$|again\W*$)|^(?:what|who|where) (?:is|are|was|were) (?:their|they)\b
    |^(?:那么?|其中|这些|那些|他们|它们|再)|这些|那些|刚才|上次|上一个|呢\W*$"""
)


class Mood(Enum):
    QUESTION = auto()  # or a request for data
    STATEMENT = auto()
    SMALL_TALK = auto()
    REMARK = auto()  # a statement that is of the moment: "that looks too high"
    UNCLEAR = auto()  # "bed occupancy october", or a language that these patterns do not know


def split(text: str) -> list[str]:
    found: list[str] = []
    for sentence in _BOUNDARY.split(text):
        sentence = _BULLET.sub("", " ".join(sentence.split()))
        start = 0
        for joint in _NEXT_CLAUSE.finditer(sentence):
            if not _CONTINUES.match(sentence[start : joint.start()]):
                found.append(sentence[start : joint.start()])
                start = joint.end()
        found.append(sentence[start:])
    return [sentence for sentence in found if sentence]


def mood(sentence: str) -> Mood:
    sentence = sentence.replace("’", "'")
    if _SMALL_TALK.match(sentence):
        return Mood.SMALL_TALK
    if _QUESTION.search(sentence):
        return Mood.QUESTION
    return Mood.STATEMENT if _ASSERTS.search(sentence) else Mood.UNCLEAR


def is_a_fragment(clause: str) -> bool:
    """Whether a clause that was split off is a few words that assert nothing, as "all regions" in a question."""
    return clause[-1].isalpha() and clause.isascii() and len(clause.split()) <= 4 and mood(clause) is Mood.UNCLEAR


def agrees(message: str) -> bool:
    """Whether the message opens by accepting what the assistant proposed."""
    return bool(_AGREES.match(message.strip().replace("’", "'")))


def refers_back(sentence: str) -> bool:
    """Whether the sentence leans on an earlier question: "how many of those ...", "and in Texas?"."""
    return bool(_REFERS_BACK.search(sentence))
