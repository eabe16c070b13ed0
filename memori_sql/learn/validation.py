"""Holds what a model extracted against what the user said. Nothing is believed without evidence."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from memori_sql.learn import rules
from memori_sql.learn.extraction import MOST_LINKS, MOST_OPERATIONS, Extraction, Operation
from memori_sql.learn.lesson import Evidence, Lesson
from memori_sql.model import DEFINITION_KINDS, Draft, Entity, Relation, Stored, Turn
from memori_sql.sql import fragments
from memori_sql.sql.catalog import Catalog
from memori_sql.text import claims, conflicts, revaluing, topics
from memori_sql.text.acts import Act
from memori_sql.text.cleaning import one_line
from memori_sql.text.sentences import Mood, pattern
from memori_sql.text.topics import STANDING_KINDS
from memori_sql.text.words import name, numbers, terms

_DOUBTED = 0.4  # the share of a memory's words that its sentence must hold, for it to be kept for review
_LONGEST_TEXT = 1_000
_LONGEST_NAME = 100
_LONGEST_SUMMARY = 400
_LINKS_PER_TURN = 12  # entities, and relations

_CHANGES = pattern(
    r"\b(?:instead|actually|now|no longer|rather|chang\w+|switch\w*|updat\w+|make (?:it|that)|correction)\b|改|换|其实"
)
_CANCELS = pattern(r"\b(?:forget|drop|remove|cancel|scrap|wrong|obsolete|outdated|done with|over)\b|取消|忘|错")


def lessons(
    extraction: Extraction, evidence: Sequence[Evidence], known: Sequence[Stored], catalog: Catalog
) -> list[Lesson]:
    """The operations that the evidence bears out, and the teaching that the model missed or garbled."""
    operations = extraction.operations[:MOST_OPERATIONS]
    kept = [lesson for operation in operations if (lesson := _check(operation, evidence, known))]
    ordered: list[Lesson] = []
    for item in evidence:
        own = [it for it in kept if (it.evidence.turn, it.evidence.sentence.text) == (item.turn, item.sentence.text)]
        ordered += _distinct(item, own) or rules.extract([item])
    proposed = [it.sql for it in operations if it.sql]
    return _with_few_links([_with_fragment(lesson, proposed, known, catalog) for lesson in ordered])


def _distinct(item: Evidence, own: Sequence[Lesson]) -> list[Lesson]:
    """A sentence yields one memory for each thing that it says, however often the model rewords that."""
    found: list[Lesson] = []
    for lesson in own[:1] if item.sentence.act in (Act.DEFINE, Act.PREFER) else own:
        texts = [(lesson.draft.text, it.draft.text) for it in found if it.replaces == lesson.replaces]
        if not any(max(claims.support(one, other), claims.support(other, one)) > 0.5 for one, other in texts):
            found.append(lesson)
    return found


def _with_fragment(lesson: Lesson, proposed: Sequence[str], known: Sequence[Stored], catalog: Catalog) -> Lesson:
    """Whichever operation it came with, since a model that garbles the wording may still get the SQL right."""
    draft, item = lesson.draft, lesson.evidence
    replaced = [f"{row.text} {row.sql or ''}" for row in known if row.id in lesson.replaces]
    source = " ".join([item.sentence.text, item.turn.sql or "", *replaced])
    candidates = [draft.sql] if draft.sql else proposed if draft.source == "rules" else ()
    fitting = (fragments.vetted(sql, draft.text, source, catalog) for sql in candidates)
    return replace(lesson, draft=replace(draft, sql=next(filter(None, fitting), None)))


def _with_few_links(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Cap what one turn writes to the graph."""
    entities: Counter[str] = Counter()
    relations: Counter[str] = Counter()
    capped = []
    for lesson in lessons:
        turn, draft = lesson.evidence.turn.uid, lesson.draft
        draft = replace(
            draft,
            entities=draft.entities[: _LINKS_PER_TURN - entities[turn]],
            relations=draft.relations[: _LINKS_PER_TURN - relations[turn]],
        )
        entities[turn] += len(draft.entities)
        relations[turn] += len(draft.relations)
        capped.append(replace(lesson, draft=draft))
    return capped


