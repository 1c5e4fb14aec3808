"""The table of Calibration that tests each rating grade, or else each decile of score."""

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property
from string.templatelib import Template

import numpy as np

from xlconf.metrics.calibration import MIN_VARIANCE
from xlconf.metrics.grades import (
    DECILE_NAMES,
    DECILE_SHARES,
    GRADE_RATES,
    GRADE_VARIANCE,
    HOSMER_LEMESHOW_TERM,
    MAX_MEAN_SCORE,
    SHARE_TOLERANCE,
)
from xlconf.predictions import GRADE_ROLE, Floats
from xlconf.sheets import inputs
from xlconf.sheets.binary.calibration_bands import make_band_totals, require_probabilities, require_sample_size
from xlconf.sheets.binary.lookups import look_up_total, make_band_columns
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_table import SPARE_GROUP_COUNT, GroupColumns
from xlconf.sheets.components.groups import GroupLines
from xlconf.sheets.components.intervals import BOUND_STYLE, BOUND_TITLES
from xlconf.sheets.components.metric_rows import PARAMETERS
from xlconf.sheets.names import DIRECTION, HIGH_NAME, HIGH_SIDE, name_result
from xlconf.workbook import (
    THIS_CELL,
    ArrayFormula,
    Column,
    Content,
    Range,
    Sheet,
    Style,
    build_text_formula,
    guard_errors,
)

_NAMES = name_result("grades")
_RATE_STYLE = Style.TWO_DECIMAL_PERCENT


def highlight_significant(sheet: Sheet, cells: Range) -> None:
    """Marks each p value in `cells` that is below 1 minus the confidence level."""
    sheet.add_highlight(cells, t"AND(ISNUMBER({THIS_CELL}),{THIS_CELL}<1-{inputs.CONFIDENCE})", Style.BAD)


class GradeTable(ABC):
    """A subclass assigns the rows to grades; the rates and the tests are the same for both."""

    kind: str
    note: str
    row_count: int
    label_columns: list[Column]
    totals: dict[str, Column]  # cases, observed and expected, in `sections`
    sections: list[Sheet]

    def __init__(self, report: BinaryReport) -> None:
        self.report = report

    @abstractmethod
    def make_column(self, title: Content, formula: Template, style: Style, values: Floats | None = None) -> Column:
        """A column with a cell per grade, and the cached `values` if there are any."""

    @cached_property
    def columns(self) -> dict[str, Column]:
        """The results, by key. Each is cached from Python, since IronCalc's BETADIST loses digits on large counts."""
        report, columns = self.report, {}

        def add_result(key: str, title: Content, formula: object, style: Style) -> Column:
            guarded = require_probabilities(report.main_ranking, formula)
            column = self.make_column(title, guarded, style, report.values[f"{GRADE_ROLE}_{key}"])
            columns[key] = replace(column, name=name_result(GRADE_ROLE, key))
            return columns[key]

        cases = add_result("cases", "Cases", self.totals["cases"], report.count_style)
        observed = add_result("observed", "Observed", self.totals["observed"], report.count_style)
        add_result("expected", "Expected", self.totals["expected"], Style.DECIMAL)
        rates = {key: rate.to_formula({**PARAMETERS, **columns}) for key, rate in GRADE_RATES.items()}
        add_result("score", "Mean score", rates["score"], _RATE_STYLE)
        add_result("rate", "Observed rate", rates["rate"], _RATE_STYLE)
        for end, bound_title in BOUND_TITLES.items():
            add_result(f"rate_{end}", bound_title, rates[f"rate_{end}"], _RATE_STYLE | BOUND_STYLE)
        probability = t"MAX(0,MIN(1,{columns['score']}))"  # a score may overshoot by a rounding error
        # The binomial tail is a beta distribution function. 1-BINOMDIST would round a small p value to 0.
        binomial = t"IF({observed}=0,1,BETADIST({probability},{observed},{cases}-{observed}+1))"
        jeffreys = t"BETADIST({probability},{observed}+0.5,{cases}-{observed}+0.5)"
        for key, title, formula in (("binomial_p", "Binomial p", binomial), ("jeffreys_p", "Jeffreys p", jeffreys)):
            add_result(key, title, require_sample_size(t'IF({cases}>0,{formula},"n/a")'), Style.P_VALUE)
        return columns

    @cached_property
    def hosmer_lemeshow_terms(self) -> Column:
        """0 for a grade without cases, and n/a for one without variance."""
        variance, term = (each.to_formula(self.columns) for each in (GRADE_VARIANCE, HOSMER_LEMESHOW_TERM))
        is_defined = t"AND({variance}>{MIN_VARIANCE},{self.columns['score']}<={MAX_MEAN_SCORE})"
        formula = t'IF({self.columns["cases"]}=0,0,IF({is_defined},{term},"n/a"))'
        return self.make_column("Hosmer-Lemeshow term", guard_errors(formula), Style.NUMBER)

    @cached_property
    def smaller_expected_counts(self) -> Column:
        """Of the events and the non-events; n/a for a grade without cases."""
        cases, expected = self.columns["cases"], self.columns["expected"]
        formula = t'IF({cases}>0,MIN({expected},{cases}-{expected}),"n/a")'
        return self.make_column("Smaller expected count", guard_errors(formula), Style.NUMBER)

    def add_to_sheet(self, sheet: Sheet) -> list[Sheet]:
        """Returns the sections of Workings that the table needs."""
        sheet.add_heading(f"In each {self.kind}, is the risk underestimated?")
        table = sheet.add_table([*self.label_columns, *self.columns.values()], self.row_count)
        highlight_significant(sheet, table[self.columns["binomial_p"]].extend_to(table[self.columns["jeffreys_p"]]))
        sheet.add_notes(
            build_text_formula(t'Observed counts the cases of "{HIGH_NAME}", and Expected is the sum of the scores.'),
            "Both tests are one-sided and assume independent cases: a small p means that the scores are too low.",
            f"A p below 1 minus the confidence level is red. {self.note}",
        )
        section = create_section(f"Hosmer-Lemeshow by {self.kind}").sheet
        section.add_table([self.hosmer_lemeshow_terms, self.smaller_expected_counts], self.row_count)
        return [*self.sections, section]


