"""Writes the stores that later versions must open. Run `python -m tests.released.storing` at each release."""

import os
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from memori_sql import Memori, Policy, scope
from memori_sql.store import policies, schema
from memori_sql.system import clock
from memori_sql.transfer import exporter
from tests.support import postgres, scenes
from tests.support.provider import Provider, extraction, operation


def embedding(provider):
    return {"embedding_model": "openai/scripted", "settings": {"embedding": {"api_base": provider.route["api_base"]}}}


def _converse(memori, provider):
    """Cy teaches through a model, under prompts that show different columns of one table."""
    import litellm

    def say(columns, message, reply, *operations):
        provider.answers.append(reply)
        provider.extracts.append(extraction(*operations, intent="question"))
        prompt = [
            {"role": "system", "content": f"CREATE TABLE orders ({columns});"},
            {"role": "user", "content": message},
        ]
        with scope(namespace="shop", user_id="cy"):
            litellm.completion(messages=prompt, **provider.route)
        assert memori.flush()

    def term(text, key, sql, **fields):
        return operation(text, kind="term", key=key, sql=sql, tables=["orders"], **fields)

    money, shipping = "total INT, paid INT, region TEXT", "depot TEXT, weight INT, carrier TEXT"
    say(money, "Big orders are over 100", "Noted.", term("Big orders are over 100", "big", "orders.total > 100"))
    say(money, "Whales are big and paid", "Noted.", term("Whales are big and paid", "whale", None))
    say(money, "Churn breakdown by region, please", "SELECT region, count(*) FROM orders WHERE paid = 0 GROUP BY 1")
    say(
        shipping, "Never count Hull", "Noted.", operation("Never count Hull", kind="rule", sql="orders.depot <> 'Hull'")
    )
    say(shipping, "Big here is over 30 kg", "Noted.", term("Big here is over 30 kg", "big", "orders.weight > 30"))
    for_a_time = operation("Count Hull too", kind="rule", target=2, until="2099-01-01")
    say(shipping, "Count Hull too", "Noted.", for_a_time)
    say(money, "Tiny is under nine", "Noted.", term("Tiny orders are under 9", "tiny", None, quote="never said"))
    team = {"namespace": "shop", "level": "namespace", "locked": True}
    memori.add("Test orders are not real", kind="fact", sql="orders.region <> 'test'", **team)
    for user in ("cy", "di", "ed"):
        memori.add("Only paid orders", sql="orders.paid = 1", namespace="shop", user_id=user)
    memori.dismiss(memori.suggestions(namespace="shop")[0].id, namespace="shop")


def _fill(url, export, source):
    provider = Provider()
    options = embedding(provider)
    options["settings"] |= {"upkeep": {"scheduled": False}, "learning": {"background": False}}
    with Memori(url, **options).enable() as memori:
        _converse(memori, provider)
    with Memori(url, extractor="rules", **options) as memori, export.open("w", encoding="utf-8") as file:
        memori.sync_schema(source)
        scenes.lived_in(memori)
        trial = {"id": 0, "horizon": "episode", "status": "trial", "user_id": "", "weights": {"same words": 0.5}}
        with memori._database.write() as connection:
            policy = Policy(**trial, turns=40, users=2, gain=0.1, margin=-0.1, trained_at=clock.now())
            policies.add(connection, "default", policy)
        memori.record("Jumbo means an amount over 700000", "Noted.", user_id="ann")  # left for a later version to learn
        exporter.as_json_lines(memori._database, file, None, None, lambda *_: None)
    provider.close()


def main():
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    folder = Path(__file__).with_name(schema.REVISIONS[-1])
    folder.mkdir()  # what a release has stored is never written again
    server = postgres.Server(postgres.find_binaries())
    with tempfile.TemporaryDirectory() as scratch:
        with closing(sqlite3.connect(f"{scratch}/bank.db")) as bank:
            bank.execute("CREATE TABLE loans (amount, status, score)")
        _fill(f"sqlite:///{scratch}/memori.db", folder / "sqlite.jsonl", f"sqlite:///{scratch}/bank.db")
        with closing(sqlite3.connect(f"{scratch}/memori.db")) as stored:
            stored.executescript(f"PRAGMA page_size = 1024; VACUUM INTO '{folder / 'sqlite.sqlite3'}'")
        _fill(server.url, folder / "postgres.jsonl", f"sqlite:///{scratch}/bank.db")
    dump = subprocess.check_output([server.binaries / "pg_dump", "--inserts", "--no-owner", server.url], text=True)
    server.remove()
    (folder / "postgres.sql").write_text(re.sub(r"(?m)^(?:--.*|\\.*)?\n", "", dump), encoding="utf-8")


if __name__ == "__main__":
    main()
