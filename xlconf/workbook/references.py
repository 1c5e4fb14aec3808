"""The objects that a formula interpolates to refer to cells. The compiler resolves them for each cell."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Self

if TYPE_CHECKING:
    from xlconf.workbook.sheet import Sheet
    from xlconf.workbook.tables import Column, WorksheetTable


class WorkbookSpecError(Exception):
    """A fault in the code that describes a workbook, never in a user's input."""


@dataclass(frozen=True)
class Layout:
    """Where everything in one workbook is."""

    row_offsets: Mapping[Sheet, int]  # sheets that share a name are stacked
    names: Mapping[str, Range]
    tables: Mapping[Column, WorksheetTable]

    def get_row_offset(self, sheet: Sheet) -> int:
        if sheet not in self.row_offsets:
            raise WorkbookSpecError(f"A reference points to sheet {sheet.name!r}, which is not in the workbook.")
        return self.row_offsets[sheet]


class Scope(NamedTuple):
    """The cell for which a formula is compiled."""

    layout: Layout
    sheet: Sheet
    row: int
    column: int
    offset: int = 0  # of the cell along its block row or down its table column


class Reference(ABC):
    __slots__ = ()

    @abstractmethod
    def resolve_range(self, scope: Scope) -> Range: ...

    def format_reference(self, cells: Range, scope: Scope) -> str:
        """The text for this reference, which has resolved to `cells`."""
        return cells.format_in_scope(scope)


@cache
def quote_sheet_name(name: str) -> str:
    """Short names are quoted too, since some of them are addresses in R1C1 notation."""
    return name if name.isascii() and name.isalpha() and len(name) > 2 else "'" + name.replace("'", "''") + "'"


