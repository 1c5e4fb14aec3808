"""Hashes of what a report held when it was written. They tell an analyst's edits from xlconf's own cells."""

import base64
import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from isal import isal_zlib
from numpy.typing import NDArray

from xlconf.metrics.blocks import list_blocks
from xlconf.predictions import Floats, Mask
from xlconf.saved_report.cells import ColumnValues, Position, SavedCell, split_values
from xlconf.saved_report.formulas import Bounds, normalize_formula
from xlconf.workbook import CategoricalValues, Column, RangeFormula, Sheet
from xlconf.workbook.compiler import CompiledCell, CompiledSheet, CompiledTable, CompiledWorkbook

type Hashes = NDArray[np.uint64]

FORMAT_VERSION = 2  # of the stored report, whose versions differ in these hashes
INPUT_PREFIX = "in_"
_MAX_EDGE_CELLS = 8  # per row; each doubles the hashes to try
_CELL_ADDRESS = re.compile(r"(?<![\w.$])(\$?[A-Z]{1,3}\$?[0-9]+)(?![\w.(!'])")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplying loses nothing


@dataclass(frozen=True)
class ColumnFingerprint:
    title: str | None  # None if it is a formula
    structure: int | None = None  # the hash of the column's formula; 0 for an array formula or an unknown one
    checksum: int | None = None  # of its constants
    name: str | None = None  # the defined name of its cells


@dataclass(frozen=True)
class TableFingerprint:
    bounds: Bounds
    columns: Sequence[ColumnFingerprint]
    rows: str | None = None  # packed: the differences between the sorted hashes of each row's constants


@dataclass(frozen=True)
class TabFingerprint:
    tables: Sequence[TableFingerprint] = ()
    cells: str | None = None  # packed: the row, the column and two hashes of each cell outside the tables
    chart_count: int | None = None


