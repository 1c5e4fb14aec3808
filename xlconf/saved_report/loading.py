"""Evaluates a saved report's rows and inputs as the analyst left them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from xlconf.dataset.groupings.reading import attach_groupings
from xlconf.dataset.labels import format_label
from xlconf.dataset.reference_groups import resolve_reference_groups
from xlconf.errors import XlconfError
from xlconf.metrics.dispatch import create_evaluation
from xlconf.metrics.evaluation import Evaluation
from xlconf.predictions import UnlabeledRows
from xlconf.saved_report.calculator import Calculator, CellKey, make_calculation_error
from xlconf.saved_report.failed_checks import list_faults
from xlconf.saved_report.input_options import list_overridden_inputs
from xlconf.saved_report.inputs import (
    InputValues,
    apply_inputs,
    convert_to_keywords,
    create_options,
    list_input_cells,
)
from xlconf.saved_report.report import SavedReport
from xlconf.saved_report.rows import RowReader, read_predictions
from xlconf.sheets.inputs import CLASSES
from xlconf.sheets.names import ACTION_SCORES
from xlconf.workbook import Value
from xlconf.workbook.cells import to_cell_value

_MAX_PASSES = 4


class LoadedReport(NamedTuple):
    evaluation: Evaluation
    inputs: InputValues
    uncalculated: list[CellKey]  # inputs whose formula could not be calculated, and whose saved value was used
    reader: RowReader

    @property
    def calculator(self) -> Calculator:
        """Of the report's cells, with the results that were computed."""
        report = self.reader.report
        return Calculator(report.package, known_values=_locate_results(report, self.evaluation))

    def check_formulas(self) -> None:
        if self.uncalculated:
            raise make_calculation_error(self.uncalculated[0])


def iterate_inputs[T](
    values: InputValues, build: Callable[[InputValues], tuple[T, InputValues]], file_name: str
) -> tuple[T, InputValues]:
    """Repeat `build` until it returns the inputs that it was given: a formula in one can read a result."""
    for _ in range(_MAX_PASSES):
        result, calculated = build(values)
        changed = [name for name in values if not all(map(_are_equal, values[name], calculated[name], strict=True))]
        if not changed:
            return result, values
        values = calculated
    raise XlconfError(f"In {file_name}, the formula in {changed[0]} depends on its own result. Type a value there.")


def _are_equal(first: Value, second: Value) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return f"{first:.15g}" == f"{second:.15g}"
    return first == second


def replace_values(report: SavedReport, values: InputValues, results: Mapping[CellKey, Value]) -> InputValues:
    cells = list_input_cells(report)
    return {name: list(map(results.get, cells[name], each, strict=True)) for name, each in values.items()}


def load_report(report: SavedReport, given: Mapping[str, Any] = frozendict()) -> LoadedReport:
    """`given` has options that replace the report's, by name."""
    package, cells = report.package, list_input_cells(report)
    saved = {
        (sheet, *position): cell
        for sheet, bounds in report.inputs.values()
        for position, cell in package.decode_range(sheet, bounds).items()
    }
    formulas = [key for key, cell in saved.items() if cell.formula]
    reader = RowReader(report, Calculator(package))
    results: dict[CellKey, Value] = {}

    def evaluate_inputs(values: InputValues) -> tuple[Evaluation, InputValues]:
        evaluation = _evaluate_rows(reader, values, given)
        if formulas:
            known = {key: value for key, value in _locate_results(report, evaluation).items() if key not in saved}
            results.update(Calculator(package, known_values=known).calculate_cells(formulas))
        return evaluation, replace_values(report, values, results)

    values: InputValues = {
        name: [saved[key].value if key in saved else None for key in keys] for name, keys in cells.items()
    }
    if any(saved[key].value is None for key in formulas):  # the first evaluation needs some value
        values = replace_values(report, values, Calculator(package, report.tabs).calculate_cells(formulas))
    evaluation, values = iterate_inputs(values, evaluate_inputs, report.name)
    return LoadedReport(evaluation, values, [key for key in formulas if key not in results], reader)


def _evaluate_rows(reader: RowReader, values: InputValues, given: Mapping[str, Any]) -> Evaluation:
    report, overridden = reader.report, list_overridden_inputs(values, given)
    values = {name: cells for name, cells in values.items() if name not in overridden}
    options = create_options(report, values, convert_to_keywords(report, values) | dict(given))
    reader.warnings.clear()
    predictions = read_predictions(reader, list(filter(None, map(format_label, values.get(CLASSES.name, ())))), options)
    predictions = resolve_reference_groups(attach_groupings(predictions, predictions.groupings, options), options)
    if located := report.package.ranges.get(ACTION_SCORES.name):
        scores = report.package.read_cells(located[0]).select_range(located[1]).spread_values(located[1]).numbers
        predictions = replace(predictions, unlabeled=UnlabeledRows(scores))
    warnings = (*predictions.warnings, *list_faults(report, values, predictions))
    evaluation = create_evaluation(apply_inputs(report, values, replace(predictions, warnings=warnings)), options)
    return replace(evaluation, history=report.stored.history, has_failed_checks=bool(warnings))


def _locate_results(report: SavedReport, evaluation: Evaluation) -> dict[CellKey, Value]:
    """The value that each cell of an out_ name has, once the workbook is recalculated."""
    results: dict[CellKey, Value] = {}
    for key, value in evaluation.values.items():
        if located := report.package.ranges.get(f"out_{key}"):
            sheet, bounds = located
            cells = zip(bounds.list_positions(), np.ravel(np.array(value, object)), strict=False)
            results |= {(sheet, *position): to_cell_value(each) for position, each in cells}
    return results
