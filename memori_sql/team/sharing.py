"""Makes one user's memory the team's."""

import json
from dataclasses import replace

from memori_sql.errors import InvalidInputError
from memori_sql.identity import Scope
from memori_sql.learn import edits, review
from memori_sql.store import Connection, comparable, graph, versions
from memori_sql.store.audit import Actor
from memori_sql.system import clock
from memori_sql.team.likeness import Likeness
from memori_sql.types import OBSERVED, SYNONYM_OF, WITHDRAWN, Draft, Stored


def share(connection: Connection, row: Stored, by: Scope, *, locked: bool) -> Stored:
    """Call it inside `Database.write` for the namespace and for the row's user."""
    if not row.user_id:
        raise InvalidInputError(f"memory {row.id} is the team's already")
    if row.status != "active" or row.has_lapsed(clock.now()):
        raise InvalidInputError(f"memory {row.id} is not in force, so it cannot be shared")
    if row.source == OBSERVED or row.text.startswith(WITHDRAWN):
        raise InvalidInputError(f"memory {row.id} is only a note about its user, so it cannot be shared")
    now, actor, team = clock.now(), Actor.of(by), Scope(row.namespace)
    draft = edits.completed(
        replace(
            Draft.like(row),
            locked=locked,
            expires_at=None if row.session_id else row.expires_at,
            sources=(),
            suspends=None,
            relations=tuple(graph.stated_by(connection, row.id)),
            shadows=row.slot if row.category or row.datasource else None,
        )
    )
    others = comparable.rows(connection, row.namespace, to=row)
    likeness = Likeness(connection, row.namespace)
    group = next(it for it in likeness.groups({row, *others}) if row in it)
    alike = [it for it in group if likeness.is_a_sure_copy(it, row)]
    held = (versions.latest(connection, team, slot) for slot in (row.slot, draft.slot))
    twins = [it for it in others if not it.user_id and (it.lineage == row.suspends or (it in alike and it.standing))]
    replaced = list(dict.fromkeys(it for it in (*held, *twins) if it and it.status == "active"))
    if (lock := next((it for it in replaced if it.locked), None)) and not locked:
        raise InvalidInputError(f"it would replace memory {lock.id}, which is locked; pass locked=True (or --locked)")
    if lock and lock.filters and not draft.sql:
        raise InvalidInputError(f"it would replace the locked memory {lock.id}, and has no SQL to enforce in its place")
    if rule := next((it for it in review.contradicted(connection, team, draft) if it not in replaced), None):
        raise InvalidInputError(f"it contradicts memory {rule.id}, “{rule.text}”; change that one first")
    copies = [it for it in alike if it.user_id and it != row]
    versions.close(connection, [it.id for it in (row, *replaced)], "superseded", now, actor)
    versions.close(connection, [it.id for it in copies], "merged", now, actor)
    # In the place of the team's, it carries on that one's history, so that its old fragment is known as superseded.
    shared = versions.open_version(connection, team, draft, now, follows=[*replaced, row][0], actor=actor)
    for old in (it for it in replaced if shared.expires_at and not it.has_lapsed(shared.expires_at)):
        returning = replace(Draft.like(old), starts_at=shared.expires_at)
        versions.open_version(connection, team, returning, now, follows=old, actor=actor)
    for old in (it for it in replaced if it.slot != shared.slot):
        versions.move_overrides(connection, old, shared.slot)
    for copy in (it for it in copies if it.key and shared.key and not it.standing and it.slot != shared.slot):
        versions.open_version(connection, Scope.of(copy), _synonym(copy, shared), now, follows=copy, actor=actor)
    return shared


def _synonym(copy: Stored, shared: Stored) -> Draft:
    """A user who had their own word for it keeps the word."""
    draft = Draft(text=f"{copy.key}: the same as {shared.key}", kind="term", key=copy.key, source=copy.source)
    return replace(draft, metadata=json.dumps({SYNONYM_OF: [shared.key]}), taught_by=copy.taught_by)
