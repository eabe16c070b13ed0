"""Sums up how a namespace's memory has been doing."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from math import ceil
from typing import Any

from memori_sql.llm import listing
from memori_sql.llm.routes import Route
from memori_sql.results import Stats
from memori_sql.store.database import Database
from memori_sql.store.figures import CallFigures, Figures
from memori_sql.system import clock
from memori_sql.types import ReadOnly


def gather(database: Database, namespace: str, user_id: str | None, days: int) -> Stats:
    since = clock.now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days - 1)
    with database.read() as connection:
        figures = Figures(connection, namespace, user_id, since)
        spread, growth, calls, duplicates = figures.spread(), figures.growth(), figures.calls(), figures.duplicates()
        turns, users, extractions, failures, tokens = figures.turns()
        (learning_cost, unpriced), last_test = figures.learning_cost(), figures.last_test()
    priced = _priced(calls)
    kinds, importance, statuses = Counter[str](), Counter[str](), Counter[str]()
    for status, kind, level, count in spread:
        statuses[status] += count
        if status == "active":
            kinds[kind] += count
            importance[level] += count
    daily: dict[str, list[CallFigures]] = {f"{since + timedelta(days=number):%Y-%m-%d}": [] for number in range(days)}
    for call in calls:
        daily.get(call.day, []).append(call)
    return Stats(
        memories=statuses["active"],
        in_review=statuses["review"],
        kinds=ReadOnly(kinds.most_common()),
        importance=ReadOnly(importance.most_common()),
        turns=turns,
        users=users,
        **_of_calls(calls),
        extractions=extractions,
        extraction_failures=failures,
        extraction_tokens=tokens,
        duplicates_avoided=duplicates,
        checked=sum(it.is_checked for it in calls),
        violations=sum(bool(it.is_violating) for it in calls),
        block_cost=sum(cost or 0.0 for _, cost in priced),
        learning_cost=learning_cost,
        unpriced_tokens=unpriced + sum(count for count, cost in priced if cost is None),
        last_test=last_test,
        days=ReadOnly({day: ReadOnly(added=growth.get(day, 0), **_of_calls(its)) for day, its in daily.items()}),
    )


def _priced(calls: Sequence[CallFigures]) -> list[tuple[int, float | None]]:
    """For each model, the tokens of its blocks and their cost."""
    tokens = Counter[str]()
    for it in calls:
        tokens[(it.route or "").partition(" #")[0]] += (it.tokens or 0) + (it.resent_tokens or 0)
    return [(count, listing.cost(Route(model), count) if count else 0.0) for model, count in tokens.items()]


def _of_calls(calls: Sequence[CallFigures]) -> dict[str, Any]:
    times = sorted(it.recall_ms for it in calls if it.recall_ms is not None)
    recalled = {it.turn_id for it in calls if it.recall_ms is not None}
    hits = {it.turn_id for it in calls if it.tokens or it.resent_tokens}
    return {
        "recalls": len(times),
        "hit_rate": len(hits & recalled) / len(recalled) if recalled else None,
        "tokens_injected": sum(it.tokens or 0 for it in calls),
        "tokens_resent": sum(it.resent_tokens or 0 for it in calls),
        "answers": len({it.turn_id for it in calls if it.has_sql}),
        "corrected": len({it.turn_id for it in calls if it.has_sql and it.outcome == "corrected"}),
        **{f"recall_p{cut}_ms": times[ceil(len(times) * cut / 100) - 1] if times else None for cut in (50, 99)},
    }
