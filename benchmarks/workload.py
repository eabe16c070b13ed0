"""The memories, questions and stopwatch that the speed benchmarks share. It needs only the standard library."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from statistics import quantiles

from benchmarks import sets

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
SHAPES = ((1, 10_000), (100, 100))  # users, and memories for each
QUESTIONS = 500
_WARM_UP = 10
_SCHEMA = "CREATE TABLE loans (id INTEGER, amount INTEGER, status TEXT, credit_score INTEGER, state TEXT);"


def memories(folder: Path, users: int, each: int, first_user: int = 0) -> Iterator[tuple[str, str]]:
    """The set's clauses over and over, each numbered so that it is a memory of its own."""
    clauses = [item["text"] for item in sets.lines(folder / "memories.jsonl")]
    random.Random(0).shuffle(clauses)
    for number in range(first_user * each, (first_user + users) * each):
        yield f"user-{number // each}", f"{clauses[number % len(clauses)]} (note {number})"


def questions(folder: Path, users: int) -> list[tuple[str, str]]:
    """All different, so that no cache of questions helps."""
    texts = sorted({query["text"] for query in sets.scored_queries(folder)})
    random.Random(0).shuffle(texts)
    return [(f"user-{number % users}", text) for number, text in enumerate(islice(texts, QUESTIONS))]


def complete(litellm, api_base: str, question: str, **options: object) -> None:
    messages = [{"role": "system", "content": _SCHEMA}, {"role": "user", "content": question}]
    litellm.completion(model="openai/scripted", api_base=api_base, api_key="none", messages=messages, **options)


def rest() -> None:
    """Lets a library's background work end, so that it is not charged to the next call."""
    time.sleep(0.05)


def timed(
    ask: Callable[[str, str], Sequence | None], asked: Sequence[tuple[str, str]], between: Callable[[], None] = tuple
) -> dict[str, float]:
    """Milliseconds, and for a search the share that came back with fewer than five results."""
    times, short = [], []
    for user, text in asked:
        start = time.perf_counter()
        found = ask(user, text)
        times.append(1000 * (time.perf_counter() - start))
        short += [len(found) < 5] if isinstance(found, list) else []
        between()
    cuts = quantiles(times[_WARM_UP:], n=100, method="inclusive")
    return {"p50": cuts[49], "p99": cuts[98]} | ({"short": sum(short) / len(short)} if short else {})


def added(results: dict[str, float], plain: dict[str, float]) -> dict[str, float]:
    return {name: results[name] - plain["p50"] for name in results}


def report(label: str, results: dict[str, float]) -> None:
    sets.show(label, {name: round(value, 2) for name, value in results.items()})
