"""What every request passes before its body is read: where it comes from, who sent it, how often, and how large."""

import re
import time
from collections import Counter
from urllib.parse import urlsplit

from anyio import to_thread
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memori_sql.apps.operations import Person
from memori_sql.apps.server.signin import SignIn, UnknownPersonError
from memori_sql.errors import ChangedError, ForbiddenError, InvalidInputError, MemoriError, NotFoundError, log
from memori_sql.settings import ServerSettings
from memori_sql.text.plain_json import dumps
from memori_sql.transfer.files import LARGEST_FILE

LARGEST_BODY = 1_000_000
METADATA = "/.well-known/oauth-protected-resource"
PUBLIC = re.compile(rf"/|/(?:health|ready|openapi\.json|static/.*)|{re.escape(METADATA)}(?:/.*)?")  # they hold no data

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?")  # any port, for an SSH tunnel
_APPS_SHARE = 50
_STATUSES = {InvalidInputError: 400, ForbiddenError: 403, NotFoundError: 404, ChangedError: 409}
_OF_CHARTS = "'sha256-+TfQir1nvDucAdvE6XUQBt4ayUjpAWkbw2kCdSfekHM='"  # the style sheet that Observable Plot writes
_HEADERS = {
    "Content-Security-Policy": f"default-src 'self'; style-src 'self' {_OF_CHARTS}; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def refusal(error: HTTPException | MemoriError) -> Response:
    if isinstance(error, MemoriError):
        error = HTTPException(_STATUSES.get(type(error), 503), str(error))
    return Response(dumps({"error": error.detail}), error.status_code, error.headers, "application/json")


def address(settings: ServerSettings, request: Request) -> str:
    return (settings.url or str(request.base_url)).rstrip("/")


class Guard:
    """It leaves the person in `request.state.person`. A path that is not listed as public needs one."""

    def __init__(self, app: ASGIApp, sign_in: SignIn, settings: ServerSettings, *, only_loopback: bool) -> None:
        self._app, self._sign_in, self._settings, self._only_loopback = app, sign_in, settings, only_loopback
        self._url = urlsplit((settings.url or "").rstrip("/"))
        self._minute, self._requests = 0, Counter[Person]()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if self._url.path and scope["path"].startswith(f"{self._url.path}/"):  # if the proxy has left it on
            scope["path"] = scope["path"].removeprefix(self._url.path)
        largest, read = LARGEST_FILE if scope["path"] == "/api/import" else LARGEST_BODY, 0
        too_large = HTTPException(413, f"a request may have at most {largest:,} bytes")

        async def counting() -> Message:
            nonlocal read
            message = await receive()
            if (read := read + len(message.get("body", b""))) > largest:
                raise too_large
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await self._admit(request := Request(scope))
            if int(request.headers.get("content-length", 0)) > largest:
                raise too_large
        except (HTTPException, MemoriError) as error:
            return await refusal(error)(scope, receive, with_headers)
        return await self._app(scope, counting, with_headers)

    async def _admit(self, request: Request) -> None:
        if self._only_loopback and not _LOOPBACK.fullmatch(request.headers.get("host", "")):
            raise HTTPException(400, "the Host header must name the loopback address")
        if PUBLIC.fullmatch(request.scope["path"]):
            return
        if self._is_from_another_site(request.headers):
            raise HTTPException(403, "requests from other sites are refused")
        try:
            request.state.person = await to_thread.run_sync(self._sign_in, request.headers)
        except UnknownPersonError as error:
            challenge = f'Bearer resource_metadata="{address(self._settings, request)}{METADATA}/mcp"'
            challenge += ', error="invalid_token"' * ("authorization" in request.headers)
            raise HTTPException(401, str(error), {"WWW-Authenticate": challenge}) from None
        except MemoriError as error:  # it names the database, and nobody knows yet who is asking
            log.warning("nobody can be signed in: %s", error)
            raise HTTPException(503, "your credentials cannot be checked now; the server's log has the cause") from None
        self._count(request.state.person)
        if "%00" in request.url.query:
            raise HTTPException(400, "the query holds a NUL")

    def _is_from_another_site(self, headers: Headers) -> bool:
        """A sign-in proxy goes by a cookie, which another site could have a browser send."""
        if "sec-fetch-site" in headers:
            return headers["sec-fetch-site"] not in ("same-origin", "none")
        own = {headers.get("host"), self._url.netloc} - {""}
        return "origin" in headers and headers["origin"].partition("://")[2] not in own

    def _count(self, person: Person) -> None:
        minute, second = divmod(int(time.monotonic()), 60)
        if minute != self._minute:
            self._minute, self._requests = minute, Counter()
        self._requests[person] += 1
        most = self._settings.requests_per_minute * (_APPS_SHARE if person.role == "app" else 1)
        if self._requests[person] > most:
            raise HTTPException(429, f"more than {most:,} requests in a minute", {"Retry-After": str(60 - second)})
