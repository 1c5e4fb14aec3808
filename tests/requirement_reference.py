"""The expected results of the Requirements tab, from its keys, operators and bounds. It imports nothing from xlconf."""

import math
import re


def flatten_values(value):
    return [*flatten_values(item) for item in value] if isinstance(value, list) else [value]


def find_baseline_index(values, key):
    """Of the model or group that `key` compares the others with, if its own value is undefined."""
    if re.fullmatch(r"model_(p|mcnemar_p|gained|lost|difference.*)", key):
        return 0
    if re.fullmatch(r"gap_\D+_(low|high)", key):
        return values["out_segments"].index(flatten_values(values["out_reference_groups"])[0])
    return None


def evaluate_requirements(values, expected):
    """`expected` holds the reference's other results, with an `operating_` key for each per-threshold key."""
    sheet, (left, top, _, bottom) = values.names["in_requirement_bounds"]
    operators = [values.sheets[sheet][row, left - 1] for row in range(top, bottom + 1)]
    keys, bounds = flatten_values(values["out_requirement_keys"]), flatten_values(values["in_requirement_bounds"])
    worst_values, results = [], []
    for key, operator, bound in zip(keys, operators, bounds, strict=True):
        operating_key = "operating_threshold" if key == "thresholds" else f"operating_{key}"
        items = flatten_values(expected[operating_key if operating_key in expected else key])
        if (baseline_index := find_baseline_index(values, key)) is not None:
            del items[baseline_index]
        if (prefix := key.split("_")[0]) in ("grade", "calibration"):
            pairs = zip(items, expected[f"{prefix}_cases"], strict=True)
            items = [item for item, cases in pairs if item is not None or cases != 0]
        is_defined = bool(items) and None not in items
        worst_values.append({">=": min, "<=": max}[operator](items) if is_defined else None)
        is_met = (
            is_defined
            and isinstance(bound, int | float)
            and all(math.isclose(item, bound, rel_tol=1e-12) or (item > bound) == (operator == ">=") for item in items)
        )
        results.append("pass" if is_met else "fail")
    return {
        "requirement_keys": keys,
        "requirement_bounds": bounds,
        "requirement_values": worst_values,
        "requirement_results": results,
        "requirements_ok": "fail" not in results,
    }
