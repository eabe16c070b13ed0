"""Stores what a finished turn teaches, and rewards the choices that were made in it. It can be done again."""

from collections.abc import Sequence
from datetime import UTC, datetime

from memori_sql.experience import analyses, episodes, validity
from memori_sql.experience.episodes import Lesson
from memori_sql.identity import Scope
from memori_sql.settings import Settings
from memori_sql.sql.outline import are_same
from memori_sql.store import Connection, choices, fates, memories, steps, turns, versions
from memori_sql.store.audit import Actor
from memori_sql.store.steps import Step
from memori_sql.system import clock
from memori_sql.types import DEFINITION_KINDS, EXPERIENCE, Draft, Stored, Turn

_EVER = datetime(1970, 1, 1, tzinfo=UTC)

Episode = Sequence[tuple[Turn, Sequence[Step]]]


def distil(connection: Connection, turn: Turn, settings: Settings) -> None:
    """Call it inside `Database.write` for the turn's user."""
    if not fates.take(connection, turn.id):
        return
    episode = episode_of(connection, turn)
    taken = [step for _, its in episode for step in its]
    ids = {it.id for step in taken for it in step.trace or ()}
    offered = {row.id: row for row in memories.by_ids(connection, Scope.of(turn), ids)}
    _reward(connection, episode, offered)
    if settings.extractor != "off":
        analyses.keep(connection, turn)
        known = " ".join([*(it.question for it, _ in episode), *(f"{it.text} {it.sql}" for it in offered.values())])
        lessons = list(episodes.lessons(episode[0][0], taken, known))
        named = [offered[it.id] for it in taken[0].trace or () if it.reason == "named" and it.id in offered]
        lessons = [it._replace(holds=False) if _goes_against(it.draft, named) else it for it in lessons]
        holding = {(it.draft.slot, it.draft.sql) for it in lessons if it.holds}
        repairs = {it.correction for it in taken if it.correction == it.ran and it.score is None}  # by no person
        for lesson in lessons:
            if lesson.holds or (lesson.draft.slot, lesson.draft.sql) not in holding:
                _store(connection, turn, lesson, list(offered.values()), is_a_repair=lesson.draft.sql in repairs)


def _goes_against(draft: Draft, named: Sequence[Stored]) -> bool:
    """Whether it is an example that merely ran, and lacks a definition that its question names."""
    definitions = (it for it in named if it.kind in DEFINITION_KINDS)
    merely_ran = draft.kind == "example" and draft.importance == "low"
    return merely_ran and not all(validity.follows(draft.sql or "", it) for it in definitions)


def episode_of(connection: Connection, turn: Turn) -> Episode:
    """The turn, after those that it retries: by asking the same again, or by finding fault and mending the query."""
    episode = [(turn, steps.of_turn(connection, turn.id))]
    for earlier in turns.recent(connection, Scope.of(turn), turn.created_at):
        later, its_steps = episode[0]
        is_repeated = earlier.question == later.question
        if not is_repeated and not any(it.follows == earlier.id for it in its_steps):
            break
        before = steps.of_turn(connection, earlier.id)
        went_wrong = any(it.fate not in (None, "ok") for it in episodes.attempts(before)[-1:])
        if not went_wrong or not (is_repeated or episodes.continues(before, its_steps)):
            break
        episode.insert(0, (earlier, before))
    return episode


def _reward(connection: Connection, episode: Episode, offered: dict[int, Stored]) -> None:
    """What was offered and then led to a success has been used, and is seen to hold."""

    def offer(step: Step, reason: str) -> Stored | None:
        return next((offered.get(it.id) for it in step.trace or () if it.reason == reason), None)

    taken = [step for _, its in episode for step in its]
    for position, (turn, its) in enumerate(episode):
        reward = episodes.final_reward([step for _, rest in episode[position:] for step in rest])
        choices.reward(connection, turn.id, its[0].uid, "episode", reward)
    helped = [offer(taken[0], "example")] if episodes.final_reward(taken) else []
    for before, step in episodes.retries(taken):
        hint = offer(step, "fix")
        choices.reward(connection, step.turn_id, step.uid, "step", episodes.process_reward(before, step, hint))
        helped += [hint] if step.fate in (None, "ok") and episodes.uses(before, step, hint) else []
    when = episode[0][0].created_at
    versions.count_uses(connection, {row.id: 1 for row in helped if row and row.last_used_at < when}, when)


def _store(connection: Connection, turn: Turn, lesson: Lesson, offered: Sequence[Stored], *, is_a_repair: bool) -> None:
    """What a person added, supplied or forgot gives way to no query that merely ran."""
    draft, caller, when = lesson.draft, Scope.of(turn), turn.created_at
    owner, actor = caller.owner("user"), Actor.of(caller, EXPERIENCE)
    last = versions.latest(connection, owner, draft.slot)
    active = last if last and last.status == "active" else None
    is_there = active is not None and are_same(active.sql, draft.sql)
    is_supplied = draft.importance != "low"
    # A person who supplies a query overrules their earlier verdicts on it, but not their later ones.
    since = turn.created_at if is_supplied and not is_a_repair else _EVER
    is_rejected = fates.went_wrong_since(connection, caller, draft.sql or "", since)
    if not lesson.holds or (is_rejected and draft.kind == "example"):
        is_due = is_supplied or not lesson.holds or (active and active.importance == "low")
        if active and is_there and active.source == EXPERIENCE and is_due:
            versions.close(connection, [active.id], "withdrawn", clock.now(), actor)
        return
    if active and is_there and (active.importance != "low" or not is_supplied):
        versions.count_uses(connection, {active.id: 1} if active.last_used_at < when else {}, when)
        return
    verified = [row for row in offered if row.slot == draft.slot and row.importance != "low" and not row.valid_to]
    is_held = verified or (active and (active.source != EXPERIENCE or active.valid_from > when))
    was_forgotten = last and last.status == "forgotten" and last.valid_to and last.valid_to > when
    if was_forgotten or (is_held and not is_supplied):
        return
    versions.close(connection, [active.id] if active else [], "superseded", when, actor)
    follows = active or versions.continued(last)
    versions.open_version(connection, owner, draft, when, follows=follows, actor=actor, turn_id=turn.id)
