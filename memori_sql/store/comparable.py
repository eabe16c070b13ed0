"""The memories that suggestions compare: the team's, and the users' own."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, String, and_, case, cast, func, or_, select

from memori_sql.store.dialect import among
from memori_sql.store.memories import COLUMNS, M
from memori_sql.store.tables import CATALOGS
from memori_sql.system import clock
from memori_sql.text import words
from memori_sql.types import CATEGORIES, DEFINITION_KINDS, OBSERVED, STANDING_KINDS, SYNONYM_OF, Stored

_MOST_TERMS = 8


def _live(namespace: str) -> tuple[ColumnElement[bool], ...]:
    return (
        M.namespace == namespace,
        M.status.concat("") == "active",
        M.agent_id == "",
        M.session_id == "",
        M.kind.not_in(CATEGORIES),
        M.source != OBSERVED,
        or_(M.expires_at.is_(None), M.expires_at > clock.now()),
    )


def groups(connection: Connection, namespace: str, apart: str, slots: Collection[str] | None) -> list[list[int]]:
    """The ids of the `rows`, in groups whose first two stand for the rest. With `slots`, users' in those.

    A group is the copies of one memory, or the definitions of a term that users word differently and give no SQL. The
    team's memories, and those of the user `apart`, stand for themselves.
    """
    live = (*_live(namespace), *([] if slots is None else [or_(M.user_id == "", M.slot.in_(slots))]))
    is_a_synonym = func.coalesce(M.metadata, "").contains(SYNONYM_OF)
    teams = select(M.slot).where(*_live(namespace), M.user_id == "").correlate(None)
    is_in_words = and_(
        M.kind.in_(DEFINITION_KINDS),
        *(it.is_(None) for it in (M.sql, M.suspends, M.expires_at)),
        M.key.is_not(None),
        M.user_id.not_in(["", apart]),
        ~is_a_synonym,
        M.slot.not_in(teams),
    )
    worded = M.terms.concat("#").concat(cast(M.id, String))
    by_term = select(M.slot, _listed(M.id), func.min(worded), func.max(worded)).where(*live, is_in_words)
    disputed = connection.execute(by_term.group_by(M.slot).having(func.min(M.terms) != func.max(M.terms))).all()
    found = [[*(it.rpartition("#")[2] for it in ends), *ids.split(",")] for _, ids, *ends in map(list, disputed)]

    own = (CATALOGS.c.namespace == namespace, CATALOGS.c.user_id == M.user_id)
    catalog = select(func.min(CATALOGS.c.digest) + func.max(CATALOGS.c.digest)).where(*own).scalar_subquery()
    whose = case((M.user_id.in_(["", apart]), M.user_id), (M.sql.is_not(None), catalog))
    same = (M.slot, M.kind, M.sql, M.text, M.tables, M.suspends, M.expires_at, is_a_synonym, whose)
    rest = select(*(it.label(f"c{at}") for at, it in enumerate(same)), M.id)
    each = rest.where(*live, ~and_(is_in_words, among(M.slot, "disputed"))).subquery()
    held = Counter(it.slot for it in disputed)
    by_wording = select(*each.c[:3], _listed(each.c.id)).group_by(*each.c[:-1])
    copies: Sequence[Any] = connection.execute(by_wording, {"disputed": list(held)}).all()
    held.update(slot for slot, *_ in copies)
    wanted = (ids for slot, kind, sql, ids in copies if sql or kind in STANDING_KINDS or held[slot] > 1 or "," in ids)
    found += [sorted(ids.split(","), key=int) for ids in wanted]
    return [list(map(int, dict.fromkeys(ids))) for ids in found]


def _listed(ids: ColumnElement[int]) -> ColumnElement[str]:
    return func.aggregate_strings(cast(ids, String), ",")


def rows(connection: Connection, namespace: str, to: Stored | None = None) -> list[Stored]:
    """The active memories of the team, and of users at their own level, that could say the same as another.

    With `to`, it leaves out most of those that cannot say the same as that one, and that it does not stand in for.
    """
    live = _live(namespace)
    repeated = select(M.slot).where(*live).group_by(M.slot).having(func.count() > 1).correlate(None)
    wanted = or_(M.sql.is_not(None), M.kind.in_(STANDING_KINDS), M.slot.in_(repeated))
    if to:
        said = sorted(set(words.terms(to.text)), key=len)[-_MOST_TERMS:]
        alike = M.sql.is_not(None) if to.sql else and_(M.sql.is_(None), *map(M.terms.contains, said))
        wanted = or_(alike, func.coalesce(M.first_id, M.id) == (to.suspends or 0))
    return list(map(Stored._make, connection.execute(select(*COLUMNS).where(*live, wanted).order_by(M.id))))
