"""What the page asks for. Each route takes the namespace, and perhaps a user, in its query."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Query

from memori_sql.assistant import Assistant
from memori_sql.errors import InvalidInputError
from memori_sql.facade import Memori
from memori_sql.oversight import Oversight
from memori_sql.serialising import plain

PAGE = 50
Offset = Annotated[int, Query(ge=0, le=10**9)]


def router(memori: Memori, assistant: Assistant | None) -> APIRouter:
    routes = APIRouter(prefix="/api")

    def overseen(namespace: str = "", user: str = "") -> Oversight:
        return Oversight(memori, namespace or None, user or None)

    seen = Depends(overseen)

    @routes.get("/directory")
    def directory(view: Oversight = seen) -> Any:
        return {**view.directory(), "namespace": view.namespace, "can_chat": assistant is not None}

    @routes.get("/stats")
    def stats(view: Oversight = seen) -> Any:
        return plain(memori.stats(namespace=view.namespace, user_id=view.user_id))

    @routes.get("/memories")
    def memories(
        q: str = "", kind: str = "", tier: str = "", status: str = "active", offset: Offset = 0, view: Oversight = seen
    ) -> Any:
        return view.memories(q, kind=kind or None, tier=tier or None, status=status, limit=PAGE, offset=offset)

    @routes.get("/memories/{id}")
    def history(id: int, view: Oversight = seen) -> Any:
        return view.with_tiers(memori.history(id, **view.owner(id)))

    @routes.put("/memories/{id}")
    def edit(
        id: int,
        text: Annotated[str, Body()],
        sql: Annotated[str, Body()] = "",
        locked: bool = False,
        view: Oversight = seen,
    ) -> Any:
        return plain(memori.update(id, text, sql=sql.strip(), locked=locked, **view.owner(id)))

    @routes.delete("/memories/{id}")
    def forget(id: int, locked: bool = False, view: Oversight = seen) -> None:
        memori.forget(id, locked=locked, **view.owner(id))

    @routes.post("/memories/{id}/review")
    def review(id: int, accept: Annotated[bool, Body(embed=True)], view: Oversight = seen) -> Any:
        return plain(view.settle(id, accept=accept))

    @routes.get("/turns")
    def turns(offset: Offset = 0, view: Oversight = seen) -> Any:
        return view.turns(PAGE, offset)

    @routes.get("/turns/{id}")
    def turn(id: int, view: Oversight = seen) -> Any:
        return view.turn(id)

    @routes.get("/graph")
    def graph(view: Oversight = seen) -> Any:
        return view.edges()

    @routes.post("/chat")
    def chat(question: Annotated[str, Body(embed=True)], view: Oversight = seen) -> Any:
        if assistant is None:
            raise InvalidInputError("start the inspector with --source to chat")
        return plain(assistant.ask(question, **view.who))

    return routes
