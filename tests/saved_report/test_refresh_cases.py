"""A refresh's options, its refusals, and the stored format's versions."""

import getpass
import re
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pandas as pd
import pytest
from assertions import make_sort_edit
from engines import apply_edits, read_cached_values, rewrite_sheets
from openpyxl.pivot.cache import CacheDefinition, CacheSource, WorksheetSource
from openpyxl.pivot.table import Location, TableDefinition
from refresh_helpers import (
    FIXTURES,
    build_report,
    edit_report,
    get_named_cell,
    list_losses,
    make_animals,
    make_labels,
    make_month,
)

import xlconf
from xlconf import XlconfError


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("refresh")
    make_labels(0).to_csv(directory / "january.csv", index=False)
    return build_report(directory, directory / "january.csv", segment="region", cost_fn=4, where="customer!=C020")


@pytest.fixture(scope="module")
def labels_report(tmp_path_factory):
    return build_report(tmp_path_factory.mktemp("labels"), make_labels(0))


@pytest.fixture
def copy(labels_report, tmp_path):
    return labels_report.copy_into(tmp_path)


def test_the_command_keeps_the_options_unless_others_are_given(report, tmp_path, invoke_command, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = make_labels(1).assign(score=0.5, rival=lambda each: each.predicted.map({"Yes": "No", "No": "Yes"}))
    table.to_csv("february.csv", index=False)
    invoke_command("refresh", report, "february.csv")
    assert "Prevalence" in capsys.readouterr().out
    invoke_command("refresh", report, "february.csv", "--predicted", "rival", "--cost-fn", "7", "--omit", "segment")
    same, changed = map(read_cached_values, ["february-report.xlsx", f"february-report-{date.today()}.xlsx"])
    assert (same["in_title"], same["out_rows"], same["in_cost_fn"], changed["in_cost_fn"]) == ("february", 39, 4, 7)
    assert ("out_segments" in same.names, "out_segments" in changed.names) == (True, False)
    assert changed["out_accuracy"] == pytest.approx(1 - same["out_accuracy"])
    assert ("Not carried" in same.sheets, "in_reference_group" in changed.get_text("Not carried")) == (False, True)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (make_labels(1).drop(columns="predicted"), "no column 'predicted'.*was built with that option"),
        (make_labels(1).drop(columns="region"), "no column 'region'.*omit='segment'"),
        (make_labels(1).replace({"Yes": "Left", "No": "Stayed"}), "classes have changed.* are 'No', 'Yes'"),
    ],
)
def test_rows_that_do_not_fit_are_refused(report, tmp_path, table, message):
    with pytest.raises(XlconfError, match=message):
        xlconf.refresh(report, table, tmp_path / "new.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_new_class_is_refused_until_it_is_listed(tmp_path):
    old, new = ({"actual": [*labels] * 3, "predicted": [*"abca"][: len(labels)] * 3} for labels in ("abc", "abcd"))
    report = build_report(tmp_path, old, cost_matrix=[[0, 5, 5], [2, 0, 2], [3, 3, 0]])
    with pytest.raises(XlconfError, match="The classes have changed: the new rows have 'd'"):
        xlconf.refresh(report, new, tmp_path / "new.xlsx")
    result = xlconf.refresh(report, new, tmp_path / "new.xlsx", classes=[*"dcba"])
    assert result.inputs["cost_matrix"] == [[0, 1, 1, 1], [1, 0, 3, 3], [1, 2, 0, 2], [1, 5, 5, 0]]


def set_stored_cell(address, value):
    return lambda workbook: workbook["Stored options"].__setitem__(address, value)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (set_stored_cell("B1", 3), "has format version 3, and this xlconf reads versions up to 2. Upgrade"),
        (set_stored_cell("A2", "{}"), "'Stored options' of .* was changed"),
        (lambda workbook: workbook.remove(workbook["Stored options"]), "'Stored options' was deleted"),
        (lambda workbook: workbook.remove(workbook["Data"]), "has lost a column or a tab"),
    ],
)
def test_a_report_that_cannot_be_read_is_refused(copy, edit, message):
    with pytest.raises(XlconfError, match=message):
        xlconf.refresh(edit_report(copy, edit), make_labels(1), copy.with_name("new.xlsx"))
    assert not copy.with_name("new.xlsx").exists()


