"""Reports on two classes, recalculated before and after an analyst's edits."""

from functools import partial

import pytest
import samples
from assertions import (
    assert_checks_pass,
    assert_follows_edits,
    assert_matches_reference,
    assert_no_errors,
    build_workbook,
    list_failed_checks,
    make_sort_edit,
    recalculate_edits,
)
from engines import apply_edits, in_english, read_cached_values, recalculate_workbooks, values_match
from expected import compute_binary_reference

COSTS = {"in_cost_tp": 20, "in_cost_fp": 20, "in_cost_fn": 300, "in_cost_tn": 0}


def test_churn_gives_the_worked_values(tmp_path, churn, engine):
    path = build_workbook(tmp_path, churn, thresholds=[0.5, 0.3])
    fresh, priced, swapped = assert_follows_edits(engine, path, COSTS | {"in_objective": "cost"}, {"in_positive": "No"})
    assert [fresh[f"out_{cell}"] for cell in ("tp", "fp", "fn", "tn")] == [[3, 4], [2, 4], [2, 1], [13, 11]]
    ranking = [fresh[f"out_{key}"] for key in ("auc", "average_precision", "brier", "best_f1", "best_f1_threshold")]
    assert ranking == pytest.approx([0.893333, 0.783333, 0.11785, 0.727273, 0.47], abs=1e-6)
    assert (priced["out_cost"], priced["out_best_cost"], priced["out_chosen_threshold"]) == ([700, 460], 200, 0.27)
    assert [priced.get_cell("Finder", f"{column}19") for column in "FG"] == [1500, 400]
    assert [swapped[f"out_{cell}"][0] for cell in ("tp", "fp", "fn", "tn")] == [13, 2, 2, 3]
    assert swapped["out_auc"] == pytest.approx(fresh["out_auc"])


def test_summary_says_it_in_words(tmp_path, churn):
    path = build_workbook(tmp_path, churn)
    assert (
        'Flag 5 of 20 at 0.5: this catches 60.0% of the "Yes" cases, and 60.0% of the flags are right.'
        in read_cached_values(path).get_text("Summary")
    )
    assert "does not beat" not in read_cached_values(path).get_text("Summary")
    edits = (
        {"in_thresholds": 0.3},
        {"in_high_score_class": "No"},
        {"in_min_recall": 1, "in_max_flagged": 3},
        {"in_cost_fp": 9, "in_cost_tp": 9, "in_objective": "cost"},
    )
    lower, inverted, impossible, costly = recalculate_workbooks(
        "ironcalc", *(apply_edits(path, edit) for edit in edits)
    )
    assert "Accuracy does not beat" in lower.get_text("Summary")
    assert "AUC is under 0.5" in inverted.get_text("Summary")
    assert "No threshold meets the limits." in impossible.get_text("Summary")
    assert "flag nobody" in costly.get_text("Summary")


def test_any_edit_is_followed(tmp_path, engine):
    path = build_workbook(tmp_path, samples.make_binary_table(), actual="actual", score="score")
    assert_follows_edits(
        engine,
        path,
        {"in_thresholds": [0.2, 0, 1], "in_beta": 0.5, "in_confidence": 0.9, "in_prevalence": 0.01, "in_cost_tn": -3},
        {
            ("data_score", 3): 0.97,
            ("data_actual", 4): " yes ",
            ("data_score", 40): [0.5, 0.01],
            ("data_actual", 40): ["NO", "Yes"],
        },
        {
            ("data_score", 0): None,
            ("data_actual", 1): None,
            ("data_score", 2): [None],
            ("data_actual", 2): [None],
            "in_positive": "No",
        },
        {("data_score", 7): [-4, 250]},
        make_sort_edit("C"),
    )


