"""The XML of a sheet's rows. openpyxl can neither store a formula's value nor write a long table quickly."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from openpyxl.utils import get_column_letter

from xlconf.renderers.xlsx.cell_xml import StyleIds, escape_text, format_cell_tail
from xlconf.renderers.xlsx.long_rows import Chunk, split_table
from xlconf.renderers.xlsx.value_texts import ValueFormatter
from xlconf.workbook.compiler import CompiledCell, CompiledSheet


def generate_row_chunks(sheet: CompiledSheet, style_ids: StyleIds, formatter: ValueFormatter) -> Iterator[Chunk]:
    """The sheet's rows from top to bottom."""
    pieces: dict[int, Any] = {}
    for row, positions in groupby(sorted(sheet.cells), key=lambda position: position[0]):
        height = f' ht="{sheet.heights[row]}" customHeight="1"' if row in sheet.heights else ""
        cells = "".join(_format_cell(*position, sheet.cells[position], style_ids) for position in positions)
        pieces[row] = f'<row r="{row}"{height}>{cells}</row>'
    for table in sheet.long_tables:
        pieces |= split_table(table, style_ids, formatter)
    for is_text, run in groupby((pieces[row] for row in sorted(pieces)), key=lambda piece: isinstance(piece, str)):
        adjacent = list(run)
        yield from ["".join(adjacent).encode] if is_text else adjacent


def _format_cell(row: int, column: int, cell: CompiledCell, style_ids: StyleIds) -> str:
    formula_xml = "" if cell.is_array_result else None
    if cell.formula:
        attributes = f' t="array" ref="{cell.array_address}"' if cell.array_address else ""
        formula_xml = f"<f{attributes}>{escape_text(cell.formula)}</f>"
    start = '<c cm="1" r="' if cell.spills else '<c r="'
    tail = format_cell_tail(cell.value, style_ids[cell.style], formula_xml)
    return f'{start}{get_column_letter(column)}{row}"{tail}'
