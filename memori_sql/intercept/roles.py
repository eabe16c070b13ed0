"""Tells a person's question from the calls that an application makes about it: checks, summaries, charts and titles.

Such a call quotes a turn, in another template than that turn came in. A person who quotes one uses the same template.
"""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from memori_sql.intercept.conversation import Conversation
from memori_sql.sql.outline import are_same
from memori_sql.store.turns import LONGEST_TURN
from memori_sql.text import templates
from memori_sql.types import Report, Turn

_SOON = timedelta(minutes=10)  # from a question to the last call about it
_SHORTEST_QUOTE = 8  # characters
_LONGEST_QUOTE = 5_000
_LOOKED_AT = 200_000


class CallRole(NamedTuple):
    """A "step" goes on with a turn. A "side call" is about it, and a "doubtful" one may be. "None" is passed over."""

    kind: Literal["question", "step", "side call", "doubtful", "none"]
    turn: Turn | None = None


def of_call(conversation: Conversation, turns: Sequence[Turn], now: datetime, *, is_repeated: bool) -> CallRole:
    """`turns` are the caller's last, latest first. `is_repeated` says that the text came in a side call before."""
    turns = [it for it in turns if it.intent != "program"]
    if conversation.is_step:
        return CallRole("step", _under_way(conversation, [it for it in turns if now - it.created_at < LONGEST_TURN]))
    if not turns or any(it.fate == "corrected" for it in conversation.reports):
        return CallRole("question")  # the first, or a person's complaint
    last, question = turns[0], conversation.question
    is_soon = now - last.created_at < _SOON
    is_reworded = question == (last.answer or "").strip() and question not in last.question  # by the model
    if is_soon and is_reworded and len(question) >= _SHORTEST_QUOTE and not last.sql:
        return CallRole("side call", last)  # the model was asked to reword the question, and is now asked that
    if conversation.is_marked and all(question != it.question for it in turns):
        return CallRole("question")  # a new one, under a label such as "Question:"
    is_in_the_history = any(_holds(conversation.messages[at].text, last.question) for at in conversation.people[:-1])
    if is_in_the_history or last.template is None or templates.are_alike(last.template, conversation.template):
        return CallRole("question")  # it comes the way that the last one did
    message = conversation.messages[conversation.newest].text[-_LOOKED_AT:]
    if is_soon and not (last.sql and message.strip() == last.question):
        quotes = (last.question, last.sql, last.answer)
        if (
            is_repeated
            or any(_is_filled_in(message, it) for it in quotes)
            or any(it.sql for it in conversation.reports)
        ):
            return CallRole("side call", last)  # such as "Summarise the rows of this query: …"
        if any(_holds("\n".join(conversation.instructions), it) for it in quotes):
            return CallRole("doubtful", last)  # the system prompt quotes the last turn
    if any(_holds(message, it.question) and (_holds(message, it.sql) or _holds(message, it.answer)) for it in turns):
        return CallRole("none")  # a transcript
    return CallRole("question")


def _under_way(conversation: Conversation, turns: Sequence[Turn]) -> Turn | None:
    """The turn with this question. Where a summary or a worked example stands in its place, the last turn."""
    if same := next((it for it in turns if conversation.question in ("", it.question)), None):
        return same
    since = conversation.messages[conversation.asking or 0 :]
    text = " ".join(part for it in since for part in (it.text, *(call.arguments for call in it.calls)))
    if not turns or not any(it.role == "model" for it in since):
        return None
    is_after_examples = since[-1].role == "user" and turns[0].template == conversation.template
    return turns[0] if is_after_examples or _holds(text, turns[0].sql) else None


def reports_of(role: CallRole, conversation: Conversation) -> Sequence[Report]:
    """What the call says of its turn's queries. A transcript's old errors, and worked examples, are no news."""
    turn, reports = role.turn, conversation.reports
    if turn and role.kind == "step" and conversation.question not in ("", turn.question):
        is_in_chat = conversation.messages[-1].role == "user"
        return [it._replace(sql=None) if is_in_chat else it for it in reports]
    if turn and role.kind != "step":
        news = [it for it in reports if not it.error or it.error not in turn.question]
        return [it for it in news if not turn.sql or are_same(it.sql, turn.sql)]
    return reports


def _is_filled_in(text: str, quote: str | None) -> bool:
    """Whether it stands apart, as a value in a template does, and not inside somebody's sentence."""
    if not quote or len(quote) > _LONGEST_QUOTE or not _holds(text, quote):
        return False
    words = r"\s+".join(map(re.escape, quote.split()))
    return bool(re.search(rf"(?m)(?:^|[:>'\"`“]|\\n)[ \t]*{words}[ \t;]*(?:$|[<'\"`”])", text))


def _holds(text: str, quote: str | None) -> bool:
    return len(quote or "") >= _SHORTEST_QUOTE and " ".join((quote or "").split()) in " ".join(
        text[-_LOOKED_AT:].split()
    )
