"""The quality of scores as probabilities. An event is a case of the class that high scores point to."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlconf.metrics.blocks import reduce_blocks, sum_terms
from xlconf.metrics.expression import Expression, divide_or_nan
from xlconf.metrics.intervals import build_wilson_bounds
from xlconf.metrics.ranking import Ranking, compute_cutoff
from xlconf.predictions import Floats, Integers, Predictions, is_outside_unit_interval

MIN_PROBABILITY = 2.0**-52  # log loss clips here, as scikit-learn does
CALIBRATION_BINS = 10
MIN_VARIANCE = 1e-12  # a test needs more; a spreadsheet rounds 1 - score to 0 for a score within 1e-15 of 1

CASES, OBSERVED, EXPECTED, _SCORE = map(Expression, ("cases", "observed", "expected", "score"))
RATE_BOUNDS = build_wilson_bounds(OBSERVED, CASES)
OBSERVED_EXPECTED = frozendict(
    observed_expected=OBSERVED / EXPECTED,
    observed_expected_low=RATE_BOUNDS[0] / (EXPECTED / CASES),
    observed_expected_high=RATE_BOUNDS[1] / (EXPECTED / CASES),
)
# Per distinct score. The count is the first factor, so that the key of an unscored row cannot overflow the product.
_SLOPE, _EXPECTED_AT_SCORE = 1 - 2 * _SCORE, CASES * _SCORE
SPIEGELHALTER_TERM = (OBSERVED - _EXPECTED_AT_SCORE) * _SLOPE
SPIEGELHALTER_VARIANCE = _EXPECTED_AT_SCORE * (1 - _SCORE) * _SLOPE * _SLOPE
# The scalar results that exist for any score, and are undefined unless it is a probability.
CALIBRATION_KEYS = (
    "ece",
    *OBSERVED_EXPECTED,
    "hosmer_lemeshow",
    "hosmer_lemeshow_p",
    "spiegelhalter_z",
    "spiegelhalter_p",
)


@dataclass(frozen=True)
class ScoreCounts:
    """The cases at each distinct score. An index refers to the ascending order of the scores."""

    ranking: Ranking

    @property
    def scores(self) -> Floats:
        return self.ranking.scores[:: -self.ranking.score_sign]

    def count_lowest_cases(self, score_count: int) -> float:
        """The cases at the lowest `score_count` scores."""
        count_flagged = self.ranking.count_flagged
        if self.ranking.score_sign < 0:
            return float(count_flagged(score_count))
        return float(count_flagged(-1) - count_flagged(-1 - score_count))

    def sum_pair(self, sum_block: Callable[[Floats, Floats, Floats], list[float]]) -> list[float]:
        """The totals over all blocks of the two sums that `sum_block(scores, events, non_events)` returns."""

        def sum_steps(scores: Floats, tp: Floats, fp: Floats, prior_tp: Floats, prior_fp: Floats) -> list[float]:
            return sum_block(scores, *(tp - prior_tp, fp - prior_fp)[:: self.ranking.score_sign])

        block_sums = reduce_blocks(sum_steps, self.ranking.scores, *self.ranking.steps)
        return [float(sum(pair[index] for pair in block_sums)) for index in range(2)]

    def sum_spiegelhalter_terms(self) -> list[float]:
        """The numerator of Spiegelhalter's z, and its variance."""
        return self.sum_pair(_sum_spiegelhalter_terms)

    def sum_bands(self, start_indexes: Integers) -> dict[str, Floats]:
        """The totals of each band. `start_indexes` has the first index of every band but the first."""
        scores, sign = self.scores, self.ranking.score_sign
        bounds = np.minimum([0, *start_indexes, len(scores)], len(scores))
        # In ascending order of score, running totals fall if high scores are ranked first.
        event_totals, other_totals = (totals[::-sign] for totals in (self.ranking.tp, self.ranking.fp)[::sign])

        def sum_scores(start: int, stop: int) -> float:
            band = slice(start, stop) if sign < 0 else slice(len(scores) - stop, len(scores) - start)
            return sum_terms(_weigh_scores, *(each[band] for each in (self.ranking.scores, *self.ranking.steps)))

        event_steps, other_steps = np.diff(event_totals[bounds]), np.diff(other_totals[bounds])
        observed, others = np.abs(event_steps), np.abs(other_steps)
        expected = np.array([sum_scores(*each) for each in pairwise(bounds)])
        return {"cases": observed + others, "observed": observed, "expected": expected}


