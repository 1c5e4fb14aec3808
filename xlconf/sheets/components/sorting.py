"""What the tables that SORT fills have in common. Each has a title row and an opening row, then Data's rows."""

from string.templatelib import Template
from typing import Any

import numpy as np

from xlconf.predictions import Floats, Integers
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_table import DataColumns
from xlconf.workbook import ArrayFormula, Block, Column, Name, Sheet, guard_errors
from xlconf.workbook.tables import ColumnSpan

WEIGHT_COLUMN = Name("column_weight")
HAS_SORT = Name("has_sort")
SORT_ADVICE = t'IF({HAS_SORT},"n/a","Needs Excel 2021")'  # in place of a result that needs a sorted table


def build_data_cell(entire_column: Name) -> Template:
    """In a row of a sorted table, the cell of a column of Data. No cut or deletion can resize an entire column."""
    return t"INDEX({entire_column},ROW()-1)"


def build_sort(span: ColumnSpan, total: object, fallback: float) -> Template:
    """`fallback` fills the table where SORT is missing.

    `total` counts Data's rows. Through it, LibreOffice notifies the table's readers of an edit once, not once per row.
    """
    return t"IFERROR(SORT({span.body})+0*{total},{fallback})"


def pad_values(data: DataColumns[Any], values: Floats | Integers, blank: float = 0) -> Any:
    """`values` by row of Data, with `blank` for the opening row and the spare rows."""
    return np.pad(values, (1, data.context.row_capacity - len(values)), constant_values=blank)


def add_completeness_check(block: Block, name: Name, tab: str, total: Template, expected_total: object) -> None:
    """Defines `name`: whether the sorted table on `tab`, whose cases add up to `total`, has every row of Data."""
    is_complete = guard_errors(t"ABS({total}-{expected_total})<={expected_total}*1E-9", False)
    block.add_named_row(name, "Every case is sorted", is_complete, cached_values=True)
    block.sheet.add_check(
        f"{tab} has every case",
        t"OR({name},NOT({HAS_SORT}))",
        "Fix any other check first. Otherwise Data has more rows than were provided for: delete empty rows above "
        "the last filled one, or build it again.",
    )


def build_sort_probe() -> Sheet:
    block = create_section("Sorting")
    pair = block.sheet.add_table([Column("Two numbers to sort", values=[2, 1])], 2).cells
    probe = ArrayFormula(t"ISNUMBER(INDEX(SORT({pair}),1,1))")
    block.add_named_row(HAS_SORT, "This program has SORT", probe, cached_values=True)
    return block.sheet
