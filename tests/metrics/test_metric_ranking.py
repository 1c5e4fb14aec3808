"""Ranking metrics against scikit-learn, and the comparison of a score with a threshold."""

from functools import cache

import numpy as np
import pytest
from sklearn import metrics

import xlconf
from xlconf.metrics import blocks
from xlconf.metrics.ranking import SortedRows, compute_cutoff
from xlconf.options import OBJECTIVES


def compute_ks(actual, scores, sample_weight):
    fpr, tpr, _ = metrics.roc_curve(actual, scores, sample_weight=sample_weight)
    return abs(tpr - fpr).max()


ORACLES = {
    "auc": metrics.roc_auc_score,
    "average_precision": metrics.average_precision_score,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "ks": compute_ks,
}


@cache
def evaluate_random_table(seed):
    """Even seeds give many ties, and high seeds give scores that saturate at 0 and 1."""
    generator = np.random.default_rng(seed)
    actual, weights = generator.integers(2, size=3000), generator.random(3000).round(1)
    scores = (1 / (1 + np.exp(-generator.normal(actual - 0.5) * 4**seed / 30))).round([2, 17][seed % 2])
    table = {"actual": actual, "score": scores, "weight": weights}
    return table, xlconf.evaluate(table, weight="weight")


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("key", ORACLES)
def test_a_ranking_metric_equals_scikit_learn(key, seed):
    table, result = evaluate_random_table(seed)
    expected = ORACLES[key](table["actual"], table["score"], sample_weight=table["weight"])
    assert result[key] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("threshold", [0.3, 1, 0.1, -0.1, -7.25, 1e-20, 123456.789])
def test_a_score_reaches_a_threshold_at_fifteen_digits(threshold):
    neighbors = [np.nextafter(compute_cutoff(threshold), direction) for direction in (-np.inf, np.inf)]
    assert [float(f"{score:.15g}") >= threshold for score in neighbors] == [False, True]


def test_scores_that_are_not_probabilities_get_round_thresholds():
    result = xlconf.evaluate({"actual": [0, 1] * 50, "score": np.linspace(301.7, 848.3, 100)})
    assert result.to_dict()["thresholds"] == [580, 440, 720]


SCORE_TRANSFORMS = {
    "probabilities": lambda logits: 1 / (1 + np.exp(-logits)),
    "saturated": lambda logits: 1 / (1 + np.exp(-30 * logits)),
    "both signs": lambda logits: logits,
    "ties and signed zeros": np.round,
    "negative": lambda logits: -np.exp(-logits),
    "adjacent floats": lambda logits: 0.5 + logits * 1e-15,
}


@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize("transform", SCORE_TRANSFORMS.values(), ids=SCORE_TRANSFORMS)
def test_unweighted_and_weighted_sorts_equal_scikit_learn(transform, lower_is_positive):
    generator = np.random.default_rng(0)
    actual = generator.integers(2, size=300)
    scores = transform(generator.normal(actual - 0.5))
    signed_scores = -scores if lower_is_positive else scores
    expected = {key: ORACLES[key](actual, signed_scores) for key in ("auc", "average_precision")}
    table = {"actual": [*actual, 1], "score": [*scores, np.nan], "weight": np.ones(301)}
    for weight in (None, "weight"):
        result = xlconf.evaluate(table, score="score", weight=weight, lower_is_positive=lower_is_positive)
        assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-12)


def test_sorted_rows_order_extreme_and_adjacent_keys():
    extremes = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 5e-324, -5e-324, 1.7e308, -1.7e308]
    adjacent = 1 + np.arange(100) * 2.0**-52
    keys = np.random.default_rng(0).permutation([*extremes, *extremes, *adjacent, *-adjacent])
    rows = SortedRows.from_keys(keys)
    np.testing.assert_array_equal([rows.keys, keys[rows.order]], [np.sort(keys)] * 2)
    assert sorted(rows.order) == list(range(len(keys)))


@pytest.mark.parametrize("distinct_count", [1, 20, 400, 10**9])
def test_sort_ties_equals_a_stable_sort(distinct_count):
    keys = np.random.default_rng(0).integers(distinct_count, size=500) - distinct_count / 2
    np.testing.assert_array_equal(SortedRows.from_keys(keys).sort_ties().order, np.argsort(keys, kind="stable"))


@pytest.mark.parametrize("offset", [0.0, 1.0, -0.5], ids=["with zero", "positive", "both signs"])
@pytest.mark.parametrize("scale", [1.0, 1e80])
def test_long_ranking_counts_match_a_direct_comparison(offset, scale):
    """Long arrays are sorted as floats only if the scores' exponents span little enough, which 0 to 1e80 do not."""
    rng = np.random.default_rng(0)
    actual = rng.integers(2, size=3 * blocks.BLOCK_LENGTH)
    scores = (rng.integers(1000, size=len(actual)) / 1000 + offset) * scale
    ranking = xlconf.evaluate({"actual": actual, "score": scores}).evaluation.rankings[0]
    np.testing.assert_array_equal(ranking.scores, np.unique(scores)[::-1])
    for totals, class_scores in ((ranking.tp, scores[actual == 1]), (ranking.fp, scores[actual == 0])):
        np.testing.assert_array_equal(
            totals[1:], len(class_scores) - np.sort(class_scores).searchsorted(ranking.scores)
        )


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weight": "weight", "min_recall": 0.8},
        {"lower_is_positive": True},
        {"amount": "weight"},
        {"cost_tp": 3, "cost_fp": -1, "cost_fn": 2},
        *({"objective": objective, "min_recall": 0.2, "min_specificity": 0.2} for objective in OBJECTIVES),
    ],
)
def test_metrics_do_not_depend_on_the_block_length(monkeypatch, options):
    table = evaluate_random_table(1)[0]
    expected = dict(xlconf.evaluate(table, **options))
    monkeypatch.setattr(blocks, "BLOCK_LENGTH", 25)
    for key, value in xlconf.evaluate(table, **options).items():
        if np.asarray(value).dtype == np.float64:
            np.testing.assert_allclose(value, expected[key], rtol=1e-12, atol=1e-12, err_msg=key)
