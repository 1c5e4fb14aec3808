"""Data's columns for models that give labels, where the classes are the positive one and the rest."""

from string.templatelib import Template
from typing import Any, override

from xlconf.sheets.components.data_table import DataColumns
from xlconf.sheets.components.model_columns import RIGHT, WRONG, ComparisonColumns, ModelColumns
from xlconf.sheets.names import NEGATIVE_NAME, POSITIVE_NAME
from xlconf.workbook import POSITION, Column, Name


class BinaryComparisonColumns(ComparisonColumns):
    def __init__(self, data: DataColumns[Any], label_numbers: Name) -> None:
        """`label_numbers` has 1 for a label of the positive class and 2 for any other."""
        self._label_numbers = label_numbers
        super().__init__(data, {})

    @override
    def build_class_name(self) -> Template:
        return t"CHOOSE({POSITION},{POSITIVE_NAME},{NEGATIVE_NAME})"

    @override
    def build_invalid_result(self) -> object:
        """With one class against the rest, an invalid answer is one of the rest."""
        predictions = self.data.context.predictions
        if len(predictions.labels) == 2:
            return WRONG
        return t"IF({self.actual_number}={self._build_number(predictions.classes[1])},{RIGHT},{WRONG})"

    @override
    def derive_false_positives(self, false_negatives: Column) -> Template:
        """An error on one class predicts the other, even if the answer is invalid."""
        return t"INDEX({false_negatives.all},3-{POSITION})"

    @override
    def _list_label_numbers(self) -> list[int]:
        predictions = self.data.context.predictions
        return [1 + (index != predictions.positive_index) for index in range(len(predictions.labels))]

    @override
    def _build_number(self, label: object) -> Template:
        return self.data.context.classes.build_lookup(label, self._label_numbers)

    @override
    def _build_same_result_change(self, model: ModelColumns) -> str:
        return ""
