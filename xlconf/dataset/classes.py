"""The resolve step: which classes there are, their order, the positive one, and which way the scores point."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from xlconf.dataset import answers, label_checks
from xlconf.dataset.categorical import (
    MAX_ANSWER_SPELLINGS,
    MAX_SPELLINGS,
    describe_label_counts,
    make_cardinality_error,
    read_label_column,
)
from xlconf.dataset.columns.actual import make_empty_labels_error, suggest_unlabeled_option
from xlconf.dataset.columns.class_headers import find_named_class, names_negative_class
from xlconf.dataset.columns.conventions import ACTUAL, ACTUAL_WORDS, LIKELY_ACTUAL, split_words
from xlconf.dataset.columns.mapping import ColumnMapping
from xlconf.dataset.label_checks import LabelColumn
from xlconf.dataset.labels import (
    MISSING_MARKERS,
    choose_spellings,
    find_conventional_positive,
    find_label_index,
    find_missing_keys,
    format_label,
    infer_second_class,
    is_error_value,
    make_label_key,
    make_label_keys,
    sort_labels,
)
from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.predictions import MAX_CLASSES, MAX_REPORT_CLASSES, Floats, ScoreSign
from xlconf.readers import SourceTable
from xlconf.readers.limits import is_valid_cell_text
from xlconf.readers.messages import format_count, quote_value, quote_values


@dataclass(frozen=True)
class ResolvedClasses:
    labels: tuple[str, ...]
    positive_index: int | None
    score_sign: ScoreSign
    actual: LabelColumn
    predicted: LabelColumn | None
    warnings: tuple[str, ...]
    abstain_labels: tuple[str, ...]
    invalid_answers: tuple[str, ...]  # of every model
    compared: Sequence[LabelColumn]  # the predicted labels of the models after the first


def resolve_classes(
    table: SourceTable, mapping: ColumnMapping, options: Options, row_counts: Floats | None
) -> ResolvedClasses:
    """`row_counts` says how many input rows each row of `table` represents, if it is aggregated."""
    actual, outputs, warnings = _read_label_columns(table, mapping, options, row_counts)
    declared = _list_declared_labels(mapping, options)
    abstain_labels = answers.list_abstain_labels(actual, declared, options)
    abstain_keys = make_label_keys(abstain_labels, actual.case_sensitive)
    outputs = [answers.select_labels(each, abstain_keys, False) for each in outputs]
    predicted, parts = (
        next(iter(outputs), None),
        [_split_answers(table, actual, each, declared, bool(options.predicted)) for each in outputs],
    )
    valid, invalid = map(_pool_counts, zip(*parts, strict=True)) if parts else (None, None)
    predicted_counts = valid.counts if valid else Counter[str]()
    label_checks.check_letter_case(actual.counts + predicted_counts, options)
    label_checks.check_sentinel(actual, valid, declared)
    labels = _list_labels(mapping, options, actual.counts, predicted_counts)
    invalid_answers = tuple(sorted(choose_spellings(invalid.counts if invalid else {}, actual.case_sensitive).values()))
    warnings += label_checks.describe_lookalike_labels(labels, invalid_answers)
    real_labels = labels
    if len(labels) == 1:
        second = infer_second_class(labels[0], options.positive, actual.case_sensitive)
        labels = sort_labels([*labels, second or f"not {labels[0]}"])
        real_labels = labels if second else real_labels
    if not all(map(is_valid_cell_text, labels)):
        raise XlconfError("A label given as an option is too long or is not valid text. Type it again.")
    for output in outputs:
        if output.counts:
            label_checks.check_predicted_labels(actual, output, [*labels, *invalid_answers], row_counts, options)
    answers.check_class_order(labels, actual, invalid, options)
    if mapping.confidence and predicted and (other_answers := (*invalid_answers, *abstain_labels)):
        raise XlconfError(
            f"{quote_value(mapping.confidence)} is the confidence in {quote_value(predicted.header)}, whose answer "
            f"{quote_value(other_answers[0])} is no class and so has no score. Add "
            f"{format_option('predicted', predicted.header)} {format_option('confidence_column', mapping.confidence)}."
        )

    score_classes = _find_score_classes(mapping, labels, actual)
    hint = next(filter(None, score_classes.values()), None)
    positive_index = None
    if options.positive is not None:
        positive_index = _get_label_index("positive", options.positive, labels, actual)
    elif len(labels) == 2 and (score_classes or mapping.probabilities or not invalid_answers):
        # Invalid answers need a column of the matrix to themselves, which only the report on many classes has.
        positive = find_conventional_positive(real_labels) or hint
        if positive is None:
            # A column that was chosen by its two values alone may be a feature of rows that have no labels.
            is_guess = (ACTUAL_WORDS | ACTUAL | LIKELY_ACTUAL).isdisjoint(split_words(mapping.actual))
            raise XlconfError(
                f"Which is the positive class, the one to find? Column {actual.describe_counts()}. "
                f"Add {' or '.join(format_option('positive', label) for label in labels)}."
                + _describe_missing_label(actual, predicted)
                + (f" {suggest_unlabeled_option()}" if is_guess and mapping.scores and not options.actual else "")
            )
        positive_index = labels.index(positive)
    positive = None if positive_index is None else labels[positive_index]
    if len(labels) > 2 and score_classes:
        are_declared = len(set(make_label_keys(options.classes, actual.case_sensitive))) == len(labels)
        if positive is None or not (hint == positive or (are_declared and hint is None)):
            location = _locate_rarest_label(table, actual) if row_counts is None else ""
            raise _make_third_label_error(next(iter(score_classes)), hint, positive, labels, actual, location)
    is_reversed = _are_scores_reversed(score_classes, positive, mapping)
    if is_reversed and not options.lower_is_positive:
        warnings.append(
            f"{quote_value(next(iter(score_classes)))} is read as the other class's score, "
            f"so low values indicate {quote_value(positive)}."
        )
    score_sign: ScoreSign = -1 if is_reversed or options.lower_is_positive else 1
    return ResolvedClasses(
        tuple(labels),
        positive_index,
        score_sign,
        actual,
        predicted,
        tuple(warnings),
        abstain_labels,
        invalid_answers,
        outputs[1:],
    )


def _list_declared_labels(mapping: ColumnMapping, options: Options) -> list[str]:
    return [*options.classes, *mapping.probabilities, *filter(None, [options.positive])]


def _pool_counts(columns: Sequence[LabelColumn]) -> LabelColumn:
    """The first of `columns`, with the counts of all."""
    return replace(columns[0], counts=sum((each.counts for each in columns), Counter[str]()))


def _split_answers(
    table: SourceTable, actual: LabelColumn, predicted: LabelColumn, declared: Sequence[str], is_named: bool
) -> tuple[LabelColumn, LabelColumn]:
    """The predicted labels that are classes, and the invalid answers. `is_named` if an option names the column."""
    class_keys = answers.find_class_keys(actual, predicted, declared)
    valid, invalid = (answers.select_labels(predicted, class_keys, is_kept) for is_kept in (True, False))
    may_be_labels = is_named and not invalid.numbers
    if len(invalid.keys) > MAX_CLASSES and invalid.counts.total() > valid.counts.total() and not may_be_labels:
        quantity = f"{len(invalid.keys):,} values that are no true label, in most of its rows"
        raise make_cardinality_error(table, predicted.header, "predicted", quantity)
    return valid, invalid


def _read_label_columns(
    table: SourceTable, mapping: ColumnMapping, options: Options, row_counts: Floats | None
) -> tuple[LabelColumn, list[LabelColumn], list[str]]:
    """The true and each model's predicted labels without the markers of missing values, and warnings about those."""
    columns = []
    outputs = (("predicted", header) for header in (mapping.predicted, *mapping.compared_labels))
    for option_name, header in (("actual", mapping.actual), *outputs):
        if header is not None:
            max_spellings = MAX_SPELLINGS if option_name == "actual" else MAX_ANSWER_SPELLINGS
            column = read_label_column(table, header, option_name, max_spellings)
            columns.append(LabelColumn(header, column, column.count_spellings(row_counts), options.labels == "exact"))
    if (label_count := len(columns[0].keys)) > MAX_REPORT_CLASSES:
        quantity = f"{label_count:,} labels, more than the {MAX_REPORT_CLASSES:,} allowed"
        raise make_cardinality_error(table, mapping.actual, "actual", quantity)
    declared = _list_declared_labels(mapping, options)
    true_labels = [*columns[0].counts, *mapping.probabilities]
    missing_keys = _find_missing_keys(true_labels, _pool_counts(columns[1:]) if columns[1:] else None)
    missing_keys -= set(make_label_keys([*declared, *options.abstain]))
    warnings = []
    for index, labelled in enumerate(columns):
        if missing := {text: n for text, n in labelled.counts.items() if make_label_key(text) in missing_keys}:
            columns[index] = replace(labelled, counts=labelled.counts - Counter(missing))
            warnings.append(
                f"Read {quote_values(sorted(missing), 3)} in {quote_value(labelled.header)} as missing: "
                f"{format_count(sum(missing.values()), 'row')}."
            )
    if not columns[0].counts:
        raise make_empty_labels_error(mapping.actual)
    markers = [
        text
        for text in columns[0].counts
        if (is_error_value(text) or text.lower() in MISSING_MARKERS) and text not in declared
    ]
    if markers:
        warnings.append(f"{quote_value(markers[0])} is read as a class, not as a missing label.")
    return columns[0], columns[1:], warnings


