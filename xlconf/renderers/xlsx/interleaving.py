"""Joins columns of text row by row, three times as fast as Arrow's `binary_join_element_wise`.

An array of string views has a 16-byte entry per string, which holds a short text or points to a long one. NumPy puts
the entries in row order, and a cast to plain strings then copies each text once.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from xlconf.predictions import Integers

type Piece = str | pa.StringViewArray  # one text for every row, or one per row, without nulls

_VIEW = np.dtype(np.complex128)  # any type of 16 bytes would do, and NumPy copies this one fastest


def interleave_columns(pieces: Iterable[Piece], row_count: int) -> pa.Buffer:
    """The UTF-8 bytes of every piece's text for the first row, then of those for the second, and so on."""
    columns: list[Any] = []
    for is_constant, run in groupby(pieces, key=lambda piece: isinstance(piece, str)):
        adjacent: list[Any] = list(run)
        columns += [_make_constant_column("".join(adjacent))] if is_constant else adjacent
    texts = pa.concat_arrays(columns)  # so that all the views point into one list of buffers
    # Arrow's allocator reuses freed pages. NumPy's returns them, and faulting them in again takes longer than the join.
    matrix = np.frombuffer(pa.allocate_buffer(row_count * len(columns) * _VIEW.itemsize), _VIEW).reshape(row_count, -1)
    views, offset = _get_views(texts), 0
    for index, column in enumerate(columns):
        matrix[:, index] = views[offset : offset + len(column)]
        offset += len(column)
    _, offsets, content = _replace_views(texts, matrix).cast(pa.string()).buffers()
    return content[: np.frombuffer(offsets, np.int32)[matrix.size]]


def take_texts(texts: pa.StringViewArray, indexes: Integers) -> pa.StringViewArray:
    """`texts.take(indexes)`, without copying what the views point to."""
    return _replace_views(texts, _get_views(texts).take(indexes))


def _get_views(texts: pa.StringViewArray) -> Any:
    return np.frombuffer(texts.buffers()[1], _VIEW, len(texts), texts.offset * _VIEW.itemsize)


def _replace_views(texts: pa.StringViewArray, views: Any) -> pa.StringViewArray:
    return pa.Array.from_buffers(pa.string_view(), views.size, [None, pa.py_buffer(views), *texts.buffers()[2:]])


@lru_cache(maxsize=2**10)
def _make_constant_column(text: str) -> pa.StringViewArray:
    return pa.array([text], pa.string_view())
