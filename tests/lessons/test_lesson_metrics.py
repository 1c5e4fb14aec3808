"""A student types in the yellow cells; every metric and sentence follows, in every engine."""

from functools import cache

import pytest
from engines import apply_edits, find_stale_cells, read_cached_values, recalculate_workbooks, values_match
from lesson_files import compile_lesson, read_lesson, save_lesson
from lesson_reference import find_wrong_values

from xlconf.lessons import LESSON_NAMES

WORKED_EXAMPLES = {
    "churn": {
        "out_tp": [3, 4],
        "out_fp": [2, 4],
        "out_fn": [2, 1],
        "out_tn": [13, 11],
        "out_accuracy": [0.8, 0.75],
        "out_precision": [0.6, 0.5],
        "out_recall": [0.6, 0.8],
        "out_f1": [0.6, 0.615],
        "out_specificity": [0.867, 0.733],
        "out_baseline": 0.75,
        "out_fpr": [0.133, 0.267],
        "out_plan_cost": [700, 460, 400, 1500],
        "out_best_cost": 200,
        "out_best_cost_threshold": 0.27,
        "out_best_f1": 0.727273,
        "out_best_f1_threshold": 0.47,
    },
    "spam": {
        "out_matrix": [[870, 30], [10, 90]],
        "out_accuracy": 0.96,
        "out_baseline": 0.9,
        "out_precision": 0.75,
        "out_recall": 0.9,
        "out_usual_fbetas": [0.776, 0.818, 0.865],
        "out_plain_mean": 0.55,
        "out_harmonic_mean": 0.182,
    },
    "fraud": {
        "out_cases": 10_000,
        "out_tp": [80, 0],
        "out_fp": [420, 0],
        "out_fn": [120, 200],
        "out_tn": [9380, 9800],
        "out_accuracy": [0.946, 0.98],
        "out_precision": [0.16, None],
        "out_recall": [0.4, 0],
        "out_f1": [0.229, 0],
    },
    "multiclass": {
        "out_matrix": [[765, 105, 30], [25, 65, 0], [10, 0, 0]],
        "out_class_support": [900, 90, 10],
        "out_class_f1": [0.9, 0.5, 0],
        "out_macro_f1": 0.467,
        "out_weighted_f1": 0.855,
        **dict.fromkeys(("out_micro_precision", "out_micro_recall", "out_micro_f1", "out_accuracy"), 0.83),
    },
    "roc": {"out_auc": 0.893333, "out_average_precision": 0.783333, "out_brier": 0.11785, "out_pairs_right": 67},
}
SPAM_TOTALS = ("in_emails", "in_spam", "in_flagged", "in_flagged_rightly")

