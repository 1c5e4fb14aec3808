"""Errors, for two classes: the most confident false positives and false negatives."""

from string.templatelib import Template

import numpy as np

from xlconf.metrics.error_rows import LISTED_ERROR_COUNT
from xlconf.predictions import Integers
from xlconf.sheets.binary.ranked import RANKING_ADVICE
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.binary.sentences import describe_operating_point
from xlconf.sheets.binary.zone import add_indeterminate_rows
from xlconf.sheets.components import errors
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_table import FIRST_DATA_ROW
from xlconf.sheets.names import CASES, NEGATIVE_NAME, POSITIVE_NAME, name_result
from xlconf.workbook import CELL_ABOVE, Column, Sheet, Style, build_text_formula, guard_errors
from xlconf.workbook.tables import ColumnSpan

_DESCRIPTIONS = frozendict(
    fp=t'False positives: flagged, but really "{NEGATIVE_NAME}"',
    fn=t'False negatives: not flagged, but really "{POSITIVE_NAME}"',
)


def build_binary_errors(report: BinaryReport) -> list[Sheet]:
    data, has_scores = report.data, bool(report.predictions.scores)
    sheet, section = errors.create_errors_sheet(data), create_section("The rows that Errors lists").sheet
    sheet.add_title("Which rows are wrong?", describe_operating_point(report))
    if has_scores:
        sheet.add_line(t"{RANKING_ADVICE}", Style.WARNING | Style.BOLD)
    counts = {key: name_result("operating", key) for key in _DESCRIPTIONS}
    sections = errors.add_slices(sheet, data, t"{counts['fp']}+{counts['fn']}")
    steps: list[Column] = []
    for key, indexes in report.evaluation.operating_point.listed_errors.items():
        if has_scores:
            steps += _make_ranked_search(report, key, indexes)
        else:
            is_listed = data.select_outcomes(key.upper())
            steps.append(errors.make_search_column(data, f"{key.upper()}: row of Data", is_listed, indexes))
        order = "the most confident" if has_scores else "the first rows"
        heading = _DESCRIPTIONS[key] + t". {counts[key]:quantity} in all; here {order}."
        sheet.add_heading(build_text_formula(heading, fallback=_DESCRIPTIONS[key]))
        errors.add_row_list(sheet, data, steps[-1], indexes, name_result("top", key, "ids"))
    if data.zone:
        steps.append(add_indeterminate_rows(sheet, data, data.zone))
    section.add_table(steps, LISTED_ERROR_COUNT)
    return [sheet, section, *sections]


def _make_ranked_search(report: BinaryReport, key: str, indexes: Integers) -> list[Column]:
    """Steps through the negatives from the top of Ranked, or the positives from its end, by binary search."""
    ranking, outcome = report.main_ranking, report.data.outcome
    # Each MATCH looks just past its target, because engines differ on which of several equal cells they find.
    margin = t"{CASES}*1E-12"
    if key == "fp":
        totals = ranking.negatives.name
        first, following = margin, t"INDEX({totals},{CELL_ABOVE})+{margin}"
    else:
        totals = ranking.positives.name
        first, following = t"MAX({totals})-{margin}", t"INDEX({totals},{CELL_ABOVE}-1)-{margin}"

    def list_positions() -> list[object]:
        weights = report.predictions.negative_weights if key == "fp" else report.predictions.positive_weights
        order = ranking.rows.order[:: 1 if key == "fp" else -1]
        candidates = order[ranking.pad_values(weights)[order] > 0][:LISTED_ERROR_COUNT]
        return list(errors.pad_list(ranking.positions[candidates].tolist()))

    def find_position(total: Template) -> Template:
        position = t"MATCH({total},{totals},1)+1"
        return guard_errors(t'IF(AND({ranking.get_name("ok")},{position}<=ROWS({totals})),{position},"")', "")

    position = Column(
        f"{key.upper()}: row of Ranked", find_position(following), list_positions, first_cell=find_position(first)
    )
    row = t"INDEX({ranking.get_name('row')},{position})"
    formula = guard_errors(t'IF(INDEX({ColumnSpan(outcome, outcome).entire},{row})={key.upper()},{row},"")', "")
    rows = errors.pad_list(np.add(indexes, FIRST_DATA_ROW).tolist())
    return [position, Column(f"{key.upper()}: row of Data", formula, rows)]
