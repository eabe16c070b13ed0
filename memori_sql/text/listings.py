"""The values that a filter lists, and its wording without some of them."""

import re
from collections.abc import Set

from memori_sql.text import claims
from memori_sql.text.sentences import pattern
from memori_sql.text.words import CJK, terms

_TOKEN = re.compile(rf"[{CJK}]|[^\W{CJK}]+(?:-[^\W{CJK}]+)*")
# What stands between two values, and not between two instructions: "skip refunds and sort by date".
_JOINT = pattern(
    r"""(?:,? (?:and|or) (?:the )?|, (?=(?:[\w-]+ ){0,2}[\w-]+(?:, | (?:and|or) )))
    (?=(?-i:(?!I\b)[A-Z\d])|(?!(?:i|we|its?|their|always|never|only|show|sort|use|include|exclude|skip|hide|ignore)\b)
    [\w-]+(?: [\w-]+)?(?:$|[,.;]| (?:and|or|from|out|only|in (?:all|every|my))\b))| ?[、和或与] ?"""
)
_COUNTED = pattern(r"(?:(?<=these )|(?<=those )|(?<=the ))(?:two|three|four|five) |这?[两三四五][个家只种条]")


def mentioned(said: str, text: str) -> list[slice]:
    """The stretches of a filter that a sentence repeats. Of "the York branch", only the name counts."""
    about = set(claims.subject(said))
    runs: list[list[re.Match[str]]] = []
    for token in _TOKEN.finditer(text):
        if _is_among(token, about):
            is_next = runs and not text[runs[-1][-1].end() : token.start()].strip()
            runs.append([*runs.pop(), token] if is_next else [token])
    spans: list[slice] = []
    for run in runs:
        kept = [it for it in run if it.start() and _is_a_name(it[0])] or run
        start, stop = kept[0].start(), kept[-1].end()
        joint = _JOINT.match(text, spans[-1].stop) if spans else None
        is_one_list = joint and joint.end() == start and text[spans[-1].start : stop] in said
        spans.append(slice(spans.pop().start if is_one_list else start, stop))
    return spans


def _is_among(token: re.Match[str], about: Set[str]) -> bool:
    if not re.match(f"[{CJK}]", token[0]):
        return bool(found := set(terms(token[0]))) and found <= about
    pairs = (token.string[at : at + 2] for at in (token.start() - 1, token.start()))
    return not _JOINT.match(token[0]) and any(len(it) == 2 and it in about for it in pairs)


def _is_a_name(value: str) -> bool:
    return value[0].isupper() or value[0].isdigit()


def is_listed(text: str, span: slice) -> bool:
    return any(joint.end() == span.start or joint.start() == span.stop for joint in _JOINT.finditer(text))


def without(text: str, spans: list[slice]) -> str | None:
    """None if they are not in a list, or are the whole of it."""
    for span in reversed(spans):
        joints = list(_JOINT.finditer(text))
        before = next((it for it in joints if it.end() == span.start), None)
        after = next((it for it in joints if it.start() == span.stop), None)
        if before:
            head = text[: before.start()]
            if not after and (comma := [it for it in joints if it.end() < span.start and it[0].strip() in ",、"]):
                head = head[: comma[-1].start()] + before[0].lstrip(",") + head[comma[-1].end() :]
            *others, last = text[span].split()
            is_shared = others and not after and last.islower() and not head.endswith("s")  # "test and demo accounts"
            text = head + f" {last}" * bool(is_shared) + text[span.stop :]
        elif after:
            text = text[: span.start] + text[after.end() :]
        else:
            return None
    return _COUNTED.sub("", text) if spans else None  # "those three branches" are fewer now
