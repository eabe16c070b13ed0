"""The methods that add, find, change and remove memories."""

import dataclasses
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from typing import Any, Literal, Unpack

from memori_sql import arguments, identity
from memori_sql.api.base import Base, Who, awaitable
from memori_sql.learn import edits
from memori_sql.learn.schemas import sync
from memori_sql.recall import graph, search, snapshot, tables
from memori_sql.results import (
    Edge,
    Schema,
)
from memori_sql.store import scheduled
from memori_sql.types import Importance, Kind, Level, Memory, SearchFilter


class Memories(Base):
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
        covers: Sequence[str] | None = None,
        **who: Unpack[Who],
    ) -> Memory:
        """Remember `text`, with no model call. The kind and key are inferred if absent.

        It replaces the memory with the same key at the same level. Adding what is already there gives that back.
        `relations` are the edges that it states, each as (source, relation, target).
        `covers` are tables that point to a rule's table. Their rows count only if the row that they point to does.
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
        if covered := arguments.valid("covers", covers, arguments.Names):
            addition = edits.covering(runtime.database, addition, covered, identity.datasource())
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
        own: bool = False,
        **who: Unpack[Who],
    ) -> list[Memory]:
        """The memories that match best; without a query, the newest.

        `as_of` looks at what held at that time. `filters` takes `status`, `since`, `until` and `metadata` (a dict);
        any other name in it is a key of the memories' metadata. `own=True` leaves out the team's.
        """
        runtime, caller = self._for(who)
        arguments.valid("limit", limit, arguments.Count)
        wanted = arguments.search_filter(kind, as_of, filters, own)
        text = "" if query is None else arguments.string("query", query)
        ready = runtime.prepare(text)
        found = search.search(runtime.database, caller, text, ready, wanted, min(limit, 2**31), runtime.settings)
        if not found and (names := wanted.metadata.keys() & (filters or {}).keys()):
            arguments.known_filters(names, search.metadata_keys(runtime.database, caller, wanted))
        return found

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

    def forget(self, id: int, *, locked: bool = False, own: bool = False, **who: Unpack[Who]) -> None:
        """Stop using a memory. `history` and `as_of` still show it.

        A locked one needs `locked=True`. With `own=True`, any of the team's is refused.
        """
        runtime, caller = self._for(who)
        if arguments.valid("own", own, bool):
            edits.check_own(runtime.database, caller, arguments.memory_id(id))
        edits.forget(runtime.database, caller, arguments.memory_id(id), locked=locked is True)

    def erase(
        self, *, memory_id: int | None = None, locked: bool = False, own: bool = False, **who: Unpack[Who]
    ) -> int:
        """Delete for good, and give the number of memories and turns deleted.

        With `user_id` alone: all of that user's text in the namespace, queued and in-flight work included. What they
        shared at namespace level stays. With `memory_id`: every version of it, and the turns that taught them.
        A locked memory needs `locked=True`. With `own=True`, any of the team's is refused.
        """
        runtime, caller = self._for(who)
        if memory_id is not None:
            if arguments.valid("own", own, bool):
                edits.check_own(runtime.database, caller, arguments.memory_id(memory_id))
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

    aadd = awaitable(add)
    aadd_many = awaitable(add_many)
    asearch = awaitable(search)
    aneighbours = awaitable(neighbours)
    aupdate = awaitable(update)
    ahistory = awaitable(history)
    aforget = awaitable(forget)
    aerase = awaitable(erase)
    async_schema = awaitable(sync_schema)
