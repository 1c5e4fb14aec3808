"""Totals, subtotals and averages, recognized by their arithmetic together with the structure of their row."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from itertools import pairwise

import numpy as np

from xlconf.dataset.columns.conventions import is_id_header
from xlconf.dataset.trim.inspector import SUMMARY_WORD, CellKind, InspectedColumn, RowInspector
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.predictions import PROBABILITY_TOLERANCE, Floats
from xlconf.readers.source_table import HEAD_ROW_COUNT

_SUMMARY_NAME = re.compile(SUMMARY_WORD, re.IGNORECASE)
_MAX_PROBABILITY = 1.05  # a regressor's scores may overshoot 1 by this much
_MIN_UNNAMED_RATIO = 2  # of a sum to the largest case, if nothing else marks its row
_MAX_NAME_WORDS = 4
_MIN_LABEL_OCCURRENCES = 4
_MIN_CONCLUSIVE_DIGITS = 3  # a case matches this many significant digits of a sum or mean too seldom to ask about
_MIN_CONCLUSIVE_ROWS = 12  # likewise for a sum that exceeds every case of a table this long


@dataclass(frozen=True)
class _Block:
    """The numbers of consecutive cases in one column."""

    total: float
    count: int
    nonzero_count: int


@dataclass(frozen=True)
class _Evidence:
    """What one row's cells say for and against its being a summary."""

    name: str | None  # a cell such as "Total"
    sums: list[tuple[_NumberColumn, int]]  # the columns where it equals a sum or count, with the number of terms
    statistic_count: int  # cells that equal a mean or another statistic
    contradiction_count: int  # cells that are ordinary values of a case
    is_marked: bool  # by text among numbers, a fraction among integers, or a caption below the cases
    has_gap: bool  # an empty cell in a column that is otherwise filled
    has_precise_match: bool  # a fractional sum or mean, which a case is unlikely to equal by chance
    matched_digit_count: int  # significant digits of the distinct fractions that equal a sum or mean
    is_unusable: bool  # as a case: it lacks a label or a score, or has a mean in place of a label
    follows_summary: bool


class _NumberColumn:
    """Running totals over the rows that are still believed to be cases."""

    def __init__(self, column: InspectedColumn, excluded_rows: Collection[int]) -> None:
        self.source, self.excluded_rows = column, list(excluded_rows)

    @cached_property
    def _running_totals(self) -> Floats:
        values = self.source.values
        totals = np.zeros((3, len(values) + 1))
        for output, terms in zip(totals, (np.nan_to_num(values), ~np.isnan(values), abs(values) > 0), strict=True):
            np.cumsum(terms, out=output[1:])
        return totals

    def get_block(self, start: int, stop: int) -> _Block:
        totals = self._running_totals[:, stop] - self._running_totals[:, start]
        if excluded_rows := [row for row in self.excluded_rows if start <= row < stop]:
            excluded = self.source.values[excluded_rows]
            totals -= (np.nansum(excluded), np.count_nonzero(~np.isnan(excluded)), np.sum(abs(excluded) > 0))
        return _Block(float(totals[0]), int(totals[1]), int(totals[2]))

    def get_case_values(self, stop: int) -> Floats:
        values = np.delete(self.source.values[:stop], [row for row in self.excluded_rows if row < stop])
        return values[~np.isnan(values)]

    def is_out_of_range(self, row_index: int, min_ratio: float) -> bool:
        """Whether the value exceeds 1 among probabilities, or else `min_ratio` times the largest value of any case."""
        largest = np.nanmax(np.abs(np.delete(self.source.values, self.excluded_rows)), initial=0)
        limit = _compute_limit(self.source, largest, min_ratio)
        return bool(abs(self.source.values[row_index]) > limit and largest > 0)


def _compute_limit(column: InspectedColumn, largest_case: float, min_ratio: float) -> float:
    is_probability = not column.is_mostly_integral and largest_case <= 1 + PROBABILITY_TOLERANCE
    return _MAX_PROBABILITY if is_probability else min_ratio * largest_case


def is_every_number_in_range(inspector: RowInspector) -> bool:
    """True if that is certain from the first rows that are not suspects, so that no row has to be examined."""

    def is_in_range(column: InspectedColumn) -> bool:
        cases = np.delete(column.values[:HEAD_ROW_COUNT], [r for r in inspector.suspect_rows if r < HEAD_ROW_COUNT])
        limit = _compute_limit(column, np.abs(cases).max(initial=0), _MIN_UNNAMED_RATIO)
        return bool(-limit <= column.values.min() and column.values.max() <= limit)

    return all(column.is_regular or is_in_range(column) for column in inspector.columns)


