"""The commands that show and change memories."""

from difflib import get_close_matches
from typing import Annotated
from urllib.parse import unquote

import typer

from memori_sql.apps.admin import Admin, Query, Tier, login
from memori_sql.apps.cli import terminal
from memori_sql.apps.cli.databases import as_admin, opened, writing
from memori_sql.apps.cli.options import Create, Database, Json, Namespace, OnlyUser, User, Yes
from memori_sql.apps.facets import Use
from memori_sql.errors import InvalidInputError, NotFoundError
from memori_sql.learn.edits import check_fragment
from memori_sql.store import overview, upkeep
from memori_sql.store.audit import decision
from memori_sql.types import Importance, Kind

_MOST_NAMED = 10

Id = Annotated[int, typer.Argument(help="The id of any version of the memory.", show_default=False)]
OfKind = Annotated[Kind | None, typer.Option(help="Only this kind.")]
Limit = Annotated[int, typer.Option(min=1, max=1_000_000, help="The most memories to show.")]
Sql = Annotated[str | None, typer.Option(help="Its SQL fragment, or an example's query.")]
Locked = Annotated[bool, typer.Option("--locked", help="Even if the memory is locked.")]


def list_(
    database: Database = None,
    namespace: Namespace = None,
    user: OnlyUser = None,
    kind: OfKind = None,
    tier: Annotated[Tier | None, typer.Option(help="Only this tier.")] = None,
    status: Annotated[str, typer.Option(help="Such as superseded, forgotten, withheld or all.")] = "active",
    table: Annotated[str | None, typer.Option(help="Only those about this table.")] = None,
    use: Annotated[Use | None, typer.Option(help="Only those that were used in this way.")] = None,
    limit: Limit = 50,
    json: Json = False,
) -> None:
    """Show memories, newest first.

    memori-sql list --user sandra --kind term
    """
    with as_admin(database, namespace, user) as view:
        found = view.memories(Query(kind=kind, tier=tier, status=status, table=table, use=use), limit + 1)
    terminal.memories(found[:limit], json=json, if_none=f"No memories in namespace {view.namespace!r}.")
    if found[limit:]:
        typer.echo(f"These are the newest {limit:,}; --limit shows more.", err=True)


def search(
    query: str,
    database: Database = None,
    namespace: Namespace = None,
    user: Annotated[
        str | None, typer.Option(help="Search what this user sees, best first. Default: all users' memories.")
    ] = None,
    kind: OfKind = None,
    limit: Limit = 10,
    json: Json = False,
) -> None:
    """Find memories by their words.

    memori-sql search "high risk" --user sandra
    """
    with as_admin(database, namespace, user) as view:
        if user is None:
            found = view.memories(Query(query, kind), limit)
        else:
            found = view.with_tiers(view.memori.search(query, kind=kind, limit=limit, user_id=user))
    terminal.memories(found, json=json, if_none="Nothing matches.")


def add(
    text: str,
    database: Database = None,
    namespace: Namespace = None,
    user: User = None,
    shared: Annotated[bool, typer.Option("--shared", help="For everybody in the namespace.")] = False,
    locked: Annotated[bool, typer.Option("--locked", help="Shared, and not to be overridden by a user.")] = False,
    kind: Annotated[Kind | None, typer.Option(help="Default: inferred.")] = None,
    key: Annotated[str | None, typer.Option(help="The name that it defines. Default: inferred.")] = None,
    sql: Sql = None,
    importance: Annotated[Importance | None, typer.Option(help="Default: high for a rule, else medium.")] = None,
    covers: Annotated[
        list[str] | None,
        typer.Option(help="A table that points to the rule's, and is filtered too. It can be repeated."),
    ] = None,
    create: Create = False,
    json: Json = False,
) -> None:
    """Remember something.

    memori-sql add "High-risk means a credit score below 650" --sql "credit_score < 650" --shared
    """
    if user is not None and (shared or locked):
        raise typer.BadParameter("a shared or locked memory is everybody's; leave out --user")
    with opened(database, namespace, writing(create=create)) as memori, decision(login(), "added"):
        if sql and kind != "example":
            check_fragment(sql)
        memory = memori.add(
            text,
            kind=kind,
            key=key,
            sql=sql,
            level="namespace" if shared or locked else "user",
            importance=importance,
            locked=locked,
            covers=covers or None,
            user_id=user,
        )
    whose = f"user {memory.user_id!r}" if memory.user_id else "everybody"
    terminal.result(memory, f"Stored as {memory.kind} {memory.id}, for {whose}.", json=json)


def edit(
    id: Id,
    text: str,
    database: Database = None,
    namespace: Namespace = None,
    user: OnlyUser = None,
    sql: Sql = None,
    locked: Locked = False,
    json: Json = False,
) -> None:
    """Give a memory a new wording. The old one stays in its history.

    memori-sql edit 12 "High-risk means a credit score below 750" --sql "credit_score < 750"
    """
    with as_admin(database, namespace, user) as view, decision(login(), "edited"):
        memory = view.memori.update(id, text, sql=sql, locked=locked, **view.owner(id))
    terminal.result(memory, f"Stored as {memory.kind} {memory.id}{'' if memory.sql else ', with no SQL'}.", json=json)