@pytest.mark.parametrize("lower", [False, True])
def test_the_finder_meets_every_objective_and_limit(tmp_path, lower):
    table = samples.make_binary_table(seed=3, digits=2)
    table["score"] = [round(1 - score, 2) if lower else score for score in table["score"]]
    limits = [
        {"min_recall": 0.9},
        {"min_precision": 0.7},
        {"max_flagged": 9},
        {"max_false_alarms": 0},
        {},
        {"min_recall": 1},
        {"max_flagged": 0},
    ]
    for objective, limit in zip(("cost", "f1", "fbeta", "youden", "mcc", "precision", "recall"), limits, strict=True):
        path = build_workbook(
            tmp_path, table, actual="actual", score="score", lower_is_positive=lower, objective=objective, **limit
        )
        assert_follows_edits("ironcalc", path)


def test_a_shown_threshold_flags_the_same_rows_when_typed(tmp_path, engine):
    table = samples.make_binary_table(seed=5, digits=17)
    paths = [
        build_workbook(tmp_path, table, actual="actual", score="score", lower_is_positive=lower)
        for lower in (False, True)
    ]
    typed = [
        apply_edits(path, {"in_thresholds": float(f"{read_cached_values(path)['out_chosen_threshold']:.15g}")})
        for path in paths
    ]
    for values in recalculate_workbooks(engine, *typed):
        assert [values["out_tp"][0], values["out_fp"][0]] == [values["out_chosen_tp"], values["out_chosen_fp"]]


def test_ranking_sees_every_digit_and_thresholds_see_fifteen(tmp_path, libreoffice):
    scores = [1, 0.9999999999999998, 0.9999999999999996, 0.29999999999999993, 0.3, 3e-20, 2e-20, 1e-20, 0, 0]
    table = {"actual": ["Yes", "No", "Yes", "Yes", "No", "No", "Yes", "No", "No", "Yes"], "score": scores}
    path = build_workbook(tmp_path, table, thresholds=[0.3, 1])
    expected = compute_binary_reference(
        read_cached_values(path)
    )  # from this file, since LibreOffice saves only 15 digits
    (fresh,) = recalculate_edits(libreoffice, path, compare_sentences=False)  # engines spell 2e-20 differently
    assert_matches_reference(fresh, reference=lambda _: expected)
    assert_checks_pass(fresh)
    assert (fresh["out_tp"], fresh["out_auc"]) == ([3, 2], pytest.approx(0.58))


@in_english
@pytest.mark.parametrize("scale", [1, 100])
def test_the_score_of_a_row_that_is_left_out_changes_nothing(tmp_path, engine, scale):
    table = samples.make_binary_table()
    clean = {"actual": table["actual"], "score": [score * scale for score in table["score"]], "weight": [1] * 40}
    extra = {"actual": [None, "Yes"], "score": [sum(clean["score"]), -999], "weight": [1, 0]}
    paths = [
        build_workbook(tmp_path, rows, weight="weight")
        for rows in (clean, {key: clean[key] + extra[key] for key in clean})
    ]
    before, after = (read_cached_values(path) for path in paths)
    names = {name for name in before.names if name.startswith(("out_", "grid_")) and not name.endswith("_rows")}
    assert not {name for name in {*names, "in_thresholds"} if not values_match(before[name], after[name])}
    assert_follows_edits(engine, paths[1], {("data_actual", 40): "No"}, {("data_weight", 41): 2})


def test_a_probability_may_overshoot_by_a_rounding_error(tmp_path, engine):
    path = build_workbook(tmp_path, {"actual": ["Yes", "No", "Yes", "No"], "score": [1 + 2**-52, 0.5, 0.5, -(2**-52)]})
    fresh, beyond = recalculate_workbooks(engine, path, apply_edits(path, {("data_score", 0): 1.00001}))
    assert [values["out_brier"] for values in (read_cached_values(path), fresh)] == pytest.approx([0.125, 0.125])
    assert (sum(fresh["out_calibration_cases"]), beyond["out_brier"]) == (4, "n/a")


