"""Calibration by rating grade: observed against expected events, and their tests. The default grades are deciles."""

import math
from bisect import bisect_left
from typing import Any

import numpy as np

from xlconf.metrics.by_group import compute_by_group, prefix_keys
from xlconf.metrics.calibration import (
    CASES,
    EXPECTED,
    MIN_VARIANCE,
    OBSERVED,
    RATE_BOUNDS,
    ScoreCounts,
    sum_events,
)
from xlconf.metrics.distributions import compute_beta_cdf, compute_binomial_tail, compute_chi_squared_tail
from xlconf.predictions import GRADE_ROLE, Floats, Predictions

DECILE_NAMES = tuple(f"Decile {number}" for number in range(1, 11))
DECILE_SHARES = np.arange(1, 11) / 10
SHARE_TOLERANCE = 1e-12  # a running total within this share of the cases of a decile's boundary is on it

GRADE_RATES = frozendict(
    score=EXPECTED / CASES, rate=OBSERVED / CASES, rate_low=RATE_BOUNDS[0], rate_high=RATE_BOUNDS[1]
)
# Nearer to 1, the rounding error of the sum of scores would decide the variance. No rounded score equals this limit.
MAX_MEAN_SCORE = 1 - 2.0**-20
GRADE_VARIANCE = EXPECTED * (1 - EXPECTED / CASES)
HOSMER_LEMESHOW_TERM = (OBSERVED - EXPECTED) ** 2 / GRADE_VARIANCE


def compute_grade_metrics(predictions: Predictions, counts: ScoreCounts, z: float) -> dict[str, Any]:
    """`z` is NaN if the weights give no sample size, and so is every test."""
    values: dict[str, Any] = {}
    if grouping := predictions.groupings.get(GRADE_ROLE):
        totals = compute_by_group(predictions, grouping, sum_events)
    else:
        values["grades"], totals = list(DECILE_NAMES), _sum_deciles(counts)
    table = totals | {key: rate.evaluate(totals | {"z": z}) for key, rate in GRADE_RATES.items()}
    is_tested = (totals["cases"] > 0) & (not math.isnan(z))
    binomial_p, jeffreys_p = np.full((2, len(is_tested)), np.nan)
    for index in np.flatnonzero(is_tested):
        cases, observed, score = (float(table[key][index]) for key in ("cases", "observed", "score"))
        binomial_p[index] = compute_binomial_tail(observed, cases, score)
        jeffreys_p[index] = compute_beta_cdf(score, observed + 0.5, cases - observed + 0.5)
    values |= prefix_keys(GRADE_ROLE, table | {"binomial_p": binomial_p, "jeffreys_p": jeffreys_p})
    return values | _compute_hosmer_lemeshow({key: column[is_tested] for key, column in totals.items()})


def _sum_deciles(counts: ScoreCounts) -> dict[str, Floats]:
    """A decile ends with the lowest score at which the running total of cases reaches its share."""
    score_counts = range(len(counts.scores) + 1)
    cases = counts.count_lowest_cases(score_counts[-1])
    targets: list[float] = ((DECILE_SHARES[:-1] - SHARE_TOLERANCE) * cases).tolist()
    start_indexes = [bisect_left(score_counts, target, key=counts.count_lowest_cases) for target in targets]
    return counts.sum_bands(np.array(start_indexes))


def _compute_hosmer_lemeshow(totals: dict[str, Floats]) -> dict[str, float]:
    """One degree of freedom per grade in `totals`, as for scores that were not fitted to these rows."""
    variances = GRADE_VARIANCE.evaluate(totals)
    is_saturated = totals["expected"] > MAX_MEAN_SCORE * totals["cases"]
    is_defined = len(variances) and (variances > MIN_VARIANCE).all() and not is_saturated.any()
    statistic = float(HOSMER_LEMESHOW_TERM.evaluate(totals).sum()) if is_defined else math.nan
    return {"hosmer_lemeshow": statistic, "hosmer_lemeshow_p": compute_chi_squared_tail(statistic, len(variances))}
