"""Reads what came of the last query out of the request that follows it."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from memori_sql.intercept.parts import field, is_human, text_of
from memori_sql.model import Report
from memori_sql.sql.finding import find_sql
from memori_sql.text import failures, verdicts
from memori_sql.text.question import RESULT_LABEL, is_from_a_machine

_LOOKED_AT = 20_000  # characters at the end of a message
_MOST_MESSAGES = 40
_RESULTS = ("tool_result", "function_call_output", "custom_tool_call_output")
_OBSERVATION = re.compile(r"(?m)^(?:Observation ?\d*|SQLResult):")
_ERROR_LINE = re.compile(r"(?im)^(?:[^\n'=]{0,60}(?:error|exception|failed)\b[^\n'=]{0,30}[:)]|no such \w+:)")
_RUNS_NOTHING = re.compile(r"(?i)check|validat|lint|explain|format|memory_")  # by the tool's name
_QUERY = re.compile(r"(?i)```|`?\b(?:select|with\s+\w+\s+as)\s")


def read(messages: Sequence[Any], question: str) -> list[Report]:
    """Oldest first. There are several where one reply called several tools."""
    messages = messages[-_MOST_MESSAGES:]
    asked = max((at for at, it in enumerate(messages) if _is_the_models(it)), default=-1)
    last = text_of(field(messages[-1], "content"))[-_LOOKED_AT:]
    own = last[max(0, last.rfind(question.partition("\n")[0][:50])) if question else 0 :]
    *actions, result = _OBSERVATION.split(own)
    if actions and (sql := find_sql(actions[-1].rpartition("Action")[2])):  # a scratchpad
        return _of_result(result, sql)
    reports = list(_of_tools(messages, asked))
    if reports or field(messages[-1], "role") != "user":
        return reports
    shown = _last_sql(messages[: asked + 1])
    if is_from_a_machine(last):  # then it is a labelled result, or else an error
        return _of_result(RESULT_LABEL.sub("", last, 1), shown or find_sql(last), is_error=not RESULT_LABEL.match(last))
    return _of_person(last, own, question, shown) if is_human(messages[-1]) else []


def _is_the_models(message: Any) -> bool:
    return field(message, "role") == "assistant" or field(message, "type") in ("function_call", "custom_tool_call")


def _parts(message: Any) -> list[Any]:
    content = field(message, "content")
    return [message, *content] if isinstance(content, list | tuple) else [message]


def _calls(message: Any) -> Iterator[tuple[object, str]]:
    """The id and the arguments of each call of a tool."""
    for call in (*(field(message, "tool_calls") or ()), field(message, "function_call"), *_parts(message)):
        function = field(call, "function") or call
        arguments = field(function, "arguments") or field(call, "input")
        if arguments and not _RUNS_NOTHING.search(str(field(function, "name"))):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
            yield field(call, "call_id") or field(call, "id"), text


def _last_sql(messages: Sequence[Any]) -> str | None:
    if not messages:
        return None
    return find_sql("\n\n".join([text_of(field(messages[-1], "content")), *(it for _, it in _calls(messages[-1]))]))


def _of_tools(messages: Sequence[Any], asked: int) -> Iterator[Report]:
    calls: dict[object, str] = {}
    for part in (part for message in messages[asked + 1 :] for part in _parts(message)):
        if field(part, "role") in ("tool", "function") or field(part, "type") in _RESULTS:
            calls = calls or dict(it for message in messages if _is_the_models(message) for it in _calls(message))
            call = field(part, "tool_call_id") or field(part, "tool_use_id") or field(part, "call_id")
            if sql := find_sql(calls.get(call)):
                result = text_of(field(part, "content") or field(part, "output"))
                yield from _of_result(result, sql, is_error=field(part, "is_error") is True)


def _of_result(result: str, sql: str | None, *, is_error: bool = False) -> list[Report]:
    error = failures.gist(result) if is_error else failures.in_result(result)
    if error:
        return [] if failures.is_passing(result) else [Report("failed", sql, error)]
    is_an_echo = bool(_QUERY.match(result.lstrip()))  # from a tool that only looks the query over
    return [Report("ok", sql)] if sql and not is_an_echo and failures.is_rows(result) else []


def _query_in(text: str) -> str | None:
    return find_sql(_ERROR_LINE.sub("\n\n.", f"\n{text}"))


def _of_person(message: str, own: str, question: str, shown: str | None) -> list[Report]:
    """An application's template may hold errors and queries too, so those count only together or as the person's."""
    line = failures.of_a_database(message)
    error = failures.gist(line) if line and not verdicts.asks_for_data(line) else None
    for query in islice(_QUERY.finditer(own), 10):
        if verdicts.supplies(own[: query.start()]) and (supplied := _query_in(own[query.start() :])):
            return [Report("corrected", shown, error, supplied)]
    if error and (sql := _query_in(message)):
        return [Report("failed", sql, error)]
    return [Report("failed", shown, error)] if error and error in question else []
