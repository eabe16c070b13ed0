"""How well search and recall find the memories that a question needs, through the public API with default settings.

    python -m benchmarks.quality FOLDER...

A folder has memories.jsonl (id, scope, text) and queries.jsonl (scope, text, relevant). Each scope is one user.
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import sets
from memori_sql import Memori


def teach(memori: Memori, memories: list[dict]) -> dict[tuple[str, str], set[str]]:
    """Add every clause, and give the set's ids for each scope and stored text."""
    # The sets keep every clause, where a store would keep the last definition of a key, and no clause is meant for
    # every question. A trial run shows which contest a key or read like standing rules, and those go in as facts.
    with Memori("sqlite:///:memory:", settings={"upkeep": {"scheduled": False}}) as trial:
        tried = [trial.add(item["text"], user_id=item["scope"]) for item in memories]
        as_facts = [it.kind in ("rule", "preference") or trial.history(it.id, user_id=it.user_id)[1:] for it in tried]
    added, ids = [], defaultdict(set)
    for item, as_fact in zip(memories, as_facts, strict=True):
        kind = "example" if item.get("kind") == "example" else "fact" if as_fact else None
        added.append(memori.add(item["text"], kind=kind, user_id=item["scope"]))
    for item, memory in zip(memories, added, strict=True):  # the same words with other punctuation are a new version
        ids[item["scope"], memori.history(memory.id, user_id=item["scope"])[-1].text].add(item["id"])
    while not memori.flush():
        print("embedding:", memori.health().embedding_error or "under way")
    return ids


def measure(memori: Memori, folder: Path) -> dict[str, float]:
    ids = teach(memori, sets.lines(folder / "memories.jsonl"))
    scores = []
    for query in sets.scored_queries(folder):
        scope, question, needed = query["scope"], query["text"], query["relevant"]
        found = memori.search(question, limit=10, user_id=scope)
        first_five = memori.search(question, user_id=scope)  # a named key is never cut off, so not always found[:5]
        recall = memori.recall(question, user_id=scope)
        scores.append(
            sets.ranking_scores(needed, [ids[scope, memory.text] for memory in found])
            | {
                "recall@5": sets.share(needed, [ids[scope, memory.text] for memory in first_five]),
                "in the block": sets.share(needed, [ids[scope, memory.text] for memory in recall.memories]),
                "tokens": recall.tokens,
            }
        )
    return sets.means(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--database", help="an empty database to use in place of a temporary SQLite file")
    parser.add_argument("--embedding-model")
    options = parser.parse_args()
    settings = {"upkeep": {"scheduled": False}}  # upkeep would promote whatever the benchmark's questions had matched
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as temporary:
            url = options.database or f"sqlite:///{temporary}/memori.db"
            model = options.embedding_model
            with Memori(url, namespace=folder.name, embedding_model=model, settings=settings) as memori:
                sets.show(folder.name, measure(memori, folder))


if __name__ == "__main__":
    main()
