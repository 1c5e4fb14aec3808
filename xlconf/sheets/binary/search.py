"""The steps behind the Finder tab: a search down the ranking for each objective."""

from collections.abc import Sequence
from string.templatelib import Template

import numpy as np

from xlconf.metrics.definitions import METRICS_BY_KEY
from xlconf.metrics.drift import EDGE_MARGIN, lower_edges
from xlconf.metrics.expression import Expression
from xlconf.metrics.threshold_search import RELATIVE_TOLERANCE, ROUNDING_TOLERANCE, THRESHOLD_DIGITS, SearchResult
from xlconf.options import MAX_MAGNITUDE, OBJECTIVES
from xlconf.sheets import inputs
from xlconf.sheets.binary.ranked_table import WIDE_GAP, build_final_total
from xlconf.sheets.binary.rankings import ModelRanking
from xlconf.sheets.binary.report import BinaryReport
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.metric_rows import PARAMETERS
from xlconf.sheets.names import DIRECTION, TOTAL_AMOUNT
from xlconf.workbook import ArrayFormula, Block, Column, Name, Row, Sheet, Style, guard_errors, join_formulas

LIMIT_CELLS = join_formulas(",", inputs.LIMITS.values())
LIMITS_OK, OBJECTIVE_NUMBER, OBJECTIVE_TEXTS = Name("limits_ok"), Name("objective_number"), Name("objective_texts")
# Each holds the chosen, the lowest-cost and the highest-F1 result.
FOUND_THRESHOLDS, FOUND_FLAGGED, FOUND_TP, FOUND_AMOUNT = (
    Name(f"found_{key}") for key in ("thresholds", "flagged", "tp", "amount")
)
_OBJECTIVE_TEXTS = frozendict(
    cost="the lowest cost",
    f1="the highest F1",
    fbeta="the highest F-beta",
    youden="the highest Youden's J",
    mcc="the highest MCC",
    precision="the highest precision",
    recall="the highest recall",
)
_INFEASIBLE = -1e300  # the objective value of a row that is no candidate
_UNLIMITED_SEARCHES = OBJECTIVES[:2]  # always shown
_TOLERANCE, _COST_TOLERANCE = Name("tolerance"), Name("cost_tolerance")
_MIN_TP, _MIN_PRECISION, _MAX_FLAGGED, _MAX_FP = (Name(f"limit_{key}") for key in ("tp", "precision", "flagged", "fp"))
_FLAG_COST, _HIT_GAIN = Name("cost_of_a_flag"), Name("gain_of_a_hit")
_SEARCHED_CASES, _SEARCHED_POSITIVES = Name("searched_cases"), Name("searched_positives")
_SEARCH_NUMBER, _SEARCH_POSITIONS = Name("search_number"), Name("search_positions")
_TP, _FLAGGED, _POSITIVES, _CASES = map(Expression, ("tp", "flagged", "total_positives", "total_cases"))
_RANKED_COUNTS = frozendict(fp=_FLAGGED - _TP, fn=_POSITIVES - _TP, tn=_CASES - _POSITIVES - _FLAGGED + _TP)


def build_search_sections(report: BinaryReport) -> list[Sheet]:
    return [_build_objective(), _build_limits(report), _build_searches(report), _build_results(report)]


def _build_objective() -> Sheet:
    block = create_section("The finder's objective")
    keys = block.add_row("Objectives", OBJECTIVES, Style.RIGHT).all
    block.sheet.heights[block.sheet.next_row] = 32  # two lines
    block.add_named_row(
        OBJECTIVE_TEXTS, "In words", [_OBJECTIVE_TEXTS[key] for key in OBJECTIVES], Style.RIGHT | Style.WRAP
    )
    block.add_named_row(OBJECTIVE_NUMBER, "The one chosen", guard_errors(t"MATCH(TRIM({inputs.OBJECTIVE}),{keys},0)"))
    block.sheet.add_check(
        "The finder's objective is known", t"ISNUMBER({OBJECTIVE_NUMBER})", "Select an objective from its list."
    )
    offset = len(_UNLIMITED_SEARCHES)
    number = t"{OBJECTIVE_NUMBER}+IF(AND(COUNTA({LIMIT_CELLS})=0,{OBJECTIVE_NUMBER}<={offset}),0,{offset})"
    block.add_named_row(_SEARCH_NUMBER, "The search below that answers it", guard_errors(number))
    return block.sheet


