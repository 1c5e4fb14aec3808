"""The cells of a saved sheet, with their formulas. calamine reads no formulas, and openpyxl is too slow for Data."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.utils import column_index_from_string
from openpyxl.utils.escape import unescape

from xlconf.predictions import Floats, Integers, Mask
from xlconf.saved_report.damage import reject_malformed_content
from xlconf.saved_report.formulas import Bounds, shift_formula
from xlconf.workbook import Value
from xlconf.workbook.cells import ErrorValue

_EMPTY = pa.scalar("", pa.large_string())
_ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')
_COLUMN_LETTERS = re.compile(r' r="([A-Z]{1,3})')
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_BOOLEAN_FORMULAS = (">TRUE()", ">FALSE()")  # how LibreOffice saves a typed TRUE or FALSE

type Position = tuple[int, int]  # row and column


class SavedCell(NamedTuple):
    value: Value  # of a formula, its cached value
    formula: str | None = None
    array_bounds: Bounds | None = None  # of an array formula


class ColumnValues(NamedTuple):
    """Each cell is in one of the arrays at most. TRUE is 1, and an error is its text."""

    numbers: Floats  # NaN where there is none
    texts: pa.Array  # null where there is none


def split_values(values: Sequence[Value]) -> ColumnValues:
    numbers = [np.nan if value is None or isinstance(value, str) else value for value in values]
    texts = [value or None if isinstance(value, str) else None for value in values]
    return ColumnValues(np.array(numbers, np.float64), pa.array(texts, pa.large_string()))


class _Tags:
    """XML cut before each "<", so that a piece is a tag and the text that follows it."""

    def __init__(self, xml: bytes) -> None:
        self._bytes = np.frombuffer(xml + b"    ", np.uint8)
        self._starts = np.flatnonzero(self._bytes == ord("<"))
        self._initials = self._bytes[self._starts + 1]
        buffers = [None, pa.py_buffer(np.append(self._starts, len(xml))), pa.py_buffer(xml)]
        self.pieces = pa.Array.from_buffers(pa.large_string(), len(self._starts), buffers)

    def find_elements(self, name: str) -> Integers:
        indexes = np.flatnonzero(self._initials == ord(name[0]))
        for offset, letter in enumerate(name[1:], 2):
            indexes = indexes[self._bytes[self._starts[indexes] + offset] == ord(letter)]
        return indexes[self._bytes[self._starts[indexes] + len(name) + 1] <= ord(">")]  # not a further letter

    def get_children(self, parents: Integers, name: str) -> pa.Array:
        """The piece of each parent's only child called `name`, or null."""
        children, indexes = self.find_elements(name), np.full(len(parents), -1)
        indexes[parents.searchsorted(children) - 1] = children
        return self.pieces.take(pa.array(indexes, mask=indexes < 0))

    def join_texts(self, parents: Integers) -> pa.Array:
        """The runs of text in each parent, still escaped."""
        children = self.find_elements("t")
        texts = pc.list_element(pc.split_pattern(self.pieces.take(children), ">", max_splits=1), 1)
        offsets = np.append(children.searchsorted(parents), len(children))
        return pc.binary_join(pa.LargeListArray.from_arrays(offsets, texts), _EMPTY)


def _unescape_text(text: str) -> str:
    return unescape(html.unescape(text)).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescape_texts(texts: pa.Array) -> pa.Array:
    is_escaped = pc.or_(pc.match_substring(texts, "&"), pc.match_substring(texts, "_x")).fill_null(False)
    if not is_escaped.true_count:
        return texts
    unescaped = pa.array(map(_unescape_text, texts.filter(is_escaped).to_pylist()), pa.large_string())
    return pc.replace_with_mask(texts, is_escaped, unescaped)


def read_shared_strings(xml: bytes) -> pa.Array:
    tags = _Tags(re.sub(rb"<rPh\b.*?</rPh>", b"", xml, flags=re.DOTALL))  # pronunciations of Japanese text
    return tags.join_texts(tags.find_elements("si"))


def _split_after_rows(blocks: Iterable[bytes]) -> Iterator[bytes]:
    pending: list[bytes] = []
    for block in blocks:
        head, separator, tail = block.rpartition(b"</row>")
        if separator:
            yield b"".join([*pending, head])
            pending.clear()
        pending.append(tail)
    yield b"".join(pending)


def _fill_numbers(numbers: Integers, previous: int = 0) -> Integers:
    """Each 0 in `numbers` becomes one more than the number before it. `previous` comes before the first."""
    numbers, indexes = np.insert(numbers, 0, previous), np.arange(len(numbers) + 1, dtype=np.int32)
    anchors = np.maximum.accumulate(np.where(numbers > 0, indexes, 0))
    return np.asarray(numbers[anchors] + indexes - anchors)[1:]


def _read_row_numbers(starts: pa.Array) -> Integers:
    """The number in each start tag of a row, or 0 where it is omitted."""
    numbers = pc.struct_field(pc.extract_regex(starts, r' r="(?P<row>[0-9]{1,7})"'), "row")
    return np.asarray(numbers.cast(pa.int32()).fill_null(0))


