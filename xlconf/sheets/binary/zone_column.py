"""The column of Data that says on which side of the indeterminate zone each score is."""

from string.templatelib import Template
from typing import Any

from xlconf.metrics.indeterminate_zone import DECISIONS, INDETERMINATE, decide_scores
from xlconf.sheets.components.data_table import DataColumns
from xlconf.sheets.components.result_checks import ResultRule, build_is_filled
from xlconf.sheets.names import HIGH_SIDE, LOW_SIDE
from xlconf.workbook import CategoricalValues, Column, Name, Style, select_first

ZONE_LOW, ZONE_HIGH, ZONE_OK = Name("zone_low"), Name("zone_high"), Name("zone_ok")
INDETERMINATE_WORD = DECISIONS[INDETERMINATE]


def build_zone_decision(score: Column, below: object, above: object) -> Template:
    """`below` and `above` are the results on either side of the zone."""
    return select_first([(t"{score}>={ZONE_HIGH}", above), (t"{score}>={ZONE_LOW}", INDETERMINATE_WORD)], below)


def make_zone_column(data: DataColumns[Any], zone: tuple[float, float]) -> Column:
    score = data.scores[0]
    codes = decide_scores(score.values, zone, data.context.predictions.score_sign)
    return Column(
        data.titles.reserve_title("Decision with the zone"),
        t'IF(COUNT({score},{ZONE_LOW},{ZONE_HIGH})=3,{build_zone_decision(score, LOW_SIDE, HIGH_SIDE)},"")',
        CategoricalValues(codes, DECISIONS),
        style=Style.INDENT,
        width=17,
        blank_result="",
    )


def make_zone_rule(zone: Column, score: Column) -> ResultRule:
    reached_count = t"({score.all}>={ZONE_LOW})+({score.all}>={ZONE_HIGH})"
    expected = t"CHOOSE(1+{reached_count},{LOW_SIDE},{INDETERMINATE_WORD},{HIGH_SIDE})"
    return ResultRule(zone, t"{ZONE_OK}*({build_is_filled(zone, score)})*({zone.all}<>{expected})")