def _build_limits(report: BinaryReport) -> Sheet:
    block, ranking = create_section("The finder's limits and costs"), report.main_ranking.tuning
    for name, label, total in (
        (_SEARCHED_CASES, "Cases", ranking.flagged),
        (_SEARCHED_POSITIVES, "Positives", ranking.tp),
    ):
        block.add_named_row(
            name, f"{label} searched", guard_errors(build_final_total(total)), cached_values=total.values[-1]
        )
    positives, negatives = _SEARCHED_POSITIVES, t"({_SEARCHED_CASES}-{_SEARCHED_POSITIVES})"
    block.add_named_row(LIMITS_OK, "The limits are numbers or empty", t"COUNT({LIMIT_CELLS})=COUNTA({LIMIT_CELLS})")
    block.sheet.add_check("The finder's limits are numbers or empty", LIMITS_OK, "Retype or clear the limit.")
    block.add_named_row(_TOLERANCE, "Values this close count as equal", [RELATIVE_TOLERANCE])
    any_tp = t"IF(N({inputs.MIN_RECALL})+N({inputs.MIN_PRECISION})>0,1E-9,0)"  # an undefined metric meets no limit
    min_tp = t"MAX(N({inputs.MIN_RECALL})*{positives}*(1-{_TOLERANCE}),{any_tp})"
    block.add_named_row(_MIN_TP, "Minimum true positives", guard_errors(min_tp))
    block.add_named_row(
        _MIN_PRECISION, "Minimum precision", guard_errors(t"N({inputs.MIN_PRECISION})*(1-{_TOLERANCE})")
    )
    max_flagged, max_fp = (
        t"IF(ISNUMBER({limit}),{limit}*(1+{_TOLERANCE}),{MAX_MAGNITUDE})"
        for limit in (inputs.MAX_FLAGGED, inputs.MAX_FALSE_ALARMS)
    )
    block.add_named_row(_MAX_FLAGGED, inputs.MAX_FLAGGED.label, max_flagged)
    specificity = t"N({inputs.MIN_SPECIFICITY})"
    allowed_fp = t"IF({specificity}=0,{MAX_MAGNITUDE},IF({negatives}>0,(1-{specificity}+{_TOLERANCE})*{negatives},-1))"
    block.add_named_row(_MAX_FP, inputs.MAX_FALSE_ALARMS.label, guard_errors(t"MIN({max_fp},{allowed_fp})"))
    cost_tp, cost_fp, cost_fn, cost_tn = inputs.COSTS.values()
    block.add_named_row(_FLAG_COST, "What flagging a negative adds to the cost", guard_errors(t"{cost_fp}-{cost_tn}"))
    gain = guard_errors(t"{cost_fn}-{cost_tp}+{_FLAG_COST}")
    block.add_named_row(_HIT_GAIN, "What it saves if that case is positive instead", gain)
    scale = t"({join_formulas('+', (t'ABS({cost})' for cost in inputs.COSTS.values()))})*{_SEARCHED_CASES}"
    scale = t"{scale}+ABS({TOTAL_AMOUNT})" if report.main_ranking.amount else scale
    block.add_named_row(_COST_TOLERANCE, "Costs this close count as equal", guard_errors(t"{_TOLERANCE}*({scale})"))
    return block.sheet


