"""Tables in memory: DataFrames, Arrow tables and mappings of header to array."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
lazy import pandas as pd

from xlconf.errors import XlconfError
from xlconf.readers.messages import join_items, quote_value
from xlconf.readers.source_table import HEAD_ROW_COUNT, SourceTable

type NamedColumns = list[tuple[Any, Any]]


def read_frame(data: Any, name: str = "`data`") -> SourceTable:
    if isinstance(data, pd.DataFrame):
        columns = _list_index_columns(data) + list(data.items())
    elif isinstance(data, Mapping):
        columns = [(header, _convert_to_sequence(header, values)) for header, values in data.items()]
        _check_alignment(columns)
    elif hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        table = pa.table(data)
        columns = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise XlconfError(
            f"{name} is of type {type(data).__name__}. Pass a path, a DataFrame or a mapping of header to array, "
            'such as {"actual": y, "score": p}.'
        )

    @cache
    def load_column(index: int) -> pa.Array:
        return _convert_to_arrow(*columns[index])

    def load_head(index: int) -> pa.Array:
        header, values = columns[index]
        if len(values) <= HEAD_ROW_COUNT:
            return load_column(index)
        return _convert_to_arrow(header, (values.iloc if isinstance(values, pd.Series) else values)[:HEAD_ROW_COUNT])

    def load_columns(indexes: Sequence[int]) -> dict[int, pa.Array]:
        return {index: load_column(index) for index in indexes}

    return SourceTable.from_loaders(name, [header for header, _ in columns], load_head, load_columns)


def _list_index_columns(frame: pd.DataFrame) -> NamedColumns:
    """The index as `to_csv` would write it, unless it is the default one."""
    index = frame.index
    if index.names == [None] and index.equals(pd.RangeIndex(len(index))):
        return []
    levels = [(name, index.get_level_values(level)) for level, name in enumerate(index.names)]
    return [("" if name is None else name, values) for name, values in levels if name not in frame.columns]


def _convert_to_sequence(header: object, values: Any) -> Any:
    if isinstance(values, list | tuple | range | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        return values
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if hasattr(values, "__arrow_c_stream__") and hasattr(values, "dtype"):
        return pa.chunked_array(values)
    array = np.asanyarray(values)
    if array.ndim not in (1, 2) or 0 in array.shape[1:]:
        raise XlconfError(f"{quote_value(header)} must be a list or an array with one entry per row.")
    return array[:, 0] if array.shape[1:] == (1,) else array


def _check_alignment(columns: NamedColumns) -> None:
    if len({len(values) for _, values in columns}) > 1:
        lengths = join_items(f"{quote_value(header)} has {len(values):,}" for header, values in columns)
        raise XlconfError(f"The columns differ in length: {lengths}. Give each one entry per row.")
    indexes = [values.index for _, values in columns if isinstance(values, pd.Series)]
    if any(not index.equals(indexes[0]) and index.isin(indexes[0]).all() for index in indexes[1:]):
        raise XlconfError(
            "The Series have the same index in different orders. "
            "Pass pd.DataFrame(data) to pair rows by index, or each .to_numpy() to pair them by position."
        )


def _convert_to_arrow(header: object, values: Any) -> pa.Array:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, np.ndarray) and values.ndim == 2:
        return pa.FixedSizeListArray.from_arrays(_convert_to_arrow(header, values.ravel()), values.shape[1])
    if isinstance(values, pd.Series) and values.dtype in (np.float64, np.int64):
        values = values.to_numpy()
    try:
        if type(values) is np.ndarray and values.dtype.kind == "U" and values.size:
            return _encode_fixed_width_text(values)
        if type(values) is np.ndarray and values.dtype == np.float64 and not np.isnan(values).any():
            return pa.array(values)  # Arrow's own search for NaN takes ten times as long
        try:
            return pa.array(values, from_pandas=True)
        except pa.ArrowException, OverflowError, TypeError:  # cells of mixed types
            return pa.array([None if pd.isna(cell) is True else str(cell) for cell in values], pa.large_string())
    except UnicodeError as error:
        raise XlconfError(
            f"Column {quote_value(header)} holds text that is not valid Unicode ({error}). Fix it."
        ) from None


def _encode_fixed_width_text(values: NDArray[np.str_]) -> pa.Array:
    """Comparing the cells as bytes is fast, and leaves only the distinct values to convert."""
    cells = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    encoded = pa.Array.from_buffers(pa.binary(values.itemsize), len(values), [None, cells]).dictionary_encode()
    distinct = np.frombuffer(encoded.dictionary.buffers()[1], values.dtype, len(encoded.dictionary))
    return pa.DictionaryArray.from_arrays(encoded.indices, pa.array(distinct.tolist(), pa.large_string()))
