"""One report that an analyst works on, saves in LibreOffice, and gets back refreshed three times."""

import io
import re
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from assertions import assert_checks_pass, assert_matches_reference, assert_valid, recalculate_edits
from drift_reference import compute_psi
from engines import read_cached_values
from openpyxl.chart import BarChart, Reference
from openpyxl.comments import Comment
from openpyxl.drawing.image import Image
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font, PatternFill
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.table import Table
from PIL import Image as Bitmap
from refresh_helpers import build_report, edit_report, get_named_cell, list_losses, make_labels, make_month
from sklearn.metrics import recall_score, roc_auc_score
from uno_client import start_driver

import xlconf

MONTHS = [make_month(0), make_month(1, 55), make_month(2, 30)[["churned", "region", "p", "customer"]], make_month(3)]


def add_own_sheet(workbook):
    sheet, summary = workbook.create_sheet("Our plan", 1), workbook["Summary"]
    recall = next(cell for row in summary for cell in row if cell.value == "=out_operating_recall")
    rows = [
        ("Item", "Value"),
        ("Margin & fees", 25),
        ("AUC", "=out_auc"),
        ("Recall, by clicking", f"=Summary!{recall.coordinate}"),
        ("Mean score", "=AVERAGE(Data!C2:C41)"),
        ("Flags", '=COUNTIF(Data[Predicted],"Yes")*margin'),
        ("First row", "=Data!C2"),
    ]
    for row in rows:
        sheet.append(row)
    sheet["A9"].value, sheet["A9"].data_type = "=not a formula", "s"
    sheet["B3"].font, sheet["B3"].number_format = Font(italic=True, color="AA0000"), '0.0000" pts"'
    sheet["A2"].comment = Comment("From finance", "analyst")
    sheet.conditional_formatting.add("B3", CellIsRule("lessThan", ["0.6"], fill=PatternFill(bgColor="FF9900")))
    sheet.add_table(Table(displayName="Plan", ref="A1:B7"))
    chart, picture = BarChart(), io.BytesIO()
    chart.add_data(Reference(sheet, 2, 3, 2, 5))
    sheet.add_chart(chart, "D2")
    Bitmap.new("RGB", (8, 8), "blue").save(picture, "png")
    sheet.add_image(Image(picture), "D20")
    workbook.defined_names.add(DefinedName("margin", attr_text="'Our plan'!$B$2"))


