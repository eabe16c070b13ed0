"""Turns a file's bytes into text, in whichever encoding it was saved."""

import codecs
import re

from memori_sql.errors import InvalidInputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_OTHER_SCRIPTS = ["gb18030", "big5", "cp932", "cp949", "cp1251"]
_SAMPLE = 100_000
_LIKELY = re.compile(r"[a-z][à-öø-ÿß]|[à-öø-ÿÀ-Ý][a-z]|\s[“‘€£–—]|[”’€](?![A-Za-z]{3})")


def unicode_of(start: bytes) -> str:
    """The Unicode encoding that a file with this start is in, if it is in one."""
    if marked := next((name for mark, name in _MARKS if start.startswith(mark)), None):
        return marked
    even, odd = start[:2000:2].count(0), start[1:2000:2].count(0)
    return "utf-8" if max(even, odd) < max(2, len(start[:2000]) // 20) else "utf-16-le" if odd > even else "utf-16-be"


def decode(data: bytes, encoding: str | None) -> tuple[str, str | None]:
    """The text, and its encoding if that was a guess."""
    name = encoding or unicode_of(data)
    try:
        text, guess = data.decode(name), None
    except LookupError:
        raise InvalidInputError(f"there is no encoding {name[:40]!r}") from None
    except UnicodeError as error:
        start = getattr(error, "start", 0)
        is_mixed = _is_utf8_text(data[:start])
        if encoding or name != "utf-8" or is_mixed or not (guess := _legacy(data)):
            line = data[:start].count(b"\n") + 1
            raise InvalidInputError(
                f"line {line}: it is not text in {name}. Save it as UTF-8, or pass --encoding"
            ) from None
        text = data.decode(guess)
    text = text.lstrip("\ufeff").rstrip("\x1a\x00")
    if "\x00" in text:
        raise InvalidInputError(
            f"line {text[: text.index(chr(0))].count(chr(10)) + 1}: it is not text: it holds a NUL byte"
        )
    return text, guess


def _is_utf8_text(data: bytes) -> bool:
    """Two bytes of a legacy encoding can pass for a character of UTF-8, but seldom for a Latin letter or for three."""
    return bool(re.search(r"[\u00a0-\u00ff\u0800-\uffff]", data.decode(errors="ignore")))


def _legacy(data: bytes) -> str | None:
    """A Western text has its bytes above 127 one or two at a time. Other scripts have them in runs."""
    runs = re.findall(rb"[\x80-\xff]+", data[:_SAMPLE] if not data[:_SAMPLE].isascii() else data)
    if sum(len(it) for it in runs if len(it) > 2) < sum(map(len, runs)) / 3:
        readable = [name for name in ("cp1252", "mac_roman") if "\ufffd" not in data.decode(name, "replace")]
        return max(readable, key=lambda name: len(_LIKELY.findall(data[:_SAMPLE].decode(name))))
    from charset_normalizer import from_bytes

    best = from_bytes(data, cp_isolation=_OTHER_SCRIPTS, threshold=0.5).best()
    return best.encoding if best else None
