"""What went wrong with a call to a model, whichever client raised it."""

import re
from contextlib import suppress
from email.utils import parsedate_to_datetime

from memori_sql.errors import MemoriError
from memori_sql.llm.messages import field
from memori_sql.llm.routes import Route
from memori_sql.system import clock
from memori_sql.text.secrets import redact

REFUSALS = (400, 413, 422)  # the statuses that find fault with the request
_DOUBTFUL = (403, 408, 424, 451)  # a bad key or an outage, but also a moderated or overlong turn
_LONGEST_WAIT = 3_600.0


class ModelError(MemoriError):
    """The model gave no usable answer."""

    status: int | None = None
    retry_after = 0.0  # the seconds for which the provider asked to be left alone


class ModelAwayError(ModelError):
    """The model is down, retired, unpaid or refuses the key, which says nothing against the request."""


class RequestError(ModelError):
    """The provider refused the request, sent no answer or ran out of time, which may be the fault of either."""


def status_of(error: Exception) -> int | None:
    metadata = field(field(error, "response"), "ResponseMetadata")
    found = (
        field(error, "status_code"),
        field(error, "code"),
        field(error, "status"),
        field(metadata, "HTTPStatusCode"),
    )
    return next((it for it in found if type(it) is int), None)


def translated(error: Exception, route: Route) -> ModelError:
    """A client's error as ours, less any secret that it quotes."""
    message = str(error) or type(error).__name__
    for option, value in route.options.items():
        if isinstance(value, str) and len(value) > 4 and re.search("key|token|secret", option):
            message = message.replace(value, "[redacted]")
    status = status_of(error) or (408 if "Timeout" in type(error).__name__ else 503)
    ours = (RequestError if status in (*REFUSALS, *_DOUBTFUL) else ModelAwayError)(
        f"{route.model}: {redact(message)[:400]}"
    )
    ours.status, ours.retry_after = status, min(max(0.0, _retry_after(error)), _LONGEST_WAIT)
    return ours


def _retry_after(error: Exception) -> float:
    response = field(error, "response")
    for headers in (
        field(error, "litellm_response_headers"),
        field(response, "headers"),
        field(field(response, "ResponseMetadata"), "HTTPHeaders"),
    ):
        if value := headers and headers.get("retry-after"):
            with suppress(ValueError):
                return float(value)
            with suppress(ValueError, TypeError):
                return (parsedate_to_datetime(value) - clock.now()).total_seconds()
    return seconds if isinstance(seconds := field(error, "retry_after"), int | float) else 0.0
