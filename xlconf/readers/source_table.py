"""A table from any source. Its first rows are cheap to get, and whole columns are loaded on demand."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import islice
from typing import Any, Concatenate, Protocol, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xlconf.errors import XlconfError
from xlconf.predictions import Integers
from xlconf.readers.arrays import extract_element, normalize_array, split_vectors
from xlconf.readers.limits import check_column_count, is_valid_cell_text
from xlconf.readers.messages import quote_value, truncate_text

HEAD_ROW_COUNT = 1000

type HeadLoader = Callable[[int], pa.Array]
type ColumnLoader = Callable[[Sequence[int]], Mapping[int, pa.Array]]  # may return more columns than requested

_VECTOR_ELEMENT = re.compile(r"(.*)\[([0-9]+)\]", re.DOTALL)


class _CacheOwner(Protocol):
    @property
    def cache(self) -> dict[Hashable, Any]: ...


def cache_per_table[T: _CacheOwner, **P, R](
    function: Callable[Concatenate[T, P], R],
) -> Callable[Concatenate[T, P], R]:
    """Memoize a function whose first argument is a SourceTable or its profiler, for the lifetime of that object."""

    @wraps(function)
    def get_cached_result(table: T, /, *args: P.args, **kwargs: P.kwargs) -> R:
        key = (function, args, *kwargs.items())
        if key not in table.cache:
            table.cache[key] = function(table, *args, **kwargs)
        result: R = table.cache[key]
        return result

    return get_cached_result


@dataclass(frozen=True, eq=False)
class SourceTable:
    """Columns by header. "p[1]" addresses the second element of the vectors in the column p."""

    name: str
    column_indexes: Mapping[str, Sequence[int]]  # more than one index if the header is duplicated
    load_head: HeadLoader
    load_columns: ColumnLoader
    header_row_number: int | None = None  # in a text file or a sheet
    delimiter: str | None = None
    column_errors: Mapping[int, str] = frozendict()  # raised only if the column is used
    warnings: tuple[str, ...] = ()
    source_row_indexes: Integers | None = None  # after `select_rows`, each row's index in the source
    # By column index, what the arrays do not tell: decimals arrive as text, and so do most cells of a spreadsheet.
    is_decimal: Callable[[int], bool] = lambda _index: False
    load_cells: Callable[[int], Sequence[object] | None] = lambda _index: None
    # The indexes of a text file's lines that have no delimiter either, unlike its rows of empty cells.
    list_blank_lines: Callable[[], Sequence[int]] = lambda: ()
    cache: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)
    _loaded_columns: dict[int, pa.Array] = field(default_factory=dict, repr=False)

    @classmethod
    def from_loaders(
        cls, name: str, headers: Sequence[object], load_head: HeadLoader, load_columns: ColumnLoader
    ) -> Self:
        """A column with an empty header is named "Column 1" and so on."""
        check_column_count(name, len(headers))
        column_indexes = defaultdict(list)
        for index, header in enumerate(headers):
            column_indexes[" ".join(str(header).split()) or f"Column {index + 1}"].append(index)

        def is_decimal(index: int) -> bool:
            return index < len(headers) and pa.types.is_decimal(load_head(index).type)

        return cls(name, dict(column_indexes), load_head, load_columns, is_decimal=is_decimal)

    @property
    def headers(self) -> list[str]:
        return list(self.column_indexes)

    def parse_header(self, header: str) -> tuple[str, int | None]:
        """The column that `header` addresses, and the vector element if it addresses one."""
        element = None if header in self.column_indexes else _VECTOR_ELEMENT.fullmatch(header)
        return (element[1], int(element[2])) if element else (header, None)

    @cache_per_table
    def get_head(self, header: str) -> pa.Array:
        """The first rows of a column."""
        source, element_index = self.parse_header(header)
        if element_index is None:
            return normalize_array(self.load_head(self.column_indexes[header][0]))
        return extract_element(split_vectors(self.get_head(source)), element_index)

    def preload_columns(self, headers: Iterable[str]) -> None:
        """Load several columns in one pass over the source."""
        self._get_columns([self.column_indexes[self.parse_header(header)[0]][0] for header in headers])

    def get_column(self, header: str) -> pa.Array:
        source, element_index = self.parse_header(header)
        if element_index is not None:
            return extract_element(self._get_vectors(source), element_index)
        index = self.column_indexes[header][0]
        return self._loaded_columns[index] if index in self._loaded_columns else self._get_columns([index])[index]

    def has_decimal_type(self, header: str) -> bool:
        return header in self.column_indexes and self.is_decimal(self.column_indexes[header][0])

    def get_spreadsheet_cells(self, header: str) -> Sequence[object] | None:
        """A column's cells with their own types, or None if it is not from a spreadsheet."""
        cells = self.load_cells(self.column_indexes[header][0]) if header in self.column_indexes else None
        if cells is None or self.source_row_indexes is None:
            return cells
        return [cells[index] for index in self.source_row_indexes.tolist()]

    def _get_columns(self, indexes: Sequence[int]) -> dict[int, pa.Array]:
        if missing := sorted(set(indexes) - self._loaded_columns.keys()):
            for index, column in self.load_columns(missing).items():
                if index not in self._loaded_columns:
                    self._loaded_columns[index] = normalize_array(column)
        return {index: self._loaded_columns[index] for index in indexes}

    @cache_per_table
    def _get_vectors(self, header: str) -> pa.Array:
        vectors = split_vectors(self.get_column(header))
        lengths = pc.list_value_length(vectors)
        if (row_index := pc.index(pc.not_equal(lengths, pc.max(lengths)), True).as_py()) >= 0:
            raise self.make_cell_error(header, row_index, "has fewer numbers than other rows. Give each one per class.")
        return vectors

    def check_columns(self, headers: Iterable[str]) -> None:
        """Raise if one of these columns cannot be used. Duplicates are usable if their cells are identical."""
        for header in (self.parse_header(header)[0] for header in headers):
            indexes = self.column_indexes[header]
            if indexes[0] in self.column_errors:
                raise XlconfError(self.column_errors[indexes[0]])
            if not is_valid_cell_text(header):
                raise XlconfError(f"The header {quote_value(header)} is too long or is not valid text. Rename it.")
            if len(indexes) > 1:
                first, *others = self._get_columns(indexes).values()
                if not all(map(first.equals, others)):
                    raise XlconfError(
                        f"{self.name} has {len(indexes)} columns called {quote_value(header)}, and their values "
                        "differ. Rename all but one."
                    )

    def select_rows(self, row_indexes: Integers) -> Self:
        """A table of these rows, in ascending order. They keep their row numbers."""

        def load_head(index: int) -> pa.Array:
            head, first_indexes = normalize_array(self.load_head(index)), row_indexes[:HEAD_ROW_COUNT]
            available = first_indexes[first_indexes < len(head)]
            if len(available) == len(first_indexes) or len(available) > 0.9 * len(head):
                return head.take(available)
            return self._get_columns([index])[index].take(first_indexes)

        def load_columns(indexes: Sequence[int]) -> dict[int, pa.Array]:
            return {index: column.take(row_indexes) for index, column in self._get_columns(indexes).items()}

        return replace(
            self,
            load_head=load_head,
            load_columns=load_columns,
            source_row_indexes=self.get_source_indexes(row_indexes),
            _loaded_columns={},
        )

    def assign_columns(self, columns: Mapping[str, pa.Array]) -> Self:
        """A table in which these columns are replaced or appended."""
        first_index = max(max(indexes) for indexes in self.column_indexes.values()) + 1
        assigned = dict(enumerate(columns.values(), first_index))
        return replace(
            self,
            column_indexes={**self.column_indexes, **{h: [index] for h, index in zip(columns, assigned, strict=True)}},
            load_head=lambda index: assigned[index][:HEAD_ROW_COUNT] if index in assigned else self.load_head(index),
            _loaded_columns=self._loaded_columns | assigned,
        )

    def rename_columns(self, new_headers: Mapping[str, str]) -> Self:
        return replace(self, column_indexes={new_headers.get(h, h): each for h, each in self.column_indexes.items()})

    def add_warnings(self, *warnings: str) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings)) if warnings else self

    def get_source_indexes(self, row_indexes: Integers) -> Integers:
        return row_indexes if self.source_row_indexes is None else self.source_row_indexes[row_indexes]

    def get_row_number(self, row_index: int) -> int:
        """The row's number as the file has it."""
        return (self.header_row_number or 0) + int(self.get_source_indexes(np.array([row_index]))[0]) + 1

    def describe_row(self, row_index: int) -> str:
        return f"{self.name}, row {self.get_row_number(row_index)}"

    def describe_column(self, header: str) -> str:
        """A header with its first values, for a user who has to choose."""
        values = dict.fromkeys(str(value) for value in self.get_head(header).drop_null()[:100].to_pylist())
        examples = ", ".join(truncate_text(value, 20) for value in islice(values, 3))
        return f"{quote_value(header)} ({examples or 'empty'})"

    def make_cell_error(self, header: str, row_index: int, problem: str) -> XlconfError:
        value = quote_value(self.get_column(header)[row_index].as_py())
        return XlconfError(f"{self.describe_row(row_index)}, column {quote_value(header)}: {value} {problem}")
