"""What labels, numbers and headers are taken to mean."""

import numpy as np
import pytest
from input_helpers import get_error, load_input

from xlconf.metrics.ranking import is_flagged


@pytest.mark.parametrize(
    "marker", ["NA", "NaN", "n/a", "#N/A", "#VALUE!", "#NV", "#¡DIV/0!", "Err:502", "#YOK", "<NA>"]
)
@pytest.mark.parametrize(("first", "second"), [("1", "0"), ("YES", "NO"), ("cat", "dog")])
def test_a_marker_beside_two_labels_is_missing(marker, first, second):
    text = f"actual,predicted / {first},{first} / {marker},{first} / {second},{marker} / {second},{second}"
    predictions = load_input(text, positive=first)
    assert (predictions.classes, predictions.is_complete.tolist()) == ((first, second), [True, False, False, True])
    assert "as missing: 1 row" in predictions.warnings[0]


def test_na_among_region_codes_is_a_class():
    assert load_input("actual,predicted / EMEA,NA / NA,NA / APAC,EMEA").labels == ("APAC", "EMEA", "NA")


def test_an_error_value_is_missing_among_many_classes_and_among_numbers():
    assert load_input("actual,predicted / a,a / b,#REF! / c,b").labels == ("a", "b", "c")
    predictions = load_input("actual,score / 1,0.9 / 0,#DIV/0! / 0,0.2")
    assert (predictions.is_complete.tolist(), "error values" in predictions.warnings[0]) == ([True, False, True], True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("actual|score|n / 1|0,9|1.250 / 0|0,2|800", [1250, 800]),
        ("actual|score|n / 1|0.9|1.250 / 0|0.2|800", [1.25, 800]),
        ("actual;score;n / 1;0.9;1,250 / 0;0.2;800", [1250, 800]),
        ("actual|predicted|rate|n / 1|1|0,5|1.250 / 0|1|2,25|800", [1250, 800]),
        ('actual,predicted,tags,n / 1,1,"1,2",1.250 / 0,1,3,800', [1.25, 800]),
    ],
)
def test_one_decimal_mark_holds_for_the_whole_file(text, expected):
    assert load_input(text, weight="n").weights.tolist() == expected


def test_conflicting_decimal_marks_are_a_question():
    assert "--decimal" in get_error("actual|score|cost|n / 1|0,9|0.5|1.250 / 0|0,2|2.5|8", weight="n", amount="cost")


def test_a_float32_overshoot_is_a_probability():
    assert load_input("actual,p_a,p_b,p_c / a,1.0000001,0,0 / b,.2,.7,.1 / c,.1,.1,.8").probabilities.shape == (3, 3)


@pytest.mark.parametrize(
    ("header", "labels", "score_sign"),
    [
        *((header, ("1", "0"), -1) for header in ("prob_no", "P(False)", "probNegative", "p_nein", "p_not_churn")),
        *((header, ("Yes", "No"), -1) for header in ("p0", "prob_0", "class_0_prob")),
        ("p0", ("spam", "ham"), -1),
        ("prob_not_spam", ("spam", "ham"), -1),
        ("p0", ("1", "-1"), -1),
        ("p1", ("Yes", "No"), 1),
        ("prob_yes", ("1", "0"), 1),
        ("no_show_prob", ("1", "0"), 1),
    ],
)
def test_a_header_names_its_class_whatever_the_labels(header, labels, score_sign):
    predictions = load_input({"churned": labels, header: [0.25, 0.75]}, positive=labels[0])
    assert (predictions.score_sign, len(predictions.warnings)) == (score_sign, score_sign < 0)


def test_a_numbered_score_names_a_class_only_if_the_scores_add_up_to_one():
    table = {"actual": ["Yes", "No"], "score_0": [0.9, 0.2]}
    assert load_input(table | {"score_1": [0.8, 0.3]}, score="score_0").score_sign == 1
    assert load_input(table | {"score_1": [0.1, 0.8]}, score="score_0").score_sign == -1
    assert list(load_input(table | {"score_1": [0.1, 0.8]}).scores) == ["score_1"]