def test_a_row_that_cannot_be_counted_is_left_out_and_a_check_names_its_cell(tmp_path, churn, engine):
    edits = [{("data_score", 1): "high"}, {("data_actual", 1): "Maybe"}, {"Data!C27": 0.9, "Data!D27": "Yes"}]
    _, text, unknown, below = workbooks = recalculate_edits(engine, build_workbook(tmp_path, churn), *edits)
    assert_matches_reference(*workbooks)
    assert_no_errors(*workbooks)
    assert [values["out_skipped_rows"] for values in (text, unknown, below)] == [1, 1, 0]
    assert (text.get_cell("Data", "G3"), unknown.get_cell("Data", "G3")) == ("Not a number", "Unknown label")
    assert list_failed_checks(text) == {"Data has no text among its numbers": "Data!C3"}
    assert list_failed_checks(unknown) == {"Every label in Data is a known class": "Data!D3"}
    assert 'A check fails at Data!C27: "Nothing is typed below' in below.get_text("Summary")


@in_english
def test_a_bad_input_gives_no_number_and_fails_a_check(tmp_path, churn, engine):
    path = build_workbook(tmp_path, churn)
    invalid = [
        ({"in_thresholds": None}, "out_recall"),
        ({"in_thresholds": "half"}, "out_tp"),
        ({"in_beta": None}, "out_fbeta"),
        ({"in_cost_fn": "a lot"}, "out_best_cost"),
        ({"in_confidence": 95}, "out_auc_low"),
        ({"in_positive": "Maybe"}, "out_accuracy"),
        ({"in_high_score_class": None}, "out_auc"),
        ({"in_objective": "luck"}, "out_chosen_threshold"),
        ({"in_min_recall": "most"}, "out_chosen_tp"),
        ({"data_score": [None] * 20, "data_actual": [None] * 20}, "out_auc"),
    ]
    for values, (edit, name) in zip(
        recalculate_workbooks(engine, *(apply_edits(path, edit) for edit, _ in invalid)), invalid, strict=True
    ):
        shown = values[name][0] if isinstance(values[name], list) else values[name]
        assert (shown, bool(values["out_checks_ok"]), values.list_errors()) == ("n/a", False, []), edit


@in_english
def test_an_error_or_an_overwritten_formula_in_data_fails_a_check(tmp_path, churn, engine):
    def with_errors(workbook):
        workbook["Data"]["C2"] = workbook["Data"]["D3"] = "=1/0"

    path = build_workbook(tmp_path, churn)
    errors, overwritten = recalculate_workbooks(
        engine, apply_edits(path, with_errors), apply_edits(path, {"Data!E5": "Positive"})
    )
    assert (errors["out_rows"], bool(errors["out_checks_ok"])) == (18, False)
    assert {sheet for sheet, _, _ in errors.list_errors()} == {"Data"}
    assert list_failed_checks(overwritten)["Data's results agree with its inputs"] == "Data!E5"


@pytest.mark.parametrize("labels", [(">50K", "<=50K"), ("A*", "AB"), ("001", "1"), ("=1+1", "None"), ("#N/A", "?")])
def test_awkward_labels_count_correctly_and_stay_text(tmp_path, labels):
    table = samples.make_binary_table(12)
    table["actual"] = [labels[label == "No"] for label in table["actual"]]
    path = build_workbook(tmp_path, table, actual="actual", score="score", positive=labels[0])
    fresh, _ = assert_follows_edits(
        "ironcalc", path, {"in_positive": labels[1]}, reference=partial(compute_binary_reference, labels=labels)
    )
    assert fresh["data_actual"][:12] == table["actual"]


def test_one_and_true_are_one_label(tmp_path, engine):
    table = {"actual": [1, 0, 1, 0, 1], "score": [0.9, 0.6, 0.4, 0.2, 0.7]}
    typed = {"data_actual": [True, False, "1.0", "false", "TRUE"]}
    fresh, retyped = assert_follows_edits(
        engine, build_workbook(tmp_path, table), typed, reference=partial(compute_binary_reference, labels=[0, 1])
    )
    assert retyped["out_tp"] == fresh["out_tp"] == [2, 3, 2]


