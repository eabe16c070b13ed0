"""What one reply's SQL shows: the verdicts on it, and the tables that its user works with."""

import json
from collections.abc import Mapping, Sequence

from memori_sql.check.verification import Verification
from memori_sql.errors import guard
from memori_sql.experience import analyses
from memori_sql.identity import Scope
from memori_sql.recall import tables
from memori_sql.settings import Settings
from memori_sql.store import Connection, steps, versions
from memori_sql.store.audit import Actor
from memori_sql.store.database import Database
from memori_sql.store.steps import Judged, Step
from memori_sql.system import telemetry
from memori_sql.types import OBSERVED, Draft, Turn

_MOST_TABLES = 10  # of one query
_MOST_COLUMNS = 50  # of one table
_LONGEST_NAME = 128


class Observation:
    """Worked out with no lock held, and then stored."""

    def __init__(self, database: Database, connection: Connection, step: Step, turn: Turn, settings: Settings) -> None:
        self._step, self._turn = step, turn
        self.user = Scope.of(turn).owner("user")
        self._learns = settings.extractor != "off"
        self._verdicts: Sequence[Judged] = ()
        self._columns: Mapping[str, set[str]] = {}
        with guard("checking a reply's SQL", raises_outages=True), database.explaining():
            self._examine(connection, step.sql or "", settings)

    def _examine(self, connection: Connection, sql: str, settings: Settings) -> None:
        verification = Verification.of_step(connection, self._turn, sql)
        verdicts = verification.check(settings, self._step.in_force).verdicts
        self._verdicts = [Judged(it.memory.id, it.outcome, it.reason, it.clause) for it in verdicts]
        catalog, columns = verification.catalog, verification.query.columns() if self._learns else {}
        real = [it for it in columns if 0 < len(it) <= _LONGEST_NAME and (it in catalog.tables or not catalog.tables)]
        self._columns = {table: columns[table] for table in real[:_MOST_TABLES]}

    def store(self, connection: Connection) -> None:
        if steps.judge(connection, self._step, self._verdicts):
            for verdict in self._verdicts:
                telemetry.measure("verdicts", outcome=verdict.outcome)
            if self._learns:
                analyses.keep(connection, self._turn)
            for table, columns in self._columns.items():
                self._note(connection, table, {it for it in columns if len(it) <= _LONGEST_NAME})

    def _note(self, connection: Connection, table: str, columns: set[str]) -> None:
        slot, when = tables.slot_of(table), self._turn.created_at
        row = versions.latest(connection, self.user, slot)
        active = row if row and row.status == "active" else None
        known = json.loads(active.metadata or "{}").get("columns", []) if active else []
        listed = [*known, *sorted(columns.difference(known))][:_MOST_COLUMNS]
        text = f"Works with the table {table}" + (f": {', '.join(listed)}" if listed else "")
        metadata = json.dumps({"columns": listed}, ensure_ascii=False)
        if active is None:
            draft = Draft(
                text=text, kind="entity", key=table, source=OBSERVED, importance="low", metadata=metadata, shadows=slot
            )
            actor = Actor.of(Scope.of(self._turn), OBSERVED)
            versions.open_version(connection, self.user, draft, when, follows=versions.continued(row), actor=actor)
            return
        versions.count_uses(connection, {active.id: 1}, max(when, active.last_used_at))
        if listed != known and active.source == OBSERVED:
            versions.reword(connection, active, text, metadata)
