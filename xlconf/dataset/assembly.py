"""Reading the detected columns into Predictions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlconf.dataset.categorical import encode_column
from xlconf.dataset.classes import ResolvedClasses, resolve_classes
from xlconf.dataset.column_options import list_column_options
from xlconf.dataset.columns.mapping import ColumnMapping
from xlconf.dataset.cost_matrix import read_cost_matrix
from xlconf.dataset.groupings.reading import attach_groupings, finalize_groupings, read_grouping
from xlconf.dataset.ids import read_ids
from xlconf.dataset.labels import find_label_index
from xlconf.dataset.model_threshold import ScoreSummary, apply_model_threshold
from xlconf.dataset.numbers import parse_column, read_number_column
from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.predictions import MISSING, Floats, Integers, Predictions, is_outside_unit_interval
from xlconf.readers import SourceTable
from xlconf.readers.messages import format_count, quote_value, quote_values

_CELL_DIGITS = 15


@dataclass(frozen=True)
class LabelledRows:
    """Predictions that have no numbers yet, and the columns that are to supply them."""

    predictions: Predictions
    score_headers: tuple[str, ...]
    probability_headers: tuple[str, ...]  # in the order of the labels


def assemble_predictions(table: SourceTable, mapping: ColumnMapping, options: Options) -> Predictions:
    table.preload_columns(mapping.headers)

    def read_numbers(header: str) -> Floats:
        return read_number_column(table, header, mapping.number_headers, options.decimal)

    # Before the labels, since a row with text in place of a score would add a class and get a vaguer message.
    scores = {header: read_numbers(header) for header in mapping.scores}
    labelled = read_labels(table, mapping, options, row_counts=None)
    scores = {header: scores[header] if header in scores else read_numbers(header) for header in labelled.score_headers}
    predictions = replace(
        labelled.predictions,
        scores=scores,
        confidences=read_numbers(mapping.confidence_column) if mapping.confidence_column else None,
        probabilities=_read_probabilities(table, labelled, read_numbers),
        **read_row_attributes(labelled.predictions, table, mapping, options),
    )
    if mapping.confidence:
        predictions = _convert_confidence(predictions, mapping.confidence)
    elif scores and mapping.model_labels and (model_labels := encode_column(table, mapping.model_labels)):
        summary = ScoreSummary.from_scores(predictions.main_scores)
        predictions = apply_model_threshold(
            predictions, next(iter(scores)), summary, mapping.model_labels, model_labels
        )
    return add_groupings(predictions, table, mapping, options)


def read_row_attributes(
    predictions: Predictions, table: SourceTable, mapping: ColumnMapping, options: Options
) -> dict[str, Any]:
    """The fields that every kind of `predictions` reads alike. Each column with error values adds a warning."""
    weights, amounts = (
        read_number_column(table, header, mapping.number_headers, options.decimal) if header else None
        for header in (mapping.weight, mapping.amount)
    )
    if mapping.weight and (is_negative := np.asarray(weights) < 0).any():
        raise table.make_cell_error(
            mapping.weight, int(is_negative.argmax()), "is a negative weight. Make it 0 or more."
        )
    return {
        "ids": read_ids(table, mapping.id) if mapping.id else None,
        "weights": weights,
        "amounts": amounts,
        "column_options": list_column_options(mapping, options),
        "warnings": (*predictions.warnings, *_describe_error_values(table, mapping)),
    }


def add_groupings(
    predictions: Predictions, table: SourceTable, mapping: ColumnMapping, options: Options
) -> Predictions:
    """The last step, since it needs to know which rows can be counted."""
    check_countable_rows(predictions, table.name, mapping)
    if not mapping.groupings:
        return predictions
    case_sensitive = predictions.case_sensitive_labels
    groupings = {role: read_grouping(table, role, mapping, options, case_sensitive) for role in mapping.groupings}
    return finalize_groupings(attach_groupings(predictions, groupings, options))


def read_labels(
    table: SourceTable, mapping: ColumnMapping, options: Options, row_counts: Floats | None
) -> LabelledRows:
    """Resolve the classes and encode the true and predicted labels. Only those columns need to be in `table`."""
    classes = resolve_classes(table, mapping, options, row_counts)
    case_sensitive = classes.actual.case_sensitive
    score_headers, probability_headers = _select_number_columns(mapping, classes)
    if options.lower_is_positive and not score_headers:
        raise XlconfError(
            f"{format_option('lower_is_positive')} is about a score, and none is used. "
            f"Leave it out, or add {format_option('score')}."
        )
    predicted = classes.predicted if mapping.confidence or not score_headers else None
    headers = {"actual": mapping.actual, "predicted": predicted and predicted.header, "id": mapping.id}
    headers |= {"confidence_column": mapping.confidence_column}
    headers |= {"weight": mapping.weight, "amount": mapping.amount, **mapping.groupings}
    answers = (*classes.labels, *classes.abstain_labels, *classes.invalid_answers)
    predictions = Predictions(
        labels=classes.labels,
        actual=classes.actual.column.encode_labels(classes.labels, case_sensitive),
        headers={role: header for role, header in headers.items() if header},
        positive_index=classes.positive_index,
        score_sign=classes.score_sign,
        predicted=predicted.column.encode_labels(answers, case_sensitive) if predicted else None,
        compared_labels={
            each.header: each.column.encode_labels(answers, case_sensitive) for each in classes.compared if predicted
        },
        abstain_labels=classes.abstain_labels,
        invalid_answers=classes.invalid_answers if predicted else (),
        case_sensitive_labels=case_sensitive,
        warnings=(*table.warnings, *mapping.warnings, *classes.warnings),
    )
    if options.cost_matrix is not None:
        predictions = replace(predictions, cost_matrix=read_cost_matrix(predictions, options))
    return LabelledRows(predictions, score_headers, probability_headers)


def check_countable_rows(predictions: Predictions, table_name: str, mapping: ColumnMapping) -> None:
    if not predictions.count_cases(predictions.is_complete):
        if predictions.abstention_weights.any():
            raise XlconfError(
                f"Every row of {table_name} abstains, so no accuracy is defined: each prediction is empty"
                + (f" or {quote_values(predictions.abstain_labels)}." if predictions.abstain_labels else ".")
            )
        required = [*filter(None, (mapping.actual, mapping.predicted)), *mapping.number_headers]
        raise XlconfError(
            f"No row of {table_name} can be counted. A row needs a value in each of {quote_values(required)}"
            + (", and a weight above 0." if mapping.weight else ".")
        )


def _select_number_columns(mapping: ColumnMapping, classes: ResolvedClasses) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The headers of the scores, and of the probabilities if the problem is multiclass."""
    if len(mapping.probabilities) < 2:
        return mapping.scores or tuple(mapping.probabilities.values()), ()
    labels, positive_index = classes.labels, classes.positive_index
    headers = {
        find_label_index(label, labels, classes.actual.case_sensitive): header
        for label, header in mapping.probabilities.items()
    }
    can_do_without = (
        positive_index is not None and len(headers) > 2 and (classes.predicted or positive_index in headers)
    )
    if not can_do_without and (uncovered := [label for index, label in enumerate(labels) if index not in headers]):
        raise XlconfError(
            f"There is no probability column for {quote_values(uncovered)}, and {classes.actual.describe_counts()}. "
            f"Correct the label if it is mistyped, evaluate labels alone with {format_option('predicted')}, or name a "
            f"column for every class with {format_option('probability')}."
        )
    if positive_index is None:
        return (), tuple(headers[index] for index in range(len(labels)))
    return ((headers[positive_index],) if positive_index in headers else ()), ()


