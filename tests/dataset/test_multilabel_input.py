"""Reading multi-label data in each of its forms."""

import json
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from input_helpers import get_error, load_input, parse_flags

import xlconf

LABELS = ("cat", "dog", "sea lion")
TRUE_TAGS = [["dog", "cat"], ["cat"], [], ["sea lion", "cat", "dog"], ["dog"]]
PREDICTED_TAGS = [["cat", "dog"], [], [], ["dog", "sea lion"], ["cat"]]
ACTUAL, PREDICTED = (
    [[int(label in tags) for label in LABELS] for tags in column] for column in (TRUE_TAGS, PREDICTED_TAGS)
)
SCORES = np.array(PREDICTED) * 0.5 + 0.25
PAIRS = "true_cat,true_dog,prob_cat,prob_dog / 1,0,0.9,0.2 / 0,1,0.4,0.7 / 1,1,0.6,0.1"
TAGS = "actual,predicted / a|b,a / b,b|a / a,a"


def make_tag_frame(convert, headers=("tags", "predicted_tags")):
    return pd.DataFrame({h: map(convert, tags) for h, tags in zip(headers, (TRUE_TAGS, PREDICTED_TAGS), strict=True)})


def make_columns(form, matrix):
    return {form.format(label): column for label, column in zip(LABELS, np.array(matrix).T, strict=True)}


def assert_reads_labels(predictions, outputs=PREDICTED):
    assert predictions.labels == LABELS
    assert (predictions.actual.tolist(), predictions.outputs.tolist()) == (ACTUAL, np.array(outputs).tolist())


@pytest.mark.parametrize("convert", [list, set, tuple, lambda tags: np.array(tags, object)])
def test_native_lists_need_no_option(convert):
    assert_reads_labels(load_input(make_tag_frame(convert)))


@pytest.mark.parametrize(
    "convert",
    [
        str,
        json.dumps,
        lambda tags: str(set(tags)),
        lambda tags: str(tuple(tags)),
        lambda tags: str(np.array(tags)),
        lambda tags: str(list(np.array(tags))),
        lambda tags: f"[{', '.join(tags)}]",
    ],
)
def test_printed_lists_need_no_option(convert):
    assert_reads_labels(load_input(make_tag_frame(convert).to_csv(index=False)))


def test_lists_in_parquet_and_json():
    frame = make_tag_frame(list, ("y_true", "y_pred"))
    for content in (frame.to_parquet(), frame.to_json(orient="records", lines=True), frame.to_json(orient="records")):
        assert_reads_labels(load_input(content))


@pytest.mark.parametrize("separator", [",", ";", "|"])
def test_separated_tags_get_a_question_whose_answer_works(separator):
    text = make_tag_frame(f"{separator} ".join).to_csv(index=False)
    suggestion = get_error(text).partition("multi-label report, add ")[2].partition(". If")[0]
    assert_reads_labels(load_input(text, **parse_flags(suggestion)))


def test_tags_follow_the_label_rule():
    predictions = load_input("actual,predicted / a|B|a,b | a| / b,NA / #N/A,a / b,c", tag_separator="|")
    assert predictions.labels == ("a", "b", "c")
    assert predictions.actual.tolist() == [[1, 1, 0], [0, 1, 0], [-1, -1, -1], [0, 1, 0]]
    assert predictions.outputs.tolist() == [[1, 1, 0], [0, 0, 0], [1, 0, 0], [0, 0, 1]]
    assert "Predicted but never true: 'c'" in predictions.warnings[0]


@pytest.mark.parametrize("last_row", ["c|b|a,", "c,", "c|b|a,b|c|a", ","])
def test_a_rare_combination_is_no_footer(last_row):
    text = " / ".join(["actual,predicted", *["a|c,a|c", "b,b", ""] * 8, last_row, ""])
    assert len(load_input(text, tag_separator="|")) == 17


def test_numeric_tags_are_not_decimals():
    predictions = load_input('actual,predicted / "1,0","1,2" / 2,"2,0" / "1,2",1', tag_separator=",")
    assert predictions.actual.tolist() == [[1, 1, 0], [0, 0, 1], [0, 1, 1]]
    assert load_input({"actual": [[0, 2], [1]], "predicted": [[0, 1], [1, 0]]}).outputs.tolist() == [[1, 1, 0]] * 2


@pytest.mark.parametrize(
    "classes",
    [
        ["Arts, Crafts", "Sports", "News"],
        ["Yes", "Yes, often", "Yes, rarely", "No"],
        ["Portland, OR", "Portland, ME", "Salem, OR", "Augusta, ME"],
        ["very good", "good", "bad", "very bad"],
        ["(0, 10)", "(10, 20)", "(20, 30)"],
        ["[cat]", "[dog]", "[eel]"],
    ],
)
def test_a_class_may_hold_a_separator(classes):
    assert set(load_input({"actual": classes * 2, "predicted": classes * 2}).labels) == set(classes)


def test_combinations_can_be_classes_on_request():
    assert load_input(TAGS.replace("b|a", "b"), tag_separator="none").labels == ("a", "a|b", "b")


@pytest.mark.parametrize(
    ("actual_form", "output_form"),
    [("true_{}", "prob_{}"), ("{}", "{}_score"), ("Actual {}", "P({})"), ("y_true_{}", "y_pred_proba_{}")],
)
def test_pairs_are_found_by_name(actual_form, output_form):
    outputs = dict(reversed(make_columns(output_form, SCORES).items()))
    assert_reads_labels(load_input(make_columns(actual_form, ACTUAL) | outputs), SCORES)


def test_pairs_of_labels_in_any_spelling():
    actual = make_columns("true_{}", np.where(ACTUAL, "Yes", "no"))
    assert_reads_labels(load_input(actual | make_columns("pred_{}", np.array(PREDICTED, bool))))


