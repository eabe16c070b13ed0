"""The extractor that asks a model: what it is shown, and the shape of its answer."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from importlib.resources import files
from itertools import cycle
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, create_model, field_validator
from pydantic.json_schema import SkipJsonSchema

from memori_sql.llm import calls
from memori_sql.llm.routes import Route
from memori_sql.model import Stored, Turn
from memori_sql.sql.catalog import Table
from memori_sql.text.acts import Act
from memori_sql.text.cleaning import clip, storable
from memori_sql.text.teaching import READ_LIMIT, read

# The instructions, then worked examples as alternating messages. Validation discards anything copied from those.
PROMPT, *_EXAMPLES = files(__package__).joinpath("extraction_prompt.txt").read_text("utf-8").strip().split("\n===\n")

MOST_OPERATIONS = 40
MOST_LINKS = 4  # entities, and relations, for one memory

_CLAUSE = re.compile(r"(?:[,.;?!](?=\s)|[，。；？！\n]| and |$)")


class _Answer(BaseModel):
    @field_validator("*", mode="before")
    @classmethod
    def _storable(cls, value: Any) -> Any:
        return storable(value).strip() if isinstance(value, str) else value


class NamedEntity(_Answer):
    name: str
    type: str = "thing"


class StatedRelation(_Answer):
    source: str
    relation: str
    target: str


class Operation(_Answer):
    model_config = ConfigDict(json_schema_extra={"required": ["text", "kind", "action"]})

    text: str = ""
    kind: Literal["term", "metric", "preference", "rule", "fact", "skill", "context"] = "fact"
    action: Literal["ADD", "UPDATE", "DELETE", "NOOP"]
    key: str | None = None
    target: int | None = None
    sql: str | None = None
    importance: Literal["low", "medium", "high"] = "medium"
    entities: list[NamedEntity] = Field([], json_schema_extra={"maxItems": MOST_LINKS})
    relations: list[StatedRelation] = Field([], json_schema_extra={"maxItems": MOST_LINKS})


class Addition(Operation):
    action: Literal["ADD", "UPDATE", "DELETE", "NOOP"] = Field(json_schema_extra={"enum": ["ADD"]})
    target: SkipJsonSchema[int | None] = None


class Extraction(_Answer):
    operations: list[Operation]
    summary: str = ""


class Background(NamedTuple):
    before: Sequence[Turn]
    known: Sequence[Stored]  # an operation's target counts these from 1
    summary: str | None
    tables: Sequence[Table]


def ask(
    route: Route, turns: Sequence[Turn], background: Background, timeout: float, spent: Callable[[int], object]
) -> Extraction:
    """One call for all of `turns`."""
    before, known, summary, tables = background
    # The new messages come first: a small model copies out whatever does.
    lines = _labelled(("NEW message", clip(turn.question, READ_LIMIT)) for turn in turns)
    if handled := _labelled(
        [
            *(("Table", clip(f"{it.name}({', '.join(it.columns)})", 1_000)) for it in tables),
            ("Summary", summary),
            *((f"Known memory {number}", clip(row.text, 500)) for number, row in enumerate(known, 1)),
            *(("Earlier message", clip(turn.question, 300)) for turn in before),
            *(("Assistant's answer to it", clip(turn.answer or "", 300)) for turn in before[-1:]),
            *(("Assistant's answer to NEW", clip(turn.sql or turn.answer or "", 600)) for turn in turns),
        ]
    ):
        lines += f"\n\nBackground, already handled:\n{handled}"
    telling = [it for turn in turns for it in read(turn.question) if it.may_tell]
    things = sum(1 if it.act in (Act.DEFINE, Act.PREFER) else len(_CLAUSE.findall(it.text)) for it in telling)
    spoken = zip(cycle(("user", "assistant")), (*_EXAMPLES, lines))
    messages = [{"role": role, "content": text} for role, text in (("system", PROMPT), *spoken)]
    # The second attempt leaves the schema to the prompt, in case it was the schema that the provider could not take.
    return calls.ask(
        route,
        messages,
        _form(min(max(things, 1), MOST_OPERATIONS), may_change=bool(known)),
        timeout=timeout,
        constrained=turns[0].attempts != 2,
        partial=True,  # each operation stands alone, and the rules read any sentence that is left without one
        spent=spent,
    )


def _labelled(texts: Iterable[tuple[str, str | None]]) -> str:
    """Each text is quoted on a line of its own, so that none can pose as a label."""
    return "\n".join(f"{label}: {json.dumps(text, ensure_ascii=False)}" for label, text in texts if text)


@cache
def _form(operations: int, *, may_change: bool) -> type[Extraction]:
    """Left free, a small model repeats itself until the call times out, and deletes memories that do not exist."""
    bounded = Field(json_schema_extra={"maxItems": operations})
    listed = list[Operation] if may_change else list[Addition]
    return create_model("Extraction", __base__=Extraction, operations=(listed, bounded))
