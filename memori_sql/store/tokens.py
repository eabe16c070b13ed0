"""The server's tokens. Only a digest of each is stored."""

import hashlib
import secrets
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from memori_sql.identity import Scope
from memori_sql.store import audit, reads
from memori_sql.store.audit import Actor
from memori_sql.store.tables import TOKENS
from memori_sql.system import clock
from memori_sql.types import Role

PREFIX = "msql_"

K = TOKENS.c
_WITH_DIGEST = select(TOKENS).where(K.digest == bindparam("digest"))


class Token(NamedTuple):
    digest: str
    namespace: str
    name: str
    role: Role
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None

    @property
    def id(self) -> str:
        return self.digest[:12]

    @property
    def state(self) -> str:
        has_expired = self.expires_at and self.expires_at <= clock.now()
        return "revoked" if self.revoked_at else "expired" if has_expired else "active"


def _digest(secret: str) -> str:
    """It has 256 random bits, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()


def create(connection: Connection, namespace: str, name: str, role: Role, until: datetime | None) -> tuple[Token, str]:
    secret = PREFIX + secrets.token_hex(32)
    token = Token(_digest(secret), namespace, name, role, clock.now(), until, None)
    connection.execute(insert(TOKENS), token._asdict())
    _log(connection, token, "token created")
    return token, secret


def find(connection: Connection, secret: str) -> Token | None:
    return next(map(Token._make, reads.rows(connection, _WITH_DIGEST, {"digest": _digest(secret)})), None)


def listed(connection: Connection, namespace: str | None = None) -> list[Token]:
    found = select(TOKENS).order_by(K.created_at)
    return list(map(Token._make, connection.execute(found.where(K.namespace == namespace) if namespace else found)))


def end(connection: Connection, token: Token, *, expires_at: datetime | None = None) -> Token:
    """By that time, or without one by revoking it now."""
    expires_at = expires_at and min(expires_at, token.expires_at or expires_at)
    token = token._replace(expires_at=expires_at) if expires_at else token._replace(revoked_at=clock.now())
    ending = {"expires_at": expires_at} if expires_at else {"revoked_at": token.revoked_at}
    connection.execute(update(TOKENS).where(K.digest == token.digest).values(ending))
    _log(connection, token, "token given an end" if expires_at else "token revoked")
    return token


def _log(connection: Connection, token: Token, action: str) -> None:
    audit.log(connection, Actor.of(Scope(token.namespace)), action, [(token.namespace, token.name, None)])
