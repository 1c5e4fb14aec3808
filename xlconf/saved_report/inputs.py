"""The yellow cells of a saved report, as options and as changes to the predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xlconf.dataset.labels import find_label_index, format_label
from xlconf.errors import XlconfError
from xlconf.metrics.evaluation import EMPTY_GROUP_NAME
from xlconf.metrics.multiclass import MAX_DEFAULT_COST_CLASSES
from xlconf.options import DEFAULT_COSTS, OPTIONS, Options
from xlconf.options.converters import Choice, Converter, Interval, Number
from xlconf.options.requirement import RequirementConverter
from xlconf.predictions import MISSING, Predictions
from xlconf.readers.messages import quote_value, quote_values
from xlconf.saved_report.calculator import CellKey
from xlconf.saved_report.input_options import COST_INPUTS, get_option_name
from xlconf.saved_report.report import SavedReport
from xlconf.sheets import inputs
from xlconf.workbook import Value

type InputValues = Mapping[str, Sequence[Value]]  # by defined name, in reading order

_PREDICTION_INPUTS = (inputs.POSITIVE.name, inputs.HIGH_SCORE_CLASS.name, inputs.REQUIREMENT_BOUNDS.name, *COST_INPUTS)
_OPERATING_POINTS = Choice(tuple(map(str.casefold, inputs.OPERATING_POINTS)))


class InputError(XlconfError):
    """A yellow cell holds something that is not usable."""

    input_name: str


def list_input_cells(report: SavedReport) -> dict[str, list[CellKey]]:
    return {
        name: [(sheet, *position) for position in bounds.list_positions()]
        for name, (sheet, bounds) in report.inputs.items()
    }


def _convert_input(report: SavedReport, name: str, value: object, converter: Converter, index: int = 0) -> Any:
    try:
        if value is None:
            raise ValueError("it is empty")
        return converter.convert_value(" ".join(value.split()) if isinstance(value, str) else value)
    except ValueError as error:
        raise _make_input_error(report, name, str(error), index) from None


def _make_input_error(report: SavedReport, name: str, problem: str, index: int = 0) -> InputError:
    sheet, bounds = report.inputs[name]
    address = bounds.select_cell(index).format_address()
    error = InputError(f"{report.name}, {sheet}!{address} ({name}): {problem}. Correct that cell.")
    error.input_name = name
    return error


def convert_to_keywords(report: SavedReport, values: InputValues) -> dict[str, Any]:
    """The stored options, and those that the inputs in `values` hold."""
    keywords = dict(report.stored.options)
    for name, cells in values.items():
        if (option_name := get_option_name(name)) is None:
            continue
        option = OPTIONS[option_name]
        if option.converter.annotation == "Label":
            labels = list(filter(None, map(format_label, cells)))
            keywords[option_name] = labels if option.is_repeatable else next(iter(labels), None)
        elif isinstance(option.converter, Interval):
            keywords[option_name] = _convert_input(report, name, cells, option.converter)
        elif option.is_repeatable:
            keywords[option_name] = [
                _convert_input(report, name, each, option.converter, i) for i, each in enumerate(cells)
            ]
        elif cells[0] is not None:
            keywords[option_name] = _convert_input(report, name, cells[0], option.converter)
        elif option_name in DEFAULT_COSTS:
            keywords[option_name] = 0.0
    if bounds := _read_numbers(report, values, inputs.REQUIREMENT_BOUNDS.name):
        requirements = map(RequirementConverter().convert_value, keywords.get("require", ()))
        keywords["require"] = [
            f"{each.key}{each.operator}{bound!r}" for each, bound in zip(requirements, bounds, strict=False)
        ]
    # A cost that is given at all changes the default objective.
    return {
        name: value for name, value in keywords.items() if name not in DEFAULT_COSTS or value != DEFAULT_COSTS[name]
    }


def _read_numbers(report: SavedReport, values: InputValues, name: str) -> list[float]:
    return [_convert_input(report, name, value, Number(), index) for index, value in enumerate(values.get(name, ()))]


def create_options(report: SavedReport, values: InputValues, keywords: Mapping[str, Any]) -> Options:
    """The options for `keywords`, with those of `values` that no option sets."""
    saved: dict[str, Sequence[Value]] = {
        name: _read_numbers(report, values, name) if name == inputs.MODEL_THRESHOLDS.name else cells
        for name, cells in values.items()
        if get_option_name(name) is None
        and name not in _PREDICTION_INPUTS
        and not name.startswith(inputs.REFERENCE_GROUP.name)
    }
    name = inputs.OPERATING_POINT.name
    if name in saved:
        saved[name] = [_convert_input(report, name, saved[name][0], _OPERATING_POINTS).capitalize()]
    elif report.stored.version == 0:
        saved[name] = [inputs.OPERATING_POINTS[1]]  # which that version's Summary showed
    return replace(Options.from_keywords(keywords), saved_inputs=frozendict(saved))


def apply_inputs(report: SavedReport, values: InputValues, predictions: Predictions) -> Predictions:
    """The classes and the reference groups that `values` chooses."""
    chosen = find_reference_groups(report, values, predictions)
    groups = {role: name for role, name in chosen.items() if name is not None} | dict(predictions.reference_groups)
    predictions = replace(predictions, reference_groups=groups)
    if inputs.COST_MATRIX.name in values and predictions.positive_index is None:
        predictions = _set_costs(report, values, predictions)
    return predictions if predictions.positive_index is None else _choose_classes(report, values, predictions)


def find_reference_groups(report: SavedReport, values: InputValues, predictions: Predictions) -> dict[str, str | None]:
    """By role, the group that its input in `values` names, or None if there is no such group."""
    groups = {}
    for role, grouping in predictions.groupings.items():
        name = inputs.REFERENCE_GROUP.name + role.removeprefix("segment")
        if name in values and predictions.headers[role] == report.stored.schema.headers.get(role):
            shown_names = [each or EMPTY_GROUP_NAME for each in grouping.names]
            index = find_label_index(format_label(values[name][0]), shown_names)
            groups[role] = None if index is None else grouping.names[index]
    return groups


def _set_costs(report: SavedReport, values: InputValues, predictions: Predictions) -> Predictions:
    """The costs follow their classes. Those of a class that is new are the defaults, which count errors."""
    filled = {name: [0.0 if each is None else each for each in values.get(name, ())] for name in COST_INPUTS}
    matrix, invalid, abstained = (_read_numbers(report, filled, name) for name in COST_INPUTS)
    old_labels = list(map(format_label, values.get(inputs.CLASSES.name) or report.stored.schema.labels))
    if len(matrix) != len(old_labels) ** 2 or any(
        len(each) not in (0, len(old_labels)) for each in (invalid, abstained)
    ):
        raise _make_input_error(report, inputs.COST_MATRIX.name, "a row or a column of costs was inserted or deleted")
    old = np.reshape(matrix, (len(old_labels), -1))
    old = np.column_stack([old, invalid or old.max(axis=1), abstained or np.zeros(len(old))])
    class_count = len(predictions.labels)
    defaults = np.column_stack([1 - np.eye(class_count), np.ones(class_count), np.zeros(class_count)])
    found = (find_label_index(label, old_labels, predictions.case_sensitive_labels) for label in predictions.labels)
    indexes = {new_index: old_index for new_index, old_index in enumerate(found) if old_index is not None}
    costs = defaults.copy()
    costs[np.ix_([*indexes], [*indexes, -2, -1])] = old[np.ix_([*indexes.values()], [*indexes.values(), -2, -1])]
    is_default = (costs == defaults).all() and class_count <= MAX_DEFAULT_COST_CLASSES
    return predictions if is_default else replace(predictions, cost_matrix=costs)


def _choose_classes(report: SavedReport, values: InputValues, predictions: Predictions) -> Predictions:
    classes = predictions.classes

    def find_side(name: str, default: int) -> int:
        """0 for the class that `predictions` has as positive, and 1 for the other."""
        if name not in values or (report.stored.version == 0 and values[name][0] is None):  # as in its template
            return default
        label = format_label(values[name][0])
        if (side := find_label_index(label, classes, predictions.case_sensitive_labels)) is None:
            raise _make_input_error(report, name, f"{quote_value(label)} is not one of {quote_values(classes)}")
        return side

    positive_side = find_side(inputs.POSITIVE.name, 0)
    high_side = find_side(inputs.HIGH_SCORE_CLASS.name, int(predictions.score_sign < 0))
    if predictions.scores:
        predictions = replace(predictions, score_sign=1 if high_side == positive_side else -1)
    return _swap_classes(predictions) if positive_side else predictions


def _swap_classes(predictions: Predictions) -> Predictions:
    assert predictions.positive_index is not None
    label_count = len(predictions.labels)
    if label_count == 2:
        return replace(predictions, positive_index=1 - predictions.positive_index)

    def merge_codes(codes: Any) -> Any:
        """The rest become one label. Answers that are no labels keep their order after it."""
        merged = np.where(codes < label_count, codes != predictions.positive_index, codes - label_count + 2)
        return np.where(codes == MISSING, MISSING, merged)

    return replace(
        predictions,
        labels=predictions.classes,
        positive_index=1,
        actual=merge_codes(predictions.actual),
        predicted=None if predictions.predicted is None else merge_codes(predictions.predicted),
        compared_labels={name: merge_codes(codes) for name, codes in predictions.compared_labels.items()},
    )
