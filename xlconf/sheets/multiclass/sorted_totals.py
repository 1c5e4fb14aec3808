"""The cases in order of an integer code, with a running total: any code's cases then take two binary searches."""

from collections.abc import Sequence
from string.templatelib import Template
from typing import Any

import numpy as np

from xlconf.predictions import Integers
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_table import DataColumns
from xlconf.sheets.components.sorting import (
    WEIGHT_COLUMN,
    add_completeness_check,
    build_data_cell,
    build_sort,
    pad_values,
)
from xlconf.workbook import CELL_ABOVE, Column, Name, RangeFormula, Sheet
from xlconf.workbook.tables import ColumnSpan

CELL_COLUMN = Name("column_matrix_cell")
ACTUAL_NUMBER_COLUMN, ACTUAL_PROBABILITY_COLUMN = Name("column_actual_number"), Name("column_actual_probability")
FIRST_TABLE_ROW = 2  # an opening row, so each row of Data is one further down here


class SortedTotals:
    """A row that is left out has the code 0 and no cases. Without SORT every code is 0."""

    def __init__(
        self, data: DataColumns[Any], name: str, code: Template, codes: Integers, expected_total: object
    ) -> None:
        """`expected_total` has the cases of the rows whose code is above 0."""
        self._name, self._size, self._expected_total = name, data.context.row_capacity + 1, expected_total
        codes, weights = pad_values(data, codes), pad_values(data, data.rows.weigh_rows(codes > 0))
        order = np.argsort(codes, kind="stable")
        self._code = Column("Code", code, codes, first_cell="")
        weight = build_data_cell(WEIGHT_COLUMN) if data.weight else 1
        self._cases = Column("Cases", t"IF({self._code}>0,{weight},0)", weights, first_cell="")
        sort = RangeFormula(build_sort(ColumnSpan(self._code, self._cases), expected_total, 0), column_count=2)
        self.code = Column("Code, sorted", sort, codes[order], first_cell=-1)
        self.cases = Column("Its cases", values=weights[order], first_cell=0)
        running_total = t"{CELL_ABOVE}+{self.cases}"
        self.total = Column("Running total", running_total, np.cumsum(weights[order]), first_cell=0)
        self.is_sorted = Name(f"{name.lower().replace(' ', '_')}_is_complete")

    def build_total(self, code: object) -> Template:
        """The cases up to and including `code`, which may be an array."""
        return t"LOOKUP({code}+0.5,{self.code.all},{self.total.all})"

    def build_cases(self, code: object) -> Template:
        return t"{self.build_total(code)}-{self.build_total(t'{code}-1')}"

    def build_sheets(self, before: Sequence[Column] = (), after: Sequence[Column] = ()) -> list[Sheet]:
        sheet = Sheet(self._name, is_calculation=True, gridlines=True, frozen_panes=(1, 0))
        columns = [*before, self._code, self._cases, self.code, self.cases, self.total, *after]
        sheet.add_long_table(columns, self._size)
        block = create_section(self._name)
        total = t"MAX({self.total.all})"
        add_completeness_check(block, self.is_sorted, self._name, total, self._expected_total)
        return [sheet, block.sheet]
