"""Parsing numbers such as 0.27, 0,27, 27% and $1,234.50, with one decimal mark for the whole table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xlconf.dataset.categorical import encode_dictionary
from xlconf.dataset.labels import MISSING_MARKERS, is_error_value
from xlconf.dataset.single_precision import widen_float32
from xlconf.options import MAX_MAGNITUDE, format_option
from xlconf.predictions import Floats, Mask
from xlconf.readers.arrays import convert_to_mask, decode_dictionary, is_number, is_text
from xlconf.readers.source_table import HEAD_ROW_COUNT, SourceTable, cache_per_table

MISSING_TEXTS = ("", "<na>", *sorted(MISSING_MARKERS))

_MIN_NORMAL = np.finfo(np.float64).smallest_normal  # a cell holds nothing between this and 0
_CURRENCY = r"[$€£¥₹]"
_SPACES = r"[ \x{a0}\x{202f}\x{2009}]"
_THOUSANDS_SEPARATORS = frozendict({".": ",", ",": "."})
_MAX_EVIDENCE_COLUMNS = 100


@dataclass(frozen=True)
class ParsedCells:
    """A column read with each decimal mark. A cell that is not a number under a mark is NaN there."""

    with_point: Floats
    with_comma: Floats  # the same object if no cell depends on the mark
    decimal_marks: frozenset[str] = frozenset()  # "point" or "comma", where a cell allows only that one
    is_text: Mask | None = None  # cells that are neither a number nor empty
    is_error: Mask | None = None  # a spreadsheet's error values

    @cached_property
    def values(self) -> Floats:
        """By the column's own evidence, which is enough for profiling."""
        return self.select_values("comma" if self.decimal_marks == {"comma"} else "point")

    @property
    def has_text(self) -> bool:
        return self.is_text is not None and bool(self.is_text.any())

    def select_values(self, decimal_mark: str) -> Floats:
        if self.with_point is self.with_comma:
            return self.with_point
        first, second = (self.with_point, self.with_comma)[:: 1 if decimal_mark == "point" else -1]
        return np.where(np.isnan(first), second, first)


@cache_per_table
def parse_head(table: SourceTable, header: str) -> ParsedCells | None:
    """The first rows of a column, if most of those that are filled are numbers."""
    head = table.get_head(header)
    if pa.types.is_nested(head.type) or (is_text(head) and _is_mostly_words(head)):
        return None
    parsed = parse_cells(head)
    is_numeric = parsed.is_text is None or parsed.is_text.sum() <= np.count_nonzero(~np.isnan(parsed.values))
    return parsed if is_numeric else None


@cache_per_table
def parse_column(table: SourceTable, header: str) -> ParsedCells:
    """A whole column, without raising for the cells that are not numbers."""
    head = table.get_head(header)
    has_few_values = is_text(head) and len(head.unique()) * 20 < len(head)
    return parse_cells(encode_dictionary(table, header) if has_few_values else table.get_column(header))


def read_number_column(table: SourceTable, header: str, used_headers: Sequence[str], decimal: str | None) -> Floats:
    """A column as finite numbers, with NaN for an empty cell.

    Args:
        table: The source.
        header: The column to read.
        used_headers: Every numeric column in use. They decide the decimal mark if this one does not.
        decimal: The decimal mark that the caller set, if any.
    """
    parsed = parse_column(table, header)
    if parsed.is_text is not None and parsed.is_text.any():
        raise table.make_cell_error(header, int(parsed.is_text.argmax()), "is not a number. Fix it, or empty the cell.")
    values = parsed.select_values(decimal or _infer_decimal_mark(table, header, used_headers))
    lowest, highest = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    if lowest < -MAX_MAGNITUDE or highest > MAX_MAGNITUDE:
        problem = f"is infinite or larger than {MAX_MAGNITUDE:g}. Replace it with a smaller number, or empty it."
        raise table.make_cell_error(header, int((np.abs(values) > MAX_MAGNITUDE).argmax()), problem)
    values = flush_subnormals(values) if lowest < _MIN_NORMAL else values
    # Never a view of the caller's array: a result reads its rows later, when a metric is first accessed.
    return values if values.flags.owndata else values.copy()


