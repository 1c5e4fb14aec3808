"""Finds what an analyst changed on xlconf's own tabs, outside the yellow inputs. A refresh cannot keep any of it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from xlconf.predictions import Integers, Mask
from xlconf.readers.limits import MAX_COLUMNS
from xlconf.readers.messages import format_count
from xlconf.saved_report.cells import Position, SavedCell, SavedCells
from xlconf.saved_report.fingerprints import (
    compute_checksum,
    find_unknown_rows,
    hash_cell,
    hash_rows,
    hash_structure,
    hash_values,
    unpack_cells,
    unpack_integers,
)
from xlconf.saved_report.formulas import BROKEN_REFERENCE, Bounds, format_position
from xlconf.saved_report.report import LocatedTable, SavedReport
from xlconf.sheets.losses import LOSSES_TAB, MAX_LISTED_LOSSES, Loss
from xlconf.workbook import Value

_OVERWRITTEN = "One of the report's formulas or labels was overwritten."
_VERSION_0_NOTICE = (
    "The report is from a release that recorded nothing of its original cells. "
    "Corrected rows and changed formulas cannot all be found, and are not carried."
)
_CONSTANT_RESULTS = ("out_thresholds", "out_model_thresholds", "out_positive", "out_skipped_rows", "out_classes")


def format_cell(cell: SavedCell) -> str:
    return f"={cell.formula}" if cell.formula else format_value(cell.value)


def format_value(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, int | float) else value or ""


def list_runs(rows: Integers) -> list[tuple[int, int]]:
    """The first and the last of each run of consecutive numbers in `rows`, which ascend."""
    return [(int(run[0]), int(run[-1])) for run in np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if len(run)]


@dataclass
class _CellComparison:
    """A tab's cells outside its long tables, against their fingerprints. A cell that has only moved is unchanged."""

    cells: Mapping[Position, SavedCell]
    original: Mapping[Position, tuple[int, int]]
    changed: list[Position] = field(default_factory=list)
    redirected: list[Position] = field(default_factory=list)  # the same formula on other addresses
    has_moved: bool = False

    def __post_init__(self) -> None:
        hashes = {position: hash_cell(cell) for position, cell in self.cells.items()}
        missing = defaultdict(list)
        for position, (content, _) in reversed(list(self.original.items())):
            if position not in hashes or hashes[position][0] != content:
                missing[content].append(position)
        for position, (content, addresses) in hashes.items():
            original = self.original.get(position)
            if original and original[0] == content:
                self.redirected += [position] * (original[1] != addresses)
            elif missing[content]:
                self.has_moved = bool(missing[content].pop())
            else:
                self.changed.append(position)
        self.missing = sorted({*positions for positions in missing.values()} - {*self.changed})


def list_edits(report: SavedReport, added_columns: Collection[int]) -> list[Loss]:
    """`added_columns` are the analyst's columns of Data, which are carried."""
    if report.is_unmodified:
        return []
    losses: list[Loss] = []
    comparisons = {}
    for sheet, tab in report.tabs.items():
        tables, fingerprint = report.locate_tables(sheet), report.stored.tabs[tab]
        loose_cells = _select_loose_cells(report, sheet, tables, added_columns if sheet == report.data_sheet else ())
        if fingerprint.cells is None:
            losses += _list_version_0_edits(report, sheet, loose_cells)
        else:
            comparisons[sheet] = _CellComparison(loose_cells.decode_cells(), unpack_cells(fingerprint.cells))
        for table in tables:
            losses += _list_table_edits(report.package.read_cells(sheet), sheet, table, report.stored.version)
    table = report.data_table
    has_moved = any(each.has_moved for each in comparisons.values()) or table.bottom != table.fingerprint.bounds.bottom
    for sheet, comparison in comparisons.items():
        losses += _describe_changes(sheet, comparison, has_moved)
    order = {sheet: index for index, sheet in enumerate(report.tabs)}
    return [*_list_workbook_edits(report), *sorted(losses, key=lambda each: order[each.sheet])]


