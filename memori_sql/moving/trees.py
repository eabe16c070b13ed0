"""Reads entries from JSON, JSON Lines and YAML: a list of objects, or an object from each term to its definition."""

import json
import re
from bisect import bisect
from collections.abc import Iterator
from json import decoder, scanner
from typing import Any

from memori_sql.errors import InvalidInputError
from memori_sql.moving import grids, headers
from memori_sql.moving.grids import Entry

_DEEPEST = 4


class _Object(list[tuple[str, Any]]):
    """Its pairs in order, so that a repeated key is seen."""

    line = 1


def of_json(text: str) -> Iterator[Entry]:
    """Any number of values in a row, which covers JSON Lines."""
    breaks = [it.start() for it in re.finditer(r"\n|\r(?!\n)", text)]
    reader: Any = json.JSONDecoder(object_pairs_hook=_Object, parse_int=str, parse_float=str, strict=False)

    def located(state: tuple[str, int], *rest: Any) -> Any:
        found, end = decoder.JSONObject(state, *rest)  # type: ignore[attr-defined]
        found.line = bisect(breaks, state[1] - 1) + 1
        return found, end

    reader.parse_object = located
    reader.scan_once = scanner.py_make_scanner(reader)  # type: ignore[attr-defined]
    position = 0
    while start := re.compile(r"\S").search(text, position):
        try:
            value, position = reader.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InvalidInputError(f"line {error.lineno}: it is not JSON ({error.msg})") from None
        except RecursionError:
            raise InvalidInputError("it is nested too deeply") from None
        yield from _entries(value, 1, 0)


def of_yaml(text: str) -> Iterator[Entry]:
    """Every value stays text, so that NO is not false and 1.10 is not 1.1."""
    import yaml

    seen: dict[int, Any] = {}

    def value_of(node: yaml.Node) -> Any:
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") and node.value.lower() != "null" else node.value
        if id(node) not in seen:  # an alias is not unfolded, however often it is used
            seen[id(node)] = found = _Object() if isinstance(node, yaml.MappingNode) else list[Any]()
            if isinstance(found, _Object):
                found.line = node.start_mark.line + 1
                found += [(str(key.value), value_of(it)) for key, it in node.value]
            else:
                found.extend(map(value_of, node.value))
        return seen[id(node)]

    try:
        documents = list(yaml.compose_all(text, yaml.SafeLoader))
        for document in documents:
            yield from _entries(value_of(document), document.start_mark.line + 1, 0)
    except yaml.YAMLError as error:
        line = mark.line + 1 if (mark := getattr(error, "problem_mark", None)) else 1
        raise InvalidInputError(f"line {line}: it is not YAML ({getattr(error, 'problem', None) or error})") from None
    except RecursionError:
        raise InvalidInputError("it is nested too deeply") from None


def _entry(pairs: list[tuple[str, Any]], line: int) -> Entry:
    names = [name for name, _ in pairs]
    for column, (name, value) in zip(headers.columns(names), pairs, strict=True):
        if column and isinstance(value, list):
            return Entry(f"line {line}", {}, f"{name} must be text")
    return grids.entry(
        f"line {line}", names, ["" if it is None or isinstance(it, list) else str(it) for _, it in pairs]
    )


def _entries(value: Any, line: int, depth: int) -> Iterator[Entry]:
    if value is None:
        return
    if not isinstance(value, list) or depth > _DEEPEST:
        yield Entry(f"line {line}", {}, f"each item must be an object with {headers.NEEDED}")
    elif not isinstance(value, _Object):
        for item in value:
            is_an_entry = (
                isinstance(item, _Object) and any(headers.columns([name for name, _ in item])) and _is_flat(item)
            )
            yield from [_entry(item, item.line)] if is_an_entry else _entries(item, line, depth + 1)
    elif {"term", "definition", "question"} & {name.strip().lower() for name, it in value if not isinstance(it, list)}:
        yield _entry(value, value.line)
    else:
        yield from _of_mapping(value, depth)


def _is_flat(item: _Object) -> bool:
    return not any(isinstance(it, list) and any(isinstance(inner, _Object) for inner in it) for _, it in item)


def _of_mapping(mapping: _Object, depth: int) -> Iterator[Entry]:
    """Its keys are terms, unless it only wraps the entries, with perhaps a title and a version beside them."""
    described = [(name, it) for name, it in mapping if isinstance(it, _Object)]
    described = [(name, it) for name, it in described if "definition" in headers.columns([key for key, _ in it])]
    nested = [it for _, it in mapping if isinstance(it, list)]
    lists = [it for it in nested if not isinstance(it, _Object) and any(isinstance(item, _Object) for item in it)]
    if lists or (nested and not described):
        for inner in lists or nested:
            yield from _entries(inner, mapping.line, depth + 1)
        return
    for name, value in mapping:
        pairs, line = (value, value.line) if isinstance(value, _Object) else ([("definition", value)], mapping.line)
        named = any(key.strip().lower() == "term" for key, _ in pairs)
        entry = _entry(pairs if named else [("term", name), *pairs], line)
        yield entry if isinstance(value, _Object) else entry._replace(where=f"term {name[:40]!r}")
