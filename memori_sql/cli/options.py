"""What the commands have in common."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from memori_sql.errors import MemoriError
from memori_sql.text.cleaning import one_line

Database = Annotated[
    str | None, typer.Option(help="The URL of the memory's database. Default: MEMORI_DATABASE__CONNECTION_STRING.")
]


@contextmanager
def reporting() -> Iterator[None]:
    """Ends the command with the error's message, and no traceback."""
    try:
        yield
    except MemoriError as error:
        typer.echo(f"Error: {one_line(str(error))}", err=True)
        raise typer.Exit(1) from None
