"""Redacts obvious secrets before text is stored or logged."""

import re

REDACTED = "[redacted]"

_TOKENS = re.compile(
    r"""-----BEGIN[A-Z ]{0,30}PRIVATE\ KEY-----.*?(?:-----END[A-Z ]{0,30}PRIVATE\ KEY-----|\Z)
    | (?<![A-Za-z0-9_-])(?:
        (?:sk|pk|rk)[-_](?=[\w-]{0,200}[0-9A-Z])[\w-]{16,} | (?:AKIA|ASIA)[0-9A-Z]{16} | AIza[\w-]{30,}
      | gh[pousr]_\w{20,} | github_pat_\w{20,} | glpat-[\w-]{16,} | xox[a-z]-[\w-]{10,} | hf_[A-Za-z0-9]{30,}
      | dapi[0-9a-f]{32} | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}
    )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_SECRET_NAME = (
    r"(?:password|passwd|pwd|passphrase|secret(?:[_ -]?(?:access[_ -]?)?key)?|api[_ -]?key"
    r"|(?:access|auth|api)[_ -]?token)"
)
# Each keeps its first group, the label, and loses the value that follows.
_LABELLED = [
    re.compile(pattern, re.IGNORECASE | re.ASCII)
    for pattern in (
        r"(://[^\s:/@]{0,200}:)[^\s/]{1,500}(?=@)",
        r"(\bbearer )(?=[a-z]{0,200}[0-9._-])[\w.~+/=-]{16,}",
        rf"""(?<!is_)(?<!has_)({_SECRET_NAME}["']? ?[=:] ?)(?!true|false|null|none)"""
        r"""(?:"[^"\n]{1,200}"|'[^'\n]{1,200}'|[^\s,;&"']{3,})""",
        # "the password is hunter2", but not "the password is hashed" or "password IS NULL".
        rf"({_SECRET_NAME} is )(?=\S{{0,200}}[0-9@#$%^&*_])\S{{4,}}",
        r"((?:密码|密钥|口令) ?[是为:：=] ?)[!-~]{4,}",
    )
]


def redact(text: str) -> str:
    text = _TOKENS.sub(REDACTED, text)
    for pattern in _LABELLED:
        text = pattern.sub(rf"\1{REDACTED}", text)
    return text
