"""Finds the memories that a sentence withdraws."""

import re

from memori_sql.text import claims, cues, topics
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import STANDING_KINDS, C, Claim

_ADDS = pattern(r"\b(?:includ\w+|show\w*|display\w*|add\w*|join\w*|count\w*|see)\b|包[括含]|显示")
_STOPPING = pattern(r"\b(?:stop|quit|no longer|no more|no need to|don't|do not)\b|不再|不要再|别再|不用再?|停止")
_DELETES = pattern(
    r"""\b(?:forget|definition|formula|mean\w*|term|call\w*|delete|wipe|unlearn|retired?|true|notes)\b
    |忘|定义|口径|说法|作废|删|不用记"""
)
_FILTERS = pattern(r"\b(?:filter|limit|restrict)\w*|过滤|筛选|限制")
# "We don't get many refunds any more" tells of the world, and leaves a rule on refunds as it is.
_ASKS_FOR_IT = pattern(
    r"""\b(?:you|need\w*|want|care|interested|stop|quit|forget|drop|remove|undo|scrap|ditch|cancel|delete|wipe|clear|kill
    |disregard|ignore|back|again|lifted|done with|no more|enough|filter\w*|exclud\w+|includ\w+|counts?|normal\w*
    |usual|(?:like|as|with) (?:any|every\w*|(?:all )?the (?:rest|others?)))\b|^(?:please )?(?:don't|do not)\b
    |不[用必要需]|别|无需|取消|撤|删|去掉|忘|停止|恢复|正常|照常|放开|[加放]回|[算看查]|[计纳]入|包[括含]|统计|显示|关[心注]
    |过滤|筛|排除|剔|限"""
)
_STOPS_A_LAYOUT = pattern(r"\b(?:stop|quit) (round|sort|group|order|format|highlight|convert)t?ing\b")
_POINTS = pattern(r"\b(?:that|this|it|them|those|these)\b|[这那它]|排除|剔|过滤")
_LISTS = pattern(r" (?:and|or) |[、和或]")
_CLAUSES = re.compile(r"[,;.]\s|\s(?:so|because|since|[-–—])\s|[，；。]")


def withdrawn(lesson: str, known: list[C]) -> list[C]:
    """By the clause that withdraws; or if that only points at a memory ("scrap that rule"), by the whole sentence."""
    if not (_ASKS_FOR_IT.search(lesson) or cues.NAMES_A_MEMORY.search(lesson)):
        known = [claim for claim in known if claim.kind not in STANDING_KINDS]
    clause = " ".join(it for it in _CLAUSES.split(lesson) if cues.WITHDRAWAL.search(it)) or lesson
    points = cues.NAMES_A_MEMORY.search(lesson) or (_POINTS.search(clause) and len(claims.subject(clause)) <= 2)
    return _best_matches(clause, lesson, known) or (_best_matches(lesson, lesson, known) if points else [])


def _best_matches(clause: str, lesson: str, known: list[C]) -> list[C]:
    """Withdrawing the filter on approved loans spares other rules on loans."""
    said = set(claims.subject(clause))
    stopped = _STOPPING.sub(" ", clause)
    stops_a_filter = bool(_FILTERS.search(clause)) or (stopped != clause and topics.is_a_filter(stopped))
    stops_adding = stopped != clause and not stops_a_filter and bool(_ADDS.search(stopped))
    # "Stop showing churn" leaves its definition alone.
    may_be_a_term = _DELETES.search(lesson) or not (stopped != clause or stops_a_filter)
    looked_up = [claim for claim in known if claim.kind not in STANDING_KINDS and may_be_a_term]
    named, layout = topics.named(clause, looked_up), _STOPS_A_LAYOUT.search(clause)

    def match(claim: Claim) -> int:
        about = claims.subject(claim.text)
        shared = said.intersection(about)
        if claim.kind not in STANDING_KINDS:
            is_named = claim in named or (claim in looked_up and not claim.key and 3 * len(shared) >= len(about))
            return len(shared) + bool(claim.key) if is_named else 0
        is_a_filter = topics.is_a_filter(claim.text)
        # "Stop including France" narrows "only Germany and France", and does not lift it.
        is_narrowed = stops_adding and (claims.is_negative(claim.text) or (is_a_filter and _LISTS.search(claim.text)))
        if is_narrowed or (stops_a_filter and not is_a_filter):
            return 0
        if is_a_filter and layout and layout[1].lower() not in claim.text.lower():  # "stop rounding for France"
            return 0
        is_of_another = (claims.literals(clause) | (said & topics.VALUES)) - set(about)
        # A filter's last word is usually what it filters, which other filters share.
        telling = shared if cues.NAMES_A_MEMORY.search(lesson) and not is_a_filter else shared - {*about[-1:]}
        is_meant = shared & topics.qualifiers(claim.text) or said == shared or (telling and not is_of_another)
        return len(shared) if is_meant else 0

    scores = [match(claim) for claim in known]
    return [claim for claim, score in zip(known, scores, strict=True) if score == max(scores) > 0]


def stops_excluding(text: str) -> bool:
    """A double negative, which `is_negative` reads as a single one."""
    rest, stops = _STOPPING.subn(" ", text, count=1)
    if not stops:  # "drop the rule on test accounts"
        return bool(cues.WITHDRAWAL.search(text) and cues.NAMES_A_MEMORY.search(text))
    return claims.is_negative(rest) or bool(re.search(r"(?i)\bfilter|过滤", rest))
