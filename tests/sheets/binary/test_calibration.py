"""The Calibration tab by grade, and its warnings. The tests of every report cover the deciles."""

import math

import numpy as np
import samples
from assertions import assert_follows_edits, assert_matches_reference, build_workbook, recalculate_edits
from engines import apply_edits, read_cached_values, recalculate_workbooks, values_match
from expected import get_result

import xlconf
from xlconf.metrics.calibration import CALIBRATION_KEYS


def make_graded_table():
    table = samples.make_binary_table(24, seed=1, digits=2)
    table["rating"] = ["A*" if score < 0.4 else "B" if score < 0.7 else "<C" for score in table["score"]]
    table["actual"][5] = None
    return table


def test_grades_follow_edits(tmp_path):
    path = build_workbook(tmp_path, make_graded_table(), actual="actual", score="score", grade="rating")
    edit = {"data_grade": ["D", None, " b "], ("data_score", 3): [0.99, None], "in_positive": "No"}
    fresh, edited = assert_follows_edits("ironcalc", path, edit)
    assert [name for name in edited["out_grades"] if name] == ["A*", "B", "<C", "D", "(empty)"]
    assert not {"Grades", "Ranked by grade"} & fresh.sheets.keys()
    assert "Degrees of freedom: 3." in fresh.get_text("Calibration")
    assert "Hosmer-Lemeshow's p is unreliable" in fresh.get_text("Calibration")


def test_with_a_split_only_the_reporting_sample_is_tested(tmp_path):
    table = make_graded_table() | {"part": ["train", "test", "test"] * 8}
    options = {"actual": "actual", "score": "score", "grade": "rating", "weight": "weight"}
    (values,) = recalculate_edits("ironcalc", build_workbook(tmp_path, table, split="part", **options))
    expected = xlconf.evaluate(table, where="part=test", **options).to_dict()
    for key in (*CALIBRATION_KEYS, *(key for key in expected if key.startswith("grade"))):
        assert values_match(get_result(values, key), expected[key]), key


def test_an_error_value_in_data_leaves_the_weighted_grades_defined(tmp_path):
    def insert_error(workbook):
        header = next(cell for cell in workbook["Data"][1] if cell.value == "score")
        header.offset(row=1).value = "=1/0"

    path = build_workbook(tmp_path, make_graded_table(), actual="actual", score="score", grade="rating", weight="share")
    assert "tests are n/a: weights" in read_cached_values(path).get_text("Calibration")
    assert_matches_reference(*recalculate_workbooks("ironcalc", apply_edits(path, insert_error)))


def test_a_decile_without_variance_is_explained(tmp_path):
    values = read_cached_values(build_workbook(tmp_path, {"actual": ["No", "No", "Yes"], "score": [0, 0.2, 0.8]}))
    assert "Hosmer-Lemeshow is n/a: a decile has a mean score of almost exactly 0 or 1." in values.get_text(
        "Calibration"
    )


def test_hosmer_lemeshow_is_undefined_where_rounding_would_decide_it(tmp_path):
    def make_table(max_gap):
        scores = np.append(1 - max_gap * np.random.default_rng(0).random(300), [0.2, 0.4])
        return {"actual": [0, *[1] * 299, 0, 1], "score": scores, "rating": ["B"] * 300 + ["A"] * 2}

    values = read_cached_values(build_workbook(tmp_path, make_table(1e-11), grade="rating"))
    assert (values["out_hosmer_lemeshow"], "Hosmer-Lemeshow is n/a" in values.get_text("Calibration")) == ("n/a", True)
    assert values["out_hosmer_lemeshow_p"] == "n/a"
    table = make_table(1e-5)
    non_events = math.fsum(1 - table["score"][:300])
    expected = (1 - non_events) ** 2 / (non_events * (1 - non_events / 300)) + 0.4**2 / (0.6 * 0.7)
    assert values_match(xlconf.evaluate(table, grade="rating")["hosmer_lemeshow"], expected)
