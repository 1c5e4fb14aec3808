"""Compiles only the requested cells of a workbook and their precedents, for a renderer that needs values alone."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat
from string.templatelib import Interpolation, Template

from xlconf.workbook.cells import Cell, Value
from xlconf.workbook.compiler import CompiledCell, CompiledSheet, CompiledWorkbook, compute_layout
from xlconf.workbook.formula_compiler import compile_formula
from xlconf.workbook.formulas import ArrayFormula, FormulaText
from xlconf.workbook.references import Layout, Range, Reference, Scope, format_without_names
from xlconf.workbook.sheet import Sheet, WorkbookSpec

type CellAddress = tuple[str, int, int]  # a tab's name, and a row and a column of that tab
# By defined name, the values of its first cells, or None for one to calculate. Its further cells are spare, and blank.
type KnownValues = Mapping[str, Sequence[Value]]

_CONDITIONS = "Conditions"


class PartialCompiler:
    """A formula that has a cached or known value is not compiled, so no row of a long table is ever read."""

    def __init__(self, spec: WorkbookSpec, known_values: KnownValues = frozendict()) -> None:
        self._spec, self._conditions = spec, Sheet(_CONDITIONS)
        layout = compute_layout(spec)
        self.layout = Layout({**layout.row_offsets, self._conditions: 0}, layout.names, layout.tables)
        self._sections: dict[str, list[Sheet]] = {}
        for sheet in self.layout.row_offsets:
            self._sections.setdefault(sheet.name, []).append(sheet)
        self._known_values = {
            address: value
            for name, cells in layout.names.items()
            if name in known_values
            for address, value in zip(
                self.list_addresses(cells, cells.sheet), chain(known_values[name], repeat("")), strict=False
            )
            if value is not None
        }

    def locate_range(self, reference: Reference, sheet: Sheet) -> Range:
        """The cells that `reference` on `sheet` resolves to, in the rows of their tab."""
        cells = reference.resolve_range(Scope(self.layout, sheet, 1, 1))
        return cells.shift_rows(self.layout.get_row_offset(cells.sheet))

    def list_addresses(self, reference: Reference, sheet: Sheet) -> list[CellAddress]:
        cells = self.locate_range(reference, sheet)
        return [(cells.sheet.name, *position) for position in cells]

    def add_conditions(
        self, condition: Template, cells: Range, positions: Sequence[tuple[int, int]]
    ) -> list[CellAddress]:
        """For each of `positions`, a new cell that evaluates the `condition` of a conditional format on `cells`."""
        scope = Scope(self.layout, cells.sheet, cells.top, cells.left)

        def add_cell(row: int, column: int) -> CellAddress:
            formula = _shift_formula(condition, scope, row - cells.top, column - cells.left)
            return _CONDITIONS, self._conditions.add_line(t"IFERROR(IF({formula},TRUE,FALSE),FALSE)").top, 1

        if all(each.absolute_rows and each.absolute_columns for each in compile_formula(condition, scope).ranges):
            return [add_cell(cells.top, cells.left)] * len(positions)
        return [add_cell(*position) for position in positions]

    def compile_cells(self, addresses: Iterable[CellAddress]) -> CompiledWorkbook:
        tabs = {name: CompiledSheet(sections[0]) for name, sections in self._sections.items()}
        pending, visited_ranges = list(addresses), set[Range]()
        while pending:
            name, row, column = pending.pop()
            if (row, column) in tabs[name].cells or not (found := self._find_cell(name, row, column)):
                continue
            sheet, section_row, cell = found
            if (name, row, column) in self._known_values:
                tabs[name].cells[row, column] = CompiledCell(self._known_values[name, row, column], cell.style)
                continue
            tabs[name].cells[row, column], ranges = self._compile_cell(cell, sheet, section_row, column)
            for cells in set(ranges) - visited_ranges:
                visited_ranges.add(cells)
                pending += self.list_addresses(cells, sheet)
        return CompiledWorkbook(self._spec, tabs, {})

    def _find_cell(self, name: str, row: int, column: int) -> tuple[Sheet, int, Cell] | None:
        for sheet in reversed(self._sections[name]):
            section_row = row - self.layout.row_offsets[sheet]
            if section_row > 0 and (cell := sheet.cells.get((section_row, column))):
                return sheet, section_row, cell
        return None

    def _compile_cell(self, cell: Cell, sheet: Sheet, row: int, column: int) -> tuple[CompiledCell, list[Range]]:
        content = cell.content
        if not isinstance(content, Template | ArrayFormula | FormulaText):
            return CompiledCell(content, cell.style), []
        if cell.cached_value is not None:
            return CompiledCell(cell.cached_value, cell.style), []
        template = content if isinstance(content, Template) else content.template
        scope = Scope(self.layout, sheet, row, column, cell.offset)
        if isinstance(content, FormulaText):
            return CompiledCell(f"={compile_formula(template, scope).text}", cell.style), []
        # IronCalc's time to parse any formula grows with the number of defined names.
        text, ranges = compile_formula(template, scope, format_without_names)
        return CompiledCell(None, cell.style, text), ranges


def _shift_formula(formula: Template, scope: Scope, row_count: int, column_count: int) -> Template:
    """`formula` as it reads when it is copied from the cell of `scope`: its relative references move."""

    def shift_value(value: object) -> object:
        if isinstance(value, Template):
            return _shift_formula(value, scope, row_count, column_count)
        if not isinstance(value, Reference):
            return value
        cells = value.resolve_range(scope)
        down, across = row_count * (not cells.absolute_rows), column_count * (not cells.absolute_columns)
        return cells.sheet.get_range(cells.top + down, cells.left + across, cells.row_count, cells.column_count)

    return Template(*(part if isinstance(part, str) else Interpolation(shift_value(part.value)) for part in formula))
