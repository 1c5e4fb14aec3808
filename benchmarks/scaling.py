"""Every kind of report through the API, the command and LibreOffice, at one size and at ten times that size."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from building import time_build
from evaluation import read_all_metrics
from many_classes import generate_answers, generate_probabilities
from model_comparison import MODELS, generate_model_frame
from multilabel import generate_pair_frame
from recalculation import time_workbook
from synthetic_data import generate_binary_frame, generate_multiclass_frame, generate_validation_frame
from timing import Comparison, time_call

GROWTH_FACTOR = 10
ROW_COUNT = 3_000


class Workload(NamedTuple):
    generate_frame: Callable[[int], pd.DataFrame]
    options: Mapping[str, object] = frozendict()
    size: int = ROW_COUNT  # the argument of `generate_frame` that grows
    unit: str = "rows"
    edited_name: str = "data_actual"


def generate_segments(segment_count: int) -> pd.DataFrame:
    return generate_binary_frame(ROW_COUNT).assign(region=[f"r{row % segment_count}" for row in range(ROW_COUNT)])


def generate_partly_labeled(row_count: int) -> pd.DataFrame:
    frame = generate_binary_frame(row_count)
    return frame.assign(actual=frame.actual.mask(np.arange(row_count) % 4 == 0))


_generate_scores = partial(generate_binary_frame, extra_columns=True)
_VALIDATION_OPTIONS = frozendict(score="score", actual="actual", split="sample", period="month", segment="region")
WORKLOADS = {
    "plain": Workload(generate_binary_frame, edited_name="data_score"),
    "tied scores": Workload(lambda row_count: generate_binary_frame(row_count).round(1)),
    "empty labels": Workload(generate_partly_labeled),
    "weights and amounts": Workload(_generate_scores, {"weight": "weight", "amount": "amount", "cost_fp": 20}),
    "a zone": Workload(generate_binary_frame, {"abstain_between": (0.3, 0.6)}, edited_name="data_score"),
    "two scores": Workload(_generate_scores, {"score": ["score", "second"]}, edited_name="data_score"),
    "12 segments": Workload(_generate_scores, {"segment": "region"}, edited_name="data_segment"),
    "splits, periods and segments": Workload(generate_validation_frame, _VALIDATION_OPTIONS, edited_name="data_score"),
    "10 classes": Workload(partial(generate_multiclass_frame, class_count=10)),
    "invalid answers": Workload(generate_answers, {"confidence_column": "certainty"}, edited_name="data_predicted"),
    "10 probabilities": Workload(partial(generate_probabilities, class_count=10)),
    "three label models": Workload(partial(generate_model_frame, class_count=10), {"predicted": MODELS}),
    "5 labels per row": Workload(partial(generate_pair_frame, label_count=5), edited_name="data_score_1"),
    "more segments": Workload(generate_segments, {"segment": "region"}, 5, "segments"),
    "more classes": Workload(partial(generate_multiclass_frame, ROW_COUNT), size=30, unit="classes"),
    "more labels": Workload(partial(generate_pair_frame, 300), size=10, unit="labels", edited_name="data_score_1"),
}


def benchmark_scaling(directory: Path) -> Iterator[Comparison]:
    for name, workload in WORKLOADS.items():
        large_size = GROWTH_FACTOR * workload.size
        (small, _), (large, peak_mib) = (_time_steps(directory, workload, size) for size in (workload.size, large_size))
        for step, seconds in large.items():
            yield Comparison(
                f"{step}, {name}, {large_size:,} {workload.unit}",
                f"{GROWTH_FACTOR} times {workload.size:,} {workload.unit}",
                seconds,
                GROWTH_FACTOR * small[step],
                target_speedup=1,
                peak_mib=peak_mib if step == "`build`" else None,
            )


def _time_steps(directory: Path, workload: Workload, size: int) -> tuple[dict[str, float], float]:
    """The CPU seconds of each step, and the build's peak memory."""
    frame, source = workload.generate_frame(size), directory / "rows.csv"
    frame.to_csv(source, index=False)
    build = time_build(source, *_list_flags(workload.options), run_count=1)
    times = time_workbook(source.with_name("report.xlsx"), workload.edited_name)
    return {
        "`evaluate`": time_call(partial(read_all_metrics, frame, **workload.options)),
        "`build`": build.seconds,
        "open and calculate": times["open"],
        f"edit {workload.edited_name}": times[workload.edited_name],
    }, build.peak_mib


def _list_flags(options: Mapping[str, object]) -> Iterator[str]:
    """A list repeats its flag, and a tuple follows one flag."""
    for key, option in options.items():
        for value in option if isinstance(option, list) else [option]:
            yield f"--{key.replace('_', '-')}"
            yield from map(str, value if isinstance(value, tuple) else [value])
