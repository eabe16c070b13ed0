"""Guesses which part of a prompt is the person's question, to steer the search and place the block.

The whole message is stored all the same, and the extraction model says which words are the person's.
"""

import re
from dataclasses import dataclass

from memori_sql.text import failures, sentences
from memori_sql.text.sentences import pattern

BLOCK_OPEN = "<memory>"
BLOCK_CLOSE = "</memory>"

_BLOCK = re.compile(rf"{BLOCK_OPEN}\n(?:(?!{BLOCK_OPEN}).*\n)*?{BLOCK_CLOSE}\n*")
_QUESTION_LABEL = (
    r"(?:(?:the |user'?s? |my |current |new |next |second |latest |natural language |input )*(?:question|request|task)"
    r"|follow.?up (?:input|question)|user(?: query| input| message)?|q|human|(?:用户)?问题)"
)
_TAGGED = re.compile(
    r"(?is)<((?:[a-z]{1,20}_)?(?:question|request)|(?!sql)(?:[a-z]{1,20}_)?query|user_input)>((?:(?!<\1>).){1,20000}?)</\1>"
    r"|\[(QUESTION)\]((?:(?!\[QUESTION\]).){1,20000}?)\[/QUESTION\]"
    r"|\[\[\W+(question|query)\W+\]\]\n(.{1,20000}?)(?=\n\n|\Z)"
)
_LABELLED = re.compile(
    rf"(?im)^[ \t>*#-]{{0,10}}{_QUESTION_LABEL}\**[ \t]?[:：]\**\s*|^#+ {_QUESTION_LABEL}[ \t]*\n\s*"
    r"|\b(?:answers?|for) (?:the|this|the following|the user's) question:\s*|(?<=[.;)] )Question:\s*"
    r"|^-- (?=[^\n]*\n\s*SELECT\s*\Z)"  # the last comment of a prompt that the model is to complete
)
_NEXT_SECTION = re.compile(
    r"(?im)^[ \t*-]{0,10}(?:#+ |```|(?:sql ?query|sql ?result|sql|answer|a|assistant|response|output|schema"
    r"|tables?|context"
    r"|instructions?|thought|hints?|evidence|rules|notes?|standalone question|回答|答案|要求|注意"
    r"|说明)\**[ \t]?[:：])|\s(?:SQLQuery:|SQL:|SELECT)\s*\Z"
)
_LABEL_LINE = re.compile(r"(?m)^(?:#+ .*|.*[:：]|<\w+>|\[.*\])\n\Z")
_FENCE = re.compile(r"(?s)```(?:[\w+-]*\n)?(.*?)(?:```|\Z)")
_DDL = re.compile(
    r"(?i)\bcreate\s+(?:or\s+replace\s+)?(?:(?:temp\w*|unique|external)\s+)?(?:table|view"
    r"|index)\s+[^\s(]+(?:\s+[^\s(]+){0,4}\s*\("
)
_SCHEMA_LINE = re.compile(
    r"(?im)^[ \t#*-]{0,10}(?:(?:table:? )?[\w.\"`]+ ?\([^,\n]*+,.*\)[;,]?"
    r"|table:? (?=.*(?:columns|:)).*+)[ \t]*$"
)
_COMMENT = re.compile(r"(?s)/\*.{0,5000}?\*/")
_OPENS_TEMPLATE = pattern(
    r"""^\s*(?:you are (?:an?|the) |your task is
    |act as |(?:convert|translate|write|generate) [^.?\n]{0,60}\bsql\b[^?\n]*\n
    |(?:given|based on) (?:\w+ ){1,5}(?:schema|question|conversation)|你是一)"""
)
_TEMPLATE_TALK = pattern(
    r"""\b(?:sql|sqlite|postgres\w*|mysql|schema|dialect|markdown|json|explanations?|you are|your task
    |the (?:user|question|following))\b
    |[:：]$|^#|你是一|表结构"""
)
RESULT_LABEL = pattern(
    r"""^\W*(?:(?:here|these|below|this)(?: are| is|'s) )?(?:the |your )?
    (?:(?:tool|function|sql|query|execution|database) ?){0,2}(?:observation|results?|output|rows|(?<=[ln] )response)
    (?: (?:of|from|for) [^:\n]{1,40}| are| is| were)?\s?[:：]
    |^\W*(?:(?:the|your|that) )?(?:sql|query|sql query|database) (?:returned|gave)(?: the following| these| this)?
    (?: rows| results?)?\s?[:：]|^\W*(?:查询|执行)结果(?:如下)?[:：]
    |^\s*<(?:tool_response|tool_result|function_results?|observation|results?)>|^(?=\W*exitcode\s?:)"""
)
_TALK = re.compile(r"[^\n\[{<|]*?(?:[^\W\d_]+[.,!']*[ \t]+){2}[^\W\d_]")
_ONLY_A_PROGRAM_SAYS = re.compile(r"\W*(?:(?i:observation|tool|traceback|exitcode)|[\w.]+(?:Error|Exception))|<")
_LONGEST_OPENING = 500
_CALL_ID = pattern(r"^(?:\w+[ _]){0,2}id: ?\S+\n")
_LABELLED_ERROR = pattern(r"\W*(?:\w+ ){0,2}(?:error|exception)\s?[:：]")
_AN_ERROR = pattern(
    r"""^\W*(?:error|(?:(?:sql\w*|query|database|db|execution|tool|syntax) ){1,2}(?:error|exception))\s?[:：]
    |^\W*traceback \(most|^\W*[\w.]*\w(?:error|exception)\b[:)]
    |^\W*(?:no such (?:column|table|function):|syntax error (?:at|near))
    |^\W*(?:(?:the|that|this|your|previous|above|last|generated) )*(?:sql|query|statement|sql query|execution)
    [ ](?:failed|raised|errored|(?:returned|gave|produced|resulted in) (?:an?|the|this)(?: following)? error)
    |^\W*(?:column|relation) \S+ does not exist|^\W*(?:执行出错|执行失败|查询失败|错误[:：])"""
)


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    start: int = 0  # of its line in the message, where template text comes before it


