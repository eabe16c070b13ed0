"""Whether imported fragments give MetricFlow's numbers, in total and for each week and month.

    python -m benchmarks.metricflow ENVIRONMENT [--random 100 --seed 1]

ENVIRONMENT is a virtual environment with dbt-metricflow and dbt-duckdb. The project is in `benchmarks/shop`.
"""

import argparse
import csv
import math
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import duckdb
from typer.testing import CliRunner

from benchmarks import random_metrics
from memori_sql import Memori
from memori_sql.apps.cli import app

SHOP = Path(__file__).with_name("shop")
ARTEFACTS = (".", "target/manifest.json", "target/semantic_manifest.json")
GRAINS = ("", "week", "month")
AT_ONCE = 25  # metrics in one query


def imported(path: Path, store: Path) -> dict:
    """The metrics by name, as a user gets them."""
    result = CliRunner().invoke(app, ["import", str(path), "--database", str(store), "--create"])
    assert result.exit_code == 0, result.output
    with Memori(f"sqlite:///{store}", extractor="off") as memori:
        return {it.key: it for it in memori.search(kind="metric", limit=1000)}


def ours(warehouse, metric, grain: str) -> dict:
    """The query takes its FROM and its time column from the memory's text too."""
    source = found[1] if (found := re.search(r"From (\w+ LEFT JOIN .*)", metric.text)) else metric.tables[0]
    time = re.search(r"dated by (\S+)", metric.text)[1]
    period = f"strftime(date_trunc('{grain}', {time}), '%Y-%m-%d')" if grain else "''"
    return dict(warehouse.execute(f"SELECT {period}, {metric.sql} FROM {source} GROUP BY 1").fetchall())


def queried(tools: Path, project: Path, metrics: list[str], group_by: list[str], where: str = "") -> list[dict]:
    options = ["--group-by", ",".join(group_by)] * bool(group_by) + ["--where", where] * bool(where)
    command = [tools / "mf", "query", "--metrics", ",".join(metrics), *options, "--csv", "result.csv"]
    (project / "result.csv").write_text("")
    done = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return list(csv.DictReader((project / "result.csv").read_text().splitlines()))


def theirs(tools: Path, project: Path, names: list[str], grain: str) -> dict[str, dict]:
    period, found = f"metric_time__{grain}", {}
    for some in (names[at : at + AT_ONCE] for at in range(0, len(names), AT_ONCE)):
        rows = queried(tools, project, some, [period] * bool(grain))
        found |= {it: {row.get(period, "")[:10]: float(row[it]) if row[it] else None for row in rows} for it in some}
    return found


def agree(ours: dict, theirs: dict) -> bool:
    """Where a filter leaves a period no rows, MetricFlow gives no number, and a fragment gives NULL or 0."""
    numbers = {period: it for period, it in theirs.items() if it is not None}
    is_equal = all(
        ours.get(period, 0) is not None and math.isclose(ours.get(period, 0), it) for period, it in numbers.items()
    )
    return is_equal and not any(it for period, it in ours.items() if period not in numbers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("environment", type=Path)
    parser.add_argument("--random", type=int, default=0, help="how many random metrics to use")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    tools = options.environment.resolve() / "bin"
    with tempfile.TemporaryDirectory() as folder:
        project = Path(shutil.copytree(SHOP, Path(folder, "shop")))
        if options.random:
            random_metrics.add_to(project, options.random, options.seed)
        subprocess.run([tools / "dbt", "run", "--quiet"], cwd=project, check=True)
        stores = [imported(project / it, Path(folder, f"{number}.db")) for number, it in enumerate(ARTEFACTS)]
        warehouse = duckdb.connect(shutil.copy(project / "shop.duckdb", folder))
        names = sorted({name for store in stores for name, it in store.items() if it.sql})
        right = dict.fromkeys(ARTEFACTS, 0)
        results = {grain: theirs(tools, project, names, grain) for grain in GRAINS}
        for name in names:
            for artefact, store in zip(ARTEFACTS, stores, strict=True):
                sql = name in store and store[name].sql
                wrong = [
                    it for it in GRAINS if not sql or not agree(ours(warehouse, store[name], it), results[it][name])
                ]
                right[artefact] += not wrong
                if wrong:
                    print(f"{name} from {artefact} differs by {wrong}: {sql}")
        for (artefact, count), store in zip(right.items(), stores, strict=True):
            without = ", ".join(sorted(name for name, it in store.items() if not it.sql))
            print(f"{artefact}: {count} of {len(names)} the same. Without a fragment: {without}")
    raise SystemExit(min(right.values()) < len(names))


if __name__ == "__main__":
    main()
