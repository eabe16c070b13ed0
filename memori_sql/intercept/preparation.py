"""Works out, from the database, what is added to one call: the blocks that its history had, and a new one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from memori_sql.experience.offers import Moment
from memori_sql.identity import Scope
from memori_sql.intercept import history, roles
from memori_sql.intercept.conversation import Conversation
from memori_sql.intercept.roles import CallRole
from memori_sql.llm.messages import AT_THE_END
from memori_sql.recall import retrieval
from memori_sql.recall.block import Block
from memori_sql.recall.earlier import Earlier
from memori_sql.recall.query import SearchQuery
from memori_sql.recall.retrieval import Recalled, Request, Sources
from memori_sql.recall.wording import Line
from memori_sql.runtime.spool import Write
from memori_sql.settings import Settings
from memori_sql.store import Connection, blocks, reads, turns
from memori_sql.system import clock
from memori_sql.text.tokens import count_tokens
from memori_sql.types import Given, Stored, Traced, Turn

_LEAST_ROOM = 100  # tokens


@dataclass(frozen=True)
class Preparation:
    role: CallRole
    blocks: Mapping[int, Given] = field(default_factory=dict)  # by the position of their message, the new one too
    given: Given | None = None  # to this call
    recalled: Recalled | None = None
    last_route: str | None = None  # of the user's last turn
    place: int = 0  # the position of the message that takes the new block
    rules: Sequence[Line] = ()  # in any of the blocks
    omitted_rules: Sequence[Stored] = ()

    def with_less(self) -> "Preparation":
        """For a request that was refused: the rules alone, or if they were all that it had, nothing."""
        block, given = Block(lambda *_: False), self.given or Given(())
        block.take(self.rules, math.inf)
        if len(block.text) >= sum(len(it.block) for it in self.blocks.values()):
            block = Block(lambda *_: False)
        omitted = [it.row for it in self.rules if it.row and not block.rows]
        trace = [
            Traced(it.row.id, "locked" if it.row.locked else "standing", "budget" if omitted else None)
            for it in self.rules
            if it.row
        ]
        given = given._replace(trace=trace, choices=(), block=block.text, tokens=block.tokens)
        blocks = {self.place: given} if block.rows else {}
        return replace(self, blocks=blocks, given=given, recalled=None, omitted_rules=[*self.omitted_rules, *omitted])


@dataclass(frozen=True)
class Preparer:
    caller: Scope
    datasource: str | None
    conversation: Conversation
    unwritten: Sequence[Write]  # the user's, which the database has not taken yet
    declined: frozenset[int]
    is_repeated: bool
    room: float  # the tokens that the model's context window has left beside the application's request
    settings: Settings

    def without_database(self) -> Preparation:
        return Preparation(self._role([it.turn for it in self.unwritten if not it.is_step]))

    def prepare(self, connection: Connection, query: SearchQuery) -> Preparation:
        conversation, unwritten = self.conversation, [it.turn for it in self.unwritten if not it.is_step]
        request = Request(self.caller, query, conversation.said, unwritten, self.declined, Moment())
        request = replace(request, datasource=self.datasource, clues=conversation.clues)
        sources, anchors = Sources(connection, request), conversation.anchors(self.caller)
        answered = self._answered(anchors)
        stored = blocks.at(answered.values())
        reads.send_ahead(connection, [*([sources.exchanges] if conversation.is_step else sources.reads), stored])
        role = self._role(sources.recent)
        if role.kind == "none":
            return Preparation(role)
        earlier = self._earlier(answered, stored.get(connection), sources)
        room = self.room - sum(count_tokens(it.block) for it in earlier.values() if self.room < math.inf)
        if room < _LEAST_ROOM:  # one new block says more in less
            earlier, room = {}, self.room
        moment = Moment.of(roles.reports_of(role, conversation), is_step=role.kind in ("step", "side call"))
        if role.turn and role.kind != "doubtful":
            if moment.error and not moment.sql and (begun := turns.one(connection, self.caller, role.turn.id)):
                moment = moment._replace(sql=begun.sql)
            query = query if query.text == role.turn.question else SearchQuery(role.turn.question)
        # Within a turn the memories stay as they were. Only a hint for an error is new.
        at_the_start = earlier.get(conversation.asking) if conversation.asking is not None else None
        is_settled = bool(at_the_start) or (conversation.is_partial and conversation.asking is None)
        given, recalled = Given(at_the_start.trace if at_the_start else ()), None
        if not is_settled or moment.error:
            held = blocks.latest(connection, self.caller) if conversation.is_partial else ()
            known = Earlier(list(earlier.values()), held, (*conversation.instructions, *conversation.said), is_settled)
            request = replace(request, query=query, moment=moment, earlier=known, room=room)
            recalled = retrieval.recall(connection, request, self.settings, sources)
            given = recalled.given._replace(trace=[*given.trace, *recalled.given.trace])
        at, offset = self._place(is_settled)
        given = given._replace(anchor=anchors.get(at, ""), offset=offset)
        shown = {memory_id for it in (*earlier.values(), given) for memory_id in it.shown}
        return Preparation(
            role,
            {**earlier, at: given},
            given,
            recalled,
            last_route=sources.recent[-1].route if sources.recent else None,
            place=at,
            rules=[it.line for it in sources.view.rules if it.row.id in shown] if shown else (),
            omitted_rules=recalled.chosen.omitted_rules if recalled else (),
        )

    def _role(self, recent: Sequence[Turn]) -> CallRole:
        own = [it for it in reversed(recent) if Scope.of(it) == self.caller]
        return roles.of_call(self.conversation, own, clock.now(), is_repeated=self.is_repeated)

    def _answered(self, anchors: Mapping[int, str]) -> dict[int, str]:
        messages = self.conversation.messages
        last = max((at for at in range(self.conversation.newest) if messages[at].role == "model"), default=0)
        return {at: it for at, it in anchors.items() if at < last}

    def _earlier(self, anchors: Mapping[int, str], stored: Sequence[Given], sources: Sources) -> dict[int, Given]:
        """A block is not sent again once it holds something that the caller cannot see, as after an erasure."""
        waiting = [it.given for it in reversed(self.unwritten) if it.given]
        found = history.replayed(self.conversation.messages, anchors, [*waiting, *stored])
        ids = {memory_id for it in found.values() for memory_id in it.shown}
        visible = sources.rows(ids).keys() if ids else set()
        return {at: it for at, it in found.items() if visible >= set(it.shown)}

    def _place(self, is_settled: bool) -> tuple[int, int]:
        """With the question, unless the model has thought since: nothing ahead of its thinking may change."""
        conversation, asking = self.conversation, self.conversation.asking
        if asking is None or is_settled or any(it.signature for it in conversation.messages[asking:]):
            return conversation.newest, AT_THE_END
        return asking, conversation.start
