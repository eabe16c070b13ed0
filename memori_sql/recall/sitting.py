"""What a request may lack of the conversation: the sitting's exchanges, and words not yet learned from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from memori_sql.identity import Scope
from memori_sql.sql.statements import reflects
from memori_sql.text import phrases, words
from memori_sql.text.secrets import REDACTED
from memori_sql.types import DEFINITION_KINDS, Stored, Turn

PAUSE = timedelta(hours=2)  # the longest after which a question may still be a follow-up without saying so
SITTING = timedelta(hours=12)
_LONGEST_THREAD = 3
_LONGEST_QUESTION = 400  # characters in which keys are looked for


@dataclass(frozen=True)
class Sitting:
    question: str
    is_held: bool  # the request has the question, which one step of a longer turn may not
    exchanges: Sequence[Turn]  # of this agent and session, oldest first
    thread: Sequence[Turn]  # the last of them, on which the question may build without saying so
    pending: Sequence[Turn]
    held: Collection[str]  # the uids of those that the request holds already
    passed_over: Collection[int]  # the ids of those, and of earlier tries at this question, which would only be copied

    @classmethod
    def of(
        cls, turns: Sequence[Turn], caller: Scope, question: str, messages: Collection[str], now: datetime
    ) -> "Sitting":
        """`turns` are the user's last, oldest first, and `messages` theirs in the request."""
        earlier = [turn for turn in turns if turn.question and turn.question != question]
        asked = [turn for turn in earlier if turn.agent_id == caller.agent_id and _may_be_followed(turn)]
        here = last = [turn for turn in asked if turn.session_id == caller.session_id]
        if not here or now - here[-1].created_at > PAUSE:
            last = (here or asked) if asked and phrases.points_back(question) else []
        thread = [turn for turn in last[-_LONGEST_THREAD:] if last[-1].created_at - turn.created_at <= PAUSE]
        exchanges = [turn for turn in here if now - turn.created_at <= SITTING and turn not in thread] + thread
        pending = [turn for turn in earlier if turn.status == "pending"]
        history = ["".join(message.rsplit(question, 1)) if question else message for message in messages]
        held = {turn.uid for turn in (*exchanges, *pending) if _is_in(history, turn.question)}
        tries = (turn for turn in turns if turn.question == question and now - turn.created_at <= SITTING)
        passed_over = {turn.id for turn in (*tries, *(it for it in exchanges if it.uid in held))}
        return cls(question, _is_in(messages, question), exchanges, thread, pending, held, passed_over)

    @property
    def names(self) -> frozenset[str]:
        """What may be keys in the thread's questions."""
        return frozenset().union(*map(_names_in, self.thread))

    def redefines(self, row: Stored, caller: Scope) -> bool:
        """Whether a set phrase that is not learned from yet will replace this definition."""
        later = [it.question for it in self.pending if it.created_at > row.valid_from and Scope.of(it) == caller]
        return any(it.redefines(row.key, row.text) for said in (*later, self.question) for it in phrases.taught(said))

    def unheld(self, ended: Sequence[Stored], banned: Sequence[Stored]) -> list[Turn]:
        """The exchanges that the request lacks, newest first.

        None brings back what it taught and has `ended`, or has SQL that rests on a `banned` memory.
        """
        over, gone = ({row.turn_id for row in rows if row.valid_to} for rows in (ended, banned))
        return [
            turn._replace(sql=None)
            if any(may_rest_on(turn.question, turn.sql, turn.created_at, it) for it in banned)
            else turn
            for turn in reversed(self.exchanges)
            if turn.uid not in self.held and turn.id not in gone and (turn.sql or turn.id not in over)
        ]

    def unlearned(self, caller: Scope, now: datetime, *, has_a_model: bool) -> list[tuple[str, datetime]]:
        """The user's words that may yet teach, newest first. Only a model can tell which, so it is given them whole."""
        said = [] if self.is_held else [(it.sentence, now) for it in reversed(phrases.taught(self.question))]
        for turn in reversed([it for it in self.pending if it.uid not in self.held]):
            taught = phrases.taught(turn.question)
            lasting = [it.sentence for it in taught if not it.is_for_now or turn.session_id == caller.session_id]
            texts = [turn.question] if has_a_model and len(lasting) == len(taught) else [" ".join(lasting)]
            said += [(text, turn.created_at) for text in texts if text]
        return said


def _names_in(turn: Turn) -> frozenset[str]:
    return words.names_in(turn.question[:_LONGEST_QUESTION])


def _may_be_followed(turn: Turn) -> bool:
    if turn.intent == "program":
        return False
    if turn.sql or turn.intent:
        return bool(turn.sql) or turn.intent not in ("statement", "confirmation", "unrelated")
    return not phrases.only_teaches(turn.question)


def _is_in(messages: Collection[str], question: str) -> bool:
    """By its longest unbroken piece, since the stored form has lost any secret."""
    piece = max(question.replace(REDACTED, "\n").split("\n"), key=len)[:200]
    return any(piece in message for message in messages)


def may_rest_on(question: str, sql: str | None, when: datetime, row: Stored) -> bool:
    """Whether a query that was written at that time may have been shaped by the memory."""
    if not sql or (row.valid_to and not row.valid_from <= when < row.valid_to):
        return False
    if row.standing and not row.sql:
        return row.picks_rows is not False
    is_named = row.kind in DEFINITION_KINDS and row.slot in words.names_in(question[:_LONGEST_QUESTION])
    return is_named or reflects(sql, row.sql or " ".join(words.numbers(row.text)) or row.text)
