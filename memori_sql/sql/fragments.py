"""The piece of SQL that says what a memory says. One is kept only if it agrees with the memory's own words."""

import re
from functools import lru_cache

from sqlglot import exp

from memori_sql.sql.parsing import bare, conjuncts, parse
from memori_sql.text import claims
from memori_sql.text.regions import with_region_codes
from memori_sql.text.words import numbers, terms

_HARMLESS_NUMBERS = {"0", "1", "100"}  # as in NULLIF(x, 0) and 100.0 * share


def from_query(query: str, text: str) -> str | None:
    """The conditions in a query that spell out `text`, if together they cover every number in it."""
    tree = _shared_tree(query)
    found = {
        _unaliased(condition, tree).sql(): None
        for clause in (tree.find_all(exp.Where, exp.Having) if tree else ())
        for condition in conjuncts(clause.this)
        if tree and condition.find(exp.Literal) and not condition.find(exp.Select) and _agrees(condition, text)
    }
    fragment = " AND ".join(f"({part})" if " OR " in part and len(found) > 1 else part for part in found)
    values = len(re.findall(r"'[^']*'", fragment))
    is_whole = set(numbers(text)) <= set(numbers(fragment)) and values >= _listed_values(text)
    return fragment if fragment and is_whole else None


def carried_over(old_text: str, old_fragment: str, text: str) -> str | None:
    """The old fragment with the new number, where a memory has changed in its one number and nothing else."""
    values = {*numbers(old_text), *numbers(text)}
    old_words, new_words = (set(claims.subject(it)) - values for it in (old_text, text))
    # The new wording may name the table, as in "high-risk loans".
    if not old_words <= new_words or len(new_words - old_words) > 1 or _lists(text):
        return None
    return (
        None if claims.literals(text) - claims.literals(old_text) - values else renumbered(old_text, old_fragment, text)
    )


def renumbered(text: str, fragment: str, other: str) -> str | None:
    """The fragment of `text` with the number of `other`, if each has one number and both have the same sense."""
    before, after = numbers(text), numbers(other)
    senses = {(frozenset(claims.directions(it)), claims.is_negative(it)) for it in (text, other)}
    if len(before) != 1 or len(after) != 1 or len(senses) > 1 or not (tree := _tree(bare(fragment))):
        return None
    literals = [it for it in tree.find_all(exp.Literal) if it.is_number and numbers(it.name) == before]
    if len(literals) != 1:
        return None
    literals[0].replace(exp.Literal.number(after[0]))
    return tree.sql()


def _lists(text: str) -> int:
    return len(re.findall(r"(?i),|\b(?:and|or)\b|、|和|或", re.sub(r"\d,\d", "", text)))


def _listed_values(text: str) -> int:
    """How many values a fragment must have, lest "only CA and TX" be remembered as the one that a query used."""
    return 0 if numbers(text) or not _lists(text) else 2


def _tree(sql: str) -> exp.Expr | None:
    parsed = parse(sql)
    return parsed.tree if parsed else None


_shared_tree = lru_cache(maxsize=1)(_tree)  # one query is held against many memories in a row, and only read


def vetted(fragment: str, text: str, evidence: str) -> str | None:
    """A model's fragment, if it agrees with `text` and every column in it is named in `evidence`."""
    tree = _tree(bare(fragment))
    if not isinstance(tree, exp.Condition) or isinstance(tree, exp.Column) or tree.find(exp.Select):
        return None
    columns = [column.name for column in tree.find_all(exp.Column)]
    if not columns or not set(terms(" ".join(columns))) <= set(terms(evidence)):
        return None
    if not set(numbers(text)) <= set(numbers(fragment)):
        return None
    if not tree.find(exp.Predicate) or tree.find(exp.AggFunc):
        return tree.sql() if _values_are_said(tree, text, _HARMLESS_NUMBERS) else None
    return tree.sql() if all(_agrees(part, text) for part in conjuncts(tree)) else None


def _values_are_said(tree: exp.Expr, text: str, allowed: set[str] | frozenset[str] = frozenset()) -> bool:
    said = {*terms(with_region_codes(text)), *allowed}
    values = [set(terms(literal.name)) for literal in tree.find_all(exp.Literal)]
    return all(value and value <= said for value in values)


def _agrees(condition: exp.Expr, text: str) -> bool:
    if not _values_are_said(condition, text):
        return False
    if not condition.find(exp.Literal):  # a flag or a NULL test, whose sense cannot be read off the words
        return bool(set(terms(condition.sql())) & set(claims.subject(text)))
    sides = {
        "<" if isinstance(test, exp.LT | exp.LTE) else ">"
        for test in condition.find_all(exp.LT, exp.LTE, exp.GT, exp.GTE)
    }
    if sides:
        return not claims.is_negative(text) and sides <= claims.directions(text)
    if claims.directions(text) and numbers(condition.sql()) and not condition.find(exp.Between):
        return False
    return bool(condition.find(exp.Not, exp.NEQ)) == claims.is_negative(text)


def _unaliased(condition: exp.Expr, query: exp.Expr) -> exp.Expr:
    """`l.status` means nothing outside its query; `loans.status` does."""
    tables = {table.alias_or_name: table.args["this"] for table in query.find_all(exp.Table) if table.name}
    condition = condition.copy()
    for column in condition.find_all(exp.Column):
        column.set("table", tables[column.table].copy() if column.table in tables else None)
    return condition