# Each case: the edits, and text that the lesson must then show.
VALID_EDITS = {
    "churn as written": ({}, ["model's 80.0% beats that", "costs less than threshold 0.5, $460 against $700"]),
    "churn dear offer": (
        {"in_cost_tp": 400, "in_cost_fp": 400, "in_thresholds": [1, 0.47], "in_min_recall": 1, "in_customer": "C07"},
        ["only equals that", "costs more than", "No threshold is cheaper than flagging nobody", "No score meets both"],
    ),
    "churn ties and no limits": (
        {"data_score": [0.47, 0, 1, 0.47], "data_actual": ["yes"], "in_min_recall": None, "in_max_false_alarms": None},
        ["Your floor and cap choose 1."],
    ),
    "churn nobody leaves": ({"data_actual": ["No"] * 20}, ["recall is n/a", "falls short of that"]),
    "churn everybody leaves": ({"data_actual": ["Yes"] * 20}, ["everybody churns is 100.0% accurate"]),
    "spam as written": ({}, ["[[870, 30], [10, 90]]", "96.0% beats the 90.0% of calling everything ham"]),
    "spam ham is positive": (
        {"in_positive": "Ham", "in_orientation": "Textbook", "in_beta": 0.5},
        ["(TP 870, FP 10, FN 30, TN 90)", "precision 75.0% and recall 90.0%", "gives precision more weight"],
    ),
    "spam mostly spam": (
        {"in_spam": 900, "in_beta": 1, "in_orientation": "Textbook"},
        ["falls short of the 90.0% of calling everything spam", "weighs both alike"],
    ),
    "spam zeros": (dict.fromkeys((*SPAM_TOTALS, "in_precision", "in_recall"), 0), ["With both at 0"]),
    "fraud as written": ({}, ["Cost favours the model", "Accuracy favours flagging nothing", "lean on recall"]),
    "fraud dear alarms": (
        {"in_fp": 20, "in_cost_fp": 2000, "in_prevalence": 0.5},
        ["Cost favours flagging nothing", "Accuracy favours the model", "lean on precision"],
    ),
    "fraud level": ({"in_fp": 80, "in_cost_fn": 10}, ["equally accurate, at", "Cost favours neither", "cost the same"]),
    "fraud zeros": (
        dict.fromkeys(("in_tp", "in_fp", "in_fn", "in_tn", "in_cost_fp", "in_cost_fn", "in_prevalence"), 0),
        ["Errors cost nothing", "Precision there is n/a"],
    ),
    "multiclass as written": ({}, ["(810 + 45 + 0) / 1,000 = 85.5%", "Every class occurs"]),
    "multiclass absent class": ({"in_matrix": [90, 10, 0, 10, 40, 0, 0, 0, 0]}, ["= 56.7%", "macro F1 of 85.0%"]),
    "multiclass only predicted": ({("in_matrix", 6): 0}, ["A class with no tickets"]),
    "multiclass zeros": ({"in_matrix": [0] * 9}, ["The matrix is empty"]),
    "roc as written": ({}, ["67 of 75 pairs", "the matrices are the same", "favours A"]),
    "roc all tied": (
        {"data_score": [0.5] * 20, "data_a": [0, 1], "in_threshold": 1},
        ["no better than the 0.5", "the matrices differ", "favours B", "Model B flags nobody"],
    ),
    "roc one stays": ({"data_actual": ["Yes", "No", *["Yes"] * 18], ("data_score", 2): 0.91}, ["worse than the 0.5"]),
    "roc one class": ({"data_actual": ["No"] * 20}, ["There is no AUC", "There are no pairs"]),
}
INVALID_EDITS = {
    "churn empty score": {("data_score", 1): None},
    "churn odd outcome": {("data_actual", 1): "Maybe"},
    "churn empty cost": {"in_cost_fn": None},
    "churn text threshold": {"in_thresholds": ["half"]},
    "churn unknown customer": {"in_customer": "C99"},
    "spam more right than flagged": {"in_flagged": 80},
    "spam more right than spam": {"in_spam": 80},
    "spam too few emails": {"in_emails": 120},
    "spam empty class": {"in_positive": None},
    "spam zero beta": {"in_beta": 0},
    "fraud text count": {"in_tp": "eighty"},
    "fraud negative count": {"in_fn": -1},
    "fraud prevalence of 5": {"in_prevalence": 5},
    "multiclass empty cell": {("in_matrix", 4): None},
    "multiclass half a ticket": {("in_matrix", 8): 0.5},
    "roc text score": {"data_score": ["high"]},
    "roc empty probability": {("data_b", 11): None},
}


def get_lesson_name(case):
    return case.split()[0]


@cache
def save_cases():
    edits_by_case = {case: edits for case, (edits, _) in VALID_EDITS.items()} | INVALID_EDITS
    paths = {
        case: apply_edits(save_lesson(get_lesson_name(case)), edits) if edits else save_lesson(get_lesson_name(case))
        for case, edits in edits_by_case.items()
    }
    key, wrong_answers = read_lesson("spam", True)["in_answers"], ["many", None, " ", 46_000]
    correct_answers = [f"{round(100 * key[4])}%", round(100 * key[5]), *key[6:9], key[9].lower()]
    paths["spam answered"] = apply_edits(save_lesson("spam"), {"in_answers": wrong_answers + correct_answers})
    return paths | {f"{name} key": save_lesson(name, True, 7) for name in LESSON_NAMES}


