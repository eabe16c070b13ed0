"""Decides which of the candidates go into the block, and in what order."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from memori_sql.model import IMPORTANCE, Omission, Reason, Stored, Traced, Turn, slot_for
from memori_sql.recall import block
from memori_sql.recall.block import Line
from memori_sql.recall.scoring import Hit
from memori_sql.settings import Settings
from memori_sql.sql import guessing
from memori_sql.sql.catalog import Catalog, terms_of
from memori_sql.text import claims, conflicts, teaching
from memori_sql.text.acts import Act, Sentence
from memori_sql.text.sentences import pattern
from memori_sql.text.topics import Claim

_ALL_OF = pattern(r"\b(?:all|every)(?: of)?(?: the| our)? (\w+)")
_PICKS_VALUES = pattern(r"(?:\w+\.)?(\w+) (?:= '[^']*'|IN \([^()]*\))")


class Said(NamedTuple):
    """A sentence of the user's that is not learned from yet."""

    sentence: Sentence
    in_request: bool

    @property
    def text(self) -> str:
        return self.sentence.lesson or self.sentence.text

    @property
    def kind(self) -> str:
        return self.sentence.kind

    @property
    def key(self) -> str | None:
        return self.sentence.key


@dataclass(frozen=True, kw_only=True)
class Candidates:
    """What the database offers for a question. No row here is shadowed."""

    question: str
    said: Sequence[Said]  # oldest first; the question's own sentences come last
    standing: Sequence[Stored]
    named: Sequence[Stored]
    short_term: Sequence[Stored]
    hits: Sequence[Hit]
    others: Sequence[Stored]  # the above, and whatever holds the keys that `said` defines
    dependencies: Set[int]  # those of `named` that only another of them names
    declined: Set[int]
    catalog: Catalog
    tables: Mapping[int, float]  # for each standing memory, how likely the question is to need its tables
    earlier: Sequence[Turn] = ()  # what a follow-up follows, oldest first
    summary: str | None = None
    closed: Sequence[Stored] = ()  # since the last of `earlier`


def matched(found: Candidates, settings: Settings) -> tuple[list[Stored], list[Stored]]:
    """The memories that the question names, and the others that are relevant enough."""
    named = {row.id for row in found.named}
    relevant = [hit.row for hit in found.hits if hit.relevance >= settings.recall.min_relevance]
    others = [row for row in relevant if row.id not in named and not (row.standing and settings.conscious_ingest)]
    return list(found.named), others[: settings.recall.search_limit]


def select(found: Candidates, settings: Settings) -> tuple[list[Line], list[Traced]]:
    """The lines for the block, most needed first, and what was made of each memory."""
    considered = _considered(found, settings)
    known = {row.id: row for row in (*found.others, *found.named)}
    overruled, statements = _apply(found.said, list(known.values()))
    overruled += [row for row in considered if row.id in found.declined and not row.locked]
    overruled += [row for row in considered if row.standing and not row.locked and _is_opened_up(row, found)]
    withheld = [row for row in considered if found.catalog.lacks(row.text, row.sql)]
    left_out: dict[int, Omission] = dict.fromkeys((row.id for row in withheld), "withheld")
    left_out.update(dict.fromkeys((row.id for row in overruled), "overruled"))
    rows = {row: reason for row, reason in considered.items() if row.id not in left_out}
    spare = {row for row, reason in rows.items() if reason == "short-term"} - {*matched(found, settings)[1]}
    worded = {row: block.line_for(row, found.catalog, is_asked_for=row not in spare) for row in rows}
    lines = [
        *(worded[row] for row, reason in rows.items() if reason == "locked"),
        *(Line(block.NEWER + said.sentence.text) for said in reversed(statements) if not said.in_request),
        *(worded[row] for row, reason in rows.items() if reason != "locked"),
        *_follow_up(found, [*found.closed, *overruled, *withheld]),
    ]
    return lines, [Traced(row.id, reason, left_out.get(row.id)) for row, reason in considered.items()]


def _is_opened_up(row: Stored, found: Candidates) -> bool:
    """To ask for "all branches" lifts `branch = 'Leeds'`. To ask for "all loans" lifts no filter on loans."""
    if not (everything_of := _ALL_OF.findall(found.question)):
        return False
    picks = _PICKS_VALUES.fullmatch(row.sql or guessing.guess(row.text, None, found.catalog) or "")
    return bool(picks and any(terms_of(picks[1]) == terms_of(it) for it in everything_of))


def _considered(found: Candidates, settings: Settings) -> dict[Stored, Reason]:
    """Each memory that has a claim to the block, with its strongest claim, in the order of the claims."""
    named, searched = matched(found, settings) if settings.auto_ingest else ([], [])
    standing, short_term = (found.standing, found.short_term) if settings.conscious_ingest else ((), ())
    relevance = {hit.row.id: hit.relevance for hit in found.hits}

    def need(row: Stored) -> tuple[float, ...]:
        return found.tables.get(row.id, 0) + relevance.get(row.id, 0) / 2, IMPORTANCE[row.importance], row.id

    likeliest = sorted(standing, key=need, reverse=True)
    claimants: Sequence[tuple[Reason, Sequence[Stored]]] = (
        ("locked", [row for row in (*named, *likeliest) if row.locked]),
        ("named", [row for row in named if row.id not in found.dependencies]),
        ("dependency", named),
        ("standing", likeliest),
        ("short-term", short_term),
        ("search", searched),
    )
    first: dict[int, tuple[Stored, Reason]] = {}
    for reason, rows in claimants:
        for row in rows:
            first.setdefault(row.id, (row, reason))
    return dict(first.values())


def _apply(said: Sequence[Said], known: list[Stored]) -> tuple[list[Stored], list[Said]]:
    """Play the sentences over what is known: the rows that they overrule, and the sentences that still stand."""
    overruled: list[Stored] = []
    standing: list[Said] = []
    for new in said:
        rows = conflicts.overruled(new.sentence, known)
        earlier = conflicts.overruled(new.sentence, standing)
        overruled += [row for row in rows if not row.locked]
        same = claims.signature(new.text)
        standing = [old for old in standing if old not in earlier and claims.signature(old.text) != same]
        spent = new.sentence.act is Act.WITHDRAW and bool(rows or earlier)
        repeated = any(row.slot == slot_for(new.key, new.text) and row not in overruled for row in known)
        if any(row.locked for row in rows):
            continue
        changed: list[Claim] = [*earlier, *rows]
        if changed and (text := conflicts.merged(new.sentence, changed[0])):
            rest = replace(new.sentence, text=text, lesson=text, kind=changed[0].kind, key=changed[0].key)
            standing.append(Said(rest, in_request=False))
        elif new.sentence.tells and not (spent or repeated):
            standing.append(new)
    return overruled, standing


def _follow_up(found: Candidates, no_longer: Sequence[Stored]) -> list[Line]:
    """The earlier questions and the last SQL, less whatever would bring back something that no longer holds."""
    if not found.earlier:
        return []
    asked = [sentence.text for turn in found.earlier for sentence in teaching.read(turn.question) if not sentence.act]
    sql = found.earlier[-1].sql
    if sql and any(conflicts.shows_in(sql, row) for row in no_longer):
        sql = None
    lines = [block.previous(asked, sql)] if asked else []
    if found.summary and not sql and not no_longer:
        lines.append(Line(block.SUMMARY + found.summary))
    return lines
