"""Estimates what a sentence is meant to do, from its wording: a linear model over words, their pairs and their shape.

People teach in too many ways for patterns to list. The weights are made by `make weights`.
"""

import math
import re
from collections.abc import Iterable, Mapping, Set
from functools import cache
from importlib.resources import files
from itertools import groupby, pairwise
from typing import NamedTuple

TEACHING = ("define", "prefer", "fact", "amend", "withdraw")  # each is weighed against "none"
WEIGHTS = "intent_weights.tsv"

_TOKEN = re.compile(r"[a-z]+(?:_[a-z0-9]+)+|[a-z]+(?:'[a-z]+)?|\d(?:[\d,.]*\d)?|\S")
_FAMILIAR = 0.5  # the share of a sentence's words that must be known, for it to be in a language of the model's


class Intent(NamedTuple):
    label: str  # the likeliest of TEACHING
    chance: float  # that it is that one
    teaches: float  # that it is any of them
    prefers: float  # that it is a preference, supposing that it amends nothing


def tokens(sentence: str) -> list[str]:
    found = _TOKEN.findall(sentence.lower().rstrip(".。 "))
    return ["0" if it[0].isdigit() else "a_b" if "_" in it[1:] else it for it in found]


def features(said: Iterable[str], signs: Iterable[str], common: Set[str]) -> set[str]:
    """`signs` name the patterns that the sentence matches. Its shape is its common words, with gaps for the rest."""
    words = ["<s>", *said, "</s>"]
    shape = [it for it, _ in groupby(it if it in common or it in ("<s>", "</s>") else "…" for it in words)]
    return {
        *words,
        *map(" ".join, pairwise(words)),
        *(f"~{' '.join(shape[at : at + length])}" for length in (2, 3) for at in range(len(shape) - length + 1)),
        *(part for it in words if len(it) > 5 for part in (f"{it[:5]}-", f"-{it[-2:]}")),
        *(f"@{it}" for it in signs),
    }


def of(sentence: str, signs: Iterable[str]) -> Intent | None:
    """None for a sentence of mostly unknown words."""
    weights, common = _model()
    said = tokens(sentence)
    words = [it for it in said if it[0].isalpha()]
    if sum(it in weights for it in words) < _FAMILIAR * len(words) or not words:
        return None
    rows = [weights[it] for it in features(said, signs, common) if it in weights]
    odds = [math.exp(min(sum(column) / 100, 50)) for column in zip(*rows, strict=True)]
    best, total = max(odds), 1 + sum(odds)
    by_label = dict(zip(TEACHING, odds, strict=True))
    prefers = by_label["prefer"] / (1 + sum(it for label, it in by_label.items() if label != "amend"))
    return Intent(TEACHING[odds.index(best)], best / total, 1 - 1 / total, prefers)


@cache
def _model() -> tuple[Mapping[str, tuple[int, ...]], frozenset[str]]:
    """A line has a feature and, in hundredths, what it adds to the log odds of each kind of teaching."""
    _, common, *lines = files(__package__).joinpath(WEIGHTS).read_text("utf-8").splitlines()
    rows = (line.split("\t") for line in lines)
    return {name: tuple(map(int, weights.split())) for name, weights in rows}, frozenset(common.split("\t"))
