"""The XML of a long table's rows, in chunks that are formatted a column at a time."""

import math
from collections.abc import Buffer, Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.utils import get_column_letter

from xlconf.predictions import Integers
from xlconf.renderers.xlsx.cell_xml import StyleIds, escape_text, format_cell_tail
from xlconf.renderers.xlsx.interleaving import Piece, interleave_columns, take_texts
from xlconf.renderers.xlsx.value_texts import ValueFormatter
from xlconf.workbook import CategoricalValues, Range, RangeFormula, Value
from xlconf.workbook.compiler import CompiledTable, is_shareable

CHUNK_BYTES = 2**23  # about what the CPU cache holds; in smaller chunks the cost per call shows
# Each column of a chunk costs as much as 150 of its cells, so a wide table's chunks grow towards this many rows.
_MIN_CHUNK_ROWS, _MAX_CHUNK_GROWTH = 1000, 4
_CELL_BYTES = 60  # on average, without the formula
# A longer table omits the optional addresses of its rows and cells, which are over half of its compressed size. Excel,
# LibreOffice and pandas do not need them, but some other readers do, so a file that is small enough to mail keeps them.
MAX_ADDRESSED_ROWS = 50_000

type Chunk = Callable[[], Buffer]  # produces a piece of the file when called, so that threads can share the work

_MAX_COMBINATION_COUNT = 2**10  # of the categories of adjacent columns that are looked up as one
_NEEDS_ESCAPING = r"[&<>\x00-\x1f\x{fffe}\x{ffff}]|_x|^ | $"
_PLACEHOLDER = "\N{OBJECT REPLACEMENT CHARACTER}"


class _CategoryCells(NamedTuple):
    """Row i has `texts[codes[i]]`."""

    texts: pa.StringViewArray
    codes: Integers

    @classmethod
    def from_codes(cls, texts: list[str], codes: Integers) -> Self:
        return cls(pa.array(texts, pa.string_view()), codes.astype(np.min_scalar_type(len(texts))))


class _ValueCells(NamedTuple):
    values: Any
    blank: str
    format_value: Callable[[Value], str]


type _Cells = str | _CategoryCells | _ValueCells  # a column's XML, starting after the row number if it has addresses


def split_table(table: CompiledTable, style_ids: StyleIds, formatter: ValueFormatter) -> Iterator[tuple[int, Chunk]]:
    """Each chunk with its first row. A section ends after the first body row, and wherever a column ends."""
    first, row_count = table.first_body_offset, table.cells.row_count
    formula_bytes = sum(len(formula) for formula in table.formulas if formula and not is_shareable(formula))
    cached_row_count = CHUNK_BYTES / (_CELL_BYTES * len(table.columns) + formula_bytes)
    step = math.ceil(max(cached_row_count, min(_MIN_CHUNK_ROWS, _MAX_CHUNK_GROWTH * cached_row_count)))
    ends = [first + 1, *(len(column.values) for column in table.columns), *table.formula_row_counts.values()]
    for top, end in pairwise(sorted({first, row_count, *(end for end in ends if first < end < row_count)})):
        has_addresses = top == first or row_count <= MAX_ADDRESSED_ROWS
        prepare_cells = partial(_prepare_cells, table, range(top, end), has_addresses, style_ids)
        cells = map(prepare_cells, range(len(table.columns)))
        columns = list(cells) if has_addresses else _combine_categories(cells)
        for start in range(top, end, step):
            rows = slice(start, min(start + step, end))
            yield table.cells.top + start, partial(_format_rows, table.cells, columns, rows, has_addresses, formatter)


def _prepare_cells(
    table: CompiledTable, section: range, has_addresses: bool, style_ids: StyleIds, index: int
) -> _Cells:
    column, has_formula = table.columns[index], section.start < table.formula_row_counts.get(index, section.stop)
    formula_xml = _format_formula(table, index, section.start == table.first_body_offset) if has_formula else None

    def format_value(value: Value) -> str:
        return ('"' if has_addresses else "<c") + format_cell_tail(value, style_ids[column.style], formula_xml)

    blank = format_value(column.blank_result if column.formula else None)
    if section.start >= len(column.values):
        return blank
    if isinstance(column.values, CategoricalValues):
        codes = np.maximum(column.values.codes[: section.stop], -1, dtype=np.int32) + 1
        return _CategoryCells.from_codes([blank, *map(format_value, column.values.categories)], codes)
    return _ValueCells(column.values, blank, format_value)


