"""The `import`, `export` and `copy` commands."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

import typer

from memori_sql import arguments
from memori_sql.apps.admin import login
from memori_sql.apps.cli import team, terminal
from memori_sql.apps.cli.databases import named_model, reporting, unchanged, whole, writing
from memori_sql.apps.cli.options import Create, Database, Json, Namespace, OnlyUser, Yes
from memori_sql.errors import InvalidInputError
from memori_sql.identity import Scope, named
from memori_sql.settings import load
from memori_sql.store.audit import decision
from memori_sql.text.plain_json import plain
from memori_sql.transfer import copier, exporter, importer

if TYPE_CHECKING:
    from memori_sql.transfer.reading import Reader


def import_(
    file: Annotated[
        str, typer.Argument(help="CSV, TSV, xlsx, JSON, YAML, a folder, an export, or a Memori 2 database or its URL.")
    ],
    database: Database = None,
    namespace: Namespace = None,
    user: Annotated[
        str | None, typer.Option(help="Give the entries to this user. Default: shared with everybody.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Close what this source wrote and no longer has.")] = False,
    source: Annotated[
        str | None, typer.Option(help="The source's name, for --prune. Default: its path in its project or repository.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="The files win over what was edited here since the last import.")
    ] = False,
    skip_schema: Annotated[
        bool, typer.Option("--skip-schema", help="Do not hold the SQL against the synced schema.")
    ] = False,
    model: Annotated[
        str | None, typer.Option(help="Have this litellm model read a file or folder of any shape, such as Markdown.")
    ] = None,
    queries: Annotated[
        bool,
        typer.Option("--queries", help="The file is a query log (.sql, a folder, or CSV). Make suggestions of it."),
    ] = False,
    dialect: Annotated[
        str | None, typer.Option(help="With --queries: such as snowflake. Default: several are tried.")
    ] = None,
    encoding: Annotated[str | None, typer.Option(help="Such as cp1252. Default: UTF-8, UTF-16 or UTF-32.")] = None,
    create: Create = False,
    json: Json = False,
) -> None:
    """Import a glossary, a data dictionary, solved questions, dbt, Ossie, Snowflake, Cube, DataHub, Vanna or an export.

    All of it is imported, or none. Importing it again updates what has changed.

    memori-sql import glossary.xlsx --dry-run

    memori-sql import RULES.md --model gpt-6-luna
    """
    if (user or prune or source or model or overwrite) if queries else dialect:
        raise typer.BadParameter(
            "--queries goes with --dialect, and not with --user, --prune, --source, --overwrite or --model"
        )
    with reporting():
        given = named({"namespace": namespace, "user_id": user})
        into = Scope(load(None, {}).memory.namespace)._replace(**given)
        with (unchanged if dry_run else whole)(database, writing(create=create)) as store:
            if queries:
                from memori_sql.team import logs  # brings in sqlglot

                with terminal.progress("Reading") as progress:
                    dialect = arguments.dialect(dialect)
                    log = logs.read(store, into.namespace, Path(file), dialect, encoding, progress, dry_run=dry_run)
                return team.show_log(log, dry_run=dry_run, json=json)
            try:
                with terminal.progress("Importing") as progress, decision(login(), "imported"):
                    done = importer.run(
                        store,
                        file,
                        into,
                        progress,
                        encoding=encoding,
                        dry_run=dry_run,
                        is_aimed=bool(given),
                        prune=prune,
                        name=source,
                        overwrite=overwrite,
                        checks_schema=not skip_schema,
                        reader=_reader(model, progress) if model else None,
                    )
            except InvalidInputError as error:
                typer.echo("Nothing was imported.", err=True)
                name = "the database" if "://" in file else file
                for problem in getattr(error, "problems", [str(error)]):
                    typer.echo(terminal.plain(f"Error: {name}: {problem}").plain, err=True)
                raise typer.Exit(1) from None
    if done.ignored:
        typer.echo(terminal.plain(f"Ignored: {', '.join(done.ignored)}.").plain, err=True)
    for remark in done.remarks:
        typer.echo(terminal.plain(f"Note: {remark}.").plain, err=True)
    for it in done.changes:
        if it.action == "closed" and not json:
            terminal.say(f"{'Would close' if dry_run else 'Closed'} {it.replaces}: {it.text[:100]}")
        elif model and dry_run and not json:
            terminal.say(f"Would store the {it.kind} {it.text}" + f" (SQL: {it.sql})" * bool(it.sql))
    counts = f"{done.added:,} added, {done.updated:,} updated, {done.unchanged:,} unchanged"
    counts += f", {done.closed:,} closed of the source {done.source}" * prune
    message = f"{'Dry run, so nothing is changed. ' if dry_run else ''}{done.what[0].upper()}{done.what[1:]}: {counts}."
    return terminal.result(plain(done) | {"dry_run": dry_run}, message, json=json)


def _reader(model: str, progress: copier.Progress) -> "Reader":
    from memori_sql.transfer.reading import Reader  # brings in sqlglot

    def announce(calls: int) -> None:
        typer.echo(terminal.plain(f"Reading it takes {calls:,} call{'s' * (calls != 1)} to {model}.").plain, err=True)

    return Reader(named_model(model), announce, progress)


def export(
    file: Annotated[str, typer.Argument(help="A name that ends in .csv gets the present memories as CSV.")] = "-",
    database: Database = None,
    format_: Annotated[
        Literal["jsonl", "csv", "ossie"] | None,
        typer.Option("--format", help="ossie writes the team's metrics and terms. Default: by the file's name."),
    ] = None,
    namespace: Annotated[
        str | None, typer.Option(help="Only this namespace. Default: all; for CSV and Ossie, the usual one.")
    ] = None,
    user: OnlyUser = None,
    ossie_version: Annotated[
        Literal["0.2.0.dev0", "0.1.1"], typer.Option(help="With --format ossie. Snowflake reads 0.1.1.")
    ] = "0.2.0.dev0",
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Write everything, history and turns included, as JSON Lines; without a file, to standard output.

    memori-sql export sandra.jsonl --user sandra

    memori-sql export metrics.yaml --format ossie
    """
    with reporting(), whole(database, "existing") as store:
        named({"namespace": namespace, "user_id": user})
        suffix, usual = Path(file).suffix.lower(), namespace or load(None, {}).memory.namespace
        format_ = format_ or ("csv" if suffix == ".csv" else "jsonl")
        if suffix in (".xlsx", ".xls", ".tsv", ".db", ".sqlite") or (
            suffix in (".yaml", ".yml") and format_ != "ossie"
        ):
            raise InvalidInputError(
                f"an export is JSON Lines or CSV, and not {suffix}; end the name in .jsonl or .csv, "
                "or in .yaml with --format ossie"
            )
        with (
            _written(file, "utf-8-sig" if format_ == "csv" else "utf-8", yes=yes) as output,
            terminal.progress("Exporting") as progress,
        ):
            if format_ == "csv":
                rows = exporter.as_csv(store, output, usual, user, progress)
            elif format_ == "ossie":
                rows = exporter.as_ossie(
                    store, output, Scope(usual, user or ""), ossie_version, is_json=suffix == ".json"
                )
            else:
                rows = exporter.as_json_lines(store, output, namespace, user, progress)
    if not rows:
        typer.echo("There was nothing to export. Is the user or the namespace mistyped?", err=True)
    if file != "-":
        terminal.result({"rows": rows, "file": file}, f"Wrote {rows:,} rows to {file}.", json=json)


