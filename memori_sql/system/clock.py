"""The one source of wall-clock time, so that tests can move it."""

from datetime import UTC, date, datetime, time, timedelta

offset = timedelta()


def now() -> datetime:
    return datetime.now(UTC) + offset


def days_between(earlier: datetime, later: datetime) -> float:
    return max(0.0, (later - earlier) / timedelta(days=1))


def end_of(day: date) -> datetime:
    """The midnight after it, in this machine's time zone."""
    return datetime.combine(day + timedelta(days=1), time()).astimezone(UTC)


def last_day(end: datetime) -> date:
    return (end - timedelta(seconds=1)).astimezone().date()


def day_of(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d}"
