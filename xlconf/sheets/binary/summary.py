"""Summary, for two classes: the decision, the figures behind it, and the inputs that it turns on."""

from dataclasses import replace

from xlconf.metrics import definitions
from xlconf.metrics.definitions import COUNT_TITLES
from xlconf.metrics.invalid_answers import describe_binary_rule
from xlconf.sheets import inputs
from xlconf.sheets.binary import chart_points, sentences
from xlconf.sheets.binary.curves import AUC_WARNING
from xlconf.sheets.binary.data import CLASS_NAMES
from xlconf.sheets.binary.operating_point import USES_RECOMMENDATION
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.binary.score_grid import add_grid_statement
from xlconf.sheets.binary.zone import ZONE_SENTENCE
from xlconf.sheets.components import answers, summary
from xlconf.sheets.components.costs import adapt_cost_row, add_cost_inputs
from xlconf.sheets.components.metric_rows import UNIT_STYLES, format_small_thresholds
from xlconf.sheets.label_models.verdicts import add_model_summary
from xlconf.sheets.names import (
    HAS_COSTS,
    SHOWN_THRESHOLD,
    TOTAL_NEGATIVES,
    TOTAL_POSITIVES,
    name_result,
    name_threshold,
)
from xlconf.workbook import Block, Input, ListRule, Sheet, Style, guard_errors

_TILE_METRICS = (definitions.RECALL, definitions.PRECISION, definitions.SPECIFICITY, definitions.ACCURACY)
_COMPARED_METRICS = (definitions.RECALL, definitions.PRECISION, definitions.F1, definitions.ACCURACY)


def build_binary_summary(report: BinaryReport) -> list[Sheet]:
    has_scores, grid = bool(report.predictions.scores), report.predictions.score_grid
    sheet = summary.create_summary_sheet(report, max(summary.TILE_COUNT, 2 + len(report.evaluation.thresholds)))
    sections = [add_grid_statement(report, grid, sheet)] if grid else []
    if report.data.models:
        add_model_summary(sheet, report.data.models)
    if report.options.abstain_between:
        summary.add_lead_sentence(sheet, ZONE_SENTENCE)
        sheet.add_notes("Indeterminate has those results. The rest of this page uses one threshold and every case.")
        sheet.add_line(sentences.build_decision(report), Style.BOLD)
    else:
        summary.add_lead_sentence(sheet, sentences.build_decision(report))
    warning = summary.build_baseline_warning(name_result("operating_accuracy"))
    if has_scores:
        sheet.add_notes(sentences.build_threshold_origin(report))
        # A threshold that is chosen for a cost or an objective often gives up accuracy on purpose.
        is_deliberate = guard_errors(t"OR({HAS_COSTS},{USES_RECOMMENDATION})", True)
        warning = t'IF({AUC_WARNING}<>"",{AUC_WARNING},IF({is_deliberate},"",{warning}))'
    if report.predictions.can_abstain:
        sheet.add_line(answers.describe_coverage(), Style.BOLD)
        sheet.add_line(answers.describe_invalid_answers(describe_binary_rule(report.predictions)), Style.WARNING)
    sheet.add_line(warning, Style.WARNING)
    _add_tiles(report, sheet)

    top = sheet.next_row
    _add_decision_inputs(report, summary.create_side_panel(sheet))
    panel_end, sheet.next_row = sheet.next_row, top
    summary.add_confusion_matrix(
        sheet, {key: name_result("operating", key) for key in COUNT_TITLES}, report.count_style
    )
    sheet.skip_rows()
    _add_comparison(report, sheet)
    sheet.add_notes(guard_errors(summary.describe_intervals(), ""))
    sheet.next_row = max(sheet.next_row, panel_end)
    if has_scores:
        sheet.add_spacer()
        is_cost = report.options.resolved_objective == "cost"
        make_chart = chart_points.make_cost_chart if is_cost else chart_points.make_metrics_chart
        sheet.add_charts(make_chart(report.threshold_axis), chart_points.make_main_roc_chart(), row_count=19)
    return [sheet, *sections]


