"""The one threshold that every view uses, how it is written, and what it saves."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from xlconf.metrics.definitions import Counts, get_cost_metric
from xlconf.metrics.error_rows import list_errors
from xlconf.metrics.ranking import compute_cutoff, is_flagged
from xlconf.predictions import Floats, Integers, Mask, Predictions

BEYOND_ANY_SCORE = 1e99
SHOWN_DIGITS = range(3, 16)
BASELINE_POLICIES = ("nobody", "everyone")


@dataclass(frozen=True)
class OperatingPoint:
    """How rows are flagged: by a threshold on the main score or, without scores, by their predicted label."""

    predictions: Predictions
    threshold: float = math.nan  # NaN if nobody is to be flagged, or if the search found nothing
    cutoff: float = math.nan  # the same, but one that no score reaches if nobody is to be flagged

    @property
    def exists(self) -> bool:
        return not self.predictions.scores or not math.isnan(self.cutoff)

    @cached_property
    def flaggable_scores(self) -> Floats:
        """Every score that the threshold is applied to."""
        scores, unlabeled = self.predictions.main_scores, self.predictions.unlabeled
        return np.append(scores, unlabeled.scores) if unlabeled else scores

    @cached_property
    def is_error(self) -> Mask:
        predictions = self.predictions
        is_wrong = self.flag_rows(predictions) != predictions.is_positive
        return np.asarray(is_wrong & predictions.is_counted & self.exists)

    @cached_property
    def listed_errors(self) -> dict[str, Integers]:
        return list_errors(self.predictions, self.is_error)

    def flag_scores(self, scores: Floats) -> Mask:
        if not self.exists:
            return np.zeros(len(scores), dtype=bool)
        return is_flagged(scores, self.cutoff, self.predictions.score_sign)

    def flag_rows(self, rows: Predictions) -> Mask:
        return self.flag_scores(rows.main_scores) if rows.predicted is None else rows.flag_answers(rows.predicted)

    def mask_counts(self, counts: Counts) -> Counts:
        """`counts`, or NaN for each if there is no operating point."""
        return counts if self.exists else {key: count * np.nan for key, count in counts.items()}


class ScoreGap(NamedTuple):
    """Every threshold above `lower`, up to and including `upper`, flags the same rows."""

    lower: float
    upper: float


def find_score_gap(scores: Floats, threshold: float) -> ScoreGap:
    is_high = is_flagged(scores, threshold)
    return ScoreGap(
        float(np.fmax.reduce(scores.compress(~is_high), initial=-BEYOND_ANY_SCORE)),
        float(scores.compress(is_high).min(initial=BEYOND_ANY_SCORE)),
    )


def shorten_threshold(scores: Floats, threshold: float) -> float:
    """The number nearest `threshold` that flags the same rows with the fewest of SHOWN_DIGITS."""
    if math.isnan(threshold):
        return threshold
    exact, gap = Decimal(f"{threshold:.15g}"), find_score_gap(scores, threshold)
    for digits in SHOWN_DIGITS:
        step = Decimal(1).scaleb(exact.adjusted() + 1 - digits)
        nearest = exact.quantize(step, ROUND_HALF_UP)
        for candidate in map(float, (nearest, nearest - step, nearest + step)):
            if gap.lower < compute_cutoff(candidate) <= gap.upper:
                return candidate
    return threshold


def compute_baseline_costs(counts: Counts, costs: Mapping[str, float]) -> dict[str, float]:
    """The cost of each of BASELINE_POLICIES on the cases in `counts`."""
    positives, negatives = counts["tp"] + counts["fn"], counts["fp"] + counts["tn"]
    total_amount = counts.get("amount_caught", 0) + counts.get("amount_missed", 0)
    policies: tuple[dict[str, ArrayLike], ...] = (
        {"tp": 0, "fp": 0, "fn": positives, "tn": negatives, "amount_missed": total_amount},
        {"tp": positives, "fp": negatives, "fn": 0, "tn": 0, "amount_missed": 0},
    )
    return {
        policy: float(get_cost_metric(counts)({**variables, **costs}))
        for policy, variables in zip(BASELINE_POLICIES, policies, strict=True)
    }