def _build_searches(report: BinaryReport) -> Sheet:
    """Only the searches that are needed run."""
    ranking, optimizer, options = report.main_ranking.tuning, report.evaluation.optimizer, report.options
    block = create_section("Searches of the Ranked tab; the first of equally good rows flags fewest", 2)
    block.add_header("Objective", ["Best value", "Found in row"])
    searches = [(key, False) for key in _UNLIMITED_SEARCHES] + [(key, True) for key in OBJECTIVES]
    block.sheet.define_name(_SEARCH_POSITIONS, block.sheet.get_range(block.sheet.next_row, 3, len(searches)))
    tp, flagged, is_ok = ranking.tp.name, ranking.flagged.name, report.main_ranking.get_name("ok")
    is_candidate = t"({ranking.gap.name}={WIDE_GAP})"
    limits = (
        t"({tp}>={_MIN_TP})*({tp}>={_MIN_PRECISION}*{flagged})*({flagged}<={_MAX_FLAGGED})*({flagged}-{tp}<={_MAX_FP})"
    )
    for number, (key, is_limited) in enumerate(searches, 1):
        value, conditions = _build_objective_value(ranking, key)
        best = block.sheet.get_range(block.sheet.next_row, 2)
        is_best = t"{value}>={best}-{_COST_TOLERANCE if key == 'cost' else _TOLERANCE}"
        result: SearchResult | None
        if is_limited:  # one IF over the rows: inside another, LibreOffice would take quadratic time
            is_needed = t"AND({is_ok},{LIMITS_OK},{_SEARCH_NUMBER}={number})"
            is_feasible = join_formulas("*", [is_candidate, limits, *conditions])
            highest, first = (
                t"MAX(IF({is_feasible},{value},{_INFEASIBLE}))",
                t"MATCH(TRUE,IF({is_feasible},{is_best},FALSE),0)",
            )
            runs = key == options.resolved_objective and (options.has_limits or key not in _UNLIMITED_SEARCHES)
            result = optimizer.chosen if runs else None
        else:  # flagging nobody has the value 0, so a product can replace the slower IF
            is_needed = t"{is_ok}"
            highest, first = t"MAX({is_candidate}*({value}))", t"MATCH(1,{is_candidate}*({is_best}),0)"
            result = optimizer.lowest_cost if key == "cost" else optimizer.highest_f1
        formulas = [
            ArrayFormula(t'IF({is_needed},{guard_errors(highest, _INFEASIBLE)},"n/a")'),
            ArrayFormula(t'IF(AND(ISNUMBER({best}),{best}>{_INFEASIBLE}),{first},"n/a")'),
        ]
        text = _OBJECTIVE_TEXTS[key].removeprefix("the ")
        label = f"{number}. {text[0].upper()}{text[1:]}" + ", within the limits" * is_limited
        block.add_row(label, formulas, cached_values=_get_cached_search(report, key, result))
    return block.sheet


def _build_objective_value(ranking: ModelRanking, key: str) -> tuple[Template, list[Template]]:
    """Each row's value, where higher is better, and the conditions for it to be defined."""
    if key == "cost":  # the saving, compared with flagging nobody
        saving = t"{_HIT_GAIN}*{ranking.get_name('tp')}-{_FLAG_COST}*{ranking.get_name('flagged')}"
        return t"{saving}+{ranking.amount.name}" if ranking.amount else saving, []
    expression = METRICS_BY_KEY[key].expression.substitute_variables(_RANKED_COUNTS)
    bindings = {**PARAMETERS, "tp": ranking.tp.name, "flagged": ranking.flagged.name}
    bindings |= {"total_cases": _SEARCHED_CASES, "total_positives": _SEARCHED_POSITIVES}
    denominators = [each for each in expression.denominators if each.variables & {"tp", "flagged"}]
    return expression.to_formula(bindings), [t"({each.to_formula(bindings)}>0)" for each in denominators]


def _get_cached_search(report: BinaryReport, key: str, result: SearchResult | None) -> list[float]:
    if result is None:
        return [np.nan, np.nan]
    if result.threshold_index is None:
        return [_INFEASIBLE, np.nan]
    value, ranking = result.objective_value, report.main_ranking.tuning
    if key == "cost":
        value = float(report.evaluation.cost_metric({**ranking.ranking.get_counts(0), **report.options.costs})) - value
    return [value, ranking.find_candidate(result.threshold_index)]


