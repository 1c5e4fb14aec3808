"""Arithmetic on long arrays, one block at a time, so that the temporary arrays stay in the CPU cache."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from xlconf.predictions import Floats, Integers

BLOCK_LENGTH = 2**15


def list_blocks(length: int) -> list[slice]:
    return [slice(start, start + BLOCK_LENGTH) for start in range(0, length, BLOCK_LENGTH)]


def look_up_values[T: np.generic](values: NDArray[T], indexes: Integers) -> NDArray[T]:
    """`values.take(indexes)`, which would first copy all of `indexes` to int64."""
    result = np.empty(len(indexes), values.dtype)
    for block in list_blocks(len(indexes)):
        result[block] = values.take(indexes[block])
    return result


def reduce_blocks[T](reduce: Callable[..., T], *arrays: Floats) -> list[T]:
    """The result of `reduce` on each block of `arrays`, which have the same length."""
    return [reduce(*(array[block] for array in arrays)) for block in list_blocks(len(arrays[0]))]


def sum_terms(compute_terms: Callable[..., Floats], *arrays: Floats) -> float:
    """`compute_terms(*arrays).sum()`, if each term depends on only one index."""
    return float(sum(reduce_blocks(lambda *blocks: compute_terms(*blocks).sum(), *arrays)))
