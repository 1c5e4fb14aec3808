"""Compares the results of a run with the bounds of the `require` option."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple
lazy import difflib

import numpy as np

from xlconf.errors import XlconfError
from xlconf.metrics.binary import BinaryEvaluation
from xlconf.metrics.comparison import PAIRED_KEYS
from xlconf.metrics.definitions import Metric
from xlconf.metrics.evaluation import Evaluation, MetricValues
from xlconf.metrics.fairness import get_gap_prefix, list_segment_roles
from xlconf.options import format_option
from xlconf.options.requirement import Requirement
from xlconf.predictions import Floats, get_names_key

RELATIVE_TOLERANCE = 1e-12  # of a bound, so that a rounding error does not fail a value that equals it
PASS, FAIL = "pass", "fail"
_MAX_SUGGESTIONS = 4
_BIN_PREFIXES = ("grade_", "calibration_")  # of the results per bin of scores; a bin may have no cases


class Baseline(NamedTuple):
    """The model or group that a result compares the others with. Its own entry is NaN, and no requirement tests it."""

    names_key: str  # of the result that holds its name
    index_in_names: int


@dataclass(frozen=True)
class RequirementCheck:
    requirement: Requirement
    source: str | Metric  # the key of a result, or a metric to evaluate on the operating counts
    values: Floats  # of `source`, without the baseline's or an empty bin's; a scalar has 0 dimensions
    names_key: str | None = None  # of the result that names each value of `source`
    baseline: Baseline | None = None
    is_at_operating_point: bool = False
    run_number: int | None = None  # for a history key, that of the current run; an earlier one cannot be improved
    bin_cases_key: str | None = None  # of the cases per bin; an empty bin's undefined value is skipped

    @property
    def worst_index(self) -> int:
        """The flat index of the first NaN in `values`, or else of the first worst value."""
        return int(np.argmin(self.requirement.sign * self.values))

    @property
    def worst_value(self) -> float:
        return float(self.values.flat[self.worst_index]) if self.values.size else np.nan

    @property
    def is_met(self) -> bool:
        sign, bound = self.requirement.sign, self.requirement.bound
        return sign * (self.worst_value - bound) >= -RELATIVE_TOLERANCE * abs(bound)

    @property
    def result(self) -> str:
        return PASS if self.is_met else FAIL

    @property
    def scope(self) -> str:
        """Which value of the key is compared with the bound; empty if it has only one."""
        if self.values.ndim:
            return "the lowest" if self.requirement.sign > 0 else "the highest"
        if self.run_number:
            return "in the current run"
        return "at the operating point" if self.is_at_operating_point else ""


def check_requirements(evaluation: Evaluation) -> list[RequirementCheck]:
    """Raises XlconfError for a key that is not a numeric result of `evaluation`."""
    return [_check_requirement(evaluation, requirement) for requirement in evaluation.options.require]


def compute_requirement_values(evaluation: Evaluation) -> MetricValues:
    """The results of the `require` option; empty without it."""
    if not (checks := check_requirements(evaluation)):
        return {}
    return {
        "requirement_keys": [check.requirement.key for check in checks],
        "requirement_bounds": np.array([check.requirement.bound for check in checks]),
        "requirement_values": np.array([check.worst_value for check in checks]),
        "requirement_results": [check.result for check in checks],
        "requirements_ok": all(check.is_met for check in checks),
    }


def _check_requirement(evaluation: Evaluation, requirement: Requirement) -> RequirementCheck:
    values, key = evaluation.values, requirement.key
    _validate_key(values, key)
    if key.startswith("history_"):
        return RequirementCheck(requirement, key, np.asarray(values[key][-1]), run_number=len(values[key]))
    if not isinstance(evaluation, BinaryEvaluation) or key not in (*evaluation.threshold_values, "thresholds"):
        numbers, names_key = np.asarray(values[key], np.float64), _find_names_key(values, key)
        if names_key and (baseline := _find_baseline(evaluation, key)):
            baseline_index = values[names_key].index(values[baseline.names_key][baseline.index_in_names])
            return RequirementCheck(requirement, key, np.delete(numbers, baseline_index), names_key, baseline)
        if bin_cases_key := next((f"{prefix}cases" for prefix in _BIN_PREFIXES if key.startswith(prefix)), None):
            numbers = numbers[~(np.isnan(numbers) & (values[bin_cases_key] == 0))]
        return RequirementCheck(requirement, key, numbers, names_key, bin_cases_key=bin_cases_key)
    source: str | Metric = "operating_threshold" if key == "thresholds" else f"operating_{key}"
    if source in values:
        value = values[source]
    else:
        source = next(metric for metric in evaluation.threshold_metrics if metric.key == key)
        value = evaluation.evaluate_at_operating_point(source)
    return RequirementCheck(requirement, source, np.asarray(value, np.float64), is_at_operating_point=True)


def _find_baseline(evaluation: Evaluation, key: str) -> Baseline | None:
    if key in PAIRED_KEYS:
        return Baseline("models", 0)
    for index, role in enumerate(list_segment_roles(evaluation.predictions)):
        if re.fullmatch(rf"{get_gap_prefix(role)}_\D+_(low|high)", key):
            return Baseline("reference_groups", index)
    return None


def _is_numeric(value: Any) -> bool:
    """A list holds names or ids; numbers are in arrays."""
    return not isinstance(value, list) and np.asarray(value).dtype.kind in "iuf"


def _validate_key(values: MetricValues, key: str) -> None:
    numeric_keys = [each for each, value in values.items() if _is_numeric(value)]
    if key in numeric_keys:
        return
    prefixed_keys = [each for each in numeric_keys if each.endswith(f"_{key}")]
    similar_keys = difflib.get_close_matches(key, numeric_keys, _MAX_SUGGESTIONS, cutoff=0)
    nearest_keys = list(dict.fromkeys([*prefixed_keys, *similar_keys]))[:_MAX_SUGGESTIONS]
    raise XlconfError(
        f"{format_option('require')}: {key!r} is not a numeric result of this run. "
        f"The nearest keys are {', '.join(map(repr, nearest_keys))}."
    )


def _find_names_key(values: MetricValues, key: str) -> str | None:
    """The result that names each value of `key`, such as segments_2 for segment_2_auc and gap_2_recall."""
    words = key.split("_")
    for prefix in ("_".join(words[:length]) for length in range(len(words) - 1, 0, -1)):
        names_key = "classes" if prefix == "class" else get_names_key(prefix.replace("gap", "segment"))
        if isinstance(names := values.get(names_key), list) and np.shape(values[key]) == (len(names),):
            return names_key
    return None
