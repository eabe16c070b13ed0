"""The public API. It checks arguments and calls down; the logic lives in the layers below."""

import asyncio
import dataclasses
import functools
import os
import sys
import warnings
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypedDict, TypeVar, Unpack

from memori_sql import arguments, identity
from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.experience import trainer
from memori_sql.identity import Id, Scope
from memori_sql.intercept import clients, reports, switch
from memori_sql.learn import edits
from memori_sql.learn.schemas import sync
from memori_sql.provider import ProviderConfig
from memori_sql.recall import graph, search, snapshot, tables
from memori_sql.results import (
    Check,
    Edge,
    Explanation,
    Health,
    Policy,
    QueryLog,
    Recall,
    Schema,
    Stats,
    Suggestion,
    Upkeep,
)
from memori_sql.runtime import health, journal, operations, stats
from memori_sql.runtime.instance import Runtime
from memori_sql.settings import Settings, load
from memori_sql.sql.guard import Guard
from memori_sql.store import scheduled
from memori_sql.store.database import Database
from memori_sql.types import Horizon, Importance, Kind, Level, Memory, SearchFilter

P = ParamSpec("P")
T = TypeVar("T")


class _Default:
    """Marks an argument that was left out, so that the environment gets its turn."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __repr__(self) -> str:
        return repr(self._value)


def _default(value: T) -> T:
    return _Default(value)  # type: ignore[return-value]


class Who(TypedDict, total=False):
    """Each overrides the ambient `scope()` for one call."""

    namespace: Id | None
    user_id: Id | None
    agent_id: Id | None
    session_id: Id | None


def _awaitable(
    method: Callable[Concatenate["Memori", P], T],
) -> Callable[Concatenate["Memori", P], Coroutine[Any, Any, T]]:
    @functools.wraps(method, assigned=())
    async def in_a_thread(self: "Memori", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.to_thread(method, self, *args, **kwargs)

    in_a_thread.__doc__ = f"`{method.__name__}`, run in a thread so that the event loop goes on."
    return in_a_thread


class Memori:
    """A memory in one database. One instance serves all users, threads and tasks.

    Making one opens the database and creates or upgrades its tables. An argument that is left out comes from its
    `MEMORI_*` variable, else from the default shown. Methods raise a `MemoriError` that names the cause.
    """

    def __init__(
        self,
        database_connect: str | None = None,
        *,
        namespace: Id = _default("default"),
        user_id: Id | None = _default("default"),
        conscious_ingest: bool = _default(True),
        auto_ingest: bool = _default(True),
        token_budget: int = _default(3000),
        extractor: Literal["llm", "rules", "off"] = _default("llm"),
        model: str | None = None,
        openai_api_key: str | None = None,
        provider_config: ProviderConfig | None = None,
        embedding_model: str | None = None,
        settings: Settings | Mapping[str, Any] | None = None,
    ) -> None:
        if provider_config is not None and not isinstance(provider_config, ProviderConfig):
            raise InvalidInputError(
                "provider_config must come from ProviderConfig.from_openai, from_azure or from_custom"
            )
        if database_connect is not None:
            arguments.string("database_connect", database_connect)
        optional = {
            "database.connection_string": database_connect,
            "model": model,
            "embedding_model": embedding_model,
            "agents.openai_api_key": openai_api_key,
        }
        given = {
            "memory.namespace": namespace,
            "user_id": user_id,
            "conscious_ingest": conscious_ingest,
            "auto_ingest": auto_ingest,
            "token_budget": token_budget,
            "extractor": extractor,
            **{path: value for path, value in optional.items() if value is not None},
        }
        self._settings = load(
            settings, {path: value for path, value in given.items() if not isinstance(value, _Default)}
        )
        self._provider = provider_config
        self._database = Database.open(self._settings.database)
        try:
            self._parts: Runtime | None = Runtime(self._settings, provider_config, self._database)
        except MemoriError:
            self._database.close()
            raise

    def __repr__(self) -> str:
        return f"<Memori {self._database.name}>"

    def __enter__(self) -> Self:
        """Leaving the block closes the instance. Entering does not enable it: write `with enable() as memori`."""
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def enable(self) -> Self:
        """Intercept this process's LLM calls, in place of any instance that does so now."""
        global _enabled
        runtime = self._runtime()
        if _enabled is not None and _enabled is not self:
            warnings.warn(
                "memori_sql was already enabled; this instance replaces the earlier one", RuntimeWarning, stacklevel=2
            )
        with switch.lock:
            if _enabled is not None and _enabled is not self:
                _enabled.disable()
            _enabled = self
            clients.turn_on(self._runtime)
            runtime.start()
        return self

    def disable(self) -> None:
        """Stop intercepting. Turns already recorded are still learned from, and the other methods still work."""
        global _enabled
        with switch.lock:
            if _enabled is self:
                self._runtime().stop()
                clients.turn_off()
                _enabled = None

    def close(self) -> None:
        """Disable, give work under way a moment to end, and release the database. What is pending stays stored."""
        if self._parts is not None:
            self.disable()
            runtime, self._parts = self._runtime(), None
            runtime.close()

    def flush(self, timeout: float = 30) -> bool:
        """Wait until every turn so far is learned from and checked, and all is embedded. False if time ran out."""
        return self._runtime().flush(arguments.valid("timeout", timeout, arguments.Seconds))

    def add(
        self,
        text: str,
        *,
        kind: Kind | None = None,
        key: str | None = None,
        sql: str | None = None,
        level: Level = "user",
        importance: Importance | None = None,
        locked: bool = False,
        expires_at: date | str | None = None,
        metadata: Mapping[str, Any] | None = None,
        relations: Sequence[tuple[str, str, str]] | None = None,
        **who: Unpack[Who],
    ) -> Memory:
        """Remember `text`, with no model call. The kind and key are inferred if absent.

        It replaces the memory with the same key at the same level. Adding what is already there gives that back.
        `relations` are the edges that it states, each as (source, relation, target).
        """
        runtime, caller = self._for(who, writes=True)
        addition = arguments.addition(
            caller,
            text,
            level=level,
            kind=kind,
            key=key,
            sql=sql,
            importance=importance,
            locked=locked,
            expires_at=expires_at,
            metadata=metadata,
            relations=relations,
        )
        row = edits.add(runtime.database, addition, identity.datasource())
        runtime.wrote([row.id])
        return tables.tied(runtime.database, caller, [row.public()])[0]

    def add_many(
        self, memories: Iterable[str | Mapping[str, Any]], *, level: Level = "user", **who: Unpack[Who]
    ) -> int:
        """`add` each text, or dict of `add`'s arguments, in batches. Gives how many there were.

        A list is checked before anything is stored. After an error, the message says how many are stored.
        """
        runtime, _ = self._for(who)
        additions = arguments.additions(memories, lambda own: self._for({**who, **own}, writes=True)[1], level)
        count = 0
        for ids in edits.add_many(runtime.database, additions):
            runtime.wrote(ids)
            count += len(ids)
        return count

    def search(
        self,
        query: str | None = None,
        *,
        limit: int = 5,
        kind: Kind | Collection[Kind] | None = None,
        as_of: date | str | None = None,
        filters: Mapping[str, Any] | None = None,
        **who: Unpack[Who],
    ) -> list[Memory]:
        """The memories that match best; without a query, the newest.

        `as_of` looks at what held at that time. `filters` takes `status`, `since`, `until` and `metadata` (a dict);
        any other name in it is a key of the memories' metadata.
        """
        runtime, caller = self._for(who)
        arguments.valid("limit", limit, arguments.Count)
        wanted = arguments.search_filter(kind, as_of, filters)
        text = "" if query is None else arguments.string("query", query)
        ready = runtime.prepare(text)
        return search.search(runtime.database, caller, text, ready, wanted, min(limit, 2**31), runtime.settings)

    def neighbours(
        self, entity: str, *, hops: int = 1, as_of: date | str | None = None, **who: Unpack[Who]
    ) -> list[Edge]:
        """The edges within one or two hops of an entity, nearest first, then newest."""
        runtime, caller = self._for(who)
        entity, hops = (
            arguments.wording("entity", entity, arguments.LONGEST_KEY),
            arguments.valid("hops", hops, arguments.Hops),
        )
        with runtime.database.read() as connection:
            return graph.neighbours(
                connection, caller, entity, hops, SearchFilter(as_of=arguments.moment("as_of", as_of))
            )

    def recall(
        self, question: str, *, error: str | Exception | None = None, sql: str | None = None, **who: Unpack[Who]
    ) -> Recall:
        """The block that an intercepted call would get for this question; with `error`, for a retry of `sql`."""
        runtime, caller = self._for(who)
        return operations.recall(runtime, caller, arguments.string("question", question), arguments.failure(error, sql))

    def record(self, question: str, answer: str, **who: Unpack[Who]) -> int:
        """Store a turn that could not be intercepted, to be learned from like any other. Gives the turn's id."""
        runtime, caller = self._for(who, writes=True, converses=True)
        question, answer = arguments.string("question", question), arguments.string("answer", answer)
        told = reports.in_question(question)
        turn = journal.new_turn(arguments.with_user(caller), question, None, runtime.settings)
        return runtime.journal.write_now(journal.answered(turn, answer), told)

    def update(self, id: int, text: str, *, sql: str | None = None, locked: bool = False, **who: Unpack[Who]) -> Memory:
        """Give a memory a new version, which has a new id; the id of any version stands for the memory.

        A fragment is dropped unless the wording is the same; an example or a fix keeps its query.
        `sql=""` drops either.
        Updating a memory that waits for review accepts it. A locked memory changes only with `locked=True`.
        """
        runtime, caller = self._for(who)
        text, sql = arguments.wording("text", text), sql if sql in (None, "") else arguments.sql_text(sql)
        row = edits.update(runtime.database, caller, arguments.memory_id(id), text, sql, locked=locked is True)
        runtime.wrote([row.id])
        return tables.tied(runtime.database, caller, [row.public()])[0]

    def history(self, id: int, **who: Unpack[Who]) -> list[Memory]:
        """Every version of a memory, oldest first."""
        runtime, caller = self._for(who)
        scheduled.begin_due(runtime.database, caller.namespace)
        with runtime.database.read() as connection:
            versions = [row.public() for row in edits.history(connection, caller, arguments.memory_id(id))]
        return tables.tied(runtime.database, caller, versions)

    def forget(self, id: int, *, locked: bool = False, **who: Unpack[Who]) -> None:
        """Stop using a memory. `history` and `as_of` still show it. A locked one needs `locked=True`."""
        runtime, caller = self._for(who)
        edits.forget(runtime.database, caller, arguments.memory_id(id), locked=locked is True)

    def erase(self, *, memory_id: int | None = None, locked: bool = False, **who: Unpack[Who]) -> int:
        """Delete for good, and give the number of memories and turns deleted.

        With `user_id` alone: all of that user's text in the namespace, queued and in-flight work included. What they
        shared at namespace level stays. With `memory_id`: every version of it, and the turns that taught them.
        A locked memory needs `locked=True`.
        """
        runtime, caller = self._for(who)
        if memory_id is not None:
            erased = edits.erase_memory(runtime.database, caller, arguments.memory_id(memory_id), locked=locked is True)
        else:
            arguments.whole_user(who)
            runtime.journal.catch_up()
            erased = edits.erase_user(runtime.database, caller, by=runtime.callers.of({}))
            runtime.journal.erase(caller)
        runtime.queries.clear()
        snapshot.kept.forget()
        return erased

    def sync_schema(
        self,
        url_or_engine: object,
        *,
        datasource: str | None = None,
        schemas: Sequence[str] | None = None,
        sample_values: bool = False,
        level: Literal["user", "namespace"] = "namespace",
        **who: Unpack[Who],
    ) -> Schema:
        """Read the tables and columns of any SQLAlchemy database, in place of what was known of that database.

        `datasource` names it; the default is the name in `scope()`. It reads `schemas`, or else all but the system's.
        It reads no rows, unless `sample_values` asks for the values of the text columns that have few.
        Memories that use a column which is gone are withheld until it returns.
        """
        runtime, caller = self._for(who, writes=True)
        name = identity.datasource() if datasource is None else identity.checked_id("datasource", datasource)
        owner, wanted = arguments.catalog_owner(caller, level), arguments.valid("schemas", schemas, arguments.Names)
        samples = arguments.valid("sample_values", sample_values, bool)
        schema = sync(runtime.database, owner, url_or_engine, name, wanted, samples=samples)
        withheld = self.search(limit=2**31, filters={"status": "withheld"}, **who)
        return dataclasses.replace(schema, withheld=tuple(withheld))

    def check(self, sql: str, *, question: str | None = None, dialect: str | None = None, **who: Unpack[Who]) -> Check:
        """Hold a query against the caller's rules, and the definitions that the question names.

        The question is by default that of `scope()`, or of the caller's recent turn that was answered with this SQL.
        """
        runtime, caller = self._for(who)
        sql, dialect = arguments.string("sql", sql, sys.maxsize), arguments.dialect(dialect)
        asked = identity.ambient_question() if question is None else arguments.string("question", question)
        return operations.check(runtime, caller, sql, asked, dialect)

    def explain(self, turn: int | None = None, **who: Unpack[Who]) -> Explanation:
        """What memory did in one of the caller's turns; by default, their last."""
        from memori_sql.check import explanations  # brings in sqlglot

        runtime, caller = self._for(who)
        turn = arguments.valid("turn", turn, arguments.TurnId)
        runtime.journal.catch_up()
        with runtime.database.read() as connection:
            return explanations.explain(connection, arguments.with_user(caller), turn, runtime.settings)

    def feedback(
        self,
        turn: int | None = None,
        *,
        ok: bool,
        error: str | Exception | None = None,
        sql: str | None = None,
        score: float | None = None,
        **who: Unpack[Who],
    ) -> None:
        """Say what came of the SQL of one of the caller's turns; by default, their last.

        `error` is the database's, `sql` the right query if that is another, and `score` a grade from 0 to 1.
        """
        runtime, caller = self._for(who, writes=True)
        turn, report = arguments.valid("turn", turn, arguments.TurnId), arguments.report(ok, error, sql, score)
        operations.feedback(runtime, arguments.with_user(caller), turn, report)

    def suggestions(self, *, namespace: Id | None = None) -> list[Suggestion]:
        """What the team could learn from its users and from its query log, the most pressing first.

        They quote every user's memories, so show them only to whoever runs the namespace.
        """
        from memori_sql.team import suggestions  # brings in sqlglot

        runtime, caller = self._for({"namespace": namespace})
        runtime.journal.catch_up()
        with runtime.database.read() as connection:
            return suggestions.waiting(connection, caller.namespace)

    def accept(self, suggestion: str, *, memory: int | None = None, locked: bool = False, **who: Unpack[Who]) -> Memory:
        """Do what the suggestion with this id proposes. Gives the team's new memory, or the one that was forgotten.

        `memory` chooses another of its memories to share. `locked` locks the new one, and may replace a locked one.
        """
        from memori_sql.team import suggestions

        runtime, caller = self._for(who, writes=True)
        name, chosen = (
            arguments.string("suggestion", suggestion),
            None if memory is None else arguments.memory_id(memory),
        )
        row = suggestions.accept(runtime.database, caller, name, chosen, locked=locked is True)
        runtime.wrote([row.id])
        return row.public()

    def dismiss(self, suggestion: str, *, undo: bool = False, **who: Unpack[Who]) -> None:
        """Stop listing the suggestion with this id, for good. `undo=True` lists it again."""
        from memori_sql.team import suggestions

        runtime, caller = self._for(who)
        suggestions.dismiss(
            runtime.database, caller.namespace, arguments.string("suggestion", suggestion), undo=undo is True
        )

    def share(self, id: int, *, locked: bool = False, **who: Unpack[Who]) -> Memory:
        """Make a user's memory the team's, and close the users' own copies that say the same.

        A call that names a user can share only that user's memories. One that names none can share anybody's.
        """
        from memori_sql.team import suggestions

        runtime, caller = self._for(who, writes=True)
        whose = identity.resolve(Scope(caller.namespace), who).user_id or None
        row = suggestions.share(runtime.database, caller, whose, arguments.memory_id(id), locked=locked is True)
        runtime.wrote([row.id])
        return row.public()

    def import_queries(
        self,
        path: str | os.PathLike[str],
        *,
        dialect: str | None = None,
        encoding: str | None = None,
        namespace: Id | None = None,
    ) -> QueryLog:
        """Make suggestions from a `.sql` file, a folder of those, or a CSV of a warehouse's query history."""
        from memori_sql.team import logs

        runtime, caller = self._for({"namespace": namespace})
        file, dialect = arguments.path(path), arguments.dialect(dialect)
        return logs.read(runtime.database, caller.namespace, file, dialect, encoding, lambda *_: None)

    def enforce(self, engine: object, *, namespace: Id | None = None) -> Guard:
        """Hold every statement on this SQLAlchemy engine to the namespace's locked rules, until the guard is closed.

        A query gets the rules' filters. A statement that cannot be made to obey raises `RuleError`, and does not run.
        Without `namespace`, each statement's comes from `scope()`.
        """
        self._for({"namespace": namespace})
        return Guard(
            engine,
            lambda: operations.locked_rules(*self._for({"namespace": namespace})),
            lambda rule, has_a_database: self._runtime().note_guarded(rule, has_a_database=has_a_database),
        )

    def train(
        self,
        *,
        source: object = None,
        seeds: Sequence[str] | None = None,
        pairs: int = 100,
        namespace: Id | None = None,
    ) -> list[Policy]:
        """Train the selectors that choose examples and hints, and give the new policies, live or on trial.

        With `source`, a SQLAlchemy URL or Engine, it first makes up to `pairs` synthetic pairs of the `seeds`, which
        are by default the SQL of the caller's examples. Each pair costs a model call.
        """
        runtime, caller = self._for({"namespace": namespace}, writes=True)
        return operations.train(runtime, caller, source, arguments.seeds(source, seeds, pairs), pairs)

    def policies(self, *, namespace: Id | None = None) -> list[Policy]:
        """The last trainings of each selector, latest first."""
        runtime, caller = self._for({"namespace": namespace})
        return trainer.history(runtime.database, caller.namespace)

    def rollback_policy(self, horizon: Horizon | None = None, *, namespace: Id | None = None) -> list[Policy]:
        """Undo the live policy of one selector, or of both. Upkeep then leaves it alone until `train` is called."""
        runtime, caller = self._for({"namespace": namespace})
        arguments.valid("horizon", horizon, Horizon | None)
        return trainer.roll_back(runtime.database, caller.namespace, horizon)

    def stats(self, *, days: int = 30, namespace: Id | None = None, user_id: Id | None = None) -> Stats:
        """Figures on the namespace's last days, from every process; with `user_id`, on that user alone."""
        runtime, caller = self._for({"namespace": namespace, "user_id": user_id})
        days = arguments.valid("days", days, arguments.Days)
        runtime.journal.catch_up()
        return stats.gather(runtime.database, caller.namespace, None if user_id is None else caller.user_id, days)

    def health(self) -> Health:
        """The state of the database, the queue and upkeep. A fault is reported in the result, and not raised."""
        modes = clients.coverage() if _enabled is self else {}
        return health.examine(self._runtime(), modes)

    def retry(self, *, namespace: Id | None = None, user_id: Id | None = None) -> int:
        """Put the namespace's parked turns, or one user's, back in the queue. Gives how many there were.

        What has changed since a turn stays as it is now.
        """
        runtime, caller = self._for({"namespace": namespace, "user_id": user_id}, writes=True)
        return operations.retry(runtime, caller.namespace, None if user_id is None else caller.user_id)

    def upkeep(self) -> Upkeep:
        """Promote, expire, merge, condense, purge and train now, in each namespace that this instance wrote to."""
        return operations.upkeep(self._for({}, writes=True)[0])

    aclose = _awaitable(close)
    aflush = _awaitable(flush)
    aadd = _awaitable(add)
    aadd_many = _awaitable(add_many)
    aneighbours = _awaitable(neighbours)
    asearch = _awaitable(search)
    arecall = _awaitable(recall)
    arecord = _awaitable(record)
    aupdate = _awaitable(update)
    ahistory = _awaitable(history)
    aforget = _awaitable(forget)
    aerase = _awaitable(erase)
    async_schema = _awaitable(sync_schema)
    acheck = _awaitable(check)
    aexplain = _awaitable(explain)
    afeedback = _awaitable(feedback)
    asuggestions = _awaitable(suggestions)
    aaccept = _awaitable(accept)
    adismiss = _awaitable(dismiss)
    ashare = _awaitable(share)
    aimport_queries = _awaitable(import_queries)
    atrain = _awaitable(train)
    apolicies = _awaitable(policies)
    arollback_policy = _awaitable(rollback_policy)
    astats = _awaitable(stats)
    ahealth = _awaitable(health)
    aretry = _awaitable(retry)
    aupkeep = _awaitable(upkeep)

    def _runtime(self) -> Runtime:
        if (runtime := self._parts) is None:
            raise MemoriError("this Memori is closed")
        if runtime.pid == os.getpid():
            return runtime
        with switch.lock:
            if self._parts is runtime:
                self._parts = Runtime(self._settings, self._provider, self._database)
                if _enabled is self:
                    self._parts.start()
        return self._runtime()

    def _for(
        self, who: Mapping[str, object], *, writes: bool = False, converses: bool = False
    ) -> tuple[Runtime, Scope]:
        if unknown := who.keys() - set(identity.FIELDS):
            raise InvalidInputError(f"there is no argument {min(unknown)!r}")
        runtime = self._runtime()
        caller = (runtime.callers.of_a_conversation if converses else runtime.callers.of)(who)
        if writes:
            runtime.serve(caller.namespace)
        return runtime, caller


_enabled: Memori | None = None


def enable(database_connect: str | None = None, **options: Any) -> Memori:
    """Give this process's LLM calls a memory. It takes the arguments of `Memori`, and returns the instance."""
    return Memori(database_connect, **options).enable()


def caller_of(memori: Memori, who: Mapping[str, object], *, converses: bool = False) -> Scope:
    """For the fronts, which need to know whose call it is."""
    return memori._for(who, converses=converses)[1]


def runtime_of(memori: Memori) -> Runtime:
    """For the fronts that serve whoever runs the database."""
    return memori._runtime()


def disable() -> None:
    """Stop intercepting, whichever instance does."""
    if memori := _enabled:
        memori.disable()
