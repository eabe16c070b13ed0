"""Whether the right memories reach later questions, when people teach in everyday words.

    python -m benchmarks.scenarios [--model MODEL [--api-base URL]]

Without a model it measures the rules extractor.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import yaml

from benchmarks import saved, sets
from memori_sql import Memori

SCENARIOS = Path(__file__).with_name("scenarios.yaml")


def faults(memori: Memori, scenario: dict) -> Iterator[str]:
    """Each scenario has a user of its own."""
    for step in scenario["steps"]:
        given = " ".join(it.text for it in memori.recall(step["say"], user_id=scenario["name"]).memories).casefold()
        yield from (f"lacks {it}" for it in step.get("has", ()) if it.casefold() not in given)
        yield from (f"still has {it}" for it in step.get("lacks", ()) if it.casefold() in given)
        memori.record(step["say"], "", user_id=scenario["name"])
        if not memori.flush(4 * saved.PATIENCE):
            raise SystemExit(f"learning is stuck: {memori.health().extraction_error}")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    saved.add_options(parser, required=False)
    parser.add_argument("--scenarios", type=Path, default=SCENARIOS, help="a file of other ones")
    options = parser.parse_args(arguments)
    extractor = {"model": saved.MODEL} if options.model and saved.SavedModel(options) else {"extractor": "rules"}
    totals = defaultdict(Counter)
    with Memori("sqlite:///:memory:", settings=saved.SETTINGS, **extractor) as memori:
        for scenario in yaml.safe_load(options.scenarios.read_text(encoding="utf-8")):
            if found := list(faults(memori, scenario)):
                print(f"- {scenario['name']} {', '.join(found)}", flush=True)
            for group in ("all", scenario["type"]):
                totals[group].update(scenarios=1, right=int(not found))
    for group, counts in totals.items():
        sets.show(group, dict(counts))


if __name__ == "__main__":
    main()
