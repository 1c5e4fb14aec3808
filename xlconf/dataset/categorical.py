"""Columns of labels as integer codes. Only the distinct values pass through Python."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xlconf.dataset.labels import choose_spellings, format_label, make_label_key, sort_labels
from xlconf.errors import XlconfError
from xlconf.metrics.blocks import look_up_values
from xlconf.options import format_option
from xlconf.predictions import MISSING, Floats, Integers, Mask
from xlconf.readers.arrays import is_text
from xlconf.readers.limits import MAX_CELL_LENGTH
from xlconf.readers.messages import format_count, join_items, quote_value
from xlconf.readers.source_table import SourceTable, cache_per_table

MAX_SPELLINGS = 10_000  # so far past every limit that merging spellings is not worth the time
MAX_ANSWER_SPELLINGS = 200_000  # of predicted labels, where every invalid answer may differ
_MAX_COMPARED_SPELLINGS = 6  # up to here, one comparison per spelling is faster than bincount


@dataclass(frozen=True)
class CategoricalColumn:
    """A column as its distinct spellings, and each row's index among them."""

    spellings: list[str]
    indexes: Integers

    @classmethod
    def from_array(cls, column: pa.Array, max_spellings: int = MAX_SPELLINGS) -> Self | None:
        """None if the cells are not scalars, or have far too many values to be labels."""
        if pa.types.is_nested(column.type):
            return None
        if binary := cls._from_binary_integers(column):
            return binary
        encoded = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
        if len(encoded.dictionary) > max_spellings and pa.types.is_dictionary(column.type):
            encoded = encoded.dictionary_decode().dictionary_encode()  # drops the unused categories
        if len(encoded.dictionary) > max_spellings:
            return None
        indexes = encoded.indices
        if indexes.null_count:
            indexes = indexes.cast(pa.int32()).fill_null(len(encoded.dictionary))
        return cls([*format_cells(encoded.dictionary), ""], np.asarray(indexes.to_numpy(), np.int32))

    @classmethod
    def _from_binary_integers(cls, column: pa.Array) -> Self | None:
        """Two consecutive integers need no hashing. The first row's is the first spelling, as in a dictionary."""
        if not pa.types.is_integer(column.type) or column.null_count or not len(column):
            return None
        integers = column.to_numpy()
        first, lowest, highest = int(integers[0]), int(integers.min()), int(integers.max())
        if highest - lowest != 1:
            return None
        return cls([str(first), str(lowest + highest - first), ""], (integers != first).view(np.int8))

    @cached_property
    def frequencies(self) -> Integers:
        """The number of rows with each spelling."""
        if len(self.spellings) <= _MAX_COMPARED_SPELLINGS:
            return np.array([np.count_nonzero(self.indexes == index) for index in range(len(self.spellings))])
        return np.bincount(self.indexes, minlength=len(self.spellings))

    @property
    def is_filled(self) -> Mask:
        return np.array(list(map(bool, self.spellings))).take(self.indexes)

    def count_spellings(self, row_counts: Floats | None = None) -> Counter[str]:
        """The number of input rows by spelling, without the empty one."""
        counts = Counter[str]()
        totals = self.frequencies if row_counts is None else np.bincount(self.indexes, row_counts)
        for text, count in zip(self.spellings, totals.tolist(), strict=False):
            if text and int(count):
                counts[text] = counts.get(text, 0) + int(count)
        return counts

    def encode_labels(self, labels: Sequence[str], case_sensitive: bool = False) -> Integers:
        """Each row's index in `labels`, or MISSING."""
        codes = {make_label_key(label, case_sensitive): index for index, label in enumerate(labels)}
        lookup = [codes.get(make_label_key(text, case_sensitive), MISSING) for text in self.spellings]
        codes_by_spelling: Integers = np.array(lookup, np.int16) if len(labels) < 2**15 else np.array(lookup, np.int32)
        return look_up_values(codes_by_spelling, self.indexes)

    def match_keys(self, keys: Collection[str], case_sensitive: bool = False) -> Mask:
        """The rows whose label key is one of `keys`."""
        return np.array([make_label_key(text, case_sensitive) in keys for text in self.spellings]).take(self.indexes)


def format_cells(column: pa.Array) -> list[str]:
    """Every cell in the display form of a label."""
    cells = (column.cast(pa.string()) if pa.types.is_float32(column.type) else column).to_pylist()
    return [format_label(cell.decode(errors="replace") if isinstance(cell, bytes) else cell) for cell in cells]


@cache_per_table
def encode_dictionary(table: SourceTable, header: str) -> pa.Array:
    column = table.get_column(header)
    return column if pa.types.is_nested(column.type) else column.dictionary_encode()


@cache_per_table
def encode_column(table: SourceTable, header: str) -> CategoricalColumn | None:
    column = table.get_column(header)
    return CategoricalColumn.from_array(encode_dictionary(table, header) if is_text(column) else column)


def read_label_column(
    table: SourceTable, header: str, option_name: str, max_spellings: int = MAX_SPELLINGS
) -> CategoricalColumn:
    """The column for the option `option_name`, or an error that says why it cannot hold labels."""
    if pa.types.is_nested(table.get_column(header).type):
        advice = f"Give {format_option(option_name)} a column with one label per row."
        raise table.make_cell_error(header, 0, f"is not one label. {advice}")
    column = encode_column(table, header) or CategoricalColumn.from_array(
        encode_dictionary(table, header), max_spellings
    )
    if column is None:
        raise make_cardinality_error(table, header, option_name, f"more than {max_spellings:,} different values")
    if max(map(len, column.spellings)) > MAX_CELL_LENGTH:
        check_text_length(table, header, table.get_column(header).cast(pa.large_string()))
    return column


def make_cardinality_error(table: SourceTable, header: str, option_name: str, quantity: str) -> XlconfError:
    alternative = f", or add {format_option('score', header)}" if option_name == "predicted" else ""
    return XlconfError(
        f"Column {table.describe_column(header)} has {quantity}, so it is probably a score or an id, or the values "
        f"of a regression. Name another column with {format_option(option_name)}{alternative}."
    )


def check_text_length(table: SourceTable, header: str, texts: pa.Array) -> None:
    if (pc.max(pc.binary_length(texts)).as_py() or 0) > MAX_CELL_LENGTH:  # bytes are faster to count than characters
        row_index = pc.index(pc.greater(pc.utf8_length(texts), MAX_CELL_LENGTH), True).as_py()
        if row_index >= 0:
            problem = f"is longer than the {MAX_CELL_LENGTH:,} characters of a cell. Shorten it."
            raise table.make_cell_error(header, row_index, problem)


def describe_label_counts(counts: Mapping[str, int], case_sensitive: bool) -> str:
    """Labels with their row counts, the most frequent first."""
    spellings, totals = choose_spellings(counts, case_sensitive), Counter[str]()
    for text, count in counts.items():
        totals[spellings[make_label_key(text, case_sensitive)]] += count
    ranked = sorted(sort_labels(totals), key=lambda label: -totals[label])
    return join_items(f"{quote_value(label)} ({format_count(totals[label], 'row')})" for label in ranked)
