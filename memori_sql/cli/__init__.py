"""The `memori-sql` command."""

import io
import sys

import typer

from memori_sql.cli import memories, moving, operating, serving, talking, training

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """A memory for text-to-SQL applications, kept in plain SQLite or Postgres tables.

    A command exits with 0 if it succeeded, 1 if it failed, and 2 if it was given wrongly.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal that lacks a character is no reason to fail
        sys.stdout.reconfigure(errors="replace")


for panel, commands in {
    "Memories": (
        memories.list_,
        memories.search,
        memories.add,
        memories.edit,
        memories.history,
        memories.forget,
        memories.erase,
        memories.review,
        memories.explain,
    ),
    "Moving data": (moving.import_, moving.export, moving.copy),
    "Looking after it": (
        operating.stats,
        operating.doctor,
        operating.retry,
        operating.upkeep,
        training.train,
        operating.schema,
    ),
    "Using it": (talking.ask, talking.chat, serving.ui, serving.mcp, serving.worker),
}.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