def summary(extraction: Extraction, turns: Sequence[Turn], previous: str | None) -> str | None:
    """The model's summary if the conversation bears it out, else the one before."""
    text = one_line(extraction.summary)
    source = " ".join([previous or "", *(f"{turn.question} {turn.sql or ''}" for turn in turns)])
    return text if len(text) <= _LONGEST_SUMMARY and claims.rests_on(text, source) else previous


def _check(operation: Operation, evidence: Sequence[Evidence], known: Sequence[Stored]) -> Lesson | None:
    target = known[operation.target - 1] if operation.target and 0 < operation.target <= len(known) else None
    if operation.action == "DELETE":
        return _deletion(target, evidence) if target else None
    if operation.action == "NOOP" and target:
        operation = operation.model_copy(update={"text": target.text, "kind": target.kind, "key": target.key})
    text = one_line(operation.text)
    if not evidence or not claims.subject(text) or len(text) > _LONGEST_TEXT:
        return None
    if operation.action == "UPDATE" and target and (lesson := _rewording(text, operation.sql, target, evidence)):
        return lesson
    item = max(evidence, key=lambda it: claims.support(f"{operation.key or ''} {text}", it.sentence.text))
    if item.sentence.act is Act.WITHDRAW:
        return None
    draft = _draft(operation, text, item)
    if operation.action != "UPDATE" or (target and not _may_replace(item, draft, target)):
        target = None
    said = item.sentence.lesson or item.sentence.text
    # "Make that 700" leaves the rest of the sentence to the memory that it changes.
    source = f"{item.sentence.text} {target.text if target else ''}"
    if (
        claims.support(text, source) < _DOUBTED
        or not claims.holds_literals(text, source)
        or not set(terms(draft.key or "")) <= set(terms(source))
    ):
        return None
    has_a_question = any(mark in text and mark not in said for mark in "?？")  # copied from the same message
    if has_a_question or not _same_sense(text, said, target):
        return None
    # A word may come from a neighbouring sentence, in place of "those".
    support = claims.support(text, " ".join([source, *(it.sentence.text for it in evidence if it.turn == item.turn)]))
    doubtful = support < claims.BELIEVED or (item.sentence.mood is Mood.UNCLEAR and not target)
    if item.sentence.act and (doubtful or not _complete(text, said)):
        return None  # the user's own wording is at hand, and better
    is_a_copy = claims.signature(text) == claims.signature(said)
    adds_nothing = is_a_copy or (item.sentence.act and claims.support(text, item.sentence.text) == 1)
    draft = replace(
        draft, text=said if adds_nothing else text, status="review" if doubtful else "active", sql=operation.sql
    )
    return Lesson(item, draft, frozenset([target.id] if target else []))


