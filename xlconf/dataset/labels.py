"""The label rule: when two values are the same class, how labels are ordered, and the conventional pairs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

MISSING_MARKERS = frozenset({"na", "n/a", "nan", "null"})
CONVENTIONAL_PAIRS = (  # label keys, the positive class first
    ("1", "0"),
    ("1", "-1"),
    ("+1", "-1"),
    ("yes", "no"),
    ("y", "n"),
    ("positive", "negative"),
    ("pos", "neg"),
    ("ja", "nein"),
    ("oui", "non"),
    ("sí", "no"),
    ("si", "no"),
    ("sim", "não"),
    ("sim", "nao"),
    # TRUE and FALSE, as a German, French, Spanish or Portuguese spreadsheet exports them
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("verdadero", "falso"),
    ("verdadeiro", "falso"),
    ("positiv", "negativ"),
    ("positif", "négatif"),
    ("positivo", "negativo"),
)
BINARY_ENCODINGS = (("0", "1"), ("1", "2"), ("-1", "1"), ("-1", "+1"))  # label keys
BOOLEAN_KEYS = frozendict({"true": "1", "false": "0"})

# 2.0, 2,0 and numpy's 2.000e+00. Not 2,000, which may be two thousand.
_INTEGER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+(?:[eE]\+?0+)?|,00?)")
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?")
# #N/A and #DIV/0!, their translations such as #NV and #¡VALOR!, and LibreOffice's Err:502.
_ERROR_VALUE = re.compile(r"#[¡¿]?[\w/. ]+[!?]|#\w{1,2}/\w{1,2}|#NV|#{3,}|Err:[0-9]{3}")
PLACEHOLDERS = frozenset({"n.a.", "\\n", "?", "-", "."})
_MISSING_CANDIDATES = MISSING_MARKERS | PLACEHOLDERS | {"<na>", "none"}
_NEGATION = re.compile(r"(?:not|non)[-_ ](.+)", re.IGNORECASE | re.DOTALL)


def format_label(value: object) -> str:
    """The display form of a cell's value: trimmed, 1.0 as 1, and "" for an empty cell."""
    if value is None or value != value:
        return ""
    text = str(value).strip()
    integer = _INTEGER.fullmatch(text)
    return text if integer is None else "0" if integer[1] == "-0" else integer[1]


def make_label_key(value: object, case_sensitive: bool = False) -> str:
    """A key that is equal for values of the same class, and "" for an empty cell."""
    return _make_text_key(value if type(value) is str else format_label(value), case_sensitive)


@lru_cache(4096)
def _make_text_key(spelling: str, case_sensitive: bool) -> str:
    text = unicodedata.normalize("NFC", format_label(spelling))
    lowercase = text.lower()
    return BOOLEAN_KEYS.get(lowercase, text if case_sensitive else lowercase)


def make_label_keys(values: Collection[object], case_sensitive: bool = False) -> list[str]:
    """The key of each value, computed once per distinct value."""
    keys = {value: make_label_key(value, case_sensitive) for value in set(values)}
    return [keys[value] for value in values]


def choose_spellings(counts: Mapping[str, float], case_sensitive: bool = False) -> dict[str, str]:
    """The most frequent spelling by key. Ties are broken by the text, so row order has no effect."""
    ascending = sorted(counts, key=lambda text: (counts[text], text.istitle(), text.islower(), text))
    return {make_label_key(text, case_sensitive): text for text in ascending if text}


def list_distinct_labels(values: Iterable[object], case_sensitive: bool = False) -> list[str]:
    """The labels among `values`, one spelling each, in display order."""
    counts = Counter[str]()
    for value, count in Counter(values).items():
        counts[format_label(value)] += count
    return sort_labels(choose_spellings(counts, case_sensitive).values())


