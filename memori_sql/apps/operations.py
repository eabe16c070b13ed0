"""What a person can do, each written once and with its check of their role. REST, MCP and the inspector call these."""

import copy
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple, Self, TextIO

from memori_sql import arguments, identity
from memori_sql.api import Memori, Who, caller_of, runtime_of
from memori_sql.apps.admin import Admin
from memori_sql.errors import ChangedError, ForbiddenError, InvalidInputError, NotFoundError
from memori_sql.identity import Scope
from memori_sql.learn import edits, undo
from memori_sql.results import Check, Explanation, Recall
from memori_sql.store import Connection, audit, overview, scheduled
from memori_sql.store.audit import Decision
from memori_sql.transfer import exporter
from memori_sql.types import CATEGORIES, COVERS, SOURCE, TIME, Kind, Memory, Role, Stored


class Person(NamedTuple):
    """Who has signed in."""

    name: str
    role: Role
    namespace: str | None  # None for whoever holds the database itself, and so every namespace


class Operations:
    """For one request. A member is their own user, an app names one, and a lead may name one or see them all."""

    def __init__(self, memori: Memori, person: Person, who: Mapping[str, object] | None = None) -> None:
        named = identity.named(who or {})
        namespace = named.pop("namespace", None) or person.namespace or caller_of(memori, {}).namespace
        if person.namespace not in (None, namespace):
            raise ForbiddenError(f"you are signed in to the namespace {person.namespace!r}, and to no other")
        user = named.pop("user_id", person.name if person.role == "member" else None)
        if person.role == "member" and user != person.name:
            raise ForbiddenError("a member can act only for themselves")
        if person.role == "app" and user is None:
            raise InvalidInputError("an app must name the user that it acts for, in user_id")
        self.person, self.view = person, Admin(memori, namespace, user)
        self.caller = Scope(namespace, user or person.name, **named)
        self.decided: Decision | None = None  # the last
        self._memori, self._database, self._is_a_model = memori, self.view.database, False

    def for_a_model(self) -> Self:
        """A model may have read anything, so even a lead's reaches no further than one user's own memories."""
        narrowed = copy.copy(self)
        narrowed.view, narrowed._is_a_model = Admin(self._memori, *self.caller[:2]), True
        return narrowed

    @property
    def is_a_lead(self) -> bool:
        return self.person.role == "lead" and not self._is_a_model

    def as_a_lead(self) -> Admin:
        if not self.is_a_lead:
            raise ForbiddenError("only a lead can do this")
        return self.view

    def recall(self, question: str, error: str | None = None, sql: str | None = None) -> Recall:
        with identity.exactly(self.caller):
            return self._memori.recall(question, error=error, sql=sql)

    def check(self, sql: str, question: str | None = None, dialect: str | None = None) -> Check:
        with identity.exactly(self.caller):
            return self._memori.check(sql, question=question, dialect=dialect)

    def search(self, query: str, limit: int, kinds: Collection[Kind] | None = None) -> list[Memory]:
        with identity.exactly(self.caller):
            return self._memori.search(query, limit=limit, kind=kinds)

    def record(self, question: str, answer: str, request_id: str | None = None) -> int:
        with self._speaking():
            return self._memori.record(question, answer, request_id=request_id)

    def feedback(self, turn: int, **report: Any) -> None:
        with self._speaking():
            self._memori.feedback(turn, **report)

    def explain(self, turn: int) -> Explanation:
        return self.view.explain(turn)

    def memory(self, memory_id: int) -> dict[str, Any]:
        """Its latest version."""
        row = self.view.row(memory_id)
        with self._database.read() as connection:
            versions = overview.versions(connection, self.view.user_id, row)
        return self.view.shown(versions[-1:])[0]

    def add(self, text: str, *, shared: bool = False, locked: bool = False, **fields: Any) -> Memory:
        if shared or locked:
            self.as_a_lead()
        # These keys change how a memory acts, and a lead would not see them.
        if not self.is_a_lead and (ours := {COVERS, SOURCE, TIME} & {*fields.get("metadata", ())}):
            raise InvalidInputError(f"metadata: the key {min(ours)} is the library's own")
        if fields.get("sql") and fields.get("kind") != "example":
            edits.check_fragment(arguments.sql_text(fields["sql"]))
        with self._deciding("added"), identity.exactly(self.caller):
            return self._memori.add(text, level="namespace" if shared or locked else "user", locked=locked, **fields)

    def update(self, memory_id: int, fields: Mapping[str, Any], seen: Collection[int] | None = None) -> Memory:
        """It accepts a memory that waits for review. `seen` are the only versions that it may replace."""
        row, changes = self._changeable(memory_id), arguments.changes(fields)
        text, sql, key = (changes.pop(name, None) for name in ("text", "sql", "key"))
        if "locked" in changes:
            self._lockable(row)
        if changes.get("kind", row.kind) != row.kind and {row.kind, changes["kind"]} & {*CATEGORIES}:
            raise InvalidInputError("an example, a fix or an analysis cannot change its kind; add a new memory")
        if text is None:  # then nothing may change it between this read and the write
            with self._database.read() as connection:
                row = edits.current(connection, Scope.of(row), row.id, seen)
            text, seen = row.text, seen or [row.id]
        with self._deciding("accepted" if row.status == "review" else "edited"):
            owner = Scope.of(row)._replace(agent_id=row.agent_id or self.caller.agent_id)
            new = edits.update(
                self._database, owner, row.id, text, sql, locked=True, key=key, seen=seen, changes=changes
            )
        runtime_of(self._memori).wrote([new.id])
        return new.public()

    def forget(self, ids: Collection[int], *, as_seen: bool = False) -> list[Memory]:
        with self._changing(ids, "forgot", as_seen=as_seen) as (connection, rows):
            for row in rows:
                edits.close(connection, self.caller, row, "forgotten")
        return [it.public() for it in rows]

    def lock(self, ids: Collection[int], *, locked: bool) -> None:
        self.as_a_lead()
        with self._changing(ids, "locked" if locked else "unlocked", as_seen=True) as (connection, rows):
            for row in (self._lockable(it) for it in rows if it.locked != locked):
                edits.close(connection, self.caller, row, "superseded")
                undo.reopen(connection, self.caller, row._replace(locked=locked))

    def share(self, ids: Collection[int], *, locked: bool) -> None:
        from memori_sql.team import sharing  # brings in sqlglot

        self.as_a_lead()
        with self._changing(ids, "shared", as_seen=True) as (connection, rows):
            shared: dict[str, Stored] = {}
            for row in rows:
                if overview.by_ids(connection, row.namespace, [row.id])[0].valid_to:
                    continue  # it was a copy of one before it
                if (rival := shared.setdefault(row.slot, row)) is not row:
                    raise InvalidInputError(f"“{rival.text}” and “{row.text}” have one name; choose one of them")
                sharing.share(connection, row, self.caller, locked=locked)

    def accept(self, suggestion: str, memory_id: int | None, seen: Collection[int], *, locked: bool) -> None:
        from memori_sql.team import suggestions

        self.as_a_lead()
        with self._deciding("accepted a suggestion"):
            suggestions.accept(self._database, self.caller, suggestion, memory_id, locked=locked, seen=seen)

    def dismiss(self, suggestion: str, seen: Collection[int] | None, *, undo: bool) -> None:
        from memori_sql.team import suggestions

        suggestions.dismiss(self._database, self.as_a_lead().namespace, suggestion, undo=undo, seen=seen)

    def undo(self, at: datetime | None, opened: Collection[int] = (), closed: Collection[int] = ()) -> None:
        """The decision of that time, or else these versions."""
        if at and at in self.view.undone(at):
            raise ChangedError("this has been undone already")
        opened, closed = self.view.changes([at])[at] if at else (opened, closed)
        for it in () if self.is_a_lead else {*opened, *closed}:
            self._changeable(it)
        with self._deciding(f"{audit.UNDID}{at.isoformat()}" if at else "took back" if opened else "restored"):
            undo.undo(self._database, self.caller, opened, closed)

    def erase(self, memory_id: int | None) -> int:
        """One memory, or without an id all that is stored of the user."""
        who: Who = self.view.owner(self._changeable(memory_id).id) if memory_id is not None else self.view.who
        if memory_id is None and self.view.user_id is None:
            raise InvalidInputError("name the user to erase, in user_id")
        with self._deciding("erased"), identity.exactly(self.caller):
            return self._memori.erase(memory_id=memory_id, locked=True, **who)

    def export(self, file: TextIO) -> None:
        """The user's data, or for a lead who names none the namespace's."""
        with self._deciding("exported"):
            exporter.as_json_lines(self._database, file, self.view.namespace, self.view.user_id, lambda *_: None)

    @contextmanager
    def deciding_as_a_lead(self, what: str) -> Iterator[None]:
        self.as_a_lead()
        with self._deciding(what):
            yield

    @contextmanager
    def _speaking(self) -> Iterator[None]:
        """What is learned from a turn is logged as its user's, so a lead cannot put words in their mouth."""
        if self.person.role == "lead" and self.person.namespace and self.caller.user_id != self.person.name:
            raise ForbiddenError("a lead cannot speak for another user")
        with identity.exactly(self.caller):
            yield

    @contextmanager
    def _deciding(self, what: str) -> Iterator[None]:
        """The audit log names the person. For a user's own model, it names the user and the agent."""
        runtime_of(self._memori).serve(self.caller.namespace)
        if self._is_a_model and self.person.name == self.caller.user_id:
            yield
        else:
            with audit.decision(self.person.name, what) as self.decided:
                yield

    @contextmanager
    def _changing(self, ids: Collection[int], what: str, *, as_seen: bool) -> Iterator[tuple[Connection, list[Stored]]]:
        """One transaction for all of them. An id stands for its memory's latest version, unless it is `as_seen`."""
        rows = [self._changeable(it) for it in sorted(ids)]
        scheduled.begin_due(self._database, self.caller.namespace)
        owners = {Scope(self.caller.namespace), *map(Scope.of, rows)}
        with self._deciding(what), self._database.write(*owners) as connection:
            yield connection, [edits.current(connection, Scope.of(it), it.id, ids if as_seen else None) for it in rows]

    def _changeable(self, memory_id: int) -> Stored:
        row = self.view.row(memory_id)
        if self._is_a_model and Scope.of(row) != self.caller.owner(row.level):
            raise NotFoundError(f"memory {memory_id} was not found")
        return row if self.is_a_lead else edits.unless_shared(row)

    def _lockable(self, row: Stored) -> Stored:
        self.as_a_lead()
        if row.user_id:
            raise InvalidInputError(f"only the team's memories can be locked; share it first: “{row.text}”")
        return row
