"""Compares two texts by their literals, polarity and subject, so that nothing is merged which differs in those."""

from functools import lru_cache

from memori_sql.text.sentences import pattern
from memori_sql.text.words import terms, words

_EXCLUDES = r"""\b(?:exclud\w+|omit\w*|ignor\w+|skip\w*|hid(?:e|ing)|avoid\w*|disregard\w*|discard(?:ed)?
    |(?:^|(?<=always )|(?<=please )|(?<=so )|(?<=, ))(?:drop|remove)(?![ -]off)|be (?:dropped|removed)
    |(?:leav\w*|left|filter\w*|keep\w*|kept|strip\w*|throw\w*|weed\w*)(?: [\w-]+){0,3}?
    (?:(?:, [\w-]+)*,? (?:and|or) [\w-]+(?: \w+s)?)? out|(?:take|cut) (?:it |them )?out)
    \b|排除|剔除|刨除|忽略|[滤去剔刨]掉"""
_NEGATIVE = pattern(
    rf"""{_EXCLUDES}|\b(?:not|no(?! (?:more|less) than)|never|without|except|stop|non|other than)\b
    |n['’]t\b|!=|<>|不(?![到足超低高少])|别|除了|非|未"""
)
_BELOW = pattern(
    r"""\b(?:below|under|(?<!no )(?:less|lower|fewer|smaller|younger|shorter|cheaper) than|at most|no more than|up to
    |or (?:less|lower|fewer)|before)\b
    |<(?!>)|≤|(?<!不)(?:低于|小于|少于)|以下|不到|不足|不超过|不高于"""
)
_ABOVE = pattern(
    r"""\b(?:above|over|(?<!no )(?:more|greater|higher|larger|bigger|older|longer) than|at least|no less than
    |or (?:more|higher|above|older|longer)|exceed\w*|after)\b
    |(?<!<)>|≥|(?<!不)(?:高于|大于|多于|超过)|以上|不低于|不少于|至少"""
)
# Words that frame a memory, and say nothing of what it is about.
_FRAME = pattern(
    r"""\b(?:from now on|going forward|by default|this time|for now|no longer|any ?more|always|never|only|ever|now|stop
    |users?(?= (?:is|was|has|only|prefers|wants|works|calls|defines|considers|likes|cares)\b)|prefer\w*|wants?
    |needs?|likes?
    |interested|cares?|works?|focus\w*|means?|refers?|stands|(?:re)?defin\w+|calls?|called|consider\w*|terms?|ones?|must
    |us(?:e|es|ing)|includ\w+|exclud\w+|filter\w*|restrict\w*|appl(?:y|ies|ying)|show\w*|display\w*|see|look\w*
    |out|not|no
    |do(?:es)?n['’]t|forget|drop|remove|ignor\w+|rules?|quer(?:y|ies)|results?|instead|well|actually|again|said
    |told|cancel(?= it| that| the| my)|scrap|delete|disregard|things?|instructions?|earlier|definitions?)\b
    |从现在起|从现在开始|以后|今后|总是|始终|一律|默认|永远|不要再?|不再|别再|不用再?|停止|取消|忘掉|这一?次
    |用户(?=只|喜欢|希望)
    |只?(?:关心|关注|显示|统计|查询|筛选|过滤)|只[看要查]?|包[括含]|排除|指的是|是指|意思是|定义为|规则|我们?|请
    |也|都|之前说的|那[条个]|作废|删[除掉了]|定义|要求"""
)
_NARROWS = pattern(r"\b(?:only|just)\b|只|仅")
_FILLER = frozenset({"a", "an", "the", "please", "i", "we", "my", "our", "is", "are", "am", "that", "的", "了", "请"})
_BOILERPLATE = pattern(r"\b(?:from now on|going forward|always)\b|从现在起|以后|今后|总是")


def is_negative(text: str) -> bool:
    return bool(_NEGATIVE.search(text))


def narrows(text: str) -> bool:
    return bool(_NARROWS.search(text))


def directions(text: str) -> frozenset[str]:
    """Which of "<" and ">" the text says, in words or signs."""
    return frozenset(sign for sign, form in (("<", _BELOW), (">", _ABOVE)) if form.search(text))


def subject(text: str) -> list[str]:
    """The terms that say what the text is about, in order. A Chinese character counts only where it stands alone."""
    found = terms(_FRAME.sub(" ", _BELOW.sub(" ", _ABOVE.sub(" ", text))))
    paired = {character for term in found if len(term) == 2 and not term.isascii() for character in term}
    return list(dict.fromkeys(term for term in found if term not in paired))


def signature(text: str) -> str:
    """Equal for texts that differ only in case, punctuation, word endings and filler; never for "650" and "750"."""
    said = words(_BOILERPLATE.sub(" ", text))
    kept = [word for word in said[:-1] if word.lower() not in _FILLER]
    kept += [word for word in said[-1:] if word.isupper() or word.lower() not in _FILLER]  # as in "status = A"
    return " ".join(map(_stem, kept))


@lru_cache(maxsize=20_000)  # comparing a team's memories meets the same words again and again
def _stem(word: str) -> str:
    return "".join(terms(word.lower())) or word.lower()