def _find_missing_keys(true_labels: Sequence[str], predicted: LabelColumn | None) -> set[str]:
    """Invalid answers are no classes, so they do not decide what a marker such as NA means."""
    if predicted is None:
        return find_missing_keys(true_labels)
    true_keys = set(make_label_keys(true_labels))
    shared = [text for text in predicted.counts if make_label_key(text) in true_keys]
    markers = {*make_label_keys(predicted.counts)} & ({*MISSING_MARKERS, "<na>"} - true_keys)
    return find_missing_keys(true_labels, predicted.counts) | find_missing_keys(true_labels, shared) | markers


def _list_labels(mapping: ColumnMapping, options: Options, actual: Counter[str], predicted: Counter[str]) -> list[str]:
    """The declared classes in their order, then the rest; spelled as in the true labels where they occur there."""
    case_sensitive = options.labels == "exact"
    declared = list(map(format_label, options.classes))
    declared_keys = make_label_keys(declared, case_sensitive)
    if "" in declared_keys or len(set(declared_keys)) < len(declared_keys):
        raise XlconfError(
            f"{format_option('classes')} needs a different label each time, not {quote_values(options.classes)}."
        )
    spellings: dict[str, str] = {}
    for counts in filter(
        None, (dict.fromkeys(mapping.probabilities, 1), dict.fromkeys(declared, 1), predicted, actual)
    ):
        spellings |= choose_spellings(counts, case_sensitive)
    if len(spellings) > MAX_REPORT_CLASSES:
        raise XlconfError(
            f"There are {len(spellings):,} classes in all. Merge some: at most {MAX_REPORT_CLASSES:,} are allowed."
        )
    others = sort_labels(text for key, text in spellings.items() if key not in declared_keys)
    return [spellings[key] for key in declared_keys] + others


