"""The commands that change many memories at once, and take that back."""

from typing import Annotated

import typer

from memori_sql.apps.admin import login
from memori_sql.apps.cli import terminal
from memori_sql.apps.cli.databases import as_admin
from memori_sql.apps.cli.options import Database, Json, Namespace, Yes
from memori_sql.apps.operations import Operations, Person
from memori_sql.errors import NotFoundError
from memori_sql.identity import Scope
from memori_sql.store import overview
from memori_sql.store.audit import decision

_LOOKED_AT = 100  # decisions, since some change no memory


def rename(
    old: Annotated[str, typer.Argument(help="A table, or table.column.")],
    new: Annotated[str, typer.Argument(help="Its new name.")],
    database: Database = None,
    namespace: Namespace = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and change nothing.")] = False,
    json: Json = False,
) -> None:
    """Give a table or a column its new name in everybody's memories. `undo` takes it back.

    memori-sql rename orders.subtotal net_amount
    """
    from memori_sql.team import renaming  # brings in sqlglot

    with as_admin(database, namespace, None) as view, decision(login(), "renamed"):
        changed = renaming.rename(view.database, Scope(view.namespace), renaming.Renaming.of(old, new), dry_run=dry_run)
        if not changed:
            raise NotFoundError(f"no memory in namespace {view.namespace!r} uses {old}")
    found = [{"id": row.id, "user_id": row.user_id, "text": it.text, "sql": it.sql} for row, it in changed]
    if not json:
        terminal.table(("Id", "User", "Memory", "SQL"), (list(it.values()) for it in found))
    message = f"{'Would change' if dry_run else 'Changed'} {len(found):,} memories."
    terminal.result({"changed": found, "dry_run": dry_run}, message, json=json)


def undo(database: Database = None, namespace: Namespace = None, yes: Yes = False, json: Json = False) -> None:
    """Take back the last change that a command or the inspector made, such as an import or a renaming.

    memori-sql undo --yes
    """
    with as_admin(database, namespace, None) as view:
        with view.database.read() as connection:
            latest = overview.decisions(connection, view.namespace, _LOOKED_AT, 0)
        changes = view.changes([it[0] for it in latest])
        if not (last := next((it for it in latest if any(changes[it[0]])), None)):
            raise NotFoundError(f"nothing was changed in namespace {view.namespace!r} that could be undone")
        (at, by, _), (opened, closed) = last, changes[last[0]]
        what = f"which stored {len(opened):,} versions and closed {len(closed):,}"
        terminal.confirm(f"Undo {by}'s change of {at.astimezone():%Y-%m-%d %H:%M}, {what}?", yes=yes)
        Operations(view.memori, Person(login(), "lead", view.namespace)).undo(at)
    terminal.result({"closed": len(opened), "restored": len(closed)}, "Undone.", json=json)
