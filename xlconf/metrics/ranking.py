"""Sorting, ties and running totals, and the metrics that follow from them.

A signed score is a score times `Predictions.score_sign`, so that high always means positive.
"""

import math
import sys
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xlconf.metrics.blocks import BLOCK_LENGTH, reduce_blocks, sum_terms
from xlconf.metrics.definitions import Counts
from xlconf.metrics.expression import divide_or_nan, divide_scalars
from xlconf.metrics.intervals import compute_auc_interval, compute_delong_variance, sum_delong_terms
from xlconf.predictions import Floats, Integers, Mask, Predictions, ScoreSign

_MIN_NORMAL_BITS, _INFINITY_BITS, _SIGN_BIT = np.array([sys.float_info.min, math.inf, -0.0]).view(np.uint64).tolist()


@lru_cache(256)
def compute_cutoff(threshold: float, score_sign: ScoreSign = 1) -> float:
    """The lowest signed score that `threshold` flags. Spreadsheets compare 15 digits: 0.29999999999999993 is 0.3."""
    exact = Decimal(repr(float(threshold)))
    just_below = exact - abs(exact) / 10**16  # under a power of ten, the 15th digit is ten times finer
    lowest = float(exact - Decimal(5).scaleb(just_below.adjusted() - 15)) if exact else 0.0
    return lowest if score_sign > 0 else math.nextafter(-lowest, math.inf)


def is_flagged(scores: Floats, threshold: float, score_sign: ScoreSign = 1) -> Mask:
    cutoff = compute_cutoff(threshold, score_sign)
    return scores >= cutoff if score_sign > 0 else scores <= -cutoff


def _find_tie_ends(keys: Floats) -> Mask:
    is_tie_end = np.empty(len(keys) + 1, dtype=bool)
    is_tie_end[0] = is_tie_end[-1] = True
    np.not_equal(keys[1:], keys[:-1], out=is_tie_end[1:-1])
    return is_tie_end


def _list_paired_positions(is_paired_with_next: Mask) -> Integers:
    """Both positions of every pair of neighbors that the mask marks."""
    return np.flatnonzero(np.append(is_paired_with_next, False) | np.append(False, is_paired_with_next))


def _accumulate_values(values: Floats | Mask) -> Floats:
    """Running totals that start with 0."""
    totals = np.zeros(len(values) + 1)
    values.cumsum(out=totals[1:])
    return totals


def _accumulate_mask(mask: Mask) -> Floats:
    """As `_accumulate_values`. Integers accumulate several times faster, and are converted in the same memory."""
    totals = np.empty(len(mask) + 1)
    counts = totals.view(np.int64)
    counts[0], counts[1:] = 0, mask
    totals[:] = counts.cumsum(out=counts)
    return totals


@dataclass(frozen=True)
class SortedRows:
    """Rows in ascending order of a key. Index 0 of a running total is the state before the first row."""

    order: Integers
    keys: Floats

    @classmethod
    def from_keys(cls, keys: Floats) -> Self:
        """NaN keys come last.

        numpy sorts values several times faster than indexes. So each key's lowest bits are replaced by its row's
        index, which leaves only the keys that agree in all other bits out of order.
        """
        index_mask = (1 << len(keys).bit_length()) - 1
        tagged_keys = np.fmin(keys, sys.float_info.max)  # a tagged infinity is NaN
        np.maximum(tagged_keys, -sys.float_info.max, out=tagged_keys)
        order = tagged_keys.view(np.int64)
        order &= ~index_mask
        order |= np.arange(len(keys))
        tagged_keys.sort()
        is_like_next = (order[1:] ^ order[:-1]).view(np.uint64) <= index_mask
        order &= index_mask
        keys = keys.take(order)
        if not (keys[1:] >= keys[:-1]).all():
            positions = _list_paired_positions(is_like_next)
            corrected = positions[np.argsort(keys[positions], kind="stable")]  # linear time on nearly sorted keys
            order[positions], keys[positions] = order[corrected], keys[corrected]
        return cls(order, keys)

    def filter_rows(self, mask: Mask) -> Self:
        """Only the rows where `mask`, which is in the original order, is true."""
        if mask.all():
            return self
        is_kept = mask[self.order]
        return type(self)(self.order[is_kept], self.keys[is_kept])

    def sort_ties(self) -> Self:
        """The rows of each tie in their original order. This is several times faster than a stable sort."""
        order, positions = self.order.copy(), _list_paired_positions(~self.is_tie_end[1:-1])
        tie_offsets = self.is_tie_end[positions].cumsum() * len(order)
        order[positions] = np.sort(tie_offsets + order[positions]) - tie_offsets
        return type(self)(order, self.keys)

    @cached_property
    def is_tie_end(self) -> Mask:
        """For index 0 and then each row, whether the next key differs."""
        return _find_tie_ends(self.keys)

    @cached_property
    def tie_numbers(self) -> Integers:
        """For each row, the number of distinct keys up to and including its own."""
        return np.cumsum(self.is_tie_end[:-1])

    def accumulate_values(self, values: Floats | Mask) -> Floats:
        """Running totals of `values`, which are in the original order."""
        return _accumulate_values(values[self.order])

    def select_tie_ends(self, totals: Floats) -> Floats:
        return totals if self.is_tie_end.all() else totals[self.is_tie_end]