def _find_score_classes(mapping: ColumnMapping, labels: Sequence[str], actual: LabelColumn) -> dict[str, str | None]:
    """For each score, the class that its header or the `probability` option says it is for."""
    if len(mapping.probabilities) == 1:
        ((label, header),) = mapping.probabilities.items()
        return {header: labels[_get_label_index("probability", label, labels, actual)]}
    return {
        header: None if header in mapping.numbered_models else find_named_class(header, mapping.actual, labels)
        for header in mapping.scores
    }


def _are_scores_reversed(score_classes: dict[str, str | None], positive: str | None, mapping: ColumnMapping) -> bool:
    def is_reversed(header: str, label: str | None) -> bool:
        if header == mapping.confidence or header in mapping.numbered_models:
            return False
        return label != positive if label else names_negative_class(header, mapping.actual)

    directions = {is_reversed(header, label) for header, label in score_classes.items()}
    if len(directions) > 1:
        raise XlconfError(f"The scores {quote_values(score_classes)} are for different classes. Compare those of one.")
    return True in directions


def _describe_missing_label(actual: LabelColumn, predicted: LabelColumn | None) -> str:
    """A sentence about a marker that both columns have, which may be a third class, as Na is beside K and Ca."""
    shared = set(actual.column.spellings).intersection(predicted.column.spellings if predicted else ())
    return "".join(
        f" {quote_value(label)} is read as missing; add {format_option('classes', label)} if it is a third class."
        for label in sorted(shared - actual.counts.keys() - {""})[:1]
    )


def _make_third_label_error(
    score: str, hint: str | None, positive: str | None, labels: Sequence[str], actual: LabelColumn, location: str
) -> XlconfError:
    """One score beside more than two labels is likelier a mistyped label than one class against the rest."""
    problem = f"One score, {quote_value(score)}, tells two classes apart, but column {actual.describe_counts()}."
    if hint is None and all(any(map(str.isdecimal, label)) for label in labels):
        problem += " If it is the output of a regression, xlconf cannot evaluate it."
    most_frequent = actual.counts.most_common(1)[0][0]
    advice = format_option("positive", hint or positive or ("1" if "1" in labels else most_frequent))
    if hint is None:
        advice += f" {format_option('classes', *labels[:20])}"
    return XlconfError(
        f"{problem} Correct the labels{location}, or name other columns with {format_option('actual')} or "
        f"{format_option('predicted')}. To evaluate one class against the rest, add {advice}."
    )


def _locate_rarest_label(table: SourceTable, actual: LabelColumn) -> str:
    label = actual.counts.most_common()[-1][0]
    row_index = int(actual.column.match_keys([make_label_key(label)]).argmax())
    return f" ({quote_value(label)} is in row {table.get_row_number(row_index)})"


def _get_label_index(option_name: str, label: str, labels: Sequence[str], actual: LabelColumn) -> int:
    index = find_label_index(label, labels, actual.case_sensitive)
    if index is None:
        raise XlconfError(
            f"{format_option(option_name)} {quote_value(label)} is not one of the labels. "
            f"Choose from {describe_label_counts(actual.counts, actual.case_sensitive)}."
        )
    return index