@cache
def _format_column(number: int) -> str:
    """A for 1, and AA for 27. Importing openpyxl for this would slow down a result's first display."""
    return _format_column((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number > 0 else ""


@dataclass(frozen=True, slots=True)
class Range(Reference):
    """A rectangle of cells, counted from 1."""

    sheet: Sheet
    top: int
    left: int
    bottom: int
    right: int
    absolute_rows: bool = True
    absolute_columns: bool = True

    def resolve_range(self, scope: Scope) -> Range:
        return self

    def format_in_scope(self, scope: Scope) -> str:
        address = self.format_address(scope.layout.get_row_offset(self.sheet))
        return address if self.sheet.name == scope.sheet.name else f"{quote_sheet_name(self.sheet.name)}!{address}"

    def format_address(self, row_offset: int = 0) -> str:
        """Without the sheet's name."""
        row_mark, column_mark = "$" * self.absolute_rows, "$" * self.absolute_columns
        first = f"{column_mark}{_format_column(self.left)}{row_mark}{self.top + row_offset}"
        if self.top == self.bottom and self.left == self.right:
            return first
        return f"{first}:{column_mark}{_format_column(self.right)}{row_mark}{self.bottom + row_offset}"

    def __iter__(self) -> Iterator[tuple[int, int]]:
        """Each cell's row and column, in reading order."""
        return (
            (row, column) for row in range(self.top, self.bottom + 1) for column in range(self.left, self.right + 1)
        )

    @property
    def row_count(self) -> int:
        return self.bottom - self.top + 1

    @property
    def column_count(self) -> int:
        return self.right - self.left + 1

    @property
    def size(self) -> int:
        return self.row_count * self.column_count

    @property
    def relative(self) -> Self:
        """The same cells, in the form that moves when the formula is copied."""
        return replace(self, absolute_rows=False, absolute_columns=False)

    def get_column(self, offset: int) -> Self:
        return self._with_bounds(self.top, self.left + offset, self.bottom, self.left + offset)

    def get_row(self, offset: int) -> Self:
        return self._with_bounds(self.top + offset, self.left, self.top + offset, self.right)

    def list_cells(self) -> list[Self]:
        return [self._with_bounds(row, column, row, column) for row, column in self]

    def extend_to(self, last: Range) -> Self:
        return self._with_bounds(self.top, self.left, last.bottom, last.right)

    def shift_rows(self, offset: int) -> Self:
        return self._with_bounds(self.top + offset, self.left, self.bottom + offset, self.right)

    def _with_bounds(self, top: int, left: int, bottom: int, right: int) -> Self:
        """Twice as fast as `replace`."""
        return type(self)(self.sheet, top, left, bottom, right, self.absolute_rows, self.absolute_columns)

    def overlaps_range(self, other: Range) -> bool:
        has_common_row = self.top <= other.bottom and other.top <= self.bottom
        return self.sheet is other.sheet and has_common_row and self.left <= other.right and other.left <= self.right


@dataclass(frozen=True)
class EntireColumns(Range):
    """Every row of a range's columns, such as $B:$B. No cut, insertion or deletion of cells can resize it."""

    @classmethod
    def from_range(cls, cells: Range) -> Self:
        return cls(cells.sheet, 1, cells.left, 2**20, cells.right)

    def format_address(self, row_offset: int = 0) -> str:
        return f"${_format_column(self.left)}:${_format_column(self.right)}"


@dataclass(frozen=True)
class Name(Reference):
    """A defined name. Any sheet of the workbook may define it, before or after it is used."""

    name: str

    def resolve_range(self, scope: Scope) -> Range:
        if self.name not in scope.layout.names:
            raise WorkbookSpecError(f"Sheet {scope.sheet.name!r} uses the name {self.name!r}, which is not defined.")
        return scope.layout.names[self.name]

    def format_reference(self, cells: Range, scope: Scope) -> str:
        return self.name

    def get_item(self, position: int | Position) -> Reference:
        """The cell at `position`, counted from 1, in a name that is one row or one column."""
        return _Item(self, position)


@dataclass(frozen=True)
class Alias(Name):
    """Like a name, but compiled to an address and not saved, so that it does not crowd the user's Name Box."""

    def format_reference(self, cells: Range, scope: Scope) -> str:
        return cells.format_in_scope(scope)


@dataclass(frozen=True)
class Position:
    """Compiles to the number, from 1, of the cell along its block row or down its table column."""


@dataclass(frozen=True)
class _Item(Reference):
    name: Name
    position: int | Position

    def _get_offset(self, scope: Scope) -> int:
        return scope.offset if isinstance(self.position, Position) else self.position - 1

    def resolve_range(self, scope: Scope) -> Range:
        cells, offset = self.name.resolve_range(scope), self._get_offset(scope)
        if not 0 <= offset < cells.size:
            raise WorkbookSpecError(f"The name {self.name.name!r} has {cells.size} cells, and no item {offset + 1}.")
        return cells.get_row(offset) if cells.column_count == 1 else cells.get_column(offset)

    def format_reference(self, cells: Range, scope: Scope) -> str:
        all_cells = self.name.resolve_range(scope)
        name = self.name.format_reference(all_cells, scope)
        if all_cells.size == 1:  # not every engine accepts INDEX on a single cell
            return name
        return f"INDEX({name},{self._get_offset(scope) + 1})"


@dataclass(frozen=True)
class _Neighbor(Reference):
    row_offset: int

    def resolve_range(self, scope: Scope) -> Range:
        row = scope.row + self.row_offset
        return Range(scope.sheet, row, scope.column, row, scope.column, False, False)


def format_without_names(reference: Reference, cells: Range, scope: Scope) -> str:
    """As `Reference.format_reference`, with an address in place of a defined name or an item of one."""
    is_named = isinstance(reference, (Name, _Item))
    return cells.format_in_scope(scope) if is_named else reference.format_reference(cells, scope)


POSITION = Position()
CELL_ABOVE, THIS_CELL, CELL_BELOW = _Neighbor(-1), _Neighbor(0), _Neighbor(1)
