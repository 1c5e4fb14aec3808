"""The calibration tests in plain Python, with scipy's distributions. It imports nothing from xlconf.

A row is a score, whether it is an event, and a weight. `z` is None if the weights give no sample size.
"""

import math
from collections import Counter

from reference import compute_wilson_interval, divide_or_none
from scipy import special

MIN_VARIANCE = 1e-12
MAX_MEAN_SCORE = 1 - 2**-20


def split_into_deciles(rows):
    """A tie goes to the decile of its first case, counted from the lowest score."""
    weights = Counter()
    for score, _, weight in rows:
        weights[score] += weight
    total, cases_below, indexes = weights.total(), 0, {}
    for score in sorted(+weights):
        indexes[score] = min(9, math.floor(10 * cases_below / total + 1e-11))
        cases_below += weights[score]
    return [[row for row in rows if indexes.get(row[0]) == index] for index in range(10)]


def evaluate_band(rows, z):
    cases = sum(weight for _, _, weight in rows)
    observed = sum(weight for _, is_event, weight in rows if is_event)
    expected = sum(weight * score for score, _, weight in rows)
    band = {"cases": cases, "observed": observed, "expected": expected, "binomial_p": None, "jeffreys_p": None}
    band |= {"score": divide_or_none(expected, cases), "rate": divide_or_none(observed, cases)}
    band["rate_low"], band["rate_high"] = compute_wilson_interval(observed, cases, z)
    if cases and z:
        probability = min(1, max(0, band["score"]))
        band["binomial_p"] = float(special.bdtrc(round(observed) - 1, round(cases), probability))
        band["jeffreys_p"] = float(special.betainc(observed + 0.5, cases - observed + 0.5, probability))
    return band


def compute_hosmer_lemeshow(bands):
    """In its other form: Pearson's statistic over the events and the non-events."""
    bands = [band for band in bands if band["cases"]]
    if not bands or any(
        band["expected"] * (1 - band["score"]) <= MIN_VARIANCE or band["score"] > MAX_MEAN_SCORE for band in bands
    ):
        return None, None
    statistic = sum(
        (band["observed"] - band["expected"]) ** 2 / expected
        for band in bands
        for expected in (band["expected"], band["cases"] - band["expected"])
    )
    return statistic, float(special.chdtrc(len(bands), statistic))


def compute_spiegelhalter(rows):
    """In its other form: the squared error, less its expectation, over its standard deviation."""
    excess = sum(weight * ((is_event - score) ** 2 - score * (1 - score)) for score, is_event, weight in rows)
    variance = sum(weight * (1 - 2 * score) ** 2 * score * (1 - score) for score, _, weight in rows)
    if variance <= MIN_VARIANCE:
        return None, None
    statistic = excess / math.sqrt(variance)
    return statistic, float(2 * special.ndtr(-abs(statistic)))


def evaluate_calibration(rows, equal_width_bands, grades, z):
    """Every result by its key. `equal_width_bands` and `grades` are lists of lists of rows."""
    overall, tables = evaluate_band(rows, z), [evaluate_band(grade, z) for grade in grades]
    gaps = (abs(sum(weight * (is_event - score) for score, is_event, weight in band)) for band in equal_width_bands)
    results = {f"grade_{key}": [table[key] for table in tables] for key in overall}
    results["ece"] = divide_or_none(sum(gaps), overall["cases"])
    for suffix in ("", "_low", "_high"):
        results[f"observed_expected{suffix}"] = divide_or_none(overall[f"rate{suffix}"], overall["score"])
    results["hosmer_lemeshow"], results["hosmer_lemeshow_p"] = compute_hosmer_lemeshow(tables) if z else (None, None)
    results["spiegelhalter_z"], results["spiegelhalter_p"] = compute_spiegelhalter(rows) if z else (None, None)
    return results


def list_undefined_results(grade_count):
    """The results for scores that are not probabilities."""
    keys = evaluate_calibration([], [], [], None)
    return {key: [None] * grade_count if key.startswith("grade_") else None for key in keys}
