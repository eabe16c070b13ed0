"""Function tools with which a model manages its user's memory."""

import json
from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, Unpack

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from memori_sql import arguments
from memori_sql.api import Memori, Who, caller_of
from memori_sql.apps.operations import Operations, Person
from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.llm.messages import field
from memori_sql.sql.statements import find_sql
from memori_sql.text.plain_json import dumps
from memori_sql.types import Kind, Memory, slot_for

_LONGEST_ARGUMENTS = 200_000
# Examples and fixes are left out, since only recall vets them.
_TAUGHT: tuple[Kind, ...] = ("preference", "rule", "term", "metric", "fact", "skill", "context", "summary")


class Tool(BaseModel):
    """A subclass's fields are the tool's parameters, and its docstring is the description."""

    model_config = ConfigDict(extra="forbid")
    name: ClassVar[str]
    writes: ClassVar[bool] = True

    @abstractmethod
    def run(self, operations: Operations) -> object: ...


class SearchTool(Tool):
    """Search what this user has taught: preferences, rules, definitions and facts."""

    name, writes = "memory_search", False
    query: str = Field("", description="Key words. Leave it empty for the newest memories.")
    limit: int = Field(5, ge=1, le=50)

    def run(self, operations: Operations) -> object:
        return {"memories": [_shown(it) for it in operations.search(self.query, self.limit, _TAUGHT)]}


class RememberTool(Tool):
    """Remember something lasting that the user has said. A definition replaces their earlier one with the same key."""

    name = "memory_remember"
    text: str = Field(description="One statement, in the user's own words.")
    kind: Literal["preference", "rule", "term", "metric", "fact"] | None = None
    key: str | None = Field(None, description="The name that a term or metric defines.")
    sql: str | None = Field(None, description="The same as a SQL condition or expression, if that is known.")

    def run(self, operations: Operations) -> object:
        memory = operations.add(self.text, kind=self.kind, key=self.key or None, sql=self.sql or None)
        rivals = operations.search(memory.key, 5) if memory.key else ()
        locked = [it for it in rivals if it.locked and slot_for(it.key, it.text) == slot_for(memory.key, memory.text)]
        return {"remembered": _shown(memory)} | ({"overridden_by": _shown(locked[0])} if locked else {})


class UpdateTool(Tool):
    """Reword one of the user's own memories. The old wording stays in its history."""

    name = "memory_update"
    id: int = Field(description="From memory_search.")
    text: str
    sql: str | None = Field(None, description="The new SQL fragment, if it has one.")

    def run(self, operations: Operations) -> object:
        fields = {"text": self.text} | ({"sql": self.sql} if self.sql else {})
        return {"updated": _shown(operations.update(self.id, fields))}


class ForgetTool(Tool):
    """Stop using one of the user's own memories."""

    name = "memory_forget"
    id: int = Field(description="From memory_search.")

    def run(self, operations: Operations) -> object:
        return {"forgotten": _shown(operations.forget([self.id])[0])}


class CheckSqlTool(Tool):
    """Check a query against the user's rules and definitions, without running it."""

    name, writes = "memory_check_sql", False
    sql: str
    question: str | None = Field(None, description="The question that it answers.")

    def run(self, operations: Operations) -> object:
        check = operations.check(self.sql, self.question)
        verdicts = [{"outcome": it.outcome, "reason": it.reason, "memory": _shown(it.memory)} for it in check.verdicts]
        return {"ok": check.ok, "verdicts": verdicts, "repaired_sql": check.repaired_sql}


class RecallTool(Tool):
    """Get the rules, definitions, facts and earlier queries for a message. Call it first, for every message."""

    name, writes = "memory_recall", False
    question: str = Field(description="The user's message, word for word.")
    error: str | None = Field(None, description="After a query failed: the database's error, to get a hint.")
    sql: str | None = Field(None, description="With error: the query that failed.")

    def run(self, operations: Operations) -> object:
        return {"memory": operations.recall(self.question, self.error or None, self.sql if self.error else None).text}


