"""The library's errors, and the one guard that keeps unexpected ones from the host application."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("memori_sql")


class MemoriError(Exception):
    """Raised by explicit calls; the message names the cause. Interception never raises it."""


class InvalidInputError(MemoriError, ValueError):
    """A URL, setting or argument is wrong. Nothing was changed."""


class ChangedError(InvalidInputError):
    """The memory is no longer as the person saw it. Nothing was changed."""


class NotFoundError(MemoriError, LookupError):
    """No such memory is visible to the caller. Another user's memory looks the same as a missing one."""


class ForbiddenError(MemoriError):
    """The caller's role does not allow this. Nothing was changed."""


class RuleError(MemoriError):
    """`enforce` refused a statement, which did not run. The message names the locked rule and the cause."""


class StorageError(MemoriError):
    """The database could not be reached, or refused the work."""


class RejectedError(StorageError):
    """The database refused the data itself, and will do so again."""


def report(doing: str, error: Exception) -> None:
    """Log an error that nobody is there to catch. The test suite fails on any record marked `bug`."""
    if sys.is_finalizing():
        return
    expected = isinstance(error, MemoriError)
    log.warning("%s failed: %s", doing, error if expected else repr(error), extra={"bug": not expected})
    log.debug("%s failed", doing, exc_info=error)


@contextmanager
def guard(doing: str, *, raises_outages: bool = False) -> Iterator[None]:
    """Log whatever goes wrong inside, and carry on. Queued work lets an outage through, so as to be tried again."""
    try:
        yield
    except Exception as error:
        if raises_outages and isinstance(error, StorageError) and not isinstance(error, RejectedError):
            raise
        report(doing, error)
