"""A long table omits the addresses of its rows and cells. A short one, with the limit lowered, stands in for it."""

from zipfile import ZipFile

import pytest
import samples
from engines import find_stale_cells, read_cached_values, recalculate_workbooks
from python_calamine import load_workbook

import xlconf
from xlconf.renderers.xlsx import long_rows
from xlconf.saved_report.cells import SavedCells


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    """The same report with addresses and without them."""
    directory, table = tmp_path_factory.mktemp("addresses"), samples.make_binary_table()
    table["score"][3] = table["actual"][8] = None
    paths = directory / "addressed.xlsx", directory / "compact.xlsx"
    with pytest.MonkeyPatch.context() as patch:
        for path, limit in zip(paths, (long_rows.MAX_ADDRESSED_ROWS, 10), strict=True):
            patch.setattr(long_rows, "MAX_ADDRESSED_ROWS", limit)
            xlconf.build(table, path, actual="actual", score="score", segment="region", spare_rows=2)
    return paths


def test_readers_find_the_same_cells(reports):
    addressed, compact = reports
    assert compact.stat().st_size < addressed.stat().st_size
    assert read_cached_values(compact).sheets["Data"] == read_cached_values(addressed).sheets["Data"]
    expected, actual = (
        load_workbook(path).get_sheet_by_name("Data", load_merged_cells=False).to_python() for path in reports
    )
    assert actual == expected
    assert xlconf.load(compact)["auc"] == xlconf.load(addressed)["auc"]


def test_row_numbers_continue_across_blocks(reports):
    with ZipFile(reports[0]) as addressed, ZipFile(reports[1]) as compact:
        names = [name for name in compact.namelist() if b"<row><c" in compact.read(name)]
        assert len(names) == 3  # Data and two rankings
        for name in names:
            xml = compact.read(name)
            cells = SavedCells.from_xml((xml[start : start + 3000] for start in range(0, len(xml), 3000)), None)
            expected = SavedCells.from_xml([addressed.read(name)], None)
            assert cells.table.select(["row", "column"]).equals(expected.table.select(["row", "column"]))


def test_libreoffice_calculates_the_same_values(reports, libreoffice):
    (values,) = recalculate_workbooks(libreoffice, reports[1])
    assert find_stale_cells(read_cached_values(reports[1]), values, compare_sentences=False) == []