class RecordTool(Tool):
    """Store an exchange, so that whatever it teaches is remembered. Call it last, for every message."""

    name = "memory_record"
    question: str = Field(description="The user's message, whole and word for word, as given to memory_recall.")
    answer: str | None = Field(None, description="What you tell the user, without the rows.")
    sql: str | None = Field(None, description="The query that answers it, if there is one.")
    ok: bool | None = Field(
        None, description="Whether that query ran without an error. Leave it out if it was not run."
    )
    error: str | None = Field(None, description="The database's error, if it failed.")

    def run(self, operations: Operations) -> object:
        fenced = f"\n```sql\n{self.sql}\n```" if self.sql and find_sql(self.answer) != self.sql.strip() else ""
        turn = operations.record(self.question, ((self.answer or "") + fenced).strip())
        if self.sql and (self.error or self.ok):
            operations.feedback(turn, ok=not self.error, error=self.error or None)
        return {"turn": turn}


Toolset = Mapping[str, type[Tool]]
TOOLS: Toolset = {it.name: it for it in (SearchTool, RememberTool, UpdateTool, ForgetTool, CheckSqlTool)}
WITH_THE_LOOP: Toolset = {RecallTool.name: RecallTool, **TOOLS, RecordTool.name: RecordTool}
"""For an agent whose model calls are not intercepted."""


def reading(tools: Toolset) -> Toolset:
    return {name: it for name, it in tools.items() if not it.writes}


def described(tool: type[Tool]) -> dict[str, Any]:
    schema = {key: it for key, it in tool.model_json_schema().items() if key not in ("title", "description")}
    return {"name": tool.name, "description": tool.__doc__, "parameters": schema}


def run(tools: Toolset, operations: Callable[[], Operations], name: object, given: object) -> str:
    """Gives the result as JSON. What goes wrong is told to the model, as {"error": ...}."""
    try:
        if not isinstance(name, str) or name not in tools:
            raise InvalidInputError(f"there is no such tool; there are {', '.join(tools)}")
        return dumps(_parsed(tools[name], given).run(operations().for_a_model()))
    except MemoriError as error:
        return dumps({"error": str(error)})


def for_one_user(memori: Memori, who: Who) -> Callable[[], Operations]:
    caller = arguments.with_user(caller_of(memori, who))
    named = {name: it for name, it in caller._asdict().items() if it}
    return lambda: Operations(memori, Person(caller.user_id, "member", caller.namespace), named)


def _shown(memory: Memory) -> dict[str, object]:
    fields = {name: getattr(memory, name) for name in ("id", "text", "kind", "key", "sql", "locked")}
    return {name: value for name, value in (fields | {"shared": not memory.user_id}).items() if value}


class Tools:
    """Tools for one caller, who is fixed here: nothing that a model passes can name another.

    They change only that user's own memories, and with `read_only` none.
    """

    def __init__(self, memori: Memori, *, read_only: bool = False, **who: Unpack[Who]) -> None:
        if not isinstance(memori, Memori):
            raise InvalidInputError(f"memori must be a Memori, not {type(memori).__name__}")
        self._operations = for_one_user(memori, who)
        self._tools = reading(TOOLS) if read_only else TOOLS

    def definitions(self, api: Literal["chat", "responses"] = "chat") -> list[dict[str, Any]]:
        """For the `tools` argument of litellm or the openai SDK."""
        arguments.valid("api", api, Literal["chat", "responses"])
        functions = map(described, self._tools.values())
        return [
            {"type": "function", **({"function": it} if api == "chat" else it | {"strict": False})} for it in functions
        ]

    def call(self, name: str, arguments: str | Mapping[str, Any] | None) -> str:
        """Run a tool, and give its result as JSON. What goes wrong is told to the model, as {"error": ...}."""
        return run(self._tools, self._operations, name, arguments)

    def reply(self, tool_call: object) -> dict[str, Any]:
        """Run a tool call of either API, and give the message or item to send back."""
        function = field(tool_call, "function") or tool_call
        result = self.call(field(function, "name"), field(function, "arguments"))
        if function is tool_call:
            return {"type": "function_call_output", "call_id": field(tool_call, "call_id"), "output": result}
        return {"role": "tool", "tool_call_id": field(tool_call, "id"), "content": result}


def _parsed(tool: type[Tool], given: object) -> Tool:
    if isinstance(given, str) and len(given) > _LONGEST_ARGUMENTS:
        raise InvalidInputError(f"the arguments are longer than {_LONGEST_ARGUMENTS:,} characters")
    try:
        return tool.model_validate(json.loads(given or "{}") if isinstance(given, str) else given or {})
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, it['loc']))[:40] or 'arguments'}: {it['msg']}" for it in error.errors()[:5])
        raise InvalidInputError("; ".join(problems)) from None
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"the arguments are not JSON: {error}") from None