class _DecileTable(GradeTable):
    kind, row_count = "decile", len(DECILE_NAMES)
    note = "Tied scores stay in one decile, so deciles can differ in size or be empty."

    def __init__(self, report: BinaryReport) -> None:
        super().__init__(report)
        ranking, is_descending = report.main_ranking, report.predictions.score_sign > 0
        share = Column("Share of cases, from the lowest score", values=DECILE_SHARES, style=Style.PERCENT)
        # The tolerance keeps MATCH off an exact total, and ends a decile at the score that completes its share.
        ranked_share = t"IF({DIRECTION}=1,1-{share}+{SHARE_TOLERANCE},{share}-{SHARE_TOLERANCE})"
        shares = 1 - DECILE_SHARES + SHARE_TOLERANCE if is_descending else DECILE_SHARES - SHARE_TOLERANCE
        flagged = ranking.flagged.values
        top = Column(
            "Row of the highest score",
            guard_errors(t"MATCH({ranking.get_name('total_cases')}*{ranked_share},{ranking.flagged.name},1)+1"),
            np.searchsorted(flagged[:-1], shares * flagged[-1], side="right") + 1,
        )
        start = Column(
            "Row at the lower boundary",
            guard_errors(t"{top.above}-({DIRECTION}=1)"),
            np.roll(top.values, 1) - is_descending,
        )
        bands, top_key = make_band_columns(ranking, start), look_up_total("Its sort key", ranking.key, top)
        self.totals = make_band_totals(ranking, bands, report.values["grade_expected"])
        self.sections = [create_section("Deciles of score for calibration").sheet]
        self.sections[0].add_table([share, top, top_key, *(bands | self.totals).values()], self.row_count)
        top_score = require_probabilities(ranking, t'IF({self.totals["cases"]}>0,-{DIRECTION}*{top_key},"n/a")')
        self.label_columns = [
            Column("Lowest scores first", values=DECILE_NAMES, style=Style.LEFT, name=_NAMES),
            self.make_column("Highest score", top_score, _RATE_STYLE),
        ]

    def make_column(self, title: Content, formula: Template, style: Style, values: Floats | None = None) -> Column:
        return Column(title, formula, values, style=style)


class _RatingTable(GradeTable):
    kind = "grade"
    note = f"Up to {SPARE_GROUP_COUNT} new grades typed into Data get a line here."

    def __init__(self, report: BinaryReport, group: GroupColumns) -> None:
        super().__init__(report)
        data = report.data
        self.lines, self.row_count = GroupLines(data, group), group.capacity
        in_grade, score = (group.number, self.lines.number), data.scores[0]

        def make_total(key: str, formula: Template) -> Column:
            return self.make_column(key.capitalize(), formula, Style.NUMBER, report.values[f"{GRADE_ROLE}_{key}"])

        expected = make_total("expected", data.sum_counted(score, in_grade))
        if data.weight:  # SUMPRODUCT would pass on an error value in a row that is left out
            is_counted = data.select_counted_rows()
            is_summed = t"({is_counted})*({group.number.all}={self.lines.number})"
            expected = make_total("expected", t"SUM(IF({is_summed},{data.weight.all}*{score.all},0))")
            expected = replace(expected, formula=ArrayFormula(t"{expected.formula}"))
        self.totals = {
            "cases": make_total("cases", data.sum_counted(data.weight, in_grade)),
            "observed": make_total("observed", data.sum_cases((data.status, HIGH_SIDE), in_grade)),
            "expected": expected,
        }
        self.sections = [self.lines.build_calculation_sheet(), create_section("Totals by grade").sheet]
        self.sections[1].add_table([self.lines.make_name_column(), *self.totals.values()], self.row_count)
        self.label_columns = [replace(self.lines.make_name_column(), name=_NAMES)]

    def make_column(self, title: Content, formula: Template, style: Style, values: Floats | None = None) -> Column:
        return self.lines.make_column(title, formula, style, values=values)


def create_grade_table(report: BinaryReport) -> GradeTable:
    group = next((group for group in report.data.groups if group.role == GRADE_ROLE), None)
    return _RatingTable(report, group) if group else _DecileTable(report)
