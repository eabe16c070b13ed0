"""One user's recall, bulk add and upkeep, as other users' rows grow to a million.

    python -m benchmarks.scale FOLDER --engine sqlite

While rows are added and kept up, another process recalls and records ten times a second, as an application would.
"""

import argparse
import multiprocessing
import threading
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import psutil

from benchmarks import stores, workload
from memori_sql import Memori

EACH = 100  # memories for a user
# Of twenty rows, upkeep promotes one, and condenses or expires one.
IMPORTANCE = ["high", "low", *["medium"] * 18]
SETTINGS = {"upkeep": {"scheduled": False, "unused_days": 1e-6}}


def application(url: str, busy, longest) -> None:
    with Memori(url, namespace="application", extractor="off", settings=SETTINGS) as memori:
        memori.add("Only approved loans")
        while busy.wait():
            start = time.perf_counter()
            assert memori.recall("How many loans?").text
            memori.record("How many loans?", "SELECT count(*) FROM loans")
            longest.value = max(longest.value, time.perf_counter() - start)
            time.sleep(0.1)


def watched(work: Callable[[], object], rows: int, busy, longest) -> dict[str, float]:
    thread, peak, start = threading.Thread(target=work), 0, time.perf_counter()
    longest.value = 0
    busy.set()
    thread.start()
    while thread.is_alive():
        peak = max(peak, psutil.Process().memory_info().rss)
        thread.join(0.2)
    busy.clear()
    seconds = time.perf_counter() - start
    return {"µs a row": 1e6 * seconds / rows, "peak MB": peak / 2**20, "slowest call in ms": 1000 * longest.value}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engine", choices=stores.ENGINES, default="sqlite")
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 100_000, 1_000_000])
    options = parser.parse_args()
    spawn = multiprocessing.get_context("spawn")
    busy, longest = spawn.Event(), spawn.Value("d")
    with stores.empty(options.engine) as url, Memori(url, settings=SETTINGS) as memori:
        memori.add_many(stores.items(workload.memories(options.folder, 1, EACH)))
        bystander = spawn.Process(target=application, args=[url, busy, longest], daemon=True)
        bystander.start()
        stored = 0
        for rows in options.rows:
            memories = workload.memories(options.folder, (rows - stored) // EACH, EACH, 1 + stored // EACH)
            items = (it | {"importance": level} for it, level in zip(stores.items(memories), cycle(IMPORTANCE)))
            label = f"{options.engine}, {rows:,} rows"
            added = watched(lambda items=items: memori.add_many(items), rows - stored, busy, longest)
            workload.report(f"{label}, bulk add", added)
            stores.analyse(url)
            workload.report(f"{label}, upkeep", watched(memori.upkeep, rows, busy, longest))
            assert memori.search(user_id=f"user-{rows // EACH}"), "the rows were not all added"
            assert bystander.is_alive(), "a call of the application's failed"
            questions = workload.questions(options.folder, 1) * 3
            recalls = workload.timed(lambda user, text: memori.recall(text, user_id=user), questions)
            workload.report(f"{label}, recall", recalls)
            stored = rows
        bystander.terminate()


if __name__ == "__main__":
    main()
