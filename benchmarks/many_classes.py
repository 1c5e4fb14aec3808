"""`evaluate` on class probabilities, and the data of reports on many classes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from evaluation import read_all_metrics
from sklearn import metrics
from synthetic_data import generate_multiclass_frame
from timing import Comparison, time_call


def generate_answers(row_count: int) -> pd.DataFrame:
    """Ten classes, with 1% invalid answers that all differ, 10% empty ones, and a confidence."""
    frame, random = generate_multiclass_frame(row_count, 10).astype(object), np.random.default_rng(1)
    frame.loc[random.random(row_count) < 0.1, "predicted"] = None
    invalid_rows = frame.index[::100]
    frame.loc[invalid_rows, "predicted"] = [f"I cannot tell ({row})" for row in invalid_rows]
    return frame.assign(certainty=random.random(row_count).round(2))


def generate_probabilities(row_count: int, class_count: int) -> pd.DataFrame:
    random, actual = np.random.default_rng(2), np.arange(row_count) % class_count
    odds = np.exp(random.normal(size=(row_count, class_count)) + 3 * np.eye(class_count)[actual])
    frame = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True)).add_prefix("p_")
    return frame.assign(actual=actual)


def benchmark_many_classes(_directory: Path) -> Iterator[Comparison]:
    for row_count, class_count in ((1_000, 10), (100_000, 10), (5_000, 1_000)):
        frame = generate_probabilities(row_count, class_count)
        oracle = partial(metrics.roc_auc_score, frame.actual, frame.filter(like="p_"), multi_class="ovr")
        seconds, baseline_seconds = (time_call(each, 1) for each in (partial(read_all_metrics, frame), oracle))
        workload = f"`evaluate`, {row_count:,} rows, {class_count:,} probabilities"
        yield Comparison(workload, "scikit-learn's AUC alone", seconds, baseline_seconds)
