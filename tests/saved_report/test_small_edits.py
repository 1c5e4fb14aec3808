"""A small edit is listed as a loss, and the rounding of a program that saves 15 digits is not."""

import numpy as np
from engines import apply_edits
from refresh_helpers import FIXTURES, build_report, make_month

from xlconf.saved_report.cells import split_values
from xlconf.saved_report.edits import list_edits
from xlconf.saved_report.fingerprints import FORMAT_VERSION, find_unknown_rows, hash_rows, hash_values
from xlconf.saved_report.report import open_report


def test_a_tiny_correction_and_a_formula_over_another_are_listed(tmp_path):
    table = make_month(0, 10)
    table.loc[2, "p"] = 0.4999999999
    edits = {("data_score", 2): 0.5, "Ranked!A9": "=1+1"}
    losses = list_edits(open_report(apply_edits(build_report(tmp_path, table), edits)), ())
    assert [loss.sheet for loss in losses] == ["Data", "Ranked"]
    assert ("C002, 0.5," in losses[0].content, losses[1].content) == (True, "=1+1")


def test_the_rows_of_format_version_1_are_compared_by_its_hash(tmp_path):
    path = apply_edits((FIXTURES / "version-1.xlsx").copy_into(tmp_path), {("data_score", 2): 0.5})
    assert [loss.reason[:19] for loss in list_edits(open_report(path), ())] == ["A row was corrected"]


def test_rounding_to_15_digits_changes_no_row_of_a_wide_table():
    numbers = 1 + np.random.default_rng(0).random((200, 300))
    original = hash_rows(hash_values(split_values(column)) for column in numbers)
    numbers[5, 7] += 1e-10
    saved = [split_values([float(f"{number:.15g}") for number in column]) for column in numbers]
    hashes = [hash_values(column) for column in saved]
    assert np.count_nonzero(hash_rows(hashes) != original) > 1
    assert np.flatnonzero(find_unknown_rows(saved, hashes, original, FORMAT_VERSION)).tolist() == [7]
