"""Checks the JWTs of an OpenID Connect provider."""

from functools import cached_property
from urllib.parse import urlsplit

import httpx
import jwt

from memori_sql.apps.server.signin import UnknownPersonError
from memori_sql.errors import InvalidInputError, MemoriError
from memori_sql.settings import ServerSettings

_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_TIMEOUT, _CLOCK_DRIFT = 5, 30  # seconds


class Provider:
    def __init__(self, settings: ServerSettings) -> None:
        self._issuer, self._claim, url = settings.oidc_issuer or "", settings.oidc_user_claim, settings.url
        if not (settings.oidc_audience or url):
            raise InvalidInputError("server.oidc_issuer needs server.oidc_audience or server.url too")
        if self._issuer.startswith("http:") and urlsplit(self._issuer).hostname not in (
            "127.0.0.1",
            "localhost",
            "::1",
        ):
            raise InvalidInputError("server.oidc_issuer must be an https address")
        base = (url or "").rstrip("/")
        self._audiences = [settings.oidc_audience] if settings.oidc_audience else [base, f"{base}/", f"{base}/mcp"]

    @cached_property
    def _keys(self) -> jwt.PyJWKClient:
        """They are read again every five minutes, and when a token names a new one."""
        try:
            response = httpx.get(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration", timeout=_TIMEOUT)
            return jwt.PyJWKClient(response.raise_for_status().json()["jwks_uri"], timeout=_TIMEOUT)
        except (httpx.HTTPError, ValueError, KeyError, TypeError, jwt.PyJWTError) as error:
            raise MemoriError(f"the identity provider's configuration cannot be read: {error}") from None

    def user_and_groups(self, token: str) -> tuple[object, list[object]]:
        try:
            jwt.get_unverified_header(token)  # so that nonsense is refused with no call to the provider
            claims = jwt.decode(
                token,
                self._keys.get_signing_key_from_jwt(token),
                _ALGORITHMS,
                audience=self._audiences,
                issuer=self._issuer,
                leeway=_CLOCK_DRIFT,
                options={"require": ["exp", "iss", "aud", self._claim]},
            )
        except jwt.PyJWKClientConnectionError as error:
            raise MemoriError(f"the identity provider's keys cannot be read: {error}") from None
        except jwt.PyJWTError as error:
            raise UnknownPersonError(f"the token is not valid: {str(error)[:200]}") from None
        if self._claim == "email" and claims.get("email_verified") in (False, "false"):
            raise UnknownPersonError("the token's email address is not verified")
        listed = (claims.get(name) for name in ("groups", "roles"))
        return claims[self._claim], [group for it in listed for group in (it if isinstance(it, list) else [it])]
