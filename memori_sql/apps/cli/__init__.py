"""The `memori-sql` command."""

import io
import sys

import typer

from memori_sql.apps.cli import changes, maintenance, memories, questions, selectors, servers, team, tokens, transfers

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """A memory for text-to-SQL applications, kept in plain SQLite or Postgres tables.

    A command exits with 0 if it succeeded, 1 if it failed, and 2 if its arguments are wrong.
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
    "The team": (team.suggestions, team.share, team.enforce, team.test, changes.rename, changes.undo),
    "Moving data": (transfers.import_, transfers.export, transfers.copy),
    "Maintenance": (
        maintenance.stats,
        maintenance.doctor,
        maintenance.retry,
        maintenance.upkeep,
        selectors.train,
        maintenance.schema,
    ),
    "Asking and serving": (questions.ask, questions.chat, servers.ui, servers.serve, servers.mcp, servers.worker),
}.items():
    for command in commands:
        app.command(command.__name__.rstrip("_"), rich_help_panel=panel)(command)
app.add_typer(tokens.app, name="token", rich_help_panel="Asking and serving")
