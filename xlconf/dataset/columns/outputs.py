"""Finding the model's output: predicted labels, a score, or a probability per class."""

from collections.abc import Iterable, Sequence

import numpy as np

from xlconf.dataset.columns import conventions, probabilities
from xlconf.dataset.columns.class_headers import find_named_class, find_spelled_class, match_class
from xlconf.dataset.columns.probabilities import ProbabilityColumns
from xlconf.dataset.columns.profiler import MAX_RANKED_COLUMNS, ColumnProfiler
from xlconf.dataset.columns.score_meaning import determines_labels
from xlconf.dataset.labels import (
    MISSING_MARKERS,
    find_conventional_positive,
    find_label_index,
    make_label_key,
    make_label_keys,
)
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.predictions import MISSING
from xlconf.readers.header_row import FRACTION, normalize_header
from xlconf.readers.messages import format_count, join_items, quote_value

_MAX_ORDINAL_VALUES = 10  # more distinct integers than this, against two classes, are a score


def find_predicted_candidates(profiler: ColumnProfiler, actual: str) -> list[str]:
    """The columns that could hold predicted labels, going by their headers."""

    def select_label_columns(headers: Iterable[str]) -> list[str]:
        overlapping = (h for h in dict.fromkeys(headers) if profiler.get_head_keys(h) & profiler.get_keys(actual))
        return [header for header in overlapping if _holds_labels(profiler, header, actual)]

    scores = profiler.find_by_name(conventions.SCORE) + profiler.find_by_word(conventions.PROBABILITY_WORDS)
    hinted = [header for header in profiler.find_by_word(conventions.PREDICTED_WORDS) if header not in scores]
    plain = [h for h in profiler.find_by_name(conventions.PREDICTED_OR_SCORE) if _holds_labels(profiler, h, actual)]
    return (
        profiler.find_by_name(conventions.PREDICTED) + plain
        or select_label_columns(hinted + profiler.find_by_name({normalize_header(f"I_{actual}")}))
        or select_label_columns(profiler.find_by_name({"label"}))
        or find_same_label_columns(profiler, actual, profiler.find_by_word(conventions.MODEL_WORDS))
    )


def find_same_label_columns(profiler: ColumnProfiler, actual: str, headers: Iterable[str]) -> list[str]:
    """Those of `headers` whose values are mostly classes of the true labels."""

    def has_same_labels(header: str) -> bool:
        keys = set() if profiler.has_fractions(header) else profiler.get_head_keys(header)
        return len(shared := keys & profiler.get_keys(actual)) >= 2 and len(shared) > 0.7 * len(keys)

    return list(filter(has_same_labels, headers))


def find_unnamed_predicted(profiler: ColumnProfiler, actual: str) -> list[str]:
    """Predicted labels under an unknown header. Among other columns, 0/1 or yes/no could be any feature."""
    candidates = find_same_label_columns(profiler, actual, profiler.unassigned[:MAX_RANKED_COLUMNS])
    return [] if profiler.has_generic_labels(actual) and profiler.list_feature_columns(candidates) else candidates


def _holds_labels(profiler: ColumnProfiler, header: str, actual: str) -> bool:
    actual_keys, options = profiler.get_keys(actual), profiler.options
    if profiler.get_vector_length(header) or find_spelled_class(header, actual, profiler.get_labels(actual)):
        return False
    if not profiler.is_numeric(header):
        return True
    if len(actual_keys) > 2 and options.positive is None and _is_mostly_classes(profiler, header, actual):
        return True  # a grader's 3.5 among whole grades is an invalid answer, and one score could not be evaluated
    if profiler.has_fractions(header) and not profiler.get_head_keys(header) <= actual_keys:
        return False
    keys = profiler.get_keys(header)
    unknown_keys = keys - actual_keys - MISSING_MARKERS
    if not keys or any(map(FRACTION.fullmatch, unknown_keys)):
        return profiler.has_fractions(actual)
    unknown_keys -= set(make_label_keys(options.classes))
    if len(actual_keys) > 2 or len(unknown_keys) < 2 or len(keys) == 2:
        return True
    if len(unknown_keys) > _MAX_ORDINAL_VALUES or options.score:
        return False
    raise XlconfError(
        f"Column {profiler.table.describe_column(header)} could hold scores or predicted labels. "
        f"Add {format_option('score', header)} or {format_option('predicted', header)}."
    )


def _is_mostly_classes(profiler: ColumnProfiler, header: str, actual: str) -> bool:
    """Whether at least half of the filled cells of column `header` are true labels."""
    class_count, filled_count = (
        np.count_nonzero(profiler.encode_labels(header, profiler.get_labels(each)) != MISSING)
        for each in (actual, header)
    )
    is_empty = not profiler.get_head_labels(header)
    return bool(filled_count and 2 * class_count >= filled_count) or (is_empty and not filled_count)


