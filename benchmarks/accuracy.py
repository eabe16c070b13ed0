"""Whether memory gives better SQL: a model answers conversations in four ways, and each query is scored by its rows.

    python -m benchmarks.accuracy --model MODEL [--api-base URL] [--defog FOLDER]

The chatbot is stateless: each request holds the schema and one message. Stop the run at any time and start it again.
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from numbers import Number
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from benchmarks import conversations, saved, sets
from benchmarks.conversations import Conversation, Turn
from memori_sql import Assistant, Memori, Schema, clock
from memori_sql.assistant import prompt
from memori_sql.intercept import requests
from memori_sql.llm import calls
from memori_sql.llm.routes import Route
from memori_sql.model import Stored
from memori_sql.recall import block
from memori_sql.sql import running, sources
from memori_sql.sql.finding import find_sql

Answers = Iterator[tuple[Turn, str | None]]


class Result(NamedTuple):
    turn: Turn
    is_right: bool
    calls: Sequence[saved.Call]  # the first is the one that put the question


class Chatbot:
    """The four ways to answer one conversation. Each yields its turns, with the query that it gave for each."""

    def __init__(self, conversation: Conversation, extractor: str) -> None:
        self._conversation = conversation
        self._extractor = extractor
        with Memori("sqlite:///:memory:", settings=saved.SETTINGS) as memori:
            self._schema: Schema = memori.sync_schema(conversation.url)

    def none(self) -> Answers:
        return ((turn, self._plainly(turn.say)) for turn in self._conversation.turns if turn.sql)

    def memory(self) -> Answers:
        return self._day_by_day(lambda _: self._plainly)

    def checked(self) -> Answers:
        def assistant(memori: Memori) -> Callable[[str], str | None]:
            made = Assistant(memori, self._conversation.url, model=saved.MODEL)
            return lambda question: made.ask(question).sql

        return self._day_by_day(assistant)

    def ceiling(self) -> Answers:
        thread: list[Turn] = []
        for turn in (it for it in self._conversation.turns if it.sql):
            thread = thread if turn.tests == "follow-up" else []
            rows = [Stored(**dict.fromkeys(Stored._fields) | self._conversation.memories[it]) for it in turn.needs]
            lines = [block.line_for(row) for row in sorted(rows, key=lambda row: row.standing)]
            lines += [block.previous([it.say for it in thread], thread[-1].sql)] if thread else []
            yield turn, self._plainly(turn.say, block.fit(lines, budget=10**6).text)
            thread.append(turn)

    def _plainly(self, question: str, supplied: str = "") -> str | None:
        instructions = prompt.instructions(self._schema, question)
        body = {"messages": [{"role": "system", "content": instructions}, {"role": "user", "content": question}]}
        body = requests.with_block(requests.CHAT, body, None, supplied) if supplied else body
        return find_sql(calls.chat(Route(saved.MODEL), body["messages"]))

    def _day_by_day(self, application: Callable[[Memori], Callable[[str], str | None]]) -> Answers:
        """Each day has a new instance, which knows only what the database holds."""
        with tempfile.TemporaryDirectory() as folder:
            for day, turns in groupby(self._conversation.turns, lambda turn: turn.day):
                clock.offset = timedelta(days=day)
                with Memori(f"sqlite:///{folder}/m.db", extractor=self._extractor, settings=saved.SETTINGS) as memori:
                    memori.upkeep()
                    ask = application(memori.enable())
                    for turn in turns:
                        sql = ask(turn.say)
                        if not memori.flush(4 * saved.PATIENCE):
                            raise SystemExit(f"learning is stuck: {memori.health().extraction_error}")
                        yield turn, sql
        clock.offset = timedelta()


WAYS = ("none", "memory", "checked", "ceiling")


def rows_of(url: str, sql: str) -> Counter:
    """In any order of rows and of columns, with numbers to six digits."""
    found = running.run(sources.engine_for(url), sql, seconds=30, most_rows=10**6).rows
    return Counter(
        tuple(sorted(f"{float(it):.6g}" if isinstance(it, Number) else str(it) for it in row)) for row in found
    )


def is_right(url: str, sql: str | None, gold: str) -> bool:
    expected = rows_of(url, gold)
    try:
        return sql is not None and rows_of(url, sql) == expected
    except running.QueryError:
        return False


def play(conversation: Conversation, way: str, answers: Answers, model: saved.SavedModel) -> Iterator[Result]:
    for turn, sql in answers:
        result = Result(turn, bool(turn.sql) and is_right(conversation.url, sql, turn.sql), model.calls)
        model.calls = []
        verdict = "taught" if not turn.sql else "right" if result.is_right else "WRONG"
        print(f"{conversation.name}, {way}, {verdict}: {turn.say}", flush=True)
        if verdict == "WRONG":
            given = "".join(it["content"] for it in result.calls[0].messages).partition("<memory>")[2]
            for line in (*given.partition("</memory>")[0].splitlines(), f"got  {sql}", f"gold {turn.sql}"):
                print(f"    {line}")
        yield result


def report(results: dict[str, list[Result]]) -> None:
    scored = {way: [it for it in its if it.turn.sql] for way, its in results.items()}
    right = {way: sum(it.is_right for it in its) for way, its in scored.items()}
    for way, its in scored.items():
        figures = {"questions": len(its), "right": right[way], "accuracy": right[way] / len(its)}
        if "none" in scored:
            pairs = zip(its, scored["none"], strict=True)
            figures["tokens added"] = mean(
                it.calls[0].prompt_tokens - bare.calls[0].prompt_tokens for it, bare in pairs
            )
        figures["calls per turn"] = mean(len(it.calls) for it in results[way])
        spent = (sum(call.prompt_tokens + call.completion_tokens for call in it.calls) for it in results[way])
        figures["tokens per turn"] = mean(spent)
        if {"none", "ceiling"} <= right.keys() and right["ceiling"] > right["none"]:
            figures["share of the gap"] = (right[way] - right["none"]) / (right["ceiling"] - right["none"])
        sets.show(way, figures)
    for tests, count in Counter(it.turn.tests for it in next(iter(scored.values()))).items():
        by_way = {way: sum(it.is_right for it in its if it.turn.tests == tests) for way, its in scored.items()}
        sets.show(f"  {tests} ({count})", by_way)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    saved.add_options(parser, required=True)
    parser.add_argument("--conversations", type=Path, default=conversations.OWN, help="a file of other ones")
    parser.add_argument(
        "--defog", type=Path, help="a folder with memories.jsonl, queries.jsonl and db/, in their place"
    )
    parser.add_argument("--only", nargs="+", metavar="NAME", help="some conversations, or some of defog's databases")
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    parser.add_argument("--extractor", choices=("llm", "rules"), default="llm")
    options = parser.parse_args(arguments)
    model, results = saved.SavedModel(options), defaultdict(list)
    for it in conversations.defog(options.defog) if options.defog else conversations.written(options.conversations):
        if not options.only or it.name in options.only:
            chatbot = Chatbot(it, options.extractor)
            for way in options.ways:
                results[way] += play(it, way, getattr(chatbot, way)(), model)
    if not results:
        parser.error("there is no such conversation")
    report(results)


if __name__ == "__main__":
    main()