@contextmanager
def _written(name: str, encoding: str, *, yes: bool) -> Iterator[TextIO]:
    """The file appears whole or not at all, and only its owner can read it."""
    if name == "-":
        sys.stdout.reconfigure(encoding=encoding)  # type: ignore[union-attr]
        yield sys.stdout
        return
    path = Path(name)
    try:
        if path.exists():
            if not path.is_file() or importer.start_of(path).startswith(importer.SQLITE):
                raise InvalidInputError(f"{name} is a folder or a database, and is not overwritten")
            terminal.confirm(f"Overwrite {name}?", yes=yes)
        handle, temporary = tempfile.mkstemp(dir=path.parent, prefix=".memori-export-")
        try:
            with open(handle, "w", encoding=encoding, newline="") as output:
                yield output
            os.replace(temporary, path)
        finally:
            Path(temporary).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInputError(f"{name} cannot be written: {error.strerror}") from None


def copy(
    source: Annotated[str, typer.Argument(help="A URL, or a SQLite file.")],
    target: Annotated[str, typer.Argument(help="The same. It must be new or empty.")],
    replace: Annotated[bool, typer.Option("--replace", help="Delete whatever the target holds.")] = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Copy a whole store, and verify the copy. If it is interrupted, the target is as it was: run it again.

    memori-sql copy memori.db postgresql://user:password@host/database
    """
    with reporting(), whole(source, "existing") as origin, whole(target, "creating") as destination:
        if replace:
            terminal.confirm(f"Delete every memory and turn in {destination.name}?", yes=yes)
        with terminal.progress("Copying") as progress:
            copied = copier.copy(origin, destination, progress, replace=replace)
    told = "Copied and verified" if copied.outcome == "copied" else "The target already holds the same"
    terminal.result(copied._asdict(), f"{told}: {sum(copied.rows.values()):,} rows.", json=json)