def test_other_files_are_refused(copy, churn):
    other, cut, large = (copy.with_name(f"{name}.xlsx") for name in ("other", "cut", "large"))
    openpyxl.Workbook().save(other)
    cut.write_bytes(copy.read_bytes()[:5000])
    with ZipFile(large, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/workbook.xml", bytes(2**27 + 1))
    cases = {churn: "no .xlsx workbook", other: "not a report that xlconf built", cut: "damaged", large: "unpacks to"}
    for path, message in cases.items():
        with pytest.raises(XlconfError, match=message):
            xlconf.load(path)
    with pytest.raises(XlconfError, match="is the input, which is never replaced"):
        xlconf.refresh(copy, make_labels(1), copy, force=True)


def test_a_fault_in_xlconf_is_not_called_damage(copy, monkeypatch):
    monkeypatch.setattr("xlconf.saved_report.refreshing.compile_report", lambda *_: {}["internal"])
    with pytest.raises(KeyError, match="internal"):
        xlconf.refresh(copy, make_labels(1), copy.with_name("new.xlsx"))


def test_an_option_stands_in_for_an_input_that_is_not_usable(copy):
    edited = apply_edits(copy, {"in_cost_fn": "lots"})
    assert xlconf.refresh(edited, make_labels(1), copy.with_name("new.xlsx"), cost_fn=3).inputs["cost_fn"] == 3


def test_class_probabilities_of_version_0_are_not_dropped(tmp_path):
    table = make_animals(1)[["id", "actual"]].assign(predicted=lambda each: each.actual)
    with pytest.raises(XlconfError, match="has class probabilities, and none were found"):
        xlconf.refresh(FIXTURES / "version-0-classes.xlsx", table, tmp_path / "new.xlsx")


def test_a_pivot_table_is_listed_and_leaves_no_old_number(copy):
    def add_pivot_table(workbook):
        sheet = workbook.create_sheet("Run history")
        sheet["A1"], sheet["A3"], sheet["B4"] = "By region", "Count", 39
        sheet["D1"] = "=B4"
        pivot = TableDefinition(name="Pivot", cacheId=1, dataCaption="Values", location=Location("A3:B4", 1, 1, 1))
        pivot.cache = CacheDefinition(
            cacheSource=CacheSource("worksheet", worksheetSource=WorksheetSource(name="Data"))
        )
        sheet.add_pivot(pivot)
        workbook["Summary"].title = "Overview"
        for name in workbook.defined_names.values():
            name.value = name.value.replace("Summary!", "Overview!")

    result = xlconf.refresh(edit_report(copy, add_pivot_table), make_labels(1), copy.with_name("new.xlsx"))
    assert list_losses(result) == {
        "Overview": "This tab was renamed. The new report calls it Summary again.",
        "Run history!D1": "This reads the cells of a PivotTable, which are empty until it is created again. "
        "It held: =B4",
        "Run history!A3:B4": "A PivotTable is not carried. Create it again.",
    }
    values = read_cached_values(copy.with_name("new.xlsx"))
    assert (values.sheets["Run history (2)"].keys() - {(1, 4)}, "Overview" in values.sheets) == ({(1, 1)}, False)


def test_sorting_is_no_edit_and_a_deleted_row_is_listed(copy):
    def sort_and_delete(workbook):
        make_sort_edit("C")(workbook)
        for cell in workbook["Data"][2][:4]:
            cell.value = None

    result = xlconf.refresh(edit_report(copy, sort_and_delete), make_labels(1), copy.with_name("new.xlsx"))
    assert list_losses(result) == {"Data": "The deletion of 1 row is not applied to the new file's rows."}


def test_no_path_or_user_name_is_stored(tmp_path):
    table = make_labels(0)
    table[["customer", "churned"]].to_csv(tmp_path / "labels.csv", index=False)
    report = build_report(tmp_path, table.drop(columns="churned"), join=tmp_path / "labels.csv")
    with ZipFile(report) as archive:
        content = b"".join(map(archive.read, archive.namelist())).decode()
    assert [text for text in (tmp_path.name, "labels.csv", f">{getpass.getuser()}<") if text in content] == []
    with pytest.raises(XlconfError, match="built with join, which must be given again"):
        xlconf.refresh(report, table.drop(columns="churned"), tmp_path / "new.xlsx")


@pytest.mark.parametrize(
    ("name", "make_table", "options"),
    [
        ("version-0-classes", make_animals, {}),
        ("version-0-classic", make_month, {"cost_fn": 4, "thresholds": [0.4], "lower_is_positive": True}),
        ("version-1", make_month, {"segment": "region", "cost_fn": 4, "thresholds": [0.4, 0.6]}),
        ("version-2", make_labels, {}),
    ],
)
def test_a_report_of_each_format_version_loads_and_refreshes(tmp_path, name, make_table, options):
    """The fixtures were built on month 0 with these options, and are never built again."""
    path = FIXTURES / f"{name}.xlsx"
    refreshed = xlconf.refresh(path, make_table(1), tmp_path / "new.xlsx")
    for month, result in enumerate([xlconf.load(path), refreshed]):
        values, expected = result.to_dict(), xlconf.evaluate(make_table(month), **options).to_dict()
        keys = {"rows", "auc", "tp", "cost", "matrix", "log_loss", "segment_auc"} & expected.keys()
        assert {key: values[key] for key in keys} == {key: expected[key] for key in keys}
    assert (list(refreshed["history_rows"]), refreshed["warnings"]) == ([40, 40], [])


def test_work_on_a_report_of_version_0_is_carried_or_listed(tmp_path):
    addresses = []

    def work_on_report(workbook):
        get_named_cell(workbook, "in_cost_fp").value = "=Costs!A1"
        get_named_cell(workbook, "out_ks").value = 1
        addresses.append(get_named_cell(workbook, "out_ks").coordinate)
        # As in that version's template.
        get_named_cell(workbook, "class_names").value = '=in_positive&""'
        get_named_cell(workbook, "in_high_score_class").value = None
        workbook.create_sheet("Costs").append([3, "=out_auc"])
        workbook["Data"]["Z1"], workbook["Data"]["Z12"], workbook["Summary"]["K2"] = "Note", "called", "see me"

    path = edit_report((FIXTURES / "version-0-scores.xlsx").copy_into(tmp_path), work_on_report)
    result = xlconf.refresh(path, make_month(1), tmp_path / "new.xlsx")
    options = {"segment": "region", "cost_fp": 3, "cost_fn": 4, "thresholds": [0.4, 0.6]}
    old, new = (xlconf.evaluate(make_month(month), **options) for month in (0, 1))
    assert list(result["history_cost"]) == [old["operating_cost"], new["operating_cost"]]
    assert [list(result[key]) for key in ("cost", "segment_auc")] == [list(new["cost"]), list(new["segment_auc"])]
    assert list_losses(result).keys() == {"Workbook", "Summary!K2", f"Curves!{addresses[0]}"}
    values = read_cached_values(tmp_path / "new.xlsx")
    assert (values["in_cost_fp"], values.get_cell("Costs", "B1")) == (3, pytest.approx(result["auc"]))
    assert [row for (row, _), value in values.sheets["Data"].items() if value == "called"] == [7]


def test_a_column_of_many_shared_formulas_is_one_formula(tmp_path):
    def share_formulas(xml):
        def append_cell(match):
            row = int(match[2])
            formula = f'ref="Z{row}:Z{row + 1}">A{row}*2</f>' if row % 2 == 0 else "/>"
            return match[1] + f'<c r="Z{row}"><f t="shared" si="{100 + row // 2}" {formula}</c></row>'.encode()

        return re.sub(rb'(<row r="([2-9]|\d\d+)">.*?)</row>', append_cell, xml) if b"tablePart" in xml else xml

    report = build_report(tmp_path, make_labels(0, 240), spare_rows=0)
    edited = rewrite_sheets(report, tmp_path / "edited.xlsx", share_formulas)
    assert list_losses(xlconf.refresh(edited, make_labels(1), tmp_path / "new.xlsx")) == {}
    with ZipFile(tmp_path / "new.xlsx") as archive:
        assert b"".join(map(archive.read, archive.namelist())).count(b"<f>Data[[#This Row],[Row]]*2</f>") == 40


def test_a_requirement_on_the_history_tests_the_current_run(report, tmp_path):
    result = xlconf.refresh(
        report, pd.concat([make_labels(1), make_labels(9)]), tmp_path / "new.xlsx", require="history_rows>=50"
    )
    values = read_cached_values(tmp_path / "new.xlsx")
    assert result["history_rows"][0] < 50 <= result["rows"] == values["out_requirement_values"]
    assert (result["requirements_ok"], values["out_requirements_ok"]) == (True, True)


def test_both_spellings_of_an_option_are_refused(tmp_path):
    report, keywords = FIXTURES / "version-1.xlsx", {"threshold": 0.3, "thresholds": [0.4]}
    with pytest.raises(XlconfError, match="thresholds and threshold are the same option"):
        xlconf.load(report, **keywords)
    with pytest.raises(XlconfError, match="thresholds and threshold are the same option"):
        xlconf.refresh(report, make_month(1), tmp_path / "new.xlsx", **keywords)
    assert not list(tmp_path.iterdir())