def _combine_categories(columns: Iterable[_Cells]) -> list[_Cells]:
    """Adjacent columns with few categories become one, since a join costs more per piece than per byte."""
    combined: list[_Cells] = []
    for cells in columns:
        match combined[-1:], cells:
            case [_CategoryCells() as left], _CategoryCells(texts, codes) if (
                len(left.texts) * len(texts) <= _MAX_COMBINATION_COUNT
            ):
                pairs = list(map("".join, product(left.texts.to_pylist(), texts.to_pylist())))
                combined[-1] = _CategoryCells.from_codes(pairs, left.codes * np.uint16(len(texts)) + codes)
            case _:
                combined.append(cells)
    return combined


def _format_formula(table: CompiledTable, index: int, is_first_row: bool) -> str | None:
    text, formula = table.formulas[index], table.columns[index].formula
    if text is None:
        return None
    column = table.cells.get_column(index).relative
    last_row = column.get_row(table.formula_row_counts.get(index, column.row_count) - 1)
    body = column.get_row(table.first_body_offset).extend_to(last_row)
    if isinstance(formula, RangeFormula):
        address = body.extend_to(column.get_column(formula.column_count - 1)).format_address()
        return f'<f t="array" ref="{address}">{escape_text(text)}</f>' if is_first_row else ""
    if not is_shareable(text):  # Excel repeats a formula with a structured reference in every cell
        return f"<f>{escape_text(text)}</f>"
    if is_first_row:
        return f'<f t="shared" ref="{body.format_address()}" si="{index}">{escape_text(text)}</f>'
    return f'<f t="shared" si="{index}"/>'


def _format_rows(
    table_cells: Range, columns: list[_Cells], rows: slice, has_addresses: bool, formatter: ValueFormatter
) -> pa.Buffer:
    row_numbers = formatter.format_values(np.arange(rows.start, rows.stop) + table_cells.top) if has_addresses else ""
    pieces: list[Piece] = ['<row r="', row_numbers, '">'] if has_addresses else ["<row>"]
    # Columns that share their values, such as a sort key and its sorted copy, convert them to text once.
    arrays = {id(cells.values): cells.values for cells in columns if isinstance(cells, _ValueCells)}
    texts = {key: formatter.format_values(values[rows]) for key, values in arrays.items()}
    for column_number, cells in enumerate(columns, table_cells.left):
        if has_addresses:
            pieces += [f'<c r="{get_column_letter(column_number)}', row_numbers]
        if isinstance(cells, _ValueCells):
            pieces += _enclose_texts(texts[id(cells.values)], cells)
        else:
            pieces.append(cells if isinstance(cells, str) else take_texts(cells.texts, cells.codes[rows]))
    return interleave_columns([*pieces, "</row>"], rows.stop - rows.start)


def _enclose_texts(texts: pa.StringArray | pa.StringViewArray, cells: _ValueCells) -> list[Piece]:
    """Pieces that, joined row by row, give `cells.format_value` of each value."""
    is_text = texts.type == pa.string()
    sample = cells.format_value(_PLACEHOLDER if is_text else 0).replace("<v>0<", f"<v>{_PLACEHOLDER}<")
    before, _, after = sample.rpartition(_PLACEHOLDER)
    needs_escaping = pc.match_substring_regex(texts, _NEEDS_ESCAPING).fill_null(False) if is_text else None
    if not texts.null_count and not (needs_escaping and needs_escaping.true_count):
        return [before, texts.cast(pa.string_view()) if is_text else texts, after]
    xml = pc.binary_join_element_wise(before, texts.cast(pa.string()), after, "").fill_null(cells.blank)
    if needs_escaping is not None:
        escaped = pa.array(map(cells.format_value, texts.filter(needs_escaping).to_pylist()), pa.string())
        xml = pc.replace_with_mask(xml, needs_escaping, escaped)
    return [xml.cast(pa.string_view())]