def history(
    id: Id, database: Database = None, namespace: Namespace = None, user: OnlyUser = None, json: Json = False
) -> None:
    """Show every version of a memory, oldest first.

    memori-sql history 12
    """
    with as_admin(database, namespace, user) as view:
        terminal.memories(view.with_tiers(view.memori.history(id, **view.owner(id))), json=json, if_none="")


def forget(
    id: Id,
    database: Database = None,
    namespace: Namespace = None,
    user: OnlyUser = None,
    locked: Locked = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Stop using a memory. Its history stays.

    memori-sql forget 12
    """
    with as_admin(database, namespace, user) as view, decision(login(), "forgot"):
        who = view.owner(id)
        terminal.confirm(f"Forget “{view.memori.history(id, **who)[-1].text[:200]}”?", yes=yes)
        view.memori.forget(id, locked=locked, **who)
        terminal.result(view.memori.history(id, **who)[-1], "Forgotten.", json=json)


def erase(
    user: Annotated[str | None, typer.Option(help="All of this user's data in the namespace.")] = None,
    memory: Annotated[
        int | None, typer.Option(help="Every version of this memory, and the turns that taught it.")
    ] = None,
    database: Database = None,
    namespace: Namespace = None,
    locked: Locked = False,
    yes: Yes = False,
    json: Json = False,
) -> None:
    """Delete a user or a memory for good.

    memori-sql erase --user sandra
    """
    if user is None and memory is None:
        raise typer.BadParameter("name a --user or a --memory")
    with as_admin(database, namespace, user) as view:
        who = view.who if memory is None else view.owner(memory)
        what = f"all of user {user!r}" if memory is None else f"“{view.memori.history(memory, **who)[-1].text[:200]}”"
        terminal.confirm(f"Erase {what} from namespace {view.namespace!r}? This cannot be undone.", yes=yes)
        with terminal.progress("Erasing"):
            erased = view.memori.erase(memory_id=memory, locked=locked, **who)
        if memory is None and user is not None:
            _look_for_namesakes(view, user, was_found=bool(erased))
    terminal.result({"erased": erased}, f"Erased {erased:,} memories and turns.", json=json)


def _look_for_namesakes(view: Admin, user: str, *, was_found: bool) -> None:
    """Whoever answers a request for erasure must not think it done while the data lies under another id."""
    ids: dict[str, list[str]] = {}  # by the end user's own name, which the proxy nests under an owner
    with view.database.read() as connection:
        for namespace in [view.namespace] if was_found else sorted(upkeep.namespaces(connection)):
            place = "" if namespace == view.namespace else f" in namespace {namespace!r}"
            for it in overview.users(connection, namespace, limit=None):
                ids.setdefault(_own_name(it), []).append(f"{it!r}{place}")
    name = _own_name(user)
    names = [name] if was_found else [*get_close_matches(name, ids), *(it for it in ids if name in it)]
    near = [it for each in dict.fromkeys(names) for it in ids.get(each, ())]
    listed = ", ".join(near[:_MOST_NAMED]) + (f" and {len(near) - _MOST_NAMED:,} more" if near[_MOST_NAMED:] else "")
    if not was_found:
        hint = f"; similar ids: {listed}" if near else ""
        raise NotFoundError(f"user {user!r} has no memories or turns in namespace {view.namespace!r}{hint}")
    if near:
        typer.echo(terminal.plain(f"Similar ids that were not erased: {listed}").plain, err=True)


def _own_name(user_id: str) -> str:
    return unquote(user_id.rpartition("/")[2].removeprefix("user:")).strip().casefold()


def review(
    accept: Annotated[list[int] | None, typer.Option(help="Start using this memory. It can be repeated.")] = None,
    reject: Annotated[list[int] | None, typer.Option(help="Forget this memory. It can be repeated.")] = None,
    database: Database = None,
    namespace: Namespace = None,
    user: OnlyUser = None,
    limit: Limit = 50,
    json: Json = False,
) -> None:
    """List the memories that wait for review, or accept or reject some.

    memori-sql review --accept 14 --reject 15
    """
    decisions = dict.fromkeys(accept or (), True) | dict.fromkeys(reject or (), False)
    with as_admin(database, namespace, user) as view, decision(login(), "reviewed"):
        if both := {*(accept or ())} & {*(reject or ())}:
            raise InvalidInputError(f"memory {min(both)} cannot be both accepted and rejected")
        for memory_id in decisions:
            view.waiting(memory_id)
        settled = view.with_tiers([view.settle(it, accept=decision) for it, decision in decisions.items()])
        terminal.memories(
            settled or view.memories(Query(status="review"), limit), json=json, if_none="Nothing waits for review."
        )


def explain(
    turn: Annotated[int | None, typer.Argument(help="A turn's id. Default: the last turn.", show_default=False)] = None,
    database: Database = None,
    namespace: Namespace = None,
    user: OnlyUser = None,
    json: Json = False,
) -> None:
    """Show which memories a turn was given, and whether its SQL followed them.

    memori-sql explain --user sandra
    """
    with as_admin(database, namespace, user) as view:
        explanation = view.explain(turn)
    if json:
        return terminal.as_json(explanation)
    return typer.echo(f"Turn {explanation.turn}\n{explanation}")
