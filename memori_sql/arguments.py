"""Checks the arguments of explicit calls, so that a wrong one is named before anything changes."""

import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from datetime import UTC, date, datetime, time
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from memori_sql.errors import InvalidInputError, NotFoundError
from memori_sql.identity import FIELDS, Scope
from memori_sql.learn.edits import Addition, check_example
from memori_sql.sql.statements import as_query
from memori_sql.system import clock
from memori_sql.text import failures
from memori_sql.text.secrets import holds_a_key, redact
from memori_sql.text.strings import LONGEST_MESSAGE, one_line, storable
from memori_sql.types import Draft, Importance, Kind, Level, Memory, Relation, Report, SearchFilter, Status

LONGEST_MEMORY = 10_000
LONGEST_KEY = 200
LONGEST_METADATA = 10_000
_DEEPEST_METADATA = 100  # pydantic cannot serve more than about 250 levels

Count = Annotated[int, Field(ge=0)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
TurnId = Annotated[int, Field(ge=0, lt=2**63)] | None
Days = Annotated[int, Field(ge=1, le=3_660)]
Hops = Annotated[int, Field(ge=1, le=2)]
Names = Annotated[Sequence[str], Field(min_length=1)] | None
_Score = Annotated[float, Field(ge=0, le=1)] | None
_Pairs = Annotated[int, Field(ge=1, le=400)]
_Seeds = Annotated[Sequence[str], Field(max_length=400)]
_Relations = Annotated[Sequence[Annotated[Sequence[str], Field(min_length=3, max_length=3)]], Field(max_length=20)]
_adapter = cache(TypeAdapter)


def valid(name: str, value: Any, kind: Any) -> Any:
    """The value, if it is of that type as it stands."""
    try:
        _adapter(kind).validate_python(value, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        place, demand = "".join(f"[{it!r}]" for it in first["loc"]), re.sub(r"^\w+ should", "must", first["msg"])
        demand = "must be a list" if first["type"] == "sequence_str" else demand.replace(" after validation", "")
        shown = repr(first["input"])[:40] if first["type"] == "literal_error" else type(first["input"]).__name__
        found = f", not {shown}" if first["type"].endswith(("_type", "literal_error")) else ""
        raise InvalidInputError(f"{name}{place} {demand}{found}") from None
    return value


def string(name: str, value: object, limit: int = LONGEST_MESSAGE) -> str:
    if not isinstance(value, str):  # pydantic would refuse a lone surrogate, which `storable` mends
        raise InvalidInputError(f"{name} must be a string, not {type(value).__name__}")
    if len(value) > limit:
        raise InvalidInputError(f"{name} is {len(value):,} characters long; the limit is {limit:,}")
    return storable(value)


def wording(name: str, value: object, limit: int = LONGEST_MEMORY) -> str:
    """Text that becomes part of a memory."""
    text = string(name, value, limit).strip()
    if not one_line(text):
        raise InvalidInputError(f"{name} must not be empty")
    return redact(text)


def sql_text(value: object) -> str:
    """SQL is stored exactly as it is given, or not at all."""
    wording("sql", value)
    text = string("sql", value).strip()
    if holds_a_key(text):
        raise InvalidInputError("sql holds what looks like an API key or a private key, which is never stored")
    return text


def moment(name: str, value: object) -> datetime | None:
    """A time without a zone is local, as everywhere in Python; a date is the start of that day."""
    if value is None:
        return None
    try:
        value = datetime.fromisoformat(value) if isinstance(value, str) else value
        if isinstance(value, date):
            return (value if isinstance(value, datetime) else datetime.combine(value, time())).astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise InvalidInputError(f"{name} must be a datetime, a date or an ISO 8601 string, before the year 10000")


def path(value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InvalidInputError(f"path must be a string or a Path, not {type(value).__name__}")
    return Path(value)


def memory_id(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise InvalidInputError(f"id must be a memory's id, not {type(value).__name__}")
    text = str(value)
    if not (text.isascii() and text.isdigit() and len(text) < 19):
        raise NotFoundError(f"memory {text[:40]!r} was not found")
    return int(text)


def with_user(caller: Scope) -> Scope:
    if not caller.user_id:
        raise InvalidInputError("user_id is needed: pass it, or call inside scope(user_id=...)")
    return caller


def whole_user(who: Mapping[str, object]) -> None:
    """Erasing a user is never left to the ambient scope, and never narrowed without a word."""
    if who.get("user_id") is None:
        raise InvalidInputError("erase needs a user_id or a memory_id")
    if who.get("agent_id") is not None or who.get("session_id") is not None:
        raise InvalidInputError("erase removes a whole user; leave out agent_id and session_id")


def _placement(caller: Scope, level: object, *, locked: object) -> None:
    if valid("level", level, Level) != "namespace":
        with_user(caller)
    if level in ("agent", "session") and not getattr(caller, f"{level}_id"):
        raise InvalidInputError(f"level={level!r} needs a value for {level}_id")
    if valid("locked", locked, bool) and level != "namespace":
        raise InvalidInputError("locked=True needs level='namespace'")


def addition(
    caller: Scope,
    text: object,
    *,
    level: Any = "user",
    kind: object = None,
    key: object = None,
    sql: object = None,
    importance: object = None,
    locked: Any = False,
    expires_at: object = None,
    metadata: object = None,
    relations: object = None,
) -> Addition:
    _placement(caller, level, locked=locked)
    expires = moment("expires_at", expires_at)
    if expires and importance == "critical":
        raise InvalidInputError("a critical memory never expires; leave out expires_at, or lower its importance")
    draft = Draft(
        text=wording("text", text),
        kind="" if kind is None else valid("kind", kind, Kind),
        key=None if key is None else one_line(wording("key", key, LONGEST_KEY)),
        sql=None if sql is None else sql_text(sql),
        importance=None if importance is None else valid("importance", importance, Importance),
        locked=locked,
        expires_at=expires,
        metadata=_json("metadata", metadata),
        relations=_relations(relations),
        source="api",
    )
    if draft.kind == "example" and draft.sql:
        check_example(draft.sql)
    return Addition(caller, caller.owner(level), draft)


def additions(items: object, caller_of: Callable[[Mapping[str, object]], Scope], level: object) -> Iterable[Addition]:
    """A sequence is checked whole before any of it is stored. Any other iterable is checked as it is read."""
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InvalidInputError(f"memories must be a list or other iterable of memories, not {type(items).__name__}")

    def checked(items: Iterable[object]) -> Iterator[Addition]:
        for position, item in enumerate(items):
            try:
                if not isinstance(item, str | Mapping):
                    raise InvalidInputError(f"it must be a string or a dict, not {type(item).__name__}")
                fields = {"level": level, **({"text": item} if isinstance(item, str) else item)}
                if unknown := fields.keys() - {"text", *(addition.__kwdefaults__ or ()), *FIELDS}:
                    raise InvalidInputError(f"add has no argument {min(map(str, unknown))[:40]!r}")
                caller = caller_of({name: fields.pop(name) for name in FIELDS if name in fields})
                yield addition(caller, fields.pop("text", None), **fields)
            except InvalidInputError as error:
                raise InvalidInputError(f"memories[{position}]: {error}") from None

    return list(checked(items)) if isinstance(items, Sequence) else checked(items)


def changes(given: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a memory that an edit sets. None clears a date, and an empty `sql` the fragment."""
    checks: Mapping[str, Callable[[Any], object]] = {
        "text": lambda it: wording("text", it),
        "sql": lambda it: sql_text(it) if it and it.strip() else "",
        "key": lambda it: one_line(wording("key", it, LONGEST_KEY)),
        "kind": lambda it: valid("kind", it, Kind),
        "importance": lambda it: valid("importance", it, Importance),
        "locked": lambda it: valid("locked", it, bool),
        "starts_at": lambda it: moment("starts_at", it),
        "expires_at": lambda it: moment("expires_at", it),
    }
    found: dict[str, Any] = {name: checks[name](it) for name, it in given.items()}
    starts, ends = found.get("starts_at"), found.get("expires_at")
    if starts and starts <= clock.now():
        raise InvalidInputError("its start has passed; clear it, and the memory holds from now on")
    if ends and ends <= (starts or clock.now()):
        raise InvalidInputError("its end has passed, or is before its start")
    return found


def _relations(value: object) -> tuple[Relation, ...]:
    triples = valid("relations", value or (), _Relations)
    return tuple(
        Relation(*(one_line(wording("a part of a relation", part, LONGEST_KEY)) for part in it)) for it in triples
    )


def report(ok: object, error: object, sql: object, score: Any) -> Report:
    if valid("ok", ok, bool) and error is not None:
        raise InvalidInputError("an error means that the query failed; pass ok=False, or leave the error out")
    correction = None if sql is None else as_query(sql_text(sql))
    if sql is not None and correction is None:
        raise InvalidInputError("sql must be the right query, a SELECT statement")
    return Report("ok" if ok else "corrected", None, _error(error), correction, valid("score", score, _Score))


def failure(error: object, sql: object) -> list[Report]:
    if error is None and sql is not None:
        raise InvalidInputError("sql is the query that failed; pass its error too")
    sql = None if sql is None else as_query(string("sql", sql))
    return [Report("failed", sql, it)] if (it := _error(error)) and not failures.is_passing(it) else []


def _error(error: object) -> str | None:
    """An exception is welcome. Only the start is ever read, so there is no limit."""
    return (
        None if error is None else string("error", str(error) if isinstance(error, Exception) else error, sys.maxsize)
    )


def seeds(source: object, given: object, pairs: Any) -> list[str]:
    valid("pairs", pairs, _Pairs)
    if given is None:
        return []
    if source is None:
        raise InvalidInputError("seeds need a source: the database to run their variants on")
    return [wording("a seed", it) for it in valid("seeds", given, _Seeds)]


def dialect(value: object) -> str | None:
    if value is None:
        return None
    from memori_sql.sql.parser import known_dialect  # brings in sqlglot

    if (name := known_dialect(string("dialect", value, LONGEST_KEY))) is None:
        raise InvalidInputError(f"dialect {value!r} is not one that sqlglot knows; leave it out to have several tried")
    return name


def catalog_owner(caller: Scope, level: object) -> Scope:
    if valid("level", level, Literal["user", "namespace"]) == "user":
        return with_user(caller).owner("user")
    return caller.owner("namespace")


def search_filter(kind: object, as_of: object, filters: object, own: object) -> SearchFilter:
    if filters is not None and not isinstance(filters, Mapping):
        raise InvalidInputError(f"filters must be a dict, not {type(filters).__name__}")
    rest = dict(filters or {})
    status, since, until, nested = (rest.pop(name, None) for name in ("status", "since", "until", "metadata"))
    kinds = () if kind is None else kind if isinstance(kind, list | tuple | set | frozenset) else [kind]
    return SearchFilter(
        kinds=tuple(valid("kind", it, Kind) for it in kinds),
        own=valid("own", own, bool),
        withheld=status == "withheld",
        status="active" if status in (None, "withheld") else valid("filters['status']", status, Status),
        as_of=moment("as_of", as_of),
        since=moment("filters['since']", since),
        until=moment("filters['until']", until),
        metadata=json.loads(_json("filters", rest) or "{}") | json.loads(_json("filters['metadata']", nested) or "{}"),
    )


def known_filters(names: Set[str], metadata_keys: Set[str]) -> None:
    """For a search that found nothing. A new user may just have no memory with such a key yet, so that only warns."""
    for name in sorted(names - metadata_keys):
        problem = (
            f"filters: {name[:40]!r} is none of status, since, until and metadata, nor a key of any memory's metadata"
        )
        if name in Memory.__slots__:
            raise InvalidInputError(f"{problem}; search has the arguments kind=, own= and user_id=")
        warnings.warn(problem, RuntimeWarning, stacklevel=3)


def _json(name: str, value: object) -> str | None:
    if value is None:
        return None
    if not isinstance(value, Mapping) or not all(isinstance(key, str) for key in value):
        raise InvalidInputError(f"{name} must be a dict with string keys")
    try:
        text = json.dumps(dict(value), ensure_ascii=False, allow_nan=False, sort_keys=True)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"{name} must be expressible as JSON: {error}") from None
    text, level = string(name, text, LONGEST_METADATA), [json.loads(text)]
    for _ in range(_DEEPEST_METADATA):
        inside = (it for held in level for it in (held.values() if isinstance(held, dict) else held))
        if not (level := [it for it in inside if isinstance(it, dict | list)]):
            return text if value else None
    raise InvalidInputError(f"{name} is nested more than {_DEEPEST_METADATA} levels deep")
