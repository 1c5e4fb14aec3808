"""Tells the predicted labels that are classes from abstentions and invalid answers."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from xlconf.dataset.label_checks import LabelColumn
from xlconf.dataset.labels import choose_spellings, find_opposite_label, format_label, make_label_key, make_label_keys
from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.readers.limits import is_valid_cell_text
from xlconf.readers.messages import quote_value, quote_values


def list_abstain_labels(actual: LabelColumn, declared: Collection[str], options: Options) -> tuple[str, ...]:
    """The values of the `abstain` option, one spelling each. `declared` has the classes that options name."""
    if not options.abstain:
        return ()
    labels = choose_spellings(Counter(map(format_label, options.abstain)), actual.case_sensitive)
    option = format_option("abstain")
    if not all(map(is_valid_cell_text, labels.values())):
        raise XlconfError(f"A label given with {option} is too long or is not valid text. Type it again.")
    for key, label in labels.items():
        if key in actual.keys:
            raise XlconfError(
                f"{option} {quote_value(label)} is also a true label: {actual.describe_counts()}. Leave out {option} "
                f"if it is a class, or add {format_option('where', f'{actual.header}!={label}')} to drop those rows."
            )
        if key in make_label_keys(declared, actual.case_sensitive):
            raise XlconfError(f"{option} {quote_value(label)} is also named as a class. Name it as only one of them.")
    return tuple(labels.values())


def select_labels(column: LabelColumn, keys: Collection[str], is_kept: bool = True) -> LabelColumn:
    """`column` with the counts of only the labels whose key is in `keys`, or with `is_kept` False only the others."""
    counts = {
        text: n for text, n in column.counts.items() if (make_label_key(text, column.case_sensitive) in keys) == is_kept
    }
    return replace(column, counts=Counter(counts))


def find_class_keys(actual: LabelColumn, predicted: LabelColumn, declared: Collection[str]) -> set[str]:
    """The keys of the true and the declared labels. Any other predicted label is an invalid answer.

    A single true label does not reveal the other classes, so its opposite is one, or else every predicted label is.
    """
    keys = actual.keys | set(make_label_keys(declared, actual.case_sensitive))
    if len(keys) > 1:
        return keys
    opposite = make_label_key(find_opposite_label(next(iter(actual.counts))), actual.case_sensitive)
    return keys | ({opposite} if opposite in predicted.keys else predicted.keys)


def check_class_order(
    labels: Collection[str], actual: LabelColumn, invalid: LabelColumn | None, options: Options
) -> None:
    """The `ordinal` option needs every class on the scale: alphabetical order would give a wrong kappa."""
    declared_keys = set(make_label_keys(options.classes, actual.case_sensitive))
    if not options.ordinal or declared_keys >= set(make_label_keys(labels, actual.case_sensitive)):
        return
    option = format_option("ordinal")
    if declared_keys or not replace(actual, counts=Counter(labels)).numbers:
        raise XlconfError(
            f"{option} needs the order of the classes {quote_values(labels)}. "
            f"List each with {format_option('classes')}, from the lowest to the highest."
        )
    if invalid and invalid.numeric_keys:
        raise XlconfError(
            f"{option} needs every class, and {quote_values(sorted(invalid.numeric_keys))} is predicted but is no true "
            f"label. List the classes with {format_option('classes')}, from the lowest to the highest."
        )
