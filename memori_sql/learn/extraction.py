"""The call to the extraction model: how its input is worded, and the shape of its answer."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.resources import files
from itertools import cycle
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from memori_sql.learn.context import Context
from memori_sql.llm import calls, windows
from memori_sql.llm.failures import ModelError
from memori_sql.llm.replies import Spent
from memori_sql.llm.routes import Route
from memori_sql.recall.snapshot import Entry
from memori_sql.sql.statements import reflects
from memori_sql.system import clock
from memori_sql.text.strings import READ_LIMIT, clip, storable
from memori_sql.types import Intent, Turn

# The instructions, worked examples as alternating messages, and a reminder that ends each request. Without that, a
# small model finds a lesson in every question.
PROMPT, *EXAMPLES, REMINDER = (
    files(__package__).joinpath("extraction_prompt.txt").read_text("utf-8").strip().split("\n===\n")
)

_AGAIN = (
    "The last answer could not be used. A message that teaches needs an operation, and an UPDATE, DELETE or NOOP "
    "needs the number of a memory above."
)
MOST_RELATIONS = 4  # for one memory
MOST_ALIASES = 10
_OPERATIONS_A_TURN = 20
_EARLIER_VERSIONS = 6
_LONGEST_MESSAGE = 32_000  # characters
_LONGEST_MEMORY = 10_000
_LONGEST_BACKGROUND = 2_000  # of an earlier message or wording, a reply or a query
_LONGEST_LATER = 300
_USUAL_ROOM, _LEAST_SHARE = 8_000, 0.1  # tokens


class _Answer(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _cleaned(cls, given: Any) -> Any:
        """A null is a field left out."""
        if not isinstance(given, dict):
            return given
        return {
            name: storable(it).strip() if isinstance(it, str) else it for name, it in given.items() if it is not None
        }


class Reading(_Answer):
    intent: Intent
    teaches: bool
    set_aside: list[int] = []
    title: str = ""
    also: list[str] = Field([], json_schema_extra={"maxItems": MOST_ALIASES})


class StatedRelation(_Answer):
    source: str
    relation: str
    target: str


class Operation(_Answer):
    # Servers that enforce a schema write the required fields first, so these and the examples keep that order.
    model_config = ConfigDict(json_schema_extra={"required": ["quote", "action", "kind", "text"]})

    quote: str = ""
    action: Literal["ADD", "UPDATE", "DELETE", "NOOP"]
    kind: Literal["rule", "preference", "term", "metric", "fact", "skill", "context"] | None = None
    text: str = ""
    key: str | None = None
    target: int | None = None
    starts: str | None = None
    until: str | None = None
    rests_on: list[str] = Field([], json_schema_extra={"maxItems": MOST_ALIASES})
    also: list[str] = Field([], json_schema_extra={"maxItems": MOST_ALIASES})
    effect: Literal["rows", "query", "none"] | None = None
    tables: list[str] = []
    sql: str | None = None
    relations: list[StatedRelation] = Field([], json_schema_extra={"maxItems": MOST_RELATIONS})


class Extraction(_Answer):
    model_config = ConfigDict(json_schema_extra={"required": ["messages", "operations"]})

    messages: list[Reading] = []
    operations: list[Operation]


def share_of_room(route: Route, turns: Sequence[Turn]) -> float:
    """Of the usual room for tables and memories: less than 1 if the model's context window is small."""
    said = [text for it in turns for text in (clip(it.message or it.question, READ_LIMIT), it.sql or "")]
    return min(1, max(_LEAST_SHARE, windows.room(route, {}, [PROMPT, *EXAMPLES, *said]) / _USUAL_ROOM))


