"""The rows of Calibration that cover all cases: ECE, observed over expected, Hosmer-Lemeshow and Spiegelhalter."""

from collections.abc import Mapping
from string.templatelib import Template

from xlconf.metrics.calibration import (
    MIN_VARIANCE,
    OBSERVED_EXPECTED,
    SPIEGELHALTER_TERM,
    SPIEGELHALTER_VARIANCE,
    ScoreCounts,
)
from xlconf.sheets.binary.calibration_bands import require_probabilities, require_sample_size
from xlconf.sheets.binary.grades import GradeTable, highlight_significant
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.intervals import BOUND_STYLE
from xlconf.sheets.components.metric_rows import PARAMETERS
from xlconf.sheets.names import CASES, DIRECTION, FRACTIONAL_WEIGHTS, name_result
from xlconf.workbook import Block, Column, Content, Range, Sheet, Style, build_text_formula

_MIN_EXPECTED_COUNT = 5  # below this, the chi-squared approximation is unreliable


def add_calibration_statistics(
    report: BinaryReport, sheet: Sheet, bins: Mapping[str, Column], grades: GradeTable
) -> Sheet:
    """`bins` has the totals of the equal-width bands. Returns the section of intermediate sums."""
    block, section = Block(sheet, 3), create_section("Sums for the calibration tests")

    def add_results(label: str, formulas: Mapping[str, Template], style: Style, note: Content) -> list[Range]:
        contents = [require_probabilities(report.main_ranking, formula) for formula in formulas.values()]
        cached_values = [report.values[key] for key in formulas]
        cells = block.add_row(label, contents, style, cached_values=cached_values, note=note).all.list_cells()
        for key, cell in zip(formulas, cells, strict=True):
            sheet.define_name(name_result(key), cell)
        return cells

    def add_test(label: str, formulas: Mapping[str, Template], note: Content) -> None:
        guarded = {key: require_sample_size(formula) for key, formula in formulas.items()}
        _, p_cell = add_results(label, guarded, Style.RATIO, note)
        sheet.add_style(p_cell, Style.P_VALUE)
        highlight_significant(sheet, p_cell)

    ece = t"SUMPRODUCT(ABS({bins['observed'].all}-{bins['expected'].all}))/{CASES}"
    note: Content = "The mean gap between score and observed rate, over the ten equal-width bands."
    add_results("Calibration error (ECE)", {"ece": ece}, Style.TWO_DECIMAL_PERCENT, note)

    totals = {key: section.add_row(column.title, t"SUM({column.all})").first for key, column in bins.items()}
    ratios = {key: ratio.to_formula({**PARAMETERS, **totals}) for key, ratio in OBSERVED_EXPECTED.items()}
    note = "Above 1, the scores underestimate the risk; below 1, they overestimate it."
    for cell in add_results("Observed / expected", ratios, Style.RATIO, note)[1:]:
        sheet.add_style(cell, BOUND_STYLE)

    sheet.skip_rows()
    block.add_header("Is the gap more than chance?", ["Statistic", "p"])
    grade_count = section.add_row("Degrees of freedom", t"COUNT({grades.smaller_expected_counts.all})").first
    note = build_text_formula(t"A small p: score and rate differ by {grades.kind}. Degrees of freedom: {grade_count}.")
    add_test("Hosmer-Lemeshow", _build_hosmer_lemeshow(grades, grade_count), note)
    note = "A small p: the Brier score is not what calibrated scores would give. Two-sided."
    add_test("Spiegelhalter's z", _build_spiegelhalter(report, section), note)
    sheet.add_line(_build_warning(grades), Style.WARNING)
    return section.sheet


def _build_hosmer_lemeshow(grades: GradeTable, grade_count: Range) -> dict[str, Template]:
    terms = grades.hosmer_lemeshow_terms.all
    return {
        "hosmer_lemeshow": t'IF(AND({grade_count}>0,COUNTIF({terms},"n/a")=0),SUM({terms}),"n/a")',
        "hosmer_lemeshow_p": t"CHIDIST({name_result('hosmer_lemeshow')},{grade_count})",
    }


def _build_spiegelhalter(report: BinaryReport, section: Block) -> dict[str, Template]:
    ranking = report.main_ranking
    cases = t"({ranking.build_row_cases('flagged')})"
    events = t"({DIRECTION}*({ranking.build_row_cases('tp')})+({DIRECTION}<0)*{cases})"
    bindings = {"cases": cases, "observed": events, "score": t"(-{DIRECTION}*{ranking.get_name('key')})"}
    total, variance = (
        section.add_row(
            label, require_probabilities(ranking, t"SUMPRODUCT({term.to_formula(bindings)})"), cached_values=value
        ).first
        for label, term, value in zip(
            ("Spiegelhalter's sum", "Its variance"),
            (SPIEGELHALTER_TERM, SPIEGELHALTER_VARIANCE),
            ScoreCounts(ranking.ranking).sum_spiegelhalter_terms(),
            strict=True,
        )
    )
    return {
        "spiegelhalter_z": t'IF({variance}>{MIN_VARIANCE},{total}/SQRT({variance}),"n/a")',
        "spiegelhalter_p": t"2*NORMSDIST(-ABS({name_result('spiegelhalter_z')}))",
    }


def _build_warning(grades: GradeTable) -> Template:
    small_count = t'COUNTIF({grades.smaller_expected_counts.all},"<"&{_MIN_EXPECTED_COUNT})'
    return build_text_formula(
        "",
        (t"ISTEXT({name_result('ece')})", ""),
        (
            t"{FRACTIONAL_WEIGHTS}>0",
            "Intervals and tests are n/a: weights that are not whole numbers do not give a sample size.",
        ),
        (
            t"ISTEXT({name_result('hosmer_lemeshow')})",
            t"Hosmer-Lemeshow is n/a: a {grades.kind} has a mean score of almost exactly 0 or 1.",
        ),
        (
            t"{small_count}>0",
            t"Hosmer-Lemeshow's p is unreliable: fewer than {_MIN_EXPECTED_COUNT} cases of a class are expected "
            t"in {small_count} of the {grades.kind}s.",
        ),
    )