def find_summary_rows(inspector: RowInspector, excluded_rows: Collection[int]) -> list[int]:
    """The indexes of the summary rows, apart from `excluded_rows`. Raises for one that may be a countable case."""
    columns = {each.header: _NumberColumn(each, excluded_rows) for each in inspector.columns if each.is_numeric}
    accepted: dict[int, _Evidence] = {}
    named_rows = {row: name for row in inspector.suspect_rows if (name := _find_summary_name(inspector, row))}
    block_start = block_stop = 0
    for row_index in inspector.suspect_rows:
        if row_index in excluded_rows or not _is_unusual(inspector, row_index):
            continue
        last_summary = max(accepted, default=-1)
        follows_summary = bool(accepted) and not inspector.is_case[last_summary + 1 : row_index].any()
        spans = [(block_start, block_stop) if follows_summary else (last_summary + 1, row_index), (0, row_index)]
        if row_index in inspector.edge_rows[0][:1]:
            spans.append((row_index + 1, len(inspector.is_case)))
        evidence = _collect_evidence(inspector, columns, row_index, spans, follows_summary)
        if evidence.name and _exceeds_unit_interval(inspector, row_index, named_rows):
            evidence = replace(evidence, is_unusable=True, statistic_count=1, contradiction_count=0)
        if _is_summary(evidence):
            accepted[row_index] = evidence
            block_start, block_stop = spans[0]
            for column in columns.values():
                column.excluded_rows.append(row_index)
    confirmed = _reject_coincidences(accepted, Counter(named_rows.values()))
    for column in columns.values():
        column.excluded_rows = [*excluded_rows, *confirmed]  # the rejected candidates are cases again
    return _resolve_ambiguous_rows(inspector, {row: accepted[row] for row in confirmed})


def _is_unusual(inspector: RowInspector, row_index: int) -> bool:
    """A cheap filter, so that the clean edge rows of a long table need no running totals."""
    if len(inspector.is_case) <= 1000 or _find_summary_name(inspector, row_index):
        return True
    for column, kind in zip(inspector.columns, inspector.classify_cells(row_index), strict=True):
        if kind is CellKind.MISMATCHED or (kind is CellKind.EMPTY and column.is_mostly_filled):
            return True
        if column.is_numeric and kind is CellKind.TYPICAL:
            value, sample = column.values[row_index], np.sort(np.abs(column.sample_values))
            if (value % 1 and column.is_mostly_integral) or abs(value) > 2 * sample[: -len(sample) // 20].max(
                initial=0
            ):
                return True
    return False


def _find_summary_name(inspector: RowInspector, row_index: int) -> str | None:
    """A short cell with a word such as "Total", unless another column has that text too, as a class would."""
    for column, text in zip(inspector.columns, inspector.suspect_texts[row_index], strict=True):
        if len(text) < 60 and len(text.split()) <= _MAX_NAME_WORDS and _SUMMARY_NAME.search(text):
            return (
                None if any(text in other.sample_texts for other in inspector.columns if other is not column) else text
            )
    return None


