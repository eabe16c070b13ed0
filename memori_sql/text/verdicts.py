"""The set phrases by which a person opens with a verdict on the last answer. A model's reading comes before them."""

from typing import Literal

from memori_sql.text import sentences
from memori_sql.text.sentences import pattern

_LONGEST_LEAD = 300
_THAT = r"(?:that|this|it|(?:the|that|this|your) (?:sql|query|answer|result|number))(?:'s| is| was| looks| seems)"
_REJECTS = pattern(
    r"""^\W*(?:no|nope)(?:\s*$|[,.!](?! ?(?:thank|that's all|that is all|\w+ (?:more|else|problem))))
    |(?:'s|\b(?:is|are|was|were|looks?|seems?)) (?:(?:still|all|completely|just) )?(?:wrong|incorrect|off\b)
    |(?:\bnot|n't)(?: look| seem| be)? (?:quite )?(?:right|correct|it\b|what i)|\bthe wrong\b|\bi meant\b|\btry again\b
    |^\W*(?:wrong|incorrect|not quite)(?: (?:sql|query|answer|column|table))?(?:[,.!:]|$)|不对|错了|不正确"""
)
_ACCEPTS = pattern(
    rf"""^\W*(?:(?:yes|yep|ok|great|thanks|thank you|谢谢|好的?)\W+)*(?:{_THAT} (?:exactly )?(?:right|correct|perfect|it
    |what i (?:wanted|needed))|(?:that|this|it) work(?:s|ed)|looks (?:right|good|correct)|perfect|correct|exactly
    |没错|完全正确|结果正确)(?:\s*[,.!，。！]|\s*$)(?!.*(?:\bbut\b|但|不过))"""
)
_SUPPLIES = pattern(
    r"""(?:(?<!n't )(?<!not )(?<!never )\b(?:use|i meant|should (?:be|have been|read))(?: (?:this|the following|that))?
    (?: (?:sql|query|one))?(?: instead)?
    |\b(?:correct|corrected|right|fixed) (?:sql|query|one|version|answer)(?: is| would be)?
    |\b(?:try|run|do|write) (?:this|it) (?:instead|like this)|^\W*(?:correction|instead)
    |应该[是用为]?|正确的\S{0,6}|改[成为用])\W*$"""
)
_OFFERS = pattern(r"(?:\b(?:try|run)(?: this)?|^\W*no)\W*$")  # a correction only after a rejection
_ASKS_ABOUT_IT = pattern(r"[?？]|^\W*(?:please )?(?:why|what|how|fix|debug|explain|you are|if)\b|\bmeans?\b|\bdefin")
_ASKS_FOR_DATA = pattern(r"^\W*(?:how many|count|list|show|which|find|give|get)\b")


def _opening(message: str) -> str:
    return " ".join(message[:_LONGEST_LEAD].replace("’", "'").split())


def rejects(message: str) -> bool:
    first = next(iter(sentences.split(_opening(message))), "")
    return bool(_REJECTS.search(first)) and not asks_for_data(first) and not first.endswith(("?", "？"))


def intent(message: str) -> Literal["correction", "confirmation"] | None:
    return "correction" if rejects(message) else "confirmation" if _ACCEPTS.match(_opening(message)) else None


def supplies(lead: str) -> bool:
    """Whether these words, in front of a query, put it in the place of the last one."""
    end = _opening(lead[-_LONGEST_LEAD:])
    points_at_it = _SUPPLIES.search(end) or (_OFFERS.search(end) and rejects(lead))
    return bool(points_at_it) and not _ASKS_ABOUT_IT.search(_opening(lead))


def asks_for_data(message: str) -> bool:
    """Then an error in it is something to look for, and not something that happened."""
    return bool(_ASKS_FOR_DATA.match(_opening(message)))
