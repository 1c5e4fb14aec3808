"""Every metric of a problem with three or more classes, or with two and invalid answers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from xlconf.metrics import confusion_matrix
from xlconf.metrics.abstention import compute_abstention_values
from xlconf.metrics.by_group import prefix_keys
from xlconf.metrics.calibration import compute_log_loss
from xlconf.metrics.class_auc import compute_class_aucs
from xlconf.metrics.confusion_matrix import AVERAGED_METRICS, OVERALL_ACCURACY, TIE_RATIO, find_most_probable
from xlconf.metrics.definitions import F1, RECALL, Counts, Metric, evaluate_metrics, include_bounds
from xlconf.metrics.evaluation import Evaluation, MetricValues
from xlconf.metrics.expression import divide_or_nan
from xlconf.metrics.invalid_answers import InvalidAnswers, find_largest
from xlconf.predictions import MAX_CLASSES, Floats, Integers, Mask, Predictions

LISTED_CONFUSION_COUNT = 100
MAX_DEFAULT_COST_CLASSES = 20  # past this, there is a cost matrix only if one is given
_DEFAULT_TOP_K = 5


def resolve_predicted_classes(predictions: Predictions) -> Integers:
    """If there are both predicted labels and probabilities, the labels decide."""
    if predictions.predicted is not None:
        return predictions.predicted
    assert predictions.probabilities is not None
    return find_most_probable(predictions.probabilities)


def _count_matrix(predictions: Predictions, predicted: Integers) -> Floats:
    """The confusion matrix, with a last column for the invalid answers."""
    rows = slice(None) if predictions.is_counted.all() else predictions.is_counted
    class_count = len(predictions.labels)
    columns = predicted[rows]
    if predictions.invalid_answers:
        columns = np.minimum(columns, class_count)
    return confusion_matrix.compute_confusion_matrix(
        predictions.actual[rows], columns, class_count + 1, predictions.sample_weights[rows]
    )[:-1]


def _compute_supported_average(metric: Metric, counts: Counts) -> float:
    return confusion_matrix.compute_average(metric, confusion_matrix.select_supported_classes(counts), "macro")


@dataclass(frozen=True)
class MulticlassEvaluation(Evaluation):
    max_matrix_classes: int = field(default=MAX_CLASSES, kw_only=True)  # with more, confusions are listed instead

    @cached_property
    def predicted(self) -> Integers:
        return resolve_predicted_classes(self.predictions)

    @cached_property
    def most_probable(self) -> Integers:
        probabilities = self.predictions.probabilities
        assert probabilities is not None
        return self.predicted if self.predictions.predicted is None else find_most_probable(probabilities)

    @cached_property
    def is_correct(self) -> Mask:
        return np.asarray(self.predicted == self.predictions.actual)

    @property
    def is_error(self) -> Mask:
        return self.predictions.is_counted & ~self.is_correct

    @cached_property
    def answer_matrix(self) -> Floats:
        return _count_matrix(self.predictions, self.predicted)

    @property
    def matrix(self) -> Floats:
        """Without the invalid answers."""
        return self.answer_matrix[:, :-1]

    @property
    def shows_matrix(self) -> bool:
        return len(self.predictions.labels) <= self.max_matrix_classes

    @property
    def top_k(self) -> int:
        return self.options.top_k or min(_DEFAULT_TOP_K, len(self.predictions.labels) - 1)

    @cached_property
    def cost_matrix(self) -> Floats | None:
        """In the form of `Predictions.cost_matrix`. The default counts the errors."""
        class_count = len(self.predictions.labels)
        if self.predictions.cost_matrix is not None or class_count > MAX_DEFAULT_COST_CLASSES:
            return self.predictions.cost_matrix
        return np.column_stack([1 - np.eye(class_count, class_count + 1), np.zeros(class_count)])

    @cached_property
    def class_abstentions(self) -> Floats:
        predictions = self.predictions
        rows = np.flatnonzero(predictions.is_abstained)
        totals = np.bincount(predictions.actual[rows], predictions.abstention_weights[rows], len(predictions.labels))
        return totals.astype(np.float64)

    @cached_property
    def has_probabilities(self) -> Mask:
        """The counted rows that have every probability. A predicted label counts without them."""
        assert self.predictions.probabilities is not None
        return np.asarray(self.predictions.is_counted & ~np.isnan(self.predictions.probabilities).any(axis=1))

    @cached_property
    def probability_support(self) -> Floats:
        """Each class's cases among `has_probabilities`."""
        predictions, rows = self.predictions, self.has_probabilities
        totals = np.bincount(predictions.actual[rows], predictions.sample_weights[rows], len(predictions.labels))
        return totals.astype(np.float64)

    @property
    def disagrees(self) -> Mask:
        return np.asarray(self.has_probabilities & (self.predicted != self.most_probable))

    @cached_property
    def row_values(self) -> dict[str, Floats]:
        """What each row adds to the probability metrics, or NaN. Without probabilities, a right label has rank 1."""
        probabilities, actual = self.predictions.probabilities, self.predictions.actual[:, None]
        assert probabilities is not None
        own = np.where(self.has_probabilities[:, None], np.take_along_axis(probabilities, actual, axis=1), np.nan)
        is_later = np.arange(probabilities.shape[1]) > actual  # as in scikit-learn, the later class wins a tie
        outranks = (probabilities * TIE_RATIO > own) | (is_later & (probabilities >= own * TIE_RATIO))
        has_rank = self.has_probabilities | (self.predictions.is_counted & self.is_correct)
        return {
            "actual_probability": own[:, 0],
            "log_loss": compute_log_loss(own[:, 0]),
            "brier": np.einsum("ij,ij->i", probabilities, probabilities) - 2 * own[:, 0] + 1,
            "rank": np.where(has_rank, outranks.sum(axis=1) + 1.0, np.nan),
        }

    def compute_group_values(self, group: Predictions) -> MetricValues:
        counts = confusion_matrix.compute_class_counts(_count_matrix(group, resolve_predicted_classes(group)))
        totals, invalid = confusion_matrix.sum_class_counts(counts), InvalidAnswers(group)
        # Over the labels that occur or are predicted in the group, as scikit-learn would on its rows.
        scores = F1(counts)
        label_count = np.count_nonzero(~np.isnan(scores)) + len(invalid.answer_cases)
        return {
            "cases": totals["cases"],
            **evaluate_metrics(include_bounds([OVERALL_ACCURACY]), totals | {"z": self.z}),
            **compute_abstention_values(totals["cases"], totals["correct"], group.abstention_weights.sum()),
            "macro_f1": float(divide_or_nan(np.nansum(scores), label_count)),
            "supported_macro_f1": _compute_supported_average(F1, counts),
        } | ({} if group.predicted is None else {"invalid_rate": invalid.rate})

    def _sum_matrix(self) -> Floats:
        return np.asarray(self.answer_matrix.sum())

    def _iterate_partial_values(self) -> Iterator[MetricValues]:
        yield self._count_values
        yield from super()._iterate_partial_values()

    def _compute_overall_values(self) -> MetricValues:
        values, has_probabilities = self._count_values, self.predictions.probabilities is not None
        return values | (self._compute_probability_values() if has_probabilities else {})

    @cached_property
    def _count_values(self) -> MetricValues:
        """The metrics that follow from the confusion matrix."""
        predictions = self.predictions
        counts, support = confusion_matrix.compute_class_counts(self.answer_matrix), self.answer_matrix.sum(axis=1)
        values: MetricValues = {"classes": list(predictions.labels), "class_support": support}
        values |= self._compute_matrix_values() if self.shows_matrix else self._list_confusions()
        values |= prefix_keys("class", counts | evaluate_metrics(confusion_matrix.CLASS_METRICS, counts))
        label_counts = confusion_matrix.append_invalid_answers(counts, self.invalid_answers.answer_cases)
        totals = confusion_matrix.sum_class_counts(label_counts) | {"z": self.z}
        for metric in (*confusion_matrix.OVERALL_METRICS, *OVERALL_ACCURACY.bounds):
            values[metric.key] = float(metric(totals))
        values["baseline"] = float(divide_or_nan(support.max(), support.sum()))
        values["balanced_accuracy"] = confusion_matrix.average_defined_classes(RECALL, counts)
        for metric in AVERAGED_METRICS:
            values[f"supported_macro_{metric.key}"] = _compute_supported_average(metric, counts)
            for average in confusion_matrix.AVERAGES:
                values[f"{average}_{metric.key}"] = confusion_matrix.compute_average(metric, label_counts, average)
        return values

    def _compute_matrix_values(self) -> MetricValues:
        values: MetricValues = {"matrix": self.matrix}
        if self.predictions.predicted is not None:
            values["class_invalid"] = self.answer_matrix[:, -1]
        if self.cost_matrix is not None:
            cases = np.column_stack([self.answer_matrix, self.class_abstentions])
            values["cost"] = float((cases * self.cost_matrix).sum())
        if self.options.ordinal:
            for key, power in confusion_matrix.KAPPA_POWERS.items():
                values[key] = confusion_matrix.compute_weighted_kappa(self.matrix, power)
        return values

    def _list_confusions(self) -> MetricValues:
        labels = self.predictions.labels
        errors = np.where(np.eye(len(labels), dtype=bool), 0, self.matrix).ravel()
        cells = find_largest(errors, LISTED_CONFUSION_COUNT)
        actual, predicted = ([labels[index] for index in indexes] for indexes in np.divmod(cells, len(labels)))
        return {"confusion_actual": actual, "confusion_predicted": predicted, "confusion_cases": errors[cells]}

    def _compute_probability_values(self) -> MetricValues:
        predictions, rows, support = self.predictions, self.row_values, self.probability_support
        weights, aucs = predictions.sample_weights, compute_class_aucs(predictions, self.has_probabilities)
        values: MetricValues = {"probability_cases": float(support.sum())}
        for key in ("log_loss", "brier"):
            values[key] = float(divide_or_nan(np.nansum(rows[key] * weights), support.sum()))
        for key, k in (("top2_accuracy", 2), ("top_k_accuracy", self.top_k)):
            values[key] = float(divide_or_nan(weights @ (rows["rank"] <= k), weights.sum()))
        is_defined = ~np.isnan(aucs)
        values |= {
            "top_k": self.top_k,
            "class_auc": aucs,
            "macro_auc": float(divide_or_nan(np.nansum(aucs), is_defined.sum())),
            "weighted_auc": float(divide_or_nan(np.nansum(aucs * support), support[is_defined].sum())),
        }
        if predictions.predicted is not None:
            values["disagreements"] = predictions.count_input_rows(self.disagrees)
        return values
