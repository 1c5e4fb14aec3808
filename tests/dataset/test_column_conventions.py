from pathlib import Path

import numpy as np
import pytest
from input_helpers import get_error, load_input

# Four cases: two positive ones scored 0.9 and 0.4, then two negative ones scored 0.7 and 0.2.
SCORES = [0.9, 0.4, 0.7, 0.2]
TWO_CLASSES = {
    "scikit-learn": ("y_true,y_pred,y_prob", "{y},{predicted},{p}"),
    "prediction as a score": ("target,prediction", "{y},{p}"),
    "tidymodels": (".pred_class,.pred_no,.pred_yes,left", "{predicted_word},{q},{p},{word}"),
    "H2O": ("predict,p0,p1,left", "{predicted},{q},{p},{y}"),
    "KNIME": ("member,left,P (left=no),P (left=yes),Prediction (left)", "{other},{word},{q},{p},{predicted_word}"),
    "SAS": (",P_left0,P_left1,left,member", "{n},{q},{p},{y},{other}"),
    "RapidMiner": ("left,confidence(yes),confidence(no),prediction(left)", "{word},{p},{q},{predicted_word}"),
    "Azure ML": ("left,Scored Labels,Scored Probabilities", "{y},{predicted},{p}"),
    "Spark": ("label,rawPrediction,probability,prediction", '{y}.0,"[-2.5,2.5]","[{q},{p}]",{predicted}.0'),
    "PyCaret": ("left,prediction_label,prediction_score", "{word},{predicted_word},{confidence}"),
    "PyCaret, raw": ("left,prediction_label,prediction_score_0,prediction_score_1", "{y},{predicted},{q},{p}"),
    "Weka": ("actual,prediction,dist_0,dist_1", "{y}.0,{predicted}.0,{q},{p}"),
    "DataRobot": ("left,left_yes_PREDICTION,left_no_PREDICTION", "{word},{p},{q}"),
    "bare classes": ("no,yes,truth", "{q},{p},{word}"),
    "bare truth values": ("False,True,label", "{q},{p},{y}"),
    "a feature called score": ("home_score,probability,won", "{n},{p},{y}"),
    "an honest prediction_score": ("actual,prediction_label,prediction_score", "{y},{predicted},{p}"),
    "a score behind the labels": ("ratio,risk,predicted,actual", "0.{n}5,{p},{predicted},{y}"),
    "a truth that sounds like a score": ("at_risk,score", "{y},{p}"),
    "another language": ("Kunde,Wert,Ergebnis", "K{n},{p},{y}"),
}


def make_table_text(header, row):
    lines = [header]
    for n, (y, p) in enumerate(zip([1, 1, 0, 0], SCORES, strict=True)):
        predicted, q, word = int(p >= 0.5), round(1 - p, 1), ["no", "yes"]
        cells = {"word": word[y], "predicted_word": word[predicted], "confidence": max(p, q), "other": word[n % 2]}
        lines.append(row.format(n=n, y=y, p=p, q=q, predicted=predicted, **cells))
    return "\n".join(lines)


@pytest.mark.parametrize("tool", TWO_CLASSES)
def test_two_class_conventions(tool):
    predictions = load_input(make_table_text(*TWO_CLASSES[tool]))
    assert predictions.main_scores.tolist() == SCORES
    assert (predictions.actual == predictions.positive_index).tolist() == [True, True, False, False]
    assert (predictions.predicted, predictions.score_sign) == (None, 1)


@pytest.mark.parametrize("tool", [tool for tool in TWO_CLASSES if tool != "Spark"])  # vectors have no total
def test_totals_under_the_numbers_change_nothing(tool):
    header, row = TWO_CLASSES[tool]
    totals = ["2.2" if cell in ("{p}", "{q}", "{confidence}") else "" for cell in row.split(",")]
    predictions = load_input(f"{make_table_text(header, row)} / {','.join(totals)}")
    assert (predictions.main_scores[predictions.is_complete].tolist(), predictions.score_sign) == (SCORES, 1)


def test_the_example_needs_no_option():
    predictions = load_input(Path(__file__).parents[2] / "examples" / "churn.csv")
    assert predictions.headers == {"actual": "Churned?", "id": "Customer"}
    assert (list(predictions.scores), predictions.classes, len(predictions)) == (["Churn score"], ("Yes", "No"), 20)


@pytest.mark.parametrize("scale", [np.log, lambda confidence: confidence - 0.5, lambda confidence: 10 * confidence])
def test_a_confidence_on_any_scale_is_told_from_a_score(scale):
    random = np.random.default_rng(0)
    truth = random.random(500) < 0.4
    probability, other = 1 / (1 + np.exp(0.8 - 1.6 * truth - random.normal(size=(2, 500))))
    labelled = {"actual": truth, "predicted": probability >= 0.5}
    assert "may be the confidence" in get_error(labelled | {"score": scale(np.maximum(probability, 1 - probability))})
    assert load_input(labelled | {"score": scale(other)}).main_scores.tolist() == scale(other).tolist()