def check_unscored_answers(profiler: ColumnProfiler, score: str, predicted: str, actual: str) -> None:
    """A report on `score` leaves out the rows without one, so ask if any of those has an invalid answer."""
    classes = profiler.get_labels(actual)
    answers = [label for label in profiler.get_labels(predicted) if find_label_index(label, classes) is None]
    if len(classes) != 2 or not answers or len(answers) == len(profiler.get_labels(predicted)):
        return
    is_invalid = (profiler.encode_labels(predicted, answers) != MISSING) & (
        profiler.encode_labels(actual, classes) != MISSING
    )
    if count := np.count_nonzero(is_invalid & np.isnan(profiler.get_numbers(score))):
        raise XlconfError(
            f"In {format_count(int(count), 'row')}, {quote_value(predicted)} has an answer that is no class and "
            f"{quote_value(score)} is empty. Add {format_option('predicted', predicted)} to count those answers as "
            f"wrong, or {format_option('score', score)} to evaluate only the rows with a score."
        )


def detect_probabilities(
    profiler: ColumnProfiler, actual: str, classes: Sequence[str], predicted: Sequence[str]
) -> ProbabilityColumns:
    """One probability column per class, if there is such a set. `predicted` has the candidate label columns."""
    is_multiclass = len(profiler.get_labels(actual)) > 2 or len(profiler.options.classes) > 2
    sets = probabilities.find_named_sets(profiler, actual, classes)
    normalized = [columns for columns in sets if probabilities.sums_to_one(profiler, columns.values())]
    complete = [each for each in normalized if set(make_label_keys(classes)) <= set(make_label_keys(each))]
    if profiler.options.predicted:  # the labels are enough, so flawed columns are ignored
        sets = complete
    elif not complete and (headers := probabilities.find_unnamed_set(profiler, actual, len(classes))):
        sets = _match_unnamed_set(profiler, headers, actual, predicted, normalized)
    elif normalized or not is_multiclass:
        sets = normalized
    if len(sets) > 1:
        examples = " or ".join(map(probabilities.format_probability_option, sets[:3]))
        raise XlconfError(f"There are several sets of probability columns. Choose {examples}.")
    if sets:
        probabilities.check_class_numbering(profiler, sets[0], actual)
    if sets and not is_multiclass:
        _check_rival_scores(profiler, sets[0])
    return sets[0] if sets else {}


def _match_unnamed_set(
    profiler: ColumnProfiler, headers: list[str], actual: str, predicted: Sequence[str], named: list[ProbabilityColumns]
) -> list[ProbabilityColumns]:
    if named and not profiler.is_numeric(actual):  # some headers do name classes, so a label is probably mistyped
        return named
    if columns := probabilities.match_by_order(profiler, headers, actual):
        return [columns]
    if predicted or profiler.find_by_name(conventions.SCORE):
        return []
    example = dict(zip(probabilities.list_sorted_classes(profiler, actual), headers, strict=False))
    raise XlconfError(
        f"The probabilities in {join_items(map(quote_value, headers))} do not name the classes of "
        f"{profiler.table.describe_column(actual)}. "
        f"Match them, as in {probabilities.format_probability_option(example)}."
    )


def _check_rival_scores(profiler: ColumnProfiler, columns: ProbabilityColumns) -> None:
    """A plainly named score beside the classes' columns may be another model's, unless it repeats them."""
    values = np.array([profiler.get_head_numbers(header) for header in columns.values()])
    for header in filter(profiler.has_fractions, profiler.find_by_name(conventions.SCORE)):
        score = np.asarray(profiler.get_head_numbers(header))
        is_copy = any(np.allclose(score, copy, atol=0.01, equal_nan=True) for copy in (*values, values.max(axis=0)))
        if not is_copy and header not in profiler.kept:
            profiler.assign_only_candidate([header, *columns.values()], "the score", "score")


