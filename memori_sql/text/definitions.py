"""Finds the name in a sentence that says outright that it defines one."""

import re
from typing import NamedTuple

from memori_sql.text.sentences import pattern

LONGEST_SENTENCE = 1_000


class Definition(NamedTuple):
    key: str
    body: str

    @property
    def kind(self) -> str:
        return "metric" if _FORMULA.search(self.body) else "term"


def _forms(*sources: str) -> list[re.Pattern[str]]:
    return [pattern(f"^{source}$") for source in sources]


_KEY = r"(?P<key>[^,;:?，]{1,80}?)"
_QUOTED_KEY = r"""["“'‘「](?P<key>[^"”'’」]{1,80})["”'’」]"""
_BODY = r"(?P<body>.+)"
_WE = r"(?:(?:i|we)(?:'ll| will)? |let's |let us )"
_SET_PHRASES = _forms(
    rf"{_WE}?(?:re)?define {_KEY} (?:as|to be|to mean):? {_BODY}",
    rf"(?:by|when (?:i|we) say) {_KEY},? (?:i|we) mean {_BODY}",
    rf"{_KEY},? (?:now |just |always )?(?:means|refers? to|stands for|(?:is|are) (?:now )?defined as):? {_BODY}",
    rf"{_WE}call (?P<body>.+?) {_QUOTED_KEY}",
    rf"{_WE}call (?P<body>\S+ .*\d\S*) (?:an? )?(?P<key>(?!\w+s$|a day|a week|a month)[a-z][\w-]+)",
    rf"(?:我们?)?[把将]{_KEY}(?:重新)?定义[为成]{_BODY}",
    rf"(?:我们?)?(?:重新)?定义{_KEY}为{_BODY}",
    rf"(?:我们?)?[把将管](?P<body>.+)(?:称为|称作|叫做|叫作){_KEY}",
    rf"(?:所谓)?{_KEY}，?(?:现在)?(?:(?<![板导他她理])的意思是|指的是|是指|的定义是|定义为)[:：]?{_BODY}",
)
# As a glossary puts it. In chat, sentences of these shapes often define nothing.
_GLOSSARY = _forms(
    rf"{_KEY} (?:denotes|is short for|(?:is|are) (?:calculated|computed|measured) (?:as|by)):? {_BODY}",
    rf"(?:the |my |our )?definition of {_KEY} is:? {_BODY}",
    rf"(?:an? )?{_QUOTED_KEY}(?: \w+)? (?:is|are|mean) {_BODY}",
    rf"(?P<body>.+?)(?<! never)(?<! not)(?<!n't),? (?:counts? as|(?:is|are) (?:considered|known as)) {_KEY}",
    r"an? (?P<key>[\w-]+(?: [\w-]+){0,2}) is (?P<body>(?:one|any\w*|someone|an?)\b.* (?:who|whose|that|with) .+)",
    r"(?P<key>[\w-]+(?: [\w-]+){0,2}) are (?P<body>those (?:who|whose|that|with|where) .+)",
    r"""(?![^=]* (?:where|with) )(?!.*, [\w ]+ = )(?P<key>[a-z][\w ()%-]{0,60}?) (?:=|equals)
    [ ](?P<body>(?!(?:'[^']*'|[\w.-]+)(?:$| and | or )|(?-i:[A-Z]\w+ [A-Z]\w+$)).+)""",
    rf"{_KEY}(?:的计算方式是|的计算公式是|的?口径[是为])[:：]?{_BODY}",
    r"(?P<key>[^，我你他]{2,8}?)(?<!的)(?:就是|指(?![标数定南出导示令纹挥明]))(?P<body>.{4,})",
)
_FORMULA = pattern(
    r"""[+*/×÷]| - |\b(?:sum|average|avg|ratio|percentage|share of|divided by|minus|plus|times|count\(|total of
    |number of)|除以|减去|乘以|加上|之和|总和|比例|平均"""
)
_NOT_A_KEY = pattern(
    r"""^(?:(?:that|this|it|which|they|these|those|i|we|you|he|she|there|if|because|when|where|what
    |how|so|error|warning|sql|note|question)\b(?-i:(?<![A-Z]{2}))|[这那它我])|\b(?:that|which|by|no|not|what)$"""
)
_KEY_DRESSING = pattern(
    r"""^(?:the (?:term|word|phrase|metric) |the |an? |our |my |我们的)|["“”‘「」`]|(?<!\w)['’]|['’](?!\w)"""
)


def _first(text: str, forms: list[re.Pattern[str]]) -> Definition | None:
    text = " ".join(text[:LONGEST_SENTENCE].split())
    for found in filter(None, (form.match(text) for form in forms)):
        key = _KEY_DRESSING.sub("", found["key"].strip()).strip()
        if key and len(key.split()) <= 12 and not _NOT_A_KEY.search(key):
            return Definition(key, found["body"])
    return None


def in_chat(sentence: str) -> Definition | None:
    return _first(sentence, _SET_PHRASES)


def stated(text: str) -> Definition | None:
    """For a text that is known to be a memory."""
    return _first(text, _SET_PHRASES + _GLOSSARY)
