"""Helpers for Arrow arrays, including columns that hold a vector in each cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_TEXT_TYPE_IDS = frozenset({pa.string().id, pa.large_string().id})
_NUMBER_TYPE_IDS = frozenset(pa.from_numpy_dtype(np.dtype(code)).id for code in "bBhHiIqQfd")


def copy_to_arrow_buffer(content: bytes) -> pa.Buffer:
    """Arrow's worker threads must not own Python memory: releasing it at interpreter shutdown deadlocks."""
    buffer = pa.allocate_buffer(len(content))
    memoryview(buffer).cast("B")[:] = content
    return buffer


def copy_array(column: pa.Array) -> pa.Array:
    """Arrow wraps a caller's NumPy array without copying it, and the caller may change that array later."""
    return pa.concat_arrays([column])


def decode_dictionary(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column


def is_text(column: pa.Array) -> bool:
    return column.type.id in _TEXT_TYPE_IDS


def is_number(column: pa.Array) -> bool:
    """Whether the type is an integer, float32 or float64."""
    return column.type.id in _NUMBER_TYPE_IDS


def is_list_type(column: pa.Array) -> bool:
    return isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def convert_to_mask(booleans: pa.Array) -> NDArray[np.bool_]:
    """Null becomes False."""
    return np.asarray((booleans.fill_null(False) if booleans.null_count else booleans).to_numpy(zero_copy_only=False))


def normalize_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One chunk, of a type that Arrow's compute functions accept."""
    if isinstance(column, pa.ChunkedArray):
        column = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if is_number(column):
        return column
    data_type = column.type
    if pa.types.is_dictionary(data_type):
        return pa.DictionaryArray.from_arrays(column.indices, normalize_array(column.dictionary))
    if pa.types.is_struct(data_type) and {"indices", "values"} <= set(data_type.names):  # a Spark vector
        return pc.struct_field(column, "values")
    if isinstance(data_type, pa.BaseExtensionType):  # pandas intervals and periods, which are useful segments
        texts = column.to_pandas().map(str, na_action="ignore").to_numpy(object)
        return pa.array(texts, pa.large_string(), from_pandas=True)
    if pa.types.is_float16(data_type):  # through its shortest decimal, so that 0.7 stays 0.7
        return pa.array(column.to_numpy(zero_copy_only=False).astype(str).astype(float), from_pandas=True)
    if pa.types.is_string_view(data_type) or pa.types.is_null(data_type) or pa.types.is_decimal(data_type):
        return column.cast(pa.large_string())
    return column


def split_vectors(column: pa.Array) -> pa.Array:
    """Cells such as "[0.2,0.8]" or numpy's "[0.2 0.8]" as lists."""
    if not is_text(column):
        return column
    return pc.split_pattern_regex(pc.utf8_trim(column, "[] \r\n"), r"\s*[,;]\s*|\s+")


def get_vector_length(column: pa.Array) -> int:
    """The number of elements in each cell, or 0 if the cells are not vectors."""
    if not (is_text(column) or is_list_type(column)) or not (cells := column.drop_null()):
        return 0
    is_vector = is_list_type(cells) or (
        "[" in cells[0].as_py() and pc.all(pc.match_substring_regex(cells, r"^\s*\[[-+0-9.eE,;\s]+\]\s*$")).as_py()
    )
    return int(pc.max(pc.list_value_length(split_vectors(cells))).as_py()) if is_vector else 0


def extract_element(vectors: pa.Array, index: int) -> pa.Array:
    """Null where a vector is too short."""
    lengths = pc.list_value_length(vectors)
    if (pc.min(lengths).as_py() or 0) <= index:
        vectors = pc.if_else(pc.greater(lengths, index), vectors, None)
    return pc.list_element(vectors, index)
