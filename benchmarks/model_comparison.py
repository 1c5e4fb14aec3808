"""`evaluate` on models that give labels, against scikit-learn and statsmodels."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from evaluation import read_all_metrics
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar
from synthetic_data import generate_multiclass_frame
from timing import Comparison, time_call

MODELS = ["predicted", "second", "third"]


def generate_model_frame(row_count: int, class_count: int) -> pd.DataFrame:
    frame, rng = generate_multiclass_frame(row_count, class_count), np.random.default_rng(1)
    others = {
        name: frame.predicted.mask(rng.random(row_count) < 0.2, rng.permutation(frame.actual)) for name in MODELS[1:]
    }
    return frame.assign(id=np.arange(row_count), **others)


def compare_with_scikit_learn(frame: pd.DataFrame) -> None:
    for name in MODELS:
        metrics.classification_report(frame.actual, frame[name])
    for name in MODELS[1:]:
        mcnemar(metrics.confusion_matrix(frame.predicted == frame.actual, frame[name] == frame.actual))


def benchmark_model_comparison(_directory: Path) -> Iterator[Comparison]:
    for row_count, class_count in ((2_000, 10), (20_000, 10), (2_000, 100)):
        yield from _benchmark_label_models(row_count, class_count)


def _benchmark_label_models(row_count: int, class_count: int) -> Iterator[Comparison]:
    frame, size = generate_model_frame(row_count, class_count), f"{row_count:,} rows, {class_count} classes"
    stacked = frame.melt(["id", "actual"], MODELS, "model", "answer")
    baseline_seconds = time_call(lambda: compare_with_scikit_learn(frame), run_count=1)
    for layout, seconds in (
        ("in columns", time_call(lambda: read_all_metrics(frame, predicted=MODELS))),
        ("stacked", time_call(lambda: read_all_metrics(stacked, model="model", predicted="answer"))),
    ):
        yield Comparison(f"evaluate 3 models {layout}, {size}", "scikit-learn, statsmodels", seconds, baseline_seconds)