def _collect_evidence(
    inspector: RowInspector,
    columns: dict[str, _NumberColumn],
    row_index: int,
    spans: list[tuple[int, int]],
    follows_summary: bool,
) -> _Evidence:
    name, kinds = _find_summary_name(inspector, row_index), inspector.classify_cells(row_index)
    cells = list(zip(inspector.columns, kinds, inspector.suspect_texts[row_index], strict=True))
    has_gap = any(kind is CellKind.EMPTY and source.is_mostly_filled for source, kind, _ in cells)
    has_mismatch = CellKind.MISMATCHED in kinds
    is_plainly_named = follows_summary or has_mismatch or (name is not None and (has_gap or " " not in name))
    may_be_statistic = is_plainly_named and row_index in inspector.edge_rows[1]
    is_unusable = any(kind is CellKind.EMPTY and source.is_likely_used for source, kind, _ in cells)
    sums, statistic_count, contradiction_count, has_precise_match = [], 0, 0, False
    matched_fractions = set[float]()
    for source, kind, text in cells:
        if kind is not CellKind.TYPICAL or text == name:
            continue
        # Beside an empty cell, text may be the group of a subtotal. Among numbers, it is a declared class.
        if not source.is_numeric or np.isnan(source.values[row_index]):
            contradiction_count += source.is_categorical and (source.is_likely_used or not has_gap)
            continue
        if _is_row_id(source, row_index):
            continue
        column, value = columns[source.header], float(source.values[row_index])
        blocks = [block for span in spans if (block := column.get_block(*span)).count >= 2]
        is_stray_fraction = bool(value % 1) and source.is_mostly_integral
        has_mismatch |= is_stray_fraction
        term_count = max((_count_matching_terms(value, block) for block in blocks), default=0)
        is_label = value in (0, 1) or (not value % 1 and source.sample_texts[text] >= _MIN_LABEL_OCCURRENCES)
        if is_label and not (name and term_count):
            # An ordinary label, which also equals many a short sum, minimum or maximum: it is never evidence for.
            is_possible = any(value == block.total for block in blocks) or follows_summary
            contradiction_count += not (is_possible or (name is not None and may_be_statistic))
        elif term_count:
            sums.append((column, term_count))
            has_precise_match |= bool(value % 1) and term_count >= 2
            matched_fractions.update([value] * (bool(value % 1) and term_count >= 2))
        elif any(_is_close(value, block.total / block.count) for block in blocks) or (
            may_be_statistic and _is_statistic(value, column, row_index)
        ):
            statistic_count += bool(value % 1 or name or follows_summary)  # an integer equals one too easily
            has_precise_match |= value != round(value, 1)
            matched_fractions.update([value] * bool(value % 1))
            is_unusable |= is_stray_fraction
        else:
            contradiction_count += 1
    is_closing = row_index in inspector.edge_rows[1] and CellKind.UNIQUE in kinds and (has_gap or follows_summary)
    is_marked = has_mismatch or is_closing
    return _Evidence(
        name,
        sums,
        statistic_count,
        contradiction_count,
        is_marked,
        has_gap,
        has_precise_match,
        sum(len(Decimal(repr(value)).as_tuple().digits) for value in matched_fractions),
        is_unusable,
        follows_summary,
    )


def _is_summary(evidence: _Evidence) -> bool:
    """The more the row's structure marks it, the less arithmetic is required."""
    match_count = len(evidence.sums) + evidence.statistic_count
    if evidence.name:
        return match_count > evidence.contradiction_count or (evidence.has_gap and not evidence.contradiction_count)
    long_sum_count = sum(term_count >= 2 for _, term_count in evidence.sums)
    if long_sum_count >= 2 and evidence.contradiction_count <= 1:  # such as a subtotal beside its group's name
        return True
    return bool(evidence.is_marked or long_sum_count) and match_count > 2 * evidence.contradiction_count


def _reject_coincidences(candidates: dict[int, _Evidence], name_counts: Counter[str]) -> list[int]:
    """Keep only the candidates that could not be ordinary cases. That takes the range of all the other rows."""
    candidate_counts = Counter(evidence.name for evidence in candidates.values())
    confirmed: list[int] = []
    is_previous_confirmed = False
    for row_index, evidence in candidates.items():
        max_term_count = max((term_count for _, term_count in evidence.sums), default=0)
        is_captioned = evidence.name is not None or evidence.is_marked
        is_exact = evidence.has_precise_match and not evidence.contradiction_count
        if is_captioned or (evidence.has_gap and max_term_count >= 5):
            is_confirmed = evidence.is_unusable or is_exact or (evidence.follows_summary and is_previous_confirmed)
        else:
            is_confirmed = False
        if not is_confirmed and (evidence.name or max_term_count >= 3 or row_index >= 3):
            min_ratio = 1 if evidence.name and not evidence.contradiction_count else _MIN_UNNAMED_RATIO
            is_confirmed = any(column.is_out_of_range(row_index, min_ratio) for column, _ in evidence.sums)
        # A name that mostly labels cases, such as a class "average", never marks a summary.
        is_consistent = evidence.name is None or candidate_counts[evidence.name] * 2 > name_counts[evidence.name]
        if is_previous_confirmed := is_confirmed and is_consistent:
            confirmed.append(row_index)
    return confirmed