def _add_tiles(report: BinaryReport, sheet: Sheet) -> None:
    tiles = [summary.make_interval_tile(metric.title, "operating", metric.key) for metric in _TILE_METRICS]
    if report.predictions.scores:
        tiles.append(summary.make_interval_tile("ROC AUC", "auc", style=Style.RATIO))
    else:
        tiles.append(summary.make_interval_tile(definitions.F1.title, "operating", definitions.F1.key))
    summary.add_tiles(sheet, tiles)


def _add_comparison(report: BinaryReport, sheet: Sheet) -> None:
    """The operating point, and then each threshold. Without scores there is only the former."""
    threshold_count = len(report.evaluation.thresholds)
    block = Block(sheet, 1 + threshold_count)
    if threshold_count:
        block.add_header("", ["Operating point", *(f"Threshold {n}" for n in range(1, threshold_count + 1))])
        _add_thresholds(report, sheet)
    else:
        block.add_header("", ["The model"])

    def list_results(key: str) -> list[object]:
        typed = (name_result(key).get_item(number) for number in range(1, threshold_count + 1))
        return [name_result("operating", key), *typed]

    flagged = [guard_errors(t"{tp}+{fp}") for tp, fp in zip(list_results("tp"), list_results("fp"), strict=True)]
    rows = [block.add_row("Flagged", flagged, report.count_style)]
    for metric in (*_COMPARED_METRICS, *report.evaluation.money_metrics):
        rows.append(
            block.add_row(metric.title, [t"{each}" for each in list_results(metric.key)], UNIT_STYLES[metric.unit])
        )
        if metric is definitions.ACCURACY:
            if report.predictions.can_abstain:
                answers.add_abstention_rows(Block(sheet))
            summary.add_baseline_row(Block(sheet), t"MAX({TOTAL_POSITIVES},{TOTAL_NEGATIVES})")
        elif metric is report.evaluation.cost_metric:
            adapt_cost_row(block, rows[-1], report.count_style)
    for row in rows:
        sheet.add_style(row.first, Style.BOLD)


def _add_thresholds(report: BinaryReport, sheet: Sheet) -> None:
    shown = sheet.set_cell(sheet.next_row, 2, t"{SHOWN_THRESHOLD}", Style.THRESHOLD | Style.BOLD)
    cells = Block(sheet, left=3).add_input(inputs.THRESHOLDS, report.evaluation.thresholds).all
    format_small_thresholds(sheet, shown.extend_to(cells))
    sheet.define_name(name_result("thresholds"), cells)
    for number, cell in enumerate(cells.list_cells(), 1):
        sheet.define_name(name_threshold(number), cell)
    sheet.add_check(
        "Every threshold is a number", t"COUNT({inputs.THRESHOLDS})={cells.size}", "On Summary, type a number in each."
    )


def _add_decision_inputs(report: BinaryReport, panel: Block) -> None:
    options = report.options
    if report.predictions.scores:
        panel.add_header("Decision", [None])
        panel.add_input(inputs.OPERATING_POINT, [inputs.OPERATING_POINTS[not options.starts_at_recommendation]])
        panel.add_input(inputs.OBJECTIVE, [options.resolved_objective])
        for key, limit in inputs.LIMITS.items():
            panel.add_input(limit, [getattr(options, key)])
    hint = panel.add_header("Per case", [t'IF({HAS_COSTS},"","Type your own")']).all
    panel.sheet.add_style(hint, Style.WORKBOOK_ONLY)
    add_cost_inputs(panel, options.costs)
    panel.add_header("Classes", [None])
    _add_classes(report, panel)


def _add_classes(report: BinaryReport, block: Block) -> None:
    lookup, predictions = report.classes, report.predictions

    def adapt_input(declaration: Input) -> Input:
        rule = None if lookup.is_editable else ListRule(CLASS_NAMES)
        style = declaration.style & ~Style.TEXT | lookup.style | Style.RIGHT
        return replace(declaration, rule=rule, style=style)

    positive, negative = map(lookup.to_cell_value, predictions.classes)
    block.sheet.define_name(name_result("positive"), block.add_input(adapt_input(inputs.POSITIVE), [positive]).all)
    if predictions.scores:
        value = positive if predictions.score_sign > 0 else negative
        block.add_input(adapt_input(inputs.HIGH_SCORE_CLASS), [None if lookup.is_editable else value])
