"""The view of whoever runs the database, across its users. The command and the inspector share it."""

import getpass
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Literal, NamedTuple

from memori_sql import arguments
from memori_sql.api import Memori, Who, caller_of, runtime_of
from memori_sql.apps.facets import Facets, Use
from memori_sql.errors import InvalidInputError, NotFoundError
from memori_sql.identity import Scope, checked_id
from memori_sql.recall import tables
from memori_sql.results import Explanation
from memori_sql.store import catalogs, overview, upkeep
from memori_sql.store.audit import UNDID
from memori_sql.store.overview import Outline, Wanted
from memori_sql.system import clock
from memori_sql.text import words
from memori_sql.text.plain_json import plain
from memori_sql.types import STANDING_KINDS, Kind, Memory, Status, Stored, Turn

Tier = Literal["standing", "short-term", "long-term"]


class Query(NamedTuple):
    """Which memories to list."""

    q: str = ""
    kind: Kind | None = None
    tier: Tier | None = None
    status: str = "active"  # or "all"
    owner: Literal["team", "user"] | None = None
    table: str | None = None
    source: str | None = None
    use: Use | None = None
    rules_first: bool = False

    @property
    def facets(self) -> dict[str, str]:
        chosen = {"kind": self.kind, "source": self.source, "use": self.use, "table": (self.table or "").lower()}
        return {name: it for name, it in chosen.items() if it}


