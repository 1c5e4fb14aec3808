"""Invalid answers, abstentions and the minimum confidence, recalculated before and after an analyst's edits."""

from functools import partial

import numpy as np
import pytest
import samples
from assertions import assert_follows_edits, build_workbook, list_failed_checks, recalculate_edits
from engines import read_cached_values
from expected import compute_binary_reference, get_result
from expected_multiclass import compute_multiclass_reference
from sklearn import metrics

import xlconf
from xlconf.renderers.sentences import describe_results
from xlconf.sheets.components import answer_columns

PETS = ["cat", "dog", "eel", "fox"]
LONG_ANSWER = "I think " * 40 + "so"
# Patterns for MATCH, answers that differ only past its 255 characters, and two that abstain.
ANSWERS = ["c*", "cow", "c*", "~", "~", LONG_ANSWER, LONG_ANSWER + "!", LONG_ANSWER, "=1+1", "1", "001", None, "unsure"]
OPTIONS = {"actual": "actual", "predicted": "predicted", "abstain": "unsure", "confidence_column": "confidence"}
TYPED_ANSWERS = {
    ("data_predicted", 0): "A new answer",
    ("data_predicted", 20): ["a new ANSWER ", None, " UNSURE", "N/A", "cow", 7],
}


def make_answer_table(labels):
    table = samples.make_multiclass_table(labels, rows=40)
    table["predicted"][4 : 4 + len(ANSWERS)] = ANSWERS
    return table | {"confidence": [None, *np.random.default_rng(1).integers(0, 11, 39) / 10]}


def test_many_classes_follow_typed_answers_and_a_minimum_confidence(tmp_path, engine):
    table = make_answer_table(PETS)
    path = build_workbook(tmp_path, table, **OPTIONS, weight="weight", segment="region", require="coverage>=0.8")
    reference = partial(compute_multiclass_reference, abstain=["unsure"])
    edits = TYPED_ANSWERS | {"in_min_confidence": 0.3, "in_abstention_costs": [0.5, 2], "in_invalid_costs": [9]}
    fresh, edited = assert_follows_edits(engine, path, edits, reference=reference)
    assert (bool(fresh["out_requirements_ok"]), bool(edited["out_requirements_ok"])) == (True, False)

    # The scikit-learn of a user who drops the abstentions and leaves the invalid answers as they are.
    rows = zip(table["actual"], table["predicted"], table["weight"], strict=True)
    actual, predicted, weights = zip(*(row for row in rows if row[1] not in (None, "unsure")), strict=True)
    for key, oracle in {
        "accuracy": metrics.accuracy_score,
        "mcc": metrics.matthews_corrcoef,
        "kappa": metrics.cohen_kappa_score,
        "macro_f1": partial(metrics.f1_score, average="macro", zero_division=0),
        "micro_precision": partial(metrics.precision_score, average="micro"),
        "supported_macro_f1": partial(metrics.f1_score, average="macro", labels=PETS),
    }.items():
        assert fresh[f"out_{key}"] == pytest.approx(oracle(actual, predicted, sample_weight=weights)), key


def test_two_classes_follow_typed_answers_and_a_minimum_confidence(tmp_path, engine):
    options = OPTIONS | {"positive": "Yes", "min_confidence": 0.2, "segment": "region"}
    path = build_workbook(tmp_path, make_answer_table(["Yes", "No"]), **options)
    edits = TYPED_ANSWERS | {"in_min_confidence": None, "in_positive": "No"}
    assert_follows_edits(engine, path, edits, reference=partial(compute_binary_reference, abstain=["unsure"]))


@pytest.mark.parametrize("weight", [None, "weight"])
def test_many_distinct_invalid_answers_are_counted_in_one_pass(tmp_path, monkeypatch, weight):
    monkeypatch.setattr(answer_columns, "MAX_ANSWERS_COUNTED_SINGLY", 2)
    path = build_workbook(tmp_path, make_answer_table(PETS), **OPTIONS, weight=weight, min_confidence=0.3)
    reference = partial(compute_multiclass_reference, abstain=["unsure"])
    fresh, _ = assert_follows_edits("ironcalc", path, TYPED_ANSWERS, reference=reference)
    assert "Invalid tally" in fresh.sheets


def test_summary_leads_with_the_classes_that_occur_as_the_terminal_does(tmp_path):
    table = {"actual": ["Yes"] * 5 + ["No"] * 5, "predicted": ["Yes"] * 3 + ["Maybe", None] + ["No"] * 4 + ["Hm"]}
    values = read_cached_values(build_workbook(tmp_path, table))
    sentences = [
        "7 of 9 answered cases in 2 classes are right: accuracy 77.8% at coverage 90.0%, overall accuracy 70.0%, "
        "macro F1 87.3% over the classes that occur.",
        'Invalid answers, such as "Maybe": 2 (20.0%). They count as wrong. Taking each for a class, as scikit-learn '
        "does, gives macro F1 43.7%.",
    ]
    assert describe_results(xlconf.evaluate(table).evaluation) == sentences
    assert "\n".join(sentences).replace(', such as "Maybe"', "") in values.get_text("Summary")
    assert [values.get_cell("Matrix", f"D{row}") for row in (5, 6, 7, 8)] == ["Other", 1, 1, 2]
    assert get_result(values, "invalid_answers") == ["Maybe", "Hm"]
    assert "Answers that are no class: 2 in all, 2 distinct." in values.get_text("Invalid")


def test_the_column_of_invalid_answers_differs_from_a_class_named_other(tmp_path):
    values = read_cached_values(build_workbook(tmp_path, {"actual": ["a", "b", "other"], "predicted": ["a", "b", "?"]}))
    assert [values.get_cell("Matrix", f"{column}5") for column in "DE"] == ["other", "(Other)"]


def test_a_split_counts_the_answers_of_its_reporting_sample(tmp_path):
    table = make_answer_table(PETS) | {"sample": ["train", "test"] * 20}
    path = build_workbook(tmp_path, table, **OPTIONS, split="sample", min_confidence=0.3)
    _, swapped, invalid = recalculate_edits("ironcalc", path, {"in_report_on": "train"}, {"in_min_confidence": "high"})
    expected = xlconf.evaluate(table, **OPTIONS, where="sample=train", min_confidence=0.3).to_dict()
    for key in ("coverage", "overall_accuracy", "invalid_rate", "macro_f1", "curve_accuracy", "abstained_rows"):
        assert get_result(swapped, key) == pytest.approx(expected[key]), key
    assert list(list_failed_checks(invalid)) == ["The minimum confidence is empty or a number"]


def test_an_invalid_answer_is_among_the_rest_of_many_classes(tmp_path):
    path = build_workbook(tmp_path, make_answer_table(PETS), **OPTIONS, positive="dog")
    reference = partial(compute_binary_reference, labels=PETS, abstain=["unsure"])
    assert_follows_edits("ironcalc", path, TYPED_ANSWERS, reference=reference)
