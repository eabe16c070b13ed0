"""The blocks that calls were given. Each is kept with its step, and so is deleted with its turn."""

import json
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, select, text, update

from memori_sql.identity import Scope
from memori_sql.store import reads
from memori_sql.store.dialect import among
from memori_sql.store.reads import Read
from memori_sql.store.steps import S
from memori_sql.store.tables import STEPS, TURNS
from memori_sql.store.turns import T
from memori_sql.types import Given, Traced

_MOST_CANDIDATES = 2_000
_LATEST = 50
_ANCHORED = text("anchor IS NOT NULL")
_BLOCKS = select(S.trace, S.block, S.anchor, S.block_offset, S.answer_mark, S.uid, S.tokens).order_by(S.id.desc())
_AT = _BLOCKS.where(_ANCHORED, among(S.anchor, "anchors")).limit(_MOST_CANDIDATES)
_OF_USER = select(T.id).where(T.namespace == bindparam("namespace"), T.user_id == bindparam("user_id"))
_LATEST_OF_USER = _BLOCKS.where(_ANCHORED, S.turn_id.in_(_OF_USER.order_by(T.created_at.desc()).limit(_LATEST)))
_DROP = update(STEPS).values(block=None, anchor=None)


def _given(rows: Sequence[Any]) -> list[Given]:
    return [
        Given(_traced(trace), (), tokens or 0, block=block or "", anchor=anchor, offset=at, mark=mark, uid=uid)
        for trace, block, anchor, at, mark, uid, tokens in rows
    ]


def _traced(trace: str | None) -> list[Traced]:
    return [Traced(*it) for it in json.loads(trace or "[]")]


def of_steps(connection: Connection, user: Scope, uids: Collection[str]) -> list[str]:
    """Oldest first, less any that were erased."""
    found = select(S.block).where(S.turn_id.in_(_OF_USER), among(S.uid, "uids"), S.block != "").order_by(S.id)
    return list(connection.scalars(found, {"namespace": user.namespace, "user_id": user.user_id, "uids": list(uids)}))


def at(anchors: Collection[str]) -> Read[list[Given]]:
    """Latest first. An anchor covers the user, so no other user's can match."""
    return Read(_AT, {"anchors": anchors}, _given, None if anchors else [])


def latest(connection: Connection, user: Scope) -> list[Given]:
    return _given(reads.rows(connection, _LATEST_OF_USER, {"namespace": user.namespace, "user_id": user.user_id}))


def drop_of_user(connection: Connection, user: Scope) -> None:
    theirs = select(TURNS.c.id).where(T.namespace == user.namespace, T.user_id == user.user_id)
    connection.execute(_DROP.where(S.turn_id.in_(theirs), S.block != ""))


def drop_showing(connection: Connection, namespace: str, memory_ids: Collection[int]) -> None:
    """Those that may hold the words of one of these memories."""
    wanted = set(memory_ids)
    rows = connection.execute(select(S.id, S.trace).where(S.namespace == namespace, S.block != ""))
    steps = [step for step, trace in rows if any(it[0] in wanted for it in json.loads(trace or "[]"))]
    connection.execute(_DROP.where(among(S.id, "steps")), {"steps": steps})
