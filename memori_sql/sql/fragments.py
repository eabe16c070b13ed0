"""The piece of SQL that says what a memory says. One is kept only if it agrees with the memory's own words."""

import re
from functools import lru_cache

from sqlglot import exp

from memori_sql.sql.catalog import NOTHING_KNOWN, Catalog, terms_of
from memori_sql.sql.parsing import bare, conjuncts, parse, printed
from memori_sql.text import claims, definitions
from memori_sql.text.regions import with_region_codes
from memori_sql.text.words import numbers, terms, with_digits, words

_HARMLESS_NUMBERS = {"0", "1", "100"}  # as in NULLIF(x, 0) and 100.0 * share


def from_query(query: str, text: str, catalog: Catalog = NOTHING_KNOWN) -> str | None:
    """The conditions in a query that spell out `text`, if together they cover every number in it."""
    tree = _shared_tree(query)
    found = {
        printed(_unaliased(condition, tree)): None
        for clause in (tree.find_all(exp.Where, exp.Having) if tree else ())
        for condition in conjuncts(clause.this)
        if tree and condition.find(exp.Literal) and not condition.find(exp.Select) and _agrees(condition, text)
        if _has_likely_columns(condition, text, catalog)
    }
    fragment = " AND ".join(f"({part})" if " OR " in part and len(found) > 1 else part for part in found)
    return fragment if fragment and _covers(fragment, text) else None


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
    return printed(tree)


def _lists(text: str) -> int:
    """How often it goes on to a further item. A comma before a new clause is no such place."""
    return len(
        re.findall(
            r"(?i),(?! (?:so|but|that's|they|it's|always|unless)\b)|\b(?:and|or)\b|、|和|或", re.sub(r"\d,\d", "", text)
        )
    )


def _listed_values(text: str) -> int:
    """How many values a fragment must have, lest "only CA and TX" be remembered as the one that a query used."""
    return 0 if numbers(text) or not _lists(text) else 2


def _tree(sql: str) -> exp.Expr | None:
    parsed = parse(sql)
    return parsed.tree if parsed else None


_shared_tree = lru_cache(maxsize=1)(_tree)  # one query is held against many memories in a row, and only read


def vetted(fragment: str, text: str, evidence: str, catalog: Catalog = NOTHING_KNOWN) -> str | None:
    """A model's fragment, if it agrees with `text`. Its columns must be the catalog's, or without one in `evidence`."""
    tree = _tree(bare(fragment))
    if not isinstance(tree, exp.Condition) or isinstance(tree, exp.Column) or tree.find(exp.Select):
        return None
    columns = [column.name for column in tree.find_all(exp.Column)]
    if not columns or not (catalog.tables or set(terms(" ".join(columns))) <= set(terms(evidence))):
        return None
    strings = [it.name for it in tree.find_all(exp.Literal) if it.is_string]
    is_spelled_so = all(it in with_region_codes(f"{text} {evidence}") for it in strings)
    if not is_spelled_so or not _covers(fragment, text) or not _has_likely_columns(tree, text, catalog):
        return None
    if not tree.find(exp.Predicate) or tree.find(exp.AggFunc):
        is_named = not text.isascii() or all(terms_of(it) & set(terms(f"{text} {evidence}")) for it in columns)
        return printed(tree) if is_named and _values_are_said(tree, text, _HARMLESS_NUMBERS) else None
    return printed(tree) if all(_agrees(part, text) for part in conjuncts(tree)) else None


def _covers(fragment: str, text: str) -> bool:
    values = len(re.findall(r"'[^']*'", fragment))
    return set(numbers(text)) <= set(numbers(fragment)) and (not values or values >= _listed_values(text))


def _has_likely_columns(tree: exp.Expr, text: str, catalog: Catalog) -> bool:
    """They exist; and if the text names columns, the fragment does not test others in their place."""
    used = {column.name.lower() for column in tree.find_all(exp.Column)}
    said = set(terms(text))
    named = catalog.columns_named(said)
    exist = all(catalog.holders("", column, ()) for column in used)
    return not catalog.tables or (exist and (not named or any(terms_of(column) & said for column in used)))


def _values_are_said(tree: exp.Expr, text: str, allowed: set[str] | frozenset[str] = frozenset()) -> bool:
    said = {*terms(with_region_codes(with_digits(text))), *allowed}
    values = [set(terms(literal.name)) for literal in tree.find_all(exp.Literal)]
    return all(value and value <= said for value in values)


def _agrees(condition: exp.Expr, text: str) -> bool:
    """The name that a text defines is no value: "geriatric means over 11" does not say `reason = 'geriatric'`."""
    defined = definitions.stated(text) or definitions.shaped(text)
    if not _values_are_said(condition, defined.body if defined and definitions.is_criterion(defined.body) else text):
        return False
    if any(_only_names_a_table(it.name, condition.root(), text) for it in condition.find_all(exp.Literal)):
        return False
    if not condition.find(exp.Literal):  # a flag or a NULL test, whose sense cannot be read off the words
        return bool(set(terms(condition.sql())) & set(claims.subject(text)))
    if tests := list(condition.find_all(exp.LT, exp.LTE, exp.GT, exp.GTE)):
        return all(_compares_as_said(test, text) for test in tests)
    if claims.directions(text) and numbers(condition.sql()) and not condition.find(exp.Between):
        return False
    return bool(condition.find(exp.Not, exp.NEQ)) == claims.is_negative(text)


def _only_names_a_table(value: str, query: exp.Expr, text: str) -> bool:
    """To speak of "orders" is not to say `status = 'ordered'`, although the two have one stem."""
    is_a_table = any(set(terms(value)) == terms_of(table.name) for table in query.find_all(exp.Table))
    return is_a_table and value.casefold() not in words(text.casefold())


def _compares_as_said(test: exp.Expr, text: str) -> bool:
    """To leave out what is "under 500" is to keep what is at least that."""
    is_turned = claims.excludes(text)
    side = "<" if isinstance(test, exp.LT | exp.LTE) != is_turned else ">"
    bound = "inclusive" if isinstance(test, exp.LTE | exp.GTE) != is_turned else "strict"
    return (
        is_turned == claims.is_negative(text)
        and side in claims.directions(text)
        and bound in (claims.bounds(text) or {bound})
    )


def _unaliased(condition: exp.Expr, query: exp.Expr) -> exp.Expr:
    """`l.status` means nothing outside its query; `loans.status` does."""
    tables = {table.alias_or_name: table.args["this"] for table in query.find_all(exp.Table) if table.name}
    condition = condition.copy()
    for column in condition.find_all(exp.Column):
        column.set("table", tables[column.table].copy() if column.table in tables else None)
    return condition
