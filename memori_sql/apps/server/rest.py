"""The REST API. Each route is a view of one operation."""

import io
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.security import HTTPBearer

from memori_sql.api import Memori
from memori_sql.apps.operations import Operations, Person
from memori_sql.apps.server import shapes
from memori_sql.apps.server.shapes import Id, Whose
from memori_sql.errors import InvalidInputError
from memori_sql.identity import FIELDS
from memori_sql.results import Check, Explanation, Recall
from memori_sql.text.plain_json import plain
from memori_sql.types import Memory


async def _signed_in(request: Request) -> Person:
    person: Person = request.state.person
    return person


async def _without_a_query(request: Request) -> None:
    """A user who is named there would be passed over, and the request would change the caller's own data."""
    if request.method == "POST" and request.query_params:
        raise InvalidInputError(f"a POST takes {next(iter(request.query_params))[:40]!r} in its body, not in the query")


SignedIn = Annotated[Person, Depends(_signed_in)]
InTheQuery = Annotated[Whose, Query()]


def router(memori: Memori) -> APIRouter:
    routes = APIRouter(
        prefix="/v1",
        # The first is for the document. The guard has signed the caller in.
        dependencies=[Depends(HTTPBearer(auto_error=False)), Depends(_without_a_query)],
        responses={"4XX": {"model": shapes.Error}},
        generate_unique_id_function=lambda route: route.name,
    )

    def acting(person: Person, whose: Whose) -> Operations:
        return Operations(memori, person, whose.model_dump(include=set(FIELDS)))

    @routes.get("/me", response_model=shapes.Me)
    def me(person: SignedIn) -> Any:
        """Who you are signed in as."""
        return person._asdict()

    @routes.post("/recall", response_model=shapes.of(Recall))
    def recall(body: shapes.Question, person: SignedIn) -> Any:
        """The block to put before a question."""
        return plain(acting(person, body).recall(body.question, body.error, body.sql))

    @routes.post("/check", response_model=shapes.of(Check))
    def check(body: shapes.Statement, person: SignedIn) -> Any:
        """Hold a query against the rules and definitions, without running it."""
        return plain(acting(person, body).check(body.sql, body.question, body.dialect))

    @routes.post("/turns", response_model=shapes.Recorded)
    def record(body: shapes.Exchange, person: SignedIn) -> Any:
        """Store a message and its answer, to be learned from."""
        return {"turn": acting(person, body).record(body.question, body.answer, body.request_id)}

    @routes.post("/feedback", status_code=204)
    def feedback(body: shapes.Feedback, person: SignedIn) -> None:
        """Say what came of a turn's SQL."""
        acting(person, body).feedback(body.turn, ok=body.ok, error=body.error, sql=body.sql, score=body.score)

    @routes.get("/explain/{turn}", response_model=shapes.of(Explanation))
    def explain(turn: Id, whose: InTheQuery, person: SignedIn) -> Any:
        """What a turn's model was given, what it wrote, and what became of that."""
        return plain(acting(person, whose).explain(turn))

    @routes.get("/memories", response_model=shapes.Page)
    def list_memories(wanted: Annotated[shapes.Listing, Query()], person: SignedIn) -> Any:
        """The user's memories and the team's, newest first. A lead who names no user gets everybody's."""
        found = acting(person, wanted).view.memories(wanted.query(), wanted.limit + 1, wanted.offset)
        following = wanted.offset + wanted.limit if found[wanted.limit :] else None
        return {"memories": found[: wanted.limit], "next_offset": following}

    @routes.post("/memories", response_model=shapes.of(Memory))
    def add_memory(body: shapes.Addition, person: SignedIn) -> Any:
        """Remember something. It replaces a memory with the same key."""
        return plain(acting(person, body).add(**body.model_dump(exclude={"user_id"}, exclude_none=True)))

    @routes.get("/memories/{id}", response_model=shapes.of(Memory))
    def get_memory(id: Id, whose: InTheQuery, person: SignedIn) -> Any:
        """A memory's latest version, by the id of any."""
        return acting(person, whose).memory(id)

    @routes.patch("/memories/{id}", response_model=shapes.of(Memory))
    def edit_memory(id: Id, body: shapes.Edit, whose: InTheQuery, person: SignedIn) -> Any:
        """Give a memory a new version, which has a new id."""
        return plain(acting(person, whose).update(id, body.model_dump(exclude_unset=True)))

    @routes.delete("/memories/{id}", status_code=204)
    def forget_memory(id: Id, removal: Annotated[shapes.Removal, Query()], person: SignedIn) -> None:
        """Stop using a memory. Its history stays, unless you erase it."""
        if removal.erase:
            acting(person, removal).erase(id)
        else:
            acting(person, removal).forget([id])

    @routes.get("/export", response_class=Response, responses={200: {"content": {"application/jsonl": {}}}})
    def export(whose: InTheQuery, person: SignedIn) -> Response:
        """All that is stored of the user, as JSON Lines. A lead who names no user gets the namespace."""
        return exported(acting(person, whose))

    @routes.post("/erase", response_model=shapes.Erased)
    def erase_user(whose: Whose, person: SignedIn) -> Any:
        """Delete all of a user's memories and turns, for good."""
        return {"erased": acting(person, whose).erase(None)}

    return routes


def exported(operations: Operations) -> Response:
    operations.export(file := io.StringIO())
    return Response(file.getvalue(), media_type="application/jsonl")