def flush_subnormals(values: Floats) -> Floats:
    is_subnormal = (values < _MIN_NORMAL) & (values > -_MIN_NORMAL)
    return np.where(is_subnormal, 0.0, values) if is_subnormal.any() else values


def find_decimal_mark(table: SourceTable, used_headers: Sequence[str]) -> str | None:
    """The one decimal mark that the columns in use show, or else the other columns."""
    marks = _collect_table_marks(table, used_headers)
    return min(marks) if len(marks) == 1 else None


def _infer_decimal_mark(table: SourceTable, header: str, used_headers: Sequence[str]) -> str:
    """1,250 reads both ways, so the column, then the others in use, then the rest must show the mark."""
    parsed = parse_column(table, header)
    if (
        parsed.with_point is parsed.with_comma
        or not (is_ambiguous := abs(parsed.with_point - parsed.with_comma) > 0).any()
    ):
        return "point"
    marks = parsed.decimal_marks or _collect_table_marks(table, used_headers)
    if len(marks) == 1:
        return min(marks)
    has_only_points = (abs(parsed.with_point) < abs(parsed.with_comma))[is_ambiguous].all()
    if not marks and has_only_points and table.delimiter != ";" and not _has_grouped_integers(table, header):
        return "point"
    advice = f"Set the decimal mark: {format_option('decimal', 'point')} or {format_option('decimal', 'comma')}."
    raise table.make_cell_error(header, int(is_ambiguous.argmax()), f"may have decimals or thousands. {advice}")


def _has_grouped_integers(table: SourceTable, header: str) -> bool:
    """Whether 1.250 stands beside 980. With decimals, one number format would give 1.25, or else 980.000."""
    cells = decode_dictionary(table.get_column(header))
    if table.delimiter == "," or not is_text(cells):
        return False
    return all(pc.any(pc.match_substring_regex(cells, each)).as_py() for each in (r"\.\d\d0\s*$", r"^\s*[1-9]\d*\s*$"))


def _collect_table_marks(table: SourceTable, used_headers: Sequence[str]) -> frozenset[str]:
    if marks := _collect_marks(parse_column(table, each) for each in used_headers):
        return marks
    marks = _collect_marks(parse_head(table, each) for each in table.headers[:_MAX_EVIDENCE_COLUMNS])
    # "1,2" in an unused column of a comma-separated file is more likely a list.
    return marks - {"comma"} if table.delimiter == "," else marks


def _collect_marks(columns: Iterable[ParsedCells | None]) -> frozenset[str]:
    numeric = [parsed for parsed in columns if parsed and not parsed.has_text]
    return frozenset(mark for parsed in numeric for mark in parsed.decimal_marks)


def _is_mostly_words(texts: pa.Array) -> bool:
    """A fast rejection of text columns: a number, a missing marker and an error value start differently."""
    is_word = pc.match_substring_regex(texts, r"^([A-HJ-MO-Za-hj-mo-z]|[Nn][EeOo])")
    return bool((pc.sum(is_word).as_py() or 0) * 2 > len(texts) - texts.null_count)


def parse_cells(column: pa.Array) -> ParsedCells:
    if pa.types.is_dictionary(column.type):
        return _parse_dictionary(column)
    if is_text(column):
        return _parse_plain_text(column) or _parse_formatted_text(column)
    if (values := _cast_to_floats(column)) is not None:
        return ParsedCells(values, values)
    texts = [None if cell is None else str(cell) for cell in column.to_pylist()]
    return _parse_formatted_text(pa.array(texts, pa.string()))


def _parse_dictionary(column: pa.Array) -> ParsedCells:
    distinct = parse_cells(pa.concat_arrays([column.dictionary, pa.nulls(1, column.dictionary.type)]))
    indexes = column.indices.cast(pa.int32()).fill_null(len(column.dictionary)).to_numpy()
    with_point = distinct.with_point.take(indexes)
    with_comma = with_point if distinct.with_comma is distinct.with_point else distinct.with_comma.take(indexes)
    is_text, is_error = (None if mask is None else mask.take(indexes) for mask in (distinct.is_text, distinct.is_error))
    return ParsedCells(with_point, with_comma, distinct.decimal_marks, is_text, is_error)