def sort_labels(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then text in natural order ("class 2" before "class 10"), then the empty label."""
    return sorted(labels, key=_make_sort_key)


@lru_cache(4096)
def _make_sort_key(label: str) -> tuple[bool, float, str, str]:
    key = make_label_key(label)
    number = float(key) if _NUMBER.fullmatch(key) else float("inf")
    return not label, number, re.sub("[0-9]+", lambda digits: digits[0].zfill(20), key), label


def find_label_index(value: object, labels: Iterable[str], case_sensitive: bool = False) -> int | None:
    """The index of the label that is the same class as `value`."""
    key = make_label_key(value, case_sensitive)
    return next((index for index, label in enumerate(labels) if make_label_key(label, case_sensitive) == key), None)


def find_conventional_positive(labels: Collection[str]) -> str | None:
    """The positive one of two labels that are a conventional pair, such as Yes and No, or spam and not spam."""
    if len(labels) != 2:
        return None
    first, second = labels
    for positive, negative in ((first, second), (second, first)):
        key, negation = make_label_key(positive), _NEGATION.fullmatch(negative)
        if (key, make_label_key(negative)) in CONVENTIONAL_PAIRS or (negation and make_label_key(negation[1]) == key):
            return positive
    return None


def find_opposite_label(label: str) -> str | None:
    """The other label of the conventional pair that contains `label`, in the same letter case."""
    if negation := _NEGATION.fullmatch(label):
        return negation[1]
    for pair in (("true", "false"), *CONVENTIONAL_PAIRS):
        if label.lower() in pair:
            opposite = pair[1 - pair.index(label.lower())]
            return opposite.upper() if label.isupper() else opposite.title() if label.istitle() else opposite
    return None


def infer_second_class(only_label: str, positive: object, case_sensitive: bool = False) -> str | None:
    """The other class of data that has only one, if `positive` or a conventional pair determines it."""
    requested, opposite = format_label(positive), find_opposite_label(only_label)
    is_new = requested and make_label_key(requested, case_sensitive) != make_label_key(only_label, case_sensitive)
    is_compatible = opposite is None or find_conventional_positive([only_label, requested])
    return requested if is_new and is_compatible else opposite


def is_error_value(text: str) -> bool:
    """Whether `text` is a spreadsheet's error value."""
    return _ERROR_VALUE.fullmatch(text) is not None and (text[0] != "#" or text == text.upper())


def find_missing_keys(actual: Collection[str], predicted: Collection[str] | None = None) -> set[str]:
    """The keys of the labels that stand for an empty cell rather than a class.

    Args:
        actual: The distinct true labels.
        predicted: The distinct predicted labels, or None if the model's output is a score.
    """
    labels = [*actual, *(predicted or ())]
    if not any(map(_may_be_missing, labels)):
        return set()
    keys = set(make_label_keys(labels)) - {""}
    shared_keys = set(make_label_keys(actual)) & set(make_label_keys(predicted or ()))
    errors = {make_label_key(label) for label in labels if is_error_value(label)}
    # Some languages' #N/A is a bare word, such as #YOK. Unlike a hashtag class, it is the only label of that form.
    if len(hashed := {label for label in labels if label.startswith("#")}) == 1:
        errors |= {make_label_key(label) for label in hashed if label.isupper() and len(keys) > 2}
    markers, placeholders = keys & (MISSING_MARKERS | {"<na>"}), keys & (PLACEHOLDERS | {"none"})
    classes = keys - errors - markers - placeholders
    is_conventional = find_conventional_positive(classes) is not None
    if classes and all(map(_NUMBER.fullmatch, classes)):
        return errors | markers | (placeholders if is_conventional else set())
    if is_conventional:
        return errors | markers | (placeholders - {"none"})  # "none" can be a third class beside words
    classes |= placeholders
    if len(classes) not in (1, 2):
        return errors - shared_keys
    return errors | (markers & {"<na>"}) | find_missing_markers(classes, actual, predicted)


def _may_be_missing(label: str) -> bool:
    return label.startswith(("#", "Err:")) or make_label_key(label) in _MISSING_CANDIDATES


def find_missing_markers(
    classes: Collection[str], actual: Collection[str], predicted: Collection[str] | None
) -> set[str]:
    """The keys of MISSING_MARKERS that are missing labels in a two-class problem, and none in any other.

    worksheet_functions/missing_labels.py has the same rule as a LAMBDA.

    Args:
        classes: The keys of the labels that are not markers.
        actual: The distinct true labels.
        predicted: The distinct predicted labels, or None if the model's output is a score.
    """
    labels = [*actual, *(predicted or ())]
    markers = set(make_label_keys(labels)) & MISSING_MARKERS
    if len(classes) != 2:
        return markers if len(classes) == 1 and find_opposite_label(*classes) else set()
    if predicted is None or "NA" not in labels or find_conventional_positive(classes):
        return markers
    # NA is North America beside codes such as EU.
    codes = [label for label in labels if make_label_key(label) in classes]
    are_codes = all(re.fullmatch("[A-Z]{2,5}", code) for code in codes)
    is_shared = "na" in make_label_keys(actual) and "na" in make_label_keys(predicted)
    return markers - {"na"} if are_codes and (is_shared or 2 in map(len, codes)) else markers
