"""The counts behind `stats`."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, String, Table, cast, func, select

from memori_sql.results import Score
from memori_sql.store import audit, dialect
from memori_sql.store.memories import M
from memori_sql.store.steps import OUTCOME, S
from memori_sql.store.tables import AUDIT, MEMORIES, STEPS, TEST_RUNS, TURNS
from memori_sql.store.turns import OF_A_PERSON, T
from memori_sql.types import OBSERVED

MOST_CALLS = 50_000


class CallFigures(NamedTuple):
    day: str
    turn_id: int
    route: str | None
    recall_ms: float | None
    tokens: int | None
    resent_tokens: int | None
    outcome: str | None
    has_sql: bool
    is_checked: bool
    is_violating: bool | None


class Figures:
    def __init__(self, connection: Connection, namespace: str, user_id: str | None, since: datetime) -> None:
        self._connection = connection
        self._namespace = namespace
        self._user_id = user_id
        self._since = since

    def _of(self, table: Table) -> list[ColumnElement[bool]]:
        whose = [] if self._user_id is None else [table.c.user_id == self._user_id]
        return [table.c.namespace == self._namespace, *whose]

    def _day(self, moment: ColumnElement[datetime]) -> ColumnElement[str]:
        is_sqlite = self._connection.dialect.name == "sqlite"
        return (
            func.substr(moment, 1, 10, type_=String)
            if is_sqlite
            else cast(func.date(func.timezone("UTC", moment)), String)
        )

    def spread(self) -> Sequence[Any]:
        """The count of memories for each status, kind and importance."""
        groups = (M.status, M.kind, M.importance)
        found = select(*groups, func.count()).where(*self._of(MEMORIES), M.source != OBSERVED).group_by(*groups)
        return self._connection.execute(found).all()

    def growth(self) -> dict[str, int]:
        """New memories, and not their later versions."""
        new = (M.valid_from >= self._since, M.first_id.is_(None), M.source != OBSERVED)
        days = select(self._day(M.valid_from).label("day")).where(*self._of(MEMORIES), *new).subquery()
        return dict(self._connection.execute(select(days, func.count()).group_by(days.c.day)).all())

    def turns(self) -> Sequence[int]:
        """How many there are, their users, and their extraction calls' successes, failures and tokens."""
        sums = (func.sum(it) for it in (T.extractions, T.extraction_failures, T.extraction_tokens))
        found = select(func.count().filter(OF_A_PERSON), func.count(T.user_id.distinct()), *sums)
        row = self._connection.execute(found.where(*self._of(TURNS), T.created_at >= self._since)).one()
        return [int(it or 0) for it in row]

    def learning_cost(self) -> tuple[float, int]:
        """In dollars, and the tokens that have no price."""
        found = select(func.sum(T.extraction_cost), func.sum(T.extraction_tokens).filter(T.extraction_cost.is_(None)))
        cost, unpriced = self._connection.execute(found.where(*self._of(TURNS), T.created_at >= self._since)).one()
        return cost or 0.0, int(unpriced or 0)

    def last_test(self) -> Score | None:
        found = select(*TEST_RUNS.c[1:]).where(TEST_RUNS.c.namespace == self._namespace)
        row = self._connection.execute(found).mappings().first()
        return Score(**row) if row else None

    def calls(self) -> list[CallFigures]:
        verdicts = S.verdicts.is_not(None), S.verdicts.contains('"violated"')
        own = S.turn_id, T.route, S.recall_ms, S.tokens, S.resent_tokens, OUTCOME, S.sql.is_not(None)
        found = select(self._day(T.created_at), *own, *verdicts).join_from(STEPS, TURNS)
        recent = found.where(*self._of(TURNS), T.created_at >= self._since).order_by(S.id.desc()).limit(MOST_CALLS)
        return list(map(CallFigures._make, self._connection.execute(recent)))

    def duplicates(self) -> int:
        avoided = (AUDIT.c.action.in_([audit.RESTATED, "merged"]), AUDIT.c.at >= self._since)
        return self._connection.execute(select(func.count()).where(*self._of(AUDIT), *avoided)).scalar_one()


def keep_score(connection: Connection, namespace: str, score: Score) -> None:
    insert = dialect.of(connection).insert(TEST_RUNS).values(namespace=namespace, **asdict(score))
    connection.execute(insert.on_conflict_do_update(index_elements=["namespace"], set_=asdict(score)))
