"""Listens, and runs the application in this process or in several."""

import logging
import os
import signal
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from fastapi import FastAPI

from memori_sql.api import Memori
from memori_sql.apps.server import application
from memori_sql.errors import InvalidInputError

_OPTIONS = {"log_level": "warning", "proxy_headers": False, "ws": "none", "timeout_graceful_shutdown": 10}


@contextmanager
def listening(host: str, port: int) -> Iterator[socket.socket]:
    try:
        found = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InvalidInputError(f"port {port} on {host} cannot be used: {error.strerror}") from None
    found.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an acknowledgement
    with found:
        yield found


def run(app: FastAPI, on: socket.socket) -> None:
    server = uvicorn.Server(uvicorn.Config(app, **_OPTIONS))  # type: ignore[arg-type]
    for it in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises the signal again once it has finished
        signal.signal(it, lambda *_: setattr(server, "should_exit", True))
    server.run([on])


def run_several(count: int, on: socket.socket, variables: dict[str, str]) -> None:
    """Each opens the memory for itself, by these `MEMORI_*` variables. One that dies is replaced."""
    os.environ.update(variables)
    uvicorn.run(f"{__name__}:one_of_several", factory=True, fd=on.fileno(), workers=count, **_OPTIONS)  # type: ignore[arg-type]


def one_of_several() -> FastAPI:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    return application.for_a_team(Memori())
