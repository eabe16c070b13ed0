"""The tools as an MCP server."""

import json
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from anyio import to_thread
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from memori_sql.apps import tools
from memori_sql.apps.operations import Operations
from memori_sql.apps.tools import Toolset

_RECALL = """This is the user's and their team's memory for questions about data. For every message of the user's:
- First call memory_recall with their message. Follow the rules and definitions that it gives, where they bear on it.
- Before you run or show a query, call memory_check_sql with it and the message. If it is not ok, correct the query or \
take repaired_sql, unless the user asked for that exception."""
_RECORD = """
- Last call memory_record, also if there was no query, or the user only told you something or corrected you."""
_LEARNS = """
Memory learns from what you record. So use memory_remember, memory_update and memory_forget only when the user asks \
you to edit a memory that you have shown them."""
_IS_TOLD = """
- If the user said something that should last, call memory_remember, memory_update or memory_forget for it."""


def server(offered: Toolset, operations: Callable[[Any], Operations], *, has_a_model: bool) -> Server[Any]:
    """`operations` is given the HTTP request, if there is one. Without a model, the agent has to do the learning."""

    async def list_tools(_context: object, _parameters: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(it) for it in offered.values()])

    async def call_tool(context: Any, call: types.CallToolRequestParams) -> types.CallToolResult:
        text = await to_thread.run_sync(
            tools.run, offered, lambda: operations(context.request), call.name, call.arguments
        )
        result = json.loads(text)
        content = [types.TextContent(type="text", text=text)]
        return types.CallToolResult(content=[*content], structured_content=result, is_error="error" in result)

    writing = _RECORD + (_LEARNS if has_a_model else _IS_TOLD) if tools.RecordTool.name in offered else ""
    handlers: dict[str, Any] = {"on_list_tools": list_tools, "on_call_tool": call_tool}
    return Server("memori-sql", version=version("memori-sql"), instructions=_RECALL + writing, **handlers)


def _described(tool: type[tools.Tool]) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=not tool.writes, open_world_hint=False)
    schema = tools.described(tool)["parameters"]
    return types.Tool(name=tool.name, description=tool.__doc__, input_schema=schema, annotations=hints)


async def on_standard_streams(served: Server[Any]) -> None:
    """Until the client hangs up."""
    async with stdio_server() as (reading, writing):
        await served.run(reading, writing, served.create_initialization_options())
