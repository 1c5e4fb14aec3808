"""Rating grades, which the calibration tests use in place of deciles."""

from dataclasses import replace

import numpy as np

from xlconf.dataset.groupings.categories import reorder_groups
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.predictions import Floats, Predictions, is_outside_unit_interval
from xlconf.readers.messages import quote_value


def sort_grades(predictions: Predictions) -> Predictions:
    """Order the grades by ascending mean score: of their counted rows, or of all rows for a grade that has none."""
    _check_probabilities(predictions)
    grouping, scores = predictions.groupings["grade"], predictions.main_scores

    def compute_means(weights: Floats) -> Floats:
        sums = np.bincount(grouping.codes, weights * np.nan_to_num(scores), len(grouping.names))
        totals = np.bincount(grouping.codes, weights, len(grouping.names))
        means = np.full(len(sums), np.inf)
        np.divide(sums, totals, out=means, where=totals > 0)
        return means

    means = compute_means(predictions.sample_weights)
    row_counts = np.ones(len(scores)) if predictions.row_counts is None else predictions.row_counts
    means = np.where(np.isinf(means), compute_means(row_counts * ~np.isnan(scores)), means)
    means = means.round(12)  # equal means must tie, whatever the order of summation
    indexes = sorted(range(len(means)), key=lambda index: (not grouping.names[index], means[index]))
    return replace(predictions, groupings={**predictions.groupings, "grade": reorder_groups(grouping, indexes)})


def _check_probabilities(predictions: Predictions) -> None:
    if predictions.positive_index is None:
        problem = f"there are {len(predictions.labels):,} classes. Choose one with {format_option('positive')}"
    elif not predictions.scores:
        problem = f"there are only predicted labels. Name the probabilities with {format_option('score')}"
    elif predictions.score_sign < 0:
        problem = f"low scores indicate that class. Name its probability with {format_option('score')}"
    elif is_outside_unit_interval(predictions.main_scores[predictions.is_counted]).any():
        header = quote_value(next(iter(predictions.scores)))
        problem = f"{header} has values outside 0 to 1. Convert them to probabilities"
    else:
        return
    raise XlconfError(
        f"{format_option('grade')} needs the probability of the positive class, but {problem}, "
        f"or use {format_option('segment', predictions.headers['grade'])} instead."
    )
