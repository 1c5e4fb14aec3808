"""Thresholds: the counts and every metric, one column per threshold. Without scores the tab is called Metrics."""

from string.templatelib import Template

from xlconf.metrics import definitions
from xlconf.metrics.binary_averages import BINARY_AVERAGES
from xlconf.metrics.definitions import COUNT_TITLES
from xlconf.predictions import PROBABILITY_TOLERANCE
from xlconf.sheets import inputs
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.binary.score_grid import add_grid_check
from xlconf.sheets.components import answers, metric_rows
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.names import (
    ARE_PROBABILITIES,
    CASES,
    CLASSES_OK,
    DIRECTION,
    POSITIVE_NAME,
    name_result,
)
from xlconf.workbook import (
    NOT_AVAILABLE,
    POSITION,
    Block,
    Row,
    Sheet,
    Style,
    build_text_formula,
    guard_errors,
    join_formulas,
)

_MAX_PORTRAIT_COLUMNS = 5


def build_threshold_sheets(report: BinaryReport) -> list[Sheet]:
    data, has_scores = report.data, bool(report.predictions.scores)
    column_count = len(data.predictions)
    is_wide = column_count > _MAX_PORTRAIT_COLUMNS
    widths = [40, *[14] * column_count, 64]
    sheet = Sheet("Thresholds" if has_scores else "Metrics", list(widths), fit_to_page=not is_wide, landscape=is_wide)
    block, calculations = Block(sheet, column_count), create_section("Inputs, validated")
    metric_rows.add_validated_inputs(calculations)
    is_valid = t"{CLASSES_OK}"
    if has_scores:
        thresholds = _add_thresholds(report, block, calculations)
        is_valid = t"AND({CLASSES_OK},ISNUMBER({thresholds}))"
    else:
        sheet.add_title(
            "Metrics",
            build_text_formula(t'The positive class is "{POSITIVE_NAME}". A row predicted as that is flagged.'),
        )
    sheet.frozen_panes = (sheet.next_row - 1, int(is_wide))

    sheet.add_heading("Counts")
    by_column = [data.build_counts(prediction, is_valid) for prediction in data.predictions]
    formulas = {key: [column[key] for column in by_column] for key in by_column[0]}
    counts = metric_rows.add_explained_counts(block, formulas, report.count_style, report.values)
    if not has_scores:
        answers.add_abstention_rows(block)
        answers.add_invalid_row(block)
    total = join_formulas("+", map(name_result, COUNT_TITLES))
    sheet.add_check(
        "The four counts add up to the cases counted",
        t"SUMPRODUCT(ABS({total}-{CASES}))<={CASES}*1E-9",
        "Fix any other check first. Otherwise a formula in Data was overwritten: copy it back from another row.",
    )
    metric_rows.add_all_metrics(block, counts, report.options, report.evaluation.money_metrics, report.count_style)
    sheet.add_heading("Averages over both classes, each taken as the positive one in turn")
    metric_rows.add_explained_metrics(block, BINARY_AVERAGES, counts)
    if has_scores:
        sheet.add_heading("Net benefit, where the scores are probabilities")
        note = "How likely a case must be to be positive for flagging it to be worthwhile."
        risk = block.add_row("Risk at the threshold", build_risk(thresholds), Style.PERCENT, note=note)
        metric_rows.add_explained_metrics(block, definitions.NET_BENEFIT_METRICS, counts | {"risk": risk})
    return [sheet, calculations.sheet]


def _add_thresholds(report: BinaryReport, block: Block, calculations: Block) -> Row:
    sheet, rule = block.sheet, t'IF({DIRECTION}=1,"at or above","below")'
    subtitle = t'The positive class is "{POSITIVE_NAME}". A row is flagged when its score is {rule} the threshold.'
    sheet.add_title("Metrics at each threshold", build_text_formula(subtitle))
    typed = inputs.THRESHOLDS.get_item(POSITION)
    formula, note = t'IF(ISNUMBER({typed}),{typed},"n/a")', "Type the thresholds on Summary."
    row = block.add_row(inputs.THRESHOLDS.label, formula, Style.THRESHOLD | Style.BOLD, note=note)
    sheet.add_style(row.all.get_column(row.all.column_count), Style.WORKBOOK_ONLY)
    metric_rows.format_small_thresholds(sheet, row.all)
    if grid := report.predictions.score_grid:
        add_grid_check(grid, block, row, calculations)

    data = report.data
    counted = [(data.weight, t'">"&0')] if data.weight else []
    limits = (t'"<"&-{PROBABILITY_TOLERANCE}', t'">"&1+{PROBABILITY_TOLERANCE}')
    outside_count = join_formulas("+", (data.sum_counted(None, (data.scores[0], limit), *counted) for limit in limits))
    scores = data.scores[0].all
    are_all_inside = guard_errors(t"AND(MIN({scores})>=0,MAX({scores})<=1)", False)  # far quicker than counting
    calculations.add_named_row(
        ARE_PROBABILITIES,
        "The scores that count lie between 0 and 1",
        guard_errors(t"IF({are_all_inside},TRUE,{outside_count}=0)", False),
        cached_values=report.evaluation.scores_are_probabilities,
    )
    return row


def build_risk(threshold: object, fallback: object = NOT_AVAILABLE) -> Template:
    is_valid = t"AND({ARE_PROBABILITIES},ISNUMBER({threshold}),{threshold}>=0,{threshold}<=1)"
    return t"IF({is_valid},IF({DIRECTION}=1,{threshold},1-{threshold}),{fallback})"
