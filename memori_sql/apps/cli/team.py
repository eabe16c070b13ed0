"""The commands with which a team pools, enforces and tests what it knows."""

from collections.abc import Sequence
from typing import Annotated

import typer

from memori_sql.apps.admin import login
from memori_sql.apps.assistant import Assistant
from memori_sql.apps.assistant.trials import Trial, score
from memori_sql.apps.cli import terminal
from memori_sql.apps.cli.databases import named_model, opened, reporting
from memori_sql.apps.cli.memories import Id
from memori_sql.apps.cli.options import Database, Json, Model, Namespace
from memori_sql.apps.cli.questions import MaxRows, Source, Timeout
from memori_sql.errors import InvalidInputError
from memori_sql.results import QueryLog, Suggestion
from memori_sql.sql import sources
from memori_sql.store.audit import decision
from memori_sql.text.plain_json import plain
from memori_sql.types import Memory

_MOST_SHOWN = 5  # pieces of evidence for one suggestion

Lock = Annotated[bool, typer.Option("--locked", help="Lock the shared memory. Needed to replace a locked one.")]


def suggestions(
    database: Database = None,
    namespace: Namespace = None,
    accept: Annotated[str | None, typer.Option(help="Do what the suggestion with this id proposes.")] = None,
    memory: Annotated[int | None, typer.Option(help="With --accept: share this one of its memories.")] = None,
    locked: Lock = False,
    dismiss: Annotated[str | None, typer.Option(help="Never list the suggestion with this id again.")] = None,
    undo: Annotated[bool, typer.Option("--undo", help="With --dismiss: list it again.")] = False,
    json: Json = False,
) -> None:
    """Show what users hold alike, define differently, override or keep correcting. Accept or dismiss a suggestion.

    memori-sql suggestions --accept 3fa85f645717
    """
    if (accept and dismiss) or ((memory or locked) and not accept) or (undo and not dismiss):
        raise typer.BadParameter("pass --accept, with --memory and --locked if need be, or --dismiss, with --undo")
    with opened(database, namespace) as memori, decision(login(), "accepted a suggestion"):
        if accept:
            return _told(memori.accept(accept, memory=memory, locked=locked), json=json)
        if dismiss:
            memori.dismiss(dismiss, undo=undo)
            return terminal.result({"dismissed": not undo}, "It is listed again." if undo else "Dismissed.", json=json)
        found = memori.suggestions()
    return terminal.as_json(found) if json else _show(found)


def show_log(log: QueryLog, *, dry_run: bool, json: bool) -> None:
    counts = f"{log.repeats:,} repeats, {log.unparsed:,} that do not parse and {log.others:,} other statements"
    told = f"{'Dry run, so nothing is kept. ' * dry_run}Read {log.queries:,} queries. Skipped {counts}."
    terminal.result(log, told, json=json)
    if not json:
        _show(log.suggestions)


def _show(found: Sequence[Suggestion]) -> None:
    for it in found:
        terminal.say(f"{it.id} {it.kind}: {it.summary}")
        evidence = [f"{row.id} {row.user_id or 'shared'}: {_worded(row.text, row.sql)}" for row in it.memories]
        evidence += [f"turn {row.turn} {row.user_id}: corrected to {row.corrected_sql}" for row in it.corrections]
        more = [f"and {len(rest):,} more; --json gives them all"] if (rest := evidence[_MOST_SHOWN:]) else []
        proposal = f"shares: {_worded(it.text, it.sql)}" if it.text else f"forgets memory {it.replaces[0].id}"
        for line in (*evidence[:_MOST_SHOWN], *more, f"Accepting {proposal}"):
            typer.echo(f"  {terminal.plain(line)}")
    typer.echo("Decide with: memori-sql suggestions --accept ID, or --dismiss ID" if found else "No suggestions.")


def _worded(text: str, sql: str | None) -> str:
    return f"{text} ({sql})" if sql and sql not in text else text


def _told(memory: Memory, *, json: bool) -> None:
    done = "The team now has" if memory.status == "active" else "Forgot"
    terminal.result(memory, f"{done} memory {memory.id}: {memory.text}", json=json)


def share(
    id: Id, database: Database = None, namespace: Namespace = None, locked: Lock = False, json: Json = False
) -> None:
    """Make a user's memory the team's, and close the users' own copies that say the same.

    memori-sql share 12
    """
    with opened(database, namespace) as memori, decision(login(), "shared"):
        _told(memori.share(id, locked=locked), json=json)


def enforce(
    sql: str, source: Source, database: Database = None, namespace: Namespace = None, json: Json = False
) -> None:
    """Print a statement as enforce() would run it, with the locked rules' filters. Exits with 1 if it is refused.

    memori-sql enforce "SELECT count(*) FROM loans" --source sqlite:///bank.db
    """
    with opened(database, namespace) as memori, memori.enforce(sources.engine_for(source)) as guard:
        held = guard.rewritten(sql)
    if json:
        return terminal.as_json({"sql": held, "changed": held != sql})
    for line in held.splitlines():
        typer.echo("".join(it for it in line if it.isprintable() or it.isspace()))
    return None


def test(
    source: Source,
    database: Database = None,
    model: Model = None,
    namespace: Namespace = None,
    max_rows: MaxRows = 10_000,
    timeout: Timeout = 30,
    json: Json = False,
) -> None:
    """Ask the team's verified questions again, with memory and without. Exits with 1 if any is wrong with memory.

    memori-sql test --source sqlite:///bank.db
    """
    with reporting():
        route, engine = named_model(model), sources.engine_for(source)
    with opened(database, namespace) as memori, terminal.progress("Asking") as progress:
        assistant = Assistant(
            memori, engine, model=route.model, model_options=route.options, max_rows=max_rows, timeout=timeout
        )
        if not (trials := assistant.test(progress=progress)):
            raise InvalidInputError("the team has no verified question; import some, with the columns question and sql")
    right = score(trials, route.model)
    if not json:
        for trial in (it for it in trials if it.with_memory.result != "right"):
            _show_failure(trial)
    told = f"Right of {len(trials):,}: {right.with_memory:,} with memory, {right.without_memory:,} without."
    terminal.result(plain(right) | {"trials": trials}, told, json=json)
    raise typer.Exit(right.with_memory < len(trials))


def _show_failure(trial: Trial) -> None:
    terminal.say(f"Failed: {trial.example.text} (memory {trial.example.id})")
    lines = {"Verified": trial.example.sql, "Answered": trial.with_memory.sql, "Error": trial.with_memory.error}
    lines |= {f"Suspect {it.id}": _worded(it.text, it.sql) for it in trial.suspects}
    for label, text in (lines | {"Without memory": trial.without_memory.result}).items():
        if text:
            typer.echo(f"  {terminal.plain(f'{label}: {text}')}")
