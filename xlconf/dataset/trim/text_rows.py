"""Rows of text that are not cases: repeated headers, ellipses, comments, units and notes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from xlconf.dataset.labels import make_label_key, make_label_keys
from xlconf.dataset.trim.inspector import ET_CETERA, NUMBER, SUMMARY_WORD, CellKind, RowInspector
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.readers.header_row import COMMENT, normalize_header
from xlconf.readers.messages import quote_values

_FILLER = re.compile(r"(\. ?){2,}|[…⋮]+|[-_=~\u2013\u2014]{3,}|[\[(](\.{3}|…)[\])]")
_PUNCTUATION = re.compile(r"[-\u2013\u2014.:]{1,2}")  # also labels, such as part-of-speech tags
_ABBREVIATION = re.compile(r".*[^\W\d][.…]+")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]|<.*>")


def find_text_rows(inspector: RowInspector, case_rows: Collection[int]) -> dict[int, str]:
    """By row index, what each such row is, as a noun for a warning. `case_rows` are known to be cases."""
    kinds = dict.fromkeys(_find_filler_rows(inspector), "separator")
    for row_index, texts in inspector.suspect_texts.items():
        if row_index in kinds or row_index in case_rows:
            continue
        if _is_repeated_header(inspector, row_index, texts):
            kinds[row_index] = "repeated header"
        elif _is_comment(inspector, row_index, texts):
            kinds[row_index] = "comment"
        elif _is_section_title(inspector, row_index, texts):
            kinds[row_index] = "note"
    leading_rows, trailing_rows = ([row for row in rows if row not in kinds] for rows in inspector.edge_rows)
    for row_index in leading_rows[:-1]:
        if row_index in case_rows or not _is_subheader(inspector, row_index):
            break
        kinds[row_index] = "subheader"
    for row_index in reversed(trailing_rows[1:]):
        if row_index in kinds or row_index in case_rows or not _is_footer(inspector, row_index):
            break
        kinds[row_index] = "footer"
    _check_continuation_rows(inspector, {*kinds, *case_rows})
    for row_index in inspector.suspect_rows:
        if row_index not in kinds and row_index not in case_rows:
            _check_unique_row(inspector, row_index, is_edge=row_index in (*leading_rows[:1], *trailing_rows[-1:]))
    return kinds


def _is_repeated_header(inspector: RowInspector, row_index: int, texts: Sequence[str]) -> bool:
    pairs = [
        (normalize_header(text), normalize_header(column.header))
        for column, text in zip(inspector.columns, texts, strict=True)
        if text
    ]
    # A class may head its probability column, so numbers alone make no header.
    if len(pairs) < min(2, len(inspector.table.headers)) or all(not text or text.isdecimal() for text, _ in pairs):
        return False
    if all(text == header for text, header in pairs):
        return True
    cells = {text for text, _ in pairs}
    if len(cells) == len(pairs) and cells == {header for _, header in pairs}:
        raise XlconfError(
            f"{inspector.table.describe_row(row_index)} repeats the header with the columns in another order. "
            "Give every part of the file the same order."
        )
    return False


def _find_filler_rows(inspector: RowInspector) -> list[int]:
    """Rows with an ellipsis or a rule in every filled cell, unless the same text also labels a case."""
    rows = {
        row_index: filled
        for row_index, texts in inspector.suspect_texts.items()
        if (filled := list(filter(None, texts)))
        and all(_FILLER.fullmatch(t) or _PUNCTUATION.fullmatch(t) for t in filled)
    }
    counts = Counter(text for filled in rows.values() for text in filled)

    def is_filler(text: str, filled: list[str]) -> bool:
        max_count = counts[text] if _FILLER.fullmatch(text) else filled.count(text) * (len(inspector.is_case) > 6)
        return inspector.text_key_counts[text] <= max_count

    return [row_index for row_index, filled in rows.items() if all(is_filler(text, filled) for text in filled)]


def _check_continuation_rows(inspector: RowInspector, excluded_rows: Collection[int]) -> None:
    """Raise for a row such as "etc.,etc.", unless its text also labels a case. It may be a rare class, so it stays."""
    rows = defaultdict(list)
    for row_index, texts in inspector.suspect_texts.items():
        if row_index not in excluded_rows and len(filled := set(texts) - {""}) == 1:
            rows[filled.pop()].append(row_index)
    for text, row_indexes in rows.items():
        cell_count = sum(inspector.suspect_texts[row_index].count(text) for row_index in row_indexes)
        if inspector.is_declared_class(text) or inspector.text_key_counts[make_label_key(text)] > cell_count:
            continue
        # In any other language, it fills several cells, is the only abbreviation, and is no name such as "U.S.".
        other_texts = (other for column in inspector.columns for other in column.sample_texts if other != text)
        is_abbreviation = cell_count > len(row_indexes) and not text[0].isupper() and _ABBREVIATION.fullmatch(text)
        if re.fullmatch(ET_CETERA, text, re.IGNORECASE) or (
            is_abbreviation and not any(map(_ABBREVIATION.fullmatch, other_texts))
        ):
            raise XlconfError(
                f"{inspector.table.describe_row(row_indexes[0])} may stand for omitted rows: it has only "
                f"{quote_values([text])}. Remove it, or add {format_option('classes', text)} if it is a case."
            )


def _is_comment(inspector: RowInspector, row_index: int, texts: Sequence[str]) -> bool:
    """A first cell such as "#1042" or "#news" can start a case, so the row must not look like one."""
    if not texts or not COMMENT.match(texts[0]) or inspector.columns[0].header != inspector.table.headers[0]:
        return False
    column, (first, *others) = inspector.columns[0], inspector.classify_cells(row_index)
    marked_count = sum(count for text, count in column.sample_texts.items() if COMMENT.match(text))
    if first is CellKind.EMPTY or marked_count * 2 > column.sample_texts.total():
        return False
    uncommented = texts[0].lstrip("#/% ")
    is_disabled_case = column.is_categorical and column.sample_texts[uncommented] > 1
    is_prose = texts[0].lstrip("#/%")[:1] in (" ", "") or set(others) <= {CellKind.EMPTY}
    return is_disabled_case or (is_prose and (column.is_numeric or CellKind.TYPICAL not in others))


def _is_section_title(inspector: RowInspector, row_index: int, texts: Sequence[str]) -> bool:
    """Text alone in its row, of a form that its column otherwise lacks."""
    filled = [index for index, text in enumerate(texts) if text]
    if filled != [0] or len(texts) == 1:
        return False
    kind = inspector.classify_cells(row_index)[0]
    phrase_count = sum(count for text, count in inspector.columns[0].sample_texts.items() if " " in text)
    is_unusual_phrase = " " in texts[0] and phrase_count <= max(1, inspector.columns[0].sample_texts.total() // 10)
    return kind is CellKind.MISMATCHED or (kind is CellKind.UNIQUE and is_unusual_phrase)


def _is_subheader(inspector: RowInspector, row_index: int) -> bool:
    """Units, types or descriptions directly below the header."""
    kinds = inspector.classify_cells(row_index)
    filled = [text for text in inspector.suspect_texts[row_index] if text]
    if not filled or CellKind.TYPICAL in kinds or any(map(NUMBER.fullmatch, filled)):
        return False
    known_texts = (text for column in inspector.columns for text in column.sample_texts if text not in filled)
    if all(map(_BRACKETED.fullmatch, filled)) and not any(map(_BRACKETED.fullmatch, known_texts)):
        return True
    return CellKind.MISMATCHED in kinds and not _is_correct_prediction(inspector, row_index)


def _is_footer(inspector: RowInspector, row_index: int) -> bool:
    """A row at the end that shares no value with the cases, and is also set apart by its types or layout."""
    kinds, texts = inspector.classify_cells(row_index), inspector.suspect_texts[row_index]
    if set(kinds) <= {CellKind.EMPTY} or _is_correct_prediction(inspector, row_index):
        return False
    if typical := [column for column, kind in zip(inspector.columns, kinds, strict=True) if kind is CellKind.TYPICAL]:
        # A captioned number, such as "AUC,0.8", that leaves no room for both a label and a prediction.
        has_caption = CellKind.MISMATCHED in kinds or {CellKind.UNIQUE, CellKind.EMPTY} <= set(kinds)
        is_metric = len(typical) == 1 and typical[0].is_numeric and has_caption
        return is_metric and bool(typical[0].values[row_index] % 1) and _follows_closing_gap(inspector, row_index)
    if CellKind.MISMATCHED in kinds or _follows_closing_gap(inspector, row_index):
        return True
    first = inspector.columns[0]
    if not texts[0] or any(texts[1:]) or len(texts) == 1:
        return False
    # An id alone in its row is a case that lacks its values.
    return first.is_categorical or first.has_unique_shape(texts[0])


def _is_correct_prediction(inspector: RowInspector, row_index: int) -> bool:
    """Whether two columns agree, as they do for a case of a rare class such as "other" among numbered ones."""
    filled = [text for text in inspector.suspect_texts[row_index] if text]
    is_label_column = [column.is_mostly_integral if column.is_numeric else True for column in inspector.columns]
    return all(is_label_column) and any(filled.count(text) > 1 and not NUMBER.fullmatch(text) for text in filled)


def _follows_closing_gap(inspector: RowInspector, row_index: int) -> bool:
    """Whether the table's only empty rows are among its last ones, above this row."""
    is_case, first_trailing_row = inspector.is_case, inspector.edge_rows[1][0]
    gap_index = int(is_case.argmin())
    return not is_case[gap_index] and max(first_trailing_row, row_index // 2) < gap_index < row_index


def _check_unique_row(inspector: RowInspector, row_index: int, is_edge: bool) -> None:
    """Raise for a row of unique texts where the other labels recur, unless it can be a rare class.

    `is_edge` marks the first and the last row. Any other row is refused only if every other label recurs.
    """
    texts = inspector.suspect_texts[row_index]
    if len(inspector.is_case) <= 6 or set(inspector.classify_cells(row_index)) != {CellKind.UNIQUE}:
        return
    cells = list(zip(inspector.columns, texts, strict=True))
    labels = [text for column, text in cells if column.is_categorical]
    ids = [(column, text) for column, text in cells if not column.is_categorical]
    if len(labels) < 2 or not all(column.has_unique_shape(text) for column, text in ids):
        return
    is_last = row_index == inspector.edge_rows[1][-1]
    own_keys = make_label_keys(labels)
    keys = {key for column, _ in cells if column.is_categorical for key in make_label_keys(column.sample_texts)}
    is_summary = is_last and re.search(SUMMARY_WORD, " ".join(texts), re.IGNORECASE)
    is_only_symbol = {key for key in keys if not normalize_header(key)} == set(own_keys)
    if len(set(labels)) < len(labels) and not (is_summary or is_only_symbol):
        return  # a rare class, predicted correctly
    other_counts = [inspector.text_key_counts[key] for key in keys.difference(own_keys)]
    if other_counts.count(1) * 4 <= len(other_counts) * is_edge:
        raise XlconfError(
            f"{inspector.table.describe_row(row_index)} may be a header or a note: no other row has "
            f"{quote_values(dict.fromkeys(labels))}. Remove it, or add {format_option('classes', labels[0])} if it is "
            "a case."
        )
