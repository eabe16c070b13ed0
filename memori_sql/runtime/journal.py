"""Writes turns to the database in order, and through the spool while it is away."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, NamedTuple
from uuid import uuid4

from memori_sql import identity
from memori_sql.errors import RejectedError, StorageError, log
from memori_sql.experience import outcomes
from memori_sql.identity import Scope
from memori_sql.runtime.spool import Spool, Write
from memori_sql.settings import Settings
from memori_sql.sql.statements import find_sql
from memori_sql.store import Connection, choices, steps, turns, versions
from memori_sql.store.database import Database
from memori_sql.system import clock
from memori_sql.system.loop import Loop
from memori_sql.text import phrases, verdicts
from memori_sql.text.question import without_block
from memori_sql.text.secrets import redact
from memori_sql.text.strings import LONGEST_MESSAGE, clip, storable
from memori_sql.types import Given, Report, Stored, Turn

_BATCH = 50
_USES_BATCH = 200
_ANSWER_DUE = timedelta(minutes=2)  # after that, a turn is learned from without the rest of its answer
_COUNT_USES_EVERY = 5.0
_LONGEST_PAUSE = 5.0
_MOST_OFFERED = 1_000
_VOID = "void"  # the status of a turn that is taken back


def kept(text: str) -> str:
    """Chat text as it is stored."""
    return redact(storable(without_block(clip(text, LONGEST_MESSAGE))))


def new_turn(caller: Scope, question: str, route: str | None, settings: Settings, message: str = "") -> Turn:
    """`message` is the whole of it, if `question` is only a guess at the person's part."""
    question, message = kept(question), kept(message).strip()
    is_to_be_read = bool(question or message) and (
        settings.extractor == "llm"
        or (settings.extractor == "rules" and bool(phrases.taught(question) or verdicts.intent(question)))
    )
    status = "pending" if is_to_be_read else "done"
    turn = Turn(uuid4().hex, *caller, question, None, None, route, status, clock.now())
    return turn._replace(
        datasource=identity.datasource() or None, message=None if message in ("", question) else message
    )


def answered(turn: Turn, answer: str) -> Turn:
    answer = kept(answer)
    return turn._replace(answer=answer or None, sql=find_sql(answer))


class Entry(NamedTuple):
    """What a call is to its turn. With an answer, it makes a `Write`."""

    turn: Turn
    is_step: bool = False  # of a turn that an earlier call began
    reports: Sequence[Report] = ()  # on earlier steps
    is_aside: bool = False  # a chart or a title, which does not replace the turn's answer
    of_turn: str = ""  # the uid of its turn, if that is known


@dataclass(eq=False)
class _Queued:
    write: Write
    since: float = field(default_factory=time.monotonic)
    is_safe: Future[None] = field(default_factory=Future)  # in the database, or in the spool


