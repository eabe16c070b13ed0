"""Teaching that is spread over two sentences, of which the second points back at the first."""

from memori_sql.text import claims, definitions
from memori_sql.text.definitions import Definition
from memori_sql.text.sentences import AN_ASIDE, pattern
from memori_sql.text.words import terms

_POINTER = pattern(
    r"""\b(?:them|it|they|those|these|that(?='s| is\b| one\b| (?:for|in|on|out|from|way|every|always)\b|\W*$)
    |this(?= (?:for|in|on|out|from|way|every|always)\b|\W*$))\b
    |它|他们|这[些样个种类部块]|那[些种]|^就是|^即"""
)
_THAT_THING = pattern(r"\bth(?:is|at) (\w+)")
_OPENS_WITH_ONE = pattern(
    r"""^(?:\w+ ){1,3}(?:them|it|(?:those|these|that|this)(?= (?:for|in|on|out|from|way|every|always)\b|$))\b
    |^for (?:every|all)\b[^,]*$|^\d+ \w+$|^it\b|^\(?(?:that|those|they)(?:'s| is| are)\b
    |^(?:都)?(?:照|按)?这样|^都这样"""
)
_BRACKETED = pattern(r"([^(（]+?) ?[(（]([^)）]+)[)）]")
_ASIDE = pattern(AN_ASIDE)
_EXPLAINS = pattern(
    r"""^(?:by (?:that|which|this),? (?:i|we) mean|(?:that|it|this)(?:'?s| is| means)(?: (?:our|my) \w+ for)?
    |(?:those|they|these) are|meaning|i\.?e\.?|you know
    |(?:i|we) (?:\w+ (?:it|that)(?: out)?) (?:as|like|by)|(?:the|our) formula is|也?就是|即|指的是
    |(?:我.{0,2}?)?(?:口径|公式|算法|定义)[是为])[,:，： ]*(?P<body>.+)$"""
)
_ASKED_ABOUT = pattern(
    r"""^(?:.*\b(?:are|were) (?P<last>(?!there)[\w-]+)
    |.*?\b(?:what(?:'?s| is| are| was)|how we do|talk about|show(?: me)?|give me|how many|(?:count|number|list) of|list
    |the (?:most|fewest|highest|lowest|best|worst)|pull(?: up)?|need(?! to| an?\b))
    [ ](?:(?:please|the|our|total|average|avg|all) )*
    (?P<first>[\w-]+(?: [\w-]+){0,2}?)(?: (?:by|per|for|in|of|at|on|a lot|do|did|are|have|last|this)\b.*)?
    |(?:.*(?:的|有多少个?(?=\w)))?(?:请|帮我|给我|查询?|统计|列出|看|算|一?下|现在|目前|[今昨]天|[上本这]个?[周月]){0,6}
    (?P<zh>[^\x00-\x7f，？。]{2,6}?)(?:现在|目前|一共|总共){0,2}(?:[有是]?(?:多少|几|哪些).?|怎么样)?)
    [ -/:-@？。，]*$"""
)
_NAMES = pattern(
    r"""^(?:(?:that|this|it)(?:'?s| is| gives)(?: you)?|(?:those|they|these) are
    |(?:i|we) call (?:it|that|this|them|those))
    [ ](?:what (?:\w+ ){1,2}calls? )?(?:the |our |an? )?["“]?(?P<key>[a-z-]+(?: [a-z-]+){0,2})["”]?(?:,.*)?$"""
)


def points_back(before: str, lesson: str) -> bool:
    """Whether it needs the sentence before: "Skip them from now on". One with a name of its own seldom does."""
    points = _POINTER.search(lesson) or set(terms(" ".join(_THAT_THING.findall(lesson)))) & set(terms(before))
    return bool(_OPENS_WITH_ONE.match(lesson) or (points and not claims.literals(lesson)))


def explained(before: str, sentence: str, *, is_defining: bool) -> Definition | None:
    """As in "What's our take rate? That's commission over volume"."""
    if not (explaining := _EXPLAINS.match(sentence)) or not (asked := _ASKED_ABOUT.match(before)):
        return None
    if not (is_defining or definitions.is_criterion(sentence) or "mean" in sentence[: explaining.start("body")]):
        return None
    return definitions.of(asked["last"] or asked["first"] or asked["zh"], explaining["body"])


def is_an_aside(before: str, sentence: str) -> bool:
    """Whether it was split from the clause before, at a word such as "i.e."."""
    return before[-1].isalnum() and bool(_ASIDE.match(sentence))


def in_brackets(sentence: str) -> Definition | None:
    """As in "How many regulars (that's anyone with over 3 orders) are there?"."""
    found = _BRACKETED.match(sentence)
    return found and _EXPLAINS.match(found[2]) and explained(found[1], found[2], is_defining=False)


def named(body: str, sentence: str, *, is_defining: bool) -> Definition | None:
    """As in "Divide commission by volume. That's our take rate"."""
    if not (naming := _NAMES.match(sentence)):
        return None
    lead = sentence[: naming.start("key")]  # "That's important" and "That's our problem" name nothing
    is_likely = (
        (is_defining or definitions.is_criterion(body)) if "call" in lead else is_defining and " " in naming["key"]
    )
    return definitions.of(naming["key"], body) if is_likely else None
