"""Finding the column of true labels."""

from collections.abc import Sequence
from itertools import pairwise

from xlconf.dataset.categorical import CategoricalColumn
from xlconf.dataset.columns import conventions
from xlconf.dataset.columns.class_headers import parse_class_header
from xlconf.dataset.columns.conventions import split_words
from xlconf.dataset.columns.probabilities import find_named_sets, sums_to_one
from xlconf.dataset.columns.profiler import ColumnProfiler
from xlconf.dataset.labels import find_conventional_positive, find_opposite_label, make_label_key, make_label_keys
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.readers.header_row import normalize_header
from xlconf.readers.messages import quote_value, quote_values

_MAX_BINARY_LABELS = 5  # two classes and some typing errors
_MAX_SUGGESTED_LABELS = 20
_MIN_RANKING_ROWS = 6  # in fewer, an association is noise
_MIN_IMPERFECT_ROWS = 30  # in fewer, a model may well be right every time
_MIN_MINORITY_ROWS = 20  # with fewer outside the largest class, a useful model may show no association
_MIN_CHI_SQUARED = 6.63  # p = 0.01 with one degree of freedom
_GENERIC_WORDS = conventions.SCORE_WORDS | conventions.ACTUAL_WORDS | conventions.LIKELY_ACTUAL | {"is", "has"}


def detect_actual(profiler: ColumnProfiler, predicted: str | None, scores: Sequence[str]) -> tuple[str, bool]:
    """The header, and whether only its values identify it. Options have named `predicted` and `scores`."""
    output_words = conventions.PREDICTED_WORDS | conventions.PROBABILITY_WORDS | {"score"}
    hinted_outputs = [
        h for h in profiler.find_by_word(output_words) if conventions.ACTUAL_WORDS.isdisjoint(split_words(h))
    ]
    outputs = list(
        dict.fromkeys(
            [*scores, *filter(None, [predicted]), *profiler.find_by_name(conventions.OUTPUTS), *hinted_outputs]
        )
    )
    inputs = [header for header in profiler.unassigned if header not in outputs]
    candidates, by_content = _find_by_convention(profiler), []
    if not candidates:
        named = profiler.find_by_name(conventions.OUTPUTS - conventions.SCORE)
        named += profiler.find_by_word(conventions.PREDICTED_WORDS)
        label_outputs = [predicted] if predicted else [h for h in named if not profiler.has_fractions(h)]
        scores = scores or list(filter(profiler.has_fractions, profiler.find_by_name(conventions.SCORE)))
        candidates = _find_by_loose_name(profiler, inputs, [] if label_outputs else scores)
        by_content = [] if candidates else _find_by_content(profiler, inputs, label_outputs)
        candidates = candidates or _select_by_name(by_content, outputs) or by_content
        _check_multi_label(profiler, candidates, outputs)
        if not candidates or all(map(_is_demographic, candidates)):
            raise _make_not_found_error(profiler, inputs, outputs)
    ranked = _rank_candidates(profiler, candidates, outputs)
    return profiler.assign_only_candidate(ranked, "the true labels", "actual"), candidates is by_content


def check_unnamed_actual(profiler: ColumnProfiler, actual: str, outputs: Sequence[str]) -> None:
    """Raise if column `actual`, found by its values, may be a feature in a table that has no true labels."""
    is_in_output_header = any({*split_words(actual)} <= {*split_words(header)} for header in outputs)
    if (
        is_in_output_header
        or normalize_header(actual) in conventions.OUTCOMES
        or not profiler.has_generic_labels(actual)
    ):
        return
    headers, head = profiler.table.headers, CategoricalColumn.from_array(profiler.table.get_head(actual))
    is_pycaret_target = (actual, "prediction_label") in pairwise(headers)
    # Further outputs and ids, which this report does not use, are no features.
    related = profiler.find_by_word(conventions.SCORE_WORDS) + profiler.find_by_name(conventions.SCORE | conventions.ID)
    features = [] if is_pycaret_target else profiler.list_feature_columns([*outputs, *related])
    counts = sorted(head.count_spellings().values()) if head else []
    is_unrelated = sum(counts[:-1]) >= _MIN_MINORITY_ROWS and all(
        sum(counts) * profiler.measure_association(actual, header) < _MIN_CHI_SQUARED for header in outputs
    )
    if features or is_unrelated:
        reason = f"{quote_value(features[0])} has no role either" if features else "the model does not predict it"
        raise XlconfError(
            f"Column {profiler.table.describe_column(actual)} could hold the true labels or a feature: no header "
            f"says which, and {reason}. Confirm it with {format_option('actual', actual)}, or add a table of labels "
            f"with {format_option('join')}. {suggest_unlabeled_option()}"
        )
    profiler.warnings.append(f"{quote_value(actual)} is read as the true labels, going by its values.")


