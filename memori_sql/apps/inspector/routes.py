"""What the page asks for. Each route takes the namespace, and perhaps a user, in its query."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request

from memori_sql import arguments
from memori_sql.api import Memori
from memori_sql.apps.assistant import Assistant
from memori_sql.apps.inspector import decisions, pages
from memori_sql.apps.inspector.chat import Chat
from memori_sql.apps.inspector.decisions import Flag, Ids, Text
from memori_sql.apps.operations import Operations
from memori_sql.apps.server import rest, shapes
from memori_sql.errors import ForbiddenError, InvalidInputError
from memori_sql.store import overview, suggestions

Offset = Annotated[int, Query(ge=0, le=10**9)]
Search = Annotated[str, Query(max_length=1_000, pattern=r"^[^\x00]*$")]


class Place(shapes.Filter):
    namespace: str = ""
    user: str = ""
    rules_first: bool = False


Listed = Annotated[Place, Query()]


def router(memori: Memori, assistant: Assistant | None) -> APIRouter:
    routes = APIRouter(prefix="/api")
    chats: dict[tuple[str, str], Chat] = {}

    async def operations(request: Request) -> Operations:
        if request.state.person.role == "app":
            raise ForbiddenError("the inspector is for people, and this is an app's token")
        who = {"namespace": request.query_params.get("namespace"), "user_id": request.query_params.get("user")}
        return Operations(memori, request.state.person, {name: it or None for name, it in who.items()})

    signed_in = Depends(operations)
    routes.include_router(decisions.router(signed_in))

    def chat_of(it: Operations = signed_in) -> Chat:
        view = it.as_a_lead()
        if assistant is None:
            raise InvalidInputError("to chat, run `memori-sql ui` with --source")
        if view.user_id is None:
            raise InvalidInputError("choose the user to chat as")
        return chats.get((view.namespace, view.user_id)) or chats.setdefault(it.caller[:2], Chat(assistant, view))

    held = Depends(chat_of)

    @routes.get("/directory")
    def directory(it: Operations = signed_in) -> Any:
        return pages.directory(it) | {"can_chat": assistant is not None}

    @routes.get("/stats")
    def stats(it: Operations = signed_in) -> Any:
        return pages.overview_of(it.as_a_lead())

    @routes.get("/memories")
    def memories(wanted: Listed, it: Operations = signed_in) -> Any:
        return pages.in_context(it.view, it.view.memories(wanted.query(), wanted.limit, wanted.offset))

    @routes.get("/counts")
    def counts(wanted: Listed, it: Operations = signed_in) -> Any:
        return it.view.counts(wanted.query())

    @routes.get("/ids")
    def ids(wanted: Listed, it: Operations = signed_in) -> Any:
        return it.view.ids(wanted.query())

    @routes.get("/memories/{id}")
    def memory(id: int, it: Operations = signed_in) -> Any:
        return pages.memory(it.view, id) | {"is_for_a_lead": it.is_a_lead}

    @routes.get("/export")
    def export(it: Operations = signed_in) -> Any:
        return rest.exported(it)

    @routes.get("/review")
    def waiting(offset: Offset = 0, it: Operations = signed_in) -> Any:
        return pages.waiting(it.view, offset)

    @routes.get("/suggestions")
    def suggested(limit: Offset = pages.PAGE, it: Operations = signed_in) -> Any:
        return pages.suggestions(it.as_a_lead(), limit)

    @routes.get("/dismissed")
    def dismissed(it: Operations = signed_in) -> Any:
        with it.as_a_lead().database.read() as connection:
            return sorted(suggestions.of(connection, it.view.namespace)[0])

    @routes.get("/decisions")
    def decided(offset: Offset = 0, it: Operations = signed_in) -> Any:
        return pages.activity(it.as_a_lead(), offset)

    @routes.get("/turns")
    def turns(
        q: Search = "", verdict: str = "", outcome: str = "", offset: Offset = 0, it: Operations = signed_in
    ) -> Any:
        for name, value, known in (("verdict", verdict, overview.VERDICTS), ("outcome", outcome, overview.OUTCOMES)):
            if value and value not in known:
                raise InvalidInputError(f"{name} must be one of: {', '.join(known)}")
        return pages.turns(it.view, offset, query=q, verdict=verdict, outcome=outcome)

    @routes.get("/turns/{id}")
    def turn(id: int, it: Operations = signed_in) -> Any:
        return pages.turn(it.view, id)

    @routes.get("/graph")
    def graph(q: Search = "", it: Operations = signed_in) -> Any:
        return pages.edges(it.view, q)

    @routes.get("/chat")
    def messages(chat: Chat = held) -> Any:
        return chat.messages()

    @routes.post("/chat")
    def send(question: Text, again: Text = "", without: Ids = frozenset(), chat: Chat = held) -> None:
        arguments.wording("the message", question)
        chat.send(arguments.string("the message", question), again, without)

    @routes.delete("/chat")
    def start_again(chat: Chat = held) -> None:
        chat.start_again()

    @routes.post("/chat/cancel")
    def cancel(chat: Chat = held) -> None:
        chat.cancel()

    @routes.get("/chat/{id}")
    def answer(id: str, chat: Chat = held) -> Any:
        return chat.answer(id)

    @routes.post("/chat/{id}/rows")
    def run_again(id: str, chat: Chat = held) -> Any:
        return chat.run_again(id)

    @routes.put("/chat/{id}")
    def rate(id: str, is_good: Flag, chat: Chat = held) -> None:
        chat.rate(id, is_good=is_good)

    return routes
