"""How often the default block has all that a question needs, after a real dbt project is imported.

    python -m benchmarks.catalogs MANIFEST QUESTIONS...

MANIFEST is a manifest.json, which may be gzipped. Each line of QUESTIONS has a `question` and what it `needs`: a list
of names such as table.column, with | between alternatives.
"""

import argparse
import gzip
import re
import tempfile
from pathlib import Path

from typer.testing import CliRunner

from benchmarks import sets
from memori_sql import Memori
from memori_sql.apps.cli import app


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifest", type=Path)
    parser.add_argument("questions", type=Path, nargs="+")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        data, store = options.manifest.read_bytes(), Path(folder, "memori.db")
        (manifest := Path(folder, "manifest.json")).write_bytes(
            gzip.decompress(data) if options.manifest.suffix == ".gz" else data
        )
        print(CliRunner().invoke(app, ["import", str(manifest), "--database", str(store), "--create"]).stdout, end="")
        with Memori(f"sqlite:///{store}", settings={"upkeep": {"scheduled": False}}) as memori:
            for path in options.questions:
                questions, whole, characters = list(sets.lines(path)), 0, 0
                for it in questions:
                    block = memori.recall(it["question"]).text
                    names = set(re.findall(r"\w+(?:\.\w+)?", block))
                    lacking = [need for need in it["needs"] if names.isdisjoint(need.split("|"))]
                    print(*(f"  {it['question']} lacks {need}\n" for need in lacking), sep="", end="")
                    whole, characters = whole + (not lacking), characters + len(block)
                sets.show(path.name, {"whole": whole, "of": len(questions), "characters": characters // len(questions)})


if __name__ == "__main__":
    main()