def _find_by_convention(profiler: ColumnProfiler) -> list[str]:
    def is_unique(header: str) -> bool:
        return len(profiler.get_head_labels(header)) == len(profiler.table.get_head(header)) > _MAX_BINARY_LABELS

    if plain_names := profiler.find_by_name(conventions.ACTUAL):
        return plain_names
    weak_names = profiler.find_by_name(conventions.ACTUAL_IF_LABELS)
    targets = conventions.find_named_targets(profiler.table.headers)
    labels = [header for header in weak_names if not profiler.has_fractions(header) and not is_unique(header)]
    return labels or [h for h in targets if h in profiler.unassigned and not profiler.has_fractions(h)]


def _find_by_loose_name(profiler: ColumnProfiler, inputs: Sequence[str], scores: Sequence[str]) -> list[str]:
    hinted = {*profiler.find_by_name(conventions.LIKELY_ACTUAL), *profiler.find_by_word(conventions.ACTUAL_WORDS)}
    likely = [header for header in inputs if header in hinted and not profiler.has_fractions(header)]
    if len(likely) == len(scores) == 1 and normalize_header(likely[0]) in ("label", "class"):
        # The model's own label follows its score, or has the score as its confidence. Then the truth is elsewhere.
        keys = profiler.get_head_keys(likely[0])
        rivals = [header for header in inputs if header != likely[0] and profiler.get_head_keys(header) == keys]
        if (
            rivals
            and len(keys) <= 2
            and all(low >= 0.5 or high < 0.5 for low, high in profiler.get_score_ranges(scores[0], likely[0]).values())
        ):
            return rivals + likely
    return likely


def _find_by_content(profiler: ColumnProfiler, inputs: Sequence[str], label_outputs: Sequence[str]) -> list[str]:
    """Columns with the labels that the model's output has, or else with two labels."""
    options = profiler.options
    expected = set(make_label_keys(options.classes)).union(*map(profiler.get_head_keys, label_outputs))
    inputs = [header for header in inputs if not profiler.has_fractions(header) and profiler.get_head_labels(header)]
    class_texts = {normalize_header(each.class_text) for h in profiler.unassigned for each in parse_class_header(h, "")}
    max_label_count = max(_MAX_BINARY_LABELS, 2 * len(expected))
    categorical = [header for header in inputs if len(profiler.get_head_labels(header)) <= max_label_count]
    profiler.table.preload_columns(categorical)  # the first rows of a sorted file have only one label

    def has_probability_columns(header: str) -> bool:
        labels = profiler.get_head_labels(header)
        return set(map(normalize_header, labels)) <= class_texts and any(
            sums_to_one(profiler, columns.values()) for columns in find_named_sets(profiler, header, labels)
        )

    def is_binary(header: str) -> bool:
        labels = profiler.get_labels(header)
        opposites = make_label_keys([find_opposite_label(label) for label in labels[:_MAX_BINARY_LABELS]])
        has_pair = not profiler.get_keys(header).isdisjoint(opposites)
        return len(labels) == 2 or (len(labels) <= _MAX_BINARY_LABELS and has_pair)

    def is_half_of_pair(header: str) -> bool:
        return len(labels := profiler.get_labels(header)) == 1 and find_opposite_label(labels[0]) is not None

    binary = list(filter(is_binary, categorical))
    if not any(find_conventional_positive(profiler.get_labels(header)) for header in binary):
        binary = list(filter(is_half_of_pair, categorical)) + binary  # the true labels may all be "No"
    return (
        [header for header in categorical if len(profiler.get_keys(header) & expected) > 1]
        or list(filter(has_probability_columns, inputs))
        or [header for header in categorical if make_label_key(options.positive) in profiler.get_keys(header)]
        or binary
    )


def _select_by_name(candidates: list[str], outputs: Sequence[str]) -> list[str]:
    """Those that an output is named after, as churn_prob is after churned, or else those with a word like "label"."""
    predicted = [header for header in candidates if _find_matching_output(header, outputs)]
    return predicted or [h for h in candidates if not conventions.LABEL_WORDS.isdisjoint(split_words(h))]


