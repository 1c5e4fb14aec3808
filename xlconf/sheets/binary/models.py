"""Models: each model at its own threshold, and whether it differs from the first by more than chance."""

import math
from collections.abc import Callable
from string.templatelib import Template

import numpy as np

from xlconf.metrics.definitions import CLASSIC_METRICS
from xlconf.metrics.score_comparison import ZERO_VARIANCE
from xlconf.predictions import MAX_NAME_LENGTH
from xlconf.sheets import inputs
from xlconf.sheets.binary import chart_points
from xlconf.sheets.binary.ranked import RANKING_ADVICE
from xlconf.sheets.binary.rankings import ModelRanking
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components import metric_rows
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_table import fit_width
from xlconf.sheets.components.intervals import BOUND_STYLE, BOUND_TITLES
from xlconf.sheets.components.model_comparison import (
    add_mcnemar_test,
    add_model_header,
    add_paired_row,
    build_significance_sentence,
)
from xlconf.sheets.names import (
    CLASSES_OK,
    POSITIVE_NAME,
    ROWS,
    SKIPPED_ROWS,
    Z_SCORE,
    name_model_threshold,
    name_result,
)
from xlconf.workbook import (
    POSITION,
    Block,
    Column,
    Content,
    Row,
    Sheet,
    Style,
    build_text_formula,
    guard_errors,
    join_formulas,
)

_RANKING_COLUMN_COUNT, _NOTE_WIDTH = 8, 60


def build_model_sheets(report: BinaryReport) -> list[Sheet]:
    rankings, count = report.model_rankings, len(report.model_rankings)
    names = list(report.predictions.scores)
    width = int(fit_width(*names, minimum=12, maximum=17))
    column_count = max(_RANKING_COLUMN_COUNT, count + math.ceil(_NOTE_WIDTH / width))
    sheet = Sheet("Models", [MAX_NAME_LENGTH, *[width] * column_count], fit_to_page=True)
    subtitle = (
        t'The positive class is "{POSITIVE_NAME}". All models are judged on the same {ROWS:count} rows; '
        t"incomplete rows left out of all: {SKIPPED_ROWS:count}."
    )
    sheet.add_title("Is another model better than the first?", build_text_formula(subtitle))
    sheet.skip_rows()
    for ranking in rankings[1:]:
        sheet.add_line(_build_verdict(rankings[0], ranking), Style.BOLD)
    _add_ranking_table(sheet, count)
    sheet.skip_rows()
    prefixes = [ranking.prefix for ranking in rankings]
    sheet.add_charts(
        chart_points.make_roc_chart(prefixes), chart_points.make_precision_recall_chart(prefixes), row_count=22
    )
    sheet.add_heading("Each model at its own threshold")
    block = Block(sheet, count)
    add_model_header(block, names)
    _add_mcnemar_test(report, block, _add_counts(report, block))
    return [sheet, _build_delong_test(report)]


def _add_ranking_table(sheet: Sheet, model_count: int) -> None:
    """One row per model, with each interval beside its estimate. The out_model_ names have one column per model."""

    def make_column(key: str, title: Content, style: Style = Style.RATIO) -> Column:
        first_cell = "" if key.startswith("difference") or key == "p" else None  # compared with the first model
        return Column(title, t"{name_result('model', key).get_item(POSITION)}", style=style, first_cell=first_cell)

    def make_interval_columns(key: str, title: str) -> list[Column]:
        bounds = (make_column(f"{key}_{end}", text, Style.RATIO | BOUND_STYLE) for end, text in BOUND_TITLES.items())
        return [make_column(key, title), *bounds]

    columns = [
        Column("Model", t"LEFT({name_result('models').get_item(POSITION)},{MAX_NAME_LENGTH})", style=Style.LEFT),
        *make_interval_columns("auc", "ROC AUC"),
        *make_interval_columns("difference", "AUC minus the first's"),
        make_column("p", "p", Style.P_VALUE),
        make_column("average_precision", "AP"),
    ]
    sheet.add_heading("Does the ranking differ from the first model's? DeLong's paired test")
    sheet.add_table(columns, model_count)
    sheet.add_notes(
        "p is how often equally good models would differ this much in AUC by chance. AP is average precision."
    )
    sheet.add_line(metric_rows.NO_INTERVAL_WARNING, Style.WARNING)


def _build_verdict(main: ModelRanking, ranking: ModelRanking) -> Template:
    name, difference, p = (
        name_result(key).get_item(ranking.model_index + 1) for key in ("models", "model_difference", "model_p")
    )
    subject = t'"{t"LEFT({name},30)"}"'
    comparison = t'IF({difference}<0,"lower","higher")'
    gap = t"The AUC of " + subject + t" is {t'ABS({difference})':ratio} {comparison} than the first's"
    return build_significance_sentence(
        gap,
        p,
        (
            t"AND({CLASSES_OK},NOT(AND({main.get_name('ok')},{ranking.get_name('ok')})))",
            subject + t": {RANKING_ADVICE}",
        ),
        fallback=subject + t" cannot be compared: AUC needs both classes.",
    )


