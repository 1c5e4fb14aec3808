"""Assigning the roles: first those that options name, then the id, the true labels and the model's output."""

from collections.abc import Sequence

from xlconf.dataset.categorical import encode_column
from xlconf.dataset.columns import conventions, outputs, probabilities, score_meaning
from xlconf.dataset.columns.actual import check_unnamed_actual, detect_actual, make_empty_labels_error
from xlconf.dataset.columns.identifier import detect_id
from xlconf.dataset.columns.mapping import ColumnMapping
from xlconf.dataset.columns.probabilities import ProbabilityColumns
from xlconf.dataset.columns.profiler import ColumnProfiler
from xlconf.dataset.labels import list_distinct_labels, make_label_key
from xlconf.dataset.multilabel.separators import NO_SEPARATOR, check_tag_lists
from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.predictions import get_grouping_kind
from xlconf.readers import SourceTable
from xlconf.readers.arrays import is_number
from xlconf.readers.header_row import FRACTION
from xlconf.readers.messages import quote_value
from xlconf.readers.source_table import cache_per_table

_SINGLE_COLUMN_OPTIONS = ("id", "weight", "amount", "confidence_column")


def detect_columns(table: SourceTable, options: Options) -> ColumnMapping:
    if not table.headers or not len(table.get_head(table.headers[0])):
        raise XlconfError(f"{table.name} has no rows. It needs a header row and a row per case.")
    profiler = ColumnProfiler(table, options)
    named_actual = profiler.assign_named_column("actual", options.actual[0]) if options.actual else None
    given = assign_single_columns(profiler)
    label_headers = [profiler.assign_named_column("predicted", name) for name in options.predicted]
    groupings = assign_groupings(profiler)
    scores = [profiler.assign_named_column("score", name) for name in options.score]
    per_class = probabilities.parse_probability_option(profiler)
    if scores and per_class:
        raise XlconfError(
            f"{format_option('score')} and {format_option('probability')} both name the model's output. Give only one."
        )
    if len(label_headers) > 1 and (scores or per_class):
        raise XlconfError(
            f"{format_option('score' if scores else 'probability')} conflicts with several "
            f"{format_option('predicted')} columns. Compare either scores or labels."
        )
    id_header = given.get("id") or detect_id(profiler)
    actual, is_unnamed = (
        (named_actual, False) if named_actual else detect_actual(profiler, next(iter(label_headers), None), scores)
    )
    used = [actual, *scores, *per_class.values(), *label_headers]
    if repeated := [header for header in used if used.count(header) > 1]:
        raise XlconfError(f"Column {quote_value(repeated[0])} is named twice. Give each option a column of its own.")

    profiler.ignore_unlabelled_rows(actual)
    predicted = label_headers[:1] or outputs.find_predicted_candidates(profiler, actual)
    profiler.unassigned = [header for header in profiler.unassigned if header not in predicted]
    if options.tag_separator != NO_SEPARATOR and not options.classes and not is_number(table.get_head(actual)):
        true_labels = profiler.get_labels(actual) or profiler.get_head_labels(actual)
        check_tag_lists(table, actual, true_labels, [*profiler.get_head_labels(header) for header in predicted[:1]])
    if not scores and not per_class and len(label_headers) < 2:  # probabilities would be those of only one model
        try:
            scores, per_class, predicted = _detect_outputs(profiler, actual, predicted)
        except XlconfError:
            if (labels := encode_column(table, actual)) and not labels.count_spellings():
                raise make_empty_labels_error(actual) from None  # the cause: outputs are matched to the classes
            raise
        if len(predicted) == 1 and (score := next(iter([*scores, *reversed(per_class.values())]), None)):
            outputs.check_unscored_answers(profiler, score, predicted[0], actual)
    if len(scores) == 1 and profiler.get_vector_length(scores[0]) > 1:
        scores, per_class = [], probabilities.match_vector_elements(profiler, scores[0], actual)
    scores = [outputs.select_positive_element(profiler, header, actual) for header in scores]
    confidence = _check_single_score(profiler, scores[0], actual, predicted) if len(scores) == 1 else None

    predicted_header = model_labels = None
    if predicted and (confidence or not (scores or len(per_class) in (1, 2))):
        if len(predicted) > 1:
            predicted.sort(key=lambda header: -profiler.measure_association(actual, header))
        predicted_header = profiler.assign_only_candidate(predicted, "the predicted labels", "predicted")
    elif len(predicted) == 1 and 0 < len(profiler.get_labels(predicted[0])) <= 2:
        model_labels = predicted[0]
    if is_unnamed:
        check_unnamed_actual(profiler, actual, [*scores, *per_class.values(), *predicted])
    return ColumnMapping(
        actual=actual,
        scores=tuple(scores),
        predicted=predicted_header,
        compared_labels=tuple(label_headers[1:]),
        probabilities={label: profiler.assign_column(header) for label, header in per_class.items()},
        confidence=confidence,
        confidence_column=given.get("confidence_column"),
        model_labels=model_labels,
        numbered_models=score_meaning.find_numbered_models(profiler, scores, actual),
        id=id_header,
        weight=given.get("weight"),
        amount=given.get("amount"),
        groupings=groupings,
        warnings=tuple(profiler.warnings),
    )


