"""Makes any string safe to store and to show."""

import re
import unicodedata

LONGEST_MESSAGE = 100_000  # characters of one message that are stored
READ_LIMIT = 8_000  # characters of one message that are read for teaching and for search terms

_SURROGATE = re.compile(r"[\ud800-\udfff]")
# Control characters and the invisible ones that reorder or hide text. Joiners stay: scripts and emoji need them.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]")
_THOUGHT = "think|thinking|reasoning|thought|scratchpad"
_REASONING = re.compile(rf"(?is)<({_THOUGHT})>.*?(?:</\1>|\Z)")
# Some chat templates write the opening tag themselves, so that only the closing one is in the answer.
_UNOPENED = re.compile(rf"(?is)\A.*</(?:{_THOUGHT})>")


def without_reasoning(answer: str) -> str:
    return _UNOPENED.sub("", _REASONING.sub("", answer))


def storable(text: str) -> str:
    """Replace what Postgres (NUL) or both engines (lone surrogates) reject."""
    return _SURROGATE.sub("\ufffd", text.replace("\x00", " "))


def one_line(text: str) -> str:
    return " ".join(_INVISIBLE.sub(" ", text).split())


def normal(text: str) -> str:
    """Equal for texts that differ only in case, spacing and the mark that ends them."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split()).rstrip(" .!。")


def clip(text: str, limit: int) -> str:
    """Keep the start and the end, where people put what they mean."""
    if len(text) <= limit:
        return text
    half = (limit - 3) // 2
    return f"{text[:half]}\n…\n{text[-half:]}"