def _add_counts(report: BinaryReport, block: Block) -> Row:
    """Returns the row of thresholds."""
    sheet, data = block.sheet, report.data
    thresholds = block.add_input(inputs.MODEL_THRESHOLDS, report.evaluation.comparison.thresholds)
    metric_rows.format_small_thresholds(sheet, thresholds.all)
    sheet.define_name(name_result("model_thresholds"), thresholds.all)
    for number, cell in enumerate(thresholds.all.list_cells(), 1):
        sheet.define_name(name_model_threshold(number), cell)
    sheet.add_check(
        "Every model's threshold is a number",
        t"COUNT({inputs.MODEL_THRESHOLDS})={block.column_count}",
        "On Models, type one in each.",
    )
    by_model = [
        data.build_counts(column, t"AND({CLASSES_OK},ISNUMBER({thresholds}))") for column in data.model_predictions
    ]
    formulas = {key: [model[key] for model in by_model] for key in by_model[0]}
    cached_values = {key: report.values[f"model_{key}"] for key in formulas}
    counts = metric_rows.add_explained_counts(block, formulas, report.count_style, cached_values, "model")
    metric_rows.add_explained_metrics(block, CLASSIC_METRICS, counts, "model")
    metric_rows.add_money_metrics(block, report.evaluation.money_metrics, counts, report.count_style, "model")
    return thresholds


def _add_mcnemar_test(report: BinaryReport, block: Block, thresholds: Row) -> None:
    data, (first, *others) = report.data, report.data.model_predictions
    is_valid = t"AND({CLASSES_OK},ISNUMBER({thresholds}),ISNUMBER({thresholds.first}))"

    def sum_disagreements(correct: Column, wrong: Column) -> Template:
        sides = (("Positive", "Negative"), ("Negative", "Positive"))
        terms = (data.sum_cases((data.status, side), (correct, side), (wrong, opposite)) for side, opposite in sides)
        return t'IF({is_valid},{join_formulas("+", terms)},"n/a")'

    gained_cases = [sum_disagreements(other, first) for other in others]
    add_mcnemar_test(report, block, gained_cases, [sum_disagreements(first, other) for other in others])


def _build_delong_test(report: BinaryReport) -> Sheet:
    main, *others = report.model_rankings
    block = create_section("Each model's AUC against the first's", len(report.model_rankings))
    for key, label in (
        ("auc", "ROC AUC"),
        ("auc_low", "AUC, lower bound"),
        ("auc_high", "AUC, upper bound"),
        ("average_precision", "Average precision"),
    ):
        block.add_named_row(
            name_result("model", key), label, [t"{each.get_name(key)}" for each in (main, *others)], Style.RATIO
        )

    variances = {
        ranking: block.add_row(
            f"Variance of the difference, model {ranking.model_index + 1}",
            [_build_paired_variance(main, ranking)],
            cached_values=np.nan if np.isnan(report.evaluation.z) else variance,
        ).first
        for ranking, variance in zip(others, report.evaluation.comparison.difference_variances, strict=True)
    }

    def add_row(key: str, label: str, build: Callable[[ModelRanking], Template], style: Style = Style.RATIO) -> Row:
        formulas = [
            guard_errors(
                build(each), t"IF({main.get_name('ok')},{each.get_name('missing')},{main.get_name('missing')})"
            )
            for each in others
        ]
        return add_paired_row(block, key, label, formulas, style)

    def build_p(ranking: ModelRanking) -> Template:
        both_tails = t"2*NORMSDIST(-ABS({difference})/SQRT({variances[ranking]}))"
        return t'IF({variances[ranking]}/{ZERO_VARIANCE}>1,{both_tails},IF({difference}^2/{ZERO_VARIANCE}>1,"n/a",1))'

    difference = add_row(
        "difference", "AUC minus the first model's", lambda each: t"{each.get_name('auc')}-{main.get_name('auc')}"
    )
    add_row(
        "difference_low", "That difference, lower bound", lambda each: t"{difference}-{Z_SCORE}*SQRT({variances[each]})"
    )
    add_row(
        "difference_high",
        "That difference, upper bound",
        lambda each: t"{difference}+{Z_SCORE}*SQRT({variances[each]})",
    )
    add_row("p", "p", build_p, Style.P_VALUE)
    return block.sheet


def _build_paired_variance(main: ModelRanking, ranking: ModelRanking) -> Template:
    get_name = ranking.get_name
    mean = t"({get_name('auc')}-{main.get_name('auc')})"
    positives, negatives = get_name("total_positives"), get_name("total_negatives")
    terms = (
        t"SUMPRODUCT({ranking.build_row_cases(key)},({get_name('difference')}/{other_size}-{mean})^2)/{size}/({size}-1)"
        for key, size, other_size in (("positives", positives, negatives), ("negatives", negatives, positives))
    )
    is_defined = t"AND(ISNUMBER({Z_SCORE}),MIN({positives}+0,{negatives}+0)>1)"
    return guard_errors(t'IF({is_defined},{join_formulas("+", terms)},"n/a")')
