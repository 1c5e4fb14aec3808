"""Reading the detected multi-label columns into MultilabelPredictions."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from xlconf.dataset.assembly import add_groupings, read_row_attributes
from xlconf.dataset.categorical import describe_label_counts, read_label_column
from xlconf.dataset.labels import CONVENTIONAL_PAIRS, find_missing_keys, make_label_key
from xlconf.dataset.multilabel.mapping import MultilabelMapping
from xlconf.dataset.multilabel.tags import read_tag_column
from xlconf.dataset.numbers import read_number_column
from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.predictions import MISSING, Floats, Integers, MultilabelPredictions, Predictions
from xlconf.readers import SourceTable
from xlconf.readers.messages import format_count, join_items, quote_value

MAX_SCORED_CELLS, MAX_PREDICTED_CELLS = 500_000, 2_000_000  # rows times labels; a score needs a sorted copy
_MIN_ONE_HOT_ROWS = 30  # in fewer, one label per row may be chance


def assemble_multilabel(table: SourceTable, mapping: MultilabelMapping, options: Options) -> Predictions:
    columns, has_scores = mapping.columns, mapping.columns.output_role == "score"
    actual = _read_indicators(table, columns.actual, columns.labels, "actual", options)
    outputs: Floats
    if has_scores:
        scores = [read_number_column(table, each, mapping.number_headers, options.decimal) for each in columns.outputs]
        outputs = np.array(scores).T
    else:
        predicted = _read_indicators(table, columns.outputs, columns.labels, "predicted", options)
        outputs = np.where(predicted == MISSING, np.nan, predicted)
    sources = {
        role: tuple(dict.fromkeys(table.parse_header(header)[0] for header in headers))
        for role, headers in (("actual", columns.actual), (columns.output_role, columns.outputs))
    }
    headers = {role: join_items(each, 2) for role, each in sources.items()}
    headers |= {role: header for role, header in (("id", mapping.id), ("weight", mapping.weight)) if header}
    predictions = MultilabelPredictions(
        labels=columns.labels,
        actual=actual,
        headers=headers | dict(mapping.groupings),
        outputs=outputs,
        has_scores=has_scores,
        source_headers=sources,
        case_sensitive_labels=options.labels == "exact",
        warnings=(*table.warnings, *mapping.warnings),
    )
    if not options.actual:
        _check_one_hot(table, predictions)
    if len(columns.actual) == 1 and (empty_count := int((actual == 0).all(axis=1).sum())):
        warning = f"{quote_value(mapping.actual)} has no tag in {format_count(empty_count, 'row')}, read as no label."
        predictions = replace(predictions, warnings=(*predictions.warnings, warning))
    predictions = replace(predictions, **read_row_attributes(predictions, table, mapping, options))
    return add_groupings(predictions, table, mapping, options)


def check_workbook_size(predictions: MultilabelPredictions, options: Options) -> None:
    row_count, label_count = len(predictions) + options.spare_rows, len(predictions.labels)
    maximum = MAX_SCORED_CELLS if predictions.has_scores else MAX_PREDICTED_CELLS
    if row_count * label_count > maximum:
        raise XlconfError(
            f"A multi-label workbook {'with' if predictions.has_scores else 'without'} scores holds at most "
            f"{maximum:,} rows times labels, and this one has {row_count:,} rows, spare ones included, and "
            f"{label_count} labels. Use a sample of the rows, or compute the metrics without a workbook."
        )


def _read_indicators(
    table: SourceTable, headers: Sequence[str], labels: Sequence[str], role: str, options: Options
) -> Integers:
    """1, 0 or MISSING by row and label."""
    if len(headers) > 1:
        return np.array([_read_indicator_column(table, header, role, options) for header in headers]).T
    tags = read_tag_column(table, headers[0], options.tag_separator)
    indicators = tags.encode_indicators(labels, options.labels == "exact")
    if role == "actual":  # a missing prediction has no tags, since leaving the row out would hide its misses
        indicators[tags.is_missing] = MISSING
    return indicators


def _read_indicator_column(table: SourceTable, header: str, role: str, options: Options) -> Integers:
    column = read_label_column(table, header, role)
    column = replace(column, spellings=[re.sub(r"^([01])\.$", r"\1", text) for text in column.spellings])  # numpy's 1.
    counts = column.count_spellings()
    keys = set(map(make_label_key, counts))
    keys -= find_missing_keys([*counts, "0", "1"] if len(keys) < 2 else list(counts))
    pairs = list(CONVENTIONAL_PAIRS)
    if positive := make_label_key(options.positive):
        pairs = [(positive, key) for key in keys - {positive}] or [(positive, "")]
    if (pair := next((pair for pair in pairs if keys <= set(pair)), None)) is None:
        advice = f"name the one that means present with {format_option('positive')}"
        if len(keys) > 2:
            advice = f"give scores with {format_option('score')}" if role == "predicted" else "empty the other cells"
        raise XlconfError(
            f"Column {quote_value(header)} of {table.name} has {describe_label_counts(counts, False)}. "
            f"A label's column takes two values, such as 1 and 0. Correct them, or {advice}."
        )
    codes = {pair[1]: 0, pair[0]: 1, "": MISSING}
    return np.array([codes.get(make_label_key(text), MISSING) for text in column.spellings], np.int8)[column.indexes]


def _check_one_hot(table: SourceTable, predictions: MultilabelPredictions) -> None:
    """Thresholds would predict no class for many rows of a one-hot encoded problem."""
    actual, outputs = (each[predictions.is_complete] for each in (predictions.actual, predictions.outputs))
    is_one_hot = (actual.sum(axis=1) == 1).all() and np.allclose(outputs.sum(axis=1), 1, atol=0.02)
    if len(actual) >= _MIN_ONE_HOT_ROWS and is_one_hot:
        raise XlconfError(
            f"Each row of {table.name} has exactly one true label, and its outputs add up to 1, so these seem to be "
            "one-hot encoded classes. Give the true class in one column or, for a multi-label report, name the "
            f"columns with {format_option('actual', *predictions.source_headers['actual'][:2])}"
            + (" and so on." if len(predictions.source_headers["actual"]) > 2 else ".")
        )
