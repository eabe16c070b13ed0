"""The commands that look after a store: `stats`, `doctor`, `retry`, `upkeep` and `schema`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal, NamedTuple

import typer

from memori_sql.api import Memori, runtime_of
from memori_sql.apps.admin import Admin, Query
from memori_sql.apps.cli import databases, terminal
from memori_sql.apps.cli.databases import opened, writing
from memori_sql.apps.cli.options import Create, Database, Json, Namespace, OnlyUser
from memori_sql.errors import MemoriError
from memori_sql.intercept import clients
from memori_sql.llm.routes import configured
from memori_sql.results import Score
from memori_sql.store import integrity, turns
from memori_sql.store.schema import ddl
from memori_sql.system import clock
from memori_sql.text.plain_json import plain

_SLOW_QUEUE = 600  # seconds
_BARS = " ▁▂▃▄▅▆▇█"
_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


class Diagnosis(NamedTuple):
    check: str
    state: Literal["ok", "warning", "problem"]
    detail: str


def stats(
    database: Database = None,
    namespace: Namespace = None,
    user: OnlyUser = None,
    days: Annotated[int, typer.Option(help="How many days to look back.")] = 30,
    json: Json = False,
) -> None:
    """Show counts of memories and turns, what memory costs, and how often answers were corrected.

    memori-sql stats --days 7 --json
    """
    with opened(database, namespace) as memori:
        it = memori.stats(days=days, user_id=user)
    if json:
        return terminal.as_json(it)
    added = [int(day["added"] or 0) for day in it.days.values()]
    bars = "".join(_BARS[-(-count * 8 // (max(added) or 1))] for count in added[-60:]).replace(" ", "·")
    calls = it.extractions + it.extraction_failures
    rows = {
        "Memories": f"{it.memories:,} active, {it.in_review:,} in review",
        "Kinds": _spread(it.kinds),
        "Importance": _spread(it.importance),
        f"Growth in {days:,} days": f"{sum(added):,} ({sum(added) / days:,.1f} a day) {bars}",
        "Turns": f"{it.turns:,}, of {it.users:,} users",
        "Recall": f"p50 {it.recall_p50_ms:g} ms, p99 {it.recall_p99_ms:g} ms" if it.recalls else "none",
        "Hit rate": f"{it.hit_rate:.0%} of the turns were given a block" if it.recalls else "none",
        "Tokens injected": f"{it.tokens_injected:,}, and {it.tokens_resent:,} sent again",
        "Extraction": f"{it.extractions:,} of {calls:,} calls succeeded, using {it.extraction_tokens:,} tokens",
        "Cost": f"${it.block_cost:,.4f} for blocks, ${it.learning_cost:,.4f} for learning"
        + f", and {it.unpriced_tokens:,} tokens of models with no known price" * bool(it.unpriced_tokens),
        "Corrected": f"{it.corrected:,} of {it.answers:,} answers{_by_week(list(it.days.values()))}",
        "Last test": _tested(it.last_test),
        "Duplicates avoided": f"{it.duplicates_avoided:,}",
        "Violations": f"{it.violations:,} of {it.checked:,} queries",
    }
    return terminal.table(("", ""), rows.items(), header=False)


def _by_week(days: Sequence[Mapping[str, float | None]]) -> str:
    weeks = [days[max(0, end - 7) : end] for end in range(len(days), 0, -7)][7::-1]
    sums = [[sum(day[name] or 0 for day in week) for name in ("corrected", "answers")] for week in weeks]
    shares = ", ".join(f"{corrected / answers:.0%}" if answers else "-" for corrected, answers in sums)
    return f"; by week, oldest first: {shares}" if any(answers for _, answers in sums) else ""


def _tested(it: Score | None) -> str:
    if it is None:
        return "none; `memori-sql test` measures what memory gains"
    right = f"{it.with_memory:,} of {it.questions:,} right with memory, {it.without_memory:,} without"
    return f"{right} ({it.model}, {it.at.astimezone():%Y-%m-%d})"


def _spread(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items()) or "none"


def doctor(database: Database = None, namespace: Namespace = None, json: Json = False) -> None:
    """Check the database, the queue and the model. It exits with 1 if there is a problem.

    memori-sql doctor --database postgresql://user:password@host/database
    """
    findings: list[Diagnosis] = []
    try:
        settings = {
            **databases.QUIET,
            "memory": {"tend_all_namespaces": True} if namespace is None else {"namespace": namespace},
        }
        with (
            Memori(databases.url_of(database, "existing"), settings=settings) as memori,
            terminal.progress("Examining"),
        ):
            findings.extend(_examined(memori))
    except MemoriError as error:
        findings.append(Diagnosis("database", "problem", str(error)))
    findings.append(Diagnosis("extras", "ok", ", ".join(filter(databases.has_extra, databases.EXTRAS)) or "none"))
    if json:
        terminal.as_json([it._asdict() for it in findings])
    else:
        rows = ((it.check, terminal.plain(it.state, _COLOURS[it.state]), it.detail) for it in findings)
        terminal.table(("Check", "State", "Detail"), rows)
    raise typer.Exit(any(it.state == "problem" for it in findings))


def _examined(memori: Memori) -> Iterator[Diagnosis]:
    health, runtime = memori.health(), runtime_of(memori)
    yield Diagnosis(
        "database", "ok" if health.database == "ok" else "problem", health.database_error or runtime.database.name
    )
    if health.database != "ok":
        return
    with runtime.database.read() as connection:
        faults = list(integrity.faults(connection))
        last_call = turns.last_intercepted(connection, runtime.namespaces())
    yield Diagnosis(
        "tables", "problem" if faults else "ok", "; ".join(faults) or "complete, and their index agrees with them"
    )
    never = "none has been seen; does the application call enable(), name its users, and use a supported client?"
    yield Diagnosis(
        "calls", *(("ok", f"last seen {last_call:%Y-%m-%d %H:%M} UTC") if last_call else ("warning", never))
    )
    if uncovered := clients.installed_without_adapter():
        yield Diagnosis("clients", "warning", f"installed here, and their calls get no memory: {', '.join(uncovered)}")
    waited = health.oldest_pending_seconds or 0
    for memory_id, fault in health.broken_rules.items():
        yield Diagnosis("rules", "problem", f"the locked memory {memory_id} is not in force: {fault}")
    if health.extraction_error:
        yield Diagnosis("queue", "problem", f"{health.pending:,} turns wait: {health.extraction_error}")
    elif waited > _SLOW_QUEUE:
        yield Diagnosis("queue", "warning", f"turns have waited {waited / 60:,.0f} minutes; is a worker running?")
    else:
        yield Diagnosis("queue", "ok", f"{health.pending:,} turns wait")
    yield Diagnosis(
        "parked turns",
        "warning" if health.parked else "ok",
        f"{health.parked:,}; `memori-sql retry` runs them again" if health.parked else "none",
    )
    last, hours = health.last_upkeep, runtime.settings.upkeep.interval_hours
    is_recent = last and clock.days_between(last, clock.now()) * 24 < 2 * hours
    yield Diagnosis(
        "upkeep", "ok" if is_recent else "warning", f"last ran {last:%Y-%m-%d %H:%M} UTC" if last else "has never run"
    )
    route = configured(runtime.settings)
    yield Diagnosis(
        "model", "ok", route.model if route else "none is named here, so that of each intercepted call is used"
    )


def retry(database: Database = None, namespace: Namespace = None, user: OnlyUser = None, json: Json = False) -> None:
    """Queue the turns whose extraction failed again, for the application or a worker to learn from.

    memori-sql retry --user sandra
    """
    with opened(database, namespace) as memori:
        count = memori.retry(user_id=user)
    message = f"{count:,} turns wait again. To learn from them now: memori-sql worker --once --model MODEL"
    terminal.result({"retried": count}, message if count else "No turn is parked.", json=json)


def upkeep(
    database: Database = None,
    namespace: Annotated[str | None, typer.Option(help="Only this namespace. Default: all of them.")] = None,
    json: Json = False,
) -> None:
    """Run the scheduled maintenance now: promote, expire, merge, summarise, purge and train.

    memori-sql upkeep --namespace sales
    """
    settings = {**databases.QUIET, "memory": {"tend_all_namespaces": namespace is None}}
    with opened(database, namespace, settings=settings) as memori, terminal.progress("Running upkeep"):
        done = plain(memori.upkeep())
    terminal.result(done, f"{_spread(done).capitalize()}.", json=json)


def schema(
    dialect: Annotated[Literal["postgresql", "sqlite"], typer.Option(help="The database to write for.")] = "postgresql",
    sync: Annotated[
        str | None, typer.Option(help="Instead, read the schema of the database that you ask about, from this URL.")
    ] = None,
    datasource: Annotated[str | None, typer.Option(help="With --sync: a name for that database.")] = None,
    schemas: Annotated[
        list[str] | None, typer.Option("--schema", help="With --sync: read this schema. Repeat it. Default: all.")
    ] = None,
    sample_values: Annotated[
        bool, typer.Option("--sample-values", help="With --sync: read the values of text columns that have few.")
    ] = False,
    database: Database = None,
    namespace: Namespace = None,
    create: Create = False,
    json: Json = False,
) -> None:
    """Print the DDL of the memory's tables, for administrators who apply it themselves.

    memori-sql schema --dialect sqlite

    memori-sql schema --sync sqlite:///bank.db
    """
    if sync is None:
        return terminal.as_json({"ddl": ddl(dialect)}) if json else typer.echo(ddl(dialect), nl=False)
    with opened(database, namespace, writing(create=create)) as memori:
        found = memori.sync_schema(sync, datasource=datasource, schemas=schemas or None, sample_values=sample_values)
        withheld = Admin(memori).memories(Query(status="withheld"), 2**31)
    if json:
        return terminal.as_json(plain(found) | {"withheld": withheld})
    terminal.table(("Table", "Columns"), ((name, ", ".join(columns)) for name, columns in found.tables.items()))
    if withheld:
        terminal.say(
            "These memories are withheld, since a column is gone. If it has a new name, run `memori-sql rename`."
        )
        terminal.memories(withheld, json=False, if_none="")
    return None
