"""Memory for every client of a litellm proxy. In its config:

    litellm_settings:
      callbacks: [memori_sql.proxy.callback]

Importing this module enables memori_sql, with its settings taken from the `MEMORI_*` variables.
"""

import os
from collections.abc import Mapping
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from litellm.constants import LITELLM_PROXY_ADMIN_NAME
from litellm.integrations.custom_logger import CustomLogger

from memori_sql.api import enable
from memori_sql.errors import guard
from memori_sql.identity import LONGEST_ID
from memori_sql.intercept.clients import litellm_calls
from memori_sql.intercept.clients.litellm_calls import METADATA, VOUCHED, Vouched
from memori_sql.intercept.conversation import user_of
from memori_sql.llm.messages import field

__all__ = ["callback"]

_UNCHECKED_KEY = "failed-to-connect-to-db"  # the name of every key while the proxy cannot reach its own database


class _ProxyCallback(CustomLogger):
    """Says who each request is for. The call itself is then intercepted like any other."""

    async def async_pre_call_hook(
        self, user_api_key_dict: Any, cache: Any, data: dict[str, Any], call_type: Any
    ) -> Any:
        with guard("naming the proxy's caller"):
            # Where both exist, `metadata` is the provider's own parameter, and is sent on.
            place = next((name for name in reversed(METADATA) if isinstance(data.get(name), dict)), None)
            if place:
                data[place][VOUCHED] = _identity(user_api_key_dict, data)
        return data


def _identity(key: Any, data: Mapping[str, Any]) -> Vouched:
    """The end user's id comes from the client, so it is nested under the key's owner, and cannot name another's."""
    claimed = {
        name: field(data.get(place), name)
        for name in ("user_id", "agent_id", "session_id")
        for place in METADATA
        if field(data.get(place), name)
    }
    end_user = key.end_user_id or user_of(data) or claimed.get("user_id")
    names_nobody = not end_user or end_user == key.api_key  # as `overwrite_user_with_key_hash` makes it
    if not (owner := _owner(key)) or (names_nobody and not _is_a_persons(key)):
        return Vouched()  # it may be anybody's call, so it passes untouched
    user_id = "/".join(quote(str(part), safe=":@", errors="surrogatepass") for part in (owner, end_user) if part)
    if len(user_id) > LONGEST_ID:
        user_id = f"long:{sha256(user_id.encode()).hexdigest()}"
    return Vouched(claimed | {"user_id": user_id})


def _owner(key: Any) -> str | None:
    """None if it cannot be told from other callers."""
    if field(key, "key_name") == _UNCHECKED_KEY:
        return None
    if key.user_id:
        return f"user:{key.user_id}"
    if not key.api_key and field(key, "jwt_claims"):
        return f"team:{key.team_id}" if key.team_id else None
    return f"key:{sha256(str(key.api_key).encode()).hexdigest()[:16]}"


def _is_a_persons(key: Any) -> bool:
    """The master key, and keys that its login made, belong to a built-in admin and may serve a whole application."""
    return bool(key.user_id) and key.user_id not in (LITELLM_PROXY_ADMIN_NAME, os.environ.get("PROXY_ADMIN_ID"))


litellm_calls.only_vouched = True
enable(user_id=None)
callback = _ProxyCallback()
