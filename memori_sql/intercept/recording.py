"""What is stored of one call: a new turn, a step of an earlier one, or nothing."""

from typing import Literal

from memori_sql import identity
from memori_sql.errors import log
from memori_sql.identity import Scope
from memori_sql.intercept import history, roles
from memori_sql.intercept.conversation import Conversation
from memori_sql.intercept.deadline import Wait
from memori_sql.intercept.preparation import Preparation
from memori_sql.llm.replies import Reply
from memori_sql.llm.routes import Route
from memori_sql.runtime import journal
from memori_sql.runtime.instance import Runtime
from memori_sql.runtime.journal import Entry
from memori_sql.sql.outline import are_same
from memori_sql.sql.statements import find_sql, reflects
from memori_sql.text import phrases


class Recording:
    """It is written once. A stream is written when it opens, so that its question is safe, and again when it ends."""

    def __init__(self, runtime: Runtime, caller: Scope, conversation: Conversation, route: Route | None) -> None:
        self._runtime, self._conversation, settings = runtime, conversation, runtime.settings
        turn = journal.new_turn(caller, conversation.question, route and route.name, settings, conversation.message)
        self._of_turn = identity.turn_uid() if conversation.is_stated else ""
        uid = turn.uid if conversation.is_step else self._of_turn or turn.uid
        self.turn = turn._replace(uid=uid, template=conversation.template)
        if conversation.is_stated or (settings.extractor != "off" and phrases.taught(turn.question)):
            runtime.sites.vouch(self.turn)
        self.treatment = runtime.sites.treatment(self.turn, is_about_data=conversation.is_about_data)
        self._stage: Literal["begun", "open", "ended"] = "begun"
        self._entry: Entry | None = None
        self._is_a_retry = False

    def repeats(self, earlier: "Recording") -> bool:
        """Whether this is another attempt at an earlier call. If so, it becomes a step of that call's turn."""
        same = (Scope.of(self.turn), self.turn.question) == (Scope.of(earlier.turn), earlier.turn.question)
        self._is_a_retry |= same
        return same

    def write(self, prepared: Preparation, reply: Reply, *, is_streamed: bool) -> Wait | None:
        runtime, sql = self._runtime, find_sql(answer := reply.text)
        if self._stage == "ended" or prepared.role.kind == "none":
            return None
        is_opening = is_streamed and self._stage == "begun"
        self._stage = "open" if is_opening else "ended"
        if reply.stop_reason == "guardrail_intervened" and not sql:
            log.warning("a turn is not kept, since a guardrail stopped it and would not see it in a later block")
            return runtime.journal.take_back(self.turn)
        if sql or prepared.role.turn:
            runtime.sites.vouch(self.turn)
        elif self.treatment == "leave":
            return None
        if self._entry is None:
            entry = self._new_entry(prepared, sql, is_answered=reply.is_final, is_opening=is_opening)
            self._entry = entry._replace(of_turn=self._of_turn)
            runtime.omissions.note(prepared.omitted_rules)
        if not is_opening:
            chosen = prepared.recalled.chosen
            followed = [row for row in chosen.shown if row.sql and not row.standing and reflects(sql, row.sql)]
            runtime.journal.count_uses([*followed, *(() if self._entry.is_step else chosen.matched)])
        given = prepared.given and prepared.given._replace(mark=history.mark_of(reply.message))
        return runtime.journal.write(self._entry, answer, given, final=not is_opening and reply.is_final)

    def _new_entry(self, prepared: Preparation, sql: str | None, *, is_answered: bool, is_opening: bool) -> Entry:
        kind, begun = prepared.role
        reports = roles.reports_of(prepared.role, self._conversation)
        turn = self.turn._replace(
            datasource=self.turn.datasource or prepared.recalled.catalog.datasource or None,
            route=self.turn.route or prepared.last_route,  # if no client saw it, as when a cache had the answer
        )
        if self.treatment == "listen" and kind == "question" and not sql:
            return Entry(turn._replace(intent="program"))
        if kind == "doubtful" and begun:  # a person's question or a side call: the answer has to tell
            has_a_model = self._runtime.settings.extractor == "llm"
            if (sql and not are_same(sql, begun.sql)) or not is_answered or (is_opening and not has_a_model):
                return Entry(turn, reports=reports)
            self._runtime.repetition.note_program(turn.namespace, self._conversation.question)
            if has_a_model:  # which says whether a person was speaking after all
                return Entry(turn._replace(intent="program"), reports=reports)
        turn = turn._replace(question=begun.question) if begun else turn
        is_aside = kind in ("side call", "doubtful") and bool(begun and begun.sql)
        return Entry(turn, is_step=kind != "question" or self._is_a_retry, reports=reports, is_aside=is_aside)