@cache
def recalculate_cases(engine):
    """In one call, since LibreOffice is slow to start."""
    return dict(zip(save_cases(), recalculate_workbooks(engine, *save_cases().values()), strict=True))


@pytest.mark.parametrize("name", LESSON_NAMES)
def test_the_worked_example_values_appear(engine, name):
    shown = recalculate_cases(engine)[f"{name} as written"]
    assert {
        key: shown[key] for key, expected in WORKED_EXAMPLES[name].items() if not _rounds_to(shown[key], expected)
    } == {}


def _rounds_to(shown, expected):
    if isinstance(expected, list):
        return all(_rounds_to(*pair) for pair in zip(shown, expected, strict=True))
    return values_match(shown, expected) or round(shown, max(3, len(str(expected)) - 2)) == expected


@pytest.mark.parametrize("case", [f"{name} {version}" for name in LESSON_NAMES for version in ("as written", "key")])
def test_cached_values_are_the_recalculated_ones(engine, case):
    assert (
        find_stale_cells(
            read_cached_values(save_cases()[case]), recalculate_cases(engine)[case], not engine.endswith("-de")
        )
        == []
    )


@pytest.mark.parametrize("case", VALID_EDITS)
def test_metrics_and_sentences_follow_the_yellow_cells(engine, case):
    shown = recalculate_cases(engine)[case]
    assert shown["out_checks_ok"]
    assert shown.list_errors() == []
    assert find_wrong_values(get_lesson_name(case), shown) == {}
    text = "\n".join(map(shown.get_text, shown.sheets))
    to_decimal_point = str.maketrans(",", ".")
    assert [
        words
        for words in VALID_EDITS[case][1]
        if words.translate(to_decimal_point) not in text.translate(to_decimal_point)
    ] == []


@pytest.mark.parametrize("case", INVALID_EDITS)
def test_an_invalid_input_leaves_no_metric_or_live_sentence(engine, case):
    shown, before = recalculate_cases(engine)[case], recalculate_cases(engine)[f"{get_lesson_name(case)} as written"]
    assert not shown["out_checks_ok"]
    assert shown.list_errors() == []
    for sheet in shown.sheets.keys() - {"Classic", "Exercises", "Checks", "Workings"}:
        assert shown.get_cell(sheet, "A3").startswith("A check fails")
        remaining = [
            shown.sheets[sheet].get(position)
            for position in list_formula_cells(get_lesson_name(case), sheet)
            if position != (3, 1)
        ]
        assert set(remaining) <= {None, "n/a"}
    assert shown.get_text("Exercises") == before.get_text("Exercises")


def test_the_status_line_names_the_invalid_cell(engine):
    shown = recalculate_cases(engine)
    assert shown["churn empty score"].get_cell("Lesson", "A3").startswith("A check fails at Classic!B3:")
    assert shown["multiclass empty cell"].get_cell("Lesson", "A3").startswith("A check fails at Lesson!C10:")


def list_formula_cells(name, sheet):
    return [position for position, cell in compile_lesson(name).sheets[sheet].cells.items() if cell.formula]


def test_marking_is_the_same_in_every_engine(engine):
    shown = recalculate_cases(engine)
    assert [shown[f"{name} key"]["out_score"] for name in LESSON_NAMES] == [10, 10, 9, 9, 7]
    assert shown["spam answered"]["out_marks"] == [0, None, None, 0, 1, 1, 1, 1, 1, 1]
    hints = ["Type a number, without words.", None, None, "A share lies between 0 and 1. Begin a fraction with =."]
    assert shown["spam answered"]["out_hints"][:4] == hints