def detect_score(profiler: ColumnProfiler, actual: str, classes: Sequence[str], predicted: Sequence[str]) -> list[str]:
    """The one column of scores, or none. `predicted` has the candidate label columns."""

    def select_numeric(headers: Iterable[str]) -> list[str]:
        return [header for header in headers if profiler.get_vector_length(header) or profiler.is_numeric(header)]

    plain = select_numeric(profiler.find_by_name(conventions.SCORE | conventions.PREDICTED_OR_SCORE))
    labels = {header: label for header in profiler.unassigned if (label := find_spelled_class(header, actual, classes))}
    # Integers under a bare class name are a dummy variable.
    per_class = [h for h in select_numeric(labels) if profiler.has_fractions(h) or not match_class(h, classes)]
    if predicted and max(len(profiler.get_labels(actual)), len(profiler.options.classes)) > 2:
        # One number per row cannot rank three classes, unless it is that of the positive class.
        own = [h for h in per_class if make_label_key(labels[h]) == make_label_key(profiler.options.positive)]
        candidates = list(filter(profiler.get_vector_length, plain)) or own
    elif plain:
        candidates = plain + list(filter(profiler.has_fractions, per_class)) + _find_rivals(profiler, plain, actual)
    else:
        hinted = select_numeric(profiler.find_by_word(conventions.SCORE_WORDS))
        per_class += [
            header
            for header in profiler.unassigned
            if header not in labels and find_named_class(header, actual, classes) and profiler.is_probability(header)
        ]
        candidates = _find_loosely_named(profiler, per_class, hinted)
        if predicted and not per_class:  # beside predicted labels, a doubtful column must be what they were made from
            candidates = [h for h in candidates if any(determines_labels(profiler, h, each) for each in predicted)]
    if not candidates:
        return []
    return [profiler.assign_only_candidate(_rank_scores(profiler, candidates, actual), "the score", "score")]


def _find_rivals(profiler: ColumnProfiler, plain: Sequence[str], actual: str) -> list[str]:
    """A column called just "score" may be a feature, so a probability elsewhere competes with it."""
    score = plain[0]
    if len(plain) > 1 or normalize_header(score) not in conventions.GENERIC_SCORE or profiler.get_vector_length(score):
        return []
    if profiler.is_probability(score):
        rivals = profiler.find_by_word(conventions.PROBABILITY_WORDS | conventions.PREDICTED_WORDS)
        return [header for header in rivals if header != score and profiler.is_probability(header)]
    named = profiler.find_by_word(conventions.SCORE_WORDS)
    min_association = max(0.2, 4 * profiler.measure_association(actual, score))
    return [
        header
        for header in filter(profiler.is_probability, profiler.unassigned[:MAX_RANKED_COLUMNS])
        if header in named or profiler.measure_association(actual, header) > min_association
    ]


def _find_loosely_named(profiler: ColumnProfiler, per_class: list[str], hinted: list[str]) -> list[str]:
    """A name such as home_score counts only when no other column could be the score."""
    in_range = list(filter(profiler.is_in_unit_interval, hinted))
    if per_class or set(in_range).intersection(profiler.find_by_word(conventions.PROBABILITY_WORDS)):
        return per_class + in_range
    fractional = list(filter(profiler.has_fractions, profiler.unassigned))
    return hinted + (fractional if hinted and not in_range else list(filter(profiler.is_in_unit_interval, fractional)))


def _rank_scores(profiler: ColumnProfiler, candidates: Sequence[str], actual: str) -> list[str]:
    """The likeliest first: probabilities, those named as an output, and then by association with the labels."""

    def rank_score(header: str) -> tuple[bool, bool, float]:
        is_named = not conventions.SCORE_WORDS.isdisjoint(conventions.split_words(header))
        return (
            not profiler.is_probability(header),
            not is_named,
            -round(profiler.measure_association(actual, header), 9),
        )

    return sorted(candidates, key=rank_score) if len(candidates) > 1 else list(candidates)


def select_positive_element(profiler: ColumnProfiler, header: str, actual: str) -> str:
    """The one element of a vector that serves as a score: the positive class's."""
    length = profiler.get_vector_length(header)
    if length < 2:
        return f"{header}[0]" if length else header
    columns = probabilities.match_vector_elements(profiler, header, actual)
    index = find_label_index(profiler.options.positive or find_conventional_positive(columns), columns)
    if index is None:
        raise XlconfError(
            f"Column {quote_value(header)} has a number for each of {join_items(columns)}. "
            f"Choose one, as in {format_option('positive', list(columns)[-1])}."
        )
    return list(columns.values())[index]


def make_no_output_error(profiler: ColumnProfiler, actual: str) -> XlconfError:
    headers = profiler.unassigned[:MAX_RANKED_COLUMNS]
    same_labels = find_same_label_columns(profiler, actual, headers)
    numeric = list(filter(profiler.is_numeric, headers)) if len(profiler.get_labels(actual)) <= 2 else []
    advice = f"Name it with {format_option('score')} or {format_option('predicted')}"
    if candidates := same_labels + numeric:
        likeliest = max(candidates, key=lambda header: profiler.measure_association(actual, header))
        advice += f", as in {format_option('predicted' if likeliest in same_labels else 'score', likeliest)}"
    return profiler.make_not_found_error("a score or a predicted label", f"{advice}.")
