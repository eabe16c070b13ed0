"""How often each memory was sent, followed and corrected. Counted from the stored calls, so a call pays nothing."""

import re
from collections import Counter
from collections.abc import Mapping
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from memori_sql.store.memories import M
from memori_sql.store.steps import OUTCOME, S
from memori_sql.store.tables import STEPS, TURNS
from memori_sql.store.turns import T

MOST_CALLS = 10_000  # the latest

_KEPT = 32
_SENT, _OBEYED = re.compile(r'\[(\d+), "[\w-]+", null\]'), re.compile(r'\[(\d+), "obeyed", ')  # in the steps' JSON


class Usage(NamedTuple):
    """Counts of turns, over all versions of a memory."""

    sent: int = 0
    followed: int = 0  # the check saw it in the model's SQL
    corrected: int = 0  # and a person then corrected that query, or called it wrong


_counted: dict[object, Mapping[int, Usage]] = {}


def of(connection: Connection, namespace: str, user_id: str | None) -> Mapping[int, Usage]:
    """By lineage. It is counted again only once the calls have changed."""
    whose = (T.namespace == namespace, *([] if user_id is None else [T.user_id == user_id]))
    calls = select(S.id).join_from(STEPS, TURNS).where(*whose).order_by(S.id.desc()).limit(MOST_CALLS)
    latest = calls.add_columns(S.uid, S.reported_at, S.verdicts.concat("").is_(None).label("waits")).subquery()
    marks = func.count(), func.max(latest.c.id), func.max(latest.c.uid), func.max(latest.c.reported_at)
    state = namespace, user_id, *connection.execute(select(*marks, func.count().filter(latest.c.waits))).one()
    if (found := _counted.get(state)) is not None:
        return found
    later = select(M.id, M.first_id).where(M.first_id.is_not(None), M.namespace.concat("") == namespace)
    lineages = dict(connection.execute(later).all())
    rows = connection.execute(calls.with_only_columns(S.turn_id, S.trace, S.verdicts, OUTCOME))
    sent, followed, corrected = Counter[str](), Counter[str](), Counter[str]()
    for _, taken in groupby(sorted(rows, key=itemgetter(0)), itemgetter(0)):
        steps = list(taken)
        sent.update({it for step in steps for it in _SENT.findall(step[1] or "")})
        followed.update({it for step in steps for it in _OBEYED.findall(step[2] or "")})
        corrected.update({it for step in steps if step[3] == "corrected" for it in _OBEYED.findall(step[2] or "")})
    totals: dict[int, Usage] = {}
    for it in sent.keys() | followed.keys():
        so_far = totals.get(lineage := lineages.get(int(it), int(it)), Usage())
        totals[lineage] = Usage(
            so_far.sent + sent[it], so_far.followed + followed[it], so_far.corrected + corrected[it]
        )
    if len(_counted) >= _KEPT:
        _counted.clear()
    _counted[state] = totals
    return totals
