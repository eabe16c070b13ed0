"""How well search and recall find the memories that a question needs, through the public API with default settings.

    python -m benchmarks.quality FOLDER...

A folder has memories.jsonl (id, scope, text) and queries.jsonl (scope, text, relevant). Each scope is one user.
"""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import mean

from memori_sql import Memori, Memory


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def teach(memori: Memori, memories: list[dict]) -> dict[tuple[str, str], set[str]]:
    """Add every memory, and give the set's ids for each scope and stored text."""
    ids: dict[tuple[str, str], set[str]] = {}
    for item in memories:
        scope = item["scope"]
        memory = memori.add(item["text"], kind="example" if item.get("kind") == "example" else None, user_id=scope)
        ids.setdefault((scope, memory.text), set()).add(item["id"])
        # The sets keep every clause. So when one replaces another, the earlier goes back in as a fact without a key.
        if memory.key and (earlier := memori.history(memory.id, user_id=scope)[:-1]):
            memori.add(earlier[-1].text, kind="fact", user_id=scope)
    return ids


def measure(memori: Memori, folder: Path) -> dict[str, float]:
    ids = teach(memori, lines(folder / "memories.jsonl"))
    scopes = sorted({scope for scope, _ in ids})
    scores = []
    for query in lines(folder / "queries.jsonl"):
        if needed := set(query["relevant"]):
            scope = query["scope"]

            def share(memories: list[Memory], scope: str = scope, needed: set[str] = needed) -> float:
                return len(needed.intersection(it for memory in memories for it in ids[scope, memory.text])) / len(
                    needed
                )

            found = memori.search(query["text"], limit=10, user_id=scope)
            recall = memori.recall(query["text"], user_id=scope)
            stranger = scopes[(scopes.index(scope) + 1) % len(scopes)]
            scores.append(
                {
                    "recall@5": share(found[:5]),
                    "recall@10": share(found),
                    "MRR@10": next((1 / rank for rank, memory in enumerate(found, 1) if share([memory])), 0),
                    "in the block": share(list(recall.memories)),
                    "tokens": recall.tokens,
                    "another scope answers": bool(memori.recall(query["text"], user_id=stranger).text),
                }
            )
    return {"queries": len(scores)} | {name: mean(score[name] for score in scores) for name in scores[0]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--database", help="an empty database to use in place of a temporary SQLite file")
    options = parser.parse_args()
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as temporary:
            url = options.database or f"sqlite:///{temporary}/memori.db"
            # Upkeep would promote whatever the benchmark's own questions had matched.
            with Memori(url, namespace=folder.name, settings={"upkeep": {"scheduled": False}}) as memori:
                results = measure(memori, folder)
        print(folder.name, ", ".join(f"{name} {round(value, 3)}" for name, value in results.items()), flush=True)


if __name__ == "__main__":
    main()
