"""The compiler: users' text stays text, and a fault in a description raises."""

import copy
import io

import numpy as np
import pytest
from engines import read_cached_values, recalculate_workbooks
from hypothesis import example, given, settings
from hypothesis import strategies as st

from xlconf.renderers.xlsx import save_workbook
from xlconf.workbook import (
    CELL_ABOVE,
    POSITION,
    THIS_CELL,
    Block,
    Column,
    Input,
    Name,
    Sheet,
    Style,
    WorkbookSpec,
    WorkbookSpecError,
    build_text_formula,
)
from xlconf.workbook.compiler import compile_workbook

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=25)
TEXTS = st.text(
    st.characters(codec="utf-8", exclude_categories=["Cc", "Cn"]) | st.sampled_from("\"'{}&=!()\n"), min_size=1
)


def compile_in_a1(formula, *sheets):
    sheet = Sheet("Main")
    sheet.add_line(formula)
    return compile_workbook(WorkbookSpec("Test", [sheet, *sheets])).sheets["Main"].cells[1, 1].formula


@SEEDED
@given(st.lists(TEXTS, min_size=1, max_size=8))
@example(['"&HYPERLINK("x")&"', "=1+1", "#N/A", "TRUE", '"' * 300, "😀" * 200, "_x0041_", " SUM( "])
def test_any_text_round_trips_as_text(tmp_path_factory, texts):
    sheet, path = Sheet("Main"), tmp_path_factory.mktemp("text") / "text.xlsx"
    for text in texts:
        Block(sheet).add_row(text, [t"{text}", build_text_formula(t"<{text}>")])
    save_workbook(WorkbookSpec("Test", [sheet]), path)
    cells = read_cached_values(path).sheets["Main"]
    for row, text in enumerate(texts, 1):
        assert [cells[row, column] for column in (1, 2, 3)] == [text, text, f"<{text}>"]
    assert [type(value) for value in recalculate_workbooks("ironcalc", path)[0].sheets["Main"].values()] == [str] * len(
        cells
    )


@SEEDED
@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_keeps_every_digit(number):
    assert float(compile_in_a1(t"{number}").strip("()")) == number


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        (t"2^{-1}+{True}+{np.int8(3)}", "2^(-1)+TRUE+3"),
        (t'IF(ISFORMULA({THIS_CELL}),SORT({POSITION}),"SORT(")', 'IF(_xlfn.ISFORMULA(A1),_xlfn._xlws.SORT(1),"SORT(")'),
    ],
)
def test_constants_and_function_prefixes(formula, expected):
    assert compile_in_a1(formula) == expected


@pytest.mark.parametrize(
    ("name", "prefix"), [("Data", "Data"), ("Bob's data", "'Bob''s data'"), ("R", "'R'"), ("A1", "'A1'")]
)
def test_a_sheet_name_is_quoted_where_it_must_be(name, prefix):
    other = Sheet(name)
    assert compile_in_a1(t"SUM({other.get_range(1, 1, 2, 2)})", other) == f"SUM({prefix}!$A$1:$B$2)"


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        (t"{Name('in_bta')}+1", "'in_bta', which is not defined"),
        (t"in_beta+1", "'in_beta' is typed"),
        (t"{Column('Loose')}", "'Loose', which is in no table"),
        (t"{Sheet('Absent').get_range(1, 1)}", "'Absent', which is not in the workbook"),
        (t"OFFSET(1)", "OFFSET"),
        (t"SUM(1", "Unbalanced"),
        (t'"{1}"', "Unbalanced"),
        (t"{float('nan')}", "nan"),
        (t"{None}", "interpolates None"),
        (t"{1:percent}", "has a format"),
        (t"{'x' * 9000}", "characters"),
    ],
)
def test_a_faulty_formula_raises(formula, message):
    with pytest.raises(WorkbookSpecError, match=message):
        compile_in_a1(formula)


def test_a_formula_over_a_long_table_needs_its_cached_value():
    data, scores = Sheet("Data"), Column("Score", values=np.arange(3.0), name=Name("scores"))
    data.add_long_table([scores], 3)
    for reference in (scores.all, scores.name, scores.name.get_item(2)):
        with pytest.raises(WorkbookSpecError, match="has no cached value"):
            compile_in_a1(t"SUM({reference})", data)


def test_a_shared_formula_cannot_refer_to_another_sheet():
    data, other = Sheet("Data"), Sheet("Other")
    data.add_long_table([Column("Copy", t"{other.get_range(1, 1)}", np.zeros(3))], 3)
    with pytest.raises(WorkbookSpecError, match="cannot share"):
        compile_in_a1(t"1", data, other)


@pytest.mark.parametrize("names", [["total", "TOTAL"], ["f1"], ["r2c2"], ["two words"]])
def test_a_repeated_or_invalid_name_raises(names):
    sheet = Sheet("Other")
    for name in names:
        Block(sheet).add_named_row(Name(name), "Label", [1])
    with pytest.raises(WorkbookSpecError, match="defined twice, or is not valid"):
        compile_in_a1(t"1", sheet)


@pytest.mark.parametrize("step", [1, -1])
def test_sections_can_be_listed_in_any_order(tmp_path, step):
    first, second, beta = Sheet("Steps"), Sheet("Steps"), Input("in_beta", "Beta")
    doubled = Block(first).add_row("Doubled", t"2*{beta}")
    Block(second).add_input(beta, [4])
    Block(second).add_named_row(Name("out_total"), "Total", t"{doubled.first}+{CELL_ABOVE}")
    spec = WorkbookSpec("Test", [first, second][::step])
    save_workbook(spec, tmp_path / "steps.xlsx")
    assert (read_cached_values(tmp_path / "steps.xlsx")["out_total"], spec.inputs) == (12, [beta])


def test_saving_changes_nothing():
    sheet = Sheet("Main")
    sheet.add_table([Column("Number", t"{POSITION}*2")], 2)
    before = {position: copy.copy(cell) for position, cell in sheet.cells.items()}
    save_workbook(WorkbookSpec("Test", [sheet]), io.BytesIO())
    assert sheet.cells == before


def test_every_conditional_format_has_a_relative_reference():
    sheet = Sheet("Main")
    cell = sheet.add_line(1)
    sheet.add_highlight(cell, t"{cell}>0", Style.BAD)
    sheet.add_highlight(cell, t"{THIS_CELL}>{cell}", Style.BAD)
    highlights = compile_workbook(WorkbookSpec("Test", [sheet])).sheets["Main"].highlights
    assert [formula for _, formula, _ in highlights] == ["AND($A$1>0,ROW(A1)>0)", "A1>$A$1"]
