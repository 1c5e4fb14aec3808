"""A workbook's description, and the builder for one sheet of it."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import partial
from pathlib import Path
from string.templatelib import Template
from textwrap import wrap
from typing import Any

from xlconf.workbook.cells import Cell, Content, to_cell_value
from xlconf.workbook.charts import AnchoredChart, Chart
from xlconf.workbook.formulas import RangeFormula
from xlconf.workbook.inputs import Input, Rule
from xlconf.workbook.lazy_field import is_pending
from xlconf.workbook.references import Name, Range
from xlconf.workbook.styles import Style
from xlconf.workbook.tables import Column, WorksheetTable

LINE_HEIGHT = 16


@dataclass(frozen=True)
class Check:
    claim: str
    condition: object
    fix: str | Template
    location: object = None  # a formula that gives the address of the first offending cell


@dataclass(frozen=True)
class NamedFormula:
    """A defined name that holds a formula, as a file stores it."""

    text: str
    comment: str


@dataclass(frozen=True)
class WorkbookSpec:
    """Sheets that share a name become one tab: they are stacked in order, with the page settings of the first."""

    title: str
    sheets: Sequence[Sheet]
    named_formulas: Mapping[str, NamedFormula] = frozendict()
    macro_source: Path | None = None  # a workbook whose VBA project this one takes, which makes it an .xlsm
    currency: str = ""  # the text before the number in every cell of Style.MONEY

    @property
    def inputs(self) -> list[Input]:
        return [name for sheet in self.sheets for name, _ in sheet.names if isinstance(name, Input)]


@dataclass(eq=False, repr=False)
class Sheet:
    """A tab, or one section of it, filled from the top down."""

    name: str
    widths: list[float] = field(default_factory=list)  # headings and charts span these columns
    _: KW_ONLY
    is_calculation: bool = False  # such tabs come last
    is_hidden: bool = False
    quotes_rows: bool = False  # it shows cells of single input rows, so an HTML page omits its tab
    fit_to_page: bool = False
    landscape: bool = False
    gridlines: bool = False
    frozen_panes: tuple[int, int] = (0, 0)  # rows and columns
    next_row: int = 1
    cells: dict[tuple[int, int], Cell] = field(default_factory=dict)
    heights: dict[int, float] = field(default_factory=dict)
    names: list[tuple[Name, Range]] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    tables: list[WorksheetTable] = field(default_factory=list)
    long_tables: list[WorksheetTable] = field(default_factory=list)
    rules: dict[Range, Rule] = field(default_factory=dict)
    highlights: list[tuple[Range, Template, Style]] = field(default_factory=list)
    heat_maps: list[Range] = field(default_factory=list)
    charts: list[AnchoredChart] = field(default_factory=list)
    page_breaks: list[int] = field(default_factory=list)
    merged_ranges: list[Range] = field(default_factory=list)
    print_area: Range | None = None

    def get_range(self, row: int, column: int, row_count: int = 1, column_count: int = 1) -> Range:
        return Range(self, row, column, row + row_count - 1, column + column_count - 1)

    def set_cell(
        self,
        row: int,
        column: int,
        content: Any,
        style: Style = Style.NONE,
        *,
        cached_value: Any = None,
        offset: int = 0,
    ) -> Range:
        """A formula that reads a long table needs its `cached_value`, or a function for it. NaN is cached as n/a."""
        cell = self.cells[row, column] = Cell(to_cell_value(content, None), style, None, offset)
        if cached_value is not None:
            is_lazy = callable(cached_value)
            cell.cached_value = (lambda: to_cell_value(cached_value())) if is_lazy else to_cell_value(cached_value)
        return self.get_range(row, column)

    def set_merged_cell(self, cells: Range, content: Content, style: Style) -> Range:
        """Returns the first of `cells`, which holds `content`."""
        self.merged_ranges.append(cells)
        self.add_style(cells, style)
        return self.set_cell(cells.top, cells.left, content, style)

    def add_style(self, cells: Range, style: Style) -> None:
        for position in cells:
            self.cells.setdefault(position, Cell()).style |= style

    def define_name(self, name: Name, cells: Range) -> None:
        self.names.append((name, cells))

    def add_check(self, claim: str, condition: object, fix: str | Template, location: object = None) -> None:
        self.checks.append(Check(claim, condition, fix, location))

    def add_rule(self, cells: Range, rule: Rule) -> None:
        """A cell has one validation rule, so this replaces an earlier rule for the same `cells`."""
        self.rules[cells] = rule

    def add_highlight(self, cells: Range, condition: Template, style: Style) -> None:
        """A conditional format. THIS_CELL in `condition` is each cell of the range."""
        self.highlights.append((cells, condition, style))

    def skip_rows(self, row_count: int = 1) -> None:
        self.next_row += row_count

    def add_line(self, text: Content, style: Style = Style.NONE) -> Range:
        """Text in column A, which runs on over the empty cells to its right."""
        self.skip_rows()
        return self.set_cell(self.next_row - 1, 1, text, style)

    def add_merged_line(self, text: Content, style: Style, column_count: int) -> Range:
        self.skip_rows()
        return self.set_merged_cell(self.get_range(self.next_row - 1, 1, column_count=column_count), text, style)

    def add_status_band(self, text: Content, is_ok: Name) -> None:
        """A line across the sheet that is green while `is_ok` is TRUE, and otherwise red."""
        band = self.get_range(self.add_line(text, Style.BOLD).top, 1, column_count=len(self.widths))
        self.add_highlight(band, t"{is_ok}", Style.GOOD)
        self.add_highlight(band, t"NOT({is_ok})", Style.BAD)

    def add_spacer(self) -> None:
        self.heights[self.next_row] = LINE_HEIGHT / 2
        self.add_line(None)

    def add_title(self, text: Content, *notes: Content) -> None:
        self.heights[self.next_row] = 26
        self.add_line(text, Style.TITLE)
        self.add_notes(*notes)

    def add_notes(self, *notes: Content) -> None:
        for note in notes:
            self.add_line(note, Style.NOTE)

    def add_heading(self, text: Content, new_page: bool = False) -> None:
        if new_page:
            self.page_breaks.append(self.next_row)
        self.skip_rows()
        cell = self.add_line(text)
        self.add_style(self.get_range(cell.top, 1, column_count=len(self.widths) or 1), Style.HEADING)

    def add_charts(self, *charts: Chart, row_count: int = 17, width: float | None = None) -> None:
        """Charts side by side, over rows that stay empty."""
        chart_width, top = (width or sum(self.widths)) / len(charts), self.next_row
        self.charts += [
            AnchoredChart(chart, top, top + row_count, index * chart_width, (index + 1) * chart_width - 0.5)
            for index, chart in enumerate(charts)
        ]
        self.skip_rows(row_count)

    def add_table(self, columns: Sequence[Column], row_count: int, *, left: int = 1, gap: int = 0) -> WorksheetTable:
        """Titles at the next free row, `gap` empty rows, and then `row_count` rows."""
        table = self._add_titles(columns, row_count, left, gap)
        self._add_rows(table, row_count)
        self.tables.append(table)
        return table

    def add_long_table(
        self, columns: Sequence[Column], row_count: int, *, gap: int = 0, excel_name: str | None = None
    ) -> WorksheetTable:
        """A table that is written in bulk. It has its rows to itself, and every column needs its `values`."""
        table = self._add_titles(columns, row_count, 1, gap, excel_name)
        self._add_rows(table, table.first_body_offset)
        self.long_tables.append(table)
        return table

    def _add_titles(
        self, columns: Sequence[Column], row_count: int, left: int, gap: int, excel_name: str | None = None
    ) -> WorksheetTable:
        title_row = self.next_row
        table = WorksheetTable(columns, self.get_range(title_row + 1 + gap, left, row_count, len(columns)), excel_name)
        line_count = 1
        for column in columns:
            cells = table[column]
            alignment = column.style & (Style.LEFT | Style.INDENT | Style.CENTER)
            alignment = alignment or (Style.LEFT if Style.TEXT in column.style else Style.RIGHT)
            self.set_cell(title_row, cells.left, column.title, Style.HEADER | alignment)
            if column.name:
                self.define_name(column.name, cells)
            if column.rule:
                self.add_rule(cells, column.rule)
            if cells.left > len(self.widths):
                self.widths.append(column.width)
            if isinstance(column.title, str):
                line_count = max(line_count, len(wrap(column.title, int(self.widths[cells.left - 1]))))
        if line_count > 1:  # LibreOffice does not grow a row to fit its wrapped titles
            self.heights.setdefault(title_row, LINE_HEIGHT * line_count)
        self.next_row = table.cells.bottom + 1
        return table

    def _add_rows(self, table: WorksheetTable, row_count: int) -> None:
        for column in table.columns:
            cells, formula = table[column], column.formula
            for offset in range(row_count):
                # A formula's lazy values stay lazy. A constant is the cell's content, so it is read now.
                is_first_cell = offset == 0 and column.first_cell is not None
                is_constant = not is_first_cell and (formula is None or isinstance(formula, RangeFormula))
                value: Any = partial(column.get_value, offset)
                if is_constant or not is_pending(column, "values"):
                    value = None if column.values is None else value()
                content = value if is_constant else formula
                if is_first_cell:
                    content = None if column.first_cell == "" else column.first_cell
                cached_value = value if formula else None
                self.set_cell(
                    cells.top + offset, cells.left, content, column.style, cached_value=cached_value, offset=offset
                )
            if isinstance(formula, RangeFormula) and row_count > table.first_body_offset:
                body = self.get_range(cells.top + table.first_body_offset, cells.left, 1, formula.column_count)
                first = self.cells[body.top, body.left]
                first.content, first.array_range = (
                    formula.template,
                    body.extend_to(body.shift_rows(cells.bottom - body.top)),
                )
