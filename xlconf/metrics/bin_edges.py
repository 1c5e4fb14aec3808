"""Round bin edges for a column of numbers or dates, which a spreadsheet compares as numpy does."""

import math
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xlconf.predictions import EXCEL_EPOCH, Floats

type ArrowArray = Any  # a pyarrow.Array; the metrics may not import pyarrow, even for annotations
type EdgeChooser = Callable[[float, float], float | None]

_BIN_COUNT = 40
_TAIL_QUANTILES = np.array([0.002, 0.006])  # errors often concentrate in a few extreme values
_QUANTILES = np.sort([*_TAIL_QUANTILES, *(np.arange(_BIN_COUNT) + 0.5) / _BIN_COUNT, *1 - _TAIL_QUANTILES])
_MAX_SIGNIFICANT_DIGITS = 6
_RELATIVE_TOLERANCE = 1e-12  # spreadsheets treat numbers that agree to about 15 digits as equal
_DAY = np.timedelta64(1, "D")


def to_serial_numbers(column: ArrowArray) -> Floats:
    """A date32 or timestamp column as Excel serial numbers, with NaN for null."""
    timestamps = column.to_numpy(zero_copy_only=False)
    days = timestamps.astype("datetime64[D]")  # nanoseconds since Excel's epoch could overflow int64
    return np.asarray((days - EXCEL_EPOCH) / _DAY + (timestamps - days) / _DAY)


def from_serial_numbers(serial_numbers: Floats) -> NDArray[np.datetime64]:
    """To the millisecond, with NaT for NaN."""
    return np.asarray(EXCEL_EPOCH + np.rint(serial_numbers * 86_400_000).astype("timedelta64[ms]"))


def format_serial_number(serial_number: float) -> str:
    return str(_convert_to_date(serial_number))


def list_distinct_integers(sorted_values: Floats) -> Floats | None:
    """The distinct values, if they are small integers and few enough to have one bin each."""
    is_first = np.append(True, sorted_values[1:] != sorted_values[:-1])
    distinct = sorted_values[is_first]
    is_discrete = len(distinct) <= _BIN_COUNT and (distinct % 1 == 0).all()
    return distinct if is_discrete and (np.abs(distinct) < 10**_MAX_SIGNIFICANT_DIGITS).all() else None


def compute_bin_edges(sorted_values: Floats, choose_edge: EdgeChooser) -> Floats:
    """At most one edge between each two adjacent quantiles, in ascending order."""
    quantiles = np.unique(sorted_values[(_QUANTILES * len(sorted_values)).astype(int)])
    edges = np.array([edge for pair in pairwise(quantiles.tolist()) if (edge := choose_edge(*pair)) is not None])
    margins = np.abs(edges) * _RELATIVE_TOLERANCE

    def count_values(minimums: Floats, maximums: Floats) -> Floats:
        return np.asarray(sorted_values.searchsorted(maximums, "right") - sorted_values.searchsorted(minimums), float)

    return np.asarray(edges[count_values(edges - margins, edges + margins) == count_values(edges, edges)])


def choose_round_number(low: float, high: float) -> float | None:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    decimal_high = Decimal(repr(high))
    for digit_count in range(_MAX_SIGNIFICANT_DIGITS):
        unit = Decimal(10) ** (decimal_high.adjusted() - digit_count)
        for step in (10 * unit, 5 * unit, unit):
            if (edge := float(math.floor(decimal_high / step) * step)) > low:
                return edge
    return None


def choose_round_date(low: float, high: float) -> float | None:
    """The serial number of the start of a year, else a month, else a day, above `low` and at most `high`."""
    for unit in "YMD":
        if (edge := float((_convert_to_date(high).astype(f"datetime64[{unit}]") - EXCEL_EPOCH) / _DAY)) > low:
            return edge
    return None


def _convert_to_date(serial_number: float) -> np.datetime64:
    return EXCEL_EPOCH + np.timedelta64(math.floor(serial_number), "D")
