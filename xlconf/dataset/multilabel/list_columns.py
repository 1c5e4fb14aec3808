"""Finding the labels and the model's output where one column holds all of a row's true labels."""

import re
from collections.abc import Mapping, Sequence
lazy import difflib

from xlconf.dataset.columns import conventions
from xlconf.dataset.columns.probabilities import parse_probability_option
from xlconf.dataset.columns.profiler import ColumnProfiler
from xlconf.dataset.labels import choose_spellings, find_label_index, format_label, make_label_key, sort_labels
from xlconf.dataset.multilabel.headers import (
    OUTPUT_WORDS,
    find_shared_stem,
    index_outputs,
    list_output_stems,
    make_stem_key,
)
from xlconf.dataset.multilabel.mapping import LabelColumns
from xlconf.dataset.multilabel.pairs import OutputRole, match_outputs
from xlconf.dataset.multilabel.separators import check_tag_lists
from xlconf.dataset.multilabel.tags import holds_indicator_vectors, holds_tag_lists, list_head_lists, read_tag_column
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.options.declarations import MAX_LABELS
from xlconf.predictions import MAX_NAME_LENGTH
from xlconf.readers.messages import quote_value, quote_values

_FRACTION = re.compile(r"-?[0-9]*\.[0-9]*[1-9][0-9]*(e-?[0-9]+)?")
_SAMPLED_LIST_COUNT = 20
_MIN_SIMILARITY = 0.75  # one wrong letter in four
_TAG_WORDS = frozenset({"tag", "tags", "labels", "topics", "genres", "categories"})


def list_output_headers(profiler: ColumnProfiler) -> list[str]:
    """The unassigned columns whose header says that they hold a model's output."""
    named = {
        *profiler.find_by_name(conventions.OUTPUTS),
        *profiler.find_by_word(OUTPUT_WORDS | conventions.MODEL_WORDS),
    }
    return [header for header in profiler.unassigned if header in named]


def detect_list_column(profiler: ColumnProfiler, has_named_output: bool) -> str | None:
    """The column of true labels, if tag_separator is given or its cells are lists."""
    table, outputs = profiler.table, list_output_headers(profiler)
    separator = profiler.options.tag_separator
    inputs = [header for header in profiler.unassigned if header not in outputs]
    named_tiers = (
        profiler.find_by_name(conventions.ACTUAL),
        profiler.find_by_word(conventions.ACTUAL_WORDS | {"gold", "gt"}),
        profiler.find_by_name(conventions.LIKELY_ACTUAL),
    )
    tiers = [[header for header in tier if header in inputs] for tier in named_tiers]
    # Under any other header, lists may be a feature of a problem with one class per row.
    if separator or any(
        holds_tag_lists(table, header) and not _holds_fractions(profiler, header) for header in outputs
    ):
        tiers.append([header for header in profiler.find_by_word(_TAG_WORDS) if header in inputs])
        tiers.append([header for header in inputs if _holds_lists(profiler, header)])
    candidates = next(filter(None, tiers), [])
    lists = [header for header in candidates if _holds_lists(profiler, header)]
    tag_headers = profiler.find_by_word(_TAG_WORDS)
    if not candidates and not set(tag_headers).isdisjoint(outputs):  # tags such as 1,2 would be read as numbers
        for header in (header for header in tag_headers if header in inputs):
            check_tag_lists(table, header, profiler.get_head_labels(header))
    if separator and not lists and len(candidates) != 1:
        advice = f"Name it with {format_option('actual')}, or omit {format_option('tag_separator')}."
        raise profiler.make_not_found_error("the true tags", advice)
    if not separator and (not lists or (has_named_output and lists != candidates)):
        return None
    return profiler.assign_only_candidate(lists or candidates, "the true tags", "actual")


def _holds_lists(profiler: ColumnProfiler, header: str) -> bool:
    table, separator = profiler.table, profiler.options.tag_separator
    if holds_indicator_vectors(table, header) or holds_tag_lists(table, header):
        return True
    return bool(separator) and any(str(separator) in str(cell) for cell in table.get_head(header).to_pylist())


