"""What a score means: whose probability it is, and which way it points."""

from collections.abc import Sequence

import numpy as np

from xlconf.dataset.columns import conventions
from xlconf.dataset.columns.class_headers import BARE_TEMPLATE, find_named_class, names_negative_class
from xlconf.dataset.columns.probabilities import group_by_template, sums_to_one
from xlconf.dataset.columns.profiler import ColumnProfiler
from xlconf.dataset.labels import find_conventional_positive, find_label_index, make_label_key
from xlconf.dataset.weka import is_weka_output
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.predictions import MISSING
from xlconf.readers.header_row import normalize_header
from xlconf.readers.messages import quote_value

_SIGNIFICANT_Z = 2
_INVERSE_SCORE_Z = 3.5  # a score without any skill reaches this in 1 table of 4,000


def determines_labels(profiler: ColumnProfiler, score: str, predicted: str) -> bool:
    """Whether some threshold on the score gives the predicted labels."""
    if profiler.get_vector_length(score) or len(profiler.get_labels(predicted)) > 2:
        return bool(profiler.get_vector_length(score))
    ranges = sorted(profiler.get_score_ranges(score, predicted).values())
    return len(ranges) == 2 and ranges[0][1] <= ranges[1][0]


def is_confidence(profiler: ColumnProfiler, score: str, predicted: str, actual: str) -> bool:
    """Whether the score is the probability of each row's predicted label, as PyCaret's and Weka's are."""
    classes, has_other_answers = _find_predicted_classes(profiler, predicted, actual)
    if len(classes) > 2:
        return False
    ranges = sorted(each for label, each in profiler.get_score_ranges(score, predicted).items() if label in classes)
    is_at_least_half = bool(ranges) and ranges[0][0] >= 0.5 and profiler.is_in_unit_interval(score)
    is_named = normalize_header(score) in conventions.CONFIDENCE or (score, predicted) == ("Score", "Label")
    is_convertible = is_at_least_half and (is_named or (score == "prediction" and is_weka_output(profiler.table)))
    # An abstention or an invalid answer has no score, so converting would drop its row.
    if is_convertible and (profiler.options.score or not has_other_answers):
        return True
    if not is_convertible and (len(ranges) != 2 or ranges[0][1] <= ranges[1][0] or profiler.options.score):
        return False
    is_percentage = all(low >= 50 and high <= 100 for low, high in ranges)
    if is_named or is_at_least_half or is_percentage or _rises_with_correctness(profiler, score, predicted, actual):
        raise XlconfError(
            f"Column {profiler.table.describe_column(score)} may be the confidence in {quote_value(predicted)}, not "
            f"one class's score. Add {format_option('predicted', predicted)} to evaluate the labels, with "
            f"{format_option('confidence_column', score)} to set a minimum for it, or {format_option('score', score)} "
            "to use it as a score. Headed 'confidence', all from 0.5 to 1, and with a class in every row, it would be "
            "converted."
        )
    return False


def _find_predicted_classes(profiler: ColumnProfiler, predicted: str, actual: str) -> tuple[tuple[str, ...], bool]:
    """The predicted labels that are classes, and whether a row with a true label has another answer or none."""
    labels, true_keys = profiler.get_labels(predicted), profiler.get_keys(actual)
    classes = tuple(label for label in labels if make_label_key(label) in true_keys or len(true_keys) < 2)
    is_labelled = profiler.encode_labels(actual, profiler.get_labels(actual)) != MISSING
    return classes, bool((is_labelled & (profiler.encode_labels(predicted, classes) == MISSING)).any())


def _rises_with_correctness(profiler: ColumnProfiler, score: str, predicted: str, actual: str) -> bool:
    """A confidence on any scale does so under both predicted labels. One class's score falls under the other."""
    values, classes = profiler.get_numbers(score), _find_predicted_classes(profiler, predicted, actual)[0]
    predicted_codes, actual_codes = (profiler.encode_labels(header, classes) for header in (predicted, actual))

    def rises_under_label(code: int) -> bool:
        rows = (predicted_codes == code) & (actual_codes != MISSING) & np.isfinite(values)
        scores, is_correct = values[rows], actual_codes[rows] == code
        if not 0 < is_correct.sum() < len(is_correct):
            return False
        standard_error = scores.std() * np.sqrt(1 / is_correct.sum() + 1 / (~is_correct).sum())
        return bool(scores[is_correct].mean() - scores[~is_correct].mean() > _SIGNIFICANT_Z * standard_error)

    return rises_under_label(0) and rises_under_label(1)


