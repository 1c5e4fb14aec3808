"""Data's columns for models that give labels: each one's result, and how it differs from the first one's."""

from collections.abc import Iterator, Mapping, Sequence
from string.templatelib import Template
from typing import Any

from xlconf.metrics.label_comparison import CHANGES, RESULTS, LabelModel
from xlconf.predictions import MAX_NAME_LENGTH, Integers
from xlconf.sheets import inputs
from xlconf.sheets.components.answer_columns import InvalidAnswerColumns
from xlconf.sheets.components.data_table import FIRST_DATA_ROW, DataColumns
from xlconf.sheets.components.result_checks import ResultRule, make_filled_rule
from xlconf.workbook import POSITION, CategoricalValues, Column, Style, join_formulas, select_first

WRONG, RIGHT, ABSTAINED = RESULTS


class ModelColumns:
    """One model. The first one shares the columns that the report has for it anyway."""

    def __init__(self, comparison: ComparisonColumns, model: LabelModel, label: Column) -> None:
        data, self.model, self.label = comparison.data, model, label
        self.short_name = name = model.name[:MAX_NAME_LENGTH]
        self.steps: list[Column] = []  # the columns that this model adds, apart from `result` and `change`
        self.number = comparison.get_class_number(label, self.steps)
        if label is data.predicted:
            assert data.invalid is not None
            self.invalid = data.invalid
        else:
            is_class = t"N({self.number})>0"
            self.invalid = InvalidAnswerColumns(
                data, label, model.invalid_answers, is_class, FIRST_DATA_ROW, f" of {name}"
            )
            self.steps += [self.invalid.key, *[self.invalid.first_row] * comparison.has_distinct_counts]
        statuses = (t"{data.answered_status}={word}" for word in (*data.counted_statuses, ABSTAINED))
        is_right = t"{self.number}={comparison.actual_number}"
        cases = [
            (t"NOT(OR({join_formulas(',', statuses)}))", ""),
            (t"N({self.number})>0", t"IF({is_right},{RIGHT},{WRONG})"),
            (t'{self.invalid.key}=""', ABSTAINED),
        ]
        formula = select_first(cases, comparison.build_invalid_result())
        self.result = _make_word_column(data, f"Result of {name}", formula, model.results, RESULTS)


class ComparisonColumns:
    """Every model, where each label is a class."""

    def __init__(self, data: DataColumns[Any], class_numbers: Mapping[Column, Column]) -> None:
        """`class_numbers` has those that Data holds already, by label column."""
        self.data, self._class_numbers = data, class_numbers
        self.comparison = data.context.evaluation.label_comparison
        self.has_distinct_counts = "model_invalid_answer_count" in data.context.values
        steps: list[Column] = []
        self.actual_number = self.get_class_number(data.actual, steps)
        self.models = [ModelColumns(self, *pair) for pair in zip(self.comparison.models, data.labels[1:], strict=True)]
        self.changes = list(map(self._make_change_column, self.models[1:], self.comparison.changes, strict=True))
        self.columns = [*self.changes, *(model.result for model in self.models), *steps]
        self.columns += [*model.steps for model in self.models]

    def list_result_rules(self) -> Iterator[ResultRule]:
        first, actual = self.models[0].result.all, self.actual_number.all
        is_evaluated = t"{self.data.select_counted_rows()}+({self.data.answered_status.all}={ABSTAINED})"
        numbers = [(self.actual_number, self.data.actual), *((model.number, model.label) for model in self.models)]
        yield from (make_filled_rule(number, label, t"COUNTA({label.all})") for number, label in numbers)
        for model in self.models:
            result, number = model.result.all, model.number.all
            is_decided = t"(({result}={RIGHT})+({result}={WRONG}))"
            yield ResultRule(model.result, t'({result}<>"")*({result}<>{ABSTAINED})*(1-{is_decided})')
            yield ResultRule(model.result, t'({result}="")*({is_evaluated})')
            is_class = t'({number}<>"")*({number}<>0)*({result}<>"")'
            is_consistent = t"({result}={RIGHT})*({number}={actual})+({result}={WRONG})*({number}<>{actual})"
            yield ResultRule(model.result, t"{is_class}*(1-({is_consistent}))")
        filters = [t"*({column.all}={value})" for column, value in self.data.sample_criteria]
        has_cases = join_formulas("", [*filters, *([t"*({self.data.weight.all}>0)"] if self.data.weight else [])])
        for model, change in zip(self.models[1:], self.changes, strict=True):
            for word, own, other in ((CHANGES["gained"], RIGHT, WRONG), (CHANGES["lost"], WRONG, RIGHT)):
                is_expected = t"({model.result.all}={own})*({first}={other}){has_cases}"
                yield ResultRule(change, t"({change.all}={word})-{is_expected}<>0")
            yield ResultRule(change, t'({change.all}="")*({model.result.all}<>{first}){has_cases}')

    def get_class_number(self, label: Column, new_columns: list[Column]) -> Column:
        """It is 0 for a label that is no class. A column that Data does not hold yet is appended to `new_columns`."""
        if label in self._class_numbers:
            return self._class_numbers[label]
        numbers = self._list_label_numbers()
        numbers += [0] * (len(self.data.context.predictions.answers) - len(numbers))
        new_columns.append(
            Column(
                self.data.titles.reserve_title(f"Class number of {str(label.title)[:MAX_NAME_LENGTH]}"),
                t'IF(ISBLANK({label}),"",{self._build_number(label)})',
                CategoricalValues(label.values.codes, numbers),
                width=15,
                blank_result="",
            )
        )
        return new_columns[-1]

    def build_class_name(self) -> object:
        """For a table with a row per class."""
        return inputs.CLASSES.get_item(POSITION)

    def build_invalid_result(self) -> object:
        return WRONG

    def derive_false_positives(self, false_negatives: Column) -> Template | None:
        """A formula for each class's row, or None if they must be counted in Data."""
        return None

    def _list_label_numbers(self) -> list[int]:
        return list(range(1, len(self.data.context.predictions.labels) + 1))

    def _build_number(self, label: object) -> Template:
        return self.data.context.classes.build_lookup(label)

    def _build_same_result_change(self, model: ModelColumns) -> Template | str:
        """The change in a row where `model` has the first model's result."""
        is_other_error = t"AND({model.result}={WRONG},N({model.number})<>N({self.models[0].number}))"
        return t'IF({is_other_error},{CHANGES["other_errors"]},"")'

    def _make_change_column(self, model: ModelColumns, codes: Integers) -> Column:
        own, first = model.result, self.models[0].result
        cases: list[tuple[object, object]] = [
            (t"{own}={first}", self._build_same_result_change(model)),
            (t"{first}={ABSTAINED}", CHANGES["newly_answered"]),
            (t"{own}={ABSTAINED}", CHANGES["newly_abstained"]),
            (t"{own}={RIGHT}", CHANGES["gained"]),
        ]
        data, conditions = self.data, [t"{column}={value}" for column, value in self.data.sample_criteria]
        if conditions := [*conditions, *([t"N({data.weight})>0"] if data.weight else [])]:
            cases.insert(0, (t"NOT(AND({join_formulas(',', conditions)}))", ""))  # the row adds no case
        formula = select_first(cases, CHANGES["lost"])
        return _make_word_column(self.data, f"Change with {model.short_name}", formula, codes, list(CHANGES.values()))


def _make_word_column(
    data: DataColumns[Any], title: str, formula: Template, codes: Integers, words: Sequence[str]
) -> Column:
    values = CategoricalValues(codes, words)
    return Column(data.titles.reserve_title(title), formula, values, style=Style.INDENT, width=17, blank_result="")
