"""What the user docs show, and so what programs can depend on, one promise to a line.

`python -m tests.released.surface` records them.
"""

import dataclasses
import inspect
import json
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer.main
from pydantic import BaseModel

import memori_sql
from memori_sql import identity, settings
from memori_sql.apps import cli, tools

RECORDED = Path(__file__).with_name("surface.txt")
SPECIAL = ("__enter__", "__exit__", "__aenter__", "__aexit__", "__str__")


def recorded():
    return set(RECORDED.read_text(encoding="utf-8").splitlines())


def present():
    return {*_python(), *_settings(), *_commands(), *_tools()}


def _python():
    for name in memori_sql.__all__:
        public = getattr(memori_sql, name)
        if not inspect.isclass(public):
            yield from _callable(name, public)
            continue
        yield f"class {name}"
        if not dataclasses.is_dataclass(public) and "__init__" in vars(public):
            yield from _callable(name, public)
        if dataclasses.is_dataclass(public):
            yield from (f"{name}.{it.name}" for it in dataclasses.fields(public) if it.name[0] != "_")
        own = (it for it in public.__mro__ if it.__module__.startswith("memori_sql"))
        for member, value in (it for base in own for it in vars(base).items()):
            if isinstance(value, property):
                yield f"{name}.{member}"
            elif (member[0] != "_" or member in SPECIAL) and inspect.isroutine(getattr(public, member)):
                yield from _callable(f"{name}.{member}", getattr(public, member))


def _callable(name, function):
    """The required parameters share a line, so that one more of them is a change, and not an addition."""
    parameters = [it for it in inspect.signature(function).parameters.values() if it.name != "self"]
    named = [it for it in parameters if it.kind not in (it.VAR_KEYWORD, it.VAR_POSITIONAL)]
    required = ", ".join(it.name for it in named if it.default is it.empty)
    yield f"{'await ' * inspect.iscoroutinefunction(function)}{name}({required})"
    for position, it in enumerate(named):
        place = "by keyword" if it.kind is it.KEYWORD_ONLY else f"at {position}"
        yield f"{name}: {it.name} {place}" + (f" = {it.default!r}" if _is_plain(it.default) else "")
        yield from (f"{name}: {it.name} may be {value!r}" for value in _choices(it.annotation))
    for it in (it for it in parameters if it.kind is it.VAR_KEYWORD):
        yield from (f"{name}: {field} by keyword" for field in (identity.FIELDS if it.name == "who" else ["any"]))


def _is_plain(default):
    """A group of settings may gain more."""
    return default is not inspect.Parameter.empty and not isinstance(default, BaseModel)


def _choices(annotation):
    if get_origin(annotation) is Literal:
        return get_args(annotation)
    return [value for inner in get_args(annotation) for value in _choices(inner)]


def _settings():
    for path, field in settings.every_setting():
        yield f"setting {'.'.join(path)}, {settings.variable(path)}"
        yield from (f"setting {'.'.join(path)} may be {value!r}" for value in _choices(field.annotation))


def _each_command():
    for name, command in typer.main.get_command(cli.app).commands.items():
        inner = getattr(command, "commands", None) or {"": command}
        yield from ((f"{name} {own}".strip(), it) for own, it in inner.items())


def _commands():
    for name, command in _each_command():
        annotations = inspect.get_annotations(command.callback.__wrapped__)
        required = (it.opts[0] for it in command.params if it.required)
        yield " ".join(["memori-sql", name, *required])
        for it in command.params:
            takes = "is a flag" if getattr(it, "is_flag", False) else "takes a value"
            yield from (f"memori-sql {name}: {option} {takes}" for option in it.opts)
            yield from (f"memori-sql {name}: {it.opts[0]} may be {value}" for value in _choices(annotations[it.name]))
            yield from [f"memori-sql {name}: {it.opts[0]} from {it.envvar}"] if it.envvar else ()


def _tools():
    for name, tool in tools.WITH_THE_LOOP.items():
        yield from _schema(f"tool {name}", tool.model_json_schema())


def _schema(name, schema):
    yield f"{name} {json.dumps(schema.get('required', []))}"
    yield from (f"{name}: {field}" for field in schema.get("properties", ()))


if __name__ == "__main__":
    RECORDED.write_text("".join(f"{line}\n" for line in sorted(present())), encoding="utf-8")
