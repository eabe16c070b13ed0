"""Gathers what the extraction model is shown beside the new turns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain

from memori_sql.identity import Scope
from memori_sql.recall import retrieval
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.sitting import SITTING
from memori_sql.recall.snapshot import Entry
from memori_sql.recall.tables import tables_of
from memori_sql.recall.view import View
from memori_sql.settings import Settings
from memori_sql.sql import datasources
from memori_sql.sql.catalog import Catalog
from memori_sql.sql.datasources import is_elsewhere
from memori_sql.sql.outline import outline
from memori_sql.store import Connection, catalogs, turns
from memori_sql.text import words
from memori_sql.text.strings import READ_LIMIT, clip
from memori_sql.types import Stored, Turn

_EARLIER_TURNS = 2
_A_WEEKEND = timedelta(days=3, hours=12)  # after which a message no longer answers the exchange before it
_LATER_TURNS = 40
_BEST_MATCHES = 6
_MOST_WAITING = 20
_FEW = 60  # memories in all, of which the team's are shown too
_LONGEST_TABLE = 4_000  # characters
_LONGEST_SCHEMA = 8_000
_FOR_MEMORIES = 12_000
_AROUND_A_MEMORY = 60


@dataclass(frozen=True)
class Context:
    turns: Sequence[Turn]  # the new ones, all of one caller
    before: Sequence[Turn]
    later: Sequence[Turn]  # learned from already, if the new ones were parked or stored late
    is_overruled: bool  # something that the new ones taught on an earlier run has been ended since
    known: Sequence[Entry]  # an operation's target counts these from 1
    has_every_rule: bool
    tables: Sequence[str]
    catalog: Catalog

    def memory(self, number: int | None) -> Stored | None:
        return self.known[number - 1].row if number and 0 < number <= len(self.known) else None


def gather(connection: Connection, new: Sequence[Turn], settings: Settings, share: float = 1) -> Context:
    """`share` is of the usual room for tables and memories."""
    caller, began = Scope.of(new[0]), new[0].created_at
    earlier = [it for it in turns.exchanges(caller, began).get(connection) if it.intent != "program"]
    before = ([it for it in earlier if Scope.of(it) == caller] or earlier)[-_EARLIER_TURNS:]
    before = [it for it in before if began - it.created_at <= (_A_WEEKEND if it is before[-1] else SITTING)]
    named, queries = {it.datasource for it in new}, "; ".join(it.sql for it in new if it.sql)
    catalog = catalogs.in_force(
        connection, caller, named.pop() if len(named) == 1 else None, datasources.in_query(queries)
    )
    view, likeliest = _likeliest(connection, caller, [*reversed(new), *reversed(before)], settings)
    here = (it for it in likeliest if not is_elsewhere(catalog, it.row))
    known = sorted(_that_fit(here, share * _FOR_MEMORIES), key=lambda it: it.row.id)
    taught = {turn.id for turn in new}
    return Context(
        turns=new,
        before=before,
        later=turns.read_since(connection, caller, new[-1].created_at, _LATER_TURNS),
        is_overruled=any(
            row.turn_id in taught and row.valid_to and row.valid_to > new[-1].created_at for row in view.ended
        ),
        known=known,
        has_every_rule=all(it in known or is_elsewhere(catalog, it.row) for it in view.rules),
        tables=_tables(catalog, [*new, *before], [it.row for it in known], share * _LONGEST_SCHEMA),
        catalog=catalog,
    )


def _likeliest(
    connection: Connection, caller: Scope, exchanges: Sequence[Turn], settings: Settings
) -> tuple[View, Iterator[Entry]]:
    """The memories, from those that the exchanges are likeliest to change."""
    view, found = retrieval.view_of(connection, caller), list[Entry]()
    for said in (clip(turn.question, READ_LIMIT) for turn in exchanges):
        hits = retrieval.searched(connection, caller, view, SearchQuery(said), (), settings)
        named = [*view.named(words.names_in(said)), *view.inflected(said)]
        found += [ground for it in named for ground in view.with_grounds(it)]
        found += filter(None, (view.at(hit.row.slot) for hit in hits[:_BEST_MATCHES]))
    waiting = [Entry(row) for status in ("scheduled", "review") for row in view.waiting(status)[-_MOST_WAITING:]]
    rules = sorted(view.rules, key=lambda it: (not it.row.user_id, -it.row.id))
    rest = (entry for entry in view.ranked() if entry.row.user_id or view.size <= _FEW)
    return view, chain(found, waiting, rules, rest)


def _that_fit(entries: Iterator[Entry], room: float) -> list[Entry]:
    """The first always does."""
    found: dict[int, Entry] = {}
    for entry in (it for it in entries if it.row.id not in found):
        room -= _AROUND_A_MEMORY + len(entry.row.text) + len(entry.row.sql or "")
        if room < 0 and found:
            break
        found[entry.row.id] = entry
    return list(found.values())


def _tables(catalog: Catalog, exchanges: Sequence[Turn], known: Sequence[Stored], room: float) -> list[str]:
    """As many as fit, the likeliest taken first. They come in order of name, so that a small schema reads the same."""
    shown = _declared(catalog, catalog.tables, room)
    if len(shown) < len(catalog.tables):
        likely = catalog.likelihoods(" ".join(clip(turn.question, READ_LIMIT) for turn in exchanges))
        used = {it for turn in exchanges for table in outline(turn.sql or "").tables for it in catalog.meant(table)}
        remembered = {table for row in known for table in tables_of(catalog, row)}
        names = sorted(catalog.tables, key=lambda it: (it not in used, -likely.get(it, 0), it not in remembered, it))
        shown = _declared(catalog, names, room)
    return [shown[name] for name in sorted(shown)]


def _declared(catalog: Catalog, names: Iterable[str], room: float) -> dict[str, str]:
    shown = {}
    for name in (it for it in names if catalog.tables[it].columns):
        declared = clip(catalog.tables[name].declaration(is_synced=catalog.is_synced), _LONGEST_TABLE)
        if (room := room - len(declared)) < 0:
            break
        shown[name] = declared
    return shown