def sort_by_score(scores: Floats, score_sign: ScoreSign) -> SortedRows:
    """The most positive score first."""
    return SortedRows.from_keys(-score_sign * scores)


def _sort_integers(integers: NDArray[np.uint64]) -> None:
    """In place. numpy sorts floats faster, so the values are offset to the bits of positive floats if they fit."""
    if len(integers) < BLOCK_LENGTH or integers.max() - (lowest := integers.min()) >= _INFINITY_BITS - _MIN_NORMAL_BITS:
        integers.sort()
        return
    offset = (_MIN_NORMAL_BITS - int(lowest)) % 2**64
    integers += offset
    integers.view(np.float64).sort()
    integers -= offset


def _sort_with_labels(scores: Floats, is_positive: Mask) -> tuple[Floats, Mask]:
    """Both arrays in descending order of `scores`, by a sort of values, which is several times faster than argsort.

    Floats of one sign order as their bits do. Each sign is sorted separately, which frees one bit for the label.
    """
    tagged = scores.view(np.uint64) << 1
    tagged |= is_positive
    is_below_zero = scores < 0
    if below_count := np.count_nonzero(is_below_zero):
        tagged = np.concatenate([tagged.compress(~is_below_zero), tagged.compress(is_below_zero)])
    above, below = tagged[: len(tagged) - below_count], tagged[len(tagged) - below_count :]
    _sort_integers(np.invert(above, out=above))  # the largest magnitude first
    np.invert(above, out=above)
    _sort_integers(below)
    labels = tagged.astype(np.uint8) & 1
    tagged >>= 1
    below |= _SIGN_BIT
    return tagged.view(np.float64), labels.view(bool)


