"""The entities that memories mention, and the relations that they state between them."""

from collections.abc import Sequence

from sqlalchemy import Connection, insert

from memori_sql.identity import Scope, digest
from memori_sql.model import Entity, Relation, Stored, slot_for
from memori_sql.store.tables import ENTITIES, RELATIONSHIPS


def attach(connection: Connection, memory: Stored, entities: Sequence[Entity], relations: Sequence[Relation]) -> None:
    ends = [Entity(name, "thing") for relation in relations for name in (relation.source, relation.target)]
    by_slot = {slot_for(entity.name, ""): entity for entity in (*ends, *entities)}
    common = {"memory_id": memory.id, "namespace": memory.namespace}
    if by_slot:
        owner = digest(Scope.of(memory))
        rows = [{"slot": slot, "owner": owner, "name": it.name, "type": it.type} for slot, it in by_slot.items()]
        connection.execute(insert(ENTITIES), [common | row for row in rows])
    if edges := {(slot_for(edge.source, ""), edge.relation, slot_for(edge.target, "")) for edge in relations}:
        rows = [dict(zip(("source", "relation", "target"), edge, strict=True)) for edge in sorted(edges)]
        connection.execute(insert(RELATIONSHIPS), [common | row for row in rows])
