"""Seeded sequences of real edits in a running LibreOffice. XLCONF_EDIT_SEEDS=N runs N seeds instead of one."""

import os
import re
from random import Random

import data_edits
import pytest
import samples
from data_edits import FIRST_ROW, UNSUPPORTED_EDITS, Editor, list_supported_edits
from expected import (
    compute_binary_reference,
    find_mismatches,
    make_label_key,
    read_counted_rows,
)
from expected_multiclass import compute_multiclass_reference
from uno_client import LiveWorkbook, NamedValues, format_address, start_driver

import xlconf
from xlconf.renderers.xlsx import save_workbook
from xlconf.templates import build_template

SEEDS = range(int(os.environ.get("XLCONF_EDIT_SEEDS", "1")))
YES_NO, PETS = ["Yes", "No"], ["cat", "dog", "bird"]
PROBABILITIES = {label: f"p{index}" for index, label in enumerate(PETS)}
REPORT_OPTIONS = {
    "binary": {"score": "score"},
    "two_models": {"score": ["score", "second"], "segment": "region", "weight": "weight", "amount": "amount"},
    "binary_labels": {"predicted": "predicted"},
    "multiclass_labels": {"predicted": "predicted", "segment": "region"},
    "multiclass_probabilities": {"probability": PROBABILITIES, "segment": "region", "weight": "weight"},
    "multiclass_both": {"predicted": "predicted", "probability": PROBABILITIES},
}
KINDS = [*REPORT_OPTIONS, "binary_template", "multiclass_template"]


@pytest.fixture(scope="module")
def call_driver():
    with start_driver() as call_driver:
        yield call_driver


def open_editor(call_driver, directory, kind, seed, row_count=60):
    path, labels = directory / "report.xlsx", PETS if kind.startswith("multiclass") else YES_NO
    if kind in REPORT_OPTIONS:
        if labels == PETS or kind == "binary_labels":
            table = samples.make_multiclass_table(labels, row_count, seed, probabilities=True)
        else:
            table = samples.make_binary_table(row_count, seed, digits=2 if row_count < 100 else 3, models=2)
        options = REPORT_OPTIONS[kind]
        if "predicted" not in options:
            table.pop("predicted", None)
        if kind.endswith("labels"):
            table = {name: table[name] for name in ("actual", "predicted", "region")}
        if "score" in options:
            options = options | {"thresholds": [0.5] if kind == "binary" else [0.5, 0.3]}  # fewer columns open faster
        xlconf.build(table, path, actual="actual", spare_rows=8, **options)
    else:
        save_workbook(build_template(kind.removesuffix("_template"), row_count + 8), path)
    editor = Editor(LiveWorkbook(call_driver, path), labels, Random(f"{kind} {seed}"))
    if kind not in REPORT_OPTIONS:
        rows = [[editor.make_value(column) for column in editor.input_columns] for _ in range(row_count)]
        editor.apply_edit("write_values", editor.format_inputs(FIRST_ROW, row_count + 1), rows)
        editor.workbook.read_state()
    return editor


def save_and_reopen(editor, path):
    call_driver = editor.workbook.call_driver
    call_driver("save_workbook", str(path))
    return Editor(LiveWorkbook(call_driver, path), editor.labels, editor.random)


def find_wrong_results(editor):
    values = editor.workbook.values
    if "in_positive" in values:
        mismatches = find_mismatches(values, compute_binary_reference(values))
    else:
        class_count = len(editor.labels)  # a template has blank lines for more classes
        values = NamedValues(
            values | {name: values[name][:class_count] for name in values if name.startswith("out_class_")}
        )
        values["out_matrix"] = [row[:class_count] for row in values["out_matrix"][:class_count]]
        mismatches = find_mismatches(values, compute_multiclass_reference(values))
    if "out_segments" in values:  # the reference evaluates only the segments that have a line
        rows = read_counted_rows(values, set(map(make_label_key, editor.labels)))
        names = {row["segment"] or "(empty)" for row in rows}
        if not names <= set(values["out_segments"]):
            mismatches["segments"] = values["out_segments"], names
    return mismatches


def assert_edits_followed(editor):
    workbook = editor.workbook
    workbook.read_state()
    history = "\n".join(workbook.history)
    assert workbook.list_failed_checks() == [], history
    assert find_wrong_results(editor) == {}, history
    bounds = {name: [span[0], FIRST_ROW, span[-1], workbook.last_row] for name, span in workbook.input_columns.items()}
    assert workbook.name_bounds == bounds, history


def run_supported_edit(editor, edit):
    for _ in edit(editor) or ():
        assert_edits_followed(editor)
    assert_edits_followed(editor)


