"""How a row's cells compare with the rest of their columns, and which rows are worth that comparison."""

import re
from collections import Counter
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xlconf.dataset.categorical import encode_column, format_cells
from xlconf.dataset.columns import conventions
from xlconf.dataset.labels import MISSING_MARKERS, is_error_value, make_label_key, make_label_keys
from xlconf.dataset.numbers import parse_column, parse_head
from xlconf.options import Options
from xlconf.predictions import Floats, Integers, Mask
from xlconf.readers import SourceTable
from xlconf.readers.arrays import convert_to_mask, get_vector_length, is_number, is_text
from xlconf.readers.header_row import normalize_header
from xlconf.readers.source_table import HEAD_ROW_COUNT

LEADING_ROW_COUNT = 3
TRAILING_ROW_COUNT = 12
NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+) ?%?")
# A hint only: such a row still needs arithmetic or structural evidence, and a total is found without the word too.
SUMMARY_WORD = (
    r"(?:^|[ _(-])(?:(?:grand|sub)?tota(?:l|ls|le|les|ux|al)|(?:zwischen|gesamt)?summ?[ae]?|soma|somme|(?:ins)?gesamt"
    r"|count|average|avg|mean|median|overall|mittelwert|moyenne|m[eé]dia|promedio)(?:$|[ _:.)-])"
)
ET_CETERA = r"(?:etc|et ?cetera|usw|ecc|enz|osv|itd|and so on|und so weiter|等等)[. …]*"

_SUSPICIOUS_TEXT = rf"(?i)^\s*(?:#|//|% |[.…⋮_=~-]{{2}}|[…⋮]|{ET_CETERA}$)|{SUMMARY_WORD}"
_SAMPLE_ROW_COUNT = 400
_MAX_SUSPECT_COUNT = 2000  # a signal on more rows describes the column, not an exceptional row
_MAX_SEARCHED_TEXTS = 20_000  # in a longer column of distinct texts, the other columns have to give the signal
_MAX_COLUMN_COUNTS = (12, 4)  # inspected in a short table, and in a long one


class CellKind(Enum):
    EMPTY = auto()
    TYPICAL = auto()  # a number among numbers, or text that other rows have too
    UNIQUE = auto()  # text that no other row has
    MISMATCHED = auto()  # text among numbers, or a number among text