def without_block(text: str) -> str:
    return _BLOCK.sub("", text) if BLOCK_OPEN in text else text


def blocks_in(text: str) -> list[str]:
    return _BLOCK.findall(text) if BLOCK_OPEN in text else []


def is_only_rows(message: str) -> bool:
    """Whether it is a list, an object or a table from its first character to its last."""
    text = message.strip()
    return text[:1] + text[-1:] in ("[]", "{}", "||")


def is_from_a_machine(message: str) -> bool:
    """Whether a message in the user's role is really a tool's output or a database error."""
    opening = _CALL_ID.sub("", message[:300], 1)
    return bool(RESULT_LABEL.match(opening) or _AN_ERROR.search(opening) or _is_a_databases(opening))


def is_plain_talk(message: str) -> bool:
    """Whether its first line goes on in ordinary words, as "Error: you counted the rejected ones" does."""
    opening = message.strip()[:_LONGEST_OPENING]
    is_one_sentence = len(sentences.split(opening)) < 2
    is_a_cause = failures.names_a_cause(opening) if is_one_sentence else failures.of_a_database(opening)
    is_talk = _TALK.match(RESULT_LABEL.sub("", opening, 1)) and not _ONLY_A_PROGRAM_SAYS.match(opening)
    return bool(is_talk) and not is_a_cause and not failures.is_passing(opening)


def _is_a_databases(message: str) -> bool:
    """A person may write "one exception: …" too, so such a label needs a database's words behind it."""
    return bool(_LABELLED_ERROR.match(message) and failures.of_a_database(message))


def by_pattern(prompt: str, configured: re.Pattern[str] | None) -> str:
    matches = list(configured.finditer(prompt)) if configured else []
    return (matches[-1][1 if matches[-1].re.groups else 0] or "") if matches else ""


def marked_question(prompt: str) -> str:
    """The question if the prompt marks it as such, else nothing."""
    return _by_label(without_block(prompt)).strip()


def locate(question: str, message: str) -> Question:
    question = question.strip()
    position = message.rfind(question.partition("\n")[0]) if question != message.strip() else 0
    start = message.rfind("\n", 0, max(position, 0)) + 1
    if label := _LABEL_LINE.search(message, max(0, start - 60), start):
        start = label.start()
    return Question(question, start if message[:start].strip() else 0)


def _by_label(message: str) -> str:
    if tagged := list(_TAGGED.finditer(message)):
        return tagged[-1][2] or tagged[-1][4] or tagged[-1][6]
    if labels := list(_LABELLED.finditer(message)):
        before, rest = message[: labels[-1].start()], message[labels[-1].end() :]
        if "\n" not in before and not _OPENS_TEMPLATE.match(before) and not _DDL.search(before) and before.strip():
            return ""  # "High-risk means X. Question: how many?" is all the person's own
        rest, has_schema = _without_code(_NEXT_SECTION.split(rest, maxsplit=1)[0])
        if not before.strip() and not has_schema:  # a label is all the template that there is
            return rest
        # It ends with its paragraph, or sooner with a line that ends in a question mark.
        return re.split(r"\n\s*\n|(?<=[?？])[ \t\r]*\n", rest.strip(), maxsplit=1)[0]
    return ""


def unmarked_question(message: str) -> str:
    """The whole message, unless it holds a schema or opens as a template does."""
    prose, had_schema = _without_code(message := without_block(message))
    if not had_schema and not _OPENS_TEMPLATE.match(prose):
        return message
    paragraphs = [paragraph.strip() for paragraph in re.split(r"\n\s*\n", prose) if paragraph.strip()]
    own = [kept for paragraph in paragraphs[-20:] if (kept := _without_template_talk(paragraph))]
    asking = [paragraph for paragraph in own if "?" in paragraph or "？" in paragraph]
    requesting = [paragraph for paragraph in own if sentences.asks(paragraph[:200])]
    return (asking or requesting or own or [""])[-1]


def _without_template_talk(paragraph: str) -> str:
    """A paragraph that addresses the model about SQL is the application's, but for any question in it."""
    parts = sentences.split(paragraph[-4_000:])
    if not any(_TEMPLATE_TALK.search(part) for part in parts):
        return paragraph
    asked = [part for part in parts if sentences.asks(part)]
    return " ".join(part for part in asked if part.endswith(("?", "？")) or not _TEMPLATE_TALK.search(part))


def _without_code(message: str) -> tuple[str, bool]:
    """The message less fences, DDL and schema listings, and whether it held a schema."""
    had_ddl = bool(_DDL.search(message))
    prose = _without_ddl(_FENCE.sub("\n\n", message))
    unlisted, listed = _SCHEMA_LINE.subn("", prose)
    if had_ddl or listed > 1:
        return _COMMENT.sub("\n\n", unlisted), True
    return prose, False


def _without_ddl(text: str) -> str:
    kept, position = [], 0
    while found := _DDL.search(text, position):
        kept.append(text[position : found.start()])
        depth, position = 1, len(text)
        for bracket in re.compile(r"[()]").finditer(text, found.end()):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                position = bracket.end()
                break
        if ending := re.compile(r"[\w =]{0,100};").match(text, position):
            position = ending.end()
    return "\n\n".join([*kept, text[position:]])
