"""The one source of wall-clock time, so that tests can move it."""

from datetime import UTC, datetime, timedelta

offset = timedelta()


def now() -> datetime:
    return datetime.now(UTC) + offset


def days_between(earlier: datetime, later: datetime) -> float:
    return max(0.0, (later - earlier) / timedelta(days=1))
