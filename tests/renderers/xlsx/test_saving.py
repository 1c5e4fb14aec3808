"""Saving loses nothing and leaks nothing."""

import errno
import io
import stat
import sys
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
import samples
from engines import read_cached_values

import xlconf
from xlconf.renderers.xlsx import long_rows


def test_an_unmodified_workbook_is_replaced_and_an_edited_one_is_not(tmp_path, churn):
    path = tmp_path / "report.xlsx"
    xlconf.build(churn, path)
    xlconf.build(churn, path, thresholds=[0.3, 0.4])
    workbook = openpyxl.load_workbook(path)
    workbook["Summary"]["H1"] = "my note"
    workbook.save(path)
    assert "xlconf" in openpyxl.load_workbook(path).custom_doc_props.names
    before = path.read_bytes()
    with pytest.raises(xlconf.XlconfError, match="force=True"):
        xlconf.build(churn, path)
    assert path.read_bytes() == before
    xlconf.build(churn, path, force=True)
    assert read_cached_values(path)["out_thresholds"] == [0.5, 0.3, 0.7]


def test_the_input_is_never_replaced(tmp_path, churn):
    path = tmp_path / "rows.xlsx"
    pd.read_csv(churn).to_excel(path, index=False)
    (tmp_path / "link.xlsx").hardlink_to(path)
    with pytest.raises(xlconf.XlconfError, match="is the input"):
        xlconf.build(path, tmp_path / "link.xlsx", force=True)


@pytest.mark.parametrize(("name", "message"), [("report.csv", "ends in .xlsx"), ("absent/report.xlsx", "no directory")])
def test_an_impossible_target_is_named(tmp_path, churn, name, message):
    with pytest.raises(xlconf.XlconfError, match=message):
        xlconf.build(churn, tmp_path / name)


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left on device"), xlconf.XlconfError)],
)
def test_a_failure_halfway_leaves_the_old_file_whole_and_no_other(tmp_path, churn, failure, raised):
    def fail_halfway(share):
        if share > 0.5:
            raise failure

    path = tmp_path / "report.xlsx"
    xlconf.build(churn, path)
    before = path.read_bytes()
    with pytest.raises(raised):
        xlconf.build(churn, path, thresholds=0.1, progress=fail_halfway)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such permission bits")
def test_a_private_report_stays_private(tmp_path, churn):
    path = tmp_path / "report.xlsx"
    xlconf.build(churn, path)
    path.chmod(0o600)
    xlconf.build(churn, path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_only_the_columns_in_use_are_written(tmp_path):
    source, target = tmp_path / "secret-project" / "scores.csv", io.BytesIO()
    source.parent.mkdir()
    pd.DataFrame(samples.make_binary_table() | {"diagnosis": "confidential"}).to_csv(source, index=False)
    xlconf.build(source, target)
    with ZipFile(target) as archive:
        assert archive.testzip() is None
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"actual" in content
    assert not [word for word in (b"diagnosis", b"confidential", b"north", b"secret-project") if word in content]


def test_every_id_and_score_reads_back_across_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(long_rows, "CHUNK_BYTES", 4000)
    ids = [*samples.AWKWARD_LABELS, None, "a\x01b", "_x0041_", "two\r\nlines", "12345678901234567890", "\ufffc", "]]>"]
    table = samples.make_binary_table(len(ids), digits=17) | {"id": ids}
    table["score"][:4] = 1e-300, 1.0, -2e15, None
    xlconf.build(table, tmp_path / "report.xlsx", id="id")
    read = pd.read_excel(tmp_path / "report.xlsx", "Data", engine="calamine", dtype=object, na_filter=False)
    assert read["id"].tolist()[: len(ids)] == [text or "" for text in ids]
    assert read["score"].tolist()[: len(ids)] == ["" if score is None else score for score in table["score"]]
