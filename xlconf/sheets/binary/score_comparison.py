"""For splits and periods: the table of Gini, KS, observed over expected, and PSI."""

import numpy as np

from xlconf.metrics.drift import EMPTY_BIN_SHARE
from xlconf.metrics.expression import Expression
from xlconf.sheets.binary.drift import SHIFT_LEVELS, DriftColumns
from xlconf.sheets.binary.group_auc import EARLIER_FP, EARLIER_TP, GroupRows
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.names import ARE_PROBABILITIES, DIRECTION
from xlconf.workbook import THIS_CELL, Column, Sheet, Style, guard_errors

_TP, _FP, _POSITIVES, _NEGATIVES = map(Expression, ("tp", "fp", "positives", "negatives"))
_GAP = (_TP - EARLIER_TP) * _NEGATIVES - (_FP - EARLIER_FP) * _POSITIVES  # KS's, times the number of pairs


def add_score_comparison(
    report: BinaryReport, sheet: Sheet, rows: GroupRows, metrics: dict[str, Column]
) -> list[Sheet]:
    """Adds its columns to `metrics`, and returns its sections."""
    lines, ranking, positives, negatives = rows.lines, rows.ranking, rows.positives, rows.negatives
    section, drift = create_section(f"KS and expected positives by {lines.kind}").sheet, DriftColumns(lines, ranking)
    widest_gap = rows.make_reduction(
        "Widest gap",
        t"MAX(ABS({_GAP.to_formula(rows.bindings)}))",
        lambda variables: float(np.abs(_GAP.evaluate(variables)).max()),
    )
    expected = rows.make_total("Sum of scores", ranking.expected)
    section.add_table([lines.make_name_column(), widest_gap, expected], lines.group.capacity)
    observed = t"IF({DIRECTION}=1,{positives},{negatives})"
    ratio = t'IF(AND({ARE_PROBABILITIES},{positives}+{negatives}>0),{observed}/{expected},"n/a")'
    is_ok, missing = ranking.get_name("ok"), ranking.get_name("missing")
    columns = {
        key: lines.make_column(title, guard_errors(t"IF({is_ok},{formula},{missing})"), Style.RATIO, key)
        for key, title, formula in (
            ("gini", "Gini", t"2*{metrics['auc']}-1"),
            ("ks", "KS", t"{widest_gap}/({positives}*{negatives})"),
            ("observed_expected", "Observed over expected", ratio),
        )
    }
    columns |= drift.make_result_columns(report.count_style)
    metrics |= columns
    sheet.add_heading(f"Ranking, calibration and score drift in each {lines.kind}")
    table = sheet.add_table([lines.make_name_column(), *columns.values()], lines.group.capacity)
    sheet.add_highlight(table[columns["shift"]], t'OR({THIS_CELL}="Large",{THIS_CELL}="Moderate")', Style.BAD)
    reference = "the tuning sample" if lines.kind == "split" else "the first period"
    sheet.add_notes(
        f"PSI compares all scored rows, with or without a label, with {reference} in its deciles. A shift is moderate "
        f"from {SHIFT_LEVELS['Moderate']} and large from {SHIFT_LEVELS['Large']}.",
        "Under the critical PSI, it may be chance. Where that is n/a, a bin is empty on one side, "
        f"and counts as {EMPTY_BIN_SHARE:.2%}.",
    )
    return [section, drift.sheet]
