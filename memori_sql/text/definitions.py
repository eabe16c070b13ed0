"""Finds what a sentence defines, and as what."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from memori_sql.text.sentences import pattern
from memori_sql.text.words import CJK

LONGEST_SENTENCE = 1_000
_MOST_CLAUSES = 6


class Definition(NamedTuple):
    key: str
    body: str
    wording: str  # as it would be remembered

    @property
    def kind(self) -> str:
        return "metric" if _FORMULA.search(self.body) else "term"


def _forms(*sources: str) -> list[re.Pattern[str]]:
    return [pattern(f"^{source}$") for source in sources]


_KEY = r"(?P<key>[^,;:?，]{1,80}?)"
_QUOTED_KEY = r"""["“'‘「](?P<key>[^"”'’」]{1,80})["”'’」]"""
_BODY = r"(?P<body>.+)"
_WE = r"(?:(?:i|we)(?:'ll| will| now| usually)? |let's |let us )"
_LOCALLY = r"(?: (?:here|for (?:us|me)|(?:in|on|at) (?:our|this|my) \w+))?"
_CALCULATED = r"(?:is|are|should be) (?:now )?(?:calculated|computed|measured) (?:as|by)"
# Each of these says in so many words that it defines something.
_STATED = _forms(
    rf"(?:{_WE}|can we |i'd like to |i want to )?(?:re)?define {_KEY} (?:as|to be|to mean):? {_BODY}",
    rf"(?:by|with|(?:when(?:ever)?|if) (?:i|we) (?:ever )?(?:say|ask for|ask about|mention|talk about)) {_KEY},? "
    rf"(?:(?:i|we) (?:always |just )?(?:mean|am referring to)|that's|that means) {_BODY}",
    rf"(?:change|update|set) (?:the |my |our )?definition of {_KEY} to:? {_BODY}",
    rf"(?:the |my |our )?definition of {_KEY} is:? {_BODY}",
    rf"""{_KEY},? (?:now |just |always |really |here )?(?:means|(?:should|will) (?:now )?mean|refers? to|stands for
    |denotes
    |(?:is|are) (?:now )?defined as|is (?:just )?(?:short|(?:our )?shorthand|(?:our|my) (?:term|word|name)
    |another word) for
    |{_CALCULATED}):? {_BODY}""",
    rf"(?:treat|read|understand) {_QUOTED_KEY} (?:as|to mean) {_BODY}",
    rf"""{_WE}?(?:call|(?<=s )name|consider|label|treat|count
    |refer to) (?P<body>.+?) (?:as |to be )?{_QUOTED_KEY}(?: \w+|, .*)?""",
    rf"(?P<body>[^,]+\d[^,]*), {_WE}call (?:that|those|them|it) {_KEY}",
    rf"{_WE}(?:call|consider) (?P<body>\S+ .+?) (?:it |them )?an? (?P<key>[a-z][\w-]+(?: [a-z][\w-]+)?)",
    rf"{_WE}(?:consider|classify|treat|count|refer to) (?P<body>.+) (?:as|to be) {_KEY}",
    rf"{_WE}(?:call|consider) (?P<body>(?!.* (?:if|when|once) |(?:that|those|them) \w+ \S+$)\S+ .+?) "
    r"(?P<key>[a-z][\w-]+)",
    rf"""(?P<body>.+?)(?<! never)(?<! not)(?<!n't),? (?:counts? as|qualif(?:y|ies) as
    |(?:is|are|gets?) (?:considered(?: to be| as)?
    |class(?:ifi)?ed as|known as|designated(?: as)?|termed|regarded as)
    |(?:is|are|it's|that's) what (?:\w+ ){{1,2}}(?:call|term)s?) (?!.* (?:if|when|once|where) ){_KEY}
    {_LOCALLY}""",
    rf"(?:an? )?{_QUOTED_KEY}(?: \w+)? (?:is|are|mean) {_BODY}",
    r"an? (?P<key>[\w-]+(?: [\w-]+){0,2}) is (?P<body>(?:one|any\w*|someone|an?)\b.* (?:who|whose|that|with) .+)",
    r"(?P<key>[\w-]+(?: [\w-]+){0,2}) are (?P<body>those (?:who|whose|that|with|where) .+)",
    r"(?![^=]* (?:where|with) )(?!.*, [\w ]+ = )(?P<key>[a-z][\w ()%-]{0,60}?) (?:="
    r"|equals) (?P<body>(?!(?:'[^']*'|[\w.-]+)(?:$| and | or )|(?-i:[A-Z]\w+ [A-Z]\w+$)).+)",
    rf"(?:我们?)?[把将]{_KEY}(?:重新)?定义[为成]{_BODY}",
    rf"(?:我们?)?(?:重新)?定义{_KEY}为{_BODY}",
    rf"(?:我[们行司院校]?|公司)?[把将管](?P<body>.+)(?:称为|称作|叫做|叫作|视为|算作|列为){_KEY}",
    rf"(?P<body>.+)，[^，]{{0,4}}就是(?:我们?|咱们?)(?:常|所)?[说讲]的{_KEY}",
    rf"(?P<body>.+?)，?(?:我们|咱们?)[管把][他它这]\S?叫做?{_KEY}",
    rf"""(?:以后|听到)?我们?(?:平时|一般|常)?(?:所?[说讲]的?+)(?!是){_KEY}(?:时，?|，)?(?:指的是|是指|就是|是
    |你?就理解[成为]){_BODY}""",
    rf"""(?:所谓)?{_KEY}，?(?:现在|改为)?(?:(?<![板导他她理])的意思是|(?<!的)意思是|指的是|是指|系指|的定义是
    |的定义改为|定义为"""
    rf"|的计算方式是|的计算公式是|的?口径[是为])[:：]?{_BODY}",
    rf"{_QUOTED_KEY}(?:就是|表示|代表|等于|指|是){_BODY}",
    r"""(?:所谓)?(?P<key>[^，我你他]{2,8}?)(?<!的)(?:嘛|呢|，|在我们这[儿里边])?
    (?:就是(?!比|上不)|指(?![标数定南出导示令纹挥明]))(?P<body>.{4,})""",
)

_NAME = r"(?P<key>[\w-]+(?: [\w-]+){0,3}?)(?: \([\w -]+\))?"
_SHORT = r"(?P<key>[\w-]+(?: [\w-]+)??)"
_NAME_ZH = r"(?P<key>[^，：:=\s]{2,10}?)"
_WE_ZH = r"(?:(?:我们|咱们?)(?:公司|这边|这里|这儿|内部|部门)?的?)?"
# These have only the shape of a definition, which other sentences have too. The likeliest come first.
_SHAPED = _forms(
    rf"""(?:{_WE}(?:call|consider|count|flag) )?(?:an? |any )?(?:\w+ ){{1,2}}(?:only )?
    (?:(?:is|are|counts? as|qualif(?:y|ies) as|becomes?) (?:only )?(?:deemed |considered |called )?)(?:an? )?{_SHORT}
    {_LOCALLY} (?:only )?(?:if|once|when|where|after) {_BODY}""",
    rf"""(?:\w+ ){{1,2}}(?:call|consider|count|flag|class)(?:e?s)? an? \w+ (?:as )?(?:an? )?{_SHORT} (?:if|once
    |when) {_BODY}""",
    rf"""(?:if|when|once|where) (?P<body>.+?),? (?:we (?:consider|call|count|class|treat|refer to) (?:it|them|the \w+)
    (?: as)?|it's|that's|it is|they're) (?:an? )?{_SHORT}""",
    rf"""(?:{_WE}|you )(?:arrive at|work out|calculate|compute|get|measure) (?:the |our )?(?!it |that ){_NAME}
    [ ](?:by|as|like|from) {_BODY}""",
    rf"{_WE}(?:call|consider) (?:it|that|them) (?:an? )?{_SHORT} (?:if|when|once) {_BODY}",
    rf"for (?:the |our )?{_NAME},? (?:you|u|we|just) {_BODY}",
    rf"to (?:get|calculate|compute|work out|qualify as|count as) (?:the |an? )?{_NAME}(?:,| you) {_BODY}",
    rf"an? (?:\w+'s )?{_NAME}{_LOCALLY} (?:is|has|needs) {_BODY}",
    rf"{_NAME}{_LOCALLY} (?:is|are) (?:just |now )?(?P<body>(?:any\w*|those|the ones|every\w*|when|an?)\b.+)",
    rf"(?!the ){_NAME} covers (?!the (?:last|first)){_BODY}",
    rf"(?P<body>.+) is what {_NAME} (?:is|means)\b.*",
    rf"""(?P<body>.+) (?:is|are|makes? up) (?:an?|our|called|labell?ed) (?P<key>(?!problem|concern|lot
    |bit)[a-z-]+(?: [a-z-]+)?)
    {_LOCALLY}""",
    rf"(?:treat|read) {_NAME} as {_BODY}",
    rf"{_SHORT} being {_BODY}",
    rf"(?!(?:goal|title|next|task|filter)\b){_NAME}(?::| ?-+>| ?=>) (?!(?:find|show|list|count) ){_BODY}",
    rf"{_NAME} (?:should be understood as|is understood as) {_BODY}",
    rf"""(?:所谓)?{_WE_ZH}(?:判断)?(?!.{{0,4}}(?:条件|范围|明细)){_NAME_ZH}(?:(?:的?(?:标准|定义|口径|公式))?[：:=＝]
    |，?即|按(?=.*来算)|的标准是
    |的算法是|是用|等于){_BODY}""",
    rf"""{_WE_ZH}(?P<body>.+?)，?(?:\w{{0,4}}(?:我们|咱们?)?(?:内部)?|这种)(?:才|就|都|统一)?
    (?:算作?|算是|叫做?|[合统]?称[为作]?|视为|属于|记为|定为
    |(?<=这种)就是)(?P<key>(?![一出下了的上进入个])[^，]{{2,8}})(?:，[^，\d]+)?""",
    rf"(?!the ){_NAME} for (?:us|me) (?:is|are|includes?|covers?) {_BODY}",
    rf"to (?:me|us),? (?:an? )?(?!the ){_NAME} (?:is|are) {_BODY}",
    rf"(?:the way|how) (?:\w+ ){{1,2}}(?:calculates?|computes?|measures?|defines?|do|does) {_NAME} is {_BODY}",
    rf"""(?:our )?{_NAME},? is (?P<body>the (?:(?:number|count|share|sum|percentage|ratio|total value) of
    |\w+ between) .+)""",
    rf"(?!the ){_NAME} (?:runs|is (?:measured|counted|the time)) (?P<body>from .+ (?:to|until) .+)",
    r"(?P<key>[A-Z]{2,6})(?: \([\w -]+\): |: (?=(?:the )?\w+ of ))(?P<body>.+)",
    rf"(?P<key>[A-Z]{{2,6}})代表{_BODY}",
    rf"(?:our |the )?{_NAME}{_LOCALLY} (?:is|are) (?!the (?:last|past) )(?:just |always |simply )?{_BODY}",
    rf"{_WE_ZH}{_NAME_ZH}(?:就?是|代表|包括|表示){_BODY}",
)

_FORMULA = pattern(
    r"""[+*/×÷]| - |\b(?:sum|average|avg|ratio|percentage|share of|divided by|minus|plus|times|count\(|total of
    |number of)
    |除以|减去|乘以|加上|之和|总和|比例|平均"""
)
CALCULATION = pattern(
    r"""[+*×÷]|\D/\D| x |\b(?:divided? (?:\w+ )?by|minus|(?<!, )plus|(?<!\d )times|multiplied|(?:sum|share|ratio
    |percentage
    |proportion) of
    |subtract\w*|deduct(?:ing)?|dividing|multiply\w*|added (?:up|together)|less (?!than)|net of
    |over (?!\W?\d|(?:the|time|budget|target|last)\b)[a-z]+)
    |除以|减去|乘以|加上|之和|比上|扣[掉除]|占.*比"""
)
THRESHOLD = pattern(
    r"""(?:\b(?:above|below|over|under|than|at least|at most|within|past|beyond|exceeds?|between|up to)\b
    |[<>≤≥])\D{0,12}\d
    |\d\S*(?: \w+){0,2} (?:or|and) (?:more|less|fewer|above|below|over|under|up|higher|lower|longer|older)\b|\d\+
    |\btwice or more\b|\b\d{1,3} [a-z]+s\b
    |(?:超?过|[高低大小多少]于|不[到足满]|[满达到]|至少|连续)\D{0,4}\d|\d.{0,4}(?:以[上下内]|之?内|到\d)"""
)
_JOINT = pattern(
    r"""(?:[,:;]| [-–—]) (?:(?:so|and|but) )?| (?:so|but) |[，：；]|(?<=\w), (?=is )|\b(?:fyi|btw|around here|here
    |that) """
)
_NOT_A_KEY = pattern(
    r"""^(?:(?:that|this|it|which|they|these|those|i|we|you|he|she|there|if|because|when|where|what
    |how|so|thats|error|warning|sql|note|question|update|correction)\b(?-i:(?<![A-Z]{2}))
    |[这那它我]|报错|.?[出下]来)|\b(?:that|which|by|no|not|what|who|where|with)$"""
)
_KEY_DRESSING = pattern(
    r"""^(?:the (?:term|word|phrase|metric) |the |an? |our |my |(?:我们|咱们?)(?:(?:公司)?的|这[边里儿]))
    |的(?:口径|定义|标准|公式)$|["“”‘「」`]|(?<!\w)['’]
    |['’](?!\w)"""
)
_CONDITION = pattern(r"((?:if|when|once|where) (?!(?:i|we|you) ).+?), ")  # "if it is over 9, we call the order late"
_A_PLAIN_NAME = pattern(r"[a-z-]+(?: [a-z-]+){0,2}")
_POINTS_BACK = pattern(r"(?:ours|mine|them|it|(?:that|those|these)(?: ones?)?)(?: only| an?)?(?:$|,)")


def _readings(clause: str, forms: Iterable[re.Pattern[str]]) -> Iterator[Definition]:
    for form in forms:
        if found := form.match(clause):
            is_turned = THRESHOLD.search(found["key"]) and _A_PLAIN_NAME.fullmatch(found["body"])  # "over 9 = late"
            if it := of(*(found.group("body", "key") if is_turned else found.group("key", "body"))):
                yield it._replace(wording=clause) if _KEY_DRESSING.sub("", clause).startswith(it.key) else it


def of(key: str, body: str) -> Definition | None:
    """None if `key` could not be the name of anything."""
    key = _KEY_DRESSING.sub("", key.strip()).strip()
    if not key or len(key.split()) > 12 or _NOT_A_KEY.search(key):
        return None
    return Definition(key, body, f"{key}{'是指' if re.search(f'[{CJK}]', key + body) else ' means '}{body}")


def stated(text: str) -> Definition | None:
    """Only a definition that the whole text states as such. For a stored text, its key is stored too."""
    return next(_readings(" ".join(text[:LONGEST_SENTENCE].split()), _STATED), None)


def _clauses(sentence: str) -> list[str]:
    """The sentence from each joint onwards, since anything may lead up to a definition."""
    return [sentence, *(sentence[joint.end() :] for joint in _JOINT.finditer(sentence))][:_MOST_CLAUSES]


@lru_cache(maxsize=8)  # a sentence is read for its signs, and again for what it teaches
def stated_within(sentence: str) -> Definition | None:
    """The shortest key wins, since a longer one has the lead-in in it."""
    found = (it for it in map(stated, _clauses(sentence)) if it and not _POINTS_BACK.match(it.body))
    best = min(found, key=lambda it: len(it.key), default=None)
    if best and (condition := _CONDITION.match(sentence)) and condition[1] not in best.wording:
        return of(best.key, f"{best.body} {condition[1][0].lower()}{condition[1][1:]}")
    return best


@lru_cache(maxsize=8)
def shaped(sentence: str) -> Definition | None:
    """For a sentence that is known to define something. A reading whose body is a criterion wins."""
    found = [it for clause in _clauses(sentence) for it in _readings(clause, _SHAPED)]
    return max(found, key=lambda it: is_criterion(it.body), default=None)


def is_criterion(text: str) -> bool:
    return bool(CALCULATION.search(text) or THRESHOLD.search(text))
