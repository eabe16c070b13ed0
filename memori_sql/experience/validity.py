"""Tells whether an example or a fix still holds for this caller. What cannot be seen to hold is not offered."""

from collections.abc import Sequence, Set
from functools import lru_cache

from memori_sql.recall import wording
from memori_sql.recall.selection import Question
from memori_sql.sql.catalog import Catalog, references
from memori_sql.sql.datasources import is_elsewhere
from memori_sql.sql.outline import outline, values
from memori_sql.store import Connection, fates
from memori_sql.system.threads import importing
from memori_sql.text import definitions, words
from memori_sql.text.regions import with_region_codes
from memori_sql.text.strings import clip
from memori_sql.types import DEFINITION_KINDS, LEVELS, Stored

_LONGEST_QUESTION = 1_000


def holds(connection: Connection, found: Question, row: Stored) -> bool:
    """`last_used_at` is when the row was last seen to be right."""
    if not (sql := row.sql):
        return True
    caller, standing = found.caller, [it.row for it in found.view.rules]
    trusted_since = row.last_used_at if row.user_id else row.valid_from  # another's success undoes no failure of mine
    names = words.names_in(clip(row.text, _LONGEST_QUESTION)) if row.category == "example" else frozenset()
    if row.id in found.declined or found.withholds(row):
        return False
    grounds = (ground.row for it in found.view.named(names) for ground in found.view.with_grounds(it))
    named = [it for it in grounds if it.kind in DEFINITION_KINDS]
    in_force = [*named, *(it.row for it in found.named), *standing]
    closed = [
        *(it for it in found.view.ended if it.valid_to and it.valid_to > row.last_used_at),
        *(old for it in found.named for old in it.earlier),
    ]
    if any(_rests_on(sql, names, old, in_force) for old in closed if old.status not in ("merged", "condensed")):
        return False
    if fates.went_wrong_since(connection, caller, sql, trusted_since):
        return False
    rules = [it for it in standing if it.id not in found.declined and not is_elsewhere(found.catalog, it)]
    if row.category == "fix":  # only what it changed is shown, so only the rules on those columns bear on it
        shown = {name for _, name in references(wording.offered(row)[0])}
        touched = [it for it in rules if it.sql and not shown.isdisjoint(name for _, name in references(it.sql))]
        return _keeps(sql, tuple((it.text, it.sql or "", it.named_tables) for it in touched), found.catalog)
    return (
        all(_follows(row, it) for it in named)
        and not any(_has_a_value_of(sql, it) for it in standing if it.id in found.declined)
        and all(_may_keep(row, it, found.catalog) for it in rules if not it.sql)
        and _keeps(sql, tuple((it.text, it.whole_sql or "", it.named_tables) for it in rules if it.sql), found.catalog)
    )


def _shows(sql: str, memory: Stored) -> bool:
    """Whether the query has the memory's fragment; without one its numbers, or else all that it speaks of."""
    spoken_of = set(words.terms(defined.body if (defined := definitions.stated(memory.text)) else memory.text)) - set(
        words.terms(memory.key or "")
    )
    needed = set(words.terms(memory.sql or "") or words.numbers(memory.text) or spoken_of)
    return set() < needed <= set(words.terms(sql))


def _has_a_value_of(sql: str, rule: Stored) -> bool:
    """Whether the query tests for something that the rule speaks of."""
    return not set(words.terms(values(sql))).isdisjoint(words.terms(with_region_codes(f"{rule.text} {rule.sql or ''}")))


def _rests_on(sql: str, names: Set[str], old: Stored, in_force: Sequence[Stored]) -> bool:
    if old.sql and any(it.sql == old.sql for it in in_force):  # it was only reworded
        return False
    if not old.sql and any(it.lineage == old.lineage and _shows(sql, it) for it in in_force):
        return False
    if old.standing and not old.sql:
        return _has_a_value_of(sql, old)
    return (old.slot in names and not any(it.slot == old.slot for it in in_force)) or (
        bool(old.sql or old.kind in DEFINITION_KINDS) and _shows(sql, old)
    )


def _is_unknown_to(example: Stored, memory: Stored) -> bool:
    """Whether the example may have been written without it."""
    return memory.valid_from > example.last_used_at or LEVELS.index(memory.level) < LEVELS.index(example.level)


def follows(sql: str, definition: Stored) -> bool:
    """Whether the query has the definition's fragment, or else its numbers. Mere words are not held against it."""
    return not (definition.sql or words.numbers(definition.text)) or _shows(sql, definition)


def _follows(example: Stored, definition: Stored) -> bool:
    """What a person supplied may say the same another way, as long as it was written with the definition in view."""
    sql = example.sql or ""
    if _is_unknown_to(example, definition):
        return _shows(sql, definition)
    return (example.importance != "low" and not definition.first_id) or follows(sql, definition)


def _may_keep(example: Stored, rule: Stored, catalog: Catalog) -> bool:
    """For a rule that has no fragment. If it may pick rows of the example's tables, its words must show in the SQL."""
    sql, tables = example.sql or "", rule.named_tables or catalog.tie(rule.text, None).tables
    may_pick = _is_unknown_to(example, rule) if rule.picks_rows is None else rule.picks_rows
    is_about_others = bool(tables) and not catalog.reads_any(outline(sql).tables, tables)
    return not may_pick or is_about_others or _has_a_value_of(sql, rule)


@lru_cache(maxsize=1024)
def _keeps(sql: str, rules: tuple[tuple[str, str, tuple[str, ...]], ...], catalog: Catalog) -> bool:
    if not rules:
        return True
    with importing:
        from memori_sql.sql.query import Claim, Query  # brings in sqlglot
    query = Query(sql, catalog)
    return all(query.rule(Claim(*rule)).outcome != "violated" for rule in rules)
