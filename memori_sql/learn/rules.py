"""The extractor that needs no model: it keeps explicit teaching in the user's own words."""

from collections.abc import Iterable

from memori_sql.learn.lesson import Evidence, Lesson
from memori_sql.model import Draft, Entity


def extract(evidence: Iterable[Evidence]) -> list[Lesson]:
    return [Lesson(item, _draft(item)) for item in evidence if item.sentence.act]


def _draft(item: Evidence) -> Draft:
    sentence = item.sentence
    entities = (Entity(sentence.key, sentence.kind),) if sentence.key else ()
    return Draft(text=sentence.lesson, kind=sentence.kind, key=sentence.key, source="rules", entities=entities)
