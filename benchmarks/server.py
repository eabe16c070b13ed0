"""200 users at once on Postgres, through two server processes, of which one is killed midway.

    python -m benchmarks.server [--seconds 60]

Each user recalls, checks and records in a loop, with a token of their own, and every turn redefines one term. A request
that gets no answer goes to the other process, as from a load balancer. The extraction model is scripted.
"""

import argparse
import asyncio
import multiprocessing
import os
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import quantiles

import aiohttp

from benchmarks import stores, workload
from memori_sql import Memori
from memori_sql.api import runtime_of
from memori_sql.store import tokens
from tests.support.database import Database
from tests.support.provider import Provider

USERS = 200
COMMAND = [str(Path(sys.executable).with_name("memori-sql")), "serve", "--port", "0", "--model", "openai/scripted"]
SQL = "SELECT count(*) FROM loans"
OWNER = re.compile(r"zone(\d+)x")


def serve_model(address) -> None:
    provider = Provider()
    teaching = provider.default_extract

    def extract(request) -> str:
        provider.extractions.clear()
        return teaching(request)

    provider.default_extract = extract
    address.send(provider.route["api_base"])
    time.sleep(7200)


async def drive(addresses: list[str], secrets: list[str], seconds: float, kill) -> tuple[list, Counter, list]:
    """The requests' times, counts of what went wrong, and for each user how many turns were acknowledged."""
    times, counts, ends = [], Counter(), time.monotonic() + seconds

    async def user(session: aiohttp.ClientSession, number: int) -> int:
        at, said = number % 2, 0

        async def post(path: str, **body: object) -> str:
            nonlocal at
            began, headers = time.perf_counter(), {"Authorization": f"Bearer {secrets[number]}"}
            while True:
                try:
                    async with session.post(f"{addresses[at]}/v1/{path}", json=body, headers=headers) as response:
                        text = await response.text()
                except aiohttp.ClientError:
                    at, counts["sent again"] = 1 - at, counts["sent again"] + 1
                    continue
                if response.ok:
                    times.append(1000 * (time.perf_counter() - began))
                    counts["crossed"] += any(it != str(number) for it in OWNER.findall(text))
                    return text
                counts[f"status {response.status}"] += 1

        while time.monotonic() < ends:
            question = f"Jumbo means above {1000 + said} in zone{number}x"
            counts["without the team's rule"] += "Only approved" not in await post("recall", question=question)
            await post("check", sql=SQL, question=question)
            await post("turns", question=question, answer=SQL, request_id=str(said))
            said += 1
        return said

    asyncio.get_running_loop().call_later(seconds / 2, kill)
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        acknowledged = await asyncio.gather(*(user(session, it) for it in range(USERS)))
    return times, counts, acknowledged


def audit(database: Database, acknowledged: list[int]) -> dict[str, int]:
    """Each turn must be stored once, and leave one version, in order."""
    turns = Counter(database.rows("SELECT user_id, question FROM memori_chat_history"))
    versions = database.rows("SELECT user_id, text FROM memori_long_term_memory WHERE kind = 'term' ORDER BY id")
    found = Counter({"lost": 0, "stored twice": 0, "users whose versions differ": 0})
    for number, count in enumerate(acknowledged):
        said = [(f"user-{number}", f"Jumbo means above {1000 + it} in zone{number}x") for it in range(count)]
        found["lost"] += sum(not turns[it] for it in said)
        found["stored twice"] += sum(turns[it] > 1 for it in said)
        found["users whose versions differ"] += [tuple(it) for it in versions if it[0] == f"user-{number}"] != said
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=60)
    seconds = parser.parse_args().seconds
    receiving, sending = multiprocessing.Pipe(duplex=False)
    multiprocessing.Process(target=serve_model, args=[sending], daemon=True).start()
    with stores.empty("postgres") as url, Memori(url, extractor="off") as memori:
        memori.add("Only approved loans", sql="loans.status = 'approved'", level="namespace")
        with runtime_of(memori).database.write() as connection:
            secrets = [tokens.create(connection, "default", f"user-{it}", "member", None)[1] for it in range(USERS)]
        variables = os.environ | {"MEMORI_API_BASE": receiving.recv(), "MEMORI_DATABASE__CONNECTION_STRING": url}
        servers = [subprocess.Popen(COMMAND, env=variables, stdout=subprocess.PIPE, text=True) for _ in range(2)]
        try:
            addresses = [it.stdout.readline().split()[-1] for it in servers]
            began = time.monotonic()
            times, counts, acknowledged = asyncio.run(drive(addresses, secrets, seconds, servers[0].kill))
            took, cuts = time.monotonic() - began, quantiles(times, n=100)
            workload.report(
                "requests", {"a second": len(times) / took, "p50 ms": cuts[49], "p99 ms": cuts[98], **counts}
            )
            while memori.health().pending != 0:
                time.sleep(1)
            learned = {"turns": sum(acknowledged), "seconds until all were learned": time.monotonic() - began - took}
            workload.report("afterwards", learned | audit(Database(url), acknowledged))
        finally:
            for it in servers:
                it.terminate()
                it.wait()


if __name__ == "__main__":
    main()
