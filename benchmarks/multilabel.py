"""`evaluate` on several labels per row, against scikit-learn."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from evaluation import read_all_metrics
from sklearn import metrics
from timing import Comparison, time_call


def generate_arrays(row_count: int, label_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Synthetic indicators and scores."""
    random = np.random.default_rng(0)
    actual = random.random((row_count, label_count)) < min(0.3, 4 / label_count)
    return actual.astype(np.int8), np.round(1 / (1 + np.exp(2 - 3.5 * actual - random.normal(size=actual.shape))), 4)


def generate_pair_frame(row_count: int, label_count: int) -> pd.DataFrame:
    matrices = zip(("true", "prob"), generate_arrays(row_count, label_count), strict=True)
    return pd.DataFrame({f"{role}_t{i}": column for role, matrix in matrices for i, column in enumerate(matrix.T)})


def evaluate_with_scikit_learn(actual: np.ndarray, scores: np.ndarray) -> None:
    predicted = scores >= 0.5
    metrics.classification_report(actual, predicted, zero_division=0)
    metrics.hamming_loss(actual, predicted)
    metrics.accuracy_score(actual, predicted)
    metrics.roc_auc_score(actual, scores, average=None)


def benchmark_multilabel(_directory: Path) -> Iterator[Comparison]:
    actual, scores = generate_arrays(100_000, 20)
    seconds = time_call(lambda: read_all_metrics({"actual": actual, "score": scores}))
    baseline_seconds = time_call(lambda: evaluate_with_scikit_learn(actual, scores), 1)
    yield Comparison("evaluate, 100,000 rows, 20 labels", "scikit-learn", seconds, baseline_seconds)