def _read_column_numbers(starts: pa.Array) -> Integers:
    """The number in each start tag of a cell, or 0 where it is omitted. Without their digits the tags repeat."""
    encoded = _mask_digits(starts).dictionary_encode()
    matches = map(_COLUMN_LETTERS.search, encoded.dictionary.to_pylist())
    columns = np.array([column_index_from_string(match[1]) if match else 0 for match in matches], np.int32)
    return np.asarray(columns[encoded.indices.to_numpy()])


def _mask_digits(texts: pa.Array) -> pa.Array:
    _, offsets, data = texts.buffers()
    masked = pa.py_buffer((data.to_pybytes() if data else b"").translate(_DIGITS_TO_ZERO))
    return pa.Array.from_buffers(texts.type, len(texts), [None, offsets, masked], offset=texts.offset)


def _scan_cells(blocks: Iterable[bytes]) -> Iterator[pa.RecordBatch]:
    """A row or a cell without an address follows the one before it."""
    last_row = 0
    for tags in map(_Tags, blocks):
        indexes, row_indexes = tags.find_elements("c"), tags.find_elements("row")
        starts, parents = tags.pieces.take(indexes), row_indexes.searchsorted(indexes) - 1
        row_numbers = _fill_numbers(_read_row_numbers(tags.pieces.take(row_indexes)), last_row)
        last_row = int(row_numbers.max(initial=last_row))
        is_first = np.diff(parents, prepend=-1) > 0
        formulas = tags.get_children(indexes, "f").dictionary_encode()
        is_boolean = pc.or_(*(pc.ends_with(formulas.dictionary, each) for each in _BOOLEAN_FORMULAS))
        fields = {
            "row": row_numbers[parents],
            "column": _fill_numbers(np.maximum(_read_column_numbers(starts), is_first)),
            "start": starts,
            "formula": formulas,
            "has_formula": pc.invert(is_boolean).take(formulas.indices).fill_null(False),
            "value": tags.get_children(indexes, "v"),
            "text": tags.join_texts(indexes),
        }
        yield pa.record_batch(fields)


