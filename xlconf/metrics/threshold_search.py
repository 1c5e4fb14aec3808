"""Default thresholds, and the search for the best one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from xlconf.metrics.blocks import list_blocks, reduce_blocks
from xlconf.metrics.definitions import METRICS_BY_KEY, Counts, get_cost_metric
from xlconf.metrics.ranking import Ranking
from xlconf.options import Options
from xlconf.predictions import Floats, Mask

RELATIVE_TOLERANCE = 1e-12  # objective values this close, relative to their scale, are equal
THRESHOLD_DIGITS = 14  # one fewer than a spreadsheet compares, so that a typed threshold flags the same rows
MIN_RELATIVE_GAP = 1e-13  # between two scores, for a threshold of that many digits to fit
ROUNDING_TOLERANCE = 5e-16  # a score this far under a threshold, relatively, reaches it in every spreadsheet
PROBABILITY_THRESHOLDS = (0.5, 0.3, 0.7)
_MAX_OVERSHOOT = 0.1  # beyond 0 and 1, as the output of a linear probability model or a boosted regression has


def is_on_probability_scale(ranking: Ranking) -> bool:
    """Whether the scores lie in 0 to 1, or overshoot it slightly and so still suit a threshold of 0.5."""
    low, high = ranking.score_range
    overshoot = max(-low, high - 1)
    return overshoot <= _MAX_OVERSHOOT * min(1, high - low) or overshoot <= 1e-6


def choose_default_thresholds(ranking: Ranking) -> tuple[float, ...]:
    """The conventional thresholds for probabilities; otherwise round numbers near the median and the quartiles."""
    if is_on_probability_scale(ranking):
        return PROBABILITY_THRESHOLDS
    low, median, high = sorted(ranking.compute_quantiles(np.array([0.25, 0.5, 0.75])).tolist())
    spread = high - low or abs(median) or 1
    digits = 1 - math.floor(math.log10(spread))
    return tuple(dict.fromkeys(float(f"{round(value, digits):.14g}") + 0.0 for value in (median, low, high)))


def can_separate_scores(scores: Floats, next_scores: Floats) -> Mask:
    """Whether a threshold of THRESHOLD_DIGITS digits fits between each pair."""
    return np.asarray(np.abs(scores - next_scores) > MIN_RELATIVE_GAP * (np.abs(scores) + np.abs(next_scores)))


def round_threshold_down(score: float) -> float:
    digits = THRESHOLD_DIGITS - 1 - math.floor(math.log10(abs(score))) if score else 0
    nearest = round(score, digits)
    return nearest if nearest <= score + abs(score) * ROUNDING_TOLERANCE else round(nearest - 10.0**-digits, digits)


def _bound_gains(ranking: Ranking, blocks: list[slice], evaluate_counts: Callable[[Counts], Floats]) -> Floats:
    """An upper bound for each block of thresholds. Every objective is monotonic in TP and in FP, but not in amounts."""
    if len(blocks) == 1 or ranking.amount_caught is not None:
        return np.full(len(blocks), np.inf)
    ends = np.array([(block.start, min(block.stop, len(ranking.tp)) - 1) for block in blocks])
    positives, negatives = ranking.get_counts(ends[:, :, None]), ranking.get_counts(ends[:, None, :])
    corner_gains = evaluate_counts(positives | {"fp": negatives["fp"], "tn": negatives["tn"]})
    return np.asarray(np.nan_to_num(corner_gains.max(axis=(1, 2)), nan=np.inf))


@dataclass(frozen=True)
class SearchResult:
    threshold_index: int | None = None  # None if no threshold meets the limits or the objective is undefined
    objective_value: float = math.nan
    threshold: float = math.nan  # also NaN if nobody is flagged


@dataclass(frozen=True)
class ThresholdOptimizer:
    ranking: Ranking
    options: Options

    @cached_property
    def _is_candidate(self) -> Mask:
        scores = self.ranking.signed_scores
        is_separable = reduce_blocks(can_separate_scores, scores[:-1], scores[1:])
        return np.concatenate([[True], *is_separable, [True]])[: len(scores) + 1]

    @cached_property
    def lowest_cost(self) -> SearchResult:
        return self._optimize_objective("cost", self._is_candidate)

    @cached_property
    def highest_f1(self) -> SearchResult:
        return self._optimize_objective("f1", self._is_candidate) if self.ranking.positives else SearchResult()

    @cached_property
    def chosen(self) -> SearchResult:
        """The best threshold by the objective in `options`, within its limits."""
        ranking, options = self.ranking, self.options
        if not options.has_limits and options.resolved_objective in ("cost", "f1"):
            return self.lowest_cost if options.resolved_objective == "cost" else self.highest_f1
        is_feasible = self._is_candidate.copy()
        if options.min_recall:
            is_feasible &= ranking.tp > options.min_recall * ranking.positives * (1 - RELATIVE_TOLERANCE)
        if options.min_precision:
            is_feasible &= ranking.tp > options.min_precision * (1 - RELATIVE_TOLERANCE) * ranking.flagged
        if options.min_specificity:  # an undefined specificity meets no limit
            allowed_fp = (1 - options.min_specificity + RELATIVE_TOLERANCE) * ranking.negatives
            is_feasible &= ranking.fp < allowed_fp
        if options.max_flagged is not None:
            is_feasible &= ranking.flagged <= options.max_flagged * (1 + RELATIVE_TOLERANCE)
        if options.max_false_alarms is not None:
            is_feasible &= ranking.fp <= options.max_false_alarms * (1 + RELATIVE_TOLERANCE)
        return self._optimize_objective(options.resolved_objective, is_feasible)

    def _optimize_objective(self, objective: str, is_feasible: Mask) -> SearchResult:
        """Among equally good thresholds the first wins, which flags the fewest cases."""
        ranking, costs = self.ranking, self.options.costs
        metric = get_cost_metric(ranking.get_counts(0)) if objective == "cost" else METRICS_BY_KEY[objective]
        parameters, sign, scale = {**costs, "beta": self.options.beta}, 1, 1.0
        if objective == "cost":
            total_amount = 0 if ranking.amount_caught is None else abs(ranking.amount_caught[-1])
            sign, scale = -1, sum(map(abs, costs.values())) * (ranking.positives + ranking.negatives) + total_amount

        def evaluate_counts(counts: Counts) -> Floats:
            return sign * metric({**counts, **parameters})

        def compute_gains(block: slice) -> Floats:
            """NaN where the threshold is infeasible or the objective is undefined."""
            gains = evaluate_counts(ranking.get_counts(block))
            return gains if is_feasible[block].all() else np.where(is_feasible[block], gains, np.nan)

        blocks, tolerance = list_blocks(len(is_feasible)), RELATIVE_TOLERANCE * scale
        bounds, best_gains = _bound_gains(ranking, blocks, evaluate_counts), np.full(len(blocks), np.nan)
        for block_index in np.argsort(-bounds):
            if bounds[block_index] < np.fmax.reduce(best_gains) - 2 * tolerance:
                break
            best_gains[block_index] = np.fmax.reduce(compute_gains(blocks[block_index]))
        if np.isnan(best_gains).all():
            return SearchResult()
        min_gain = np.fmax.reduce(best_gains) - tolerance
        block = blocks[np.argmax(best_gains >= min_gain)]
        gains = compute_gains(block)
        offset = int(np.argmax(gains >= min_gain))
        index = block.start + offset
        return SearchResult(index, float(sign * gains[offset]), self._compute_threshold(index))

    def _compute_threshold(self, threshold_index: int) -> float:
        scores = self.ranking.scores
        if threshold_index == 0:
            return math.nan
        if self.ranking.score_sign > 0:
            return round_threshold_down(float(scores[threshold_index - 1]))
        if threshold_index < len(scores):  # scores below the threshold are flagged, so it is the first unflagged one
            return round_threshold_down(float(scores[threshold_index]))
        return float(math.floor(scores[-1] + abs(scores[-1]) * RELATIVE_TOLERANCE) + 1)
