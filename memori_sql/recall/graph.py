"""The graph source: what is within two hops of the entities that a question names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from memori_sql.identity import Viewer
from memori_sql.results import Edge
from memori_sql.store import Connection, graph, memories
from memori_sql.store.graph import Link
from memori_sql.system import clock
from memori_sql.types import SearchFilter, Stored, slot_for

_PULL = {1: 0.55, 2: 0.45}  # the relevance that a path of so many hops gives
_FAN_DAMPING = 0.15  # an entity that everything is linked to says little about any one link
_SEARCHED = 50  # edges at each hop
_LISTED = 10_000


class Hop(NamedTuple):
    link: Link
    row: Stored
    hops: int
    forwards: bool
    fan: int  # how many paths there were to choose from

    @property
    def reached(self) -> str:
        return self.link.target_slot if self.forwards else self.link.source_slot


def linked(connection: Connection, caller: Viewer, names: Set[str], wanted: SearchFilter) -> dict[Stored, float]:
    """The relevance of the memories that state an edge on the way, or that mention a direct neighbour."""
    if not names or not (first := graph.links(connection, caller, names, wanted.as_of, _SEARCHED)):
        return {}
    mentioned = graph.mentions(connection, caller, _ends(first) - names, _SEARCHED)
    layers = _layers(connection, caller, names, first, 2, wanted, _SEARCHED)
    ids = {link.memory_id for links in layers for link in links} | {it for _, it in mentioned}
    rows = _holding(connection, caller, ids, wanted)
    steps = list(_walk(names, layers, rows))
    near = _fans(step for step in steps if step.hops == 1 and step.reached not in names)
    mentions = [(slot, rows[it]) for slot, it in mentioned if slot in near and it in rows]
    counts = Counter(slot for slot, _ in mentions)
    paths = [(step.row, step.hops, step.fan) for step in steps]
    paths += [(row, 2, near[slot] * max(1, counts[slot] - 1)) for slot, row in mentions]
    return dict(sorted((row, _PULL[hops] / fan**_FAN_DAMPING) for row, hops, fan in paths))  # the strongest is last


def neighbours(connection: Connection, caller: Viewer, entity: str, hops: int, wanted: SearchFilter) -> list[Edge]:
    start = {slot_for(entity, "")}
    first = graph.links(connection, caller, start, wanted.as_of, _LISTED)
    layers = _layers(connection, caller, start, first, hops, wanted, _LISTED)
    rows = _holding(connection, caller, {link.memory_id for links in layers for link in links}, wanted)
    return [
        Edge(
            source=link.source,
            relation=link.relation,
            target=link.target,
            neighbour=link.target if forwards else link.source,
            hops=hop,
            memory=row.public(),
        )
        for link, row, hop, forwards, _ in _walk(start, layers, rows)
    ]


def _ends(links: Iterable[Link]) -> set[str]:
    return {slot for link in links for slot in (link.source_slot, link.target_slot)}


def _layers(
    connection: Connection,
    caller: Viewer,
    start: Set[str],
    first: list[Link],
    hops: int,
    wanted: SearchFilter,
    most: int,
) -> list[list[Link]]:
    """The edges at each hop, whether their memories hold or not."""
    layers, seen = [first], set(start)
    while len(layers) < hops and (frontier := _ends(layers[-1]) - seen):
        layers.append(graph.links(connection, caller, frontier, wanted.as_of, most))
        seen |= frontier
    return layers


def _walk(start: Set[str], layers: Sequence[Sequence[Link]], rows: Mapping[int, Stored]) -> Iterator[Hop]:
    frontier: Mapping[str, int] = dict.fromkeys(start, 1)
    behind: set[str] = set()
    for hop, links in enumerate(layers, 1):
        ways = [
            (link, near)
            for link in links
            if link.memory_id in rows and behind.isdisjoint((link.source_slot, link.target_slot))
            if (near := link.source_slot if link.source_slot in frontier else link.target_slot) in frontier
        ]
        degree = Counter(near for _, near in ways)
        steps = [
            Hop(link, rows[link.memory_id], hop, near == link.source_slot, frontier[near] * degree[near])
            for link, near in ways
        ]
        yield from steps
        behind.update(frontier)
        frontier = _fans(step for step in steps if step.reached not in behind)


def _fans(steps: Iterable[Hop]) -> dict[str, int]:
    """For each entity reached, the fan of the narrowest path to it."""
    return {step.reached: step.fan for step in sorted(steps, key=lambda step: -step.fan)}


def _holding(connection: Connection, caller: Viewer, ids: Set[int], wanted: SearchFilter) -> dict[int, Stored]:
    """An edge holds when its memory does: that is valid at the time, and not shadowed now."""
    if wanted.as_of:
        now, valid = clock.now(), SearchFilter(as_of=wanted.as_of)
        return {row.id: row for row in memories.by_ids(connection, caller, ids) if memories.passes(row, valid, now)}
    slots = {row.slot for row in memories.active(connection, caller, ids)}
    return {row.id: row for row in memories.in_force_at(connection, caller, slots).values() if row.id in ids}
