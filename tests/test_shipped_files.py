"""What the repository offers for download is what the code writes, and its examples run."""

import re
import runpy
from pathlib import Path
from xml.etree.ElementTree import canonicalize
from zipfile import ZipFile

import pytest
from engines import read_cached_values

from xlconf.renderers.xlsx import save_workbook

ROOT = Path(__file__).parents[1]
WORKBOOKS = runpy.run_path(ROOT / "templates" / "refresh.py")["WORKBOOKS"]


def read_parts(path):
    """All but docProps, which has the date of writing."""
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist() if not name.startswith("docProps/")}


def normalize_xml(xml):
    """Rounds the stored numbers, whose last digits differ between processors."""
    number = re.compile(r"(?<=<v>)-?\d+(\.\d+)?(e-?\d+)?(?=</v>)")
    return number.sub(lambda match: f"{round(float(match[0]), 9) + 0:.9g}", canonicalize(xml))


def test_the_directory_holds_every_workbook():
    assert {path.name for path in (ROOT / "templates").glob("*.xlsx")} == WORKBOOKS.keys()


@pytest.mark.parametrize("name", WORKBOOKS)
def test_a_workbook_is_what_the_code_writes(tmp_path, name):
    save_workbook(WORKBOOKS[name](), tmp_path / name)
    shipped, written = read_parts(ROOT / "templates" / name), read_parts(tmp_path / name)
    assert shipped.keys() == written.keys(), "run: python templates/refresh.py"
    # Normalizing a long sheet takes seconds, so identical parts skip it.
    differing = [
        part
        for part, xml in shipped.items()
        if xml != written[part] and normalize_xml(xml) != normalize_xml(written[part])
    ]
    assert not differing, "run: python templates/refresh.py"


@pytest.mark.parametrize(
    ("script", "workbook", "printed"),
    [
        ("from_scikit_learn.py", "models.xlsx", r"forest: AUC 0\.9\d"),
        ("threshold_from_costs.py", "offers.xlsx", r"Cheapest: \$200, at threshold 0\.27"),
        ("many_classes.py", "digits.xlsx", r"Macro F1 0\.8\d"),
        ("compare_prompts.py", "prompts.xlsx", r"few-shot +0\.8\d+ +0\.8\d+ +0\.7\d+"),
        ("tune_then_test.py", "tuned.xlsx", r"Threshold 0\.1\d+ saves \$1,\d{3} on the test rows"),
        ("credit_validation.py", "loans.xlsx", r"Test Gini 0\.6\d, last quarter's PSI 0\.6\d"),
    ],
)
def test_an_example_runs(tmp_path, monkeypatch, capsys, script, workbook, printed):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(ROOT / "examples" / script)
    assert re.search(printed, capsys.readouterr().out)
    assert read_cached_values(tmp_path / workbook)["out_checks_ok"] is True
