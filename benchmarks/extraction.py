"""Whether what is learned is true: precision and recall on labelled messages, and memories from plain questions.

    python -m benchmarks.extraction [--model MODEL [--api-base URL]] [--bird FOLDER]

Without a model it measures the rules extractor. Stop the run at any time and start it again.
"""

import argparse
import random
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks import saved, sets
from memori_sql import Memori, Memory
from memori_sql.text.words import terms

MESSAGES = Path(__file__).with_name("messages.yaml")
FAMILIES = {"term": "definition", "metric": "definition", "preference": "standing", "rule": "standing"}
QUESTIONS_FOR_A_MODEL = 60


class Change(NamedTuple):
    added: list[Memory]
    closed: list[Memory]  # with no new version in their place
    in_review: int


def change(memori: Memori, user: str, message: str, known: Sequence[str] = ()) -> Change:
    """What one message does to the memories of a user who has said nothing else."""
    before = [memori.add(text, user_id=user) for text in known]
    memori.record(message, "", user_id=user)
    if not memori.flush(4 * saved.PATIENCE):
        raise SystemExit(f"learning is stuck: {memori.health().extraction_error}")
    after = memori.search(limit=100, user_id=user)
    last_versions = [memori.history(it.id, user_id=user)[-1] for it in before]
    return Change(
        [it for it in after if it.id not in {old.id for old in before}],
        [it for it in last_versions if it.valid_to],
        len(memori.search(limit=100, filters={"status": "review"}, user_id=user)),
    )


def is_of(memory: Memory, label: dict) -> bool:
    """It must hold the label's words. A definition may be kept as a fact and the reverse, since both are looked up."""
    wording = f"{memory.key or ''} {memory.text}"
    holds = all(
        it.casefold() in wording.casefold() or set(terms(it) or [it]) <= set(terms(wording)) for it in label["holds"]
    )
    return holds and (FAMILIES.get(memory.kind) == "standing") == (label["kind"] == "standing")


def score(case: dict, found: Change) -> Counter:
    """A change is a memory added or withdrawn. It is right if it meets a label that no other change has met."""
    unmet, withdrawals = list(case.get("teaches", ())), case.get("withdraws", ())
    labelled, withdrawn = len(unmet) + len(withdrawals), sum(it.text in withdrawals for it in found.closed)
    right = withdrawn
    for memory in found.added:
        before, unmet = unmet, [label for label in unmet if not is_of(memory, label)]
        right += unmet != before
    met = len(case.get("teaches", ())) - len(unmet) + withdrawn
    made = len(found.added) + len(found.closed)
    return Counter(labelled=labelled, met=met, made=made, right=right, review=found.in_review)


def messages(memori: Memori, path: Path) -> None:
    totals = defaultdict(Counter)
    for number, case in enumerate(yaml.safe_load(path.read_text(encoding="utf-8"))):
        found = change(memori, f"user {number}", case["say"], case.get("known", ()))
        counts = score(case, found)
        if counts["met"] < counts["labelled"] or counts["right"] < counts["made"]:
            made = [f"{it.kind} by {it.source}: {it.text}" for it in found.added]
            made += [f"withdrew {it.text}" for it in found.closed]
            print(f"  {'FALSE' if counts['made'] > counts['right'] else 'missed'}: {case['say']} => {made}", flush=True)
        for group in ("all", "Chinese" if any("一" <= it <= "鿿" for it in case["say"]) else "English"):
            totals[group].update(counts, messages=1, **{"by the model": sum(it.source == "llm" for it in found.added)})
    for group, counts in totals.items():
        shares = {
            "precision": counts["right"] / (counts["made"] or 1),
            "recall": counts["met"] / (counts["labelled"] or 1),
        }
        sets.show(group, dict(counts) | shares)


def plain_questions(memori: Memori, questions: Sequence[str]) -> None:
    counts = Counter({"questions": len(questions), "with a preference, rule, term or metric": 0, "with any memory": 0})
    for number, question in enumerate(questions):
        if added := change(memori, f"asker {number}", question).added:
            print(f"  {question} => {[f'{it.kind}: {it.text}' for it in added]}", flush=True)
            counts["with any memory"] += 1
            counts["with a preference, rule, term or metric"] += any(it.kind in FAMILIES for it in added)
    sets.show("plain questions", dict(counts))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    saved.add_options(parser, required=False)
    parser.add_argument("--messages", type=Path, default=MESSAGES, help="a file of other labelled messages")
    parser.add_argument("--bird", type=Path, help="a folder with queries.jsonl")
    options = parser.parse_args(arguments)
    model = options.model and saved.SavedModel(options)
    extractor = {"model": saved.MODEL} if model else {"extractor": "rules"}
    with Memori("sqlite:///:memory:", settings=saved.SETTINGS, **extractor) as memori:
        messages(memori, options.messages)
        calls = len(model.calls) if model else 0
        if options.bird:
            questions = [it["text"] for it in sets.lines(options.bird / "queries.jsonl")]
            plain_questions(memori, random.Random(0).sample(questions, QUESTIONS_FOR_A_MODEL) if model else questions)
    if model:
        sets.show("model calls", {"for the messages": calls, "for the questions": len(model.calls) - calls})


if __name__ == "__main__":
    main()
