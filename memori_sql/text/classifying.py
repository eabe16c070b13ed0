"""Infers the kind and key of a memory that an application hands over."""

from memori_sql.text import acts, intents
from memori_sql.text.acts import Act
from memori_sql.text.definitions import LONGEST_SENTENCE
from memori_sql.text.sentences import pattern

_DIRECTIVE = pattern(r"^(?:only|exclude|don't|do not|use|round|ignore|filter|limit)\b|^(?:只|不要|排除)")
# "Only owners can borrow" states a fact, where "only loans that are approved" gives an order.
_MAIN_VERB = pattern(
    r"""^(?:(?!\b(?:that|which|who|whose|where|when|if|unless)\b).)*?
    \b(?:is|are|has|have|can|may|means?|refers? to)\b"""
)


def classify(text: str) -> tuple[str, str | None]:
    """It needs no sign that it should last. A key replaces what had it before, so only a stated definition gets one."""
    first = acts.opening(text[:LONGEST_SENTENCE])
    if first and first.act in (Act.DEFINE, Act.PREFER):
        return first.kind, first.key
    states = text[:5].lower() in ("only ", "don't") and _MAIN_VERB.match(text[:LONGEST_SENTENCE])
    intent = intents.of(first.text, acts.signs(first.text)) if first and not first.act else None
    prefers = (_DIRECTIVE.match(text) and not states) or (intent and intent.label == "prefer" and intent.chance > 0.9)
    return ("preference" if prefers else "fact"), None