def expand_vectors(profiler: ColumnProfiler, actual: str, named: Mapping[str, OutputRole]) -> LabelColumns:
    """For indicator arrays: element i of both vectors is label i, which the option classes may name."""
    table, classes = profiler.table, tuple(map(format_label, profiler.options.classes))
    label_count = len(list_head_lists(table, actual)[0])
    vectors = [header for header in list_output_headers(profiler) if profiler.get_vector_length(header)]
    scores = [header for header in vectors if not holds_indicator_vectors(table, header)]
    output = _choose_output(profiler, named, scores or vectors)
    if (output_count := profiler.get_vector_length(output)) != label_count:
        raise XlconfError(
            f"Column {quote_value(actual)} has {label_count} indicators per row, but {quote_value(output)} has "
            f"{output_count or 'no list of'} numbers. Give both one number per label."
        )
    if classes and len(classes) != label_count:
        raise XlconfError(
            f"{format_option('classes')} has {len(classes)} values, but column {quote_value(actual)} has "
            f"{label_count} indicators per row. Give one name per label, in order."
        )
    labels = classes or tuple(map(str, range(label_count)))
    role = named.get(output, "score" if scores else "predicted")
    return LabelColumns(labels, _list_elements(actual, label_count), _list_elements(output, label_count), role)


def _list_elements(header: str, length: int) -> tuple[str, ...]:
    return tuple(f"{header}[{index}]" for index in range(length))


def _choose_output(profiler: ColumnProfiler, named: Mapping[str, OutputRole], candidates: Sequence[str]) -> str:
    if len(named) > 1:
        raise XlconfError(
            f"A multi-label report evaluates one model, but {quote_values(named)} are named. Give "
            f"{format_option('predicted')} or {format_option('score')} once."
        )
    if not named and not candidates:
        advice = f"Name it with {format_option('predicted')}, or the scores with {format_option('probability')}."
        raise profiler.make_not_found_error("the model's output for every label", advice)
    return next(iter(named), None) or profiler.assign_only_candidate(candidates, "the model's output", "predicted")


def match_tag_outputs(profiler: ColumnProfiler, actual: str, named: Mapping[str, OutputRole]) -> LabelColumns:
    """For true tag lists: the predicted tag lists, or a column or a vector element for each label."""
    labels = _list_true_labels(profiler, actual)
    per_label = parse_probability_option(profiler)
    if per_label and named:
        raise XlconfError(
            f"{format_option('probability')} and {format_option(next(iter(named.values())))} both name the model's "
            "output. Give only one."
        )
    if per_label:
        return _match_probabilities(profiler, actual, labels, per_label)
    headers = list(named) or profiler.unassigned
    if len(named) != 1 and not index_outputs(headers).keys().isdisjoint(map(make_stem_key, labels)):
        labels += _list_further_labels(labels, headers)
        return LabelColumns(tuple(labels), (actual,), *match_outputs(profiler, labels, headers))
    outputs = list_output_headers(profiler)
    tag_columns = [header for header in outputs if not _holds_fractions(profiler, header)]
    candidates = [header for header in tag_columns if _holds_lists(profiler, header)] or tag_columns
    output = _choose_output(profiler, named, candidates or list(filter(profiler.get_vector_length, outputs)))
    has_indicators = holds_indicator_vectors(profiler.table, output)
    if profiler.get_vector_length(output) == 2 and {"0", "1"} <= set(labels):  # [0, 1] is then two tags
        has_indicators = False
    if named.get(output) == "score" or has_indicators or _holds_fractions(profiler, output):
        return _match_vector_elements(profiler, actual, labels, output)
    labels += _list_predicted_only_labels(profiler, output, labels)
    return LabelColumns(tuple(labels), (actual,), (output,), "predicted")


def _holds_fractions(profiler: ColumnProfiler, header: str) -> bool:
    if lists := list_head_lists(profiler.table, header):
        items = [str(item) for each in lists[:_SAMPLED_LIST_COUNT] for item in each]
        return len(set(map(len, lists))) == 1 and any(map(_FRACTION.fullmatch, items))
    # The tags 1,2 would also be a number with a decimal comma.
    return profiler.has_fractions(header) and not _holds_lists(profiler, header)


