"""Splitting delimited text into cells, so that a ragged row or a stray quotation mark never loses rows."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from xlconf.errors import XlconfError
from xlconf.predictions import Integers
from xlconf.readers.arrays import copy_to_arrow_buffer
from xlconf.readers.header_row import COMMENT

MAX_FIELD_LENGTH = 2**24  # in any column, used or not

_BLOCK_BYTES = 2**22  # each column costs Arrow a task per block, so its default of 1 MiB slows a wide table
_DIGITS = re.compile(r"[-+]?[0-9.,]*[0-9]")
_UNCLOSED_TSV_FIELD = r'[\t\n]"[^"\t\n]*("[^"\t\n]*"[^"\t\n]*)*([\t\n]|$)'
_QUOTED_TSV_FIELD = re.compile(rb'(?<![^\t\n])"([^"\t\n]*)"(?![^\t\r\n])')


@dataclass(frozen=True)
class DelimitedParser:
    content: bytes  # UTF-8
    name: str
    delimiter: str
    quote_character: str | None = '"'

    def has_literal_quotes(self) -> bool:
        """Whether this is TSV written without quoting: a cell opens a quote, yet every line has the same tab count."""
        if self.delimiter != "\t" or not self._has_quotes:
            return False
        whole_text = pa.array([self.content], pa.large_binary())  # RE2 scans it far faster than `re`
        if not pc.match_substring_regex(whole_text, _UNCLOSED_TSV_FIELD)[0].as_py():
            return False
        tabs, line_ends = map(self._find_offsets, "\t\n")
        tab_counts = np.diff(np.searchsorted(tabs, [0, *line_ends, len(self.content)]))
        return len(set(np.trim_zeros(tab_counts).tolist())) == 1

    def disable_quoting(self) -> Self:
        return replace(self, content=_QUOTED_TSV_FIELD.sub(rb"\1", self.content), quote_character=None)

    def iterate_records(self, strict: bool = False) -> Iterator[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(self.content), "utf-8", newline="")
        reader = csv.reader(
            lines, delimiter=self.delimiter, quotechar=self.quote_character, skipinitialspace=True, strict=strict
        )
        row_number = 1
        try:
            for record in reader:
                yield record
                row_number += 1
        except csv.Error:
            raise XlconfError(
                f"{self.name}, row {row_number} has a quotation mark that is not closed, or a cell of more than "
                f"{MAX_FIELD_LENGTH:,} characters. Fix that row, or export the file again if it is cut off."
            ) from None

    def iterate_rows(self, skip_count: int, width: int) -> Iterator[list[str]]:
        """Records of exactly `width` cells. A short one is padded, as in a spreadsheet; a long one is an error."""
        short_row_count, truncated_row = 0, None
        for row_number, row in enumerate(islice(self.iterate_records(), skip_count, None), skip_count + 1):
            if len(row) != width and row and COMMENT.match(row[0]) and not row[0].lstrip("#")[:1].strip():
                row = [self.delimiter.join(row)]  # a comment's delimiters do not separate cells
            if any(cell.strip() for cell in row[width:]):
                raise XlconfError(
                    f"{self.name}, row {row_number} has {len(row)} cells, but the header has {width}. Give every "
                    f"column a header, and put quotation marks around cells that contain {self.delimiter!r}."
                )
            truncated_row = row_number if 1 < len(row) < width else None
            short_row_count += truncated_row is not None
            yield row + [""] * (width - len(row))
        if truncated_row and short_row_count == 1 and not self._ends_with_newline:
            raise XlconfError(
                f"{self.name} is cut off in row {truncated_row}. Copy or export it again, or remove that row."
            )

    def parse_columns(self, skip_count: int, width: int, indexes: Sequence[int]) -> list[pa.Array]:
        # Arrow is far faster, but it reads neither ragged rows nor a quotation mark after a space.
        has_spaced_quotes = self._has_quotes and b" " in self.content and f'{self.delimiter} "'.encode() in self.content
        columns = None if has_spaced_quotes else self._parse_with_arrow(skip_count, width, indexes)
        if columns is None:
            cells = [row[index] or None for row in self.iterate_rows(skip_count, width) for index in indexes]
            columns = [pa.array(cells[start :: len(indexes)], pa.large_string()) for start in range(len(indexes))]
        if self._has_quotes and skip_count + len(columns[0]) < self._line_count and self._swallowed_row_number:
            raise XlconfError(
                f"{self.name}, row {self._swallowed_row_number} has an unescaped quotation mark, which makes the rows "
                'below it part of one cell. Remove it, or write it as "" inside a quoted cell.'
            )
        return columns

    @cached_property
    def _swallowed_row_number(self) -> int | None:
        """The first record with a multi-line cell whose last line would be a row of the table on its own."""
        known_cells: set[tuple[int, str]] = set()
        suspects = []
        for row_number, record in enumerate(self.iterate_records(strict=True), 1):
            if row_number < 1000:
                known_cells.update(_generalize_cells(record))
            for index, cell in enumerate(record):
                if self.delimiter in cell and ("\n" in cell or "\r" in cell):
                    lines = self.delimiter.join(record).splitlines()
                    if all(line.count(self.delimiter) >= len(record) - 1 for line in lines if line):
                        suspects.append((row_number, index, len(record), lines[-1]))
        for row_number, index, width, line in suspects:
            cells = line.split(self.delimiter)
            cells[index : len(cells) - width + index + 1] = [""]  # the free text may contain delimiters
            match_count = sum(cell in known_cells for cell in _generalize_cells(cells) if cell[0] != index)
            if match_count * 2 >= width - 1:
                return row_number
        return None

    @cached_property
    def _has_quotes(self) -> bool:
        return self.quote_character is not None and b'"' in self.content

    @cached_property
    def _line_count(self) -> int:
        codes = np.frombuffer(self.content, np.uint8)
        return int(max(np.count_nonzero(codes == ord(end)) for end in "\n\r")) + (not self._ends_with_newline)

    @property
    def _ends_with_newline(self) -> bool:
        return self.content.endswith((b"\n", b"\r"))

    def _find_offsets(self, character: str) -> Integers:
        return np.flatnonzero(np.frombuffer(self.content, np.uint8) == ord(character))

    def _parse_with_arrow(self, skip_count: int, width: int, indexes: Sequence[int]) -> list[pa.Array] | None:
        names = [str(index) for index in range(width)]
        try:
            table = pa.csv.read_csv(
                pa.BufferReader(copy_to_arrow_buffer(self.content)),
                pa.csv.ReadOptions(column_names=names, skip_rows_after_names=skip_count, block_size=_BLOCK_BYTES),
                pa.csv.ParseOptions(
                    delimiter=self.delimiter,
                    quote_char=self.quote_character or False,
                    newlines_in_values=self._has_quotes,
                    ignore_empty_lines=False,
                ),
                pa.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(names, pa.large_string()),
                    include_columns=[names[index] for index in indexes],
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            return None
        return list(table.columns)


def _generalize_cells(cells: Sequence[str]) -> list[tuple[int, str]]:
    """Each cell with its column index, and with every number replaced by 0."""
    return [(index, _DIGITS.sub("0", cell[:100].strip())) for index, cell in enumerate(cells)]
