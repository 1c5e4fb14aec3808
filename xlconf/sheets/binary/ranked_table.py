"""The one ranking component: rows sorted by a key, with running totals that respect ties.

Each table lists the keys in the order saved with the workbook, and SORT orders that list. Where SORT is missing, the
list itself is used, which is right until a key changes. Position 1 is an opening row, where nobody is flagged.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cache, cached_property, reduce
from string.templatelib import Template
from typing import Any

import numpy as np

from xlconf.metrics.expression import Expression
from xlconf.metrics.operating_point import BEYOND_ANY_SCORE
from xlconf.metrics.ranking import SortedRows
from xlconf.metrics.threshold_search import MIN_RELATIVE_GAP, can_separate_scores
from xlconf.predictions import Floats, Integers, Mask
from xlconf.sheets.binary.data_columns import SIDES, BinaryColumns
from xlconf.sheets.components.data_table import FIRST_DATA_ROW
from xlconf.sheets.names import CASES
from xlconf.workbook import (
    CELL_ABOVE,
    CategoricalValues,
    Column,
    Name,
    RangeFormula,
    Sheet,
    join_formulas,
)
from xlconf.workbook.tables import ColumnSpan

LAST_KEY = BEYOND_ANY_SCORE  # of a row without a score
TIE, NARROW_GAP, WIDE_GAP = 0, 1, 2  # between a key and the next; -1 is out of order
# Through this reference, LibreOffice notifies a total's readers of an edit once, and not once per row.
_OPENING_TOTAL = t"0*{CASES}"

_TP, _TP_BEFORE, _FP, _FP_BEFORE = map(Expression, ("tp", "tp_before", "fp", "fp_before"))
NEW_TP, NEW_FP = _TP - _TP_BEFORE, _FP - _FP_BEFORE
MID_TP, MID_FP = (_TP + _TP_BEFORE) / 2, (_FP + _FP_BEFORE) / 2  # halfway through a tie


def make_auc_terms(tp_ahead: Expression, fp_ahead: Expression) -> dict[str, tuple[str, Expression]]:
    """The title of each sum behind AUC and its variance, and what a row adds to it.

    The arguments are the positives and the negatives ranked ahead of that row, where a tied case counts as half.
    """
    return {
        "pairs": ("Concordant pairs", NEW_FP * tp_ahead),
        "positive_squares": ("DeLong's sum for positives", NEW_TP * fp_ahead**2),
        "negative_squares": ("DeLong's sum for negatives", NEW_FP * tp_ahead**2),
    }


def build_term_sum(term: Expression, bindings: Mapping[str, object]) -> Template:
    """`term` is a product of two arrays, which LibreOffice multiplies far faster as arguments of SUMPRODUCT."""
    return t"SUMPRODUCT({join_formulas(',', (factor.to_formula(bindings) for factor in term.operands))})"


def sum_term(term: Expression, variables: Mapping[str, Floats]) -> float:
    """The value of `build_term_sum`."""
    return float(term.evaluate(variables).sum())


def build_final_total(total: Column) -> Template:
    """MAX calculates the column from the top. Reading its last cell would make LibreOffice recurse through it."""
    return t"MAX({total.name})"


def shift_down(totals: Floats) -> Floats:
    return np.insert(totals[:-1], 0, 0)


def fill_down(values: Floats, is_kept: Mask) -> Floats:
    """Each value that is not kept is replaced by the last one that is. The first is always kept."""
    if is_kept.all():
        return values
    return values[np.maximum.accumulate(np.where(is_kept, np.arange(len(is_kept)), 0))]


class RankedTable(ABC):
    """Each column's `values` start with the opening row. They are lazy, so describing a table sorts nothing."""

    title_prefix = ""
    differenced_keys: tuple[str, ...]  # the totals that also have a name for their values before each row

    def __init__(self, data: BinaryColumns, prefix: str, parent: RankedTable | None) -> None:
        self.data, self.prefix = data, prefix
        self.predictions = data.rows
        self.columns: list[Column] = []
        self.totals: list[Column] = []
        self._add_order_columns(parent)

    def add_count_columns(self) -> None:
        predictions, weight = self.predictions, self.read_weight()
        self.negatives, self.positives = (
            self.add_running_total(f"{side}s so far", self.build_is_side(side), weight, weights, f"{side.lower()}s")
            for side, weights in zip(
                SIDES, (lambda: predictions.negative_weights, lambda: predictions.positive_weights), strict=True
            )
        )
        self.tp = self.add_tie_total("True positives, whole ties only", "tp", self.positives)

    def build_is_side(self, side: str) -> Template:
        """Whether this row counts, and as `side`."""
        return t"{self.read_data(self.data.status)}={side}"

    @cached_property
    def rows(self) -> SortedRows:
        return self.sort_rows()

    @abstractmethod
    def sort_rows(self) -> SortedRows:
        """Every row of Data, spare ones included."""

    @abstractmethod
    def build_key(self, data_row: object, parent_position: Column) -> Template:
        """The sort key of the row of Data with the sheet row number `data_row`."""

    def get_name(self, key: str) -> Name:
        return Name(f"{self.prefix}_{key}")

    def pad_values(self, values: Any, fill: float = 0) -> Any:
        """One value per input row, extended over the spare rows."""
        return np.pad(values, (0, self.data.context.row_capacity - len(values)), constant_values=fill)

    def arrange_values(self, values: Any, fill: float = 0) -> Any:
        """One value per input row, in this table's order."""
        return np.insert(self.pad_values(values, fill)[self.rows.order], 0, fill)

    def read_data(self, column: Column) -> Template:
        return t"INDEX({self.data.sheet_columns[column]},{self.data_row})"

    def add_column(self, title: str, formula: Any, values: Any, key: str | None = None, **options: Any) -> Column:
        name = self.get_name(key) if key else None
        options.setdefault("first_cell", 0)
        self.columns.append(Column(self.title_prefix + title, formula, values, name=name, **options))
        return self.columns[-1]

    def read_weight(self) -> object:
        return self.read_data(self.data.weight) if self.data.weight else 1

    def add_running_total(
        self, title: str, condition: Template, term: object, get_terms: Callable[[], Floats], key: str | None = None
    ) -> Column:
        """Running totals only add, since an edit recalculates every one below it."""
        return self.add_column(
            title,
            t"{CELL_ABOVE}+IF({condition},{term},0)",
            lambda: np.cumsum(self.arrange_values(get_terms()), dtype=np.float64),
            key,
            first_cell=_OPENING_TOTAL,
        )

    def add_tie_total(self, title: str, key: str, *totals: Column) -> Column:
        formula = t"IF({self.gap},{join_formulas('+', totals)},{CELL_ABOVE})"
        self.totals.append(
            self.add_column(
                title,
                formula,
                lambda: fill_down(reduce(np.add, (each.values for each in totals)), self.rows.is_tie_end),
                key,
            )
        )
        return self.totals[-1]

    def _add_order_columns(self, parent: RankedTable | None) -> None:
        keys = cache(lambda: np.insert(self.rows.keys + 0.0, 0, -LAST_KEY))  # adding 0 turns -0 into 0
        data_rows = cache(lambda: np.insert(self.rows.order + FIRST_DATA_ROW, 0, 0))
        sources = data_rows if parent is None else cache(lambda: np.insert(parent.positions[self.rows.order], 0, 0))
        source_title = "Row of Data" if parent is None else "Position in Ranked"
        saved = Column(f"{source_title}, in the saved order", values=sources, first_cell="")
        data_row = saved if parent is None else t"INDEX({parent.get_name('row')},{saved})"
        saved_key = self.add_column(
            "Sort key, in the saved order", self.build_key(data_row, saved), keys, first_cell=""
        )
        self.columns.append(saved)
        unsorted = ColumnSpan(saved_key, saved).body
        sort = RangeFormula(t"IFERROR(SORT({unsorted}),{unsorted})", column_count=2)
        self.key = self.add_column("Sort key, sorted", sort, keys, "key", first_cell=-LAST_KEY)
        self.source = self.data_row = self.add_column(source_title, None, sources, "row" if parent is None else None)
        if parent is not None:
            formula = t"INDEX({parent.get_name('row')},{self.source})"
            self.data_row = self.add_column("Row of Data", formula, data_rows, "row")

        key, next_key = self.key, self.key.below
        clearance = t"{next_key}-{key}-{MIN_RELATIVE_GAP}*(ABS({key})+ABS({next_key}))"
        exact_order = t"GESTEP({next_key},{key})-GESTEP({key},{next_key})"  # GESTEP compares every digit
        gap = t"IF(ISBLANK({next_key}),{WIDE_GAP},IF(SIGN({clearance})=1,{WIDE_GAP},{exact_order}))"
        self.gap = self.add_column("Gap to the next key", gap, self._compute_gaps, "gap", first_cell=WIDE_GAP)

    def _compute_gaps(self) -> CategoricalValues:
        keys = self.key.values
        gaps = np.full(len(keys), WIDE_GAP, dtype=np.int8)
        gaps[1:-1] = self.rows.is_tie_end[1:-1].view(np.int8) + can_separate_scores(keys[1:-1], keys[2:])
        return CategoricalValues(gaps, range(3))

    @cached_property
    def positions(self) -> Integers:
        """Each row of Data's position in this table."""
        positions = np.empty_like(self.rows.order)
        positions[self.rows.order] = np.arange(2, len(positions) + 2)
        return positions

    def build_sheet(self, name: str, title: str) -> Sheet:
        sheet = Sheet(name, is_calculation=True, landscape=True, gridlines=True)
        sheet.add_title(
            title,
            "The lowest key first, after an opening row that flags nobody. There is nothing to type here.",
            "Gap to the next key: 2 if a threshold fits in it, 1 if it is too narrow, 0 for a tie, -1 if out of order.",
        )
        sheet.frozen_panes = (sheet.next_row, 0)
        table = sheet.add_long_table(self.columns, self.data.context.row_capacity + 1, gap=1)
        for key in self.differenced_keys:  # the empty row under the titles counts as 0
            sheet.define_name(self.get_name(f"{key}_before"), table[getattr(self, key)].shift_rows(-1))
        return sheet
