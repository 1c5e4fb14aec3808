"""The text of a long column's values."""

from typing import Any

import numpy as np
import pyarrow as pa

from xlconf.renderers.xlsx.interleaving import take_texts

_MAX_INTEGER = 1e15  # a larger number is written with an exponent


class ValueFormatter:
    """Looks up the integers from 0 to `last_row`, since row numbers and running counts repeat them in many columns."""

    def __init__(self, last_row: int) -> None:
        self._integer_texts = pa.array(np.arange(last_row + 1)).cast(pa.string_view())

    def format_values(self, values: Any) -> pa.StringArray | pa.StringViewArray:
        """Numbers become views. Text becomes plain strings, since Arrow cannot search views for what needs escaping."""
        if isinstance(values, pa.Array):
            if values.null_count or not pa.types.is_integer(values.type):
                return values.cast(pa.string() if values.type in (pa.string(), pa.large_string()) else pa.string_view())
            values = values.to_numpy()
        if values.dtype.kind == "f" and _are_integers(values):
            values = values.astype(np.int64)  # integers print far faster
        if values.dtype.kind == "i" and values.min() >= 0 and values.max() < len(self._integer_texts):
            return take_texts(self._integer_texts, values)
        return pa.array(values, from_pandas=True).cast(pa.string_view())


def _are_integers(values: Any) -> bool:
    return bool(values[0].is_integer() and (values == np.rint(values.clip(-_MAX_INTEGER, _MAX_INTEGER))).all())
