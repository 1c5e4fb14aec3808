"""Header detection, label encodings, missing labels and spellings, in both forms."""

import random

from engines import values_match
from function_callers import (
    call_through_lambdas,
    call_through_xlwings,
    find_mismatches,
    find_wrong_messages,
    in_both_forms,
    make_column,
)
from input_helpers import get_error

import xlconf
from xlconf.dataset.labels import find_missing_keys


def build_call(name, actual, predicted, *arguments):
    """`actual` and `predicted` are lists of cells, or comma-separated text cells."""
    columns = (cells.split(",") if isinstance(cells, str) else cells for cells in (actual, predicted))
    return name, *(make_column(*cells) for cells in columns), *arguments


FIRST_ROW_IS_DATA = [
    (build_call("RECALL", "Yes,No,No,No", "Yes,No,No,No", "Yes"), 1),
    (build_call("RECALL", "Yes,No,No,No", "Yes,No,No,No"), 1),
    (build_call("ACCURACY_SCORE", "owl,cat,dog,dog", "fox,cat,dog,dog"), 0.75),
    (build_call("RECALL", "owl,cat,cat,dog,dog", "fox,cat,cat,dog,dog", "owl"), 0),
    (build_call("PRECISION", "owl,cat,cat,dog,dog", "fox,cat,cat,dog,dog", "fox"), 0),
    (build_call("PREVALENCE_SCORE", "spam,not spam,not spam", "spam,not spam,not spam"), 1 / 3),
    (build_call("ACCURACY_SCORE", "truth,lie,lie", "truth,lie,truth"), 2 / 3),
    (build_call("MCC_SCORE", "truth,lie,lie", "truth,lie,lie"), 1),
    (build_call("ACCURACY_SCORE", ["7", 1, 1, 2, 2], ["8", 1, 1, 2, 2]), 4 / 5),
    (build_call("RECALL", ["Yes", None], ["No", None]), 0),
]
FIRST_ROW_IS_HEADER = [
    (build_call("RECALL", "Churned?,Yes,Yes,No", "Predicted,Yes,No,No"), 1 / 2),
    (build_call("ACCURACY_SCORE", "y_true,cat,dog,dog", "forest,cat,dog,cat"), 2 / 3),
    (build_call("ACCURACY_SCORE", "Actual,No,No", "Model,No,No"), 1),
    (build_call("ACCURACY_SCORE", ["digit", 7, 1, 2, 2], ["cnn", 7, 1, 2, 1]), 3 / 4),
    (build_call("RECALL", ["y", True, True, False], ["y_hat", True, False, False]), 1 / 2),
    (build_call("ROC_AUC_SCORE", "Churned?,Yes,No,No", ["Risk", 0.5, 0.9, 0.1]), 1 / 2),
    (build_call("FPR_SCORE", "Churned?,No,No", ["Risk", 0.9, 0.1], None, 0.5), 1 / 2),
    (build_call("ACCURACY_SCORE", "actual,Yes,No,actual,Yes,No", "model,Yes,No,model,No,No"), 3 / 4),
    (build_call("ROC_AUC_SCORE", "Left?,Yes,Left?,No", ["Risk", 0.5, "Risk", 0.1]), 1),
]
STRAY_ROWS = [
    (build_call("ACCURACY_SCORE", "Left?,Yes,No,Left?,Yes,No", "Model,Yes,No,Model,No,No"), "may be a header"),
    (build_call("ACCURACY_SCORE", "Left?,Yes,No,Yes", "Yes,No,Yes,No"), "first or last row"),
    (build_call("ACCURACY_SCORE", ["digit", 3, 5, 7], [3, 5, 7, 7]), "first or last row"),
    (build_call("ACCURACY_SCORE", [2025, 1, 0, 1], [2026, 1, 0, 0]), "first or last row"),
    (build_call("FPR_SCORE", [1, 0, 1, 1, 3], [1, 1, 1, 1, 4], 1.0), "first or last row"),
    (build_call("ACCURACY_SCORE", "cat,dog,owl,Total", ["cat", "dog", "cat", 3]), "holds a title"),
    (build_call("ACCURACY_SCORE", "Q1,actual,Yes,No,Yes", "Q2,predicted,Yes,No,No"), "holds a title"),
    (build_call("ACCURACY_SCORE", "label,cat,dog,dog,owl", "label,cat,dog,cat,cat"), "holds a title"),
]
AMBIGUOUS_FIRST_ROWS = [
    (build_call("ACCURACY_SCORE", "owl,cat,cat,dog,dog", "fox,cat,cat,dog,dog"), "may be a header"),
    (build_call("RECALL", "Maybe,Yes,Yes,No,No", "Unsure,Yes,Yes,No,No", "Yes"), "may be a header"),
    (build_call("MCC_SCORE", "Species,owl" + ",cat,dog" * 10, "Forest,owl" + ",cat,dog" * 10), "may be a header"),
    (build_call("ROC_AUC_SCORE", "cat,dog,dog", ["0.9", 0.2, 0.1], "dog"), "not a number"),
    (build_call("ROC_AUC_SCORE", "Yes,No,No", ["high", 0.2, 0.1]), "not a number"),
]
DIFFERENT_ENCODINGS = [
    (build_call("ACCURACY_SCORE", [0, 1, 1, 0], [1, 2, 2, 1]), "number two classes differently"),
    (build_call("RECALL", [0, 1, 1, 0], [1, 2, 2, 1], 1.0), "number two classes differently"),
    (build_call("CONFUSION_MATRIX", [2, 1, 1], [True, False, True]), "number two classes differently"),
    (build_call("F1_SCORE", [1, 0, 1], [1, -1, 1], None, None, "macro"), "number two classes differently"),
    (build_call("ACCURACY_SCORE", [0, 1, 2, 0], [1, 2, 3, 1]), "offset by one"),
    (build_call("MCC_SCORE", [1, 2, 3, 4, 2], [0, 1, 2, 2, 1]), "offset by one"),
    (build_call("KAPPA_SCORE", [0, 1, 2] * 10, [1, 2, 2] * 9 + [1, 2, 1]), "offset by one"),
]
COMPATIBLE_ENCODINGS = [
    (build_call("WEIGHTED_KAPPA_SCORE", [0, 1, 2], [1, 2, 3], "linear", make_column(0, 1, 2, 3)), 2 / 11),
    (build_call("RECALL", [0, -100, -100, 1], [0, -100, 0, 1], -100.0), 1 / 2),
    (build_call("ACCURACY_SCORE", [0, 1, 1, 2], [0, 1, 0, 1]), 1 / 2),
    (build_call("RECALL", "Yes,No,Yes,Maybe", "Yes,No,No,No", "Maybe"), 0),
    (build_call("ACCURACY_SCORE", "label,form,label,memo", "form,form,label,memo"), 3 / 4),
    (build_call("ACCURACY_SCORE", [1, 2, 2, 1], [2, 2, 1, 1]), 1 / 2),
    (build_call("ACCURACY_SCORE", [0, 1, 2, 2], [1, 1, 2, 2]), 3 / 4),
    (build_call("ROC_AUC_SCORE", [0, 1, 1, 0], [1, 2, 2, 1]), 1),
]