def test_named_pairs_are_matched_in_order():
    table = make_columns("{}", ACTUAL) | dict(zip("xyz", SCORES.T, strict=True))
    assert_reads_labels(load_input(table, actual=LABELS, score=list("xyz")), SCORES)
    mixed = load_input(
        PAIRS.replace("0.9", "1"), actual=["true_cat", "true_dog"], score="prob_dog", predicted="prob_cat"
    )
    assert mixed.outputs[0].tolist() == [1, 0.2]


def test_indicator_arrays():
    assert_reads_labels(load_input({"actual": np.array(ACTUAL), "score": SCORES}, classes=LABELS), SCORES)
    assert_reads_labels(load_input({"y_true": np.array(ACTUAL, bool), "y_pred": np.array(PREDICTED)}, classes=LABELS))
    printed = {"actual": list(map(str, np.array(ACTUAL, float))), "score": list(map(str, SCORES))}
    assert_reads_labels(load_input(printed, classes=LABELS), SCORES)


def test_true_tags_with_a_score_per_label():
    columns = make_columns("prob_{}", SCORES)
    assert_reads_labels(load_input({"labels": TRUE_TAGS} | columns), SCORES)
    probability = dict(zip(LABELS, columns, strict=True))
    assert_reads_labels(load_input({"labels": TRUE_TAGS} | columns, probability=probability), SCORES)
    assert_reads_labels(load_input({"labels": TRUE_TAGS, "scores": SCORES}, classes=LABELS), SCORES)


def test_one_pair_or_a_list_feature_is_not_multilabel():
    assert load_input(PAIRS, actual="true_cat", score="prob_cat").positive_index is not None
    table = {"tags": TRUE_TAGS, "churned": [1, 0, 1, 0, 0], "score": [0.9, 0.1, 0.6, 0.7, 0.2]}
    assert load_input(table).headers["actual"] == "churned"


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        (PAIRS, "--actual true_cat --actual true_dog --score prob_cat", "name 1 column. Give one for each label"),
        (PAIRS, "--actual true_cat --actual true_dog --score prob_dog --score prob_cat", "matches 'prob_cat'"),
        (PAIRS + " / 2,1,0.5,0.5", "--pool", "'true_cat' of .* takes two values"),
        (PAIRS + " / 1,1,0.5,high / 0,0,0.1,0.1", "--pool", "row 5, column 'prob_dog'"),
        ("true_a,true_b,true_c,p_a,p_b / 1,0,1,0.5,0.1 / 0,1,0,0.2,0.9", "--pool", "no column of output .* 'c'"),
        (PAIRS, "--tag-separator ,", "or omit --tag-separator"),
        ("churn,churn_prob,credit,credit_score / 1,0.9,0,0.2 / 0,0.4,1,0.7", "--pool", "--actual churn"),
        (PAIRS, "--cost-fp 5", "--cost-fp cannot be used with multi-label data"),
        (PAIRS, "--lower-is-positive", "--lower-is-positive cannot be used"),
        (PAIRS, "--group", "--group cannot be used"),
        (PAIRS, "--layout classic", "--layout cannot be used"),
        (TAGS, "--tag-separator '|' --positive a", "--positive cannot be used with tag lists"),
        (TAGS, "--tag-separator ';'", r"add --tag-separator '\|'"),
        (TAGS, "--tag-separator '|' --class a --class c", "has 'b', which --class does not list"),
        ("actual,predicted / a|b,x / b,y", "--tag-separator '|'", "none of the true tags"),
        ("actual,predicted / ['a' 'b'],[] / ['a',['a'] / [],['b']", "--pool", "row 3, .* is not a list"),
        ({"actual": [list(range(101)), [1]], "predicted": [[1], []]}, "--pool", "2 to 100 labels, but .* has 101"),
        ({"actual": np.eye(3)[[0, 1, 2] * 10], "score": np.full((30, 3), 1 / 3)}, "--pool", "one-hot"),
        (pl.LazyFrame({"actual": TRUE_TAGS, "predicted": PREDICTED_TAGS}), "--pool", "Collect the frame"),
    ],
)
def test_an_error_names_its_cause(data, flags, message):
    assert re.search(message, get_error(data, **parse_flags(flags)))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ({"actual": ACTUAL, "score": SCORES}, {"thresholds": [0.1, 0.2]}, "2 values, but there are 3 labels"),
        ({"actual": ACTUAL, "score": SCORES - 0.5}, {}, "not all from 0 to 1"),
        ({"actual": ACTUAL, "predicted": PREDICTED}, {"thresholds": 0.5}, "needs a score for each label"),
        ({"actual": [0, 1], "score": [0.2, 0.6]}, {"thresholds": range(21)}, "at most 20 values, but 21"),
    ],
)
def test_thresholds_must_fit_the_labels(table, options, message):
    with pytest.raises(xlconf.XlconfError, match=message):
        xlconf.evaluate(table, **options)


@pytest.mark.parametrize("tag", ["biling", "Refunds", "re-fund", "bgu", "billing."])
def test_a_misspelled_predicted_tag_is_refused(tag):
    table = {"actual": [["billing", "refund"], ["bug"]], "predicted": [["billing"], ["bug", tag]]}
    assert f"the tag {tag!r}, which is never true and may be a misspelling" in get_error(table)
    assert load_input(table, classes=["billing", "refund", "bug", tag]).outputs[1].tolist() == [0, 0, 1, 1]


def test_a_numbered_tag_that_is_never_true_is_a_label():
    table = {"actual": [["topic_1", "topic_2"], ["topic_2"]], "predicted": [["topic_1"], ["topic_11"]]}
    assert load_input(table).labels == ("topic_1", "topic_2", "topic_11")
