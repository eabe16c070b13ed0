"""The explicit calls that draw on several parts of a runtime. The facade has checked their arguments."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from memori_sql import identity
from memori_sql.experience import outcomes
from memori_sql.experience.offers import Moment, Offers
from memori_sql.identity import Scope
from memori_sql.recall import retrieval
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.retrieval import Recalled, Request, Sources
from memori_sql.results import Check, Recall
from memori_sql.runtime import journal
from memori_sql.runtime.instance import Runtime
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.datasources import Datasources
from memori_sql.store import catalogs, reads
from memori_sql.system import telemetry
from memori_sql.types import Handling, Memory, Report, Stored, Turn


def recall(runtime: Runtime, caller: Scope, question: str, reports: Sequence[Report]) -> Recall:
    began = time.perf_counter()
    request = Request(caller, runtime.prepare(question)(), [question], _unwritten(runtime, caller))
    recalled = _recalled(runtime, request, reports)
    runtime.journal.count_uses(recalled.chosen.matched)
    runtime.omissions.note(recalled.chosen.omitted_rules)
    milliseconds = round(1000 * (time.perf_counter() - began), 2)
    runtime.journal.offered(caller, question, reports, recalled.given._replace(milliseconds=milliseconds))
    telemetry.recalled(milliseconds, recalled.chosen.tokens)
    return recalled.public()


def rehearse(runtime: Runtime, caller: Scope, example: Memory) -> tuple[Recall, Catalog]:
    """What an example's question is given, apart from the example itself. Nothing is counted or stored."""
    request = Request(caller, runtime.prepare(example.text)(), [example.text], declined=frozenset([example.id]))
    recalled = _recalled(runtime, request, ())
    return recalled.public(), recalled.catalog


def _recalled(runtime: Runtime, request: Request, reports: Sequence[Report]) -> Recalled:
    request = replace(request, datasource=identity.datasource())
    with runtime.database.read() as connection:
        sources, offers = Sources(connection, request), Offers(connection, request, runtime.settings)
        reads.send_ahead(connection, [*sources.reads, *offers.reads])
        return retrieval.recall(sources, runtime.settings, partial(offers.at, Moment.of(reports, is_step=False)))


def check(runtime: Runtime, caller: Scope, sql: str, question: str | None, dialect: str | None) -> Check:
    from memori_sql.check.verification import Verification, turn_of  # brings in sqlglot

    with runtime.database.read() as connection:
        turn = turn_of(connection, caller, sql, question)
        asked = turn.question if turn else question or ""
        unwritten = _unwritten(runtime, caller)
        source = identity.datasource() or (turn.datasource if turn else None)
        request = Request(caller, SearchQuery(asked), [asked], unwritten, identity.declined.get(), source, turn=turn)
        return Verification(Sources(connection, request), sql, dialect).check(runtime.settings)


def feedback(runtime: Runtime, caller: Scope, turn: int | None, report: Report) -> None:
    runtime.journal.catch_up()
    outcomes.feedback(runtime.database, caller, turn, journal.kept(identity.ambient_question() or ""), report)
    runtime.worker.wake()


def handled(runtime: Runtime, caller: Scope, handling: Handling, report: Report | None) -> None:
    runtime.journal.catch_up()
    outcomes.handled(runtime.database, caller, identity.turn_uid(), handling, report)
    runtime.worker.wake()


def locked_rules(runtime: Runtime, caller: Scope) -> tuple[list[Stored], Datasources]:
    with runtime.database.read() as connection:
        team = caller.owner("namespace")
        view = retrieval.view_of(connection, team)
        rules = [it.row for it in reversed(view.rules) if it.row.locked and it.row.sql]
        return rules, catalogs.of(connection, team) if rules else Datasources(())


def _unwritten(runtime: Runtime, caller: Scope) -> list[Turn]:
    return [it.turn for it in runtime.journal.unwritten(caller) if not it.is_step]