def _cast_to_floats(column: pa.Array) -> Floats | None:
    if pa.types.is_float32(column.type):
        return widen_float32(column)
    if is_number(column):
        return np.asarray(column.to_numpy(zero_copy_only=False), np.float64)
    if pa.types.is_temporal(column.type):
        return None
    try:
        column[:100].cast(pa.float64(), safe=False)  # Arrow is slow to reject a long column
        return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    except pa.ArrowInvalid, pa.ArrowNotImplementedError:
        return None


def _parse_plain_text(texts: pa.Array) -> ParsedCells | None:
    """The fast path, for plain numbers whose first rows show the decimal mark, and for integers."""
    head = texts[:HEAD_ROW_COUNT]
    for name, mark in (("point", "."), ("comma", ",")):
        if pc.any(pc.match_substring_regex(head, rf"^-?(0?\{mark}\d|\d+\{mark}(\d\d?$|\d{{4}}|\d+[eE]))")).as_py():
            if mark == "," and pc.any(pc.match_substring(texts, ".")).as_py():
                return None
            values = _cast_to_floats(texts if mark == "." else pc.replace_substring(texts, ",", "."))
            return None if values is None else ParsedCells(values, values, frozenset({name}))
    values = _cast_to_floats(texts)
    is_integral = values is not None and not pc.any(pc.match_substring(texts, ".")).as_py()
    return ParsedCells(values, values) if values is not None and is_integral else None


def _parse_formatted_text(column: pa.Array) -> ParsedCells:
    trimmed = pc.utf8_trim_whitespace(column)
    error_candidates = trimmed.filter(pc.or_(pc.starts_with(trimmed, "#"), pc.starts_with(trimmed, "Err:"))).unique()
    errors = pa.array(list(filter(is_error_value, error_candidates.to_pylist())), trimmed.type)
    is_error = pc.is_in(trimmed, errors)
    texts = pc.ascii_lower(trimmed)
    texts = pc.if_else(pc.or_(is_error, pc.is_in(texts, pa.array(MISSING_TEXTS))), None, texts)
    error_mask = convert_to_mask(is_error) if len(errors) else None
    if plain := _parse_plain_text(texts):
        return ParsedCells(plain.with_point, plain.with_comma, plain.decimal_marks, None, error_mask)
    texts = pc.replace_substring(texts, "\N{MINUS SIGN}", "-")
    texts = pc.replace_substring_regex(texts, rf"{_SPACES}*(?:{_CURRENCY}{_SPACES}*|(%))", r"\1")
    with_point, with_comma = _parse_with_mark(texts, "."), _parse_with_mark(texts, ",")
    is_point, is_comma = ~np.isnan(with_point), ~np.isnan(with_comma)
    marks = {"point": (is_point & ~is_comma).any(), "comma": (is_comma & ~is_point).any()}
    is_invalid = ~is_point & ~is_comma & convert_to_mask(texts.is_valid())
    return ParsedCells(with_point, with_comma, frozenset(filter(marks.get, marks)), is_invalid, error_mask)


def _parse_with_mark(texts: pa.Array, mark: str) -> Floats:
    separator = rf"\{_THOUSANDS_SEPARATORS[mark]}|{_SPACES}|['\x{{2019}}]"
    grouped = rf"[1-9]\d{{0,2}}(({separator})\d{{3}})+"
    number = rf"^[-+]?(({grouped}|\d+)(\{mark}\d*)?|\{mark}\d+)(e[-+]?\d+|%)?$|^[-+]?inf(inity)?$"
    texts = pc.replace_substring_regex(pc.if_else(pc.match_substring_regex(texts, number), texts, None), separator, "")
    texts = pc.replace_substring(pc.replace_substring(texts, mark, "."), "%", "e-2")  # dividing would round twice
    return np.asarray(texts.cast(pa.float64()).to_numpy(zero_copy_only=False))