class InspectedColumn:
    def __init__(self, table: SourceTable, header: str, is_likely_used: bool) -> None:
        self.table, self.header = table, header
        self.is_likely_used = is_likely_used  # going by its header
        self.cells = table.get_column(header)

    @cached_property
    def _sample_indexes(self) -> Integers:
        return np.linspace(0, len(self.cells) - 1, min(len(self.cells), _SAMPLE_ROW_COUNT), dtype=np.intp)

    @cached_property
    def is_numeric(self) -> bool:
        head = self.table.get_head(self.header)
        return parse_head(self.table, self.header) is not None and head.null_count < len(head)

    @cached_property
    def values(self) -> Floats:
        values = parse_column(self.table, self.header).values
        return np.where(is_infinite, np.nan, values) if (is_infinite := np.isinf(values)).any() else values

    @cached_property
    def sample_values(self) -> Floats:
        values = parse_column(self.table, self.header).values[self._sample_indexes]
        return values[np.isfinite(values)]

    @cached_property
    def sample_texts(self) -> Counter[str]:
        frequencies = pc.value_counts(self.cells.take(self._sample_indexes))
        counts = Counter[str]()
        for text, count in zip(format_cells(frequencies.field(0)), frequencies.field(1).to_pylist(), strict=True):
            counts[text] += count
        del counts[""]
        return counts

    @cached_property
    def is_categorical(self) -> bool:
        return len(self.sample_texts) * 3 <= self.sample_texts.total() * 2

    @cached_property
    def is_mostly_filled(self) -> bool:
        return self.sample_texts.total() * 2 > len(self._sample_indexes)

    @cached_property
    def is_mostly_integral(self) -> bool:
        return bool(_count_fractions(self.sample_values) * 3 <= len(self.sample_values))

    @cached_property
    def is_regular(self) -> bool:
        """Whether every cell is a probability, a binary label, an integer id, or a frequent word.

        No rule finds such a cell unusual: it is filled, of its column's kind, and too small to be a total.
        """
        cells = self.cells
        if cells.null_count:
            return False
        if is_number(cells):
            numbers = cells.to_numpy()
            lowest, highest = numbers.min().item(), numbers.max().item()  # NaN fails every comparison
            if lowest > 0 and highest < 1:
                return True
            if lowest >= -1 and highest <= 1:
                return self._has_no_stray_fraction
            is_id = pa.types.is_integer(cells.type) and conventions.is_id_header(self.header)
            return is_id and len(set(numbers[self._sample_indexes].tolist())) == len(self._sample_indexes)
        return pa.types.is_boolean(cells.type) or (not self.is_numeric and self._has_only_frequent_words())

    @property
    def has_only_plain_numbers(self) -> bool:
        """Whether every cell is a finite number, and none is a fraction among integers. Only its size can stand out."""
        cells = self.cells
        is_finite = is_number(cells) and not cells.null_count and bool(np.isfinite(cells.to_numpy()).all())
        return is_finite and self._has_no_stray_fraction

    @property
    def _has_no_stray_fraction(self) -> bool:
        is_integer = pa.types.is_integer(self.cells.type)
        return is_integer or not self.is_mostly_integral or not _count_fractions(self.cells.to_numpy())

    def _has_only_frequent_words(self) -> bool:
        column = encode_column(self.table, self.header) if self.is_categorical else None
        if column is None or self._list_text_signals():
            return False
        return all(
            text[:1].isalpha() and not _is_empty(text) and count > max(_MAX_COLUMN_COUNTS)
            for text, count in zip(column.spellings, column.frequencies.tolist(), strict=True)
            if count
        )

    def has_unique_shape(self, text: str) -> bool:
        """Whether no other sampled cell has the same pattern of letters, digits and punctuation."""
        return _get_shape(text) not in {_get_shape(other) for other in self.sample_texts if other != text}

    def list_signals(self) -> list[Mask]:
        """Masks of the rows that may not be cases, computed without a Python loop over the rows."""
        return self._list_numeric_signals() if self.is_numeric else self._list_text_signals()

    def _list_numeric_signals(self) -> list[Mask]:
        is_invalid, sample = parse_column(self.table, self.header).is_text, self.sample_values
        signals = [] if is_invalid is None else [is_invalid]
        if sample.size:
            distinct, counts = np.unique(sample, return_counts=True)
            fence = 1.0 if np.mean(sample <= 1) >= 0.6 else 1.5 * np.quantile(sample, 0.75)
            high = np.flatnonzero(self.values > distinct[counts >= max(5, len(sample) / 20)].max(initial=fence))
            # A sum is at least as large as its last few terms together.
            preceding = sum(np.nan_to_num(self.values[high - offset]) * (high >= offset) for offset in (1, 2))
            is_high = np.zeros(len(self.values), bool)
            is_high[high[self.values[high] >= 0.99 * preceding]] = True
            signals.append(is_high)
        return signals

    def _list_text_signals(self) -> list[Mask]:
        column = encode_column(self.table, self.header) if self.is_categorical else None
        if column is None:
            if not is_text(self.cells) or len(self.cells) > _MAX_SEARCHED_TEXTS:
                return []
            is_header = pc.ends_with(pc.utf8_trim_whitespace(self.cells), self.header, ignore_case=True)
            return [convert_to_mask(pc.match_substring_regex(self.cells, _SUSPICIOUS_TEXT)), convert_to_mask(is_header)]
        counts = column.frequencies
        name = normalize_header(self.header)
        is_header = np.array([bool(text) and normalize_header(text) == name for text in column.spellings])
        is_suspicious = np.array([bool(re.search(_SUSPICIOUS_TEXT, text)) for text in column.spellings])
        is_rare = (counts == 1) & (np.count_nonzero(counts == 1) <= 50)
        return [mask.take(column.indexes) for mask in (is_header, is_suspicious, is_rare) if counts[mask].any()]


