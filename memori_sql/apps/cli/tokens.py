"""The `token` commands, which say who may use the server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Annotated

import typer

from memori_sql.api import runtime_of
from memori_sql.apps.admin import login
from memori_sql.apps.cli import terminal
from memori_sql.apps.cli.databases import Need, opened
from memori_sql.apps.cli.options import Database, Json, Namespace
from memori_sql.errors import InvalidInputError, NotFoundError
from memori_sql.identity import checked_id
from memori_sql.store import Connection, tokens
from memori_sql.store.audit import decision
from memori_sql.store.tokens import Token
from memori_sql.system import clock
from memori_sql.types import Role

app = typer.Typer(
    no_args_is_help=True,
    help="Create, list, expire and revoke the tokens for `serve`.\n\nmemori-sql token create --user sandra",
)

Which = Annotated[str, typer.Argument(help="A token's id, or a user's name for all of theirs.", show_default=False)]
_MOST_DAYS = 36_500


@contextmanager
def _writing(
    database: str | None, namespace: str | None, what: str, need: Need = "existing"
) -> Iterator[tuple[Connection, str]]:
    with opened(database, namespace, need) as memori, decision(login(), what):
        runtime = runtime_of(memori)
        with runtime.database.write() as connection:
            yield connection, runtime.default.namespace


def _in_days(days: float | None) -> datetime | None:
    return None if days is None else clock.now() + timedelta(days=days)


def _shown(token: Token) -> dict[str, object]:
    times = {name: getattr(token, name) for name in ("created_at", "expires_at")}
    return {
        "id": token.id,
        "user": token.name,
        "role": token.role,
        "namespace": token.namespace,
        "state": token.state,
    } | times


@app.command()
def create(
    user: Annotated[str, typer.Option(help="The person's user id, or an app's name.")],
    role: Annotated[
        Role, typer.Option(help="A lead curates the namespace. An app acts for any user in it.")
    ] = "member",
    days: Annotated[
        float | None, typer.Option(min=0, max=_MOST_DAYS, help="How long it lasts. Default: for ever.")
    ] = None,
    database: Database = None,
    namespace: Namespace = None,
    json: Json = False,
) -> None:
    """Print a new token, as the last word. It cannot be shown again. A missing SQLite file is created.

    memori-sql token create --user sandra --days 90
    """
    with _writing(database, namespace, "created a token", "creating") as (connection, own):
        if user != user.strip():
            raise InvalidInputError("--user begins or ends with a space, which would make it another user")
        token, secret = tokens.create(connection, own, checked_id("--user", user), role, _in_days(days))
    message = f"Token {token.id}, for the {role} {user!r} in namespace {own!r}: {secret}"
    terminal.result(_shown(token) | {"token": secret}, message, json=json)


@app.command("list")
def list_(
    database: Database = None,
    namespace: Annotated[str | None, typer.Option(help="Only this namespace's. Default: all.")] = None,
    json: Json = False,
) -> None:
    """Show the tokens' ids, owners and states.

    memori-sql token list
    """
    with opened(database, namespace) as memori, runtime_of(memori).database.read() as connection:
        _show(tokens.listed(connection, namespace), json=json)


@app.command()
def expire(
    which: Which,
    days: Annotated[float, typer.Option(min=0, max=_MOST_DAYS, help="How long it still lasts.")] = 0,
    database: Database = None,
    namespace: Namespace = None,
    json: Json = False,
) -> None:
    """Bring a token's end forward, for example to leave time for changing to a new one.

    memori-sql token expire 3fa85f645717 --days 7
    """
    with _writing(database, namespace, "gave a token an end") as (connection, own):
        ended = [tokens.end(connection, it, expires_at=_in_days(days)) for it in _active(connection, own, which)]
    _show(ended, json=json)


@app.command()
def revoke(which: Which, database: Database = None, namespace: Namespace = None, json: Json = False) -> None:
    """End a token now, in every process of the server.

    memori-sql token revoke sandra
    """
    with _writing(database, namespace, "revoked a token") as (connection, own):
        ended = [tokens.end(connection, it) for it in _active(connection, own, which)]
    _show(ended, json=json)


def _active(connection: Connection, namespace: str, which: str) -> list[Token]:
    """An id is found in any namespace, and a name only in this one."""
    active = (it for it in tokens.listed(connection) if it.state == "active")
    if found := [it for it in active if which == it.id or (which, namespace) == (it.name, it.namespace)]:
        return found
    raise NotFoundError(
        "no active token has that id, or that user in this namespace; `memori-sql token list` shows them"
    )


def _show(found: Sequence[Token], *, json: bool) -> None:
    if json:
        return terminal.as_json([_shown(it) for it in found])
    rows = [
        [f"{it:%Y-%m-%d %H:%M}" if isinstance(it, datetime) else it for it in _shown(one).values()] for one in found
    ]
    names = ("Id", "User", "Role", "Namespace", "State", "Created (UTC)", "Expires (UTC)")
    return terminal.table(names, rows) if rows else terminal.say("There are no tokens.")
