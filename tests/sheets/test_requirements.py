"""The Requirements tab and Summary's verdict, before and after edits."""

import pytest
import samples
from assertions import assert_follows_edits, assert_no_errors, build_workbook, list_failed_checks
from engines import apply_edits, read_cached_values, recalculate_workbooks
from expected_multiclass import compute_multiclass_reference

import xlconf

BINARY_OPTIONS = {"actual": "actual", "score": ["score", "second"], "segment": "region", "amount": "amount"}


def list_numeric_keys(result):
    def is_numeric(value):
        return bool(value) and all(map(is_numeric, value)) if isinstance(value, list) else is_number(value)

    def is_number(value):
        return value is None or type(value) in (int, float)

    return [key for key, value in result.to_dict().items() if is_numeric(value) and not key.endswith("_ids")]


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (samples.make_binary_table(20, models=2), BINARY_OPTIONS),
        (
            samples.make_multiclass_table(["a", "b"], 12),
            {"actual": "actual", "predicted": "predicted", "positive": "a"},
        ),
        (samples.make_multiclass_table(list("abc"), 12), {"actual": "actual", "segment": "region"}),
    ],
    ids=["scores", "labels", "multiclass"],
)
def test_every_numeric_key_has_the_same_result_in_the_workbook_and_the_api(tmp_path, table, options):
    keys = list_numeric_keys(xlconf.evaluate(table, **options))
    require = [f"{key}{'<>'[index % 2]}=0.5" for index, key in enumerate(keys)]
    assert_no_errors(read_cached_values(build_workbook(tmp_path, table, require=require, **options)))


@pytest.mark.parametrize("engine", ["ironcalc", "libreoffice"], indirect=True)
def test_requirements_follow_the_bounds_the_threshold_and_the_rows(tmp_path, engine):
    table = {"actual": ["Yes", "No"] * 6, "score": [0.9, 0.6, 0.7, 0.2, 0.4, 0.1] * 2, "region": list("nnnnnnssssss")}
    require = ["recall>=0.8", "mcc_low>=-1", "auc>=0.8", "segment_fpr<=0.4"]
    path = build_workbook(tmp_path, table, segment="region", thresholds=[0.5, 0.3], require=require)
    new_segment = {("data_segment", 12): "east", ("data_actual", 12): "Yes", ("data_score", 12): 0.95}
    fresh, passing, undefined = assert_follows_edits(
        engine, path, {"in_requirement_bounds": 2 / 3}, new_segment | {"in_operating_point": "Recommended"}
    )
    assert fresh["out_requirement_results"] == ["fail", "pass", "pass", "pass"]
    assert "Requirements met: 3 of 4. The first that fails is recall." in fresh.get_text("Summary")
    assert "Requirements met: 4 of 4.\n" in passing.get_text("Summary")
    assert undefined["out_requirement_results"] == ["pass", "pass", "pass", "fail"]
    assert "undefined: east" in undefined.get_text("Requirements")


def test_one_requirement_on_many_classes(tmp_path):
    table = {"actual": list("aabbcc"), "predicted": list("aabacc")}
    path = build_workbook(tmp_path, table, require="class_recall>=0.6")
    fresh, corrected = assert_follows_edits(
        "ironcalc", path, {("data_predicted", 3): "b"}, reference=compute_multiclass_reference
    )
    assert "Requirements met: 0 of 1. The first that fails is class_recall." in fresh.get_text("Summary")
    assert "the lowest: b" in fresh.get_text("Requirements")
    assert corrected["out_requirements_ok"] is True
    (cleared,) = recalculate_workbooks("ironcalc", apply_edits(path, {"in_requirement_bounds": None}))
    assert cleared["out_requirements_ok"] is False
    assert list(list_failed_checks(cleared)) == ["Every requirement's bound is a number"]


def test_a_requirement_skips_the_first_model_and_the_reference_group(tmp_path):
    require = ["model_p<=1", "model_mcnemar_p<=1", "gap_flag_rate_low>=-1", "model_difference>=0.5"]
    table = samples.make_binary_table(24, models=2) | {"region": list("nnse") * 6}
    path = build_workbook(tmp_path, table, require=require, score=["score", "second"], segment="region")
    built = read_cached_values(path)
    assert built["out_requirement_results"] == ["pass", "pass", "pass", "fail"]
    assert "the highest: second" in built.get_text("Requirements")
    edits = {"in_reference_group": "s", ("in_model_thresholds", 1): None}
    (edited,) = recalculate_workbooks("ironcalc", apply_edits(path, edits))
    assert edited["out_requirement_results"] == ["pass", "fail", "pass", "fail"]
    assert "undefined: second" in edited.get_text("Requirements")


def test_a_requirement_skips_a_decile_or_band_without_cases(tmp_path):
    table = {"actual": ["Yes", *["No"] * 4, *["Yes"] * 3], "score": [0.25] * 4 + [0.75] * 4}
    require = ["grade_jeffreys_p>=0.05", "calibration_rate>=0.25", "grade_cases>=1"]
    path = build_workbook(tmp_path, table, require=require)
    built, edited = assert_follows_edits("ironcalc", path, {"data_actual": ["Yes"] * 4})
    assert built["out_requirement_results"] == ["pass", "pass", "fail"]
    assert built["out_requirement_values"][1:] == [0.25, 0]
    assert edited["out_requirement_results"] == ["fail", "pass", "fail"]
    weighted = xlconf.evaluate(table | {"weight": [0.5] * 8}, weight="weight", require=require[0])
    assert weighted["requirement_results"] == ["fail"]
