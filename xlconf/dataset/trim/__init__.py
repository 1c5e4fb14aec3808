"""The trim step: leave out the rows that are not cases, before any column has a role."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from xlconf.dataset.multilabel.separators import NO_SEPARATOR
from xlconf.dataset.trim.inspector import RowInspector
from xlconf.dataset.trim.summary_rows import find_summary_rows, is_every_number_in_range
from xlconf.dataset.trim.tag_rows import find_tag_rows
from xlconf.dataset.trim.text_rows import find_text_rows
from xlconf.options import Options
from xlconf.predictions import Integers
from xlconf.readers import SourceTable
from xlconf.readers.arrays import convert_to_mask, is_text
from xlconf.readers.messages import format_count, join_items

__all__ = ["trim_rows"]


def trim_rows(table: SourceTable, options: Options) -> SourceTable:
    """Remove empty rows, and remove and report totals, repeated headers, units, comments and notes."""
    if not table.headers or not len(table.get_head(table.headers[0])):
        return table
    inspector = RowInspector(table, options)
    if inspector.has_only_plain_cells and is_every_number_in_range(inspector):
        return table
    if len(table.headers) == 2 and options.tag_separator not in (None, NO_SEPARATOR):
        # Two empty tag lists are a case without labels.
        inspector.is_case[list(table.list_blank_lines())] = False
    else:
        inspector.is_case[_find_empty_rows(inspector)] = False
    kinds = find_text_rows(inspector, find_tag_rows(inspector, options.tag_separator))
    kinds |= dict.fromkeys(find_summary_rows(inspector, kinds), "total")
    inspector.is_case[list(kinds)] = False
    if inspector.is_case.all():
        return table
    return table.select_rows(np.flatnonzero(inspector.is_case)).add_warnings(*_describe_removed_rows(table, kinds))


def _find_empty_rows(inspector: RowInspector) -> Integers:
    """In a file an empty row is spacing. In a frame it is a case that lacks its values."""
    table, row_indexes = inspector.table, None
    if table.header_row_number is None:
        return np.array([], np.intp)
    inspected_headers = [column.header for column in inspector.columns]
    for headers in (inspected_headers, table.headers):
        table.preload_columns(headers)
        for header in headers:
            cells = table.get_column(header) if row_indexes is None else table.get_column(header).take(row_indexes)
            is_filled = (
                pc.and_not(pc.greater(pc.binary_length(cells), 0), pc.utf8_is_space(cells))
                if is_text(cells)
                else cells.is_valid()
            )
            is_empty = ~convert_to_mask(is_filled)
            row_indexes = np.flatnonzero(is_empty) if row_indexes is None else row_indexes[is_empty]
            if not row_indexes.size:
                return row_indexes
    assert row_indexes is not None
    return row_indexes


def _describe_removed_rows(table: SourceTable, kinds: Mapping[int, str]) -> list[str]:
    row_numbers = defaultdict(list)
    for row_index in sorted(kinds):
        row_numbers[kinds[row_index]].append(str(table.get_row_number(row_index)))
    return [
        f"Left out {format_count(len(numbers), kind)}: row{'s' * (len(numbers) > 1)} {join_items(numbers, 5)}."
        for kind, numbers in row_numbers.items()
    ]
