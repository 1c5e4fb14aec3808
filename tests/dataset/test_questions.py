"""Ambiguous input gets a question whose suggestion works, and ordinary input gets none."""

import numpy as np
import pandas as pd
import pytest
from input_helpers import get_error, load_input, parse_flags

ROW_COUNT = 200
RANDOM = np.random.default_rng(0)
ACTUAL = RANDOM.integers(2, size=ROW_COUNT)
SCORES = (1 / (1 + np.exp(0.8 - 1.6 * ACTUAL - RANDOM.normal(size=ROW_COUNT)))).round(4)
FEATURE = RANDOM.integers(2, size=ROW_COUNT)
CLASSES = RANDOM.integers(4, size=ROW_COUNT)
PREDICTED_CLASSES = np.where(RANDOM.random(ROW_COUNT) < 0.8, CLASSES, RANDOM.integers(4, size=ROW_COUNT))
AGES = RANDOM.integers(20, 70, ROW_COUNT)
TAGS = np.array(["O", "PER", "LOC", "ORG"])[CLASSES]
SCORED = {"actual": ACTUAL, "score": SCORES}


def stack_runs(header, values, id_header="id"):
    frame = pd.DataFrame({id_header: [f"r{index}" for index in range(ROW_COUNT)]} | SCORED)
    return pd.concat([frame.assign(**{header: value}) for value in values], ignore_index=True)


