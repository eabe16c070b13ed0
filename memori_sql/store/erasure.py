"""Deletes for good. Entities, relationships, short-term rows and index entries go with their memories."""

import json
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import ColumnElement, Connection, Table, delete, or_, select, update

from memori_sql.identity import Scope
from memori_sql.sql.outline import values
from memori_sql.store import audit, blocks
from memori_sql.store.audit import Actor
from memori_sql.store.dialect import among
from memori_sql.store.memories import COLUMNS, M
from memori_sql.store.steps import S
from memori_sql.store.tables import CATALOGS, MEMORIES, POLICIES, STEPS, TURNS, USERS
from memori_sql.store.turns import T
from memori_sql.text import words
from memori_sql.types import EXPERIENCE, OBSERVED, WITHDRAWN, Stored


def user(connection: Connection, whom: Scope, actor: Actor) -> int:
    """The audit row is also what makes every process drop this user's calls and writes from before it."""
    theirs = (M.namespace == whom.namespace, M.user_id == whom.user_id)
    connection.execute(delete(MEMORIES).where(*theirs, M.source == OBSERVED))  # uncounted, as a search leaves them out
    deleted = {  # without the row in USERS, a lease is lost and its work thrown away
        table: connection.execute(
            delete(table).where(table.c.namespace == whom.namespace, table.c.user_id == whom.user_id)
        ).rowcount
        for table in (MEMORIES, TURNS, CATALOGS, POLICIES, USERS)
    }
    taught = (M.namespace == whom.namespace, M.taught_by == whom.user_id)
    connection.execute(update(MEMORIES).where(*taught).values(taught_by=""))
    audit.log(connection, actor, audit.ERASED_USER, [(whom.namespace, whom.user_id, None)])
    return deleted[MEMORIES] + deleted[TURNS]


def memory(connection: Connection, versions: Sequence[Stored], actor: Actor) -> int:
    """Every version, and its words wherever they were copied: among its user's rows, or for the team's among all."""
    owner = Scope.of(versions[-1])
    rows = [*versions, *_copies(connection, owner, versions)]
    ids = {row.id for row in rows} | set(_other_holders(connection, owner, rows))
    traces = _Traces(rows)
    learned = select(*COLUMNS).where(*_of(MEMORIES, owner), M.source.in_([EXPERIENCE, OBSERVED]), M.kind != "entity")
    queries = [row for row in map(Stored._make, connection.execute(learned)) if row.id not in ids]
    repeating = [it for it in queries if traces.are_in(it.text, it.sql, it.metadata, it.aliases, or_its_key=True)]
    turns = _delete_turns(connection, owner, ids, rows)
    ids |= {row.id for row in repeating if row.source == EXPERIENCE}
    analyses = {row.id for row in queries if row.source == OBSERVED and (row in repeating or row.turn_id in turns)}
    _clear_queries(connection, owner, ids, traces)
    connection.execute(delete(MEMORIES).where(among(M.id, "ids")), {"ids": ids | analyses})
    for user_id in {owner.user_id, *(row.user_id for row in rows)} - {""}:  # their blocks also quote their turns
        blocks.drop_of_user(connection, Scope(owner.namespace, user_id))
    if not owner.user_id:
        blocks.drop_showing(connection, owner.namespace, ids | analyses)
    connection.execute(delete(USERS).where(*_of(USERS, owner)))  # so that no extraction which has seen it is kept
    audit.log(connection, actor, "erased", [(owner.namespace, owner.user_id, it) for it in sorted(ids)])
    return len(turns) + len(ids)


def _of(table: Table, owner: Scope) -> list[ColumnElement[bool]]:
    return [table.c.namespace == owner.namespace, *([table.c.user_id == owner.user_id] if owner.user_id else [])]


class _Traces:
    """The sets of terms by which a memory shows in other text: its words, its fragment, or just its values."""

    def __init__(self, rows: Iterable[Stored]) -> None:
        own = [row for row in rows if not row.category]
        whole = [set(words.terms(it)) for row in own for it in (row.text, row.sql) if it]
        particular = [it for row in own for it in (words.literals(row.text), set(words.terms(values(row.sql or ""))))]
        self._marks = [it for it in whole if it] + [it for it in particular if any(len(term) > 1 for term in it)]
        self._keys = [it for row in own if (it := set(words.terms(row.key or "")))]

    def are_in(self, *texts: str | None, or_its_key: bool = False) -> bool:
        terms = set(words.terms(" ".join(filter(None, texts))))
        return any(it <= terms for it in (*self._marks, *self._keys * or_its_key))