@dataclass(frozen=True)
class SavedCells:
    """Cells in reading order. Their XML is decoded only on request."""

    table: pa.Table
    shared_strings: pa.Array
    sheet: SavedCells | None = None  # of a selection, all cells: they hold the text of its shared formulas

    @classmethod
    def from_xml(cls, blocks: Iterable[bytes], shared_strings: pa.Array) -> Self:
        return cls(pa.Table.from_batches(_scan_cells(_split_after_rows(blocks))), shared_strings)

    def __len__(self) -> int:
        return len(self.table)

    @cached_property
    def rows(self) -> Integers:
        return np.asarray(self.table["row"].to_numpy())

    @cached_property
    def columns(self) -> Integers:
        return np.asarray(self.table["column"].to_numpy())

    @cached_property
    def has_formula(self) -> Mask:
        return np.asarray(self.table["has_formula"])

    @cached_property
    def is_filled(self) -> Mask:
        has_text = pc.not_equal(self.table["text"], _EMPTY)
        has_value = pc.starts_with(self.table["value"], "<v>").fill_null(False)
        return self.has_formula | np.asarray(pc.or_(has_value, has_text))

    @cached_property
    def has_cached_value(self) -> Mask:
        """An empty <v> is one only if the result is text."""
        values = self.table["value"]
        return np.asarray(pc.match_substring_regex(values, "^<v[^>]*>.").fill_null(False)) | self.has_type("str")

    def list_positions(self) -> list[Position]:
        return list(zip(self.rows.tolist(), self.columns.tolist(), strict=True))

    def is_within(self, bounds: Bounds) -> Mask:
        is_in_rows = (self.rows >= bounds.top) & (self.rows <= bounds.bottom)
        return is_in_rows & (self.columns >= bounds.left) & (self.columns <= bounds.right)

    def select_cells(self, mask: Mask) -> SavedCells:
        return SavedCells(self.table.filter(mask), self.shared_strings, self.sheet or self)

    def select_range(self, bounds: Bounds) -> SavedCells:
        start, stop = self.rows.searchsorted(np.array([bounds.top, bounds.bottom + 1], self.rows.dtype)).tolist()
        columns = self.columns[start:stop]
        table = self.table.slice(start, stop - start).filter((columns >= bounds.left) & (columns <= bounds.right))
        return SavedCells(table, self.shared_strings, self.sheet or self)

    def has_type(self, cell_type: str) -> Mask:
        return np.asarray(pc.match_substring(self.table["start"], f' t="{cell_type}"'))

    def read_styles(self) -> Integers:
        styles = pc.struct_field(pc.extract_regex(self.table["start"], r' s="(?P<id>[0-9]{1,9})"'), 0)
        return np.asarray(styles.cast(pa.int64()).fill_null(0))

    @reject_malformed_content()
    def decode_values(self) -> ColumnValues:
        values = pc.binary_replace_slice(self.table["value"].combine_chunks(), 0, len("<v>"), "")
        values = pc.if_else(pc.is_in(values, pa.array(["", ">", "/>"], pa.large_string())), None, values)
        is_shared, is_text = self.has_type("s"), self.has_type("str") | self.has_type("e") | self.has_type("d")
        texts = pc.if_else(is_text, values, self.table["text"].combine_chunks())
        if is_shared.any():
            indexes = pc.if_else(is_shared, values, None).cast(pa.int64())
            texts = pc.if_else(is_shared, self.shared_strings.take(indexes), texts)
        numbers = pc.if_else(is_shared | is_text, None, values).cast(pa.float64()).to_numpy(zero_copy_only=False)
        return ColumnValues(numbers, _unescape_texts(pc.if_else(pc.equal(texts, _EMPTY), None, texts)))

    def spread_values(self, bounds: Bounds) -> ColumnValues:
        """A value for every row of `bounds`, the one column that holds these cells."""
        values, indexes = self.decode_values(), np.full(bounds.shape[0], -1)
        indexes[self.rows - bounds.top] = np.arange(len(self))
        return ColumnValues(
            np.append(values.numbers, np.nan)[indexes], values.texts.take(pa.array(indexes, mask=indexes < 0))
        )

    def list_values(self) -> list[Value]:
        numbers, texts = self.decode_values()
        cells = zip(
            numbers.tolist(), texts.to_pylist(), self.has_type("b").tolist(), self.has_type("e").tolist(), strict=True
        )
        return [
            (text and (ErrorValue(text) if is_error else text))
            or (None if number != number else bool(number) if is_boolean else number)
            for number, text, is_boolean, is_error in cells
        ]

    def decode_cells(self) -> dict[Position, SavedCell]:
        """The cells that are not empty."""
        cells = self.select_cells(self.is_filled)
        positions = cells.list_positions()
        pieces = pc.if_else(cells.has_formula, cells.table["formula"].cast(pa.large_string()), None).to_pylist()
        return {
            position: self._decode_formula(position, value, piece) if piece else SavedCell(value)
            for position, value, piece in zip(positions, cells.list_values(), pieces, strict=True)
        }

    def decode_formula(self, row: int, column: int) -> SavedCell:
        """The cell there, which has a formula, without its value."""
        start, stop = self.rows.searchsorted(np.array([row, row + 1], self.rows.dtype))
        index = start + self.columns[start:stop].searchsorted(column)
        return self._decode_formula((row, column), None, self.table["formula"][int(index)].as_py())

    def _decode_formula(self, position: Position, value: Value, piece: str) -> SavedCell:
        attributes, text = _parse_formula(piece)
        if attributes.get("t") == "shared" and not text:
            with reject_malformed_content():
                (row, column), text = (self.sheet or self).shared_formulas[attributes["si"]]
            text = shift_formula(text, position[0] - row, position[1] - column)
        is_array = attributes.get("t") in ("array", "dataTable")
        return SavedCell(value, text, Bounds.from_address(attributes["ref"]) if is_array else None)

    @cached_property
    def _range_formulas(self) -> list[tuple[Position, dict[str, str], str]]:
        """The cell, the attributes and the text of each formula that stands for a range."""
        chunks = self.table["formula"].chunks
        has_range = (pc.match_substring(each.dictionary, ' ref="').take(each.indices) for each in chunks)
        cells = self.table.filter(pa.chunked_array(has_range, pa.bool_())).to_pylist()
        return [((cell["row"], cell["column"]), *_parse_formula(cell["formula"])) for cell in cells]

    @cached_property
    def shared_formulas(self) -> dict[str, tuple[Position, str]]:
        """By index, the cell that holds the text, and the text."""
        return {each["si"]: (position, text) for position, each, text in self._range_formulas if "si" in each}

    @cached_property
    @reject_malformed_content()
    def array_formulas(self) -> list[Bounds]:
        return [Bounds.from_address(each["ref"]) for _, each, _ in self._range_formulas if "si" not in each]

    def group_formulas(self) -> Integers:
        """A number for each formula that is the same for those that differ only in their digits."""
        column = self.table["formula"]
        groups = pa.chunked_array(map(_mask_formula_digits, column.chunks), column.type).combine_chunks()
        return np.asarray(groups.indices.fill_null(len(groups.dictionary)))


def _mask_formula_digits(formulas: pa.Array) -> pa.Array:
    used = formulas.indices.dictionary_encode()  # a selection of cells keeps the dictionary of all of them
    return _mask_digits(formulas.dictionary.take(used.dictionary)).dictionary_encode().take(used.indices)


def _parse_formula(piece: str) -> tuple[dict[str, str], str]:
    tag, _, text = piece.partition(">")
    return dict(_ATTRIBUTE.findall(tag)), _unescape_text(text)
