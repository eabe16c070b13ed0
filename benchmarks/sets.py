"""Reads the data sets, and scores a ranking. It needs only the standard library, so that the peers can use it too."""

import json
from collections.abc import Collection, Sequence
from pathlib import Path


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def scored_queries(folder: Path) -> list[dict]:
    return [query for query in lines(folder / "queries.jsonl") if query["relevant"]]


def share(needed: Collection[str], results: Sequence[Collection[str]]) -> float:
    """Each result is the set's ids of the clauses that it stands for."""
    return len(set(needed) & set().union(*results)) / len(set(needed))


def ranking_scores(needed: Collection[str], results: Sequence[Collection[str]]) -> dict[str, float]:
    return {
        "recall@5": share(needed, results[:5]),
        "recall@10": share(needed, results[:10]),
        "MRR@10": next((1 / rank for rank, ids in enumerate(results[:10], 1) if share(needed, [ids])), 0),
    }


def means(scores: Sequence[dict[str, float]]) -> dict[str, float]:
    return {"queries": len(scores)} | {name: sum(it[name] for it in scores) / len(scores) for name in scores[0]}


def show(label: str, results: dict[str, float]) -> None:
    print(f"{label}:", ", ".join(f"{name} {round(value, 3):,}" for name, value in results.items()), flush=True)