@pytest.mark.parametrize("codes", [(-1, 1), (1, 2)])
def test_two_classes_numbered_differently_are_not_three(codes):
    coded = {"actual": [0, 1, 1], "predicted": [*codes, codes[1]]}
    assert "number two classes differently" in get_error(coded)
    assert len(load_input(coded, classes=sorted({0, 1, *codes})).labels) == 3


def test_confidence_is_converted_for_either_positive_class():
    predictions = load_input(
        make_table_text("left,Label,Score", "{y},{predicted},{confidence}"), actual="left", positive="0"
    )
    assert predictions.main_scores.tolist() == [0.1, 0.6, 0.3, 0.8]
    assert "confidence" in predictions.warnings[0]


@pytest.mark.parametrize(
    ("header", "row", "advice"),
    [
        ("actual,score,probability", "{y},{p},{q}", "'score' (0.9, 0.4, 0.7), 'probability' (0.1, 0.6, 0.3)"),
        ("actual,score_0,score_1", "{y},{p},{confidence}", "--score score_0"),
        ("actual,home_score,margin", "{y},{n},-{p}", "'margin'"),
        ("actual,p0,p1,score", "{y},{q},{p},0.{n}5", "--score score"),
        ("left,member,score", "{y},{other},{p}", "--actual left"),
        ("label,target,score", "{y},{predicted},{p}", "--actual label"),
        ("left,Label,Score", "{y},{predicted},{confidence}", "--actual left"),
        ("actual,predicted,score", "{y},{predicted},{confidence}", "may be the confidence"),
        ("actual,predicted,score", "{y},{predicted},{confidence}e2", "may be the confidence"),
        ("actual,predicted,confidence", "{y},{predicted},{confidence}e1", "may be the confidence"),
        ("actual,confidence", "{y},{confidence}", "is never below 0.5"),
        ("actual,predicted,score", "{y},{predicted},{q}", "--lower-is-positive"),
        ("actual,prediction", "{y},{n}", "--score prediction or --predicted prediction"),
        ("actual,rf_pred,svm_pred", "{y},{predicted},{y}", "--predicted svm_pred"),
        ("actual,age", "{y},4{n}", "Name it with --score or --predicted"),
        ("score,model", "{p},forest", "Name it with --actual"),
        ("actual,score,score", "{y},{p},{q}", "2 columns called 'score'"),
        ("0.35,1", "{p},{y}", "no header row"),
    ],
)
def test_doubt_is_a_question(header, row, advice):
    assert advice in get_error(make_table_text(header, row))


def test_a_feature_beside_predicted_labels_is_not_the_score():
    predictions = load_input(make_table_text("actual,predicted,ratio", "{y},{predicted},0.{n}5"))
    assert (predictions.scores, predictions.predicted.tolist()) == ({}, [1, 0, 1, 0])


def test_predicted_alone_sets_the_score_aside():
    text = make_table_text("actual,predicted,score", "{y},{predicted},{p}")
    assert load_input(text, predicted="predicted").scores == {}
    assert load_input(text, predicted="predicted", score="score").predicted is None


def test_options_ignore_case_and_spaces_and_suggest_a_header():
    text = make_table_text(" Model  A ,Model B,Left?", "{p},{q},{word}")
    assert list(load_input(text, score=["model b", "MODEL A "], actual="left?").scores) == ["Model B", "Model A"]
    assert "Did you mean --score 'Model B'?" in get_error(text, score="Modle B")
    assert "named twice" in get_error(text, score=["Model A", "model a"])


def test_a_header_that_names_a_class_gives_the_direction():
    text = "actual,p_spam,p_ham / spam,0.9,0.1 / ham,0.2,0.8"
    assert load_input(text, score="p_spam").classes == ("spam", "ham")
    assert load_input(text, score="p_spam", positive="ham").score_sign == -1
    assert list(load_input(text, positive="HAM").scores) == ["p_ham"]
    assert "different classes" in get_error(text, score=["p_spam", "p_ham"], positive="spam")
    predictions = load_input("actual,p_no / yes,0.1 / no,0.8")
    assert (predictions.classes, predictions.score_sign) == (("yes", "no"), -1)


def test_numbered_models_are_not_classes():
    predictions = load_input(
        make_table_text("actual,score_0,score_1", "{y},{p},{confidence}"), score=["score_0", "score_1"]
    )
    assert predictions.score_sign == 1


def test_labels_with_signs_match_their_columns():
    assert list(load_input("truth,.pred_<=50K,.pred_>50K / >50K,0.2,0.8 / <=50K,0.6,0.4", positive=">50K").scores) == [
        ".pred_>50K"
    ]
    assert list(load_input("truth,p_-1,p_1 / 1,0.2,0.8 / -1,0.6,0.4").scores) == ["p_1"]


def test_a_sorted_file_is_judged_by_all_its_rows():
    predictions = load_input("left,prediction / " + "no,0 / " * 1500 + "yes,0.5 / yes,1")
    assert (predictions.labels, predictions.main_scores[-2]) == (("no", "yes"), 0.5)


