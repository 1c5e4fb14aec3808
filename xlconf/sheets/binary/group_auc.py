"""Each group's AUC and its variance, from its rows of the ranking by group."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import pairwise
from string.templatelib import Template

import numpy as np

from xlconf.metrics.expression import Expression
from xlconf.predictions import Floats
from xlconf.sheets.binary.ranked import build_auc, build_auc_variance
from xlconf.sheets.binary.ranked_table import MID_FP, MID_TP, build_term_sum, make_auc_terms, sum_term
from xlconf.sheets.binary.rankings import GroupRanking
from xlconf.sheets.components.calculation import create_section
from xlconf.sheets.components.groups import GroupLines
from xlconf.workbook import ArrayFormula, Column, Sheet, Style, guard_errors

EARLIER_TP, EARLIER_FP = Expression("earlier_tp"), Expression("earlier_fp")  # the totals of the groups ranked before
_TERMS = make_auc_terms(MID_TP - EARLIER_TP, MID_FP - EARLIER_FP)


class GroupRows:
    """Columns with one line per group, which read that group's rows. They are n/a while the ranking cannot be used."""

    def __init__(self, lines: GroupLines, ranking: GroupRanking) -> None:
        self.lines, self.ranking = lines, ranking
        self.first = self._make_column(
            "First ranked row", t"{ranking.build_position(lines.number, 0)}+1", lambda: ranking.group_bounds[:-1] + 2
        )
        self.last = self._make_column(
            "Last ranked row", ranking.build_position(lines.number), lambda: ranking.group_bounds[1:] + 1
        )
        self.positives = self.make_total("Positives", ranking.positives)
        self.negatives = self.make_total("Negatives", ranking.negatives)
        self.earlier = {
            key: self._make_column(
                f"{title} in earlier rows", t"INDEX({total.name},{self.first}-1)", partial(self._get_earlier, total)
            )
            for key, title, total in (("earlier_tp", "Positives", ranking.tp), ("earlier_fp", "Negatives", ranking.fp))
        }
        self.bindings: dict[str, object] = {
            key: t"INDEX({ranking.get_name(key)},{self.first}):INDEX({ranking.get_name(key)},{self.last})"
            for key in ("tp", "tp_before", "fp", "fp_before")
        }
        self.bindings |= {**self.earlier, "positives": self.positives, "negatives": self.negatives}

    def _make_column(self, title: str, formula: Template, values: Callable[[], object]) -> Column:
        return self.lines.make_column(title, self._guard_formula(formula), Style.NUMBER, values=values)

    def _guard_formula(self, formula: Template) -> Template:
        return guard_errors(t'IF({self.ranking.get_name("ok")},{formula},"n/a")')

    def _get_earlier(self, total: Column) -> Floats:
        return np.asarray(total.values[self.ranking.group_bounds[:-1]])

    def make_total(self, title: str, total: Column) -> Column:
        """What each group adds to the running total `total`."""
        formula = t"INDEX({total.name},{self.last})-INDEX({total.name},{self.first}-1)"
        return self._make_column(title, formula, lambda: np.diff(total.values[self.ranking.group_bounds]))

    def make_reduction(self, title: str, formula: Template, reduce: Callable[[Mapping[str, Floats]], float]) -> Column:
        """`formula` reads `bindings`, and `reduce` computes it from their values. A group without rows gets 0."""

        def list_values() -> list[float]:
            bounds = pairwise(self.ranking.group_bounds)
            return [reduce(self._get_variables(start, stop)) if start < stop else 0 for start, stop in bounds]

        guarded = self._guard_formula(t"IF({self.last}<{self.first},0,{formula})")
        return self.lines.make_column(title, ArrayFormula(guarded), Style.NUMBER, values=list_values)

    def _get_variables(self, start: int, stop: int) -> dict[str, Floats]:
        variables: dict[str, Floats] = {}
        for key, side, column in (("tp", "positives", self.ranking.tp), ("fp", "negatives", self.ranking.fp)):
            totals = column.values[start : stop + 1]
            variables |= {key: totals[1:], f"{key}_before": totals[:-1], f"earlier_{key}": totals[0]}
            variables[side] = totals[-1] - totals[0]
        return variables


def build_auc_section(rows: GroupRows) -> tuple[Sheet, Column, Column]:
    """Returns the section, and its columns of AUC and variance."""
    lines, positives, negatives = rows.lines, rows.positives, rows.negatives
    sums = {
        key: rows.make_reduction(title, build_term_sum(term, rows.bindings), partial(sum_term, term))
        for key, (title, term) in _TERMS.items()
    }
    missing = rows.ranking.get_name("missing")
    auc = lines.make_column("AUC", guard_errors(build_auc(sums["pairs"], positives, negatives), missing), Style.RATIO)
    variance = lines.make_column(
        "Its variance", guard_errors(build_auc_variance(sums, auc, positives, negatives)), Style.NUMBER
    )
    section = create_section(f"AUC by {lines.kind}").sheet
    totals = [rows.first, rows.last, *rows.earlier.values(), positives, negatives]
    section.add_table([lines.make_name_column(), *totals, *sums.values(), auc, variance], lines.group.capacity)
    return section, auc, variance