def _list_workbook_edits(report: SavedReport) -> Iterator[Loss]:
    if report.stored.version == 0:
        yield Loss("", "", _VERSION_0_NOTICE)
    sheets = {tab: sheet for sheet, tab in report.tabs.items()}
    for tab in report.stored.tabs:
        if tab not in sheets and tab != LOSSES_TAB:
            yield Loss(tab, "", "This tab was deleted. The new report has it again, with default inputs.")
        elif sheets.get(tab, tab) != tab:
            yield Loss(sheets[tab], "", f"This tab was renamed. The new report calls it {tab} again.")
    for name, tab in report.deleted_inputs.items():
        if tab in sheets:
            yield Loss(sheets[tab], "", f"The yellow cell {name} was deleted. The new report has its default.")


def _select_loose_cells(
    report: SavedReport, sheet: str, tables: Collection[LocatedTable], added_columns: Collection[int]
) -> SavedCells:
    """The cells that are in no long table, no input and no array's result."""
    cells = report.package.read_cells(sheet)
    is_loose = np.ones(len(cells), bool)
    for table in tables:
        is_in_rows = cells.is_within(Bounds(table.top, 1, table.bottom, MAX_COLUMNS))
        is_loose &= ~(is_in_rows & np.isin(cells.columns, list(table.columns)))
        is_loose &= ~((is_in_rows | (cells.rows == table.top - 1)) & np.isin(cells.columns, list(added_columns)))
    cells = cells.select_cells(is_loose)
    excluded = [cells.is_within(bounds) for name, bounds in report.inputs.values() if name == sheet]
    excluded += [
        cells.is_within(bounds) & ~cells.has_formula for bounds in cells.array_formulas if bounds.shape != (1, 1)
    ]
    return cells.select_cells(cells.is_filled & ~reduce(np.logical_or, excluded, np.False_))


def _describe_changes(sheet: str, comparison: _CellComparison, has_moved: bool) -> Iterator[Loss]:
    for position in sorted([*comparison.changed, *(() if has_moved else comparison.redirected)]):
        content = format_cell(comparison.cells[position])
        # LibreOffice writes #REF! for each name whose cells were deleted, which is listed once.
        if content and not (position in comparison.original and BROKEN_REFERENCE in content):
            is_overwritten = position in comparison.original and not comparison.has_moved
            reason = _OVERWRITTEN if is_overwritten else "This was typed outside the yellow cells."
            yield Loss(sheet, format_position(position), reason, content)
    if comparison.missing and not comparison.has_moved:
        rows, columns = zip(*comparison.missing, strict=True)
        bounds = Bounds(min(rows), min(columns), max(rows), max(columns))
        yield Loss(
            sheet, bounds.format_address(), f"{format_count(len(rows), 'cleared cell')} of the report came back."
        )


def _list_version_0_edits(report: SavedReport, sheet: str, cells: SavedCells) -> Iterator[Loss]:
    """That version formats every cell outside column A, and has a formula in nearly every result."""
    results = [
        cells.is_within(bounds) & ~cells.has_formula & ~np.isnan(cells.decode_values().numbers)
        for name, (name_sheet, bounds) in report.package.ranges.items()
        if name_sheet == sheet and name.startswith("out_") and name not in (*_CONSTANT_RESULTS, "out_segments")
    ]
    is_overwritten = reduce(np.logical_or, results, np.zeros(len(cells), bool))
    is_typed = (cells.read_styles() == 0) & (cells.columns > 1) & (report.tabs[sheet] != "Workings")
    for mask, reason in ((is_overwritten, _OVERWRITTEN), (is_typed, "This was typed outside the yellow cells.")):
        for position, cell in cells.select_cells(mask).decode_cells().items():
            yield Loss(sheet, format_position(position), reason, format_cell(cell))


