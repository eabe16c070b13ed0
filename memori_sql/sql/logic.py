"""Conditions in a normal form, in which it can be proved that one implies another."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, DecimalException
from typing import TypeAlias

from sqlglot import exp

Value: TypeAlias = Decimal | str
Namer: TypeAlias = Callable[[exp.Column], str]
"""Gives a column the name under which it is compared."""


@dataclass(frozen=True)
class Test:
    """`subject` is among `values`, below one, null, the same as another column, or something not understood."""

    subject: str
    form: str  # "in", "<", "<=", "null", "same" or "opaque"
    values: frozenset[Value]
    columns: frozenset[str]
    negated: bool = False
    folds_case: bool = False
    is_exact: bool = False  # then nothing is assumed of the column's type and collation


@dataclass(frozen=True)
class Group:
    needs_all: bool  # AND, else OR
    parts: tuple["Condition", ...]


Condition: TypeAlias = Test | Group

CONDITIONS = (exp.Predicate, exp.Connector, exp.Not)
_COMPARISONS: Mapping[type[exp.Expr], tuple[str, bool]] = {
    exp.EQ: ("in", False),
    exp.NullSafeEQ: ("in", False),
    exp.NEQ: ("in", True),
    exp.NullSafeNEQ: ("in", True),
    exp.LT: ("<", False),
    exp.LTE: ("<=", False),
    exp.GTE: ("<", True),
    exp.GT: ("<=", True),
}
_OTHER_BOUND = {"<": "<=", "<=": "<"}
_NEVER = Group(False, ())
_PLAIN_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30})(?:\.\d{1,30})?")
_SORTS_AS_TEXT = re.compile(r"\d{4}-\d\d|\d\d:|\D*$")  # unlike a date such as 3/1/2020
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_STEPS = (exp.Dot, exp.JSONExtract, exp.JSONExtractScalar, exp.JSONBExtract, exp.JSONBExtractScalar, exp.Bracket)
_NAMES = (exp.Identifier, exp.Var, exp.Anonymous)  # whose case does not count, unlike that of a key in JSON
_WHOLE = re.compile(r"[^%_\[]*")


def every(*parts: Condition) -> Group:
    return _group(True, parts)


def negation(condition: Condition) -> Condition:
    if isinstance(condition, Test):
        return replace(condition, negated=not condition.negated)
    return _group(not condition.needs_all, tuple(map(negation, condition.parts)))


def or_null(condition: Condition) -> Condition:
    nulls = (Test(column, "null", frozenset(), frozenset([column])) for column in sorted(columns_in(condition)))
    return _group(False, (condition, *nulls))


def tests_in(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Test):
        yield condition
    else:
        for part in condition.parts:
            yield from tests_in(part)


def columns_in(condition: Condition) -> frozenset[str]:
    return frozenset().union(*(test.columns for test in tests_in(condition)))


def implies(known: Condition, goal: Condition) -> bool:
    """True only if it is proved."""
    if isinstance(goal, Group) and goal.needs_all:
        return all(implies(known, part) for part in goal.parts)
    if isinstance(known, Group) and not known.needs_all:
        return all(implies(part, goal) for part in known.parts)
    if isinstance(known, Group) and any(implies(part, goal) for part in known.parts):
        return True
    if isinstance(goal, Group):
        return any(implies(known, part) for part in goal.parts)
    return isinstance(known, Test) and _test_implies(known, goal)


def are_equivalent(one: Condition, other: Condition) -> bool:
    return implies(one, other) and implies(other, one)


def with_equalities(known: Group) -> Group:
    """What holds for a column also holds for one that it is joined to."""
    tests = [part for part in known.parts if isinstance(part, Test)]
    joins = [test.columns for test in tests if test.form == "same" and not test.negated]
    found = dict.fromkeys(tests)
    stated = len(found)
    for _ in range(min(len(joins), 3)):
        for test in [test for test in found if test.columns == {test.subject}]:
            others = {other for pair in joins if test.subject in pair for other in pair}
            found |= dict.fromkeys(replace(test, subject=other, columns=frozenset([other])) for other in sorted(others))
    return every(*known.parts, *list(found)[stated:])


def _test_implies(known: Test, goal: Test) -> bool:
    if known.subject != goal.subject:
        return False
    if known.folds_case or goal.folds_case:
        known, goal = (replace(it, values=frozenset(map(_folded, it.values)), folds_case=True) for it in (known, goal))
    if known == goal:
        return True
    if goal.form == "null":
        return goal.negated and known.form in ("in", "<", "<=")
    if (known.form, known.negated) == ("in", False):
        return all(_admits(goal, value) is True for value in known.values)
    if (goal.form, goal.negated) == ("in", True):
        return all(_admits(known, value) is False for value in goal.values)
    if known.form in _OTHER_BOUND and goal.form in _OTHER_BOUND and known.negated == goal.negated:
        [bound] = known.values
        return _admits(goal, bound) is True or (known.values == goal.values and _admits(known, bound) is False)
    return False


def _admits(test: Test, value: Value) -> bool | None:
    if test.is_exact and not all(_compare_as_written(value, it, test.form) for it in test.values):
        return None
    if test.form == "in":
        return (value in test.values) != test.negated
    if test.form not in _OTHER_BOUND or type(bound := next(iter(test.values))) is not type(value):
        return None
    if isinstance(value, str) and value != bound and not all(_SORTS_AS_TEXT.match(str(it)) for it in (value, bound)):
        return None
    return (value < bound or (test.form == "<=" and value == bound)) != test.negated  # type: ignore[operator]


def _compare_as_written(one: Value, other: Value, form: str) -> bool:
    """Whether every database agrees on how they compare. MySQL, for one, takes 'TEST ' for 'test', and '01' for 1."""
    if one == other or not (isinstance(one, str) or isinstance(other, str)):
        return True
    if not (isinstance(one, str) and isinstance(other, str)):
        return False
    if _ISO_DATE.fullmatch(one) and _ISO_DATE.fullmatch(other):
        return True
    letters = [[it for it in unicodedata.normalize("NFKD", text.casefold()) if it.isalpha()] for text in (one, other)]
    return form == "in" and letters[0] != letters[1]


def _folded(value: Value) -> Value:
    return value.casefold() if isinstance(value, str) else value


def _group(needs_all: bool, parts: tuple[Condition, ...]) -> Group:
    """Flattened, and with `x = 1 OR x = 2` as `x IN (1, 2)`."""
    flat: list[Condition] = []
    sets: dict[Test, Test] = {}
    for part in parts:
        is_nested = isinstance(part, Group) and (part.needs_all == needs_all or len(part.parts) == 1)
        for it in part.parts if isinstance(part, Group) and is_nested else (part,):
            if isinstance(it, Test) and it.form == "in" and it.negated == needs_all:
                key = replace(it, values=frozenset())
                sets[key] = replace(it, values=it.values | sets.get(key, it).values)
            else:
                flat.append(it)
    return Group(needs_all, (*flat, *sets.values()))


class Reader:
    """Puts expressions into the normal form, with their columns named by `name`."""

    def __init__(self, name: Namer) -> None:
        self._name = name

    def condition(self, node: exp.Expr) -> Condition:
        node = _plain(node)
        if isinstance(node, exp.And | exp.Or):
            return _group(isinstance(node, exp.And), tuple(map(self.condition, node.flatten())))
        if isinstance(node, exp.Not) and is_a_column(flag := _plain(node.this)):
            return self._flag(flag, 0)
        if is_a_column(node):
            return self._flag(node, 1)
        if isinstance(node, exp.Not):
            return negation(self.condition(node.this))
        if isinstance(node, exp.Boolean):
            return every() if node.this else _NEVER
        found = self._comparison(node) or self._opaque(node)
        return negation(found) if node.args.get("negate") else found

    def text(self, node: exp.Expr, skip: str = "") -> str:
        """Equal for expressions that differ only in case, quoting, aliases, brackets and the order of operands."""
        node = _plain(node)
        if isinstance(node, exp.Column):
            return self._name(node)
        if (value := self._value(node)) is not None:
            return repr(value)
        if isinstance(node, exp.Count) and (isinstance(node.this, exp.Star) or node.this.__class__ is exp.Literal):
            return "count()"
        if isinstance(node, exp.Add | exp.Mul | exp.And | exp.Or | exp.EQ | exp.NEQ):
            return f"{node.key}({', '.join(sorted(map(self.text, node.flatten())))})"
        parts = []
        for name, held in sorted(node.args.items()):
            for part in held if isinstance(held, list) else [held]:
                if isinstance(part, exp.Expr):
                    parts.append(f"{name} {self.text(part)}")
                elif part and name not in ("quoted", "typed", "safe", "big_int", "nulls_first", skip):
                    is_a_key = name == "this" and isinstance(part, str) and not isinstance(node, _NAMES)
                    parts.append(f"{name} {part if is_a_key else str(part).lower()}")
        return f"{node.key}({', '.join(parts)})"

    def columns(self, node: exp.Expr) -> frozenset[str]:
        """Each with the path into it, if only a field of a struct or of JSON is used."""
        own = node.walk(prune=lambda it: isinstance(it, exp.Query))
        return frozenset(".".join([self._name(it), *_path(it)]) for it in own if isinstance(it, exp.Column))

    def _flag(self, column: exp.Expr, value: int) -> Test:
        return Test(self.text(column), "in", frozenset([Decimal(value)]), self.columns(column))

    def _comparison(self, node: exp.Expr) -> Condition | None:
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return self._test(node.this, "null", [])
        if isinstance(node, exp.In) and node.expressions:
            return self._test(node.this, "in", [self._operand(it) for it in node.expressions])
        if isinstance(node, exp.Between):
            low, high = (self._operand(node.args[it]) for it in ("low", "high"))
            below, within = self._test(node.this, "<", [low]), self._test(node.this, "<=", [high])
            return every(negation(below), within) if below and within else None
        if isinstance(node, exp.Like | exp.ILike):
            pattern = self._value(node.expression)
            whole = self._test(node.this, "in", [pattern]) if _WHOLE.fullmatch(str(pattern)) else None
            return replace(whole, folds_case=True) if whole else None
        form, negated = ("in", False) if isinstance(node, exp.Is) else _COMPARISONS.get(type(node), ("", False))
        if not form:
            return None
        left, right = _plain(node.this), _plain(node.expression)
        if self._value(left) is not None or (self._operand(right) is None and self.text(left) > self.text(right)):
            left, right = right, left
            form, negated = (_OTHER_BOUND[form], not negated) if form in _OTHER_BOUND else (form, negated)
        found = self._test(left, form, [self._operand(right)])
        if found is None:
            joins = form == "in" and all(isinstance(it, exp.Column) for it in (left, right))
            subject = f"{self.text(left)} {form} {self.text(right)}"
            found = Test(subject, "same" if joins else "opaque", frozenset(), self.columns(node))
        if isinstance(node, exp.Is | exp.NullSafeEQ | exp.NullSafeNEQ):  # whose opposite admits NULL
            is_null = self._test(left, "null", [])
            if found.form != "in" or is_null is None:
                return None
            both = every(found, negation(is_null))
            return negation(both) if negated else both
        return negation(found) if negated else found

    def _opaque(self, node: exp.Expr) -> Test:
        return Test(self.text(node, skip="negate"), "opaque", frozenset(), self.columns(node))

    def _test(self, subject: exp.Expr, form: str, values: list[Value | None]) -> Test | None:
        if None in values:
            return None
        folds_case = False
        while isinstance(subject := _plain(subject), exp.Lower | exp.Upper | exp.Trim) and form == "in":
            fold = {"lower": str.lower, "upper": str.upper}.get(subject.key, str)
            if any(isinstance(it, str) and fold(it) != it for it in values):  # which nothing can equal
                return None
            subject, folds_case = subject.this, folds_case or not isinstance(subject, exp.Trim)
        known = frozenset(value for value in values if value is not None)
        return Test(self.text(subject), form, known, self.columns(subject), folds_case=folds_case)

    def _operand(self, node: exp.Expr) -> Value | None:
        """On the right of a comparison, a name in quotes is a string to SQLite and MySQL."""
        if isinstance(node, exp.Column) and node.this.args.get("quoted") and not node.table:
            return node.name
        return self._value(node)

    def _value(self, node: exp.Expr) -> Value | None:
        node = _plain(node)
        if isinstance(node, exp.Cast | exp.Date | exp.TsOrDsToDate | exp.DateStrToDate) and node.this:
            return self._value(node.this)
        if isinstance(node, exp.Boolean):
            return Decimal(int(node.this))
        if isinstance(node, exp.Neg):
            return -value if isinstance(value := self._value(node.this), Decimal) else None
        if not isinstance(node, exp.Literal | exp.National):
            return None
        if node.is_number or _PLAIN_NUMBER.fullmatch(node.name):
            with suppress(DecimalException):
                return Decimal(node.name).normalize() + 0
        return node.name


class ExactReader(Reader):
    """Takes two things for the same only if they are on any data, so that `lower(x) = 'a'` is not `x = 'a'`."""

    def __init__(self, name: Namer, dialect: str) -> None:
        super().__init__(name)
        self._has_booleans = dialect not in ("sqlite", "mysql", "clickhouse")  # to those, 2 is true and is not TRUE

    def text(self, node: exp.Expr, skip: str = "") -> str:
        node = _plain(node)
        if isinstance(node, exp.Column):
            return self._name(node)
        parts = [
            f"{name} {self.text(part) if isinstance(part, exp.Expr) else repr(part)}"
            for name, held in sorted(node.args.items())
            for part in (held if isinstance(held, list) else [held])
            if part is not None and part is not False and name != skip
        ]
        return f"{node.key}({', '.join(parts)})"

    def _flag(self, column: exp.Expr, value: int) -> Test:
        if value and not self._has_booleans:
            return replace(self._flag(column, 0), negated=True)
        return replace(super()._flag(column, value), is_exact=True)

    def _comparison(self, node: exp.Expr) -> Condition | None:
        is_truth = isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean) and not self._has_booleans
        is_special = isinstance(node, exp.Like | exp.ILike) or node.args.get("symmetric")
        return None if is_truth or is_special else super()._comparison(node)

    def _test(self, subject: exp.Expr, form: str, values: list[Value | None]) -> Test | None:
        known = frozenset(value for value in values if value is not None)
        return None if None in values else Test(self.text(subject), form, known, self.columns(subject), is_exact=True)

    def _operand(self, node: exp.Expr) -> Value | None:
        return self._value(node)

    def _value(self, node: exp.Expr) -> Value | None:
        node = _plain(node)
        if isinstance(node, exp.Cast) and node.to.is_type("date") and node.this.is_string:
            return node.this.name if _ISO_DATE.fullmatch(node.this.name) else None
        if node.is_string:
            return node.name
        return super()._value(node) if isinstance(node, exp.Literal | exp.Boolean | exp.Neg) else None


UNQUALIFIED = Reader(lambda column: column.name.lower())


def is_a_column(node: exp.Expr) -> bool:
    """Or a field of one."""
    while isinstance(node, exp.Dot) and isinstance(node.expression, exp.Identifier):
        node = _plain(node.this)
    return isinstance(node, exp.Column)


def overlap(one: str, other: str) -> bool:
    """Whether two of `Reader.columns` are the same, or one is a field of the other."""
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")


def _path(node: exp.Expr) -> Iterator[str]:
    """The keys that lead into a column, as far as they are written out."""
    while isinstance(step := node.parent, (*_STEPS, exp.Paren)) and node.arg_key == "this":
        for key in (it for it in step.iter_expressions() if it is not node):
            for part in key.expressions[1:] if isinstance(key, exp.JSONPath) else [key]:
                if isinstance(part, exp.Identifier):
                    yield part.name.lower()
                elif isinstance(part, exp.JSONPathKey | exp.Literal) and part.name.isidentifier():
                    yield part.name
                else:
                    return
        node = step


def _plain(node: exp.Expr) -> exp.Expr:
    while isinstance(node, exp.Paren | exp.Alias):
        node = node.this
    return node
