"""Decides whose call it is when it names no user."""

from collections.abc import Mapping

from memori_sql import identity
from memori_sql.errors import log
from memori_sql.identity import Scope, servers
from memori_sql.settings import Settings


class Callers:
    """A `user_id` that the application set serves every such call. The implicit one serves one person's process."""

    def __init__(self, settings: Settings) -> None:
        self.default = Scope(settings.memory.namespace, settings.user_id or "")
        self._is_implicit = "user_id" not in settings.model_fields_set
        self._is_a_server = self._has_warned = self._has_warned_of_doubt = False

    def of(self, names: Mapping[str, object], request_user: object = None) -> Scope:
        """For an explicit call. A script may well keep the default user's memories beside those of others."""
        return self._or_default(identity.resolve(Scope(self.default.namespace), names, request_user))

    def _or_default(self, caller: Scope) -> Scope:
        if caller.user_id or identity.has_a_user():
            return caller
        self._is_a_server = self._is_a_server or (self._is_implicit and servers.is_serving())
        return caller if self._is_a_server else caller._replace(user_id=self.default.user_id)

    def of_a_conversation(self, names: Mapping[str, object], request_user: object = None) -> Scope:
        """For a call that is learned from. If it may be anybody's, it has no user."""
        caller = identity.resolve(Scope(self.default.namespace), names, request_user)
        if caller.user_id:
            return caller
        if identity.has_a_user():
            if not self._has_warned_of_doubt:
                self._has_warned_of_doubt = True
                log.warning(
                    "a call gets no memory, because it names another user than its scope, or comes from a worker that "
                    "has outlived that scope. In a worker, enter each job's own scope. If the request's user= or "
                    "safety_identifier= is another id of the same person, pass it to scope() as alias="
                )
            return caller
        if not (self._is_implicit and identity.is_anyone_named()):
            caller = self._or_default(caller)
        if self._is_implicit and not caller.user_id and not self._has_warned:
            self._has_warned = True
            log.warning(
                "a call that names no user gets no memory, because this process %s. Make it inside "
                "memori_sql.scope(user_id=...). If all such calls are one person's, pass user_id=... to enable()",
                "serves requests" if self._is_a_server else "has named users",
            )
        return caller