def _find_matching_output(header: str, outputs: Sequence[str]) -> str | None:
    def get_subject(text: str) -> str:
        return "".join(word for word in split_words(text) if word not in _GENERIC_WORDS)

    subject = get_subject(header)
    for output in outputs:
        if (stem := get_subject(output)) and subject.removeprefix(stem) in ("", "d", "ed") and subject.startswith(stem):
            return output
    return None


def _check_multi_label(profiler: ColumnProfiler, candidates: Sequence[str], outputs: Sequence[str]) -> None:
    pairs = {header: output for header in candidates if (output := _find_matching_output(header, outputs))}
    if len(set(pairs.values())) > 1:
        actual, output = next(iter(pairs.items()))
        raise XlconfError(
            f"{profiler.table.name} seems to be multi-label: each of {quote_values(pairs)} has its own prediction. "
            f"Name the columns of one label, or of each, as in {format_option('actual', actual)} "
            f"{format_option('score' if profiler.has_fractions(output) else 'predicted', output)}."
        )


def _is_demographic(header: str) -> bool:
    return not conventions.DEMOGRAPHIC_WORDS.isdisjoint(split_words(header))


def _rank_candidates(profiler: ColumnProfiler, candidates: Sequence[str], outputs: Sequence[str]) -> list[str]:
    """The likeliest first: the one that the model's output agrees with best, unless it is derived from that output."""
    row_count = len(profiler.table.get_head(candidates[0]))
    if len(candidates) == 1 or row_count < _MIN_RANKING_ROWS:
        return sorted(candidates, key=_is_demographic)
    references = [header for header in outputs if not profiler.get_vector_length(header)][:3]
    references = references or list(filter(profiler.is_probability, profiler.unassigned))[-3:]
    peers = [] if references else candidates[:_MAX_SUGGESTED_LABELS]  # one of them is then the predicted labels

    def is_derived(header: str, reference: str) -> bool:
        if not profiler.has_fractions(reference):
            return profiler.measure_association(header, reference) > 0.999
        ranges = sorted(profiler.get_score_ranges(reference, header).values())
        return len(ranges) == 2 and ranges[0][1] <= 0.5 <= ranges[1][0]

    def rank_candidate(header: str) -> tuple[bool, bool, float]:
        others = [each for each in (*references, *peers) if each != header or references]
        association = round(max((profiler.measure_association(header, each) for each in others), default=0.0), 9)
        is_output = row_count >= _MIN_IMPERFECT_ROWS and any(is_derived(header, each) for each in references)
        is_output |= header == "Label" and "Score" in references  # PyCaret 2
        return _is_demographic(header), is_output, -association

    return sorted(candidates, key=rank_candidate)


def _make_not_found_error(profiler: ColumnProfiler, inputs: Sequence[str], outputs: Sequence[str]) -> XlconfError:
    continuous = list(filter(profiler.has_fractions, profiler.find_by_name(conventions.LIKELY_ACTUAL)))
    if continuous:
        return XlconfError(
            f"Column {profiler.table.describe_column(continuous[0])} holds continuous values, as the target of a "
            f"regression does. xlconf evaluates classifiers: name a column of classes with {format_option('actual')}."
        )
    categorical = [
        header
        for header in inputs[:200]
        if not profiler.has_fractions(header) and 2 <= len(profiler.get_head_labels(header)) <= _MAX_SUGGESTED_LABELS
    ]
    advice = f"Name it with {format_option('actual')}"
    if likely := [header for header in categorical if not _is_demographic(header)]:
        advice += f", as in {format_option('actual', _rank_candidates(profiler, likely, outputs)[0])}"
    advice += f", or add a table of labels with {format_option('join')}."
    if (
        profiler.options.score
        or any(map(profiler.is_numeric, outputs))
        or any(map(profiler.is_probability, inputs[:200]))
    ):
        advice += f" {suggest_unlabeled_option()}"
    return profiler.make_not_found_error("the true labels", advice)


def make_empty_labels_error(actual: str) -> XlconfError:
    return XlconfError(
        f"Column {quote_value(actual)} is empty. Name the column of true labels with {format_option('actual')}. "
        + suggest_unlabeled_option()
    )


def suggest_unlabeled_option() -> str:
    return f"If the outcomes are not yet known, pass these rows as {format_option('unlabeled')} beside a labeled table."
