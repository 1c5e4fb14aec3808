"""Joining columns through string views gives the same bytes as joining each row in Python."""

import random

import numpy as np
import pyarrow as pa
import pytest

from xlconf.renderers.xlsx.interleaving import interleave_columns, take_texts


@pytest.mark.parametrize("max_length", [0, 3, 13, 400])  # a view holds a text of up to 12 bytes itself
@pytest.mark.parametrize("row_count", [1, 200])
def test_columns_are_joined_row_by_row(max_length, row_count):
    rng = random.Random(max_length)

    def generate_texts(count):
        return ["".join(rng.choices("ab<é😀", k=rng.randint(0, max_length))) for _ in range(count)]

    constants, categories, values = generate_texts(3), generate_texts(5), generate_texts(row_count + 2)
    codes = [rng.randint(-1, 4) for _ in range(row_count)]
    category_column = take_texts(pa.array(["skipped", *categories], pa.string_view())[1:], np.array(codes))
    value_column = pa.array(values).cast(pa.string_view())[2:]
    pieces = [*constants[:2], value_column, category_column, constants[2], value_column]
    expected = "".join(
        f"{constants[0]}{constants[1]}{value}{categories[code]}{constants[2]}{value}"
        for value, code in zip(values[2:], codes, strict=True)
    )
    assert interleave_columns(pieces, row_count).to_pybytes() == expected.encode()
