"""Puts the blocks of earlier turns back where they were, so that a conversation only grows at its end."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence

from memori_sql.llm import messages
from memori_sql.llm.messages import Api, Body, Message
from memori_sql.types import Given


def mark_of(answer: Message | None) -> str:
    """Tells apart the answers of conversations that began with the same words."""
    telling = answer and (answer.signature or (answer.calls[0].id if answer.calls else answer.text.strip()))
    return hashlib.blake2b((telling or "").encode(errors="replace"), digest_size=8).hexdigest()


def replayed(conversation: Sequence[Message], anchors: Mapping[int, str], stored: Iterable[Given]) -> dict[int, Given]:
    """For each message that the model has answered, what was added to it. `stored` comes latest first."""
    candidates: dict[str, list[tuple[int, Given]]] = {}
    for age, it in enumerate(stored):
        candidates.setdefault(it.anchor, []).append((age, it))
    found, least_age = {}, 0  # an earlier message's block cannot be newer than a later one's
    for at in sorted(anchors, reverse=True):
        answer = next((it for it in conversation[at + 1 :] if it.role == "model" and (it.texts or it.calls)), None)
        if its := [it for it in candidates.get(anchors[at], ()) if it[0] >= least_age]:
            mark = mark_of(answer)
            least_age, found[at] = next((it for it in its if it[1].mark == mark), its[0])
    return dict(sorted(found.items()))


def with_blocks(api: Api, body: Body, blocks: Mapping[int, Given]) -> Body:
    """A copy of the request, or the request itself if there is nothing to add."""
    if not any(it.block for it in blocks.values()):
        return body
    items = messages.items_of(api, body)
    for at, it in blocks.items():
        items[at] = (it.block and messages.with_text(api, items[at], it.offset, it.block)) or items[at]
    return messages.with_items(api, body, items)
