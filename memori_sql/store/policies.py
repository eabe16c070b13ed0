"""The trainings of each namespace's selectors."""

import json
from collections.abc import Collection, Mapping

from sqlalchemy import Connection, bindparam, delete, insert, select, text, update

from memori_sql.identity import Scope
from memori_sql.results import Policy
from memori_sql.store.reads import Read, Rows
from memori_sql.store.tables import POLICIES
from memori_sql.types import Horizon, ReadOnly

P = POLICIES.c
_SERVING = (
    select(P.status, P.user_id, P.weights)
    .where(
        P.namespace == bindparam("namespace"), P.horizon == bindparam("horizon"), text("status IN ('live', 'trial')")
    )
    .order_by(P.id)
)


def serving(caller: Scope, horizon: Horizon) -> Read[dict[str, Mapping[str, float]]]:
    """The weights that bear on a caller's choices, by their status. What is live for another is on trial for them."""

    def by_status(rows: Rows) -> dict[str, Mapping[str, float]]:
        return {status if user in ("", caller.user_id) else "trial": json.loads(it) for status, user, it in rows}

    return Read(_SERVING, {"namespace": caller.namespace, "horizon": horizon}, by_status)


def history(connection: Connection, namespace: str, horizon: Horizon) -> list[Policy]:
    """Latest first."""
    columns = (it for it in POLICIES.c if it is not P.namespace)
    found = select(*columns).where(P.namespace == namespace, P.horizon == horizon).order_by(P.id.desc())
    rows = connection.execute(found).mappings()
    return [Policy(**{**row, "weights": ReadOnly(json.loads(row["weights"]))}) for row in rows]


def add(connection: Connection, namespace: str, policy: Policy) -> None:
    values = {name: getattr(policy, name) for name in Policy.__slots__ if name != "id"}
    connection.execute(
        insert(POLICIES).values(values | {"namespace": namespace, "weights": json.dumps(policy.weights)})
    )


def set_status(connection: Connection, ids: Collection[int], status: str) -> None:
    connection.execute(update(POLICIES).where(P.id.in_(ids)).values(status=status))


def discard(connection: Connection, ids: Collection[int]) -> None:
    connection.execute(delete(POLICIES).where(P.id.in_(ids)))
