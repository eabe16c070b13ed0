"""Reads a whole message: what its sentences teach, alone or together, and whether it leans on an earlier one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from memori_sql.text import acts, cues, glosses, sentences, verdicts
from memori_sql.text.acts import Act, Sentence
from memori_sql.text.cleaning import clip
from memori_sql.text.definitions import LONGEST_SENTENCE
from memori_sql.text.sentences import Mood, pattern
from memori_sql.text.words import terms

READ_LIMIT = 8_000  # characters of one message that are read for teaching and for search terms
_MOST_WEIGHED = 40  # sentences of one message; in the rest, only set phrases count

# As in "For the last race, who won?"
_SETS_THE_SCENE = pattern(
    r"""(?:for (?!context|ref|your)|(?:in|on|between|with|based on|among|of|(?:ex|in)cluding|ignoring|considering) )
    [^,]*[^.!;]$"""
)
_OF_THE_LAST = pattern(r"\(?(?:that|it|this|those|they|these)(?:'s|'re| is| are| was| were| has)\b")
_ASKS_IN_FULL = pattern(r"\b(?:how (?:many|much)|what|which|total|average|avg|sum|count)\b|多少|哪")


@lru_cache(maxsize=8)  # a call reads its question for the journal, and again for recall
def read(message: str) -> tuple[Sentence, ...]:
    """The sentences of a message, each with what it teaches. One that leans on the one before takes that in."""
    found: list[Sentence] = []
    for number, text in enumerate(sentences.split(clip(message, READ_LIMIT))):
        sentence = acts.read(text, is_weighed=number < _MOST_WEIGHED)
        is_short = found and len(found[-1].text) + len(text) <= LONGEST_SENTENCE
        found += _together(found.pop(), sentence) if is_short else [sentence]
        if not sentence.act and len(text) <= LONGEST_SENTENCE and (it := glosses.in_brackets(text.replace("’", "'"))):
            found.append(acts.defining(Sentence(it.wording, Mood.STATEMENT), it))
    # "That's from the old system" is no fact by itself.
    return tuple(
        Sentence(it.text, it.mood) if it.act is Act.REMEMBER and _OF_THE_LAST.match(it.text.replace("’", "'")) else it
        for it in found
    )


def _together(before: Sentence, sentence: Sentence) -> list[Sentence]:
    if sentence.mood is Mood.QUESTION and _sets_the_scene(before):
        return [Sentence(before.text, Mood.QUESTION), sentence]
    said, both = acts.trimmed(sentence.text.replace("’", "'")).strip("()"), f"{before.text} {sentence.text}"
    is_another_question = before.text.endswith("?") and said.endswith("?")
    may_explain = not (before.act or sentence.key or is_another_question)
    if may_explain and (it := glosses.explained(before.text, said.rstrip("?"), is_defining=sentence.lacks_a_key)):
        return [replace(before, mood=Mood.QUESTION), acts.defining(replace(sentence, text=it.wording), it)]
    if glosses.is_an_aside(before.text, said):  # which explains nothing that has a name, so it is put back
        return [acts.read(f"{before.text}, {sentence.text}")]
    body = before.lesson or acts.trimmed(before.text)
    may_name = before.lacks_a_key or (not before.act and before.mood is not Mood.QUESTION)
    if may_name and (it := glosses.named(body, said, is_defining=before.lacks_a_key)):
        return [acts.defining(replace(before, text=both), it)]
    is_weak = sentence.act is Act.AMEND or sentence.lacks_a_key  # and so must not swallow a rule
    may_lean = sentence.act in (Act.PREFER, Act.WITHDRAW) or (is_weak and before.act in (None, Act.REMEMBER, Act.AMEND))
    may_be_meant = before.act not in (Act.DEFINE, Act.WAIVE) and before.mood is not Mood.SMALL_TALK
    if may_lean and may_be_meant and glosses.points_back(before.text, sentence.lesson):
        return [replace(sentence, text=both, lesson=f"{before.text} {sentence.lesson}")]
    return [before, sentence]


def _sets_the_scene(clause: Sentence) -> bool:
    """Whether what stands before a question is only a part of it."""
    text = clause.text
    lasts = cues.SAID_TO_LAST.search(text) or cues.NEEDS_NO_CONTEXT.match(text) or cues.RULE.match(text)
    if clause.key or clause.act is Act.WAIVE or lasts:
        return False
    return bool(_SETS_THE_SCENE.match(text)) or (
        clause.act in (Act.REMEMBER, Act.PREFER) and sentences.is_a_fragment(text)
    )


_PROPOSES = pattern(
    r"""^(?:(?:should|shall) (?:i|we)|(?:do you want|would you like) me to|do you mean(?: that)?
    |so(?=,? ))[, ]+(?P<what>.+)\?$
    |^(?:是否|要不要|需要我|要我)(?P<zh>.+?)吗?[？?]$"""
)


def proposals(reply: str) -> tuple[Sentence, ...]:
    """What an assistant offered to remember ("Shall I always ...?"), read as if the user had said it."""
    offers = (_PROPOSES.match(sentence) for sentence in sentences.split(clip(reply, READ_LIMIT)))
    return tuple(acts.read(offer["what"] or offer["zh"]) for offer in offers if offer)


def may_teach(message: str) -> bool:
    """False for a message of plain questions, remarks and small talk, which is not worth a model call."""
    return sentences.agrees(message) or any(sentence.may_tell for sentence in read(message))


def is_follow_up(message: Sequence[Sentence]) -> bool:
    """Only the opening can lean on an earlier turn. Later sentences lean on the opening."""
    opening = next((sentence for sentence in message if sentence.mood is not Mood.SMALL_TALK), None)
    if opening is None or opening.act not in (None, Act.WAIVE):
        return False
    asks_in_full = any(_ASKS_IN_FULL.search(it.text) and len(terms(it.text)) > 2 for it in message)
    return sentences.refers_back(opening.text) or bool(opening.act and not asks_in_full)


def stands_alone(text: str) -> bool:
    """Whether the message asks for something, and neither teaches nor needs an earlier one to be understood."""
    message = read(text)
    asks = any(sentence.mood is not Mood.SMALL_TALK for sentence in message) and not verdicts.rejects(text)
    return asks and not is_follow_up(message) and not any(sentence.act for sentence in message)
