"""What a table's columns hold, computed only for the columns that are asked about."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from xlconf.dataset.categorical import CategoricalColumn, encode_column
from xlconf.dataset.columns.conventions import split_words
from xlconf.dataset.columns.lookup import resolve_header
from xlconf.dataset.labels import (
    choose_spellings,
    find_conventional_positive,
    find_missing_keys,
    find_opposite_label,
    make_label_key,
    make_label_keys,
    sort_labels,
)
from xlconf.dataset.numbers import parse_column, parse_head
from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.predictions import MAX_REPORT_CLASSES, MISSING, Floats, Integers, Mask, is_outside_unit_interval
from xlconf.readers import SourceTable
from xlconf.readers.arrays import get_vector_length
from xlconf.readers.header_row import normalize_header
from xlconf.readers.messages import join_items
from xlconf.readers.source_table import cache_per_table

MAX_RANKED_COLUMNS = 200


class ColumnProfiler:
    def __init__(self, table: SourceTable, options: Options) -> None:
        self.table, self.options = table, options
        self.unassigned = table.headers  # the columns that have no role yet
        self.kept = {resolve_header(table, "keep", name) for name in options.keep}
        self.warnings: list[str] = []
        self._is_unlabelled: Mask | None = None
        self.cache: dict[Hashable, Any] = {}

    def assign_named_column(self, option_name: str, name: str) -> str:
        return self.assign_column(resolve_header(self.table, option_name, name))

    def assign_column(self, header: str) -> str:
        self.table.check_columns([header])
        source = self.table.parse_header(header)[0]
        self.unassigned = [other for other in self.unassigned if other != source]
        return header

    def assign_only_candidate(self, candidates: Sequence[str], description: str, option_name: str) -> str:
        """Raises a question if there are several that differ. The likeliest candidate must come first."""
        candidates = [header for header in candidates if header not in self.kept] or candidates
        first, *others = dict.fromkeys(candidates)
        self.table.check_columns(candidates)
        if any(not self._are_identical(first, other) for other in others):
            raise XlconfError(
                f"Several columns of {self.table.name} could hold {description}: "
                f"{join_items(map(self.table.describe_column, [first, *others]))}. "
                f"Choose, as in {format_option(option_name, first)}."
            )
        for header in others:
            self.assign_column(header)
        return self.assign_column(first)

    def make_not_found_error(self, description: str, advice: str) -> XlconfError:
        self.table.check_columns(self.table.headers)  # a column that cannot be read may be the one
        columns = join_items(map(self.table.describe_column, self.table.headers[:30]), 30)
        return XlconfError(
            f"No column of {self.table.name} plainly holds {description}. Its columns are {columns}. {advice}"
        )

    def find_by_name(self, names: Collection[str]) -> list[str]:
        return [header for header in self.unassigned if normalize_header(header) in names]

    def find_by_word(self, words: frozenset[str]) -> list[str]:
        return [header for header in self.unassigned if not words.isdisjoint(split_words(header))]

    def ignore_unlabelled_rows(self, actual: str) -> None:
        """Where they are few they may be summaries, whose numbers say nothing about a column."""
        head = self.table.get_head(actual)
        if (pa.types.is_integer(head.type) or pa.types.is_boolean(head.type)) and not head.null_count:
            return
        column = CategoricalColumn.from_array(head)
        if column and 0 < (is_unlabelled := ~column.is_filled).mean() < 0.5:
            self._is_unlabelled = is_unlabelled

    def get_head_numbers(self, header: str) -> Floats | None:
        """The first rows, if they are numbers."""
        parsed = parse_head(self.table, header)
        if parsed is None or self._is_unlabelled is None or len(self._is_unlabelled) != len(parsed.values):
            return parsed.values if parsed else None
        return np.where(self._is_unlabelled, np.nan, parsed.values)

    def get_numbers(self, header: str) -> Floats:
        return parse_column(self.table, header).values

    def is_numeric(self, header: str) -> bool:
        return self.get_head_numbers(header) is not None

    def has_fractions(self, header: str) -> bool:
        values = self.get_head_numbers(header)
        return values is not None and bool((np.floor(values) < values).any())

    def is_in_unit_interval(self, header: str) -> bool:
        values = self.get_head_numbers(header)
        return values is not None and not is_outside_unit_interval(values).any()

    def is_probability(self, header: str) -> bool:
        return self.is_in_unit_interval(header) and self.has_fractions(header)

    def is_mostly_distinct(self, header: str) -> bool:
        """Whether most of the first rows differ, as ids do."""
        head = self.table.get_head(header)
        return (
            not self.get_vector_length(header)
            and head.type.num_fields == 0
            and (len(head.drop_null().unique()) * 2 > len(head) - head.null_count)
        )

    def has_generic_labels(self, header: str) -> bool:
        """Whether the labels are numbers or like yes and no, as those of any feature may be."""
        labels = self.get_labels(header)
        is_half_of_pair = len(labels) == 1 and find_opposite_label(labels[0]) is not None
        return self.is_numeric(header) or is_half_of_pair or find_conventional_positive(labels) is not None

    def list_feature_columns(self, excluded: Collection[str]) -> list[str]:
        """The columns without a role that vary and hold numbers or recurring text, apart from `excluded`."""
        headers = [header for header in self.unassigned if header not in excluded][:MAX_RANKED_COLUMNS]
        candidates = (header for header in headers if self.is_numeric(header) or not self.is_mostly_distinct(header))
        return [
            header for header in candidates if self.get_vector_length(header) or len(self.get_head_labels(header)) > 1
        ]

    def get_keys(self, header: str) -> set[str]:
        return set(make_label_keys(self.get_labels(header)))

    def get_head_keys(self, header: str) -> set[str]:
        return set(make_label_keys(self.get_head_labels(header)))

    def encode_labels(self, header: str, labels: Sequence[str]) -> Integers:
        """Each row's index in `labels`, or MISSING."""
        column = encode_column(self.table, header)
        return column.encode_labels(labels) if column else np.full(len(self.table.get_column(header)), MISSING)

    def measure_association(self, labels_header: str, other: str) -> float:
        """From 0 to 1, how much of the variance of `other` the labels explain in the first rows."""
        groups = CategoricalColumn.from_array(self.table.get_head(labels_header))
        values = self.get_head_numbers(other)
        if values is None and (other_column := CategoricalColumn.from_array(self.table.get_head(other))):
            values = (other_column.indexes == np.bincount(other_column.indexes).argmax()).astype(np.float64)
        if groups is None or values is None or len(values) != len(groups.indexes):
            return 0.0
        is_valid = groups.is_filled & np.isfinite(values)
        if not is_valid.any():
            return 0.0
        indexes, ranks = groups.indexes[is_valid], np.unique(values[is_valid], return_inverse=True)[1]
        deviations = ranks - ranks.mean()
        explained = (np.bincount(indexes, deviations) ** 2 / np.maximum(np.bincount(indexes), 1)).sum()
        return float(explained / max((deviations**2).sum(), 1e-12))

    def _are_identical(self, first: str, second: str) -> bool:
        get_head, get_column = self.table.get_head, self.table.get_column
        if get_head(first).equals(get_head(second)):
            return bool(get_column(first).equals(get_column(second)))
        # The same numbers in another notation, such as 1 and 1.0.
        heads = [parse_head(self.table, header) for header in (first, second)]
        if not (heads[0] and heads[1] and np.array_equal(heads[0].values, heads[1].values, equal_nan=True)):
            return False
        left, right = (parse_column(self.table, header) for header in (first, second))
        return not (left.has_text or right.has_text) and np.array_equal(left.values, right.values, equal_nan=True)

    @cache_per_table
    def get_vector_length(self, header: str) -> int:
        return get_vector_length(self.table.get_head(header))

    @cache_per_table
    def get_labels(self, header: str) -> list[str]:
        return self._list_labels(encode_column(self.table, header))

    @cache_per_table
    def get_head_labels(self, header: str) -> list[str]:
        return self._list_labels(CategoricalColumn.from_array(self.table.get_head(header)))

    def _list_labels(self, column: CategoricalColumn | None) -> list[str]:
        """Without the markers of missing values. Empty if there are far too many to be labels."""
        counts = column.count_spellings() if column else {}
        labels = list(choose_spellings(counts, self.options.labels == "exact").values())
        if len(labels) > 1.5 * MAX_REPORT_CLASSES:  # past every limit, so neither order nor markers matter
            return labels
        missing_keys = find_missing_keys(labels) - set(make_label_keys([*self.options.classes, self.options.positive]))
        return sort_labels(label for label in labels if make_label_key(label) not in missing_keys)

    @cache_per_table
    def get_score_ranges(self, score: str, header: str) -> dict[str, tuple[float, float]]:
        """The lowest and highest score that goes with each label of a column."""
        values, labels = self.get_numbers(score), self.get_labels(header)
        codes = np.where(np.isnan(values), MISSING, self.encode_labels(header, labels))
        groups = {label: values.compress(codes == code) for code, label in enumerate(labels)}
        return {label: (group.min(), group.max()) for label, group in groups.items() if group.size}