def _draft(operation: Operation, text: str, item: Evidence) -> Draft:
    sentence = item.sentence
    kind: str = operation.kind
    families = (DEFINITION_KINDS, STANDING_KINDS)
    if sentence.act and any((kind in family) != (sentence.kind in family) for family in families):
        is_open = sentence.act in (Act.REMEMBER, Act.AMEND) and {kind, sentence.kind}.isdisjoint(STANDING_KINDS)
        kind = kind if is_open else sentence.kind
    key = (sentence.key or one_line(operation.key or "")[:_LONGEST_NAME] or None) if kind in DEFINITION_KINDS else None
    if sentence.lacks_a_key and kind not in DEFINITION_KINDS:
        kind = sentence.kind
    elif kind in DEFINITION_KINDS and not (key or sentence.lacks_a_key):
        kind = "fact"
    said = set(terms(sentence.text))

    def mentioned(thing: str) -> bool:
        return len(thing) <= _LONGEST_NAME and bool(terms(thing)) and set(terms(thing)) <= said

    entities = [
        Entity(one_line(it.name), one_line(it.type)[:40].lower()) for it in operation.entities if mentioned(it.name)
    ]
    relations = [
        Relation(one_line(it.source), one_line(it.relation)[:40].lower(), one_line(it.target))
        for it in operation.relations
        if mentioned(it.source) and mentioned(it.target) and it.relation and name(it.source) != name(it.target)
    ]
    # A model's "low" would let a definition or rule expire.
    importance = "medium" if operation.importance == "low" and kind in DEFINITION_KINDS else operation.importance
    return Draft(
        text=text,
        kind=kind,
        key=key,
        source="llm",
        importance=None if kind in STANDING_KINDS else importance,
        entities=tuple(entities[:MOST_LINKS]),
        relations=tuple(relations[:MOST_LINKS]),
    )


def _rewording(text: str, sql: str | None, target: Stored, evidence: Sequence[Evidence]) -> Lesson | None:
    """A filter with other values. That the user meant a change is the model's to say; the values must be the user's."""
    for item in evidence if target.standing else ():
        message = " ".join(it.sentence.text for it in evidence if it.turn == item.turn)
        if item.sentence.act is not Act.DEFINE and revaluing.is_reworded(target.text, text, item.sentence, message):
            draft = Draft(text=text, kind=target.kind, source="llm", sql=sql)
            return Lesson(item, draft, frozenset([target.id]), is_reworded=True)
    return None


def _deletion(target: Stored, evidence: Sequence[Evidence]) -> Lesson | None:
    for item in evidence:
        sentence = item.sentence
        cancels = not sentence.act and (claims.is_negative(sentence.text) or _CANCELS.search(sentence.text))
        if (sentence.act is Act.WITHDRAW or cancels) and conflicts.concerns(sentence.text, target):
            lesson = sentence.lesson or sentence.text
            if claims.is_negative(target.text) and conflicts.same_meaning(lesson, target.text, standing=True):
                continue
            item = replace(item, sentence=replace(sentence, act=Act.WITHDRAW, lesson=lesson)) if cancels else item
            return Lesson(item, Draft(text=lesson, kind="preference", source="llm"), frozenset([target.id]))
    return None


def _may_replace(item: Evidence, draft: Draft, target: Stored) -> bool:
    """An UPDATE must concern what the user spoke of, and the user must have spoken of changing it."""
    said = item.sentence.text
    changes = bool(_CHANGES.search(said))
    just_before = bool(item.previous and conflicts.concerns(item.previous.question, target))
    if not (conflicts.concerns(said, target) or (changes and just_before and not item.sentence.act)):
        return False
    if target.key:
        return name(draft.key or "") == name(target.key)
    if (draft.kind in STANDING_KINDS) != target.standing or draft.key:
        return False
    if target.standing and topics.picks_rows(target.text) > topics.picks_rows(draft.text):
        return False
    return changes or (not target.standing and claims.support(target.text, said) >= 0.6)


def _same_sense(text: str, said: str, target: Stored | None) -> bool:
    """No flipped "not" or "below", and no old number where the user gave a new one."""
    if target and not set(numbers(said)) & set(numbers(text)) and numbers(said):
        return False
    directions = claims.directions(said) or (claims.directions(target.text) if target else frozenset())
    return claims.directions(text) <= directions and (
        claims.is_negative(text) == claims.is_negative(said) or bool(target)
    )


def _complete(text: str, said: str) -> bool:
    """Whether a paraphrase keeps what an explicit lesson says."""
    return (
        claims.holds_literals(said, text)
        and claims.directions(said) <= claims.directions(text)
        and topics.narrows(text) >= topics.narrows(said)
        and claims.support(said, text) >= claims.BELIEVED
    )
