"""Latency beside the peers and the floor, and the time to start.

    python -m benchmarks.speed FOLDER --memori MEMORI_ENV/bin/python --mem0 MEM0_ENV/bin/python

The memories and questions are those of the set in FOLDER. The model is scripted, on loopback and in another process.
"""

import argparse
import compileall
import json
import multiprocessing
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from statistics import median

os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}

import litellm
import psycopg

import memori_sql
from benchmarks import stores, workload
from memori_sql import Memori
from memori_sql.identity import Scope, digest
from memori_sql.text.words import terms
from tests.support.provider import ANSWER, Provider

SETTINGS = {"upkeep": {"scheduled": False}}
# An answer that Memori's extraction accepts at the first try.
NOTHING_LEARNED = json.dumps(
    dict.fromkeys(("content", "summary", "session_id", "classification_reason"), "nothing")
    | {"classification": "conversational", "importance": "low"}
)


def serve_model(address) -> None:
    provider = Provider()

    def answer(request) -> str:
        provider.calls.clear()
        return NOTHING_LEARNED if "response_format" in request.body or "JSON" in request.text else ANSWER

    provider.default_answer = answer
    address.send(provider.route["api_base"])
    time.sleep(7200)


def floor(url: str, questions: list[tuple[str, str]]) -> dict[str, float]:
    """One ranked query on the same index, and one committed insert, straight through the driver."""
    if url.startswith("sqlite"):
        connection = sqlite3.connect(url.removeprefix("sqlite:///"), isolation_level=None)
        connection.execute("PRAGMA synchronous = NORMAL")
        search, joint = "SELECT rowid FROM memori_search WHERE memori_search MATCH ? ORDER BY rank LIMIT 5", " OR "
        insert, quote = "INSERT INTO floor VALUES (?)", '"'
    else:
        connection = psycopg.connect(url, autocommit=True)
        search = """SELECT id FROM memori_long_term_memory, CAST(%s AS tsquery) AS asked
            WHERE search @@ asked ORDER BY ts_rank(search, asked) DESC LIMIT 5"""
        joint, insert, quote = " | ", "INSERT INTO floor VALUES (%s)", "'"
    matches = {
        text: joint.join(f"{quote}{digest(Scope('default', user))[:10]}{term}{quote}" for term in terms(text))
        for user, text in questions
    }

    def ask(_: str, text: str) -> None:
        connection.execute(search, [matches[text]]).fetchall()
        connection.execute(insert, [text])

    with closing(connection):
        connection.execute("CREATE TABLE floor (question TEXT)")
        return workload.timed(ask, questions)


def latency(engine: str, folder: Path, api_base: str, *, vectors: bool) -> None:
    def call(user: str, text: str) -> None:
        workload.complete(litellm, api_base, text, user=user)

    for users, each in workload.SHAPES:
        shape, questions = f"{users} x {each:,}", workload.questions(folder, users)
        with stores.empty(engine) as url:
            with Memori(url, settings=SETTINGS) as memori:
                memori.add_many(stores.items(workload.memories(folder, users, each)))
                stores.analyse(url)
                found = workload.timed(lambda user, text, memori=memori: memori.search(text, user_id=user), questions)
                workload.report(f"{engine}, search, {shape}", found)
                label = f"{engine}, added to a call, {shape}"
                memori.enable()
                workload.report_added(label, call, questions, api_base)
            workload.report(f"{engine}, floor, {shape}", floor(url, questions))
            if vectors:
                with Memori(url, embedding_model=f"onnx/{workload.EMBEDDER}", settings=SETTINGS) as memori:
                    memori.flush(3600)
                    stores.analyse(url)
                    found = workload.timed(lambda user, text, it=memori: it.search(text, user_id=user), questions)
                workload.report(f"{engine}, search with vectors, {shape}", found)


def start_up(engine: str) -> None:
    compileall.compile_dir(Path(memori_sql.__file__).parent, quiet=1)  # as installing does
    with stores.empty(engine) as url:
        Memori(url).close()
        programs = {"import sqlmodel": "import sqlmodel", "enable": f"import memori_sql; memori_sql.enable({url!r})"}
        clocked = "import time; start = time.perf_counter(); {}; print(1000 * (time.perf_counter() - start))"
        times = {name: [] for name in programs}
        for _ in range(15):
            for name, program in programs.items():
                times[name].append(float(subprocess.check_output([sys.executable, "-c", clocked.format(program)])))
    workload.report(f"{engine}, start", {name: median(runs) for name, runs in times.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--engine", choices=stores.ENGINES, action="append")
    parser.add_argument("--memori", help="the Python of an environment with memorisdk==2.3.3")
    parser.add_argument("--mem0", help="the Python of an environment with mem0ai==2.2.1, faiss-cpu and onnxruntime")
    parser.add_argument("--no-vectors", action="store_true", help="skip embedding, which takes minutes")
    options = parser.parse_args()
    receiving, sending = multiprocessing.Pipe(duplex=False)
    multiprocessing.Process(target=serve_model, args=[sending], daemon=True).start()
    api_base = receiving.recv()
    for shape in range(len(workload.SHAPES)) if options.memori else ():
        command = [options.memori, "-m", "benchmarks.peers", "memori", options.folder, api_base, str(shape)]
        subprocess.run(command, check=True, stderr=subprocess.DEVNULL)  # it logs an error on every search
    if options.mem0:
        subprocess.run([options.mem0, "-m", "benchmarks.peers", "mem0", options.folder], check=True)
    for engine in options.engine or stores.ENGINES:
        latency(engine, options.folder, api_base, vectors=not options.no_vectors)
        start_up(engine)


if __name__ == "__main__":
    main()
