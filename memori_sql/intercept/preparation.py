"""Works out, from the database, what is added to one call: the blocks that its history had, and a new one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from memori_sql.experience.offers import Moment, Offers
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
    recalled: Recalled = field(default_factory=Recalled)
    last_route: str | None = None  # of the user's last turn
    place: int = 0  # the position of the message that takes the new block
    rules: Sequence[Line] = ()  # in any of the blocks
    omitted_rules: Sequence[Stored] = ()
    keeps_thinking: bool = True  # the signed thinking in the request's history

    def with_less(self) -> "Preparation":
        """For a request that was refused: the rules alone, or if they were all that it had, nothing."""
        block, given = Block(), self.given or Given(())
        block.take(self.rules, math.inf)
        had_only_rules = len(block.text) >= sum(len(it.block) for it in self.blocks.values())
        block = Block() if had_only_rules else block
        omitted = [it.row for it in self.rules if it.row and not block.rows]
        trace = [
            Traced(it.row.id, "locked" if it.row.locked else "standing", "budget" if omitted else None)
            for it in self.rules
            if it.row
        ]
        given = given._replace(trace=trace, choices=(), block=block.text, tokens=block.tokens)
        given = given._replace(earlier=(), resent_tokens=0)
        blocks = {self.place: given} if block.rows else {}
        return replace(
            self, blocks=blocks, given=given, recalled=Recalled(), omitted_rules=[*self.omitted_rules, *omitted]
        )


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
        return Preparation(self._role(self._unwritten_turns))

    def prepare(self, connection: Connection, query: SearchQuery) -> Preparation:
        conversation, anchors = self.conversation, self.conversation.anchors(self.caller)
        answered = self._answered(anchors)
        sources, offers = self._sources(connection, query)
        stored = blocks.at(answered.values())
        wanted = [sources.exchanges] if conversation.is_step else [*sources.reads, *offers.reads]
        reads.send_ahead(connection, [*wanted, stored])
        role = self._role(sources.recent)
        if role.kind == "none":
            return Preparation(role)
        if role.turn and role.kind != "doubtful" and role.turn.question != query.text:
            # The call goes on with an earlier turn, so it is given what that turn's question needs.
            sources, offers = self._sources(connection, SearchQuery(role.turn.question))

        replayed, room = self._replayed(answered, stored.get(connection), sources)
        # Within a turn the memories stay as they were. Only a hint for an error is new.
        at_the_start = replayed.get(conversation.asking) if conversation.asking is not None else None
        is_settled = bool(at_the_start) or (conversation.is_partial and conversation.asking is None)
        moment, recalled = self._moment(connection, role), Recalled()
        if not is_settled or moment.error:
            held = blocks.latest(connection, self.caller) if conversation.is_partial else ()
            earlier = Earlier(
                list(replayed.values()), held, (*conversation.instructions, *conversation.said), is_settled
            )
            recalled = retrieval.recall(sources, self.settings, partial(offers.at, moment), earlier, room)

        at, offset = self._place(is_settled)
        trace = [*(at_the_start.trace if at_the_start else ()), *recalled.chosen.trace]
        given = recalled.given._replace(trace=trace, anchor=anchors.get(at, ""), offset=offset)
        again = [it for place, it in replayed.items() if it.block and place != at]
        given = given._replace(earlier=[it.uid for it in again], resent_tokens=sum(it.tokens for it in again))
        shown = {memory_id for it in (*replayed.values(), given) for memory_id in it.shown}
        return Preparation(
            role,
            {**replayed, at: given},
            given,
            recalled,
            last_route=sources.recent[-1].route if sources.recent else None,
            place=at,
            rules=[it.line for it in sources.view.rules if it.row.id in shown] if shown else (),
            omitted_rules=recalled.chosen.omitted_rules,
        )

    @property
    def _unwritten_turns(self) -> list[Turn]:
        return [it.turn for it in self.unwritten if not it.is_step]

    def _sources(self, connection: Connection, query: SearchQuery) -> tuple[Sources, Offers]:
        said, clues = self.conversation.said, self.conversation.clues
        request = Request(self.caller, query, said, self._unwritten_turns, self.declined, self.datasource, clues)
        return Sources(connection, request), Offers(connection, request, self.settings)

    def _moment(self, connection: Connection, role: CallRole) -> Moment:
        """An error that does not show its query is about the last one of its turn."""
        moment = Moment.of(roles.reports_of(role, self.conversation), is_step=role.kind in ("step", "side call"))
        if not (moment.error and not moment.sql and role.turn and role.kind != "doubtful"):
            return moment
        begun = turns.one(connection, self.caller, role.turn.id)
        return moment._replace(sql=begun.sql if begun else None)

    def _role(self, recent: Sequence[Turn]) -> CallRole:
        own = [it for it in reversed(recent) if Scope.of(it) == self.caller]
        return roles.of_call(self.conversation, own, clock.now(), is_repeated=self.is_repeated)

    def _answered(self, anchors: Mapping[int, str]) -> dict[int, str]:
        messages = self.conversation.messages
        last = max((at for at in range(self.conversation.newest) if messages[at].role == "model"), default=0)
        return {at: it for at, it in anchors.items() if at < last}

    def _replayed(
        self, anchors: Mapping[int, str], stored: Sequence[Given], sources: Sources
    ) -> tuple[dict[int, Given], float]:
        """The blocks to send again, and the room that they leave.

        A block is not sent again once it holds something that the caller cannot see, as after an erasure.
        """
        waiting = [it.given._replace(uid=it.turn.uid) for it in reversed(self.unwritten) if it.given]
        found = history.replayed(self.conversation.messages, anchors, [*waiting, *stored])
        visible = sources.rows({memory_id for it in found.values() for memory_id in it.shown}).keys()
        found = {at: it for at, it in found.items() if visible >= set(it.shown)}
        room = self.room - sum(count_tokens(it.block) for it in found.values() if self.room < math.inf)
        return (found, room) if room >= _LEAST_ROOM else ({}, self.room)  # one new block says more in less

    def _place(self, is_settled: bool) -> tuple[int, int]:
        """With the question, unless the model has thought since: nothing ahead of its thinking may change."""
        conversation, asking = self.conversation, self.conversation.asking
        if asking is None or is_settled or any(it.signature for it in conversation.messages[asking:]):
            return conversation.newest, AT_THE_END
        return asking, conversation.start
