"""Recognises a person's verdict on the last answer, at the start of their next message."""

from memori_sql.text.sentences import pattern

_LONGEST_LEAD = 300
_THAT = r"(?:that|this|it|(?:the|that|this|your) (?:sql|query|answer|result|number))(?:'s| is| was| looks| seems)"
_REJECTS = pattern(
    rf"""^\W*(?:(?:no|nope|sorry|hmm|wait|actually)\W+)*(?:{_THAT} (?:still )?(?:wrong|incorrect
    |not (?:quite )?(?:right|correct|what i))|(?:wrong|incorrect|not quite|not right)(?: (?:sql|query|answer))?[,.!:]
    |(?:wrong|incorrect)$|这?个?(?:结果|查询|答案)?(?:不对|错了|不正确))"""
)
_ACCEPTS = pattern(
    rf"""^\W*(?:(?:yes|yep|ok|great|thanks|thank you|谢谢|好的?)\W+)*(?:{_THAT} (?:exactly )?(?:right|correct|perfect|it
    |what i (?:wanted|needed))|(?:that|this|it) work(?:s|ed)|looks (?:right|good|correct)|perfect|correct|exactly
    |没错|完全正确|结果正确)(?:\s*[,.!，。！]|\s*$)(?!.*(?:\bbut\b|但|不过))"""
)
_SUPPLIES = pattern(
    r"""^\W*(?:no|nope|use|try|run)\b.*(?:[:,.]|this)\W*$|\b(?:wrong|incorrect|not (?:quite|right|correct)|instead
    |i meant|should (?:be|have been|read|use)|(?:correct|corrected|right|fixed) (?:sql|query|one|version|answer))\b
    |^\W*(?:use|correction)\W*$|不对|错了|应该|正确的|改[成为用]"""
)
_ASKS_ABOUT_IT = pattern(r"[?？]|^\W*(?:please )?(?:why|what|how|fix|debug|explain|you are|if)\b|\bmeans?\b|\bdefin")
_ASKS_FOR_DATA = pattern(r"^\W*(?:how many|count|list|show|which|find)\b")


def _opening(message: str) -> str:
    return " ".join(message[:_LONGEST_LEAD].replace("’", "'").split())


def rejects(message: str) -> bool:
    return bool(_REJECTS.match(_opening(message)))


def accepts(message: str) -> bool:
    return bool(_ACCEPTS.match(_opening(message)))


def supplies(lead: str) -> bool:
    """Whether these words, in front of a query, put it in the place of the last one."""
    words = _opening(lead)
    return len(lead) <= _LONGEST_LEAD and bool(_SUPPLIES.search(words)) and not _ASKS_ABOUT_IT.search(words)


def asks_for_data(message: str) -> bool:
    """Then an error in it is something to look for, and not something that happened."""
    return bool(_ASKS_FOR_DATA.match(_opening(message)))