@in_both_forms
def test_only_a_header_is_skipped(call_functions):
    assert find_mismatches(call_functions, FIRST_ROW_IS_DATA + FIRST_ROW_IS_HEADER + COMPATIBLE_ENCODINGS) == []


@in_both_forms
def test_an_ambiguous_first_row_or_encoding_returns_an_error_message(call_functions):
    assert find_wrong_messages(call_functions, AMBIGUOUS_FIRST_ROWS + STRAY_ROWS + DIFFERENT_ENCODINGS) == []


def test_both_forms_count_every_row_of_headerless_text_labels_or_return_the_same_message():
    rng, calls, accuracies = random.Random(0), [], []
    for _ in range(100):
        labels = rng.sample(["cat", "dog", "fox", "owl", "hen", "Yes", "No"], rng.randint(2, 6))
        pairs = [(label, rng.choice([label, *labels])) for label in rng.choices(labels, k=rng.randint(2, 7))]
        calls.append(build_call("ACCURACY_SCORE", *map(list, zip(*pairs, strict=True))))
        accuracies.append(sum(actual == predicted for actual, predicted in pairs) / len(pairs))
    results = call_through_xlwings(calls)
    assert values_match(call_through_lambdas(calls), results)
    counted = [pair for pair in zip(results, accuracies, strict=True) if not str(pair[0]).startswith("xlconf:")]
    assert len(counted) > 80
    assert values_match(*map(list, zip(*counted, strict=True)))


MISSING_MARKER_CASES = [
    (build_call("ACCURACY_SCORE", "Yes,No,NA,Yes,No", "Yes,No,Yes,No,NaN"), 2 / 3),
    (build_call("RECALL", [1, 0, "nan", 1], [1, 0, 1, "null"]), 1),
    (build_call("ACCURACY_SCORE", "No,No,NA", "No,No,No"), 1),
    (build_call("ACCURACY_SCORE", "YES,YES,NO,NA", "YES,NO,NO,NA"), 2 / 3),
    (build_call("ACCURACY_SCORE", "EU,EU,AS,NA", "EU,AS,AS,EU"), 1 / 2),  # NA is a region code
    (build_call("ACCURACY_SCORE", "cat,cat,dog,fox,NA", "cat,dog,dog,fox,cat"), 3 / 5),
    (build_call("RECALL", "cat,cat,dog,NA,NA", "cat,dog,dog,NA,cat", "NA"), 1 / 2),
    (build_call("ACCURACY_SCORE", [1, 2, "NA", 3, 3], [1, 2, 1, 3, 2]), 3 / 4),
    (build_call("ACCURACY_SCORE", "Yes,-,No,Yes,No", "Yes,No,?,No,No"), 2 / 3),
    (build_call("ROC_AUC_SCORE", [1, "None", 0, "<NA>"], [0.9, 1, 0.1, 0]), 1),
    (build_call("ROC_AUC_SCORE", "EU,AS,NA", [0.9, 0.1, 1], "EU"), 1),
]


