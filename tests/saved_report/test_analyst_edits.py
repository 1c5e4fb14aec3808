"""One report with the references, columns and parts that are easy to carry wrongly, refreshed once."""

import re
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest
from engines import read_cached_values
from openpyxl.styles import PatternFill
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.hyperlink import Hyperlink
from refresh_helpers import build_report, edit_report, get_named_cell, list_losses, make_labels

import xlconf
from xlconf.saved_report.tab_index import TabIndex, match_columns


def make_table(month, periods):
    return make_labels(month, 48).assign(seen=np.resize(periods, 48))


OLD = make_table(0, ["2026-01-05", "2026-02-05", "2026-03-05"])
NEW = make_table(1, ["2026-02-05", "2026-03-05", "2026-04-05", "2026-05-05", "2026-05-06"])[:45]


def add_columns(data):
    is_churned, mixed, rare, review = (data.max_column + offset for offset in range(1, 5))
    actual = next(cell.column_letter for cell in data[1] if cell.value == "churned")
    for column, title in enumerate(["Stays", "Mixed", "Rare", "Review"], is_churned):
        data.cell(1, column, title)
    for row in range(2, 50):
        data.cell(row, is_churned, f'=IF({actual}{row}="Yes",0,1)')
        data.cell(row, mixed, f"=LEN({actual}{row})*{3 if row == 25 else 2}")
    data.cell(12, rare, "=1+1"), data.cell(13, rare, "=1+1")
    data.cell(12, review, "open").fill = PatternFill("solid", "FF0000")
    letter = data.cell(1, review).column_letter
    data.add_data_validation(DataValidation("list", '"open,done"', sqref=f"{letter}2:{letter}49"))
    data.add_data_validation(DataValidation("whole", "0", sqref=data.cell(2, mixed).coordinate))
    return actual, data.cell(1, is_churned).column_letter


def work_on_report(workbook):
    actual, stays = add_columns(workbook["Data"])
    january, _, march = (get_named_cell(workbook, "out_period_cases", index).coordinate for index in range(3))
    sheet = workbook.create_sheet("Own")
    formulas = [
        f"=Periods!{march}",
        f"=SUM(Periods!{january}:{march})",
        f'=COUNTIF(Data!{actual}2:{actual}49,"<>Yes")',
        f"=SUM(Data!{stays}:{stays})",
        f"=Periods!{january}",
        '=INDIRECT("MyData!A1")',
        "=SUMPRODUCT(COUNTIFS(data_actual,B1:B2))",
    ]
    for formula in formulas:
        sheet.append([formula])
    sheet["B1"], sheet["B2"] = "Yes", "No"
    sheet["C1"].hyperlink = Hyperlink("C1", location="Summary!Z99")
    sheet["C2"].hyperlink = "#Own!B1"
    workbook.defined_names.add(DefinedName("_xlchart.v1.0", attr_text="Own!$A$1:$A$2", hidden=True))
    workbook.remove(workbook["Checks"])


def rewrite_parts(path):
    """Adds the prefix that the Open XML SDK writes, and a link to a cell in the form that Excel gives a shape's."""
    with ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for name, xml in parts.items():
            if re.fullmatch(r"xl/(worksheets/\w+|sharedStrings)\.xml", name):
                xml = re.sub(rb"<(/?)(?=\w+[ />])", rb"<\1x:", xml).replace(b" xmlns=", b" xmlns:x=")
            archive.writestr(name, xml.replace(b'Target="#Own!B1" TargetMode="External"', b'Target="#Own!B1"'))
    return path


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("edits")
    path = build_report(directory, OLD, actual="churned", period="seen", period_unit="month")
    result = xlconf.refresh(rewrite_parts(edit_report(path, work_on_report)), NEW, directory / "new.xlsx")
    return result, read_cached_values(directory / "new.xlsx"), openpyxl.load_workbook(directory / "new.xlsx")


def test_a_reference_follows_its_period_and_a_range_covers_the_new_periods(run):
    assert [run[1].get_cell("Own", address) for address in ("A1", "A2", "A5")] == [9, 45, "#REF!"]


def test_nothing_spreads_into_the_spare_rows(run):
    assert [run[1].get_cell("Own", address) for address in ("A3", "A4")] == [(NEW.churned == "No").sum()] * 2


def test_a_formula_that_cannot_be_calculated_is_kept_without_a_value(run):
    _, values, workbook = run
    assert workbook["Own"]["A6"].value == '=INDIRECT("MyData!A1")'
    assert (values.get_cell("Own", "A6"), values.get_cell("Own", "A7")) == (None, None)


def test_a_link_a_chart_name_and_a_drop_down_are_carried(run):
    workbook = run[2]
    assert workbook["Own"]["C1"].hyperlink.location == "Summary!A1"
    assert workbook["Own"]["C2"].hyperlink.target.endswith("#Own!B1")
    assert workbook.defined_names["_xlchart.v1.0"].value == "Own!$A$1:$A$2"
    letter = next(cell.column_letter for cell in workbook["Data"][1] if cell.value == "Review")
    rules = {str(rule.sqref): rule.formula1 for rule in workbook["Data"].data_validations.dataValidation}
    assert rules[f"{letter}2:{letter}49"] == '"open,done"'


def test_each_loss_is_listed(run):
    losses = [re.sub(r"^Data![A-Z]+", "Data!", f"{key}: {text}") for key, text in list_losses(run[0]).items()]
    patterns = [
        "Checks: This tab was deleted",
        r"Data!25: The rest of the column holds one formula.*\*3",
        r"Data!2:\w+: A validation rule",
        "Data!12: A formula is carried only if it fills the column",
        "Data!13: A formula is carried only if it fills the column",
        r"Data!2:\w+: The fill colours",
        "Own!A5: The new report has no cells",
    ]
    assert [loss for loss, pattern in zip(losses, patterns, strict=True) if not re.match(pattern, loss)] == []


def test_a_cell_is_found_after_a_column_is_inserted():
    original = {(1, 1): 10, (1, 2): 20, (1, 3): 20}
    moved = {(1, 2): 10, (1, 3): 20, (1, 4): 20}
    index = TabIndex(moved, {}, match_columns(moved, original))
    assert [index.find_position(position, TabIndex(original, {})) for position in moved] == list(original)
