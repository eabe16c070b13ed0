"""How long the inspector's requests take, and moving the whole store, at 100,000 memories.

python -m benchmarks.inspector FOLDER
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import httpx

from benchmarks import stores, workload
from memori_sql import Memori

COMMAND = str(Path(sys.executable).with_name("memori-sql"))
USERS, EACH, TURNS = 1_000, 100, 10_000
REQUESTS = {
    "users": "directory",
    "figures": "stats",
    "first page": "memories",
    "one user": "memories?user=user-7",
    "search": "memories?q=eligible+free+rate+for+students",
    "one memory": f"memories/{USERS * EACH + 1}",
    "review queue": "review",
    "one table": "memories?table=loans",
    "counts": "counts",
    "suggestions": "suggestions?limit=21",
    "turns": "turns",
    "turn search": "turns?q=no+such+words&verdict=violated",
    "one turn": "turns/5000",
    "graph": "graph",
    "activity": "decisions",
}


def fill(url: str, folder: Path) -> None:
    with Memori(url, extractor="off", settings={"upkeep": {"scheduled": False}}) as memori:
        memori.add_many(stores.items(workload.memories(folder, USERS, EACH)))
        edges = [(f"Branch {it}", "belongs to", f"Region {it % 25}") for it in range(500)]
        memori.add_many([{"text": " ".join(it), "relations": [it]} for it in edges], level="namespace")
        questions = workload.questions(folder, USERS)
        for number in range(TURNS):
            user, question = questions[number % len(questions)]
            memori.recall(question, user_id=user)
            memori.record(question, "Noted.", user_id=user)
    stores.analyse(url)


def requests(url: str) -> dict[str, float]:
    with subprocess.Popen([COMMAND, "ui", "--database", url], stdout=subprocess.PIPE, text=True) as server:
        try:
            base, _, token = server.stdout.readline().split()[-1].partition("/#token=")
            with httpx.Client(
                base_url=f"{base}/api/", headers={"Authorization": f"Bearer {token}"}, timeout=60
            ) as client:

                def milliseconds(method: str, path: str, **body: object) -> float:
                    response = client.request(method, path, json=body or None)
                    return 1000 * response.raise_for_status().elapsed.total_seconds()

                adding = median(milliseconds("POST", "memories", text=f"Note {it}", shared=True) for it in range(9))
                own = [it["id"] for it in client.get("memories?user=user-7&kind=term").json() if it["user_id"]]
                sharing = median(milliseconds("POST", "share", ids=[it]) for it in own[:9])
                first = {"first counts": milliseconds("GET", "counts")}
                reading = first | {
                    name: median(milliseconds("GET", path) for _ in range(9)) for name, path in REQUESTS.items()
                }
                suggested = client.get("suggestions?limit=9").json()
                accepting = median(
                    milliseconds("POST", "suggestions/accept", id=it["id"], shown=it["shown"]) for it in suggested
                )
                return reading | {"add": adding, "share": sharing, "accept a suggestion": accepting}
        finally:
            server.terminate()


def seconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    with (
        stores.empty("sqlite") as sqlite,
        stores.empty("postgres") as postgres,
        tempfile.TemporaryDirectory() as folder,
    ):
        fill(sqlite, parser.parse_args().folder)
        workload.report("sqlite, ms", requests(sqlite))
        moving = {
            "copy to Postgres": seconds("copy", sqlite, postgres),
            "export": seconds("export", f"{folder}/all.jsonl", "--database", sqlite),
            "import": seconds("import", f"{folder}/all.jsonl", "--database", f"{folder}/new.db", "--create"),
        }
        stores.analyse(postgres)
        workload.report("postgres, ms", requests(postgres))
        workload.report("seconds", moving)


if __name__ == "__main__":
    main()
