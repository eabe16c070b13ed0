"""The `train` command."""

from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table

from memori_sql.cli.answers import plain
from memori_sql.cli.options import Database, Model, Namespace, named_model, reporting
from memori_sql.errors import InvalidInputError
from memori_sql.facade import Memori
from memori_sql.learn.experience.training import FEWEST_TURNS


def train(
    database: Database = None,
    namespace: Namespace = None,
    source: Annotated[
        str | None, typer.Option(help="A SQLAlchemy URL. Train also on variants of the seeds that run there.")
    ] = None,
    seed: Annotated[
        list[str] | None, typer.Option(help="A query to vary; repeat it for more. Default: the shared examples.")
    ] = None,
    pairs: Annotated[int, typer.Option(min=1, help="The most synthetic pairs. Each costs a model call.")] = 100,
    model: Model = None,
    rollback: Annotated[bool, typer.Option("--rollback", help="Undo the live policies, and train nothing.")] = False,
) -> None:
    """Train the selectors that choose examples and hints, and show their policies.

    memori-sql train --source sqlite:///bank.db --seed "SELECT state FROM loans WHERE amount > 100"
    """
    with reporting():
        if rollback and (source or seed):
            raise InvalidInputError("--rollback trains nothing; leave out --source and --seed")
        model = named_model(model).model if source else model
        with Memori(database, model=model, settings={"upkeep": {"scheduled": False}}) as memori:
            if rollback:
                memori.roll_back(namespace=namespace)
            elif not memori.train(source=source, seeds=seed, pairs=pairs, namespace=namespace):
                typer.echo(f"Nothing was trained: a selector needs {FEWEST_TURNS} choices whose outcome is known.")
            policies = memori.policies(namespace=namespace)
    table = Table("Selector", "Trained", "Status", "Serves", "Turns", "Gain", "At least")
    for it in policies:
        figures = f"{it.turns:,}", f"{it.gain:+.3f}", f"{it.margin:+.3f}"
        table.add_row(it.horizon, f"{it.trained_at:%Y-%m-%d}", it.status, plain(it.user_id or "everyone"), *figures)
    if policies:
        Console().print(table)
