"""The validated rows that every metric and every sheet starts from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pyarrow as pa

type Floats = NDArray[np.float64]
type Integers = NDArray[np.signedinteger[Any]]
type Mask = NDArray[np.bool_]
type ScoreSign = Literal[1, -1]

MISSING = -1  # the code of an empty label
GRADE_ROLE = "grade"  # the grouping that only the calibration tests use
MAX_CLASSES = 200  # of a confusion matrix in a sheet
MAX_REPORT_CLASSES = 1_000
MAX_GROUPS = 50
MAX_NAME_LENGTH = 30  # of a class or a header in a sentence or a chart, so that it cannot crowd out the numbers
MAX_DATA_ROWS = 1_048_000  # a sheet's 1,048,576 rows, less headers and totals
EXCEL_EPOCH = np.datetime64("1899-12-30")  # valid from 1900-03-01, after Excel's nonexistent leap day
PROBABILITY_TOLERANCE = 1e-6  # float32 rounding can take a probability this far outside 0 to 1


def is_outside_unit_interval(values: Floats) -> Mask:
    return (values < -PROBABILITY_TOLERANCE) | (values > 1 + PROBABILITY_TOLERANCE)


@dataclass(frozen=True)
class ScoreGrid:
    """The values that aggregated scores are rounded down to."""

    significant_digits: int
    min_exponent: int  # the power of ten of the smallest step
    thresholds: tuple[float, ...] = ()  # additional grid values

    def __str__(self) -> str:
        if self.significant_digits > 10:
            return f"steps of {np.format_float_positional(float(f'1e{self.min_exponent}'), trim='-')}"
        return f"{self.significant_digits} significant digits, in steps of at least 1E{self.min_exponent}"


@dataclass(frozen=True)
class Grouping:
    """A partition of the rows, such as segments."""

    names: tuple[str, ...]  # the group of rows with an empty cell is ""
    codes: Integers  # for each row, an index into `names`


@dataclass(frozen=True)
class Samples:
    """Indexes into the names of the grouping "split"."""

    tuning: int  # where the threshold is chosen
    counted: int | None  # whose rows count, which is the reporting sample; None counts every row


def get_grouping_kind(role: str) -> str:
    """One of split, period, segment and grade. The role of a second segment column is segment_2."""
    return role.partition("_")[0]


def get_names_key(role: str) -> str:
    """The result key that lists a grouping's names, such as segments or segments_2."""
    kind = get_grouping_kind(role)
    return f"{kind}s{role.removeprefix(kind)}"


@dataclass(frozen=True)
class UnlabeledRows:
    """Rows that the main model has scored, and whose outcome is not yet known. They never enter a metric."""

    scores: Floats  # on the scale of `Predictions.main_scores`; NaN where empty
    ids: pa.Array | None = None
    kept_columns: Mapping[str, pa.Array] = frozendict()


