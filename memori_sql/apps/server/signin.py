"""Says who a request is from: by one of our tokens, a provider's JWT, or the word of a proxy that proves itself."""

import secrets
from collections.abc import Collection
from typing import Protocol

from starlette.datastructures import Headers

from memori_sql.api import Memori, runtime_of
from memori_sql.apps.operations import Person
from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.identity import checked_id
from memori_sql.store import tokens

PROXY_SECRET = "X-Memori-Proxy-Secret"


class UnknownPersonError(MemoriError):
    """The request has no credentials that hold."""


class SignIn(Protocol):
    def __call__(self, headers: Headers, /) -> Person: ...


def _bearer(headers: Headers) -> str:
    scheme, _, credential = headers.get("authorization", "").partition(" ")
    return credential.strip() if scheme.lower() == "bearer" else ""


def of_one(person: Person, token: str) -> SignIn:
    def sign_in(headers: Headers) -> Person:
        if not secrets.compare_digest(_bearer(headers).encode(), token.encode()):
            raise UnknownPersonError("the token is missing or wrong: open the address that `memori-sql ui` printed")
        return person

    return sign_in


class Team:
    """Whoever signs in through the provider or the proxy is in the server's own namespace."""

    def __init__(self, memori: Memori) -> None:
        runtime = runtime_of(memori)
        self._database, self._settings, self._namespace = runtime.database, runtime.settings.server, runtime.default[0]
        self._provider = None
        if self._settings.oidc_issuer:
            from memori_sql.apps.server.oidc import Provider  # brings in PyJWT

            self._provider = Provider(self._settings)

    def __call__(self, headers: Headers) -> Person:
        if PROXY_SECRET in headers and headers.get(self._settings.proxy_user_header):
            return self._by_proxy(headers)
        if (credential := _bearer(headers)).startswith(tokens.PREFIX):
            return self._by_token(credential)
        if credential and self._provider:
            return self._person(*self._provider.user_and_groups(credential))
        raise UnknownPersonError("the token is missing or wrong: send one as `Authorization: Bearer TOKEN`")

    def _by_token(self, secret: str) -> Person:
        with self._database.read() as connection:
            token = tokens.find(connection, secret)
        if token is None or token.state != "active":
            raise UnknownPersonError(f"the token is {token.state if token else 'missing or wrong'}")
        return Person(token.name, token.role, token.namespace)

    def _by_proxy(self, headers: Headers) -> Person:
        secret, names = self._settings.proxy_secret, headers.getlist(self._settings.proxy_user_header)
        if not secret or not secrets.compare_digest(headers[PROXY_SECRET].encode(), secret.get_secret_value().encode()):
            raise UnknownPersonError("the proxy's secret is wrong, or server.proxy_secret is not set")
        groups = headers.getlist("x-forwarded-groups")
        if names[1:] or groups[1:]:  # one of them may be the client's own
            raise UnknownPersonError(
                "the proxy must replace the headers for the user and their groups, and not add to them"
            )
        name = names[0].encode("latin-1").decode(errors="surrogateescape")
        return self._person(name, [it.strip() for it in "".join(groups).split(",")])

    def _person(self, name: object, groups: Collection[object]) -> Person:
        try:
            user = checked_id("the user's name", name)
        except InvalidInputError as error:
            raise UnknownPersonError(str(error)) from None
        is_a_lead = self._settings.lead_group and self._settings.lead_group in groups
        return Person(user, "lead" if is_a_lead else "member", self._namespace)
