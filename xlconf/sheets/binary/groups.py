"""One tab per grouping, such as Segments, for two classes: where the errors land."""

from dataclasses import replace

from xlconf.metrics import definitions
from xlconf.metrics.binary import GROUP_METRICS
from xlconf.metrics.definitions import COUNT_TITLES
from xlconf.sheets.binary.chart_points import build_chart_title
from xlconf.sheets.binary.group_auc import GroupRows, build_auc_section
from xlconf.sheets.binary.ranked import RANKING_ADVICE, build_auc_bounds
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.binary.score_comparison import add_score_comparison
from xlconf.sheets.binary.sentences import describe_operating_point
from xlconf.sheets.binary.zone import add_zone_table
from xlconf.sheets.components.answers import make_abstention_columns
from xlconf.sheets.components.costs import COST_TITLE, format_cost_cells
from xlconf.sheets.components.groups import GroupLines
from xlconf.sheets.components.metric_rows import AMOUNT_TITLES
from xlconf.sheets.components.samples import add_drops, add_sample_inputs
from xlconf.sheets.components.trends import add_trend_charts
from xlconf.sheets.label_models.groups import add_model_table
from xlconf.workbook import Sheet, Style, guard_errors

_ERROR_METRICS = (definitions.RECALL, definitions.PRECISION, definitions.FPR)
_TREND_KEYS = ("auc", "psi", "recall", "precision", "prevalence", "flag_rate")
_VOLUME_METRICS = tuple(metric for metric in GROUP_METRICS if metric not in _ERROR_METRICS)


def build_binary_groups(report: BinaryReport) -> list[Sheet]:
    return [*_build_grouping_sheets(report, GroupLines(report.data, group)) for group in report.data.tab_groups]


def _build_grouping_sheets(report: BinaryReport, lines: GroupLines) -> list[Sheet]:
    data, ranking = report.data.get_population(lines.group), report.group_rankings.get(lines.role)
    sheet = lines.create_sheet(describe_operating_point(report))
    counts = {
        key: lines.make_column(
            AMOUNT_TITLES.get(key, key.upper()),
            formula,
            report.count_style if key in COUNT_TITLES else Style.MONEY,
            key,
            report.values[f"{lines.role}_{key}"],
        )
        for key, formula in data.build_outcome_counts((lines.group.number, lines.number)).items()
    }
    metrics = lines.make_interval_columns(_ERROR_METRICS, counts)
    sections = [lines.build_calculation_sheet(), *([add_sample_inputs(sheet, lines)] if lines.kind == "split" else [])]
    if ranking:
        ranked_rows = GroupRows(lines, ranking)
        section, auc, variance = build_auc_section(ranked_rows)
        sections.append(section)
        metrics["auc"] = lines.make_column("ROC AUC", t"{auc}", Style.RATIO, "auc")
        missing = ranking.get_name("missing")
        bounds = (guard_errors(bound, missing) for _, bound in build_auc_bounds(auc, variance).values())
        metrics |= lines.make_bound_columns("auc", bounds, Style.RATIO)

    cases = lines.make_column("Cases", guard_errors(definitions.CASES.to_formula(counts)), report.count_style, "cases")
    smaller_class = t"MIN({counts['tp']}+{counts['fn']},{counts['fp']}+{counts['tn']})"
    note = f"A {lines.kind} with fewer cases of either class is marked."
    if report.predictions.can_abstain:
        metrics |= make_abstention_columns(lines, cases, t"({counts['tp']}+{counts['tn']})")
    lines.add_main_table(sheet, cases, smaller_class, [*metrics.values()], note)
    if ranking:
        sheet.add_line(t"{RANKING_ADVICE}", Style.WARNING | Style.BOLD)
    if ranking and lines.role in report.evaluation.drifts:
        sections += add_score_comparison(report, sheet, ranked_rows, metrics)
    if lines.kind == "split":
        add_drops(sheet, metrics)
    if lines.kind == "segment":
        title = build_chart_title(report, f"Recall, precision and false positive rate by {lines.short_header}")
        charted = {metric.short_title: metrics[metric.key] for metric in _ERROR_METRICS}
        sections.append(lines.add_chart(sheet, title, charted))
    sheet.add_heading(f"Counts in each {lines.kind}")
    volumes = lines.make_interval_columns(_VOLUME_METRICS, counts)
    cost, *money = (lines.make_metric_column(metric, counts) for metric in report.evaluation.money_metrics)
    cost = replace(cost, title=COST_TITLE)
    outcomes = [counts[key] for key in COUNT_TITLES]
    amounts = [column for key, column in counts.items() if key in AMOUNT_TITLES]
    columns = [lines.make_name_column(), *outcomes, *volumes.values(), *amounts, cost, *money]
    format_cost_cells(sheet.add_table(columns, lines.group.capacity)[cost], report.count_style)
    if data.zone:
        sections.append(add_zone_table(sheet, lines, data))
    if data.models:
        sections.append(add_model_table(sheet, lines, data.models))
    if lines.kind == "period":
        sections.append(add_trend_charts(sheet, lines, metrics | volumes, _TREND_KEYS))
    return [sheet, *sections]