THREE = "cat,dog,0.1,0.3,0.6 / dog,dog,0.2,0.1,0.7 / bird,cat,0.25,0.5,0.25"


@pytest.mark.parametrize("shape", ["{}", "p_{}", ".pred_{}", "{} probability", "confidence({})", "P (actual={})"])
def test_a_probability_column_per_class(shape):
    predictions = load_input(
        f"actual,predicted,{shape.format('cat')},{shape.format('bird')},{shape.format('dog')} / {THREE}"
    )
    assert (predictions.labels, predictions.positive_index, predictions.scores) == (("bird", "cat", "dog"), None, {})
    assert predictions.predicted.tolist() == [2, 2, 1]
    assert predictions.probabilities[0].tolist() == [0.3, 0.1, 0.6]


@pytest.mark.parametrize("header", ["actual,a,b,c", "actual,p_a,p_b,p_c"])
def test_a_class_that_never_occurs_keeps_its_column(header):
    assert load_input(f"{header} / a,0.7,0.2,0.1 / b,0.3,0.4,0.3").labels == ("a", "b", "c")


def test_one_class_against_the_rest():
    predictions = load_input(f"actual,predicted,cat,bird,dog / {THREE}", positive="Dog")
    assert (predictions.classes, predictions.main_scores.tolist()) == (("dog", "not dog"), [0.6, 0.7, 0.25])
    assert (predictions.predicted, predictions.probabilities) == (None, None)
    predictions = load_input("actual,predicted,confidence / a,b,0.5 / b,b,0.9 / c,a,0.4", positive="b")
    assert (predictions.positive_index, predictions.scores, predictions.predicted.tolist()) == (1, {}, [1, 1, 0])


def test_probabilities_bear_totals_and_rounding_errors():
    predictions = load_input(
        f"actual,predicted,cat,bird,dog / {THREE} / cat,cat,1.0000000000000002,0,0 / ,,1.55,0.9,1.55"
    )
    assert (predictions.probabilities.shape, predictions.is_complete.tolist()) == ((4, 3), [True] * 4)


def test_probability_options_may_contain_equals_signs():
    text = "actual,P (k=1),x,z / >=5,0.5,0.25,0.25 / b,0.2,0.7,0.1 / c,0.1,0.1,0.8"
    predictions = load_input(text, probability=[">=5=P (k=1)", "c=z", "b=x"])
    assert (predictions.labels, predictions.probabilities[1].tolist()) == ((">=5", "b", "c"), [0.2, 0.7, 0.1])


def test_probabilities_are_checked():
    text = "actual,predicted,p_a,p_b,p_c / a,a,0.33,0.33,0.33 / b,c,0.1,0.2,0.7 / c,c,"
    assert load_input(text + "0.1,,0.8").is_complete.all()  # a predicted label needs no probabilities
    assert "row 4: the probabilities in 'p_a', 'p_b', 'p_c' add up to 0.9" in get_error(text + "0.1,0.1,0.7")
    assert load_input(text + "0.1,0.1,0.7", predicted="predicted").probabilities is None
    assert "no probability column for 'd'" in get_error(text + "0.1,0.1,0.8 / d,a,0.5,0.5,0")
    named = {"a": "p_a", "b": "p_b", "c": "p_c"}
    assert "row 4, column 'p_a': '-0.1' is not a probability" in get_error(text + "-0.1,0.3,0.8", probability=named)


def test_a_vector_takes_sorted_classes_only_if_the_rows_bear_that_out():
    probabilities = np.array([[0.2, 0.8], [0.9, 0.1], [0.4, 0.6]])
    actual = ["yes", "no", "yes"]
    assert load_input({"actual": actual, "proba": probabilities}).main_scores.tolist() == [0.8, 0.1, 0.6]
    assert "--class no --class yes" in get_error({"actual": actual, "proba": probabilities[:, ::-1]})
    assert load_input({"actual": actual, "proba": probabilities[:, ::-1]}, classes=["yes", "no"]).main_scores[0] == 0.8


def test_vectors_of_several_models():
    probabilities = np.array([[0.2, 0.8], [0.9, 0.1]])
    predictions = load_input(
        {"actual": [1, 0], "a": probabilities, "b": probabilities[::-1], "c": probabilities[:, :1]},
        score=["a", "b", "c"],
    )
    assert {header: score[0] for header, score in predictions.scores.items()} == {"a[1]": 0.8, "b[1]": 0.1, "c": 0.2}


def test_vectors_of_unequal_length_are_refused():
    assert "row 3, column 'probability'" in get_error("label,probability / 1,[0.2 0.8] / 0,[0.9]")


@pytest.mark.parametrize(
    ("header", "taken"),
    [("id", "id"), ("Customer ID", "Customer ID"), ("", "Column 1"), ("email", None), ("name", None)],
)
def test_ids_come_only_from_a_column_that_names_rows(header, taken):
    assert load_input(make_table_text(f"{header},actual,score", "r{n},{y},{p}")).headers.get("id") == taken
