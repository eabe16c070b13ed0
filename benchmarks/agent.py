"""Plays a history through an agent that has only the MCP server's instructions and tools, and a warehouse to query.

    python -m benchmarks.agent SET WORK NAME [--api-base URL --model NAME]

Each message is a new conversation, and no call is intercepted. Where the set has the reply, the agent is told it, and
still decides what to tell memory. Answers are recorded as in `benchmarks.replay`.
"""

import argparse
import asyncio
import json
import logging
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import mcp
import time_machine

from benchmarks import replay
from benchmarks.recording import PATIENT, Recording, add_arguments, prompt
from memori_sql import Memori, ProviderConfig
from memori_sql.apps import mcp as protocol
from memori_sql.apps import tools

WAREHOUSE = {"name": "run_sql", "description": "Run a query on the database.", "parameters": {"sql": "string"}}
FRAME = """{system}

The instructions of the MCP server "memory":
{instructions}

Your tools:
{tools}

Reply with JSON only: {{"calls": [{{"name": "", "arguments": {{}}}}]}} to call tools in that order and see their \
results, or {{"calls": [...], "answer": ""}} to make any last calls and answer the user."""
SETTLED = "\n\nWhat you answer to this message is already settled:\n{}"
MOST_STEPS = 8


async def converse(server, database, message: replay.Message, recording: Recording, *, is_scored: bool) -> tuple:
    """The agent's answer, and the names of the tools that it called."""
    async with mcp.Client(server) as client:
        listed = [
            {"name": it.name, "description": it.description, "parameters": it.input_schema}
            for it in (await client.list_tools()).tools
        ]
        described = "\n".join(map(json.dumps, [*listed, WAREHOUSE]))
        system = FRAME.format(system=message.system, instructions=client.instructions, tools=described)
        system += "" if is_scored else SETTLED.format(message.reply)
        said, used = [message.say], []
        for _ in range(MOST_STEPS):
            said.append(recording.answer("asking" if is_scored else "learning", {"messages": prompt(system, *said)}))
            step, results = json.loads(said[-1]), []
            for call in step.get("calls", ()):
                used.append(call["name"])
                if call["name"] == WAREHOUSE["name"]:
                    results.append(rows(database, call["arguments"]["sql"]))
                else:
                    results.append((await client.call_tool(call["name"], call["arguments"])).structured_content)
            if "answer" in step or recording.is_stuck:
                break
            said.append(json.dumps(results, ensure_ascii=False))
    return step.get("answer", ""), used


def rows(database: sqlite3.Connection, sql: str) -> dict:
    try:
        return {"rows": database.execute(sql).fetchmany(20)}
    except sqlite3.Error as error:
        return {"error": str(error)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, kind in (("set", Path), ("work", Path), ("name", str)):
        parser.add_argument(name, type=kind)
    add_arguments(parser)
    options = parser.parse_args()
    [history] = [it for it in replay.conversations(options.set) if it["name"] == options.name]
    recording, database, counts = Recording(options), replay.database_of(history), Counter[str]()
    learner = ProviderConfig.from_custom(recording.url, "x", "learner")
    with (
        tempfile.TemporaryDirectory() as folder,
        Memori(f"sqlite:///{folder}/memory.db", provider_config=learner, settings=PATIENT) as memori,
    ):
        with closing(sqlite3.connect(f"{folder}/warehouse.db")) as copy:
            database.backup(copy)
        memori.sync_schema(f"sqlite:///{folder}/warehouse.db")
        operations = tools.for_one_user(memori, {"user_id": replay.USER})
        server = protocol.server(tools.WITH_THE_LOOP, lambda _: operations(), has_a_model=True)
        for turn, message in zip(history["turns"], replay.messages_of(history, 0), strict=True):
            with time_machine.travel(message.now):
                memori.upkeep()
                answer, used = asyncio.run(converse(server, database, message, recording, is_scored="gold" in turn))
                memori.flush(1800)
            recording.stop_if_any_wait("agent", in_shares=False)
            counts.update(["messages", *set(used)])
            if "gold" in turn:
                counts.update(scored=1, right=replay.is_right(database, answer, turn["gold"]))
    print(dict(counts))


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    main()
