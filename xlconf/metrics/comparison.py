"""McNemar's exact test of each model against the first, for scores and for predicted labels."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from xlconf.metrics.by_group import stack_values
from xlconf.predictions import Floats, Mask

# The results that compare a model with the first one, and so are NaN for that one.
PAIRED_KEYS = frozenset(
    f"model_{key}"
    for key in (
        *("difference", "difference_low", "difference_high", "p", "gained", "lost", "mcnemar_p"),
        *("paired_cases", "other_errors", "newly_answered", "newly_abstained"),
    )
)


def stack_paired_values(results: Iterable[Mapping[str, Any]]) -> dict[str, Floats]:
    """As `stack_values` for the models after the first, with NaN for the first."""
    return {key: np.append(np.nan, column) for key, column in stack_values(results).items()}


def compute_mcnemar_test(
    first_correct: Mask, other_correct: Mask, weights: Floats, is_testable: bool
) -> dict[str, float]:
    """`is_testable` is false under fractional weights, which do not determine the sample size."""
    gained, lost = (
        float(weights.compress(mask).sum()) for mask in (other_correct > first_correct, other_correct < first_correct)
    )
    return {"gained": gained, "lost": lost, "mcnemar_p": compute_mcnemar_p(gained, lost) if is_testable else np.nan}


def compute_mcnemar_p(only_first_correct: float, only_second_correct: float) -> float:
    """McNemar's exact test: a two-sided binomial test on the cases that exactly one model classifies correctly."""
    trials, smaller = (
        round(only_first_correct + only_second_correct),
        round(min(only_first_correct, only_second_correct)),
    )
    log_combinations = math.lgamma(trials + 1) - math.lgamma(smaller + 1) - math.lgamma(trials - smaller + 1)
    # Each term of the tail follows from the previous one, and is negligible after ten standard deviations.
    successes = np.arange(smaller, max(0, smaller - 5 * math.isqrt(trials) - 50), -1)
    tail = 1 + np.cumprod(successes / (trials - successes + 1)).sum()
    return min(1.0, 2 * float(tail) * math.exp(log_combinations - trials * math.log(2)))