def _build_results(report: BinaryReport) -> Sheet:
    ranking, optimizer = report.main_ranking.tuning, report.evaluation.optimizer
    results = (optimizer.chosen, optimizer.lowest_cost, optimizer.highest_f1)
    block = create_section("What the searches found", len(results))
    block.add_header("", ["Chosen", "Lowest cost", "Highest F1"])
    position = block.add_row(
        "Row of Ranked", [guard_errors(t"INDEX({_SEARCH_POSITIONS},{number})") for number in (_SEARCH_NUMBER, 1, 2)]
    )
    positions = [
        0 if each.threshold_index is None else ranking.find_candidate(each.threshold_index) for each in results
    ]
    flagged = _add_total(block, "Flagged among the searched cases", ranking.flagged, position, positions)

    # If low scores are flagged, the threshold is the first score that is not.
    flags_everyone = t"{flagged}={_SEARCHED_CASES}"
    first_unflagged = t"MATCH({flagged}*(1+{_TOLERANCE}),{ranking.get_name('flagged')},1)+1"
    boundary_position = t"IF(OR({DIRECTION}=1,{flags_everyone}),{position},{first_unflagged})"
    boundary = t'IF({position}=1,"n/a",-{DIRECTION}*INDEX({ranking.key.name},{boundary_position}))'
    scores = [ranking.get_score(_find_boundary(ranking, each)) if each > 1 else np.nan for each in positions]
    score = block.add_row("Score at the boundary", guard_errors(boundary), cached_values=scores)
    decimals = guard_errors(t"{THRESHOLD_DIGITS - 1}-INT(LOG10(ABS({score})))", 0)
    digits = block.add_row(f"Decimals that keep {THRESHOLD_DIGITS} digits", decimals)
    nearest = t"ROUND({score},{digits})"
    reaches = t"GESTEP({score}+ABS({score})*{ROUNDING_TOLERANCE},{nearest})=1"  # GESTEP compares every digit
    rounded_down = t"IF({reaches},{nearest},ROUND({nearest}-10^-{digits},{digits}))"
    threshold = t"IF(AND({DIRECTION}<0,{flags_everyone}),INT({score}+ABS({score})*{_TOLERANCE})+1,{rounded_down})"
    cached_values = [result.threshold for result in results]
    found = block.add_named_row(
        FOUND_THRESHOLDS, "Rounded down, to be safe to type", guard_errors(threshold), cached_values=cached_values
    )
    main = report.main_ranking
    if main is not ranking:  # the threshold can fall anywhere among the reporting sample's scores
        match = t"MATCH(-{DIRECTION}*({found}-ABS({found})*{EDGE_MARGIN}-1E-300),{main.key.name},1)"
        lowered = lower_edges(np.array(cached_values))
        positions = np.where(np.array(positions) > 1, main.find_positions(lowered), positions).tolist()
        position = block.add_row(
            "Last row that it flags",
            guard_errors(t"IF({position}=1,1,{match})"),
            cached_values=[each or np.nan for each in positions],
        )
    for name, label, total in (
        (FOUND_FLAGGED, "Flagged", main.flagged),
        (FOUND_TP, "True positives", main.tp),
        (FOUND_AMOUNT, "Amount caught", main.amount),
    ):
        if total:
            block.sheet.define_name(name, _add_total(block, label, total, position, positions).all)
    return block.sheet


def _add_total(block: Block, label: str, total: Column, position: Row, positions: Sequence[int]) -> Row:
    """A position of 0 stands for a search that found nothing."""
    cached_values = [total.values[each - 1] if each else np.nan for each in positions]
    return block.add_row(label, guard_errors(t"INDEX({total.name},{position})"), cached_values=cached_values)


def _find_boundary(ranking: ModelRanking, position: int) -> int:
    flagged = ranking.flagged.values
    if ranking.predictions.score_sign > 0 or flagged[position - 1] == flagged[-1]:
        return position
    return int(np.searchsorted(flagged, flagged[position - 1], side="right")) + 1