@dataclass(frozen=True)
class Predictions:
    """One entry per input row. An empty number is NaN and an empty label is MISSING.

    A binary problem has `positive_index`, and either `scores` or `predicted`. With more than two labels it is that
    label against the rest. A multiclass problem has `predicted`, `probabilities` or both.
    """

    labels: tuple[str, ...]  # at least two, one spelling each, in display order
    actual: Integers  # indexes into `labels`
    headers: Mapping[str, str]  # by role: actual, predicted, model, id, weight, amount, and each key of `groupings`
    positive_index: int | None = None
    scores: Mapping[str, Floats] = frozendict()  # by header; the main model first
    score_sign: ScoreSign = 1  # score times sign rises toward the positive class
    # For the first scores, or each label of multi-label data: the threshold that reproduces the model's own labels.
    model_thresholds: tuple[float | None, ...] = ()
    predicted: Integers | None = None
    # The predicted codes of the models after the first, by name. They do not decide which rows the first one counts.
    compared_labels: Mapping[str, Integers] = frozendict()
    # A predicted code indexes `answers`: the labels, and then these two, which are no classes.
    abstain_labels: tuple[str, ...] = ()
    invalid_answers: tuple[str, ...] = ()
    confidences: Floats | None = None  # in each row's prediction, on any scale
    confidence_cutoff: float | None = None  # a row abstains unless its confidence is at least this
    probabilities: Floats | None = None  # one column per label
    # Actual classes in rows. The columns are the predicted classes, an invalid answer and an abstention.
    cost_matrix: Floats | None = None
    case_sensitive_labels: bool = False
    ids: pa.Array | None = None  # text, or integers that a cell holds exactly
    # By header. Each is text, int64 of at most 15 digits, finite float64, bool, date32 or a timestamp without a zone.
    kept_columns: Mapping[str, pa.Array] = frozendict()
    unlabeled: UnlabeledRows | None = None
    weights: Floats | None = None
    amounts: Floats | None = None
    groupings: Mapping[str, Grouping] = frozendict()  # by role: split, period, segment, segment_2 and so on, grade
    reference_groups: Mapping[str, str] = frozendict()  # by segment role, a group's name; if absent, the largest
    samples: Samples | None = None  # if there is a split
    row_counts: Floats | None = None  # after aggregation, how many input rows each entry represents
    score_grid: ScoreGrid | None = None  # if aggregation had to round the scores
    aggregated_fractional_weights: int = 0  # counted before aggregation, which can sum them to integers
    column_options: Mapping[str, Any] = frozendict()  # the keywords that name the columns that were read
    warnings: tuple[str, ...] = ()  # what was converted or left out while reading

    def __len__(self) -> int:
        return len(self.actual)

    @property
    def model_threshold(self) -> float | None:
        """The main model's."""
        return next(iter(self.model_thresholds), None)

    @property
    def main_scores(self) -> Floats:
        return next(iter(self.scores.values()))

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The classes evaluated: the labels, or the positive class and then the negative one."""
        if self.positive_index is None:
            return self.labels
        positive = self.labels[self.positive_index]
        return positive, self.labels[1 - self.positive_index] if len(self.labels) == 2 else f"not {positive}"

    @property
    def answers(self) -> tuple[str, ...]:
        """What each predicted code stands for."""
        return (*self.labels, *self.abstain_labels, *self.invalid_answers)

    @property
    def first_invalid_code(self) -> int:
        return len(self.labels) + len(self.abstain_labels)

    def find_abstentions(self, predicted: Integers) -> Mask:
        """The codes in `predicted` that are empty or one of `abstain_labels`."""
        return (predicted == MISSING) | ((predicted >= len(self.labels)) & (predicted < self.first_invalid_code))

    def find_invalid_answers(self, predicted: Integers) -> Mask:
        return predicted >= self.first_invalid_code

    def flag_answers(self, predicted: Integers) -> Mask:
        """Of two classes, an invalid answer counts as the wrong one. Of more, it is among the rest."""
        is_flagged: Mask = predicted == self.positive_index
        if self.invalid_answers and len(self.labels) == 2:
            is_flagged |= self.find_invalid_answers(predicted) & ~self.is_positive & (self.actual != MISSING)
        return is_flagged

    @property
    def can_abstain(self) -> bool:
        """Whether the model's output is a class. A row without a score is incomplete instead."""
        return self.predicted is not None or self.probabilities is not None

    @cached_property
    def is_in_sample(self) -> Mask:
        if self.samples is None or self.samples.counted is None:
            return np.ones(len(self), dtype=bool)
        return np.asarray(self.groupings["split"].codes == self.samples.counted)

    @cached_property
    def is_counted(self) -> Mask:
        """All models are evaluated on these rows."""
        return self.is_complete if self.samples is None else self.is_complete & self.is_in_sample

    @cached_property
    def is_complete(self) -> Mask:
        """Rows that have every required value and do not abstain."""
        return self.is_answered if self.confidence_cutoff is None else self.is_answered & self._is_confident

    @cached_property
    def is_answered(self) -> Mask:
        """Rows that have every required value, whatever their confidence. A predicted label needs no probabilities."""
        if not self.can_abstain:
            return self._is_labelled
        is_answered = self._is_labelled & ~self._lacks_answer
        if self.probabilities is not None and self.predicted is None:
            is_answered &= ~np.isnan(self.probabilities).any(axis=1)
        return is_answered

    @cached_property
    def is_abstained(self) -> Mask:
        """Rows of any sample that would be complete, but have no prediction or too low a confidence."""
        return (self._is_labelled & self._lacks_answer) | (self.is_answered & ~self.is_complete)

    @cached_property
    def _is_labelled(self) -> Mask:
        """Rows that have a true label and every required number but the probabilities."""
        is_labelled: Mask = self.actual != MISSING
        for numbers in (*self.scores.values(), self.weights, self.amounts):
            if numbers is not None:
                is_labelled &= ~np.isnan(numbers)
        return is_labelled

    @cached_property
    def _lacks_answer(self) -> Mask:
        if self.predicted is not None:
            return self.find_abstentions(self.predicted)
        if self.probabilities is not None:
            return np.asarray(np.isnan(self.probabilities).all(axis=1))
        return np.zeros(len(self), dtype=bool)

    @cached_property
    def row_confidences(self) -> Floats | None:
        """The confidence column, or else each row's largest probability."""
        if self.confidences is not None or self.probabilities is None:
            return self.confidences
        return np.asarray(self.probabilities.max(axis=1))

    @property
    def _is_confident(self) -> Mask:
        assert self.row_confidences is not None and self.confidence_cutoff is not None
        return self.row_confidences >= self.confidence_cutoff

    @cached_property
    def is_positive(self) -> Mask:
        return np.asarray(self.actual == self.positive_index)

    @property
    def identifies_rows(self) -> bool:
        """Whether a list of rows would tell a reader more than their numbers."""
        return self.ids is not None or bool(self.kept_columns)

    @property
    def is_weighted(self) -> bool:
        return self.weights is not None or self.row_counts is not None

    @cached_property
    def sample_weights(self) -> Floats:
        """The number of cases that each row adds to the counts: 0 unless it is counted."""
        return self.weigh_rows(self.is_counted)

    @cached_property
    def abstention_weights(self) -> Floats:
        return self.weigh_rows(self.is_abstained & self.is_in_sample)

    def weigh_rows(self, mask: Mask) -> Floats:
        """The number of cases in each row of `mask`, and 0 for the other rows."""
        weights = self.row_counts if self.weights is None else self.weights
        return mask.astype(np.float64) if weights is None else np.where(mask, weights, 0.0)

    @cached_property
    def positive_weights(self) -> Floats:
        return self.sample_weights * self.is_positive

    @cached_property
    def negative_weights(self) -> Floats:
        return self.sample_weights - self.positive_weights

    @cached_property
    def positive_amounts(self) -> Floats | None:
        """The total amount lost if the row is a false negative."""
        return None if self.amounts is None else np.where(self.is_counted, self.positive_weights * self.amounts, 0.0)

    def count_cases(self, mask: Mask) -> float:
        """The sum of `weigh_rows(mask)`."""
        return float(self.weigh_rows(mask).sum() if self.is_weighted else np.count_nonzero(mask))

    def count_input_rows(self, mask: Mask) -> int:
        return int(np.count_nonzero(mask) if self.row_counts is None else self.row_counts[mask].sum())

    def select_sample(self, index: int | None) -> Self:
        """The same rows, of which those of the split at `index` count; with None, all do."""
        return self if self.samples is None else replace(self, samples=replace(self.samples, counted=index))

    def select_rows(self, indexes: Integers) -> Self:
        """The same problem restricted to the rows at `indexes`, in that order."""
        arrays: dict[str, Any] = {
            name: array[indexes]
            for name in ("actual", "predicted", "confidences", "probabilities", "weights", "amounts", "row_counts")
            if (array := getattr(self, name)) is not None
        }
        return replace(
            self,
            scores={header: scores[indexes] for header, scores in self.scores.items()},
            compared_labels={name: codes[indexes] for name, codes in self.compared_labels.items()},
            groupings={role: replace(each, codes=each.codes[indexes]) for role, each in self.groupings.items()},
            ids=None if self.ids is None else self.ids.take(indexes),
            kept_columns={header: column.take(indexes) for header, column in self.kept_columns.items()},
            **arrays,
        )


@dataclass(frozen=True, kw_only=True)
class MultilabelPredictions(Predictions):
    """A case can have any number of labels. `actual` and `outputs` have a column per label."""

    actual: Integers  # 1, 0 or MISSING
    outputs: Floats  # scores, or else 1 and 0; NaN where empty
    has_scores: bool
    source_headers: Mapping[str, tuple[str, ...]] = frozendict()  # by option name: actual, and score or predicted

    @cached_property
    def _is_labelled(self) -> Mask:
        is_labelled = (self.actual != MISSING).all(axis=1) & ~np.isnan(self.outputs).any(axis=1)
        return np.asarray(is_labelled if self.weights is None else is_labelled & ~np.isnan(self.weights))

    def select_rows(self, indexes: Integers) -> Self:
        return replace(super().select_rows(indexes), outputs=self.outputs[indexes])

    def select_label(self, index: int) -> Predictions:
        """The binary problem of one label, with the same counted rows."""
        return Predictions(
            labels=("0", "1"),
            actual=np.where(self.is_counted, self.actual[:, index], np.int8(MISSING)),
            headers={},
            positive_index=1,
            scores={self.labels[index]: self.outputs[:, index]},
            weights=self.weights,
        )
