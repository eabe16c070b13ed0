"""The team's server on a loopback port of this process. The people are made up, and the model is scripted."""

from contextlib import ExitStack

import httpx
import pytest

from memori_sql.api import runtime_of
from memori_sql.apps.server.application import for_a_team
from memori_sql.store import tokens
from tests.support import servers

MCP = {"Accept": "application/json, text/event-stream"}


class Served:
    def __init__(self, memori, address):
        self.memori, self.address = memori, address
        self.client = httpx.Client(base_url=address, timeout=60)

    def token(self, name, role="member", namespace="default", until=None):
        with runtime_of(self.memori).database.write() as connection:
            return tokens.create(connection, namespace, name, role, until)[1]

    def request(self, token, method, path, headers=(), **options):
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return self.client.request(method, path, headers=bearer | dict(headers), **options)

    def tool(self, token, name, arguments, **query):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return self.request(token, "POST", "/mcp", MCP, json=call, params=query)


@pytest.fixture
def serve(make, provider):
    with ExitStack() as running:

        def start(**server):
            memori = make(provider_config=provider.config, settings={"server": server})
            served = Served(memori, running.enter_context(servers.running(for_a_team(memori))))
            running.enter_context(served.client)
            return served

        yield start
