"""Puts the application together."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from anyio import to_thread
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from memori_sql.api import Memori, runtime_of
from memori_sql.apps import inspector, tools
from memori_sql.apps.assistant import Assistant
from memori_sql.apps.inspector import routes
from memori_sql.apps.operations import Operations, Person
from memori_sql.apps.server import guard, rest, signin
from memori_sql.errors import MemoriError, log
from memori_sql.identity import FIELDS
from memori_sql.store import tokens

_STATIC = Path(inspector.__file__).with_name("static")
_LAST_SECONDS = 20  # for learning, once the last request is answered


def for_one_lead(memori: Memori, assistant: Assistant | None, lead: str, token: str) -> FastAPI:
    return _application(memori, assistant, signin.of_one(Person(lead, "lead", None), token), only_loopback=True)


def for_a_team(memori: Memori) -> FastAPI:
    """While it runs, it learns and keeps up in its own namespace and in each that has a token."""
    from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager

    from memori_sql.apps import mcp

    def operations(request: Request) -> Operations:
        return Operations(memori, request.state.person, {it: request.query_params.get(it) for it in FIELDS})

    runtime = runtime_of(memori)
    has_a_model = runtime.settings.extractor == "llm" and bool(runtime.routes.find(None))
    # With no sessions, any process can answer any request, and each request shows its own credentials.
    sessions = StreamableHTTPSessionManager(
        mcp.server(tools.WITH_THE_LOOP, operations, has_a_model=has_a_model), json_response=True, stateless=True
    )

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        runtime.start()
        with runtime.database.read() as connection:
            namespaces = {it.namespace for it in tokens.listed(connection)}
        for namespace in namespaces:
            runtime.serve(namespace)
        async with AsyncExitStack() as ending, sessions.run():
            ending.push_async_callback(to_thread.run_sync, _finish, memori)
            yield

    app = _application(memori, None, signin.Team(memori), only_loopback=False, lifespan=running)
    app.add_route("/mcp", StreamableHTTPASGIApp(sessions), include_in_schema=False)  # type: ignore[arg-type]

    @app.get(guard.METADATA + "{_:path}", include_in_schema=False)
    async def protected_resource(request: Request) -> dict[str, Any]:
        issuer = runtime.settings.server.oidc_issuer
        own = {"resource": f"{guard.address(runtime.settings.server, request)}/mcp", "resource_name": "memori-sql"}
        return own | {"bearer_methods_supported": ["header"]} | ({"authorization_servers": [issuer]} if issuer else {})

    return app


def _finish(memori: Memori) -> None:
    """What is left stays stored, for the next process."""
    with suppress(MemoriError):
        if runtime_of(memori).settings.learning.background and not memori.flush(_LAST_SECONDS):
            log.warning("stopping before every turn was learned from")


def _application(
    memori: Memori, assistant: Assistant | None, sign_in: signin.SignIn, *, only_loopback: bool, lifespan: Any = None
) -> FastAPI:
    settings = runtime_of(memori).settings.server
    app = FastAPI(
        title="memori-sql",
        version=version("memori-sql"),
        servers=[{"url": settings.url.rstrip("/")}] if settings.url else None,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
    )
    app.add_middleware(guard.Guard, sign_in=sign_in, settings=settings, only_loopback=only_loopback)

    @app.exception_handler(HTTPException)
    @app.exception_handler(MemoriError)
    async def failed(_: Request, error: HTTPException | MemoriError) -> Any:
        return guard.refusal(error)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Any:
        if any(it["type"] == "json_invalid" or it["loc"] == ("body",) for it in error.errors()):
            return guard.refusal(HTTPException(400, "the body must be a JSON object, sent as application/json"))
        causes = (f"{str(it['loc'][:2][-1])[:40]}: {it['msg']}" for it in error.errors()[:5])
        return guard.refusal(HTTPException(400, "; ".join(causes)))

    @app.get("/health", include_in_schema=False)
    async def is_alive() -> dict[str, bool]:
        return {"ok": True}

    @app.get("/ready", include_in_schema=False)
    def is_ready() -> dict[str, bool]:
        """Anybody may ask, so it does not tell the cause."""
        try:
            return {"ok": runtime_of(memori).database.has_tables()}
        except MemoriError:
            raise HTTPException(503, "the database cannot be reached") from None

    app.get("/", include_in_schema=False)(lambda: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.include_router(rest.router(memori))
    app.include_router(routes.router(memori, assistant), include_in_schema=False)
    return app
