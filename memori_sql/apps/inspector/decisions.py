"""The routes that change memory. Each request is one decision, and all but an erasure can be undone."""

import tempfile
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, cast

from fastapi import APIRouter, Body, Depends, Query, Request
from pydantic import Field

from memori_sql import arguments
from memori_sql.api import runtime_of
from memori_sql.apps.inspector import pages
from memori_sql.apps.operations import Operations
from memori_sql.apps.server import shapes
from memori_sql.errors import InvalidInputError
from memori_sql.identity import Scope, named
from memori_sql.store import overview
from memori_sql.store.audit import Decision
from memori_sql.text.plain_json import plain
from memori_sql.transfer import importer

Text = Annotated[str, Body(embed=True)]
Flag = Annotated[bool, Body(embed=True)]
Ids = Annotated[frozenset[shapes.Id], Body(embed=True), Field(max_length=10_000)]
_MOST_PREVIEWED = 200


class Saving(shapes.Edit):
    replaces: list[shapes.Id] = Field(default_factory=list, max_length=1_000)


def _told(it: Operations) -> pages.Json:
    """What its decision did."""
    made = cast("Decision", it.decided)
    runtime_of(it.view.memori).wrote(opened := it.view.changes([made.at])[made.at][0])
    return pages.decisions(it.view, [made])[0] | pages.effects(it.view, opened)


def router(signed_in: Any) -> APIRouter:
    routes = APIRouter()

    async def content_of(request: Request, it: Operations = signed_in) -> bytes:
        it.as_a_lead()
        return await request.body()

    @routes.post("/memories")
    def add(body: shapes.Addition, it: Operations = signed_in) -> Any:
        acting = Operations(it.view.memori, it.person, {"namespace": it.view.namespace, "user_id": body.user_id})
        acting.add(**body.model_dump(exclude={"user_id"}, exclude_none=True))
        return _told(acting)

    @routes.put("/memories/{id}")
    def save(id: int, body: Saving, it: Operations = signed_in) -> Any:
        it.update(id, body.model_dump(exclude={"replaces"}, exclude_unset=True), seen={id, *body.replaces})
        return _told(it)

    @routes.post("/forget")
    def forget(ids: Ids, it: Operations = signed_in) -> Any:
        it.forget(ids, as_seen=True)
        return _told(it)

    @routes.post("/lock")
    def lock(ids: Ids, locked: Flag, it: Operations = signed_in) -> Any:
        it.lock(ids, locked=locked)
        return _told(it)

    @routes.post("/share")
    def share(ids: Ids, locked: Flag = False, it: Operations = signed_in) -> Any:
        it.share(ids, locked=locked)
        return _told(it)

    @routes.post("/erase")
    def erase(id: Annotated[shapes.Id | None, Body(embed=True)], it: Operations = signed_in) -> Any:
        return {"erased": it.erase(id)}

    @routes.post("/suggestions/accept")
    def accept(
        id: Text,
        shown: Ids,
        memory: Annotated[int | None, Body()] = None,
        locked: Flag = False,
        it: Operations = signed_in,
    ) -> Any:
        it.accept(id, memory, shown, locked=locked)
        return _told(it)

    @routes.post("/suggestions/dismiss")
    def dismiss(id: Text, shown: Ids = frozenset(), undo: Flag = False, it: Operations = signed_in) -> None:
        it.dismiss(arguments.string("id", id), shown or None, undo=undo)

    @routes.post("/undo")
    def take_back(
        at: Annotated[datetime | None, Body()] = None,
        opened: Ids = frozenset(),
        closed: Ids = frozenset(),
        it: Operations = signed_in,
    ) -> Any:
        it.undo(arguments.moment("at", at), opened, closed)
        return _told(it)

    @routes.post("/import")
    def import_(
        name: Annotated[str, Query(pattern=r"^[^/\\\x00]*[^/\\\x00.]$", max_length=80)],
        content: Annotated[bytes, Depends(content_of)],
        owner: str = "",
        encoding: str = "",
        previewed: str | None = None,
        it: Operations = signed_in,
    ) -> Any:
        """It stores only the changes that were `previewed`. Without their digest, it previews."""
        if content.startswith(importer.SQLITE) or b"memori_sql_export" in content[:2000].replace(b"\0", b""):
            raise InvalidInputError("an export or a database cannot be undone, so import it with `memori-sql import`")
        view, into = it.view, Scope(it.view.namespace, **named({"user_id": owner or None}))
        options: dict[str, Any] = {"encoding": encoding or None, "name": name, "previewed": previewed, "is_aimed": True}
        with tempfile.TemporaryDirectory() as folder, it.deciding_as_a_lead("imported"):
            (path := Path(folder, name)).write_bytes(content)
            found = importer.run(view.database, str(path), into, lambda *_: None, dry_run=not previewed, **options)
        if previewed:
            return _told(it)
        first = sorted(found.changes, key=lambda change: not change.replaces)[:_MOST_PREVIEWED]
        with view.database.read() as connection:
            old = overview.by_ids(connection, view.namespace, [change.replaces for change in first if change.replaces])
        shown = {"changes": first, "replaced": [row.public() for row in old], "digest": importer.digest(found.changes)}
        return plain(vars(found) | shown)

    return routes
