"""The methods for whoever runs a team's memory."""

import os
from typing import Unpack

from memori_sql import arguments, identity
from memori_sql.api.base import Base, Who, awaitable
from memori_sql.identity import Id, Scope
from memori_sql.results import (
    QueryLog,
    Suggestion,
)
from memori_sql.runtime import operations
from memori_sql.sql.guard import Guard
from memori_sql.types import Memory


class Team(Base):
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

    asuggestions = awaitable(suggestions)
    aaccept = awaitable(accept)
    adismiss = awaitable(dismiss)
    ashare = awaitable(share)
    aimport_queries = awaitable(import_queries)
