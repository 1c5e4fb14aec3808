"""Which misclassified rows are listed, and what identifies them."""

import numpy as np

from xlconf.predictions import Floats, Integers, Mask, Predictions

LISTED_ERROR_COUNT = 25


def list_errors(predictions: Predictions, is_error: Mask) -> dict[str, Integers]:
    """The indexes of the most confident false positives and false negatives; without scores, of the first ones."""
    is_case = is_error & (predictions.sample_weights > 0)
    fp, fn = (np.flatnonzero(is_case & (predictions.is_positive == side)) for side in (False, True))
    if not predictions.scores:
        return {"fp": fp[:LISTED_ERROR_COUNT], "fn": fn[:LISTED_ERROR_COUNT]}
    sign, scores, fn = predictions.score_sign, predictions.main_scores, fn[::-1]
    return {"fp": _select_lowest_keys(fp, -sign * scores[fp]), "fn": _select_lowest_keys(fn, sign * scores[fn])}


def _select_lowest_keys(indexes: Integers, keys: Floats) -> Integers:
    """The LISTED_ERROR_COUNT of `indexes` with the lowest of their `keys`, lowest first. A tie keeps its order."""
    if len(indexes) > LISTED_ERROR_COUNT:
        is_low = keys <= np.partition(keys, LISTED_ERROR_COUNT - 1)[LISTED_ERROR_COUNT - 1]
        indexes, keys = indexes[is_low], keys[is_low]
    return indexes[np.argsort(keys, kind="stable")][:LISTED_ERROR_COUNT]


def list_row_ids(predictions: Predictions, indexes: Integers) -> list[str | int | None]:
    """Without an id column, each row's number from 1."""
    ids: list[str | int | None] = (
        (indexes + 1).tolist() if predictions.ids is None else predictions.ids.take(indexes).to_pylist()
    )
    return ids
