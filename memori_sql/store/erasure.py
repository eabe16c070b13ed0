"""Deletes for good. Entities, relationships, short-term rows and index entries go with their memories."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, func, or_, select, update

from memori_sql.identity import Scope
from memori_sql.store import audit, blocks
from memori_sql.store.audit import Actor
from memori_sql.store.dialect import among
from memori_sql.store.memories import COLUMNS, M
from memori_sql.store.tables import CATALOGS, MEMORIES, POLICIES, TURNS, USERS
from memori_sql.store.turns import T
from memori_sql.text import claims, words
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
    """Every version, the turns that taught or repeat them, and any extraction that may have seen them."""
    owner, ids = Scope.of(versions[0]), [row.id for row in versions]
    ids += _other_holders(connection, owner, versions)
    notes = select(M.id).where(M.namespace == owner.namespace, M.text.in_([WITHDRAWN + it.text for it in versions]))
    ids += connection.scalars(notes.where(M.user_id == owner.user_id) if owner.user_id else notes)
    ids += _built_on(connection, owner, versions, M.source == EXPERIENCE)
    wordings = [set(words.terms(row.text)) for row in versions]
    said = connection.execute(
        select(T.id, func.coalesce(T.message, T.question).label("question")).where(
            T.namespace == owner.namespace, T.user_id == owner.user_id
        )
    )
    saying = [
        turn.id
        for turn in said
        if (terms := set(words.terms(turn.question))) and any(set() < it <= terms for it in wordings)
    ]
    taught = or_(T.id.in_(select(M.turn_id).where(M.id.in_(ids))), among(T.id, "saying"))
    turns = connection.scalars(delete(TURNS).where(taught).returning(T.id), {"saying": saying}).all()
    is_an_analysis = (M.kind == "analysis") & (M.source == OBSERVED)
    repeating = M.id.in_(_built_on(connection, owner, versions, is_an_analysis))
    connection.execute(delete(MEMORIES).where(*_of(owner), is_an_analysis, repeating | M.turn_id.in_(turns)))
    connection.execute(delete(MEMORIES).where(M.id.in_(ids)))
    if owner.user_id:  # their blocks also quote their turns
        blocks.drop_of_user(connection, owner)
    if not versions[-1].user_id:
        blocks.drop_showing(connection, owner.namespace, ids)
    connection.execute(delete(USERS).where(USERS.c.namespace == owner.namespace, USERS.c.user_id == owner.user_id))
    audit.log(connection, actor, "erased", [(owner.namespace, owner.user_id, memory_id) for memory_id in ids])
    return len(turns) + len(ids)


def _of(owner: Scope) -> tuple[ColumnElement[bool], ...]:
    return M.user_id == owner.user_id, M.namespace == owner.namespace


def _built_on(
    connection: Connection, owner: Scope, versions: Sequence[Stored], learned: ColumnElement[bool]
) -> list[int]:
    """Those of the owner's `learned` queries that repeat the memory, or its key, fragment or values."""
    texts = [it for row in versions if not row.category for it in (row.text, row.key, row.sql) if it]
    marks = [set(words.terms(it)) for it in texts] + [claims.literals(it) for it in texts]
    rows = connection.execute(select(M.id, M.terms, M.metadata).where(*_of(owner), learned)) if texts else ()
    held = {row.id: {*row.terms.split(), *words.terms(row.metadata or "")} for row in rows}
    return [memory_id for memory_id, terms in held.items() if any(set() < it <= terms for it in marks)]


def _other_holders(connection: Connection, owner: Scope, versions: Sequence[Stored]) -> list[int]:
    """A summary's sources say what it says. A source's summary repeats it; the other sources stay, as expired."""
    own = {row.id for row in versions}
    found = select(*COLUMNS).where(*_of(owner), M.sources.is_not(None))
    summaries = [row for row in map(Stored._make, connection.execute(found)) if own.intersection(row.source_ids)]
    others = [source for row in summaries for source in row.source_ids]
    connection.execute(update(MEMORIES).where(M.id.in_(others)).values(status="expired"))
    return [*(row.id for row in summaries), *{source for row in versions for source in row.source_ids}]
