"""Calibration: whether scores can be taken at face value as probabilities."""

from dataclasses import replace

import numpy as np

from xlconf.metrics.calibration import CALIBRATION_BINS, CALIBRATION_KEYS
from xlconf.sheets.binary.calibration_bands import make_band_totals, require_probabilities
from xlconf.sheets.binary.calibration_statistics import add_calibration_statistics
from xlconf.sheets.binary.chart_points import AXIS_ENDS, MAIN_MODEL_NAME, TITLES, ZEROS, build_chart_title, make_series
from xlconf.sheets.binary.grades import GradeTable, create_grade_table
from xlconf.sheets.binary.lookups import make_bin_columns
from xlconf.sheets.binary.ranked import RANKING_ADVICE
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.charts import build_chart_point, make_share_axis
from xlconf.sheets.components.intervals import BOUND_TITLES
from xlconf.sheets.names import (
    ARE_PROBABILITIES,
    CASES,
    DIRECTION,
    HIGH_NAME,
    TOTAL_POSITIVES,
    name_result,
)
from xlconf.workbook import (
    NOT_AVAILABLE,
    ArrayFormula,
    Axis,
    Block,
    Chart,
    Column,
    Series,
    Sheet,
    Style,
    build_text_formula,
    join_formulas,
)

_EDGE_STEP = 0.001  # sets how far under an edge a score still counts as on it


def build_calibration_sheets(report: BinaryReport) -> list[Sheet]:
    sheet, ranking = Sheet("Calibration", [26, *[12] * 10], fit_to_page=True), report.main_ranking
    sheet.add_title(
        "Are the scores good probabilities?",
        build_text_formula(t'A score is read as the probability of "{HIGH_NAME}".'),
    )
    warning = build_text_formula(
        "",
        (t"NOT({ARE_PROBABILITIES})", "These metrics are n/a: a score lies outside 0 to 1."),
        (t"NOT({ranking.get_name('ok')})", t"{RANKING_ADVICE}"),
    )
    sheet.add_line(warning, Style.WARNING | Style.BOLD)
    Block(sheet, 3).add_header("Metric", ["Value", *BOUND_TITLES.values()])
    grades, (bin_section, bin_totals, bin_columns) = create_grade_table(report), _make_bins(report)
    sections = [
        _add_losses(report, Block(sheet, note_column=5)),
        add_calibration_statistics(report, sheet, bin_totals, grades),
        bin_section,
        *grades.add_to_sheet(sheet),
        _add_calibration_charts(report, sheet, bin_columns, grades),
    ]
    sheet.add_heading("In each band of scores, how often did it really happen?")
    sheet.add_table([*bin_columns.values()], CALIBRATION_BINS)
    sheet.add_notes("A band without cases is n/a. A band with few says little.")
    sheet.skip_rows()
    benefits = [
        make_series(MAIN_MODEL_NAME, "grid", "risk", "net_benefit"),
        make_series("Flag everyone", "grid", "risk", "net_benefit_all"),
        Series("Flag nobody", AXIS_ENDS, ZEROS, "baseline"),
    ]
    axes = make_share_axis("Risk at the threshold"), Axis("Net benefit", "0.00")
    sheet.add_charts(Chart(TITLES["decision"], *axes, benefits, "decision"))
    sheet.add_line("The model is worth using at the risks where its net benefit is above both other lines.", Style.HINT)
    return [sheet, *sections]


def build_calibration_placeholders(_: BinaryReport) -> list[Sheet]:
    """The scalar results of Calibration, for a report without that tab."""
    block = create_section("Calibration results, which need scores that are probabilities")
    for key in CALIBRATION_KEYS:
        block.add_named_row(name_result(key), key, [NOT_AVAILABLE])
    return [block.sheet]


