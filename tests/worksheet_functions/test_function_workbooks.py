"""The LAMBDA workbook, the xlwings starter, and a report that defines the functions."""

import re
import sys
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace
from zipfile import ZipFile

import openpyxl
import pytest
import reference
from engines import apply_edits, find_stale_cells, read_cached_values, recalculate_workbooks, values_match
from function_callers import call_through_xlwings
from openpyxl.formula import Tokenizer

import xlconf
from xlconf import XlconfError
from xlconf.options import use_flag_syntax
from xlconf.renderers.xlsx import save_workbook
from xlconf.workbook import WorkbookSpec
from xlconf.workbook.sheet import NamedFormula
from xlconf.worksheet_functions import addin
from xlconf.worksheet_functions.lambdas import add_lambdas
from xlconf.worksheet_functions.reference_workbook import build_reference_workbook
from xlconf.worksheet_functions.signatures import FUNCTIONS

SELF_CHECK, STATUS_ADDRESS = "Self check", "A4"
PLAIN_FORMULAS = "Plain formulas"  # IronCalc cannot apply ISNUMBER or TRIM to a range, so LibreOffice tests it
EXCEL_2007 = """ABS AND COLUMNS EXACT EXP FIND FREQUENCY GESTEP IF IFERROR INDEX INT ISERROR ISNUMBER ISTEXT LEFT LEN
    LN LOG10 LOWER MATCH MAX MID MIN MOD NA NORMSINV NOT OR PROPER REPT RIGHT ROUND ROWS SIGN SQRT SUBSTITUTE SUM
    TRIM UPPER VALUE"""
PREFIXED = """DROP HSTACK ISOMITTED LAMBDA LET MAKEARRAY MAP REDUCE SCAN SEQUENCE SORTBY SWITCH TAKE TOCOL TOROW UNICHAR
    UNICODE VSTACK _xlws.FILTER"""
BUILT_IN = {*EXCEL_2007.split(), *(f"_xlfn.{name}" for name in PREFIXED.split())}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("template") / "functions.xlsx"
    save_workbook(build_reference_workbook(), path)
    return path


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("starter") / "new"
    addin.create_addin(output_directory, force=False)
    return output_directory / addin.STARTER_FILENAME


def assert_valid_name(name):
    assert re.fullmatch(r"[A-Za-z_][\w.]{0,254}", name), name
    assert not re.fullmatch(r"[A-Z]{1,3}\d+|R\d*C\d*|R\d*|C\d*|TRUE|FALSE", name.upper()), f"{name} is a cell"