def test_probability_columns_follow_sorted_classes_if_the_rows_confirm_it():
    predictions = load_input("target,p_ash,p_elm,p_oak / 0,.8,.1,.1 / 1,.2,.7,.1 / 2,.1,.3,.6")
    assert (predictions.labels, predictions.probabilities.argmax(axis=1).tolist()) == (("0", "1", "2"), [0, 1, 2])


@pytest.mark.parametrize(
    ("scores", "header", "threshold"),
    [
        ([0.1, 0.245, 0.25, 0.9], "score", 0.25),
        ([0.1, 0.62, 0.78, 0.9], "score", 0.7),
        ([0.1, 0.3, 0.7, 0.9], "score", None),
        ([-2.5, -0.3, 0.7, 4], "score", 0),
        ([410, 596, 603, 700], "score", 600),
        ([0.95, 0.82, 0.79, 0.1], "p0", 0.8),
    ],
)
def test_the_models_own_threshold_reproduces_its_labels(scores, header, threshold):
    predictions = load_input({"actual": [0, 1, 0, 1], "predicted": [0, 0, 1, 1], header: scores})
    assert predictions.model_threshold == threshold
    assert any("model's own" in warning for warning in predictions.warnings) == (threshold is not None)
    flagged = is_flagged(np.array(scores), 0.5 if threshold is None else threshold, predictions.score_sign)
    assert flagged.tolist() == [False, False, True, True]


def test_labels_that_match_no_threshold_are_reported():
    predictions = load_input({"actual": [0, 1, 0, 1], "predicted": [0, 1, 0, 1], "score": [0.1, 0.4, 0.6, 0.9]})
    assert predictions.model_threshold is None
    assert "disagree with 'score' at 0.5 in 2 rows" in predictions.warnings[0]


@pytest.mark.parametrize(
    "header",
    [
        "Real,Predicción,Probabilidad",
        "Tatsächlich,Vorhersage,Wahrscheinlichkeit",
        "Classe réelle,Classe prédite,Probabilité",
        "Verdadeiro,Previsão,Probabilidade",
    ],
)
def test_plain_headers_in_other_languages(header):
    actual, predicted, score = header.split(",")
    table = {"zone": [0, 1, 1], actual: [1, 0, 1], predicted: [1, 0, 0]}
    assert load_input(table).headers == {"actual": actual, "predicted": predicted}
    assert list(load_input(table | {"ratio": [0.5, 0.1, 0.2], score: [0.9, 0.2, 0.4]}).scores) == [score]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("plan,label_value,score / a,1,.9 / b,0,.2", {"actual": "label_value"}),
        ("member,churned,churn_prob / 0,1,.9 / 1,0,.2", {"actual": "churned"}),
        ("label,scores,answer / a,.4,a / b,.5,c / c,.6,b", {"actual": "label", "predicted": "answer"}),
        ("truth,imaging / yes,no / no,no / yes,yes", {"actual": "truth", "predicted": "imaging"}),
        ("actual,score,age,score / 1,.9,30,.9 / 0,.2,40,.2", {"actual": "actual"}),
        ("label,target,score / 1,1,.9 / 0,0,.6", {"actual": "label"}),
    ],
)
def test_columns_are_found_by_their_content(text, expected):
    assert load_input(text).headers == expected


@pytest.mark.parametrize(
    "text",
    [
        "inst#,actual,predicted,error,prediction / 1,2:no,2:no,,0.8 / 2,2:no,1:yes,+,0.6 / 3,1:yes,1:yes,,0.9",
        "inst#,actual,predicted,error,distribution, / 1,2:no,2:no,,0.2,*0.8 / 2,2:no,1:yes,+,*0.6,0.4 / "
        "3,1:yes,1:yes,,*0.9,0.1",
    ],
)
def test_weka_output(text):
    predictions = load_input(f"=== Predictions on test data === /  / {text}")
    assert (predictions.classes, predictions.main_scores.tolist()) == (("yes", "no"), [0.2, 0.6, 0.9])