def _match_vector_elements(profiler: ColumnProfiler, actual: str, labels: Sequence[str], output: str) -> LabelColumns:
    length = profiler.get_vector_length(output)
    indexes = tuple(map(str, range(length)))
    if not profiler.options.classes and length and set(labels) <= set(indexes):
        labels = indexes
    elif len(profiler.options.classes) != length or not length:
        raise XlconfError(
            f"Column {profiler.table.describe_column(output)} does not tell which label each number is for. Name "
            f"each label's column with {format_option('probability')}, or a vector's labels in order with "
            f"{format_option('classes')}."
        )
    role: OutputRole = "predicted" if holds_indicator_vectors(profiler.table, output) else "score"
    return LabelColumns(tuple(labels), (actual,), _list_elements(output, length), role)


def _match_probabilities(
    profiler: ColumnProfiler, actual: str, labels: Sequence[str], per_label: Mapping[str, str]
) -> LabelColumns:
    case_sensitive = profiler.options.labels == "exact"
    if unmatched := [label for label in labels if find_label_index(label, per_label, case_sensitive) is None]:
        raise XlconfError(
            f"{format_option('probability')} names no column for the label {quote_values(unmatched)} of column "
            f"{quote_value(actual)}. Give one for each label."
        )
    return LabelColumns(tuple(per_label), (actual,), tuple(per_label.values()), "score")


def _list_further_labels(labels: Sequence[str], headers: Sequence[str]) -> list[str]:
    """Labels that no row has, but whose header has the same form as the others': prob_eel beside prob_cat."""
    stems = {header: find_shared_stem(list_output_stems(header), labels) for header in headers}
    forms = {header.replace(stem, "\0") for header, stem in stems.items() if stem}
    unmatched = (header for header, stem in stems.items() if stem is None)
    further = (stem for each in unmatched for stem in list_output_stems(each) if each.replace(stem, "\0") in forms)
    return list(dict.fromkeys(further))


def _list_tags(profiler: ColumnProfiler, header: str) -> list[str]:
    counts = read_tag_column(profiler.table, header, profiler.options.tag_separator).count_spellings()
    return sort_labels(choose_spellings(counts, profiler.options.labels == "exact").values())


def _exclude_labels(profiler: ColumnProfiler, tags: Sequence[str], labels: Sequence[str]) -> list[str]:
    case_sensitive = profiler.options.labels == "exact"
    keys = {make_label_key(label, case_sensitive) for label in labels}
    return [tag for tag in tags if make_label_key(tag, case_sensitive) not in keys]


def _list_true_labels(profiler: ColumnProfiler, actual: str) -> list[str]:
    tags, classes = _list_tags(profiler, actual), list(map(format_label, profiler.options.classes))
    if not tags:
        raise XlconfError(f"Column {quote_value(actual)} has no tags. Name another with {format_option('actual')}.")
    if classes and (unlisted := _exclude_labels(profiler, tags, classes)):
        raise XlconfError(
            f"Column {quote_value(actual)} has {quote_values(unlisted)}, which {format_option('classes')} does not "
            "list. List every label, or correct the cells."
        )
    return classes or tags


def _list_predicted_only_labels(profiler: ColumnProfiler, header: str, labels: Sequence[str]) -> list[str]:
    tags = _list_tags(profiler, header)
    further = _exclude_labels(profiler, tags, labels)
    if further and further == tags:
        raise XlconfError(
            f"Column {quote_value(header)} has {quote_values(tags, 5)}, and none of the true tags "
            f"{quote_values(labels, 5)}. Spell them alike, or name another column with {format_option('predicted')}."
        )
    for tag in further[:MAX_LABELS]:  # more than that are refused anyway
        if similar := next((label for label in labels[:MAX_LABELS] if _may_be_misspelling(tag, label)), None):
            raise XlconfError(
                f"Column {quote_value(header)} has the tag {quote_value(tag)}, which is never true and may be a "
                f"misspelling of {quote_value(similar)}. Correct it, or list every label with "
                f"{format_option('classes')}."
            )
    if further:
        profiler.warnings.append(
            f"Predicted but never true: {quote_values(further, 5)}. Each counts in macro F1 with an F1 of 0."
        )
    return further


def _may_be_misspelling(tag: str, label: str) -> bool:
    """Whether they have the same digits, unlike topic_1 and topic_11, and mostly the same letters."""
    first, second = tag[:MAX_NAME_LENGTH].lower(), label[:MAX_NAME_LENGTH].lower()
    return re.findall(r"\d+", tag) == re.findall(r"\d+", label) and (
        sorted(first) == sorted(second) or difflib.SequenceMatcher(None, first, second).ratio() >= _MIN_SIMILARITY
    )
