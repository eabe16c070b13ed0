"""Opens the database and the model that a command names, and ends a command that fails."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import typer

from memori_sql.api import Memori
from memori_sql.apps.admin import Admin
from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.llm.routes import Route, configured
from memori_sql.settings import load
from memori_sql.store import sqlite
from memori_sql.store.database import Database, parse_url
from memori_sql.text.strings import one_line, storable

Need = Literal["existing", "writing", "creating"]
"""Only "creating" makes a file that was named, since a name can be mistyped. "writing" makes the default one."""

EXTRAS = {
    "postgres": ("psycopg",),
    "ui": ("fastapi", "uvicorn"),
    "mcp": ("mcp",),
    "server": ("fastapi", "uvicorn", "mcp"),
    "onnx": ("onnxruntime",),
}
QUIET: Mapping[str, Any] = {"upkeep": {"scheduled": False}, "learning": {"background": False}}


class NoMemoryError(InvalidInputError):
    """The database does not exist, or has none of the tables."""


class NoModelError(InvalidInputError):
    pass


@contextmanager
def reporting() -> Iterator[None]:
    """Ends the command with the error's message, and no traceback."""
    try:
        yield
    except MemoriError as error:
        typer.echo(f"Error: {one_line(storable(str(error)))}", err=True)
        raise typer.Exit(1) from None


def writing(*, create: bool) -> Need:
    return "creating" if create else "writing"


def url_of(database: str | None, need: Need) -> str:
    if database is not None and "://" not in database:
        database = f"sqlite:///{database.strip() or '.'}"
    settings = load(None, {} if database is None else {"database.connection_string": database}).database
    url = parse_url(text := settings.connection_string.get_secret_value())
    if url.get_backend_name() == "sqlite" and not sqlite.in_memory(url) and not url.host:
        path = (url.database or "").removeprefix("file:" if "uri" in url.query else "")
        is_default = "connection_string" not in settings.model_fields_set
        if (
            not os.path.exists(os.path.expanduser(path))
            and need != "creating"
            and not (need == "writing" and is_default)
        ):
            advice = "name another with --database" if need == "existing" else "pass --create to make it"
            raise NoMemoryError(f"the database file {str(Path(path).absolute())!r} does not exist; {advice}")
        if need == "existing" and not sqlite.has_tables(Path(path).expanduser()):
            raise NoMemoryError(f"the file {path!r} holds no memory of memori_sql's")
    elif need == "existing":
        with closing(Database(settings)) as unopened:
            if not unopened.has_tables():
                raise NoMemoryError(f"the database {unopened.name} holds no memory of memori_sql's")
    return text


@contextmanager
def opened(database: str | None, namespace: str | None, need: Need = "existing", **options: Any) -> Iterator[Memori]:
    """By default it starts no background work, which would call a model."""
    named = {} if namespace is None else {"namespace": namespace}
    with reporting():
        usual = {"settings": QUIET, "user_id": load(None, {}).user_id}  # a command is one person's, even if it serves
        with Memori(url_of(database, need), **{**usual, **named, **options}) as memori:
            yield memori


@contextmanager
def as_admin(database: str | None, namespace: str | None, user: str | None) -> Iterator[Admin]:
    with opened(database, namespace) as memori:
        yield Admin(memori, user_id=user)


@contextmanager
def whole(database: str | None, need: Need) -> Iterator[Database]:
    """For work on whole tables, whose statements take long."""
    settings = load(None, {"database.connection_string": url_of(database, need)}).database
    Database.open(settings).close()  # which soon gives up on a server that is away
    with closing(Database(settings.model_copy(update={"timeout_seconds": 600}))) as found:
        yield found


@contextmanager
def unchanged(database: str | None, need: Need) -> Iterator[Database]:
    """For a dry run: where there is no memory yet, an empty one stands in."""
    url = url_of(database, need)
    try:
        url_of(url, "existing")
    except NoMemoryError:
        url = "sqlite://"
    with closing(Database.open(load(None, {"database.connection_string": url}).database)) as found:
        yield found


def named_model(model: str | None) -> Route:
    for name in ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"):
        os.environ.setdefault(name, "True")  # or importing litellm fetches from the network
    if (route := configured(load(None, {"model": model} if model else {}))) is None:
        raise NoModelError("no model is named: pass --model, or set MEMORI_MODEL or OPENAI_API_KEY")
    return route


def has_extra(name: str) -> bool:
    return all(map(find_spec, EXTRAS[name]))


def need_extra(name: str) -> None:
    if not has_extra(name):
        raise InvalidInputError(
            f'this command needs memori_sql\'s `{name}` extra (pip install ".[{name}]" in its folder), '
            f"or run: pip install {' '.join(EXTRAS[name])}"
        )