def run_unsupported_edit(editor, edit):
    """The results equal the reference, or the check that Summary shows names the cell and a fix. Undo restores them."""
    workbook = editor.workbook
    workbook.call_driver("clear_undo_steps")
    cell_pattern = edit(editor)
    workbook.read_state()
    history = "\n".join(workbook.history)
    if failed_checks := workbook.list_failed_checks():
        _, cell, fix = failed_checks[0]
        assert re.fullmatch(f"Data!{cell_pattern}", cell or "") and fix, f"{failed_checks}\n{history}"
        assert not workbook.values["out_checks_ok"], history
    else:
        assert find_wrong_results(editor) == {}, history
    editor.apply_edit("undo_edits", workbook.call_driver("count_undo_steps"))
    assert_edits_followed(editor)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_edits_give_the_reference_values_or_fail_a_check(call_driver, tmp_path, kind, seed):
    editor = open_editor(call_driver, tmp_path, kind, seed)
    supported_edits = list_supported_edits(editor.workbook)
    edits = [*supported_edits, *UNSUPPORTED_EDITS]
    for edit in editor.random.sample(edits, len(edits)):
        (run_supported_edit if edit in supported_edits else run_unsupported_edit)(editor, edit)

    # Covers the cells that no out_ name has, such as chart points.
    run_supported_edit(editor, data_edits.delete_rows)
    assert (call_driver("list_errors"), call_driver("find_stale_rows")) == ([], [])


@pytest.mark.parametrize("seed", SEEDS)
def test_edits_are_followed_after_saving_and_reopening(call_driver, tmp_path, seed):
    editor = open_editor(call_driver, tmp_path, "two_models", seed)
    for edit in (data_edits.move_first_row_inputs, data_edits.delete_rows, data_edits.type_new_segment):
        run_supported_edit(editor, edit)
    editor = save_and_reopen(editor, tmp_path / "saved.xlsx")
    assert_edits_followed(editor)
    for edit in (data_edits.paste_column, data_edits.sort_rows):
        run_supported_edit(editor, edit)
    run_unsupported_edit(editor, data_edits.delete_cells)


def test_copying_formulas_repairs_an_inserted_row(call_driver, tmp_path):
    editor = open_editor(call_driver, tmp_path, "multiclass_labels", 0)
    workbook, (first, *_, last) = editor.workbook, editor.workbook.formula_columns
    editor.apply_edit("insert_rows", 10, 1)
    editor.fill_row(10)
    workbook.read_state()
    assert workbook.list_failed_checks()[0][:2] == (
        "Every row of Data has its formulas",
        f"Data!{format_address(first, 10)}",
    )
    editor.apply_edit("copy_range", format_address(first, 5, last), format_address(first, 10))
    assert_edits_followed(editor)


def test_a_cut_below_a_vacated_row_is_followed_or_names_its_fix(call_driver, tmp_path):
    """LibreOffice 25.2 makes the formulas below a gap follow the cut, until it parses them again."""
    editor = open_editor(call_driver, tmp_path, "binary", 0)
    editor.apply_edit("move_range", "A60:XFD60", "A68")
    editor.apply_edit("move_range", "B61:C61", "B66")
    editor.workbook.read_state()
    fixes = [fix for _, cell, fix in editor.workbook.list_failed_checks() if cell]
    assert any("save, reopen" in fix for fix in fixes) or find_wrong_results(editor) == {}
    editor = save_and_reopen(editor, tmp_path / "saved.xlsx")
    call_driver("recalculate_all")
    assert_edits_followed(editor)


def test_a_partial_cut_and_its_undo_are_followed_or_name_the_row(call_driver, tmp_path):
    """A cut can separate formulas that read each other by address. LibreOffice 25.2 leaves a row stale on undo."""
    editor = open_editor(call_driver, tmp_path, "binary", 0)
    workbook = editor.workbook
    (label_column,) = workbook.input_columns["data_actual"]
    for first_column, last_column in ((1, workbook.formula_columns[-2]), (label_column, label_column)):
        source, target = format_address(first_column, 9, last_column), format_address(first_column, 64)
        for edit, row in ((("move_range", source, target), 64), (("undo_edits", 1), 9)):
            editor.apply_edit(*edit)
            workbook.read_state()
            if failed_checks := workbook.list_failed_checks():
                assert re.fullmatch(rf"Data![A-Z]{row}", failed_checks[0][1]), failed_checks
            else:
                assert find_wrong_results(editor) == {}, workbook.history
        call_driver("recalculate_all")
        assert_edits_followed(editor)


def test_edits_are_followed_at_30000_rows(call_driver, tmp_path):
    editor = open_editor(call_driver, tmp_path, "binary", 0, row_count=30_000)
    for edit in (data_edits.change_input, data_edits.move_cells_to_empty_row, data_edits.append_row):
        edit(editor)
    assert_edits_followed(editor)