def hash_text(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace"))


def _hash_formula(formula: str) -> tuple[int, int]:
    """Without its cell addresses a formula is the same down a column, so most calls are served from the cache."""
    pieces = _CELL_ADDRESS.split(formula)
    content, other_addresses = _hash_relative_formula("A1".join(pieces[::2]))
    return content, zlib.crc32("".join(pieces[1::2]).replace("$", "").encode(), other_addresses)


@lru_cache(maxsize=2**12)
def _hash_relative_formula(formula: str) -> tuple[int, int]:
    structure, numbers, addresses = normalize_formula(formula)
    return hash_text(f"={structure} {numbers}"), hash_text(addresses)


def hash_cell(cell: SavedCell | CompiledCell) -> tuple[int, int]:
    """The hash of the content, which stays when cells move, and that of the addresses in it."""
    if cell.formula:
        return _hash_formula(cell.formula)
    text = "".join(cell.value.split()) if isinstance(cell.value, str) else f"{float(cell.value or 0):.9g}"
    return hash_text(text), 0


def hash_structure(formula: str) -> int:
    return hash_text(normalize_formula(formula)[0])


def hash_values(values: ColumnValues, version: int = FORMAT_VERSION) -> Hashes:
    """0 for an empty cell."""
    hashes = np.empty(len(values.numbers), np.uint64)
    for block in list_blocks(len(hashes)):
        hashes[block] = _hash_numbers(values.numbers[block], version)
    if values.texts.null_count < len(values.texts):
        texts = values.texts.cast(pa.large_binary()).fill_null(b"").to_numpy(zero_copy_only=False)
        hashes += np.fromiter(map(zlib.crc32, texts), np.uint64, len(texts))
    return hashes


def _hash_numbers(numbers: Floats, version: int) -> Hashes:
    """A number keeps 11 digits and its cents, since LibreOffice saves only 15 digits. In version 1 it kept 7."""
    filled = np.nan_to_num(numbers) + 0.0  # the addition turns -0.0 into 0.0
    with np.errstate(over="ignore"):
        cents = np.where(np.abs(filled) < 1e15, np.rint(filled * 100), 0).astype(np.int64).view(np.uint64)
        digits = filled.astype(np.float32).view(np.uint32) if version == 1 else (filled.view(np.uint64) + 2**15) >> 16
    return np.asarray(digits + cents * _MULTIPLIER + ~np.isnan(numbers))


def find_unknown_rows(
    values: Sequence[ColumnValues], columns: Sequence[Hashes], original: NDArray[np.uint32], version: int
) -> Mask:
    """The filled rows that have no hash in `original`. `columns` are the hashes of `values`.

    Saving 15 digits can take a number across the edge of its hash, so each number near one is tried on both sides.
    """
    hashes = hash_rows(columns)
    is_unknown = (hashes > 0) & ~np.isin(hashes, original)
    rows = np.flatnonzero(is_unknown)
    saved = np.array([each[rows] for each in columns])
    numbers = np.array([each.numbers[rows] for each in values])
    low, same, high = (_hash_numbers(numbers * (1 + error), version) for error in (-1e-14, 0, 1e-14))
    steps = np.where(low == same, high, low) - same
    edge_numbers = np.minimum(np.cumsum(steps != 0, axis=0), _MAX_EDGE_CELLS + 1)  # from 1 in each row
    for choice in range(1, 2 ** min(int(edge_numbers.max(initial=0)), _MAX_EDGE_CELLS)):
        is_tried = is_unknown[rows] & (edge_numbers[-1] >= choice.bit_length())
        is_crossed = (2 * choice >> edge_numbers[:, is_tried]) % 2 == 1
        is_unknown[rows[is_tried]] = ~np.isin(hash_rows(saved[:, is_tried] + steps[:, is_tried] * is_crossed), original)
    return np.asarray(is_unknown)


def compute_checksum(hashes: Hashes) -> int:
    return int((hashes * _MULTIPLIER >> 32).sum() % 2**32)


def hash_rows(columns: Iterable[Hashes]) -> NDArray[np.uint32]:
    """0 for an empty row."""
    combined: Any = np.uint64(0)
    for hashes in columns:
        combined = (combined ^ hashes) * _MULTIPLIER
    return np.asarray(combined >> 32, np.uint32)


def pack_integers(integers: NDArray[Any]) -> str:
    """Byte planes compress better than whole integers."""
    planes = np.ascontiguousarray(integers, "<u4").reshape(-1).view(np.uint8).reshape(-1, 4).T
    return base64.b64encode(isal_zlib.compress(planes.tobytes(), 1)).decode()


def unpack_integers(text: str) -> NDArray[np.uint32]:
    content = zlib.decompressobj().decompress(base64.b64decode(text), 2**27)
    return np.ascontiguousarray(np.frombuffer(content, np.uint8).reshape(4, -1).T).view("<u4").reshape(-1)


def unpack_cells(text: str) -> dict[Position, tuple[int, int]]:
    cells = unpack_integers(text).reshape(4, -1).T.tolist()
    return {(row, column): (content, addresses) for row, column, content, addresses in cells}


def get_bounds(cells: Any) -> Bounds:
    return Bounds(cells.top, cells.left, cells.bottom, cells.right)


def fingerprint_tabs(workbook: CompiledWorkbook) -> dict[str, TabFingerprint]:
    inputs = [cells for name, cells in workbook.names.items() if name.startswith(INPUT_PREFIX)]
    return {
        name: _fingerprint_tab(sheet, {*cells for cells in inputs if cells.sheet.name == name})
        for name, sheet in workbook.sheets.items()
    }


def _fingerprint_tab(sheet: CompiledSheet, input_positions: set[Position]) -> TabFingerprint:
    cells: Mapping[Position, CompiledCell] = {
        position: cell
        for position, cell in sorted(sheet.cells.items())
        if position not in input_positions and (cell.formula or not (cell.is_array_result or cell.value in (None, "")))
    }
    fields = np.array([(*position, *hash_cell(cell)) for position, cell in cells.items()]).T
    tables = [_fingerprint_table(table, sheet.settings) for table in sheet.long_tables]
    return TabFingerprint(tables, pack_integers(fields), len(sheet.charts))


def _fingerprint_table(table: CompiledTable, settings: Sheet) -> TableFingerprint:
    bounds = get_bounds(table.cells)._replace(top=table.cells.top + table.first_body_offset)
    columns, constants, array_column_count = [], [], 0
    for column, formula in zip(table.columns, table.formulas, strict=True):
        title = column.title if isinstance(column.title, str) else None
        name = column.name.name if column.name else None
        if isinstance(column.formula, RangeFormula):
            array_column_count = column.formula.column_count
        if array_column_count:
            columns.append(ColumnFingerprint(title, structure=0))
            array_column_count -= 1
        elif formula:
            columns.append(ColumnFingerprint(title, structure=hash_structure(formula)))
        elif settings.is_calculation:  # its constants are no one's data
            columns.append(ColumnFingerprint(title, structure=0))
        else:
            constants.append(_hash_constants(column, table.cells.row_count)[table.first_body_offset :])
            columns.append(ColumnFingerprint(title, checksum=compute_checksum(constants[-1]), name=name))
    if not constants:
        return TableFingerprint(bounds, columns)
    rows = np.sort(hash_rows(constants))
    return TableFingerprint(bounds, columns, pack_integers(np.diff(rows[rows > 0], prepend=0)))


def _hash_constants(column: Column, row_count: int) -> Hashes:
    values = column.values
    if isinstance(values, CategoricalValues):
        hashes = hash_values(split_values([None, *values.categories]))[np.maximum(values.codes, -1) + 1]
    elif isinstance(values, pa.Array) and (pa.types.is_string(values.type) or pa.types.is_large_string(values.type)):
        hashes = hash_values(ColumnValues(np.full(len(values), np.nan), values))
    else:
        hashes = hash_values(ColumnValues(np.asarray(values).astype(np.float64), pa.nulls(0)))
    return np.pad(hashes, (0, row_count - len(hashes)))