def login() -> str:
    """The name under which the changes of whoever runs this process are logged."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "admin"


class Admin:
    """One namespace; with a user, only what is theirs or shared."""

    def __init__(self, memori: Memori, namespace: str | None = None, user_id: str | None = None) -> None:
        self.memori = memori
        self.namespace = caller_of(memori, {"namespace": namespace}).namespace
        self.user_id = None if user_id is None else checked_id("user", user_id)
        self.database = runtime_of(memori).database

    def directory(self) -> dict[str, list[str]]:
        with self.database.read() as connection:
            namespaces = sorted({self.namespace, *upkeep.namespaces(connection)})
            return {"namespaces": namespaces, "users": overview.users(connection, self.namespace)}

    def memories(self, query: Query, limit: int = 50, offset: int = 0) -> list[dict[str, Any]]:
        """Each as `Memory` has it, with its tier."""
        wanted = self._wanted(query)
        if wanted.status == "withheld" or query.facets.keys() - {"kind"}:
            ids = self.ids(query)[offset : offset + limit]
            with self.database.read() as connection:
                rows = sorted(overview.by_ids(connection, self.namespace, ids), key=lambda it: ids.index(it.id))
        else:
            with self.database.read() as connection:
                rows = overview.memories(connection, wanted, limit, offset)
        return self.shown(rows)

    def ids(self, query: Query) -> list[int]:
        """Of all that match, in the order of the list."""
        rows = self._outlines(self._wanted(query), query.q)
        with self.database.read() as connection:
            return [it.id for it in Facets(connection, self.namespace, self.user_id).narrowed(rows, query.facets)]

    def counts(self, query: Query) -> dict[str, Any]:
        rows = self._outlines(replace(self._wanted(query), kind=None), query.q)
        with self.database.read() as connection:
            facets = Facets(connection, self.namespace, self.user_id)
            return {"total": len(facets.narrowed(rows, query.facets)), **facets.counts(rows, query.facets)}

    def _wanted(self, query: Query) -> Wanted:
        terms = list(dict.fromkeys(words.terms(arguments.string("query", query.q, arguments.LONGEST_MEMORY))))
        return Wanted(
            namespace=self.namespace,
            user_id=self.user_id,
            kind=query.kind,
            tier=query.tier,
            status=None if query.status == "all" else arguments.valid("status", query.status, Status),
            terms=terms or [query.q.strip()] * bool(query.q.strip()),
            owner=query.owner or "",
            rules_first=query.rules_first,
        )

    def _outlines(self, wanted: Wanted, text: str) -> list[Outline]:
        is_withheld = wanted.status == "withheld"
        ids = {it.id for it in self._withheld(text, wanted.kind)} if is_withheld else ()
        with self.database.read() as connection:
            rows = overview.outlines(connection, replace(wanted, status="active") if is_withheld else wanted)
        return [it for it in rows if it.id in ids] if is_withheld else rows

    def shown(self, rows: Sequence[Stored]) -> list[dict[str, Any]]:
        """With the status that each has in effect: it may have lapsed, or use a column that is gone."""
        rows = [it._replace(status="expired") if not it.valid_to and it.has_lapsed(clock.now()) else it for it in rows]
        with self.database.read() as connection:
            known = {it: catalogs.in_force(connection, it) for it in {Scope.of(row).owner("user") for row in rows}}
        return self.with_tiers([tables.tie(known[Scope.of(row).owner("user")], row.public()) for row in rows])

    def _withheld(self, query: str, kind: Any) -> list[Memory]:
        """Each user has a catalog, and so their own of these."""
        users = [self.user_id] if self.user_id else self.directory()["users"] or ["default"]
        wanted: dict[str, Any] = {"limit": 10**6, "kind": kind, "filters": {"status": "withheld"}}
        found = {
            it.id: it
            for user in users
            for it in self.memori.search(query, namespace=self.namespace, user_id=user, **wanted)
        }
        return sorted(found.values(), key=lambda it: -it.id)

    def changes(self, times: Collection[datetime]) -> dict[datetime, tuple[set[int], set[int]]]:
        """The ids that each decision opened, and those that it closed."""
        found = {at: (set[int](), set[int]()) for at in times}
        with self.database.read() as connection:
            for at, action, memory_id in overview.decided(connection, self.namespace, times):
                if action in ("added", "superseded", "forgotten", "merged", "withdrawn"):
                    found[at][action != "added"].add(memory_id)
        return found

    def undone(self, since: datetime) -> set[datetime]:
        """The times of the decisions from then on that were taken back, by an undo that still stands."""
        found: set[datetime] = set()
        with self.database.read() as connection:
            for at, name in overview.undos(connection, self.namespace, since):
                found |= set() if at in found else {datetime.fromisoformat(name.removeprefix(UNDID))}
        return found

    def with_tiers(self, found: Sequence[Memory]) -> list[dict[str, Any]]:
        with self.database.read() as connection:
            promoted = overview.promoted(connection, [it.id for it in found])
        return [plain(it) | {"tier": _tier(it, promoted)} for it in found]

    @property
    def who(self) -> Who:
        return {"namespace": self.namespace, "user_id": self.user_id}

    def row(self, memory_id: object) -> Stored:
        with self.database.read() as connection:
            row = overview.memory(connection, self.namespace, self.user_id, arguments.memory_id(memory_id))
        if row is None:
            raise NotFoundError(f"memory {memory_id} was not found in namespace {self.namespace!r}")
        return row

    def owner(self, memory_id: object) -> Who:
        """The scope in which the public methods reach this memory."""
        return self._reaching(self.row(memory_id))

    def _reaching(self, row: Stored | Memory) -> Who:
        return self.who | _who(row) if row.user_id else self.who

    def waiting(self, memory_id: int) -> Memory:
        memory = self.memori.history(memory_id, **self.owner(memory_id))[-1]
        if memory.status != "review":
            raise InvalidInputError(f"memory {memory_id} does not wait for review: it is {memory.status}")
        return memory

    def settle(self, memory_id: int, *, accept: bool) -> Memory:
        """Accept or reject a memory that waits for review."""
        memory = self.waiting(memory_id)
        who = self._reaching(memory)
        if accept:
            return self.memori.update(memory.id, memory.text, **who)
        self.memori.forget(memory.id, **who)
        return self.memori.history(memory_id, **who)[-1]

    def explain(self, turn_id: int | None) -> Explanation:
        turn = self.turn(turn_id)
        return self.memori.explain(turn.id, **_who(turn))

    def turn(self, turn_id: int | None) -> Turn:
        with self.database.read() as connection:
            if arguments.valid("turn_id", turn_id, arguments.TurnId) is None:
                turn = next(iter(overview.last_turns(connection, self.namespace, self.user_id, 1)), None)
            else:
                turn = overview.turn(connection, self.namespace, self.user_id, turn_id or 0)
        if turn is None:
            raise NotFoundError("there is no turn yet" if turn_id is None else f"turn {turn_id} was not found")
        return turn


def _who(row: Stored | Memory | Turn) -> Who:
    return Who(
        namespace=row.namespace, user_id=row.user_id, agent_id=row.agent_id or None, session_id=row.session_id or None
    )


def _tier(memory: Memory, promoted: set[int]) -> Tier:
    return "standing" if memory.kind in STANDING_KINDS else "short-term" if memory.id in promoted else "long-term"
