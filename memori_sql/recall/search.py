"""Finds memories by their words and by their keys."""

from collections.abc import Iterable, Sequence
from itertools import islice

from memori_sql import clock
from memori_sql.identity import Scope
from memori_sql.model import Filter, Stored, in_force
from memori_sql.recall import scoring
from memori_sql.recall.scoring import Hit
from memori_sql.settings import Settings
from memori_sql.store import Connection, memories
from memori_sql.text import words
from memori_sql.text.cleaning import clip
from memori_sql.text.teaching import READ_LIMIT

_MOST_TERMS = 300
_CANDIDATES = 40
_DEEPEST_DEPENDENCY = 4
_EVERYTHING = Filter()


def search(
    connection: Connection, caller: Scope, query: str, wanted: Filter, limit: int, settings: Settings
) -> list[tuple[Stored, float | None]]:
    """The best matches with their scores, or without a query the newest memories."""
    if not query.strip():
        return [(row, None) for row in islice(memories.listing(connection, caller, wanted), limit)]
    hits = matching(connection, caller, query, limit, settings, wanted)
    if not wanted.as_of and wanted.status == "active":
        winners = in_force(memories.in_slots(connection, caller, {hit.row.slot for hit in hits}))
        hits = [hit for hit in hits if winners.get(hit.row.slot, hit.row).id == hit.row.id]
    return [(hit.row, hit.score) for hit in hits[:limit]]


def matching(
    connection: Connection, caller: Scope, query: str, least: int, settings: Settings, wanted: Filter = _EVERYTHING
) -> list[Hit]:
    """Memories that share terms with the query, best first: at least `least`, if there are that many."""
    in_order = words.terms(clip(query, READ_LIMIT))[-_MOST_TERMS:]
    asked = list(dict.fromkeys(in_order))
    if not asked:
        return []
    if wanted.as_of or wanted.status != "active":  # the index holds only active rows
        postings, rows = _postings_of(memories.listing(connection, caller, wanted), asked)
    else:
        postings = memories.postings(connection, caller, asked)
        rows = memories.count(connection, caller) if postings else 0
    weights = scoring.Weights(in_order, postings, rows)
    ids = scoring.shortlist(postings, weights)
    now = clock.now()
    found: list[Stored] = []
    enough = max(_CANDIDATES, 4 * least)
    start, page = 0, enough
    while start < len(ids) and len(found) < enough:
        read = memories.by_ids(connection, caller, ids[start : start + page])
        found += [row for row in read if memories.passes(row, wanted, now)]
        start, page = start + page, 2 * page
    usual_length = sum(row.terms.count(" ") + 1 for row in found) / max(len(found), 1)
    hits = [scoring.hit(row, scoring.relevance(row, weights, usual_length), now, settings) for row in found]
    return sorted(hits, key=lambda hit: (-round(hit.score, 6), -hit.row.id))


def _postings_of(rows: Iterable[Stored], asked: Sequence[str]) -> tuple[dict[str, list[int]], int]:
    postings: dict[str, list[int]] = {}
    count = 0
    for count, row in enumerate(rows, 1):  # noqa: B007
        for term in set(row.terms.split()).intersection(asked):
            postings.setdefault(term, []).append(row.id)
    return postings, count


def named(connection: Connection, caller: Scope, question: str) -> list[Stored]:
    """The memories whose keys the question names, longest key first, then those that they name in turn."""
    found: list[Stored] = []
    tried: set[str] = set()
    texts = [clip(question, READ_LIMIT)]
    for _ in range(_DEEPEST_DEPENDENCY + 1):
        slots = set().union(*map(words.names_in, texts)) - tried
        tried |= slots
        rows = sorted(
            in_force(memories.in_slots(connection, caller, slots)).values(), key=lambda row: (-len(row.slot), -row.id)
        )
        found += rows
        texts = [clip(row.text, 500) for row in rows[:20]]
    return found
