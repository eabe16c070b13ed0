"""The CPU that a turn costs its process, background work included, and the memory that 10,000 users leave behind.

    python -m benchmarks.turns FOLDER [--users 10000]

It uses only the public API, so an earlier release can be measured beside this one.
"""

import argparse
import gc
import multiprocessing
import os
import time
from pathlib import Path

os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}

import litellm
import psutil

from benchmarks import stores, workload
from benchmarks.speed import SETTINGS, serve_model
from memori_sql import Memori

_SITTING = 8  # turns
_MEMORIES = 20  # of each of the many users


def cpu(folder: Path, api_base: str) -> None:
    """100 users with 100 memories each. A turn's cost is taken less that of the same call without memory."""
    texts = [text for _, text in workload.questions(folder, 1)]

    def milliseconds(asked: workload.Questions, memori: Memori | None) -> float:
        began = time.process_time()
        for user, text in asked:
            workload.complete(litellm, api_base, text, user=user)
            time.sleep(0.05)
        if memori:
            memori.flush(600)
        return 1000 * (time.process_time() - began) / len(asked)

    paces = {
        "100 users in turn": workload.questions(folder, 100),
        f"sittings of {_SITTING} turns": [(f"user-{at // _SITTING}", text) for at, text in enumerate(texts)],
    }
    for pace, asked in paces.items():
        with stores.empty("sqlite") as url, Memori(url, settings=SETTINGS) as memori:
            memori.add_many(stores.items(workload.memories(folder, 100, 100)))
            milliseconds(asked[:20], None)
            plain = milliseconds(asked[:100], None)
            milliseconds([("user-99", it) for it in texts[:_SITTING]], memori.enable())  # for the imports
            workload.report(
                f"CPU ms a turn, {pace}", {"plain call": plain, "added": milliseconds(asked, memori) - plain}
            )


def residence(folder: Path, users: int) -> None:
    """Each user in turn recalls and records once."""
    texts, sizes = [text for _, text in workload.questions(folder, 1)], {}
    with stores.empty("sqlite") as url, Memori(url, extractor="rules", settings=SETTINGS) as memori:
        memori.add_many(stores.items(workload.memories(folder, users, _MEMORIES)))
        for at in range(users):
            memori.recall(question := texts[at % len(texts)], user_id=f"user-{at}")
            memori.record(question, "SELECT count(*) FROM loans", user_id=f"user-{at}")
            if at in (0, *range(users // 5 - 1, users, users // 5)):
                memori.flush(600)
                gc.collect()
                sizes[f"{at + 1:,}"] = psutil.Process().memory_info().rss / 2**20
    workload.report("resident MB after so many users", sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--users", type=int, default=10_000, help="for the resident memory; 0 skips that")
    options = parser.parse_args()
    receiving, sending = multiprocessing.Pipe(duplex=False)
    multiprocessing.Process(target=serve_model, args=[sending], daemon=True).start()
    cpu(options.folder, receiving.recv())
    if options.users:
        residence(options.folder, options.users)


if __name__ == "__main__":
    main()
