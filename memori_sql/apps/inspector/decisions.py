"""The routes that change memory. Each request is one decision of the lead's, which can be undone."""

import tempfile
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query, Request
from pydantic import Field

from memori_sql import arguments
from memori_sql.api import runtime_of
from memori_sql.apps.admin import Admin
from memori_sql.apps.inspector import pages
from memori_sql.errors import ChangedError, InvalidInputError
from memori_sql.identity import Scope, named
from memori_sql.learn import edits, undo
from memori_sql.store import audit, overview
from memori_sql.team import sharing
from memori_sql.text.plain_json import plain
from memori_sql.transfer import importer

Text = Annotated[str, Body(embed=True)]
Flag = Annotated[bool, Body(embed=True)]
Ids = Annotated[frozenset[Annotated[int, Field(ge=0, lt=2**63)]], Body(embed=True)]
_MOST_PREVIEWED = 200


async def _content(request: Request) -> bytes:
    return await request.body()


def router(lead: str, seen: Any) -> APIRouter:
    routes = APIRouter()

    def decide(view: Admin, change: Callable[[], object]) -> pages.Json:
        with audit.decision(lead) as at:
            change()
        runtime_of(view.memori).wrote(opened := view.changes([at])[at][0])
        return pages.decisions(view, [(at, lead)])[0] | {"clash": pages.clash(view, opened)}

    @routes.post("/memories")
    def add(
        text: Text,
        sql: Text = "",
        kind: Text = "",
        key: Text = "",
        owner: Text = "",
        until: Text = "",
        locked: Flag = False,
        view: Admin = seen,
    ) -> Any:
        given: dict[str, Any] = {"sql": sql, "kind": kind, "key": key, "user_id": owner, "expires_at": until}
        given = {name: it.strip() for name, it in given.items() if it.strip()}
        given |= {"level": "user" if owner.strip() else "namespace", "locked": locked, "namespace": view.namespace}
        if "sql" in given:
            edits.check_fragment(arguments.sql_text(sql))
        return decide(view, lambda: view.memori.add(text, **given))

    @routes.put("/memories/{id}")
    def save(
        id: int, text: Text, sql: Text = "", key: Text = "", replaces: Ids = frozenset(), view: Admin = seen
    ) -> Any:
        """It accepts a memory that waits for review."""
        new = arguments.wording("text", text), sql.strip() and arguments.sql_text(sql)
        name = arguments.wording("name", key, arguments.LONGEST_KEY) if key else None
        owner, shown = Scope.of(view.row(id)), {id, *replaces}
        return decide(view, lambda: edits.update(view.database, owner, id, *new, locked=True, key=name, seen=shown))

    @routes.delete("/memories/{id}")
    def forget(id: int, view: Admin = seen) -> Any:
        return decide(view, lambda: edits.forget(view.database, Scope.of(view.row(id)), id, locked=True, seen=[id]))

    @routes.post("/memories/{id}/lock")
    def lock(id: int, locked: Flag, view: Admin = seen) -> Any:
        if view.row(id).user_id:
            raise InvalidInputError("only the team's memories can be locked; share it first")
        team = Scope(view.namespace)

        def change() -> None:
            with view.database.write(team) as connection:
                row = edits.current(connection, team, id, [id])
                edits.close(connection, team, row, "superseded")
                undo.reopen(connection, team, row._replace(locked=locked))

        return decide(view, change)

    @routes.post("/memories/{id}/share")
    def share(id: int, locked: Flag = False, view: Admin = seen) -> Any:
        owner, team = Scope.of(view.row(id)), Scope(view.namespace)

        def change() -> None:
            with view.database.write(team, owner) as connection:
                sharing.share(connection, edits.current(connection, owner, id, [id]), team, locked=locked)

        return decide(view, change)

    @routes.post("/suggestions/accept")
    def accept(
        id: Text, shown: Ids, memory: Annotated[int | None, Body()] = None, locked: Flag = False, view: Admin = seen
    ) -> Any:
        with view.database.read() as connection:
            if any(it.valid_to for it in overview.by_ids(connection, view.namespace, shown)):
                raise ChangedError("this suggestion has changed, or was decided, since you saw it")
        return decide(view, lambda: view.memori.accept(id, memory=memory, locked=locked, namespace=view.namespace))

    @routes.post("/suggestions/dismiss")
    def dismiss(id: Text, undo: Flag = False, view: Admin = seen) -> None:
        view.memori.dismiss(id, undo=undo, namespace=view.namespace, user_id=lead)

    @routes.post("/undo")
    def take_back(
        at: Annotated[datetime | None, Body()] = None,
        opened: Ids = frozenset(),
        closed: Ids = frozenset(),
        view: Admin = seen,
    ) -> Any:
        """The decision of that time, or else these versions."""
        moment = arguments.moment("at", at)
        ids = view.changes([moment])[moment] if moment else (opened, closed)
        return decide(view, lambda: undo.undo(view.database, Scope(view.namespace), *ids))

    @routes.post("/import")
    def import_(
        name: Annotated[str, Query(pattern=r"^[^/\\\x00]*[^/\\\x00.]$", max_length=80)],
        content: Annotated[bytes, Depends(_content)],
        owner: str = "",
        encoding: str = "",
        preview: bool = True,
        view: Admin = seen,
    ) -> Any:
        if content.startswith(importer.SQLITE) or b"memori_sql_export" in content[:400].replace(b"\0", b""):
            raise InvalidInputError("an export or a database cannot be undone, so import it with `memori-sql import`")
        into = Scope(view.namespace, **named({"user_id": owner or None}))
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, name)).write_bytes(content)

            def run() -> importer.Imported:
                options: dict[str, Any] = {"encoding": encoding or None, "dry_run": preview, "name": name}
                return importer.run(view.database, str(path), into, lambda *_: None, **options)

            if not preview:
                return decide(view, run)
            found = run()
        first = sorted(found.changes, key=lambda it: not it.replaces)[:_MOST_PREVIEWED]
        with view.database.read() as connection:
            old = overview.by_ids(connection, view.namespace, [it.replaces for it in first if it.replaces])
        shown = {**vars(found), "changes": first}
        return plain({**shown, "replaced": [it.public() for it in old]})

    return routes
