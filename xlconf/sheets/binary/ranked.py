"""Ranked: the tabs of sorted rows, the one check on their order, and each model's ranking metrics."""

from collections.abc import Callable
from functools import partial
from string.templatelib import Template

from xlconf.metrics.expression import Expression
from xlconf.sheets.binary.ranked_table import (
    LAST_KEY,
    MID_FP,
    MID_TP,
    NEW_TP,
    RankedTable,
    build_final_total,
    build_term_sum,
    make_auc_terms,
    sum_term,
)
from xlconf.sheets.binary.rankings import ModelRanking
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.data_checks import build_address
from xlconf.sheets.components.metric_rows import Bindings
from xlconf.sheets.names import CASES, CLASSES_OK, TOTAL_POSITIVES, Z_SCORE
from xlconf.workbook import ArrayFormula, Block, Name, Sheet, Style, guard_errors, join_formulas, select_first

RANKING_ADVICE = Name("ranking_advice")  # empty while every ranking can be used
_PLACEHOLDER = Name("ranking_placeholder")
_NEEDS_SORT = "Following this edit of Data needs Excel 2021 or later, Microsoft 365, or LibreOffice 24.8 or later."
_TOO_MANY_ROWS = (
    "Data has more rows than were provided for. Delete empty rows above the last filled one, or build it again."
)
_TOO_MANY_DIGITS = "This program cannot sort scores that differ only after 15 digits. Round the scores."


def build_ranked_sheets(report: BinaryReport) -> list[Sheet]:
    sheets = [
        ranking.build_sheet(f"Ranked {number}" if number > 1 else "Ranked", f"Rows ranked by {ranking.header}")
        for number, ranking in enumerate(report.model_rankings, 1)
    ]
    sheets += [
        ranking.build_sheet(f"Ranked by {ranking.group.title.lower()}", f"Rows ranked within each {ranking.group.kind}")
        for ranking in report.group_rankings.values()
    ]
    return [
        _build_order_check(report),
        *(_build_metrics(report, ranking) for ranking in report.model_rankings),
        *sheets,
    ]


def _build_order_check(report: BinaryReport) -> Sheet:
    block, main = create_section("The order of the ranked rows"), report.main_ranking
    pair = block.add_row("Two numbers to sort", [2, 1]).all
    has_sort = block.add_row(
        "This program has SORT", ArrayFormula(t"ISNUMBER(INDEX(SORT({pair}),1,1))"), cached_values=True
    )
    last = t"ROWS({main.get_name('key')})"
    shortfalls = [
        t"ABS({build_final_total(column)}-{total})"
        for column, total in ((main.flagged, CASES), (main.tp, TOTAL_POSITIVES))
    ]
    if report.evaluation.drifts:  # these also read rows that the report does not count
        ranked_count = t'COUNTIF({main.get_name("key")},"<"&{LAST_KEY})-1'
        shortfalls.append(t"ABS(COUNT({report.data.scores[0].all})-({ranked_count}))")
    is_close = guard_errors(t"{join_formulas('+', shortfalls)}<={CASES}*1E-12", False)
    is_complete = block.add_row("No counted row is missing", is_close, cached_values=True)
    first_unranked = block.add_row(
        "First row of Data that Ranked has no room for", t"{last}+1", cached_values=report.row_capacity + 2
    )
    rankings: list[RankedTable] = [*report.model_rankings, *report.group_rankings.values()]
    for number, ranking in enumerate(rankings, 1):
        # The totals are listed to find an error value, and so that LibreOffice calculates them from the top.
        columns = join_formulas(",", (each.name for each in (ranking.gap, *ranking.totals)))
        is_sorted = guard_errors(t"MIN({columns})>=0", False)
        # A group's keys are the main ranking's tie numbers, so they can be in order and still be wrong.
        has_keys = main.get_name("ok") if ranking in report.group_rankings.values() else is_complete.first
        is_ok = t"AND({CLASSES_OK},{has_keys},{is_sorted})"
        block.add_named_row(
            ranking.get_name("ok"), f"Ranking {number} is in order and can be used", is_ok, cached_values=True
        )
        missing = t'IF({ranking.get_name("ok")},"n/a",{_PLACEHOLDER})'
        block.add_named_row(ranking.get_name("missing"), "Shown where one of its metrics has no value", missing)
    all_ok = t"OR(NOT({CLASSES_OK}),AND({join_formulas(',', (ranking.get_name('ok') for ranking in rankings))}))"

    def select_cause(*texts: str) -> Template:
        causes = (all_ok, t"NOT({is_complete.first})", has_sort.first)
        return select_first(zip(causes, texts, strict=False), texts[-1])

    block.add_named_row(
        _PLACEHOLDER, "Short advice", select_cause("n/a", "Too many rows", "Round the scores", "Needs Excel 2021")
    )
    block.add_named_row(
        RANKING_ADVICE, "Full advice", select_cause("", _TOO_MANY_ROWS, _TOO_MANY_DIGITS, _NEEDS_SORT), Style.LEFT
    )
    block.sheet.add_check(
        "The ranking is complete and in order",
        all_ok,
        t'IF({RANKING_ADVICE}="","The fix then appears here.",{RANKING_ADVICE})',
        t'IF({is_complete.first},"",{build_address(first_unranked.first, 1)})',
    )
    return block.sheet