def label_halves(header, first, second):
    return SCORED | {header: np.repeat([first, second], ROW_COUNT // 2)}


@pytest.mark.parametrize(
    ("table", "suggestion"),
    [
        ({"premium": FEATURE, "left": ACTUAL, "score": SCORES}, "--actual left"),
        ({"sex": SCORES > 0.45, "survived": ACTUAL, "score": SCORES}, "--actual survived"),
        ({"flag": SCORES >= 0.5, "left": ACTUAL, "score": SCORES}, "--actual left"),
        ({"sex": FEATURE, "score": SCORES}, "--actual"),
        ({"actual": ACTUAL, "age": AGES, "points": (SCORES * 900).round()}, "--score points"),
        ({"actual": ACTUAL, "member": FEATURE, "age": AGES, "alarm": SCORES > 0.5}, "--predicted alarm"),
        ({"actual": ACTUAL, "score": AGES * 10, "churn_probability": SCORES}, "--score churn_probability"),
        ({"actual": ACTUAL, "score": AGES / 100, "fraud_prob": SCORES}, "--score fraud_prob"),
        ({"actual": ACTUAL, "score": AGES * 10, "xgb": SCORES}, "--score xgb"),
        (
            {"actual": [1, 2], "p0": [0.8, 0.1], "p1": [0.1, 0.8], "p2": [0.1, 0.1]},
            "--probability 1=p0 --probability 2=p1 --probability 3=p2",
        ),
        ({"true_a": ACTUAL, "true_b": CLASSES, "prob_a": SCORES, "prob_b": SCORES}, "--actual true_a --score prob_a"),
        ({"actual": np.zeros(ROW_COUNT), "predicted": SCORES * 500}, "--score predicted"),
        ({"actual": AGES, "predicted": AGES + RANDOM.integers(-4, 5, ROW_COUNT)}, "--predicted predicted"),
        ({"actual": CLASSES, "predicted": PREDICTED_CLASSES + 1}, "--class 1 --class 2 --class 3 --class 4"),
        ({"actual": CLASSES + 1, "predicted": PREDICTED_CLASSES.clip(1)}, "--class 1 --class 2 --class 3"),
        ({"label": np.where(AGES < 30, -100, CLASSES), "predicted": CLASSES}, "--where 'label!=-100'"),
        ({"label": np.where(AGES < 30, 255, CLASSES), "predicted": CLASSES}, "--class 255"),
        ({"label": np.where(AGES < 30, -1, ACTUAL), "score": SCORES}, "--where 'label!=-1'"),
        ({"actual": [1, 2, 1], "proba": np.eye(3)[[0, 1, 0]] * 0.7 + 0.1}, "--class 1 --class 2 --class 3"),
        (
            {"target": [0, 1, 2], "p_oak": [0.1, 0.1, 0.8], "p_elm": [0.1, 0.8, 0.1], "p_ash": [0.8, 0.1, 0.1]},
            "--probability 0=p_oak --probability 1=p_elm --probability 2=p_ash",
        ),
        (stack_runs("model", ["forest", "boosting"]), "--where model=boosting"),
        (stack_runs("Durchlauf", [1, 2, 3], "patient_id"), "--where Durchlauf=3"),
        (stack_runs("run", ["a", "b"], "image"), "--pool"),
        (stack_runs("epoch", [1, 2]).drop(columns="id"), "--where epoch=2"),
        (label_halves("part", "Training", "Test"), "--where part=Test"),
        (label_halves("conjunto", "entrenamiento", "validación"), "--pool"),
        (label_halves("set", "TR", "TE"), "--where set=TE"),
        (label_halves("_PartInd_", 1, 0), "--where _PartInd_=0"),
        (label_halves("is_train", True, False), "--where is_train=False"),
        (label_halves("train", True, False), "--where train=False"),
        (label_halves("file", "train.csv", "test.csv"), "--where file=test.csv"),
        (label_halves("sample", "1_Training", "2_Testing"), "--where sample=2_Testing"),
        (label_halves("ensemble", "jeu d'entraînement", "jeu de test"), "--where 'ensemble=jeu de test'"),
        (SCORED | {"split": np.where(AGES < 30, "тест", "обучение")}, "--where 'split=тест'"),
        (stack_runs("seed", [1, 2]).drop(columns="id"), "--where seed=2"),
        (stack_runs("步骤", ["a", "b"]).sort_values(["id", "步骤"]).drop(columns="id"), "--pool"),
        ({"actual": ACTUAL, "prob_bleibt": 1 - SCORES}, "--lower-is-positive"),
        ({"label": np.where(AGES < 30, 98, CLASSES), "predicted": CLASSES}, "--where 'label!=98'"),
        ({"label": np.where(AGES < 30, "-100", TAGS), "predicted": TAGS}, "--where 'label!=-100'"),
        (
            {"actual": [f"c_{n + 1}" for n in CLASSES], "predicted": [f"c_{n}" for n in PREDICTED_CLASSES]},
            "--class c_0 --class c_1 --class c_2 --class c_3",
        ),
        ({"actual": ACTUAL, "member": FEATURE, "alarm": SCORES > 0.5}, "--predicted alarm"),
    ],
)
def test_a_question_suggests_what_works(table, suggestion):
    assert suggestion in get_error(table)
    keywords = parse_flags("--actual sex" if suggestion == "--actual" else suggestion)
    assert load_input(table, **keywords).is_complete.any()


@pytest.mark.parametrize(
    "table",
    [
        {"actual": AGES + SCORES, "predicted": AGES + SCORES[::-1]},
        {"actual": AGES, "prediction": AGES + SCORES},
        {"target": AGES + SCORES, "prediction": AGES + SCORES[::-1]},
        {"actual": [f"${age}" for age in AGES], "predicted": [f"${age:.2f}" for age in AGES + SCORES]},
    ],
)
def test_regression_is_named(table):
    assert "regression" in get_error(table)


@pytest.mark.parametrize("table", [stack_runs("model", ["a", "b"]), label_halves("model", "train", "test")])
def test_an_option_that_names_the_column_answers_the_pooling_question(table):
    assert all(flag in get_error(table) for flag in ("--split model", "--where", "--pool"))
    assert len(load_input(table, segment="model").groupings["segment"].names) == 2


@pytest.mark.parametrize(
    "table",
    [
        label_halves("transport", "train", "bus"),
        label_halves("arm", "control", "test"),
        label_halves("model", "Fiesta", "Golf"),
        label_halves("month", "May", "June") | {"customer_id": np.tile(np.arange(ROW_COUNT // 2), 2)},
        label_halves("environment", "dev", "test"),
        SCORED | {"training": FEATURE, "test": FEATURE},
        SCORED | {"credit_score": AGES / 100},
        SCORED | {"split": [f"fold {index % 3}" for index in range(ROW_COUNT)]},
        {"fold": np.repeat([1, 2], 100), "actual": np.tile(np.repeat([0, 1], 50), 2), "score": SCORES},
        {"site": np.repeat(["a", "b"], 100), "actual": np.arange(ROW_COUNT) % 2, "score": SCORES},
        {"actual": ACTUAL, "churn_prob": SCORES[::-1]},
        {"actual": [f"c_{n}" for n in CLASSES], "predicted": [f"c_{n}" for n in PREDICTED_CLASSES.clip(1)]},
        {"actual": CLASSES - 1, "predicted": PREDICTED_CLASSES - 1},
        {"actual": CLASSES, "predicted": PREDICTED_CLASSES.clip(1)},
        {"actual": np.array([200, 301, 404, 999])[CLASSES], "predicted": np.array([200, 301, 404, 200])[CLASSES]},
        {"actual": AGES, "predicted": np.where(FEATURE & ACTUAL, AGES, AGES[::-1])},
        {"actual": CLASSES / 2, "predicted": PREDICTED_CLASSES / 2},
    ],
)
def test_ordinary_input_gets_no_question_or_warning(table):
    predictions = load_input(table)
    assert (len(predictions), predictions.warnings) == (ROW_COUNT, ())


def test_repeated_cases_that_no_column_explains_are_reported():
    assert "only 200 different ids" in load_input(stack_runs("run", [1, 2]).drop(columns="run")).warnings[0]


def test_without_a_known_header_the_suggested_true_labels_agree_with_another_column():
    assert "--actual left" in get_error({"member": FEATURE, "left": ACTUAL, "alarm": SCORES > 0.5})


PREDICTED = np.where(SCORES > 0.5, "yes", "no")
SMOKER = np.where(SCORES + RANDOM.normal(0, 0.2, ROW_COUNT) > 0.5, "yes", "no")  # a feature that drives the score
ABSTRACTS = [f"text {index}" for index in range(ROW_COUNT)]


@pytest.mark.parametrize(
    "table",
    [
        {"age": AGES, "smoker": SMOKER, "score": SCORES},
        {"age": AGES[:8], "smoker": SMOKER[:8], "score": SCORES[:8]},
        {"region": TAGS, "smoker": SMOKER, "predicted": PREDICTED},
        {"age": AGES, "smoker": SMOKER == "yes", "p0": 1 - SCORES, "p1": SCORES},
        {"age": AGES, "smoker": np.full(ROW_COUNT, "no"), "score": SCORES},
        {"id": np.arange(ROW_COUNT), "smoker": FEATURE, "score": SCORES},
        {"age": AGES, "smoker": FEATURE, "prediction_label": SCORES > 0.5},
    ],
)
def test_a_feature_is_not_taken_for_absent_true_labels(table):
    assert all(text in get_error(table) for text in ("or a feature", "--actual smoker", "--join"))
    assert load_input(table, actual="smoker").headers["actual"] == "smoker"


@pytest.mark.parametrize(
    ("table", "is_reported"),
    [
        ({"age": AGES, "lapsed": ACTUAL, "lapse_prob": SCORES}, False),
        ({"age": AGES, "lapsed": ACTUAL, "xgb_lapsed_score": SCORES}, False),
        ({"age": AGES, "lapsed": TAGS, "predicted": TAGS[::-1]}, False),
        ({"abstract": ABSTRACTS, "lapsed": ACTUAL, "score": SCORES}, True),
        ({"lapsed": ACTUAL, "score": SCORES, "empty": [None] * ROW_COUNT, "version": [2] * ROW_COUNT}, True),
        ({"age": AGES, "lapsed": ACTUAL, "prediction_label": SCORES > 0.5}, True),
        ({"id": np.resize(["Fold1", "Fold2", "Fold3"], ROW_COUNT), "lapsed": ACTUAL, "score": SCORES}, True),
        ({"lapsed": AGES % 3, "predicted": np.append(AGES[:-1], AGES[-1] + 1) % 3, "confidence": SCORES}, True),
    ],
)
def test_true_labels_under_an_unknown_header_are_found_with_evidence(table, is_reported):
    predictions = load_input(table)
    assert predictions.headers["actual"] == "lapsed"
    assert predictions.warnings == ("'lapsed' is read as the true labels, going by its values.",) * is_reported


def test_a_common_outcome_is_the_true_labels_among_features():
    assert load_input({"age": AGES, "Exited": ACTUAL, "score": SCORES}).headers["actual"] == "Exited"