class Journal:
    """One thread writes for all callers, so that turns keep their order and a burst shares one commit."""

    def __init__(self, database: Database, settings: Settings, on_written: Callable[[], None]) -> None:
        self._database = database
        self._settings = settings.database
        self._on_written = on_written
        self._offered: dict[tuple[Scope, int], tuple[Sequence[Report], Given]] = {}
        self._lock = threading.RLock()
        self._writes: list[_Queued] = []
        self._spool = Spool(database.address, settings.database)
        # While the spool has writes, they go before the queued ones. While it is "filling", new ones join them.
        self._spooling: Literal["no", "filling", "emptying"] = "no"
        self._uses: Counter[tuple[Scope, int]] = Counter()
        self._uses_due = 0.0
        self._loop = Loop("recording turns", self._step, longest_pause=_LONGEST_PAUSE)
        self.dropped = 0
        self._look_at_spool()

    def _look_at_spool(self) -> None:
        """For what another process has left there."""
        with self._lock:
            if self._spooling == "no" and self._spool.names():
                self._spooling = "filling"
                self.spill()

    @property
    def _is_spooling(self) -> bool:
        return self._spooling != "no"

    @property
    def held(self) -> int:
        with self._lock:
            return len(self._writes) + (len(self._spool.names()) if self._is_spooling else 0)

    @property
    def error(self) -> str | None:
        """Why writes are held, if they are."""
        return self._loop.error

    def write(self, entry: Entry, answer: str, given: Given | None, *, final: bool) -> tuple[Future[None], float]:
        """Queue a write. Gives a future for its being safe, and the seconds that it is worth waiting."""
        turn = answered(entry.turn, answer)
        turn = turn._replace(answer=None) if entry.is_aside else turn
        ready_at = turn.created_at if final else clock.now() + _ANSWER_DUE
        return self._queue(Write(turn, ready_at, entry.is_step, tuple(entry.reports), given, entry.of_turn))

    def take_back(self, turn: Turn) -> tuple[Future[None], float]:
        """Delete the turn, if it was written when its stream opened."""
        return self._queue(Write(turn._replace(question="", message=None, status=_VOID), clock.now(), True, (), None))

    def _queue(self, write: Write) -> tuple[Future[None], float]:
        queued = _Queued(write)
        queued.is_safe.set_running_or_notify_cancel()  # a caller that gives up must not cancel it
        with self._lock:
            behind = queued.since - self._writes[0].since if self._writes else 0.0
            self._writes.append(queued)
            if self._spooling == "filling":
                self.spill()
        self._loop.wake()
        return queued.is_safe, max(0.0, self._settings.deadline_seconds - behind)

    def spill(self) -> None:
        """Move the writes that the database has not taken yet to the spool."""
        with self._lock:
            waiting, self._writes = self._writes, []
            self._spooling = "filling" if waiting or self._is_spooling else "no"
            for write, is_safe in ((it.write, it.is_safe) for it in waiting):
                if not self._spool.put(write._replace(reports=tuple(map(outcomes.storable_report, write.reports)))):
                    self.dropped += 1
                    if self.dropped.bit_count() == 1:
                        log.warning("the database is away, and there is no room left: %d writes dropped", self.dropped)
                is_safe.set_result(None)
        if self._is_spooling:
            self._loop.wake()

    def erase(self, user: Scope) -> None:
        with self._lock:
            self._spool.erase(user)

    def offered(self, caller: Scope, question: str, reports: Sequence[Report], given: Given) -> None:
        """Keep what an explicit recall gave, for the turn that is probably recorded next."""
        with self._lock:
            self._offered[caller, hash(kept(question))] = reports, given
            if len(self._offered) > _MOST_OFFERED:
                del self._offered[next(iter(self._offered))]

    def write_now(self, turn: Turn, told: Sequence[Report]) -> int:
        """For explicit calls, which would rather hear of a failure than have the turn held. A uid is stored once."""
        with self._lock:
            reports, given = self._offered.pop((Scope.of(turn), hash(turn.question)), ((), None))
        reports = reports or told
        with self._database.write(Scope.of(turn)) as connection:
            if stored := turns.with_uid(connection, Scope.of(turn), turn.uid):
                return stored.id
            turn = turn._replace(created_at=clock.now())  # under the lock, so that times are in the order of commits
            follows = outcomes.overheard(connection, turn, reports)
            turn_id = turns.add(connection, turn, turn.created_at)
            _add_step(connection, turn_id, turn, given, follows, is_new=True)
        self._on_written()
        return turn_id or 0

    def unwritten(self, user: Scope) -> list[Write]:
        """The user's writes that the database has not taken yet, oldest first."""
        with self._lock:
            writes = [*self._spool.own(), *(it.write for it in self._writes)]
        return [write for write in writes if Scope.of(write.turn)[:2] == user[:2]]

    def count_uses(self, used: Iterable[Stored]) -> None:
        """Counts are gathered and written now and then, so that recall itself writes nothing."""
        with self._lock:
            first = not self._uses
            self._uses.update((Scope(row.namespace, row.user_id), row.id) for row in used)
            if first and self._uses:
                self._uses_due = time.monotonic() + _COUNT_USES_EVERY
                self._loop.wake()

    def flush(self, timeout: float) -> bool:
        self._look_at_spool()
        return not (self._is_spooling or self._writes or self._uses) or self._loop.flush(timeout)

    def catch_up(self) -> None:
        """Before a read that should see the calls so far. It waits no longer than one of them would."""
        self.flush(self._settings.deadline_seconds)

    def close(self) -> None:
        self._loop.close()
        if held := self.held:
            log.warning("closing with %d writes in the spool, for the next process to store", held)

    def _step(self) -> float | None:
        try:
            while self._is_spooling and not self._loop.is_closed:
                self._write_spooled()
            for _ in range(0, len(self._writes), _BATCH):
                self._write_queued()
            if self._uses and (self._loop.is_hurried or time.monotonic() >= self._uses_due):
                self._write_uses()
        except StorageError:
            self.spill()
            raise
        return max(0.0, self._uses_due - time.monotonic()) if self._uses else None

    def _write_queued(self) -> None:
        with self._lock:
            batch = [] if self._is_spooling else self._writes[:_BATCH]
        self._write([it.write for it in batch])
        with self._lock:
            for queued in (it for it in batch if it in self._writes):  # unless it was spilled meanwhile
                self._writes.remove(queued)
                queued.is_safe.set_result(None)

    def _write_spooled(self) -> None:
        with self._lock:
            names = self._spool.names()
            batch = {name: self._spool.read(name) for name in names[:_BATCH]}
            # The last batch is joined by no more, or a busy process would never find the spool empty.
            self._spooling = "filling" if len(names) > _BATCH else "emptying"
        self._write(list(filter(None, batch.values())))
        with self._lock:
            for name in batch:
                self._spool.remove(name)
            self._spooling = "no" if self._spooling == "emptying" else "filling"

    def _write(self, batch: Sequence[Write]) -> None:
        """A write that can never succeed is dropped, or it would block every one behind it."""
        if not batch:
            return
        try:
            with self._database.write(*(Scope.of(write.turn) for write in batch)) as connection:
                for write in batch:
                    _store(connection, write)
        except RejectedError as error:
            if len(batch) == 1:
                log.warning("a turn is dropped: %s", error)
                self.dropped += 1
                return
            for write in batch:
                self._write([write])
        self._on_written()

    def _write_uses(self) -> None:
        with self._lock:
            counted, self._uses_due = list(self._uses.items()), time.monotonic() + _COUNT_USES_EVERY
        for start in range(0, len(counted), _USES_BATCH):
            uses = Counter(dict(counted[start : start + _USES_BATCH]))
            with self._database.write(*(owner for owner, _ in uses)) as connection:
                versions.count_uses(connection, {row: times for (_, row), times in uses.items()}, clock.now())
            with self._lock:
                self._uses -= uses