def _list_table_edits(cells: SavedCells, sheet: str, table: LocatedTable, version: int) -> Iterator[Loss]:
    changed_rows = np.zeros(0, int)
    if table.fingerprint.rows is not None:
        changed_rows, losses = _compare_rows(cells, sheet, table, version)
        yield from losses
    for number, column in table.columns.items():
        if column.structure or (column.structure == 0 and column.name and table.fingerprint.rows is None):
            bounds = table.get_column_bounds(number)
            rows = _find_overwritten_formulas(cells.select_range(bounds), bounds, column.structure, changed_rows)
            for top, bottom in list_runs(rows)[:MAX_LISTED_LOSSES]:
                content = cells.select_range(Bounds(top, number, top, number)).decode_cells().get((top, number))
                address = Bounds(top, number, bottom, number).format_address()
                yield Loss(sheet, address, _OVERWRITTEN, format_cell(content) if content else "")


def _find_overwritten_formulas(cells: SavedCells, bounds: Bounds, structure: int, changed_rows: Integers) -> Integers:
    """The rows without the column's formula, except an inserted row, which LibreOffice leaves without formulas."""
    is_original: Mask = cells.has_formula.copy()
    if structure:
        groups = cells.group_formulas()
        _, firsts = np.unique(groups, return_index=True)
        for index in firsts[is_original[firsts]].tolist():
            formula = cells.decode_formula(int(cells.rows[index]), bounds.left).formula or ""
            is_original[groups == groups[index]] = hash_structure(formula) == structure
    is_accounted = np.zeros(bounds.shape[0], bool)
    is_accounted[changed_rows - bounds.top] = True
    is_accounted[cells.rows[cells.is_filled] - bounds.top] = False
    is_accounted[cells.rows[is_original] - bounds.top] = True
    return np.flatnonzero(~is_accounted) + bounds.top


def _compare_rows(cells: SavedCells, sheet: str, table: LocatedTable, version: int) -> tuple[Integers, list[Loss]]:
    """The sheet rows that were corrected or added, and the losses."""
    constants = [column for column in table.fingerprint.columns if column.checksum is not None]
    numbers = [number for column in constants for number, each in table.columns.items() if each is column]
    if len(numbers) < len(constants):
        return np.zeros(0, int), [Loss(sheet, "", "A column was deleted, so corrected rows cannot be found.")]
    selections = [cells.select_range(table.get_column_bounds(number)) for number in numbers]
    values = [
        each.spread_values(table.get_column_bounds(number)) for each, number in zip(selections, numbers, strict=True)
    ]
    columns = [hash_values(each, version) for each in values]
    original = np.cumsum(unpack_integers(table.fingerprint.rows or ""), dtype=np.uint32)
    is_changed = find_unknown_rows(values, columns, original, version)
    for each in selections:
        is_changed[each.rows[each.has_formula] - table.top] = True
    changed_columns = [
        number
        for number, column, each in zip(numbers, constants, columns, strict=True)
        if compute_checksum(each) != column.checksum
    ] or numbers
    rows, losses = np.flatnonzero(is_changed) + table.top, []
    for top, bottom in list_runs(rows)[:MAX_LISTED_LOSSES]:
        row_cells = cells.select_range(Bounds(top, min(numbers), top, max(numbers))).decode_cells()
        content = ", ".join(format_cell(cell) for (_, column), cell in row_cells.items() if column in numbers)
        address = Bounds(top, min(changed_columns), bottom, max(changed_columns)).format_address()
        subject = "A row was" if top == bottom else f"{bottom - top + 1:,} rows were"
        losses.append(
            Loss(sheet, address, f"{subject} corrected or added. The new file's rows replace these.", content)
        )
    if (deleted_count := len(original) - np.count_nonzero(hash_rows(columns))) > 0:
        reason = f"The deletion of {format_count(int(deleted_count), 'row')} is not applied to the new file's rows."
        losses.append(Loss(sheet, "", reason))
    return rows, losses