def check_score_without_labels(profiler: ColumnProfiler, score: str, actual: str) -> None:
    """Ask about a confidence whose predicted labels are missing, and about the output of a regression."""
    if profiler.options.score:
        return
    describe_column, as_score = profiler.table.describe_column, format_option("score", score)
    name = normalize_header(score)
    if name in conventions.CONFIDENCE and profiler.is_in_unit_interval(score):
        values = profiler.get_numbers(score)
        if (values >= 0.5).any() and not (values < 0.5).any():
            raise XlconfError(
                f"Column {describe_column(score)} is never below 0.5, so it may be the confidence in a predicted "
                f"label. Name that column with {format_option('predicted')}, or add {as_score} to use it as it is."
            )
    if name not in conventions.PREDICTED_OR_SCORE or profiler.is_in_unit_interval(score):
        return
    labels = profiler.get_labels(actual)
    is_binary = len(labels) == 2 and (find_conventional_positive(labels) or not profiler.has_fractions(actual))
    if labels and profiler.is_numeric(actual) and not is_binary:
        raise XlconfError(
            f"Column {describe_column(score)} looks like the output of a regression, since {describe_column(actual)} "
            f"does not have two classes. xlconf evaluates classifiers. Add {as_score} if it is a class's score."
        )


def check_score_direction(profiler: ColumnProfiler, score: str, predicted: str, actual: str) -> None:
    """Ask if the predicted labels show that high scores point away from the positive class."""
    options, classes = profiler.options, profiler.get_labels(actual)
    if options.score or options.lower_is_positive or find_named_class(score, actual, classes):
        return
    if determines_labels(profiler, score, predicted):
        ranges = profiler.get_score_ranges(score, predicted)
        low, high = sorted(ranges, key=ranges.__getitem__)
        positive = options.positive or find_conventional_positive(classes)
        if ranges[low] != ranges[high] and make_label_key(low) == make_label_key(positive):
            raise XlconfError(
                f"High values of {quote_value(score)} go with {quote_value(high)} in {quote_value(predicted)}, but the "
                f"positive class is {quote_value(low)}. Add {format_option('lower_is_positive', True)}, or "
                f"{format_option('score', score)} to read high as {quote_value(low)}."
            )


def check_inverse_score(profiler: ColumnProfiler, score: str, actual: str) -> None:
    """Ask if `score` is lower for the positive class and has an unknown word, which may name the negative class."""
    options = profiler.options
    if options.score or options.lower_is_positive or normalize_header(score) in conventions.OUTPUTS:
        return
    classes = profiler.get_labels(actual)
    positive = options.positive or find_conventional_positive(classes)
    if positive is None or find_named_class(score, actual, classes) or names_negative_class(score, actual):
        return
    values, codes = profiler.get_numbers(score), profiler.encode_labels(actual, classes)
    is_valid = (codes != MISSING) & np.isfinite(values)
    values, is_positive = values[is_valid], codes[is_valid] == find_label_index(positive, classes)
    if not 0 < (positive_count := int(is_positive.sum())) < len(values):
        return
    standard_error = values.std() * np.sqrt(1 / positive_count + 1 / (len(values) - positive_count))
    if values[~is_positive].mean() - values[is_positive].mean() > _INVERSE_SCORE_Z * standard_error > 0:
        raise XlconfError(
            f"{quote_value(score)} is lower for the positive class, {quote_value(positive)}, so it may be the other "
            f"class's score. Add {format_option('lower_is_positive', True)}, or {format_option('score', score)} to "
            f"read high as {quote_value(positive)}."
        )


def find_numbered_models(profiler: ColumnProfiler, scores: Sequence[str], actual: str) -> frozenset[str]:
    """Those of `scores` whose number is a model's and not a class's: score_0 beside score_1, unless they sum to 1."""
    numbered: set[str] = set()
    for template, members in group_by_template(profiler.table.headers, actual).items() if scores else ():
        headers = [header for text, header in members.items() if text.isdecimal()]
        is_relevant = template != BARE_TEMPLATE and len(headers) > 1 and not set(headers).isdisjoint(scores)
        if is_relevant and not (sums_to_one(profiler, headers) or sums_to_one(profiler, headers, scale=100)):
            numbered.update(headers)
    return frozenset(numbered.intersection(scores))
