"""Refusing predicted labels that would give a plausible but wrong result, in Python and as a LAMBDA."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from xlconf.dataset import labels
from xlconf.dataset.categorical import CategoricalColumn
from xlconf.dataset.label_checks import LabelColumn, apply_shared_affixes, are_offset, find_sentinel
from xlconf.dataset.labels import BINARY_ENCODINGS
from xlconf.errors import XlconfError
from xlconf.workbook import select_first
from xlconf.workbook.lambda_compiler import build_array_constant
from xlconf.worksheet_functions import messages
from xlconf.worksheet_functions.header_detection import COLUMN_TITLES, INTEGER_KEY
from xlconf.worksheet_functions.lambda_labels import ARE_CONVENTIONAL_PAIR, IS_INTEGER, MAKE_KEYS
from xlconf.worksheet_functions.lambda_numbering import ARE_OFFSET, HAS_SENTINEL
from xlconf.worksheet_functions.lambda_steps import GET_ITEM, LIST_DISTINCT, define_step

_TITLES = (*COLUMN_TITLES, "total", "grand total")
_THIRD_CLASS_KEYS = ("-1", "0", "2")  # beside 0/1 or -1/1, these are classes even in a single row


def validate_labels(actual: CategoricalColumn, predicted: CategoricalColumn, positive: str, has_scale: bool) -> None:
    """Raises XlconfError. The columns hold only complete pairs. A scale declares how the classes are numbered."""
    columns = [LabelColumn("", each, each.count_spellings(), case_sensitive=False) for each in (actual, predicted)]
    actual_keys, predicted_keys = (column.keys for column in columns)
    class_keys = actual_keys | predicted_keys
    if not has_scale and _have_different_encodings(actual_keys, predicted_keys):
        raise XlconfError(messages.DIFFERENT_ENCODINGS)
    may_be_misnumbered = not has_scale and (actual_keys != predicted_keys or any(key[0] == "-" for key in class_keys))
    if may_be_misnumbered and _are_offset_integers(*apply_shared_affixes(columns[0], columns[1])):
        raise XlconfError(messages.OFFSET_LABELS)
    # With a conventional pair, every prediction may simply be wrong.
    is_unrelated = actual_keys.isdisjoint(predicted_keys) and not labels.find_conventional_positive(class_keys)
    if is_unrelated or _resemble_scores(predicted_keys - actual_keys, len(actual_keys)):
        raise XlconfError(messages.NOT_LABELS)
    if len(class_keys) > 2:
        _check_stray_labels(actual, predicted, class_keys, labels.make_label_key(positive))
    if may_be_misnumbered:  # a label that is only predicted is a wrong answer, whatever it means
        counts = Counter(
            {text: n for text, n in columns[1].counts.items() if labels.make_label_key(text) in actual_keys}
        )
        if find_sentinel(columns[0], replace(columns[1], counts=counts), [positive]):
            raise XlconfError(messages.SENTINEL_LABEL)


def _are_offset_integers(actual: LabelColumn, predicted: LabelColumn) -> bool:
    are_integers = any(actual.affixes) or all(map(INTEGER_KEY.fullmatch, actual.keys | predicted.keys))
    return are_integers and are_offset(actual, predicted, None)


def _have_different_encodings(actual_keys: set[str], predicted_keys: set[str]) -> bool:
    encodings = list(map(set, BINARY_ENCODINGS))
    return actual_keys != predicted_keys and actual_keys in encodings and predicted_keys in encodings


def _check_stray_labels(
    actual: CategoricalColumn, predicted: CategoricalColumn, class_keys: set[str], positive_key: str
) -> None:
    """A second header, a header in one range only, or a row of totals would otherwise be a class."""
    for key in class_keys - {positive_key}:
        is_title = key.replace("_", " ") in _TITLES
        if is_title and np.count_nonzero(actual.match_keys([key]) | predicted.match_keys([key])) == 1:
            raise XlconfError(messages.STRAY_TITLE)
    inner_columns = (CategoricalColumn(each.spellings, each.indexes[1:-1]) for each in (actual, predicted))
    inner_keys = {*labels.make_label_keys(each.count_spellings()) for each in inner_columns}
    outer_keys = class_keys - inner_keys - {positive_key, *_THIRD_CLASS_KEYS}
    are_integers = bool(inner_keys) and all(map(INTEGER_KEY.fullmatch, inner_keys))
    if (outer_keys and labels.find_conventional_positive(inner_keys)) or (
        are_integers and not all(map(INTEGER_KEY.fullmatch, outer_keys))
    ):
        raise XlconfError(messages.STRAY_END_ROW)


def _resemble_scores(predicted_only_keys: Collection[str], actual_class_count: int) -> bool:
    """Scores of exactly 0 or 1 would match the labels 0 and 1, and give a plausible but wrong result."""
    numbers = [number for key in predicted_only_keys if (number := _parse_number(key)) is not None]
    has_fraction = any(number % 1 for number in numbers)
    return len(numbers) > max(2, actual_class_count) or (actual_class_count <= 2 and has_fraction)


def _parse_number(key: str) -> float | None:
    try:
        return float(key) if key[-1].isdigit() else None  # not "nan" or "infinity"
    except ValueError:
        return None


# The number, from 1, of the entry of BINARY_ENCODINGS that equals `keys`; otherwise 0.
_ENCODINGS = build_array_constant(map("|".join, BINARY_ENCODINGS))
_FIND_ENCODING = define_step(
    "find_encoding",
    t"""LAMBDA(keys, IF(ROWS(keys)<>2, 0, LET(
        first_key, {GET_ITEM}(keys,1), second_key, {GET_ITEM}(keys,2),
        SUM((EXACT(first_key&"|"&second_key, {_ENCODINGS})+EXACT(second_key&"|"&first_key, {_ENCODINGS}))
            *SEQUENCE(1,{len(BINARY_ENCODINGS)})))))""",
)
_HAVE_DIFFERENT_ENCODINGS = define_step(
    "have_different_encodings",
    t"""LAMBDA(actual_keys, predicted_keys, LET(
        actual_encoding, {_FIND_ENCODING}(actual_keys), predicted_encoding, {_FIND_ENCODING}(predicted_keys),
        AND(actual_encoding*predicted_encoding>0, actual_encoding<>predicted_encoding)))""",
)
# Whether the predicted keys are disjoint from the actual ones, which come first in `class_keys`, or resemble scores.
_ARE_UNRELATED = define_step(
    "are_unrelated",
    t"""LAMBDA(actual_count, predicted_count, class_keys, IF(ROWS(class_keys)=actual_count, FALSE, LET(
        fractions, MAP(DROP(class_keys,actual_count), LAMBDA(key, IFERROR(MOD(VALUE(key),1), -1))),
        OR(AND(ROWS(class_keys)=actual_count+predicted_count,
                NOT({ARE_CONVENTIONAL_PAIR}(class_keys))),
            SUM(1*(fractions>=0))>MAX(2,actual_count),
            AND(actual_count<=2, MAX(fractions)>0)))))""",
)
_HAS_STRAY_TITLE = t"""OR(MAP(class_keys, LAMBDA(key, IF(
    AND(NOT(EXACT(key,positive_key)), OR(EXACT(SUBSTITUTE(key,"_"," "), {build_array_constant(_TITLES)}))),
    SUM(SIGN(EXACT(actual_row_keys,key)+EXACT(predicted_row_keys,key)))=1, FALSE))))"""
_HAS_STRAY_END_ROW = define_step(
    "has_stray_end_row",
    t"""LAMBDA(actual_row_keys, predicted_row_keys, class_keys, positive_key, IF(ROWS(actual_row_keys)<3, FALSE, LET(
        inner_keys, {LIST_DISTINCT}(VSTACK(DROP(DROP(actual_row_keys,1),-1), DROP(DROP(predicted_row_keys,1),-1))),
        IF(ROWS(inner_keys)=ROWS(class_keys), FALSE, LET(
            is_pair, {ARE_CONVENTIONAL_PAIR}(inner_keys),
            are_integers, AND(MAP(inner_keys, LAMBDA(key, {IS_INTEGER}(key)))),
            OR(MAP(class_keys, LAMBDA(key, AND(
                NOT(OR(EXACT(inner_keys,key), EXACT(positive_key,key),
                    OR(EXACT(key, {build_array_constant(_THIRD_CLASS_KEYS)})))),
                OR(is_pair, AND(are_integers, NOT({IS_INTEGER}(key)))))))))))))""",
)
_ROW_KEYS = t"actual_row_keys, predicted_row_keys"
_MESSAGE = select_first(
    [
        (
            t"AND(NOT(has_scale), {_HAVE_DIFFERENT_ENCODINGS}(actual_keys, predicted_keys))",
            messages.DIFFERENT_ENCODINGS,
        ),
        (
            t"AND(NOT(has_scale), {ARE_OFFSET}({_ROW_KEYS}, actual_keys, predicted_keys, class_keys))",
            messages.OFFSET_LABELS,
        ),
        (t"{_ARE_UNRELATED}(ROWS(actual_keys), ROWS(predicted_keys), class_keys)", messages.NOT_LABELS),
        (t"ROWS(class_keys)<=2", ""),
        (_HAS_STRAY_TITLE, messages.STRAY_TITLE),
        (t"{_HAS_STRAY_END_ROW}({_ROW_KEYS}, class_keys, positive_key)", messages.STRAY_END_ROW),
        (t"has_scale", ""),
        (
            t"{HAS_SENTINEL}(actual_keys, predicted_keys, positive_key, ROWS(actual_row_keys))",
            messages.SENTINEL_LABEL,
        ),
    ],
    "",
)
# Returns the message that validate_labels raises, or the empty text.
VALIDATE_LABELS = define_step(
    "validate_labels",
    t"""LAMBDA(actual_labels, predicted_labels, actual_keys, predicted_keys, class_keys, positive_key, has_scale, LET(
        actual_row_keys, {MAKE_KEYS}(actual_labels), predicted_row_keys, {MAKE_KEYS}(predicted_labels),
        {_MESSAGE}))""",
)