def _store(connection: Connection, write: Write) -> None:
    """A stream is written twice, and so may be a write whose first outcome was unknown.

    Nothing is stored for a user who was erased since the call began: the turn is then neither found nor added.
    """
    turn, caller = write.turn, Scope.of(write.turn)
    if turn.status == _VOID:
        turns.remove(connection, turn)
        return
    begun = turns.with_uid(connection, caller, write.of_turn) if write.of_turn else None
    if write.is_step and not write.of_turn:
        begun = turns.under_way(connection, caller, turn.question or None, turn.created_at)
    if begun:
        is_new = all(step.uid != turn.uid for step in steps.of_turn(connection, begun.id))
        turn_id = turns.answer(connection, turn._replace(uid=begun.uid), write.ready_at, more_steps=int(is_new))
    elif turn_id := turns.add(connection, turn._replace(uid=write.of_turn or turn.uid), write.ready_at):
        is_new = True
    else:  # it was written before
        is_new, turn_id = False, turns.answer(connection, turn, write.ready_at, more_steps=0)
    follows = outcomes.overheard(connection, turn, write.reports) if is_new else None
    _add_step(connection, turn_id, turn, write.given, follows, is_new=is_new)


def _add_step(
    connection: Connection, turn_id: int | None, call: Turn, given: Given | None, follows: int | None, *, is_new: bool
) -> None:
    if turn_id:
        steps.put(connection, turn_id, call, given, follows)
        if is_new and given and given.choices:
            choices.add(connection, turn_id, call, given.choices)
