"""Groupings of rows that stay in their engine: the distinct values are read in memory, and the engine assigns codes."""

from dataclasses import replace

import narwhals as nw
import numpy as np
import pyarrow as pa

from xlconf.dataset.columns.mapping import ColumnMapping
from xlconf.dataset.dates import TIME_SUFFIX
from xlconf.dataset.engine_expressions import MAX_DISTINCT_VALUES, build_label_expression, build_number_expression
from xlconf.dataset.groupings.bands import Bands, is_continuous
from xlconf.dataset.groupings.reading import read_grouping
from xlconf.dataset.labels import format_label
from xlconf.dataset.numbers import find_decimal_mark
from xlconf.options import Options, format_option
from xlconf.predictions import Grouping, get_grouping_kind
from xlconf.readers.arrays import normalize_array
from xlconf.readers.engine import EngineTable, UnsupportedByEngineError, collect_frame
from xlconf.readers.frame import read_frame

_SIGNIFICANT_DIGITS = 3  # of the values from which band edges are chosen, if the exact ones are too many


def read_engine_category_orders(source: EngineTable, mapping: ColumnMapping) -> dict[str, tuple[str, ...]]:
    """The categories of each grouping column that is an Enum, by header."""
    schema = source.frame.collect_schema()
    types = {header: schema[source.get_column_name(header)] for header in mapping.groupings.values()}
    return {h: tuple(map(format_label, each.categories)) for h, each in types.items() if isinstance(each, nw.Enum)}


def read_engine_grouping(
    source: EngineTable, role: str, mapping: ColumnMapping, options: Options, case_sensitive: bool
) -> tuple[Grouping, nw.Expr]:
    """The grouping of the column's distinct values, and an expression for each row's code."""
    header, kind = mapping.groupings[role], get_grouping_kind(role)
    key = _build_day_expression(source, header) if kind == "period" else build_label_expression(source, header)
    counts = _count_values(source, key)
    if counts is None and kind == "segment" and is_continuous(source.sample, header):
        counts = _count_rounded_values(source, build_number_expression(source, header, mapping, options))
    if counts is None:
        raise UnsupportedByEngineError(
            f"Column {header!r} has more than {MAX_DISTINCT_VALUES:,} different values. "
            f"Merge some, or name another column with {format_option(kind)}."
        )
    values, row_counts = normalize_array(counts["value"]), counts["len"].cast(pa.float64()).to_numpy()
    table = read_frame({header: values}, f"{source.sample.name}, as counts")
    # The other columns are not in `table`, so the sample supplies their evidence of the decimal mark.
    options = replace(options, decimal=options.decimal or find_decimal_mark(source.sample, mapping.number_headers))
    grouping = read_grouping(table, role, mapping, options, case_sensitive, row_counts)
    if isinstance(grouping, Bands):
        number = build_number_expression(source, header, mapping, options)
        code = sum(((number >= edge).cast(nw.Int16) for edge in grouping.edges), nw.lit(0))
        code = code.fill_null(len(grouping.names) - 1)
    else:
        code = _build_lookup_expression(key, counts["value"], grouping)
    return grouping, code.cast(nw.Int16)


def _build_day_expression(source: EngineTable, header: str) -> nw.Expr:
    """The values without their time of day, as text or numbers, which every engine can compare with literals."""
    column = build_label_expression(source, header)
    data_type = source.frame.select(value=column).collect_schema()["value"]
    if getattr(data_type, "time_zone", None) and not source.frame.implementation.is_polars():
        raise UnsupportedByEngineError(
            f"DuckDB and Spark store the timestamps of column {header!r} without the time zone that decides their day. "
            f"Give {format_option('period')} a column of dates: (ts AT TIME ZONE 'UTC')::DATE in DuckDB, or "
            "to_date(ts) in Spark, which uses the session's zone."
        )
    if data_type in (nw.Date, nw.Datetime):
        return (column.dt.date() if data_type == nw.Datetime else column).cast(nw.String)
    return column.str.strip_chars().str.replace_all(TIME_SUFFIX, "") if data_type == nw.String else column


def _count_values(source: EngineTable, key: nw.Expr) -> pa.Table | None:
    """The columns value and len. None if there are too many values."""
    groups = source.frame.select(value=key).group_by("value").agg(nw.len())
    counts = collect_frame(groups.head(MAX_DISTINCT_VALUES + 1))
    return counts if len(counts) <= MAX_DISTINCT_VALUES else None


def _count_rounded_values(source: EngineTable, number: nw.Expr) -> pa.Table | None:
    step = nw.lit(10.0) ** (number.abs().clip(1e-20).log(10).floor() - (_SIGNIFICANT_DIGITS - 1))
    return _count_values(source, (number / step).floor() * step)


def _build_lookup_expression(key: nw.Expr, values: pa.ChunkedArray, grouping: Grouping) -> nw.Expr:
    """Each row's code. The last group is the default, since null and NaN cannot be compared."""
    last_code = len(grouping.names) - 1
    terms = [
        nw.when(key.is_in(values.take(np.flatnonzero(grouping.codes == code)).to_pylist())).then(nw.lit(code))
        for code in range(last_code)
    ]
    return nw.coalesce(*terms, nw.lit(last_code))
