"""The `memori-sql` command."""

from enum import StrEnum
from typing import Annotated

import typer

from memori_sql.store.schema import ddl

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


class Dialect(StrEnum):
    POSTGRESQL = "postgresql"
    SQLITE = "sqlite"


@app.callback()
def main() -> None:
    """A memory for text-to-SQL applications, kept in plain SQLite or Postgres tables."""


@app.command()
def schema(dialect: Annotated[Dialect, typer.Option(help="The database to write for.")] = Dialect.POSTGRESQL) -> None:
    """Print the DDL of the tables, for administrators who apply it themselves."""
    typer.echo(ddl(dialect.value), nl=False)