@pytest.mark.parametrize(
    "table",
    [
        {"actual": ["Yes"] * 3, "score": [0.1, 0.2, 0.9]},
        {"actual": ["No"] * 3, "score": [0.1, 0.1, 0.1]},
        {"actual": ["Yes"], "score": [7.0]},
        {"actual": ["Yes", "No", None, "No", "Yes"], "score": [-3e8, None, 5.0, 0.0, 12.5]},
    ],
)
def test_thin_tables_show_no_error(tmp_path, table):
    assert_follows_edits("ironcalc", build_workbook(tmp_path, table, thresholds=[0.95]), {"in_positive": "No"})


def test_predicted_labels_without_a_score(tmp_path, engine):
    table = samples.make_binary_table()
    table["guess"] = ["Yes" if score > 0.5 else "No" for score in table["score"]]
    path = build_workbook(tmp_path, table, actual="actual", predicted="guess", segment="region", amount="amount")
    assert_follows_edits(engine, path, {("data_predicted", 0): ["yes", None, "NO"], "in_positive": "No"} | COSTS)
    (unknown,) = recalculate_workbooks(engine, apply_edits(path, {("data_actual", 0): "Maybe"}))
    assert_matches_reference(unknown)
    assert list_failed_checks(unknown) == {"Every label in Data is a known class": "Data!B2"}


@pytest.mark.parametrize(
    ("engine", "weight"),
    [("ironcalc", "weight"), ("libreoffice-de", "share")],
    indirect=["engine"],
)
def test_models_segments_weights_and_amounts_work_together(tmp_path, engine, weight):
    table = samples.make_binary_table(models=3, seed=2)
    table["second"][5] = None
    options = {"score": ["score", "second", "third"], "segment": "region", "amount": "amount", "weight": weight}
    new_row = {
        ("data_" + key, 40): value
        for key, value in {
            "score": 0.6,
            "score_2": 0.1,
            "score_3": 0.5,
            "actual": "Yes",
            "weight": 2,
            "amount": 50,
            "segment": "NORTH",
        }.items()
    }
    fresh, *_ = assert_follows_edits(
        engine,
        build_workbook(tmp_path, table, actual="actual", cost_fp=200, **options),
        new_row
        | {
            ("data_score_2", 0): 0.99,
            ("data_segment", 1): None,
            ("data_weight", 2): 7,
            "in_model_thresholds": [0.4, 0.2, 0.8],
        },
        {"in_positive": "No", ("data_score_3", 3): None},
    )
    assert "incomplete rows left out of all: 1." in fresh.get_text("Models")
    assert "Too few" in fresh.get_text("Segments")


@in_english
def test_a_new_or_cleared_segment_gets_its_own_line_within_the_stated_room(tmp_path, engine):
    table = samples.make_binary_table(seed=3) | {"region": ["north", "south"] * 20}
    path = build_workbook(tmp_path, table, actual="actual", score="score", segment="region")
    typed = ["W*", None, " w* ", "east", "W*", None, 7, "a", "b"]
    _, values = assert_follows_edits(engine, path, {"data_segment": typed})
    assert values["out_segments"] == ["north", "south", "W*", "east", "7", "a", "b", "(empty)"]
    assert values["out_segment_cases"] == [15, 16, 3, 1, 1, 1, 1, 2]
    (overfull,) = recalculate_workbooks(engine, apply_edits(path, {"data_segment": [*typed, "c"]}))
    assert_matches_reference(overfull)
    assert list_failed_checks(overfull) == {"Every counted row has a line for its segment": "Data!D11"}


@in_english
@pytest.mark.parametrize(
    "header", ['="{a}" & [b]', "it's #1 @ 50%", "Result at threshold 1", "ROW", "a\x01_x0041_", "é" * 300]
)
def test_any_header_can_be_a_column_of_the_table(tmp_path, engine, header):
    table = samples.make_binary_table(8)
    path = build_workbook(tmp_path, {"actual": table["actual"], header: table["score"]}, score=header)
    (values,) = recalculate_workbooks(engine, path)
    assert_matches_reference(values)
    assert_checks_pass(values)