def _add_losses(report: BinaryReport, block: Block) -> Sheet:
    """Returns the section with the constants that turn a sort key into each class's probability."""
    ranking, section = report.main_ranking, create_section("From a sort key to a probability")
    key = ranking.get_name("key")
    positive_base = section.add_row("The positive class's is this minus the key", t"IF({DIRECTION}=1,0,1)").first
    negative_base = section.add_row("The negative class's is this plus the key", t"1-{positive_base}").first
    positives, negatives = map(ranking.build_row_cases, ("positives", "negatives"))
    squared_errors = [
        t"SUMPRODUCT({cases},{error},{error})"
        for cases, error in ((positives, t"{negative_base}+{key}"), (negatives, t"{positive_base}-{key}"))
    ]
    # In two steps, since a spreadsheet rounds a difference that is tiny beside 1 to nothing.
    positive, negative = (
        t"({positive_base}*15/16-{key}+{positive_base}/16)",
        t"({negative_base}*15/16+{key}+{negative_base}/16)",
    )
    positive_loss, negative_loss = (  # a product clips faster than IF does
        t"SUMPRODUCT({cases},LN(({p}*2^52>1)*({p}-2^-52)+2^-52))"
        for cases, p in ((positives, positive), (negatives, negative))
    )
    rate = t"({TOTAL_POSITIVES}/{CASES})"
    for result_key, label, meaning, total, baseline in (
        ("brier", "Brier score", "Mean squared error", join_formulas("+", squared_errors), t"{rate}*(1-{rate})"),
        (
            "log_loss",
            "Log loss",
            "Hard on confident mistakes",
            t"-{positive_loss}-{negative_loss}",
            t"-{rate}*LN({rate})-(1-{rate})*LN(1-{rate})",
        ),
    ):
        name, explanation = name_result(result_key), f"{meaning}; lower is better."
        if result_key == "log_loss" and report.predictions.score_grid:
            block.add_named_row(name, label, [NOT_AVAILABLE], note="It needs the digits that the grid rounds away.")
            continue
        note = build_text_formula(
            t"{explanation} Always predicting the prevalence gives {baseline:ratio}.", fallback=explanation
        )
        formula = ArrayFormula(require_probabilities(ranking, t"({total})/{CASES}"))
        block.add_named_row(name, label, formula, Style.RATIO, cached_values=report.values[result_key], note=note)
    return section.sheet


def _make_bins(report: BinaryReport) -> tuple[Sheet, dict[str, Column], dict[str, Column]]:
    """Returns the section that sums each equal-width band, its totals, and the columns to show."""
    ranking, values = report.main_ranking, report.values
    edge = Column(
        "Scores from", values=np.arange(CALIBRATION_BINS) / CALIBRATION_BINS, style=Style.THRESHOLD | Style.LEFT
    )
    bins = make_bin_columns(ranking, edge, edge.values, _EDGE_STEP, _EDGE_STEP)
    totals = make_band_totals(ranking, bins, np.nan_to_num(values["calibration_score"]) * values["calibration_cases"])
    section = create_section("Bands of scores for calibration").sheet
    section.add_table([*(bins | totals).values()], CALIBRATION_BINS)

    def make_result(title: str, key: str, formula: object, style: Style) -> Column:
        return Column(title, require_probabilities(ranking, formula), style=style, name=name_result("calibration", key))

    cases = make_result("Cases", "cases", totals["cases"], report.count_style)
    score = make_result("Mean score", "score", t"{totals['expected']}/{cases}", Style.PERCENT)
    rate = make_result("Observed rate", "rate", t"{totals['observed']}/{cases}", Style.PERCENT)
    gap = Column("Score minus rate", require_probabilities(ranking, t"{score}-{rate}"), style=Style.PERCENT)
    return section, totals, {"edge": edge, "cases": cases, "score": score, "rate": rate, "gap": gap}


def _add_calibration_charts(report: BinaryReport, sheet: Sheet, bins: dict[str, Column], grades: GradeTable) -> Sheet:
    """One chart from 0 to 1, and one scaled to the grades, for rare events. Returns the section of their points."""
    block = create_section("Chart points for calibration", 2)
    full_title, scaled_title = (
        block.add_row("Chart title", [build_chart_title(report, subject, HIGH_NAME)], Style.LEFT).first
        for subject in ("Calibration", f"Calibration by {grades.kind}")
    )
    largest = t"MAX({grades.columns['score'].all},{grades.columns['rate'].all})"
    diagonal = block.add_row("Ends of the diagonal", [0, largest], Style.PERCENT).all

    def add_points(title: str, columns: dict[str, Column], row_count: int) -> Series:
        x, y = (
            Column(f"{title}: {columns[key].title}", build_chart_point(columns[key]), style=Style.PERCENT)
            for key in ("score", "rate")
        )
        block.sheet.add_table([x, y], row_count)
        return Series(title, x.all, y.all, "points")

    grade_points = add_points(f"{grades.kind.capitalize()}s", grades.columns, grades.row_count)
    bin_points = replace(add_points("Equal-width bands", bins, CALIBRATION_BINS), kind="line and points")
    perfect = Series("Perfect calibration", AXIS_ENDS, AXIS_ENDS, "baseline")
    axis_titles = ("Mean score", "Observed rate")
    scaled_x, scaled_y = (Axis(title, "0.0#%", 0) for title in axis_titles)
    full_x, full_y = map(make_share_axis, axis_titles)
    scaled_series = [grade_points, replace(perfect, x=diagonal, y=diagonal)]
    sheet.skip_rows()
    sheet.add_charts(
        Chart(scaled_title, scaled_x, scaled_y, scaled_series, "grades"),
        Chart(full_title, full_x, full_y, [grade_points, bin_points, perfect], "calibration"),
        row_count=21,
    )
    return block.sheet
