"""The columns of Data, for many classes: each label as its class's number, and what each row adds to a metric."""

from functools import cached_property
from string.templatelib import Template
from typing import Any

import numpy as np

from xlconf.metrics.multiclass import MulticlassEvaluation
from xlconf.predictions import MISSING, Integers
from xlconf.sheets import inputs
from xlconf.sheets.components import sorting
from xlconf.sheets.components.answer_columns import build_is_abstention
from xlconf.sheets.components.data_table import (
    ABSTAINED,
    INCOMPLETE,
    NOT_A_NUMBER,
    UNKNOWN_LABEL,
    Criterion,
    DataColumns,
    GroupColumns,
    guard_stale_count,
)
from xlconf.sheets.components.model_columns import ComparisonColumns
from xlconf.sheets.context import ReportContext
from xlconf.sheets.multiclass import sorted_totals
from xlconf.sheets.names import CASES, name_result
from xlconf.workbook import CategoricalValues, Column, Name, Style, select_first

CLASS_NUMBERS = Name("class_numbers")  # 1, 2, 3 and so on, along a row


class MulticlassColumns(DataColumns[MulticlassEvaluation]):
    counted_statuses = ("Wrong", "Right")
    error_outcomes = ("Wrong",)
    correct_cases = t"SUM({name_result('class_tp')})"

    def __init__(self, context: ReportContext[MulticlassEvaluation]) -> None:
        super().__init__(context)
        evaluation = context.evaluation
        self.class_capacity, self.formulas = context.classes.capacity, []
        self.actual_number = self._add_class_number("Actual", self.actual)
        numbers = [self._add_class_number("Predicted", self.predicted)] if self.predicted else []
        numbers += [self._add_most_probable()] if self.probabilities else []
        self.most_probable = numbers[-1] if self.probabilities else None
        self.predicted_number = numbers[0]  # if there are both, the labels decide
        statuses = self.set_status("Result", self._build_verdict(), evaluation.is_correct)
        self.outcome, self.correct_rows = self.pooled_status, t'({self.answered_status.all}="Right")'
        self.formulas += statuses
        self.cell = self._add_cell()
        if self.predicted:
            self.formulas += self.add_invalid_answers(t"N({self.predicted_number})>0")
        if self.compared:
            class_numbers = dict(zip(self.labels, (self.actual_number, self.predicted_number), strict=False))
            self.models = ComparisonColumns(self, class_numbers)
            self.formulas += self.models.columns
        self.class_codes = {} if evaluation.shows_matrix else self._add_class_codes("Counted", 1, 0)
        self.group_codes = {group.role: self.get_population(group)._add_group_codes(group) for group in self.groups}
        self.row_metrics = self._add_probability_metrics() if self.probabilities else {}
        if len(numbers) > 1:
            formula = t'IF({self.actual_probability}="",0,IF({numbers[0]}={numbers[1]},0,1))'
            disagrees = evaluation.disagrees.view(np.int8)
            self.row_metrics["disagreements"] = self._add_formula(
                "1 if another class is likelier", formula, disagrees, blank_result=0
            )

    @property
    def _is_counted(self) -> Template:
        return t'OR({self.status}="Right",{self.status}="Wrong")'

    def _add_formula(self, title: str, formula: Template, values: Any, **options: Any) -> Column:
        defaults: dict[str, Any] = {"blank_result": "", "width": 15}
        self.formulas.append(Column(self.titles.reserve_title(title), formula, values, **defaults | options))
        return self.formulas[-1]

    def _add_class_number(self, role: str, label: Column) -> Column:
        formula = t'IF(ISBLANK({label}),"",{self.context.classes.build_lookup(label)})'
        predictions = self.context.predictions
        numbers = [*range(1, len(predictions.labels) + 1), *[0] * (len(predictions.answers) - len(predictions.labels))]
        return self._add_formula(f"{role} class number", formula, CategoricalValues(label.values.codes, numbers))

    def _add_most_probable(self) -> Column:
        probabilities, size = self.probability_span, self.class_capacity
        is_missing = np.isnan(np.asarray(self.context.predictions.probabilities)).any(axis=1)
        codes = np.where(is_missing, MISSING, self.context.evaluation.most_probable)
        first = t"{size + 1}-SUMPRODUCT(MAX(({probabilities}>=MAX({probabilities}))*({size + 1}-{CLASS_NUMBERS})))"
        formula = t'IF(COUNT({probabilities})<{size},"",{first})'
        number = self._add_formula("Most probable class number", formula, CategoricalValues(codes, range(1, size + 1)))
        names = CategoricalValues(codes, self.actual.values.categories)
        self._add_formula(
            "Most probable class", t'IF({number}="","",INDEX({inputs.CLASSES},{number}))', names, style=Style.INDENT
        )
        return number

    def _build_verdict(self) -> Template:
        """The status of a row that has its true label and its weight."""
        cases: list[tuple[object, object]] = [(t"{self.actual_number}=0", UNKNOWN_LABEL)]
        if self.predicted:
            abstains = build_is_abstention(self.context.classes, self.predicted)
            cases.append((t"IF(N({self.predicted_number})>0,FALSE,{abstains})", ABSTAINED))
        else:
            cases.append((t"COUNTA({self.probability_span})=0", ABSTAINED))
            cases.append((t"COUNTA({self.probability_span})<{len(self.probabilities)}", INCOMPLETE))
        if self.probabilities:
            cases.append((t"COUNT({self.probability_span})<COUNTA({self.probability_span})", NOT_A_NUMBER))
        return select_first(cases, t'IF({self.actual_number}={self.predicted_number},"Right","Wrong")')

    def _add_cell(self) -> Column:
        """The cells are numbered in reading order, so that one pass can count them all. Invalid answers come last."""
        size, actual, predicted = self.class_capacity, self.actual_number, self.predicted_number
        actual_codes, predicted_codes = self.rows.actual.astype(np.int64), self.context.evaluation.predicted
        is_invalid = self.context.evaluation.invalid_answers.is_invalid
        codes = np.where(is_invalid, size**2 + actual_codes, actual_codes * size + predicted_codes) + 1
        cell = t"IF({predicted}=0,{size**2}+{actual},({actual}-1)*{size}+{predicted})"
        formula = t"IF({self._is_counted},{cell},0)"
        return self._add_formula("Cell of the matrix", formula, codes * self.rows.is_counted, blank_result=0)

    def _add_group_codes(self, group: GroupColumns) -> dict[str, Column]:
        self.formulas += [group.known_number, group.number]
        return self._add_class_codes(f"{group.title} and", group.number, group.grouping.codes.astype(np.int64))

    def _add_class_codes(self, title: str, group: Column | int, group_codes: Integers | int) -> dict[str, Column]:
        """A group's number and a class's as one. It is 0 for a row that is left out, and for an invalid answer."""
        size, evaluation, codes = self.class_capacity, self.context.evaluation, {}
        for key, number, classes in (
            ("actual", self.actual_number, self.rows.actual),
            ("predicted", self.predicted_number, evaluation.predicted),
        ):
            code = t"IF({group}*{number}=0,0,({group}-1)*{size}+{number})" if isinstance(group, Column) else number
            values = (group_codes * size + classes + 1) * (self.rows.is_counted & (classes < len(self.rows.labels)))
            codes[key] = self._add_formula(
                f"{title} {key} class", t"IF({self._is_counted},{code},0)", values, blank_result=0
            )
        formula, values = (
            t'IF({self.status}="Right",{codes["actual"]},0)',
            codes["actual"].values * evaluation.is_correct,
        )
        return codes | {"correct": self._add_formula("The same, if right", formula, values, blank_result=0)}

    def _add_probability_metrics(self) -> dict[str, Column]:
        probabilities, actual = self.probability_span, self.actual_number

        def add_metric(key: str, title: str, formula: Template, style: Style = Style.RATIO) -> Column:
            return self._add_formula(title, formula, self.context.evaluation.row_values[key], style=style)

        formula = t'IF(AND({self._is_counted},{self.most_probable}<>""),INDEX({probabilities},1,{actual}),"")'
        self.actual_probability = own = add_metric("actual_probability", "Probability of the actual class", formula)
        rank = t"1+SUMPRODUCT(({probabilities}>{own})+({probabilities}={own})*({CLASS_NUMBERS}>{actual}))"
        rank = t'IF({own}="",IF({self.status}="Right",1,""),{rank})'  # without probabilities, only the label has a rank
        return {
            "log_loss": add_metric("log_loss", "Log loss", t'IF({own}="","",-LN(MAX({own},2^-52)))'),
            "brier": add_metric("brier", "Squared error", t'IF({own}="","",SUMSQ({probabilities})-2*{own}+1)'),
            "rank": add_metric("rank", "Rank of the actual class", rank, Style.NUMBER),
        }

    def sum_probability_cases(self, *criteria: Criterion) -> Template:
        """The counted cases that have every probability and meet `criteria`."""
        return self.sum_cases((self.actual_probability, ">-1"), *criteria)

    @cached_property
    def sorted_cells(self) -> sorted_totals.SortedTotals:
        code = t"N({sorting.build_data_cell(sorted_totals.CELL_COLUMN)})"
        return sorted_totals.SortedTotals(self, "Sorted cells", code, self.cell.values, CASES)

    def sum_cases(self, *criteria: Criterion) -> Template:
        return guard_stale_count(super().sum_cases(*criteria), CASES)

    def locate_unknown_labels(self) -> list[tuple[Template, Column]]:
        return [(t"{self.status.all}={UNKNOWN_LABEL}", self.actual)]
