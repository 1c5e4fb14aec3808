"""A formula in Data that is replaced by one that returns empty text fails a check."""

import pytest
from assertions import build_workbook, list_failed_checks
from engines import apply_edits, read_cached_values, recalculate_workbooks
from openpyxl.utils import get_column_letter

LABELS = ["Yes", "No"] * 4
SCORES = [0.9, 0.2, 0.7, 0.4, 0.8, 0.5, 0.3, 0.1]


@pytest.mark.parametrize(
    ("table", "options", "headers"),
    [
        (
            {"actual": LABELS, "old": SCORES, "new": SCORES[::-1], "region": list("nnnnssss")},
            {"score": ["old", "new"], "segment": "region"},
            ["Predicted by new", "Segment number"],
        ),
        ({"actual": LABELS, "score": SCORES}, {"abstain_between": [0.4, 0.6]}, ["Decision with the zone"]),
        (
            {"actual": LABELS, "old": LABELS, "new": LABELS[::-1]},
            {"predicted": ["old", "new"]},
            ["Predicted as", "Result of new", "Class number of new"],
        ),
        (
            {"actual": list("abc"), "p_a": [0.5, 0.2, 0.1], "p_b": [0.3, 0.7, 0.3], "p_c": [0.2, 0.1, 0.6]},
            {},
            ["Log loss", "Squared error", "Rank of the actual class", "Confidence, if answered"],
        ),
        (
            {"actual": list("abcabc"), "old": ["?!", *"bcabc"], "new": [None, *"bcabc"]},
            {"predicted": ["old", "new"]},
            ["Invalid answer", "First row with that answer", "Change with new"],
        ),
    ],
    ids=["scores", "zone", "labels", "probabilities", "answers"],
)
def test_an_empty_result_in_a_filled_row_fails_a_check(tmp_path, table, options, headers):
    """A cleared cell compares as empty text too, and takes less time to write than a formula."""
    path = build_workbook(tmp_path, table, spare_rows=1, **options)
    cells = read_cached_values(path).sheets["Data"]
    edits = [f"Data!{get_column_letter(column)}2" for (_, column), value in cells.items() if value in headers]
    assert len(edits) == len(headers)
    for values in recalculate_workbooks("ironcalc", *(apply_edits(path, {address: None}) for address in edits)):
        assert list_failed_checks(values)["Data's results agree with its inputs"].endswith("2")
