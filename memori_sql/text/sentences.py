"""Splits an English or Chinese message into sentences, and tells which of them ask."""

import re


def pattern(source: str) -> re.Pattern[str]:
    """Compile a case-blind pattern laid out over lines. A line break and its indent vanish; spaces count."""
    return re.compile(re.sub(r"\n\s*", "", source), re.IGNORECASE | re.ASCII)


_ASKS = r"how|what|what'?s|which|who|whose|why|where|when|is|are|was|were|do(?! not)|does|did|can|could|would|will"
_REQUESTS = r"""show|give|find|get|tell|fetch|calculate|compute|compare|provide|identify|select|write|generate|plot
    |describe|explain|pull|determine|export|check|list|count|display|return|name|rank|sort|group|break|sum"""
_BOUNDARY = re.compile(
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\bNo\.(?= \d))(?<!\b[A-Z]\.[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)"
    r"(?:(?<=[.!?;])|(?<=[.!?][\"”']))\s+"
    r"|(?<=[。！？；])|(?<![:：,\s])[ \t\r]*\n\s*"
)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)])\s+")
_QUESTION = pattern(
    rf"""[?？]\W*$|^(?:(?:ok|okay|now|and|so|also|then|please|just|only|hi|hey|thanks)\W+)*(?:{_ASKS}|{_REQUESTS})\b
    |^(?:among|of|for|in|from|between)\b.*, (?:please )?(?:{_ASKS}|{_REQUESTS})\b
    |^(?:i|we)(?: want| need| would like|'d like) (?:to (?:see|know|find|get)|a list|the )
    |多少|哪|什么|怎么|是否|是不是|有没有|几[个位条家次]|[吗呢]\W*$
    |^(?:请|帮我|给我|再)*(?:列出|显示|查询|查找|查一?下|找出|统计|计算|返回|给出|告诉|看[看下]|导出)"""
)


def split(text: str) -> list[str]:
    return [it for sentence in _BOUNDARY.split(text) if (it := _BULLET.sub("", " ".join(sentence.split())))]


def asks(sentence: str) -> bool:
    """Whether it is a question, or a request for data."""
    return bool(_QUESTION.search(sentence.replace("’", "'")))