@pytest.mark.parametrize(
    ("header", "value"),
    [("account", "12"), ("patient_id", "12"), ("PhoneID", "12"), ("Konto-ID", "12"), ("user", "@example.org")],
)
def test_personal_data_is_the_id_only_on_request(header, value):
    table = {header: [f"1{value}", f"2{value}"], "actual": [1, 0], "score": [0.9, 0.2]}
    assert load_input(table).ids is None
    assert load_input(table, id=header).headers["id"] == header


def test_no_id_leaves_the_id_out():
    assert load_input("id,actual,score / 1,1,.9 / 2,0,.2", no_id=True).ids is None


@pytest.mark.parametrize("variant", ["tea.", "ｔｅａ", "tea\N{ZERO WIDTH SPACE}"])
def test_labels_that_look_alike_stay_apart_with_a_warning(variant):
    predictions = load_input({"actual": ["tea", "tea+", "milk"], "predicted": [variant, "tea+", "milk"]})
    assert predictions.invalid_answers == (variant,)
    assert predictions.warnings == (f"'tea' and {variant!r} look alike, but the second is an invalid answer.",)
    predictions = load_input({"actual": ["tea", variant, "tee"], "predicted": ["tea"] * 3})
    assert predictions.warnings == (f"'tea' and {variant!r} look alike, but are counted as different classes.",)


def test_a_marker_that_may_be_a_third_class_is_named():
    text = "actual,predicted / Na,Na / K,Ca / Ca,Ca / K,K"
    assert "add --class Na if it is a third class" in get_error(text)
    assert load_input(text, classes="Na").labels == ("Na", "Ca", "K")


def test_uppercase_hashtags_are_not_missing():
    assert len(load_input("actual,predicted / other,#AI / news,#ML / other,other / news,news").answers) == 4


@pytest.mark.parametrize(
    "header", ["prob_of_no", "probability of 0", "negative_class_probability", "prob_falso", "probabilité_faux"]
)
def test_a_header_names_the_negative_class(header):
    assert load_input(f"actual,{header} / Yes,0.1 / No,0.8").score_sign == -1


@pytest.mark.parametrize(
    "pair", [("WAHR", "FALSCH"), ("VRAI", "FAUX"), ("VERDADERO", "FALSO"), ("positivo", "negativo")]
)
def test_a_translated_pair_has_a_positive_class(pair):
    assert load_input(f"actual;score / {pair[1]};0,1 / {pair[0]};0,8").classes == pair


def test_percentages_that_add_up_to_100_belong_to_the_classes():
    assert load_input("actual,score_0,score_1 / 1,10.5,89.5 / 0,80,20", score="score_0").score_sign == -1


def test_a_trailing_zero_beside_integers_may_be_thousands():
    text = "actual\tpredicted\tn / 1\t1\t1.250 / 0\t1\t980"
    assert "--decimal comma" in get_error(text, weight="n")
    assert load_input(text, weight="n", decimal="comma").weights.tolist() == [1250, 980]
    assert load_input(text.replace("980", "0.980"), weight="n").weights.tolist() == [1.25, 0.98]


def test_columns_that_differ_only_in_notation_count_as_one():
    assert len(load_input("y_true,actual,score / 1,1.0,0.9 / 0,0.0,0.2")) == 2


@pytest.mark.parametrize("label", ["'2:not sick'", "2:'not sick'"])
def test_quoted_weka_labels(label):
    text = f"inst#,actual,predicted,error,prediction / 1,{label},{label},,0.8 / 2,1:sick,1:sick,,0.9"
    predictions = load_input(text)
    assert (predictions.classes, predictions.main_scores.tolist()) == (("sick", "not sick"), [0.2, 0.9])