def _copies(connection: Connection, owner: Scope, versions: Sequence[Stored]) -> list[Stored]:
    """The notes that withdraw it, and of a shared memory what its users had before."""
    is_a_copy: ColumnElement[bool] = M.text.in_([WITHDRAWN + it.text for it in versions])
    if not owner.user_id:
        was_shared = (
            (M.user_id != "")
            & M.status.in_(["merged", "superseded"])
            & M.valid_to.in_([it.valid_from for it in versions])
        )
        lineages = select(M.id, M.first_id).where(*_of(MEMORIES, owner), was_shared)
        firsts = {versions[-1].lineage, *(first or own for own, first in connection.execute(lineages))}
        is_a_copy |= or_(M.id.in_(firsts), M.first_id.in_(firsts)) & (M.user_id != "")
    found = connection.execute(select(*COLUMNS).where(*_of(MEMORIES, owner), is_a_copy))
    return [row for row in map(Stored._make, found) if row not in versions]


def _delete_turns(connection: Connection, owner: Scope, ids: Collection[int], rows: Sequence[Stored]) -> set[int]:
    """Those that taught it, or say it again."""
    wordings = [it for row in rows if (it := set(words.terms(row.text)))]
    said = connection.execute(select(T.id, T.question, T.message).where(*_of(TURNS, owner)))
    saying = [
        it.id
        for it in said
        if (terms := set(words.terms(it.message or it.question))) and any(own <= terms for own in wordings)
    ]
    taught = or_(among(T.id, select(M.turn_id).where(among(M.id, "ids"))), among(T.id, "saying"))
    return set(connection.scalars(delete(TURNS).where(taught).returning(T.id), {"ids": ids, "saying": saying}))


def _clear_queries(connection: Connection, owner: Scope, ids: Collection[int], traces: _Traces) -> None:
    """A turn that only used the memory stays, less any answer, query or verdict that repeats it."""
    answered = connection.execute(select(T.id, T.answer, T.sql).where(*_of(TURNS, owner)))
    turns = [it.id for it in answered if traces.are_in(it.answer, it.sql)]
    connection.execute(update(TURNS).where(among(T.id, "ids")).values(answer=None, sql=None), {"ids": turns})
    taken = (
        select(S.id, S.sql, S.correction, S.ran, S.refusal, S.verdicts, S.block).join(TURNS).where(*_of(TURNS, owner))
    )
    for step in connection.execute(taken).all():
        verdicts = json.loads(step.verdicts or "[]")
        cleared: dict[str, object] = {}
        if (others := [it for it in verdicts if it[0] not in ids]) != verdicts:
            cleared["verdicts"] = json.dumps(others)
        if traces.are_in(step.sql, step.correction, step.ran):
            cleared |= dict.fromkeys(("sql", "correction", "ran", "error", "verdicts"))
        if step.refusal and ("verdicts" in cleared or traces.are_in(step.refusal)):
            cleared["refusal"] = "the reason was erased"
        if not owner.user_id and step.block and traces.are_in(step.block):
            cleared |= dict.fromkeys(("block", "anchor"))
        if cleared:
            connection.execute(update(STEPS).where(S.id == step.id).values(cleared))


def _other_holders(connection: Connection, owner: Scope, versions: Sequence[Stored]) -> list[int]:
    """A summary's sources say what it says. A source's summary repeats it; the other sources stay, as expired."""
    own = {row.id for row in versions}
    found = select(*COLUMNS).where(*_of(MEMORIES, owner), M.sources.is_not(None))
    summaries = [row for row in map(Stored._make, connection.execute(found)) if own.intersection(row.source_ids)]
    others = [source for row in summaries for source in row.source_ids]
    connection.execute(update(MEMORIES).where(M.id.in_(others)).values(status="expired"))
    return [*(row.id for row in summaries), *{source for row in versions for source in row.source_ids}]