def _weigh_scores(scores: Floats, tp: Floats, fp: Floats, prior_tp: Floats, prior_fp: Floats) -> Floats:
    return ((tp - prior_tp) + (fp - prior_fp)) * scores


def _sum_spiegelhalter_terms(scores: Floats, events: Floats, non_events: Floats) -> list[float]:
    variables, cache = {"cases": events + non_events, "observed": events, "score": scores}, dict[int, Floats]()
    return [term.evaluate(variables, cache).sum() for term in (SPIEGELHALTER_TERM, SPIEGELHALTER_VARIANCE)]


def _sum_losses(scores: Floats, events: Floats, non_events: Floats) -> list[float]:
    """The squared error and the log loss. Skipping the outcomes that do not occur halves the number of terms."""
    squared_error = log_loss = 0.0
    for cases, is_event in ((events, True), (non_events, False)):
        indexes = np.flatnonzero(cases > 0)
        weights, occurring = cases.take(indexes), scores.take(indexes)
        probabilities, errors = (occurring, 1 - occurring) if is_event else (1 - occurring, occurring)
        squared_error += (weights * errors**2).sum()
        log_loss += (weights * compute_log_loss(probabilities)).sum()
    return [squared_error, log_loss]


def are_probabilities(ranking: Ranking) -> bool:
    """Rows that are left out do not decide this."""
    return not is_outside_unit_interval(np.array(ranking.score_range)).any()


def sum_events(predictions: Predictions) -> dict[str, float]:
    """The cases, the observed events and the expected events of the counted rows."""
    weights = predictions.sample_weights
    events = predictions.positive_weights if predictions.score_sign > 0 else predictions.negative_weights
    return {"cases": weights.sum(), "observed": events.sum(), "expected": np.nansum(weights * predictions.main_scores)}


def compute_log_loss(probabilities: Floats) -> Floats:
    """Each case's log loss, from the probability given to its actual class."""
    return np.asarray(-np.log(np.maximum(probabilities, MIN_PROBABILITY)))


def compute_probability_metrics(counts: ScoreCounts, z: float) -> dict[str, float | Floats]:
    """Brier score, log loss and calibration. `z` is NaN if the weights give no sample size, and so is every test."""
    edges = [compute_cutoff(step / CALIBRATION_BINS) for step in range(1, CALIBRATION_BINS)]
    bins = counts.sum_bands(np.searchsorted(counts.scores, edges))
    totals = {key: column.sum() for key, column in bins.items()}
    cases = totals["cases"]
    spiegelhalter_z = math.nan if math.isnan(z) else _compute_spiegelhalter_z(counts)
    brier, log_loss = divide_or_nan(counts.sum_pair(_sum_losses), cases).tolist()
    return {
        "brier": brier,
        "log_loss": log_loss,
        "calibration_cases": bins["cases"],
        "calibration_score": divide_or_nan(bins["expected"], bins["cases"]),
        "calibration_rate": divide_or_nan(bins["observed"], bins["cases"]),
        "ece": float(divide_or_nan(np.abs(bins["observed"] - bins["expected"]).sum(), cases)),
        **{key: float(ratio.evaluate(totals | {"z": z})) for key, ratio in OBSERVED_EXPECTED.items()},
        "spiegelhalter_z": spiegelhalter_z,
        "spiegelhalter_p": math.erfc(abs(spiegelhalter_z) / math.sqrt(2)),
    }


def _compute_spiegelhalter_z(counts: ScoreCounts) -> float:
    total, variance = counts.sum_spiegelhalter_terms()
    return total / math.sqrt(variance) if variance > MIN_VARIANCE else math.nan
