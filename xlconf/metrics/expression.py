"""Arithmetic that evaluates on numpy arrays and prints as a spreadsheet formula."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import reduce
from string.templatelib import Interpolation, Template
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from xlconf.predictions import Floats


def divide_or_nan(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """Division in which a zero denominator gives NaN, never infinity."""
    divisor = np.asarray(denominator)
    if np.count_nonzero(is_zero := divisor == 0):
        divisor = np.where(is_zero, np.nan, divisor)
    return np.asarray(np.asarray(numerator) / divisor)


def divide_scalars(numerator: float, denominator: float) -> float:
    """`divide_or_nan` without numpy's cost per call."""
    return numerator / denominator if denominator else math.nan


def _replace_errors(function: Callable[[Floats], Floats]) -> Callable[[Floats], Floats]:
    """`function`, with NaN and no warning where a worksheet gives #NUM!."""

    def call_function(operand: Floats) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):
            result = function(operand)
        return np.where(np.isinf(result), np.nan, result)

    return call_function


_OPERATIONS: Mapping[str, Callable[..., Any]] = frozendict(
    {
        "+": np.add,
        "-": np.subtract,
        "*": np.multiply,
        "/": divide_or_nan,
        "^": np.power,
        "EXP": _replace_errors(np.exp),
        "IFERROR": lambda value, fallback: np.where(np.isnan(value), fallback, value),
        "ROUNDUP": lambda value, _digits: np.ceil(value),
        "SQRT": _replace_errors(np.sqrt),
    }
)
_PRECEDENCE = frozendict({"+": 1, "-": 1, "*": 2, "/": 2, "^": 3})
_ATOM_PRECEDENCE = 4


@dataclass(frozen=True)
class Expression:
    """A number, a variable's name, or an operator with its operands."""

    symbol: str | float
    operands: tuple[Expression, ...] = ()

    def __add__(self, other: Expression | float) -> Expression:
        return _apply_operator("+", self, other)

    def __radd__(self, other: float) -> Expression:
        return _apply_operator("+", other, self)

    def __sub__(self, other: Expression | float) -> Expression:
        return _apply_operator("-", self, other)

    def __rsub__(self, other: float) -> Expression:
        return _apply_operator("-", other, self)

    def __mul__(self, other: Expression | float) -> Expression:
        return _apply_operator("*", self, other)

    def __rmul__(self, other: float) -> Expression:
        return _apply_operator("*", other, self)

    def __truediv__(self, other: Expression | float) -> Expression:
        return _apply_operator("/", self, other)

    def __rtruediv__(self, other: float) -> Expression:
        return _apply_operator("/", other, self)

    def __pow__(self, other: float) -> Expression:
        return _apply_operator("^", self, other)

    def evaluate(self, variables: Mapping[str, ArrayLike], cache: dict[int, Floats] | None = None) -> Floats:
        """`cache` has results by `id`, so that a shared operand is evaluated once. It is valid only for `variables`."""
        if not self.operands:  # float64 throughout: MCC's denominator overflows int64 at 60,000 cases per cell
            return np.asarray(variables[self.symbol] if isinstance(self.symbol, str) else self.symbol, np.float64)
        if cache is not None and id(self) in cache:
            return cache[id(self)]
        operands = [each.evaluate(variables, cache) for each in self.operands]
        result = np.asarray(_OPERATIONS[str(self.symbol)](*operands))
        return result if cache is None else cache.setdefault(id(self), result)

    def to_formula(self, bindings: Mapping[str, object]) -> Template:
        """The formula, with each variable's entry in `bindings` interpolated. A compound entry needs parentheses."""
        return Template(*self._list_parts(bindings))

    def _list_parts(self, bindings: Mapping[str, object]) -> list[str | Interpolation[object]]:
        if not self.operands:
            return [Interpolation(bindings[self.symbol] if isinstance(self.symbol, str) else self.symbol)]
        operands = [each._list_parts(bindings) for each in self.operands]
        left, right = operands[0], operands[-1]
        if self.symbol not in _PRECEDENCE:
            return [f"{self.symbol}(", *left, *((",", *right) if len(self.operands) > 1 else ()), ")"]
        if self.operands[0].precedence < self.precedence:
            left = ["(", *left, ")"]
        if self.operands[1].precedence <= self.precedence:
            right = ["(", *right, ")"]
        return [*left, str(self.symbol), *right]

    def to_text(self, spellings: Mapping[str, str]) -> str:
        """The formula as plain text, with each variable replaced by its entry in `spellings`."""
        parts = self.to_formula(spellings)
        values = (part if isinstance(part, str) else part.value for part in parts)
        return "".join(value if isinstance(value, str) else f"{value:g}" for value in values)

    @property
    def precedence(self) -> int:
        return _PRECEDENCE.get(str(self.symbol), _ATOM_PRECEDENCE)

    @property
    def variables(self) -> set[str]:
        if self.operands:
            return {*operand.variables for operand in self.operands}
        return {self.symbol} if isinstance(self.symbol, str) else set()

    @property
    def denominators(self) -> list[Expression]:
        own = [self.operands[1]] if self.symbol == "/" else []
        return own + [*operand.denominators for operand in self.operands]

    def substitute_variables(self, replacements: Mapping[str, Expression]) -> Expression:
        """The same expression in other variables, with like terms collected."""
        terms = sorted(self._collect_terms(replacements).items(), key=lambda term: term[1] < 0)
        signed = [(factor, term if abs(factor) == 1 else abs(factor) * term) for term, factor in terms if factor]
        first = signed.pop(0)[1] if signed and signed[0][0] > 0 else Expression(0)
        return reduce(lambda total, term: total + term[1] if term[0] > 0 else total - term[1], signed, first)

    def _collect_terms(self, replacements: Mapping[str, Expression]) -> dict[Expression, float]:
        if not self.operands:
            replacement = replacements.get(str(self.symbol))
            return {self: 1} if replacement is None else replacement._collect_terms({})
        left, right = self.operands[0], self.operands[-1]
        if self.symbol == "*" and not isinstance(left.symbol, str):
            return {term: left.symbol * factor for term, factor in right._collect_terms(replacements).items()}
        if self.symbol not in ("+", "-"):
            operands = tuple(operand.substitute_variables(replacements) for operand in self.operands)
            return {Expression(self.symbol, operands): 1}
        terms = defaultdict(float, left._collect_terms(replacements))
        for term, factor in right._collect_terms(replacements).items():
            terms[term] += factor if self.symbol == "+" else -factor
        return terms


def _apply_operator(operator: str, *operands: Expression | float) -> Expression:
    return Expression(operator, tuple(each if isinstance(each, Expression) else Expression(each) for each in operands))


def build_square_root(operand: Expression) -> Expression:
    return _apply_operator("SQRT", operand)


def build_exponential(operand: Expression) -> Expression:
    return _apply_operator("EXP", operand)


def build_zero_if_undefined(operand: Expression) -> Expression:
    return _apply_operator("IFERROR", operand, 0)


def build_ceiling(operand: Expression) -> Expression:
    """The smallest integer that is at least `operand`, which must not be negative."""
    return _apply_operator("ROUNDUP", operand, 0)
