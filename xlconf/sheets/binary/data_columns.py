"""The columns of Data for two classes: what each row is predicted to be, and what it counts as."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string.templatelib import Template
from typing import NamedTuple

import numpy as np

from xlconf.metrics.binary import BinaryEvaluation
from xlconf.metrics.ranking import is_flagged
from xlconf.predictions import MAX_NAME_LENGTH, MISSING, Integers, Mask
from xlconf.sheets.binary.model_columns import BinaryComparisonColumns
from xlconf.sheets.binary.zone_column import make_zone_column
from xlconf.sheets.components.answer_columns import build_is_abstention
from xlconf.sheets.components.data_table import ABSTAINED, UNKNOWN_LABEL, Criterion, DataColumns, fit_width, sum_rows
from xlconf.sheets.components.metric_rows import OUTCOMES
from xlconf.sheets.context import ReportContext
from xlconf.sheets.names import (
    HIGH_NAME,
    HIGH_SIDE,
    LOW_NAME,
    LOW_SIDE,
    OPERATING_CUTOFF,
    OPERATING_OK,
    name_model_threshold,
    name_result,
    name_threshold,
)
from xlconf.workbook import CategoricalValues, Column, Name, Reference, Style, select_first

SIDES = ("Negative", "Positive")
LABEL_SIDES = Name("label_sides")  # 1 for a label of the positive class, 2 for one of the negative class
OUTCOME_WORDS = ("TN", "FP", "FN", "TP")


def build_is_flagged(score: object) -> Template:
    """At the operating threshold."""
    return t'IF({score}>={OPERATING_CUTOFF},{HIGH_SIDE},{LOW_SIDE})="Positive"'


class ThresholdPrediction(NamedTuple):
    column: Column
    score: Column
    threshold: Name


class BinaryColumns(DataColumns[BinaryEvaluation]):
    counted_statuses = SIDES
    error_outcomes = ("FP", "FN")
    correct_cases = t"({name_result('operating_tp')}+{name_result('operating_tn')})"

    def __init__(self, context: ReportContext[BinaryEvaluation]) -> None:
        super().__init__(context)
        predictions, evaluation = context.predictions, context.evaluation
        self.threshold_predictions: list[ThresholdPrediction] = []
        self.valid_score = self._make_valid_score() if self.scores else None
        self.predictions = [
            self._make_prediction(f"Predicted at threshold {number}", 0, name_threshold(number), threshold)
            for number, threshold in enumerate(evaluation.thresholds, 1)
        ]
        self.model_predictions = (
            [
                self._make_prediction(f"Predicted by {score.title}", index, name_model_threshold(index + 1), threshold)
                for index, (score, threshold) in enumerate(
                    zip(self.scores, evaluation.comparison.thresholds, strict=True)
                )
            ]
            if len(self.scores) > 1
            else []
        )
        flagged, side = evaluation.operating_point.flag_rows(predictions), self._build_side(self.actual)
        if self.predicted:
            codes = np.where(predictions.find_abstentions(self.predicted.values.codes), MISSING, flagged)
            formula = self._build_predicted_side(self.predicted)
            self.predictions = [self._make_text_column("Predicted as", formula, codes, SIDES)]
            side = t'IF(AND({self.predictions[0]}="",{side}<>{UNKNOWN_LABEL}),{ABSTAINED},{side})'
        statuses = self.set_status("Counts as", side, predictions.is_positive)
        self.predicted_class = self._make_predicted_class(flagged) if self.scores else None
        self.outcome = self._make_outcome(flagged)
        self.zone = make_zone_column(self, zone) if (zone := context.options.abstain_between) else None
        self.formulas = [*filter(None, [self.predicted_class, self.outcome, self.zone]), *statuses]
        self.formulas += [*self.predictions, *self.model_predictions]
        self.formulas += [*(group.known_number, group.number) for group in self.groups]
        if self.predicted:
            self.correct_rows = t"({self.answered_status.all}={self.predictions[0].all})"
            self.formulas += self.add_invalid_answers(t"{context.classes.build_lookup(self.predicted)}>0")
        if self.compared:
            self.models = BinaryComparisonColumns(self, LABEL_SIDES)
            self.formulas += self.models.columns
        self.total_amount = self.amount  # what a positive row loses if it is missed
        if (amounts := predictions.select_sample(None).positive_amounts) is not None and self.weight:
            amounts = np.where(predictions.is_complete & predictions.is_positive, amounts, np.nan)
            formula = t'IF({self.pooled_status}="Positive",{self.weight}*{self.amount},"")'
            title = self.titles.reserve_title("Total amount")
            self.total_amount = Column(title, formula, amounts, style=Style.MONEY, width=14, blank_result="")
            self.formulas.append(self.total_amount)
        self.formulas += filter(None, [self.valid_score])
        # Ranked reads these by sheet row. A name for an entire column survives any cut, and suits a shared formula.
        keys = {score: f"score_{number}" for number, score in enumerate(self.scores, 1)}
        keys |= {group.number: f"{group.role}_number" for group in self.groups}
        optional = (
            ("in_report", self.status),
            ("counts_as", self.pooled_status),
            ("weight", self.weight),
            ("amount", self.total_amount),
        )
        keys |= {column: key for key, column in optional if column}
        self.sheet_columns = {column: Name(f"column_{key}") for column, key in keys.items()}

    def _build_side(self, label: object, if_unknown: object = UNKNOWN_LABEL) -> Template:
        return t'CHOOSE(1+{self.context.classes.build_lookup(label, LABEL_SIDES)},{if_unknown},"Positive","Negative")'

    def _build_predicted_side(self, label: Column) -> Template:
        """Empty text for an abstention. `Predictions.flag_answers` has the rule for an invalid answer."""
        lookup, predictions = self.context.classes, self.context.predictions
        invalid = t'IF({self._build_side(self.actual)}="Negative","Positive","Negative")'
        if len(predictions.labels) > 2:
            invalid = self._build_side(predictions.classes[1])
        return self._build_side(label, t'IF({build_is_abstention(lookup, label)},"",{invalid})')

    def _make_text_column(self, title: str, formula: Template, codes: Integers, words: Sequence[str]) -> Column:
        values = CategoricalValues(codes, words)
        return Column(self.titles.reserve_title(title), formula, values, style=Style.INDENT, width=17, blank_result="")

    def _make_valid_score(self) -> Column:
        """The one formula that reads the main score for every prediction. The others read it by address, so the file
        stores each of them once. LibreOffice would parse a structured reference again in every row.
        """
        score = self.scores[0]
        title, formula = f"{score.title}, if a number", t'IF(ISNUMBER({score}),{score},"")'
        return Column(self.titles.reserve_title(title), formula, score.values, width=17, blank_result="")

    def _get_score_cell(self, model_index: int = 0) -> Reference:
        return self.valid_score.anchored if self.valid_score and model_index == 0 else self.scores[model_index]

    def _make_predicted_class(self, flagged: Mask) -> Column:
        score, context = self._get_score_cell(), self.context
        is_known = ~np.isnan(self.scores[0].values) & context.evaluation.operating_point.exists
        name = t"IF({score}>={OPERATING_CUTOFF},{HIGH_NAME},{LOW_NAME})"
        names = [name[:MAX_NAME_LENGTH] for name in reversed(context.predictions.classes)]
        formula = t'IF(COUNT({score},{OPERATING_CUTOFF})=2,{name},"")'
        column = self._make_text_column("Predicted", formula, np.where(is_known, flagged, MISSING), names)
        return replace(column, width=fit_width(*names, minimum=14))

    def _make_outcome(self, flagged: Mask) -> Column:
        predictions, status = self.context.predictions, self.pooled_status.anchored
        if self.scores:
            is_unknown = t"ISTEXT({OPERATING_CUTOFF})"
            is_flag = build_is_flagged(self._get_score_cell())
        else:
            predicted = self.predictions[0].anchored
            is_unknown, is_flag = t'{predicted}=""', t'{predicted}="Positive"'
        cases = [
            (is_unknown, ""),
            (t'{status}="Positive"', t'IF({is_flag},"TP","FN")'),
            (t'{status}="Negative"', t'IF({is_flag},"FP","TN")'),
        ]
        is_known = predictions.is_complete & self.context.evaluation.operating_point.exists
        codes = np.where(is_known, 2 * predictions.is_positive.view(np.int8) + flagged, MISSING)
        return replace(self._make_text_column("Result", select_first(cases, ""), codes, OUTCOME_WORDS), width=11)

    def _make_prediction(self, title: str, model_index: int, threshold: Name, value: float) -> Column:
        score, cell = self.scores[model_index], self._get_score_cell(model_index)
        codes = is_flagged(score.values, value, self.context.predictions.score_sign).view(np.int8)
        codes[np.isnan(score.values)] = MISSING
        formula = t'IF(COUNT({cell},{threshold})=2,IF({cell}>={threshold},{HIGH_SIDE},{LOW_SIDE}),"")'
        column = self._make_text_column(title, formula, codes, SIDES)
        self.threshold_predictions.append(ThresholdPrediction(column, score, threshold))
        return column

    def locate_unknown_labels(self) -> list[tuple[Template, Column]]:
        return [(t"({self.status.all}={UNKNOWN_LABEL})", self.actual)]

    def build_counts(self, prediction: Column, is_valid: object) -> dict[str, Template]:
        """The four counts, and the amounts, for one column of predictions."""
        criteria = {key: [(self.status, sides[0]), (prediction, sides[1])] for key, sides in OUTCOMES.items()}
        return self._build_totals(criteria, is_valid)

    def build_outcome_counts(self, *criteria: Criterion) -> dict[str, Template]:
        """The same at the operating point, in the rows that meet `criteria`."""
        common = [*self.sample_criteria, *criteria]
        return self._build_totals({key: [(self.outcome, key.upper()), *common] for key in OUTCOMES}, OPERATING_OK)

    def _build_totals(self, criteria: Mapping[str, Sequence[Criterion]], is_valid: object) -> dict[str, Template]:
        totals = {key: (self.weight, each) for key, each in criteria.items()}
        if self.total_amount:
            totals["amount_caught"] = self.total_amount, totals["tp"][1]
            totals["amount_missed"] = self.total_amount, totals["fn"][1]
        return {key: t'IF({is_valid},{sum_rows(*arguments)},"n/a")' for key, arguments in totals.items()}