def ask(route: Route, context: Context, timeout: float, spent: Callable[[Spent], object]) -> Extraction:
    """One call for all the new turns. What changes least comes first, so that a provider can cache it."""
    parts = (_tables(context), _memories(context), _exchanges(context), _reminders(context.turns[0]))
    shown = "\n\n".join(filter(None, map("\n".join, parts)))
    spoken = zip(cycle(("user", "assistant")), (*EXAMPLES, shown))
    messages = [{"role": role, "content": text} for role, text in (("system", PROMPT), *spoken)]
    # The second attempt leaves the schema to the prompt, in case it was the schema that the provider could not take.
    is_constrained = context.turns[0].attempts != 2
    answer = calls.ask(
        route, messages, _form(len(context.turns)), timeout=timeout, constrained=is_constrained, spent=spent
    )
    if len(answer.messages) not in (0, len(context.turns)):
        raise ModelError(f"the model's answer is about {len(answer.messages)} of {len(context.turns)} messages")
    return answer


def _reminders(turn: Turn) -> Iterator[str]:
    if turn.attempts > 1:
        yield _line(f"Attempt {turn.attempts}", _AGAIN)
    yield REMINDER


def _line(label: str, value: object) -> str:
    """Each value is JSON on a line of its own, so that no text can pose as a label."""
    return f"{label}: {json.dumps(value, ensure_ascii=False)}"


def _tables(context: Context) -> Iterator[str]:
    return (_line("Table", it) for it in context.tables)


def _memories(context: Context) -> Iterator[str]:
    def described(entry: Entry) -> dict[str, object]:
        row = entry.row
        is_ahead = row.valid_from > context.turns[-1].created_at
        earlier = [*entry.earlier[: _EARLIER_VERSIONS - 1], *entry.earlier[_EARLIER_VERSIONS - 1 :][-1:]]
        fields = {
            "kind": row.kind,
            "key": row.key,
            "text": clip(row.text, _LONGEST_MEMORY),
            "sql": row.sql and not reflects(row.text, row.sql) and clip(row.sql, _LONGEST_BACKGROUND),
            "starts": row.is_waiting and is_ahead and clock.day_of(row.valid_from),
            "until": row.expires_at and str(clock.last_day(row.expires_at)),
            "status": row.status == "review" and "unconfirmed",
            "age": is_ahead and not row.is_waiting and "later than the NEW message",
            "was": [
                f"until {clock.day_of(it.valid_to or it.valid_from)}: {clip(it.text, _LONGEST_BACKGROUND)}"
                for it in earlier
            ],
        }
        return {name: it for name, it in fields.items() if it}

    return (_line(f"Memory {number}", described(it)) for number, it in enumerate(context.known, 1))


def _exchanges(context: Context) -> Iterator[str]:
    def exchange(label: str, turn: Turn, limit: int) -> Iterator[str]:
        said = clip(turn.message, min(limit, READ_LIMIT)) if turn.message else clip(turn.question, limit)
        yield _line(f"{label} ({turn.created_at.astimezone():%a %Y-%m-%d})", said)
        if turn.message and turn.question:
            yield _line("If an application wrote the rest, the user's own part may be", clip(turn.question, READ_LIMIT))
        reply = clip(turn.answer or "", _LONGEST_BACKGROUND).removeprefix("```sql\n").removesuffix("\n```")
        if reply:
            yield _line("Reply", reply)
        if turn.sql and turn.sql not in " ".join(reply.split()):
            yield _line("SQL that ran", clip(turn.sql, _LONGEST_BACKGROUND))

    for turn in context.before:
        yield from exchange("Earlier message", turn, _LONGEST_BACKGROUND)
    for turn in context.turns:
        yield from exchange("NEW message", turn, _LONGEST_MESSAGE)
    for turn in context.later:
        yield _line("Later message, which outranks the NEW one", clip(turn.question, _LONGEST_LATER))


@cache
def _form(turns: int) -> type[Extraction]:
    """Left free, a small model repeats itself until the call times out."""
    return create_model(
        "Extraction",
        __base__=Extraction,
        messages=(list[Reading], Field([], json_schema_extra={"minItems": turns, "maxItems": turns})),
        operations=(list[Operation], Field(json_schema_extra={"maxItems": turns * _OPERATIONS_A_TURN})),
    )
