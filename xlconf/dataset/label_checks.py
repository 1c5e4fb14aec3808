"""Questions about labels that would give a plausible but wrong confusion matrix."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from xlconf.dataset.categorical import CategoricalColumn, describe_label_counts
from xlconf.dataset.labels import (
    BINARY_ENCODINGS,
    choose_spellings,
    find_conventional_positive,
    make_label_key,
    make_label_keys,
    sort_labels,
)
from xlconf.errors import XlconfError
from xlconf.options import Options, format_option
from xlconf.predictions import Floats
from xlconf.readers.messages import quote_value, quote_values

_NUMBER = re.compile(r"[-+]?[0-9]{1,15}([.,][0-9]+)?([eE][-+]?[0-9]{1,2})?")
_AFFIXED_NUMBER = re.compile(r"(\D*)([0-9]+(?:[.,][0-9]+)?)(\D*)")
MIN_SENTINEL_GAP = 5
MIN_SENTINEL_RATIO = 10  # to the number of classes, for a value that is not a usual code
SENTINEL_CODES = ("255", "65535")  # beside any run of nines
MIN_EVIDENCE_ROWS = 30
_MIN_REGRESSION_VALUES = 20


@dataclass(frozen=True)
class LabelColumn:
    header: str
    column: CategoricalColumn
    counts: Counter[str]  # input rows by spelling, without the markers of missing values
    case_sensitive: bool
    affixes: tuple[str, str] = ("", "")  # the text before and after the number of every key, as in class_3 or $120

    @cached_property
    def keys(self) -> set[str]:
        return set(make_label_keys(self.counts, self.case_sensitive))

    @cached_property
    def numeric_keys(self) -> set[str]:
        return set(filter(_NUMBER.fullmatch, self.keys))

    @cached_property
    def numbers(self) -> set[float]:
        """The labels as numbers, or none if any is text."""
        texts = list(map(self._remove_affixes, self.keys))
        return set(map(_parse_number, texts)) if all(map(_NUMBER.fullmatch, texts)) else set()

    def _remove_affixes(self, key: str) -> str:
        return key.removeprefix(self.affixes[0]).removesuffix(self.affixes[1])

    def get_row_numbers(self) -> Floats:
        texts = {text: self._remove_affixes(make_label_key(text, self.case_sensitive)) for text in self.counts}
        numbers = [_parse_number(texts[text]) if text in texts else np.nan for text in self.column.spellings]
        return np.array(numbers).take(self.column.indexes)

    def describe_counts(self) -> str:
        return f"{quote_value(self.header)} has {describe_label_counts(self.counts, self.case_sensitive)}"


def check_letter_case(counts: Counter[str], options: Options) -> None:
    if options.labels is not None or len(counts) <= 2:
        return
    merged, distinct = choose_spellings(counts), choose_spellings(counts, case_sensitive=True)
    if 2 < len(merged) < len(distinct):
        sizes = Counter(make_label_keys(distinct.values()))
        variants = sort_labels(label for label in distinct.values() if sizes[make_label_key(label)] > 1)
        raise XlconfError(
            f"Some labels differ only by letter case: {quote_values(variants)}. Add {format_option('labels', 'exact')} "
            f"if they are different classes, or {format_option('labels', 'loose')} if they are the same."
        )


def describe_lookalike_labels(labels: Collection[str], invalid_answers: Collection[str]) -> list[str]:
    """A warning about a label that differs from a class only by final punctuation, width or invisible characters."""
    classes: dict[str, str] = {}
    for index, label in enumerate((*labels, *invalid_answers)):
        visible = "".join(filter(str.isprintable, " ".join(unicodedata.normalize("NFKC", label).split())))
        if (form := visible.rstrip(".,;")) and form in classes:
            result = "are counted as different classes" if index < len(labels) else "the second is an invalid answer"
            return [f"{quote_value(classes[form])} and {quote_value(label)} look alike, but {result}."]
        if index < len(labels):
            classes[form] = label
    return []


def check_sentinel(actual: LabelColumn, predicted: LabelColumn | None, declared: Collection[str]) -> None:
    if label := find_sentinel(actual, predicted, declared):
        column = predicted if predicted and _parse_number(label) in predicted.numbers - actual.numbers else actual
        raise XlconfError(
            f"The label {label} may mark rows to ignore rather than a class: {column.describe_counts()}. Add "
            f"{format_option('where', f'{column.header}!={label}')} to leave those rows out, or "
            f"{format_option('classes', label)} if it is a class."
        )


def find_sentinel(actual: LabelColumn, predicted: LabelColumn | None, declared: Collection[str]) -> str | None:
    """A number such as -100 or 999 that lies apart from consecutively numbered classes, or among text."""
    if len(actual.keys.union(predicted.keys if predicted else ())) <= 2:
        return None
    numeric_keys = actual.numeric_keys
    unexplained_keys = numeric_keys.difference(make_label_keys(declared), predicted.keys if predicted else ())
    if len(numeric_keys) == 1 and len(actual.keys) > 2 and min(unexplained_keys, default="").startswith("-"):
        return min(unexplained_keys)
    predicted_numbers = predicted.numbers if predicted else set[float]()
    numbers = sorted(actual.numbers | predicted_numbers)
    if len(numbers) < 3 or not actual.numbers or any(number % 1 for number in numbers):
        return None
    for candidate, others in ((numbers[0], numbers[1:]), (numbers[-1], numbers[:-1])):
        label, is_in_both = str(int(candidate)), candidate in actual.numbers & predicted_numbers
        gap = min(abs(candidate - others[0]), abs(candidate - others[-1]))
        if label in make_label_keys(declared) or not 0 <= others[0] <= 1 or others[-1] >= 2 * len(others):
            continue
        if candidate == -1:  # also an ordinary class, so it takes a model that never predicts it
            has_evidence = not predicted or len(others) > 2 or actual.counts.total() >= MIN_EVIDENCE_ROWS
            is_sentinel = candidate not in predicted_numbers and has_evidence and others[0] == 0
        elif candidate < 0:
            is_sentinel = gap > MIN_SENTINEL_GAP or not is_in_both
        else:
            is_code = set(label) == {"9"} or label in SENTINEL_CODES
            is_code |= candidate > MIN_SENTINEL_RATIO * len(others)
            is_sentinel = gap > max(MIN_SENTINEL_GAP, others[-1]) and is_code and not is_in_both
        if is_sentinel:
            return label
    return None


def check_predicted_labels(
    actual: LabelColumn, predicted: LabelColumn, labels: Collection[str], row_counts: Floats | None, options: Options
) -> None:
    """Ask if the two columns do not use the same classes. Declaring the predicted ones answers the question."""
    if predicted.keys <= set(make_label_keys(options.classes, actual.case_sensitive)):
        return
    both = f"{actual.describe_counts()}, and {predicted.describe_counts()}"
    actual, predicted = apply_shared_affixes(actual, predicted)
    if actual.numbers and predicted.numbers:
        if not any(map(str.isalpha, actual.affixes[0])):  # a code such as C18.1 is no quantity
            _check_regression(actual, predicted, options)
        encodings = list(map(set, BINARY_ENCODINGS))
        is_recoded = actual.keys != predicted.keys and all(c.keys in encodings for c in (actual, predicted))
        if is_recoded or are_offset(actual, predicted, row_counts):
            problem = "number two classes differently" if is_recoded else "be offset by one"
            raise XlconfError(
                f"The true and predicted labels seem to {problem}: {both}. Number them alike, or add "
                f"{format_option('classes', *sort_labels(predicted.keys))} if they are right as they are."
            )
    is_score = predicted.numbers and not any(predicted.affixes)
    # With two labels in all, every row may simply be wrong.
    if predicted.keys.isdisjoint(actual.keys) and not find_conventional_positive(labels):
        raise XlconfError(
            f"The true and predicted labels have nothing in common: {both}. Spell the classes alike in both"
            + (f", or add {format_option('score', predicted.header)} if it is a score." if is_score else ".")
        )


def apply_shared_affixes(actual: LabelColumn, predicted: LabelColumn) -> tuple[LabelColumn, LabelColumn]:
    """The columns with their `affixes` set, if all keys differ only by a number between a prefix and a suffix."""
    keys = actual.keys | predicted.keys
    affixes = {(match[1], match[3]) if (match := _AFFIXED_NUMBER.fullmatch(key)) else None for key in keys}
    if len(affixes) == 1 and (shared := affixes.pop()) and not any(map(_NUMBER.fullmatch, keys)):
        return replace(actual, affixes=shared), replace(predicted, affixes=shared)
    return actual, predicted


def are_offset(actual: LabelColumn, predicted: LabelColumn, row_counts: Floats | None) -> bool:
    if actual.numbers == predicted.numbers or min(len(actual.numbers), len(predicted.numbers)) < 2:
        return False
    differences = predicted.get_row_numbers() - actual.get_row_numbers()
    weights = np.ones(len(differences)) if row_counts is None else row_counts
    total, agreement = weights[~np.isnan(differences)].sum(), weights[differences == 0].sum()
    for offset in (1, -1):
        shifted = {number + offset for number in actual.numbers}
        shifted_agreement = weights[differences == offset].sum()
        if predicted.numbers == shifted and shifted_agreement > agreement:
            return True
        has_new_label = bool((predicted.numbers - actual.numbers) & shifted)
        # The class at one end may never be predicted, so that no label is new.
        is_plausible = has_new_label or (predicted.numbers <= shifted and total >= MIN_EVIDENCE_ROWS)
        if is_plausible and shifted_agreement > max(total / 2, 2 * agreement):
            return True
    return False


def _check_regression(actual: LabelColumn, predicted: LabelColumn, options: Options) -> None:
    """Many numeric values that are seldom predicted exactly, but closely. Class numbers have no such order."""
    numbers = actual.numbers | predicted.numbers
    has_fractions = any(number % 1 for number in numbers)
    is_continuous = has_fractions and len(predicted.numbers - actual.numbers) > max(2, len(predicted.numbers) / 2)
    is_continuous |= has_fractions and len(actual.numbers) > max(_MIN_REGRESSION_VALUES, actual.counts.total() / 2)
    if not is_continuous and (len(numbers) < _MIN_REGRESSION_VALUES or options.predicted):
        return
    pairs = np.array([actual.get_row_numbers(), predicted.get_row_numbers()])
    pairs = pairs[:, ~np.isnan(pairs).any(axis=0)]
    misses = pairs[:, pairs[0] != pairs[1]]
    is_near = misses.shape[1] > 0.7 * pairs.shape[1] and misses.std(axis=1).all() and np.min(np.corrcoef(misses)) > 0.7
    if is_continuous or is_near:
        raise XlconfError(
            f"{quote_value(actual.header)} and {quote_value(predicted.header)} look like the target and the output of "
            f"a regression: they have {len(numbers):,} numeric values, and few are predicted exactly. xlconf evaluates "
            "classifiers"
            + ("." if is_continuous else f". Add {format_option('predicted', predicted.header)} if they are classes.")
        )


def _parse_number(text: str) -> float:
    return float(text.replace(",", "."))
