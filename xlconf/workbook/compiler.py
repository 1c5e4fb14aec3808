"""Turns a WorkbookSpec into plain text and positions, without changing it. A fault in it raises WorkbookSpecError."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from string.templatelib import Template
from typing import NamedTuple

from xlconf.workbook.cells import Cell, Value
from xlconf.workbook.charts import AnchoredChart
from xlconf.workbook.formula_compiler import compile_formula
from xlconf.workbook.formulas import ArrayFormula, FormulaText, RangeFormula
from xlconf.workbook.inputs import ListRule, Rule
from xlconf.workbook.references import (
    THIS_CELL,
    Alias,
    Layout,
    Name,
    Range,
    Reference,
    Scope,
    WorkbookSpecError,
    quote_sheet_name,
)
from xlconf.workbook.sheet import Sheet, WorkbookSpec
from xlconf.workbook.styles import Style
from xlconf.workbook.tables import Column, WorksheetTable

_VALID_NAME = re.compile(r"(?i)(?![a-z]{1,3}\d+$|r\d*$|c\d*$|r\d*c\d*$|true$|false$)[a-z_][\w.]{0,254}")


class CompiledCell(NamedTuple):
    value: Value  # None for a formula that has no cached value yet
    style: Style
    formula: str | None = None
    array_address: str | None = None
    spills: bool = False
    is_array_result: bool = False


@dataclass(frozen=True)
class CompiledTable:
    """A long table. Each formula is that of the first body row."""

    columns: Sequence[Column]
    formulas: Sequence[str | None]
    cells: Range
    first_body_offset: int
    excel_name: str | None
    formula_row_counts: Mapping[int, int] = frozendict()  # by column index, for a formula that ends before the table


@dataclass(frozen=True)
class CompiledSheet:
    """One tab. Every position in it is final."""

    settings: Sheet  # its first section: the name, column widths and page setup
    cells: dict[tuple[int, int], CompiledCell] = field(default_factory=dict)
    heights: dict[int, float] = field(default_factory=dict)
    long_tables: list[CompiledTable] = field(default_factory=list)
    rules: list[tuple[Range, Rule]] = field(default_factory=list)
    highlights: list[tuple[Range, str, Style]] = field(default_factory=list)
    heat_maps: list[Range] = field(default_factory=list)
    charts: list[AnchoredChart] = field(default_factory=list)  # each reference in them is a Range
    page_breaks: list[int] = field(default_factory=list)
    merged_ranges: list[Range] = field(default_factory=list)


@dataclass(frozen=True)
class CompiledWorkbook:
    spec: WorkbookSpec
    sheets: Mapping[str, CompiledSheet]  # by name, in tab order
    names: Mapping[str, Range]


def format_full_address(cells: Range) -> str:
    return f"{quote_sheet_name(cells.sheet.name)}!{cells.format_address()}"


def is_shareable(formula: str) -> bool:
    """Whether Excel can store `formula` once for a whole column: it refers to no other sheet, table or range."""
    return not re.search("[!:[]", re.sub(r'"[^"]*"', "", formula))


def compile_workbook(spec: WorkbookSpec) -> CompiledWorkbook:
    layout = compute_layout(spec)
    tabs: dict[str, CompiledSheet] = {}
    for sheet in sorted(spec.sheets, key=lambda sheet: sheet.is_calculation):
        _SheetCompiler(layout, sheet).add_to_tab(tabs.setdefault(sheet.name, CompiledSheet(sheet)))
    names = {
        name.name: cells.shift_rows(layout.get_row_offset(cells.sheet))
        for sheet in spec.sheets
        for name, cells in sheet.names
        if not isinstance(name, Alias)
    }
    return CompiledWorkbook(spec, tabs, names)


def compute_layout(spec: WorkbookSpec) -> Layout:
    row_offsets: dict[Sheet, int] = {}
    row_counts: defaultdict[str, int] = defaultdict(int)
    names: dict[str, Range] = {}
    used_names = {name.lower() for name in spec.named_formulas}  # Excel ignores the case of names
    tables: dict[Column, WorksheetTable] = {}
    for sheet in spec.sheets:
        row_offsets[sheet] = row_counts[sheet.name]
        row_counts[sheet.name] += sheet.next_row - 1
        for name, cells in sheet.names:
            if name.name.lower() in used_names or not _VALID_NAME.fullmatch(name.name):
                raise WorkbookSpecError(f"The name {name.name!r} is defined twice, or is not valid in Excel.")
            used_names.add(name.name.lower())
            names[name.name] = cells
        for table in (*sheet.tables, *sheet.long_tables):
            if repeated := [column.title for column in table.columns if column in tables]:
                raise WorkbookSpecError(f"The columns {repeated} are in two tables.")
            tables |= dict.fromkeys(table.columns, table)
    return Layout(row_offsets, names, tables)


def _overlaps_long_table(ranges: Sequence[Range]) -> bool:
    return any(cells.overlaps_range(table.cells) for cells in ranges for table in cells.sheet.long_tables)


@dataclass(frozen=True)
class _SheetCompiler:
    layout: Layout
    sheet: Sheet

    def add_to_tab(self, tab: CompiledSheet) -> None:
        sheet, offset = self.sheet, self.layout.row_offsets[self.sheet]
        for (row, column), cell in sheet.cells.items():
            tab.cells[row + offset, column] = self._compile_cell(
                cell, Scope(self.layout, sheet, row, column, cell.offset)
            )
        tab.heights.update({row + offset: height for row, height in sheet.heights.items()})
        tab.long_tables.extend(map(self._compile_table, sheet.long_tables))
        tab.rules.extend((self._locate_range(cells), self._check_rule(rule)) for cells, rule in sheet.rules.items())
        for cells, condition, style in sheet.highlights:
            tab.highlights.append((self._locate_range(cells), self._compile_condition(condition, cells), style))
        tab.merged_ranges.extend(map(self._locate_range, sheet.merged_ranges))
        tab.heat_maps.extend(map(self._locate_range, sheet.heat_maps))
        tab.charts.extend(self._compile_chart(chart, offset) for chart in sheet.charts)
        tab.page_breaks.extend(row + offset for row in sheet.page_breaks)

    def _compile_condition(self, condition: Template, cells: Range) -> str:
        """Without a relative reference, LibreOffice's first full calculation runs twice, in up to quadratic time."""
        scope = Scope(self.layout, self.sheet, cells.top, cells.left)
        text, ranges = compile_formula(condition, scope)
        if all(each.absolute_rows and each.absolute_columns for each in ranges):
            return compile_formula(t"AND({condition},ROW({THIS_CELL})>0)", scope).text
        return text

    def _locate_range(self, reference: Reference) -> Range:
        cells = reference.resolve_range(Scope(self.layout, self.sheet, 1, 1))
        return cells.shift_rows(self.layout.get_row_offset(cells.sheet))

    def _check_rule(self, rule: Rule) -> Rule:
        if isinstance(rule, ListRule) and isinstance(rule.choices, Name):
            self._locate_range(rule.choices)
        return rule

    def _compile_cell(self, cell: Cell, scope: Scope) -> CompiledCell:
        content = cell.content
        if isinstance(content, FormulaText):
            return CompiledCell("=" + compile_formula(content.template, scope).text, cell.style)
        if not isinstance(content, Template | ArrayFormula):
            return CompiledCell(content, cell.style, is_array_result=cell.array_range is not None)
        text, ranges = compile_formula(content.template if isinstance(content, ArrayFormula) else content, scope)
        if cell.cached_value is None and _overlaps_long_table(ranges):
            raise WorkbookSpecError(f"={text} on sheet {self.sheet.name!r} reads a long table and has no cached value.")
        array_range = cell.array_range
        if isinstance(content, ArrayFormula):
            array_range = self.sheet.get_range(scope.row, scope.column)
        array_address = self._locate_range(array_range).relative.format_address() if array_range else None
        return CompiledCell(cell.cached_value, cell.style, text, array_address, cell.spills)

    def _compile_table(self, table: WorksheetTable) -> CompiledTable:
        titles = [column.title for column in table.columns]
        if table.excel_name and len({title.casefold() for title in titles if isinstance(title, str)}) < len(titles):
            raise WorkbookSpecError(f"An Excel Table needs unique constant titles, not {titles}.")
        formulas = [self._compile_column(table, column) for column in table.columns]
        cells = self._locate_range(table.cells)
        return CompiledTable(table.columns, formulas, cells, table.first_body_offset, table.excel_name)

    def _compile_column(self, table: WorksheetTable, column: Column) -> str | None:
        formula, offset = column.formula, table.first_body_offset
        if column.values is None or isinstance(formula, ArrayFormula):
            raise WorkbookSpecError(f"The long column {column.title!r} has no cached values, or is an ArrayFormula.")
        if formula is None:
            return None
        scope = Scope(self.layout, self.sheet, table.cells.top + offset, table[column].left, offset)
        if isinstance(formula, RangeFormula):
            return compile_formula(formula.template, scope).text
        text = compile_formula(formula, scope).text
        if table.excel_name is None and not is_shareable(text):
            raise WorkbookSpecError(f"Excel cannot share ={text}: it refers to another sheet, a table or a range.")
        return text

    def _compile_chart(self, anchored: AnchoredChart, offset: int) -> AnchoredChart:
        def compile_title(title: str | Reference) -> str | Range:
            return title if isinstance(title, str) else self._locate_range(title)

        series = [
            replace(
                each,
                title=compile_title(each.title),
                x=self._locate_range(each.x),
                y=self._locate_range(each.y),
                labels=each.labels and replace(each.labels, cells=self._locate_range(each.labels.cells)),
            )
            for each in anchored.chart.series
        ]
        chart = replace(anchored.chart, title=compile_title(anchored.chart.title), series=series)
        return replace(anchored, chart=chart, top=anchored.top + offset, bottom=anchored.bottom + offset)