def work_on_report(workbook):
    add_own_sheet(workbook)
    for name, value in {"in_title": "Churn, Q1", "in_notes": "Ask sales\n+ legal", "in_cost_fn": "=margin*12"}.items():
        get_named_cell(workbook, name).value = value
    get_named_cell(workbook, "in_thresholds").value = 0.45
    data = workbook["Data"]
    note, double = (data.max_column + offset for offset in (1, 2))
    data.cell(1, note, "Call notes"), data.cell(1, double, "Double")
    data.cell(2, note, "moved away"), data.cell(22, note, "call back"), data.cell(23, note, 7)
    for row in range(2, 42):
        data.cell(row, double, f"=C{row}*2")
    data["D5"] = {"Yes": "No", "No": "Yes"}[data["D5"].value]
    get_named_cell(workbook, "out_ks").value = 0.99
    workbook["Summary"]["L3"] = "check this"
    workbook["Finder"]["A1"].comment = Comment("Why?", "analyst")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The path and the result of each refresh. LibreOffice saves the report before the first and the third."""
    directory = tmp_path_factory.mktemp("months")
    paths, results = [edit_report(build_report(directory), work_on_report)], []
    with start_driver() as call_driver:
        for month in (1, 2, 3):
            if month != 2:
                call_driver("load_workbook", str(paths[-1]))
                call_driver("save_workbook", str(directory / "saved.xlsx"))
                (directory / "saved.xlsx").move(paths[-1])
            content = paths[-1].read_bytes()
            paths.append(directory / f"month{month}.xlsx")
            results.append(xlconf.refresh(paths[-2], MONTHS[month], paths[-1]))
            assert paths[-2].read_bytes() == content
    return paths, results


@pytest.fixture(scope="module")
def workbook(runs):
    return openpyxl.load_workbook(runs[0][-1])


def test_the_inputs_and_the_formula_in_one_are_carried(runs, workbook):
    result = runs[1][-1]
    expected = {"title": "Churn, Q1", "notes": "Ask sales\n+ legal", "cost_fn": 300, "thresholds": [0.45, 0.3, 0.7]}
    assert {key: result.inputs[key] for key in expected} == expected
    assert get_named_cell(workbook, "in_cost_fn").value == "=margin*12"


def test_the_last_report_recalculates_to_its_cached_values_and_the_reference(runs):
    def edit_cells(workbook):
        workbook["Our plan"]["B2"], workbook["Our plan"]["A2"].comment = 1, None  # IronCalc cannot read openpyxl's
        for index, score in enumerate([0.01, 0.02, 0.03]):
            get_named_cell(workbook, "data_score", index).value = score

    fresh, edited = recalculate_edits("ironcalc", runs[0][-1], edit_cells)
    assert_matches_reference(fresh, edited)
    assert_checks_pass(fresh, edited)
    scores = [0.01, 0.02, 0.03, *MONTHS[3].p[3:]]
    assert edited["in_cost_fn"] == 12
    assert edited["out_history_psi"][-1] == pytest.approx(compute_psi(MONTHS[0].p, scores))
    assert edited["out_history_auc"][:-1] == fresh["out_history_auc"][:-1]


def test_the_analysts_sheet_shows_the_new_rows(runs):
    for path, table in zip(runs[0][1:], MONTHS[1:], strict=True):
        values, is_flagged = read_cached_values(path), table.p >= 0.45
        expected = [25, roc_auc_score(table.churned, table.p), recall_score(table.churned == "Yes", is_flagged)]
        expected += [table.p.mean(), 25 * is_flagged.sum()]
        assert [values.get_cell("Our plan", f"B{row}") for row in range(2, 7)] == pytest.approx(expected)


def test_the_analysts_sheet_keeps_its_formats_and_objects(workbook):
    sheet = workbook["Our plan"]
    assert workbook.sheetnames.index("Our plan") == 1
    assert (sheet["B3"].font.italic, sheet["B3"].font.color.rgb[2:]) == (True, "AA0000")
    assert sheet["B3"].number_format == '0.0000" pts"'
    assert (sheet["A9"].value, sheet["A9"].data_type, sheet["A2"].value) == ("=not a formula", "s", "Margin & fees")
    assert (len(sheet._charts), len(sheet._images), list(sheet.tables)) == (1, 1, ["Plan"])
    assert sheet["A2"].comment.text == "From finance"
    assert sheet.conditional_formatting["B3"][0].dxf.fill.bgColor.rgb.endswith("FF9900")


def test_added_columns_follow_their_ids(runs):
    header, *rows = openpyxl.load_workbook(runs[0][-1], read_only=True, data_only=True)["Data"].iter_rows(
        values_only=True
    )
    notes = {row[1]: row[header.index("Call notes")] for row in rows if row[header.index("Call notes")]}
    assert notes == {"C020": "call back", "C021": 7}
    assert [row[header.index("Double")] for row in rows[:40]] == pytest.approx(list(2 * MONTHS[3].p))


def test_what_is_not_carried_is_listed_once(runs):
    (original, first, *_), results = runs
    workbook, losses = openpyxl.load_workbook(original), list_losses(results[0])
    note = next(cell for cell in workbook["Data"][2] if cell.value == "moved away").coordinate
    expected = {
        "Data!D5": "corrected",
        f"Data!{note}": "'C000' is not among the new rows.*moved away",
        f"Curves!{get_named_cell(workbook, 'out_ks').coordinate}": "overwritten.*0.99",
        "Summary!L3": "check this",
        "Finder!A1": "comment.*Why",
        "Our plan!B7": "no cells for Data!C2",
    }
    assert losses.keys() == expected.keys()
    assert all(re.search(pattern, losses[location]) for location, pattern in expected.items())
    values = read_cached_values(first)
    assert "6 items of the previous report" in values.get_text("Summary")
    assert all(location.partition("!")[2] in values.get_text("Not carried") for location in expected)
    assert [list_losses(result) for result in results[1:]] == [{}, {}]


def test_the_history_has_each_run_as_it_was_left(runs):
    result, corrected = runs[1][-1], MONTHS[0].copy()
    corrected.loc[3, "churned"] = {"Yes": "No", "No": "Yes"}[corrected.churned[3]]
    tables = [corrected, *MONTHS[1:]]
    assert list(result["history_rows"]) == [40, 55, 30, 40]
    assert result["history_auc"] == pytest.approx([roc_auc_score(each.churned, each.p) for each in tables])
    assert result["history_psi"] == pytest.approx([compute_psi(MONTHS[0].p, list(each.p)) for each in tables])
    assert result["history_prevalence"] == pytest.approx([np.mean(each.churned == "Yes") for each in tables])
    misses, false_alarms = (
        np.array([sum((each.churned == label) & ((each.p >= 0.45) == (label == "No"))) for each in tables])
        for label in ("Yes", "No")
    )
    assert list(result["history_cost"]) == list(300 * misses + false_alarms)
    change = result["history_auc"][3] - result["history_auc"][2]
    assert f"AUC {change:+.3f}, to {result['auc']:.3f}." in read_cached_values(runs[0][-1]).get_text("Summary")


def test_no_old_row_is_kept(runs):
    with ZipFile(runs[0][-1]) as archive:
        assert not [name for name in archive.namelist() if b"C005" in archive.read(name)]


def test_a_refreshed_report_is_valid_and_is_not_replaced_unasked(runs):
    refreshed = runs[0][-1]
    assert_valid(refreshed)
    with pytest.raises(xlconf.XlconfError, match="may hold someone's work"):
        xlconf.build(make_labels(1), refreshed)
