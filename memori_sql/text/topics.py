"""What a memory is about, and what sets it apart from others on the same thing."""

from typing import Protocol, TypeVar

from memori_sql.text import claims
from memori_sql.text.sentences import pattern
from memori_sql.text.words import STOP_WORDS, name, terms, words

STANDING_KINDS = ("preference", "rule")

# Values that exclude one another, so that "include rejected ones" is known to concern "only approved loans".
_ALTERNATIVES = [
    frozenset(claims.subject(values))
    for values in (
        "approved accepted rejected denied declined pending unapproved",
        "active inactive churned dormant suspended archived",
        "open closed resolved",
        "completed cancelled canceled failed refunded pending successful",
        "paid unpaid overdue",
        "ascending descending",
        "daily weekly monthly quarterly yearly",
        "USD EUR GBP CHF JPY CNY CAD AUD dollars euros",
        "人民币 美元 欧元 港币 日元",
        "批准 通过 获批 拒绝 被拒 驳回 待审",
        "完成 取消 失败 退款 成功",
        "升序 降序",
    )
]
VALUES = frozenset().union(*_ALTERNATIVES)
_NARROWS = pattern(
    r"""\b(?:only|just|work\w* with|focus\w*
    |(?:stick|limit\w*|restrict\w*|filter\w*|scope|default|keep|confine|lock)(?: \w+){0,4}? to(?! \d{1,3}\b))\b
    |只|仅|限定"""
)
# A word that goes on with a name, and does not say something of it.
_NAMES_ON = pattern(
    r"""(?!(?:now|threshold|cut|cutoff|limit|line|bar|definition|term|thing|status|tier|label|means?|needs?|takes?
    |requires?|starts?|got|gets?|\w+ed)$)[a-z]"""
)


class Claim(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def kind(self) -> str: ...
    @property
    def key(self) -> str | None: ...


C = TypeVar("C", bound=Claim)


def narrows(text: str) -> bool:
    return bool(_NARROWS.search(text))


def is_a_filter(text: str) -> bool:
    return narrows(text) or claims.is_negative(text)


def picks_rows(text: str) -> bool:
    """Surer than `is_a_filter`, for which any "not" will do."""
    return narrows(text) or claims.excludes(text)


def frame(text: str) -> set[str]:
    return set(claims.subject(text)) - claims.literals(text)


def qualifiers(text: str) -> set[str]:
    """What sets a rule apart from others on the same thing: "approved" in "only approved loans"."""
    about = claims.subject(text)
    marked = claims.literals(text) | (set(about) - without_alternatives(set(about)))
    return marked or set(about[:-1] or about)


def with_alternatives(said: set[str]) -> set[str]:
    return said.union(*(values for values in _ALTERNATIVES if values & said))


def without_alternatives(said: set[str]) -> set[str]:
    values = said & VALUES
    # A Chinese bigram that straddles a value belongs to that value.
    characters = {character for value in values if not value.isascii() for character in value}
    return {term for term in said - values if not characters & set(term)}


def named(text: str, known: list[C]) -> list[C]:
    """The one definition or fact that the text names: by its whole key, or by its first word if that stands alone.

    "The whale cutoff" names "whale customer", but "high-risk" does not name "high value".
    """
    said, in_order = set(terms(text)), words(text)
    alone = {
        term
        for word, following in zip(in_order, [*in_order[1:], ""], strict=True)
        if following.lower() in STOP_WORDS or not _NAMES_ON.match(following)
        for term in terms(word)
    }

    def naming(claim: Claim) -> tuple[bool, int]:
        topic = claims.subject(claim.key or claim.text)
        if (
            not topic
            or topic[0] not in said
            or not (topic[0] in alone or not topic[0].isascii() or said >= {*topic[:2]})
        ):
            return False, 0
        return bool(claim.key) and said >= set(topic), len(said.intersection(topic))

    best = max(map(naming, known), default=(False, 0))
    found = [claim for claim in known if best[1] and naming(claim) == best]
    return found if len({name(claim.key or claim.text) for claim in found}) == 1 else []