def _resolve_ambiguous_rows(inspector: RowInspector, candidates: dict[int, _Evidence]) -> list[int]:
    """The candidates to remove. In a short table a case can equal a sum, so arithmetic alone removes no case."""
    conclusive_rows = {row for row, each in candidates.items() if _is_conclusive(inspector, row, each, candidates)}
    # A total that matches without an earlier row confirms that row as a subtotal.
    spans = [range(row - term_count, row) for row in conclusive_rows for _, term_count in candidates[row].sums]
    summary_rows: list[int] = []
    for row_index, evidence in candidates.items():
        cells = list(zip(inspector.columns, inspector.suspect_texts[row_index], strict=True))
        if (
            row_index in conclusive_rows
            or (evidence.follows_summary and summary_rows)
            or any(row_index in span for span in spans)
        ):
            summary_rows.append(row_index)
        elif sum(bool(text) for _, text in cells) < 2 or any(each.is_likely_used and not text for each, text in cells):
            # Not counted either way. A value outside the cases' range would add a class, so that row is removed.
            if any(column.is_out_of_range(row_index, 1) for column, _ in evidence.sums):
                summary_rows.append(row_index)
        elif not any(inspector.is_declared_class(text) for _, text in cells):
            # The column with the fewest distinct values is the likeliest to hold labels.
            _, label = min(cells, key=lambda cell: (not cell[1], not cell[0].is_likely_used, len(cell[0].sample_texts)))
            raise XlconfError(
                f"{inspector.table.describe_row(row_index)} may be a total or a case: its numbers equal a sum, count "
                f"or mean of other rows. Remove it, or add {format_option('classes', label)} if it is a case."
            )
    return summary_rows


def _is_conclusive(inspector: RowInspector, row_index: int, evidence: _Evidence, candidates: Collection[int]) -> bool:
    """Whether the row has a cell that no case would have, or matches more than a case does by chance."""
    if evidence.name or evidence.matched_digit_count >= _MIN_CONCLUSIVE_DIGITS:
        return True
    kinds, texts = inspector.classify_cells(row_index), inspector.suspect_texts[row_index]
    for column, kind, text in zip(inspector.columns, kinds, texts, strict=True):
        if kind is CellKind.MISMATCHED or (kind is CellKind.UNIQUE and column.has_unique_shape(text)):
            return True
        if column.is_numeric and column.values[row_index] % 1 > 0:
            other_values = np.delete(column.values, list(candidates))
            if np.isin(other_values[~np.isnan(other_values)], (0, 1)).all():  # a mean of binary labels
                return True
    exceeded = [column.source for column, _ in evidence.sums if column.is_out_of_range(row_index, 1)]
    if len(inspector.is_case) >= _MIN_CONCLUSIVE_ROWS:
        return any(column.is_out_of_range(row_index, 2) for column, _ in evidence.sums) or len(exceeded) > 1
    # The sum of fractional scores, beside a sum of labels that is no class.
    return {bool(column.values[row_index] % 1) for column in exceeded} == {True, False}


def _count_matching_terms(value: float, block: _Block) -> int:
    """The number of terms if `value` is the block's sum or count, else 0."""
    if value and _is_close(value, block.total, block.nonzero_count):
        return block.nonzero_count
    return block.count if value == block.count else 0


def _is_statistic(value: float, column: _NumberColumn, row_index: int) -> bool:
    cases = column.get_case_values(row_index)
    if len(cases) < 3:
        return False
    statistics = (cases.min(), cases.max(), np.median(cases), cases.std(), cases.std(ddof=1))
    return any(_is_close(value, float(statistic)) for statistic in statistics)


def _is_close(value: float, expected: float, rounded_term_count: int = 0) -> bool:
    """Whether `value` is `expected` to the digits that it is written with. Rounded terms add to the error."""
    decimal_count = -int(Decimal(repr(value)).normalize().as_tuple().exponent)
    rounding_error = 0.5001 * 10.0**-decimal_count if decimal_count > 0 else 0
    if decimal_count > 1:
        rounding_error *= 1 + math.sqrt(rounded_term_count)
    return math.isclose(value, expected, rel_tol=1e-9, abs_tol=rounding_error)


def _is_row_id(column: InspectedColumn, row_index: int) -> bool:
    """An id says nothing: it may equal the row count by itself, and a frame's index numbers an appended total too."""
    steps = [later - earlier for earlier, later in pairwise(column.values[: row_index + 1][-4:].tolist())]
    return (is_id_header(column.header) or (len(steps) > 1 and set(steps) == {1})) and not column.is_categorical


def _exceeds_unit_interval(inspector: RowInspector, row_index: int, named_rows: Collection[int]) -> bool:
    """Whether the row exceeds 1 where only named rows do: among probabilities, or in every column of labels."""
    numeric = [column for column in inspector.columns if column.is_numeric and column.is_likely_used]
    exceeded = [
        column
        for column in numeric
        if column.values[row_index] > _MAX_PROBABILITY
        and np.count_nonzero(abs(column.sample_values) <= 1) >= 3
        and np.isin(np.flatnonzero(abs(column.values) > _MAX_PROBABILITY), list(named_rows)).all()
    ]
    return len(exceeded) == len(numeric) > 1 or not all(column.is_mostly_integral for column in exceeded)
