"""Refuses an option about abstention or many classes that could change no result."""

from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.predictions import MAX_CLASSES, Predictions

_ANSWER_OPTIONS = ("abstain", "confidence_column", "min_confidence", "top_k", "ordinal", "cost_matrix")


def _is_given(value: object) -> bool:
    return bool(value) if isinstance(value, (bool, tuple)) else value is not None


def check_answer_options(predictions: Predictions, options: Options) -> None:
    if not (given := [name for name in _ANSWER_OPTIONS if _is_given(getattr(options, name))]):
        return
    is_multiclass, has_scores = predictions.positive_index is None, bool(predictions.scores)
    has_matrix = is_multiclass and len(predictions.labels) <= MAX_CLASSES
    labels = f"predicted labels. Name them with {format_option('predicted')}"
    confidences = f"predicted labels with {format_option('confidence_column')}, or a probability per class. Name those"
    if has_scores:
        labels += f" in place of the score, or use {format_option('abstain_between')}"
        confidences = f"predicted labels or three or more classes. For a score, use {format_option('abstain_between')}"
    probabilities = "a probability for each of three or more classes. Name those"
    if predictions.row_counts is not None:
        confidences = probabilities = "the individual rows, and these are aggregated into counts. Use fewer rows"
    if predictions.compared_labels and options.min_confidence is not None:
        option = format_option("min_confidence")
        raise XlconfError(f"{option} would apply to only one of the compared models. Omit it, or evaluate one model.")
    matrix = f"from 3 to {MAX_CLASSES} classes and no positive one. Evaluate those"
    requirements = {
        "abstain": (predictions.predicted is not None, labels),
        "confidence_column": (predictions.confidences is not None and not has_scores, confidences),
        "min_confidence": (predictions.row_confidences is not None, confidences),
        "top_k": (predictions.probabilities is not None, probabilities),
        "ordinal": (has_matrix, matrix),
        "cost_matrix": (has_matrix, matrix),
    }
    for name in given:
        is_applicable, requirement = requirements[name]
        if not is_applicable:
            raise XlconfError(f"{format_option(name)} needs {requirement}, or omit {format_option(name)}.")
