"""Turns one formula into the text that a file stores."""

import math
import re
from collections.abc import Callable, Mapping
from functools import cache
from numbers import Integral, Real
from string.templatelib import Template
from typing import NamedTuple

from xlconf.workbook.functions import FUNCTION_PREFIXES, UserFunction
from xlconf.workbook.references import Position, Range, Reference, Scope, WorkbookSpecError

MAX_FORMULA_LENGTH = 8192
_LITERAL_CHUNK = 127  # Excel allows 255 UTF-16 code units in a literal, and a character can take two
_TOKEN = re.compile(r'"[^"]*"|(?<![\w.])[A-Za-z_][\w.]*\(?|["()]')

type WordCompiler = Callable[[str, str], str]  # from a word and its formula's source text to the stored word
type ReferenceFormatter = Callable[[Reference, Range, Scope], str]


class CompiledFormula(NamedTuple):
    text: str
    ranges: list[Range]  # every range that it reads


def format_as_stored(reference: Reference, cells: Range, scope: Scope) -> str:
    return reference.format_reference(cells, scope)


def compile_formula(
    formula: Template, scope: Scope, format_reference: ReferenceFormatter = format_as_stored
) -> CompiledFormula:
    ranges: list[Range] = []

    def compile_value(value: object) -> str:
        if not isinstance(value, Reference):
            return _compile_constant(value, scope)
        ranges.append(value.resolve_range(scope))
        return format_reference(value, ranges[-1], scope)

    text = compile_template(formula, add_function_prefix, compile_value)
    if len(text) > MAX_FORMULA_LENGTH:
        raise WorkbookSpecError(f"A formula on sheet {scope.sheet.name!r} has {len(text):,} characters: {text[:200]}")
    return CompiledFormula(text, ranges)


def quote_text(text: str) -> str:
    """A text literal, as a concatenation if it is too long for one."""
    if len(text.encode("utf-16-le")) <= 2 * 255:
        return '"' + text.replace('"', '""') + '"'
    chunks = (quote_text(text[start : start + _LITERAL_CHUNK]) for start in range(0, len(text), _LITERAL_CHUNK))
    return f"({'&'.join(chunks)})"


def format_number(number: float) -> str:
    """The shortest text that reads back as `number`."""
    if not math.isfinite(number):
        raise WorkbookSpecError(f"A formula cannot hold the number {number}.")
    text = repr(float(number)).removesuffix(".0").upper()
    return f"({text})" if text.startswith("-") else text


def format_constant(value: object) -> str | None:
    """The literal for a str, a bool or a number, and None for any other `value`."""
    if isinstance(value, str):
        return quote_text(value)
    if isinstance(value, bool):
        return str(value).upper()
    return format_number(float(value)) if isinstance(value, Integral | Real) else None


def compile_template(formula: Template, compile_word: WordCompiler, compile_value: Callable[[object], str]) -> str:
    """`compile_word` gets each word of the static text, and `compile_value` each interpolation but a nested formula."""
    first, *strings = _compile_strings(formula.strings, compile_word)
    parts = [first]
    for interpolation, string in zip(formula.interpolations, strings, strict=True):
        if interpolation.format_spec or interpolation.conversion:
            raise WorkbookSpecError(f"{{{interpolation.expression}}} has a format, which only a text formula accepts.")
        value = interpolation.value
        text = compile_template(value, compile_word, compile_value) if type(value) is Template else compile_value(value)
        parts += text, string
    return "".join(parts)


def _compile_constant(value: object, scope: Scope) -> str:
    if isinstance(value, Position):
        return str(scope.offset + 1)
    if isinstance(value, UserFunction):
        return value.name
    if (literal := format_constant(value)) is not None:
        return literal
    raise WorkbookSpecError(f"A formula on sheet {scope.sheet.name!r} interpolates {value!r}.")


def add_function_prefix(word: str, source: str, prefixes: Mapping[str, str] = FUNCTION_PREFIXES) -> str:
    """The stored form of `word`, which must call a function in `prefixes`. Errors quote the formula `source`."""
    if not word.endswith("("):
        raise WorkbookSpecError(f"{word!r} is typed into the formula {source}. Interpolate a Name or a Range.")
    if word[:-1] not in prefixes:
        raise WorkbookSpecError(f"The function {word[:-1]} in the formula {source} is not in FUNCTION_PREFIXES.")
    return prefixes[word[:-1]] + word


@cache
def _compile_strings(strings: tuple[str, ...], compile_word: WordCompiler) -> tuple[str, ...]:
    """Validate the static text of one t-string, and add the function prefixes."""
    depth, source = 0, "{}".join(strings)

    def compile_token(match: re.Match[str]) -> str:
        nonlocal depth
        token = match[0]
        depth += token.endswith("(") - (token == ")")
        if depth < 0 or token == '"':
            raise WorkbookSpecError(f"Unbalanced {token} in the formula {source}")
        if token.startswith('"') or token in ("(", ")", "TRUE", "FALSE"):
            return token
        return compile_word(token, source)

    compiled = tuple(_TOKEN.sub(compile_token, string) for string in strings)
    if depth:
        raise WorkbookSpecError(f"Unbalanced ( in the formula {source}")
    return compiled
