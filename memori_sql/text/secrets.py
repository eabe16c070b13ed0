"""Redacts obvious secrets before text is stored or logged."""

import re

REDACTED = "[redacted]"

_KEYS = re.compile(
    r"""-----BEGIN[A-Z ]{0,30}PRIVATE\ KEY-----.*?(?:-----END[A-Z ]{0,30}PRIVATE\ KEY-----|\Z)
    | (?<![A-Za-z0-9_-])(?:
        # An identifier such as sk_customer_dimension_v2 has no long run in which letters follow digits.
        (?:sk|pk|rk|gh[pousr]|github_pat|glpat|xox[a-z])[-_]
        (?=[\w-]{0,200}?(?=[A-Za-z]{0,60}+(?:[0-9]{1,60}+[A-Za-z]|[0-9]{9}))[A-Za-z0-9]{16})[\w-]{16,}
      | (?:AKIA|ASIA)[0-9A-Z]{16} | AIza[\w-]{30,} | hf_[A-Za-z0-9]{30,} | sk-[\w-]{40,}
      | dapi[0-9a-f]{32} | msql_[0-9a-f]{64} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_SECRET_NAME = (
    r"(?:password|passwd|pwd|passphrase|secret(?:[_ -]?(?:access[_ -]?)?key)?|api[_ -]?key"
    r"|(?:access|auth|api)[_ -]?token)"
)
_MIXED = r"""(?=[^\s'"]{0,200}[a-z])(?=[^\s'"]{0,200}[0-9@#$^&*!])"""  # as a password is, and a status is not
# Each keeps its first group, the label, and loses the value that follows.
_LABELLED = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(://[^\s:/@]{0,200}:)[^\s/]{1,500}(?=@)",
        r"(\bbearer )(?=[a-z]{0,200}[0-9._-])[\w.~+/=-]{16,}",
        # As settings are written: password=x, password: x, "password": "x".
        rf"""(?<!is_)(?<!has_)({_SECRET_NAME}(?:["']? ?: ?|=(?!'|\w+[.(])))(?!true|false|null|none|[:=])"""
        r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s,;&"']{3,})""",
        # SQL compares a column in this way too, so only a value that looks like a password goes.
        rf"""({_SECRET_NAME} ?= ?["']?){_MIXED}(?!\w+[.(])[^\s,;"')]{{6,}}""",
        # "the password is hunter2", but not "the password is hashed" or "password IS NULL".
        rf"({_SECRET_NAME} is )(?=\S{{0,200}}[0-9@#$%^&*_])\S{{4,}}",
        r"((?:密码|密钥|口令) ?[是为:：=] ?)[!-~]{4,}",
    )
]


def holds_a_key(text: str) -> bool:
    """In one of the well-known formats."""
    return bool(_KEYS.search(text))


def redact(text: str) -> str:
    text = _KEYS.sub(REDACTED, text)
    for pattern in _LABELLED:
        text = pattern.sub(rf"\1{REDACTED}", text)
    return text