class RowInspector:
    def __init__(self, table: SourceTable, options: Options) -> None:
        self.table, self._options = table, options
        likely_headers = _list_likely_headers(table, options)
        headers = _choose_headers(table, likely_headers)
        table.preload_columns(headers or table.headers[:1])
        self.columns = [InspectedColumn(table, header, header in likely_headers) for header in headers]

    @cached_property
    def is_case(self) -> Mask:
        """The trim step clears the entry of each row that it removes."""
        cells = self.columns[0].cells if self.columns else self.table.get_column(self.table.headers[0])
        return np.ones(len(cells), bool)

    @cached_property
    def _declared_keys(self) -> set[str]:
        return set(make_label_keys([*self._options.classes, self._options.positive])) - {""}

    @property
    def has_only_plain_cells(self) -> bool:
        """If so, every row is a case unless it has a number that is out of its column's range."""
        return bool(self.columns) and all(each.is_regular or each.has_only_plain_numbers for each in self.columns)

    @cached_property
    def edge_rows(self) -> tuple[list[int], list[int]]:
        """The first and the last rows that are not empty."""
        rows = range(len(self.is_case)) if self.is_case.all() else np.flatnonzero(self.is_case)
        return list(map(int, rows[:LEADING_ROW_COUNT])), list(map(int, rows[-TRAILING_ROW_COUNT:]))

    @cached_property
    def suspect_rows(self) -> list[int]:
        """The rows to examine one by one, in ascending order."""
        rows = {*self.edge_rows[0], *self.edge_rows[1]}
        for signal in (signal for column in self.columns for signal in column.list_signals()):
            if np.count_nonzero(signal) <= _MAX_SUSPECT_COUNT:
                rows.update(np.flatnonzero(signal & self.is_case).tolist())
        return sorted(rows)

    @cached_property
    def suspect_texts(self) -> dict[int, list[str]]:
        """Each suspect row's cells, one per inspected column."""
        indexes = pa.array(self.suspect_rows, pa.int64())
        columns = [format_cells(column.cells.take(indexes)) for column in self.columns]
        return {
            row_index: [texts[position].removeprefix("\ufeff") for texts in columns]
            for position, row_index in enumerate(self.suspect_rows)
        }

    def is_declared_class(self, text: str) -> bool:
        """Whether the `classes` option names `text`."""
        return make_label_key(text) in make_label_keys(self._options.classes)

    def classify_cells(self, row_index: int) -> list[CellKind]:
        texts = self.suspect_texts[row_index]
        return [self._classify_cell(column, row_index, text) for column, text in zip(self.columns, texts, strict=True)]

    def _classify_cell(self, column: InspectedColumn, row_index: int, text: str) -> CellKind:
        if _is_empty(text):
            return CellKind.EMPTY
        if make_label_key(text) in self._declared_keys:
            return CellKind.TYPICAL
        if column.is_numeric:
            return CellKind.MISMATCHED if np.isnan(column.values[row_index]) else CellKind.TYPICAL
        if self._occurs_in_other_row(row_index, text):
            return CellKind.TYPICAL
        is_lone_number = NUMBER.fullmatch(text) and not any(
            NUMBER.fullmatch(t) for t in column.sample_texts if t != text
        )
        return CellKind.MISMATCHED if is_lone_number else CellKind.UNIQUE

    @cached_property
    def text_key_counts(self) -> Counter[str]:
        """Over all text columns, since a class may be rare in one label column and common in the other."""
        counts = Counter[str]()
        for column in (column for column in self.columns if not column.is_numeric):
            encoded = encode_column(self.table, column.header) if column.is_categorical else None
            for text, count in (encoded.count_spellings() if encoded else column.sample_texts).items():
                counts[make_label_key(text)] += count
        return counts

    def _occurs_in_other_row(self, row_index: int, text: str) -> bool:
        key = make_label_key(text)
        return self.text_key_counts[key] > make_label_keys(self.suspect_texts[row_index]).count(key)


def _list_likely_headers(table: SourceTable, options: Options) -> list[str]:
    """Those that suggest a label or a score."""
    expected = conventions.list_expected_headers(options)
    return [
        header
        for header in table.headers
        if not conventions.is_id_header(header)
        and (
            normalize_header(header) in expected
            or conventions.SCORE_WORDS.intersection(conventions.split_words(header))
        )
    ]


def _choose_headers(table: SourceTable, likely: list[str]) -> list[str]:
    """The first column, those likely to be used, the second, and then from the last one back; in table order."""
    headers = table.headers
    max_count = _MAX_COLUMN_COUNTS[len(table.get_head(headers[0])) >= HEAD_ROW_COUNT]
    chosen: list[str] = []
    for header in dict.fromkeys([headers[0], *likely, *headers[1:2], *headers[: -2 * max_count : -1]]):
        head = table.get_head(header)
        if is_number(head) or not (pa.types.is_nested(head.type) or get_vector_length(head[:20])):
            chosen.append(header)
        if len(chosen) == max_count:
            break
    return sorted(chosen, key=lambda header: table.column_indexes[header][0])


def _count_fractions(values: Floats) -> int:
    return int(np.count_nonzero(np.floor(values) < values))


def _is_empty(text: str) -> bool:
    return not text or text.lower() in MISSING_MARKERS or is_error_value(text)


def _get_shape(text: str) -> str:
    """The text with each run of letters as "a" and each run of digits as "9"."""
    return re.sub(r"[0-9]+", "9", re.sub(r"[^\W\d_]+", "a", text))