@dataclass(frozen=True)
class Ranking:
    """Running totals at each distinct score. Threshold index 0 flags nobody, and k flags the top k distinct scores."""

    signed_scores: Floats  # descending
    score_sign: ScoreSign
    tp: Floats
    fp: Floats
    amount_caught: Floats | None

    @classmethod
    def from_predictions(cls, predictions: Predictions) -> Self:
        """The ranking by the main model."""
        scores = predictions.main_scores
        return cls.from_scores(predictions, scores, lambda: sort_by_score(scores, predictions.score_sign))

    @classmethod
    def from_scores(cls, predictions: Predictions, scores: Floats, get_sorted_rows: Callable[[], SortedRows]) -> Self:
        """`get_sorted_rows` gives the order of `scores`. It is called only if weights or amounts have to follow it."""
        if predictions.is_weighted or predictions.amounts is not None:
            return cls._from_sorted_rows(predictions, get_sorted_rows())
        return cls._from_unweighted_rows(predictions, scores)

    @classmethod
    def _from_unweighted_rows(cls, predictions: Predictions, scores: Floats) -> Self:
        sign, is_positive = predictions.score_sign, predictions.is_positive
        if not predictions.is_counted.all():
            scores, is_positive = scores.compress(predictions.is_counted), is_positive.compress(predictions.is_counted)
        signed_scores, is_positive = _sort_with_labels(scores if sign > 0 else -scores, is_positive)
        tp = _accumulate_mask(is_positive)
        if (is_tie_end := _find_tie_ends(signed_scores)).all():
            fp = np.arange(len(tp), dtype=np.float64)
        else:
            tie_ends = np.flatnonzero(is_tie_end)
            signed_scores, tp, fp = signed_scores[tie_ends[1:] - 1], tp[tie_ends], tie_ends.astype(np.float64)
        fp -= tp
        return cls(signed_scores, sign, tp, fp, None)

    @classmethod
    def _from_sorted_rows(cls, predictions: Predictions, sorted_rows: SortedRows) -> Self:
        rows = sorted_rows.filter_rows(predictions.sample_weights > 0)

        def accumulate_ties(sorted_values: Floats) -> Floats:
            return rows.select_tie_ends(_accumulate_values(sorted_values))

        weights, is_positive = predictions.sample_weights.take(rows.order), predictions.is_positive.take(rows.order)
        tp, fp = (accumulate_ties(weights * is_class) for is_class in (is_positive, ~is_positive))
        amounts = predictions.positive_amounts
        amount_caught = None if amounts is None else accumulate_ties(amounts.take(rows.order))
        return cls(-rows.keys.compress(rows.is_tie_end[1:]), predictions.score_sign, tp, fp, amount_caught)

    @cached_property
    def scores(self) -> Floats:
        return self.signed_scores if self.score_sign > 0 else -self.signed_scores

    @property
    def score_range(self) -> tuple[float, float]:
        """The lowest and the highest score, or zeros if no row is counted."""
        first, last = (self.scores.item(0), self.scores.item(-1)) if len(self.scores) else (0.0, 0.0)
        return min(first, last), max(first, last)

    @property
    def positives(self) -> float:
        return float(self.tp[-1])

    @property
    def negatives(self) -> float:
        return float(self.fp[-1])

    @cached_property
    def flagged(self) -> Floats:
        return self.tp + self.fp

    def get_counts(self, threshold_indexes: Integers | slice | int) -> Counts:
        tp, fp = self.tp[threshold_indexes], self.fp[threshold_indexes]
        counts = {"tp": tp, "fp": fp, "fn": self.positives - tp, "tn": self.negatives - fp}
        if self.amount_caught is not None:
            caught = self.amount_caught[threshold_indexes]
            counts |= {"amount_caught": caught, "amount_missed": self.amount_caught[-1] - caught}
        return counts

    def find_threshold_indexes(self, thresholds: ArrayLike) -> Integers:
        cutoffs = [compute_cutoff(threshold, self.score_sign) for threshold in np.array(thresholds, ndmin=1).tolist()]
        return len(self.signed_scores) - self.signed_scores[::-1].searchsorted(cutoffs)

    def count_at_thresholds(self, thresholds: ArrayLike) -> Counts:
        return self.get_counts(self.find_threshold_indexes(thresholds))

    @property
    def steps(self) -> tuple[Floats, Floats, Floats, Floats]:
        """For each distinct score: tp and fp at it, and tp and fp before it."""
        return self.tp[1:], self.fp[1:], self.tp[:-1], self.fp[:-1]

    @property
    def placements(self) -> tuple[Floats, Floats]:
        """At each score: the share of negatives that a positive outranks, and of positives that outrank a negative."""
        return self._compute_placements(*self.steps)

    def _compute_placements(self, tp: Floats, fp: Floats, prior_tp: Floats, prior_fp: Floats) -> tuple[Floats, Floats]:
        return (
            1 - (fp + prior_fp) * divide_scalars(0.5, self.negatives),
            (tp + prior_tp) * divide_scalars(0.5, self.positives),
        )

    @cached_property
    def auc(self) -> float:
        doubled_pairs = sum_terms(lambda tp, fp, prior_tp, prior_fp: (fp - prior_fp) * (tp + prior_tp), *self.steps)
        return divide_scalars(doubled_pairs / 2, self.positives * self.negatives)

    @cached_property
    def auc_variance(self) -> float:
        def sum_block(tp: Floats, fp: Floats, prior_tp: Floats, prior_fp: Floats) -> Floats:
            placements = self._compute_placements(tp, fp, prior_tp, prior_fp)
            return sum_delong_terms((tp - prior_tp, fp - prior_fp), placements, self.auc)

        return compute_delong_variance(sum(reduce_blocks(sum_block, *self.steps), np.zeros((2, 2))))

    @cached_property
    def tied_pair_share(self) -> float:
        """Of all pairs of a positive and a negative. AUC counts each as half concordant."""
        tied_pairs = sum_terms(lambda tp, fp, prior_tp, prior_fp: (tp - prior_tp) * (fp - prior_fp), *self.steps)
        return divide_scalars(tied_pairs, self.positives * self.negatives)

    @cached_property
    def average_precision(self) -> float:
        total = sum_terms(lambda tp, fp, prior_tp, _: (tp - prior_tp) * tp / (tp + fp), *self.steps)
        return divide_scalars(total, self.positives)

    @cached_property
    def ks(self) -> float:
        gaps = reduce_blocks(lambda tp, fp: np.abs(tp * self.negatives - fp * self.positives).max(), self.tp, self.fp)
        return divide_scalars(float(np.max(gaps)), self.positives * self.negatives)

    def count_flagged(self, threshold_indexes: Integers | int) -> Floats:
        """`flagged[threshold_indexes]`, without computing the other entries."""
        return self.tp[threshold_indexes] + self.fp[threshold_indexes]

    def _find_share_indexes(self, shares: Floats) -> Integers:
        """The first threshold index above 0 that flags each share of the cases."""
        targets = shares * self.count_flagged(-1)
        return np.array([bisect_left(range(len(self.tp)), each, 1, key=self.count_flagged) for each in targets])

    def compute_capture(self, shares: Floats) -> Floats:
        """The share of positives among the top `shares` of cases. A tie on the boundary is split in proportion."""
        ends = self._find_share_indexes(shares).clip(max=len(self.tp) - 1)
        indexes = np.unique(np.append(np.maximum(ends - 1, 0), ends))
        captured = np.interp(shares * self.count_flagged(-1), self.count_flagged(indexes), self.tp[indexes])
        return divide_or_nan(captured, self.positives)

    def compute_quantiles(self, shares: Floats) -> Floats:
        """The scores that have `shares` of the cases ranked ahead of them."""
        return self.scores[self._find_share_indexes(shares) - 1]


def compute_auc_values(ranking: Ranking, z: float) -> dict[str, float]:
    """AUC and its confidence bounds, by result key."""
    low, high = compute_auc_interval(ranking.auc, ranking.auc_variance, z)
    return {"auc": ranking.auc, "auc_low": low, "auc_high": high}