def convert_confidence_to_scores(confidence: Floats, predicted: Integers, positive_index: int | None) -> Floats:
    """The positive class's probability, from the probability of each row's predicted label."""
    # Rounded, so that 1 - 0.7 is the 0.3 that a threshold of 0.3 flags.
    scores = np.where(predicted == positive_index, confidence, np.round(1 - confidence, _CELL_DIGITS))
    return np.where(predicted == MISSING, np.nan, scores)


def _convert_confidence(predictions: Predictions, header: str) -> Predictions:
    confidence, predicted = predictions.scores[header], np.asarray(predictions.predicted)
    warning = (
        f"{quote_value(header)} is the confidence in the predicted label, "
        f"and was converted to the probability of {quote_value(predictions.classes[0])}."
    )
    return replace(
        predictions,
        scores={header: convert_confidence_to_scores(confidence, predicted, predictions.positive_index)},
        predicted=None,
        headers={role: each for role, each in predictions.headers.items() if role != "predicted"},
        warnings=(*predictions.warnings, warning),
    )


def _read_probabilities(
    table: SourceTable, labelled: LabelledRows, read_numbers: Callable[[str], Floats]
) -> Floats | None:
    if not (headers := labelled.probability_headers):
        return None
    is_labelled = labelled.predictions.actual != MISSING
    columns = list(map(read_numbers, headers))
    for header, column in zip(headers, columns, strict=True):
        if (is_outside := is_labelled & is_outside_unit_interval(column)).any():
            advice = f"Convert the columns to values from 0 to 1, or give {format_option('predicted')}."
            raise table.make_cell_error(header, int(is_outside.argmax()), f"is not a probability. {advice}")
    matrix = np.column_stack(columns)
    totals = matrix.sum(axis=1)
    suspects = np.flatnonzero(is_labelled & (np.abs(totals - 1) > 1e-3))  # half precision explains that much
    if (invalid := suspects[np.abs(totals[suspects] - 1) > _compute_rounding_bounds(matrix[suspects])]).size:
        raise XlconfError(
            f"{table.describe_row(int(invalid[0]))}: the probabilities in {quote_values(headers)} add up to "
            f"{totals[invalid[0]]:.6g}, not 1. Give every class a column, divide each row by its total, "
            f"or evaluate labels alone with {format_option('predicted')}."
        )
    return matrix


def _compute_rounding_bounds(rows: Floats) -> Floats:
    """How far from 1 each row's total can be, given the digits that its numbers are written with."""
    bounds = np.zeros(len(rows))
    magnitudes = 10 ** np.ceil(np.log10(np.where(rows > 0, rows, 1)))
    for digit_count in range(5, 1, -1):
        scaled = rows / magnitudes * 10**digit_count  # significant digits, so also that many decimals
        is_rounded = (np.abs(scaled - np.round(scaled)) < 1e-6).all(axis=1)
        bounds[is_rounded] = rows.shape[1] * 0.5001 * 10.0**-digit_count
    return np.minimum(bounds, 0.25)


def _describe_error_values(table: SourceTable, mapping: ColumnMapping) -> Sequence[str]:
    masks = {header: parse_column(table, header).is_error for header in mapping.number_headers}
    return [
        f"Read the error values in {quote_value(header)} as missing: {format_count(int(mask.sum()), 'row')}."
        for header, mask in masks.items()
        if mask is not None
    ]
