"""What the commands have in common."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.llm.routes import Route, configured
from memori_sql.settings import load
from memori_sql.text.cleaning import one_line

Database = Annotated[
    str | None, typer.Option(help="The URL of the memory's database. Default: MEMORI_DATABASE__CONNECTION_STRING.")
]
Model = Annotated[
    str | None, typer.Option(help="Any litellm model. Default: MEMORI_MODEL, or gpt-4o-mini if OPENAI_API_KEY is set.")
]
Namespace = Annotated[str | None, typer.Option(help="Default: MEMORI_MEMORY__NAMESPACE, or 'default'.")]


def named_model(model: str | None) -> Route:
    for name in ("LITELLM_LOCAL_MODEL_COST_MAP", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"):
        os.environ.setdefault(name, "True")  # or importing litellm fetches from the network
    if (route := configured(load(None, {"model": model} if model else {}))) is None:
        raise InvalidInputError("no model is named: pass --model, or set MEMORI_MODEL or OPENAI_API_KEY")
    return route


@contextmanager
def reporting() -> Iterator[None]:
    """Ends the command with the error's message, and no traceback."""
    try:
        yield
    except MemoriError as error:
        typer.echo(f"Error: {one_line(str(error))}", err=True)
        raise typer.Exit(1) from None
