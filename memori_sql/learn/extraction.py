"""The extractor that asks a model: what it is shown, and the shape of its answer."""

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel, field_validator

from memori_sql import llm
from memori_sql.model import Stored, Turn
from memori_sql.text.cleaning import clip, storable
from memori_sql.text.teaching import READ_LIMIT

PROMPT = files(__package__).joinpath("extraction_prompt.txt").read_text(encoding="utf-8")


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
    text: str = ""
    kind: Literal["term", "metric", "preference", "rule", "fact", "skill", "context"] = "fact"
    key: str | None = None
    action: Literal["ADD", "UPDATE", "DELETE", "NOOP"]
    target: int | None = None
    sql: str | None = None
    importance: Literal["low", "medium", "high"] = "medium"
    entities: list[NamedEntity] = []
    relations: list[StatedRelation] = []


class Extraction(_Answer):
    operations: list[Operation]
    summary: str = ""


def ask(
    route: llm.Route,
    turns: Sequence[Turn],
    before: Sequence[Turn],
    known: Sequence[Stored],
    summary: str | None,
    timeout: float,
) -> Extraction:
    """One call for all of `turns`. An operation's target counts `known` from 1."""
    shown = {
        "summary": summary,
        "known memories": {number: clip(row.text, 500) for number, row in enumerate(known, 1)},
        "earlier": [{"user": clip(turn.question, 300), "assistant": _reply(turn)} for turn in before],
        "NEW": [{"user": clip(turn.question, READ_LIMIT), "assistant": _reply(turn)} for turn in turns],
    }
    messages = [
        {"role": "system", "content": PROMPT},
        {"role": "user", "content": json.dumps({name: it for name, it in shown.items() if it}, ensure_ascii=False)},
    ]
    # The second attempt leaves the schema to the prompt, in case it was the schema that the provider could not take.
    return llm.ask(route, messages, Extraction, timeout=timeout, constrained=turns[0].attempts != 2)


def _reply(turn: Turn) -> str:
    return clip(turn.sql or turn.answer or "", 600)
