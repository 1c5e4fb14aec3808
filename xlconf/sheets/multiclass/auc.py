"""The AUC of each class against the rest, from one ranking that all classes share.

Each row is a positive of one class only. The rows are ranked by their probability of that class, and then sorted by
class and rank, so two binary searches give the cases of any class that lie below any probability.
"""

from string.templatelib import Template

import numpy as np

from xlconf.metrics.class_auc import KEY_SCALE, LOG_OFFSET, TIE_TOLERANCE, compute_sort_keys, compute_tie_margins
from xlconf.sheets.components.calculation import create_section, set_cached_values
from xlconf.sheets.components.sorting import SORT_ADVICE, build_data_cell, build_sort, pad_values
from xlconf.sheets.multiclass.data import MulticlassReport
from xlconf.sheets.multiclass.sorted_totals import ACTUAL_NUMBER_COLUMN, ACTUAL_PROBABILITY_COLUMN, SortedTotals
from xlconf.sheets.names import name_result
from xlconf.workbook import POSITION, Alias, ArrayFormula, Column, Name, RangeFormula, Sheet, Style, guard_errors
from xlconf.workbook.tables import ColumnSpan

CLASS_AUCS, AUC_WEIGHTS = Alias("class_aucs"), Alias("class_auc_weights")
PROBABILITY_CASES = name_result("probability_cases")
_TIE_ENDS = Name("class_ranking_tie_ends")
_LAST_KEY = 1e99  # of a row that is left out


def _build_key(probability: object) -> Template:
    return t"LN(({probability}>0)*{probability}+{LOG_OFFSET})*{KEY_SCALE}"


def build_auc_sheets(report: MulticlassReport) -> list[Sheet]:
    data, predictions = report.data, report.predictions
    has_probabilities = report.evaluation.has_probabilities
    own_keys = compute_sort_keys(report.evaluation.row_values["actual_probability"])
    keys = pad_values(data, np.where(has_probabilities, own_keys, _LAST_KEY), _LAST_KEY)
    keys[0] = -_LAST_KEY
    sorted_keys, own = np.sort(keys), build_data_cell(ACTUAL_PROBABILITY_COLUMN)
    key = Column("Key of the actual class", t"IF(ISNUMBER({own}),{_build_key(own)},{_LAST_KEY})", keys, first_cell="")
    sort = RangeFormula(build_sort(ColumnSpan(key, key), PROBABILITY_CASES, _LAST_KEY))
    sorted_key = Column("Key, sorted", sort, sorted_keys, first_cell="")
    start, end = (
        Column(
            title,
            t"{sorted_key}+{sign}*(ABS({sorted_key})*{TIE_TOLERANCE}+1)",
            sorted_keys + sign * compute_tie_margins(sorted_keys),
            first_cell=-_LAST_KEY,
            name=name,
        )
        for title, sign, name in (("Ties from", -1, None), ("Ties up to", 1, _TIE_ENDS))
    )
    # A code is the class number times this, plus 1 more than the rank, where rows that tie share the lowest.
    base = len(keys) + 1
    ranks = np.searchsorted(end.values, keys[1 : len(predictions) + 1], "right") + 1
    codes = np.where(has_probabilities, (predictions.actual.astype(np.int64) + 1) * base + ranks, 0)
    code = t"IF({key}={_LAST_KEY},0,{build_data_cell(ACTUAL_NUMBER_COLUMN)}*{base}+MATCH({key},{_TIE_ENDS},1)+1)"
    totals = SortedTotals(data, "Class ranking", code, codes, PROBABILITY_CASES)

    number = Column("Class number", t"{POSITION}")
    supports = report.evaluation.probability_support
    support = Column("Its cases", data.sum_probability_cases((data.actual_number, number)), supports, name=AUC_WEIGHTS)
    earlier = Column("Cases of earlier classes", totals.build_total(t"{number}*{base}"), np.cumsum(supports) - supports)

    def build_auc(probabilities: Column) -> ArrayFormula:
        """Each other case loses to the cases of this class that are above it, and to half of those that tie."""
        lower, not_higher = (
            totals.build_total(t"{number}*{base}+MATCH({_build_key(probabilities.all)},{bounds.all},1)")
            for bounds in (end, start)
        )
        terms = t'({data.actual_probability.all}<>"")*({data.actual_number.all}<>{number})'
        terms += t"*(({lower}+{not_higher})/2-{earlier})"
        wins = t"SUMPRODUCT({terms},{data.weight.all})" if data.weight else t"SUMPRODUCT({terms})"
        others = t"({PROBABILITY_CASES}-{support})"
        auc = guard_errors(t'IF(OR({support}=0,{support}={PROBABILITY_CASES}),"n/a",1-{wins}/({support}*{others}))')
        return ArrayFormula(t"IF({totals.is_sorted},{auc},{SORT_ADVICE})")

    block = create_section("AUC of each class")
    section, cached_cases = block.sheet, report.values["probability_cases"]
    block.add_named_row(
        PROBABILITY_CASES,
        "Cases with probabilities",
        data.sum_probability_cases(),
        report.count_style,
        cached_values=cached_cases,
    )
    aucs = Column("AUC", values=list(map(build_auc, data.probabilities)), style=Style.RATIO, name=CLASS_AUCS)
    table = section.add_table([number, support, earlier, aucs], len(supports))
    set_cached_values(table[aucs], report.values["class_auc"])
    return [section, *totals.build_sheets(before=[key, sorted_key, start, end])]