def assign_single_columns(profiler: ColumnProfiler) -> dict[str, str]:
    """The headers that options of one column name, by the field of ColumnMapping."""
    names = {role: getattr(profiler.options, role) for role in _SINGLE_COLUMN_OPTIONS}
    return {role: profiler.assign_named_column(role, name) for role, name in names.items() if name is not None}


def assign_groupings(profiler: ColumnProfiler) -> dict[str, str]:
    groupings = {
        role: profiler.assign_named_column(get_grouping_kind(role), name)
        for role, name in profiler.options.grouping_columns.items()
    }
    segments = [header for role, header in groupings.items() if get_grouping_kind(role) == "segment"]
    if repeated := [header for header in segments if segments.count(header) > 1]:
        raise XlconfError(f"{format_option('segment')} names column {quote_value(repeated[0])} twice. Name it once.")
    return groupings


@cache_per_table
def _list_classes(profiler: ColumnProfiler, *headers: str) -> list[str]:
    labels = [label for header in headers for label in profiler.get_labels(header)]
    return list_distinct_labels([*labels, *profiler.options.classes], profiler.options.labels == "exact")


def _is_multiclass(profiler: ColumnProfiler, actual: str) -> bool:
    column = encode_column(profiler.table, actual)
    if column and sum(map(bool, column.spellings)) + len(profiler.options.classes) <= 2:
        return False
    return len(_list_classes(profiler, actual)) > 2


def _detect_outputs(
    profiler: ColumnProfiler, actual: str, predicted: list[str]
) -> tuple[list[str], ProbabilityColumns, list[str]]:
    """The scores, the probability columns, and the candidates for the predicted labels."""
    headers = profiler.unassigned
    if (
        not predicted
        and len(headers) == 1
        and profiler.find_by_name(conventions.SCORE)
        and profiler.has_fractions(*headers)
    ):
        return [profiler.assign_column(*headers)], {}, []  # the only column left, so the classes decide nothing
    is_multiclass = _is_multiclass(profiler, actual)
    options = profiler.options
    if predicted and (options.predicted or options.abstain or options.confidence_column) and not is_multiclass:
        return [], {}, predicted
    classes = _list_classes(profiler, actual, *(predicted if len(predicted) == 1 else ()))
    per_class = outputs.detect_probabilities(profiler, actual, classes, predicted)
    if not per_class and (true_classes := _list_classes(profiler, actual)) != classes:  # the others are no classes
        per_class = outputs.detect_probabilities(profiler, actual, true_classes, predicted)
    if per_class:
        return [], per_class, predicted
    # One score cannot stand for three classes, so there a column of the same labels goes before it.
    prefers_labels = is_multiclass and not predicted and profiler.options.positive is None
    unnamed = outputs.find_unnamed_predicted(profiler, actual) if prefers_labels else []
    scores = outputs.detect_score(profiler, actual, classes, predicted or unnamed)
    if not scores and not predicted:
        predicted = unnamed or outputs.find_unnamed_predicted(profiler, actual)
        if not predicted:
            raise outputs.make_no_output_error(profiler, actual)
        profiler.warnings.append(f"{quote_value(predicted[0])} is read as the predicted labels, going by its values.")
    return scores, {}, predicted


def _check_single_score(profiler: ColumnProfiler, score: str, actual: str, predicted: Sequence[str]) -> str | None:
    """Raise if the meaning of `score` is in doubt. Returns it if it is a confidence."""
    is_data = FRACTION.fullmatch(score) or (
        make_label_key(score).isdecimal() and make_label_key(actual) in profiler.get_keys(actual)
    )
    if is_data and profiler.table.header_row_number and not profiler.options.score:
        raise XlconfError(
            f"{profiler.table.name} has no header row that names every column. Add one, such as score,actual."
        )
    if _is_multiclass(profiler, actual):
        return None
    if any(score_meaning.is_confidence(profiler, score, header, actual) for header in predicted):
        return score
    if len(predicted) == 1:
        score_meaning.check_score_direction(profiler, score, predicted[0], actual)
    elif not predicted:
        score_meaning.check_score_without_labels(profiler, score, actual)
        score_meaning.check_inverse_score(profiler, score, actual)
    return None
