"""The commands that run until they are stopped: `worker`, `ui`, `serve` and `mcp`."""

import asyncio
import logging
import secrets
import signal
import threading
import webbrowser
from typing import Annotated

import typer

from memori_sql.api import runtime_of
from memori_sql.apps import tools
from memori_sql.apps.admin import login
from memori_sql.apps.assistant import Assistant
from memori_sql.apps.cli import databases
from memori_sql.apps.cli.databases import opened, reporting, writing
from memori_sql.apps.cli.options import Create, Database, Model, Namespace, User
from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.identity import checked_id
from memori_sql.settings import load
from memori_sql.store import tokens

_PATIENCE_SECONDS = 300


def worker(
    database: Database = None,
    namespace: Annotated[str | None, typer.Option(help="Serve only this namespace. Default: all of them.")] = None,
    model: Annotated[str | None, typer.Option(help="The litellm model for extraction. Default: MEMORI_MODEL.")] = None,
    once: Annotated[bool, typer.Option("--once", help="Stop when the turns that are waiting now are done.")] = False,
    create: Create = False,
) -> None:
    """Learn from recorded turns and run upkeep, until interrupted.

    Set MEMORI_LEARNING__BACKGROUND=false for the application, and it leaves all extraction to this process.

    memori-sql worker --model ollama_chat/qwen3
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("memori_sql").setLevel(logging.INFO)
    stop = threading.Event()
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, lambda *_: stop.set())
    settings = {"memory": {"tend_all_namespaces": namespace is None}, "learning": {"background": True}}
    with opened(database, namespace, writing(create=create), model=model, settings=settings) as memori:
        if memori.enable().health().extractor == "off":
            raise MemoriError("MEMORI_EXTRACTOR is off, so a worker has nothing to do")
        typer.echo(f"Working on {memori!r}", err=True)
        failing = 0
        while not stop.wait(0 if once else 1):
            if once and memori.flush(timeout=1):
                break
            error = memori.health().extraction_error if once else None
            if (failing := failing + 1 if error else 0) > _PATIENCE_SECONDS:
                raise MemoriError(f"the turns still wait, because extraction fails: {error}")


def ui(
    database: Database = None,
    namespace: Namespace = None,
    source: Annotated[
        str | None, typer.Option(envvar="MEMORI_SOURCE", help="The SQLAlchemy URL of a database to chat about.")
    ] = None,
    model: Model = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="On 127.0.0.1. With 0, any that is free.")] = 0,
    browser: Annotated[bool, typer.Option("--open", help="Open it in a browser.")] = False,
    name: Annotated[str | None, typer.Option("--as", help="Your name in the audit log. Default: your login.")] = None,
    create: Create = False,
) -> None:
    """Run the team's memory from a browser.

    memori-sql ui --source sqlite:///bank.db --open
    """
    with reporting():
        databases.need_extra("ui")
        route = databases.named_model(model) if source else None
        lead = checked_id("--as", login() if name is None else name)
    from memori_sql.apps.server import application, processes

    options = {"model": route.model, "settings": None} if route else {}
    with opened(database, namespace, writing(create=create) if source or create else "existing", **options) as memori:
        assistant = Assistant(memori, source, model=route.model, model_options=route.options) if route else None
        token = secrets.token_urlsafe(24)
        with processes.listening("127.0.0.1", port) as listening:
            address = f"http://127.0.0.1:{listening.getsockname()[1]}/#token={token}"  # no browser sends a fragment on
            typer.echo(
                f"The inspector is at {address}\nWhoever has that address can change every memory. Ctrl-C ends it."
            )
            if browser:
                webbrowser.open(address)
            processes.run(application.for_one_lead(memori, assistant, lead, token), listening)


def serve(
    database: Database = None,
    namespace: Annotated[
        str | None, typer.Option(help="For those who sign in through a provider or a proxy. A token has its own.")
    ] = None,
    model: Model = None,
    host: Annotated[str, typer.Option(help="The address to listen on. 0.0.0.0 is all of them.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="With 0, any that is free.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, max=64, help="How many processes to run.")] = 1,
) -> None:
    """Serve a team: REST, MCP and the inspector, with each person signed in. A missing SQLite file is created.

    Make tokens with `memori-sql token create`. For single sign-on, set the MEMORI_SERVER__* variables.

    memori-sql serve --port 8000 --model gpt-6-luna
    """
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    with reporting():
        databases.need_extra("server")
        url, learner = databases.url_of(database, "creating"), _learner(model)
    from memori_sql.apps.server import application, processes

    with opened(url, namespace, "creating", model=learner, settings=None) as memori:
        app, runtime = application.for_a_team(memori), runtime_of(memori)
        with runtime.database.read() as connection:
            has_tokens = any(it.state == "active" for it in tokens.listed(connection))
        if not (has_tokens or runtime.settings.server.oidc_issuer or runtime.settings.server.proxy_secret):
            typer.echo("Nobody can sign in yet. Run: memori-sql token create --user NAME --role lead", err=True)
        if workers > 1 and not runtime.database.address:
            raise InvalidInputError("several processes cannot share a database that lives in memory")
        with processes.listening(host, port) as listening:
            name = f"[{host}]" if ":" in host else host
            typer.echo(f"Serving {runtime.database.name} at http://{name}:{listening.getsockname()[1]}")
            if workers == 1:
                return processes.run(app, listening)
            memori.close()
            own = {"DATABASE__CONNECTION_STRING": url, "MEMORY__NAMESPACE": runtime.default.namespace, "MODEL": learner}
            return processes.run_several(workers, listening, {f"MEMORI_{name}": it for name, it in own.items() if it})


def _learner(model: str | None) -> str | None:
    try:
        return databases.named_model(model).model
    except databases.NoModelError as error:
        if load(None, {}).extractor == "llm":
            typer.echo(f"Only set phrases are learned, because {error}.", err=True)
        return None


def mcp(
    database: Database = None,
    namespace: Namespace = None,
    user: User = None,
    agent: Annotated[str | None, typer.Option(help="The agent's id, for the audit log and its own memories.")] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Offer only the tools that change nothing.")] = False,
    model: Annotated[
        str | None, typer.Option(help="The litellm model that learns from exchanges. Default: MEMORI_MODEL.")
    ] = None,
    create: Create = False,
) -> None:
    """Serve one user's memory to an MCP client, on standard input and output.

    memori-sql mcp --database ~/memori.db --user sandra
    """
    with reporting():
        databases.need_extra("mcp")
        learner = None if read_only or not (model or load(None, {}).model) else databases.named_model(model).model
    from memori_sql.apps import mcp as protocol

    options = {"model": learner, "settings": {"upkeep": {"scheduled": False}}} if learner else {}
    with opened(database, namespace, writing(create=create), **options) as memori:
        operations = tools.for_one_user(memori, {"user_id": user, "agent_id": agent})
        offered = tools.reading(tools.WITH_THE_LOOP) if read_only else tools.WITH_THE_LOOP
        if learner:
            runtime_of(memori).start()
        served = protocol.server(offered, lambda _: operations(), has_a_model=bool(learner))
        asyncio.run(protocol.on_standard_streams(served))