def assert_valid_lambda(text, defined):
    """Every function exists under its stored name, and every variable is declared where it is used."""
    assert text.startswith("_xlfn.LAMBDA(") and len(text) <= 8192
    open_calls = []  # each with the variables that it has declared, and its arguments so far
    tokens = Tokenizer(f"={text}").items
    for token, next_token in zip(tokens, [*tokens[1:], None], strict=True):
        word = token.value.removesuffix("(")
        if word.startswith(("_xlpm.", "_xlop.")):
            function, declared, arguments = open_calls[-1]
            is_whole_argument = token.type == "OPERAND" and next_token.type == "SEP"
            if is_whole_argument and (
                function == "_xlfn.LAMBDA" or (function == "_xlfn.LET" and len(arguments) % 2 == 0)
            ):
                assert_valid_name(word[6:])
                assert "." not in word[6:] and word[6:] not in declared
                assert word.startswith("_xlpm.") or function == "_xlfn.LAMBDA"
                declared.append(word[6:])
            else:
                in_scope = [
                    *(names[: len(separators) // 2] if callee == "_xlfn.LET" else names)
                    for callee, names, separators in open_calls
                ]
                assert word.startswith("_xlpm.") and word[6:] in in_scope, word
        elif token.type == "FUNC" and token.subtype == "OPEN":
            assert word in BUILT_IN or word in defined, word
        elif token.type == "OPERAND":
            assert token.subtype != "RANGE" and len(word) <= 257, word
        if token.subtype == "OPEN":
            open_calls.append((word, [], []))
            assert len(open_calls) <= 64
        elif token.type == "SEP":
            open_calls[-1][2].append(token)
        elif token.subtype == "CLOSE":
            function, declared, arguments = open_calls.pop()
            assert function != "_xlfn.LET" or len(arguments) == 2 * len(declared) > 0
            assert function != "_xlfn.LAMBDA" or len(arguments) == len(declared)
    assert not open_calls


def test_names_and_stored_lambdas_follow_excels_rules(template):
    names = openpyxl.load_workbook(template).defined_names
    assert names.keys() >= FUNCTIONS.keys()
    assert len({name.lower() for name in names}) == len(names)
    for name, defined in names.items():
        assert_valid_name(name)
        assert_valid_lambda(defined.attr_text, names)
        assert 0 < len(defined.comment) <= 255


@pytest.mark.parametrize(
    "body",
    ["[x],1", "x,x", "_xlop.x,_xlop.x", "_xlpm.f1,1", "_xlpm.x,TOCOL(_xlpm.x)", "_xlpm.x,SUM(_xlpm.y)", "SUM(1"],
)
def test_the_validator_rejects_invalid_lambdas(body):
    with pytest.raises(AssertionError):
        assert_valid_lambda(f"_xlfn.LAMBDA({body})", {})


@pytest.mark.parametrize("fixture_name", ["template", "starter"])
def test_the_self_check_calls_every_function_and_is_cached_as_not_run(fixture_name, request):
    path = request.getfixturevalue(fixture_name)
    sheet, values = openpyxl.load_workbook(path)[SELF_CHECK], read_cached_values(path).sheets[SELF_CHECK]
    cells = [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert {values[cell.row, cell.column] for cell in cells} == {"Not run yet"}
    formulas = " ".join(getattr(cell.value, "text", cell.value) for cell in cells)
    called = set(re.findall(r"(\w+)\(", formulas))
    assert FUNCTIONS.keys() <= called
    assert not called & {"F1", "PRECISION", "RECALL"} and "!" not in formulas
    with ZipFile(path) as archive:
        assert b'fDynamic="1"' in archive.read("xl/metadata.xml")
        assert b"/xl/metadata.xml" in archive.read("[Content_Types].xml")
        assert b'Target="metadata.xml"' in archive.read("xl/_rels/workbook.xml.rels")


def test_the_self_check_passes_and_the_cached_examples_match_recalculation(template):
    (recalculated,) = recalculate_workbooks("ironcalc", template)
    assert re.fullmatch(r"All \d\d checks pass\.", recalculated.get_cell(SELF_CHECK, STATUS_ADDRESS))
    stale_cells = find_stale_cells(read_cached_values(template), recalculated)
    assert [cell for cell in stale_cells if cell[0] not in (SELF_CHECK, PLAIN_FORMULAS)] == []


@pytest.mark.parametrize("body", ["0.5", "NA()"])
def test_the_self_check_detects_a_wrong_function(body, tmp_path):
    spec = build_reference_workbook()
    wrong_formula = NamedFormula(f"_xlfn.LAMBDA(_xlpm.a,_xlpm.b,_xlpm.p,_xlpm.t,{body})", "Wrong.")
    spec = replace(spec, named_formulas={**spec.named_formulas, "LIFT_SCORE": wrong_formula})
    save_workbook(spec, tmp_path / "wrong.xlsx")
    assert (
        recalculate_workbooks("ironcalc", tmp_path / "wrong.xlsx")[0].get_cell(SELF_CHECK, STATUS_ADDRESS)
        == "Checks that fail: 1."
    )


def test_without_lambda_the_workbook_says_so_and_its_plain_formulas_follow_edits(template, libreoffice):
    rows = [(">50K", 0.9), (" >50k", 0.4), (">50K", 0.1), ("A*", 0.4), ("A*", 0), ("A*", -1), ("A*", 0.8)]
    skipped_rows = [("Truth", "Score"), (">50K", None), ("A*", "NA"), ("AB", 0.9), (None, 0.9), *[(None, None)] * 8]
    actual, scores = map(list, zip(*rows, *skipped_rows, strict=True))
    predicted = [">50K" if score >= 0.4 else "A*" for _, score in rows] + [None] * len(skipped_rows)
    edits = {
        "Sample!A5": actual,
        "Sample!B5": scores,
        "Sample!E5": predicted,
        f"{PLAIN_FORMULAS}!B5": [">50K", "A*", 0.4],
    }
    original, edited = recalculate_workbooks(libreoffice, template, apply_edits(template, edits))
    for sheet in ("Functions", "Tables"):
        assert original.get_cell(sheet, "A2").startswith("This program has no LAMBDA")
    assert original.get_cell(SELF_CHECK, STATUS_ADDRESS).startswith("This program has no LAMBDA")
    assert PLAIN_FORMULAS not in [cell[0] for cell in find_stale_cells(read_cached_values(template), original)]

    truths = [label != "A*" for label, _ in rows]
    counts = reference.count_outcomes(truths, [score >= 0.4 for _, score in rows])
    expected = reference.compute_metrics(**counts) | {"roc_auc": reference.compute_auc(truths, scores[: len(rows)])}
    cells = edited.sheets[PLAIN_FORMULAS]
    results = [(cells[row, 1], value) for (row, column), value in cells.items() if column == 2]
    metrics = [(title.removesuffix("_SCORE").lower(), value) for title, value in results if title in FUNCTIONS]
    assert len(metrics) == 16 and values_match([value for _, value in metrics], [expected[key] for key, _ in metrics])
    assert [value for title, value in results if "left out" in title] == [4, 4]


def test_the_starters_self_check_passes_through_xlwings(starter):
    sheet = openpyxl.load_workbook(starter, data_only=True)[SELF_CHECK]

    def parse_argument(text):
        if re.fullmatch(r"[A-Z]\d+", text):
            return [(sheet[text].value,)]
        if ":" not in text:
            return None if not text else text.strip('"') if '"' in text else float(text)
        return [(float(cell.value) if type(cell.value) is int else cell.value,) for (cell,) in sheet[text]]

    checks = [(text, value) for text, _, value in sheet.iter_rows(7, None, 1, 3, values_only=True) if text]
    parsed = [re.fullmatch(r"=(?:INDEX\()?(\w+)\((.*?)\)(?:,(\d+),(\d+)\))?", text) for text, _ in checks]
    results = call_through_xlwings([(match[1], *map(parse_argument, match[2].split(","))) for match in parsed])
    values = [
        result[int(match[3]) - 1][int(match[4]) - 1] if match[3] else result
        for result, match in zip(results, parsed, strict=True)
    ]
    assert values_match(values, [value for _, value in checks])
    assert dict(checks)['=RECALL_SCORE(F7:F26,G7:G26,"Yes",0.3)'] == 0.8


def test_the_starter_refers_to_the_xlwings_add_in_and_names_no_dll_version(starter):
    macro_source = Path(find_spec("xlwings").origin).with_name("quickstart.xlsm")
    with ZipFile(starter) as archive, ZipFile(macro_source) as source_archive:
        assert archive.read("xl/vbaProject.bin") == source_archive.read("xl/vbaProject.bin")
        project = archive.read("xl/vbaProject.bin")
        assert "xlwings.xlam".encode("utf-16-le") in project and b"Module=xlwings" not in project
        assert b"xlwings64" not in project and b"XLPyDLL" not in project
        assert b"macroEnabled.main+xml" in archive.read("[Content_Types].xml")
    workbook = openpyxl.load_workbook(starter)
    assert workbook.code_name == "ThisWorkbook"
    assert [sheet.sheet_properties.codeName for sheet in workbook][:3] == ["Sheet1", "Sheet2", None]
    assert dict(workbook["xlwings.conf"].values)["UDF Modules"] == "xlconf.udf"
    assert not workbook.defined_names  # a LAMBDA would hide the Python function of its name


@pytest.mark.parametrize(("platform", "has_dll"), [("win32", True), ("win32", False), ("darwin", False)])
def test_addin_names_the_interpreter_and_reports_missing_requirements(platform, has_dll, tmp_path, monkeypatch):
    python = str(tmp_path / "Scripts" / "python.exe")
    if has_dll:
        (tmp_path / "xlwings64-1.0.dll").touch()
    monkeypatch.setattr(addin, "sys", SimpleNamespace(platform=platform, executable=python))
    instructions = addin.create_addin(tmp_path, force=False)
    options = dict(openpyxl.load_workbook(tmp_path / addin.STARTER_FILENAME)["xlwings.conf"].values)
    assert options["Interpreter_Win"] == (python if platform == "win32" else "python")
    assert ("xlconf addin --into" in instructions) == (platform != "win32")
    assert ("DLL" in instructions) == (platform == "win32" and not has_dll)
    assert "xlwings addin install" in instructions


def test_addin_without_xlwings_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "xlwings", None)
    with pytest.raises(XlconfError, match="pip install xlwings"):
        addin.create_addin(tmp_path, force=False)
    assert not any(tmp_path.iterdir())


def test_addin_replaces_its_own_file_but_not_an_edited_one(tmp_path):
    path = tmp_path / addin.STARTER_FILENAME
    for _ in range(2):
        addin.create_addin(tmp_path, force=False)
    workbook = openpyxl.load_workbook(path, keep_vba=True)
    workbook["Sample"]["A5"] = "Mine"
    workbook.save(path)
    workbook.vba_archive.close()  # openpyxl leaves it open, and its finalizer may then raise
    edited_bytes = path.read_bytes()
    with use_flag_syntax(), pytest.raises(XlconfError, match="--force"):
        addin.create_addin(tmp_path, force=False)
    with pytest.raises(XlconfError, match="Could not write"):
        addin.create_addin(path, force=True)  # a file is not a directory
    assert path.read_bytes() == edited_bytes and list(tmp_path.iterdir()) == [path]
    addin.create_addin(tmp_path, force=True)
    assert read_cached_values(path).get_cell("Sample", "A5") == "No"


def test_add_lambdas_does_not_mutate_its_argument():
    spec = WorkbookSpec("Empty", [])
    assert "RECALL" in add_lambdas(spec).named_formulas
    assert not spec.named_formulas


def test_a_report_can_define_the_functions_without_depending_on_them(churn, tmp_path):
    path = tmp_path / "report.xlsx"
    xlconf.build(churn, path, functions=True)
    with ZipFile(path) as archive:
        sheet_xml = "".join(archive.read(name).decode() for name in archive.namelist() if "worksheets/sheet" in name)
    called = set(re.findall(r"([\w.]+)\(", " ".join(re.findall(r"<f(?: [^>]*)?>([^<]+)</f>", sheet_xml))))
    assert called and not called & add_lambdas(WorkbookSpec("Empty", [])).named_formulas.keys()

    def add_call(workbook):
        workbook.create_sheet("Mine")["A1"] = '=RECALL(data_actual,data_score,"Yes",0.3)'

    (values,) = recalculate_workbooks("ironcalc", apply_edits(path, add_call))
    assert values.get_cell("Mine", "A1") == 0.8 and values["out_checks_ok"] is True
