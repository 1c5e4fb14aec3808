"""Cells that hold a list of tags: native lists, list literals such as ['a', 'b'], or text with a separator."""

import ast
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xlconf.dataset.categorical import MAX_SPELLINGS, CategoricalColumn, check_text_length
from xlconf.dataset.labels import MISSING_MARKERS, is_error_value
from xlconf.dataset.multilabel.separators import SEPARATORS, check_tag_lists
from xlconf.errors import XlconfError
from xlconf.options import format_option
from xlconf.options.declarations import MAX_LABELS
from xlconf.predictions import MISSING, Integers, Mask
from xlconf.readers import SourceTable
from xlconf.readers.arrays import convert_to_mask, decode_dictionary, is_list_type, is_text, normalize_array
from xlconf.readers.source_table import cache_per_table

_BRACKETS = ("[]", "{}", "()")
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# A quoted tag, which numpy prints as np.str_('a') and without commas, or an unquoted one as Spark prints it.
_ITEM = re.compile(rf"""\s*(?:(?:np\.str_\()?({_QUOTED})\)?(?=[\s,]|$)\s*,?|([^,'"\s\[{{][^,]*)(?:,|$))""")
_NUMPY_INTEGER = re.compile(r"np\.u?int\d+\((\d+)\)")
_NULL_ITEMS = ("None", "nan", "null", "NULL")


@dataclass(frozen=True)
class TagColumn:
    """Every tag of a column, in row order."""

    tags: CategoricalColumn
    row_indexes: Integers  # of each tag
    is_missing: Mask  # by row; an empty list is not missing

    def count_spellings(self) -> Counter[str]:
        return self.tags.count_spellings()

    def encode_indicators(self, labels: Sequence[str], case_sensitive: bool) -> Integers:
        """A matrix of 1 and 0 with a column per label."""
        codes = self.tags.encode_labels(labels, case_sensitive)
        indicators = np.zeros((len(self.is_missing), len(labels)), np.int8, order="F")
        indicators[self.row_indexes[codes != MISSING], codes[codes != MISSING]] = 1
        return indicators


def parse_list_literal(text: str) -> list[str] | None:
    """The items of a list, set or tuple as Python, numpy, JSON or SQL prints it. None for any other `text`."""
    text = text.strip()
    if text == "set()":
        return []
    if text[:1] + text[-1:] not in _BRACKETS:
        return None
    body, items, position = _NUMPY_INTEGER.sub(r"\1", text[1:-1].strip()), [], 0
    if re.fullmatch(r"[-0-9.\s]*", body):
        return body.split()
    while position < len(body):
        if (match := _ITEM.match(body, position)) is None or (match[2] or "").strip() == "...":
            return None
        if match[1] or match[2].strip() not in _NULL_ITEMS:
            items.append(_remove_quotes(match[1]) if match[1] else match[2].strip())
        position = match.end()
    return items


def _remove_quotes(literal: str) -> str:
    if "\\" in literal:
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return str(parse(literal)).encode(errors="replace").decode()
    return literal[1:-1]


def _is_missing_marker(text: str) -> bool:
    return text.lower() in MISSING_MARKERS or text == "<NA>" or is_error_value(text)


@cache_per_table
def list_head_lists(table: SourceTable, header: str) -> list[list[object]]:
    """The first rows' lists. Empty unless most filled cells are native lists or list literals."""
    head = decode_dictionary(table.get_head(header))
    if is_list_type(head):
        return [] if pa.types.is_nested(head.type.value_type) else head.drop_null().to_pylist()
    if not is_text(head) or not pc.any(pc.match_substring_regex(head, r"^\s*[\[{(]")).as_py():
        return []
    texts = [text for text in map(str.strip, head.drop_null().to_pylist()) if text and not _is_missing_marker(text)]
    lists: list[list[object]] = [list(items) for text in texts if (items := parse_list_literal(text)) is not None]
    return lists if 2 * len(lists) > len(texts) else []


def holds_indicator_vectors(table: SourceTable, header: str) -> bool:
    if not (lists := list_head_lists(table, header)):
        return False
    lengths, items = set(map(len, lists)), {str(item).lower() for each in lists for item in each}
    digits = {re.sub(r"\.0*$", "", item) for item in items}
    return len(lengths) == 1 and min(lengths) > 1 and digits <= {"0", "1", "true", "false", "none"}


def holds_tag_lists(table: SourceTable, header: str) -> bool:
    """Whether the cells can only be lists. Text such as [10, 20] or [other] in every row may be a class."""
    lists, head = list_head_lists(table, header), table.get_head(header)
    lengths = set(map(len, lists))
    if not lists or is_list_type(head) or len(lengths) > 1:
        return bool(lists)
    is_quoted = pc.any(pc.match_substring_regex(decode_dictionary(head), "['\"]")).as_py()
    return bool(is_quoted) and (lengths != {1} or len(set(map(len, _parse_distinct_lists(table, header)))) > 1)


def _parse_distinct_lists(table: SourceTable, header: str) -> list[list[str]]:
    texts = decode_dictionary(table.get_column(header)).unique().drop_null()[:MAX_SPELLINGS].to_pylist()
    return [items for items in map(parse_list_literal, texts) if items is not None]


@cache_per_table
def read_tag_column(table: SourceTable, header: str, separator: str | None) -> TagColumn:
    lists = table.get_column(header)
    if not pa.types.is_nested(lists.type):
        lists = _split_cells(table, header, separator)
    elif not is_list_type(lists) or pa.types.is_nested(lists.type.value_type):
        raise table.make_cell_error(header, 0, "is not a list of tags. Give each cell a flat list.")
    is_missing = convert_to_mask(lists.is_null())
    tags = CategoricalColumn.from_array(normalize_array(pc.list_flatten(lists)))
    if tags is None:
        raise XlconfError(
            f"Column {table.describe_column(header)} has more than {MAX_SPELLINGS:,} different tags. "
            f"The maximum is {MAX_LABELS} labels."
        )
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return TagColumn(tags, np.repeat(np.arange(len(lists)), lengths), is_missing)


def _split_cells(table: SourceTable, header: str, separator: str | None) -> pa.Array:
    """Each distinct text is parsed once."""
    texts = decode_dictionary(table.get_column(header)).cast(pa.large_string()).fill_null("")
    check_text_length(table, header, texts)
    encoded, has_literals = texts.dictionary_encode(), bool(list_head_lists(table, header))
    distinct_texts = [text.strip() for text in encoded.dictionary.to_pylist()]

    def split_text(index: int, text: str) -> list[str] | None:
        # Among list literals the empty list is [], so an empty cell is a missing value.
        if _is_missing_marker(text) or (has_literals and not text):
            return None
        is_literal = has_literals or re.match(r"""\[\s*['"\]]""", text)
        items = parse_list_literal(text) if is_literal else None
        if items is not None:
            return [*item.split(separator) for item in items] if separator and not re.search("['\"]", text) else items
        if (is_literal and text[0] in "[{") or (separator is None and not set(SEPARATORS).isdisjoint(text)):
            advice = f"Write it as ['a', 'b'], or without brackets and add {format_option('tag_separator')}."
            raise table.make_cell_error(header, pc.index(encoded.indices, index).as_py(), f"is not a list. {advice}")
        return text.split(separator) if separator else [text]

    if separator and not has_literals and not any(separator in text for text in distinct_texts):
        check_tag_lists(table, header, distinct_texts)
    lists = [split_text(index, text) for index, text in enumerate(distinct_texts)]
    return pa.array(lists, pa.large_list(pa.large_string())).take(encoded.indices)