@in_both_forms
def test_a_marker_beside_two_class_labels_is_missing(call_functions):
    assert find_mismatches(call_functions, MISSING_MARKER_CASES) == []


@in_both_forms
def test_the_functions_skip_the_markers_that_the_reader_skips(call_functions):
    rng, cases = random.Random(0), []
    for classes in (
        "Yes,No",
        "YES,NO",
        "0,1",
        "cat,dog",
        "EU,AS",
        "EMEA,APAC",
        "EU,Asia",
        "EU",
        "no",
        "a,b,c",
        "1,2,3",
    ) * 4:
        labels = classes.split(",")
        actual, predicted = (
            labels * 2 + rng.choices([*labels, "NA", "NA", "NaN", "?", "None", "<NA>"], k=3) + labels[:1]
            for _ in range(2)
        )
        missing_keys = find_missing_keys(set(actual), set(predicted))
        pairs = [p for p in zip(actual, predicted, strict=True) if missing_keys.isdisjoint(map(str.lower, p))]
        expected = sum(first == second for first, second in pairs) / len(pairs)
        cases.append((build_call("ACCURACY_SCORE", actual, predicted), expected))
    assert find_mismatches(call_functions, cases) == []


@in_both_forms
def test_a_class_has_its_most_frequent_spelling_and_an_absent_one_the_case_of_its_opposite(call_functions):
    cases = [
        ("yes,Yes,Yes,no,NO", None, ["Yes", "no"]),
        ("No,No", None, ["Yes", "No"]),
        ("POS,POS", None, ["POS", "NEG"]),
        ("nein,nein", None, ["ja", "nein"]),
        ([False, False], None, ["TRUE", "FALSE"]),
        ("True,True", None, ["True", "False"]),
        ([0, 0], True, ["TRUE", "0"]),
        ("Not Spam,Not Spam", None, ["Spam", "Not Spam"]),
        ("cat,cat", "Dog", ["Dog", "cat"]),
    ]
    tables = call_functions([build_call("CONFUSION_MATRIX", cells, cells, positive) for cells, positive, _ in cases])
    assert [[row[0].removeprefix("Actual ") for row in table[1:]] for table in tables] == [case[2] for case in cases]


@in_both_forms
def test_the_functions_refuse_the_numbering_that_evaluate_refuses(call_functions):
    cases = [
        ([0, -100, 1, 2, 1], [0, 1, 1, 2, 0], "rows to ignore"),
        ([0, -100, 1, 0, 1], [0, -100, 1, 0, 0], "rows to ignore"),
        ([0, 1, 1, 2, 1], [0, 999, 1, 2, 0], None),
        ([1, 255, 2, 3, 1], [1, 1, 2, 3, 2], "rows to ignore"),
        ([0, -1, 1, 2, 1], [0, 1, 1, 2, 0], "rows to ignore"),
        (["O", -100, "PER", "O"], ["O", "O", "PER", "PER"], "rows to ignore"),
        (["class_0", "class_1"] * 2, ["class_1", "class_2"] * 2, "offset by one"),
        (["c09x", "c10x", "c11x"] * 2, ["c08x", "c09x", "c10x"] * 2, "offset by one"),
        ([0, -1, 1, -1, 1], [0, -1, 1, 0, 0], None),
        ([200, 999, 404, 200], [200, 404, 404, 404], None),
        (["c0", "c1", "c2", "c1"], ["c1", "c1", "c2", "c1"], None),
        (["a0", "a1", "b"] * 2, ["a1", "a2", "b"] * 2, None),
    ]
    results = call_functions([build_call("ACCURACY_SCORE", actual, predicted) for actual, predicted, _ in cases])
    for result, (actual, predicted, message) in zip(results, cases, strict=True):
        table = {"actual": list(map(str, actual)), "predicted": list(map(str, predicted))}
        if message:
            assert message in str(result), actual
            assert message in get_error(table)
        else:
            assert values_match(result, xlconf.evaluate(table)["accuracy"]), actual
