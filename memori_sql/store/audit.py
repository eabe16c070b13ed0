"""Who did what to which memory. It holds ids and times, and never text."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, text

from memori_sql.identity import Scope
from memori_sql.store import reads
from memori_sql.store.tables import AUDIT
from memori_sql.system import clock

ERASED_USER = "erased user"
RESTATED = "restated"
ADMIN = "admin"

UNDID = "undid "  # before the time of the decision that was taken back


class Decision(NamedTuple):
    at: datetime
    by: str
    what: str  # such as "imported"


_decision: ContextVar[Decision] = ContextVar("memori_decision")

A = AUDIT.c
_INSERT = insert(AUDIT)
ERASED_SINCE = select(A.id).where(
    text(f"action = '{ERASED_USER}'"),
    A.namespace == bindparam("namespace"),
    A.user_id == bindparam("user_id"),
    A.at >= bindparam("moment"),
)


class Actor(NamedTuple):
    """The caller's scope, and the way in: "api", "admin", "llm", "rules" or "upkeep"."""

    user_id: str
    agent_id: str
    source: str

    @classmethod
    def of(cls, caller: Scope, source: str = "api") -> "Actor":
        if source == "api" and (decided := _decision.get(None)):
            return cls(decided.by, "", ADMIN)
        return cls(caller.user_id, caller.agent_id, source)


UPKEEP = Actor("", "", "upkeep")


@contextmanager
def decision(by: str, what: str) -> Iterator[Decision]:
    """The explicit changes inside are this person's, in whichever scope they are made.

    They are all logged with one time, which identifies the decision. A decision inside another is part of that one.
    """
    token = _decision.set(made := _decision.get(Decision(clock.now(), by, what)))
    try:
        yield made
    finally:
        _decision.reset(token)


def log(connection: Connection, actor: Actor, action: str, subjects: Iterable[tuple[str, str, int | None]]) -> None:
    """A subject is a namespace, the user whose data it is, and the memory if it is one."""
    made = _decision.get() if actor.source == ADMIN else None
    common = {
        "at": made.at if made else clock.now(),
        "decision": made and made.what,
        "action": action,
        "by_user": actor.user_id,
        "by_agent": actor.agent_id,
        "source": actor.source,
    }
    if rows := [common | dict(zip(("namespace", "user_id", "memory_id"), it, strict=True)) for it in subjects]:
        connection.execute(_INSERT, rows)


def erased_since(connection: Connection, user: Scope, moment: datetime) -> bool:
    parameters = {"namespace": user.namespace, "user_id": user.user_id, "moment": moment}
    return bool(reads.rows(connection, ERASED_SINCE, parameters))