def build_auc(pairs: object, positives: object, negatives: object) -> Template:
    return t"{pairs}/({positives}*{negatives})"


def build_auc_variance(sums: Bindings, auc: object, positives: object, negatives: object) -> Template:
    """DeLong's variance from the sums of `make_auc_terms`. It needs two cases of each class."""
    among_positives = t"({sums['positive_squares']}/{positives}/{negatives}^2-(1-{auc})^2)/({positives}-1)"
    among_negatives = t"({sums['negative_squares']}/{negatives}/{positives}^2-{auc}^2)/({negatives}-1)"
    return t'IF(MIN({positives}+0,{negatives}+0)>1,MAX(0,{among_positives}+{among_negatives}),"n/a")'


def build_auc_bounds(auc: object, variance: object) -> dict[str, tuple[str, Template]]:
    """The title and the formula of each bound, by key."""
    margin = t"{Z_SCORE}*SQRT({variance})"
    return {
        "auc_low": ("AUC, lower bound", t"MAX(0,{auc}-{margin})"),
        "auc_high": ("AUC, upper bound", t"MIN(1,{auc}+{margin})"),
    }


def _build_metrics(report: BinaryReport, ranking: ModelRanking) -> Sheet:
    """If the ranking cannot be used, its totals turn to text, and so does every metric built on them."""
    block: Block = create_section(f"Ranking by {ranking.header}")
    get_name, bindings = ranking.get_name, ranking.term_bindings

    def add_metric(
        key: str,
        label: str,
        formula: Template,
        style: Style = Style.RATIO,
        cached_value: Callable[[], object] | None = None,
    ) -> Name:
        block.add_named_row(
            get_name(key), label, guard_errors(formula, get_name("missing")), style, cached_values=cached_value
        )
        return get_name(key)

    def compute_sum(term: Expression) -> float:
        return sum_term(term, ranking.term_variables)

    cases, positives = (
        add_metric(
            f"total_{label.lower()}",
            label,
            t"IF({get_name('ok')},{build_final_total(column)},{get_name('missing')})",
            report.count_style,
            partial(column.get_value, report.row_capacity),
        )
        for label, column in (("Cases", ranking.flagged), ("Positives", ranking.tp))
    )
    negatives = add_metric("total_negatives", "Negatives", t"{cases}-{positives}", report.count_style)
    sums: dict[str, object] = {
        key: add_metric(key, title, build_term_sum(term, bindings), Style.NUMBER, partial(compute_sum, term))
        for key, (title, term) in make_auc_terms(MID_TP, MID_FP).items()
    }
    auc = add_metric("auc", "ROC AUC: concordant pairs, of all pairs", build_auc(sums["pairs"], positives, negatives))
    variance = add_metric(
        "variance", "Its variance (DeLong)", build_auc_variance(sums, auc, positives, negatives), Style.NUMBER
    )
    for key, (title, bound) in build_auc_bounds(auc, variance).items():
        add_metric(key, title, bound)
    precision = t"{ranking.tp.name},1/({ranking.flagged.name}+1E-300)"  # where nobody is flagged, TP is 0
    average_precision = t"SUMPRODUCT({NEW_TP.to_formula(bindings)},{precision})/{positives}"
    add_metric(
        "average_precision",
        "Average precision",
        average_precision,
        cached_value=lambda: ranking.ranking.average_precision,
    )
    return block.sheet
