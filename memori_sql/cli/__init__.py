"""The `memori-sql` command."""

import logging
import signal
import threading
from enum import StrEnum
from typing import Annotated

import typer

from memori_sql.cli import talking, training
from memori_sql.cli.options import Database, reporting
from memori_sql.errors import MemoriError
from memori_sql.facade import Memori
from memori_sql.store.schema import ddl

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


class Dialect(StrEnum):
    POSTGRESQL = "postgresql"
    SQLITE = "sqlite"


@app.callback()
def main() -> None:
    """A memory for text-to-SQL applications, kept in plain SQLite or Postgres tables."""


app.command()(talking.ask)
app.command()(talking.chat)
app.command()(training.train)


@app.command()
def schema(dialect: Annotated[Dialect, typer.Option(help="The database to write for.")] = Dialect.POSTGRESQL) -> None:
    """Print the DDL of the tables, for administrators who apply it themselves."""
    typer.echo(ddl(dialect.value), nl=False)


@app.command()
def worker(
    database: Database = None,
    namespace: Annotated[str | None, typer.Option(help="Serve only this namespace. Default: all of them.")] = None,
    model: Annotated[str | None, typer.Option(help="The litellm model for extraction. Default: MEMORI_MODEL.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Stop when the turns that are waiting now are done.")] = False,
) -> None:
    """Learn from recorded turns and run upkeep, until interrupted.

    Set MEMORI_LEARNING__BACKGROUND=false for the application, and it leaves all extraction to this process.
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("memori_sql").setLevel(logging.INFO)
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop.set())
    served = {"tend_all_namespaces": True} if namespace is None else {"namespace": namespace}
    settings = {"memory": served, "learning": {"background": True}}
    with reporting(), Memori(database, model=model, settings=settings).enable() as memori:
        if memori.health().extractor == "off":
            raise MemoriError("MEMORI_EXTRACTOR is off, so a worker has nothing to do")
        typer.echo(f"Working on {memori!r}", err=True)
        while not stop.wait(0 if once else 1):
            if once and memori.flush(timeout=1):
                break
